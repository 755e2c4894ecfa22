"""A table with its header found: every cell as written, and as a number where it is one."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from core.arrays import FloatArray, IntArray
from core.data.limits import MAX_NAME_LENGTH
from core.data.tables.headings import Meaning
from core.data.tables.missing_codes import declared_codes, find_codes, report_codes
from core.data.tables.raw import CodedArray, encode
from core.data.tables.spelling import DATE, NOT_NUMBERS, PLAIN, TEXT, UNCLEAR, settle_marks
from core.data.wording import listed, name_key, quoted
from core.errors import InputError

Positions = Sequence[int] | IntArray


@dataclass(frozen=True, eq=False)
class Table:
    """`cells`, `values` and `kinds` have a row for each of `lines`, and a column for each name in `header`."""

    name: str  # of the file
    header: Sequence[str]  # as written; blank where a column has no heading
    cells: CodedArray = field(repr=False)  # as written, without padding
    values: FloatArray = field(repr=False)  # every cell that is a number, also in mixed columns; else NaN
    kinds: IntArray = field(repr=False)  # of `spelling`
    lines: IntArray = field(repr=False)  # where each row is in the file
    units: Mapping[str, str] = field(default_factory=dict)  # by column
    preamble: Sequence[str] = ()  # comment lines, titles and footers. They may hold contact details: never show them
    left_out: Sequence[str] = ()
    column_lines: IntArray | None = field(default=None, repr=False)  # where each column is, if it was a row
    sheet: str = ""
    sheets: Sequence[str] = ()  # all that could be chosen, if the file holds several tables
    # What a published format tells.
    format: str = ""
    meanings: Mapping[str, Meaning] = field(default_factory=dict)  # by column
    seasons: Mapping[str, str] = field(default_factory=dict)  # by column, as written
    missing: frozenset[float] = frozenset()  # its codes for a gap
    is_record: bool = False  # measurements on the samples of one site, which may fall at any times

    @classmethod
    def of(cls, name: str, header: Sequence[str], rows: Any, lines: Positions | None = None, **known: Any) -> Table:
        """From rows of text and numbers whose header is known."""
        block = np.array(rows, dtype=object).reshape(-1, len(header))
        if not block.size:
            raise InputError(f"{name}: there are no rows of data.")
        cells, coded, kinds = encode([block])
        settle_marks(kinds, values := coded[:], "")
        numbers = np.arange(1, len(block) + 1) if lines is None else np.asarray(lines)
        return cls(name, list(header), cells, values, kinds, numbers, **known)

    @cached_property
    def columns(self) -> list[str]:
        """Names that differ: a blank heading is called 'column 3', and a repeated one 'name (2)'."""
        names: dict[str, None] = {}
        seen: Counter[str] = Counter()
        written = set(self.header)
        for position, given in enumerate(self.header, 1):
            name = base = given[:MAX_NAME_LENGTH] or f"column {position}"
            while name in names or (name != given and name in written):
                seen[base] += 1
                name = f"{base} ({seen[base] + 1})"
            names[name] = None
        return list(names)

    @property
    def has_header(self) -> bool:
        return any(self.header)

    @property
    def frame(self) -> pd.DataFrame:
        """Float where a column holds only numbers and gaps, and else text as written."""
        is_text = np.isin(self.kinds, NOT_NUMBERS).sum(axis=0) > 0
        is_text[0] |= any(re.match(r"0\d", cell) for cell in self.cells[self.kinds[:, 0] == PLAIN, 0].tolist())
        labels = np.array(self.columns, dtype=object)
        # Two blocks, since a frame built column by column is slow with thousands of them.
        numbers = pd.DataFrame(self.values[:, ~is_text], columns=labels[~is_text], copy=False)
        text = pd.DataFrame(self.cells[:, is_text].astype(object), columns=labels[is_text], dtype=object)
        return pd.concat([numbers, text], axis=1)[self.columns]

    @property
    def metadata(self) -> dict[str, str]:
        """The preamble's lines of the form `#Key: value`."""
        pairs = (line.strip('#%",; \t').partition(":") for line in self.preamble)
        return {key.strip(): value.strip() for key, colon, value in pairs if colon}

    @property
    def year_headings(self) -> dict[int, int]:
        """By position, the years that head columns: 2020, R's X2020, or 2020.0 and 2,020 from a spreadsheet."""
        found = (re.fullmatch(r"X?(\d)[, ]?(\d{3})(\.0+)?", heading) for heading in self.header)
        return {at: int(year[1] + year[2]) for at, year in enumerate(found) if year}

    def with_years_down(self, names: Sequence[str]) -> Table:
        """A row for each of `year_headings`, and a column, under its name, for each row."""
        years = self.year_headings
        header = [str(years.get(at, heading)) for at, heading in enumerate(self.header)]
        return replace(self, header=header).transposed("year", names, list(years))

    @cached_property
    def number_counts(self) -> IntArray:
        return (self.kinds >= PLAIN).sum(axis=0)

    @cached_property
    def word_counts(self) -> IntArray:
        return ((self.kinds == TEXT) | (self.kinds == DATE)).sum(axis=0)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.columns)}

    @cached_property
    def _columns_by_key(self) -> dict[str, list[str]]:
        columns = defaultdict(list)
        for column in self.columns:
            columns[name_key(column)].append(column)
        return columns

    def find(self, *names: str) -> str | None:
        """The column with the first of these names that the table has, ignoring case, spacing and punctuation."""
        for name in names:
            if name in self._positions:
                return name
            matches = self._columns_by_key.get(name_key(name), [])
            if len(matches) > 1:
                raise InputError(f"{self.name}: {quoted(name)} could be {listed(map(quoted, matches))}. Rename one.")
            if matches:
                return matches[0]
        return None

    def column(self, name: str) -> str:
        """Like `find`, for a column that must be there."""
        found = self.find(name)
        if found is None:
            raise InputError(f"{self.name}: there is no column {quoted(name)}. It has {listed(self.columns, 20)}.")
        return found

    def position(self, column: str) -> int:
        return self._positions[self.column(column)]

    def text(self, column: str) -> list[str]:
        """A column of names as written, so that 001 and 1.10 stay what they are."""
        position = self.position(column)
        names = self.cells[:, position]
        # An array of names pads each to the longest.
        if (too_long := np.strings.str_len(names) > MAX_NAME_LENGTH).any():
            raise self.error(int(too_long.argmax()), position, f"is a name of over {MAX_NAME_LENGTH} characters.")
        return names.tolist()

    def numbers(self, column: str) -> FloatArray:
        """A column that must hold numbers, with NaN in its gaps."""
        return self.block([self.position(column)])[:, 0]

    def block(self, columns: Positions) -> FloatArray:
        """Like `numbers`, for many columns at once, by position."""
        wrong = np.isin(self.kinds[:, columns], NOT_NUMBERS)
        if wrong.any():
            row, across = divmod(int(wrong.argmax()), len(columns))
            problem = "is not a number. Correct it, or leave the cell empty."
            if self.kinds[row, columns[across]] == UNCLEAR:
                problem = "could have a decimal mark or a thousands separator. Write it as 1234, or as 1.2340."
            raise self.error(row, columns[across], problem)
        return self.values[:, columns]

    def without_codes(self, values: FloatArray, **kind: bool) -> list[str]:
        """Turn the codes for missing data among some of the table's (row, column) values into NaN, in place.

        Returns what was left out. `kind` is passed to `find_codes`.
        """
        coded = find_codes(values, self.missing | declared_codes(self.preamble), **kind)
        left_out = report_codes(values[coded])
        values[coded] = np.nan
        return left_out

    def error(self, row: int, column: int, problem: str) -> InputError:
        """An error that names a cell's file, line, column and value, followed by `problem`."""
        line, heading = self.lines[row], self.columns[column]
        if self.column_lines is not None:
            line, heading = self.column_lines[column], self.cells[row, 0]
        where, cell = f"{self.name}, line {line}, column {quoted(heading)}", self.cells[row, column]
        return InputError(f"{where}: {quoted(cell) if cell else 'an empty cell'} {problem}")

    def refuse(self, wrong: np.ndarray, columns: Positions, problem: str) -> None:
        """Raise for the first true cell of `wrong`, which has a column for each of `columns`."""
        if wrong.any():
            row, across = divmod(int(wrong.argmax()), len(columns))
            raise self.error(row, columns[across], problem)

    def rows(self, kept: Any) -> Table:
        cells = CodedArray(self.cells.codes[kept], self.cells.items)
        return replace(self, cells=cells, values=self.values[kept], kinds=self.kinds[kept], lines=self.lines[kept])

    def with_columns(self, added: Mapping[str, Any]) -> Table:
        """With columns added, or put in the place of those of the same name. A single value fills its column."""
        if not added:
            return self
        columns = [np.broadcast_to(np.array(values, object), len(self.lines)) for values in added.values()]
        new = Table.of(self.name, list(added), np.transpose(columns))
        width = len(self.header)
        # Where each column of the result comes from, among the old ones followed by the new.
        source = self._positions | {name: width + at for at, name in enumerate(added)}
        order, header = list(source.values()), [*self.header, *(name for name in added if name not in self._positions)]
        codes = np.hstack([self.cells.codes, new.cells.codes + len(self.cells.items)])[:, order]
        return replace(
            self,
            header=header,
            cells=CodedArray(codes, np.concatenate([self.cells.items, new.cells.items])),
            values=np.hstack([self.values, new.values])[:, order],
            kinds=np.hstack([self.kinds, new.kinds])[:, order],
            column_lines=None if self.column_lines is None else np.resize(self.column_lines, len(header)),
        )

    def transposed(self, corner: str, header: Sequence[str], columns: Positions) -> Table:
        """A row for each of `columns`: its heading, under `corner`, and then its cells, under `header`."""
        labels = Table.of(self.name, [corner], [self.columns[column] for column in columns])
        codes = np.hstack([labels.cells.codes + len(self.cells.items), self.cells.codes[:, columns].T])
        return replace(
            self,
            header=[corner, *header],
            cells=CodedArray(codes, np.concatenate([self.cells.items, labels.cells.items])),
            values=np.hstack([labels.values, self.values[:, columns].T]),
            kinds=np.hstack([labels.kinds, self.kinds[:, columns].T]),
            lines=np.asarray(columns) + 1,
            column_lines=np.array([max(self.lines[0] - 1, 1), *self.lines]),
            units={},
        )


@dataclass(frozen=True)
class TableSet:
    """The tables of a file that holds several, each read only when it is called."""

    tables: Mapping[str, Callable[[], Table]]
    default: str | None = None  # the one that the format itself puts first
