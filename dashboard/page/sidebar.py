"""The controls that matter in the open view, and the folded groups of the rest."""

import functools
from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any

import panel as pn

from core.data.cmip6 import runs_on_disk
from core.data.settings_file import MAX_BYTES, write_settings
from core.settings import OWN_DATA_GROUP
from core.study import load_study
from dashboard.page.components import Fold, box, button, download, fill, look, prose
from dashboard.page.files import dropper
from dashboard.page.markup import html
from dashboard.page.widgets import Fields

if TYPE_CHECKING:
    from dashboard.page.explorer import Explorer

OTHER_GROUP = "More settings"


@functools.cache
def _preset_values(study: str, preset: str) -> dict[str, Any]:
    declared = load_study(study)
    return dict(declared.settings(**declared.presets.get(preset, {})))


class Sidebar:
    def __init__(self, explorer: "Explorer") -> None:
        self.explorer, self.state = explorer, explorer.state
        self.offer: list[Any] = []  # whatever the visit puts above the controls
        self._fields = Fields(self.state, lambda name, value: explorer.change(**{name: value}))
        self._folds: dict[str, Fold] = {}
        self._reason = prose("reason")
        self._reset = button("Return to the paper's settings", lambda: self._start_from(""), "wide")
        self._save = download("Save settings", self._settings_file, explorer.notify, "half")
        self._load = Fold("Load settings", "half", explorer.changed, "loading")
        self._menu = pn.widgets.Toggle(label="Settings", **look("button menu"))
        self._menu.param.watch(lambda _: explorer.changed(), "value")
        self.panel = box("sidebar")

    @functools.cached_property
    def _presets(self) -> pn.widgets.Select:
        options = {"Choose one…": ""} | {name: name for name in self.state.study.presets}
        select = pn.widgets.Select(label="Named experiment", options=options, **look("input unlabelled field"))
        select.param.watch(self._on_preset, "value")
        return select

    @functools.cached_property
    def _dropper(self) -> pn.widgets.FileDropper:
        return dropper(lambda file: self.explorer.attempt(self.explorer.load_settings, file), MAX_BYTES)

    def _on_preset(self, event: Any) -> None:
        if event.new not in ("", self._preset()):
            self._start_from(event.new)

    def _start_from(self, preset: str) -> None:
        self.explorer.attempt(self.state.start_from, self.state.study.presets.get(preset, {}))
        self.explorer.compute()

    def _preset(self) -> str:
        """The named experiment that the settings are, if any."""
        study, now = self.state.study, dict(self.state.chosen)
        start = _preset_values(study.name, "") | {name: now[name] for name in self.state.data_names}
        same = (
            name
            for name, changes in study.presets.items()
            if start | {key: _preset_values(study.name, name)[key] for key in changes} == now
        )
        return next(same, "")

    async def _settings_file(self) -> tuple[str, bytes]:
        state = self.state
        view = next(view for view in state.tab.views if view.name == self.explorer.last_view)
        saved = write_settings(state.study.name, state.settings, view.analysis.__name__, view.name)
        return f"climlens-{state.study.name}-settings.json", saved

    def _fold(self, label: str) -> Fold:
        if label not in self._folds:
            self._folds[label] = Fold(label, "fold", self.explorer.changed)
        return self._folds[label]

    def _preset_choice(self) -> list[Any]:
        self._presets.value = self._preset()
        return [self._presets]

    @functools.cached_property
    def _runs(self) -> pn.pane.HTML:
        return prose("")

    def _runs_on_disk(self) -> list[Any]:
        members = defaultdict[tuple[str, str], Counter[str]](Counter)
        for run in runs_on_disk():
            members[run.model, run.variable][run.experiment] += 1
        self._runs.object = html("runs_on_disk", members, self.state.study.name, template="archive.html")
        return [self._runs]

    def paint(self) -> None:
        state, settings = self.state, self.state.settings
        view = state.view or state.tab.views[0]
        hidden = {*state.tab.reading_names, *state.options.unused.get(view.analysis.__name__, ())}
        live = [name for name, _ in settings if state.tab.uses(view, settings, name) and name not in hidden]
        leading = [name for name in dict.fromkeys(["data", *view.controls]) if name in live]
        groups: dict[str, list[str]] = {}
        for name in live:
            group = settings.control(name).group or OTHER_GROUP
            if name not in leading and (group != OWN_DATA_GROUP or settings.data == "yours"):
                groups.setdefault(group, []).append(name)
        children = [*map(self._fields.show, leading), self._reset]
        if state.fell_back:
            self._reason.object = html("fell_back", state.fell_back)
            children.insert(1, self._reason)
        if state.study.presets:
            children += self._fold("Named experiments").show(self._preset_choice)
        for group, names in groups.items():
            children += self._fold(group).show(lambda names=names: list(map(self._fields.show, names)))  # type: ignore[misc]
        if "data" in leading and "cmip6" in (settings.control("data").choices or ()):
            children += self._fold("CMIP6 runs on disk").show(self._runs_on_disk)
        fill(self.panel, [self._menu, *self.offer, *children, self._save, *self._load.show(lambda: [self._dropper])])
        self.panel.css_classes = ["box", "sidebar", *["open"] * self._menu.value]
