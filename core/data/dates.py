"""When each row of a table is: years, dates in their many spellings, decimal years and ages."""

import re
from dataclasses import dataclass, field

import numpy as np

from core.arrays import FloatArray, IntArray
from core.data.spelling import DATE, MONTH_NAMES, PLAIN, TEXT
from core.data.tables import Table, name_key
from core.errors import InputError

FURTHEST_YEAR = 10_000_000

_MONTHS = {name[:length]: month for month, name in enumerate(MONTH_NAMES, 1) for length in (3, 4, None)}
_MONTHS |= {"mar": 3, "mrz": 3, "mai": 5, "okt": 10, "dez": 12}
_YEAR = re.compile(r"(calendar|decimal|model)?(years?|yrs?|yyyy|jahr)(ad|ce|bce?|dec|decimal|mon)*")
_DATE = re.compile(r"(date|datum|fecha|datetime|timestamp|yearmonth|yyyymm)(yyyy.*)?")
_TIME = re.compile(r"time(years?|yrs?|ad|ce)*|age(years?|yrs?)?(ad|ce)|months?")
_MONTH = re.compile(r"months?|mon?|mm|mnth|monat|mois|mes")
_BEFORE_PRESENT = re.compile(r"(age|time|cal|calibrated|years?|yrs?|k?a|kyrs?)*(bp(1950)?|b2k|beforepresent)")
_CLOCK = re.compile(r"[T ]\s*\d{1,2}:\d\d.*$")
_NOT_A_TIME = "is not a year or a date. Write years as 1990, and dates as 1990-01 or 1990-01-31."


@dataclass(frozen=True)
class Times:
    year: IntArray
    month: IntArray  # 0 where the table does not say
    day: IntArray
    roles: dict[str, str] = field(default_factory=dict)  # the columns that these come from, the main one first


def month_number(name: str) -> int | None:
    return _MONTHS.get(name_key(name))


def read_times(table: Table) -> Times:
    keys = {name: name_key(name) for name in table.frame.columns}

    def named(pattern: re.Pattern[str]) -> str | None:
        return next((name for name, key in keys.items() if pattern.fullmatch(key)), None)

    year, month, date, day = named(_YEAR), named(_MONTH), named(_DATE), named(re.compile("days?|dd"))
    if not table.has_header and len(keys) > 2 and _counts_months(table.values[:, 0], table.values[:, 1]):
        year, month = list(keys)[:2]
    repeated = year is not None and not table.frame[year].is_unique
    if year and month and repeated and not (table.kinds[:, table.position(month)] == DATE).any() and (day or not date):
        days = _whole_numbers(table, day, 31) if day else np.zeros(len(table.lines), int)
        roles = {year: "years", month: "months"} | ({day: "days"} if day else {})
        return Times(_read_column(table, year).year, _whole_numbers(table, month, 12), days, roles)
    first = next(iter(keys))
    if any(pattern.fullmatch(keys[first]) for pattern in (_DATE, _TIME, _BEFORE_PRESENT)) and not year:
        return _read_column(table, first)
    finer = date or month if repeated else None
    return _read_column(table, finer or year or date or named(_BEFORE_PRESENT) or named(_TIME) or first)


def _counts_months(years: FloatArray, months: FloatArray) -> bool:
    return bool(np.isin(months, range(1, 13)).all() and len(set(years)) < len(years) / 2)


def _whole_numbers(table: Table, column: str, highest: int) -> IntArray:
    position = table.position(column)
    numbers = table.values[:, position].copy()
    if highest == 12:
        named = table.kinds[:, position] == TEXT
        numbers[named] = [month_number(cell) or 0 for cell in table.cells[:, position][named].tolist()]
    wrong = ~np.isin(numbers, range(1, highest + 1))
    if wrong.any():
        raise table.error(int(wrong.argmax()), position, f"should be a number from 1 to {highest}.")
    return numbers.astype(int)


def _read_column(table: Table, column: str) -> Times:
    position = table.position(column)
    kinds = table.kinds[:, position]
    if (kinds >= PLAIN).sum() > len(kinds) / 2:
        numbers = table.numbers(column)
        wrong = ~(np.abs(numbers) < 1e8)
        if wrong.any():
            raise table.error(int(wrong.argmax()), position, _NOT_A_TIME)
        parts, role = _from_numbers(table, column, numbers)
    else:
        parts, role = _from_text(table, position)
    year, month, day = (np.broadcast_to(part, kinds.shape).astype(int) for part in parts)
    wrong = (month > 12) | (day > 31) | (np.abs(year) > FURTHEST_YEAR)
    if wrong.any():
        raise table.error(int(wrong.argmax()), position, _NOT_A_TIME)
    return Times(year, month, day, {column: role})


