"""What the text of one cell stands for: a number, a gap, a date or a word."""

import math
import re
import unicodedata

import numpy as np

from core.arrays import FloatArray, IntArray

# From PLAIN on, a cell is a number. POINT and COMMA show which decimal mark the file uses;
# 1.234 and 1,234 do not, and wait for `settle_marks`, which leaves UNCLEAR those that nothing decides.
EMPTY, MISSING, TEXT, DATE, PLAIN, POINT, COMMA, POINT_OR_THOUSANDS, COMMA_OR_THOUSANDS, UNCLEAR = range(10)

MONTH_NAMES: tuple[str, ...] = ("january", "february", "march", "april", "may", "june")
MONTH_NAMES += ("july", "august", "september", "october", "november", "december")

_MISSING = re.compile(r"[-+]?nan|<?n[./]?[ad]\.?>?|#n/a|#nv|null|none|missing|nat|\*+|-{1,3}|[.?]", re.IGNORECASE)
_MONTH = rf"(?:{'|'.join(name[:3] for name in MONTH_NAMES)})[a-z]*\.?"
_DATE = re.compile(
    rf"-?\d{{1,4}}[-/.]\d{{1,2}}(?:[-/.]\d{{1,4}})?(?:[T ]\d.*)?|\d\d?[-/]\d{{4}}|(?:\d+[- ])?{_MONTH}[- ,]+\d[\d, ]*",
    re.IGNORECASE,
)
_PLAIN_DECIMAL = re.compile(r"-?[0-9]{1,99}+\.(?![0-9]{3}$)[0-9]++")
_THREE_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?")
_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([ ,.'’])\d{3}(?:\2\d{3})*)(?:(?!\2)([.,])(\d+))?")
_FORTRAN = re.compile(r"[-+]?\d*\.\d+[dD][-+]\d\d")
_DASHES = str.maketrans("−–—‐‑", "-----")
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b"))
_GUARDED = ("'=", "'+", "'-", "'@")


def tidy(cell: str) -> str:
    """A cell without padding, and without the apostrophe that keeps spreadsheets from running it."""
    if not cell.isascii() or "\0" in cell:
        cell = unicodedata.normalize("NFC", cell).translate(_INVISIBLE).replace("\xa0", " ")
    cell = cell.strip()
    return cell[1:] if cell.startswith(_GUARDED) else cell


def read_cell(cell: str) -> tuple[int, float]:
    """The kind of a tidy cell, and its value.

    >>> [read_cell(cell)[1] for cell in ("−1,5", "1 234.5", "1.234,5", "1e3", "n/a", "1_2")]
    [-1.5, 1234.5, 1234.5, 1000.0, nan, nan]
    """
    if not cell:
        return EMPTY, math.nan
    try:
        value = float(cell)
    except ValueError:
        return _read_unusual(cell)
    if not math.isfinite(value) or "_" in cell:
        return MISSING if math.isnan(value) else TEXT, math.nan
    if "." not in cell:
        return PLAIN, value
    return POINT_OR_THOUSANDS if cell[-4:-3] == "." and _THREE_DECIMALS.fullmatch(cell) else POINT, value


def read_cells(cells: np.ndarray) -> tuple[np.ndarray, IntArray, FloatArray]:
    """`tidy` and `read_cell` for an array of strings. Plain decimals, the bulk of any large table, are read at once."""
    plain = np.fromiter(map(bool, map(_PLAIN_DECIMAL.fullmatch, cells)), bool, len(cells))
    cells, kinds, values = cells.copy(), np.full(len(cells), POINT, np.int8), np.empty(len(cells))
    values[plain] = cells[plain].astype(float)
    if not plain.all():
        tidied = [tidy(cell) for cell in cells[~plain]]
        cells[~plain] = np.array(tidied, dtype=object)
        kinds[~plain], values[~plain] = zip(*map(read_cell, tidied), strict=True)
    return cells, kinds, values


def _read_unusual(cell: str) -> tuple[int, float]:
    if not cell.isascii():
        plain = unicodedata.normalize("NFKC", cell).translate(_DASHES)
        if plain != cell and "²" not in cell and "³" not in cell:
            return read_cell(plain)
    if _DECIMAL_COMMA.fullmatch(cell):
        kind, value = read_cell(cell.replace(",", "."))
        return {POINT: COMMA, POINT_OR_THOUSANDS: COMMA_OR_THOUSANDS}.get(kind, kind), value
    if grouped := _GROUPED.fullmatch(cell):
        whole, separator, mark, fraction = grouped.groups()
        kind = COMMA if mark == "," or separator == "." else POINT if mark or separator == "," else PLAIN
        return kind, float(f"{whole.replace(separator, '')}.{fraction or 0}")
    if _FORTRAN.fullmatch(cell):
        return read_cell(cell.lower().replace("d", "e"))
    return MISSING if _MISSING.fullmatch(cell) else DATE if _DATE.fullmatch(cell) else TEXT, math.nan


def settle_marks(kinds: IntArray, values: FloatArray, separator: str) -> None:
    """Decide 1.234 and 1,234 in place: by the other numbers in the column, then in the table, then by the separator."""
    points, commas = kinds == POINT_OR_THOUSANDS, kinds == COMMA_OR_THOUSANDS
    numeric = (kinds >= PLAIN).sum(axis=0) > (kinds == TEXT).sum(axis=0)
    # +1 for a decimal point, -1 for a decimal comma, 0 where nothing tells.
    mark = (kinds == POINT).any(axis=0).astype(int) - (kinds == COMMA).any(axis=0)
    shown = set(mark[numeric]) - {0}
    if len(shown) == 1:
        mark[mark == 0] = shown.pop()
    # Among bare whole numbers, and in a format of decimal-comma countries, 1.200 may well be a count.
    doubtful = (kinds == PLAIN).any(axis=0) & (separator == ";")
    usual = np.where(commas.any(axis=0), {",": 1, ";": -1}.get(separator, 0), np.where(doubtful, 0, 1))
    mark = np.where(mark == 0, usual, mark)
    if not separator:  # in a workbook, 1.234 may be a stored number even beside text with decimal commas
        mark[(mark < 0) & points.any(axis=0)] = 0
    thousands = (points & (mark < 0)) | (commas & (mark > 0))
    values[thousands] = np.round(values[thousands] * 1000)
    unclear = (points | commas) & (mark == 0)
    kinds[unclear], values[unclear] = UNCLEAR, np.nan
