"""Layers as columns of numbers, and the limits that hold them. Both renderers start from these."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.arrays import FloatArray
from dashboard.plots.chart import Axis, Band, Chart, Field, Figure, Layer, Line, Points, Rects, Rule, Text, Values

Limits = tuple[float, float]
MARGIN = 0.05
PHONE_NAME_LENGTH = 17
_COLUMNS = {"full": 6, "wide": 4, "half": 3, "narrow": 2}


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


def scale_ticks(chart: Chart) -> list[str]:
    """Evenly spaced labels for the colour bar, as round as can be. An end that the data passes says so."""
    assert chart.scale
    low, high = chart.scale.low, chart.scale.high
    choices = ([f"{float(f'{tick:.4g}') + 0:g}" for tick in np.linspace(low, high, n).round(12)] for n in (5, 7, 6, 3))
    ticks = min(choices, key=lambda ticks: max(len(tick.strip("-0.").replace(".", "")) for tick in ticks))
    values = np.concatenate([np.empty(0), *(columns(layer).get("values", []) for layer in chart.layers)])
    ticks[0], ticks[-1] = "≤" * bool((values < low).any()) + ticks[0], "≥" * bool((values > high).any()) + ticks[-1]
    return [tick.replace("-", "−") for tick in ticks]


def column_spans(figures: Sequence[Figure]) -> list[int]:
    """Of six columns. The last figure in a row takes what is left, so that the grid has no holes."""
    spans, left = list[int](), 0
    for figure in figures:
        wanted = _COLUMNS[figure.width]
        if wanted > left:
            spans[-1:], left = [span + left for span in spans[-1:]], 6
        spans.append(wanted)
        left -= wanted
    return [*spans[:-1], *(span + left for span in spans[-1:])]


def crowded(chart: Chart, pixels: float) -> bool:
    """Whether the category names along the x axis would touch. Long names on the y axis take from its `pixels`."""
    across, down = (((axis and axis.ticks) or {}).values() for axis in (chart.x, chart.y))
    beside = max((len(line) for name in down for line in name.splitlines()), default=0)
    return bool(across) and len(across) * (max(map(len, across)) * 6.3 + 6) > pixels - 6 * max(0, beside - 5)


def for_phone(chart: Chart) -> Chart:
    """Narrow, with long names on two lines."""
    if not (chart.y and chart.y.ticks) or max(map(len, chart.y.ticks.values())) <= PHONE_NAME_LENGTH:
        return replace(chart, width="narrow")
    names = {
        at: textwrap.fill(name, max(PHONE_NAME_LENGTH, len(name) // 2 + 5), max_lines=2, placeholder="…")
        for at, name in chart.y.ticks.items()
    }
    return replace(
        chart, width="narrow", y=replace(chart.y, ticks=names), height=max(chart.height, 34 * len(names) + 50)
    )
