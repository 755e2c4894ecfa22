"""The user's proxies, sites, target and fields."""

from dataclasses import replace
from functools import partial

import pandas as pd
import xarray as xr

from core.arrays import FloatArray, IntArray
from core.data.series import join_by_year
from core.data.tables.roles import check_answers
from core.data.wording import listed, quoted
from core.files import Files
from core.pseudoproxy.data import examples, own_fields
from core.pseudoproxy.data.own_tables import (
    chosen_target,
    own_sites,
    proxy_sites,
    proxy_tables,
    table_columns,
    target_table,
)
from core.pseudoproxy.data.sites import TYPICAL, record_table, site_table, with_notes
from core.pseudoproxy.settings import Settings
from core.runtime.cache import stage
from core.study import Input, Reading

FIELDS = ("field", "precipitation", "salinity")
INPUTS = (
    Input(
        "proxies",
        "Proxy series",
        "A column of years or ages, and a column for each proxy; or files from LiPD, NOAA or the ITRDB (.crn).",
        examples.proxies,
        many=True,
        columns=partial(table_columns, "proxies"),
    ),
    Input(
        "target",
        "Target",
        "The yearly or monthly temperature to calibrate against.",
        examples.target,
        columns=partial(table_columns, "target"),
    ),
    Input(
        "sites",
        "Sites",
        "One row per site: name, lat and lon; optionally archive, season, first, last, correlation, "
        "target_correlation and memory.",
        examples.sites,
        columns=partial(table_columns, "sites"),
    ),
    Input("field", "Model field", "Gridded temperature in NetCDF, to sample.", examples.temperature, many=True),
    Input("precipitation", "Precipitation", "Monthly NetCDF, for tree rings.", examples.precipitation, many=True),
    Input("salinity", "Surface salinity", "NetCDF, for corals.", examples.salinity, many=True),
)


def own_target(settings: Settings, files: Files) -> pd.Series:
    return target_table(settings, files).frame[chosen_target(settings, files)]


@stage("hemisphere")
def own_records(settings: Settings, files: Files) -> xr.Dataset:
    check_answers(settings, files, INPUTS)
    tables, rows = proxy_tables(settings, files), proxy_sites(settings, files)
    notes = [f"{table.name}, left out: {line}" for table in tables for line in table.left_out]
    if "sites" in files and rows.lat.isna().any():
        notes.append(f"These proxies have no row in the table of sites: {listed(rows.index[rows.lat.isna()])}.")
    frame, quality = join_by_year(tables, files.all("proxies")), {name: rows[name].to_numpy() for name in TYPICAL}
    archives, seasons = (rows[name].fillna("").tolist() for name in ("archive", "season"))
    table = record_table(frame, rows.lon, rows.lat, archives, seasons, **quality)
    if unclear := {stated for stated, read in zip(seasons, table.season.values, strict=True) if stated and not read}:
        notes.append(
            f"These seasons are not understood, and count as unstated: {listed(map(quoted, sorted(unclear)))}."
        )
    return with_notes(table, *notes)


def own_network(settings: Settings, files: Files, years: IntArray) -> xr.Dataset:
    """The user's sites: with their records' gaps if there are records, and otherwise from `first` to `last`."""
    if "proxies" in files:
        table = own_records(settings, files)
        if "target" not in files:
            return table
        return table.assign(target=("year", own_target(settings, files).reindex(table.year.values).to_numpy()))
    check_answers(settings, files, INPUTS)
    sites = own_sites(settings, files)[0]
    absent = (years[:, None] < sites["first"].to_numpy()) | (years[:, None] > sites["last"].to_numpy())
    quality = {name: sites[name].to_numpy() for name in TYPICAL}
    return site_table(
        list(sites.index),
        sites.lon,
        sites.lat,
        years,
        ~absent,
        sites.archive.tolist(),
        sites.season.tolist(),
        **quality,
    )


def has_places(settings: Settings, files: Files) -> bool:
    """Whether a table of sites, or the proxies' own files, say where any of them lies."""
    return "sites" in files or ("proxies" in files and bool(proxy_sites(settings, files).lat.notna().any()))


def own_latitudes(settings: Settings, files: Files, name: str) -> FloatArray:
    if name == "sites":
        return own_sites(settings, files)[0].lat.to_numpy()
    return own_fields.temperature_runs(files)[0].parts[0].lat


def file_readings(settings: Settings, files: Files) -> list[Reading]:
    check_answers(settings, files, INPUTS)
    found = [table.reading for table in proxy_tables(settings, files)] if "proxies" in files else []
    if "target" in files:
        table, chosen = target_table(settings, files), chosen_target(settings, files)
        others = [name for name in table.frame if name != chosen]
        roles = {
            name: "target" if name == chosen else "left out" for name in table.frame if name in table.reading.roles
        }
        reading = table.noting(left_out=[f"{listed(map(quoted, others))}: not the target"] * bool(others)).reading
        found.append(replace(reading, roles={**reading.roles, **roles}))
    if "sites" in files:
        reading = own_sites(settings, files)[1]
        if "proxies" in files:
            placed = proxy_sites(settings, files).lat.notna()
            facts = [*reading.facts, f"{placed.sum()} of {len(placed)} proxies have a place"]
            if not placed.all():
                unplaced = listed(placed.index[~placed])
                facts.append(f"Without one, and so used in a real reconstruction but not to sample a model: {unplaced}")
            reading = replace(reading, facts=facts)
        found.append(reading)
    for name in FIELDS:
        if name in files:
            found += [part.reading for run in own_fields.simulations(files, name) for part in run.parts]
    return found
