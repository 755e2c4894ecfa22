"""Every control of every view, in a real browser: from the change to the repainted figure."""

import statistics
import sys
from collections.abc import Iterator
from typing import Any

import psutil
from playwright.sync_api import Page

from benchmarks.browser import SETTLED, Server, chromium, serving, settle
from benchmarks.timing import Row, Timing
from dashboard.page.visit import TABS

_MOVE = """([name, value]) => {
  const field = document.querySelector(`#sidebar .field[data-name="${name}"]`)
  const inputs = [...field.querySelectorAll("input, select")]
  const form = field.dataset.form
  inputs.forEach((input, i) => {
    if (input.type == "checkbox") input.checked = form == "switch" ? value : value.includes(input.value)
    else input.value = form == "span" ? value[i] : value
  })
  inputs[0].dispatchEvent(new Event(form == "slider" ? "input" : "change", {bubbles: true}))
}"""
_READ = """(name) => {
  const field = document.querySelector(`#sidebar .field[data-name="${name}"]`)
  const inputs = [...field.querySelectorAll("input, select")], [first] = inputs
  const [low, high, step, now] = [first.min, first.max, first.step, first.value].map(Number)
  const values = (first.options ? [...first.options] : inputs).map((one) => one.value)
  const on = inputs.filter((input) => input.checked).map((input) => input.value)
  const other = values.find((value) => !on.includes(value) && (!first.options || value != first.value))
  const [start, end] = values.map(Number), nudged = now + step <= high ? now + step : now - step
  return {
    switch: {now: first.checked, near: !first.checked, ends: [true, false]},
    switches: {now: on, near: other ? [...on, other] : on.slice(1), ends: [[], values]},
    select: {now: first.value, near: other ?? first.value, ends: [values[0], values.at(-1)]},
    slider: {now, near: nudged, ends: [low, high]},
    number: {now, near: step || Number.isInteger(now) ? now + 1 : now * 1.5, ends: [low, high]},
    span: {now: [start, end], near: [start + 1, end], ends: [[low, low], [low, high]]},
    text: {now: first.value, near: first.value, ends: [""]},
  }[field.dataset.form]
}"""
_TIMED_MOVE = f"""async (change) => {{
  const start = performance.now(), frame = () => new Promise(requestAnimationFrame)
  ;({_MOVE})(change)
  do await frame(); while (!({SETTLED})())
  return (performance.now() - start) / 1000
}}"""


def move(page: Page, setting: str, value: Any) -> None:
    page.evaluate(_MOVE, [setting, value])


def timed_move(page: Page, setting: str, value: Any) -> float:
    """Seconds from the change until the figures are repainted."""
    return page.evaluate(_TIMED_MOVE, [setting, value])


def extremes(page: Page, setting: str) -> list[Any]:
    return page.evaluate(_READ, setting)["ends"]


def _server_cpu(server: Server) -> float:
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


def _first_figures(server: Server, browser: Any) -> Iterator[Row]:
    for name, tab in TABS.items():
        visits = []
        for _ in range(3):
            page, cpu = browser.new_page(viewport={"width": 1366, "height": 768}), _server_cpu(server)
            page.goto(f"{server.url}?tab={name}", wait_until="commit")
            settle(page)
            visits.append((page.evaluate("performance.now()") / 1000, _server_cpu(server) - cpu))
            page.close()
        yield Row(
            f"A new visitor's first figure: {tab.title}",
            Timing(*map(statistics.median, zip(*visits, strict=True))),
            1.5,
        )


def _reset(page: Page) -> None:
    page.evaluate("document.getElementById('reset').click()")
    settle(page, 600)


def _controls(server: Server, page: Page, name: str, received: list[int]) -> Iterator[dict[str, Any]]:
    """Each control is nudged from the paper's settings twice: first to be computed, then to be found in the cache."""
    for view in TABS[name].views:
        page.goto(f"{server.url}?tab={name}&view={view.name}")
        settle(page, 600)
        for setting in page.locator("#sidebar .field[data-name]").evaluate_all(
            "(all) => all.map((one) => one.dataset.name)"
        ):
            if setting == "data" or not page.locator(f"#sidebar .field[data-name={setting}]").count():
                continue
            values = page.evaluate(_READ, setting)
            if values["near"] == values["now"]:
                continue
            fresh = timed_move(page, setting, values["near"])
            _reset(page)
            cpu, size = _server_cpu(server), sum(received)
            cached = timed_move(page, setting, values["near"])
            cost = {"cpu": _server_cpu(server) - cpu, "bytes": sum(received) - size}
            _reset(page)
            yield {"where": f"{view.title}, {setting}", "fresh": fresh, "cached": cached} | cost


def rows() -> Iterator[Row]:
    with serving("--warm") as server, chromium() as browser:
        yield from _first_figures(server, browser)
        page, received = browser.new_page(viewport={"width": 1366, "height": 768}), []
        page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(len(frame))))
        for name, tab in TABS.items():
            moves = []
            for one in _controls(server, page, name, received):
                moves.append(one)
                print(name, one, file=sys.stderr, flush=True)

            def middle(key: str, moves: list[dict[str, Any]] = moves) -> float:
                return statistics.median(one[key] for one in moves)

            def worst(key: str, moves: list[dict[str, Any]] = moves) -> str:
                one = max(moves, key=lambda one: one[key])
                return f"slowest {one[key]:.2f} s ({one['where']})"

            sizes = f"{middle('bytes') / 1000:.0f} kB (largest {max(one['bytes'] for one in moves) / 1000:.0f})"
            work = f"{tab.title}, median of {len(moves)} controls in all views"
            yield Row(
                f"Repaint, cached: {work}",
                Timing(middle("cached"), middle("cpu")),
                0.25,
                note=f"{sizes}; {worst('cached')}",
            )
            yield Row(f"Repaint, computed: {work}", Timing(middle("fresh"), float("nan")), note=worst("fresh"))
