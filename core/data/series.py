"""Tables of yearly or monthly series."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from core.arrays import FloatArray
from core.data import limits
from core.data.degrees import read_degrees
from core.data.seasons import Months, first_of, season_name, stated_months
from core.data.tables import IGNORE, Answers, Column, ColumnRoles, Meaning, Purpose, Table, assign_roles, read_table
from core.data.tables.checks import check_series
from core.data.tables.dates import Times, month_number, read_times, time_column
from core.data.tables.headings import meaning_of
from core.data.tables.reading import taking_turns
from core.data.tables.roles import TIME
from core.data.tables.spelling import DATE, MISSING
from core.data.wording import counted, listed, quoted, spans
from core.errors import InputError
from core.files import File
from core.study import Reading

# The fewest days that make each month whole in any calendar.
WHOLE_MONTH_DAYS = np.array([30, 28, 30, 30, 30, 30, 30, 30, 30, 30, 30, 30])

MONTHLY = "monthly"  # the role of each of twelve columns that make one series
SERIES_ROLES = ("series", "proxy", "target", "human", MONTHLY)  # in any study
SCALES = {"tenths": "0.1 units", "hundredths": "0.01 units", "thousandths": "0.001 units"}  # to offer as units
SITE_ROLES = {Meaning.LONGITUDE: "longitude", Meaning.LATITUDE: "latitude", Meaning.ARCHIVE: "archive"}
TIME_ROLES: dict[Meaning, str | tuple[str, ...]] = {
    Meaning.TIME: TIME,
    Meaning.MONTH: "month",
    Meaning.DAY: "day",
    Meaning.MONTHLY: MONTHLY,
    Meaning.NO_TIME: ("time:CE", "time:BP", "time:ka BP"),
}
# What the heading of any series may look like.
ANY_SERIES = (Meaning.UNKNOWN, Meaning.DATA, Meaning.CLIMATE, Meaning.TOTAL, Meaning.LABORATORY, Meaning.BOOKKEEPING)
# Columns that describe a series. They are read, but no study takes one for its data unless it is named.
COMPANIONS = (Meaning.UNCERTAINTY, Meaning.SECONDARY, Meaning.COUNT, Meaning.SAMPLE_DEPTH)
SERIES = Purpose(
    {**dict.fromkeys((*ANY_SERIES, *COMPANIONS), "series"), **TIME_ROLES, Meaning.MIXED: (IGNORE, "series")},
    check_series,
)


@dataclass(frozen=True, eq=False)
class SeriesTable:
    name: str  # of the file
    frame: pd.DataFrame  # a float column a series, NaN in its gaps; in order of time, without rows that hold nothing
    columns: Mapping[str, Column]  # of the file, for each series
    reading: Reading
    monthly: bool  # in the file, if no longer in `frame`
    site: Mapping[str, float | str]  # longitude, latitude and archive, as far as the file and the purpose have them
    metadata: Mapping[str, str]  # the file's `#Key: value` lines

    @property
    def facts(self) -> Sequence[str]:
        return self.reading.facts

    @property
    def left_out(self) -> Sequence[str]:
        return self.reading.left_out

    @property
    def seasons(self) -> dict[str, Months]:
        """The months that the file says each series follows."""
        latitude = float(self.site.get("latitude", np.nan))
        return {name: stated_months(column.season, latitude) for name, column in self.columns.items()}

    def noting(self, facts: Sequence[str] = (), left_out: Sequence[str] = ()) -> "SeriesTable":
        reading = replace(self.reading, facts=[*self.facts, *facts], left_out=[*self.left_out, *left_out])
        return replace(self, reading=reading)


def read_yearly(
    file: File,
    first_month: int = 1,
    months: int = 12,
    purpose: Purpose = SERIES,
    answers: Answers | None = None,
    table: Table | None = None,
) -> SeriesTable:
    """Series indexed by `year`: the mean of `months` months from `first_month`, named for the year in which they start.

    `table` is the file's, for a caller that has read it already.
    Monthly values whose file states a season are averaged over that season, unless fewer `months` are asked for.

    >>> read_yearly(File("t.csv", b"age BP,T\\n0,0.5\\n1,-999\\n2,0.25")).frame["T"].to_dict()
    {1948: 0.25, 1950: 0.5}
    """
    series = read_series(file, purpose, answers, table)
    stated = series.seasons
    season = next(iter(stated.values())) if len(set(stated.values())) == 1 and months == 12 else ()
    if series.monthly and (first := first_of(season)):
        series = _yearly_means(series, first, len(season))
        # A season belongs to the year that holds its middle.
        frame = series.frame.set_axis(series.frame.index + (first + len(season) // 2 - first_month) // 12)
        series = replace(series, frame=frame).noting(
            [f"These are the months of the stated season, {season_name(season)}"]
        )
    elif series.monthly:
        series = _yearly_means(series, first_month, months)
    elif (first_month, months) != (1, 12):
        series = series.noting(["Yearly values, taken as they are whatever the season"])
    years = series.frame.index
    summary = f"{series.frame.shape[1]:,} series over {counted(len(years), 'year')}, {years[0]} to {years[-1]}"
    return replace(series, reading=replace(series.reading, facts=[summary, *series.facts]))


def _yearly_means(series: SeriesTable, first_month: int, months: int) -> SeriesTable:
    year, month = (series.frame.index.get_level_values(level) for level in ("year", "month"))
    # A record of seasons, or of every other month, is whole with fewer than twelve.
    sampled = np.unique(month)
    evenly = len(sampled) > 1 and (np.diff(sampled) * len(sampled) == 12).all()
    needed = int((((sampled if evenly else np.arange(1, 13)) - first_month) % 12 < months).sum())
    within = (month - first_month) % 12 < months
    grouped = series.frame[within].groupby((year + (month - first_month) // 12).rename("year")[within])
    counts = grouped.count()
    frame = grouped.mean().where(counts == needed).dropna(how="all")
    if frame.empty:
        fullest = counts.to_numpy().max(initial=0)
        raise InputError(
            f"{series.name}: no year has all {needed or months} months (the fullest has {fullest}). "
            "Give every month, or one row a year."
        )
    partial = counts.index[((counts > 0) & (counts < needed)).any(axis=1)]
    dropped = [f"{spans(partial)}: fewer than {needed} months, in one series or more"] if len(partial) else []
    kind = f"{len(sampled)} values a year" if evenly and len(sampled) < 12 else "Monthly values"
    over = "each year" if months == 12 else f"{counted(months, 'month')} of each year"
    return replace(series, frame=frame).noting([f"{kind}, averaged over {over}"], dropped)


def series_roles(
    file: File, purpose: Purpose = SERIES, answers: Answers | None = None, table: Table | None = None
) -> tuple[Table, ColumnRoles]:
    """The table, with a row for each time, and what its columns are. Doubts are still open."""
    with taking_turns(file):
        table = _with_years_down(table or read_table(file, answers, _has_times))
        return table, assign_roles(table, purpose, answers or Answers())


def _has_times(table: Table) -> bool:
    timed = not table.header[0] or any(meaning_of(heading) == Meaning.TIME for heading in table.header)
    return len(table.header) > 1 and (timed or _names_beside_years(table) is not None)


def _names_beside_years(table: Table) -> str | None:
    """The column of names, if years run along the header in either order."""
    years = table.year_headings
    steps = np.diff(list(years.values()))
    names = next((at for at in range(len(table.header)) if at not in years), None)
    if names is None or len(years) < 3 or not ((steps > 0).all() or (steps < 0).all()):
        return None
    return None if (table.kinds[:, names] >= DATE).any() else table.columns[names]


def _with_years_down(table: Table) -> Table:
    names = _names_beside_years(table)
    return table if names is None else table.with_years_down(table.text(names))


def read_series(
    file: File, purpose: Purpose = SERIES, answers: Answers | None = None, table: Table | None = None
) -> SeriesTable:
    """Indexed by `year`, and by `month` too if the file has months or days."""
    with taking_turns(file):
        return _series(file, purpose, *series_roles(file, purpose, answers, table))


def _series(file: File, purpose: Purpose, table: Table, roles: ColumnRoles) -> SeriesTable:
    time = time_column(roles)
    left_out = []
    undated = table.kinds[:, time.position] <= MISSING
    if table.is_record and undated.any() and not undated.all():
        table, left_out = table.rows(~undated), [f"{counted(undated.sum(), 'sample')} without a time"]
    times = read_times(table, roles, uneven=table.is_record or purpose.uneven)
    if not times.irregular:
        _refuse_repeats(table, times, time.position)
    facts = [f"{quoted(time.name)} holds {times.written_as}"] * (times.written_as != f"{time.name.lower()}s")

    months = sorted(roles.having(MONTHLY), key=lambda column: month_number(column.name) or 0)
    columns = {column.name: column for column in roles.columns if _is_series(column, purpose)}
    if months:
        roles = roles.recast(dict.fromkeys(columns, IGNORE))
        values, times = _months_in_turn(table, months, times)
        columns = {"": max(months, key=lambda column: bool(column.answer and column.answer.unit))}
        facts.append("Twelve columns are taken for January to December")
    else:
        values = table.block([column.position for column in columns.values()])
    if months or (len(columns) == 1 and not table.has_header):
        columns = {PurePath(file.name).stem: next(iter(columns.values()))}

    order = np.lexsort((times.day, times.month, times.year))
    values = values[order]
    left_out += table.without_codes(values, months=bool(months))
    values = values * [unit_scale(column.unit) for column in columns.values()]
    if units := [f"{name} {column.unit}" for name, column in columns.items() if column.unit]:
        scaled = any(unit_scale(column.unit) != 1 for column in columns.values())
        facts.append(f"Units: {listed(units)}" + "; values are multiplied by the number in their unit" * scaled)
    empty = np.isfinite(values).sum(axis=0) == 0
    if empty.all():
        reasons = f" Left out: {'; '.join(roles.left_out)}." * bool(roles.left_out)
        raise InputError(f"{file.name}: there is no column of numbers beside {quoted(time.name)}.{reasons}")
    unused = {column.name for column, is_empty in zip(columns.values(), empty, strict=True) if is_empty}
    emptied = [
        replace(c, role=IGNORE, meaning=Meaning.EMPTY, answer=None) if c.name in unused else c for c in roles.columns
    ]

    index = pd.MultiIndex.from_arrays([times.year[order], times.month[order]], names=["year", "month"])
    frame, how = _one_row_a_time(pd.DataFrame(values, index, list(columns)).loc[:, ~empty], times.irregular)
    if frame.empty:
        raise InputError(f"{file.name}: no month has a value for every day. Give every day, or one row a month.")
    reading = replace(roles, columns=emptied).reading(table, [*facts, *how], left_out)
    kept = {name: replace(columns[name], season=table.seasons.get(columns[name].name, "")) for name in frame}
    return SeriesTable(file.name, frame, kept, reading, frame.index.nlevels > 1, _site(table, roles), table.metadata)


def _months_in_turn(table: Table, months: Sequence[Column], times: Times) -> tuple[FloatArray, Times]:
    """One series, from a row a year and a column a month."""
    if len(months) != 12 or len(np.unique(times.year)) < len(times.year):
        raise InputError(f"{table.name}: a table with a column a month needs all twelve, and one row a year.")
    month = np.tile(np.arange(1, 13), len(times.year))
    values = table.block([column.position for column in months]).reshape(-1, 1)
    return values, times._replace(year=times.year.repeat(12), month=month, day=np.zeros_like(month))


def _is_series(column: Column, purpose: Purpose) -> bool:
    return column.role in (purpose.roles[Meaning.UNKNOWN], *purpose.also)


def unit_scale(unit: str) -> float:
    """
    >>> [unit_scale(unit) for unit in ("0.01 degC", "(0.1 mm)", "K", "0.001")]
    [0.01, 0.1, 1.0, 1.0]
    """
    factor = re.match(r"[(\[]?(0\.0*1) ?[^\d)\]]", unit)
    return float(factor[1]) if factor else 1.0


def _site(table: Table, roles: ColumnRoles) -> dict[str, float | str]:
    site: dict[str, float | str] = {}
    for column in roles.having(*SITE_ROLES.values()):
        if column.role == "archive":
            site[column.role] = table.text(column.name)[0]
        else:
            site[column.role] = read_degrees(table, column.position, column.role)[0]
    return site


def _one_row_a_time(frame: pd.DataFrame, irregular: bool) -> tuple[pd.DataFrame, list[str]]:
    how = []
    if irregular:
        frame, how = frame.groupby("year").mean(), ["Samples at uneven times, averaged within each year"]
    elif frame.index.get_level_values("year").is_unique:
        frame = frame.droplevel("month")
    elif not frame.index.is_unique:
        grouped, how = frame.groupby(["year", "month"]), ["Daily values, averaged over each whole month"]
        counts = grouped.count()
        frame = grouped.mean().where(counts.ge(WHOLE_MONTH_DAYS[counts.index.get_level_values("month") - 1], axis=0))
    return frame.dropna(how="all"), how


def _refuse_repeats(table: Table, times: Times, column: int) -> None:
    stamps = pd.Index(times.year * 13 + times.month)
    if stamps.nunique() > len(stamps) / 2:  # about a row a month, so two days of one month are a repeat too
        times = times._replace(day=np.zeros_like(times.day))
    stamps = stamps * 32 + times.day
    if not stamps.is_unique:
        row = int(stamps.duplicated().argmax())
        earlier = table.lines[(stamps == stamps[row]).argmax()]
        when = "-".join([str(times.year[row]), *(f"{part[row]:02}" for part in (times.month, times.day) if part[row])])
        raise table.error(row, column, f"repeats {when} from line {earlier}. Keep one row for each year or date.")
    if times.month.any() and not times.month.all() and len(np.unique(times.year)) < len(times.year):
        raise table.error(int(times.month.argmin()), column, "has no month, though other rows do. Write it as 1990-01.")


def with_distinct_names(tables: Sequence[SeriesTable]) -> list[SeriesTable]:
    """With the file's name added to any series whose name another file has too."""
    count = Counter(name for table in tables for name in table.frame)
    named = []
    for table in tables:
        new = {name: f"{name} ({PurePath(table.name).stem})" for name in table.frame if count[name] > 1}
        columns = {new.get(name, name): column for name, column in table.columns.items()}
        roles = {new.get(name, name): role for name, role in table.reading.roles.items()}
        frame, reading = table.frame.rename(columns=new), replace(table.reading, roles=roles)
        named.append(replace(table, frame=frame, columns=columns, reading=reading))
    return named


def join_by_year(tables: Sequence[SeriesTable], files: Sequence[File]) -> pd.DataFrame:
    years = np.unique(np.concatenate([table.frame.index for table in tables]))
    limits.check_joined_shape(files, len(years), sum(table.frame.shape[1] for table in tables))
    joined = pd.concat([table.frame for table in tables], axis=1).sort_index()
    if joined.columns.has_duplicates:
        raise InputError(f"Two files of one name both hold {quoted(joined.columns[joined.columns.duplicated()][0])}.")
    return joined
