"""Working the page's controls as a visitor does, for the tests and the benchmarks."""

from collections.abc import Iterator, Mapping
from typing import Any

from playwright.sync_api import Page, TimeoutError

from benchmarks.browser import SETTLED, settle
from core.settings import Settings
from dashboard.views import Tab, View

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
    span: {now: [start, end], near: end ? [start + 1, end] : [1915, 1985], ends: [[low, low], [low, high]]},
    text: {now: first.value, near: first.value, ends: [""]},
  }[field.dataset.form]
}"""
_TIMED_MOVE = f"""async ([change, patience]) => {{
  const start = performance.now(), frame = () => new Promise(requestAnimationFrame)
  const seconds = () => (performance.now() - start) / 1000
  ;({_MOVE})(change)
  do await frame(); while (!({SETTLED})() && seconds() < patience)
  await frame() // by which the canvas has reached the screen
  return seconds()
}}"""
_TYPED = {"added": "10:10", "removed": "N01", "path": "2020:1.2,2100:3", "not_taxa": "taxon0", "also_taxa": "taxon0"}


def shows(page: Page, setting: str) -> bool:
    return bool(page.locator(f"#sidebar .field[data-name={setting}]").count())


def move(page: Page, setting: str, value: Any) -> None:
    page.evaluate(_MOVE, [setting, value])


def timed_move(page: Page, setting: str, value: Any, patience: float = 600) -> float:
    """Seconds from the change until the figures are repainted, or until patience runs out."""
    return page.evaluate(_TIMED_MOVE, [[setting, value], patience])


def extremes(page: Page, setting: str) -> list[Any]:
    return page.evaluate(_READ, setting)["ends"]


def nudged(page: Page, setting: str) -> Any:
    """A value next to the present one; None if the control offers no other."""
    values = page.evaluate(_READ, setting)
    return _TYPED.get(setting) if values["near"] == values["now"] else values["near"]


def settle_or_cancel(page: Page, patience: float) -> None:
    while True:
        try:
            return settle(page, patience)
        except TimeoutError:
            page.evaluate("document.querySelector('[data-do=cancel]')?.click()")


def start_from(page: Page, changes: Mapping[str, Any], patience: float) -> None:
    """Return to the paper's settings, and make these changes."""
    page.evaluate("document.getElementById('reset').click()")
    settle_or_cancel(page, patience)
    for setting, value in changes.items():
        if shows(page, setting):
            move(page, setting, value)
            settle_or_cancel(page, patience)


def upload(page: Page, selector: str, files: Any) -> None:
    page.locator(selector).set_input_files(files)
    page.wait_for_function("!document.documentElement.dataset.uploading", timeout=300_000)


def controls_of(tab: Tab, view: View, settings: Settings) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each setting of the view, with the changes to others that make its control appear."""
    for name, _ in settings:
        when = settings.control(name).when
        needed = {other: values[0] for other, values in when.items() if getattr(settings, other) not in values}
        if tab.uses(view, settings.replace(**needed), name):
            yield name, needed
