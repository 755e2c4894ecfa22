"""Refitting a transfer function to parts of its training set: cross-validation and the bootstrap."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from core.arrays import FloatArray, IntArray
from core.errors import SettingError
from core.pollen.methods.analogues import analogue_mean, nearest
from core.pollen.methods.assemblages import Assemblages
from core.pollen.methods.transfer import FitRecipe, calibrate, fit
from core.runtime.pool import batches_of, parallel_map
from core.stats.noise import stream
from core.stats.sphere import EARTH_RADIUS_KM, unit_vectors

Rows = IntArray | slice
SCHEMES = {"leave-out": "Leave out close sites", "leave-one-out": "Leave one out", "k-fold": "Random folds"}
ROWS_PER_BATCH = 80_000  # fits times training samples: about 50 ms
SPARE_ANALOGUES = 30  # with twice the number wanted, too few of them are redrawn once in 10¹⁰ times or less
MOST_SITE_FITS = 15_000  # the work grows as their square; this is five times that for SMPDS


class Scheme(NamedTuple):
    """Holds only what its kind depends on, so that an unrelated setting never outdates a long run."""

    name: str
    radius: float = 0  # km
    similarity: float = 0  # percent of the variable's range
    folds: int = 0
    seed: int = 0


def choose_scheme(
    training: Assemblages, name: str | None, radius: float, similarity: float, folds: int, seed: int
) -> Scheme:
    """With no `name`, the strictest scheme that the training set allows and that ends in reasonable time."""
    by_site = "leave-out" if training.located else "leave-one-out"
    name = name or (by_site if len(training) <= MOST_SITE_FITS else "k-fold")
    if name == "k-fold":
        return Scheme(name, folds=folds, seed=seed)
    if name == "leave-out" and not training.located:
        raise SettingError("scheme", "leave-out needs the latitude and longitude of every training sample.")
    return Scheme(name, radius, similarity) if name == "leave-out" else Scheme(name)


def withheld_rows(training: Assemblages, variable: str, scheme: Scheme, tested: Rows = slice(None)) -> list[IntArray]:
    """For each tested sample, the rows hidden while it is predicted, itself included. Equal sets are one array."""
    count = len(training)
    if scheme.name == "leave-one-out":
        return list(np.arange(count)[tested, None])
    if scheme.name == "k-fold":
        fold = stream(scheme.seed, "folds").permutation(count) % scheme.folds
        members = [np.flatnonzero(fold == index) for index in range(scheme.folds)]
        return [members[index] for index in fold[tested]]
    climate, tree = training.observed(variable), KDTree(unit_vectors(training["lon"], training["lat"]))
    chord, reach = 2 * np.sin(scheme.radius / EARTH_RADIUS_KM / 2), scheme.similarity / 100 * np.ptp(climate)
    distinct: dict[bytes, IntArray] = {}
    withheld = []
    for point, own in zip(tree.data[tested], climate[tested], strict=True):
        near = np.array(tree.query_ball_point(point, chord, return_sorted=True), np.int32)
        content = near[np.abs(climate[near] - own) < reach].tobytes()
        withheld.append(distinct.setdefault(content, np.frombuffer(content, np.int32)))
    return withheld


def predict_withheld(training: Assemblages, recipe: FitRecipe, hidden: IntArray, tested: IntArray) -> FloatArray:
    """Refit everything without the hidden rows, the sampling frequencies included."""
    return fit(training, recipe, np.delete(np.arange(len(training)), hidden)).predict(training, tested)


def _batches(fits: int, training: Assemblages) -> list[slice]:
    return batches_of(int(np.clip(ROWS_PER_BATCH // len(training), 1, 50)), fits)


def sample_of(training: Assemblages, count: int | None) -> IntArray:
    """The rows of `count` samples taken at random, or else all. A larger sample holds every smaller one."""
    return np.sort(stream(0, "tested samples").permutation(len(training))[:count])


def withheld_analogues(
    training: Assemblages, variable: str, scheme: Scheme, most: int, weighted: bool, count: int | None = None
) -> xr.Dataset:
    """Each training sample, or `count` of them, predicted from 1, 2, ... `most` analogues not withheld with it."""
    tested, predicted = sample_of(training, count), np.full((most, len(training)), np.nan)
    rows, distance = nearest(training, training.where(tested), most, withheld_rows(training, variable, scheme, tested))
    for at in range(most):
        predicted[at, tested] = analogue_mean(
            training.observed(variable), rows[:, : at + 1], distance[:, : at + 1], weighted
        )
    return xr.Dataset({"predicted": (("analogues", "sample"), predicted)})


def predict_folds(training: Assemblages, recipe: FitRecipe, scheme: Scheme, count: int | None = None) -> xr.Dataset:
    """Every training sample, or `count` of them, predicted while it is withheld, with 1, 2, ... components."""
    tested = sample_of(training, count)
    withheld = withheld_rows(training, recipe.variable, scheme, tested)
    sharing: dict[int, list[int]] = {}
    for at, hidden in enumerate(withheld):  # neighbours often hide the same rows, and so share a fit
        sharing.setdefault(id(hidden), []).append(at)
    folds = [np.array(members) for members in sharing.values()]

    def run(batch: slice) -> FloatArray:
        return np.hstack([predict_withheld(training, recipe, withheld[fold[0]], tested[fold]) for fold in folds[batch]])

    predicted, sizes = np.full((recipe.components, len(training)), np.nan), np.zeros(len(training), int)
    sizes[tested] = list(map(len, withheld))
    if recipe.method == "mat":
        found = nearest(training, training.where(tested), recipe.analogues, withheld)
        predicted[0, tested] = analogue_mean(training.observed(recipe.variable), *found, recipe.weighted)
    else:
        parts = parallel_map(run, _batches(len(folds), training), f"Cross-validating {recipe.variable}")
        predicted[:, tested[np.concatenate(folds)]] = np.hstack(list(parts))
    return xr.Dataset(
        {"predicted": (("components", "sample"), predicted), "withheld": ("sample", sizes), "fits": len(folds)}
    )


def refitter(training: Assemblages, recipe: FitRecipe, samples: Assemblages) -> Callable[[IntArray], FloatArray]:
    """A function from some rows of the training set, repeats allowed, to the estimates for `samples`."""
    if recipe.method != "mat":
        return lambda rows: fit(training, recipe, rows).predict(samples)[-1]
    found, distance = nearest(training, samples, 2 * recipe.analogues + SPARE_ANALOGUES)

    def by_analogues(rows: IntArray) -> FloatArray:
        """The analogues among `rows` are the first of the candidates that were drawn, so nothing is searched again."""
        drawn = np.bincount(rows, minlength=len(training))[found].cumsum(axis=1)
        times = np.diff(np.minimum(drawn, recipe.analogues), axis=1, prepend=0)
        return analogue_mean(training.observed(recipe.variable), found, distance, recipe.weighted, times)

    return by_analogues


def bootstrap(training: Assemblages, recipe: FitRecipe, samples: Assemblages, draws: int, seed: int) -> FloatArray:
    """The standard deviation of each estimate when the training sites are redrawn. This is only a part of its error."""
    centre, refit = calibrate(training, recipe).predict(samples)[-1], refitter(training, recipe, samples)

    def run(batch: slice) -> FloatArray:
        moments = np.zeros((3, len(samples)))
        for draw in range(draws)[batch]:
            rows = np.sort(stream(seed, "bootstrap", draw).integers(len(training), size=len(training)))
            moments += moments_of(refit(rows) - centre)
        return moments

    parts = parallel_map(run, _batches(draws, training), "Bootstrapping the training set")
    return spread_from(np.asarray(sum(parts)))


def moments_of(shift: FloatArray) -> FloatArray:
    """Count, shift and squared shift; all zero where a draw gives no estimate."""
    return np.nan_to_num([np.isfinite(shift), shift, shift**2])


def spread_from(moments: FloatArray) -> FloatArray:
    mean, square = moments[1:] / np.where(moments[0] > 1, moments[0], np.nan)
    return np.sqrt(np.maximum(square - mean**2, 0))
