"""Samples of microfossils, modern or fossil."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, csr_array

from core.arrays import BoolArray, FloatArray, IntArray
from core.stats.sphere import nearest_cell

LABELS = ("sample", "site", "core")
# Degrees, metres, calendar and radiocarbon years BP, the file's own unit of depth, the age's 90% margins in years,
# and the sum of the abundances as they were given.
MEASURES = ("lon", "lat", "elevation", "age", "radiocarbon_age", "depth", "age_margin_5", "age_margin_95", "total")


def _for_kernels(table: csr_array | csc_array) -> tuple[IntArray, IntArray, FloatArray]:
    """Unsigned positions spare the kernels a test for negative ones."""
    return table.indptr.astype(np.uint32), table.indices.astype(np.uint32), table.data


@dataclass(frozen=True, eq=False)
class Assemblages:
    taxa: tuple[str, ...]
    shares: csr_array  # samples by taxa; a row sums to one, or to zero if nothing was counted
    samples: pd.DataFrame  # LABELS and MEASURES; NaN where unknown
    climate: pd.DataFrame  # observed at modern sites; true in simulated cores
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, taxa: Sequence[str], abundance: Any, climate: Any = (), **described: Any) -> "Assemblages":
        """From counts, percentages or proportions, and whichever of LABELS and MEASURES are known."""
        shares = csr_array(abundance, dtype=float, copy=True)
        shares.eliminate_zeros()
        shares.sort_indices()
        totals = shares.sum(axis=1)
        shares.data /= np.repeat(totals, np.diff(shares.indptr))
        index = pd.RangeIndex(shares.shape[0])
        known = {"sample": index + 1, "site": "", "core": described.get("site", ""), "total": totals} | described
        columns = {name: np.asarray(known[name], str) for name in LABELS}
        columns |= {name: np.asarray(known.get(name, np.nan), float) for name in MEASURES}
        samples = pd.DataFrame({name: np.broadcast_to(values, len(index)) for name, values in columns.items()})
        observed = pd.DataFrame({name: np.asarray(values, float) for name, values in dict(climate).items()}, index)
        return cls(tuple(taxa), shares, samples, observed)

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, name: str) -> np.ndarray:
        """One of LABELS or MEASURES."""
        return self._columns[name]

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        return {name: np.asarray(self.samples[name], str if name in LABELS else float) for name in self.samples}

    @cached_property
    def key(self) -> str:
        """Stands for the content in cache keys."""
        parts = [*self.sparse, self.climate.to_numpy(), *self._columns.values()]
        names = repr((self.taxa, list(self.climate), self.notes)).encode()
        return hashlib.sha256(names + b"".join(part.tobytes() for part in parts)).hexdigest()

    @cached_property
    def sparse(self) -> tuple[IntArray, IntArray, FloatArray]:
        return _for_kernels(self.shares)

    @cached_property
    def sparse_by_taxon(self) -> tuple[IntArray, IntArray, FloatArray]:
        return _for_kernels(self.shares.tocsc())

    @cached_property
    def occurrences(self) -> IntArray:
        return np.bincount(self.shares.indices, minlength=len(self.taxa))

    def observed(self, variable: str) -> FloatArray:
        return self._climate[variable]

    @cached_property
    def _climate(self) -> dict[str, FloatArray]:
        return {name: self.climate[name].to_numpy() for name in self.climate}

    @property
    def counted(self) -> BoolArray:
        return np.diff(self.shares.indptr) > 0

    @property
    def located(self) -> bool:
        return bool(np.isfinite(self["lon"] + self["lat"]).all())

    def km_to_nearest(self, others: "Assemblages") -> FloatArray:
        """From each sample to the nearest of `others`; NaN without coordinates."""
        here, there = (np.isfinite(samples["lon"] + samples["lat"]) for samples in (self, others))
        km = np.full(len(self), np.nan)
        if here.any() and there.any():
            km[here] = nearest_cell(others["lon"][there], others["lat"][there], self["lon"][here], self["lat"][here])[1]
        return km

    def where(self, kept: BoolArray | IntArray) -> "Assemblages":
        samples, climate = (table.iloc[kept].reset_index(drop=True) for table in (self.samples, self.climate))
        return replace(self, shares=self.shares[kept], samples=samples, climate=climate)

    def regrouped(self, taxa: Sequence[str], targets: Sequence[str | None]) -> tuple["Assemblages", FloatArray]:
        """These samples on other `taxa`, given the target of each present taxon, and each sample's share with none."""
        column = {name: index for index, name in enumerate(taxa)}
        pairs = np.array([(at, column[name]) for at, name in enumerate(targets) if name is not None], int).reshape(
            -1, 2
        )
        shares = self.shares @ csr_array((np.ones(len(pairs)), tuple(pairs.T)), (len(targets), len(taxa)))
        lost = np.where(self.counted, self.shares @ np.array([float(name is None) for name in targets]), np.nan)
        return replace(self, taxa=tuple(taxa), shares=Assemblages.of(taxa, shares).shares), lost

    def noting(self, *notes: str) -> "Assemblages":
        return replace(self, notes=(*self.notes, *notes)) if notes else self
