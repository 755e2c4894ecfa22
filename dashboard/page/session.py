"""Joins a visit to its browser: actions come up the websocket, and HTML and plot data go down."""

import base64
import functools
import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import panel as pn
from bokeh.document import Document
from bokeh.models import ColumnDataSource

from dashboard.page.channel import listen, one_message, send
from dashboard.page.downloads import Download
from dashboard.page.markup import SHELL, region
from dashboard.page.runner import UNEXPECTED
from dashboard.page.visit import Visit
from dashboard.plots.chart import Chart, Figure
from dashboard.plots.geometry import for_phone
from dashboard.plots.live import LivePlot

# With several processes, the websocket may reach another than the one that served the page, and none ever comes here.
HEAD_START_MILLISECONDS = 3000
SCRIPT_MILLISECONDS = 150  # for the browser to fetch its script, which building plots would hold up

REGIONS = ("header", "sidebar", "main", "status")
_NOTHING = (None,) * 4


class Session:
    def __init__(self, document: Document) -> None:
        self.document: Document | None = document
        self.visit = Visit(self._changed, self._save)
        self._plots: dict[str, LivePlot] = {}
        self._drawn: tuple[Any, ...] = _NOTHING  # what the plots now show
        self._sent: dict[str, str] = {}
        self._downloads: list[Download] = []
        self._serial = 0  # of the last action taken
        self._connected = self._paint_is_due = False
        self._computes_on_connecting = True
        listen(document, self._receive)

    def begin(self) -> None:
        """Compute, and build the plots, while the browser is still starting."""
        if self.document and not self._connected:
            self._computes_on_connecting = False
            self.visit.refresh()
            self.document.add_timeout_callback(self._stop_unless_connected, HEAD_START_MILLISECONDS)

    def end(self) -> None:
        self.visit.leave()
        self.document, self._plots, self._drawn, self._sent = None, {}, _NOTHING, {}

    def _stop_unless_connected(self) -> None:
        if not self._connected and self.visit.runner.busy:
            self.visit.runner.cancel()
            self._computes_on_connecting = True

    def _receive(self, text: str) -> None:
        if self.document is None:
            return
        message = {}
        try:
            message = dict(json.loads(text))
            self._serial = int(message.get("serial", self._serial))
            if message["do"] == "leave":
                self.end()
                return
            self.visit.act(message)
        except Exception:
            logging.getLogger(__name__).exception("An action failed")
            self.visit.notify(UNEXPECTED)
        self._connected = True
        if self._computes_on_connecting:
            self._computes_on_connecting = False
            self.visit.refresh()
        # A control already shows its new value, so one painting can serve both it and its result.
        if message.get("do") != "set" or self.visit.notices:
            self._changed()

    def _changed(self) -> None:
        if self.document and not self._paint_is_due:
            self._paint_is_due = True
            # Bokeh's models change only under the document's lock. It awaits callbacks, though its types deny it.
            self.document.add_next_tick_callback(self._paint)  # type: ignore[arg-type]

    def _save(self, download: Download) -> None:
        self._downloads.append(download)

    async def _paint(self) -> None:
        self._paint_is_due = False
        if self.document is None:
            return
        if not self._connected:
            with suppress(Exception):  # it is drawn again, and the fault reported, once there is someone to tell
                self._draw()
            return
        async with one_message(self.document):
            while self._downloads:
                name, content = self._downloads.pop(0)
                send(self.document, {"save": name, "content": base64.b64encode(content).decode()})
            try:
                page = self._render(self.document)
            except Exception:
                logging.getLogger(__name__).exception("A page could not be drawn")
                self.visit.notify(UNEXPECTED)
                page = self._sent | {"status": region("status", self.visit)}
            regions = {name: html for name, html in page.items() if html != self._sent.get(name)}
            self._sent, busy = page, self.visit.runner.busy
            send(self.document, {"regions": regions, "link": self.visit.link, "serial": self._serial, "busy": busy})

    def _render(self, document: Document) -> dict[str, str]:
        figures = self._draw()
        for live in self._plots.values():
            if live.plot.document is None:
                document.add_root(live.plot)
        plot_ids = [_plot_id(at, figure) for at, figure in enumerate(figures)]
        return {name: region(name, self.visit, figures=figures, plot_ids=plot_ids) for name in REGIONS}

    def _draw(self) -> Sequence[Figure]:
        """Bring the plots up to date, and return the figures that the page shows."""
        visit, desk = self.visit, self.visit.desk
        figures = desk.figures if desk else ()
        if visit.on_phone:
            figures = [for_phone(figure) if isinstance(figure, Chart) else figure for figure in figures]
        showing = (desk.on_screen, desk.comparison, visit.dark, visit.on_phone) if desk else _NOTHING
        if any(now is not before for now, before in zip(showing, self._drawn, strict=True)):
            for at, chart in enumerate(figures):
                if isinstance(chart, Chart):
                    name = _plot_id(at, chart)
                    if name not in self._plots:
                        self._plots[name] = LivePlot(name, *_logarithmic(chart), functools.partial(self._clicked, at))
                    self._plots[name].show(chart, visit.dark)
            self._drawn = showing
        return figures

    def _clicked(self, figure: int, x: float, y: float) -> None:
        self._receive(json.dumps({"do": "click", "figure": figure, "x": x, "y": y}))


def _logarithmic(chart: Chart) -> tuple[bool, bool]:
    return bool(chart.x and chart.x.log), bool(chart.y and chart.y.log)


def _plot_id(position: int, figure: Figure) -> str:
    """Views share their plots, so a visitor holds a few however many views they open."""
    return "plot-{}-{:d}{:d}".format(position, *_logarithmic(figure)) if isinstance(figure, Chart) else ""


def start_visit() -> None:
    document = pn.state.curdoc
    if document is None:
        raise RuntimeError("Serve this with `climlens serve` or `panel serve`.")
    session = Session(document)
    session.visit.follow({name: values[-1].decode(errors="replace") for name, values in pn.state.session_args.items()})
    document.template = SHELL
    document.add_root(ColumnDataSource())  # `panel serve --dev` takes a document with no root for a failed app
    document.on_session_destroyed(lambda _context: session.end())
    document.add_timeout_callback(session.begin, SCRIPT_MILLISECONDS)
