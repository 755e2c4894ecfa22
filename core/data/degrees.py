"""Longitudes and latitudes as people type them."""

import math
import re

import numpy as np

from core.arrays import FloatArray, IntArray
from core.data.tables import NOT_NUMBERS, Table

_PART = r"(\d{1,3}(?:[.,]\d+)?)"
_ANGLE = re.compile(
    rf"(?P<before>[-−+NSEW(]?) ?{_PART}(?:[°º: ] ?(?:{_PART}(?:['′’: ] ?(?:{_PART}(?:[\"″”]|'')?)?)?)?)?"
    r" ?(?P<after>[-NSEW)]?)"
)
_SIGNS = {"lon": {"E": 1, "W": -1}, "lat": {"N": 1, "S": -1}}
_ANY_AXIS = {"": 1, "+": 1, "-": -1, "−": -1, "()": -1}


def read_angle(cell: str, axis: str) -> float:
    """Degrees east for the axis 'lon', or north for 'lat'; NaN if the cell is neither.

    >>> [read_angle(cell, "lon") for cell in ("6.5 W", "6°30′36″E", "-0 30", "(6.5)", "6.5 N", "-6.5W", "6°70'")]
    [-6.5, 6.51, -0.5, -6.5, nan, nan, nan]
    """
    found = _ANGLE.fullmatch(cell.upper())
    if not found:
        return math.nan
    degrees, minutes, seconds = (float(part.replace(",", ".")) for part in found.groups("0")[1:4])
    sign = (_ANY_AXIS | _SIGNS[axis]).get(found["before"] + found["after"], math.nan)
    return sign * (degrees + (minutes + seconds / 60) / 60) if max(minutes, seconds) < 60 else math.nan


def read_degrees(table: Table, rows: IntArray | int, columns: IntArray | int, axis: str) -> FloatArray:
    """One column's cells, or one row's."""
    rows, columns = np.broadcast_arrays(rows, columns)
    values, kinds = table.values[rows, columns], table.kinds[rows, columns]
    for at in np.flatnonzero(np.isin(kinds, NOT_NUMBERS)):
        values[at] = read_angle(table.cells[rows[at], columns[at]], axis)
        if np.isnan(values[at]):
            raise table.error(rows[at], columns[at], "cannot be read as degrees. Write it as -6.5, 6.5 W or 6°30'W.")
    return values
