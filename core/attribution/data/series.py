"""The series that the chosen data offers, by name, whichever of the four kinds that data is."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from core.attribution.data import sources
from core.attribution.data.own_tables import main_series, own_files, own_table
from core.attribution.data.seasons import ANNUAL, read_season
from core.attribution.data.simulated import world
from core.attribution.settings import Settings
from core.data.wording import name_key, quoted
from core.errors import InputError, MissingData, SettingError
from core.files import Files
from core.runtime.cache import stage

FEWEST_YEARS, MOST_YEARS = 20, 2500
HUMAN = ("anth", "warming", "ghg", "black_carbon", "other", "aerosol")
INDICES = ("amo", "soi", "pdo")
FORCING = "W m-2"


class Label(NamedTuple):
    title: str
    units: str = "1"
    place: str = ""  # what it covers, for the names of numbers; its title serves if that is unknown

    @property
    def phrase(self) -> str:
        """The title within a sentence. Indices, and users' names, which have no units, keep their capitals."""
        return self.title if self.title.isupper() or self.units == "1" else self.title[0].lower() + self.title[1:]


LABELS = {
    "temperature": Label("Temperature", "K", "global"),
    "anth": Label("Human forcing", FORCING),
    "solar": Label("Sun", FORCING),
    "volcanic": Label("Volcanoes", FORCING),
    "ghg": Label("Greenhouse gases", FORCING),
    "black_carbon": Label("Black carbon", FORCING),
    "other": Label("Other human forcing", FORCING),
    "aerosol": Label("Sulphates", FORCING),
    "warming": Label("Warming agents", FORCING),
    "amo": Label("AMO", "K", "North Atlantic (AMO)"),
    "soi": Label("SOI", place="tropical Pacific (SOI)"),
    "pdo": Label("PDO", place="North Pacific (PDO)"),
}
_BY_KEY = {name_key(name): name for name in LABELS}


def usual_name(name: str) -> str:
    """The study's own name for a series, whatever its case or spacing in a table. Any other name is kept.

    >>> [usual_name(name) for name in ("Anth", "Black carbon", "CO2")]
    ['anth', 'black_carbon', 'CO2']
    """
    return _BY_KEY.get(name_key(name), name)


def is_index(name: str) -> bool:
    """
    >>> [is_index(name) for name in ("AMO", "amon.us.long", "SOI from CRU", "soil")]
    [True, True, True, False]
    """
    return bool(re.search(r"\b(amon?|soi|pdo)\b", name, re.I))


def forcing_name(settings: Settings) -> str:
    return settings.forcing or ("igcc" if settings.data == "yours" else "rcp")


def _catalogued(settings: Settings) -> dict[str, Label]:
    labels = dict(LABELS)
    if sources.FORCING_SETS[forcing_name(settings)].by_species:
        del labels["other"]
    else:
        del labels["black_carbon"]
        labels["aerosol"] = Label("Aerosols", FORCING)
    return labels


def borrowed(settings: Settings, files: Files) -> dict[str, Label]:
    """The catalogue's forcings and indices that the user's table lacks, if it is joined to them.

    It is when a forcing set is chosen, when it has only one series, or when one of them is named as an input.
    """
    if settings.data != "yours":
        return {}
    own = {"temperature", *map(usual_name, own_table(settings, files))}
    lacking = {name: label for name, label in _catalogued(settings).items() if name not in own}
    named = any(usual_name(name) in lacking for name in settings.inputs or ())
    return lacking if settings.forcing or named or len(main_series(settings, files)) == 1 else {}


def offered(settings: Settings, files: Files) -> dict[str, Label]:
    """Every series that can be a target or an input. Nothing is downloaded to find out."""
    season = "" if settings.season == ANNUAL else f" ({settings.season})"
    if settings.data == "yours":
        tables = own_files(settings, files)
        own = {name: Label(name + season * table.monthly) for table in tables for name in table.frame}
        return own | borrowed(settings, files)
    labels = _catalogued(settings)
    region = sources.RECORDS[settings.record].region
    title, place = (f"{region} temperature", f"{region} Hemisphere") if region else ("Temperature", "global")
    labels["temperature"] = Label(title + season, "K", place + season)
    if settings.data == "built-in":
        del labels["amo"], labels["pdo"]
    return labels


