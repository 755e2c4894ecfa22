"""Linked Paleo Data (.lpd): a zip archive of JSON-LD metadata and of CSV tables without headers."""

import io
import json
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from core.data import limits
from core.data.tables.formats.site import with_site
from core.data.tables.headings import Meaning, meaning_of
from core.data.tables.spelling import read_cell
from core.data.tables.table import Table, TableSet
from core.errors import InputError
from core.files import File

_MARKS_OF_THE_MAIN_SERIES = ("useInGlobalTemperatureAnalysis", "isPrimary", "primaryTimeseries")


def from_archive(file: File, content: bytes) -> TableSet | None:
    """The measurement tables of the paleo data. Age models and their ensembles are not read."""
    # A zip archive lists its members' names at its end.
    if not content.startswith(b"PK") or b".jsonld" not in content[-1_000_000:]:
        return None
    try:
        tables = _tables(file, zipfile.ZipFile(io.BytesIO(content)))
    except InputError:
        raise
    except Exception:  # a damaged archive, or metadata of any other shape
        raise InputError(f"{file.name}: this LiPD file is damaged, or lacks a measurement table.") from None
    marked = [name for name, table in tables.items() if Meaning.DATA in table.meanings.values()]
    return TableSet(
        {name: partial(replace, table) for name, table in tables.items()}, marked[0] if len(marked) == 1 else None
    )


def _tables(file: File, archive: zipfile.ZipFile) -> dict[str, Table]:
    members = {PurePosixPath(member.filename).name: member for member in archive.infolist()}
    unpacked = 0

    def read(name: str) -> bytes:
        nonlocal unpacked
        unpacked += members[name].file_size
        limits.check_bytes(file, unpacked, limits.MAX_DOCUMENT_BYTES, "MB of LiPD data when unpacked")
        with archive.open(members[name]) as stream:
            return stream.read(members[name].file_size)

    about = json.loads(read(next(name for name in members if name.endswith(".jsonld"))))
    geo = about.get("geo", {})
    axes = "longitude", "latitude", "elevation"
    site = dict(zip(axes, geo.get("geometry", {}).get("coordinates") or map(geo.get, axes), strict=False))
    site |= {"site": geo.get("properties", geo).get("siteName"), "archive": about.get("archiveType")}
    site = {key: value for key, value in site.items() if isinstance(value, str | int | float)}
    return {
        f"paleo{number}measurement{order}": with_site(_table(file, described, read(described["filename"])), **site)
        for number, part in enumerate(about["paleoData"], 1)
        for order, described in enumerate(part.get("measurementTable") or part["paleoMeasurementTable"], 1)
    }


def _table(file: File, described: dict[str, Any], rows: bytes) -> Table:
    columns = [column for column in described["columns"] if not isinstance(column["number"], list)]
    width = rows.lstrip().partition(b"\n")[0].count(b",") + 1
    limits.check_table_shape(file, rows.count(b"\n") + 1, max(width, len(columns)))
    cells = pd.read_csv(io.BytesIO(rows), header=None, dtype=object, na_filter=False, encoding_errors="replace")
    table = Table.of(
        file.name,
        [str(column["variableName"]) for column in columns],
        cells.iloc[:, [int(column["number"]) - 1 for column in columns]].to_numpy(),
        format="LiPD",
        is_record=True,
        missing=frozenset([read_cell(str(described.get("missingValue")))[1]]),
    )
    named = dict(zip(table.columns, columns, strict=True))
    units = {name: str(column["units"]) for name, column in named.items() if column.get("units")}
    meanings = {name: Meaning.DATA for name in named if _is_main(named[name])}
    return replace(table, units=units, meanings=meanings, seasons={name: _season(named[name]) for name in named})


def _season(column: dict[str, Any]) -> str:
    """Of its interpretation as climate, of which older files have just one."""
    given = column.get("interpretation") or column.get("climateInterpretation")
    entries = [entry for entry in (given if isinstance(given, list) else [given]) if isinstance(entry, dict)]
    stated = (entry.get("seasonality") for entry in entries if entry.get("scope", "climate") == "climate")
    return str(next(filter(None, stated), ""))


def _is_main(column: dict[str, Any]) -> bool:
    """Whether the compilers marked it for use."""
    marked = any(str(column.get(mark)).upper() == "TRUE" for mark in _MARKS_OF_THE_MAIN_SERIES)
    return marked and meaning_of(str(column["variableName"])) not in (Meaning.TIME, Meaning.DEPTH)
