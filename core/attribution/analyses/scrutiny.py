"""Beyond the paper: how much of the skill is real, and what the networks have learned."""

from functools import partial

import numpy as np
import xarray as xr

from core.attribution.analyses import parts
from core.attribution.analyses.experiment import Experiment
from core.attribution.analyses.parts import Variables, curve, quantity
from core.attribution.analyses.training import TrainingProblem, fit_networks, fit_regression
from core.attribution.methods.response import response_curves
from core.attribution.settings import Settings
from core.errors import SettingError
from core.files import Files
from core.results import analysis, variable
from core.stats.skill import lag1, rmse, slope

GAPS = (0, 2, 5, 10, 15)
PAPER_LAG = 10
FORECAST_SHARE = 0.19  # of the years; trains to 1980 on the paper's


def _rivals(experiment: Experiment) -> Variables:
    """Fits that explain nothing, to set the networks' score against."""
    problem, years = experiment.first_problem, experiment.years
    clock = problem.inputs.copy()
    clock[experiment.roles.human] = years.astype(float)
    adjacent = np.abs(years - years[:, None]) == 1
    counts = np.where(adjacent.any(axis=1), adjacent.sum(axis=1), np.nan)
    neighbours = adjacent @ experiment.observed / counts
    return {
        "calendar_rmse": quantity(
            experiment,
            fit_networks(TrainingProblem(clock, problem.target), experiment.design, 0).scores()["rmse"],
            "RMSE, the year as input",
            "Leave-one-out, with the calendar year in place of human forcing.",
        ),
        "neighbour_rmse": quantity(
            experiment,
            rmse(neighbours, experiment.observed) if adjacent.any() else np.nan,
            "RMSE, neighbours' mean",
            "No model at all: each year guessed as the mean of the one before and the one after.",
            withheld="No year of the record has a neighbour.",
        ),
    }


def _lagged(experiment: Experiment) -> Variables:
    """The paper's test of a delay, over the years that both fits have."""
    lag = experiment.settings.lag or PAPER_LAG
    try:
        delayed = experiment.but(lag=lag)
        prompt = experiment.but(lag=0, years=(int(delayed.years[0]), int(delayed.years[-1])))
        errors = [parts.error(case, case.fitted().mean()) for case in (delayed, prompt)]
    except SettingError:  # too few years, or nothing to delay
        delayed, errors = experiment, [np.array(np.nan)] * 2
    score = partial(quantity, delayed, withheld="The record is too short for the delay, or has no human forcing.")
    return {
        "lagged_rmse": score(errors[0], f"RMSE, delayed {lag} years", "Human forcing comes late."),
        "unlagged_rmse": score(errors[1], "RMSE, not delayed", "Over the same years."),
    }


def _forecast(experiment: Experiment) -> Variables:
    """Train on the early years alone, and predict the rest: the one test that lets the networks extrapolate."""
    inputs, target, count = experiment.inputs, experiment.first_problem.target, len(experiment.years)
    early = np.arange(count) < count - round(FORECAST_SHARE * count)
    known, last = TrainingProblem(inputs[early], target[early]), experiment.span(early)[1]
    variables = {
        "trained_to": parts.ratio(
            experiment, last, "Trained to", "The last year that the forecast learned from.", early
        )
    }
    models = {
        # One member has a network for each year, which is ensemble enough when all of them answer.
        "forecast": ("networks", lambda: fit_networks(known, experiment.design._replace(members=1), 0)),
        "linear_forecast": ("regression", lambda: fit_regression(known, 0)),
    }
    learnable = (known.inputs.nunique() > 1).all() and known.target.nunique() > 1
    for name, (title, fit) in models.items():
        values = (
            fit().predict(inputs, leave_out=False, extrapolate=True).to_numpy() if learnable else np.full(count, np.nan)
        )
        variables[name] = curve(experiment, values, f"By {title} trained to {last}")
        missed = np.sqrt(np.mean((values - experiment.observed)[~early] ** 2))
        variables[f"{name}_rmse"] = quantity(
            experiment,
            missed,
            f"RMSE, {title}",
            f"Trained to {last}.",
            ~early,
            withheld=f"Some series does not vary up to {last}.",
        )
    return variables


@analysis
def skill(settings: Settings, files: Files) -> xr.Dataset:
    """Networks against regression as more years are withheld, against fits that explain nothing, and with a lag."""
    experiment = parts.unaltered(settings, files, fits=len(GAPS) + 4)
    gaps = [gap for gap in sorted({*GAPS, settings.gap}) if experiment.allows(gap)]

    def by_gap(linear: bool, model: str) -> xr.Variable:
        errors = [parts.error(experiment, experiment.fitted(gap, linear).mean()) for gap in gaps]
        return variable("gap", np.array(errors), f"RMSE of {model}", experiment.label.units)

    memory = float(lag1(experiment.observed - experiment.fitted().mean()))
    variables = parts.scores(experiment) | _rivals(experiment) | _lagged(experiment) | _forecast(experiment)
    variables |= {
        "network_errors": by_gap(False, "the networks"),
        "linear_errors": by_gap(True, "regression"),
        "residual_memory": parts.ratio(
            experiment, memory, "Residual lag-1 r", "How far one year's error foretells the next's."
        ),
    }
    coordinates = {"gap": variable("gap", gaps, "Years withheld on each side", "1")}
    human = experiment.roles.labels[experiment.roles.human].phrase
    lag = str(settings.lag or PAPER_LAG)
    return parts.finish(experiment, variables, "network_errors linear_errors", coordinates, human=human, lag=lag)


@analysis
def response(settings: Settings, files: Files) -> xr.Dataset:
    """The learned response to each input, with the others at their medians, beside regression's straight line."""
    experiment = parts.unaltered(settings, files, fits=2, refit=settings.refit)
    inputs, units, networks = experiment.inputs.to_numpy().T, experiment.label.units, experiment.fitted()
    curves, lines = response_curves(networks.model), response_curves(experiment.fitted(linear=True).model)
    values, mean, line = curves.value.values, curves.response.values, lines.response.values
    at_years, line_at_years = (
        np.array([np.interp(*each) for each in zip(inputs, values, shape, strict=True)]) for shape in (mean, line)
    )
    bend, slopes = rmse(at_years, line_at_years), slope(values, line)
    along = ("input", "point")
    variables = parts.scores(experiment) | {
        "value": variable(along, values, "The input, in its input_units"),
        "response": variable(along, mean, "Mean response, against that at the input's median", units),
        "response_low": variable(along, curves.low.values, "10th percentile of the networks", units),
        "response_high": variable(along, curves.high.values, "90th percentile of the networks", units),
        "linear_response": variable(along, line, "Response by regression", units),
        "slope": variable("input", slopes, "Regression slope, in the target's units for each of the input's"),
        "inputs": variable(("input", "year"), inputs, "Inputs, each in its input_units"),
        "partial_residual": curve(
            experiment, at_years + experiment.observed - networks.mean(), "The response plus the residual", "input"
        ),
        "bend": quantity(
            experiment, bend.max(), "Departure from a line", "Root mean square over the years, for the most bent input."
        ),
    }
    coordinates = parts.input_coordinates(experiment) | {"point": curves.point.values}
    most_bent = experiment.roles.labels[experiment.roles.changeable[bend.argmax()]].phrase
    table = "value response response_low response_high linear_response"
    return parts.finish(experiment, variables, table, coordinates, most_bent=most_bent)
