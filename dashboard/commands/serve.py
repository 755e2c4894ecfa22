"""`climlens serve`: `panel serve` with safe defaults."""

import gc
import sys
from argparse import ArgumentParser
from pathlib import Path

from dashboard.commands.progress import showing_progress

APP = Path(__file__).parent.parent / "app.py"


def main(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.epilog = "Other flags go to `panel serve`, such as --show, --num-procs, --prefix and --basic-auth."
    parser.add_argument("--port", type=int, default=5006)
    parser.add_argument("--address", default="127.0.0.1", help="where to listen (default: this machine only)")
    parser.add_argument("--warm", action="store_true", help="compute the first views and the lessons before serving")
    given, for_panel = parser.parse_known_args(arguments[1:])

    from panel.command import main as panel_main

    import dashboard.page.session  # noqa: F401  (so that the first visitor does not wait for imports)

    if given.warm:
        _warm_up()
    gc.freeze()  # Panel collects garbage after each visit, and need not search the libraries for it
    origins = [f"--allow-websocket-origin={host}:{given.port}" for host in ("localhost", "127.0.0.1")]
    where = [f"--address={given.address}", f"--port={given.port}", *origins]
    login = APP.parent / "page" / "templates" / "login.html"
    defaults = ["--liveness", "--check-unused-sessions=2000", f"--basic-login-template={login}"]
    # A class shares one wireless network. On one machine, compression would only slow the browser's uploads.
    if any(flag.startswith("--allow-websocket-origin") for flag in for_panel):
        defaults.append("--websocket-compression-level=1")
    sys.argv = ["panel", "serve", str(APP), *where, *defaults, *for_panel]
    panel_main()


def _warm_up() -> None:
    from dashboard.page.answers import answer
    from dashboard.page.desk import Desk
    from dashboard.page.visit import LESSONS, TABS

    pages: list[tuple[str, str, dict[str, object]]] = [(name, tab.views[0].name, {}) for name, tab in TABS.items()]
    pages += [(lesson.study, step.view, step.settings) for lesson in LESSONS.values() for step in lesson.steps]
    with showing_progress():
        for name, view, settings in pages:
            desk = Desk(TABS[name])
            desk.load(settings)
            desk.open(view)
            answer(desk.request(), lambda _: None)
