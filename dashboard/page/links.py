"""Permalinks: ?v=1&tab=pollen&view=gradient&variable=alpha, with a field for each setting that is not the paper's."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from core.results import FORMAT_VERSION
from dashboard.page.desk import Desk

# Panel's own fields, and those that mail and social sites append.
_FOREIGN = ("theme", "bokeh-", "utm_", "fbclid", "gclid")


@dataclass(frozen=True)
class Link:
    version: str
    tab: str
    view: str
    lesson: str
    step: str
    settings: Mapping[str, str]


def read_link(fields: Mapping[str, str]) -> Link:
    rest = {name: value for name, value in fields.items() if not name.startswith(_FOREIGN)}
    version, tab, view, lesson, step = (rest.pop(name, "") for name in ("v", "tab", "view", "lesson", "step"))
    return Link(version or str(FORMAT_VERSION), tab, view, lesson, step, rest)


def write_link(tab: str, desk: Desk | None = None, **lesson: object) -> str:
    fields: dict[str, object] = {"v": FORMAT_VERSION, "tab": tab}
    if desk:
        # Naming the data keeps the link from opening on other data elsewhere.
        names = [*(["data"] if desk.data_was_chosen else []), *desk.settings.changed()]
        fields |= {"view": desk.page} | {name: desk.settings.text(name) for name in names}
    return "?" + urlencode(fields | lesson, safe=":,")
