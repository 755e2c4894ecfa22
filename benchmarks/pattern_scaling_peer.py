# /// script
# dependencies = ["mesmer-emulator==0.10.0", "netcdf4", "numpy<2", "statsmodels<0.15"]
# ///
"""MESMER's side of the pattern-scaling benchmarks, in an environment of its own. It times itself.

As a script it takes the name of a function below, a file with its input, and a file for its answers.
"""

import functools
import sys
import time

import mesmer
import numpy as np
import xarray as xr
from mesmer.core.geospatial import geodist_exact


def all_pairs(given: xr.Dataset) -> xr.Dataset:
    """One model's errors for every pair. `given` holds `local` (scenario, year, cell), `warming` and `area`."""
    smooth = functools.partial(mesmer.stats.lowess, dim="year", n_steps=50, use_coords=False)
    smooth(given.warming)  # imports statsmodels
    clocks = [(time.perf_counter(), time.process_time())]
    anomalies = given[["local", "warming"]] - given[["local", "warming"]].isel(year=slice(50)).mean("year")
    local, warming = smooth(anomalies.local), smooth(anomalies.warming)
    emulations = []
    for scenario in range(given.sizes["scenario"]):
        regression = mesmer.stats.LinearRegression()
        regression.fit({"warming": warming[scenario]}, local[scenario], "year")
        emulations.append(regression.predict({"warming": warming}))
    total = xr.concat(emulations, "predictor") - local
    timeseries = total.isel(predictor=xr.Variable("scenario", range(len(emulations))))
    errors = xr.Dataset({"pattern": total - timeseries, "timeseries": timeseries, "total": total})
    sizes = abs(errors).mean("year").weighted(given.area).mean("cell")
    clocks.append((time.perf_counter(), time.process_time()))
    return sizes.assign(
        late=total.isel(year=slice(-31, None)).mean("year"), seconds=("clock", np.diff(clocks, axis=0)[0])
    )


def fit_and_draw(given: xr.Dataset) -> xr.Dataset:
    """`given` holds `local` (member, year, cell), `swing` and `warming` (member, year), and its sizes as attributes."""
    clocks = [(time.perf_counter(), time.process_time())]
    stacked = given.stack(sample=("member", "year")).transpose("sample", ...)
    predictors = {name: stacked[name] for name in ("warming", "swing")}
    regression = mesmer.stats.LinearRegression()
    regression.fit(predictors, stacked.local, "sample")
    residuals = regression.residuals(predictors, stacked.local)
    by_member = residuals.unstack("sample")
    local = mesmer.stats.fit_auto_regression(by_member, "year", 1).mean("member")
    order = mesmer.stats.select_ar_order(given.swing, "year", 12).fillna(0).quantile(0.5, method="nearest")
    overall = mesmer.stats.fit_auto_regression(given.swing, "year", int(order)).mean("member")
    tapers = mesmer.stats.gaspari_cohn_correlation_matrices(geodist_exact(given.lon, given.lat), given.radii.tolist())
    found = mesmer.stats.find_localized_empirical_covariance(
        residuals, xr.ones_like(stacked.swing), tapers, "sample", 5
    )
    innovations = mesmer.stats.adjust_covariance_ar1(found.localized_covariance, local.coeffs)
    clocks.append((time.perf_counter(), time.process_time()))
    mesmer.stats.draw_auto_regression_correlated(
        local, innovations, time=int(given.years), realisation=int(given.realisations), seed=0, buffer=20
    )
    clocks.append((time.perf_counter(), time.process_time()))
    return xr.Dataset(
        {
            "loading": ("cell", regression.params.swing.values),
            "memory": ("cell", local.coeffs.values.ravel()),
            "global_memory": ("lag", overall.coeffs.values),
            "global_variance": float(overall.variance),
            "radius": float(found.localization_radius),
            "covariance": (("cell", "other"), found.localized_covariance.values),
            "seconds": (("step", "clock"), np.diff(clocks, axis=0)),
        }
    )


if __name__ == "__main__":
    job = {"all_pairs": all_pairs, "fit_and_draw": fit_and_draw}[sys.argv[1]]
    job(xr.load_dataset(sys.argv[2])).to_netcdf(sys.argv[3])
