"""Where the table lies in a file: which row names the columns, and which rows are titles, units or footers."""

import re
from dataclasses import dataclass

import numpy as np

from core.arrays import BoolArray, FloatArray, IntArray
from core.data.tables.delimited import BLANKS, split_line
from core.data.tables.raw import RawTable
from core.data.tables.spelling import DATE, EMPTY, PLAIN, TEXT, read_cell, tidy
from core.data.wording import counted, quoted
from core.errors import InputError

MOST_TITLE_ROWS = 300

_UNIT = re.compile(
    r"[(\[].*[)\]]|units?:?|[-–%‰1]|(°|º|deg(rees?)?)[ _]?([CFKNE]|north|east|celsius)?|℃|[CK]|kelvin|celsius"
    r"|[kcmµμ]?[mg]|h?pa|psu|pp[mbt]v?|per ?mill?e?|percent|counts?|grains|index|unitless|text|ph units?|m a\.?s\.?l\.?"
    r"|(cal\.? ?)?(y|yrs?|years?|ka)? ?(AD|CE|BP)?|yyyy.*|days?|([kcmµμ]?[mgw]|kg)[ /]+[a-z]+[-\d²^ /a-z⁻¹]*",
    re.IGNORECASE,
)
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|mean|average|std\.? ?dev\.?):?", re.IGNORECASE)
_NOTE = re.compile(r"(sources?|notes?)\b|\*|.*: |(\S+ ){5}", re.IGNORECASE)
_CORNER = re.compile(
    r"(tax(on|a)|species|names?|samples?|sites?|depth|age|id|code|variable|series|model|years?|time|date)(\W.*|_.*)?",
    re.IGNORECASE,
)
_SPOILT_NUMBER = re.compile(r"#.*|-?inf|(\w+ )?\W{0,2}\d[\d.,]*\W*", re.IGNORECASE)
_PERIOD = re.compile(r"\d{4} ?(-|–|to) ?\d{4}")
_RULE = re.compile(r"[-=_+| ]+")


@dataclass(frozen=True)
class Layout:
    header: list[str]  # empty if the file has none
    units: list[str]
    body: IntArray  # rows of the raw table
    skipped: dict[int, str]  # row -> why


class _Rows:
    """What each row looks like, against the columns as a whole."""

    def __init__(self, raw: RawTable) -> None:
        self.raw = raw
        self.aligned = raw.separator == BLANKS
        kinds = raw.kinds
        figures, words = kinds >= DATE, kinds == TEXT
        self.filled = (kinds != EMPTY).sum(axis=1)
        self.extent = kinds.shape[1] - (kinds != EMPTY)[:, ::-1].argmax(axis=1)
        rich = figures.sum(axis=1) >= np.maximum(words.sum(axis=1), 1)
        typical = rich if rich.any() else figures.any(axis=1) if figures.any() else np.ones(len(kinds), bool)
        tally = np.bincount(raw.widths[typical])
        self.width = int((tally * np.arange(len(tally))).argmax())
        if self.aligned:
            typical = typical & (raw.widths == self.width)
        self.columns = int((kinds[typical] != EMPTY).any(axis=0).sum())
        self.first_column = int((kinds[typical] != EMPTY).any(axis=0).argmax())
        self.numeric: BoolArray = figures[typical].sum(axis=0) > words[typical].sum(axis=0)
        self.figures, self.words = figures[:, self.numeric].sum(axis=1), words[:, self.numeric].sum(axis=1)
        self.labelled = words[:, self.first_column]
        self.fits = (self.figures > 0) & (self.figures >= self.words)
        if self.aligned:
            # A row of numbers is data whatever its length.
            only_numbers = figures[:, 0] & ~words.any(axis=1) & (self.filled > 1)
            self.fits = (self.fits & (raw.widths == self.width)) | only_numbers
        elif self.numeric[self.first_column]:
            self.fits |= figures[:, self.first_column] & (raw.widths >= self.width) & (self.filled > 1)
        commented = np.searchsorted([line for line, _ in raw.comments], raw.lines)
        self.after_gap = np.diff(raw.lines - commented, prepend=0) > 1

    def cells(self, row: int) -> list[str]:
        return self.raw.text[row, : self.raw.widths[row]].tolist()

    def is_units(self, row: int) -> bool:
        cells = [cell for cell in self.cells(row) if cell]
        known = sum(len(cell) < 40 and bool(_UNIT.fullmatch(cell)) for cell in cells)
        if cells[0].lower() == "year" and not self.has_corner(row - 1):
            return False  # 'Year, Index' below a title
        return not self.fits[row] and known > len(cells) / 2

    def has_corner(self, row: int) -> bool:
        """Whether the row starts with a word such as 'site' or 'year', which names a column and not a sample."""
        corner = str(self.raw.text[row, self.first_column])
        return bool(_CORNER.fullmatch(corner)) and not re.search(r"\d", corner)

    def is_rule(self, row: int) -> bool:
        return bool(_RULE.fullmatch(text := self.raw.row_text(row))) and len(text) > 3


