"""The central experiment: reconstruct a target, then pass changed inputs through the same networks."""

import numpy as np
import xarray as xr

from core.attribution.analyses import parts
from core.attribution.analyses.experiment import Experiment
from core.attribution.analyses.interval import inconclusive, interval_numbers
from core.attribution.analyses.parts import Variables, average, curve, quantity, trend
from core.attribution.methods.counterfactuals import outside_hull
from core.attribution.settings import Settings
from core.files import Files
from core.results import analysis, flag, variable


def _intervals(experiment: Experiment) -> tuple[Variables, list[str]]:
    """The bounds of the attributed change by the networks and by regression, and a caveat if they settle nothing."""
    settings = experiment.settings
    if not experiment.allows(settings.gap) or 2 * settings.block > len(experiment.years):
        return {}, [f"{len(experiment.years)} years are too few for an interval, so this figure may be mostly chance."]
    networks, regression = experiment.attribution(experiment.design), experiment.attribution(None)
    found = interval_numbers(experiment, networks, "", False) | interval_numbers(experiment, regression, "", True)
    return {name: found[name] for name in ("low", "high", "linear_low", "linear_high")}, inconclusive(
        networks, regression
    )


def describe(experiment: Experiment, with_intervals: bool = False) -> xr.Dataset:
    networks, regression = experiment.fitted(), experiment.fitted(linear=True)
    runs, changed_runs = networks.members(), networks.members(experiment.changed)
    reconstructed, counterfactual = runs.mean(axis=0), changed_runs.mean(axis=0)
    linear, linear_counterfactual = regression.mean(), regression.mean(experiment.changed)
    effect, linear_effect = reconstructed - counterfactual, linear - linear_counterfactual
    inputs, changed = experiment.inputs.to_numpy().T, experiment.changed.to_numpy().T
    beyond, unseen = np.isnan(counterfactual), outside_hull(inputs, changed)
    mean, spread = inputs.mean(axis=1, keepdims=True), inputs.std(axis=1, keepdims=True)
    period, recent = experiment.period, parts.recent_years(experiment)

    difference = "The reconstruction minus the counterfactual, averaged over these years"
    # With an input enlarged the effect is negative, which "attributed" would not explain.
    name = "Real minus what-if" if experiment.roles.scale and experiment.settings.factor > 1 else "Attributed"
    variables = parts.scores(experiment) | {
        "attributed": average(
            experiment, effect, name, f"{difference}. Withheld if an input is out of range in any.", period
        ),
        "linear_attributed": average(experiment, linear_effect, f"{name} by regression", f"{difference}.", period),
        "counterfactual_rmse": quantity(
            experiment, parts.error(experiment, counterfactual), "RMSE, counterfactual", "Against the observations."
        ),
        "observed_trend": trend(experiment, experiment.observed, "Observed trend", recent),
        "reconstructed_trend": trend(experiment, reconstructed, "Reconstructed trend", recent),
        "counterfactual_trend": trend(experiment, counterfactual, "Counterfactual trend", recent),
        "linear_counterfactual_trend": trend(
            experiment, linear_counterfactual, "Counterfactual trend by regression", recent
        ),
        "beyond_share": quantity(
            experiment,
            100 * beyond.mean(),
            "Years of extrapolation",
            "Years in which a changed input is outside its observed range. The networks give no figure for them.",
            units="percent",
        ),
        "unseen_share": quantity(
            experiment,
            100 * unseen.mean(),
            "Years with a new mix of inputs",
            "Years in which the changed inputs lie outside the convex hull of those that the networks learned from.",
            units="percent",
        ),
        "reconstructed": curve(experiment, reconstructed, "Ensemble mean with the real inputs"),
        "counterfactual": curve(experiment, counterfactual, "Ensemble mean with the changed inputs"),
        "effect": curve(experiment, effect, "Reconstruction minus counterfactual"),
        "linear": curve(experiment, linear, "Leave-one-out regression"),
        "linear_counterfactual": curve(experiment, linear_counterfactual, "Regression with the changed inputs"),
        "linear_effect": curve(experiment, linear_effect, "The effect by regression"),
        "member_reconstructed": curve(experiment, runs, "Each member with the real inputs", "member"),
        "member_counterfactual": curve(experiment, changed_runs, "Each member with the changed inputs", "member"),
        "inputs": variable(("input", "year"), inputs, "Inputs, each in its input_units"),
        "changed_inputs": variable(("input", "year"), changed, "Changed inputs, each in its input_units"),
        "standard_inputs": variable(("input", "year"), (inputs - mean) / spread, "Inputs, in standard deviations"),
        "standard_changed_inputs": variable(
            ("input", "year"), (changed - mean) / spread, "Changed inputs, in standard deviations"
        ),
        "unseen": flag("year", unseen, "1 where the changed inputs are a combination never seen"),
        "beyond_range": flag("year", beyond, "1 where a changed input is outside its observed range"),
    }
    if (truth := experiment.true_effect()) is not None:
        variables["true_effect"] = curve(experiment, truth, "The true effect")
        variables["true_attributed"] = average(experiment, truth, "True effect", "Known: it is simulated.", period)
    bounds, doubts = _intervals(experiment) if with_intervals else ({}, [])
    return parts.finish(
        experiment,
        variables | bounds,
        "observed reconstructed counterfactual effect linear linear_effect unseen beyond_range linear_counterfactual",
        parts.input_coordinates(experiment) | {"member": np.arange(1, len(runs) + 1)},
        caveats=[*parts.what_if_caveats(experiment, effect), *doubts],
        what_if=parts.what_if(experiment),
        period=parts.years_text(experiment, period),
        trend_since=str(experiment.years[recent][0]),
    )


@analysis
def run(settings: Settings, files: Files) -> xr.Dataset:
    """The reconstruction, and the counterfactual through the same networks. Every figure of the paper is a preset."""
    experiment = parts.prepared(settings, files, fits=2)
    # A series that is joined to the catalogue is often a station's or a region's, where a figure alone would mislead.
    return describe(experiment, bool(experiment.borrowed and parts.what_if(experiment)) and settings.refit == "none")
