"""The time steps of a NetCDF file in any CF calendar, and their weights in monthly and annual means."""

import re
from dataclasses import dataclass

import cftime
import numpy as np

from core.arrays import BoolArray, FloatArray, IntArray
from core.data.wording import quoted
from core.errors import InputError

_CALENDARS = {"": "standard", "gregorian": "standard", "365_day": "noleap", "no_leap": "noleap", "366_day": "all_leap"}
_DAYS_PER_STEP = {"yr": 365, "ann": 365, "year": 365, "mon": 30, "month": 30, "day": 1}
_SECONDS_A_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Steps:
    frequency: str  # annual, monthly or daily, which includes anything finer
    calendar: str
    month: IntArray  # counted from January of year 0
    second: IntArray  # within the month, for daily steps
    whole: BoolArray  # false for an annual mean that its bounds show to be of a part-year
    per_day: int = 1


def read_steps(name: str, times: FloatArray, bounds: FloatArray | None, units: str, calendar: str, hint: str) -> Steps:
    """`hint` is the frequency that the file states, which is needed only if it has a single step."""
    calendar = _CALENDARS.get(calendar.lower(), calendar.lower())
    if not len(times) or not (np.abs(times) < 1e19).all():
        raise InputError(f"{name}: its time axis is empty or has gaps. The file may be incomplete: copy it again.")
    whole = np.ones(len(times), bool)
    if bounds is not None and (lengths := bounds[:, -1] - bounds[:, 0]).min() >= 0 and lengths.max() > 0:
        whole = lengths > 0.95 * np.median(lengths)
        times = bounds.mean(axis=1)  # some models stamp a mean with the end of its period
    try:
        month, second = _decode(times, units[:100], calendar)
        cftime.datetime(2000, 1, 1, calendar=calendar)
    except (ValueError, OverflowError, TypeError):
        raise InputError(
            f"{name}: its time, in {quoted(units)} of the calendar {quoted(calendar)}, cannot be read. "
            "Give it CF units such as 'days since 1850-01-01'."
        ) from None
    gaps = np.diff(np.unique(month * 30.5 + second / _SECONDS_A_DAY))
    days = float(np.median(gaps[gaps > 0])) if len(gaps) else _DAYS_PER_STEP.get(hint, 30 if "since" in units else 365)
    if days > 300 or (days > 180 and len(np.unique(month // 12)) == len(month)):
        return Steps("annual", calendar, month - month % 12, np.zeros_like(month), whole)
    if 25 < days < 35:
        return Steps("monthly", calendar, month, np.zeros_like(month), np.ones_like(whole))
    if days > 1.01:
        raise InputError(f"{name}: its steps are {days:.0f} days apart. Daily, monthly or annual values are needed.")
    per_day = min(round(1 / days), _SECONDS_A_DAY)
    return Steps("daily", calendar, month, second - second % (_SECONDS_A_DAY // per_day), np.ones_like(whole), per_day)


def _decode(times: FloatArray, units: str, calendar: str) -> tuple[IntArray, IntArray]:
    no_seconds = np.zeros(len(times), int)
    # cftime refuses months and years as units, since their length varies.
    if counted := re.match(r"(month|year|common_year)s? since (-?\d+)(?:-(\d+))?", units, re.IGNORECASE):
        elapsed = times * (1 if counted[1].lower() == "month" else 12)
        return int(counted[2]) * 12 + int(counted[3] or 1) - 1 + np.floor(elapsed + 0.01).astype(int), no_seconds
    if units.startswith("day as %Y%m%d"):  # CDO's absolute time
        year, rest = np.divmod(times, 10_000)
        return (year * 12 + rest // 100 - 1).astype(int), np.round((rest % 100 - 1) * _SECONDS_A_DAY).astype(int)
    # Without units, 1850, 1851, ... are years, but 0, 1, ... could count anything.
    if re.match(r"(years?|yr|a)\b(?!.*(BP|before))", units, re.IGNORECASE) or (not units and times.min() > 31):
        return np.floor(times * 12 + 0.1).astype(int), no_seconds
    dates = cftime.num2date(times, units, calendar, has_year_zero=True if re.search("since 0+-", units) else None)
    month = [date.year * 12 + date.month - 1 for date in dates]
    second = [(date.day - 1) * _SECONDS_A_DAY + date.hour * 3600 + date.minute * 60 + date.second for date in dates]
    return np.array(month), np.array(second)


def days_in_months(months: IntArray, calendar: str) -> IntArray:
    """
    >>> days_in_months(np.array([1900, 2000]) * 12 + 1, "standard").tolist()
    [28, 29]
    """
    year, month = np.divmod(months, 12)
    if calendar == "360_day":
        return np.full(len(months), 30)
    days = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])[month]
    days[month == 1] += np.array([cftime.is_leap_year(y or 400, calendar) for y in year[month == 1].tolist()], int)
    return days


def period_weights(steps: Steps, first_month: int | None) -> tuple[IntArray, FloatArray, BoolArray]:
    """For distinct steps: the year that each falls in, its weight there, and whether that year is whole.

    With no `first_month`, the same for months.
    """
    if steps.frequency == "annual":
        return steps.month // 12, np.ones(len(steps.month)), steps.whole
    months, month_of, count = np.unique(steps.month, return_inverse=True, return_counts=True)
    days = days_in_months(months, steps.calendar)
    # Daily data often go without 29 February, whatever calendar they name.
    whole = (steps.frequency == "monthly") | (count >= np.where(days == 29, 28, days) * steps.per_day)
    if first_month is None:
        return steps.month, 1 / count[month_of], whole[month_of]
    years, year_of = np.unique((months - first_month + 1) // 12, return_inverse=True)
    weight = days / np.bincount(year_of, days)[year_of] / count
    whole_year = np.bincount(year_of, whole) == 12
    return years[year_of][month_of], weight[month_of], whole_year[year_of][month_of]