def find_layout(raw: RawTable) -> Layout:
    rows = _Rows(raw)
    top, first = _first_rows(rows)
    header_row, header = _find_header(rows, top, first)
    start = first if header_row is None else header_row + 1
    skipped = dict.fromkeys(range(first if header_row is None else header_row), "above the table")
    units: list[str] = []
    while start < first and (reason := _subheading(rows, start)):
        skipped[start] = reason
        units = rows.cells(start) if reason == "units" else units
        start += 1
    end = len(raw.lines)
    while end > start + 1 and (reason := _footer(rows, end - 1, start)):
        end -= 1
        skipped[end] = reason
    body = np.arange(start, end)
    if header_row is not None and rows.numeric.any():
        for row in body[(rows.figures[body] == 0) & (rows.filled[body] == rows.filled[header_row])]:
            if rows.cells(row) == rows.cells(header_row):
                skipped[row] = "the header again"
    body = body[~np.isin(body, list(skipped))]
    if not len(body):
        raise InputError(f"{raw.name}: there are column names, but no rows of data below them.")
    header = _with_row_names(rows, header, body) if header else _header_in_comments(rows, body)
    _check_lengths(rows, header, body)
    return Layout(header, units, body, skipped)


def _first_rows(rows: _Rows) -> tuple[int, int]:
    """The first row that could be the header, and the first that is plainly data."""
    note = rows.labelled & (rows.filled <= 2)  # such as 'Exported, 2024-05-01'
    top = 0
    for row in np.flatnonzero(rows.after_gap[:MOST_TITLE_ROWS]):
        heads_a_table = not rows.fits[row] and rows.filled[row] > 1 and rows.fits[row:].any()
        if heads_a_table and note[:row].all():
            top = int(row)
    for fits in (rows.fits & ~(note & (rows.columns > 2)), rows.fits):
        if fits[top:].any():
            return top, top + int(fits[top:].argmax())
    return top, len(rows.fits)


def _find_header(rows: _Rows, top: int, first: int) -> tuple[int | None, list[str]]:
    above = [row for row in range(max(top, first - MOST_TITLE_ROWS), first) if not rows.is_rule(row)]
    if not rows.numeric.any():
        row = int((rows.filled > rows.filled.max() / 2).argmax())
        return row, rows.cells(row)
    if rows.aligned:
        for row in above[-2:] if len(above) > 1 and rows.is_units(above[-1]) else above[-1:]:
            if rows.words[row] > 0 and (names := _aligned_names(rows, row)):
                return row, names
    else:
        # A header has more different names than a title, a row of groups or a row of units.
        wide = [row for row in above if rows.filled[row] >= max(rows.columns / 2, min(2, rows.columns - 1))]
        wide = [row for row in wide if rows.words[row] > 0]
        named = [row for row in wide if row - 1 not in wide or not rows.is_units(row)]
        if named:
            row = max(named, key=lambda row: _header_rank(rows, row))
            return row, rows.cells(row)
    if first < len(rows.fits) and _is_numeric_header(rows, first):
        return first, rows.cells(first)
    return None, []


def _header_rank(rows: _Rows, row: int) -> tuple[int, bool, bool, int]:
    names = set(rows.cells(row)[1:]) - {""}
    sound = not any(_SPOILT_NUMBER.fullmatch(name[:40]) for name in names)
    # Of equals, the last heads a table of numbers; but labelled rows may begin with rows of text.
    place = row if rows.numeric[rows.first_column] or rows.columns <= 2 else -row
    return len(names), sound, rows.has_corner(row) or not rows.cells(row)[0], place


def _aligned_names(rows: _Rows, row: int) -> list[str]:
    """Names in blank-separated text, which may themselves hold single blanks."""
    source = rows.raw.source(row)
    for names in (rows.cells(row), re.split(r"\s{2,}|\t", source), re.split(r" (?![(\[])", source)):
        if len(names) == rows.width:
            return names
    return rows.cells(row) if rows.raw.widths[row] == rows.width - 1 else []


