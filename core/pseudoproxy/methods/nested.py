"""Nested composite plus scale (CPS) and principal component regression (PCR).

A nest is a set of proxies, and fills the years that have exactly that set. Each is fitted on its own.
"""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import BoolArray, FloatArray, IntArray
from core.errors import SettingError
from core.runtime.kernels import kernel

MOST_NESTS = 2500
DROPPED_SHARE = 0.1
WEIGHT_RANGE = (0.67, 1.5)
EPSILON = 2.3e-16
MOST_SWEEPS = 30  # of the QL iteration for one eigenvalue; two or three are usual
LANES = 8  # rows are padded to a multiple of this, so that the compiled loops need no scalar remainder


class Nests(NamedTuple):
    of_year: IntArray
    sets: BoolArray  # nest, proxy
    within: FloatArray  # 1 where all proxies of the row's nest are in the column's


def find_nests(present: BoolArray) -> Nests:
    """
    >>> find_nests(np.array([[1, 0], [1, 1], [1, 0]], bool)).of_year.tolist()
    [0, 1, 0]
    """
    rows = np.ascontiguousarray(np.packbits(present, axis=1))
    _, first, of_year = np.unique(rows.view(f"V{rows.shape[1]}").ravel(), return_index=True, return_inverse=True)
    if len(first) > MOST_NESTS:
        raise SettingError("period", f"the gaps make {len(first)} sets of proxies; at most {MOST_NESTS} can be fitted.")
    sets = np.ascontiguousarray(present[first])
    return Nests(of_year, sets, (sets.astype(np.float32) @ (~sets).T.astype(np.float32) == 0).astype(float))


def merge_nests(present: BoolArray, years: BoolArray, most: int) -> BoolArray:
    """A network (year, proxy) with at most so many nests in the chosen `years`.

    These are ranked by their number of proxies and cut into equal groups, each of which keeps the proxies that it has
    throughout. A group that would keep none stays as it is.

    >>> merge_nests(np.tri(4, dtype=bool), np.ones(4, bool), 2).sum(axis=1).tolist()
    [1, 1, 3, 3]
    """
    merged, rows = present.copy(), np.flatnonzero(years)
    if len(find_nests(present[rows]).sets) > most:
        for group in np.array_split(rows[np.argsort(present[rows].sum(axis=1), kind="stable")], most):
            if (shared := present[group].all(axis=0)).any():
                merged[group] = shared
    return merged


@kernel(fastmath=True)
def _reflect(reflectors: FloatArray, row: int, vector: FloatArray) -> None:
    along = 0.0
    for i in range(row):
        along += reflectors[row, i] * vector[i]
    for i in range(row):
        vector[i] -= along * reflectors[row, i]


