"""Charts for a paper: HoloViews elements drawn by its matplotlib backend, which needs no browser."""

import io
import textwrap
import threading
from typing import Any

import holoviews as hv
import holoviews.plotting.mpl  # registers the backend
import matplotlib
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from dashboard.plots.chart import DASH_PIXELS, Band, Chart, Field, Layer, Line, Points, Rects, Rule
from dashboard.plots.colours import GREY, INK
from dashboard.plots.geometry import columns, crowded, legend, limits

matplotlib.use("agg")
_DRAWING = threading.Lock()  # neither HoloViews' options nor matplotlib's are safe in threads
_MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "x": "x", "star": "*"}
_STYLE: Any = {"font.size": 9, "axes.linewidth": 0.6, "svg.fonttype": "none"}
_INCHES = {"full": 9, "wide": 7.2, "half": 6, "narrow": 5}
POINTS_PER_PIXEL = 0.7


def _plain(text: str) -> str:
    return text.replace("$", r"\$")


def _colour(colour: str) -> str:
    return "black" if colour == INK else colour


def _dashes(layer: Line | Rule) -> Any:
    """matplotlib measures dashes in line widths."""
    return (0, tuple(length / layer.width for length in DASH_PIXELS[layer.dash])) if layer.dash != "solid" else "solid"


def _element(layer: Layer, chart: Chart) -> hv.Element:
    data = columns(layer)
    scale: dict[str, Any] = {}
    if "values" in data and chart.scale:
        scale = {"cmap": list(chart.scale.colours), "clim": (chart.scale.low, chart.scale.high)}
    if isinstance(layer, Field):
        left, right, bottom, top = layer.extent
        picture = np.append(data["values"], np.nan)[layer.pixels.cell]
        return hv.Image(picture[::-1], bounds=(left, bottom, right, top)).opts(**scale, backend="matplotlib")
    style: dict[str, Any] = {"color": _colour(layer.colour)}
    match layer:
        case Line() | Rule():
            element = hv.Curve(data, "x", "y") if len(data) == 2 else (hv.VLines if "x" in data else hv.HLines)(data)
            style |= {"linewidth": layer.width * POINTS_PER_PIXEL, "linestyle": _dashes(layer)}
        case Band():
            element = hv.Area(data, "x", ["y_low", "y_high"])
            style |= {"linewidth": 0}
        case Points():
            element = hv.Points(data, ["x", "y"], ["values"] if scale else [])
            style |= {"marker": _MARKERS[layer.marker], "s": (layer.size * POINTS_PER_PIXEL) ** 2}
            if scale:
                style |= scale | {"color": "values", "edgecolors": "#555555", "linewidth": 0.3}
            elif layer.hollow and layer.marker != "x":
                style |= {"color": "none", "edgecolors": _colour(layer.colour)}
        case Rects():
            element = hv.Rectangles(data, ["x_low", "y_low", "x_high", "y_high"], ["values"] if scale else [])
            faces = [_colour(colour) for colour in layer.colours or [layer.colour]]
            style = {"linewidth": 0} | (scale | {"color": "values"} if scale else {"facecolor": faces})
        case _:
            element = hv.Labels(data | {"text": [_plain(str(text)) for text in layer.text]}, ["x", "y"], "text")
            style |= {"horizontalalignment": layer.align, "size": 8}
    return element.opts(**style, alpha=getattr(layer, "alpha", 1), backend="matplotlib")


def _legend_key(layer: Any) -> Any:
    colour, label = GREY if getattr(layer, "values", None) is not None else _colour(layer.colour), _plain(layer.label)
    if isinstance(layer, Line | Rule):
        return Line2D([], [], color=colour, linestyle=_dashes(layer), linewidth=max(1, layer.width * 0.7), label=label)
    if isinstance(layer, Points):
        face, size = "none" if layer.hollow else colour, np.clip(layer.size * POINTS_PER_PIXEL, 2, 7)
        return Line2D([], [], color=colour, mfc=face, marker=_MARKERS[layer.marker], ms=size, linestyle="", label=label)
    return Patch(facecolor=colour, alpha=layer.alpha, label=label)


def _frame(axes: Any, chart: Chart) -> None:
    """Axes, title, legend and colour bar, placed as on screen."""
    width = _INCHES[chart.width]
    axes.figure.set_size_inches(width, chart.height / 85)
    axes.set_position((0.1, 0.1, 0.86, 0.82))
    axes.set_aspect("auto" if chart.x else "equal")
    axes.tick_params(labelsize=8.5)
    axes.xaxis.label.set_size(9)
    axes.yaxis.label.set_size(9)
    axes.spines[["top", "right"]].set_visible(False)
    for side, axis in (("x", chart.x), ("y", chart.y)):
        if axis is None:
            axes.set_axis_off()
        else:
            axes.set(**{f"{side}scale": "log" if axis.log else "linear", f"{side}label": _plain(axis.label)})
            if axis.ticks:
                slant = {"rotation": 40, "ha": "right"} if side == "x" and crowded(chart, width * 75) else {}
                getattr(axes, f"set_{side}ticks")(list(axis.ticks), list(map(_plain, axis.ticks.values())), **slant)
            elif not axis.log:
                axes.ticklabel_format(axis=side, style="plain", useOffset=False)
        axes.set(**{f"{side}lim": limits(chart, side)})
    keys = [_legend_key(layer) for layer in legend(chart)]
    across = max(1, int(width * 11 // max((len(key.get_label()) + 7 for key in keys), default=1)))
    if keys:
        axes.legend(handles=keys, loc="lower left", bbox_to_anchor=(0, 1), ncols=across, frameon=False, borderpad=0)
    axes.set_title("")
    axes.set_title(_plain(chart.title), loc="left", weight="bold", size=10, pad=10 + 14 * -(-len(keys) // across))
    if chart.scale:
        colours = ScalarMappable(Normalize(chart.scale.low, chart.scale.high), ListedColormap(chart.scale.colours))
        axes.figure.colorbar(colours, ax=axes, label=_plain(chart.scale.label), shrink=0.75, extend="both", pad=0.03)


def as_image(chart: Chart, image_format: str, credit: str) -> bytes:
    """The chart as PNG or SVG, with `credit` in small print beneath it."""
    with _DRAWING, matplotlib.rc_context(_STYLE):
        drawn = [layer for layer in chart.layers if all(np.isfinite(part).any() for part in columns(layer).values())]
        # An empty curve comes first, so that HoloViews sets up plain x and y axes.
        overlay = hv.Overlay([hv.Curve([]), *(_element(layer, chart) for layer in drawn)])
        plot = hv.Store.renderers["matplotlib"].get_plot(overlay.opts(show_legend=False, backend="matplotlib"))
        try:
            figure, axes = plot.state, plot.handles["axis"]
            _frame(axes, chart)
            bottom = axes.get_tightbbox().transformed(figure.transFigure.inverted())
            figure.text(
                bottom.x0, bottom.y0 - 0.03, _plain(textwrap.fill(credit, 120)), size=6.5, color="#555555", va="top"
            )
            output = io.BytesIO()
            figure.savefig(output, format=image_format, dpi=300, bbox_inches="tight", facecolor="white")
        finally:
            plot.cleanup()
            hv.Store.custom_options(backend="matplotlib").clear()
        return output.getvalue()
