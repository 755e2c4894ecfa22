"""The PEEPS patterns (Kravitz and Snyder 2023): unsmoothed slopes on native grids, with no time axis.

They are the only real data here for SSP1-1.9.
"""

from collections.abc import Sequence

import netCDF4
import numpy as np
import pandas as pd

from core.arrays import FloatArray
from core.data.downloads import fetch
from core.errors import SettingError
from core.netcdf import NETCDF_LOCK
from core.pattern_scaling.data.ensemble import EnsembleContents, ModelGrid
from core.pattern_scaling.data.sources import SSP_YEARS, catalogue_contents, model_and_scenario
from core.pattern_scaling.methods.fields import PRECIPITATION_UNITS
from core.pattern_scaling.methods.precipitation import percent_of
from core.pattern_scaling.methods.runs import Years, rows_of
from core.pattern_scaling.methods.seasons import ANNUAL
from core.pattern_scaling.settings import Settings
from core.runtime.cache import stage
from core.runtime.jobs import progress
from core.stats.averages import weighted_mean
from core.stats.smoothing import lowess_matrix

UNSMOOTHED = "These published slopes were fitted without smoothing, so in weak scenarios they also reflect El Niño."
APPROXIMATE = (
    "The pattern error is approximate: the size of the difference in slope times that of one member's smoothed global "
    "warming. Slopes alone cannot give the other errors."
)


def models() -> list[str]:
    return list(dict.fromkeys(model for model, _ in catalogue_contents("peeps")))


def contents(settings: Settings) -> EnsembleContents:
    if settings.season != ANNUAL:
        raise SettingError("season", "the published slopes are of annual means.")
    return EnsembleContents(dict.fromkeys(catalogue_contents("peeps"), SSP_YEARS))


@stage()
def lines(quantity: str) -> tuple[dict[str, ModelGrid], dict[tuple[str, str], FloatArray]]:
    """Each model's grid; and each run's intercept and slope, in K or mm a day, against the global mean in K."""
    grids, fitted, paths = {}, {}, fetch("peeps" if quantity == "temperature" else "peeps-precipitation")
    for index, (name, path) in enumerate(paths.items()):
        progress("Reading the published patterns", index / len(paths))
        model, scenario = model_and_scenario(name)
        # The files are pinned and plain, and xarray takes four times as long to open them.
        with NETCDF_LOCK, netCDF4.Dataset(path) as file:
            file.set_auto_mask(False)
            lon, lat, intercept, slope = (file[part][:] for part in ("lon", "lat", "intercept", "slope"))
            factor = PRECIPITATION_UNITS.get(file.variable_units, 1)
        if model not in grids:
            grids[model] = ModelGrid.regular(lon, lat)
        fitted[model, scenario] = factor * np.array([intercept.ravel(), slope.ravel()])
    return grids, fitted


def slopes(settings: Settings, model: str, scenario: str) -> FloatArray:
    """In the units of the settings. Percentages are of the climate of the run's first years."""
    intercept, slope = lines(settings.quantity)[1][model, scenario]
    if settings.units != "percent":
        return slope
    return slope * percent_of(intercept + slope * _global_means()[model, scenario][: settings.baseline].mean())


def smoothed_temperature(model: str, scenario: str, window: int) -> FloatArray:
    series = _global_means()[model, scenario]
    return lowess_matrix(len(series), window) @ series


@stage()
def _global_means() -> dict[tuple[str, str], FloatArray]:
    tables = {model_and_scenario(name): pd.read_csv(path) for name, path in fetch("peeps-global").items()}
    return {key: table.value[table.year.between(*SSP_YEARS)].to_numpy() for key, table in tables.items()}


def shared_years(models: Sequence[str]) -> Years:
    """Those that all these models have."""
    return SSP_YEARS[0], SSP_YEARS[0] - 1 + min(
        len(run) for (model, _), run in _global_means().items() if model in models
    )


def short_runs(models: Sequence[str]) -> list[str]:
    ends = {model: shared_years([model])[1] for model in models}
    return [f"The runs of {model} end in {end}." for model, end in ends.items() if end < SSP_YEARS[1]]


def only_predictor(settings: Settings) -> str:
    if len(settings.predictor) > 1:
        raise SettingError("predictor", "published patterns cannot be fitted again on several scenarios. Choose one.")
    return settings.predictor[0]


def approximate_errors(
    settings: Settings, model: str, predictors: Sequence[str], target: str, period: Years
) -> FloatArray:
    """The pattern error of each predictor, as far as slopes alone can give it."""
    grid, series = lines(settings.quantity)[0][model], _global_means()[model, target]
    for name in ("window", "baseline"):
        if getattr(settings, name) > len(series):
            raise SettingError(name, f"needs {getattr(settings, name)} years, but {model} has only {len(series)}.")
    warming = smoothed_temperature(model, target, settings.window) - series[: settings.baseline].mean()
    warming = warming[rows_of(SSP_YEARS[0] + np.arange(len(series)), period)]
    differences = np.abs(
        [slopes(settings, model, predictor) - slopes(settings, model, target) for predictor in predictors]
    )
    return weighted_mean(differences, grid.weights(settings.land_only)) * np.abs(warming).mean()
