"""The table that describes a proxy network, whether built in, real or the user's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from core.arrays import BoolArray, FloatArray, IntArray
from core.data.seasons import season_name, stated_months
from core.data.wording import listed

# For sites that come without a record: the medians of N-TREND, and of the paper for the target.
TYPICAL = {"correlation": 0.45, "target_correlation": 0.21, "memory": 0.21}


def site_table(
    names: Sequence[str],
    lon: Any,
    lat: Any,
    years: IntArray,
    present: BoolArray,
    archive: Any = "",
    season: Any = "",
    **quality: Any,
) -> xr.Dataset:
    """Sites with the years that they cover. `season` is as stated; `quality` takes the keys of TYPICAL, or is NaN."""
    columns = {"lon": (np.asarray(lon, float) + 180) % 360 - 180, "lat": np.asarray(lat, float)}
    columns |= {"archive": np.asarray(archive, str)} | {name: quality.get(name, np.nan) for name in TYPICAL}
    stated = zip(np.broadcast_to(season, len(names)), np.broadcast_to(columns["lat"], len(names)), strict=True)
    columns["season"] = np.array([text and season_name(stated_months(text, at)) for text, at in stated], str)
    return xr.Dataset(
        {name: ("site", np.broadcast_to(values, len(names)).copy()) for name, values in columns.items()}
        | {"present": (("year", "site"), present)},
        {"site": np.array(names, str), "year": years},
        {"notes": ()},
    )


def record_table(
    values: pd.DataFrame, lon: Any, lat: Any, archive: Any = "", season: Any = "", **quality: Any
) -> xr.Dataset:
    """A site table that also holds the records themselves, given a column each and indexed by year."""
    years = np.arange(values.index.min(), values.index.max() + 1)
    series = values.reindex(years).to_numpy(float)
    table = site_table(list(values), lon, lat, years, np.isfinite(series), archive, season, **quality)
    return table.assign(value=(("year", "site"), series))


def with_notes(table: xr.Dataset, *notes: str) -> xr.Dataset:
    return table.assign_attrs(notes=(*table.attrs["notes"], *notes))


def keep_sites(table: xr.Dataset, kept: Any, reason: str) -> xr.Dataset:
    """The sites that are `kept`, with a note that names the others."""
    kept = np.asarray(kept)
    if kept.all():
        return table
    return with_notes(
        table.isel(site=kept),
        f"Left out, {reason}: {listed(table.site.values[~kept], 8 if max(map(len, table.site.values)) < 15 else 2)}.",
    )


def in_hemisphere(lat: Any, hemisphere: str) -> BoolArray:
    return (np.asarray(lat) >= 0) == (hemisphere == "north")


def even_points(count: int) -> tuple[FloatArray, FloatArray]:
    """Longitudes and latitudes that share the globe equally, on a Fibonacci spiral."""
    step = np.arange(count) + 0.5
    return step * 180 * (3 - np.sqrt(5)) % 360 - 180, np.degrees(np.arcsin(1 - 2 * step / count))
