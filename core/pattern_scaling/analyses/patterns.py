"""Two patterns and their difference (Figs. 2 and 3)."""

import numpy as np
import xarray as xr

from core.arrays import FloatArray
from core.files import Files
from core.pattern_scaling.analyses.experiment import Experiment, Model, area_name, choose_models, common_grid
from core.pattern_scaling.analyses.parts import agreeing_area, describe, mapped, name_models, scope, years_name
from core.pattern_scaling.data import published
from core.pattern_scaling.data.ensemble import ModelGrid, scenario_label
from core.pattern_scaling.data.sources import SSP_YEARS
from core.pattern_scaling.methods.runs import Years
from core.pattern_scaling.settings import Settings, change_name
from core.results import analysis, attributes, variable
from core.stats.averages import mean_and_spread, weighted_mean


def _slopes(settings: Settings, files: Files) -> tuple[list[tuple[ModelGrid, FloatArray]], list[Years], dict[str, str]]:
    """Each model's grid with both slopes; the years of the predictors and then of the target; and the attributes."""
    table = "predictor_slope target_slope difference difference_spread"
    if settings.data == "peeps":
        pair = published.only_predictor(settings), settings.target
        contents = published.contents(settings)
        models, _ = choose_models(contents, settings.model, {"predictor": pair[:1], "target": pair[1:]})
        grids, area = published.lines(settings.quantity)[0], area_name(settings.land_only, units=settings.units)
        notes = [published.UNSMOOTHED, *published.short_runs(models)]
        slopes = [
            (grids[model], np.array([published.slopes(settings, model, name) for name in pair])) for model in models
        ]
        return slopes, [SSP_YEARS], attributes(table, notes, models=name_models(models), area=area)

    def fit(model: Model) -> tuple[ModelGrid, FloatArray]:
        slopes = [model.pattern(*settings.predictor)[1], model.pattern(settings.target)[1]]
        return model.grid, np.where(model.shared_cells, slopes, np.nan)

    experiment = Experiment.of_pair(settings, files, same_years=True)
    spans = [experiment.span(name) for name in (*settings.predictor, settings.target)]
    return experiment.each_model(fit), spans, describe(experiment, settings.target, table)


@analysis
def patterns(settings: Settings, files: Files) -> xr.Dataset:
    """Local warming per degree of global warming in the predictor and in the target, and how robustly they differ."""
    by_model, spans, attrs = _slopes(settings, files)
    units, change = f"{settings.units} K-1", change_name(settings.quantity, settings.season)
    shown = common_grid(grid for grid, _ in by_model)
    weights = [grid.weights(settings.land_only) for grid, _ in by_model]
    maps = np.array(
        [
            grid.sample(np.where(area > 0, pair, np.nan), shown)
            for (grid, pair), area in zip(by_model, weights, strict=True)
        ]
    )
    names = scenario_label(*settings.predictor), scenario_label(settings.target)
    variables = mapped("difference", maps[:, 1] - maps[:, 0], f"Slope in {names[1]} minus slope in {names[0]}", units)
    for role, name, mean in zip(("predictor", "target"), names, mean_and_spread(maps)[0], strict=True):
        variables[f"{role}_slope"] = variable(
            "cell", mean.astype(np.float32), f"Local {change} per global warming, {name}", units
        )
    difference, spread = variables["difference"].values, variables["difference_spread"].values
    ratio = difference / np.where(spread > 1e-5, spread, np.nan)
    variables["ratio"] = variable("cell", ratio, "The difference over its standard deviation between models")

    covering = scope(attrs["area"], (min(span[0] for span in spans), max(span[1] for span in spans)), settings.season)
    gaps = [weighted_mean(np.abs(pair[1] - pair[0]), area) for (_, pair), area in zip(by_model, weights, strict=True)]
    meaning = "The size of the difference between the two patterns, averaged over area and then over models."
    variables["slope_difference"] = covering.number(np.mean(gaps), "Typical difference", units, meaning)
    variables["agreeing_area"] = agreeing_area(variables, "difference", shown.area, covering)
    for name, on_land in (("land", True), ("sea", False)):
        means = [weighted_mean(pair[1], grid.area * (grid.land == on_land)) for grid, pair in by_model]
        meaning = f"Mean {change} of the {name} for each degree of global warming, in the target."
        where = scope(name + " in the files" * ("files" in attrs["area"]), spans[-1], settings.season)
        variables[f"{name}_slope"] = where.number(
            np.mean(means), "Target slope", units, meaning, f"The data has no {name}."
        )
    return xr.Dataset(variables, shown.coordinates(), attrs | {"change": change, "years": years_name(spans[-1])})
