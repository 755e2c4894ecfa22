"""From a request to its result. This runs in a thread, and touches no visitor's state."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import xarray as xr

from core.data.tables import ColumnRoles
from core.errors import ClimLensError, MissingData, SettingError
from core.files import Files
from core.runtime.cache import storing_in
from core.runtime.jobs import current_job
from core.settings import Settings
from core.study import Options, Reading, Study
from dashboard.views import View

FITTING_ROUNDS = 3  # one setting's move can change what the others allow


@dataclass(frozen=True, eq=False)
class Run:
    """A view's result, with all that is needed to draw it, export it and compute it again."""

    view: View
    settings: Settings
    files: Files
    result: xr.Dataset
    provisional: bool = False


@dataclass(frozen=True, eq=False)
class Request:
    study: Study
    view: View | None  # None asks only for the options, and for what was understood of the files
    chosen: Settings
    files: Files
    may_fall_back: bool = False  # no data set was asked for, so built-in data may stand in
    may_skip: frozenset[str] = frozenset()  # fields of a link: not moved to suit the data, but dropped if they fail


@dataclass(frozen=True)
class Answer:
    chosen: Settings  # the request's, less any that were skipped
    settings: Settings  # those, moved to what the data allows
    options: Options = field(default_factory=Options)
    notices: Sequence[str] = ()
    run: Run | None = None
    readings: Sequence[Reading] = ()
    columns: Mapping[str, Sequence[ColumnRoles]] = field(default_factory=dict)  # by input
    fell_back: str = ""  # why built-in data stands in
    # The kind and the text, since the exception's traceback would hold on to the data.
    problem: tuple[type[ClimLensError], str] | None = None


def answer(request: Request, publish: Callable[[Answer], None], **so_far: Any) -> Answer:
    study, chosen, files, view = request.study, request.chosen, request.files, request.view
    known = Answer(chosen, chosen, **so_far)
    try:
        with storing_in(files.store):
            for _ in range(FITTING_ROUNDS):
                known = replace(known, options=study.options(known.settings, files))
                fitted = _fitted(chosen, known.options, request.may_skip)
                if dict(fitted) == dict(known.settings):
                    break
                known = replace(known, settings=fitted)
            publish(known)
            settings = known.settings
            if view is None:
                # First, since they are how a visitor mends what the readings refuse.
                given = (slot for slot in study.inputs if slot.name in files)
                known = replace(known, columns={s.name: s.columns(settings, files) for s in given if s.columns})
                return replace(known, readings=study.readings(settings, files) if files else ())
            if job := current_job():
                job.on_preview = lambda draft: publish(replace(known, run=Run(view, settings, files, draft, True)))
            run = Run(view, settings, files, view.analysis(settings, files))
            options = study.options(settings, files) if known.options.incomplete else known.options
            return replace(known, run=run, options=options)
    except ClimLensError as error:
        if isinstance(error, MissingData) and request.may_fall_back:
            with suppress(SettingError):
                retry = replace(request, chosen=chosen.replace(**study.built_in), may_fall_back=False)
                if dict(retry.chosen) != dict(chosen):
                    return answer(retry, publish, **so_far | {"fell_back": str(error)})
        if isinstance(error, SettingError) and error.name in request.may_skip:
            usual = chosen.replace(**{error.name: type(chosen).model_fields[error.name].default})
            retry = replace(request, chosen=usual, may_skip=request.may_skip - {error.name})
            return answer(retry, publish, **so_far | {"notices": [*known.notices, f"Skipped. {error}"]})
        return replace(known, problem=(type(error), str(error)))


def _fitted(chosen: Settings, options: Options, left_alone: frozenset[str]) -> Settings:
    """Move each setting that the data does not allow to one that it does."""
    fields = type(chosen).model_fields
    allowed = {
        name: _among(getattr(chosen, name), choices, fields[name].default)
        for name, choices in options.choices.items()
        if choices and getattr(chosen, name) and not chosen.control(name).typed
    } | {
        name: _within(getattr(chosen, name), *bounds)
        for name, bounds in options.bounds.items()
        if getattr(chosen, name) is not None
    }
    moved = {
        name: value
        for name, value in allowed.items()
        if name not in left_alone and chosen.applies(name) and value != getattr(chosen, name)
    }
    return chosen.replace_valid(moved)[0] if moved else chosen


def _among(value: Any, choices: Mapping[str, str], default: Any) -> Any:
    first = next(iter(choices))
    if not isinstance(value, tuple):
        return value if value in choices else default if not default or default in choices else first
    kept, usual = (tuple(item for item in items if item in choices) for items in (value, default or ()))
    return kept or usual or (default and (first,))


def _within(value: Any, low: float, high: float) -> Any:
    if not isinstance(value, tuple):
        return min(max(value, low), high)
    return (max(value[0], low), min(value[1], high)) if value[0] <= high and value[1] >= low else (low, high)
