"""CMIP6 by name, against a stand-in for the archive."""

import json

import cftime
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.archive_stand_in import add_store, serving
from core.data import reduction, transfer
from core.data.cmip6 import archive_files, runs_on_disk
from core.data.cmip6_transfer import FOR_STUDY, choose_runs
from core.data.fields import read_runs
from core.errors import ClimLensError, MissingData
from core.files import File
from core.runtime.cache import stage
from core.runtime.provenance import kind_of, recording
from core.settings import Settings, setting
from core.stats.remapping import global_axes, remap
from core.stats.sphere import nearest_cell
from dashboard.cli import main

NAME = "ScenarioMIP/Lab/Toy/ssp126/r1i1p1f1/Amon/tas/gn"
FETCH = ["data", "cmip6", "--experiments", "SSP1-2.6", "--yes"]


def monthly(first=2096, years=5):
    """Uniform in space, and 1 K warmer each year."""
    days = 30.0 * np.arange(12 * years) + 15
    kelvin = np.broadcast_to((280 + days // 360)[:, None, None], (len(days), 6, 8)).astype(np.float32)
    coords = {
        "time": ("time", days, {"units": f"days since {first:04}-01-01", "calendar": "360_day", "bounds": "time_bnds"}),
        "time_bnds": (("time", "bnds"), np.c_[days - 15, days + 15]),
        "lat": np.arange(-75.0, 90, 30),
        "lon": np.arange(0.0, 360, 45),
        "height": 2.0,
    }
    attrs = {"institution_id": "Lab", "license": "CC BY-SA 4.0"}
    return xr.Dataset({"tas": (("time", "lat", "lon"), kelvin, {"units": "K"})}, coords, attrs)


@pytest.fixture
def archive(tmp_path, monkeypatch):
    monkeypatch.setattr(transfer, "PAUSES", (0, 0, 0))
    monkeypatch.setattr(transfer, "READ_SECONDS", 1)
    monkeypatch.setattr(reduction, "BLOCK_VALUES", 200)
    with serving(tmp_path / "archive") as server:
        server.root = tmp_path / "archive"
        monkeypatch.setenv("CLIMLENS_ARCHIVE", server.url)
        monkeypatch.setenv("CLIMLENS_DATA", str(tmp_path / "downloads"))
        monkeypatch.delenv("CLIMLENS_OFFLINE")
        yield server


def assert_arrived_whole(count=1):
    assert len(runs_on_disk()) == count
    for run in runs_on_disk():
        kept = xr.load_dataset(run.path)
        assert kept.year.values.tolist() == list(range(2096, 2101)) and kept.tas.shape == (5, 72, 144), run
        np.testing.assert_allclose(kept.tas - (kept.year - 2096), 280 - 273.15, atol=1e-4, err_msg=str(run))
    return kept


def test_a_run_arrives_once_with_its_address_version_and_licence(archive, capsys):
    add_store(archive.root, monthly() + 50, NAME, 14, version="20190101")
    add_store(archive.root, monthly(), NAME, 14)
    assert main(FETCH) == 0
    kept = assert_arrived_whole()
    assert (kept.store, kept.version, kept.license) == (
        f"gs://cmip6/CMIP6/{NAME}/v20200101/",
        "20200101",
        "CC BY-SA 4.0",
    )
    assert sum("/tas/" in path.split("v20200101")[-1] for path in archive.asked) == 5
    archive.asked.clear()
    assert (main(FETCH), archive.asked, main(["data", "list"])) == (0, ["/pangeo-cmip6.csv"], 0)
    assert "tas Toy ssp126 r1i1p1f1" in capsys.readouterr().out


@pytest.mark.parametrize(("answer", "status"), [("y", 0), ("", 1)])
def test_it_says_what_it_will_transfer_and_asks(archive, monkeypatch, capsys, answer, status):
    add_store(archive.root, monthly(), NAME, 14)

    def ask(question):
        assert "To transfer: 1 run" in capsys.readouterr().out and archive.asked[-1].endswith(".zmetadata")
        return answer

    monkeypatch.setattr("builtins.input", ask)
    assert (main(FETCH[:-1]), len(runs_on_disk())) == (status, 1 - status)


def test_offline_forbids_it(archive, monkeypatch, capsys):
    monkeypatch.setenv("CLIMLENS_OFFLINE", "1")
    assert (main(FETCH), archive.asked) == (1, []) and "CLIMLENS_OFFLINE" in capsys.readouterr().err


def test_passing_faults_are_outlasted(archive):
    add_store(archive.root, monthly(), NAME, 14)
    archive.faults = {".csv": [503], "tas/1.0.0": [429, "cut"], "tas/3.0.0": ["stall"]}
    assert main(FETCH) == 0 and not any(archive.faults.values())
    assert_arrived_whole()


def test_a_cut_transfer_keeps_no_half_run_and_resumes_at_it(archive, capsys):
    for model in ("A", "B"):
        add_store(archive.root, monthly(), NAME.replace("Toy", model), 14)
    archive.faults = {"A/ssp126/r1i1p1f1/Amon/tas/gn/v20200101/tas/3.0.0": ["cut"] * 4}
    assert main(FETCH) == 1 and "cut the transfer short for tas/3.0.0" in capsys.readouterr().out
    (whole,) = runs_on_disk()
    assert whole.model == "B" and list(whole.path.parent.iterdir()) == [whole.path]
    archive.asked.clear()
    assert main(FETCH) == 0 and len(runs_on_disk()) == 2 and not any("/B/" in path for path in archive.asked)


def as_int64(data):
    return data.assign_coords(
        {name: data[name].copy(data=data[name].values.view(np.int64)) for name in ("time", "time_bnds")}
    )


ODD = {
    "out of order": lambda data: data.isel(time=np.roll(np.arange(60), 17)),
    "repeated months": lambda data: data.isel(time=np.r_[0:30, 19:60]),
    "floats labelled as integers": as_int64,
    "bounds elsewhere": lambda data: data.assign_coords(time_bnds=data.time_bnds + 5000),
    "bounds by another name": lambda data: data.rename(time_bnds="time_bounds").assign_coords(
        time=data.time.assign_attrs(bounds="time_bounds")
    ),
    "no bounds": lambda data: data.drop_vars("time_bnds"),
    "hours as integers": lambda data: data.drop_vars("time_bnds").assign_coords(
        time=("time", 720 * np.arange(60), {"units": "hours since 2096-01-16 12:00:00.000000", "calendar": "360_day"})
    ),
}


def test_odd_time_axes_give_the_same_years(archive):
    for name, change in ODD.items():
        add_store(archive.root, change(monthly()), NAME.replace("Toy", name.replace(" ", "-")), 31)
    assert main(FETCH) == 0
    assert_arrived_whole(len(ODD))


def test_each_calendar_weights_its_own_months_in_any_year(archive):
    """Rain that falls in February alone, in runs that end beyond the years of NumPy's dates."""
    firsts = {"standard": 2299, "gregorian": 2299, "proleptic_gregorian": 7003, "julian": 2299}
    firsts |= dict.fromkeys(("noleap", "365_day", "360_day"), 2299)
    leap, common = 29 / 366, 28 / 365
    expected = {"proleptic-gregorian": [common, leap], "julian": [common, leap], "360-day": [1 / 12] * 2}
    for calendar, first in firsts.items():
        units = {"units": f"days since {first}-01-01", "calendar": calendar}
        middles = [cftime.datetime(first + at // 12, at % 12 + 1, 15, calendar=calendar) for at in range(24)]
        data = (
            monthly(years=2)
            .drop_vars("time_bnds")
            .assign_coords(time=("time", cftime.date2num(middles, **units), units))
        )
        rain = xr.ones_like(data.tas) * (np.arange(24) % 12 == 1)[:, None, None]
        name = NAME.replace("Toy", calendar.replace("_", "-")).replace("tas", "pr")
        add_store(archive.root, rain.assign_attrs(units="kg m-2 s-1").to_dataset(name="pr"), name, 24)
    assert main([*FETCH, "--variable", "pr"]) == 0 and len(runs_on_disk()) == 7
    for run in runs_on_disk():
        kept = xr.load_dataset(run.path).pr
        assert kept.values[:, 0, 0] == pytest.approx(expected.get(run.model, [common] * 2), abs=1e-6)
        assert kept.year[-1] in (2300, 7004) and kept.units == "kg m-2 s-1"


def with_pickle(store):
    metadata = json.loads((store / ".zmetadata").read_text())
    metadata["metadata"]["tas/.zarray"]["compressor"] = {"id": "pickle"}
    (store / ".zmetadata").write_text(json.dumps(metadata))


@pytest.mark.parametrize(
    ("change", "damage", "cause"),
    [
        (lambda data: data.drop_isel(time=20), None, "lacks all or part of 2097"),
        (lambda data: data.isel(time=slice(30)), None, "ends in 2097"),
        (lambda data: data.assign_coords(lon=data.lon.where(data.lon > 0)), None, "not positions in degrees"),
        (lambda data: data.where(data.time != 465), None, "impossible values in 2097"),
        (None, lambda store: (store / ".zmetadata").unlink(), "answered 404 for .zmetadata"),
        (None, lambda store: (store / ".zmetadata").write_text("<html>"), "metadata cannot be read"),
        (None, lambda store: (store / "tas/1.0.0").unlink(), "answered 404 for tas/1.0.0"),
        (None, lambda store: (store / "tas/1.0.0").write_bytes(b"\2\1" * 50), "tas/1.0.0 is damaged"),
        (
            None,
            lambda store: (store / "time/0").write_bytes((store / "time_bnds/0.0").read_bytes()),
            "time/0 is damaged",
        ),
        (None, lambda store: (store / "time/0").unlink(), "answered 404 for time/0"),
        (None, lambda store: (store / "tas/1.0.0").write_bytes((store / "lat/0").read_bytes()), "tas/1.0.0 is damaged"),
        (None, with_pickle, "does not read"),
    ],
    ids=range(12),
)
def test_a_faulty_store_is_named_and_not_kept(archive, capsys, change, damage, cause):
    store = add_store(archive.root, change(monthly()) if change else monthly(), NAME, 14)
    if damage:
        damage(store)
    assert (main(FETCH), runs_on_disk()) == (1, [])
    assert cause in capsys.readouterr().out


def test_each_study_gets_its_own_runs_as_real_data_and_notices_new_ones(archive):
    class Choice(Settings):
        data: str = setting("cmip6", "Data", "")

    @stage("data")
    def names(settings, study):
        return [file.name for file in archive_files("runs", study).all("runs")]

    with pytest.raises(MissingData, match="climlens data cmip6 --for pseudoproxy"):
        names(Choice(), "pseudoproxy")
    for experiment, first in (("past1000", 1845), ("historical", 2010), ("ssp126", 2096)):
        add_store(archive.root, monthly(first), NAME.replace("ssp126", experiment), 60)
    assert main(FETCH) == 0 and len(names(Choice(), "pattern-scaling")) == 1
    assert main(["data", "cmip6", "--for", "pseudoproxy", "--models", "toy", "--yes"]) == 0
    with recording() as sources:
        assert [name.split("_")[2] for name in names(Choice(), "pattern-scaling")] == ["historical", "ssp126"]
        assert [name.split("_")[2] for name in names(Choice(), "pseudoproxy")] == ["historical", "past1000"]
    assert kind_of(sources) == "real" and [source.licence for source in sources] == ["CC BY-SA 4.0"]


def test_a_store_of_ipsl_gives_what_its_netcdf_file_gives(archive, samples, monkeypatch):
    monkeypatch.setattr(reduction, "BLOCK_VALUES", 4_000_000)
    (path,) = (samples / "netcdf" / "mesmer").glob("*.nc")
    add_store(archive.root, xr.load_dataset(path, decode_times=False).drop_encoding(), NAME, 439)
    assert main(FETCH) == 0
    (direct,), (kept,) = read_runs([File.at(path)]), read_runs([File.at(runs_on_disk()[0].path)])
    ours, theirs = kept.annual(), direct.annual()
    np.testing.assert_allclose(ours.values @ kept.area, theirs.values @ direct.area, atol=1e-5)
    # A cell of 2.5° at the centre of one of these coarse cells lies wholly inside it.
    centres, _ = nearest_cell(kept.lon, kept.lat, direct.lon, direct.lat)
    np.testing.assert_allclose(ours[:, centres], theirs, atol=1e-4)


def test_the_real_catalogue_gives_one_store_a_run(samples):
    rows = pd.read_csv(samples / "cmip6-catalogue" / "derived-amon-tas-pr-2021-10.csv", dtype=str)
    chosen, notes = choose_runs(rows, *FOR_STUDY["pattern-scaling"], "tas", 1)
    models = ["CanESM5", "GFDL-ESM4", "GISS-E2-1-G", "IPSL-CM6A-LR", "MIROC6", "MRI-ESM2-0"]
    assert [listing.run.model for listing in chosen] == [model for model in models for _ in range(8)]
    assert {listing.run.member for listing in chosen if "GISS" not in listing.run.model} == {"r1i1p1f1"}
    assert [note.split()[0] for note in notes] == ["GISS-E2-1-G"]
    (_, millennium), _ = choose_runs(rows, *FOR_STUDY["pseudoproxy"], "tas", 1)
    assert millennium.address == "gs://cmip6/CMIP6/PMIP/MRI/MRI-ESM2-0/past1000/r1i1p1f1/Amon/tas/gn/v20200120/"
    several, _ = choose_runs(rows, ["canesm5"], ["ssp585"], "pr", 3)
    assert [listing.run.member for listing in several] == ["r1i1p1f1", "r2i1p1f1", "r3i1p1f1"]
    # A run that is also listed under AerChemMIP, whose ssp370 may stop at 2055, with a later version.
    twin = rows.query("source_id == 'MIROC6'").assign(activity_id="AerChemMIP", version="20990101")
    (taken,), _ = choose_runs(pd.concat([twin, rows]), ["MIROC6"], ["ssp370"], "tas", 1)
    assert "/ScenarioMIP/" in taken.address and taken.version != "20990101"
    with pytest.raises(ClimLensError, match=r"no model 'MIROC7'.*Did you mean MIROC6"):
        choose_runs(rows, ["MIROC7"], ["ssp585"], "tas", 1)


@given(st.integers(1, 40), st.integers(1, 40), st.floats(0, 359))
def test_remapping_keeps_the_global_mean_and_the_range(rows, columns, first_lon):
    random = np.random.default_rng(0)
    values, area = (
        random.normal(size=(rows, columns)),
        np.outer(random.random(rows) + 0.1, random.random(columns) + 0.1),
    )
    mapped = remap(values, area, first_lon, 10)
    assert np.average(mapped.mean(axis=1), weights=np.cos(np.radians(global_axes(10)[0]))) == pytest.approx(
        np.average(values, weights=area), abs=1e-9
    )
    assert values.min() - 1e-9 <= mapped.min() and mapped.max() <= values.max() + 1e-9
