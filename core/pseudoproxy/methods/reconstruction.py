"""Every reconstruction method behind one interface, with the paper's sampling and skill scores."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import xarray as xr

from core.arrays import FloatArray, IntArray
from core.errors import InputError
from core.pseudoproxy.methods.bayesian import sample_posterior
from core.pseudoproxy.methods.calibration import withhold
from core.pseudoproxy.methods.kalman import Prior, draw_prior, fit_proxy_models, gains
from core.pseudoproxy.methods.labels import YearlyTable, yearly_series
from core.pseudoproxy.methods.nested import DROPPED_SHARE, WEIGHT_RANGE, Nests, find_nests, fit_nests
from core.pseudoproxy.methods.paico import pairwise_comparison
from core.runtime.pool import batches_of, parallel_map
from core.stats.noise import stream
from core.stats.skill import correlation, rmse

SCORES = ("re", "r2", "rmse")
NESTED_METHODS = ("cps", "plain-cps", "pcr", "da")
VARIANCE_SHARES, FIXED_SHARE = (0.4, 0.9), 0.7
SWEEPS, FEWEST_SWEEPS = 1250, 50

# Proxies, target and the years to calibrate on -> a series by year.
OwnMethod = Callable[[pd.DataFrame, pd.Series, pd.Index], YearlyTable]


class Method(NamedTuple):
    name: str  # cps, plain-cps, pcr, paico, bhm or da; any name if there is a function
    sweeps: int = SWEEPS
    feedback: bool = False
    variance_share: float = FIXED_SHARE  # that PCR keeps without sampling
    function: OwnMethod | None = None

    @property
    def nested(self) -> bool:
        return self.function is None and self.name in NESTED_METHODS

    def map(self, work: Callable[[Any], Any], batches: Sequence[Any], message: str) -> Iterator[Any]:
        """On the thread pool, unless this is a user's function, which need not be safe in threads."""
        return map(work, batches) if self.function else parallel_map(work, batches, message)


@dataclass(frozen=True)
class Problem:
    """What one reconstruction is made from."""

    years: IntArray  # consecutive
    names: np.ndarray  # of the proxies
    proxies: FloatArray  # year, proxy; NaN in gaps, and complete in the calibration years
    target: FloatArray
    calibration: IntArray  # positions among the years
    nests: Nests | None = None
    prior: Prior | None = None  # for data assimilation

    def prepared_for(self, method: Method) -> Self:
        """With its nests, if `method` has any, so that they are not found again for every member."""
        return replace(self, nests=find_nests(np.isfinite(self.proxies))) if method.nested else self


class Estimate(NamedTuple):
    series: FloatArray  # NaN in years without a proxy
    by_nest: FloatArray  # what each nest makes of the calibration years; one row if the method has no nests
    nest_of_year: IntArray
    rhat: float = np.nan


class Fit(NamedTuple):
    """Of one member, or with the members of an ensemble along a first axis."""

    series: FloatArray
    skill: FloatArray  # SCORES on the withheld years, averaged over time; NaN if none were withheld
    rhat: FloatArray  # of the Bayesian model


def scores(estimate: FloatArray, target: FloatArray, calibration_mean: float | FloatArray) -> FloatArray:
    """Reduction of error (eq. 1), r² and RMSE (eq. 2) along the last axis, stacked along the first.

    >>> scores(np.array([1.0, 2, 4]), np.array([1.0, 2, 3]), 2).round(2)
    array([0.5 , 0.96, 0.58])
    """
    if target.shape[-1] < 3:
        return np.full((len(SCORES), *estimate.shape[:-1]), np.nan)
    error = rmse(estimate, target)
    with np.errstate(divide="ignore", invalid="ignore"):
        reduction = 1 - error**2 / np.mean((target - calibration_mean) ** 2, axis=-1)
    return np.stack([reduction, correlation(estimate, target) ** 2, error])


def _gain_and_offset(series: FloatArray, target: FloatArray) -> tuple[FloatArray, FloatArray]:
    """What gives `series` the mean and standard deviation of `target`."""
    deviation = series.std(axis=-1)
    gain = target.std() / np.where(deviation > 0, deviation, np.inf)
    return gain, target.mean() - gain * series.mean(axis=-1)


def _after_dropping(count: int, sampling: bool, rng: np.random.Generator) -> IntArray:
    return np.sort(rng.permutation(count)[round(DROPPED_SHARE * count) if sampling else 0 :])


def _call_own(problem: Problem, function: OwnMethod, name: str, fitted: IntArray, chosen: IntArray) -> FloatArray:
    """The function gets copies, and no more of the target than the years that it may fit."""
    years, what = pd.Index(problem.years, name="year"), f"the result of {name}"
    proxies = pd.DataFrame(problem.proxies[:, chosen], years, problem.names[chosen])
    result = function(proxies, pd.Series(problem.target[fitted], years[fitted], name="target"), years[fitted])
    if isinstance(result, xr.Dataset):
        result = result["median"] if "median" in result else result.to_dataarray()
    series = yearly_series(result, what).reindex(years).to_numpy()
    if np.isnan(missing := series[problem.calibration]).any():
        year = years[problem.calibration][np.isnan(missing)][0]
        raise InputError(f"'{what}' has no value for {year}. Return every year that has proxies, indexed by year.")
    return series


