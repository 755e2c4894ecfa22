"""Example uploads, made from the built-in IPSL runs."""

import numpy as np
import pandas as pd
import xarray as xr

from core.data.builtin import builtin_dataset
from core.netcdf import to_netcdf_bytes
from core.pattern_scaling.data.ensemble import HISTORICAL, PREINDUSTRIAL
from core.pattern_scaling.data.sources import IPSL, ipsl_ensemble
from core.pattern_scaling.methods.emulator import Emulator
from core.pattern_scaling.settings import Settings
from core.runtime.cache import stage

SCENARIOS = (HISTORICAL, "ssp126", "ssp585")


@stage()
def runs() -> dict[str, bytes]:
    files = {}
    for scenario in SCENARIOS:
        tas = builtin_dataset("ipsl").tas.sel(run=f"{scenario}_r1").dropna("year")
        dataset = xr.Dataset(
            {"tas": (("time", "lat", "lon"), tas.values, {"units": "K", "standard_name": "air_temperature"})},
            {
                "time": pd.to_datetime([f"{year}-07-01" for year in tas.year.values]),
                "lat": ("lat", tas.lat.values, {"units": "degrees_north"}),
                "lon": ("lon", tas.lon.values, {"units": "degrees_east"}),
            },
            {"source_id": IPSL, "experiment_id": scenario, "variant_label": "r1i1p1f1", "license": "CC BY 4.0"},
        )
        files[f"tas_ann_{IPSL}_{scenario}_r1i1p1f1.nc"] = to_netcdf_bytes(dataset)
    return files


def global_mean() -> dict[str, bytes]:
    load = ipsl_ensemble(Settings(members=1)).load
    columns = {name: pd.Series(load(IPSL, name).global_mean, load(IPSL, name).years) for name in SCENARIOS}
    return {"global_mean.csv": pd.DataFrame(columns).to_csv(index_label="year", float_format="%.6f").encode()}


def paths() -> dict[str, bytes]:
    """Invented: one path that overshoots, and the percentiles of another."""
    years, spread = np.arange(2020, 2101, 10), np.linspace(0.1, 0.7, 9)
    steady = np.linspace(1.2, 2.8, 9)
    columns = {"steady 5%": steady - spread, "steady 50%": steady, "steady 95%": steady + spread}
    columns["overshoot"] = np.array([1.2, 1.5, 1.8, 2.0, 2.1, 2.1, 2.0, 1.9, 1.8])
    return {"paths.csv": pd.DataFrame(columns, years).to_csv(index_label="year", float_format="%.3f").encode()}


def points() -> dict[str, bytes]:
    return {"points.csv": b"name,lat,lon\nLondon,51.5,-0.1\nKirkenes,69.7,30.0\nNairobi,-1.3,36.8\n"}


@stage()
def emulator() -> dict[str, bytes]:
    """It ends in .nc4, so that `*.nc` in a folder of all the examples names the runs alone."""
    tas = builtin_dataset("ipsl").tas.sel(run=[f"{scenario}_r1" for scenario in SCENARIOS])
    fitted = Emulator(baseline=PREINDUSTRIAL, variability=True).fit(tas)
    return {"emulator.nc4": to_netcdf_bytes(fitted.parameters.assign_attrs(references=f"{IPSL}, CMIP6 (CC BY 4.0)"))}
