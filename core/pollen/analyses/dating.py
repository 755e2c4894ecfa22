"""One core's ages with their uncertainty, and its reconstruction through time."""

import numpy as np
import xarray as xr

from core.arrays import FloatArray
from core.pollen.analyses.experiment import Experiment
from core.pollen.methods.chronology import through_time
from core.results import number, variable
from core.stats.averages import middle, quantiles

Variables = dict[str, xr.Variable]


def age_uncertainty(experiment: Experiment, estimates: FloatArray, errors: FloatArray) -> tuple[Variables, Variables]:
    """Variables and coordinates for the chosen core's samples; none unless its age model has an uncertainty."""
    model = experiment.age_models.get(experiment.core)
    if model is None or not len(model.draws):
        return {}, {}
    young, old = quantiles(model.draws, (0.05, 0.95))
    variables = {
        "age_young": variable("sample", young, "Age before 1950, 5th percentile", "year"),
        "age_old": variable("sample", old, "Age before 1950, 95th percentile", "year"),
        "typical_age_range": number(middle(old - young), "Years in an age's range", "1", "The median 5-95% range."),
    }
    if np.isfinite(model.best + estimates).sum() < 2:
        return variables, {}
    ages, by_age, whole = through_time(model, estimates, errors, experiment.settings.seed)
    title, _, units = experiment.quantity()
    variables |= {
        "timed_median": variable("calendar_age", by_age[1], f"{title}, median over the chronologies", units),
        "dating_low": variable("calendar_age", by_age[0], "5th percentile, from the ages' uncertainty alone", units),
        "dating_high": variable("calendar_age", by_age[2], "95th percentile, from the ages' uncertainty alone", units),
        "timed_low": variable("calendar_age", whole[0], "5th percentile, with the whole error too", units),
        "timed_high": variable("calendar_age", whole[2], "95th percentile, with the whole error too", units),
    }
    return variables, {"calendar_age": variable("calendar_age", ages, "Age before 1950", "year")}
