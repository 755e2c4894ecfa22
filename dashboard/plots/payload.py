"""A layer's columns as the browser gets them: no more marks, and no more digits, than a screen can show."""

from typing import Any

import numpy as np

from core.arrays import FloatArray, IntArray
from dashboard.plots.chart import Band, Field, Layer, Points, Rects, Text
from dashboard.plots.geometry import columns

ROUNDED_FROM = 500  # values in a column
KEPT_BITS = 11  # errs by under one part in 2000, and hover values have three figures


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


def payload(layer: Layer) -> dict[str, Any]:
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
    match layer:
        case Band():
            return _outline(**data)
        case Text():
            data["text"] = list(map(str, layer.text))
        case Field():
            return {"values": [data["values"]], "names": [list(map(str, layer.names))]} | _runs(layer.pixels)
    return data


def _runs(pixels: IntArray) -> dict[str, Any]:
    """A picture as runs of pixels that lie in one cell."""
    flat = pixels.ravel()
    starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])
    lengths = np.diff(starts, append=flat.size)
    return {
        "cells": [flat[starts]],
        "lengths": [lengths.astype(np.min_scalar_type(lengths.max()))],
        "shape": [list(pixels.shape)],
    }


def _outline(x: np.ndarray, y_low: np.ndarray, y_high: np.ndarray) -> dict[str, np.ndarray]:
    """A closed shape for each unbroken stretch of a band."""
    known = np.flatnonzero(np.isfinite(x + y_low + y_high))
    stretches, gap = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1), np.full(1, np.nan, "float32")
    return {
        "x": np.concatenate([part for at in stretches for part in (x[at], x[at[::-1]], gap)]),
        "y": np.concatenate([part for at in stretches for part in (y_low[at], y_high[at[::-1]], gap)]),
    }
