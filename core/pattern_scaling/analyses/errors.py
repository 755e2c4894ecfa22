"""The central experiment: one predictor, one target (Figs. 4 to 6)."""

import numpy as np
import xarray as xr

from core.arrays import FloatArray
from core.files import Files
from core.pattern_scaling.analyses.experiment import Experiment, Model
from core.pattern_scaling.analyses.parts import (
    agreeing_area,
    describe,
    error_numbers,
    mapped,
    on_shared_years,
    scope,
    year_coordinate,
    years_name,
)
from core.pattern_scaling.methods.errors import KINDS, error_maps, error_sizes
from core.pattern_scaling.settings import Settings
from core.results import analysis, variable
from core.stats.averages import mean_and_spread


@analysis
def run(settings: Settings, files: Files) -> xr.Dataset:
    """The pattern, time-series and total errors of emulating the target: as maps, through time and by model."""
    experiment = Experiment.of_pair(settings, files)
    span, period = experiment.span(settings.target), experiment.period(settings.target)
    map_period = experiment.map_period(settings.target)

    def emulate(model: Model) -> tuple[FloatArray, FloatArray, FloatArray]:
        pattern, own, target = (
            model.pattern(*settings.predictor),
            model.pattern(settings.target),
            model.trend(settings.target),
        )
        sizes = np.array(error_sizes(target, own, [pattern], model.area))[:, 0]
        maps = model.for_map(error_maps(target, own, pattern, model.rows(settings.target, map_period)))
        return (
            sizes[:, model.rows(settings.target, period)].mean(axis=1),
            on_shared_years(span, target.years, sizes),
            maps,
        )

    overall, yearly, maps = map(np.array, zip(*experiment.each_model(emulate), strict=True))
    covering = scope(experiment.area_name, period, settings.season)
    variables = error_numbers(overall.mean(axis=0), covering, settings.units)
    for index, (kind, title) in enumerate(KINDS.items()):
        mean, spread = mean_and_spread(yearly[:, index])
        variables |= mapped(f"{kind}_map", maps[:, index], f"{title}, {years_name(map_period)}", settings.units) | {
            f"{kind}_by_year": variable("year", mean, f"{title}, area mean of its size", settings.units),
            f"{kind}_by_year_spread": variable("year", spread, "Standard deviation between models", settings.units),
            f"{kind}_by_model": variable("model", overall[:, index], f"{title}, {covering}", settings.units),
        }
    on_map = scope(experiment.area_name, map_period, settings.season)
    variables["agreeing_area"] = agreeing_area(variables, "total_map", experiment.grid.area, on_map)
    coordinates = experiment.grid.coordinates() | year_coordinate(span) | {"model": experiment.models}
    attrs = describe(experiment, settings.target, "total_map pattern_map timeseries_map total_map_spread")
    return xr.Dataset(variables, coordinates, attrs | {"period": years_name(map_period), "years": years_name(period)})
