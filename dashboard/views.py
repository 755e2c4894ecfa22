"""What a tab declares. The page, its widgets, links, downloads and threads are all built from this."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import xarray as xr

from core.results import Analysis
from core.study import Study
from dashboard.plots.chart import Figure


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
    unused: Sequence[str] = ()  # settings, or whole groups, that have no effect here and are hidden


@dataclass(frozen=True)
class Tab:
    study: Study
    title: str
    question: str
    views: Sequence[View]
    player: str = ""  # a slider that gets a play button


def load_tab(study: str) -> Tab:
    return importlib.import_module(f"dashboard.tabs.{study.replace('-', '_')}").TAB
