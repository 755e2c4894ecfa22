"""Lessons: plain TOML files, named <study>-<anything>.toml, that a teacher can copy and edit."""

import logging
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import xarray as xr
from pydantic import BaseModel, ConfigDict, Field

from core import STUDIES
from core.paths import ASSETS
from dashboard.views import load_tab


class Step(BaseModel):
    model_config = ConfigDict(extra="forbid")

    idea: str
    predict: str
    view: str
    settings: dict[str, Any] = {}
    outcome: str

    def told(self, result: xr.Dataset) -> str:
        """The outcome, with the live result's numbers in it."""
        scalars = {str(name): array.item() for name, array in result.data_vars.items() if array.ndim == 0}
        try:
            return self.outcome.format_map(scalars)
        except (KeyError, ValueError, IndexError) as error:
            return f"This step's text cannot be filled in ({error}). It can quote: {', '.join(scalars)}."


class Lesson(BaseModel):
    model_config = ConfigDict(extra="forbid")

    study: str
    title: str
    summary: str
    steps: list[Step] = Field(alias="step", min_length=1)


def _read(path: Path) -> Lesson:
    study = next((name for name in STUDIES if path.stem.startswith(f"{name}-")), None)
    if study is None:
        raise ValueError(f"its name must start with one of {', '.join(STUDIES)}, and a hyphen")
    lesson, tab = Lesson(study=study, **tomllib.loads(path.read_text(encoding="utf-8-sig"))), load_tab(study)
    for step in lesson.steps:
        if step.view not in [view.name for view in tab.views]:
            raise ValueError(f"{study} has no view {step.view!r}")
        tab.study.settings(**step.settings)
    return lesson


def load_lessons() -> Mapping[str, Lesson]:
    """The built-in lessons and those in the folder CLIMLENS_LESSONS, by file name. A faulty one is logged."""
    folders = [ASSETS / "lessons", *map(Path, filter(None, [os.environ.get("CLIMLENS_LESSONS")]))]
    lessons = {}
    for path in (path for folder in folders for path in sorted(folder.glob("*.toml"))):
        try:
            lessons[path.stem] = _read(path)
        except (ValueError, TypeError, OSError) as error:
            logging.getLogger(__name__).error("The lesson %s is left out: %s", path.name, error)
    return lessons
