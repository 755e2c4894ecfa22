"""The compiled loops of WA-PLS and its descendants, step for step as the R package fxTWAPLS 0.1.3 computes them.

They call each other, so they share a file. `transfer` is their only caller. A sparse table is passed as the three
arrays of its CSR or CSC form; a fold or a bootstrap draw is a list of its rows, so nothing is ever copied.
"""

import math

import numpy as np

from core.arrays import FloatArray, IntArray
from core.runtime.kernels import kernel

Sparse = tuple[IntArray, IntArray, FloatArray]
UNWEIGHTED, HISTOGRAM, SPLINE = 0, 1, 2
MAX_BINS = 20_000

SEGMENTS = 20
KNOTS = SEGMENTS + 3
SPLINE_POINTS = 100  # R reads the smooth density off this many points, without interpolating
MAX_PENALTY = 1e9  # bell-shaped counts send the penalty to infinity; here the fit has long stopped changing
# The four cubic B-splines over one segment, and their products, as coefficients of the powers of the position.
BASIS = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]]) / 6
BASIS_PRODUCTS = np.array([[np.convolve(first, second) for second in BASIS] for first in BASIS])
DIFFERENCES = np.diff(np.eye(KNOTS), 3, axis=0)
PENALTY = DIFFERENCES.T @ DIFFERENCES

VECTORISED_SUMS = {"fastmath": {"reassoc", "contract"}}  # unlike full fastmath, this keeps NaN meaningful


@kernel()
def _cholesky(matrix: FloatArray, size: int, band: int) -> bool:
    """Cholesky factor of a banded matrix, in place, with reciprocals on the diagonal. False if it is singular.

    With `np.linalg.solve` instead, cross-validating 500 samples takes 1.7 times as long (6458 samples: 1.1).
    """
    for i in range(size):
        for j in range(max(0, i - band), i + 1):
            rest = matrix[i, j]
            for k in range(max(0, i - band), j):
                rest -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = rest * matrix[j, j]
            elif rest > 1e-13 * matrix[i, i]:
                matrix[i, i] = 1 / math.sqrt(rest)
            else:
                return False
    return True


@kernel()
def _cholesky_solve(factor: FloatArray, right: FloatArray, size: int, band: int) -> None:
    """Solve with a factor from `_cholesky`, overwriting `right`."""
    for i in range(size):
        for k in range(max(0, i - band), i):
            right[i] -= factor[i, k] * right[k]
        right[i] *= factor[i, i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, min(size, i + band + 1)):
            right[i] -= factor[k, i] * right[k]
        right[i] *= factor[i, i]


@kernel()
def _trace_of_solution(factor: FloatArray, right: FloatArray, band: int, inverse: FloatArray) -> float:
    """The trace of A⁻¹R, for a factor of A from `_cholesky` and a symmetric R of the same band.

    That needs only the band of A⁻¹, which Takahashi's recurrence gives without the rest.
    """
    trace = 0.0
    for i in range(len(factor) - 1, -1, -1):
        last = min(len(factor) - 1, i + band)
        for j in range(last, i - 1, -1):
            rest = factor[i, i] if i == j else 0.0
            for k in range(i + 1, last + 1):
                rest -= factor[k, i] * inverse[k, j]
            inverse[i, j] = inverse[j, i] = rest * factor[i, i]
            trace += inverse[i, j] * right[i, j] * (1 if i == j else 2)
    return trace


@kernel()
def _spline_at(position: float, knot: int) -> tuple[int, float]:
    """Index and value of one of the four B-splines that cover a position between 0 and SEGMENTS."""
    segment = min(int(position), SEGMENTS - 1)
    t = position - segment
    return segment + knot, BASIS[knot, 0] + t * (BASIS[knot, 1] + t * (BASIS[knot, 2] + t * BASIS[knot, 3]))


