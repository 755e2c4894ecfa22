"""Charts on screen: Bokeh models that are kept and refilled, so that a repaint sends only what changed."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from bokeh import models
from bokeh.core.properties import field, value
from bokeh.events import Tap
from bokeh.models.renderers.glyph_renderer import GlyphRenderer

from dashboard.plots.chart import DASH_PIXELS, Axis, Band, Chart, Field, Layer, Line, Points, Rects, Rule, Text
from dashboard.plots.colours import INK
from dashboard.plots.geometry import Limits, crowded, limits
from dashboard.plots.payload import payload

FONT = "Inter, system-ui, sans-serif"
THEMES = {
    False: {"ink": "#16202c", "text": "#4a5565", "grid": "#e9edf2", "axis": "#aab3bf", "blank": "#d5dae1"},
    True: {"ink": "#f0f3f7", "text": "#b4bfcd", "grid": "#283240", "axis": "#586576", "blank": "#3a4555"},
}
_PIXELS = {"full": 930, "wide": 590, "half": 420, "narrow": 250}  # inside the axes, on a 1366-pixel screen
_HOVER = (Path(__file__).parent / "hover.js").read_text(encoding="utf-8")
_TOOLTIP = f'<div style="white-space: pre-line; font: 12px/1.4 {FONT}; color: #16202c">$index{{custom}}</div>'
_TOOLBAR = ":host { background: none !important; pointer-events: none } :host > * { pointer-events: auto }"
# The browser turns cell values into pixels, so the picture itself is never sent. Scaling them here, and not in the
# colour mapper, colours the picture once when both the values and the scale change.
_GATHER = """
const {values: [values], bands: [bands], cells: [cells], lengths: [lengths], shape: [shape]} = this.data
const [[low, high]] = this.data.ends, [first, width] = bands
const image = new (Bokeh.require("core/util/ndarray").Float32NDArray)(shape[0] * shape[1], shape)
for (let run = 0, at = 0; run < cells.length; run++) {
  const sent = values[cells[run]]
  const scaled = ((!width ? sent : sent == 255 ? NaN : first + sent * width) - low) / (high - low)
  for (const end = at + lengths[run]; at < end; at++) image[at] = scaled
}
return [image]
"""


def _plain(text: str) -> str:
    """Bokeh reads $$, \\[ and \\( in axis text as the start of mathematics."""
    return re.sub(r"([$\\])", "\\1\u200b", text)


def _change(model: models.Model, **properties: Any) -> None:
    """Setting a property is slow even when nothing changes."""
    model.update(**{name: new for name, new in properties.items() if getattr(model, name) != new})


def _glyph_type(layer: Layer) -> Any:
    if isinstance(layer, Rule):
        return models.HSpan if layer.x is None else models.VSpan
    kinds = {Line: models.Line, Band: models.Patch, Points: models.Scatter, Rects: models.Quad, Text: models.Text}
    return kinds.get(type(layer), models.Image)


def _same(old: Any, new: Any) -> bool:
    if isinstance(new, list) and new and isinstance(new[0], np.ndarray):
        return _same(old[0], new[0])
    return old is new or (old == new if isinstance(new, list) else np.array_equal(old, new, equal_nan=True)) is True


def _refill(source: models.ColumnDataSource, data: dict[str, Any]) -> None:
    if source.data.keys() != data.keys():
        source.data = data
    elif changed := {name: column for name, column in data.items() if not _same(source.data[name], column)}:
        source.data.update(changed)


def _suits(renderer: Any, layer: Layer) -> bool:
    """The browser applies new data and a new style in turn, and each must make sense with the other's last state."""
    colouring = {"values": getattr(layer, "values", None) is not None, "colours": bool(getattr(layer, "colours", ()))}
    alike = all((name in renderer.data_source.data) == wanted for name, wanted in colouring.items())
    return alike and type(renderer.glyph) is _glyph_type(layer)


def _matches(layers: Sequence[Layer], held: list[Any]) -> list[Any]:
    """For each layer a renderer to reuse, or None. They keep their order if they can."""
    ahead = iter(held)
    found = [next((old for old in ahead if _suits(old, layer)), None) for layer in layers]
    if None in found:
        found = []
        for layer in layers:
            found.append(next((old for old in held if old not in found and _suits(old, layer)), None))
    return found


def _number_ticks(log: bool) -> dict[str, Any]:
    if log:
        return {"ticker": models.LogTicker(), "formatter": models.LogTickFormatter(min_exponent=5)}
    return {"ticker": models.BasicTicker(), "formatter": models.BasicTickFormatter(use_scientific=False)}


def _show_categories(axis: Any, names: Mapping[float, str]) -> None:
    """By a formatter, because Bokeh's label overrides linger in the browser once they are emptied."""
    if not isinstance(axis.ticker, models.FixedTicker):
        formatter = models.CustomJSTickFormatter(
            args={"at": [], "names": []}, code="return names[at.indexOf(tick)] ?? ''"
        )
        axis.update(ticker=models.FixedTicker(), formatter=formatter)
    at, texts = list(map(float, names)), list(map(_plain, names.values()))
    axis.ticker.ticks, axis.formatter.args = at, {"at": at, "names": texts}
    axis.tags = [at, texts]  # the browser lays an axis out again only when one of its own properties changes


def _axis(log: bool) -> Any:
    axis = (models.LogAxis if log else models.LinearAxis)(**_number_ticks(log))
    axis.update(axis_label_text_font=FONT, axis_label_text_font_size="12px", axis_label_text_font_style="normal")
    axis.update(major_label_text_font=FONT, major_label_text_font_size="11px")
    axis.update(major_tick_in=0, major_tick_out=4, minor_tick_line_color=None)
    return axis


class LivePlot:
    """One Bokeh plot that can show any chart with the same kind of axes."""

    def __init__(self, html_id: str, x_log: bool, y_log: bool, on_click: Callable[[float, float], None]) -> None:
        self._held: dict[str, tuple[Any, Limits]] = {}
        self._ticks: dict[str, Any] = {}
        self._colours = models.LinearColorMapper(palette=["#000000"])
        self._picture_colours = models.LinearColorMapper(palette=["#000000"], low=0, high=1, nan_color="#00000000")
        self._axes = {"x": _axis(x_log), "y": _axis(y_log)}
        self._grid = models.Grid(axis=self._axes["y"], dimension=1)
        describe = models.CustomJSHover(code=_HOVER)
        self._hover_marks, self._hover_lines = (
            models.HoverTool(
                tooltips=_TOOLTIP, formatters={"$index": describe}, renderers=[], mode=mode, limit=1, visible=False
            )
            for mode in ("mouse", "vline")
        )
        tools: list[Any] = [
            models.BoxZoomTool(),
            models.PanTool(),
            models.ResetTool(),
            self._hover_marks,
            self._hover_lines,
        ]
        self.plot = models.Plot(
            html_id=html_id,
            sizing_mode="stretch_both",
            x_range=models.Range1d(),
            y_range=models.Range1d(),
            x_scale=models.LogScale() if x_log else models.LinearScale(),
            y_scale=models.LogScale() if y_log else models.LinearScale(),
            below=[self._axes["x"]],
            left=[self._axes["y"]],
            center=[self._grid],
            title=None,
            # With no drag tool active, a finger scrolls the page and not the plot.
            toolbar=models.Toolbar(tools=tools, logo=None, autohide=True, active_drag=None, stylesheets=[_TOOLBAR]),
            toolbar_location="above",
            toolbar_inner=True,
            background_fill_color=None,
            border_fill_color=None,
            outline_line_color=None,
            lod_threshold=None,
        )
        self.plot.on_event(Tap, lambda event: on_click(event.x, event.y))

    def show(self, chart: Chart, dark: bool) -> None:
        theme = THEMES[dark]
        if chart.scale:
            palette = list(chart.scale.colours)
            _change(
                self._colours, palette=palette, low=chart.scale.low, high=chart.scale.high, nan_color=theme["blank"]
            )
            _change(self._picture_colours, palette=palette)
        for side in "xy":
            self._show_axis(chart, side, theme)
        _change(self._grid, visible=bool(chart.y and not chart.y.ticks), grid_line_color=theme["grid"])
        _change(self.plot, min_border=5 if chart.x else 0, min_border_right=16 if chart.x else 0)
        held: list[Any] = list(self.plot.renderers)
        matches = _matches(chart.layers, held)
        renderers = [self._show_layer(*pair, chart, theme) for pair in zip(chart.layers, matches, strict=True)]
        # A new list makes the browser lay the plot out again, so those left over are hidden where that will do.
        if [old for old in held if old in renderers] != renderers:
            _change(self.plot, renderers=renderers)
        for renderer in self.plot.renderers:
            _change(renderer, visible=renderer in renderers)
        self._aim_hover(chart, renderers)

    def _show_axis(self, chart: Chart, side: str, theme: dict[str, str]) -> None:
        axis: Axis | None = getattr(chart, side)
        model = self._axes[side]
        earlier_axis, held = self._held.get(side, (None, None))
        identity = (axis, chart.variables)
        start, end = ends = limits(chart, side, held if earlier_axis == identity else None)
        if ends != held:  # otherwise the user's zoom stays
            getattr(self.plot, f"{side}_range").update(start=start, end=end, reset_start=start, reset_end=end)
        self._held[side] = identity, ends
        _change(model, visible=axis is not None)
        if axis is None:
            return
        if axis.ticks != self._ticks.get(side):
            self._ticks[side] = axis.ticks
            if axis.ticks:
                _show_categories(model, axis.ticks)
            else:
                model.update(**_number_ticks(axis.log))
        _change(model.ticker, desired_num_ticks=4 if side == "x" and chart.width == "narrow" else 6)
        _change(
            model,
            axis_label=_plain(axis.label),
            major_label_orientation=0.7 if side == "x" and crowded(chart, _PIXELS[chart.width]) else "horizontal",
            axis_label_text_color=theme["text"],
            major_label_text_color=theme["text"],
            axis_line_color=theme["axis"],
            major_tick_line_color=theme["axis"],
        )

    def _show_layer(self, layer: Layer, renderer: Any, chart: Chart, theme: dict[str, str]) -> Any:
        glyph_type, data, style = _glyph_type(layer), payload(layer, chart.scale), self._style(layer, theme)
        if colours := getattr(layer, "colours", ()):
            data["colours"] = [theme["ink"] if colour == INK else colour for colour in colours]
        label = getattr(layer, "label", "")
        axes = [axis.label if axis else "" for axis in (chart.x, chart.y)]
        tags = [label, list(getattr(layer, "hover", ())), *axes, chart.scale.label if chart.scale else ""]
        if renderer is None:
            if isinstance(layer, Field):
                style |= {"image": {"expr": models.CustomJSExpr(code=_GATHER)}, "color_mapper": self._picture_colours}
            return GlyphRenderer(
                data_source=models.ColumnDataSource(data),
                glyph=glyph_type(**style),
                selection_glyph=None,
                nonselection_glyph=None,
                muted_glyph=None,
                tags=tags,
            )
        _refill(renderer.data_source, data)
        _change(renderer.glyph, **style)
        _change(renderer, tags=tags)
        return renderer

    def _style(self, layer: Layer, theme: dict[str, str]) -> dict[str, Any]:
        if isinstance(layer, Field):
            left, right, bottom, top = layer.extent
            return {"x": left, "y": bottom, "dw": right - left, "dh": top - bottom}
        colour = theme["ink"] if layer.colour == INK else layer.colour
        mapped = getattr(layer, "values", None) is not None
        fill = field("values", self._colours) if mapped else colour
        match layer:
            case Line() | Rule():
                pen = {"line_color": colour, "line_width": layer.width, "line_dash": DASH_PIXELS[layer.dash]}
                return pen | ({"line_alpha": layer.alpha, "line_join": "round"} if isinstance(layer, Line) else {})
            case Band():
                return {"fill_color": colour, "fill_alpha": layer.alpha, "line_color": None}
            case Points():
                drawn_by_edge = layer.hollow or layer.marker == "x"
                return {
                    "marker": layer.marker,
                    "size": layer.size,
                    "fill_color": fill,
                    "fill_alpha": 0 if layer.hollow else layer.alpha,
                    "line_color": fill if drawn_by_edge else theme["text"] if mapped and layer.size > 5 else None,
                    "line_width": 1.4 if drawn_by_edge else 0.6,
                    "line_alpha": layer.alpha,
                }
            case Rects():
                edges = {"left": "x_low", "right": "x_high", "bottom": "y_low", "top": "y_high"}
                fill = field("colours") if layer.colours else fill
                return edges | {"fill_color": fill, "fill_alpha": layer.alpha, "line_color": None}
        font = {"text_font": value(FONT), "text_font_size": "12px", "text_baseline": "middle"}
        return font | {"text_color": colour, "text_align": layer.align}

    def _aim_hover(self, chart: Chart, renderers: list[Any]) -> None:
        """Marks answer for themselves. The longest series answers for all series, so that they share one tooltip."""
        marks, series = [], []
        for layer, renderer in zip(chart.layers, renderers, strict=True):
            data = renderer.data_source.data
            if isinstance(layer, Line) and layer.label and chart.x and len(data["x"]) > 2:
                steps = np.diff(data["x"])
                if (steps > 0).all() or (steps < 0).all():
                    series.append((int(np.isfinite(data["y"]).sum()), renderer))
            elif isinstance(layer, Points | Rects | Field):
                shaded_span = isinstance(layer, Rects) and layer.alpha < 0.5
                if "values" in data or getattr(layer, "hover", None) or (chart.x and not shaded_span):
                    marks.append(renderer)
        _change(self._hover_marks, renderers=marks)
        _change(self._hover_lines, renderers=[max(series, key=lambda item: item[0])[1]] if series else [])
