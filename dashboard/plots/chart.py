"""What a figure is made of. These are plain descriptions; all text in them is plain text, never markup."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from dashboard.plots.colours import BLUE, GREY, INK, Scale

Values = Any  # a NumPy array, a DataArray or a list
Dash = Literal["solid", "dashed", "dashdot", "dotted", "long", "sparse"]
Marker = Literal["circle", "square", "triangle", "diamond", "x", "star"]
DASH_PIXELS: Mapping[Dash, Sequence[int]] = {  # on, off, on, off
    "solid": [],
    "dashed": [6, 4],
    "dashdot": [7, 3, 2, 3],
    "dotted": [2, 3],
    "long": [13, 3],
    "sparse": [4, 8],
}
DASHES = tuple(DASH_PIXELS)


@dataclass(frozen=True)
class Line:
    """One line, or many in one style: `y` (and `x`) may be 2-D with a row a line. With a label it has hover values."""

    x: Values
    y: Values
    label: str = ""
    colour: str = INK
    width: float = 2
    dash: Dash = "solid"
    alpha: float = 1


@dataclass(frozen=True)
class Band:
    x: Values
    low: Values
    high: Values
    label: str = ""
    colour: str = BLUE
    alpha: float = 0.22


@dataclass(frozen=True)
class Points:
    x: Values
    y: Values
    label: str = ""
    colour: str = BLUE
    marker: Marker = "circle"
    size: float = 7
    alpha: float = 0.9
    hollow: bool = False
    values: Values = None  # coloured by the chart's scale
    hover: Mapping[str, Values] = field(default_factory=dict)  # heading -> a number or text for each point
    most: int = 8000  # on screen; past it, crowded places are thinned


@dataclass(frozen=True)
class Rects:
    """Bars, boxes, shaded spans and the cells of a matrix. Edges broadcast against each other."""

    left: Values
    right: Values
    bottom: Values
    top: Values
    label: str = ""
    colour: str = BLUE
    alpha: float = 0.9
    values: Values = None
    hover: Mapping[str, Values] = field(default_factory=dict)
    colours: Sequence[str] = ()  # one for each, in place of `colour`; the browser pays by the layer


@dataclass(frozen=True)
class Text:
    x: Values
    y: Values
    text: Sequence[str]
    colour: str = INK
    align: Literal["left", "center", "right"] = "center"


@dataclass(frozen=True)
class Rule:
    """Lines across the whole plot, vertical at each `x` or horizontal at each `y`."""

    x: Values = None
    y: Values = None
    label: str = ""
    colour: str = GREY
    width: float = 1
    dash: Dash = "dashed"

    def __post_init__(self) -> None:
        if (self.x is None) == (self.y is None):
            raise TypeError("A rule takes either x or y.")


@dataclass(frozen=True, eq=False)
class Pixels:
    cell: Values  # row x column: the position of each pixel's cell, or `cells` for none
    cells: int


@dataclass(frozen=True)
class Field:
    """A picture of `values`, coloured by the chart's scale. Only the values travel to the browser when they change.
    The functions in `maps` make these."""

    values: Values
    pixels: Pixels
    extent: tuple[float, float, float, float]  # left, right, bottom, top
    names: Sequence[str] = ()  # of the cells, for hovering


Layer = Line | Band | Points | Rects | Text | Rule | Field


@dataclass(frozen=True)
class Axis:
    """Without `limits` an axis fits the data, and then holds still for as long as the data suits it."""

    label: str = ""  # with the unit
    limits: tuple[float, float] | None = None  # the first may be the larger, as for ages
    ticks: Mapping[float, str] | None = None  # categories
    log: bool = False
    reverse: bool = False


Width = Literal["full", "wide", "half", "narrow"]  # 1, 2/3, 1/2 and 1/3 of a row; rows fill in order


@dataclass(frozen=True)
class Chart:
    title: str
    layers: Sequence[Layer]  # from back to front
    x: Axis | None  # None for both makes a map: no axes, equal aspect
    y: Axis | None
    _: KW_ONLY
    caption: str  # a line on how to read it
    variables: Sequence[str]  # of the result, for the downloads
    scale: Scale | None = None
    width: Width = "half"
    height: int = 330  # pixels; a map takes its height from its shape instead
    extent: tuple[float, float, float, float] | None = None  # of a map
    on_click: Callable[[float, float], Mapping[str, Any]] | None = None  # x, y -> new settings, and maybe "view"


@dataclass(frozen=True)
class Table:
    title: str
    columns: Mapping[str, Sequence[Any]]  # heading -> text, or numbers
    _: KW_ONLY
    caption: str
    variables: Sequence[str]
    width: Width = "full"
    emphasis: Sequence[bool] = ()  # rows in bold; the caption says why


Figure = Chart | Table
