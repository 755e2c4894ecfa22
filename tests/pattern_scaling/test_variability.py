"""Weather about the scaled pattern, and the emulator's file."""

import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pytest import approx
from statsmodels.tsa.ar_model import AutoReg, ar_select_order

from core.data.builtin import builtin_dataset
from core.errors import InputError
from core.pattern_scaling import Emulator
from core.pattern_scaling.methods.fields import CellLayout
from core.pattern_scaling.methods.variability import MemberSeries, Variability
from core.stats.noise import redden
from core.stats.smoothing import lowess_matrix

PATH = xr.DataArray(np.linspace(1, 3, 86), {"year": np.arange(2015, 2101)})


def ipsl(run):
    return builtin_dataset("ipsl").tas.sel(run=run).dropna("year")


def area(field):
    return np.cos(np.radians(field.lat))


@cache
def first_member():
    runs = [ipsl("historical_r1"), ipsl("ssp585_r1")]
    return Emulator(baseline=(1850, 1900), variability=True).fit(runs)


def test_the_parameters_are_mesmers():
    """From MESMER 0.10.0 on the same anomalies, by benchmarks/pattern_scaling_peer.py. Its Earth is an ellipsoid."""
    emulator = Emulator(variability=True).fit(ipsl(["ssp585_r1", "ssp585_r2"]).rename(run="member"))
    fitted, here = emulator.variability, emulator.parameters.sel(lat=49.5, lon=18)
    assert fitted.radius_km == 5500
    assert [*fitted.global_memory, fitted.global_variance] == approx([0.524903, 0.0158168], rel=1e-5)
    assert [float(here.loading), float(here.memory)] == approx([0.988644, -0.032169], abs=1e-5)
    covariance = fitted.covariance(CellLayout(emulator.slope).unit_vectors())
    assert covariance[301, [301, 302]] == approx([0.436997, 0.253064], rel=1e-3)


def test_the_global_process_is_that_of_statsmodels():
    swing = np.convolve(np.random.default_rng(1).normal(size=400), [1, 0.9, 0.2, -0.4], "valid")
    warming = np.linspace(0, 3, len(swing))
    fitted = Variability.fit([MemberSeries(swing[:, None], warming + swing, warming)])
    theirs = AutoReg(swing, ar_select_order(swing, 12, "bic").ar_lags).fit()
    assert len(fitted.global_memory) > 1
    assert [*fitted.global_memory, fitted.global_variance] == approx([*theirs.params[1:], theirs.sigma2])


@pytest.mark.parametrize("scenario", ["historical", "ssp585"])
def test_the_range_holds_nine_in_ten_years_of_another_member(scenario):
    fitted, other = ipsl(f"{scenario}_r1"), ipsl(f"{scenario}_r2")
    warming = fitted.weighted(area(fitted)).mean(["lat", "lon"])
    drawn = first_member().sample(warming.copy(data=lowess_matrix(len(warming), 50) @ warming.values), 39)
    low, high = np.sort(drawn.values, axis=0)[[1, -2]]  # of 39, these leave out 5% on each side
    assert 0.85 < ((other >= low) & (other <= high)).weighted(area(other)).mean() < 0.95


def test_draws_have_the_variance_memory_and_correlation_of_a_known_world():
    years, truth = np.arange(1500), np.array([[1, 0.6 * 2], [0.6 * 2, 4]])
    noise = redden(np.random.default_rng(0).multivariate_normal([0, 0], truth, len(years)), 0.5)
    warming = pd.Series(years / 500, years)
    emulator = Emulator(variability=True).fit(pd.DataFrame(noise + warming.values[:, None], years), warming)
    drawn = (emulator.sample(warming[:100], 300) - emulator.predict(warming[:100])).values
    assert np.cov(drawn.reshape(-1, 2).T) == approx(truth, rel=0.12)
    assert (drawn[:, 1:] * drawn[:, :-1]).mean(axis=(0, 1)) / np.diag(truth) == approx(0.5, abs=0.07)
    assert drawn[:, 0].var(axis=0) == approx(np.diag(truth), rel=0.25)  # stationary from the first year


def test_a_realisation_is_the_same_however_many_are_drawn():
    few, many = (first_member().sample(PATH, count, seed=3) for count in (2, 70))
    xr.testing.assert_allclose(few, many[:2], atol=1e-4)
    assert not np.allclose(few, first_member().sample(PATH, 2, seed=4), atol=0.1)


