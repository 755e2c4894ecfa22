"""Land and the AR6 reference regions at any position."""

import numpy as np
from numpy.typing import ArrayLike

from core.arrays import BoolArray, IntArray
from core.data.builtin import builtin_dataset


def _look_up(raster: np.ndarray, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
    rows, columns = raster.shape
    row = np.clip(((np.asarray(lat) + 90) / 180 * rows).astype(int), 0, rows - 1)
    column = ((np.asarray(lon) + 180) % 360 / 360 * columns).astype(int) % columns
    return raster[row, column]


def is_land(lon: ArrayLike, lat: ArrayLike) -> BoolArray:
    """
    >>> is_land([-4, 330], [40, 40]).tolist()
    [True, False]
    """
    return _look_up(builtin_dataset("land").is_land.values, lon, lat).astype(bool)


def region_at(lon: ArrayLike, lat: ArrayLike) -> IntArray:
    """Positions along the `region` dimension of the built-in data set `regions`."""
    return _look_up(builtin_dataset("regions").region_index.values, lon, lat)
