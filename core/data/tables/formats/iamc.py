"""Wide tables of the Integrated Assessment Modeling Consortium: Model, Scenario, Region, Variable, Unit and years."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial

from core.data.tables.headings import Meaning
from core.data.tables.table import Table, TableSet
from core.data.wording import listed, quoted
from core.errors import InputError

_LABELS = ("model", "scenario", "region", "variable", "unit")
_MEDIAN_WARMING = re.compile(
    r"(.*\|)?Surface (Air )?Temperature( \(GSAT\)| Change)?(\|.*(50(\.0)?th Percentile|MED))?", re.I
)


def from_table(table: Table) -> TableSet | None:
    """A table for each variable and region, with a column for each scenario."""
    if not set(_LABELS) <= {heading.casefold() for heading in table.header}:
        return None
    years = table.year_headings
    if not years:
        raise InputError(f"{table.name}: this IAMC table has no column headed by a year. Save it with a column a year.")
    others = [name for at, name in enumerate(table.columns) if at not in years and name.casefold() not in _LABELS]
    if others:
        table = replace(table, left_out=[*table.left_out, f"{listed(map(quoted, others))}: not headed by a year"])
    regions, variables = table.text("region"), table.text("variable")
    one_region = len(set(regions)) == 1
    rows = defaultdict(list)
    for row, (region, variable) in enumerate(zip(regions, variables, strict=True)):
        rows[variable if one_region or region == "World" else f"{variable} in {region}"].append(row)
    warming = [name for name in rows if _MEDIAN_WARMING.fullmatch(name)]
    tables = {name: partial(_variable, table, name, rows[name]) for name in dict.fromkeys([*warming, *rows])}
    return TableSet(tables, warming[0] if len(warming) == 1 else None)


def _variable(table: Table, name: str, rows: list[int]) -> Table:
    part = table.rows(rows)
    models, names = part.text("model"), part.text("scenario")
    if len(set(names)) < len(names):
        names = [f"{model} {scenario}" for model, scenario in zip(models, names, strict=True)]
    series = part.with_years_down(names)
    return replace(
        series,
        format=f"an IAMC table of {quoted(name, 200)}",
        units=dict(zip(series.columns[1:], part.text("unit"), strict=True)),
        meanings=dict.fromkeys(series.columns[1:], Meaning.DATA),
    )
