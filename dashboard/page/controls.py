"""Which control stands where, and what it shows. All of it derives from the settings' own declarations."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from core.settings import OWN_DATA_GROUP, Control
from dashboard.page.desk import Desk

OTHER_GROUP = "More settings"


@dataclass(frozen=True)
class Widget:
    name: str
    form: str  # switch, switches, select, slider, number, span or text
    control: Control
    value: Any
    text: str
    choices: Mapping[str, str]
    bounds: tuple[float, float] | None
    can_be_automatic: bool
    is_automatic: bool


def widget(desk: Desk, name: str) -> Widget:
    settings, options = desk.settings, desk.options
    control, kind, value = settings.control(name), settings.kind(name), getattr(settings, name)
    choices = dict(options.choices.get(name) or control.choices or {})
    is_automatic = value is None or (value == "" and name in options.automatic)
    if is_automatic:
        value = options.automatic.get(name)
    if choices:  # a value that the data does not offer is still shown as it is
        listed = (value or ()) if kind == "names" else [value or ""]
        choices |= {item: item or "None" for item in listed if item not in choices}
    form = {
        "bool": "switch",
        "span": "span",
        "names": "switches" if choices else "text",
        "text": "select" if choices else "text",
        "pairs": "text",
    }.get(kind, "slider" if control.step else "number")
    bounds = options.bounds.get(name, control.bounds)
    optional = type(settings).model_fields[name].default is None
    return Widget(name, form, control, value, settings.text(name), choices, bounds, optional, is_automatic)


def sidebar(desk: Desk) -> tuple[list[Widget], dict[str, list[Widget]]]:
    """The controls that matter in this view, and the folded groups of the rest."""
    view, settings = desk.view or desk.tab.views[0], desk.settings
    live = [name for name, _ in settings if desk.tab.uses(view, settings, name)]
    leading = [name for name in dict.fromkeys(["data", *view.controls]) if name in live]
    groups: dict[str, list[Widget]] = {}
    for name in live:
        group = settings.control(name).group or OTHER_GROUP
        if name not in leading and (group != OWN_DATA_GROUP or settings.data == "yours"):
            groups.setdefault(group, []).append(widget(desk, name))
    return [widget(desk, name) for name in leading], groups


def role_controls(desk: Desk) -> list[Widget]:
    """The controls that say how the user's files are to be read."""
    settings, named_by_files = desk.settings, desk.options.choices.keys() - set(desk.tab.views[0].controls)
    roles = [name for name, _ in settings if settings.control(name).group == OWN_DATA_GROUP or name in named_by_files]
    return [widget(desk, name) for name in roles if settings.applies(name)]
