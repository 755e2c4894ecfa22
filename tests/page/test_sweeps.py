"""Every view, every pair of views, every control and every lesson. `pytest -m sweep` runs these."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise

import panel as pn
import pytest
from playwright.sync_api import expect

from benchmarks import hands
from benchmarks.browser import ALERTS, PLOTTED
from benchmarks.hands import open_view, press
from core.errors import MissingData
from core.files import File
from dashboard import explore
from dashboard.page.runner import UNEXPECTED
from dashboard.page.visit import LESSONS, TABS
from dashboard.page.widgets import Field

pytestmark = pytest.mark.sweep
every_tab = pytest.mark.parametrize("name", TABS)
PATIENCE_SECONDS = 0.3  # the far end of some controls is a minute's work, of which it is enough to see the start


def through_every_pair(count):
    """A walk that goes from each number to each other once."""
    for first in range(count - 1):
        yield first
        for other in range(first + 2, count):
            yield from (other, first)
    yield from range(count - 1, -1, -1)


@pytest.mark.downloads
@pytest.mark.browser
@every_tab
def test_the_views_that_no_lesson_opens_draw_on_real_data_and_leave_nothing_behind(name, real_server, visit):
    taught = {step.view for lesson in LESSONS.values() if lesson.study == name for step in lesson.steps}
    page, views, seen = visit(real_server, f"tab={name}"), TABS[name].views, {}
    for view in [views[0], *(view for view in views if view.name not in taught), views[0]]:
        open_view(page, view)
        assert not page.locator(ALERTS).all_inner_texts()
        plotted = page.evaluate(PLOTTED)
        assert plotted and plotted == seen.setdefault(view.name, plotted), view.name


@every_tab
def test_in_one_visit_every_view_shows_the_same_after_every_other(name):
    """No plot outlasts its view, so this needs no browser."""
    views, seen = TABS[name].views, {}
    explorer, walk = explore(name, **TABS[name].study.built_in), list(through_every_pair(len(views)))
    assert len(set(pairwise(walk))) == len(views) * (len(views) - 1)
    for view in (views[at] for at in walk):
        explorer.update(view=view.name)
        assert explorer.drawing or explorer.state.problem[0] is MissingData
        page = pn.panel(explorer)
        shown = [
            [str(pane.object) for pane in page.select(pn.pane.HTML)],
            [pane.object[()].keys() for pane in page.select(pn.pane.HoloViews)],
            [(widget.label, widget.css_classes) for widget in page.select(pn.widgets.Widget)],
        ]
        assert shown == seen.setdefault(view.name, shown), view.name


@pytest.mark.browser
@pytest.mark.downloads
@every_tab
def test_every_lesson_can_be_walked_on_real_data(name, real_server, visit):
    page = visit(real_server, "tab=lessons")
    for key, lesson in LESSONS.items():
        if lesson.study == name:
            hands.follow(page, f"?lesson={key}&step=1")
            for number, step in enumerate(lesson.steps, 1):
                assert page.url.endswith(f"lesson={key}&step={number}")
                expect(page.locator(".lesson-text")).to_contain_text(step.predict)
                press(page, "Show me")
                told = page.locator(".outcome").inner_text()
                assert " ".join(step.outcome.split("{")[0].split()) in " ".join(told.split())
                assert not re.search(r"cannot be filled in|\bnan\b|follows yours", told)
                assert page.locator(".figure").count() and not page.locator(".message, .reason").count()
                press(page, "Next step" if number < len(lesson.steps) else "Finish")
            assert "lesson=" not in page.url


def ends_of(widget, bounds):
    match widget:
        case pn.widgets.Checkbox():
            return [True, False]
        case pn.widgets.CheckBoxGroup():
            return [[], widget.values]
        case pn.widgets.Select():
            return [widget.values[0], widget.values[-1]]
        case pn.widgets.IntSlider() | pn.widgets.FloatSlider():
            return [widget.start, widget.end]
        case pn.widgets.IntInput():
            return list(map(int, bounds))
        case pn.widgets.TextInput() if bounds:
            return [*map(str, bounds), ""]
    return ["", "nonsense"]


@every_tab
def test_every_control_reaches_both_ends(name):
    """A control is moved in the first view that leads with it, or else in the first that has it at all.

    A fault would be logged, which fails any test."""
    tab, moved = TABS[name], set(TABS[name].reading_names)
    settings, leading = tab.study.settings, {setting for view in tab.views for setting in view.controls}

    async def answered(explorer):
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                while explorer.runner.busy:
                    await asyncio.sleep(0.005)

    async def scene():
        explorer = explore(name, **tab.study.built_in)
        for slot in tab.study.inputs:  # some controls appear only with the user's files
            if not slot.alongside:
                explorer.state.put(slot, [File(*item) for item in slot.example().items()])
        for view in tab.views:
            for setting, needed in hands.controls_of(tab, view, settings(**tab.study.built_in)):
                if setting not in moved and (setting in view.controls or setting not in leading):
                    moved.add(setting)
                    explorer.load(tab.study.built_in | needed, view.name, "")
                    await answered(explorer)
                    field = Field(explorer.state, setting, lambda key, value: explorer.change(**{key: value}))
                    field.show()
                    for value in ends_of(field.widgets[0], settings.control(setting).bounds):
                        for widget in field.widgets[: 1 + (field.form == "span")]:
                            widget.value = value
                        await answered(explorer)
                        if field.form == "slider" and getattr(explorer.settings, setting) is not None:
                            assert field.show() and widget.value == pytest.approx(getattr(explorer.settings, setting))
                        assert UNEXPECTED not in str(explorer.state.problem), (setting, value)
        explorer.stop()

    with ThreadPoolExecutor(1) as thread:  # Playwright may have an event loop running in this one
        thread.submit(asyncio.run, scene()).result()
    assert moved == settings.model_fields.keys()
