"""A layer's columns as the browser gets them: no more marks, and no more digits, than a screen can show."""

from functools import lru_cache
from typing import Any

import numpy as np

from core.arrays import FloatArray, IntArray
from dashboard.plots.chart import Band, Field, Layer, Pixels, Points, Rects, Text
from dashboard.plots.colours import Scale
from dashboard.plots.geometry import columns

ROUNDED_FROM = 500  # values in a column
KEPT_BITS = 11  # errs by under one part in 2000, and hover values have three figures
BANDED_FROM = 20_000  # cells in a map
NO_BAND = 255  # as the scripts in live.py and hover.js expect


def is_thinned(layer: Layer) -> bool:
    return isinstance(layer, Points) and np.size(layer.x) > layer.most


def _thinned(x: FloatArray, y: FloatArray, most: int) -> IntArray:
    """Which points to draw: one wherever there are any, which keeps the outliers, and a random sample of the rest."""
    known = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(x + y)))
    if len(known) <= most:
        return np.sort(known)
    side = int(0.7 * most**0.5)  # the cells then take at most half of the points
    across, up = (np.digitize(part, np.linspace(part.min(), part.max(), side)) for part in (x[known], y[known]))
    is_spare = np.ones(len(known), bool)
    is_spare[np.unique(across * (side + 1) + up, return_index=True)[1]] = False
    return known[np.argsort(is_spare, kind="stable")[:most]]


def _compressible(column: FloatArray, bits: int) -> FloatArray:
    """Single precision, with the noise of a long column's last bits rounded away."""
    single, known = column.astype("float32"), column[np.isfinite(column)]
    if len(known) < ROUNDED_FROM or (known == known.round()).all() or not np.ptp(known):
        return single
    # Values far from zero need more bits to be told apart.
    kept = bits + max(0, int(np.log2(np.abs(known).max() / np.ptp(known))))
    fraction, exponent = np.frexp(single)
    return np.ldexp(np.round(fraction * 2.0**kept), exponent - kept) if kept < 24 else single


def payload(layer: Layer, scale: Scale | None = None) -> dict[str, Any]:
    if isinstance(layer, Field):
        assert scale
        return _picture(layer, scale)
    data: dict[str, Any] = columns(layer)
    if isinstance(layer, Points | Rects):
        length = len(next(iter(data.values())))
        data |= {
            f"hover{at}": np.broadcast_to(np.ravel(given), length) for at, given in enumerate(layer.hover.values())
        }
    if isinstance(layer, Points) and len(data["x"]) >= ROUNDED_FROM:
        rows = _thinned(data["x"], data["y"], layer.most)
        rows = rows if "values" in data else rows[np.argsort(data["x"][rows])]  # in order, they compress better
        data = {name: column[rows] for name, column in data.items()}
    bits = KEPT_BITS - (isinstance(layer, Points) and layer.size <= 3)  # a cloud is not read point by point
    for name, column in data.items():
        if column.dtype.kind not in "fiu":
            data[name] = list(map(str, column))
        else:
            data[name] = column.astype("float32") if name.startswith("hover") else _compressible(column, bits)
    if isinstance(layer, Text):
        data["text"] = list(map(str, layer.text))
    return _outline(**data) if isinstance(layer, Band) else data


def _picture(field: Field, scale: Scale) -> dict[str, Any]:
    """A value for each cell that shows, and the runs of pixels that lie in each.

    A fine map's values go as one byte each: the number of a band, as wide as a colour of the scale, so that the
    picture is the same. Value n then stands for `bands[0] + n * bands[1]`.
    """
    shown, runs = _runs(field.pixels)
    values, bands = columns(field)["values"][shown], []
    if np.size(field.values) >= BANDED_FROM:
        width, beyond = (scale.high - scale.low) / len(scale.colours), (NO_BAND - len(scale.colours)) // 2
        numbers = np.clip((values - scale.low) / width + beyond, 0, NO_BAND - 1)
        values, bands = np.nan_to_num(numbers, nan=NO_BAND).astype("uint8"), [scale.low + (0.5 - beyond) * width, width]
    else:
        values = _compressible(values, KEPT_BITS)
    names = [str(field.names[cell]) for cell in shown] if len(field.names) else []
    ends = [float(scale.low), float(scale.high)]
    return {"values": [values], "bands": [list(map(float, bands))], "ends": [ends], "names": [names]} | runs


@lru_cache(maxsize=24)
def _runs(pixels: Pixels) -> tuple[IntArray, dict[str, Any]]:
    flat = pixels.cell.ravel()
    starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])
    lengths = np.diff(starts, append=flat.size)
    shown, cells = np.unique(flat[starts], return_inverse=True)
    return shown[shown < pixels.cells], {
        "cells": [cells.astype(np.min_scalar_type(len(shown)))],
        "lengths": [lengths.astype(np.min_scalar_type(lengths.max()))],
        "shape": [list(pixels.cell.shape)],
    }


def _outline(x: np.ndarray, y_low: np.ndarray, y_high: np.ndarray) -> dict[str, np.ndarray]:
    """A closed shape for each unbroken stretch of a band."""
    known = np.flatnonzero(np.isfinite(x + y_low + y_high))
    stretches, gap = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1), np.full(1, np.nan, "float32")
    return {
        "x": np.concatenate([part for at in stretches for part in (x[at], x[at[::-1]], gap)]),
        "y": np.concatenate([part for at in stretches for part in (y_low[at], y_high[at[::-1]], gap)]),
    }