@kernel(**VECTORISED_SUMS)
def _information(coefficients: FloatArray, bins: int, information: FloatArray, cubic: FloatArray) -> None:
    """B' diag(mu) B for mu = exp(B a), from seven moments of mu in each segment.

    Over evenly spaced bins the exponential of a cubic follows from three running products, so no bin needs an `exp`.
    """
    information.fill(0)
    step = SEGMENTS / (bins - 1)
    start = 0
    for segment in range(SEGMENTS):
        stop = bins if segment == SEGMENTS - 1 else ((segment + 1) * (bins - 1) + SEGMENTS - 1) // SEGMENTS
        for power in range(4):
            cubic[power] = 0
            for knot in range(4):
                cubic[power] += coefficients[segment + knot] * BASIS[knot, power]
        t = start * step - segment
        linear = (cubic[1] + t * (2 * cubic[2] + 3 * t * cubic[3])) * step
        square, cube = (cubic[2] + 3 * t * cubic[3]) * step * step, cubic[3] * step * step * step
        mu = math.exp(cubic[0] + t * (cubic[1] + t * (cubic[2] + t * cubic[3])))
        first, second, third = math.exp(linear + square + cube), math.exp(2 * square + 6 * cube), math.exp(6 * cube)
        m0 = m1 = m2 = m3 = m4 = m5 = m6 = 0.0
        for _ in range(start, stop):
            t2, mu3 = t * t, mu * t * t * t
            m0, m1, m2, m3 = m0 + mu, m1 + mu * t, m2 + mu * t2, m3 + mu3
            m4, m5, m6 = m4 + mu3 * t, m5 + mu3 * t2, m6 + mu3 * t2 * t
            t, mu, first, second = t + step, mu * first, first * second, second * third
        for i in range(4):
            for j in range(i + 1):
                p = BASIS_PRODUCTS[i, j]
                information[segment + i, segment + j] += (
                    p[0] * m0 + p[1] * m1 + p[2] * m2 + p[3] * m3 + p[4] * m4 + p[5] * m5 + p[6] * m6
                )
                information[segment + j, segment + i] = information[segment + i, segment + j]
        start = stop


@kernel()
def _smooth_counts(counts: FloatArray) -> FloatArray:
    """A Poisson P-spline of a histogram at SPLINE_POINTS places, its penalty found by the HFS rule. NaN on failure."""
    bins = len(counts)
    observed, coefficients, change = np.zeros(KNOTS), np.zeros(KNOTS), np.zeros(KNOTS)
    information, system, cubic = np.zeros((KNOTS, KNOTS)), np.zeros((KNOTS, KNOTS)), np.zeros(KNOTS)
    expected, inverse, density = np.zeros(KNOTS), np.zeros((KNOTS, KNOTS)), np.zeros(SPLINE_POINTS)
    for index in range(bins):
        if counts[index]:
            for knot in range(4):
                at, height = _spline_at(SEGMENTS * index / (bins - 1), knot)
                observed[at] += height * counts[index]
    for i in range(KNOTS):
        coefficients[i] = math.log((observed[min(max(i, 2), KNOTS - 3)] + 0.5) * SEGMENTS / bins)

    penalty, band = 1.0, len(BASIS) - 1
    size = len(coefficients)
    for attempt in range(20):
        for step in range(100):  # Newton's method, from the last penalty's answer, whose derivatives still hold
            if step or not attempt:
                _information(coefficients, bins, information, cubic)
                change.fill(0)
            for i in range(size):
                expected[i] = 0
                for j in range(max(0, i - band), min(size, i + band + 1)):
                    expected[i] += information[i, j] * (1 + change[j])  # with the step that was made since
            for i in range(size):
                change[i] = observed[i] - expected[i]
                for j in range(max(0, i - band), min(size, i + band + 1)):
                    system[i, j] = information[i, j] + penalty * PENALTY[i, j]
                    change[i] -= penalty * PENALTY[i, j] * (coefficients[j] - coefficients[i])
            if not _cholesky(system, size, band):
                density.fill(np.nan)
                return density
            _cholesky_solve(system, change, size, band)
            largest = 0.0
            for i in range(size):
                coefficients[i] += change[i]
                largest = max(largest, abs(change[i]))
            if largest < 1e-6 and (step or not attempt):
                break
        dimension, roughness = _trace_of_solution(system, information, band, inverse), 0.0
        for i in range(SEGMENTS):
            difference = coefficients[i + 3] - 3 * coefficients[i + 2] + 3 * coefficients[i + 1] - coefficients[i]
            roughness += difference * difference
        previous, penalty = penalty, min(dimension / roughness, MAX_PENALTY)
        if abs(penalty - previous) < 1e-5 * previous:
            break

    for point in range(SPLINE_POINTS):
        for knot in range(4):
            at, height = _spline_at(SEGMENTS * point / (SPLINE_POINTS - 1), knot)
            density[point] += height * coefficients[at]
        density[point] = math.exp(density[point])
    return density


