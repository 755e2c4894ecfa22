"""A layer's columns as the browser gets them: no more marks, and no more digits, than a screen can show."""

from typing import Any

import numpy as np

from core.arrays import FloatArray, IntArray
from dashboard.plots.chart import Band, Field, Layer, Points, Rects, Text
from dashboard.plots.geometry import columns

MOST_POINTS = 8000  # in one layer
LATTICE = 80  # cells along each side, by which crowding is judged
ROUNDED_FROM = 500  # values in a column
KEPT_BITS = 11  # errs by under one part in 2000, and hover values have three figures


def is_thinned(layer: Layer) -> bool:
    return isinstance(layer, Points) and np.size(layer.x) > MOST_POINTS


def _thinned(x: FloatArray, y: FloatArray) -> IntArray:
    """Which points to draw: all of them where they are sparse, and an equal number in each crowded cell."""
    known = np.flatnonzero(np.isfinite(x + y))
    if len(known) <= MOST_POINTS:
        return known
    across, up = (np.digitize(part, np.linspace(part.min(), part.max(), LATTICE)) for part in (x[known], y[known]))
    # Shuffled, or a crowded cell would show only the file's first samples.
    known, cell = np.random.default_rng(0).permutation(np.column_stack([known, across * (LATTICE + 1) + up])).T
    order = np.argsort(cell, kind="stable")
    rank_in_cell = np.arange(len(cell)) - np.searchsorted(cell[order], cell[order])
    most = np.searchsorted(np.cumsum(np.bincount(rank_in_cell)), MOST_POINTS, "right")
    return known[order[rank_in_cell < most]]


def _compressible(column: FloatArray, bits: int) -> FloatArray:
    """Single precision, with the noise of a long column's last bits rounded away."""
    single, known = column.astype("float32"), column[np.isfinite(column)]
    if len(known) < ROUNDED_FROM or (known == known.round()).all() or not np.ptp(known):
        return single
    # Values far from zero need more bits to be told apart.
    kept = bits + max(0, int(np.log2(np.abs(known).max() / np.ptp(known))))
    fraction, exponent = np.frexp(single)
    return np.ldexp(np.round(fraction * 2.0**kept), exponent - kept) if kept < 24 else single


def payload(layer: Layer) -> dict[str, Any]:
    data: dict[str, Any] = columns(layer)
    if isinstance(layer, Points | Rects):
        length = len(next(iter(data.values())))
        data |= {
            f"hover{at}": np.broadcast_to(np.ravel(given), length) for at, given in enumerate(layer.hover.values())
        }
    if isinstance(layer, Points) and len(data["x"]) >= ROUNDED_FROM:
        rows = _thinned(data["x"], data["y"])
        rows = rows if "values" in data else rows[np.argsort(data["x"][rows])]  # in order, they compress better
        data = {name: column[rows] for name, column in data.items()}
    bits = KEPT_BITS - (isinstance(layer, Points) and layer.size <= 3)  # a cloud is not read point by point
    for name, column in data.items():
        if column.dtype.kind not in "fiu":
            data[name] = list(map(str, column))
        else:
            data[name] = column.astype("float32") if name.startswith("hover") else _compressible(column, bits)
    match layer:
        case Band():
            return _outline(**data)
        case Text():
            data["text"] = list(map(str, layer.text))
        case Field():
            return {"values": [data["values"]], "pixels": [layer.pixels], "names": [list(map(str, layer.names))]}
    return data


def _outline(x: np.ndarray, y_low: np.ndarray, y_high: np.ndarray) -> dict[str, np.ndarray]:
    """A closed shape for each unbroken stretch of a band."""
    known = np.flatnonzero(np.isfinite(x + y_low + y_high))
    stretches, gap = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1), np.full(1, np.nan, "float32")
    return {
        "x": np.concatenate([part for at in stretches for part in (x[at], x[at[::-1]], gap)]),
        "y": np.concatenate([part for at in stretches for part in (y_low[at], y_high[at[::-1]], gap)]),
    }
