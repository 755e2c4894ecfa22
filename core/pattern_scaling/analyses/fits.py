"""Each model's emulator against 1850-1900, for some places and for the map: from runs, published slopes or a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from core.arrays import FloatArray, IntArray
from core.errors import InputError, SettingError
from core.files import Files
from core.pattern_scaling.analyses.experiment import Experiment, Model, choose_models, common_grid, open_ensemble
from core.pattern_scaling.data import published
from core.pattern_scaling.data.ensemble import (
    GLOBAL_GRID,
    PREINDUSTRIAL,
    EnsembleContents,
    ModelGrid,
    is_historical,
    scenario_label,
)
from core.pattern_scaling.data.observed import baseline_warming
from core.pattern_scaling.data.places import Place, place_shares
from core.pattern_scaling.data.saved import quantity_of, saved_emulators, saved_grid
from core.pattern_scaling.methods.errors import error_sizes
from core.pattern_scaling.methods.paths import SIMILAR_KELVIN, similarity
from core.pattern_scaling.methods.runs import Years, rows_of
from core.pattern_scaling.methods.variability import MemberSeries, Variability
from core.pattern_scaling.settings import METHOD, Settings
from core.runtime.cache import stage

NO_HISTORY = (
    "With no historical run, change since 1850–1900 is the slope times global warming, and the runs are taken to start "
    "from the observed warming."
)


class ModelFit(NamedTuple):
    """Lines are (intercept, slope, climate of 1850-1900) x cell or place, in K or mm a day."""

    map_lines: FloatArray
    lines: FloatArray
    warming: FloatArray  # scenario x year, smoothed
    errors: FloatArray  # scenario x year x place, signed, when that scenario is left out of the fit; NaN if unknown
    map_errors: FloatArray  # scenario x year: the area mean of their size
    variability: Variability | None = None  # of the places


@dataclass(frozen=True)
class Fits:
    by_model: dict[str, ModelFit]
    grids: Sequence[ModelGrid]
    scenarios: Sequence[str]
    years: IntArray  # that any scenario has
    quantity: str
    season: str
    notes: Sequence[str] = ()
    regional: bool = False
    untested: str = "this data has no second scenario to test the pattern on"  # why, if there are no errors

    @property
    def grid(self) -> ModelGrid:
        return common_grid(self.grids)

    def stacked(self, part: str) -> FloatArray:
        """One part of each model's fit, along a first axis."""
        return np.array([getattr(fit, part) for fit in self.by_model.values()])


def _through_zero(lines: FloatArray, baseline_kelvin: float) -> FloatArray:
    """Lines against a baseline that lies so far above 1850-1900, as lines against 1850-1900."""
    return np.array([0 * lines[1], lines[1], lines[2] - baseline_kelvin * lines[1]])


def _at_places(lines: FloatArray, shares: csc_array) -> FloatArray:
    """A place with no data gives NaN."""
    return np.where(shares.sum(axis=0) > 0, np.nan_to_num(lines) @ shares, np.nan)


def future_experiment(settings: Settings, files: Files, needs_history: bool = False) -> Experiment:
    """The models that have the most widely held future scenario, with every future scenario that they share."""
    ensemble = open_ensemble(settings, files)
    models, _ = choose_models(ensemble, settings.model, {})
    futures = [scenario for model, scenario in ensemble.spans if model in models and not is_historical(scenario)]
    if not futures:
        raise InputError("An emulator needs at least one run of a future scenario to fit the patterns on.")
    widest = max(futures, key=futures.count)
    has_history = needs_history or all(
        map(ensemble.has_history, choose_models(ensemble, settings.model, {"target": [widest]})[0])
    )
    # Percentages are taken last, of each place's own climate.
    whole = Settings(**vars(settings))  # a stage hides the settings that it does not name
    settings = whole.replace(relative_to="preindustrial" if has_history else "start", precipitation_units="mm")
    comparable = Experiment(settings, files, {"target": [widest]}).comparable()
    return Experiment(settings, files, {"target": [name for name in comparable if not is_historical(name)]})


def run_years(experiment: Experiment) -> IntArray:
    firsts, lasts = zip(*map(experiment.span, experiment.scenarios), strict=True)
    return np.arange(min(firsts), max(lasts) + 1)


