"""Tree-ring chronologies in the Tucson format (.crn) of the International Tree-Ring Data Bank.

After up to three lines of description, a line holds a code in 6 characters, a year in 4, and ten pairs of an index
times 1000 (4 characters) and a count of samples (3 characters). The chronology's type or a laboratory's number
may follow, and a last line may hold statistics.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import pandas as pd

from core.data import limits
from core.data.tables.formats.site import with_site
from core.data.tables.headings import Meaning
from core.data.tables.table import Table
from core.errors import InputError
from core.files import File

MISSING = 9990
_FOUR = r"(?:\d{4}| \d{3}|  \d\d|   \d)"  # a number in four characters
_CODE, _YEAR = r".{5}[^-]|.{5}(?=-)", rf"-\d{{3,4}}| -\d\d|  -\d|{_FOUR}"  # a year BCE may take one from the code
_PAIR = rf"{_FOUR}[ \d]{{2}}\d| {{7}}"
_DECADE = re.compile(rf"({_CODE})({_YEAR})((?:{_PAIR}){{10}}) {{0,9}}(?:([A-Za-z]+)|[\w ]{{1,8}})?")
_WIDTH = 80  # of a full line
_FIRST_LINES = 12  # the description, perhaps under a title


def from_lines(file: File, lines: Sequence[str]) -> Table | None:
    if file.name.lower().endswith(".rwl"):
        raise InputError(f"{file.name}: these are single trees' ring widths. Detrend them, and give the chronology.")
    top = islice(filter(None, map(str.rstrip, lines)), _FIRST_LINES)
    if not any(len(line) >= _WIDTH and _DECADE.fullmatch(line) for line in top):
        return None
    chronologies: dict[str, dict[int, float]] = {}
    name, code, previous = "", "", 0
    for number, line in enumerate(lines, 1):
        if not (found := _DECADE.fullmatch(line.rstrip().ljust(_WIDTH))):
            if chronologies and re.fullmatch(r".{6}[ \d-]{3}\d[^.]+", line):  # statistics have decimal points
                raise InputError(f"{file.name}, line {number}: this is no decade of a Tucson chronology. Correct it.")
            continue
        year, indices = int(found[2]), [int(found[3][at : at + 4].strip() or MISSING) for at in range(0, 70, 7)]
        if found[1] != code or year <= previous:
            name = " ".join(filter(None, [found[1].strip(), found[4]])) or "chronology"
            name += f" ({len(chronologies) + 1})" * (name in chronologies)
        code, previous = found[1], year
        # A first line names the first year. Most are padded back to their decade, but some start with that year.
        start = year - year % 10 if set(indices[: year % 10]) <= {MISSING} else year
        if set(indices[10 - start % 10 :]) - {MISSING}:
            raise InputError(f"{file.name}, line {number}: its values run past the decade of {year}. Correct the year.")
        values = {start + step: index / 1000 for step, index in enumerate(indices) if index != MISSING}
        chronologies.setdefault(name, {}).update(values)
    years = sorted({year for values in chronologies.values() for year in values})
    limits.check_table_shape(file, len(years), len(chronologies))
    rows = pd.DataFrame(chronologies, index=years).reset_index().to_numpy(object, na_value="")
    table = Table.of(file.name, ["year", *chronologies], rows, format="a Tucson chronology", is_record=True)
    meanings = dict.fromkeys(table.columns[1:], Meaning.UNKNOWN)
    return with_site(replace(table, meanings=meanings, left_out=["The counts of samples"]), archive="tree")
