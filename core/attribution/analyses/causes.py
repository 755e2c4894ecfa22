"""The paper's experiments on single causes: the human agents, the sun and the indices of natural variability."""

import numpy as np
import xarray as xr

from core.attribution.analyses import parts
from core.attribution.analyses.central import describe
from core.attribution.analyses.experiment import Experiment
from core.attribution.analyses.parts import HIATUS, Variables, average, curve, quantity, trend
from core.attribution.settings import Settings
from core.files import Files
from core.results import analysis, variable
from core.stats.skill import correlation

EARLY_WARMING = (1910, 1945)
LATE_WARMING = 1976


def each_fixed(experiment: Experiment, linear: bool = False) -> np.ndarray:
    """The outcome with each input of the last fit fixed in turn: inputs by years."""
    fitted = experiment.fitted(linear=linear)
    return np.array([fitted.mean(experiment.fixing(name).changed) for name in experiment.roles.changeable])


def _in_turn(experiment: Experiment) -> Variables:
    fitted, fixed = experiment.fitted(), each_fixed(experiment)
    errors = parts.error(experiment, fixed)
    return parts.scores(experiment) | {
        "reconstructed": curve(experiment, fitted.mean(), "Both stages with the real inputs"),
        "first_stage": curve(experiment, fitted.base, "What the first stage contributes"),
        "fixed": curve(experiment, fixed, "With this input fixed", "input"),
        "effect": curve(experiment, fitted.mean() - fixed, "The effect of this input", "input"),
        "fixed_rmse": variable("input", errors, "RMSE with this input fixed", experiment.label.units),
    }


@analysis
def agents(settings: Settings, files: Files) -> xr.Dataset:
    """Fig. 2: the human effect, refitted on greenhouse gases, black carbon and sulphates, each then fixed in turn."""
    experiment = parts.unaltered(settings, files, fits=2, refit="agents")
    variables, period, units = _in_turn(experiment), experiment.period, experiment.label.units
    effects, fitted = variables["effect"].values, experiment.fitted()
    by_regression = experiment.fitted(linear=True).mean() - each_fixed(experiment, linear=True)
    inputs = experiment.inputs.to_numpy().T
    alike = np.abs(correlation(inputs[:, None], inputs))[~np.eye(len(effects), dtype=bool)]
    # The paper quotes peaks over the whole record; a period that the user sets governs them too.
    searched = period if settings.period else experiment.within(-np.inf)
    peak = "By one agent in one year."
    variables |= {
        "attributed": variable("input", effects[:, period].mean(axis=1), "The effect over the period", units),
        "linear_attributed": variable("input", by_regression[:, period].mean(axis=1), "The same by regression", units),
        "total": average(experiment, fitted.model.target_.to_numpy(), "All human forcing", "Its mean effect.", period),
        "sum_of_agents": average(
            experiment,
            effects.sum(axis=0),
            "Sum of the agents",
            "Their separate effects, added. A sound division would match the whole.",
            period,
        ),
        "greatest_warming": quantity(experiment, effects[:, searched].max(), "Peak warming", peak, searched),
        "greatest_cooling": quantity(experiment, -effects[:, searched].min(), "Peak cooling", peak, searched),
        "least_correlation": parts.ratio(
            experiment,
            alike.min() if alike.size else np.nan,
            "Lowest correlation between agents",
            "The weakest correlation between two agents. Near 1, no fit can tell them apart.",
            withheld="There is only one agent.",
        ),
    }
    coordinates, years = parts.input_coordinates(experiment), parts.years_text(experiment, period)
    return parts.finish(experiment, variables, "fixed effect", coordinates, period=years)


@analysis
def sun(settings: Settings, files: Files) -> xr.Dataset:
    """Fig. 3: the sun replaced by the steady cycle of its first 65 years."""
    experiment = parts.unaltered(settings, files, fits=2, stationary_sun=True)
    found = describe(experiment)
    cases = {"observed": "observed", "reconstructed": "real sun", "counterfactual": "stationary sun"}
    periods = {"early": experiment.within(*EARLY_WARMING), "late": experiment.within(LATE_WARMING)}
    variables = {
        f"{when}_{name}_trend": trend(experiment, found[name].values, f"Trend, {case}", years)
        for when, years in periods.items()
        for name, case in cases.items()
    }
    hiatus = experiment.within(*HIATUS)
    variables["hiatus_cooling"] = average(
        experiment,
        found.effect.values,
        "Cooling by a stationary sun",
        "The reconstruction with the real sun minus that with a stationary one.",
        hiatus,
    )
    variables["hiatus_shortfall"] = average(
        experiment,
        experiment.observed - found.counterfactual.values,
        "Below the record",
        "The observations minus the run with a stationary sun. The paper reports about 0.2 K for 1945–1975.",
        hiatus,
    )
    covered = {when: parts.years_text(experiment, years) for when, years in (periods | {"hiatus": hiatus}).items()}
    return found.assign(variables).assign_attrs(covered, sun=experiment.roles.sun)


@analysis
def indices(settings: Settings, files: Files) -> xr.Dataset:
    """Figs 4 and 5: AMO, SOI and PDO fitted to the residual and fixed in turn; then the first as a direct input."""
    experiment = parts.unaltered(settings, files, fits=3, refit="indices")
    roles, variables = experiment.roles, _in_turn(experiment)
    lead = roles.labels[roles.indices[0]].title
    direct = experiment.but(
        refit="none",
        inputs=tuple(dict.fromkeys((*roles.inputs, roles.indices[0]))),
        years=(int(experiment.years[0]), int(experiment.years[-1])),
        fix=roles.indices[:1],
        fix_at="mean",
    )
    kept, fitted = np.isin(direct.years, experiment.years), direct.fitted()
    with_index, without = fitted.mean()[kept], fitted.mean(direct.changed)[kept]
    variables |= {f"input_{name}": score for name, score in parts.scores(direct).items()}
    variables |= {
        "forced_rmse": quantity(
            experiment,
            parts.error(experiment, experiment.fitted().base),
            "RMSE, forcing alone",
            "Leave-one-out, over the same years, before the indices are used.",
        ),
        "as_input": curve(experiment, with_index, f"With {lead} among the inputs"),
        "as_input_fixed": curve(experiment, without, f"With {lead} among the inputs, and held at its mean"),
    }
    for name, series in {"observed": experiment.observed, "input": with_index, "fixed": without}.items():
        title = f"Trend, {name if name == 'observed' else f'{lead} {name}'}"
        variables[f"hiatus_{name}_trend"] = trend(experiment, series, title, experiment.within(*HIATUS))
    notes = (
        ["Only the SOI is built in; the downloaded data adds the AMO and PDO."] if settings.data == "built-in" else []
    )
    return parts.finish(experiment, variables, "fixed effect", parts.input_coordinates(experiment), notes)
