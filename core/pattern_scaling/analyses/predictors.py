"""Which scenarios to fit on (Fig. 9)."""

import numpy as np
import xarray as xr

from core.arrays import FloatArray
from core.files import Files
from core.pattern_scaling.analyses.experiment import Experiment, Model
from core.pattern_scaling.analyses.parts import describe, mapped, scope, years_name
from core.pattern_scaling.data.ensemble import nominal_forcing, scenario_label
from core.pattern_scaling.methods.errors import error_maps, error_sizes
from core.pattern_scaling.settings import Settings
from core.results import analysis, flag, variable
from core.stats.averages import mean_and_spread

STRATEGIES = {
    "envelope": "the weakest and the strongest scenario together",
    "furthest": "the scenario least like the target",
    "all_others": "every scenario but the target",
    "nearest": "the scenario most like the target",
    "chosen": "the predictor that you chose",
}


def _title(strategy: str) -> str:
    return "Your choice" if strategy == "chosen" else strategy.replace("_", " ").capitalize()


def _strengths(experiment: Experiment) -> dict[str, float]:
    """Scenarios by the forcing that they are named for; failing that, by how much they warm from start to end."""
    scenarios = experiment.comparable()
    named = {name: forcing for name in scenarios if (forcing := nominal_forcing(name)) is not None}
    if len(named) == len(scenarios):
        return named
    rises = experiment.each_model(lambda model: [np.diff(model.trend(name).warming).sum() for name in scenarios])
    return dict(zip(scenarios, np.mean(rises, axis=0), strict=True))


def predictor_sets(strengths: dict[str, float], target: str) -> dict[str, tuple[str, ...]]:
    """
    >>> predictor_sets({"low": 2.6, "middle": 4.5, "high": 8.5}, "high")["nearest"]
    ('middle',)
    """
    others = [name for name in strengths if name != target]
    if not others:
        return {}
    by_distance = sorted(others, key=lambda name: abs(strengths[name] - strengths[target]))
    by_strength = sorted(strengths, key=strengths.__getitem__)
    return {
        "envelope": (by_strength[0], by_strength[-1]),
        "furthest": (by_distance[-1],),
        "all_others": tuple(others),
        "nearest": (by_distance[0],),
    }


@analysis
def predictors(settings: Settings, files: Files) -> xr.Dataset:
    """The paper's four ways to choose predictors, and the chosen predictor, scored on the target."""
    experiment = Experiment.of_pair(settings, files)
    period, map_period = experiment.period(settings.target), experiment.map_period(settings.target)
    covering = scope(experiment.area_name, period, settings.season)
    sets = predictor_sets(_strengths(experiment), settings.target) | {"chosen": settings.predictor}

    def score(model: Model) -> tuple[FloatArray, FloatArray]:
        target, own = model.trend(settings.target), model.pattern(settings.target)
        fitted = [model.pattern(*scenarios) for scenarios in sets.values()]
        maps = [error_maps(target, own, pattern, model.rows(settings.target, map_period))[2] for pattern in fitted]
        sizes = error_sizes(target, own, fitted, model.area, model.rows(settings.target, period))
        return np.mean(sizes, axis=-1), model.for_map(np.array(maps))

    sizes, maps = zip(*experiment.each_model(score), strict=True)
    (pattern, timeseries, total), spread = mean_and_spread(sizes)
    sees_target = [settings.target in scenarios for scenarios in sets.values()]
    variables = mapped("total_map", maps, f"Total error, {years_name(map_period)}", settings.units, ("strategy",)) | {
        "total": variable("strategy", total, f"Total error, {covering}", settings.units),
        "total_spread": variable("strategy", spread[2], "Standard deviation between models", settings.units),
        "pattern": variable("strategy", pattern, f"Pattern error, {covering}", settings.units),
        "sees_target": flag("strategy", sees_target, "1 if the fit includes the target, which flatters it"),
        "timeseries_error": covering.number(
            timeseries[0], "Own pattern", settings.units, "The error of fitting on the target itself."
        ),
    }
    for name, meaning in STRATEGIES.items():
        size = dict(zip(sets, total, strict=True)).get(name, np.nan)
        meaning = f"The total error of a pattern fitted on {meaning}."
        variables[f"{name}_error"] = covering.number(
            size, _title(name), settings.units, meaning, "This data has only one scenario."
        )
    labels = {"strategy": list(sets), "fitted_on": ("strategy", [scenario_label(*names) for names in sets.values()])}
    labels["strategy_title"] = ("strategy", list(map(_title, sets)))
    attrs = describe(experiment, settings.target, "total total_spread pattern sees_target")
    return xr.Dataset(
        variables,
        experiment.grid.coordinates() | labels,
        attrs | {"period": years_name(map_period), "years": years_name(period)},
    )