def _variability(model: Model, shares: csc_array) -> Variability:
    """From the first member of each run, as a mean of members has too little weather."""
    experiment = model.experiment
    if any(model.trend(name).run.members > 1 for name in experiment.scenarios):
        first_members = Experiment(
            experiment.settings.replace(members=1), experiment.files, {"target": experiment.scenarios}
        )
        model = Model(first_members, model.name)
    trends = map(model.trend, experiment.scenarios)
    return Variability.fit(
        [MemberSeries(t.annual.averaged(shares).whole(), t.annual_warming, t.warming) for t in trends]
    )


def fit_model(model: Model, shares: csc_array) -> ModelFit:
    """For the places whose `shares` (cell x place) are given."""
    experiment = model.experiment
    scenarios, years = experiment.scenarios, run_years(experiment)
    trends = [model.trend(name) for name in scenarios]
    lines, offsets = (
        np.array([*model.pattern(*scenarios), np.mean([t.climate for t in trends], axis=0)]),
        [0.0] * len(trends),
    )
    if model.settings.relative_to == "start":
        offsets = [baseline_warming(trend.years[0], trend.warming[0], model.name) for trend in trends]
        lines = _through_zero(lines, float(np.mean(offsets)))

    warming, map_errors = np.full((2, len(scenarios), len(years)), np.nan)
    errors = np.full((*warming.shape, shares.shape[1]), np.nan, np.float32)
    for index, (name, trend) in enumerate(zip(scenarios, trends, strict=True)):
        rows, columns = model.rows(name, experiment.span(name)), rows_of(years, experiment.span(name))
        warming[index, columns] = trend.warming[rows] + offsets[index]
        if others := [other for other in scenarios if other != name]:
            unseen = model.pattern(*others)
            errors[index, columns] = (trend.design @ _at_places(unseen, shares) - trend.truth.averaged(shares).whole())[
                rows
            ]
            map_errors[index, columns] = error_sizes(trend, unseen, [unseen], model.area, rows).total[0]
    for_map = model.for_map(lines).astype(np.float32)
    return ModelFit(for_map, _at_places(lines, shares), warming, errors, map_errors, _variability(model, shares))


@stage(*METHOD)
def fits_from_runs(settings: Settings, files: Files, places: tuple[Place, ...], needs_history: bool = False) -> Fits:
    experiment = future_experiment(settings, files, needs_history)
    fitted = experiment.each_model(lambda model: fit_model(model, model.shares(places, experiment.scenarios)))
    notes = [*experiment.notes, *[NO_HISTORY] * (experiment.settings.relative_to == "start")]
    return Fits(
        dict(zip(experiment.models, fitted, strict=True)),
        experiment.grids,
        experiment.scenarios,
        run_years(experiment),
        settings.quantity,
        settings.season,
        notes,
        experiment.ensemble.regional,
    )


def _placed(
    lines: FloatArray, grid: ModelGrid, shown: ModelGrid, places: Sequence[Place], land_only: bool, model: str
) -> tuple[FloatArray, FloatArray, csc_array]:
    """Lines on the map and at the places, and the places' shares."""
    shares = place_shares(places, grid, np.isfinite(lines[1]), land_only, model)
    for_map = grid.sample(np.where(grid.weights(land_only) > 0, lines, np.nan), shown).astype(np.float32)
    return for_map, _at_places(lines, shares), shares


@stage("model", "quantity", "season", "land_only")
def fits_from_published(settings: Settings, places: tuple[Place, ...]) -> Fits:
    """Each scenario's slope counts by the variance of its global warming, as in one regression over them all."""
    contents = published.contents(settings)
    models, scenarios = choose_models(contents, settings.model, {})[0], contents.scenarios
    grids, lines = published.lines(settings.quantity)
    shown, by_model, years = common_grid(grids[model] for model in models), {}, np.arange(2015, 2100)
    for model in models:
        temperature = np.array([published.smoothed_temperature(model, name, 50)[: len(years)] for name in scenarios])
        intercept, slope = np.average([lines[model, name] for name in scenarios], 0, temperature.var(axis=1))
        zero = -baseline_warming(years[0], temperature[:, 0].mean(), model)  # the global mean of 1850-1900
        own = np.array([0 * slope, slope, intercept + slope * zero])
        for_map, at_places, _ = _placed(own, grids[model], shown, places, settings.land_only, model)
        unknown = np.full((*temperature.shape, len(places)), np.nan, np.float32)
        by_model[model] = ModelFit(for_map, at_places, temperature - zero, unknown, unknown[..., 0])
    return Fits(
        by_model,
        [grids[model] for model in models],
        scenarios,
        years,
        settings.quantity,
        settings.season,
        [NO_HISTORY],
        untested="the published slopes have no time axis",
    )