@kernel()
def _clipped_ceiling(value: float, low: float, high: float) -> np.int32:
    """In 32 bits, so that a loop of these is vectorised. NaN gives `low`."""
    return np.int32(min(np.ceil(value), high) if value > low else low)


@kernel()
def frequency(values: FloatArray, width: float, estimate: int) -> FloatArray:
    """fx: how densely the neighbourhood of each value is sampled."""
    found = np.empty(len(values))
    low = high = values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
    bins = int(min(np.rint((high - low) / width), MAX_BINS)) if high > low else 0
    if estimate == UNWEIGHTED or bins < (4 if estimate == SPLINE else 2):
        found.fill(1)
        return found
    width = (high - low) / bins
    counts, places = np.zeros(bins), np.empty(len(values), np.int32)
    for i in range(len(values)):  # bins are closed on the right, with R's allowance for rounding
        places[i] = _clipped_ceiling((values[i] - low) / width - 1e-7, 1, bins) - 1
    for place in places:
        counts[place] += 1
    first, last = low + width / 2, high - width / 2
    if estimate == SPLINE:
        density, scale = _smooth_counts(counts), (SPLINE_POINTS - 1) / (last - first)
        for i in range(len(values)):
            places[i] = _clipped_ceiling((values[i] - first) * scale - 0.5, 0, SPLINE_POINTS - 1)
        for i in range(len(values)):
            found[i] = density[places[i]]
        return found
    for i in range(len(values)):  # R looks up the nearest centre, which for a value on an edge may be the next bin's
        own = places[i]
        above = min(own + 1, bins - 1)
        nearer = abs(min(first + above * width, last) - values[i]) < abs(min(first + own * width, last) - values[i])
        found[i] = counts[above if nearer and counts[above] else own]
    return found


@kernel()
def _count_above(values: FloatArray, limit: float) -> int:
    count = 0
    for i in range(len(values)):
        count += values[i] > limit
    return count


@kernel()
def _between(values: FloatArray, low: float, high: float, room: IntArray) -> IntArray:
    """Where the values are above `low` and at most `high`, written into `room`. No branch is mispredicted."""
    count = np.uint64(0)
    for i in range(len(values)):
        room[count] = i
        count += np.uint64((values[i] > low) & (values[i] <= high))
    return room[:count]


@kernel()
def _median(sizes: FloatArray, guess: float, room: IntArray) -> float:
    """The median of values that are not negative, given a positive guess.

    Counting is far quicker than ranking, so a narrow range is moved until it holds the middle, and only the values
    in it are ranked. `np.median` of them all would double the time of a fit.
    """
    count, factor = len(sizes), 1.005
    low, high = guess / factor, guess * factor
    below, above = count - _count_above(sizes, low), _count_above(sizes, high)
    while 2 * below >= count and low >= 0:
        high, above = (low, count - below) if 2 * below > count else (high, above)
        factor *= factor
        low = low / factor if factor < 100 else -1.0
        below = count - _count_above(sizes, low)
    while 2 * above >= count:
        low, below = (high, count - above) if 2 * above > count else (low, below)
        factor *= factor
        high = high * factor if factor < 100 else np.inf
        above = _count_above(sizes, high)
    inside = _between(sizes, low, high, room)
    ranked = np.empty(len(inside) + abs(below - above))  # of those outside, only the surplus on one side matters
    ranked.fill(low if below > above else high)
    for i in range(len(inside)):
        ranked[i] = sizes[inside[i]]
    return np.median(ranked) if len(inside) else np.nan


@kernel(**VECTORISED_SUMS)
def _residuals(columns: FloatArray, slopes: FloatArray, residual: FloatArray, sizes: FloatArray) -> float:
    """Of the response, which is the first of `columns`, on as many others as there are slopes. Their sum of squares."""
    response, last, squares = columns[0], len(slopes) - 1, 0.0
    for j in range(0, last + 1, 2):  # two columns a pass, since memory sets the pace
        one, other = columns[j + 1], columns[min(j + 1, last) + 1]
        slope, other_slope = slopes[j], slopes[j + 1] if j < last else 0.0
        if j:
            for i in range(len(residual)):
                residual[i] -= slope * one[i] + other_slope * other[i]
        else:
            for i in range(len(residual)):
                residual[i] = response[i] - slope * one[i] - other_slope * other[i]
    for i in range(len(residual)):
        sizes[i] = abs(residual[i])
        squares += residual[i] * residual[i]
    return squares


