"""`climlens check`: the scorecard."""

import json
from argparse import ArgumentParser
from collections import Counter

from core import STUDIES
from core.scorecard import scorecard
from dashboard.commands.progress import showing_progress


def main(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.add_argument("--study", choices=list(STUDIES), help="check one paper alone")
    parser.add_argument("--json", action="store_true", help="print a JSON list")
    given = parser.parse_args(arguments[1:])
    with showing_progress():
        rows = list(scorecard([given.study] if given.study else STUDIES))
    if given.json:
        print(json.dumps(rows, indent=2))
        return
    for row in rows:
        print(f"{row['study']}: {row['claim']}")
        for key in ("paper", "ours", "criterion", "data", "verdict"):
            print(f"  {key:<11}{row[key] or '–'}")
    print("; ".join(f"{count} {verdict}" for verdict, count in Counter(row["verdict"] for row in rows).items()))
