"""Users' tables: the regional means of the IPCC Interactive Atlas, and global means."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from core.arrays import FloatArray, IntArray
from core.data import fields
from core.data.run_names import from_name
from core.data.series import SERIES, SeriesTable, read_yearly, series_roles
from core.data.tables import Answers, ColumnRoles
from core.data.tables.roles import for_editing
from core.data.wording import listed, name_key, quoted
from core.errors import InputError
from core.files import File, Files
from core.pattern_scaling.data.ensemble import ar6_grid
from core.pattern_scaling.data.members import CELSIUS, UNNAMED, Member
from core.pattern_scaling.methods.seasons import ANNUAL, SEASONS
from core.pattern_scaling.settings import Settings
from core.runtime.cache import stage


def read_atlas(file: File, answers: Answers | None = None) -> Member:
    """A column for each AR6 region, named by its acronym. Months count equally, as the tables name no calendar."""
    series, grid = read_yearly(file, answers=answers), ar6_grid()
    acronyms = {name_key(region): region for region in grid.regions}
    found = {name: acronyms[name_key(name)] for name in series.frame.columns if name_key(name) in acronyms}
    if not found:
        raise InputError(
            f"{file.name}: no column is named for an AR6 region (GIC, NWN, NEN and so on); it has "
            f"{listed(map(quoted, series.frame.columns))}. A table of global means belongs under 'global_mean'."
        )
    if repeated := [name for name in series.frame.columns if name.removesuffix(" (2)") in found and name not in found]:
        raise InputError(f"{file.name}: two columns are named {quoted(repeated[0].removesuffix(' (2)'))}. Keep one.")
    if len(set(found.values())) < len(found):
        raise InputError(f"{file.name}: two columns are named for the same region. Keep one.")
    # A year that lacks a region is dropped whole, so that the global mean always covers the same area.
    present = series.frame[list(found)].rename(columns=found)
    frame = present.dropna().reindex(columns=grid.regions)
    zero = 273.15 * (present.mean().median() > 150)
    values = frame.to_numpy() - zero

    stated = {name_key(key): value for key, value in series.metadata.items()}
    variable, units = stated.get("variable", "tas"), stated.get("units", CELSIUS)
    units = (
        CELSIUS if name_key(units) in ("degc", "c", "celsius", "degreesc", "degreescelsius", "k", "kelvin") else units
    )
    model, scenario, member = from_name(re.sub("^CMIP[56]_", "", file.name), variable)
    if "model" in stated:
        model, _, member = from_name(f"{stated['model']}.csv", variable)
    if "experiment" in stated:
        scenario = from_name(f"{stated['experiment']}.csv", variable)[1] or stated["experiment"]
    whole = len(found) == len(grid) and name_key(stated.get("area", "landsea")) in ("landandsea", "landsea")

    facts = [
        f"Model {model}, scenario {scenario or 'not stated'}, member {member or 'not stated'}",
        f"{variable} in {len(found)} of the {len(grid)} AR6 regions ({stated.get('area', 'taken as land and sea')})",
        *series.facts,
    ]
    roles = {name: "left out" if role == "series" else role for name, role in series.reading.roles.items()}
    left_out = [f"{quoted(name)}: not an AR6 region" for name in series.frame.columns if name not in found]
    incomplete = present.index.difference(frame.index)
    lost = [f"{listed(map(str, incomplete))}: a region lacks a value"] if len(incomplete) else []
    reading = replace(
        series.reading,
        facts=facts,
        roles=roles | dict.fromkeys(found, "region"),
        left_out=[*series.left_out, *left_out, *lost],
    )
    years = frame.index.to_numpy()
    identity = model, scenario or UNNAMED, member, variable, units

    def read(wanted: IntArray, season: str) -> FloatArray:
        if season == ANNUAL:
            return values[np.isin(years, wanted)]
        if not series.monthly:
            raise InputError(f"{file.name}: this holds annual values, and monthly ones are needed.")
        seasonal = read_yearly(file, *SEASONS[season], answers=answers).frame[list(found)].rename(columns=found)
        return seasonal.reindex(wanted - SEASONS[season].lead, columns=grid.regions).to_numpy() - zero

    return Member(*identity, years, grid, whole, read, reading, [f"{file.name}, {item}" for item in lost])


@stage("columns")
def global_table(settings: Settings, files: Files) -> SeriesTable:
    return read_yearly(files.one("global_mean"), answers=Answers.of(settings, "global_mean"))


@stage("columns")
def table_columns(name: str, settings: Settings, files: Files) -> list[ColumnRoles]:
    tables = [file for file in files.all(name) if not fields.is_field(file)]
    return for_editing(tables, lambda file: series_roles(file, SERIES, Answers.of(settings, name))[1])


def _scenario_key(name: str) -> str:
    """
    >>> _scenario_key("SSP1-2.6")
    'ssp126'
    """
    return name_key(name).replace(".", "")


def supplied_global(table: SeriesTable, model: str, scenario: str, only_scenario: bool) -> "pd.Series[float] | None":
    columns = {_scenario_key(name): name for name in table.frame.columns}
    name = columns.get(_scenario_key(model + scenario)) or columns.get(_scenario_key(scenario))
    if name is None and only_scenario and len(columns) == 1:
        name = table.frame.columns[0]
    return None if name is None else table.frame[name].dropna()
