"""Ways to do better than one straight line on global warming, which the paper names but does not try."""

import numpy as np

from core.arrays import FloatArray
from core.pattern_scaling.methods.runs import PooledRun
from core.stats.smoothing import lagged

FEWEST_TO_SHRINK = 5  # models: with fewer, the others' spread says too little


def slow_warming(run: PooledRun, past: PooledRun | None, resting_years: int, lag: int) -> FloatArray:
    """Global warming as the deep ocean feels it: S in dS/dt = (G - S) / lag.

    The run inherits the memory of its `past`. The climate is taken to be at rest in the first `resting_years`.
    """
    warming = run.global_mean
    if past is not None:
        before = np.interp(np.arange(past.years[0], run.years[0]), past.years, past.global_mean)  # bridges any gap
        warming = np.concatenate([before, warming])
    return lagged(warming - warming[:resting_years].mean(), lag)[-len(run.years) :]


def shrink(own: FloatArray, noise: FloatArray, others: FloatArray) -> FloatArray:
    """Pull a noisy pattern toward the other models', by as much as its noise warrants.

    In each cell this is the posterior mean b + N (N + P)^-1 (m - b), where the fitted coefficients b have the sampling
    covariance N (`noise`, cell x k x k), and those of the other models (model x k x cell) have mean m and covariance P.
    """
    mean = others.mean(axis=0)
    departures = others - mean
    both = noise + np.einsum("mic,mjc->ijc", departures, departures).T / (len(others) - 1)
    usable = np.isfinite(both).all(axis=(1, 2))
    both[~usable] = 0
    solved = np.linalg.solve(
        both + 1e-9 * np.eye(len(own)), (mean - own).T[..., None]
    )  # a fixed intercept has no variance
    return own + np.where(usable, np.einsum("cij,cj->ic", noise, solved[..., 0]), 0)
