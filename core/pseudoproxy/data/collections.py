"""Choosing and preparing the records of a collection, with a note on what each step did."""

from collections import Counter
from typing import Any

import numpy as np
import xarray as xr

from core.arrays import BoolArray, FloatArray, IntArray
from core.data.seasons import stated_months
from core.data.wording import counted, listed, name_key
from core.errors import SettingError
from core.pseudoproxy.data import sources
from core.pseudoproxy.data.sites import with_notes
from core.pseudoproxy.methods.preparation import correlation_p, discoveries, fill_gaps, median_steps, to_yearly
from core.pseudoproxy.settings import Settings

# What automatic means. The user's own records are left as they are.
FOR_PAGES2K = {"resolution": 10, "fill_gaps": 10, "screening": "local"}
FOR_OWN_RECORDS = {"resolution": None, "fill_gaps": 0, "screening": "none"}
NORTHERN_SUMMER = range(4, 10)
LONGEST_SEASON = 9  # months


def automatic_steps(data: str) -> dict[str, Any]:
    return FOR_PAGES2K if data == "pages2k" else FOR_OWN_RECORDS


def _asked(settings: Settings, name: str) -> Any:
    if settings.data not in ("pages2k", "yours"):
        return FOR_OWN_RECORDS.get(name)
    return automatic_steps(settings.data).get(name) if (value := getattr(settings, name)) is None else value


def _choose(table: xr.Dataset, kept: BoolArray, setting: str, rule: str) -> xr.Dataset:
    noun = table.attrs.get("noun", "record")
    if not kept.any():
        raise SettingError(setting, f"none of the {counted(len(kept), noun)} at this step is {rule}.")
    return with_notes(table.isel(site=kept), f"Kept {kept.sum()} of {counted(len(kept), noun)}: those {rule}.")


def _with_values(table: xr.Dataset, values: FloatArray, note: str) -> xr.Dataset:
    changed = np.sum(np.isfinite(values).sum(axis=0) > table.present.values.sum(axis=0))
    table = table.assign(value=(("year", "site"), values), present=(("year", "site"), np.isfinite(values)))
    return with_notes(table, note.format(counted(changed, table.attrs.get("noun", "record")))) if changed else table


def _kind_of_season(season: str, lat: float) -> str:
    """Summer or winter if most of its months lie in that half of the local year."""
    months = stated_months(season)
    if len(months) > LONGEST_SEASON:
        return "annual"
    warm = sum(1 if (month in NORTHERN_SUMMER) == (lat >= 0) else -1 for month in months)
    return "" if not warm or np.isnan(lat) else "summer" if warm > 0 else "winter"


def _kinds_of_season(table: xr.Dataset) -> np.ndarray:
    return np.array(list(map(_kind_of_season, table.season.values, table.lat.values)))


def note_seasons(table: xr.Dataset) -> xr.Dataset:
    kinds = Counter(_kinds_of_season(table))
    if not (stated := [f"{kinds[kind]} {kind}" for kind in ("summer", "winter") if kinds[kind]]):
        return table
    records = counted(kinds.total(), table.attrs.get("noun", "record"))
    return with_notes(table, f"Of the {records} used, these state a season, yet share one target: {listed(stated)}.")


def select_records(table: xr.Dataset, settings: Settings) -> xr.Dataset:
    """By archive, season, region, span and resolution; what is coarser than yearly is then interpolated."""
    if archives := _asked(settings, "archives"):
        keys = [name_key(archive) for archive in table.archive.values]
        matches = np.array([[name_key(wanted) in key for key in keys] for wanted in archives])
        if not matches.any(axis=1).all():
            unknown, known = archives[matches.any(axis=1).argmin()], sorted(set(table.archive.values) - {""})
            raise SettingError(
                "archives", f"no record here is of {unknown!r}. There are: {listed(known, 20) or 'none'}."
            )
        table = _choose(table, np.any(list(matches), axis=0), "archives", f"of {listed(archives)}")
    if (season := _asked(settings, "season")) not in (None, "any"):
        table = _choose(table, _kinds_of_season(table) == season, "season", f"stated to be {season}")
    if span := _asked(settings, "latitudes"):
        inside = (table.lat.values >= span[0]) & (table.lat.values <= span[1])
        table = _choose(table, inside, "latitudes", "at latitudes {} to {}".format(*span))
    if span := _asked(settings, "longitudes"):
        inside = (table.lon.values - span[0]) % 360 <= span[1] - span[0]
        table = _choose(table, inside, "longitudes", "at longitudes {} to {}".format(*span))
    if (year := _asked(settings, "starts_by")) is not None:
        table = _choose(
            table, table.present.values[table.year.values <= year].any(axis=0), "starts_by", f"begun by {year}"
        )
    table = table.assign(measured=table.present)
    if step := _asked(settings, "resolution"):
        rule = f"with a median step of at most {counted(step, 'year')}"
        table = _choose(table, median_steps(table.value.values) <= step, "resolution", rule)
        table = _with_values(table, to_yearly(table.value.values), "Interpolated {} to single years.")
    return table


def complete_calibration(table: xr.Dataset, rows: IntArray, settings: Settings) -> xr.Dataset:
    if not (most := _asked(settings, "fill_gaps")):
        return table
    values, span = table.value.values.copy(), slice(rows[0], rows[-1] + 1)
    values[span] = fill_gaps(values[span], most)
    return _with_values(table, values, f"Filled up to {most} calibration years in {{}}, each from its own values.")


def screen_records(table: xr.Dataset, rows: IntArray, settings: Settings) -> xr.Dataset:
    """Keep the records that follow their local temperature, judged in the calibration years alone."""
    if _asked(settings, "screening") == "none":
        return table
    if (unplaced := table.lat.isnull().values).any():
        raise SettingError(
            "screening", f"it needs each proxy's place. These have none: {listed(table.site.values[unplaced])}."
        )
    local = sources.observed_at(table.lon.values, table.lat.values, table.year.values[rows])
    if np.isnan(local).any():
        raise SettingError("calibration", "screening uses the observed grid, which covers 1850 to 2014.")
    p = correlation_p(table.value.values[rows], local, table.measured.values[rows].sum(axis=0))
    rule = "correlated with local temperature in the calibration years, at a false discovery rate of 5%"
    return _choose(table, discoveries(p), "screening", rule)
