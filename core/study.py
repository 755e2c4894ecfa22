"""What a study tells the command line and the dashboard about itself."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from core.claims import Claim
from core.files import Files
from core.results import Analysis
from core.settings import Settings


@dataclass(frozen=True)
class Input:
    """A place for the user's files: a flag, an upload box and a keyword of `Files`."""

    name: str
    title: str
    help: str
    example: Callable[[], Mapping[str, bytes]]  # file name -> content; the examples of one study work together
    many: bool = False
    positional: bool = False  # given without a flag
    alongside: bool = False  # used with any data set, and not only with data="yours"


@dataclass(frozen=True)
class Reading:
    """What was understood of one file, shown before a run."""

    file: str
    facts: Sequence[str]  # rows, years, units
    roles: Mapping[str, str] = field(default_factory=dict)  # column -> what it is taken for
    left_out: Sequence[str] = ()  # each with its reason


@dataclass(frozen=True)
class Options:
    """What the chosen data allows, for the controls that depend on it."""

    choices: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # setting -> value -> label
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # narrower than the declared ones
    automatic: Mapping[str, Any] = field(default_factory=dict)  # what None stands for


@dataclass(frozen=True)
class Study:
    name: str
    citation: str
    settings: type[Settings]
    built_in: Mapping[str, Any]  # the changes to the defaults that need no download
    packaged: Sequence[str]  # the files of assets/data that it uses, for the credits
    analyses: Sequence[Analysis]  # the first is `run`, the paper's central experiment
    presets: Mapping[str, Mapping[str, Any]]  # name of an experiment -> its changes to the settings
    options: Callable[[Any, Files], Options]  # quick, and safe on any valid settings
    inputs: Sequence[Input]
    readings: Callable[[Any, Files], Sequence[Reading]]  # works on however few of the inputs are filled so far
    claims: Sequence[Claim]

    @property
    def module(self) -> str:
        return self.name.replace("-", "_")


def load_study(name: str) -> Study:
    return importlib.import_module(f"core.{name.replace('-', '_')}").STUDY
