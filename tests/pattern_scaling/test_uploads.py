from functools import cache

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from core.errors import ClimLensError, InputError
from core.files import NO_FILES, File
from core.netcdf import read_netcdf
from core.pattern_scaling import STUDY, Files, Settings, local, matrix, peaks, remedies, run
from core.pattern_scaling.data import examples
from core.runtime.cache import SHARED
from dashboard.tabs.pattern_scaling import TAB

TOTAL = 0.478662  # MESMER's, for the first members
ALONE = {"predictor": "rcp85", "target": "rcp85"}


@cache
def example_runs():
    return {name: read_netcdf(content) for name, content in examples.runs().items()}


def ipsl_files(change=lambda dataset: dataset, label=""):
    return [File(label + name, change(run.copy(deep=True))) for name, run in example_runs().items()]


def example_global():
    return File(*next(iter(examples.global_mean().items())))


def test_the_examples_work_together_and_stay_private():
    files = Files(**{item.name: [File(*pair) for pair in item.example().items()] for item in STUDY.inputs})
    run(Settings(), Files(runs=ipsl_files()))
    shared = len(SHARED)
    result = run(Settings(window=50), files)
    assert float(result.total_error) == approx(TOTAL, abs=1e-5)
    assert result.data_kind == "yours" and len(SHARED) == shared
    assert len(STUDY.readings(Settings(data="yours"), files)) == 7
    assert list(STUDY.options(Settings(data="yours"), files).choices["target"]) == ["historical", "ssp126", "ssp585"]
    assert STUDY.readings(Settings(data="yours"), NO_FILES) == []


def test_the_examples_that_end_in_nc_are_the_runs_and_another_file_is_named_as_left_out():
    every = {name: content for item in STUDY.inputs for name, content in item.example().items()}
    assert [name for name in every if name.endswith(".nc")] == list(example_runs())
    result = run(Settings(), Files(runs=[*ipsl_files(), File("emulator.nc4", every["emulator.nc4"])]))
    assert result.notes.startswith("Left out: emulator.nc4: ") and not result.notes.endswith("..")


def test_layout_and_units_change_nothing():
    def rearranged(dataset):
        dataset = dataset.assign_coords(lon=dataset.lon.copy(data=(dataset.lon + 180) % 360 - 180)).sortby("lon")
        return dataset.isel(lat=slice(None, None, -1)).assign(tas=lambda d: (d.tas - 273.15).assign_attrs(units="degC"))

    assert float(run(Settings(), Files(runs=ipsl_files(rearranged))).total_error) == approx(TOTAL, abs=1e-5)


def test_a_region_needs_a_global_mean_and_then_matches_the_globe():
    regional = ipsl_files(lambda dataset: dataset.sel(lat=slice(30, 80), lon=slice(0, 60)))
    with pytest.raises(InputError, match="only part of the globe"):
        run(Settings(), Files(runs=regional))
    settings = Settings(place="49.5N 18E")
    part, whole = (
        local(settings, Files(runs=regional, global_mean=example_global())),
        local(settings, Files(runs=ipsl_files())),
    )
    assert part.emulated.values == approx(whole.emulated.values, abs=1e-4)
    with pytest.raises(ClimLensError, match="no data in 40S 150E"):
        local(Settings(place="40S 150E"), Files(runs=regional, global_mean=example_global()))


def test_masked_cells_are_left_out_of_every_analysis():
    def masked(dataset):
        dataset.tas[3, 0, :5] = np.nan
        return dataset

    files = Files(runs=ipsl_files(masked))
    result = run(Settings(), files)
    assert result.total_map.isnull().sum() == 5 and float(result.total_error) == approx(TOTAL, abs=0.002)
    assert peaks(Settings(), files).no_peak[:5].sum() == 0
    assert remedies(Settings(), files).error.notnull().all()


