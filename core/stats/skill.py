"""Skill scores and straight-line fits. Series run along the last axis; a pair with a missing value is skipped."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from core.arrays import FloatArray


def _centred_pairs(x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
    both = np.isfinite(x) & np.isfinite(y)
    count = np.maximum(both.sum(axis=-1, keepdims=True), 1)
    x, y = np.where(both, x, 0), np.where(both, y, 0)
    return (x - x.sum(-1, keepdims=True) / count) * both, (y - y.sum(-1, keepdims=True) / count) * both


def correlation(x: FloatArray, y: FloatArray) -> FloatArray:
    """Pearson's r; NaN where either series is constant."""
    x, y = _centred_pairs(x, y)
    with np.errstate(invalid="ignore", divide="ignore"):
        return (x * y).sum(-1) / np.sqrt((x * x).sum(-1) * (y * y).sum(-1))


def lag1(series: FloatArray) -> FloatArray:
    """The correlation of a series with itself one step later."""
    return correlation(series[..., :-1], series[..., 1:])


def rmse(estimate: FloatArray, truth: FloatArray) -> FloatArray:
    return np.sqrt(np.nanmean((estimate - truth) ** 2, axis=-1))


def slope(x: FloatArray, y: FloatArray) -> FloatArray:
    """The least-squares slope of y on x."""
    x, y = _centred_pairs(x, y)
    with np.errstate(invalid="ignore", divide="ignore"):
        return (x * y).sum(-1) / (x * x).sum(-1)


class LineFit(NamedTuple):
    intercept: float
    slope: float
    intercept_error: float
    slope_error: float
    p: float  # two-sided, of the slope being zero
    points: int
    x_mean: float

    def band(self, x: FloatArray, level: float = 0.95) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The line at `x`, and the lower and upper edges of its confidence band."""
        variance = self.intercept_error**2 + self.slope_error**2 * (x**2 - 2 * x * self.x_mean)
        half_width = stdtrit(self.points - 2, (1 + level) / 2) * np.sqrt(np.maximum(variance, 0))
        line = self.intercept + self.slope * x
        return line, line - half_width, line + half_width


def fit_line(x: FloatArray, y: FloatArray) -> LineFit:
    """Ordinary regression of one series on another; all NaN with fewer than three pairs or a constant x."""
    both = np.isfinite(x) & np.isfinite(y)
    x, y, points = x[both], y[both], int(both.sum())
    if points < 3 or np.ptp(x) == 0:
        return LineFit(np.nan, np.nan, np.nan, np.nan, np.nan, points, np.nan)
    gradient = float(slope(x, y))
    intercept = float(y.mean() - gradient * x.mean())
    slope_error = np.sqrt(np.sum((y - intercept - gradient * x) ** 2) / (points - 2) / (points * x.var()))
    with np.errstate(invalid="ignore", divide="ignore"):
        p = 2 * stdtr(points - 2, -abs(gradient) / slope_error)
    intercept_error = slope_error * np.sqrt(np.mean(x**2))
    return LineFit(intercept, gradient, float(intercept_error), float(slope_error), float(p), points, float(x.mean()))
