"""The user's proxies, sites, target and fields."""

import io

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from core import pseudoproxy as study
from core.errors import ClimLensError
from core.files import File
from core.netcdf import read_netcdf, to_netcdf_bytes
from core.pseudoproxy import STUDY, Files, Settings
from core.pseudoproxy.data import own_fields
from core.pseudoproxy.data.worlds import world
from dashboard.cli import main
from dashboard.tabs.pseudoproxy import TAB

FEW = Settings(data="yours", members=3)


@pytest.fixture(scope="module")
def examples():
    return {item.name: File(*next(iter(item.example().items()))) for item in STUDY.inputs}


def table_of(file):
    return pd.read_csv(io.BytesIO(file.content), index_col=0)


def csv(table, **options):
    return File("mine.csv", table.to_csv(**options).encode())


def pick(examples, *names, **others):
    return Files(**{name: examples[name] for name in names} | others)


@pytest.mark.downloads
@pytest.mark.parametrize("method", ["cps", "pcr"])
def test_the_command_reconstructs_real_proxies_as_r_does(reference, tmp_path, monkeypatch, method):
    from core.data.downloads import fetch

    monkeypatch.chdir(tmp_path)
    pd.read_csv(fetch("ntrend")["N-TREND2015_data.csv"], sep=";", index_col=0).loc[1000:2000].to_csv("proxies.csv")
    pd.read_csv(fetch("gistemp-hemispheres")["NH.Ts+dSST.csv"], skiprows=1, index_col=0)["J-D"].to_csv("target.csv")
    flags = f"--proxies proxies.csv --target target.csv --method {method} --calibration 1911:1988 --no-sampling"
    assert not main(["pseudoproxy", *flags.split(), "--out", "recon.csv"])
    found = pd.read_csv("recon.csv", comment="#")
    expected = pd.read_csv(reference / "pseudoproxy" / f"{method}_ntrend_gistemp.csv", sep=";", header=None)
    assert list(found)[:2] == ["year", "median"]
    np.testing.assert_allclose(found["median"], expected[1], atol=0.001, rtol=0)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("names", ["proxies target", "sites", "field", "proxies target sites field"])
def test_every_view_works_or_says_what_it_needs(examples, names, one_trial):
    files, shown = pick(examples, *names.split()), 0
    own = FEW.replace(method="cps", experiments=("no-noise",), members=1, period=(1750, 2000))
    assert len(STUDY.readings(own, files)) == len(names.split())
    for view in TAB.views:
        try:
            result = view.analysis(own, files)
        except ClimLensError:
            continue
        shown += 1
        assert "nan" not in view.draw(result, own).finding.split() and to_netcdf_bytes(result)
    assert shown >= 5 and "yours" in study.run(own, files).attrs["data_kind"]


def test_real_proxies_alone_touch_nothing_simulated(examples):
    assert study.run(FEW, pick(examples, "proxies", "target", "sites")).attrs["data_kind"] == "yours"


def test_sites_join_by_name_in_any_order_and_case(examples):
    sites = table_of(examples["sites"])
    shuffled = csv(sites.iloc[:0:-1].rename(index=str.lower, columns={"lat": "Latitude"}), sep=";", decimal=",")
    result = study.network(FEW, pick(examples, "proxies", "target", sites=shuffled))
    np.testing.assert_allclose(result.lat, [np.nan, *sites.lat[1:]])
    assert f"no row in the table of sites: {sites.index[0]}" in result.attrs["notes"]


def test_proxies_that_cannot_be_calibrated_are_left_out_and_named(examples):
    proxies = table_of(examples["proxies"])
    spoilt = proxies.assign(flat=1.0, holed=proxies.N01.drop(1950))
    clean, result = (study.run(FEW, pick(examples, "target", proxies=csv(table))) for table in (proxies, spoilt))
    np.testing.assert_array_equal(result["median"], clean["median"])
    assert "flat" in result.attrs["notes"] and "holed" in result.attrs["notes"]


def test_a_target_among_several_columns_is_chosen_and_never_guessed(examples):
    target = table_of(examples["target"]).temperature
    files = pick(examples, "proxies", target=csv(pd.DataFrame({"a": target, "b": 2 * target})))
    with pytest.raises(ClimLensError, match="target_column"):
        study.run(FEW, files)
    first, second = (study.run(FEW.replace(target_column=name), files)["median"] for name in "ab")
    np.testing.assert_allclose(2 * first, second)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,lat\na,10", "lon"),
        ("name,lat,lon\na,100,10", "line 2.*not from -90 to 90"),
        ("name,lat,lon\na,10,10\na,20,20", "line 3.*Name each site once"),
        ("lat,lon\n10,10", "need names"),
    ],
)
def test_a_bad_table_of_sites_is_refused_with_its_cause(content, message):
    with pytest.raises(ClimLensError, match=message):
        study.run(FEW, Files(sites=File("sites.csv", content.encode())))


