"""The user's gridded model runs, read a part at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from core.arrays import BoolArray, FloatArray, IntArray
from core.data.fields import FieldRun, read_runs
from core.data.wording import listed, spans
from core.errors import InputError
from core.files import Files
from core.pseudoproxy.data.sites import in_hemisphere
from core.runtime.cache import stage
from core.runtime.pool import batches_of
from core.stats.averages import weighted_mean

VALUES_AT_A_TIME = 10_000_000
MOST_RUNS = 100
KEPT_SHARE = 0.9  # of the cache

Block = tuple[IntArray, FloatArray]  # some years, and their means (year, cell)


def _joined(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables)
    return table[~table.index.duplicated()].sort_index()


@dataclass(frozen=True)
class Simulation:
    """One member through its experiments, such as past1000 and historical. Where they overlap, the first counts."""

    parts: tuple[FieldRun, ...]

    @property
    def model(self) -> str:
        return self.parts[0].model

    @property
    def notes(self) -> list[str]:
        labels = listed(part.label for part in self.parts)
        return [f"Joined into one run, the first counting where they overlap: {labels}."] * (len(self.parts) > 1)

    def monthly(self, cells: IntArray) -> pd.DataFrame:
        """A column a cell, indexed by months since January of year 0."""
        means = (part.monthly(cells) for part in self.parts)
        return _joined([pd.DataFrame(mean.values, mean.year.values * 12 + mean.month.values - 1) for mean in means])

    def _seams(self, cells: IntArray, first_month: int) -> list[pd.DataFrame]:
        """A year that starts in May and spans two experiments is whole in neither: take its two calendar years."""
        seams = []
        for before, after in zip(self.parts, self.parts[1:], strict=False) if first_month > 1 else ():
            year, late = before.years[-1], (first_month - 1) / 12
            if year + 1 in after.years:
                sides = before.annual(1, cells, [year]).values, after.annual(1, cells, [year + 1]).values
                seams.append(pd.DataFrame((1 - late) * sides[0] + late * sides[1], [year]))
        return seams

    def annual(self, cells: IntArray, first_month: int) -> pd.DataFrame:
        return as_table(self.blocks(cells, first_month))

    def blocks(self, cells: IntArray, first_month: int) -> Iterator[Block]:
        for part in self.parts:
            years = np.arange(part.years[0] - 1, part.years[-1] + 1)
            for batch in batches_of(max(2, VALUES_AT_A_TIME // len(cells)), len(years)):
                block = part.annual(first_month, cells, years[batch])
                yield block.year.values, block.values
        for seam in self._seams(cells, first_month):
            yield seam.index.to_numpy(), seam.to_numpy()


def area_mean(blocks: Iterable[Block], area: FloatArray) -> tuple[pd.Series, BoolArray]:
    """The mean over the cells that have values, and which cells always do."""
    whole, means = np.ones(len(area), bool), []
    for years, values in blocks:
        mean = np.einsum("yc,c->y", values, area / area.sum())
        if np.isnan(mean).any():
            whole[np.isnan(values).any(axis=0)] = False
            mean = weighted_mean(values, area)
        means.append(pd.DataFrame(mean, years))
    return _joined(means)[0], whole


def as_table(blocks: Iterable[Block]) -> pd.DataFrame:
    return _joined([pd.DataFrame(values, years) for years, values in blocks])


@stage()
def hemisphere_blocks(files: Files, run: int, hemisphere: str, first_month: int) -> list[Block]:
    """Kept where they fit, so that the truth and every choice of sites come from one reading of the files."""
    simulation = temperature_runs(files)[run]
    return list(simulation.blocks(np.flatnonzero(in_hemisphere(simulation.parts[0].lat, hemisphere)), first_month))


def fit_in_cache(runs: Sequence[Simulation], files: Files) -> bool:
    """Both hemispheres must, or each would push the other out."""
    size = sum(len(part.years) * len(part.area) * part.dtype.itemsize for run in runs for part in run.parts)
    return size <= KEPT_SHARE * files.cache_bytes


@stage()
def simulations(files: Files, name: str) -> list[Simulation]:
    """The runs of one input, all of one variable and on one grid."""
    runs = read_runs(files.all(name))
    for run in runs:
        if not len(run.years):
            raise InputError(f"{run.files[0]}: there is no whole year in it. Add the run's other files.")
        if run.variable != runs[0].variable:
            raise InputError(f"'{name}' takes one variable, not both {runs[0].variable} and {run.variable}.")
        if not np.array_equal([run.lon, run.lat], [runs[0].lon, runs[0].lat]):
            raise InputError(f"{runs[0].files[0]} and {run.files[0]} have different grids. Give one model at a time.")
    runs.sort(key=lambda run: (run.model, run.member, run.years[0]))
    members = [Simulation(tuple(parts)) for _, parts in groupby(runs, lambda run: (run.model, run.member))]
    if len(members) > MOST_RUNS:
        raise InputError(f"'{name}' holds {len(members)} runs; at most {MOST_RUNS} can be used.")
    return members


def temperature_runs(files: Files) -> list[Simulation]:
    runs = simulations(files, "field")
    first = runs[0].parts[0]
    if first.units not in ("degC", ""):
        raise InputError(f"{first.files[0]}: 'field' takes a temperature, not {first.variable} in {first.units}.")
    return runs


def shared_years(means: Sequence[pd.Series], named: FieldRun) -> pd.DataFrame:
    """The runs' series side by side, over the unbroken years that all have."""
    table = pd.concat(means, axis=1).dropna().sort_index()
    if table.empty:
        raise InputError(f"{named.files[0]}: the runs of the field have no year in common.")
    if table.index[-1] - table.index[0] >= len(table):
        raise InputError(f"{named.files[0]}: the field has gaps; it holds {spans(table.index)}. Add the missing files.")
    return table
