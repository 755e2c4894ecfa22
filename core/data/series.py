"""Tables of yearly or monthly series."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from core.arrays import FloatArray
from core.data.dates import Times, month_number, read_times
from core.data.missing_codes import DECLARATION, declared_codes, find_codes
from core.data.spelling import DATE, PLAIN, TEXT
from core.data.tables import Table, read_table
from core.data.wording import counted, listed, quoted, spans
from core.errors import InputError
from core.files import File
from core.study import Reading

# The fewest days that make each month whole in any calendar.
WHOLE_MONTH_DAYS = np.array([30, 28, 30, 30, 30, 30, 30, 30, 30, 30, 30, 30])


@dataclass(frozen=True, eq=False)
class Series:
    name: str  # of the file
    frame: pd.DataFrame  # a float column a series, NaN in its gaps; in order of time, without rows that hold nothing
    facts: Sequence[str]
    roles: dict[str, str]  # column of the file -> what it is taken for
    left_out: Sequence[str]
    metadata: dict[str, str]  # the file's `#Key: value` lines

    @property
    def reading(self) -> Reading:
        return Reading(self.name, self.facts, self.roles, self.left_out)


def read_yearly(file: File, first_month: int = 1) -> Series:
    """Series indexed by `year`. Twelve months count equally, and a year is named for the one in which it starts.

    >>> read_yearly(File("t.csv", b"age BP,T\\n0,0.5\\n1,-999\\n2,0.25")).frame["T"].to_dict()
    {1948: 0.25, 1950: 0.5}
    """
    series = read_series(file)
    if series.frame.index.nlevels == 1:
        as_given = ["Yearly values, taken as they are whatever the season"] if first_month != 1 else []
        return _described(replace(series, facts=[*series.facts, *as_given]))
    year, month = (series.frame.index.get_level_values(level) for level in ("year", "month"))
    grouped = series.frame.groupby((year - (month < first_month)).rename("year"))
    months = grouped.count()
    frame = grouped.mean().where(months == 12).dropna(how="all")
    if frame.empty:
        raise InputError(
            f"{file.name}: no year has all 12 months (the fullest has {months.max().max()}). "
            "Give every month, or one row a year."
        )
    partial = months.index[((months > 0) & (months < 12)).any(axis=1)]
    dropped = [f"{spans(partial)}: fewer than 12 months, in one series or more"] if len(partial) else []
    facts = [*series.facts, "Monthly values, averaged over each year"]
    return _described(replace(series, frame=frame, facts=facts, left_out=[*series.left_out, *dropped]))


def _described(series: Series) -> Series:
    years = series.frame.index
    summary = f"{series.frame.shape[1]:,} series over {counted(len(years), 'year')}, {years[0]} to {years[-1]}"
    return replace(series, facts=[summary, *series.facts])


def read_series(file: File) -> Series:
    """Indexed by `year`, and by `month` too if the file has months or days."""
    table = read_table(file)
    _refuse_years_across(table)
    times = read_times(table)
    _refuse_repeats(table, times)
    others = [position for position, name in enumerate(table.frame.columns) if name not in times.roles]
    one_a_year = len(np.unique(times.year)) == len(times.year)
    months = _month_columns(table, others) if one_a_year else []
    positions, unused = (months, {}) if months else _series_columns(table, others)
    values, names = table.block(positions), table.frame.columns[positions].tolist()
    roles = times.roles | dict.fromkeys(names, "one month of the series" if months else "series")
    facts = [f"{quoted(column)} holds {role}" for column, role in times.roles.items() if role != f"{column.lower()}s"]
    if units := [f"{name} {table.units[name]}" for name in names if name in table.units]:
        facts.append(f"Units: {listed(units)}")
    if months:
        unused = {table.frame.columns[position]: "not a month" for position in others if position not in months}
        values = values.reshape(-1, 1)
        times = Times(times.year.repeat(12), np.tile(np.arange(1, 13), len(times.year)), np.zeros(len(values), int))
        facts.append("Twelve columns are taken for January to December")
    if months or (len(names) == 1 and not table.has_header):
        names = [PurePath(file.name).stem]

    order = np.lexsort((times.day, times.month, times.year))
    values = values[order]
    coded = find_codes(values, declared_codes([*table.preamble, *table.header]), bool(months))
    left_out = list(table.left_out)
    for code, count in zip(*np.unique(values[coded], return_counts=True), strict=True):
        left_out.append(f"{counted(count, 'value')} of {code:g}: a code for missing data")
    values[coded] = np.nan
    empty = np.isfinite(values).sum(axis=0) == 0
    unused |= {name: "no values" for name, is_empty in zip(names, empty, strict=True) if is_empty}
    if empty.all():
        raise InputError(f"{file.name}: there is no column of numbers beside {listed(map(quoted, times.roles))}.")
    for reason in dict.fromkeys(unused.values()):
        left_out.append(f"{listed(quoted(name) for name, why in unused.items() if why == reason)}: {reason}")

    index = pd.MultiIndex.from_arrays([times.year[order], times.month[order]], names=["year", "month"])
    frame = pd.DataFrame(values, index, _without_declarations(names)).loc[:, ~empty]
    if one_a_year and not months:
        frame = frame.droplevel("month")
    elif not index.is_unique:
        frame = _monthly_means(frame)
        facts.append("Daily values, averaged over each whole month")
    frame = frame.dropna(how="all")
    if frame.empty:
        raise InputError(f"{file.name}: no month has a value for every day. Give every day, or one row a month.")
    return Series(file.name, frame, facts, roles | dict.fromkeys(unused, "left out"), left_out, table.metadata)


def _refuse_years_across(table: Table) -> None:
    years = [int(name) for name in table.header if re.fullmatch(r"\d{4}", name)]
    if len(years) > 2 and not (table.kinds[:, 0] >= DATE).any() and (np.diff(years) == 1).all():
        raise InputError(f"{table.name}: the years run along the header. Transpose the table, to one row a year.")


def _refuse_repeats(table: Table, times: Times) -> None:
    column = table.position(next(iter(times.roles)))
    stamps = pd.Index(times.year * 13 + times.month)
    if stamps.nunique() > len(stamps) / 2:  # about a row a month, so two days of one month are a repeat too
        times = replace(times, day=np.zeros_like(times.day))
    stamps = stamps * 32 + times.day
    if not stamps.is_unique:
        row = int(stamps.duplicated().argmax())
        earlier = table.lines[(stamps == stamps[row]).argmax()]
        when = "-".join([str(times.year[row]), *(f"{part[row]:02}" for part in (times.month, times.day) if part[row])])
        raise table.error(row, column, f"repeats {when} from line {earlier}. Keep one row for each year or date.")
    if times.month.any() and not times.month.all() and len(np.unique(times.year)) < len(times.year):
        raise table.error(int(times.month.argmin()), column, "has no month, though other rows do. Write it as 1990-01.")


def _month_columns(table: Table, others: list[int]) -> list[int]:
    """The positions of January to December, if the table has a row a year and a column a month."""
    if not table.has_header:
        return (
            others[:12] if len(others) == 12 or (len(others) == 13 and _ends_in_mean(table.values[:, others])) else []
        )
    names = [table.header[position] for position in others]
    if names == [str(month) for month in range(1, 13)]:
        return others
    months = [month_number(name) for name in names]
    if sorted(filter(None, months)) != list(range(1, 13)):
        return []
    return [others[months.index(month)] for month in range(1, 13)]


def _ends_in_mean(values: FloatArray) -> bool:
    return bool(np.isclose(values[:, :12].mean(axis=1), values[:, 12], atol=0.051).mean() > 0.8)


def _series_columns(table: Table, others: list[int]) -> tuple[list[int], dict[str, str]]:
    """The positions of the series, and why each other column is none. A word among numbers is an error, later."""
    numbers, words = (table.kinds >= PLAIN).sum(axis=0), np.isin(table.kinds, (TEXT, DATE)).sum(axis=0)
    unused = {
        table.frame.columns[position]: "text"
        for position in others
        if words[position] > numbers[position] and not _holds_measures(table, position)
    }
    if 0 in others and not table.header[0] and (np.diff(table.values[:, 0]) > 0).all():
        unused[table.frame.columns[0]] = "row numbers"
    return [position for position in others if table.frame.columns[position] not in unused], unused


def _holds_measures(table: Table, position: int) -> bool:
    """Cells such as '0.5 K' or '(0.5)' are meant as a series, and should not be passed over as text."""
    cells = table.cells[:, position][table.kinds[:, position] == TEXT][:20].tolist()
    return bool(cells) and all(re.fullmatch(r"[-+(<>~]{0,2}\d*[.,]\d+\D{1,8}", cell) for cell in cells)


def _without_declarations(names: list[str]) -> list[str]:
    """NOAA's CSV files state their missing value, and a link, inside the column's name."""
    short = [DECLARATION.split(name[:500])[0].strip(" (,;") or name for name in names]
    return short if len(set(short)) == len(short) else names


def _monthly_means(days: pd.DataFrame) -> pd.DataFrame:
    grouped = days.groupby(["year", "month"])
    counts = grouped.count()
    return grouped.mean().where(counts.ge(WHOLE_MONTH_DAYS[counts.index.get_level_values("month") - 1], axis=0))
