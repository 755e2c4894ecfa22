"""The pattern-scaling tab."""

from collections.abc import Callable

import xarray as xr

from core import pattern_scaling as study
from core.pattern_scaling.settings import METHOD_GROUP, SIMULATION_GROUP
from core.results import Analysis
from core.settings import OWN_DATA_GROUP
from dashboard.tabs.pattern_scaling import beyond, choosing, errors, idealised, local, patterns
from dashboard.views import Sheet, Tab, View

# Every setting outside the folded groups: a view that does not show one has no use for it.
_UNGROUPED = [name for name in study.Settings.model_fields if not study.Settings.control(name).group]
_PAIR = ("data", "predictor", "target", "model")


def _view(
    name: str,
    title: str,
    analysis: Analysis,
    draw: Callable[[xr.Dataset, study.Settings], Sheet],
    controls: tuple[str, ...],
    unused: tuple[str, ...] = (),
) -> View:
    return View(name, title, analysis, draw, controls, (*(s for s in _UNGROUPED if s not in controls), *unused))


TAB = Tab(
    study.STUDY,
    "Pattern scaling",
    "Can one map of warming per global degree stand in for a climate model?",
    [
        _view("errors", "Error maps", study.run, errors.draw_maps, (*_PAIR, "period")),
        _view(
            "idea",
            "The idea",
            study.idealised,
            idealised.draw,
            ("sensitivity", "peak_shift"),
            (METHOD_GROUP, SIMULATION_GROUP, OWN_DATA_GROUP),
        ),
        _view("patterns", "Patterns", study.patterns, patterns.draw, _PAIR),
        _view("time", "Through time", study.run, errors.draw_time, (*_PAIR, "window")),
        _view("matrix", "All pairs", study.matrix, choosing.draw_matrix, (*_PAIR, "window")),
        _view("local", "One place", study.local, local.draw_place, (*_PAIR, "place", "period")),
        _view(
            "peaks",
            "Peak year",
            study.peaks,
            local.draw_peaks,
            ("data", "peak_scenario", "model", "window"),
            ("intercept", "weighting", "smooth"),
        ),
        _view("predictors", "Predictors", study.predictors, choosing.draw_sets, (*_PAIR, "period")),
        _view("remedies", "Remedies", study.remedies, beyond.draw_remedies, (*_PAIR, "remedy", "lag")),
        _view(
            "path",
            "Your path",
            study.warming_path,
            beyond.draw_path,
            ("data", "model", "place", "path"),
            ("relative_to", "baseline"),
        ),
    ],
)
