"""`climlens serve`: `panel serve` with safe defaults."""

import sys
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path

from core import STUDIES
from core.errors import ClimLensError
from dashboard.commands.progress import showing_progress
from dashboard.views import load_tab

APP = Path(__file__).parent.parent / "app.py"


def main(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.epilog = "Other flags go to `panel serve`, such as --show, --num-procs, --prefix and --basic-auth."
    parser.add_argument("--port", type=int, default=5006)
    parser.add_argument("--address", default="127.0.0.1", help="where to listen (default: this machine only)")
    parser.add_argument("--warm", action="store_true", help="compile and compute each tab's first view before serving")
    given, for_panel = parser.parse_known_args(arguments[1:])

    from panel.command import main as panel_main

    import dashboard.page.session  # noqa: F401  (so that the first visitor does not wait for imports)

    if given.warm:
        _warm_up()
    origins = [f"--allow-websocket-origin={host}:{given.port}" for host in ("localhost", "127.0.0.1")]
    where = [f"--address={given.address}", f"--port={given.port}", *origins]
    sys.argv = ["panel", "serve", str(APP), *where, "--liveness", "--check-unused-sessions=2000", *for_panel]
    panel_main()


def _warm_up() -> None:
    with showing_progress():
        for tab in map(load_tab, STUDIES):
            for settings in (tab.study.settings(), tab.study.settings(**tab.study.built_in)):
                with suppress(ClimLensError):
                    tab.views[0].draw(tab.views[0].analysis(settings), settings)
