"""The user's own runs: what goes where, and how members are pooled into an ensemble."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import groupby

import numpy as np

from core.arrays import FloatArray, IntArray
from core.data import fields
from core.data.cmip6 import archive_files
from core.data.series import SeriesTable
from core.data.tables import Answers
from core.data.wording import counted, listed, quoted, spans
from core.errors import InputError, SettingError
from core.files import Files
from core.pattern_scaling.data import examples
from core.pattern_scaling.data.ensemble import HISTORICAL, ModelEnsemble, ModelGrid
from core.pattern_scaling.data.members import CELSIUS, Member, read_fields
from core.pattern_scaling.data.path_tables import read_paths
from core.pattern_scaling.data.points import point_columns, read_points
from core.pattern_scaling.data.saved import saved_reading
from core.pattern_scaling.data.tables import global_table, read_atlas, supplied_global, table_columns
from core.pattern_scaling.methods.fields import PRECIPITATION_UNITS
from core.pattern_scaling.methods.runs import PooledRun
from core.pattern_scaling.methods.seasons import ANNUAL, SEASONS
from core.pattern_scaling.settings import Settings
from core.runtime.cache import stage
from core.stats.averages import weighted_mean
from core.study import Input, Reading

INPUTS = (
    Input(
        "runs",
        "Model runs",
        "Temperature, and any precipitation, as CMIP-style NetCDF or as regional tables of the IPCC Interactive Atlas. "
        "Models, scenarios and members are read from the files. Ocean heat flux (hfds) adds a further remedy.",
        examples.runs,
        many=True,
        positional=True,
        columns=partial(table_columns, "runs"),
    ),
    Input(
        "global_mean",
        "Global mean temperature",
        "Needed for runs that cover part of the globe: years, then a column named for each scenario, or for each "
        "model and scenario.",
        examples.global_mean,
        columns=partial(table_columns, "global_mean"),
    ),
    Input(
        "paths",
        "Paths of global warming",
        "For a projection: years, then a column for each path or percentile; or an IAMC table from FaIR or MAGICC.",
        examples.paths,
        alongside=True,
        columns=partial(table_columns, "paths"),
    ),
    Input(
        "points",
        "Points",
        "For a projection, in place of the setting place: a row for each point, with its name, lat and lon.",
        examples.points,
        alongside=True,
        columns=point_columns,
        instead_of=("place", "projection"),
    ),
    Input(
        "emulator",
        "Saved emulator",
        "For a projection, in place of runs: the NetCDF file of the analysis emulator, or of Emulator.save.",
        examples.emulator,
    ),
)
SHORTEST_RUN, LONGEST_RUN = 5, 1000
# A member shorter than this share of the longest is left out; otherwise all are cut to the years they share.
SIMILAR_LENGTH = 0.9
HEAT_UPTAKE = "hfds"
_POOLING = ("members", "last_year", "variable", "quantity", "season")


@dataclass(frozen=True)
class Pool:
    """The members that make one run."""

    members: Sequence[Member]
    years: IntArray
    global_mean: FloatArray | None  # if the user supplied it
    temperatures: Sequence[Member] = ()  # that give it otherwise, if the members are of a season or of precipitation


@stage("variable")
def _members(settings: Settings, files: Files) -> list[Member]:
    """In order of model, scenario and member, with r2 before r10."""
    runs = files.all("runs")
    gridded = [file for file in runs if fields.is_field(file) or file.name.lower().endswith((".nc", ".nc4"))]
    members = [read_atlas(file, Answers.of(settings, "runs")) for file in runs if file not in gridded]
    members += read_fields(gridded, settings.variable)
    return sorted(members, key=lambda m: (m.model, m.scenario, re.sub(r"\d+", lambda n: n[0].zfill(9), m.name)))


def _temperatures(members: Sequence[Member]) -> tuple[list[Member], list[str]]:
    """The members of the one temperature variable, and a note on the others."""
    names = sorted({member.variable for member in members if member.units == CELSIUS})
    if not names:
        first = members[0]
        raise InputError(
            f"{first.reading.file}: {first.variable} is in {first.units or 'no stated unit'}, and a temperature in K "
            "or degC is needed."
        )
    if len(names) > 1 and "tas" not in names:
        raise SettingError("variable", f"the files hold {listed(names)}. Name one.")
    chosen = "tas" if "tas" in names else names[0]
    kept = [member for member in members if (member.variable, member.units) == (chosen, CELSIUS)]
    others = [
        member.reading.file for member in members if member not in kept and member.variable not in (HEAT_UPTAKE, "pr")
    ]
    return kept, [f"Left out, as not {chosen} in K or degC: {listed(others)}."] if others else []


def _precipitation(members: Sequence[Member]) -> list[Member]:
    found = [member for member in members if member.units in PRECIPITATION_UNITS and member.variable != HEAT_UPTAKE]
    names = {member.variable for member in found}
    if not found:
        raise SettingError("quantity", "no file holds precipitation in kg m-2 s-1 or mm/day. Add the runs' pr files.")
    if len(names) > 1 and "pr" not in names:
        raise SettingError("variable", f"the files hold {listed(sorted(names))}. Name one.")
    return [member for member in found if len(names) == 1 or member.variable == "pr"]


def _global_temperatures(members: Sequence[Member], temperatures: Sequence[Member]) -> list[Member]:
    """Those of the same members, or failing that of the same run."""
    key, names = (members[0].model, members[0].scenario), {member.name for member in members}
    same_run = [other for other in temperatures if (other.model, other.scenario) == key and other.covers_globe]
    return [other for other in same_run if other.name in names] or same_run


def _pool(
    group: list[Member],
    temperatures: Sequence[Member],
    settings: Settings,
    table: SeriesTable | None,
    only_scenario: bool,
) -> tuple[Pool, list[str]]:
    """Raises InputError if these members cannot make a run."""
    first = group[0]
    where, label = first.reading.file, f"{first.model} {first.scenario}"
    held = [member.years[member.years <= settings.last_year] for member in group]
    longest = max(map(len, held))
    if longest < SHORTEST_RUN:
        late = f" up to {settings.last_year} (see the setting last_year)" if len(first.years) > longest else ""
        raise InputError(f"{where}: this has {counted(longest, 'whole year')}{late}; pattern scaling needs decades.")
    similar = [member for member, own in zip(group, held, strict=True) if len(own) >= SIMILAR_LENGTH * longest]
    notes = [
        f"{member.reading.file} is left out: it is much shorter than the other members of {label}."
        for member in group
        if member not in similar
    ]
    members = similar[: settings.members]
    notes += [f"Left out: {lost.removesuffix('.')}." for member in members for lost in member.lost]
    years = reduce(np.intersect1d, (member.years[member.years <= settings.last_year] for member in members))

    whole_years = len(years)
    years = years[np.isin(years - SEASONS[settings.season].lead, years)]
    shortened = whole_years - len(years)

    # A global run keeps its own mean, which is sure to share its zero with the model's other runs.
    is_rain = settings.quantity == "precipitation"
    sources = _global_temperatures(members, temperatures) if is_rain else members
    lacking = [member for member in sources if not member.covers_globe] if sources else members
    supplied = supplied_global(table, first.model, first.scenario, only_scenario) if table and lacking else None
    if table and supplied is not None:
        years = np.intersect1d(years, supplied.index)
        notes.append(f"The global mean of {label} is column {quoted(str(supplied.name))} of {table.name}.")
    elif lacking:
        remedy = f"{table.name} has no column {quoted(first.scenario)}" if table else "Supply one as 'global_mean'"
        problem = f"no global tas file of {label} is beside it" if is_rain else "this covers only part of the globe"
        raise InputError(f"{lacking[0].reading.file}: {problem}, so it gives no global mean. {remedy}.")
    else:
        years = reduce(np.intersect1d, (member.years for member in sources), years)
    if not SHORTEST_RUN <= len(years) <= LONGEST_RUN:
        raise InputError(
            f"{where}: the files of {label} share {counted(len(years), 'year')}, and {SHORTEST_RUN} to {LONGEST_RUN} "
            "can be used."
        )
    if len(years) + shortened < max(len(member.years) for member in members):
        notes.append(f"{label} is cut to {spans(years)}.")
    if supplied is not None:
        return Pool(members, years, supplied.loc[years].to_numpy()), notes
    return Pool(members, years, None, sources if is_rain or settings.season != ANNUAL else ()), notes


def _gaps(years: IntArray) -> IntArray:
    return np.setdiff1d(np.arange(years[0], years[-1]), years)


@stage(*_POOLING)
def _pools(settings: Settings, files: Files) -> tuple[dict[tuple[str, str], Pool], list[str]]:
    if "runs" not in files and "emulator" in files:
        raise InputError("A saved emulator serves only the projection. The other analyses need model runs.")
    every = _members(settings, files)
    if settings.quantity == "precipitation":
        members, notes = _precipitation(every), list[str]()
        temperatures = _temperatures(every)[0] if any(member.units == CELSIUS for member in every) else []
    else:
        members, notes = _temperatures(every)
        temperatures = members
    table = global_table(settings, files) if "global_mean" in files else None
    only_scenario = len({member.scenario for member in members}) == 1
    if table and members is temperatures and all(member.covers_globe for member in members):
        notes.append(f"{table.name} is not needed: the runs cover the globe, and give their own global mean.")
    pools, refusals = {}, []
    for key, run in groupby(members, lambda member: (member.model, member.scenario)):
        group = list(run)
        if twins := [member.reading.file for member in group if sum(m.name == member.name for m in group) > 1]:
            raise InputError(f"{listed(twins)} all hold the same member of {' '.join(key)}. Keep one, or join them.")
        try:
            pools[key], remarks = _pool(group, temperatures, settings, table, only_scenario)
        except InputError as refusal:
            refusals.append(str(refusal))
            continue
        notes += remarks
        if len(gaps := _gaps(pools[key].years)):  # kept all the same, as it may still give the 1850-1900 baseline
            refusals.append(f"{group[0].reading.file}: {spans(gaps)} is missing, and smoothing needs every year.")
    if all(len(_gaps(pool.years)) for pool in pools.values()):
        raise InputError(" ".join(refusals[:3]))
    _refuse_mixed_grids([member for pool in pools.values() for member in pool.members])
    return pools, refusals + notes


def _refuse_mixed_grids(members: Sequence[Member]) -> None:
    firsts: dict[str, Member] = {}
    for member in members:
        first = firsts.setdefault(member.model, member)
        if not first.grid.matches(member.grid):
            raise InputError(
                f"{first.reading.file} and {member.reading.file} are both of {member.model}, but on different grids. "
                "Give each model on one grid."
            )


@stage(*_POOLING)
def _run(settings: Settings, files: Files, model: str, scenario: str) -> PooledRun:
    pool = _pools(settings, files)[0][model, scenario]
    global_mean = pool.global_mean
    if pool.temperatures:
        global_mean = _pooled(pool.temperatures, pool.years, ANNUAL, None).global_mean
    return _pooled(pool.members, pool.years, settings.season, global_mean)


def _pooled(members: Sequence[Member], years: IntArray, season: str, global_mean: FloatArray | None) -> PooledRun:
    def read(member: Member) -> FloatArray:
        values = member.read(years, season)
        return values * PRECIPITATION_UNITS[member.units] if member.units in PRECIPITATION_UNITS else values

    first = members[0]
    run = PooledRun.of_members(years, map(read, members), first.grid.area, global_mean)
    complete = weighted_mean(np.isfinite(run.level).astype(float), first.grid.area)
    if complete <= (0.9 if global_mean is None else 0):
        raise InputError(
            f"{first.reading.file}: only {100 * complete:.0f}% of the area has a value in every year of {first.model} "
            f"{first.scenario}, which is too little{' for a global mean' if global_mean is None else ''}."
        )
    return run


@stage(*_POOLING)
def _heat_uptake(settings: Settings, files: Files, model: str, scenario: str) -> FloatArray | None:
    pool = _pools(settings, files)[0][model, scenario]
    wanted = {(model, scenario, member.name, HEAT_UPTAKE) for member in pool.members}
    fluxes = [m for m in _members(settings, files) if (m.model, m.scenario, m.name, m.variable) in wanted]
    if len(fluxes) < len(wanted) or not all(np.isin(pool.years, flux.years).all() for flux in fluxes):
        return None
    uptake = np.mean([weighted_mean(flux.read(pool.years, ANNUAL), flux.grid.area) for flux in fluxes], axis=0)
    return uptake if np.isfinite(uptake).all() else None


def uploaded_ensemble(settings: Settings, files: Files) -> ModelEnsemble:
    pools, notes = _pools(settings, files)
    usable = {key: pool.years for key, pool in sorted(pools.items()) if not len(_gaps(pool.years))}
    grids: dict[str, ModelGrid] = {model: pool.members[0].grid for (model, _), pool in pools.items()}
    return ModelEnsemble(
        {key: (int(years[0]), int(years[-1])) for key, years in usable.items()},
        grids,
        partial(_run, settings, files),
        partial(_heat_uptake, settings, files),
        lambda model: (model, HISTORICAL) in pools,
        any(not member.covers_globe for pool in pools.values() for member in pool.members),
        notes=notes,
    )


@stage("data", "quantity")
def _runs_on_disk(settings: Settings) -> Files:
    return archive_files("runs", "pattern-scaling", ("tas", "pr") if settings.quantity == "precipitation" else ("tas",))


def archive_ensemble(settings: Settings) -> ModelEnsemble:
    """The CMIP6 runs that `climlens data cmip6` has fetched, which are read as a user's are."""
    if settings.season != ANNUAL:
        raise SettingError("season", "the CMIP6 runs on disk are annual means.")
    return uploaded_ensemble(settings, _runs_on_disk(settings))


def readings(settings: Settings, files: Files) -> list[Reading]:
    understood = [member.reading for member in _members(settings, files)] if "runs" in files else []
    if "global_mean" in files:
        reading = global_table(settings, files).reading
        roles = {name: "global mean" if role == "series" else role for name, role in reading.roles.items()}
        understood.append(replace(reading, roles=roles))
    understood += [
        read(settings, files)[1] for name, read in (("paths", read_paths), ("points", read_points)) if name in files
    ]
    return understood + ([saved_reading(files)] if "emulator" in files else [])
