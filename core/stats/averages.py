"""Means and quantiles that pass over missing values, and are NaN, without a warning, where none is left."""

import numpy as np
from numpy.typing import ArrayLike

from core.arrays import BoolArray, FloatArray, IntArray


def within(years: IntArray, span: tuple[float, float]) -> BoolArray:
    """Both ends are included."""
    return (years >= span[0]) & (years <= span[1])


def mean_over(series: FloatArray, chosen: BoolArray | bool = True, axis: int = -1) -> FloatArray:
    """
    >>> float(mean_over(np.array([1, np.nan, 3, 8]), within(np.arange(4), (0, 2))))
    2.0
    """
    counted = np.isfinite(series) & chosen
    with np.errstate(invalid="ignore"):
        return np.where(counted, series, 0).sum(axis) / counted.sum(axis)


def weighted_mean(values: FloatArray, weights: FloatArray) -> FloatArray:
    """Over the last axis. `weights` may have a column for each of many means."""
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return np.where(known, values, 0) @ weights / (known @ weights)


def mean_and_spread(rows: ArrayLike) -> tuple[FloatArray, FloatArray]:
    """Over the first axis: the mean, and the standard deviation (ddof = 1), which needs two values."""
    values = np.array(rows, float)
    missing = ~np.isfinite(values)
    count = len(values) - missing.sum(axis=0)
    np.putmask(values, missing, 0)
    mean = values.sum(axis=0) / np.where(count > 0, count, np.nan)
    values -= mean
    np.putmask(values, missing, 0)
    return mean, np.sqrt(np.einsum("i...,i...->...", values, values) / np.where(count > 1, count - 1, np.nan))


def quantiles(values: FloatArray, levels: tuple[float, ...] = (0.05, 0.5, 0.95)) -> FloatArray:
    """Over the first axis. NumPy's own takes a Python loop for each column that has a gap."""
    ordered = np.sort(values, axis=0)
    last = np.maximum(np.isfinite(ordered).sum(axis=0) - 1, 0)
    position = np.multiply.outer(levels, last)
    below, above = (np.take_along_axis(ordered, edge(position).astype(int), 0) for edge in (np.floor, np.ceil))
    return below + (position % 1) * (above - below)


def middle(values: FloatArray) -> FloatArray:
    return quantiles(values, (0.5,))[0]
