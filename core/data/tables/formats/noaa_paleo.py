"""The text template of NOAA's World Data Service for Paleoclimatology: `#` lines that describe a table below them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from core.data.tables.formats.site import with_site
from core.data.tables.missing_codes import declared_codes
from core.data.tables.parsing import parse_lines
from core.data.tables.spelling import read_cell
from core.data.tables.table import Table
from core.errors import InputError
from core.files import File

_BANNER = re.compile(r"NOAA\sPaleoclimatology\sProgram|World\sData\s(Center|Service)\sfor\sPaleoclimatology", re.I)
_FIELD = re.compile(r"#\s*(\w+):\s*(\S.*?)\s*$")
# '## name <tab> what, material, error, units, seasonality, ...'
_VARIABLE = re.compile(r"##\s*(\S+)\s+[^,]*,[^,]*,[^,]*,([^,]*),?([^,]*)")


def from_lines(file: File, lines: Sequence[str]) -> Table | None:
    if not any(_BANNER.search(line[:200]) for line in lines[:30]):
        return None
    last = max((at for at, line in enumerate(lines) if line.strip() and not line.startswith("#")), default=0)
    described = [at for at in range(last) if lines[at].startswith("#")]
    if not described:
        return _free_text(file, lines)
    # The header may hold a table of dates, or a line that has lost its mark; the data come after all of it.
    header = lines[: described[-1] + 1]
    table = parse_lines(file, lines, len(header))
    variables = {table.find(found[1]): found for line in header if (found := _VARIABLE.match(line[:500]))}
    table = replace(
        table,
        format="NOAA's paleoclimatology template",
        is_record=True,
        missing=frozenset(declared_codes(header)),
        units={name: found[2].strip() for name, found in variables.items() if name and found[2].strip()},
        seasons={name: found[3].strip() for name, found in variables.items() if name},
    )
    stated = {found[1].casefold(): found[2] for line in header if (found := _FIELD.match(line[:500]))}
    return with_site(
        table,
        site=stated.get("site_name"),
        latitude=_point(stated, "northernmost_latitude", "southernmost_latitude"),
        longitude=_point(stated, "easternmost_longitude", "westernmost_longitude"),
        elevation=_point(stated, "elevation") or _point(stated, "elevation_m"),
        archive=stated.get("archive") or stated.get("data_type"),
    )


def _point(stated: dict[str, str], *bounds: str) -> float | None:
    """The middle of the bounds, unless they span a region."""
    values = [read_cell(stated.get(bound, "").removesuffix("m").strip())[1] for bound in bounds]
    return float(np.mean(values)) if np.ptp(values) < 2 else None


def _free_text(file: File, lines: Sequence[str]) -> Table:
    with suppress(InputError):
        table = parse_lines(file, lines)
        if not table.word_counts.any():
            return table
    raise InputError(
        f"{file.name}: this is NOAA's older free-text layout, which mixes prose with several tables. Copy the one "
        "table that you need, with its headings, into a file of its own."
    )
