"""Drawing a result against one that was pinned."""

from dataclasses import replace

import numpy as np

from dashboard.plots.chart import Chart, Field, Figure, Layer, Line, Points, Rects
from dashboard.plots.colours import GREY, Scale, round_limit
from dashboard.plots.geometry import columns

LABEL = "Pinned result"


def against(figure: Figure, pinned: Figure) -> Figure:
    """A map of a field becomes the change from the pinned one. Elsewhere, pinned marks that differ lie behind."""
    if not (isinstance(figure, Chart) and isinstance(pinned, Chart)):
        return figure
    now, then = (next((layer for layer in c.layers if isinstance(layer, Field)), None) for c in (figure, pinned))
    if now and then and figure.scale and np.array_equal(now.pixels.cell, then.pixels.cell):
        change = columns(now)["values"] - columns(then)["values"]
        limit = round_limit(change)
        unmarked = [layer for layer in figure.layers if not isinstance(layer, Points)]
        layers = [replace(now, values=change) if layer is now else layer for layer in unmarked]
        scale = Scale(f"Change in: {figure.scale.label}", -limit, limit)
        caption = "This map minus the pinned one. Unpin to see the map itself."
        return replace(figure, title=f"{figure.title}, minus pinned", layers=layers, scale=scale, caption=caption)
    if not (figure.x and figure.y and pinned.x and pinned.y):
        return figure
    if any((a.label, a.ticks) != (b.label, b.ticks) for a, b in ((figure.x, pinned.x), (figure.y, pinned.y))):
        return figure
    ghosts = [ghost for layer in pinned.layers if not _among(layer, figure) and (ghost := _ghost(layer))]
    return replace(figure, layers=[*ghosts, *figure.layers])


def _among(layer: Layer, chart: Chart) -> bool:
    ours = columns(layer)
    return any(
        ours.keys() == theirs.keys() and all(np.array_equal(ours[key], theirs[key], equal_nan=True) for key in ours)
        for theirs in map(columns, chart.layers)
    )


def _ghost(layer: Layer) -> Layer | None:
    match layer:
        case Line() if layer.label and np.ndim(layer.y) == 1:
            return replace(layer, label=f"{layer.label} (pinned)", dash="dotted", width=1.8, alpha=0.65)
        case Points():
            return replace(layer, label=LABEL, colour=GREY, hollow=True, values=None, hover={})
        case Rects() if layer.values is None and layer.alpha > 0.5:
            left, right, bottom, top = columns(layer).values()
            x, y = (
                np.column_stack([left, right, right, left, left]),
                np.column_stack([bottom, bottom, top, top, bottom]),
            )
            return Line(x, y, LABEL, GREY, width=1.6, dash="dashed")
    return None
