"""Whether a reconstruction explains more of its core than those of random variables do (Telford and Birks 2011)."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from core.arrays import FloatArray, IntArray
from core.pollen.methods import analogues, transfer
from core.pollen.methods.assemblages import Assemblages
from core.runtime.pool import batches_of, parallel_map
from core.stats.noise import stream

FEWEST_SAMPLES = 4
VALUES_PER_BATCH = 4_000_000  # samples times variables, for the methods that fit many at once
FITS_PER_BATCH = 10  # for the others


def centred_roots(core: Assemblages, rows: IntArray) -> FloatArray:
    """Square-root shares keep the few commonest taxa from making up all of the variance."""
    roots = core.shares[rows].sqrt().toarray()
    return roots - roots.mean(axis=0)


def explained_share(centred: FloatArray, estimates: FloatArray) -> FloatArray:
    """Of the samples' variance, in a redundancy analysis on each column of `estimates` alone; 0 if constant."""
    axes = np.nan_to_num(estimates - estimates.mean(axis=0))
    lengths = (axes**2).sum(axis=0)
    varies = lengths > 1e-20 * (estimates**2).sum(axis=0)
    return ((centred.T @ axes) ** 2).sum(axis=0) / np.where(varies, lengths, np.inf) / (centred**2).sum()


def random_variable_test(
    training: Assemblages,
    recipe: transfer.FitRecipe,
    fossil: Assemblages,
    original: Assemblages,
    cores: Sequence[IntArray],
    draws: int,
    seed: int,
) -> xr.Dataset:
    """The test of each of `cores`, given as rows. NaN for one with too few usable samples that differ.

    `fossil` is on the training taxa, and gives the estimates. `original` is on its own, and gives the variance.
    The random variables are uniform over the range of the real one, so that the same bin width suits them.
    """
    observed = training.observed(recipe.variable)
    estimates = transfer.calibrate(training, recipe).predict(fossil)[-1]
    usable = [rows[np.isfinite(estimates[rows])] for rows in cores]
    roots = {at: centred_roots(original, rows) for at, rows in enumerate(usable) if len(rows) >= FEWEST_SAMPLES}
    roots = {at: centred for at, centred in roots.items() if np.abs(centred).max() > 1e-9}
    neighbours = analogues.nearest(training, fossil, recipe.analogues) if recipe.method == "mat" else None

    def shares_of(reconstructions: FloatArray) -> FloatArray:
        shares = np.full((len(cores), reconstructions.shape[1]), np.nan)
        for at, centred in roots.items():
            shares[at] = explained_share(centred, reconstructions[usable[at]])
        return shares

    def refitted(climate: FloatArray) -> FloatArray:
        if neighbours:
            return analogues.analogue_mean(climate, *neighbours, recipe.weighted)
        return transfer.fit(training, recipe, climate=climate).predict(fossil)[-1]

    def run(batch: slice) -> FloatArray:
        streams = (stream(seed, "random variables", draw) for draw in range(draws)[batch])
        climates = np.array([random.uniform(observed.min(), observed.max(), len(observed)) for random in streams])
        if recipe.method in transfer.CLASSICAL:
            model = transfer.fit_classical(training, recipe, climates.T, np.ones(len(training)))
            return shares_of(model.estimates(fossil.shares, -1))
        return shares_of(np.column_stack(list(map(refitted, climates))))

    batched = max(VALUES_PER_BATCH // (len(training) + len(fossil)), 1)
    batches = batches_of(batched if recipe.method in transfer.CLASSICAL else FITS_PER_BATCH, draws)
    by_chance = np.hstack(list(parallel_map(run, batches, "Reconstructing random variables")))
    explained, ceiling = shares_of(estimates[:, None])[:, 0], np.full(len(cores), np.nan)
    for at, centred in roots.items():
        ceiling[at] = np.linalg.norm(centred, 2) ** 2 / (centred**2).sum()
    as_large = (by_chance >= explained[:, None] * (1 - 1e-9)).sum(axis=1)
    return xr.Dataset(
        {
            "explained": ("core", explained),
            "random_explained": (("core", "draw"), by_chance),
            "ceiling": ("core", ceiling),
            "p": ("core", np.where(np.isnan(explained), np.nan, (1 + as_large) / (1 + draws))),
            "samples": ("core", list(map(len, usable))),
        }
    )
