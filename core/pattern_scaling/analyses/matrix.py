"""Every predictor against every target (Fig. 7)."""

import numpy as np
import xarray as xr

from core.arrays import FloatArray
from core.files import Files
from core.pattern_scaling.analyses.experiment import Experiment, Model, area_name, choose_models, chosen_years
from core.pattern_scaling.analyses.parts import describe, error_numbers, name_models, scope, years_name
from core.pattern_scaling.data import published
from core.pattern_scaling.methods.errors import KINDS, error_sizes, pattern_share
from core.pattern_scaling.methods.runs import Years
from core.pattern_scaling.settings import METHOD, Settings, change_name
from core.results import analysis, attributes, variable
from core.runtime.cache import stage
from core.stats.averages import mean_and_spread

TABLE = "pattern timeseries total share total_spread"


@stage(*METHOD, "period")
def _all_pairs(
    settings: Settings, files: Files, scenarios: tuple[str, ...], predictors: tuple[tuple[str, ...], ...]
) -> FloatArray:
    """model x kind of error x predictor x target. A stage of its own, so that picking a cell computes nothing.

    A target that has none of the period's years gives NaN.
    """

    def cross(model: Model) -> FloatArray:
        fitted = [model.pattern(*predictor) for predictor in predictors]
        sizes = np.full((len(KINDS), len(predictors), len(scenarios)), np.nan)
        for own, name in enumerate(scenarios):
            if rows := model.scored_rows(name):
                sizes[..., own] = np.mean(
                    error_sizes(model.trend(name), fitted[own], fitted, model.area, rows), axis=-1
                )
        return sizes

    return np.array(Experiment(settings, files, {"target": scenarios}).each_model(cross))


@stage("window", "baseline", "land_only", "quantity", "precipitation_units", "season")
def _published_pairs(settings: Settings, model: str, period: Years) -> FloatArray:
    scenarios = published.contents(settings).scenarios
    pattern = np.column_stack(
        [published.approximate_errors(settings, model, scenarios, name, period) for name in scenarios]
    )
    return np.array([pattern, pattern * np.nan, pattern * np.nan])


@analysis
def matrix(settings: Settings, files: Files) -> xr.Dataset:
    """The three errors, and the pattern error's share, for all pairs of scenarios; and the chosen pair's numbers."""
    if settings.data == "peeps":
        wanted = {"predictor": [published.only_predictor(settings)], "target": [settings.target]}
        models, _ = choose_models(published.contents(settings), settings.model, wanted)
        scenarios = published.contents(settings).scenarios
        predictors: list[tuple[str, ...]] = [(scenario,) for scenario in scenarios]
        period = chosen_years(settings.period, published.shared_years(models), settings.target)
        by_model = np.array([_published_pairs(settings, model, period) for model in models])
        area = area_name(settings.land_only, units=settings.units)
        notes = [published.UNSMOOTHED, *published.short_runs(models)]
        attrs = attributes(
            "pattern",
            notes,
            [published.APPROXIMATE],
            models=name_models(models),
            area=area,
            change=change_name(settings.quantity, settings.season),
        )
    else:
        experiment = Experiment.of_pair(settings, files)
        scenarios, period = experiment.comparable(), experiment.period(settings.target)
        predictors = list(dict.fromkeys([*((scenario,) for scenario in scenarios), settings.predictor]))
        by_model = _all_pairs(settings, files, tuple(scenarios), tuple(predictors))
        attrs = describe(experiment, settings.target, TABLE)

    mean, spread = mean_and_spread(by_model)
    share, dims = pattern_share(mean[0], mean[1]), ("predictor", "target")
    row, column = predictors.index(settings.predictor), scenarios.index(settings.target)
    over = years_name(period) if settings.period else "all years of each target"
    attrs |= {"years": years_name(period), "averaged_over": over}
    variables = error_numbers(mean[:, row, column], scope(attrs["area"], period, settings.season), settings.units) | {
        kind: variable(dims, sizes, f"{title}, mean size, {over}", settings.units)
        for (kind, title), sizes in zip(KINDS.items(), mean, strict=True)
    }
    variables["share"] = variable(dims, share, "Pattern error as a share of both errors", "percent")
    variables["total_spread"] = variable(
        dims, spread[2], "Standard deviation of the total error between models", settings.units
    )
    return xr.Dataset(variables, {"predictor": list(map("+".join, predictors)), "target": scenarios}, attrs)
