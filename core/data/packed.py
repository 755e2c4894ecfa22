"""Workbooks and R files, turned into rows of text.

A few crafted or damaged bytes can make their libraries ask for any amount of memory, or abort. An upload is therefore
unpacked by a child process with a cap on both memory and time, which is this module run as a script.
"""

from __future__ import annotations

import bz2
import contextlib
import gzip
import io
import json
import lzma
import os
import subprocess
import sys
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, cast

from core.data import limits
from core.data.wording import listed, quoted
from core.errors import InputError

if TYPE_CHECKING:
    from core.files import File

CHILD_BYTES = 1500 * limits.MEGABYTE
CHILD_SECONDS = 120

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
R_STARTS = (b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n", b"X\n\0\0")
_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}

Unpacked = tuple[list[list[str]], list[str]]  # rows, and what was left out


def decompress(file: File) -> bytes:
    """The file's bytes, with one layer of gzip, bzip2 or xz taken off."""
    content = file.read_bytes()
    opener = next((opener for start, opener in _DECOMPRESSORS.items() if content.startswith(start)), None)
    if opener is None:
        return content
    try:
        with opener(io.BytesIO(content)) as stream:
            limit = limits.MAX_UNPACKED_BYTES if stream.peek(8).startswith(R_STARTS) else limits.MAX_TABLE_BYTES
            content = stream.read(limit + 1 if limits.is_upload(file) else -1)
    except Exception:  # each codec has errors of its own
        raise InputError(f"{file.name}: this compressed file is damaged or incomplete. Copy it again.") from None
    limits.check_bytes(file, len(content), limit, "MB when unpacked")
    return content


def unpack(file: File, content: bytes) -> Unpacked:
    if not limits.is_upload(file):
        return _unpack_here(file, content)
    search_path = os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, sys.path)])
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=json.dumps(file.name).encode() + b"\n" + content,
            env={**os.environ, "PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1", "RUST_BACKTRACE": "0"},
            capture_output=True,
            timeout=CHILD_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError:
        raise InputError(
            f"{file.name}: this is damaged, or too large when unpacked (a stray cell far from the table can do that). "
            "Save the table alone as CSV."
        ) from None
    answer = json.loads(child.stdout)
    if isinstance(answer, str):
        raise InputError(answer)
    return answer[0], answer[1]


def _unpack_here(file: File, content: bytes) -> Unpacked:
    is_r = content.startswith(R_STARTS)
    try:
        return _r_rows(file, content) if is_r else _workbook_rows(file, content)
    except (InputError, MemoryError):
        raise
    except Exception:  # neither library says what it raises on a damaged file
        problem = (
            "an R file. It may be damaged, or hold more than plain data"
            if is_r
            else "a workbook. It may be a zip archive, be damaged or locked, or have a stray cell far from the table"
        )
        raise InputError(f"{file.name}: this cannot be read as {problem}. Save the table alone as CSV.") from None


def _as_text(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)


def _workbook_rows(file: File, content: bytes) -> Unpacked:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if content.startswith(b"PK"):
        size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
        limits.check_bytes(file, size, limits.MAX_UNPACKED_BYTES, "MB when unpacked")
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets: dict[str, list[list[Any]]] = {}
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible and (sheet := book.get_sheet_by_name(about.name)).end:
            limits.check_table_shape(file, sheet.end[0] + 1, sheet.end[1] + 1)
            sheets[about.name] = sheet.to_python(skip_empty_area=False)
    if not sheets:
        return [], []
    numbers = {name: sum(type(cell) in (int, float) for row in rows for cell in row) for name, rows in sheets.items()}
    # A first sheet with next to no numbers is a cover or a read-me.
    chosen = next(name for name, count in numbers.items() if count >= min(10, max(numbers.values()) / 2))
    others = [quoted(name) for name in sheets if name != chosen]
    left_out = [f"Sheets {listed(others)}: only {quoted(chosen)} is read"] if others else []
    return [[_as_text(cell) for cell in row] for row in sheets[chosen]], left_out


def _r_rows(file: File, content: bytes) -> Unpacked:
    import numpy as np
    import pandas as pd
    import rdata
    import xarray as xr

    def dates(unit: str) -> Callable[..., Any]:
        """Left as numbers, R's dates would pass for a spreadsheet's, which count from another year."""
        return lambda numbers, _: np.datetime_as_string(np.ma.filled(numbers * 1.0, np.nan).astype(f"M8[{unit}]"))

    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": dates("D"), "POSIXct": dates("s")}
    with warnings.catch_warnings(action="ignore"):  # about R classes that are read as their plain base class
        found = rdata.conversion.convert(rdata.parser.parse_data(content), classes, default_encoding="utf-8")
    objects: dict[str, Any] = {}
    for name, item in (found if isinstance(found, dict) else {"value": found}).items():
        objects |= {f"{name}${part}": item[part] for part in item} if isinstance(item, dict) else {name: item}
    tabular = pd.DataFrame | pd.Series | xr.DataArray | np.ndarray | pd.Categorical
    tables = {name: item for name, item in objects.items() if isinstance(item, tabular) and item.ndim in (1, 2)}
    if not tables:
        raise InputError(f"{file.name}: it holds no data frame, matrix or vector. Save one by itself, or as CSV.")
    name = max(tables, key=lambda name: tables[name].size)
    item = tables[name]
    if isinstance(item, pd.Series):  # a time series, whose times come as fractions
        item = item.set_axis(item.index.astype(float))
    limits.check_table_shape(file, len(item), item.shape[1] if item.ndim == 2 else 1)
    frame = pd.DataFrame(item.to_pandas() if isinstance(item, xr.DataArray) else item)
    header = [str(name)] if item.ndim == 1 else [c if isinstance(c, str) else f"V{c + 1}" for c in frame.columns]
    rows = [header, *([_as_text(cell) for cell in row] for row in frame.to_numpy(object, na_value="NA").tolist())]
    if not isinstance(frame.index, pd.RangeIndex):
        rows = [[_as_text(label), *row] for label, row in zip(["", *frame.index], rows, strict=True)]
    others = [quoted(other) for other in objects if other != name]
    return rows, [f"R objects {listed(others)}: only the largest, {quoted(name)}, is read"] if others else []


def _serve_parent() -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):  # not every system has these caps
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would put the upload on disk
        resource.setrlimit(resource.RLIMIT_DATA, (CHILD_BYTES, CHILD_BYTES))
    name, content = json.loads(sys.stdin.buffer.readline()), sys.stdin.buffer.read()
    try:
        print(json.dumps(_unpack_here(cast("File", SimpleNamespace(name=name, content=content)), content)))
    except InputError as error:
        print(json.dumps(str(error)))


if __name__ == "__main__":
    _serve_parent()
