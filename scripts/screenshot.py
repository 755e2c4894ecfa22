"""Photograph views: python scripts/screenshot.py 'tab=pollen&variable=alpha' a.png [QUERY FILE ...]"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks.browser import chromium, serving, settle

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("pairs", nargs="+", metavar="QUERY FILE")
parser.add_argument("--size", default="1366x768")
parser.add_argument("--dark", action="store_true")
parser.add_argument("--whole", action="store_true", help="the whole page, and not only the first screen")
given = parser.parse_args()
width, height = map(int, given.size.split("x"))

with serving() as server, chromium() as browser:
    page = browser.new_page(viewport={"width": width, "height": height}, color_scheme="dark" if given.dark else "light")
    page.on("pageerror", lambda error: print("In the browser:", error.stack))
    page.on("console", lambda message: message.type == "error" and print("In the browser:", message.text))
    try:
        for query, path in zip(given.pairs[::2], given.pairs[1::2], strict=True):
            page.goto(f"{server.url}?{query}")
            settle(page, 120)
            page.wait_for_timeout(200)
            page.screenshot(path=path, full_page=given.whole)
    finally:
        print(*server.complaints())