def estimate(problem: Problem, method: Method, fitted: IntArray, sampling: bool, rng: np.random.Generator) -> Estimate:
    """Calibrate on the years at the positions `fitted`, and reconstruct all years."""
    known, count = problem.target[fitted], len(problem.names)

    def unnested(series: FloatArray, rhat: float = np.nan) -> Estimate:
        return Estimate(series, series[None, problem.calibration], np.zeros(len(series), int), rhat)

    if method.function:
        return unnested(_call_own(problem, method.function, method.name, fitted, _after_dropping(count, sampling, rng)))

    # Centring also keeps sums of squares accurate.
    proxies = np.subtract(problem.proxies, problem.proxies[fitted].mean(axis=0), order="C", dtype=float)
    r = np.nan_to_num(correlation(proxies[fitted].T, known))
    sign = np.where(r < 0, -1.0, 1.0)

    if method.name == "paico":
        chosen: IntArray = rng.integers(count, size=count) if sampling else np.arange(count)
        series = pairwise_comparison((proxies * sign)[:, chosen])
        gain, offset = _gain_and_offset(series[fitted], known)
        return unnested(gain * series + offset)

    if method.name == "bhm":
        standard = (proxies * sign / proxies[problem.calibration].std(axis=0))[:, _after_dropping(count, sampling, rng)]
        observed = np.full(len(proxies), np.nan)
        observed[fitted] = (known - known.mean()) / (known.std() or 1)
        posterior = sample_posterior(standard, observed, method.sweeps, rng, method.feedback)
        series = np.where(np.isfinite(standard).any(axis=1), posterior.mean * known.std() + known.mean(), np.nan)
        return unnested(series, posterior.rhat)

    nests = problem.nests or find_nests(np.isfinite(proxies))
    if method.name == "da" and (prior := problem.prior):
        drawn, models = draw_prior(len(prior.target), rng), fit_proxy_models(proxies[fitted], prior.local[fitted])
        estimates, chosen = models.estimates(prior.at_sites[drawn]), _after_dropping(count, sampling, rng)
        filled = np.nan_to_num(proxies)
        weights = gains(prior.target[drawn], estimates, models.error_variance, nests, chosen)
        unscaled = weights @ filled[problem.calibration].T
        gain, offset = np.ones(len(weights)), np.full(len(weights), known.mean())
    else:
        regress = method.name == "pcr"
        factors, share = {"cps": r, "plain-cps": sign, "pcr": np.ones(count)}[method.name], method.variance_share
        if sampling and regress:
            factors = 1 / rng.uniform(1 / WEIGHT_RANGE[1], 1 / WEIGHT_RANGE[0], count)
            share = rng.uniform(*VARIANCE_SHARES)
        centred = known - known.mean()
        filled, weights = fit_nests(proxies, nests, fitted, centred, regress, factors, share, sampling, rng)
        unscaled = weights @ filled[problem.calibration].T
        gain, offset = _gain_and_offset(unscaled[:, np.isin(problem.calibration, fitted)], known)
    of_year = nests.of_year
    series = np.einsum("yp,yp->y", filled, weights[of_year]) * gain[of_year] + offset[of_year]
    by_nest = unscaled * gain[:, None] + offset[:, None]
    return Estimate(np.where(np.take(nests.sets.any(axis=1), of_year), series, np.nan), by_nest, of_year)


def fit_member(problem: Problem, method: Method, sampling: bool, rng: np.random.Generator) -> Fit:
    """One member of an ensemble. With `sampling` it drops proxies, and withholds years on which it is then scored."""
    rows = problem.calibration
    withheld = withhold(len(rows), rng) if sampling else np.zeros(len(rows), bool)
    found = estimate(problem, method, rows[~withheld], sampling, rng)
    target = problem.target[rows]
    by_nest = scores(found.by_nest[:, withheld], target[withheld], target[~withheld].mean())
    skill = by_nest[:, found.nest_of_year[np.isfinite(found.series)]].mean(axis=1)
    return Fit(found.series, skill, np.array(found.rhat))


def fit_ensemble(
    problem_of: Callable[[int], Problem],
    method: Method,
    members: range,
    sampling: bool,
    seed: int,
    name: str = "target",
    batch_size: int = 1,
) -> Fit:
    """Fit each of `members` to its problem. Its sampling depends on the seed, the `name` and its own number alone."""

    def fit(batch: slice) -> list[Fit]:
        return [
            fit_member(problem_of(member), method, sampling, stream(seed, f"sampling {name}", member))
            for member in members[batch]
        ]

    done = method.map(fit, batches_of(batch_size, len(members)), f"Reconstructing the {name}")
    return Fit(*map(np.array, zip(*(member for batch in done for member in batch), strict=True)))
