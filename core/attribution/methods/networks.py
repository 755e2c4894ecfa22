"""One-hidden-layer tanh networks and their training by Levenberg-Marquardt, as compiled loops.

    output = c + Σ_h v_h tanh(b_h + Σ_i w_hi x_i) + Σ_i a_i x_i

The last sum is the linear path, which the paper's network lacks. A network is one vector: (w_h1 … w_hd, b_h, v_h) for
each hidden unit in turn, then the a_i if it has them, then c. Years run along the last axis of every array, so that
each inner loop is a plain vector operation.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import BoolArray, FloatArray, IntArray
from core.runtime.kernels import kernel

VALIDATION_SHARE = 0.1
FIRST_DAMPING, LEAST_DAMPING, MOST_DAMPING = 1e-3, 1e-7, 1e10
PATIENCE = 6  # accepted steps without a new least validation error
MOST_STEPS = 100  # far fewer are usual; this bounds the time for a target without noise
LANES = 16  # years are padded to whole vectors
TILE = 3  # the normal equations are summed in squares of this side, the largest that fits in 16 vector registers
ROWS_AT_ONCE = 4  # in the Cholesky factorisation

_VECTORISE = {"reassoc", "contract", "arcp", "nsz", "nnan"}
single = np.float32


def weight_count(inputs: int, hidden: int, linear_path: bool = False) -> int:
    """
    >>> weight_count(inputs=3, hidden=4), weight_count(inputs=3, hidden=4, linear_path=True)
    (21, 24)
    """
    return hidden * (inputs + 2) + inputs * linear_path + 1


class Scratch(NamedTuple):
    """Working arrays, used by one network after another. Made outside the kernels, which then compile sooner."""

    inputs: FloatArray  # standardised, like the target
    target: FloatArray
    masks: FloatArray  # of the training years and the validation years
    pool: IntArray
    scaling: FloatArray  # the inputs' means and standard deviations
    vectors: FloatArray  # the best, current and trial weights, and the step
    activations: FloatArray
    output: FloatArray
    rows: FloatArray  # the Jacobian, then the residual
    products: FloatArray
    factor: FloatArray

    @classmethod
    def of(cls, inputs: int, hidden: int, size: int, years: int) -> "Scratch":
        padded = -(-years // LANES) * LANES
        tiled = (size + TILE) // TILE * TILE
        return cls(
            inputs=np.zeros((inputs, padded), single),
            target=np.zeros(padded, single),
            masks=np.zeros((2, padded), single),
            pool=np.zeros(years, int),
            scaling=np.zeros((2, inputs)),
            vectors=np.zeros((4, size), single),
            activations=np.zeros((hidden, padded), single),
            output=np.zeros(padded, single),
            rows=np.zeros((tiled, padded), single),
            products=np.zeros((tiled + ROWS_AT_ONCE, tiled)),
            factor=np.zeros((tiled + ROWS_AT_ONCE, tiled)),
        )


@kernel(fastmath=_VECTORISE)
def forward(weights: FloatArray, inputs: FloatArray, activations: FloatArray, output: FloatArray) -> None:
    """Fill `activations` (unit, year) and `output` (year) from `inputs` (input, year).

    With `np.tanh` in place of the fraction below, the whole of `run` takes four times as long.
    """
    count, years = inputs.shape
    for year in range(years):
        output[year] = weights[-1]
    path = len(activations) * (count + 2)
    for i in range(len(weights) - 1 - path):
        slope = weights[path + i]
        for year in range(years):
            output[year] += slope * inputs[i, year]
    for unit in range(len(activations)):
        first = unit * (count + 2)
        bias, outgoing = weights[first + count], weights[first + count + 1]
        for year in range(years):
            activations[unit, year] = bias
        for i in range(count):
            incoming = weights[first + i]
            for year in range(years):
                activations[unit, year] += incoming * inputs[i, year]
        for year in range(years):
            # Lambert's continued fraction for tanh, which is within 1e-4 and vectorises.
            z = min(max(activations[unit, year], single(-4.97)), single(4.97))
            square = z * z
            above = single(135135) + square * (single(17325) + square * (single(378) + square))
            below = single(135135) + square * (single(62370) + square * (single(3150) + square * single(28)))
            tanh = z * above / below
            activations[unit, year] = tanh
            output[year] += outgoing * tanh


@kernel(fastmath=_VECTORISE)
def jacobian(
    weights: FloatArray, inputs: FloatArray, activations: FloatArray, mask: FloatArray, rows: FloatArray
) -> None:
    """Fill `rows` (weight, year) with the derivative of the output by each weight, times `mask`."""
    count, years = inputs.shape
    for unit in range(len(activations)):
        first = unit * (count + 2)
        outgoing = weights[first + count + 1]
        by_bias, by_outgoing = rows[first + count], rows[first + count + 1]
        for year in range(years):
            tanh = activations[unit, year]
            by_bias[year] = mask[year] * outgoing * (single(1) - tanh * tanh)
            by_outgoing[year] = mask[year] * tanh
        for i in range(count):
            by_incoming = rows[first + i]
            for year in range(years):
                by_incoming[year] = by_bias[year] * inputs[i, year]
    path = len(activations) * (count + 2)
    for i in range(len(weights) - 1 - path):
        by_slope = rows[path + i]
        for year in range(years):
            by_slope[year] = mask[year] * inputs[i, year]
    for year in range(years):
        rows[len(weights) - 1, year] = mask[year]


@kernel(fastmath=_VECTORISE)
def _gram(rows: FloatArray, products: FloatArray) -> None:
    """The lower triangle of rows · rowsᵀ. At this size BLAS spends longer packing than multiplying.

    With `np.dot` in its place, the whole of `run` takes over 1.5 times as long.
    """
    for i in range(0, len(rows), TILE):
        for j in range(0, i + 1, TILE):
            s00 = s01 = s02 = s10 = s11 = s12 = s20 = s21 = s22 = single(0)
            for year in range(rows.shape[1]):
                a0, a1, a2 = rows[i, year], rows[i + 1, year], rows[i + 2, year]
                b0, b1, b2 = rows[j, year], rows[j + 1, year], rows[j + 2, year]
                s00, s01, s02 = s00 + a0 * b0, s01 + a0 * b1, s02 + a0 * b2
                s10, s11, s12 = s10 + a1 * b0, s11 + a1 * b1, s12 + a1 * b2
                s20, s21, s22 = s20 + a2 * b0, s21 + a2 * b1, s22 + a2 * b2
            for k, sums in enumerate(((s00, s01, s02), (s10, s11, s12), (s20, s21, s22))):
                for m in range(TILE):
                    products[i + k, j + m] = sums[m]


@kernel(fastmath={"contract"})
def _damped_step(products: FloatArray, damping: float, factor: FloatArray, step: FloatArray) -> bool:
    """Solve (JᵀJ + damping · I) step = Jᵀr by Cholesky; False if rounding has made that impossible.

    Jᵀr is the row of `products` below JᵀJ, so factorising it with the rest does the forward substitution. With
    `np.linalg.solve` in its place, the whole of `run` takes twice as long.
    """
    size = len(step)
    for j in range(size):
        pivot = products[j, j] + damping
        for k in range(j):
            pivot -= factor[j, k] * factor[j, k]
        if not pivot > 0:
            return False
        factor[j, j] = inverse = 1 / np.sqrt(pivot)
        # Four rows at a time, so that no sum waits for the last; the arrays have spare rows for the overrun.
        for i in range(np.uint64(j + 1), np.uint64(size + 1), np.uint64(ROWS_AT_ONCE)):
            s0, s1, s2, s3 = products[i, j], products[i + 1, j], products[i + 2, j], products[i + 3, j]
            for k in range(j):
                known = factor[j, k]
                s0, s1 = s0 - factor[i, k] * known, s1 - factor[i + 1, k] * known
                s2, s3 = s2 - factor[i + 2, k] * known, s3 - factor[i + 3, k] * known
            factor[i, j], factor[i + 1, j] = s0 * inverse, s1 * inverse
            factor[i + 2, j], factor[i + 3, j] = s2 * inverse, s3 * inverse
    for j in range(size - 1, -1, -1):
        step[j] = solved = factor[size, j] * factor[j, j]
        for k in range(j):
            factor[size, k] -= factor[j, k] * solved
    return True


@kernel(fastmath=_VECTORISE - {"nnan"})
def _squared_errors(output: FloatArray, target: FloatArray, masks: FloatArray) -> tuple[float, float]:
    training = validation = single(0)
    for year in range(len(target)):
        error = target[year] - output[year]
        training += masks[0, year] * error * error
        validation += masks[1, year] * error * error
    return float(training), float(validation)


@kernel()
def _sum_of_squares(weights: FloatArray, count: int) -> float:
    total = 0.0
    for k in range(count):
        total += weights[k] * weights[k]
    return total


@kernel(inline="always")
def _descend(scratch: Scratch, decay: float) -> None:
    """Train from the current weights, and keep as the best those with the least validation error.

    What is minimised is the sum of squared errors, plus `decay` times that of the hidden units' weights.
    """
    inputs, target, masks, _, _, vectors, activations, output, rows, products, factor = scratch
    best, weights, trial, step = vectors[0], vectors[1], vectors[2], vectors[3]
    size, years = len(best), len(target)
    decayed = len(activations) * (len(inputs) + 2) if decay else 0

    forward(weights, inputs, activations, output)
    error, least_validation = _squared_errors(output, target, masks)
    error += decay * _sum_of_squares(weights, decayed)
    damping, waited = FIRST_DAMPING, 0
    for _step in range(MOST_STEPS):
        jacobian(weights, inputs, activations, masks[0], rows)
        for year in range(years):
            rows[size, year] = masks[0, year] * (target[year] - output[year])
        _gram(rows, products)
        for k in range(decayed):
            products[k, k] += decay
            products[size, k] -= decay * weights[k]
        while True:
            if _damped_step(products, damping, factor, step):
                for k in range(size):
                    trial[k] = weights[k] + step[k]
                forward(trial, inputs, activations, output)
                trial_error, validation = _squared_errors(output, target, masks)
                trial_error += decay * _sum_of_squares(trial, decayed)
                if trial_error < error:
                    break
            damping *= 10
            if damping > MOST_DAMPING:
                return
        weights, trial, error = trial, weights, trial_error
        damping, waited = max(damping / 10, LEAST_DAMPING), waited + 1
        if validation < least_validation:
            least_validation, waited = validation, 0
            for k in range(size):
                best[k] = weights[k]
        elif waited == PATIENCE:
            return


@kernel(fastmath={"arcp"})
def _standardise(series: FloatArray, usable: BoolArray, standard: FloatArray) -> tuple[float, float]:
    """Z-scores from the usable years alone, and zero in the others. Returns the mean and standard deviation."""
    count, total, origin = 0, 0.0, np.nan
    for year in range(len(series)):
        if usable[year]:
            origin = origin if count else series[year]  # so that a constant series has a spread of exactly zero
            count, total = count + 1, total + (series[year] - origin)
    mean, squares = origin + total / count, 0.0
    for year in range(len(series)):
        if usable[year]:
            squares += (series[year] - mean) ** 2
    spread = np.sqrt(squares / count)
    for year in range(len(series)):
        standard[year] = (series[year] - mean) / spread if usable[year] and spread > 0 else 0
    return mean, spread


@kernel()
def _split(usable: BoolArray, picks: FloatArray, pool: IntArray, masks: FloatArray) -> None:
    """Mark the training and validation years, drawing the latter without replacement by the uniform `picks`."""
    left = 0
    for year in range(len(usable)):
        masks[0, year], masks[1, year] = usable[year], 0
        pool[left] = year
        left += usable[year]
    for draw in range(max(1, int(VALIDATION_SHARE * left + 0.5))):
        at = int(picks[draw] * left)
        masks[0, pool[at]], masks[1, pool[at]] = 0, 1
        left -= 1
        pool[at] = pool[left]


@kernel()
def train(
    inputs: FloatArray,
    targets: FloatArray,
    usable: BoolArray,
    picks: FloatArray,
    decay: float,
    weights: FloatArray,
    scratch: Scratch,
) -> None:
    """Train a network from each row of `weights`, in place, on the years in the same row of `usable`.

    `targets` has a row for each network, or one for all. Each network's scaling is folded into its trained weights,
    so that no later input can be scaled differently.
    """
    count, size = len(inputs), weights.shape[1]
    path = len(scratch.activations) * (count + 2)
    means, spreads, best = scratch.scaling[0], scratch.scaling[1], scratch.vectors[0]
    for net in range(len(weights)):
        for i in range(count):
            means[i], spreads[i] = _standardise(inputs[i], usable[net], scratch.inputs[i])
        level, scale = _standardise(targets[net % len(targets)], usable[net], scratch.target)
        _split(usable[net], picks[net], scratch.pool, scratch.masks)
        for k in range(size):
            best[k] = scratch.vectors[1, k] = weights[net, k]
        _descend(scratch, decay)
        for first in range(0, path, count + 2):
            bias = np.float64(best[first + count])
            for i in range(count):
                weights[net, first + i] = best[first + i] / spreads[i] if spreads[i] > 0 else 0
                bias -= weights[net, first + i] * means[i]
            weights[net, first + count] = bias
            weights[net, first + count + 1] = best[first + count + 1] * scale
        weights[net, -1] = best[-1] * scale + level
        for i in range(size - 1 - path):
            weights[net, path + i] = best[path + i] * scale / spreads[i] if spreads[i] > 0 else 0
            weights[net, -1] -= weights[net, path + i] * means[i]


@kernel()
def predict(weights: FloatArray, inputs: FloatArray, activations: FloatArray, outputs: FloatArray) -> None:
    """Fill `outputs` (member, group, case) from `weights` (member, group, weight) and `inputs` (group, input, case).

    A single group of inputs serves all groups of networks.
    """
    for member in range(weights.shape[0]):
        for group in range(weights.shape[1]):
            forward(weights[member, group], inputs[group % len(inputs)], activations, outputs[member, group])
