"""A study's settings: one frozen object from which widgets, links, flags, cache keys and provenance derive."""

import csv
import inspect
import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from core.errors import SettingError
from core.pairs import read_pairs

Span = tuple[int, int]  # first and last, both included; written 1911:1988
Names = tuple[str, ...]  # written a,b,c
Pairs = tuple[tuple[float, float], ...]  # written 60:10,45:-120

AUTOMATIC = "auto"  # how None is written
NONE = "none"  # an empty list of names may be written so
OWN_DATA_GROUP = "Your data"  # settings of this group stand beside the uploads
MAX_ITEMS = 1000
MAX_TEXT_LENGTH = 600
FILE_SETTINGS = ("columns", "sheets")  # they say how files are read, so every stage may read them

_KINDS: dict[Any, str] = {bool: "bool", int: "int", float: "float", Span: "span", Names: "names", Pairs: "pairs"}
_EXPECTED = {
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number, such as 0.5",
    "span": "a first and a last whole number, such as 1911:1988",
    "names": "a list of names, such as a,b,c",
    "pairs": "pairs of numbers, such as 1:2,3:4",
    "text": "text",
}


@dataclass(frozen=True)
class Control:
    """What a person needs to know to choose a setting."""

    title: str
    help: str
    unit: str = ""
    bounds: tuple[float, float] | None = None
    step: float | None = None
    choices: Mapping[str, str] | None = field(default=None, hash=False)
    group: str = ""
    when: Mapping[str, tuple[Any, ...]] = field(default_factory=dict, hash=False)
    resets: tuple[str, ...] = ()
    typed: bool = False
    columns: tuple[str, str] | None = None
    table: tuple[str, ...] = ()

    @property
    def allowed(self) -> str:
        """The choices or the bounds, in words."""
        return ", ".join(self.choices or ()) or ("{:g} to {:g}".format(*self.bounds) if self.bounds else "")


def setting(default: Any, title: str, help: str, **control: Any) -> Any:
    """Declare a field of type bool, int, float, str, Span, Names or Pairs; `| None` means chosen automatically.

    bounds   required of numbers and spans
    step     makes a number a slider; without it the number is typed
    choices  value -> label, for str and Names; choices that depend on the data come from `Study.options`
    group    the folded group of the sidebar that holds it
    when     other setting -> the values for which this one applies; otherwise the page hides it
    resets   settings that the page returns to their defaults when this one changes
    typed    for str: the choices are only suggestions, and any text may be typed
    columns  for Pairs: how the two headings of a pasted table begin, in lower case, so that their order is checked
    table    for Pairs that can also be edited in a table: the columns' headings
    """
    info = Field(default, title=title, description=help)
    info.metadata.append(Control(title, help, **control))
    return info


