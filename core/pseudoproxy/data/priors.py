"""The model years that data assimilation starts from. They never include the years to be reconstructed."""

import numpy as np
import xarray as xr

from core.arrays import FloatArray, IntArray
from core.data.wording import listed
from core.errors import InputError, SettingError
from core.pseudoproxy.data import simulated, sources
from core.pseudoproxy.data.pseudoproxies import Sampler
from core.pseudoproxy.data.sites import in_hemisphere
from core.pseudoproxy.methods.kalman import Prior
from core.runtime.cache import stage
from core.stats.sphere import nearest_cell

# Up to here the runs vary as much as a model's millennium. The later warming would tie every proxy to the hemisphere.
LAST_PRIOR_YEAR = 1950


def prior_run(sampler: Sampler, member: int) -> int:
    runs = len(sampler.world.truth)
    if runs < 2:
        raise SettingError("data", "assimilation takes its prior from another run than the truth, and this has one.")
    return (sampler.run_of(member) + 1) % runs


def model_prior(sampler: Sampler, member: int) -> Prior:
    other, active = prior_run(sampler, member), sampler.sites.active.values
    local, at_sites = (sampler.temperature(member, run)[:, active] for run in (sampler.run_of(member), other))
    return Prior(local, at_sites, sampler.world.truth[other])


@stage()
def real_prior_field(hemisphere: str) -> xr.DataArray:
    """The years of both IPSL runs (member, cell). The default millennium will not do: its weather is the observed."""
    runs = simulated.ipsl_runs("historical_r1", "historical_r2")
    runs = runs.sel(year=slice(LAST_PRIOR_YEAR)).isel(cell=in_hemisphere(runs.lat, hemisphere))
    places = {name: ("cell", runs[name].values) for name in ("lon", "lat")}
    return xr.DataArray(runs.values.reshape(-1, runs.sizes["cell"]), places, ("member", "cell"))


def observed_in_cells(lon: FloatArray, lat: FloatArray, hemisphere: str, years: IntArray) -> FloatArray:
    """The mean (year, cell) of the observed cells within each of a coarser grid's; NaN where there is none."""
    grid = sources.observed_grid()
    grid = grid.isel(cell=in_hemisphere(grid.lat, hemisphere))
    inside = nearest_cell(lon, lat, grid.lon, grid.lat)[0][:, None] == np.arange(len(lon))
    weights = inside * np.cos(np.radians(grid.lat.values))[:, None]
    return grid.reindex(year=years).values @ weights / np.where(inside.any(axis=0), weights.sum(axis=0), np.nan)


def real_prior(records: xr.Dataset, calibration: IntArray, hemisphere: str) -> Prior:
    records, field = records.isel(site=records.active.values), real_prior_field(hemisphere)
    lon, lat = records.lon.values, records.lat.values
    if np.isnan(lat).any():
        unplaced = listed(records.site.values[np.isnan(lat)])
        raise InputError(f"Assimilation needs each proxy's place, in a file for 'sites'. These have none: {unplaced}.")
    local = sources.observed_at(lon, lat, records.year.values)
    if np.isnan(local[calibration]).any():
        raise SettingError("calibration", "assimilation calibrates on the observed grid, which covers 1850 to 2014.")
    globe = xr.concat([real_prior_field(side) for side in ("north", "south")], "cell")
    at_sites = globe.values[:, nearest_cell(globe.lon, globe.lat, lon, lat)[0]]
    return Prior(local, at_sites, np.average(field.values, axis=1, weights=np.cos(np.radians(field.lat.values))))
