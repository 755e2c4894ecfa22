"""What a tab declares. The page, its widgets, links, downloads and threads are all built from this."""

import functools
import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import xarray as xr

from core.errors import ClimLensError
from core.results import Analysis
from core.settings import Settings
from core.study import Study
from dashboard.plots.figure import Figure

PAPER, FURTHER, OWN_WORK = GROUPS = "The paper", "Going further", "Your own work"  # the headings of a tab's views


@dataclass(frozen=True)
class Sheet:
    """All that a view shows of one result."""

    finding: str  # one sentence of plain text, computed from the result
    numbers: Sequence[str]  # three or four of the result's scalars
    figures: Sequence[Figure]


@dataclass(frozen=True)
class View:
    name: str  # in links
    title: str  # a word or two
    analysis: Analysis
    draw: Callable[[xr.Dataset, Any], Sheet]  # from the result and the settings; quick, and free of science
    controls: Sequence[str]  # the five or so settings that matter here
    # A control that would do nothing is hidden. This says, for a setting or a whole group, whether its control shows
    # here: yes, no, or by a test of the settings. Others show unless the tab lists them as occasional.
    shows: Mapping[str, bool | Callable[[Any], bool]] = field(default_factory=dict)
    group: str = PAPER
    question: str = field(kw_only=True)  # what the view answers, in a line


@dataclass(frozen=True)
class Bundle:
    """What a paper needs, as one download."""

    view: str  # the one that offers it
    tables: Mapping[str, str]  # a file's name -> the view whose main table it holds
    figures: Mapping[str, str]  # a file's name -> a variable; the first figure of those views that draws it
    text: Analysis  # whose scalars are the sections of methods.txt


@dataclass(frozen=True)
class Tab:
    study: Study
    title: str
    question: str
    views: Sequence[View]
    occasional: Sequence[str]  # settings, or whole groups, that only the views that name them use
    player: str = ""  # a slider that gets a play button
    bundle: Bundle | None = None

    @property
    def reading_names(self) -> list[str]:
        """The settings that say how tables are read. They belong to the page for files, and outlast a reset."""
        return [name for name in ("columns", "sheets") if name in self.study.settings.model_fields]

    def heading(self, view: View | None) -> str:
        """A newcomer meets the first view, under the question of the whole study."""
        return view.question if view and view is not self.views[0] else self.question

    def views_of(self, analysis: str, named: str | None = None) -> list[View]:
        """The views that draw an analysis, or the one of them that is `named`."""
        views = [view for view in self.views if view.analysis.__name__ == analysis]
        if chosen := [view for view in views if named in (None, view.name)]:
            return chosen
        others = f"; its views are {', '.join(view.name for view in views)}" if views else ""
        raise ClimLensError(f"No view{f' called {named}' if named else ''} draws the analysis '{analysis}'{others}.")

    def uses(self, view: View, settings: Settings, name: str) -> bool:
        """Whether the setting's control can change what the view now shows."""
        usual = {other: other in view.controls for other in self.occasional}
        rules = [(usual | dict(view.shows)).get(key, True) for key in (name, settings.control(name).group)]
        return settings.applies(name) and all(rule(settings) if callable(rule) else rule for rule in rules)


@functools.cache
def load_tab(study: str) -> Tab:
    return importlib.import_module(f"dashboard.tabs.{study.replace('-', '_')}").TAB