def test_models_on_different_grids_and_years_are_scored_on_their_own_grids():
    other = ipsl_files(lambda d: d.isel(lon=slice(None, None, 2), time=slice(-1)).assign_attrs(source_id="Coarse"), "b")
    both = run(Settings(), Files(runs=ipsl_files() + other[1:]))
    assert both.total_by_model.values == approx(
        [
            float(run(Settings(), Files(runs=other)).total_error),
            float(run(Settings(period="2015:2099"), Files(runs=ipsl_files())).total_error),
        ],
        abs=1e-5,
    )
    assert (both.sizes["cell"], both.period) == (200, "2069–2099")
    assert matrix(Settings(), Files(runs=ipsl_files() + other[1:])).target.values.tolist() == ["ssp126", "ssp585"]


def test_a_short_member_is_left_out_with_a_note():
    short = ipsl_files(lambda d: d.isel(time=slice(40)).assign_attrs(variant_label="r2i1p1f1"), "b")[2]
    result = run(Settings(), Files(runs=[*ipsl_files(), short]))
    assert float(result.total_error) == approx(TOTAL, abs=1e-5) and "much shorter" in result.notes


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: d.isel(time=slice(30)), "needs 50 years"),
        (lambda d: d.drop_isel(time=40), "is missing"),
        (lambda d: d.assign(tas=d.tas.copy(data=0 * d.tas.values + 280)), "does not change"),
        (
            lambda d: d.rename(tas="pr").assign(pr=lambda p: p.pr.drop_attrs(deep=False).assign_attrs(units="mm")),
            "temperature",
        ),
    ],
)
def test_unusable_runs_are_refused_with_their_cause(change, cause):
    with pytest.raises(ClimLensError, match=cause):
        run(Settings(), Files(runs=ipsl_files(change)))


def test_monthly_files_give_the_annual_answer(samples):
    monthly = next((samples / "netcdf" / "mesmer").glob("*.nc"))
    assert float(run(Settings(), Files(runs=[monthly, ipsl_files()[2]])).total_error) == approx(TOTAL, abs=1e-5)


def test_every_sample_works_or_is_refused_with_its_cause(samples):
    causes = {
        "tas_mon_IPSL": "'rcp85' is not in this data, which has ssp126",
        "E1_north_america": "only part of the globe",
        "tas_Amon_HadGEM2-ES_rcp85_r1i1p1_2099": "1 whole year up to 2100",
        "tas_Amon_HadGEM2-ES": "only part of the globe",
        "tasmax_day": "1 whole year",
        "": "0 whole years",
    }
    paths = sorted(samples.rglob("*.nc"))
    assert len(paths) > 10
    for path in paths:
        with pytest.raises(
            ClimLensError, match=next(why for name, why in causes.items() if path.name.startswith(name))
        ):
            run(Settings(**ALONE), Files(runs=path))


def test_regional_samples_work_with_a_global_mean(samples):
    warming = File(
        "global.csv", pd.Series(np.linspace(0, 4, 300), range(1850, 2150), name="T").to_csv(index_label="year").encode()
    )
    split = run(Settings(**ALONE), Files(runs=(samples / "netcdf" / "roocs").glob("*HadGEM2-ES*"), global_mean=warming))
    assert split.year.values[[0, -1]].tolist() == [2006, 2100] and split.total_error > 0
    america = run(Settings(predictor="E1", target="E1"), Files(runs=samples / "netcdf" / "iris", global_mean=warming))
    assert america.sizes["cell"] == 37 * 49 and america.total_error > 0


def _one_cell(dataset):
    return dataset.isel(lat=[15], lon=[1])


def _across_the_date_line(dataset):
    return dataset.sel(lat=slice(0, 50), lon=slice(140, 220))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("change", "kept"),
    [
        (_one_cell, slice(None)),
        (_across_the_date_line, slice(2, None)),
        (lambda d: d.where(d.lat > -50), slice(1, None)),
    ],
)
def test_every_view_takes_odd_uploads(change, kept):
    files = Files(runs=ipsl_files(change)[kept], global_mean=example_global())
    settings = Settings(data="yours", predictor="ssp585", peak_scenario="ssp585")
    settings = settings.replace(place=list(STUDY.options(settings, files).choices["place"])[-1])
    refused = []
    for view in (view for view in TAB.views if view.name != "idea"):  # which reads no data
        try:
            assert "nan" not in view.draw(view.analysis(settings, files), settings).finding.split()
        except ClimLensError:
            refused.append(view.name)
    assert refused == (["remedies"] if kept.start == 2 else [])
