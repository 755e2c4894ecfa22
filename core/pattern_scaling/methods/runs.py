"""A climate model's run under one scenario, in the form that is fitted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from core.arrays import FloatArray, IntArray
from core.errors import InputError
from core.stats.averages import weighted_mean

Years = tuple[int, int]  # first and last, both included
CLIMATE_YEARS = 30  # enough to stand for a longer baseline


@dataclass(frozen=True, eq=False)
class PooledRun:
    """The mean of a run's members.

    The mean is all that is needed: stacking members of equal length gives the same fit as their mean, weighted by
    their number. The field is `level + values`, split so that single precision loses nothing.
    """

    years: IntArray
    values: FloatArray  # year x cell, float32; zero in missing cells
    level: FloatArray  # NaN in missing cells
    global_mean: FloatArray
    members: int = 1

    @classmethod
    def of_members(
        cls, years: IntArray, members: Iterable[FloatArray], area: FloatArray, global_mean: FloatArray | None = None
    ) -> "PooledRun":
        """From members (year x cell), taken one at a time. A cell with any gap is missing throughout."""
        values, level, count = np.zeros((len(years), len(area)), np.float32), np.zeros(len(area)), 0
        for member in members:
            own_level = member.mean(axis=0, dtype=float)
            with np.errstate(invalid="ignore"):
                for year, row in enumerate(member):  # by rows, to spare a copy of a large field
                    values[year] += row - own_level
            level += own_level
            count += 1
            del member
        missing = ~np.isfinite(level)
        values /= count
        values[:, missing] = 0
        level = np.where(missing, np.nan, level / count)
        if global_mean is None:
            present = area * ~missing
            with np.errstate(invalid="ignore"):
                global_mean = np.einsum("yc,c->y", values, present / present.sum()) + weighted_mean(level, area)
        return cls(years, values, level, global_mean, count)

    def cut_to(self, span: Years) -> "PooledRun":
        kept = rows_of(self.years, span)
        return replace(self, years=self.years[kept], values=self.values[kept], global_mean=self.global_mean[kept])


def rows_of(years: IntArray, span: Years) -> slice:
    """Where the years of `span` lie in the ordered `years`.

    >>> rows_of(np.arange(2015, 2101), (2091, 2200))
    slice(76, 86, None)
    """
    return slice(int(np.searchsorted(years, span[0])), int(np.searchsorted(years, span[1], "right")))


class Baseline(NamedTuple):
    """The climate that change is measured from."""

    local: FloatArray
    global_mean: float

    @classmethod
    def of_runs(cls, runs: Sequence[PooledRun], span: Years, name: str = "The runs") -> "Baseline":
        """The mean over the years of `span`, in which each member and year that the runs hold counts alike."""
        parts = [part for run in runs if len((part := run.cut_to(span)).years)]
        held = {year for part in parts for year in part.years.tolist()}
        if len(held) < (needed := min(CLIMATE_YEARS, span[1] - span[0] + 1)):
            raise InputError(
                f"{name}: only {len(held)} of the years {span[0]}–{span[1]} are there; {needed} are needed."
            )
        counts = np.array([len(part.years) * part.members for part in parts])
        shares = counts / counts.sum()
        local = [part.level + np.ones(len(part.years), np.float32) @ part.values / len(part.years) for part in parts]
        overall = [part.global_mean.mean() for part in parts]
        return cls(shares @ np.array(local), float(shares @ overall))
