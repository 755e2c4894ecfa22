"""Smoothers."""

from functools import lru_cache

import numpy as np

from core.arrays import FloatArray


@lru_cache(maxsize=8)
def lowess_matrix(length: int, window: int) -> FloatArray:
    """The matrix that applies LOWESS to `length` evenly spaced values: `lowess_matrix(n, k) @ series`.

    A local straight line through the `window` nearest values with tricube weights, and no robustness passes.

    >>> (lowess_matrix(6, 4) @ np.arange(6.0)).round(9) + 0
    array([0., 1., 2., 3., 4., 5.])
    """
    offset = np.arange(length, dtype=float) - np.arange(length)[:, None]
    nearest = min(window, length) - 1
    reach = np.partition(np.abs(offset), nearest, axis=1)[:, [nearest]]
    weight = (1 - np.minimum(np.abs(offset) / np.maximum(reach, 1), 1) ** 3) ** 3
    weight /= weight.sum(axis=1, keepdims=True)
    centre = (weight * offset).sum(axis=1, keepdims=True)
    spread = (weight * (offset - centre) ** 2).sum(axis=1, keepdims=True)
    matrix = weight * (1 - centre * (offset - centre) / np.where(spread > 0, spread, 1))
    matrix.flags.writeable = False
    return matrix
