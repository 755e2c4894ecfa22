"""The pollen study against fxTWA-PLS2 written plainly in NumPy, with full matrices. PyPI has no package for it."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy.interpolate import BSpline

from benchmarks.timing import Row, timed
from core import pollen
from core.arrays import FloatArray
from core.pollen.analyses.experiment import Experiment
from core.pollen.methods import resampling, significance
from core.pollen.methods.transfer import fit
from core.runtime.blas import one_blas_thread


def dense_frequency(values: FloatArray, width: float) -> FloatArray:
    edges = np.linspace(values.min(), values.max(), round(np.ptp(values) / width) + 1)
    counts = np.bincount(np.searchsorted(edges[1:-1] + 1e-7 * (edges[1] - edges[0]), values))
    splines = BSpline(np.arange(-3, 24), np.eye(23), 3)
    basis, differences, penalty = splines(np.linspace(0, 20, len(counts))), np.diff(np.eye(23), 3, axis=0), 1
    for _ in range(20):
        eta = np.log(counts + 0.01)
        for _ in range(100):
            mu = np.exp(eta)
            information = basis.T @ (mu[:, None] * basis)
            system = information + penalty * differences.T @ differences
            coefficients = np.linalg.solve(system, basis.T @ (counts - mu + mu * eta))
            eta, previous = basis @ coefficients, eta
            if np.abs(eta - previous).max() < 1e-6:
                break
        new = np.trace(np.linalg.solve(system, information)) / np.sum((differences @ coefficients) ** 2)
        if abs(new - penalty) < 1e-5 * penalty:
            break
        penalty = min(new, 1e9)
    points = np.linspace(edges[:2].mean(), edges[-2:].mean(), 100)
    return np.exp(splines(np.linspace(0, 20, 100)) @ coefficients)[np.abs(values[:, None] - points).argmin(axis=1)]


def dense_huber(design: FloatArray, response: FloatArray) -> FloatArray:
    slopes = np.linalg.lstsq(design, response)[0]
    for _ in range(20):
        before = response - design @ slopes
        root = np.sqrt(np.minimum(1, 1.345 * np.median(np.abs(before)) / 0.6745 / np.abs(before)))
        slopes = np.linalg.lstsq(design * root[:, None], response * root)[0]
        if np.linalg.norm(before - response + design @ slopes) <= 1e-4 * np.linalg.norm(before):
            break
    return slopes


def dense_fxtwapls2(
    modern: FloatArray, climate: FloatArray, fossil: FloatArray, components: int, width: float
) -> FloatArray:
    """Estimates for `fossil`. The tests use this too, as an independent statement of the method."""
    modern = modern / modern.sum(axis=1, keepdims=True)
    both, count = np.vstack([modern, fossil]), len(modern)
    root, residual = dense_frequency(climate, width) ** -0.5, climate - climate.mean()
    design = np.ones((len(both), 1))
    for _ in range(components):
        with np.errstate(invalid="ignore", divide="ignore"):
            parts = modern / dense_frequency(residual, width)[:, None]
            parts /= parts.sum(axis=0)
            optima = np.nan_to_num(residual @ parts)
            variances = (parts * (residual[:, None] - optima) ** 2).sum(axis=0) / (1 - (parts**2).sum(axis=0))
            weights = np.where((modern > 0).sum(axis=0) > 1, 1 / variances, 0)
            scores = both @ (weights * optima) / (both @ weights)
        design = np.column_stack([design, scores])  # neither centring nor orthogonalising changes what they span
        estimates = design @ dense_huber(design[:count] * root[:, None], climate * root)
        residual = climate - estimates[:count]
    return estimates[count:]


def rows() -> Iterator[Row]:
    experiment = Experiment(pollen.Settings(variable="MTCO"), pollen.Files())
    training, fossil, recipe = experiment.training, experiment.fossil, experiment.recipe
    modern, past = training.shares.toarray(), fossil.shares.toarray()

    @cache
    @one_blas_thread()
    def baseline(components: int, samples: int):
        return timed(
            lambda _: dense_fxtwapls2(modern, experiment.observed, past[:samples], components, recipe.bin_width)
        )

    yield Row(
        "fxTWA-PLS2, one fit of 5 components to 6458 sites",
        timed(lambda _: fit(training, recipe.tabled), 21),
        0.01,
        "dense NumPy",
        baseline(5, 1),
    )
    scheme = experiment.scheme
    yield Row(
        "Its leave-out cross-validation, MTCO",
        timed(lambda _: resampling.predict_folds(training, recipe.tabled, scheme), 1),
        10,
        "dense NumPy, one fit × 6458",
        baseline(5, 1).scaled(len(training)),
    )
    yield Row(
        "1000 bootstrap draws for 7384 fossil samples",
        timed(lambda seed: resampling.bootstrap(training, recipe, fossil, 1000, seed), 1),
        4,
        "dense NumPy, one draw × 1000",
        baseline(recipe.components, len(fossil)).scaled(1000),
    )
    cores, classical = list(fossil.samples.groupby("core").indices.values()), experiment.with_method("wapls-classic")
    tested = training, classical.recipe, fossil, experiment.original, cores
    yield Row(
        "999 random variables for 119 cores, classical WA-PLS",
        timed(lambda seed: significance.random_variable_test(*tested, 999, seed), 3),
        2,
    )
