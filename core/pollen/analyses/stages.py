"""The slow steps of the methods, cached. Each is keyed by only what decides it."""

import numpy as np
import xarray as xr

from core.arrays import FloatArray
from core.pollen.methods import analogues, resampling, significance, validation
from core.pollen.methods.assemblages import Assemblages
from core.pollen.methods.resampling import Scheme
from core.pollen.methods.transfer import FitRecipe
from core.pollen.methods.transfer_function import TransferFunction
from core.runtime.cache import stage


@stage()
def fitted(training: Assemblages, recipe: FitRecipe) -> TransferFunction:
    frequency = None if recipe.frequency == "none" else recipe.frequency
    model = TransferFunction(
        recipe.method, recipe.components, recipe.bin_width, frequency, recipe.analogues, recipe.weighted
    )
    return model.fit(training, training.climate[recipe.variable])


@stage()
def estimates(training: Assemblages, recipe: FitRecipe, samples: Assemblages) -> FloatArray:
    return fitted(training, recipe).predict(samples).to_numpy()


@stage(disk=True)
def bootstrap(training: Assemblages, recipe: FitRecipe, samples: Assemblages, seed: int, draws: int) -> xr.Dataset:
    return xr.Dataset({"spread": ("sample", fitted(training, recipe).bootstrap(samples, draws, seed).to_numpy())})


folds = stage(disk=True)(resampling.predict_folds)
withheld_analogues = stage(disk=True)(resampling.withheld_analogues)


@stage()
def cross_validation(
    training: Assemblages, recipe: FitRecipe, scheme: Scheme, count: int | None, permutations: int, seed: int
) -> xr.Dataset:
    """The two steps of `TransferFunction.cross_validate`, apart, so that one slow run serves any components."""
    fitted(training, recipe)  # fails at once, and with a reason, if the folds would
    predicted = folds(training, recipe.tabled, scheme, count)
    return validation.score_folds(predicted, training.observed(recipe.variable), recipe.components, permutations, seed)


@stage(disk=True)
def random_variable_test(
    training: Assemblages, recipe: FitRecipe, fossil: Assemblages, original: Assemblages, seed: int, draws: int
) -> xr.Dataset:
    """Of every core, since the random fits are the slow part and serve them all."""
    cores = fossil.samples.groupby("core").indices
    test = significance.random_variable_test(training, recipe, fossil, original, list(cores.values()), draws, seed)
    return test.assign_coords(core=np.array(list(cores), str))


@stage(disk=True)
def closest(training: Assemblages, samples: Assemblages, count: int) -> xr.Dataset:
    (rows, distance), dims = analogues.nearest(training, samples, count), ("sample", "rank")
    limit = analogues.poor_analogue_limit(training)
    return xr.Dataset({"row": (dims, rows), "distance": (dims, distance), "limit": limit})
