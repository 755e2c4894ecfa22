"""`climlens serve`: `panel serve` with safe defaults."""

import gc
import logging
import signal
import sys
from argparse import ArgumentParser
from pathlib import Path

import psutil
from tornado.websocket import WebSocketClosedError

APP = Path(__file__).parent.parent / "app.py"


def main(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.epilog = "Other flags go to `panel serve`, such as --show, --num-procs, --prefix and --basic-auth."
    parser.add_argument("--port", type=int, default=5006)
    parser.add_argument("--address", default="127.0.0.1", help="where to listen (default: this machine only)")
    parser.add_argument("--warm", action="store_true", help="compute the first views and the lessons before serving")
    given, for_panel = parser.parse_known_args(arguments[1:])

    from dashboard.commands import warm

    if not given.warm:
        warm.compile_in_background()

    from panel.command import main as panel_main

    import dashboard.page.visit  # noqa: F401  (so that the first visitor does not wait for imports)

    if given.warm:
        warm.compute_first_views_and_lessons()
    gc.freeze()  # Panel collects garbage after each visit, and need not search the libraries for it
    gc.set_threshold(50_000, 5, 10)  # a plot is many small objects, which the usual 700 would search again and again
    origins = [f"--allow-websocket-origin={host}:{given.port}" for host in ("localhost", "127.0.0.1")]
    where = [f"--address={given.address}", f"--port={given.port}", *origins]
    templates = APP.parent / "page" / "templates"
    defaults = ["--liveness", "--check-unused-sessions=2000", "--plugins=dashboard.page.routes"]
    defaults += [f"--basic-login-template={templates / 'login.html'}", f"--logout-template={templates / 'logout.html'}"]
    # A class shares one wireless network. On one machine, compression would only slow the browser's uploads.
    if any(flag.startswith("--allow-websocket-origin") for flag in for_panel):
        defaults.append("--websocket-compression-level=1")
    sys.argv = ["panel", "serve", str(APP), *where, *defaults, *for_panel]
    logging.getLogger("asyncio").addFilter(_is_a_fault)
    signal.signal(signal.SIGTERM, _end_workers)
    panel_main()


def _is_a_fault(record: logging.LogRecord) -> bool:
    """A visitor who closes the page while it is being sent is none."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


def _end_workers(number: int, _: object) -> None:
    """With --num-procs the first process only waits for the others, and would leave them running."""
    for worker in psutil.Process().children():
        worker.terminate()
    sys.exit(128 + number)