def span(settings: Settings, files: Files) -> tuple[int, int]:
    """The first and last year that the data can have."""
    if settings.data == "yours":
        years = own_table(settings, files).index
        return int(years.min()), int(years.max())
    if settings.data != "downloaded":
        return sources.FIRST_YEAR, sources.LAST_PAPER_YEAR
    first, last = sources.RECORDS[settings.record].years
    return first, min(last, sources.FORCING_SETS[forcing_name(settings)].last_year)


def check_sources(settings: Settings, files: Files, target: str) -> None:
    """Refuse a record, forcing set or season that the chosen data would pass over."""
    unserved = {
        "record": settings.data != "downloaded" and settings.record != Settings.model_fields["record"].default,
        "forcing": not settings.applies("forcing") and forcing_name(settings) != "rcp",
        "season": not settings.applies("season") and settings.season != ANNUAL,
    }
    for name in filter(unserved.get, unserved):
        raise SettingError(name, "applies only to the downloaded data; `climlens data fetch` gets it.")
    if settings.season == ANNUAL:
        return
    if settings.data == "yours":
        if any(target in table.frame and not table.monthly for table in own_files(settings, files)):
            raise SettingError("season", f"needs monthly or daily values, and {quoted(target)} has one a year.")
    elif target != "temperature" or not sources.RECORDS[settings.record].monthly:
        monthly = ", ".join(name for name, record in sources.RECORDS.items() if record.monthly)
        raise SettingError("season", f"needs a monthly temperature record as the target: {monthly}.")


def needs_download(what: str) -> MissingData:
    return MissingData(
        f"{what} is not built in. Choose the downloaded data (run `climlens data fetch attribution`)"
        " or, to see the method at work, the simulated world."
    )


def _one_series(settings: Settings, files: Files, name: str) -> pd.Series:
    if settings.data == "yours" and name in own_table(settings, files):
        return own_table(settings, files)[name]
    if settings.data == "simulated":
        return world(settings)[name]
    if name in INDICES:
        return sources.index(name)
    if settings.data == "built-in":
        return sources.builtin_temperature() if name == "temperature" else sources.builtin_forcing()[name]
    if name == "temperature":
        return sources.temperature(settings.record, read_season(settings.season))
    return sources.forcing(forcing_name(settings))[name]


@stage("data", "record", "forcing", "season", "years", "lag", "noise", "redness", "curvature", "world")
def shared_years(settings: Settings, files: Files, names: tuple[str, ...], delayed: tuple[str, ...]) -> pd.DataFrame:
    """The named series in the years that have them all, those in `delayed` moved later by the lag."""
    columns = {name: _one_series(settings, files, name) for name in names}
    for name in delayed:
        columns[name] = columns[name].set_axis(columns[name].index + settings.lag)
    shared = pd.DataFrame(columns, dtype=float).sort_index()
    shared = shared[np.isfinite(shared).all(axis=1)]
    if len(shared) < FEWEST_YEARS:
        problem = f"{', '.join(names)} have {len(shared)} years in common; the networks need {FEWEST_YEARS}."
        raise SettingError("lag", f"with it, {problem}") if settings.lag else InputError(f"The series {problem}")
    table = shared.loc[slice(*settings.years)] if settings.years else shared
    if not FEWEST_YEARS <= len(table) <= MOST_YEARS:
        raise SettingError(
            "years",
            f"{len(table)} years have data, and the networks take {FEWEST_YEARS} to {MOST_YEARS}."
            f" The series share {shared.index[0]} to {shared.index[-1]}.",
        )
    for name in names:
        if table[name].nunique() == 1:
            raise InputError(f"'{name}' never changes from {table.index[0]} to {table.index[-1]}. Leave it out.")
        if not 1e-30 < np.ptp(table[name]) < 1e30:
            raise InputError(f"The values of '{name}' are too large or too small to fit. Give it in other units.")
    return table
