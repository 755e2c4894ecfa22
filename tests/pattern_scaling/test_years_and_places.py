"""A number covers the years and the place that its name says."""

import re

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from core.data.builtin import builtin_dataset
from core.errors import SettingError
from core.files import File
from core.pattern_scaling import (
    STUDY,
    Files,
    Settings,
    local,
    matrix,
    patterns,
    peaks,
    predictors,
    projection,
    remedies,
    run,
)
from core.pattern_scaling import warming_path as path
from core.pattern_scaling.data.ensemble import ModelGrid
from core.pattern_scaling.data.places import find_place
from core.results import headline
from core.stats.sphere import nearest_cell

IPSL = Settings(data="ipsl", members=1)
BETWEEN = "2020:1.5,2060:2.9,2100:4.4"  # about half way between IPSL's two scenarios


def model(name, **cut):
    """The IPSL runs under another name, cut along any dimension."""
    files = []
    for scenario in ("ssp126", "ssp585"):
        tas = builtin_dataset("ipsl").tas.sel(run=f"{scenario}_r1", drop=True).dropna("year").sel(cut)
        dataset = xr.Dataset({"tas": tas.rename(year="time")}, attrs={"source_id": name, "experiment_id": scenario})
        files.append(File(f"{name}_{scenario}.nc", dataset))
    return files


@pytest.mark.parametrize("analysis", [analysis for analysis in STUDY.analyses if analysis.__name__ != "emulator"])
def test_every_number_names_its_years_and_place_or_why_it_is_withheld(analysis):
    result = analysis(IPSL)
    for name, value in headline(result).items():
        attrs = result[name].attrs
        assert attrs["long_name"].endswith(f", {attrs['place']}, {attrs['years']}") and re.search(
            r"\d{4}$", attrs["years"]
        )
        assert ("withheld" in attrs) == (value is None)


def test_a_period_governs_every_error():
    settings = IPSL.replace(period="2091:2100")
    late = run(IPSL).sel(year=slice(2091, 2100)).mean("year")
    for result in (run(settings), matrix(settings)):
        for kind in ("pattern", "timeseries", "total"):
            assert float(result[f"{kind}_error"]) == approx(float(late[f"{kind}_by_year"]), abs=1e-6)
        assert result.total_error.long_name == "Total error, globe, 2091–2100"
    assert float(predictors(settings).chosen_error) == approx(float(late.total_by_year), abs=1e-6)
    here = local(IPSL).sel(year=slice(2091, 2100))
    assert float(local(settings).local_error) == approx(float(abs(here.emulated - here.local_warming).mean()))
    assert matrix(settings).total.sel(target="historical").isnull().all()
    cured = remedies(settings)
    assert float(cured.chosen_error.loc["ssp585", "plain"]) == approx(float(late.total_by_year), abs=1e-5)
    assert cured.floor_error > remedies(IPSL).floor_error  # a smoother is least sure at its ends
    along = path(settings.replace(path=BETWEEN, period="2041:2060"))
    assert along.final_local == along.highest_local == along.local_warming.loc[2060]


@pytest.mark.downloads
def test_the_last_decade_of_the_real_models():
    assert float(run(Settings(period="2091:2100")).total_error) == approx(0.79, abs=0.005)
    late, whole = (matrix(Settings(data="peeps", period=period)).pattern_error for period in ("2091:2100", None))
    assert late > 2 * whole
    assert whole.years == "2015–2099"  # one of the models ends a year early


@pytest.mark.parametrize("years", [(2015, 2064), (2030, 2100)])
def test_models_of_unlike_length_are_averaged_over_the_years_that_they_share(years):
    files = Files(runs=model("Long") + model("Short", year=slice(*years)))
    result = run(Settings(), files)
    assert float(result.total_error) == approx(float(result.total_by_year.mean()))
    assert result.total_error.long_name.endswith("{}–{}".format(*years)) and "Short" in result.caveats
    assert result.baseline == f"{years[0]}–{years[0] + 49}"
    alone = Files(runs=model("Short", year=slice(*years)))
    for analysis, name in ((patterns, "land_slope"), (local, "target_slope"), (peaks, "rising_area")):
        assert float(analysis(Settings(), files)[name]) == approx(float(analysis(Settings(), alone)[name]), abs=1e-5)


