"""From a file to the one table that is wanted of it."""

import bz2
import gzip
import io
import lzma
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from core.data import limits
from core.data.tables import formats
from core.data.tables.answers import Answers
from core.data.tables.delimited import decode
from core.data.tables.formats import lipd
from core.data.tables.parsing import parse_lines, parse_rows
from core.data.tables.table import Table, TableSet
from core.data.unpacking import isolated, r_data
from core.data.wording import listed, quoted
from core.errors import InputError
from core.files import File
from core.runtime.jobs import check_cancelled

SMALL_BYTES = limits.MEGABYTE  # of text, which need not wait its turn
FEWEST_NUMBERS = 10  # a sheet with fewer is a cover or a read-me, if another has many more

_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
_OTHER_FORMATS = {
    rb"CDF[\x01\x02\x05]|\x89HDF": "a NetCDF file",
    rb"\x80[\x02-\x05]": "a Python pickle, which is never opened",
    rb"%PDF-": "a PDF document",
    rb"A\s+[23]\s+\d{6}\s+(131840|197888)\s": "an R object that was saved with ascii = TRUE",
    rb"MATLAB \d": "a MATLAB file",
    rb"(?is)(?!.*<TiliaFile)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml)": "a web page or XML",
    rb'\s*(\{\s*"|\[\s*[\[{])': "JSON",
}
_parsing = threading.RLock()


def read_table(
    file: File, answers: Answers | None = None, serves: Callable[[Table], bool] | None = None, as_written: bool = False
) -> Table:
    """The table in a file. Of several, the one that `answers` names, or else the only one that `serves`.

    If `as_written`, a published layout such as the IAMC's is not rearranged.

    >>> table = read_table(File("lakes.csv", b"Lakes of 2020\\n\\nsite;pH\\n007;4,5\\n008;n/a\\n"))
    >>> table.text("site"), table.numbers("ph").tolist()
    (['007', '008'], [4.5, nan])
    """
    limits.check_bytes(file, file.size, limits.MAX_TABLE_BYTES, "MB as a table")
    content = _decompress(file)
    for start, what in _OTHER_FORMATS.items():
        if re.match(start, content[:1000]):
            raise InputError(f"{file.name}: this is {what}. A table is needed here: CSV, text, Excel or R data.")
    is_packed, answers = content.startswith(isolated.STARTS), answers or Answers()
    with taking_turns(file, is_packed or len(content) > SMALL_BYTES):
        found: Table | TableSet
        if is_packed:
            found = lipd.from_archive(file, content) or _unpacked(file, content)
        else:
            lines = decode(file, content).split("\n") if content else []
            found = formats.from_lines(file, lines) or parse_lines(file, lines)
        table = _choose(file.name, found, answers, serves)
        return table if as_written else _choose(file.name, formats.from_table(table) or table, answers, serves)


def _unpacked(file: File, content: bytes) -> TableSet:
    """R states its tables' headers, while a worksheet's has to be found."""
    parts = isolated.unpack(file, content).items()
    if content.startswith(r_data.STARTS):
        return TableSet({name: partial(Table.of, file.name, rows[0], rows[1:]) for name, rows in parts})
    return TableSet({name: partial(parse_rows, file.name, rows) for name, rows in parts})


@contextmanager
def taking_turns(file: File, is_large: bool = False) -> Iterator[None]:
    """Reading a table takes many times its size in memory, so a server reads one large upload at a time.

    The block must call no stage, as another thread may be computing that and waiting for its turn.
    """
    needed = limits.is_upload(file) and (is_large or file.size > SMALL_BYTES)
    while needed and not _parsing.acquire(timeout=0.05):
        check_cancelled()
    try:
        yield
    finally:
        if needed:
            _parsing.release()


def _decompress(file: File) -> bytes:
    """The file's bytes, with one layer of gzip, bzip2 or xz taken off."""
    content = file.read_bytes()
    opener = next((opener for start, opener in _DECOMPRESSORS.items() if content.startswith(start)), None)
    if opener is None:
        return content
    try:
        with opener(io.BytesIO(content)) as stream:
            limit = limits.MAX_UNPACKED_BYTES if stream.peek(8).startswith(isolated.STARTS) else limits.MAX_TABLE_BYTES
            content = stream.read(limit + 1 if limits.is_upload(file) else -1)
    except Exception:  # each codec has errors of its own
        raise InputError(f"{file.name}: this compressed file is damaged or incomplete. Copy it again.") from None
    limits.check_bytes(file, len(content), limit, "MB when unpacked")
    return content


def _choose(name: str, found: Table | TableSet, answers: Answers, serves: Callable[[Table], bool] | None) -> Table:
    if isinstance(found, Table):
        return found
    sheets = list(found.tables)
    if not sheets:
        raise InputError(f"{name}: the file is empty.")
    if len(sheets) == 1:
        return found.tables[sheets[0]]()
    if chosen := answers.sheet(name, sheets) or found.default:
        try:
            table = found.tables[chosen]()
        except InputError as error:
            raise answers.ask_sheet(f"{error} That is in {quoted(chosen)}", sheets) from None
    else:
        usable = _usable(found, serves)
        if len(usable) > 1:
            raise answers.ask_sheet(f"{name} has several tables that could be meant", sheets, list(usable))
        chosen, table = next(iter(usable.items()))
    others = listed(quoted(sheet) for sheet in sheets if sheet != chosen) if len(sheets) < 9 else "Other tables"
    left_out = [f"{others}: only {quoted(chosen, 200)} is read, unless the setting sheets names another"]
    return replace(table, sheet=chosen, sheets=sheets, left_out=[*left_out, *table.left_out])


def _usable(found: TableSet, serves: Callable[[Table], bool] | None) -> dict[str, Table]:
    tables = {}
    for sheet, read in found.tables.items():
        with suppress(InputError):
            tables[sheet] = read()
    if not tables:
        return {sheet: read() for sheet, read in found.tables.items()}  # raises what is wrong with the first
    serving = {sheet: table for sheet, table in tables.items() if serves and serves(table)} or tables
    numbers = {sheet: table.number_counts.sum() for sheet, table in serving.items()}
    enough = min(FEWEST_NUMBERS, max(numbers.values()) / 2)
    return {sheet: table for sheet, table in serving.items() if numbers[sheet] >= enough}
