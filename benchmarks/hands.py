"""Working the page's controls as a visitor does, for the tests and the benchmarks."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from playwright.sync_api import Locator, Page, TimeoutError, expect

from benchmarks.browser import SETTLED, paints, settle, settling
from core.settings import Settings
from dashboard.page.links import as_query
from dashboard.page.sidebar import OTHER_GROUP
from dashboard.views import Tab, View

# The Bokeh models of a setting's widgets. Setting a model's value is what its widget does when it is moved.
_WIDGETS = """const {model} = [...Bokeh.index.all_views()].find((view) => view.el == field)
  const form = model.css_classes.find((name) => name.endsWith("-field")).replace("-field", "")
  const widgets = (model.children ?? [model])
    .filter((one) => one.css_classes.some((name) => /^(input|slider|switch)$/.test(name)))
  const [first] = widgets"""
_MOVE = f"""(field, value) => {{
  {_WIDGETS}
  const before = JSON.stringify(widgets.map((one) => one.value ?? one.active))
  if (form == "span") widgets.forEach((one, i) => one.value = value[i])
  else if (form == "bool") first.active = value
  else if (form == "switches")
    first.active = value.map((one) => typeof one == "number" ? one : first.labels.indexOf(one))
  else first.value = value
  return before != JSON.stringify(widgets.map((one) => one.value ?? one.active))
}}"""
_READ = f"""(field) => {{
  {_WIDGETS}
  const now = first.value, values = first.options?.map((one) => one[0] ?? one) ?? first.labels?.map((_, i) => i)
  switch (form) {{
    case "bool": return {{now: first.active, near: !first.active}}
    case "switches": {{
      const on = first.active, other = values.find((one) => !on.includes(one))
      return {{now: on, near: other === undefined ? on.slice(1) : [...on, other]}}
    }}
    case "select": return {{now, near: values.find((one) => one != now) ?? now}}
    case "slider":
      return {{now, near: now + first.step <= first.end ? now + first.step : now - first.step}}
    case "number": return {{now, near: now + 1}}
    case "decimal": return {{now, near: now && String(now * 1.5)}}
    case "span": return {{
      now: [now, widgets[1].value], near: now ? [now + 1, widgets[1].value] : [1915, 1985]}}
  }}
  return {{now, near: now}}
}}"""
# Seconds from an action, if it does anything, until the figures on the screen are repainted.
_TIMED = f"""async (action, patience) => {{
  const paints = +document.documentElement.dataset.paints, frame = () => new Promise(requestAnimationFrame)
  const start = performance.now(), seconds = () => (performance.now() - start) / 1000
  if (action() === false) return 0
  do await frame(); while (!({SETTLED})(paints, true) && seconds() < patience)
  await frame() // by which the canvas has reached the screen
  return seconds()
}}"""
_TYPED = {"added": "10:10", "removed": "GOA", "path": "2020:1.2,2100:3", "not_taxa": "taxon0", "also_taxa": "taxon0"}


def control(page: Page, name: str, role: str = "button") -> Locator:
    if role == "tab":  # the role itself arrives a moment after the page
        return page.locator(".bk-tab").get_by_text(name, exact=True)
    return page.get_by_role(role, name=name, exact=True).and_(page.locator(":not(.fold *)")).first


def press(page: Page, name: str, role: str = "button", seconds: float = 120) -> None:
    with settling(page, seconds):
        control(page, name, role).click()


def _view_button(page: Page, view: View) -> Locator:
    return page.locator(".views:visible").get_by_role("button", name=view.title, exact=True)


def open_view(page: Page, view: View, seconds: float = 120) -> None:
    button = _view_button(page, view)
    if "bk-active" not in (button.get_attribute("class") or ""):
        before = paints(page)
        button.dispatch_event("click")
        settle_or_cancel(page, seconds, before)


def field(page: Page, setting: str) -> Locator:
    return page.locator(f".sidebar:visible .set-{setting}")


def reveal(page: Page, settings: type[Settings], setting: str) -> bool:
    """Unfold a setting's group if need be. False if the view has no control for it."""
    group = settings.control(setting).group or OTHER_GROUP
    fold = page.locator(".sidebar:visible .fold button:not(.bk-active)").get_by_text(group, exact=True)
    if not field(page, setting).count() and fold.count():
        before = paints(page)
        fold.click()
        settle(page, since=before, on_screen=True)
    return bool(field(page, setting).count())


def move(page: Page, setting: str, value: Any, patience: float = 120) -> None:
    """Switches go by their labels or positions."""
    before = paints(page)
    if field(page, setting).evaluate(_MOVE, value):
        settle_or_cancel(page, patience, before)


def timed_move(page: Page, setting: str, value: Any, patience: float = 600) -> float:
    """Seconds from the change until the figures on the screen are repainted, or until patience runs out."""
    script = f"(field, [value, patience]) => ({_TIMED})(() => ({_MOVE})(field, value), patience)"
    return field(page, setting).evaluate(script, [value, patience])


def timed_opening(page: Page, view: View) -> float:
    return _view_button(page, view).evaluate(f"(button) => ({_TIMED})(() => button.click(), 600)")


def nudged(page: Page, setting: str) -> Any:
    """A value next to the present one; None if the control offers no other."""
    values = field(page, setting).evaluate(_READ)
    return _TYPED.get(setting) if values["near"] == values["now"] else values["near"]


def settle_or_cancel(page: Page, patience: float, since: int = 0) -> None:
    for _ in range(int(100 / patience) + 1):
        try:
            return settle(page, patience, since)
        except TimeoutError:
            page.locator(".progress button").evaluate_all("(buttons) => buttons.forEach((one) => one.click())")
    raise AssertionError("The page never answered.")


def follow(page: Page, query: str, patience: float = 120) -> None:
    """Go to a link within this visit, as Back and Forward do."""
    before = paints(page)
    page.evaluate("(query) => { history.replaceState(null, '', query); dispatchEvent(new Event('popstate')) }", query)
    settle_or_cancel(page, patience, before)


def start_from(page: Page, tab: Tab, view: View, changes: Mapping[str, Any], patience: float) -> None:
    """The view with the paper's settings, and these changes."""
    settings = tab.study.settings(**changes)
    texts = {name: settings.text(name) for name in changes}
    follow(page, as_query(tab=tab.study.name, view=view.name, **texts), patience)


def upload(page: Page, slot: str, files: Mapping[str, bytes] | list[Path]) -> None:
    """On the page 'Your data'."""
    given: Any = files
    if isinstance(files, Mapping):
        given = [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files.items()]
    card = page.locator(f".slot-{slot}:visible")
    with settling(page, 600):
        card.locator("input[type=file]").set_input_files(given)
        card.locator(".filepond--item").first.wait_for(state="attached")
        expect(card.locator(".filepond--item:visible")).to_have_count(0, timeout=300_000)


def download(page: Page, name: str) -> tuple[str, bytes]:
    with page.expect_download(timeout=120_000) as started:
        control(page, name).click()
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()


def controls_of(tab: Tab, view: View, settings: Settings) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each setting of the view, with the changes to others that make its control appear."""
    for name, _ in settings:
        when = settings.control(name).when
        needed = {other: values[0] for other, values in when.items() if getattr(settings, other) not in values}
        if name not in tab.reading_names and tab.uses(view, settings.replace(**needed), name):
            yield name, needed