@stage("model", "quantity", "season", "land_only")
def fits_from_file(settings: Settings, files: Files, places: tuple[Place, ...]) -> Fits:
    emulators, grid, file_name = saved_emulators(files), saved_grid(files), files.one("emulator").name
    models, _ = choose_models(EnsembleContents({(model, ""): (0, 0) for model in emulators}), settings.model, {})
    first = emulators[models[0]]
    quantity, factor = quantity_of(first, file_name)
    for name, held in (("quantity", quantity), ("season", first.season)):
        if getattr(settings, name) not in (held, Settings.model_fields[name].default):
            raise SettingError(name, f"{file_name} emulates {held}, not {getattr(settings, name)}.")
    tested = {"left_out_error", "scenario_warming"} <= set(first.parameters)
    scenarios = first.parameters.scenario.values.tolist() if tested else []
    years, by_model = first.parameters.run_year.values if tested else np.zeros(0, int), {}
    for model in models:
        emulator, stored = emulators[model], emulators[model].parameters
        lines = factor * np.array([stored[name].values.ravel() for name in ("intercept", "slope", "baseline")])
        if emulator.baseline != PREINDUSTRIAL:
            lines = _through_zero(
                lines, baseline_warming(int(stored.first_year), float(stored.first_warming), file_name)
            )
        for_map, at_places, shares = _placed(lines, grid, grid, places, settings.land_only, model)
        warming = stored.scenario_warming.values if tested else np.zeros((0, 0))
        errors = stored.left_out_error.values.reshape(-1, len(grid)) if tested else np.zeros((0, len(grid)))
        errors = np.where(np.isfinite(errors).any(axis=1, keepdims=True), _at_places(errors, shares), np.nan)
        variability = emulator.variability.averaged(factor * shares) if emulator.variability else None
        by_model[model] = ModelFit(
            for_map, at_places, warming, errors.reshape(*warming.shape, len(places)), warming * np.nan, variability
        )
    notes = [NO_HISTORY] * (first.baseline != PREINDUSTRIAL)
    notes += [f"The emulator is that of {file_name}, and is not fitted on the runs."] * ("runs" in files)
    notes += [f"{file_name} was fitted on simulated data."] * (first.parameters.attrs.get("data_kind") == "simulated")
    untested = "this emulator was saved without a test on a scenario left out of its fit"
    return Fits(
        by_model, [grid], scenarios, years, quantity, first.season, notes, bool(grid.area.sum() < GLOBAL_GRID), untested
    )


class SimilarScenario(NamedTuple):
    """The scenario whose emulation error a path may borrow, or the reason why there is none."""

    position: int | None = None
    label: str = ""
    distance: float = np.nan
    reason: str = ""
    years: Years | None = None  # over which the distance is taken


def similar_scenario(fits: Fits, years: IntArray, warming: FloatArray, last_year: int) -> SimilarScenario:
    """The whole course up to `last_year` is compared, as places remember it."""
    if not np.isfinite(fits.stacked("errors")).any():
        return SimilarScenario(reason=fits.untested)
    scenarios = fits.stacked("warming").mean(axis=0)
    held = fits.years[np.isfinite(scenarios).all(axis=0)]
    if not len(held) or not held[0] <= last_year <= held[-1]:
        tested = f"cover only {held[0]}–{held[-1]}" if len(held) else "share no year"
        return SimilarScenario(reason=f"the scenarios that could test the pattern {tested}")
    compared = max(held[0], years[0]), last_year
    alike = similarity(warming[rows_of(years, compared)], scenarios[:, rows_of(fits.years, compared)])
    if alike.is_similar:
        return SimilarScenario(
            alike.nearest, scenario_label(fits.scenarios[alike.nearest]), alike.distance, years=compared
        )
    gap = f"up to {alike.largest_gap:.2f} K"
    reason = f"no scenario is like this path, which strays {gap} from them (over {SIMILAR_KELVIN} K)"
    return SimilarScenario(distance=alike.distance, reason=reason, years=compared)
