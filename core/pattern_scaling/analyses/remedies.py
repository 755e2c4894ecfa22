"""The remedies, scored only on scenarios that were left out of the fit."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from core.arrays import FloatArray
from core.errors import SettingError
from core.files import Files
from core.pattern_scaling.analyses.experiment import Experiment, Model, only_temperature
from core.pattern_scaling.analyses.parts import describe, scope, years_name
from core.pattern_scaling.data.ensemble import HISTORICAL, is_historical
from core.pattern_scaling.methods.errors import error_by_cell
from core.pattern_scaling.methods.noise import InternalNoise, anomaly_matrix, error_floor, estimate_noise
from core.pattern_scaling.methods.remedies import FEWEST_TO_SHRINK, shrink, slow_warming
from core.pattern_scaling.methods.scaling import fit_pattern
from core.pattern_scaling.settings import ALL_MODELS, METHOD, REMEDIES, Settings, automatic_remedy
from core.results import analysis, variable
from core.runtime.cache import stage
from core.settings import Names
from core.stats.averages import mean_and_spread, weighted_mean

PLAIN, SHRINK = "plain", "shrink"
Scenarios = tuple[str, ...]
# Shrinkage needs the other models even when one alone is scored.
_EVERY_MODEL = (*(name for name in METHOD if name != "model"), "lag")


class _Inputs(NamedTuple):
    """What one model brings, by scenario. All of it is small beside the runs."""

    predictors: dict[str, dict[str, FloatArray]]
    noise: dict[str, InternalNoise]


class _Fit(NamedTuple):
    weights: list[FloatArray]  # of each training scenario's years
    pattern: FloatArray


def _anomaly_matrix(model: Model, scenario: str, smoothed: bool) -> FloatArray:
    return anomaly_matrix(
        len(model.trend(scenario).years), model.settings.window, model.baseline_rows(scenario), smoothed
    )


def _second_predictors(model: Model, scenario: str, lag: int) -> dict[str, FloatArray]:
    """Those that the data allows, each baselined and smoothed as G is."""
    trend, grid, ensemble = model.trend(scenario), model.grid, model.experiment.ensemble
    follows = not is_historical(scenario) and ensemble.has_history(model.name)
    past = ensemble.load(model.name, HISTORICAL) if follows else None
    series = {
        "slow": slow_warming(trend.run, past, 50 if follows or is_historical(scenario) else 1, lag),
        "contrast": trend.annual.mean_over(grid.area * grid.land) - trend.annual.mean_over(grid.area * ~grid.land),
        "uptake": ensemble.heat_uptake(model.name, scenario),
    }
    baseline = model.baseline_rows(scenario)
    return {
        name: model.method.smoothed(values - (values[baseline].mean() if baseline else 0))
        for name, values in series.items()
        if values is not None and np.isfinite(values).all()
    }


def _everyone(settings: Settings, files: Files, scenarios: Scenarios) -> Experiment:
    return Experiment(settings, files, {"target": scenarios}, model=ALL_MODELS)


def _scored(settings: Settings, files: Files, scenarios: Scenarios) -> Experiment:
    """The chosen models, on the same baseline as those that they borrow from."""
    return Experiment(settings, files, {"target": scenarios}, among_all=True)


@stage(*_EVERY_MODEL)
def _inputs(settings: Settings, files: Files, scenarios: Scenarios) -> dict[str, _Inputs]:
    def prepare(model: Model) -> _Inputs:
        return _Inputs(
            {name: _second_predictors(model, name, settings.lag) for name in scenarios},
            {name: estimate_noise(model.trend(name), model.pattern(name)[1]) for name in scenarios},
        )

    experiment = _everyone(settings, files, scenarios)
    return dict(zip(experiment.models, experiment.each_model(prepare), strict=True))


def _predictors(remedy: str) -> Names:
    """Those that a remedy adds to global warming."""
    return tuple(part for part in remedy.split("-") if part not in (PLAIN, SHRINK))


def _design(model: Model, inputs: _Inputs, scenario: str, predictors: Names) -> FloatArray:
    return np.column_stack([model.trend(scenario).design, *(inputs.predictors[scenario][name] for name in predictors)])


def _fit(model: Model, inputs: _Inputs, training: Scenarios, remedies: list[str]) -> dict[Names, _Fit]:
    """For each set of predictors that the remedies use, in one pass over the fields."""
    trends, sets = list(map(model.trend, training)), list(dict.fromkeys(map(_predictors, remedies)))
    weights = [model.method.weights(trends, [_design(model, inputs, name, one) for name in training]) for one in sets]
    together = fit_pattern(trends, list(map(np.vstack, zip(*weights, strict=True))))
    patterns = np.split(together, np.cumsum([len(parts[0]) for parts in weights])[:-1])
    return dict(zip(sets, map(_Fit, weights, patterns), strict=True))


def _possible(experiment: Experiment, inputs: dict[str, _Inputs]) -> list[str]:
    parts = set.intersection(*(set(held) for given in inputs.values() for held in given.predictors.values()))
    grids = [experiment.ensemble.grids[model] for model in experiment.models]
    if len(grids) >= FEWEST_TO_SHRINK and all(grid.matches(grids[0]) for grid in grids):
        parts.add(SHRINK)
    return [PLAIN, *(remedy for remedy in REMEDIES if parts.issuperset(remedy.split("-")))]


@stage(*METHOD, "lag", "period")
def _scores(
    settings: Settings, files: Files, scenarios: Scenarios, training: Scenarios
) -> tuple[FloatArray, FloatArray]:
    """Errors on the scenarios not in `training`: model x target x remedy, and as maps of the models' mean.

    Shrinkage borrows from the other models' fits on the same training scenarios, so no run of a target is seen.
    """
    everyone, inputs = _everyone(settings, files, scenarios), _inputs(settings, files, scenarios)
    names = _possible(everyone, inputs)

    fits = dict(
        zip(
            everyone.models,
            everyone.each_model(lambda model: _fit(model, inputs[model.name], training, names)),
            strict=True,
        )
    )

    def improved(model: Model, remedy: str) -> FloatArray:
        weights, pattern = fits[model.name][_predictors(remedy)]
        if SHRINK not in remedy:
            return pattern
        noise = sum(
            inputs[model.name].noise[name].covariance(part @ _anomaly_matrix(model, name, settings.smooth != "none"))
            for name, part in zip(training, weights, strict=True)
        )
        others = np.array([fitted[_predictors(remedy)].pattern for name, fitted in fits.items() if name != model.name])
        return shrink(pattern, np.asarray(noise), others)

    def score(model: Model) -> tuple[FloatArray, FloatArray]:
        fitted = [improved(model, remedy) for remedy in names]
        errors = []
        for target in (name for name in scenarios if name not in training):
            designs = [_design(model, inputs[model.name], target, _predictors(remedy)) for remedy in names]
            emulators, rows = list(zip(designs, fitted, strict=True)), model.scored_rows(target)
            unscored = np.full((len(names), len(model.grid)), np.nan)
            errors.append(error_by_cell(model.trend(target), emulators, rows) if rows else unscored)
        return weighted_mean(np.array(errors), model.area), model.for_map(np.array(errors)).astype(np.float32)

    sizes, maps = zip(*_scored(settings, files, scenarios).each_model(score), strict=True)
    return np.array(sizes), mean_and_spread(maps)[0].astype(np.float32)


@stage(*METHOD, "lag", "period")
def _floors(settings: Settings, files: Files, scenarios: Scenarios) -> FloatArray:
    inputs = _inputs(settings, files, scenarios)

    def floor(model: Model, name: str) -> FloatArray:
        if not (rows := model.scored_rows(name)):
            return np.array(np.nan)
        matrix = _anomaly_matrix(model, name, settings.smooth == "all")[rows]
        return weighted_mean(error_floor(inputs[model.name].noise[name], matrix), model.area)

    experiment = _scored(settings, files, scenarios)
    return np.mean(experiment.each_model(lambda model: np.array([floor(model, name) for name in scenarios])), axis=0)


def _change(errors: FloatArray) -> FloatArray:
    """In percent of the plain error, which comes first on the last axis."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return 100 * (errors / errors[..., :1] - 1)