def test_a_table_of_sites_alone_samples_the_simulated_millennium():
    sites = File("sites.csv", b"name,lat,lon,first\nold,-20,70,\nyoung,-40,350,1700")
    result = study.run(FEW, Files(sites=sites))
    assert result.attrs["hemispheres"] == "south" and result.attrs["data_kind"] == "yours, simulated"
    assert result.available.sel(year=[1699, 1700]).values.tolist() == [1, 2]


def test_a_monthly_field_gives_may_to_april_years_in_the_south_in_any_chunks(examples, monkeypatch):
    field = read_netcdf(examples["field"].content, decode_times=False).tas.sel(lat=slice(None, -1))
    monthly = field.weighted(np.cos(np.radians(field.lat))).mean(("lat", "lon")).values
    expected = monthly[4:-8].reshape(-1, 12).mean(axis=1)
    monkeypatch.setattr(own_fields, "VALUES_AT_A_TIME", 1000)
    model = world(FEW.replace(hemisphere="south"), pick(examples, "field"))
    assert model.years[[0, -1]].tolist() == [1880, 1999]
    assert np.ptp(model.truth[0] - expected) < 1e-3


def test_a_members_experiments_are_joined_into_one_run(examples):
    whole = read_netcdf(examples["field"].content, decode_times=False)
    parts = [whole.isel(time=slice(600)).assign_attrs(experiment_id="past1000"), whole.isel(time=slice(600, None))]
    split = Files(field=[File(f"{at}.nc", to_netcdf_bytes(part)) for at, part in enumerate(parts)])
    one, two = (study.run(FEW.replace(noise="none"), files).target for files in (pick(examples, "field"), split))
    xr.testing.assert_allclose(one.drop_sel(year=1929), two.drop_sel(year=1929), atol=1e-4)
    xr.testing.assert_allclose(one, two, atol=0.1)


def test_proxy_system_models_grow_trees_and_corals_from_fields(examples):
    sites = File("sites.csv", b"name,lat,lon\ntaiga,60,90\nreef,5,-160\nice cap,80,-40")
    own = FEW.replace(proxy_models=True, noise="none")
    result = study.network(own, pick(examples, "field", "precipitation", "salinity", sites=sites))
    assert result.site_name.values.tolist() == ["taiga", "reef"] and "too cold" in result.attrs["notes"]
    plain = study.network(own.replace(proxy_models=False), pick(examples, "field", sites=sites))
    np.testing.assert_allclose(result.target_r, plain.target_r[:2] * [1, -1], atol=0.12)
    with pytest.raises(ClimLensError, match="precipitation"):
        study.run(own, pick(examples, "field", sites=sites))


def test_sites_may_give_their_hemisphere_by_letter(examples):
    sites = table_of(examples["sites"])
    lettered = sites.assign(lon=[f"{abs(lon)}° {'W' if lon < 0 else 'E'}" for lon in sites.lon])
    result = study.network(FEW, pick(examples, "proxies", "target", sites=csv(lettered)))
    assert (sites.lon < 0).any()
    np.testing.assert_allclose(result.lon, sites.lon)


def test_a_field_too_large_to_keep_gives_the_same_world(examples, monkeypatch):
    south, at = FEW.replace(hemisphere="south"), np.array([5, 0, 3])
    kept = world(south, pick(examples, "field"))
    expected = kept.sample(0, at)
    monkeypatch.setattr(own_fields, "KEPT_SHARE", 0)
    monkeypatch.setattr(own_fields, "hemisphere_blocks", None)
    streamed = world(south, pick(examples, "field"))
    np.testing.assert_allclose(streamed.truth, kept.truth, atol=1e-4)  # single precision, summed in other blocks
    np.testing.assert_allclose(streamed.sample(0, at), expected, atol=1e-4)


def test_a_field_beyond_the_usual_cache_is_read_once_for_each_hemisphere(monkeypatch):
    monkeypatch.setattr("core.files.PRIVATE_BYTES", 1000)
    monkeypatch.setattr("core.runtime.cache.ALL_PRIVATE_BYTES", 1000)
    passes, blocks = [], own_fields.Simulation.blocks
    monkeypatch.setattr(own_fields.Simulation, "blocks", lambda *given: passes.append(given[2]) or blocks(*given))
    time = "time", np.arange(12 * 121), {"units": "months since 1880-01-15"}
    grid = {"time": time, "lat": np.arange(-88.0, 90, 4), "lon": np.arange(0.0, 360, 3)}
    values = np.random.default_rng(0).random((12 * 121, 45, 120), np.float32)
    files = Files(field=xr.DataArray(values, grid, list(grid), "tas"))
    for model in [world(FEW.replace(hemisphere=side), files) for side in ("north", "south")]:
        model.sample(0, np.array([7]))
    assert passes == [1, 5]
