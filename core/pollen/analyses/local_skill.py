"""Skill among the training samples near the cores, which can be far below that of the whole training set."""

from functools import partial

import numpy as np
import xarray as xr

from core.data.wording import counted
from core.pollen.analyses.experiment import Experiment
from core.pollen.analyses.scope import MODERN
from core.pollen.methods.assemblages import Assemblages
from core.pollen.methods.validation import performance
from core.results import count, flag, number

RADII_KM = (100, 200, 500)  # the first that holds enough samples is used
FEWEST_NEAR = 30


def local_skill(
    experiment: Experiment, cores: Assemblages, place: str
) -> tuple[dict[str, xr.Variable], list[str], list[str]]:
    """The cross-validation's scores near `cores`, with notes and caveats. Without enough samples, no scores."""
    km = experiment.training.km_to_nearest(cores)
    if np.isnan(km).all():
        return {}, [f"Skill near {place} needs coordinates, both there and in the training set."], []
    predicted, observed = experiment.cross_validation.predicted.values, experiment.observed
    tested = experiment.cross_validation.withheld.values > 0
    km[np.isnan(predicted) & tested] = np.inf
    radii = [experiment.settings.near] if experiment.settings.near else RADII_KM
    radius = next((radius for radius in radii if (km <= radius).sum() >= FEWEST_NEAR), radii[-1])
    near, within = km <= radius, f"within {radius:g} km"
    if near.sum() < FEWEST_NEAR:
        few = counted(int(near.sum()), "training sample")
        return {}, [], [f"Skill near {place} is unknown, with {few} {within}. It needs {FEWEST_NEAR}."]
    scores, spread = performance(predicted[near], observed[near]), observed[near].std()
    if (near & tested).sum() < FEWEST_NEAR:  # in a draft
        scores = dict.fromkeys(scores, np.nan)
    _, symbol, units = experiment.quantity()
    among, where = f"At the {near.sum()} withheld training samples {within} of {place}.", f"{within} of {place}"
    scored = partial(number, years=MODERN, place=where, withheld="Too few of these samples have been tested so far.")
    variables = {
        "near_cores": flag("sample", near, f"Lies {where}"),
        "local_radius": scored(radius, "Radius", "km", f"Training samples this close count as near {place}."),
        "local_samples": count(near.sum(), "Training samples", f"Those near {place}.", years=MODERN, place=where),
        "local_r2": scored(scores["r2"], f"R², {symbol}", "1", f"{among} A narrow range of climates lowers it."),
        "local_rmsep": scored(scores["rmsep"], f"RMSEP, {symbol}", units, among),
        "local_bias": scored(scores["average_bias"], f"Bias, {symbol}", units, among),
        "local_b1": scored(scores["b1"], f"Slope, {symbol}", "1", among),
        "local_null_rmsep": scored(
            spread, f"Error of guessing the mean, {symbol}", units, "The standard deviation of their climates."
        ),
    }
    no_skill = f"Near {place}, a single sample's {symbol} is missed by more than if the regional mean were guessed."
    return variables, [], [no_skill] * bool(scores["rmsep"] >= spread and tested.all())