@kernel(fastmath=True)
def _tridiagonalise(gram: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Householder's reduction: the diagonal, the subdiagonal, and a reflector in each row."""
    size = len(gram)
    work = np.zeros((size, size + LANES))
    for i in range(size):
        for j in range(size):
            work[i, j] = gram[i, j]
    diagonal, beside, v, p = np.zeros(size), np.zeros(size), np.zeros(size + LANES), np.zeros(size + LANES)
    for row in range(size - 1, 0, -1):
        diagonal[row], last, length = work[row, row], work[row, row - 1], 0.0
        for j in range(row):
            length += work[row, j] ** 2
        length = math.sqrt(length)
        beside[row - 1] = -math.copysign(length, last)
        work[row, row - 1] -= beside[row - 1]
        scale = 1 / math.sqrt(length * (length + abs(last))) if length > 1e-100 else 0.0
        for j in range(row):
            work[row, j] = v[j] = work[row, j] * scale
        v[row] = p[row] = 0
        padded, along = (row + LANES - 1) // LANES * LANES, 0.0
        for i in range(row):
            total = 0.0
            for j in range(padded):
                total += work[i, j] * v[j]
            p[i] = total
            along += total * v[i]
        for j in range(row):
            p[j] -= along / 2 * v[j]
        for i in range(row):
            vi, pi = v[i], p[i]
            for j in range(padded):
                work[i, j] -= vi * p[j] + pi * v[j]
    diagonal[0] = work[0, 0]
    return diagonal, beside, work


@kernel(fastmath={"contract"})
def _diagonalise(diagonal: FloatArray, beside: FloatArray, sides: FloatArray, turns: FloatArray) -> int:
    """Implicit QL: leaves the eigenvalues in `diagonal`, turns both `sides` along, and logs each rotation."""
    size, count = len(diagonal), 0
    negligible = EPSILON * np.abs(diagonal).sum()
    for low in range(size):
        for _ in range(MOST_SWEEPS):
            high = low
            while high < size - 1 and abs(beside[high]) > negligible:
                high += 1
            if high == low or count + size > len(turns):
                break
            g = (diagonal[low + 1] - diagonal[low]) / (2 * beside[low])
            g = diagonal[high] - diagonal[low] + beside[low] / (g + math.copysign(math.sqrt(g * g + 1), g))
            sine, cosine, shift = 1.0, 1.0, 0.0
            for i in range(high - 1, low - 1, -1):
                f, b = sine * beside[i], cosine * beside[i]
                beside[i + 1] = radius = math.sqrt(f * f + g * g)
                sine, cosine = (f / radius, g / radius) if radius > 0 else (0.0, 1.0)
                g = diagonal[i + 1] - shift
                r = (diagonal[i] - g) * sine + 2 * cosine * b
                shift = sine * r
                diagonal[i + 1] = g + shift
                g = cosine * r - b
                for side in range(2):
                    here, there = sides[side, i], sides[side, i + 1]
                    sides[side, i], sides[side, i + 1] = cosine * here - sine * there, sine * here + cosine * there
                turns[count, 0], turns[count, 1], turns[count, 2] = i, sine, cosine
                count += 1
            diagonal[low] -= shift
            beside[low], beside[high] = g, 0.0
    return count


@kernel()
def pcr_weights(scores: FloatArray, target: FloatArray, share: float) -> FloatArray:
    """Each proxy's weight in a regression, with intercept, on the leading components that hold `share` of variance.

    No eigenvector is formed. Only the target and the constant are carried into the eigenbasis of the smaller
    Gram matrix, and the solution is carried back, which after the reduction costs n² steps and not n³.
    With LAPACK's eigensolver (`np.linalg.eigh`) in its place, the default run takes 1.9 times as long.
    """
    years, proxies = scores.shape
    by_year = years < proxies
    sides = np.ones((2, years))
    for year in range(years):
        sides[0, year] = target[year]
    if not by_year:
        sides = sides @ scores
    variance, beside, reflectors = _tridiagonalise(scores @ scores.T if by_year else scores.T @ scores)
    size = len(variance)
    for row in range(size - 1, 0, -1):
        _reflect(reflectors, row, sides[0])
        _reflect(reflectors, row, sides[1])
    turns = np.empty((3 * size * size + MOST_SWEEPS * size, 3))
    count = _diagonalise(variance, beside, sides, turns)

    inverse, waiting, wanted = np.zeros(size), variance.copy(), share * variance.sum()
    unexplained_target, unexplained_constant = target.sum(), float(years)
    while wanted > 0 and waiting.max() > 0:
        i = int(waiting.argmax())
        inverse[i], waiting[i] = 1 / variance[i], 0
        wanted -= variance[i]
        metric = 1.0 if by_year else inverse[i]
        unexplained_target -= metric * sides[0, i] * sides[1, i]
        unexplained_constant -= metric * sides[1, i] ** 2
    intercept = unexplained_target / unexplained_constant if unexplained_constant > 1e-9 else 0.0
    solution = np.empty(size)
    for i in range(size):
        solution[i] = (sides[0, i] - intercept * sides[1, i]) * inverse[i]

    for turn in range(count - 1, -1, -1):
        i, sine, cosine = int(turns[turn, 0]), turns[turn, 1], turns[turn, 2]
        here, there = solution[i], solution[i + 1]
        solution[i], solution[i + 1] = cosine * here + sine * there, cosine * there - sine * here
    for row in range(1, size):
        _reflect(reflectors, row, solution)
    return solution @ scores if by_year else solution


@kernel()
def _nest_moments(proxies: FloatArray, nests: Nests) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The proxies with gaps as zeros, and their mean and deviation over all years in which a nest is whole."""
    filled = np.zeros(proxies.shape)
    sums, squares, counts = np.zeros(nests.sets.shape), np.zeros(nests.sets.shape), np.zeros(len(nests.sets))
    for year, nest in enumerate(nests.of_year):
        counts[nest] += 1
        for proxy in range(proxies.shape[1]):
            filled[year, proxy] = value = proxies[year, proxy] if nests.sets[nest, proxy] else 0.0
            sums[nest, proxy] += value
            squares[nest, proxy] += value * value
    mean, deviation, counts = nests.within @ sums, nests.within @ squares, nests.within @ counts
    for nest in range(len(mean)):
        for proxy in range(proxies.shape[1]):
            mean[nest, proxy] /= counts[nest]
            deviation[nest, proxy] = math.sqrt(max(deviation[nest, proxy] / counts[nest] - mean[nest, proxy] ** 2, 0))
    return filled, mean, deviation


@kernel()
def _choose(available: BoolArray, sampling: bool, rng: np.random.Generator) -> IntArray:
    chosen = np.flatnonzero(available)
    count = len(chosen)
    for _ in range(round(DROPPED_SHARE * count) if sampling else 0):
        count -= 1
        chosen[int(rng.random() * (count + 1))] = chosen[count]
    return chosen[:count]


@kernel()
def fit_nests(
    proxies: FloatArray,
    nests: Nests,
    fitted: IntArray,
    target: FloatArray,
    regress: bool,
    factors: FloatArray,
    share: float,
    sampling: bool,
    rng: np.random.Generator,
) -> tuple[FloatArray, FloatArray]:
    """The proxies with gaps as zeros, and each nest's weights on them, up to a scale and an offset.

    `target` holds the years `fitted`. `factors` multiply the z-scores, which PCR then regresses and CPS adds.
    """
    filled, mean, deviation = _nest_moments(proxies, nests)
    weights = np.zeros(nests.sets.shape)
    for nest in range(len(weights)):
        chosen = _choose(nests.sets[nest], sampling, rng)
        scale, centre = np.empty(len(chosen)), np.empty(len(chosen))
        found: FloatArray = np.ones(len(chosen))
        for at, proxy in enumerate(chosen):
            scale[at] = factors[proxy] / deviation[nest, proxy] if deviation[nest, proxy] > 0 else 0.0
            centre[at] = mean[nest, proxy]
        if regress and len(chosen):
            scores = np.empty((len(fitted), len(chosen)))
            for row, year in enumerate(fitted):
                for at, proxy in enumerate(chosen):
                    scores[row, at] = (filled[year, proxy] - centre[at]) * scale[at]
            found = pcr_weights(scores, target, share)
        for at, proxy in enumerate(chosen):
            if sampling and not regress:
                found[at] = WEIGHT_RANGE[0] + (WEIGHT_RANGE[1] - WEIGHT_RANGE[0]) * rng.random()
            weights[nest, proxy] = found[at] * scale[at]
    return filled, weights
