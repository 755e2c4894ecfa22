"""Users' tables of global warming: years with a column for each path, or IAMC tables from FaIR and MAGICC."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy  # loads `interpolate` on first use

from core.arrays import FloatArray, IntArray
from core.data.series import read_yearly
from core.data.tables import Answers, Table, formats, read_table
from core.data.wording import listed, name_key, quoted
from core.errors import InputError
from core.files import Files
from core.pattern_scaling.methods.projection import Pathway
from core.pattern_scaling.settings import Settings
from core.runtime.cache import stage
from core.study import Reading

FEWEST_MEMBERS = 10  # fewer numbered columns are more likely to be scenarios, such as ssp126 and ssp245
MOST_PATHS, MOST_YEARS = 10_000, 1000
_PERCENTILE = re.compile(
    r"(?P<percent>\d{1,2}(?:\.\d+)?) ?(?:%|(?:th|st|nd|rd)?[ _]?(?:percentile|pctl?)\b|(?:th)$)"
    r"|(?<![a-z])(?:[pq]|percentile|quantile)[ _]?(?P<either>\d{1,2}(?:\.\d+)?)(?![\d.])"
    r"|(?<![a-z])(?P<middle>median|med|best[ _]estimate|central)(?![a-z])",
    re.IGNORECASE,
)
_MEMBER = re.compile(r"(.*?)[ _.#-]*(?:run|member|ens|config)?(?:[ _]?id)?[ _.#-]*\d+", re.IGNORECASE)
_MEMBER_COLUMNS, _LEVEL_COLUMNS = ("run_id", "ensemble_member", "member", "run", "config"), ("quantile", "percentile")
# The global warming of an IAMC table, best first. Parts of it, such as `|CO2|`, do not match.
_IAMC_WARMING = [
    re.compile(rf"(.*\|)?{name}(\|(?!CO2|Non-CO2|Residual)[^|]*)?", re.IGNORECASE)
    for name in (
        r"Surface Temperature \(GSAT\)",
        r"Surface (Air )?Temperature( Change)?",
        r"Temperature\|Global Mean",
        r"Raw Surface Temperature \(GSAT\)",
        r"Temperature",
    )
]


class PathSeries(NamedTuple):
    """One column or row of a table."""

    scenario: str
    label: str
    probability: float | None
    values: FloatArray  # in the years of its table


def split_percentile(name: str) -> tuple[str, float | None]:
    """The rest of a name, and the probability that it states.

    >>> [split_percentile(name) for name in ("SSP2-4.5 5%", "T|83.3th Percentile", "q0.95", "median", "ssp126")]
    [('SSP2-4.5', 0.05), ('T', 0.833), ('', 0.95), ('', 0.5), ('ssp126', None)]
    """
    found = _PERCENTILE.search(name)
    if not found:
        return name, None
    number = float(found["percent"] or found["either"] or 50)
    probability = number if found["either"] and number < 1 else round(number / 100, 6)
    return (
        ((name[: found.start()] + name[found.end() :]).strip(" _|,:-()"), probability) if probability else (name, None)
    )


def _columns_as_paths(frame: pd.DataFrame, file_stem: str) -> list[PathSeries]:
    names = list(map(str, frame.columns))
    stems = {name: found[1] for name in names if (found := _MEMBER.fullmatch(name))}
    numbered: dict[str, list[int]] = defaultdict(list)
    for name, stem in stems.items():
        numbered[stem].append(int(re.split(r"\D", name)[-1]))
    # Members count up in steps of one, or are too many to be percentiles.
    in_steps = {stem for stem, found in numbered.items() if len(found) > 1 and (np.diff(sorted(found)) == 1).all()}
    bare = pd.to_numeric(pd.Series(names), errors="coerce").to_numpy()
    whole = next((top for top in (1, 100) if ((bare > 0) & (bare < top)).all() and top / 2 in bare), 0)
    paths = []
    for name, number, values in zip(names, bare, frame.to_numpy().T, strict=True):
        scenario, probability = ("", number / whole) if whole else split_percentile(name)
        stem = stems.get(name)
        if stem is not None and (stem in in_steps or probability is None or len(numbered[stem]) > 99):
            scenario, probability = (stem if len(numbered[stem]) >= FEWEST_MEMBERS else name), None
        paths.append(PathSeries(scenario or file_stem, name, probability, values))
    # Beside percentiles that lack a median, as in the IPCC's own tables, the mean stands for it.
    lacking = {path.scenario for path in paths if path.probability} - {
        p.scenario for p in paths if p.probability == 0.5
    }
    for at, path in enumerate(paths):
        rest = re.sub(r"(?i)[ _|]*\bmean\b|_mean$", "", path.label).strip() or file_stem
        if path.probability is None and rest != path.label and rest in lacking:
            paths[at] = path._replace(scenario=rest, probability=0.5)
    return paths


def _iamc_variable(table: Table, variables: Sequence[str], answers: Answers) -> str:
    distinct = list(dict.fromkeys(variables))
    if len(distinct) == 1 or (chosen := answers.sheet(table.name, distinct)):
        return distinct[0] if len(distinct) == 1 else str(chosen)
    likely = next((found for pattern in _IAMC_WARMING if (found := list(filter(pattern.fullmatch, distinct)))), [])
    if len(likely) != 1:
        raise answers.ask_sheet(
            f"{table.name} has {len(likely) or 'no'} variables named for global warming", likely or distinct
        )
    return likely[0]


def _year_columns(table: Table) -> dict[int, int]:
    """By position, the years that head columns: 2020, X2020 as R writes it, a date, or any spelling of the number."""
    headings = [re.sub(r"^[Xx]|(?<=^\d{4})-\d\d-\d\d.*", "", heading) for heading in table.header]
    numbers = pd.to_numeric(pd.Series(headings), errors="coerce")
    return {at: int(year) for at, year in enumerate(numbers) if 1000 <= year <= 9999 and not year % 1}


def _rows_as_paths(table: Table, years: dict[int, int], answers: Answers) -> tuple[list[PathSeries], str]:
    """The paths of an IAMC table, and the variable that they are."""
    variables, probabilities = zip(*map(split_percentile, table.text("variable")), strict=True)
    variable = _iamc_variable(table, variables, answers)
    regions = np.char.lower(table.text("region")) if table.find("region") else np.full(len(variables), "world")
    rows = np.flatnonzero(
        (np.array(variables) == variable) & (np.isin(regions, ("world", "global")) | (len(set(regions)) == 1))
    )
    if not len(rows):
        raise InputError(f"{table.name}: {quoted(variable, 200)} has no row for the region World.")
    table, stated = table.rows(rows), [probabilities[row] for row in rows]
    if odd := {
        unit
        for unit in (table.text("unit") if table.find("unit") else ())
        if not re.fullmatch(r"(?i)K|kelvin|(delta_)?deg ?C|°C|", unit)
    }:
        raise InputError(f"{table.name}: {quoted(variable, 200)} is in {listed(odd)}, and warming in K is needed.")
    if column := table.find(*_LEVEL_COLUMNS):
        levels = table.values[:, table.position(column)] / (1 if name_key(column) == "quantile" else 100)
        stated = [
            level if 0 < level < 1 else split_percentile(text)[1]
            for level, text in zip(levels, table.text(column), strict=True)
        ]
    member = table.find(*_MEMBER_COLUMNS)
    scenarios = table.text("scenario")
    for other in filter(None, (table.find("climate_model"), table.find("model"))):
        if len(set(zip(scenarios, table.text(other), strict=True))) > len(set(scenarios)):
            scenarios = [f"{name} {scenario}" for name, scenario in zip(table.text(other), scenarios, strict=True)]
    labels = (
        table.text(member)
        if member
        else [f"{100 * p:g}th percentile" if p else s for p, s in zip(stated, scenarios, strict=True)]
    )
    values = table.block(list(years))
    table.without_codes(values)
    return list(map(PathSeries, scenarios, labels, stated, values)), variable


def _pathway(name: str, paths: Sequence[PathSeries], given: IntArray, file: str) -> Pathway:
    """With a value for every year in which all its paths have begun and none has ended."""
    if percentiles := [path for path in paths if path.probability]:
        paths = sorted(percentiles, key=lambda path: path.probability or 0)
    if len(set(given)) < len(given):
        raise InputError(f"{file}: a year heads two columns. Keep one.")
    if len({path.probability or path.label for path in paths}) < len(paths):
        raise InputError(f"{file}: {quoted(name)} has the same member or percentile twice. Keep one of each.")
    values = np.array([path.values for path in paths])
    held = np.isfinite(values).all(axis=0)
    if held.sum() < 2 or np.ptp(given[held]) >= MOST_YEARS:
        raise InputError(f"{file}: {quoted(name)} needs values in at least two years, less than {MOST_YEARS} apart.")
    order = np.argsort(given[held])
    years = np.arange(given[held].min(), given[held].max() + 1)
    annual = scipy.interpolate.PchipInterpolator(given[held][order], values[:, held][:, order], axis=1)(years)
    probabilities = np.array([path.probability for path in paths]) if percentiles else None
    return Pathway(name, years, annual, tuple(path.label for path in paths), probabilities)


def _described(pathway: Pathway) -> str:
    count = len(pathway.labels)
    kind = f"{count} equally likely members"
    if pathway.probabilities is not None:
        kind = f"{count} percentiles from {pathway.probabilities[0]:.1%} to {pathway.probabilities[-1]:.1%}"
    return f"{pathway.name} ({'one path' if count == 1 else kind}, {pathway.span[0]}–{pathway.span[1]})"


@stage("columns")
def read_paths(settings: Settings, files: Files) -> tuple[list[Pathway], Reading]:
    """On the table's own baseline."""
    file, answers = files.one("paths"), Answers.of(settings, "paths")
    table = read_table(file, answers, as_written=True)
    years = _year_columns(table)
    if years and table.find("scenario") and table.find("variable", "unit"):
        paths, variable = _rows_as_paths(table, years, answers)
        given = np.array(list(years.values()))
        unread = [name for at, name in enumerate(table.columns) if at not in years and table.number_counts[at]]
        unread = [quoted(name) for name in unread if name not in map(table.find, (*_MEMBER_COLUMNS, *_LEVEL_COLUMNS))]
        facts = [f"An IAMC table, of which {quoted(variable, 200)} is read"]
        reading = Reading(file.name, facts, left_out=[f"{listed(unread)}: not headed by a year"] * bool(unread))
    else:
        series = read_yearly(file, answers=answers, table=None if formats.from_table(table) else table)
        given = series.frame.index.to_numpy()
        paths, reading = _columns_as_paths(series.frame, file.name.rpartition(".")[0] or file.name), series.reading
    if len(paths) > MOST_PATHS:
        raise InputError(f"{file.name} holds {len(paths):,} paths, and at most {MOST_PATHS:,} can be used.")
    groups: dict[str, list[PathSeries]] = defaultdict(list)
    for path in paths:
        groups[path.scenario].append(path)
    pathways = [_pathway(name, group, given, file.name) for name, group in groups.items()]
    used = {(pathway.name, label) for pathway in pathways for label in pathway.labels}
    beside = [path.label for path in paths if (path.scenario, path.label) not in used]
    left_out = [*reading.left_out, *[f"{listed(beside)}: no percentile, beside those of its scenario"] * bool(beside)]
    roles = {name: "path" if role == "series" else role for name, role in reading.roles.items()}
    return pathways, Reading(file.name, [reading.facts[0], listed(map(_described, pathways))], roles, left_out)
