"""The prediction interval of a reconstruction, from the errors that it makes in years that it was not fitted to.

Errors faster than the calibration is long are red noise with the mean square and the lag-1 correlation of each nest's
residuals (PAGES 2k Consortium 2019). No residual shows a slower one, and the largest is slower: a reconstruction
recovers only a share of any departure from the calibration's mean, so a cold century comes out too warm. That share
is measured too, and inverted for the slow level by Fieller's theorem, as in the classical calibration of an
instrument. All is in closed form, so the band needs no random draws.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from scipy.special import ndtri

from core.arrays import BoolArray, FloatArray, IntArray
from core.data.wording import spans
from core.pseudoproxy.methods.reconstruction import Estimate, Method, Problem, estimate
from core.stats.averages import middle, quantiles
from core.stats.noise import stream
from core.stats.smoothing import lowess, lowess_matrix

LEVELS = (0.05, 0.5, 0.95)
REACH = ndtri(LEVELS[-1])  # in standard deviations
CLEAR_RESPONSE = ndtri(0.995)  # standard errors above zero; at `REACH` of them Fieller's interval has no ends
MOST_MEMORY = 0.99
FOLDS = 5
NETWORKS_TRIED = 5  # by a method without nests
VALIDATION_SWEEPS = 250  # BHM's chains settle far sooner on the calibration years alone


class RedNoise(NamedTuple):
    deviation: FloatArray  # root mean square, so that a bias counts
    memory: FloatArray  # lag-1 correlation


class CalibrationError(NamedTuple):
    """By year; NaN where there is no proxy. About the calibration's mean, reconstruction = response × truth + noise."""

    calibration: IntArray  # positions among the years
    residual: RedNoise  # the reconstruction less the truth
    noise: RedNoise
    response: FloatArray
    response_error: FloatArray  # its standard error
    mean_error: FloatArray  # the standard deviation of the noise's mean over the calibration


def _red_noise(series: FloatArray, rows: IntArray) -> RedNoise:
    squares, adjacent = np.mean(series**2, axis=1), np.diff(rows) == 1
    lagged = (series[:, 1:] * series[:, :-1]) @ adjacent / max(adjacent.sum(), 1)
    return RedNoise(np.sqrt(squares), np.clip(lagged / np.where(squares > 0, squares, np.inf), -1, 1))


def _deviation_of_sum(noise: RedNoise, weights: FloatArray, rows: IntArray) -> FloatArray:
    """For each nest, the standard deviation of the weighted sum of its noise in the years at `rows`."""
    by_lag = np.bincount(np.abs(rows - rows[:, None]).ravel(), np.outer(weights, weights).ravel())
    return noise.deviation * np.sqrt(noise.memory[:, None] ** np.arange(len(by_lag)) @ by_lag)


def _cross_validate(problem: Problem, method: Method) -> tuple[FloatArray, np.ndarray]:
    """The numbers of `CalibrationError` (number, nest) from blocks of years that were not fitted; each year's nest."""
    rows, target = problem.calibration, problem.target[problem.calibration]

    def without(block: IntArray) -> Estimate:
        return estimate(problem, method, np.delete(rows, block), False, stream(0, "cross-validation"))

    blocks = np.array_split(np.arange(len(rows)), FOLDS)
    found = list(method.map(without, blocks, "Cross-validating"))
    # A block departs from the mean of the years that were fitted, as the past does from the whole calibration's.
    fitted_mean = np.concatenate([np.full(len(block), np.delete(target, block).mean()) for block in blocks])
    predicted = np.hstack([fold.by_nest[:, block] for fold, block in zip(found, blocks, strict=True)]) - fitted_mean
    true = target - fitted_mean
    weights = true / (true @ true)
    response = predicted @ weights
    deviation, memory = _red_noise(predicted - response[:, None] * true, rows)
    # A short series understates its lag-1 correlation by (1 + 3ρ) / n (Kendall 1954).
    noise = RedNoise(deviation, np.clip(memory + (1 + 3 * memory) / len(rows), 0, MOST_MEMORY))
    errors = (_deviation_of_sum(noise, each, rows) for each in (weights, np.full(len(rows), 1 / len(rows))))
    return np.stack([*_red_noise(predicted - true, rows), *noise, response, *errors]), found[0].nest_of_year


def _calibration_years_alone(problem: Problem, proxies: BoolArray) -> Problem:
    rows = problem.calibration
    span = slice(rows[0], rows[-1] + 1)
    values = problem.proxies[span][:, proxies]
    return Problem(problem.years[span], problem.names[proxies], values, problem.target[span], rows - rows[0])


