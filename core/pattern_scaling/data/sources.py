"""The real runs: 16 CMIP6 models on the AR6 regions, and the built-in IPSL grid."""

from functools import cache, partial
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from core.arrays import FloatArray, IntArray
from core.data.builtin import builtin_dataset
from core.data.calendars import Steps
from core.data.catalogue import catalogue
from core.data.downloads import fetch
from core.errors import SettingError
from core.netcdf import read_netcdf
from core.pattern_scaling.data.ensemble import HISTORICAL, ModelEnsemble, ModelGrid, ar6_grid
from core.pattern_scaling.methods.fields import PRECIPITATION_UNITS, annual_means
from core.pattern_scaling.methods.runs import PooledRun
from core.pattern_scaling.methods.seasons import ANNUAL, SEASONS, season_weights
from core.pattern_scaling.settings import Settings
from core.runtime.cache import stage
from core.runtime.jobs import progress

IPSL = "IPSL-CM6A-LR"
SSP_YEARS = (2015, 2100)


def model_and_scenario(file_name: str) -> tuple[str, str]:
    """Of a file in the catalogue."""
    words = PurePath(file_name).stem.removeprefix("CMIP6_").split("_")
    return words[0], next(word for word in words if word.startswith(("ssp", HISTORICAL)))


@stage(disk=True)
def _atlas_tables(data_set: str, season: str) -> xr.Dataset:
    """A year x region variable for each run, named 'model scenario'."""

    @cache
    def weights_of(dates: tuple[str, ...]) -> tuple[IntArray, Any]:
        """Plain means of the months, as the tables name no calendar. Most tables have the same dates."""
        month = np.array([int(date[:4]) * 12 + int(date[5:7]) - 1 for date in dates])
        return season_weights(Steps("monthly", "360_day", month, 0 * month, month > 0), season)

    tables, paths = {}, fetch(data_set)
    for index, (name, path) in enumerate(paths.items()):
        progress("Reading the regional tables", index / len(paths))
        monthly = pd.read_csv(path, comment="#", index_col="date")
        years, weights = weights_of(tuple(monthly.index.tolist()))
        means = weights @ monthly[list(ar6_grid().regions)].to_numpy()
        tables[" ".join(model_and_scenario(name))] = xr.DataArray(means, {"year": years}, ("year", "cell"))
    return xr.Dataset(dict(zip(tables, xr.align(*tables.values(), join="outer"), strict=True)))


@stage()
def _atlas_run(season: str, model: str, scenario: str) -> PooledRun:
    tables = _atlas_tables("atlas-historical" if scenario == HISTORICAL else "atlas", season)
    values = tables.variables[f"{model} {scenario}"].values
    present = np.isfinite(values[:, 0])
    years, warming = tables.variables["year"].values[present], None
    if season != ANNUAL:
        annual = _atlas_run(ANNUAL, model, scenario)
        warming = annual.global_mean[np.isin(annual.years, years)]
    return PooledRun.of_members(years, [values[present]], ar6_grid().area, warming)


@cache
def catalogue_contents(data_set: str) -> list[tuple[str, str]]:
    """Models and scenarios by file name, so that the controls can be filled before anything is downloaded."""
    return sorted(model_and_scenario(PurePath(file.path).name) for file in catalogue()[data_set].files)


def _ssp_years(season: str) -> tuple[int, int]:
    """The first winter lacks its December."""
    return SSP_YEARS[0] + SEASONS[season].lead, SSP_YEARS[1]


def atlas_ensemble(settings: Settings) -> ModelEnsemble:
    """The historical runs give the 1850-1900 baseline, but are not offered as a scenario: three lack 1901-1949."""
    if settings.quantity != "temperature":
        raise SettingError(
            "quantity",
            "the regional tables hold temperature alone. For precipitation choose the data peeps, or ipsl with "
            "ssp585 as the predictor, or give your own files.",
        )
    spans = dict.fromkeys(catalogue_contents("atlas"), _ssp_years(settings.season))
    return ModelEnsemble(
        spans, dict.fromkeys((model for model, _ in spans), ar6_grid()), partial(_atlas_run, settings.season)
    )


@stage()
def _ipsl_grid() -> ModelGrid:
    data = builtin_dataset("ipsl")
    return ModelGrid.regular(data.lon.values, data.lat.values)


def _ipsl_members(members: int | None, scenario: str) -> xr.Dataset:
    data = builtin_dataset("ipsl")
    return data.sel(run=[run for run in data.run.values if run.startswith(scenario)][:members]).dropna("year")


@stage()
def _ipsl_uptake(members: int | None, _model: str, scenario: str) -> FloatArray:
    return _ipsl_members(members, scenario).hfds.values.mean(axis=0)


@stage()
def _ipsl_run(members: int | None, _model: str, scenario: str) -> PooledRun:
    runs = _ipsl_members(members, scenario)
    fields = runs.tas.values.reshape(*runs.hfds.shape, -1)
    return PooledRun.of_members(runs.year.values, fields, _ipsl_grid().area)


@stage()
def _ipsl_precipitation(season: str, model: str, scenario: str) -> PooledRun:
    (path,) = fetch("ipsl-precipitation").values()
    monthly = read_netcdf(path).pr
    rain = annual_means(monthly, path.name, season) * PRECIPITATION_UNITS[monthly.units]
    warming = _ipsl_run(1, model, scenario).cut_to(_ssp_years(season)).global_mean
    return PooledRun.of_members(rain.year.values, [rain.values.reshape(len(rain), -1)], _ipsl_grid().area, warming)


def ipsl_ensemble(settings: Settings) -> ModelEnsemble:
    if settings.quantity == "precipitation":
        load, held = partial(_ipsl_precipitation, settings.season), {(IPSL, "ssp585"): _ssp_years(settings.season)}
        return ModelEnsemble(held, {IPSL: _ipsl_grid()}, load, has_history=lambda _: False)
    if settings.season != ANNUAL:
        raise SettingError("season", "the built-in temperatures are annual means. Choose the data atlas.")
    spans = {(IPSL, HISTORICAL): (1850, 2014), (IPSL, "ssp126"): SSP_YEARS, (IPSL, "ssp585"): SSP_YEARS}
    return ModelEnsemble(
        spans, {IPSL: _ipsl_grid()}, partial(_ipsl_run, settings.members), partial(_ipsl_uptake, settings.members)
    )
