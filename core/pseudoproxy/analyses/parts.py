"""What several analyses do alike in shaping their results."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from core.arrays import FloatArray, IntArray
from core.files import Files
from core.pseudoproxy.data.scope import SIMULATED, climate_name
from core.pseudoproxy.methods.diagnostics import BOX
from core.pseudoproxy.settings import Settings
from core.results import attributes, variable
from core.stats.averages import quantiles

TRUTH, REAL = "Model truth", "Real proxies"
BOTH = "north and south"
NOT_YOUR_RECORDS = "These numbers are simulated: they come from the simulated millennium, sampled at your sites."


def first_to_last(years: IntArray) -> str:
    return "-".join(map(str, dict.fromkeys(years[[0, -1]]))) if len(years) else "no year"


def years_in_words(years: IntArray) -> str:
    """
    >>> years_in_words(np.r_[1000:1911, 1989:2001]), years_in_words(np.arange(1000, 1010, 2))
    ('1000-1910, 1989-2000', '5 years of 1000-1008')
    """
    runs = np.split(years, np.flatnonzero(np.diff(years) > 1) + 1)
    return ", ".join(map(first_to_last, runs)) if len(runs) <= 3 else f"{len(years)} years of {first_to_last(years)}"


def series_range(
    members: FloatArray, prefix: str, name: str, units: str = "K", dim: str | tuple[()] = "year"
) -> dict[str, xr.Variable]:
    """The median and the 5-95% range of the members alone, for anything but a reconstruction itself."""
    low, median, high = quantiles(members)
    return {
        f"{prefix}median": variable(dim, median, f"{name}, ensemble median", units),
        f"{prefix}low": variable(dim, low, f"{name}, 5th percentile", units),
        f"{prefix}high": variable(dim, high, f"{name}, 95th percentile", units),
    }


def box(values: FloatArray, name: str, units: str = "1") -> xr.DataArray:
    """The five quantiles of a box plot."""
    return xr.DataArray(variable("quantile", quantiles(np.asarray(values), BOX), name, units), {"quantile": list(BOX)})


def along(dimension: str, parts: Mapping[Any, xr.Dataset]) -> xr.Dataset:
    return xr.concat(list(parts.values()), dimension, "all", join="outer").assign_coords({dimension: list(parts)})


def by_hemisphere(parts: Mapping[str, xr.Dataset]) -> xr.Dataset:
    """Join the hemispheres' arrays. Their scalars have names of their own, and stay scalars."""
    scalars = {name: array.variable for part in parts.values() for name, array in part.items() if not array.ndim}
    return along("hemisphere", {side: part.drop_vars(scalars, errors="ignore") for side, part in parts.items()}).assign(
        scalars
    )


def finish(
    result: xr.Dataset,
    settings: Settings,
    files: Files,
    table: str,
    notes: Iterable[str],
    caveats: Iterable[str] = (),
    real: bool = False,
) -> xr.Dataset:
    """Add the attributes. Unless the headline numbers are of `real` proxies, they name the climate that was sampled."""
    climate = "" if real else climate_name(settings, files)
    if settings.data == "yours" and climate == SIMULATED:
        caveats = [NOT_YOUR_RECORDS, *caveats]
    kind = "real" if real else "pseudoproxies"
    return result.assign_attrs(attributes(table, notes, caveats, proxies=kind, climate=climate))