def calibration_error(problem: Problem, method: Method) -> CalibrationError:
    """The error of each year's set of proxies, by cross-validation in five blocks of the calibration years.

    Residuals of the fitted years would be too small: with 100 proxies of pure noise, CPS and PCR still fit well. A
    method without nests is tried on a few of the sets, from the smallest to the largest, and interpolated by size.
    """
    present = np.isfinite(problem.proxies)
    sizes = present.sum(axis=1)
    if method.nested:
        by_nest, nest_of_year = _cross_validate(problem, method)
        by_year = by_nest[:, nest_of_year]
    else:
        found = np.unique(sizes[sizes > 0])
        tried = np.unique(found[np.abs(found - np.geomspace(found[0], found[-1], NETWORKS_TRIED)[:, None]).argmin(1)])
        brief = method._replace(sweeps=min(method.sweeps, VALIDATION_SWEEPS))
        networks = (_calibration_years_alone(problem, present[np.argmax(sizes == size)]) for size in tried)
        by_size = np.hstack([_cross_validate(network, brief)[0] for network in networks])
        by_year = np.array([np.interp(sizes, tried, values) for values in by_size])
    parts = np.where(sizes > 0, by_year, np.nan)
    return CalibrationError(problem.calibration, RedNoise(*parts[:2]), RedNoise(*parts[2:4]), *parts[4:])


def smoothed_deviation(noise: RedNoise, window: int) -> FloatArray:
    """The standard deviation of the noise after `lowess`: the root of Σᵢⱼ wᵢ wⱼ σᵢ σⱼ ρ^|i − j| for weights w."""
    held = np.flatnonzero(np.isfinite(noise.deviation))
    if window < 3 or not held.size:
        return noise.deviation
    deviation, memory = (np.interp(np.arange(held[0], held[-1] + 1), held, part[held]) for part in noise)
    matrix = lowess_matrix(min(len(deviation), 2 * window + 1), window)
    at = held - held[0]
    start = np.clip(at - window, 0, len(deviation) - len(matrix))
    variance, earlier = np.zeros(len(at)), np.zeros(len(at))
    for step in range(len(matrix)):
        term = matrix[at - start, step] * deviation[start + step]
        earlier *= memory[start + step]
        variance += term * (term + 2 * earlier)
        earlier += term
    smooth = noise.deviation.copy()
    smooth[held] = np.sqrt(np.maximum(variance, 0))
    return smooth


def slow_error(median: FloatArray, error: CalibrationError, window: int = 1) -> FloatArray:
    """The truth less the reconstruction, both smoothed over the calibration's length: its `LEVELS`, by year.

    The ends are the truths T for which (level − response × T)² is REACH² times its variance (Fieller 1954). They are
    NaN where the response is not clearly above zero, since such proxies set no bound on a past climate.
    """
    span = max(window, len(error.calibration))
    level = lowess(median, span) - median[error.calibration].mean()
    response, doubt = (lowess(part, span) for part in (error.response, error.response_error))
    response = np.where(response > CLEAR_RESPONSE * doubt, response, np.nan)
    variance = smoothed_deviation(error.noise, span) ** 2 + error.mean_error**2
    sure = response**2 - (REACH * doubt) ** 2
    centre, half = level * response / sure, REACH * np.sqrt((doubt * level) ** 2 + sure * variance) / sure
    return np.stack([centre - half, level / response, centre + half]) - level


def prediction_band(
    members: FloatArray, error: CalibrationError | None, window: int = 1, name: str = "Reconstruction", prefix: str = ""
) -> dict[str, xr.Variable]:
    """The median, the 5-95% prediction interval and the members' own range, by year, smoothed over `window` years.

    The slow error shifts the interval, and its range adds in squares to that of the residuals. The residuals already
    hold what makes members differ, so the members' range counts only where it is the wider. The interval always
    reaches the median. Without an `error`, the members are the truth.
    """
    lowest, median, highest = low, _, high = quantiles(lowess(members, window), LEVELS)
    if error:
        least, shift, most = slow_error(middle(members), error, window)
        fast = np.maximum(REACH * smoothed_deviation(error.residual, window), (highest - lowest) / 2)
        low = median + np.minimum(shift - np.hypot(fast, shift - least), 0)
        high = median + np.maximum(shift + np.hypot(fast, most - shift), 0)
    parts = {
        "median": (median, "ensemble median"),
        "low": (low, "5% edge of the prediction interval"),
        "high": (high, "95% edge of the prediction interval"),
        "members_low": (lowest, "5th percentile of the members"),
        "members_high": (highest, "95th percentile of the members"),
    }
    return {
        prefix + key: xr.Variable("year", values, {"long_name": f"{name}, {words}", "units": "K"})
        for key, (values, words) in parts.items()
    }


def why_withheld(years: IntArray, band: Mapping[Any, Any], whose: str = "The band", prefix: str = "") -> list[str]:
    """A sentence on the reconstructed years that have no interval, if there are any."""
    missing = years[np.isfinite(band[f"{prefix}median"].values) & np.isnan(band[f"{prefix}low"].values)]
    reason = "those years' proxies follow the target too weakly to bound a past climate"
    return [f"{whose} is withheld in {spans(missing)}: {reason}."] if len(missing) else []
