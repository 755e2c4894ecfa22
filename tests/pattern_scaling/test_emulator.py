"""The library, on labelled data."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import settings as trying
from hypothesis import strategies as st
from pytest import approx

from core.data.builtin import builtin_dataset
from core.errors import ClimLensError
from core.pattern_scaling import Emulator, Settings, run

YEARS = np.arange(2015, 2101)
WARMING = pd.Series(4 * np.linspace(0, 1, len(YEARS)) ** 2, YEARS)
SITES = pd.DataFrame({"sea": 285 + 0.8 * WARMING, "arctic": 260 + 2.5 * WARMING})


def ipsl(name):
    return builtin_dataset("ipsl").tas.sel(run=name).dropna("year")


def members(*names):
    return ipsl(list(names)).rename(run="member")


def test_it_gives_the_errors_of_mesmer():
    errors = Emulator(window=50).fit(ipsl("ssp126_r1")).errors(ipsl("ssp585_r1"))
    sizes = [float(errors[f"{kind}_error"]) for kind in ("pattern", "timeseries", "total")]
    assert sizes == approx([0.480892, 0.056708, 0.478662], abs=1e-5)


@pytest.mark.parametrize("choices", [{}, {"weighting": "scenarios", "smooth": "fit"}, {"robustness": 1, "window": 30}])
def test_it_is_what_the_analyses_compute(choices):
    runs = {"low": ipsl("ssp126_r1"), "high": members("ssp585_r1", "ssp585_r2")}
    ours = Emulator(**choices).fit(runs).errors(runs["low"], period=(2081, 2100))
    theirs = run(Settings(data="ipsl", predictor="ssp126,ssp585", target="ssp126", period="2081:2100", **choices))
    assert float(ours.total_error) == approx(float(theirs.total_error), abs=1e-5)
    assert ours.total_map.values.ravel() == approx(theirs.total_map.values, abs=1e-5)


def test_a_baseline_of_given_years_is_shared_by_all_runs():
    emulator = Emulator(baseline=(1850, 1900)).fit(builtin_dataset("ipsl").tas.sel(run=["historical_r1", "ssp585_r1"]))
    early = ipsl("historical_r1").sel(year=slice(1850, 1900)).mean("year")
    assert emulator.parameters.baseline.values == approx(early.values, abs=1e-4)
    late = ipsl("ssp585_r1").sel(year=slice(2081, 2100)).mean("year")
    area = np.cos(np.radians(late.lat))
    miss = emulator.predict(late.weighted(area).mean()) - late
    assert abs(miss).weighted(area).mean() < 0.05 * (late - early).weighted(area).mean()


@trying(max_examples=4)
@given(st.randoms(use_true_random=False))
def test_order_and_longitude_convention_change_nothing(random):
    low, high = ipsl("ssp126_r1")[:, ::2, ::2], ipsl("ssp585_r1")[:, ::2, ::2]
    shuffled = high.isel({dim: random.sample(range(size), size) for dim, size in high.sizes.items()})
    shuffled = shuffled.assign_coords(lon=(shuffled.lon + 180) % 360 - 180).transpose(*random.sample(high.dims, 3))
    before = shuffled.copy(deep=True)
    xr.testing.assert_allclose(Emulator().fit([low, shuffled]).slope, Emulator().fit([low, high]).slope, atol=1e-5)
    xr.testing.assert_identical(shuffled, before)


def test_global_means_are_matched_by_run_and_year():
    runs = {"high": SITES, "low": SITES[["arctic", "sea"]] / 2}
    means = pd.DataFrame({"low": WARMING / 2, "high": WARMING}).iloc[::-1].drop(index=[2015, 2016])
    assert Emulator().fit(runs, means).slope.to_series().to_dict() == approx({"sea": 0.8, "arctic": 2.5}, abs=1e-5)


@pytest.mark.parametrize("zero", [0, 1.2, 14, 287])
def test_predict_answers_on_the_scale_of_the_question(zero):
    emulator = Emulator().fit(SITES, zero + WARMING)
    assert emulator.predict(zero + WARMING).values == approx(SITES.values, abs=1e-4)
    assert emulator.predict([0, 2], since_baseline=True).values == approx(np.array([[0, 0], [1.6, 5]]), abs=1e-4)
    assert emulator.predict(pd.DataFrame({"a": WARMING, "b": WARMING}) + zero).dims == ("year", "path", "cell")


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
def test_months_are_weighted_by_length_and_part_years_dropped(calendar):
    time = xr.DataArray(xr.date_range("2014-07", "2035-03", freq="MS", calendar=calendar), dims="time")
    warming = ((time.dt.year - 2015) / 30).assign_coords(time=time)
    wave = (time.dt.month == 2) / time.dt.days_in_month * time.dt.days_in_year  # its true annual mean is 1
    emulator = Emulator(window=10, baseline=5).fit((warming * (2 + wave)).chunk(time=100), warming)
    assert float(emulator.slope) == approx(3, abs=1e-5)
    assert emulator.errors(warming, warming).year.values.tolist() == YEARS[:20].tolist()


def test_a_masked_cell_stays_missing():
    field = ipsl("ssp585_r1").copy()
    field[5, 0, 0] = np.nan
    emulator = Emulator().fit(field)
    assert emulator.predict(2).isnull().sum() == 1 and np.isfinite(emulator.errors(field).total_error)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Emulator(smooth="often"), "'often' is not one of"),
        (lambda: Emulator(window=2.5), "window"),
        (lambda: Emulator(baseline=(1900, 1850)), "baseline"),
        (lambda: Emulator().predict(1), "not been fitted"),
        (lambda: Emulator().fit(SITES), "pass global_mean"),
        (lambda: Emulator().fit(SITES.values), "not ndarray"),
        (lambda: Emulator().fit([]), "no run"),
        (lambda: Emulator().fit(SITES.drop(2050), WARMING), "2050 is missing"),
        (lambda: Emulator().fit(pd.concat([SITES, SITES]), WARMING), "2015 twice"),
        (lambda: Emulator().fit(SITES[:30], WARMING), "needs 50 years"),
        (lambda: Emulator().fit(SITES, WARMING.set_axis(YEARS - 200)), "share no year"),
        (lambda: Emulator().fit({"a": SITES, "b": SITES}, WARMING), "no series for a"),
        (lambda: Emulator().fit([SITES, SITES.rename(columns={"sea": "lake"})], [WARMING] * 2), "lake"),
        (lambda: Emulator(baseline=(1850, 1900)).fit(SITES, WARMING), "0 of the years 1850–1900"),
        (lambda: Emulator().fit(ipsl("ssp585_r1").sel(lat=slice(30, 80))), "gives no global mean"),
        (lambda: Emulator().fit(SITES, 287 + WARMING).predict(15), "fitted on values near"),
        (lambda: Emulator().fit(SITES, WARMING).predict(288), "fitted on values near"),
        (lambda: Emulator().fit(SITES, WARMING).errors(SITES, WARMING, (1900, 1950)), "lies outside"),
    ],
)
def test_a_mismatch_is_named(call, cause):
    with pytest.raises(ClimLensError, match=cause):
        call()
