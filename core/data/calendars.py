"""The time steps of a field in any CF calendar, and their weights in monthly and annual means.

cftime decodes dates and knows the months' lengths. Decoded here are only the units that it and xarray refuse.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal

import cftime
import numpy as np
import pandas as pd
import xarray as xr

from core.arrays import BoolArray, FloatArray, IntArray
from core.data.cf_attributes import attribute
from core.data.wording import quoted
from core.errors import InputError

_CALENDARS = {"": "standard", "gregorian": "standard", "365_day": "noleap", "no_leap": "noleap", "366_day": "all_leap"}
_DAYS_PER_STEP = {"yr": 365, "ann": 365, "year": 365, "mon": 30, "month": 30, "day": 1}
_SECONDS_A_DAY = 86_400
_DECODED_UNITS = "seconds since 1970-01-01"


@dataclass(frozen=True, eq=False)
class Steps:
    frequency: str  # annual, monthly or daily, which includes anything finer
    calendar: str
    month: IntArray  # counted from January of year 0
    second: IntArray  # within the month, for daily steps
    whole: BoolArray  # false for an annual mean that its bounds show to be of a part-year
    per_day: int = 1
    # Whether months without bounds are stamped at midnight on the first, which starts one month and ends another.
    # Lost bounds, or a count of days that starts a month earlier, suggest ends.
    stamps: Literal["clear", "first days", "probably ends"] = "clear"

    @property
    def instants(self) -> IntArray:
        """A number for each step that sorts as time does."""
        return self.month * 31 * _SECONDS_A_DAY + self.second


def read_steps(name: str, axis: xr.DataArray, bounds: xr.DataArray | None, hint: str) -> Steps:
    """`hint` is the frequency that the file states, which is needed only if it has a single step."""
    times, units, calendar = _as_numbers(name, axis)
    if not len(times) or not (np.abs(times) < 1e19).all():
        raise InputError(f"{name}: its time axis is empty or has gaps. The file may be incomplete: copy it again.")
    whole, is_bounded = np.ones(len(times), bool), False
    if bounds is not None and (bounds.dtype.kind in "fiu") == (axis.dtype.kind in "fiu"):
        start, end = _as_numbers(name, bounds)[0][:, [0, -1]].T
        lengths = end - start
        # Bounds that lie far from their stamps were never filled in, or are in other units.
        if is_bounded := bool(lengths.max() > 0 and (np.abs((start + end) / 2 - times) <= 1.5 * lengths.max()).all()):
            whole = lengths > 0.95 * np.median(lengths)
            times = (start + end) / 2  # some models stamp a mean with the end of its period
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
        steps = Steps("monthly", calendar, month, np.zeros_like(month), np.ones_like(whole))
        if is_bounded or second.any() or not re.match("(day|hour|minute|second)s? since", units):
            return steps
        lost_bounds = bool(attribute(axis, "bounds")) or (units != _DECODED_UNITS and times[0] == 31)
        return replace(steps, stamps="probably ends" if lost_bounds else "first days")
    if days > 1.01:
        raise InputError(f"{name}: its steps are {days:.0f} days apart. Daily, monthly or annual values are needed.")
    per_day = min(round(1 / days), _SECONDS_A_DAY)
    return Steps("daily", calendar, month, second - second % (_SECONDS_A_DAY // per_day), np.ones_like(whole), per_day)


def _as_numbers(name: str, axis: xr.DataArray) -> tuple[FloatArray, str, str]:
    """Times with their units and calendar. Decoded dates are encoded again, so that all take one path."""
    if axis.dtype.kind in "fiu":
        units = attribute(axis, "units") or ("year" if str(axis.name).lower().startswith("year") else "")
        calendar = attribute(axis, "calendar").lower()
        return axis.values.astype(float), units, _CALENDARS.get(calendar, calendar)
    dates = xr.Variable(axis.dims, axis.values, encoding={"units": _DECODED_UNITS, "dtype": np.dtype(float)})
    encoded = xr.coders.CFDatetimeCoder().encode(dates)
    if encoded is dates or "calendar" not in encoded.attrs:
        raise InputError(
            f"{name}: its time is neither numbers nor dates. Give it CF units, as 'days since 1850-01-01'."
        )
    return encoded.values, _DECODED_UNITS, encoded.attrs["calendar"]


def _decode(times: FloatArray, units: str, calendar: str) -> tuple[IntArray, IntArray]:
    no_seconds = np.zeros(len(times), int)
    # cftime refuses months and years as units, since their length varies.
    if counted := re.match(r"(month|year|common_year)s? since (-?\d+)(?:-(\d+))?", units, re.IGNORECASE):
        elapsed = times * (1 if counted[1].lower() == "month" else 12)
        return int(counted[2]) * 12 + int(counted[3] or 1) - 1 + np.floor(elapsed + 0.01).astype(int), no_seconds
    if not units and ((times >= 100_000) & (times < 1e6) & (times % 100 >= 1) & (times % 100 <= 12)).all():
        times = times * 100 + 1  # 201501
    is_date = (times >= 1e6) & (times < 1e8) & np.isin(times // 100 % 100, range(1, 13)) & (times % 100 < 32)
    if units.startswith("day as %Y%m%d") or (not units and is_date.all()):  # CDO's absolute time, or GRIB's 20150101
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
    # Only February varies, and cftime's calendars have no year 0, which is a leap year if 400 is.
    year = np.where(month == 1, np.where(year > 0, year, year % 400 + 400), 1)
    kinds, kind_of = np.unique([year, month + 1], axis=1, return_inverse=True)
    return np.array([cftime.datetime(y, m, 1, calendar=calendar).daysinmonth for y, m in kinds.T.tolist()])[kind_of]


def month_name(month: int) -> str:
    """
    >>> month_name(2075 * 12)
    '2075-01'
    """
    return f"{month // 12:04}-{month % 12 + 1:02}"


def period_weights(steps: Steps, first_month: int | None, length: int = 12) -> tuple[IntArray, FloatArray, BoolArray]:
    """For distinct steps: the year that each falls in, its weight there, and whether that year is whole.

    A year is its first `length` months, and a step outside them is never whole.
    With no `first_month`, the same for months.
    """
    if steps.frequency == "annual":
        return steps.month // 12, np.ones(len(steps.month)), steps.whole
    days, count = days_in_months(steps.month, steps.calendar), _total_in(steps.month, np.ones(len(steps.month)))
    # Daily data often go without 29 February, whatever calendar they name.
    whole = (steps.frequency == "monthly") | (count >= np.where(days == 29, 28, days) * steps.per_day)
    if first_month is None:
        return steps.month, 1 / count, whole
    year, place = np.divmod(steps.month - first_month + 1, 12)
    inside = place < length
    weight = days / count / np.maximum(_total_in(year, days * inside / count), 1)
    return year, weight, inside & np.isclose(_total_in(year, (whole & inside) / count), length)


def _total_in(period: IntArray, values: FloatArray) -> FloatArray:
    """For each step, the sum over all the steps of its period."""
    return pd.Series(values).groupby(period).transform("sum").to_numpy()