@kernel()
def _huber(columns: FloatArray, products: FloatArray, slopes: FloatArray, residual: FloatArray) -> bool:
    """Eq. A8: MASS's `rlm`, whose loose stopping rule is part of the answer. `products` has those of `columns`.

    Most samples keep a weight of one, so a round only takes from `products` what the outliers lose. The samples
    near or beyond the limit are copied together, and serve for as long as they hold every outlier.
    """
    terms, count = len(slopes), len(residual)
    sizes, lost, weighted = np.empty(count), np.empty(count), np.empty(count)
    room, other_room = np.empty(count, np.uint32), np.empty(count, np.uint32)
    copies, normal, previous = np.empty((terms + 1, count)), np.empty((terms, terms)), np.zeros(terms)
    suspects: IntArray = room[:0]
    median = squares = 0.0
    for step in range(21):
        if step:
            median = _median(sizes, median or 0.6 * math.sqrt(squares / count), other_room)
            if median == 0:
                break
            limit = 1.345 * median / 0.6745
            for i in range(len(suspects)):
                lost[i] = sizes[suspects[i]]
            if _count_above(lost[: len(suspects)], limit) < _count_above(sizes, limit):
                suspects = _between(sizes, 0.9 * limit, np.inf, room)
                for j in range(terms + 1):
                    column, copy = columns[j], copies[j]
                    for i in range(len(suspects)):
                        copy[i] = column[suspects[i]]
                for i in range(len(suspects)):
                    lost[i] = sizes[suspects[i]]
            for i in range(len(suspects)):
                lost[i] = 1 - limit / lost[i] if lost[i] > limit else 0.0
        found = len(suspects)
        for j in range(terms):
            previous[j], copy = slopes[j], copies[j + 1]
            for i in range(found):
                weighted[i] = lost[i] * copy[i]
            slopes[j] = products[j + 1, 0] - np.dot(weighted[:found], copies[0, :found])
            for k in range(j + 1):
                normal[j, k] = products[j + 1, k + 1] - np.dot(weighted[:found], copies[k + 1, :found])
        if not _cholesky(normal, terms, terms):
            return False
        _cholesky_solve(normal, slopes, terms, terms)
        before, squares = squares, _residuals(columns, slopes, residual, sizes)
        moved = 0.0  # the sum of the squared changes of the residuals
        for j in range(terms):
            for k in range(terms):
                moved += (slopes[j] - previous[j]) * products[j + 1, k + 1] * (slopes[k] - previous[k])
        if step and moved <= 1e-8 * max(1e-20, before):
            break
    return True


@kernel(fastmath={"contract"})
def site_scores(table: Sparse, rows: IntArray, optima: FloatArray, weights: FloatArray) -> FloatArray:
    """Each sample's average of its taxa's optima, by abundance and taxon weight. NaN where no taxon has weight."""
    starts, taxa, shares = table
    scores, weighted = np.empty(len(rows)), np.empty(len(optima))
    for k in range(len(optima)):
        weighted[k] = weights[k] * optima[k]
    for i in range(len(rows)):
        if i and rows[i] == rows[i - 1]:  # drawn again
            scores[i] = scores[i - 1]
            continue
        total = weight = 0.0
        for entry in range(starts[rows[i]], starts[rows[i] + 1]):
            total += shares[entry] * weighted[taxa[entry]]
            weight += shares[entry] * weights[taxa[entry]]
        scores[i] = total / weight
    return scores


@kernel(**VECTORISED_SUMS)
def _taxon_moments(by_taxon: Sparse, taxon: int, sites: FloatArray) -> tuple[float, float, float, float]:
    """The sums in eqs. A5-A7. `sites` has each one's weight, that times its value and its square, and weight²."""
    starts, rows, shares = by_taxon
    total = first = second = concentration = 0.0
    for entry in range(starts[taxon], starts[taxon + 1]):
        share, row = shares[entry], rows[entry]
        total += share * sites[row, 0]
        first += share * sites[row, 1]
        second += share * sites[row, 2]
        concentration += share * share * sites[row, 3]
    return total, first, second, concentration


