"""One visitor's state in one tab."""

from collections.abc import Mapping, Sequence
from typing import Any

from core.errors import ClimLensError
from core.files import NO_FILES, File, Files
from core.settings import Settings
from core.study import Input, Options, Reading
from dashboard.page.answers import Answer, Request, Shown
from dashboard.plots.chart import Figure
from dashboard.plots.pinning import against
from dashboard.views import Tab, View

FILES, METHOD = "files", "method"  # pages that every tab has beside its views


class Desk:
    def __init__(self, tab: Tab) -> None:
        self.tab, self.study = tab, tab.study
        self.settings: Settings = self.study.settings()
        self.page = tab.views[0].name
        self.options = Options()
        self.shown: Shown | None = None  # the last good result
        self.pinned: Shown | None = None
        self.problem: tuple[type[ClimLensError], str] | None = None
        self.readings: Sequence[Reading] = ()
        self.uploads: dict[str, list[File]] = {}
        self.data_was_chosen = False
        self.fell_back = ""  # why the tab opened on built-in data
        self._all_files = self._files_alongside = NO_FILES
        self._may_fit = False
        self._may_skip: frozenset[str] = frozenset()

    @property
    def view(self) -> View | None:
        return next((view for view in self.tab.views if view.name == self.page), None)

    @property
    def on_screen(self) -> Shown | None:
        return self.shown if self.shown and self.shown.view is self.view else None

    @property
    def comparison(self) -> Shown | None:
        """The pinned result, if it is another result of the view on screen."""
        shown, pinned = self.on_screen, self.pinned
        differs = shown and pinned and (pinned.settings != shown.settings or pinned.files is not shown.files)
        return pinned if pinned and differs and pinned.view is self.view else None

    @property
    def figures(self) -> Sequence[Figure]:
        figures = self.on_screen.sheet.figures if self.on_screen else ()
        earlier = self.comparison.sheet.figures if self.comparison else ()
        return [against(figure, earlier[at]) if at < len(earlier) else figure for at, figure in enumerate(figures)]

    @property
    def data_names(self) -> list[str]:
        """The settings that together say which data is used."""
        return list(dict.fromkeys(["data", *self.study.built_in]))

    def open(self, page: str) -> None:
        if page not in [FILES, METHOD, *(view.name for view in self.tab.views)]:
            raise ClimLensError(f"{self.tab.title} has no view {page[:60]!r}.")
        self.page, self.problem = page, None

    def change(self, changes: Mapping[str, Any]) -> None:
        """Apply a control's or a click's changes, all or none."""
        fields = self.study.settings.model_fields
        self.settings.replace(**changes)  # refuses unknown names before they are looked up
        resets = {other: fields[other].default for name in changes for other in self.settings.control(name).resets}
        self.settings = self.settings.replace(**resets | dict(changes))
        self.data_was_chosen |= any(name in changes for name in self.data_names)
        self._may_fit = True

    def start_from(self, changes: Mapping[str, Any]) -> None:
        """The paper's settings with `changes`, on the data now in use unless they name other data."""
        data = {name: getattr(self.settings, name) for name in self.data_names}
        self.settings = self.study.settings(**data | dict(changes))
        self.data_was_chosen |= any(name in changes for name in self.data_names)
        self._may_fit = True

    def load(self, values: Mapping[str, Any]) -> list[str]:
        """Take the settings of a link or a file. Returns a notice for each that was skipped."""
        self.settings, problems = self.study.settings().replace_valid(values)
        self.data_was_chosen = any(name in values for name in self.data_names)
        self._may_skip, self._may_fit = frozenset(values) - set(self.data_names), False
        return [f"Skipped. {problem}" for problem in problems]

    def put(self, slot: Input, files: list[File]) -> None:
        self.uploads[slot.name] = files
        self._all_files = Files(**self.uploads)
        self._files_alongside = Files(**{s.name: self.uploads.get(s.name) for s in self.study.inputs if s.alongside})
        self.readings = ()
        if files and not slot.alongside:
            self.change({"data": "yours"})

    def request(self) -> Request:
        own = self.settings.data == "yours" or self.page == FILES
        files = self._all_files if own else self._files_alongside
        return Request(
            self.study, self.view, self.settings, files, self._may_fit, not self.data_was_chosen, self._may_skip
        )

    def receive(self, request: Request, answer: Answer, is_latest: bool) -> None:
        if answer.shown and request.view is self.view:
            self.shown = answer.shown
        if not is_latest:
            return
        self.settings, self.problem = answer.settings, answer.problem
        if answer.options != Options() or not answer.problem:
            self.options = answer.options
        on_built_in = self.settings == self.settings.replace(**self.study.built_in)
        self.fell_back = (answer.fell_back or self.fell_back) if on_built_in else ""
        if request.view is None:
            self.readings = answer.readings
        if answer.shown:
            self.data_was_chosen, self._may_fit, self._may_skip = True, False, frozenset()
