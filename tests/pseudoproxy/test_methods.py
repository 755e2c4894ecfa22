"""The four methods, against R's output, textbook algebra, known truths and their invariants."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import cho_solve_banded, cholesky_banded, solve_banded
from scipy.optimize import minimize
from scipy.signal import lfilter
from scipy.special import log_ndtr

from core.pseudoproxy import Settings, run
from core.pseudoproxy.methods import bayesian
from core.pseudoproxy.methods.calibration import withhold
from core.pseudoproxy.methods.nested import pcr_weights
from core.pseudoproxy.methods.paico import pairwise_comparison
from core.pseudoproxy.methods.reconstruction import Method, Problem, fit_member

METHODS = ("cps", "plain-cps", "pcr", "paico", "bhm")
CALIBRATION = np.arange(220, 300)


def rng(seed=0):
    return np.random.default_rng(seed)


def reconstruct(proxies, target, calibration, method, rng, sampling=False, sweeps=1250):
    problem = Problem(np.arange(len(target)), np.arange(proxies.shape[1]), proxies, target, calibration)
    return fit_member(problem, Method(method, sweeps), sampling, rng)


def known_world(noise=1.0, count=12):
    """Proxies that are the truth plus independent noise, a third of them upside down, most starting late."""
    draw = rng(1)
    truth = lfilter([0.7], [1, -0.7], draw.standard_normal(300))
    proxies = (truth[:, None] + noise * draw.standard_normal((300, count))) * np.resize([1, 1, -1], count)
    for proxy in range(4, count):
        proxies[: 15 * proxy, proxy] = np.nan
    return proxies, truth


@pytest.mark.downloads
@pytest.mark.parametrize("method", ["cps", "pcr"])
def test_n_trend_matches_the_authors_r_code(reference, method):
    expected = pd.read_csv(reference / "pseudoproxy" / f"{method}_ntrend_gistemp.csv", sep=";", header=None)
    result = run(Settings(data="real", hemisphere="north", method=method, sampling=False))
    np.testing.assert_array_equal(result.year, expected[0])
    np.testing.assert_allclose(result["median"], expected[1], atol=0.001, rtol=0)
    assert result.attrs["data_kind"] == "real"


@given(st.integers(5, 70), st.integers(1, 90), st.floats(0.4, 0.9), st.booleans(), st.integers(0, 99))
def test_pcr_weights_equal_those_of_an_svd(years, proxies, share, repeated, seed):
    draw = rng(seed)
    scores = draw.standard_normal((years, proxies)) + draw.standard_normal((years, 1)) + 0.3
    if repeated:  # random sites can fall in one cell
        scores = np.ascontiguousarray(scores[:, draw.integers(max(1, proxies // 3), size=proxies)])
    target = draw.standard_normal(years)
    _, singular, directions = np.linalg.svd(scores, full_matrices=False)
    leading = directions[: np.searchsorted(np.cumsum(singular**2) / np.sum(singular**2), share) + 1].T
    fit = np.linalg.lstsq(np.column_stack([np.ones(years), scores @ leading]), target, rcond=None)[0]
    np.testing.assert_allclose(pcr_weights(scores, target, share), leading @ fit[1:], atol=1e-8)


@pytest.mark.parametrize("method", METHODS)
def test_a_known_truth_is_recovered_outside_the_calibration(method):
    proxies, truth = known_world(noise=0.3)
    error = reconstruct(proxies, truth, CALIBRATION, method, rng(), sweeps=300).series - truth
    assert np.sqrt(np.mean(error[:220] ** 2)) < 0.22  # the four oldest proxies allow 0.15


@pytest.mark.parametrize("method", METHODS)
def test_the_units_and_signs_of_proxies_do_not_matter(method):
    proxies, truth = known_world()
    rescaled = proxies * np.geomspace(1e-3, 1e3, 12) * np.resize([1, -1], 12) + 1000
    first, second = (reconstruct(x, truth, CALIBRATION, method, rng(), True, 60) for x in (proxies, rescaled))
    np.testing.assert_allclose(first.series, second.series, atol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_no_method_sees_the_target_outside_its_fitted_years(method):
    proxies, truth = known_world()
    hidden = np.ones(300, bool)
    hidden[CALIBRATION] = withhold(80, rng())
    honest, misled = (
        reconstruct(proxies, target, CALIBRATION, method, rng(), True, 60) for target in (truth, truth + 5 * hidden)
    )
    np.testing.assert_array_equal(honest.series, misled.series)
    assert honest.skill[2] < 1 < 4 < misled.skill[2]


@pytest.mark.parametrize("method", METHODS)
def test_years_without_a_proxy_stay_empty(method):
    proxies, truth = known_world()
    proxies[50:53] = np.nan
    series = reconstruct(proxies, truth, CALIBRATION, method, rng(), sweeps=60).series
    assert np.flatnonzero(np.isnan(series)).tolist() == [50, 51, 52]


def test_skill_of_one_nest_follows_equations_1_and_2():
    proxies, truth = known_world(count=4)
    fit = reconstruct(proxies, truth, CALIBRATION, "cps", rng(), sampling=True)
    out = withhold(80, rng())
    found, true = fit.series[CALIBRATION][out], truth[CALIBRATION][out]
    squares = np.sum((true - found) ** 2)
    reduction = 1 - squares / np.sum((true - truth[CALIBRATION][~out].mean()) ** 2)
    np.testing.assert_allclose(
        fit.skill, [reduction, np.corrcoef(found, true)[0, 1] ** 2, np.sqrt(squares / out.sum())]
    )


def test_withheld_years_number_20_to_45_in_few_blocks():
    masks = np.array([withhold(80, rng(seed)) for seed in range(300)])
    assert set(masks.sum(axis=1)) == set(range(20, 46))
    assert (masks & ~np.roll(masks, 1, axis=1)).sum(axis=1).max() <= 5


def test_paico_finds_the_maximum_that_a_general_optimiser_finds():
    proxies = known_world()[0][100:140] * np.resize([1, 1, -1], 12)
    wins = (proxies[:, None] > proxies[None]).sum(axis=-1)
    best = minimize(lambda f: f @ f / 20 - np.sum(wins * log_ndtr(f[:, None] - f)), np.zeros(40), jac="3-point")
    np.testing.assert_allclose(pairwise_comparison(proxies), best.x, atol=1e-4)


def test_paico_ignores_any_monotone_transform():
    proxies = known_world()[0]
    np.testing.assert_array_equal(pairwise_comparison(proxies), pairwise_comparison(np.exp(3 * proxies)))


def test_paico_keeps_the_order_of_a_single_proxy():
    proxy = rng().standard_normal((200, 1))
    np.testing.assert_array_equal(pairwise_comparison(proxy).argsort(), proxy[:, 0].argsort())


@given(st.integers(3, 60), st.integers(0, 99))
def test_the_banded_solver_equals_lapacks(years, seed):
    bands = rng(seed).uniform(-1, 1, (3, years)) + np.array([[5], [0], [0]])
    bands[1, -1:] = bands[2, -2:] = 0
    pull, normals = rng(seed + 1).standard_normal((2, years))
    factor = cholesky_banded(bands, lower=True)
    upper = np.array([np.roll(factor[2], 2), np.roll(factor[1], 1), factor[0]])
    expected = cho_solve_banded((factor, True), pull) + solve_banded((0, 2), upper, normals)
    found = bayesian._solve_banded(np.pad(bands, ((0, 0), (0, 2))), np.pad(pull, (0, 2)), normals)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_the_banded_draw_has_the_mean_and_variance_of_the_dense_posterior():
    years, draw = 14, rng()
    series = np.vstack([draw.standard_normal((2, years)), np.zeros(years)])
    series[1, [0, 6]] = np.nan
    parameters = np.array([[0.3, 0.8, 0.4, -0.2, 0.5], [-0.1, 1.2, -0.3, 0.1, 0.9], [0.2, 1, 0.6, 0.1, 0.4]])
    known = np.where(np.isin(np.arange(years), (8, 11, 12)), 0.7, np.nan)
    precision, pull = np.diag((np.arange(years) < 2) / 64), np.zeros(years)
    for x, (mu, beta, lag1, lag2, variance) in zip(series, parameters, strict=True):
        whiten = (np.eye(years) - lag1 * np.eye(years, k=-1) - lag2 * np.eye(years, k=-2))[2:]
        whiten = whiten[(whiten != 0) @ np.isnan(x) == 0]
        precision += beta**2 / variance * whiten.T @ whiten
        pull += beta / variance * whiten.T @ whiten @ np.nan_to_num(x - mu)
    free = np.isnan(known)
    covariance = np.linalg.inv(precision[free][:, free])
    mean = covariance @ (pull[free] - precision[free][:, ~free] @ known[~free])
    stretches = bayesian._stretches(series)
    draws = np.array([bayesian._draw_temperature(series, stretches, parameters, known, draw) for _ in range(8000)])
    np.testing.assert_allclose(draws[:, free].mean(axis=0), mean, atol=0.03)
    np.testing.assert_allclose(np.cov(draws[:, free].T), covariance, atol=0.03, rtol=0.05)
    assert (draws[:, ~free] == 0.7).all()


@pytest.mark.parametrize("feedback", [False, True])
def test_the_bayesian_interval_covers_a_truth_drawn_from_its_own_model(feedback):
    draw = rng(2)
    truth = lfilter([0.7], [1, -0.5, -0.2], draw.standard_normal(600))
    proxies = 0.4 + 0.8 * truth[:, None] + lfilter([0.8], [1, -0.4, 0.2], draw.standard_normal((600, 8)), axis=0)
    posterior = bayesian.sample_posterior(proxies, np.where(np.arange(600) >= 450, truth, np.nan), 1500, draw, feedback)
    inside = np.abs(posterior.mean - truth)[:450] < 1.645 * posterior.deviation[:450]
    assert 0.84 < inside.mean() < 0.96
    assert posterior.rhat < bayesian.CONVERGED_BELOW


def test_a_chain_that_is_too_short_is_reported():
    settings = Settings(data="simulated", hemisphere="north", method="bhm", members=1)
    short, long = run(settings.replace(sweeps=50, feedback=True)), run(settings)
    assert short.worst_rhat_north > 1.1 > long.worst_rhat_north
    assert "not converged" in short.attrs["caveats"] and "not converged" not in long.attrs["notes"]
