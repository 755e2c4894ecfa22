"""What the paper measures of a reconstruction. Years run along the last axis, and may be missing."""

import numpy as np
from scipy.ndimage import correlate1d

from core.arrays import BoolArray, FloatArray, IntArray
from core.pseudoproxy.periods import within
from core.settings import Span
from core.stats.smoothing import lowess_matrix

LITTLE_ICE_AGE, PRESENT = (1600, 1649), (1950, 1999)
TREND_YEARS, DECADE = 200, 10
LAGS = np.arange(-5, 10)  # years from an eruption
QUIET_SAMPLES = 100
RANGE = (0.05, 0.5, 0.95)
BOX = (0.05, 0.25, 0.5, 0.75, 0.95)


def mean_over(series: FloatArray, chosen: BoolArray | bool = True, axis: int = -1) -> FloatArray:
    """The mean of the chosen values that exist; NaN, without a warning, where none does."""
    counted = np.isfinite(series) & chosen
    with np.errstate(invalid="ignore"):
        return np.where(counted, series, 0).sum(axis) / counted.sum(axis)


def quantiles(values: FloatArray, levels: tuple[float, ...] = RANGE) -> FloatArray:
    """Over the first axis, passing over what is missing. NumPy's own takes a Python loop for each year to do so."""
    ordered = np.sort(values, axis=0)
    last = np.maximum(np.isfinite(ordered).sum(axis=0) - 1, 0)
    position = np.multiply.outer(levels, last)
    below, above = (np.take_along_axis(ordered, edge(position).astype(int), 0) for edge in (np.floor, np.ceil))
    return below + (position % 1) * (above - below)


def middle(values: FloatArray) -> FloatArray:
    return quantiles(values, (0.5,))[0]


def loess(series: FloatArray, window: int) -> FloatArray:
    """Local straight lines over `window` years. Gaps are bridged for the filter, and stay gaps."""
    if window < 3:
        return series
    present = np.isfinite(series)
    if not present.all():
        rows = series.reshape(-1, series.shape[-1])
        return np.reshape([_loess_with_gaps(row, window) for row in rows], series.shape)
    matrix = lowess_matrix(min(series.shape[-1], 2 * window + 1), window)
    if len(matrix) == series.shape[-1]:
        return series @ matrix.T
    # Away from the ends every row of the matrix is the same.
    smooth = correlate1d(series, matrix[window, window // 2 : -(window // 2)], axis=-1)
    smooth[..., :window] = series[..., : len(matrix)] @ matrix[:window].T
    smooth[..., -window:] = series[..., -len(matrix) :] @ matrix[-window:].T
    return smooth


def _loess_with_gaps(series: FloatArray, window: int) -> FloatArray:
    held, smooth = np.flatnonzero(np.isfinite(series)), series.copy()
    if held.size:
        bridged = np.interp(np.arange(held[0], held[-1] + 1), held, series[held])
        smooth[held] = loess(bridged, window)[held - held[0]]
    return smooth


def amplitude_periods(years: IntArray) -> tuple[Span, Span]:
    """The Little Ice Age and the present; for years that miss either, their first and last fifty."""
    if within(years, LITTLE_ICE_AGE).any() and within(years, PRESENT).any():
        return LITTLE_ICE_AGE, PRESENT
    length = max(1, min(50, len(years) // 3))
    return (years[0], years[length - 1]), (years[-length], years[-1])


def amplitude(series: FloatArray, years: IntArray, periods: tuple[Span, Span]) -> FloatArray:
    return mean_over(series, within(years, periods[1])) - mean_over(series, within(years, periods[0]))


def decadal_swings(series: FloatArray) -> FloatArray:
    """Ten-year means about a 200-year loess trend, in standard deviations. A decade is dated by its sixth year."""
    decades = correlate1d(
        series - loess(series, TREND_YEARS), np.full(DECADE, 1 / DECADE), mode="constant", cval=np.nan
    )
    decades -= mean_over(decades)[..., None]
    with np.errstate(invalid="ignore", divide="ignore"):
        return decades / np.sqrt(mean_over(decades**2))[..., None]


def covered_events(events: IntArray, years: IntArray, present: BoolArray) -> IntArray:
    """The events whose whole window of 15 years is `present`."""
    return events[np.isin(events[:, None] + LAGS, years[present]).all(axis=1)]


def superposed_epochs(series: FloatArray, years: IntArray, events: IntArray, detrend: bool) -> FloatArray:
    """The mean course of temperature around the events (last axis), against the five years before each."""
    composite = mean_over(series[..., events[..., None] - years[0] + LAGS], axis=-2)
    if detrend:  # removing a line from each window or from their mean is the same
        centred = LAGS - LAGS.mean()
        composite = composite - (composite @ centred / (centred @ centred))[..., None] * centred
    return composite - composite[..., LAGS < 0].mean(axis=-1, keepdims=True)


def peak_cooling(epochs: FloatArray) -> FloatArray:
    """Positive, and averaged over the eruption's year and the next: picking the coldest would find cooling in noise."""
    return -epochs[..., (LAGS == 0) | (LAGS == 1)].mean(axis=-1)


def quiet_events(
    events: IntArray, count: int, years: IntArray, present: BoolArray, rng: np.random.Generator
) -> IntArray:
    """Sets (sample, event) of `count` years each, whose windows touch no eruption's."""
    quiet = covered_events(years, years, present & ~np.isin(years, events[:, None] + LAGS))
    return rng.choice(quiet, (QUIET_SAMPLES, count)) if quiet.size else np.empty((0, count), int)