def _notes(experiment: Experiment, names: list[str]) -> list[str]:
    notes = []
    if SHRINK not in names:
        notes.append(f"Shrinkage needs at least {FEWEST_TO_SHRINK} models on one grid.")
    if not all(map(experiment.ensemble.has_history, experiment.models)) and not is_historical(
        experiment.settings.target
    ):
        notes.append("Without a historical run, slow warming starts afresh with each scenario.")
    return notes


@analysis
def remedies(settings: Settings, files: Files) -> xr.Dataset:
    """Second predictors and shrinkage against plain pattern scaling, and the floor that internal variability sets.

    Each target is emulated twice: from all the other scenarios, and from the chosen predictor if it is not in it.
    """
    only_temperature(settings, "remedies")
    pair = Experiment.of_pair(settings, files)
    scenarios = tuple(pair.comparable())
    if len(scenarios) < 2:
        raise SettingError("target", "a remedy is scored on a scenario left out of its fit; this data has only one.")
    experiment = _scored(settings, files, scenarios)
    period = experiment.period(settings.target)
    covering = scope(experiment.area_name, period, settings.season)
    names = _possible(_everyone(settings, files, scenarios), _inputs(settings, files, scenarios))
    if settings.remedy not in (None, *names):
        raise SettingError("remedy", f"this data cannot serve {settings.remedy}; it allows {', '.join(names[1:])}.")

    left_out = [_scores(settings, files, scenarios, tuple(s for s in scenarios if s != name)) for name in scenarios]
    by_model = np.concatenate([sizes for sizes, _ in left_out], axis=1)
    errors, floors = by_model.mean(axis=0), _floors(settings, files, scenarios)
    from_chosen, unseen = np.full_like(errors, np.nan), [name not in settings.predictor for name in scenarios]
    if any(unseen):
        training = tuple(name for name in scenarios if name in settings.predictor)
        from_chosen[unseen] = _scores(settings, files, scenarios, training)[0].mean(axis=0)

    target = scenarios.index(settings.target)
    shown = names.index(settings.remedy or automatic_remedy(SHRINK in names))
    maps, dims, change = left_out[target][1][0], ("target", "remedy"), _change(errors)
    helped = (by_model < by_model[..., :1]).sum(axis=0)
    fitted = "when fitted on all the other scenarios"
    variables = {
        "error": variable(dims, errors, f"Total error {fitted}", "K"),
        "change": variable(dims, change, f"Change in the error {fitted}", "percent"),
        "models_helped": variable(dims, helped, f"Models whose error falls {fitted}"),
        "chosen_error": variable(dims, from_chosen, "Total error when fitted on the chosen predictor", "K"),
        "chosen_change": variable(dims, _change(from_chosen), "Change when fitted on the chosen predictor", "percent"),
        "floor": variable("target", floors, "Error due to the target's internal variability alone", "K"),
        "change_map": variable("cell", maps[shown] - maps[0], f"Change in the size of the error {fitted}", "K"),
        "plain_error": covering.number(
            errors[target, 0], "Plain scaling", "K", f"The total error for the target {fitted}."
        ),
        "remedy_error": covering.number(
            errors[target, shown], "With the remedy", "K", f"The same with: {REMEDIES[names[shown]]}."
        ),
        "remedy_change": covering.number(
            change[target, shown], "Change", "percent", "Below zero, the remedy helps.", "There is no error to remedy."
        ),
        "floor_error": covering.number(
            floors[target],
            "Variability floor",
            "K",
            "What even the exact forced response would miss. A red-noise estimate, good to about a fifth.",
        ),
    }
    attrs = describe(
        experiment, settings.target, "error change models_helped chosen_error chosen_change", _notes(experiment, names)
    )
    coordinates = experiment.grid.coordinates() | {"target": list(scenarios), "remedy": names}
    return xr.Dataset(
        variables,
        coordinates,
        attrs | {"shown_remedy": names[shown], "model_count": len(by_model), "years": years_name(period)},
    )