def _is_numeric_header(rows: _Rows, row: int) -> bool:
    """Depths, years or sample numbers as column names."""
    raw, column = rows.raw, rows.first_column
    if raw.kinds[row, column] == EMPTY:
        return bool((raw.kinds[row + 1 :, column] != EMPTY).all()) and row + 1 < len(rows.fits)
    if rows.words[row] > 0:
        return True
    numbers = raw.values[row][raw.kinds[row] >= PLAIN]
    years = _are_years(numbers).all()
    ordered = len(numbers) > (1 if years else 3) and abs(np.sign(np.diff(numbers)).sum()) == len(numbers) - 1
    if rows.numeric[column]:  # the names follow the years, and the rows below hold other numbers
        below = _are_years(raw.values[row + 1 : row + 4][:, rows.numeric])
        return bool(years and ordered and (raw.kinds[row] == TEXT).any() and below.size and below.mean() < 0.1)
    serial = len(numbers) > 7 and len(set(numbers)) == len(numbers) and (numbers % 1 == 0).all()
    return bool(ordered or serial or rows.has_corner(row))


def _are_years(numbers: FloatArray) -> BoolArray:
    return (numbers >= 1000) & (numbers < 3000) & (numbers % 1 == 0)


def _header_in_comments(rows: _Rows, body: IntArray) -> list[str]:
    """The last comment line above the numbers, as NumPy writes a header."""
    above = [text for line, text in rows.raw.comments if line < rows.raw.lines[body[0]] and text.strip("#%` ")]
    if not above or re.match(r"#\s*[\w ]+:|sep=|```", above[-1]):
        return []
    line = re.sub(r"^(#+|%+\s)\s*", "", above[-1])
    for separator in (",", rows.raw.separator or ","):
        names = [tidy(name) for name in split_line(line, separator)]
        if len(names) == rows.width and read_cell(names[0])[0] < DATE:
            return names
    return []


def _subheading(rows: _Rows, row: int) -> str:
    if not rows.numeric.any():
        return ""
    if rows.is_rule(row):
        return "a rule"
    # Among years or depths, a row that starts with a word and holds no number can only describe the columns.
    describes = rows.numeric[rows.first_column] and not rows.figures[row] and rows.filled[row] > 1
    return "units" if rows.is_units(row) or describes else ""


def _footer(rows: _Rows, row: int, start: int) -> str:
    raw = rows.raw
    words = np.flatnonzero(raw.kinds[row] == TEXT)
    label = str(raw.text[row, words[0]]) if len(words) else ""
    total = rows.numeric.any() and _SUMMARY.fullmatch(label) and label not in raw.text[start:row, words[0]].tolist()
    if total or (rows.numeric[rows.first_column] and rows.labelled[row] and _PERIOD.fullmatch(label)):
        return "a summary of the rows above"
    if rows.fits[row] and rows.filled[row] > 2:
        return ""
    if rows.aligned:
        is_note = not rows.fits[row] and (rows.filled[row] == 1 or rows.words[row] > rows.figures[row])
        is_note |= bool(rows.labelled[row] and rows.numeric[rows.first_column] and not rows.fits[row])
    elif not rows.labelled[row]:
        is_note = False
    elif rows.numeric[rows.first_column]:
        is_note = not rows.fits[row] or rows.after_gap[row] or ":" in label
    else:
        apart = rows.after_gap[row] or raw.widths[row] < rows.width - 1 or _NOTE.match(label)
        is_note = rows.filled[row] == 1 < rows.columns and bool(apart)
    return "below the table" if is_note else ""


def _with_row_names(rows: _Rows, header: list[str], body: IntArray) -> list[str]:
    """R leaves the column of row names out of the header."""
    one_short = (rows.raw.widths[body] == len(header) + 1).all() and rows.extent[body].max() > len(header)
    # Below 'year,T', the row 1990,1,5 has a decimal comma and no row name: R's are in quotes, or count from 1.
    as_from_r = rows.raw.source(body[0]).startswith('"') or rows.raw.values[body[0], 0] in (0, 1)
    return ["", *header] if one_short and (as_from_r or not _CORNER.fullmatch(header[0])) else header


def _check_lengths(rows: _Rows, header: list[str], body: IntArray) -> None:
    raw = rows.raw
    expected = len(header) or rows.width
    wrong = rows.extent[body] > expected
    if rows.aligned:  # nothing says which value a short row lacks, unless it is the unfinished last one
        wrong[:-1] |= raw.widths[body[:-1]] < expected
    if wrong.any():
        row = body[wrong.argmax()]
        fix = "Write NA for each gap, and put" if rows.aligned else "Put"
        raise InputError(
            f"{raw.name}, line {raw.lines[row]}: {quoted(raw.row_text(row))} has "
            f"{counted(rows.extent[row], 'cell')} where the table has {counted(expected, 'column')}. {fix} quotes "
            f"around any name or number that holds {'a blank' if rows.aligned else repr(raw.separator)}."
        )