def test_a_place_is_drawn_without_the_map():
    field = ipsl("ssp585_r1").drop_vars("run")
    weights = area(field).where(field.lat > 60)
    arctic, maps = first_member().average(weights), first_member().predict(PATH)
    xr.testing.assert_allclose(arctic.predict(PATH), maps.weighted(weights.fillna(0)).mean(["lat", "lon"]), atol=1e-4)
    other = ipsl("historical_r2").weighted(weights.fillna(0)).mean(["lat", "lon"]).values
    observed = np.std(other - np.polyval(np.polyfit(range(165), other, 3), range(165)))
    assert float(arctic.sample(PATH, 100).std("realisation").mean()) == approx(observed, rel=0.25)


def test_rain_never_falls_below_zero():
    wet = (1 - 0.25 * PATH + np.random.default_rng(0).normal(0, 0.1, 86)).assign_attrs(units="mm/day")
    emulator = Emulator(variability=True).fit(wet, PATH)
    assert emulator.predict(9) == 0 == emulator.sample(2 * PATH, 20).min()
    assert emulator.predict(9, since_baseline=True) == -emulator.parameters.baseline
    with pytest.raises(InputError, match="Pass that as global_mean"):
        Emulator().fit(ipsl("ssp585_r1").assign_attrs(units="kg m-2 s-1"))


def test_a_saved_emulator_is_the_same_one(tmp_path):
    first_member().save(tmp_path / "emulator.nc")
    loaded = Emulator.load(tmp_path / "emulator.nc")
    xr.testing.assert_identical(loaded.sample(PATH, 2), first_member().sample(PATH, 2))
    xr.testing.assert_identical(loaded.errors(ipsl("ssp126_r1")), first_member().errors(ipsl("ssp126_r1")))


def test_a_file_of_format_1_opens(tmp_path):
    """Written out by hand, so that a change to the format cannot pass unnoticed."""
    scalars = {
        "global_baseline": 287.0,
        "first_year": 1850,
        "first_warming": 0.0,
        "global_variance": 0.0,
        "radius": np.nan,
    }
    cells = {"slope": [2.0], "intercept": [0.5], "baseline": [280.0], "loading": [0.0]}
    samples = {"sample_member": [0] * 4, "sample_weight": [1.0] * 4}
    stored = xr.Dataset(
        scalars
        | {name: ("cell", values, {"units": "K"}) for name, values in cells.items()}
        | {name: ("sample", values) for name, values in samples.items()}
        | {"global_memory": ("lag", [0.5]), "residual": (("sample", "cell"), [[1.0], [1], [-1], [-1]])},
        attrs={
            "emulator_format": 1,
            "emulator_choices": '{"window": 50, "smooth": "all", "robustness": 0, "intercept": true, '
            '"weighting": "members", "non_negative": false, "baseline": [1850, 1900], "season": "annual"}',
        },
    )
    stored.to_netcdf(tmp_path / "one.nc")
    emulator = Emulator.load(tmp_path / "one.nc")
    assert emulator.predict(2).item() == 4.5 and emulator.variability.variance == approx(4 / 3)
    for spoilt, cause in (
        (stored.assign_attrs(emulator_format=2), "newer release"),
        (stored.drop_vars("slope"), "lacks slope"),
        (stored.drop_attrs(), "not a saved emulator"),
        (stored.assign_attrs(emulator_choices="[1"), "damaged"),
        (tmp_path / "none.nc", "no such file"),
    ):
        with pytest.raises(InputError, match=cause):
            Emulator.load(spoilt)


def test_realisations_are_written_in_bounded_memory(tmp_path):
    peaks = []
    for count in (125, 250):
        tracemalloc.start()
        first_member().write_sample(tmp_path / "weather.nc", PATH, count)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
    with xr.open_dataarray(tmp_path / "weather.nc") as written:
        assert len(written) == 250 and written[:2].values == approx(first_member().sample(PATH, 2).values, abs=1e-4)


@pytest.mark.parametrize(("path", "cause"), [(PATH[::5], "every year"), (2.0, "one path")])
def test_weather_needs_a_yearly_path(path, cause):
    with pytest.raises(InputError, match=cause):
        first_member().sample(path)
