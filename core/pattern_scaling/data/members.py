"""One member of a user's ensemble, and how CMIP-style NetCDF files become members."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from core.arrays import FloatArray, IntArray
from core.data import fields
from core.files import File
from core.pattern_scaling.data.ensemble import ModelGrid
from core.pattern_scaling.methods.seasons import SEASONS
from core.study import Reading

UNNAMED = "unnamed"
CELSIUS = "degC"


@dataclass(frozen=True, eq=False)
class Member:
    model: str
    scenario: str
    name: str
    variable: str
    units: str
    years: IntArray
    grid: ModelGrid
    covers_globe: bool
    read: Callable[[IntArray, str], FloatArray]  # years and a season -> year x cell
    reading: Reading
    lost: Sequence[str]  # what was left out, and of which file; a result must own up to it

    @property
    def nbytes(self) -> int:
        """For the cache: a region's values are held, while a grid's stay in their file and share their cells."""
        return 8 * len(self.grid) * (len(self.years) if self.grid.regions else 1)


def read_fields(gridded: Sequence[File], variable: str) -> list[Member]:
    members, whole_files = [], tuple(f"{file.name}:" for file in gridded)
    grids: dict[int, ModelGrid] = {}
    for run in fields.read_runs(gridded, variable or None) if gridded else ():
        if id(run.area) not in grids:
            grids[id(run.area)] = ModelGrid.of_cells(run.lon, run.lat, run.area)
        identity = run.model, run.scenario or UNNAMED, run.member, run.variable, run.units
        members.append(
            Member(
                *identity,
                run.years,
                grids[id(run.area)],
                run.covers_globe,
                partial(_means, run),
                run.reading,
                [item if item.startswith(whole_files) else f"{run.reading.file}, {item}" for item in run.left_out],
            )
        )
    return members


def _means(run: fields.FieldRun, years: IntArray, season: str) -> FloatArray:
    months = SEASONS[season]
    return run.annual(months.first_month, years=years - months.lead, months=months.months).values