def test_models_of_unlike_extent_are_averaged_over_the_area_that_they_share():
    tas = builtin_dataset("ipsl").tas.sel(run=["ssp126_r1", "ssp585_r1"]).dropna("year")
    means = tas.weighted(np.cos(np.radians(tas.lat))).mean(["lat", "lon"]).assign_coords(run=["ssp126", "ssp585"])
    table = File("global.csv", means.to_pandas().T.to_csv().encode())
    result = run(Settings(), Files(runs=model("Whole") + model("North", lat=slice(40, 90)), global_mean=table))
    north, whole = result.total_by_model.values
    assert whole == approx(north, abs=1e-4) and "area of the files" in result.total_error.long_name


@pytest.mark.downloads
def test_a_point_on_regional_data_is_named_for_its_region():
    for place in ("51.5N 0.1W", "69N 30E"):
        result = path(Settings(place=place))
        assert result.final_local.long_name == "Warming, N. Europe (NEU), 2100" and place in result.caveats
    assert local(Settings(place="europe")).place == "Regions that overlap the Europe box"


@given(st.integers(3, 30), st.integers(2, 20), st.floats(-180, 180), st.booleans())
def test_a_regular_grid_finds_the_nearest_cell(columns, rows, first_lon, northwards):
    lats = (np.arange(rows) + 0.5) * 180 / rows - 90
    grid = ModelGrid.regular(first_lon + np.arange(columns) * 360 / columns, lats if northwards else lats[::-1])
    lon, lat = np.random.default_rng(0).uniform((-360, -90), (360, 90), (300, 2)).T
    assert (grid.locate(lon, lat)[0] == nearest_cell(grid.lon, grid.lat, lon, lat)[0]).all()


def test_a_point_on_a_grid_is_named_for_its_cell():
    assert local(IPSL.replace(place="51.5N 0.1W")).local_error.long_name == "Error, Cell at 49.5N 0E, 2015–2100"


@pytest.mark.parametrize(
    "text", ["51.5n 0.1w", "51.5°N, 0.1°W", "0.1W 51.5N", "51,5 N 0,1 W", "(51.5, −0.1)", "51°30'N 0°6'W"]
)
def test_a_point_as_people_type_it(text):
    assert find_place(text).title == "51.5N 0.1W"


@pytest.mark.parametrize("text", ["95N 0E", "10N 20S", "120, 45", "", "1N 1E to"])
def test_an_impossible_place_is_refused(text):
    with pytest.raises(SettingError, match="a point such as"):
        find_place(text)


def test_a_typed_box_is_the_named_one():
    typed, named = (local(IPSL.replace(place=place)) for place in ("35N 10W to 70N 40E", "Europe"))
    assert typed.local_error == named.local_error


@pytest.mark.parametrize(
    "points", ["2020:1.2,2050:4,2100:0.8", "2020:1.2,2100:8", "2020:1.5,2100:4.4,2200:6", "1850:0,1990:1"]
)
def test_a_path_unlike_any_scenario_gets_no_error(points):
    result = path(IPSL.replace(path=points))
    assert result.local_error.isnull() and result.total_error.isnull() and result.emulation_error.isnull().all()
    assert result.caveats.startswith("No emulation error") and not result.similar_scenario
    assert result.local_error.withheld[1:] in result.caveats


def test_a_projection_takes_a_period_beyond_the_runs_and_borrows_no_error_there():
    settings = IPSL.replace(path="2020:1.5,2060:2.9,2100:4.4,2200:6", period="2150:2180")
    assert STUDY.options(settings, Files()).bounds["period"] == (2015, 2200)
    result = projection(settings)
    assert result.final_local == result.local_change.loc[2180] and result.final_local.years == "2180"
    assert "do not reach that year" in result.local_error.withheld


def test_a_path_between_two_scenarios_gets_one_in_its_table():
    result = path(IPSL.replace(path=BETWEEN))
    assert result.local_error > 0 and (result.emulation_error == result.local_error).all()
    assert "emulation_error" in result.table.split() and not result.caveats


def test_a_yearly_path_pasted_from_a_spreadsheet():
    pasted = "Year\tWarming (K)\r\n" + "".join(f"{year}\t{(year - 1850) / 100}\r\n" for year in range(1850, 2301))
    result = path(IPSL.replace(path=pasted))
    assert result.global_warming.values == approx(np.arange(451) / 100)