class Settings(BaseModel):
    """Base of each study's settings. Values may also be given as text, as in a link or on the command line."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)

    data: str = ""
    columns: Names = setting(
        (),
        "Columns",
        "What columns of your tables are, where that is in doubt or was misjudged: COLUMN=ROLE or COLUMN=ROLE:UNIT. "
        "FILE:COLUMN names one file's.",
        group=OWN_DATA_GROUP,
    )
    sheets: Names = setting(
        (),
        "Sheets",
        "Which sheet of a workbook, or table of a file that holds several, to read: SHEET, INPUT=SHEET or FILE=SHEET.",
        group=OWN_DATA_GROUP,
    )

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first.get("ctx", {}).get("error")
            if isinstance(cause, SettingError):
                raise cause from None
            name = str(first["loc"][0])[:60]
            if first["type"] == "extra_forbidden":
                raise SettingError(name, "there is no such setting.") from None
            given = str(values.get(name))[:60]
            raise SettingError(name, f"has to be {_EXPECTED[self.kind(name)]}, not {given!r}.") from None

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        """Give `help(Settings)` the words of the page and the command line."""
        lines = [inspect.cleandoc(cls.__doc__ or "The study's settings."), "", "Parameters", "----------"]
        for name, info in cls.model_fields.items():
            for control in (item for item in info.metadata if isinstance(item, Control)):
                kind = "; ".join(filter(None, [cls.kind(name), control.allowed, control.unit]))
                lines += [f"{name} : {kind}, default {info.default!r}", f"    {control.help}"]
        data = cls.model_fields["data"].default
        cls.__doc__ = "\n".join([*lines, "", "Examples", "--------", f">>> {cls.__name__}().data", repr(data), ""])

    @classmethod
    def control(cls, name: str) -> Control:
        return next(item for item in cls.model_fields[name].metadata if isinstance(item, Control))

    @classmethod
    def kind(cls, name: str) -> str:
        """One of bool, int, float, span, names, pairs and text."""
        annotation = cls.model_fields[name].annotation
        return next((kind for plain, kind in _KINDS.items() if annotation in (plain, plain | None)), "text")

    @field_validator("*", mode="before")
    @classmethod
    def _read_text(cls, value: Any, info: ValidationInfo) -> Any:
        name = str(info.field_name)
        if not isinstance(value, str):
            return value
        if value == AUTOMATIC and cls.model_fields[name].default is None:
            return None
        match cls.kind(name):
            case "span":
                return value.split(":") if ":" in value else re.split(r"(?<=\d) ?[-–] ?", value)
            case "names" if value == NONE and NONE not in (cls.control(name).choices or ()):
                return []
            case "names":
                line = " ".join(value.splitlines())[: csv.field_size_limit()]
                return [item.strip() for item in next(csv.reader([line]), []) if item.strip()]
            case "pairs":
                return read_pairs(name, value, cls.control(name).columns)
            case "text":
                spelled = {choice.casefold(): choice for choice in cls.control(name).choices or ()}
                return spelled.get(value.strip().casefold(), value)
        return value

    @field_validator("*")
    @classmethod
    def _check_limits(cls, value: Any, info: ValidationInfo) -> Any:
        name = str(info.field_name)
        control = cls.control(name)
        items = () if value is None else value if isinstance(value, tuple) else (value,)
        if len(items) > MAX_ITEMS or any(isinstance(item, str) and len(item) > MAX_TEXT_LENGTH for item in items):
            raise SettingError(name, "is too long.")
        for item in items:
            if control.bounds and not control.bounds[0] <= item <= control.bounds[1]:
                raise SettingError(name, f"{item} is outside {control.bounds[0]:g} to {control.bounds[1]:g}.")
            if control.choices and not control.typed and item not in control.choices:
                raise SettingError(name, f"{item!r} is not one of {', '.join(control.choices)}.")
        if items and cls.kind(name) == "span" and items[0] > items[1]:
            raise SettingError(name, f"{items[0]}:{items[1]} ends before it starts.")
        return tuple(dict.fromkeys(items)) if value and cls.kind(name) == "names" else value

    def replace(self, /, **changes: Any) -> Self:
        """A validated copy with some settings changed."""
        return type(self)(**{name: getattr(self, name) for name in self.model_fields_set} | changes)

    def replace_valid(self, changes: Mapping[str, Any]) -> tuple[Self, list[SettingError]]:
        """Apply each change that can work, and report the others."""
        remaining = dict(changes)
        problems: list[SettingError] = []
        while True:
            try:
                return self.replace(**remaining), problems
            except SettingError as problem:
                problems.append(problem)
                del remaining[problem.name if problem.name in remaining else next(reversed(remaining))]

    def only(self, names: Iterable[str]) -> Self:
        """A copy on which reading any other setting raises, so that a cache key cannot miss one."""
        part = self.model_copy()
        object.__setattr__(part, "__dict__", {name: getattr(self, name) for name in (*names, *FILE_SETTINGS)})
        return part

    def applies(self, name: str) -> bool:
        return all(getattr(self, other) in values for other, values in self.control(name).when.items())

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        return {name: value for name, value in self if value != type(self).model_fields[name].default}

    def text(self, name: str) -> str:
        """A setting as it is written in a link or a flag."""
        value = getattr(self, name)
        if value is None:
            return AUTOMATIC
        match self.kind(name):
            case "span":
                return "{}:{}".format(*value)
            case "names":
                line = io.StringIO()
                csv.writer(line, lineterminator="").writerow(value)
                return line.getvalue()
            case "pairs":
                return ",".join(":".join(str(part).removesuffix(".0") for part in pair) for pair in value)
            case "bool":
                return str(value).lower()
        return str(value)
