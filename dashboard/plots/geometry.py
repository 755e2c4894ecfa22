"""Layers as columns of numbers, and the limits that hold them. Both renderers start from these."""

from collections.abc import Sequence

import numpy as np

from core.arrays import FloatArray
from dashboard.plots.chart import Axis, Band, Chart, Field, Layer, Line, Points, Rects, Rule, Text, Values

Limits = tuple[float, float]
MARGIN = 0.05


def _flat(*parts: Values) -> list[FloatArray]:
    return [part.ravel() for part in np.broadcast_arrays(*(np.asarray(part, float) for part in parts))]


def columns(layer: Layer) -> dict[str, FloatArray]:
    """Columns of equal length. Those whose names start with x or y lie along that axis."""
    match layer:
        case Line():
            x, y = np.broadcast_arrays(np.asarray(layer.x, float), np.asarray(layer.y, float))
            if x.ndim == 2:  # many lines become one, with a gap after each
                x, y = (np.pad(part, ((0, 0), (0, 1)), constant_values=np.nan) for part in (x, y))
            found = {"x": x.ravel(), "y": y.ravel()}
        case Band():
            found = dict(zip(("x", "y_low", "y_high"), _flat(layer.x, layer.low, layer.high), strict=True))
        case Rects():
            edges = _flat(layer.left, layer.right, layer.bottom, layer.top)
            found = dict(zip(("x_low", "x_high", "y_low", "y_high"), edges, strict=True))
        case Points() | Text():
            found = dict(zip("xy", _flat(layer.x, layer.y), strict=True))
        case Rule():
            found = {"x": _flat(layer.x)[0]} if layer.x is not None else {"y": _flat(layer.y)[0]}
        case Field():
            found = {}
    if getattr(layer, "values", None) is not None:
        found["values"] = _flat(layer.values)[0]  # type: ignore[union-attr]
    return {name: np.where(np.isfinite(column), column, np.nan) for name, column in found.items()}


def limits(chart: Chart, side: str, held: Limits | None = None) -> Limits:
    """The ends of axis `side`, x or y. Limits `held` from the last drawing stay while the data suits them."""
    axis: Axis | None = getattr(chart, side)
    if axis is None:
        left, right, bottom, top = chart.extent or (0, 1, 0, 1)
        spare = (right - left) * 0.004
        return (left - spare, right + spare) if side == "x" else (bottom - spare, top + spare)
    if axis.limits and np.isfinite(axis.limits).all() and axis.limits[0] != axis.limits[1]:
        return float(axis.limits[0]), float(axis.limits[1])
    low, high = _span(chart.layers, side, axis.log)
    # Lines run to the edges of the x axis; anything with a width needs room.
    flush = side == "x" and all(isinstance(layer, Line | Band | Rule) for layer in chart.layers)
    if held and not flush:
        start, end = sorted(np.log10(held) if axis.log else held)
        if start <= low and high <= end and high - low > 0.45 * (end - start):
            return held
    margin = (0 if flush else MARGIN) * (high - low) if high > low else abs(low) * 0.1 or 0.5
    ends = np.array([low - margin, high + margin])[:: -1 if axis.reverse else 1]
    first, last = 10**ends if axis.log else ends
    return float(first), float(last)


def _span(layers: Sequence[Layer], side: str, log: bool) -> Limits:
    parts = [column for layer in layers for name, column in columns(layer).items() if name.startswith(side)]
    values = np.concatenate([np.empty(0), *parts])
    values = np.log10(values[values > 0]) if log else values[np.isfinite(values)]
    return (float(values.min()), float(values.max())) if values.size else (0, 1)


def legend(chart: Chart) -> list[Layer]:
    """The first layer that bears each label, of those that show anything."""
    entries: dict[str, Layer] = {}
    for layer in chart.layers:
        label = getattr(layer, "label", "")
        if label and label not in entries and all(np.isfinite(part).any() for part in columns(layer).values()):
            entries[label] = layer
    return list(entries.values())


def crowded(axis: Axis, pixels: float) -> bool:
    """Whether the category names along a horizontal axis would touch."""
    names = (axis.ticks or {}).values()
    return bool(names) and len(names) * (max(map(len, names)) * 6.3 + 6) > pixels
