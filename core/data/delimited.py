"""Text files split into rows, at whichever separator they use."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from core.data.limits import MAX_COLUMNS, check_table_shape
from core.data.spelling import DATE, read_cell, tidy
from core.errors import InputError
from core.files import File

BLANKS = " "
LONGEST_CELL_LINES = 30
SAMPLE_LINES = 60

Line = tuple[int, str]
Row = tuple[int, list[str]]

# '#12' and '#N/A' are cells, a lone '#' heads a column of row numbers, and Tilia labels rows '#Depth' or '#Chron1'.
_NO_COMMENT = r'\d|N/A|"?[,;]+"?\w|(?:Depth|Thick|Chron|Samp|Anal)[\w.]*"?[,;\t]'
_COMMENT = re.compile(rf'\s*(?:"?#(?!{_NO_COMMENT})|%|```)|"?sep=.\W*$')


def decode(file: File, content: bytes) -> str:
    from bs4 import UnicodeDammit

    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""
    if re.search("[\x01-\x08]|\0[^\0]\0[^\0]\0", text[:2000]):
        raise InputError(f"{file.name}: this is not a text table. Save it as CSV (UTF-8) or as an Excel workbook.")
    return text


def split_text(file: File, text: str) -> tuple[Iterator[Row], list[Line], str]:
    """The rows with their line numbers, the comment lines (all there once the rows are read), and the separator."""
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a")
    check_table_shape(file, text.count("\n"), 1)
    lines = text.split("\n")
    separator = _choose_separator([line for line in lines if line.strip() and not _COMMENT.match(line)])
    longest = max(lines, key=len)
    check_table_shape(file, 1, len(longest.split(None if separator == BLANKS else separator, MAX_COLUMNS)))
    comments: list[Line] = []
    return _rows(file, lines, separator, comments), comments, separator


def split_line(line: str, separator: str) -> list[str]:
    try:
        return next(_reader([line], separator), [])
    except csv.Error:
        return [line]


def _reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == BLANKS:
        lines = (line.replace("\t", " ").replace("\xa0", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _rows(file: File, lines: list[str], separator: str, comments: list[Line]) -> Iterator[Row]:
    taken: list[int] = []  # the lines of the row being read: several, if a quoted cell holds line breaks

    def feed() -> Iterator[str]:
        for number, line in enumerate(lines, 1):
            if not taken and _COMMENT.match(line):
                comments.append((number, line.strip()))
                continue
            taken.append(number)
            if len(taken) > LONGEST_CELL_LINES:
                break
            # Blank-separated cells never span lines, and the prose above them may well leave a quotation open.
            yield line.replace('"', "") if separator == BLANKS and line.count('"') % 2 else line + "\n"
        if taken:
            raise InputError(f'{file.name}, line {taken[0]}: a quotation mark (") is never closed. Close or remove it.')

    try:
        for row in _reader(feed(), separator):
            yield taken[0], row
            taken.clear()
    except csv.Error:
        raise InputError(f"{file.name}, line {taken[0]}: a cell is too long. Is this file a table?") from None


def _choose_separator(lines: list[str]) -> str:
    sample = [line[:20_000] for line in lines[:: len(lines) // SAMPLE_LINES + 1]]
    one_column = "\x1f"
    if len(sample) > 1 and "," not in sample[0] and all(re.fullmatch(r"-?\d+(,\d+)?|NA", line) for line in sample[1:]):
        has_names = any("," in line and re.search("[A-Za-z]", line) for line in lines[:5])
        if not has_names and len(sample[0].split()) == 1:
            return one_column  # of numbers with decimal commas
    scores = {separator: _score(sample, separator) for separator in ("\t", ";", ",", "|", BLANKS)}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 0 else one_column


def _score(sample: list[str], separator: str) -> float:
    """How well a separator yields rows of one length, and cells that are numbers."""
    rows = [split_line(line, separator) for line in sample]
    split = [row for row in rows if len(row) > 1]
    if len(split) * (2 if separator == BLANKS else 4) <= len(rows):
        return 0
    regular = max(Counter(map(len, split)).values()) / len(rows)
    cells = [tidy(cell) for row in rows for cell in row[:50]]
    numeric = sum(len(cell) for cell in cells if read_cell(cell)[0] >= DATE) / max(sum(map(len, cells)), 1)
    # Blanks also occur inside names, so they must do clearly better.
    if separator == BLANKS and not numeric and regular < 1:
        return 0
    return regular + 2 * numeric - (0.5 if separator == BLANKS else 0)
