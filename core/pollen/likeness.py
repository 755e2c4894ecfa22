"""Modern analogues, by squared chord distance: a warning of unfamiliar samples, and a second opinion on climate."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from core.arrays import FloatArray, IntArray
from core.cache import stage
from core.pollen.assemblages import Assemblages
from core.pool import batches_of, parallel_map

POOR_PERCENTILE = 5  # of the distances between modern samples
CELLS_A_BATCH = 2_000_000  # no more of the distance matrix than this ever exists


def _roots(samples: Assemblages, rows: slice = slice(None)) -> FloatArray:
    """For unit sums the squared chord distance is 2 - 2 √p·√q, so that distances are one matrix product."""
    return samples.shares[rows].sqrt().astype(np.float32).toarray()


def nearest(
    training: Assemblages, samples: Assemblages, count: int, withheld: Sequence[IntArray] = ()
) -> tuple[IntArray, FloatArray]:
    """Each sample's `count` closest training rows, apart from those `withheld` from it, and their distances."""
    modern, count = _roots(training).T, min(count, len(training))

    def search(rows: slice) -> tuple[IntArray, FloatArray]:
        likeness = _roots(samples, rows) @ modern
        for row, hidden in zip(likeness, withheld[rows], strict=False):
            row[hidden] = -np.inf
        each = np.arange(len(likeness))
        found, distance = np.empty((len(each), count), int), np.empty((len(each), count))
        for rank in range(count):  # for so few, faster than a partition
            found[:, rank] = best = likeness.argmax(axis=1)
            distance[:, rank] = np.maximum(2 - 2 * likeness[each, best], 0)
            likeness[each, best] = -np.inf
        return found, distance

    batches = batches_of(max(CELLS_A_BATCH // len(training), 1), len(samples))
    found, distance = map(np.concatenate, zip(*parallel_map(search, batches, "Finding modern analogues"), strict=True))
    return found, np.where(samples.counted[:, None] & np.isfinite(distance), distance, np.nan)


def analogue_mean(climate: FloatArray, found: IntArray, distance: FloatArray) -> FloatArray:
    """The modern analogue technique: the plain mean climate of the closest samples."""
    usable = np.isfinite(distance)
    return (climate[found] * usable).sum(axis=1) / np.where(usable.any(axis=1), usable.sum(axis=1), np.nan)


@stage()
def modern_distances(training: Assemblages) -> FloatArray:
    """The 0th to 100th percentiles of the distance between two modern samples, from at most 1000 evenly spread."""
    roots = _roots(training, slice(None, None, -(-len(training) // 1000)))
    return np.percentile(np.maximum(2 - 2 * (roots @ roots.T)[np.triu_indices(len(roots), 1)], 0), np.arange(101))


@stage(disk=True)
def closest(training: Assemblages, samples: Assemblages, count: int) -> xr.Dataset:
    found, distance = nearest(training, samples, count)
    dims = ("sample", "rank")
    limit = modern_distances(training)[POOR_PERCENTILE]
    return xr.Dataset({"row": (dims, found), "distance": (dims, distance), "limit": float(limit)})
