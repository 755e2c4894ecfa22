"""A setting's pairs of numbers as a folded table of plain inputs, which need no script of their own."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import panel as pn

from core.settings import Pairs
from dashboard.page.components import Fold, box, button, fill, look, prose
from dashboard.page.markup import html

MOST_ROWS = 20


class PairTable:
    """A row for each pair, and a blank one that adds a pair. The cells hold text, which the setting reads."""

    def __init__(self, headings: Sequence[str], on_change: Callable[[str], None]) -> None:
        self._headings, self._on_change, self._showing = headings, on_change, False
        self._pairs: Pairs = ()
        self._rows: list[Any] = []
        self._fold = Fold("Edit as a table", "plain", lambda: self.show(self._pairs))
        self._heads = box("pair-row", *(prose("caption", html("caption", heading)) for heading in headings))
        self._too_long = prose("caption", html("caption", f"The table takes up to {MOST_ROWS} points. Edit the text."))
        self.panel = box("", self._fold.toggle)

    def show(self, pairs: Pairs) -> None:
        was, self._pairs, self._showing = self._pairs, pairs, True
        try:
            fill(self.panel, self._fold.show(partial(self._show_rows, len(pairs) == len(was))))
        finally:
            self._showing = False

    def _show_rows(self, keep_typed: bool) -> list[Any]:
        if len(self._pairs) > MOST_ROWS:
            return [self._too_long]
        count = min(len(self._pairs) + 1, MOST_ROWS)
        self._rows += map(self._row, range(len(self._rows), count))
        for row, pair in zip(self._rows[:count], [*self._pairs, None], strict=False):
            first, second, remove = row
            remove.visible = pair is not None
            is_half_typed = keep_typed and bool(first.value) != bool(second.value)
            if pair or not is_half_typed:
                first.value, second.value = (f"{number:.10g}" for number in pair) if pair else ("", "")
        return [self._heads, *self._rows[:count]]

    def _row(self, index: int) -> pn.Column:
        form = {"placeholder": "Add", "sizing_mode": "stretch_width", **look("input unlabelled")}
        cells = [pn.widgets.TextInput(label=f"{heading}, row {index + 1}", **form) for heading in self._headings]
        for cell in cells:
            cell.param.watch(lambda _: self._edited(index), "value")
        return box("pair-row", *cells, button("Remove", lambda: self._replace(index), "plain"))

    def _edited(self, index: int) -> None:
        typed = [cell.value.strip().replace(",", ".") for cell in self._rows[index][:2]]  # a cell holds one number
        if not self._showing and all(typed):
            self._replace(index, typed)

    def _replace(self, index: int, *pair: Sequence[str]) -> None:
        rows = (*self._pairs[:index], *pair, *self._pairs[index + 1 :])
        self._on_change(",".join(f"{first}:{second}" for first, second in rows))
