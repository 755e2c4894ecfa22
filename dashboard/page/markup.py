"""A visit as HTML. Jinja escapes every value, so the user's text stays text."""

import functools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import bokeh
import jinja2
import numpy as np
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from core import STUDIES, __version__
from core.data.builtin import builtin_source
from core.data.catalogue import catalogue
from core.data.limits import MAX_TABLE_BYTES, MAX_UPLOAD_BYTES
from core.errors import MissingData
from core.paths import ASSETS
from dashboard.page import controls
from dashboard.page.answers import Shown
from dashboard.page.desk import Desk
from dashboard.page.visit import LESSONS, TABS, Visit
from dashboard.plots.chart import DASH_PIXELS
from dashboard.plots.colours import INK
from dashboard.plots.geometry import column_spans, legend, scale_ticks
from dashboard.plots.payload import is_thinned
from dashboard.text import column_text, unit_text, value_text

MAX_TABLE_ROWS = 300


@functools.cache
def _method_page(study: str) -> Markup:
    text = (ASSETS / "methods" / f"{study}.md").read_text(encoding="utf-8")
    return Markup(MarkdownIt("js-default").render(text))


@functools.cache
def _credits(study: str) -> list[tuple[str, str, str]]:
    built_in = map(builtin_source, TABS[study].study.packaged)
    downloaded = [entry.source[1:] for entry in catalogue().values() if entry.study == study]
    return [*downloaded, *((f"{source.title} (built in)", *source[2:]) for source in built_in)]


def _numbers(shown: Shown, pinned: Shown | None) -> list[dict[str, str]]:
    tiles = []
    for name in shown.sheet.numbers:
        value, attrs = shown.result[name].item(), shown.result[name].attrs
        earlier = pinned.result[name].item() if pinned and name in pinned.result else None
        change = ""
        if earlier is not None:
            comparable = not isinstance(value, str | bool) and np.isfinite(value - earlier)
            change = (
                f"{value_text(value - earlier, signed=True)} from pinned"
                if comparable
                else f"was {value_text(earlier)}"
            )
        tiles.append(
            {
                "title": attrs.get("long_name", name),
                "value": value_text(value),
                "unit": unit_text(attrs.get("units", "")),
                "help": attrs.get("comment", ""),
                "change": change,
            }
        )
    return tiles


def _current_preset(desk: Desk) -> str | None:
    data = {name: getattr(desk.settings, name) for name in desk.data_names}
    now = dict(desk.settings)
    defaults = _preset_values(desk.study.name, "")
    return next(
        (
            name
            for name, changes in desk.study.presets.items()
            if defaults | data | {key: _preset_values(desk.study.name, name)[key] for key in changes} == now
        ),
        None,
    )


@functools.cache
def _preset_values(study: str, preset: str) -> dict[str, Any]:
    return dict(TABS[study].study.settings(**TABS[study].study.presets.get(preset, {})))


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_templates.filters |= {
    "shown": value_text,
    "column": column_text,
    "alignment": lambda cells: "text" if any(isinstance(cell, str) and cell for cell in cells) else "",
    "unit": unit_text,
    "with_code": lambda text: Markup(re.sub("`(.+?)`", r"<code>\1</code>", str(escape(text)))),
    "compact": lambda number: "" if number is None else f"{number:.8g}",
    "thinned": is_thinned,
    "kind": lambda thing: type(thing).__name__,
    "css_colour": lambda colour: "var(--ink)" if colour == INK else colour,
}
_templates.globals |= {
    "DASH_PIXELS": DASH_PIXELS,
    "STUDIES": STUDIES,
    "TABS": TABS,
    "LESSONS": LESSONS,
    "VERSION": __version__,
    "MAX_TABLE_ROWS": MAX_TABLE_ROWS,
    "MAX_TABLE_MB": round(MAX_TABLE_BYTES / 1e6),
    "MAX_UPLOAD_MB": round(MAX_UPLOAD_BYTES / 1e6),
    "MissingData": MissingData,
    "column_spans": column_spans,
    "controls": controls,
    "credits": _credits,
    "current_preset": _current_preset,
    "legend": legend,
    "method_page": _method_page,
    "numbers": _numbers,
    "scale_ticks": scale_ticks,
    "zip": zip,
}

SHELL = _templates.get_template(
    "shell.html",
    globals={
        "BOKEH_VERSION": bokeh.__version__,
        "THEME": Markup((ASSETS / "theme.css").read_text(encoding="utf-8")),
        "SCRIPT": Markup((Path(__file__).parent / "channel.js").read_text(encoding="utf-8")),
    },
)


def region(name: str, visit: Visit, **more: Any) -> str:
    """The HTML of one of the page's regions: header, sidebar, main or status."""
    context: Mapping[str, Any] = {"visit": visit, "desk": visit.desk, **more}
    return _templates.get_template(f"{name}.html").render(context)
