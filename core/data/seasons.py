"""The season that a record is said to follow, as its compilers write it."""

import math
import re

from core.data.tables.dates import month_number

Months = tuple[int, ...]  # 1 to 12; none if the season is not known
WHOLE_YEAR: Months = tuple(range(1, 13))
NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
LONGEST_TEXT = 200
_INITIALS = "".join(name[0] for name in NAMES) * 2
_NORTHERN = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # the first of three months
_SPAN = re.compile(r"[a-z] ?[-–−] ?[a-z]|\d[-–−]\d|\b(to|through)\b", re.IGNORECASE)
_ALL_YEAR = re.compile(r"annual|monthly|whole year|year.round")


def _run(first: int, count: int) -> Months:
    return tuple(sorted((first + step - 1) % 12 + 1 for step in range(count)))


def _listed_or_spanned(months: list[int], text: str) -> Months:
    if len(months) == 2 and _SPAN.search(text):
        return _run(months[0], (months[1] - months[0]) % 12 + 1)
    return tuple(sorted({(month - 1) % 12 + 1 for month in months}))


def stated_months(text: str, latitude: float = math.nan) -> Months:
    """The months of a season. One given by name needs the `latitude`. Whatever is unclear gives none.

    In PAGES2k's lists of numbers, those below 0 or above 12 are months of the year before or after.

    >>> [stated_months(text, -40) for text in ("-12 1 2", "DJF", "December to February", "summer", "6/7/2008")]
    [(1, 2, 12), (1, 2, 12), (1, 2, 12), (1, 2, 12), ()]
    """
    text = re.sub(r"\b([A-Z])-(?=[A-Z]\b)", r"\1", text[:LONGEST_TEXT])  # J-F-M
    words = re.findall(r"[a-z]+", text.lower())
    if not words:
        numbers = [int(number) for number in re.findall(r"\d+", text)]
        return _listed_or_spanned(numbers, text) if all(1 <= number <= 24 for number in numbers) else ()
    if named := [month for word in words if len(word) > 2 and (month := month_number(word))]:
        return _listed_or_spanned(named, text)
    for initials in re.findall(r"(?<![A-Za-z])[A-Z]{2,12}(?![A-Za-z])", text.upper() if len(words) == 1 else text):
        if initials in _INITIALS and initials != "ND":  # more often "no data"
            return _run(_INITIALS.index(initials) + 1, len(initials))
    seasons = [_NORTHERN[word] for word in words if word in _NORTHERN]
    if _ALL_YEAR.search(text.lower()):
        return () if seasons else WHOLE_YEAR
    latitude = -1 if "austral" in words else 1 if "boreal" in words else latitude
    if math.isnan(latitude):
        return ()
    return tuple(sorted({month for first in seasons for month in _run(first + 6 * (latitude < 0), 3)}))


def first_of(months: Months) -> int | None:
    """The month with which a part of the year starts, if its months follow one another."""
    starts = [month for month in months if (month - 2) % 12 + 1 not in months]
    return starts[0] if len(starts) == 1 else None


def season_name(months: Months) -> str:
    """One spelling for each season, which `stated_months` reads back.

    >>> [season_name(months) for months in ((1, 2, 12), (7,), (1, 7), WHOLE_YEAR, ())]
    ['Dec-Feb', 'Jul', 'Jan Jul', 'annual', '']
    """
    if months == WHOLE_YEAR:
        return "annual"
    if len(months) > 1 and (first := first_of(months)):
        return f"{NAMES[first - 1]}-{NAMES[(first + len(months) - 2) % 12]}"
    return " ".join(NAMES[month - 1] for month in months)