def _from_numbers(table: Table, column: str, numbers: FloatArray) -> tuple[tuple[np.ndarray | int, ...], str]:
    key = name_key(column + table.units.get(column, "").strip("-"))
    if re.search(r"bp(1950)?$|b2k|beforepresent", key):
        present = 2000 if "b2k" in key else 1950
        ages = numbers * (1000 if re.search("k(a|yrs?|years)(cal)?b", key) else 1)
        return (np.floor(np.round(present - ages, 6)), 0, 0), f"ages before {present}, turned into years CE"
    if key.startswith("age") and not key.endswith(("ad", "ce")):
        raise InputError(
            f"{table.name}: column '{column}' could count back from the present, or be calendar years. "
            "Name it 'age BP' or 'year'."
        )
    if re.fullmatch(r"(years?|yrs?)bce?", key):
        return (1 - np.ceil(numbers), 0, 0), "years BCE, with 1 BCE as year 0"
    whole = np.floor(numbers).astype(int)
    steps = np.diff(np.unique(numbers))
    step = np.median(steps) if len(steps) else 1
    if (numbers == whole).all():
        if whole.min() > 1_000_000 and np.isin(whole // 100 % 100, range(1, 13)).all():
            return (whole // 10_000, whole // 100 % 100, whole % 100), "dates, as YYYYMMDD"
        if whole.min() > 10_000 and len(whole) > 11 and np.isin(whole % 100, range(1, 13)).all() and step == 1:
            return (whole // 100, whole % 100, 0), "months, as YYYYMM"
    if not _YEAR.fullmatch(key) and (_steps_in_days(steps) or (_DATE.match(key) and whole.max() > 9999)):
        # Excel counts a 29 February 1900, which shifts the days before it.
        days = np.datetime64("1899-12-30") + (whole + ((whole >= 1) & (whole < 60))).astype("timedelta64[D]")
        months = days.astype("datetime64[M]")
        year, month = np.divmod(months.astype(int), 12)
        return (year + 1970, month + 1, (days - months).astype(int) + 1), "dates, as a spreadsheet's day numbers"
    if step > 0.75:
        return (whole, 0, 0), "years"
    if np.abs(numbers).max() < 100 and not (_YEAR.fullmatch(key) or _TIME.fullmatch(key)):
        raise InputError(f"{table.name}: no column holds years or dates. Add one, and name it 'year' or 'date'.")
    hundredths = np.round((numbers - whole) * 100, 4)
    if np.isin(hundredths, range(1, 13)).all():
        return (whole, hundredths, 0), "months, as YYYY.MM"
    # The margin keeps 1850.08, the rounded start of February, out of January.
    year, month = np.divmod(np.floor(numbers * 12 + 0.1), 12)
    return (year, month + 1, 0), "months, as decimal years"


def _steps_in_days(steps: FloatArray) -> bool:
    """Steps of 30 alone could as well be years."""
    return bool(np.isin(steps, (28, 29, 31, 365, 366)).sum() > 0.3 * len(steps))


def _from_text(table: Table, position: int) -> tuple[tuple[np.ndarray | int, ...], str]:
    parts = np.zeros((len(table.lines), 3), int)
    unordered = np.zeros(len(parts), bool)
    for row, cell in enumerate(table.cells[:, position].tolist()):
        date = _split_date(cell)
        if date is None:
            short_year = re.fullmatch(r"(\d\d?[-/. ])?(\d\d?|[A-Za-z]{3,9})[-/. ]\d\d", cell)
            raise table.error(row, position, "has no century. Write the year in full." if short_year else _NOT_A_TIME)
        *parts[row], unordered[row] = date
    year, first, second = parts.T
    if not unordered.any():
        return (year, first, second), "dates" if first.any() else "years"
    swapped = unordered & _is_day_first(table, position, parts, np.flatnonzero(unordered))
    role = f"dates, {'day' if swapped.any() else 'month'} first"
    return (year, np.where(swapped, second, first), np.where(swapped, first, second)), role


def _split_date(cell: str) -> tuple[int, int, int, bool] | None:
    """Year, month, day, and whether the last two could be the other way round."""
    cell = _CLOCK.sub("", cell[:100]).replace("−", "-")
    if era := re.fullmatch(r"(?:AD ?)?(-?\d{1,7}) ?(AD|CE|BCE?)?", cell):
        return 1 - int(era[1]) if (era[2] or "").startswith("B") else int(era[1]), 0, 0, False
    if iso := re.fullmatch(r"(-?\d{3,6})[-/. M](0?[1-9]|1[0-2])(?:[-/. ](0?[1-9]|[1-3]\d))?", cell):
        return int(iso[1]), int(iso[2]), int(iso[3] or 0), False
    if last := re.fullmatch(r"(0?[1-9]|[1-3]\d)(?:[-/.] ?(0?[1-9]|[1-3]\d))?[-/.] ?(\d{3,4})", cell):
        return int(last[3]), int(last[1]), int(last[2] or 0), bool(last[2])
    months = [month for word in re.findall(r"[^\W\d]+", cell) if (month := month_number(word))]
    numbers = sorted(re.findall(r"\d+", cell), key=len)
    if len(months) == 1 and 1 <= len(numbers) <= 2 and len(numbers[-1]) in (3, 4):
        return int(numbers[-1]), months[0], int(numbers[0]) if len(numbers) == 2 else 0, False
    return None


def _is_day_first(table: Table, position: int, parts: IntArray, rows: IntArray) -> bool:
    year, first, second = parts[rows].T
    if first.max() > 12 or second.max() > 12:
        return bool(first.max() > 12)
    if (first == second).all() or len(set(parts[:, 0])) == len(parts):  # one row a year: the order changes nothing
        return False
    # The same day of all twelve months, year after year, is no record of the first twelve days of one month.
    if len(set(year)) > 1 and {len(set(first)), len(set(second))} == {1, 12}:
        return len(set(first)) == 1
    problem = "could be day/month or month/day. Write dates as year-month-day."
    raise table.error(int(rows[(first != second).argmax()]), position, problem)
