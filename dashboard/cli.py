"""`climlens`: the dashboard, and the same experiments without a browser."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from core import STUDIES, __version__
from core.errors import ClimLensError

COMMANDS = {
    "serve": "Serve the dashboard (what plain `climlens` does, opening a browser too)",
    **STUDIES,
    "check": "List each paper's claims beside ours, with a verdict",
    "data": "List or fetch the downloads",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["serve", "--show"]
    parser = argparse.ArgumentParser(prog="climlens", description="Four climate papers, live.")
    parser.add_argument("--version", action="version", version=f"ClimLens {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparsers.add_parser(name, help=summary)
    name = parser.parse_args(arguments[:1]).command
    command = importlib.import_module(f"dashboard.commands.{'experiment' if name in STUDIES else name}")
    try:
        command.main(
            argparse.ArgumentParser(prog=f"climlens {name}", description=COMMANDS[name], allow_abbrev=False),
            arguments,
        )
        sys.stdout.flush()
    except ClimLensError as error:
        print(f"climlens: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