@kernel()
def occurrences_in(table: Sparse, occurrences: IntArray, rows: IntArray) -> IntArray:
    """In how many of `rows` each taxon occurs. Only the rows left out or repeated are read."""
    starts, taxa, _ = table
    found, times = occurrences.copy(), np.zeros(len(starts) - 1, np.int64)
    for row in rows:
        times[row] += 1
    for row in range(len(times)):
        if times[row] != 1:
            for entry in range(starts[row], starts[row + 1]):
                found[taxa[entry]] += times[row] - 1
    return found


@kernel()
def _add_products(columns: FloatArray, last: int, products: FloatArray) -> None:
    for j in range(last + 1):
        products[last, j] = products[j, last] = np.dot(columns[last], columns[j])


@kernel()
def fit_components(
    table: Sparse,
    by_taxon: Sparse,
    rows: IntArray,
    climate: FloatArray,
    usable: FloatArray,
    row_sums: FloatArray,
    options: tuple[bool, bool, int, float],
    model: tuple[FloatArray, ...],
) -> None:
    """Fill `model`, a `transfer.RobustModel`, a component at a time. Stop at the first that cannot be fitted."""
    by_tolerance, second_version, estimate, width = options
    optima, tolerances, weights, scaling, slopes = model
    count, (components, taxa) = len(rows), optima.shape
    fx = frequency(climate, width, estimate)
    # The regression's response, intercept and components, each times the root of the regression weight.
    columns, products = np.empty((components + 2, count)), np.empty((components + 2, components + 2))
    first: FloatArray = np.zeros(count)
    residual, sites = np.empty(count), np.empty((len(table[0]) - 1, 4))
    root, mean = columns[1], climate.sum() / count
    for i in range(count):
        root[i] = 1 / (math.sqrt(fx[i]) if second_version else fx[i])
        columns[0, i], residual[i] = climate[i] * root[i], climate[i] - mean
    for last in range(2):
        _add_products(columns, last, products)

    for a in range(components):
        if second_version and a:  # centring the climate has not changed its frequencies
            fx = frequency(residual, width, estimate)
        sites.fill(0)
        for i in range(count):
            weight, row = 1 / (row_sums[i] * fx[i] if second_version else row_sums[i]), rows[i]
            sites[row, 0] += weight
            sites[row, 1] += weight * residual[i]
            sites[row, 2] += weight * residual[i] * residual[i]
            sites[row, 3] += weight * weight
        for k in range(taxa):
            optima[a, k] = weights[a, k] = 0
            total, moment, square, concentration = _taxon_moments(by_taxon, k, sites)
            if usable[k] and total:
                optima[a, k], square = moment / total, square / total
                variance, spread = square - optima[a, k] * optima[a, k], 1 - concentration / total / total
                # A taxon seen at one site has no tolerance, but rounding can leave a tiny one and so a vast weight.
                if variance > 1e-11 * square and spread > 0:
                    tolerances[a, k], weights[a, k] = math.sqrt(variance / spread), spread / variance
                if not by_tolerance:
                    weights[a, k] = 1

        scores = site_scores(table, rows, optima[a], weights[a])
        for i in range(count):
            scores[i] = 0 if math.isnan(scores[i]) else scores[i]
        centre = scores.sum() / count
        size, overlap = np.dot(scores, scores), np.dot(scores, first) / count  # R removes the first component alone
        for i in range(count):
            scores[i] -= overlap * first[i] + centre
        if not np.dot(scores, scores) > 1e-20 * size:
            return
        deviation, column = math.sqrt(np.dot(scores, scores) / count), columns[a + 2]
        for i in range(count):
            scores[i] /= deviation
            column[i] = scores[i] * root[i]
        first = first if a else scores
        _add_products(columns, a + 2, products)
        if not _huber(columns, products, slopes[a, : a + 2], residual):
            return
        scaling[a, 0], scaling[a, 1], scaling[a, 2] = overlap, centre, deviation
        for i in range(count):
            residual[i] /= root[i]
