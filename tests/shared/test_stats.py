import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.api import OLS, add_constant
from statsmodels.nonparametric.smoothers_lowess import lowess

from core.stats import averages
from core.stats.noise import redden, stream
from core.stats.skill import correlation, fit_line, lag1
from core.stats.smoothing import lowess_matrix
from core.stats.sphere import nearest_cell


@given(st.integers(20, 120), st.integers(5, 20), st.integers(0, 99))
def test_the_lowess_matrix_matches_statsmodels(length, window, seed):
    series = np.random.default_rng(seed).normal(size=length)
    expected = lowess(series, np.arange(length), frac=window / length, it=0, return_sorted=False)
    np.testing.assert_allclose(lowess_matrix(length, window) @ series, expected, atol=1e-9)


@pytest.mark.parametrize("rho", [-0.4, 0, 0.9])
def test_red_noise_is_stationary_from_its_first_value(rho):
    noise = redden(stream(1, "test").normal(size=(400, 2000)), rho)
    np.testing.assert_allclose(noise[[0, 1, -1]].var(axis=1), 1, atol=0.1)
    assert lag1(noise.T).mean() == pytest.approx(rho, abs=0.02)


@given(st.integers(0, 99))
def test_line_fits_and_correlations_skip_gaps_and_match_other_libraries(seed):
    x, y = np.random.default_rng(seed).normal(5, size=(2, 30))
    gappy = np.append(x, [1, np.nan]), np.append(y, [np.nan, 1])
    fit, expected = fit_line(*gappy), stats.linregress(x, y)
    np.testing.assert_allclose(
        [fit.slope, fit.intercept, fit.p, fit.intercept_error, correlation(*gappy)],
        [expected.slope, expected.intercept, expected.pvalue, expected.intercept_stderr, expected.rvalue],
    )
    band = OLS(y, add_constant(x)).fit().get_prediction(add_constant(x)).conf_int()
    np.testing.assert_allclose(np.column_stack(fit.band(x)[1:]), band)


def test_the_nearest_cell_is_found_across_the_date_line():
    index, km = nearest_cell([170, -179.5], [0, 0], [179.5], [0])
    assert (index[0], km[0]) == (1, pytest.approx(111.32, abs=0.01))


@given(st.integers(0, 10**6))
def test_averages_match_numpy_despite_gaps(seed):
    random = np.random.default_rng(seed)
    values, weights = random.standard_normal((40, 9)), random.uniform(size=40)
    values[values > 1] = np.nan
    np.testing.assert_allclose(averages.quantiles(values), np.nanquantile(values, (0.05, 0.5, 0.95), axis=0))
    expected = np.nanmean(values, axis=0), np.nanstd(values, axis=0, ddof=1)
    np.testing.assert_allclose(averages.mean_and_spread(values), expected)
    expected = np.ma.average(np.ma.masked_invalid(values), axis=0, weights=weights)
    np.testing.assert_allclose(averages.weighted_mean(values.T, weights), expected)


@pytest.mark.filterwarnings("error")
def test_averages_of_nothing_are_quietly_unknown():
    nothing = np.full(3, np.nan)
    found = averages.mean_over(nothing), averages.middle(nothing), averages.weighted_mean(nothing, np.ones(3))
    assert np.isnan([*found, averages.mean_and_spread([1.0, np.nan])[1]]).all()
