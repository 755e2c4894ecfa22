"""The paper's two tables: other forcing sets, and the error of every attribution run."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from core.attribution.analyses import parts
from core.attribution.analyses.causes import LATE_WARMING
from core.attribution.analyses.experiment import Experiment
from core.attribution.analyses.parts import average, curve, quantity, ratio, trend
from core.attribution.data.sources import FIRST_YEAR, FORCING_SETS, LAST_PAPER_YEAR
from core.attribution.settings import Settings
from core.errors import ClimLensError, MissingData, SettingError
from core.files import Files
from core.results import analysis, text, variable
from core.stats.skill import correlation


def _one_set(experiment: Experiment) -> xr.Dataset:
    networks, late = experiment.fitted(), experiment.within(LATE_WARMING)
    reconstructed, counterfactual = networks.mean(), networks.mean(experiment.changed)
    effect, human = reconstructed - counterfactual, experiment.inputs["anth"].to_numpy()
    variables = parts.scores(experiment) | {
        "attributed": average(experiment, effect, "Attributed to humans", "Their mean effect.", experiment.period),
        "counterfactual_trend": trend(experiment, counterfactual, "Trend without us", parts.recent_years(experiment)),
        "human_forcing": variable("year", human - human[0], "Human forcing", "W m-2"),
        "reconstructed": curve(experiment, reconstructed, "Ensemble mean with the real inputs"),
        "counterfactual": curve(experiment, counterfactual, "Ensemble mean with human forcing fixed"),
    }
    estimates = {"late_r": ("R", reconstructed), "late_linear_r": ("R, regression", experiment.fitted(0, True).mean())}
    for name, (title, estimate) in estimates.items():
        r = correlation(estimate[late], experiment.observed[late])
        variables[name] = ratio(experiment, r, title, "Leave-one-out.", late, withheld=parts.TOO_FEW_YEARS)
    return xr.Dataset(variables)


@analysis
def forcing_sets(settings: Settings, files: Files) -> xr.Dataset:
    """Fig. 1 with every forcing set over the years that they share, and Table 1: skill since 1976."""
    if settings.data != "downloaded":
        raise MissingData(
            "The other forcing sets are downloads. Run `climlens data fetch attribution`, and choose that data."
        )
    first, last = settings.years or (FIRST_YEAR, LAST_PAPER_YEAR)
    if first > LAST_PAPER_YEAR:
        raise SettingError("years", f"the forcing sets share no year after {LAST_PAPER_YEAR}.")
    standard = {"target": None, "inputs": None, "fix": None}
    standard_years = (first, min(last, LAST_PAPER_YEAR))
    experiments, missing = dict[str, Experiment](), []
    for name in FORCING_SETS:
        try:
            fits = 0 if experiments else 2 * len(FORCING_SETS)  # the first plans for all, and gives the one draft
            experiments[name] = parts.unaltered(settings, files, fits, forcing=name, years=standard_years, **standard)
        except MissingData as reason:  # one dead link should not hide the other sets
            missing.append(str(reason))
    if not experiments:
        raise MissingData(missing[0])
    sets = xr.concat([_one_set(experiment) for experiment in experiments.values()], "forcing")
    experiment = next(iter(experiments.values()))
    period, recent = experiment.period, parts.recent_years(experiment)
    variables = {str(name): array.variable for name, array in sets.items()} | {
        "least_attributed": quantity(experiment, sets.attributed.min(), "Least attributed", "Over the sets.", period),
        "most_attributed": quantity(experiment, sets.attributed.max(), "Most attributed", "Over the sets.", period),
        "steepest_trend": quantity(
            experiment,
            sets.counterfactual_trend.max(),
            "Steepest trend without us",
            "The greatest trend with human forcing fixed, over the sets.",
            recent,
            units=sets.counterfactual_trend.units,
        ),
        "regression_wins": ratio(
            experiment,
            int((sets.linear_gap_rmse < sets.gap_rmse).sum()),
            f"Sets where regression wins, ±{settings.gap} years",
            f"By RMSE, with {settings.gap} years withheld on each side.",
        ),
    }
    coordinates = {
        "forcing": text("forcing", list(experiments), "Forcing set"),
        "forcing_title": text("forcing", [FORCING_SETS[name].title for name in experiments], "Its name"),
    }
    table = " ".join(str(name) for name, array in sets.items() if array.ndim == 1)
    return parts.finish(
        experiment,
        variables,
        table,
        coordinates,
        missing,
        [f"Only {len(experiments)} of the {len(FORCING_SETS)} forcing sets could be had."] if missing else [],
        period=parts.years_text(experiment, period),
        trend_since=str(experiment.years[recent][0]),
    )


def _runs(plain: Experiment, skipped: list[str]) -> Iterator[tuple[str, Experiment]]:
    """Each fit of the paper that this data allows, as it is and then with each change."""
    roles = plain.roles
    fits: dict[str, dict[str, object]] = {"Forcing": {}, "Agents": {"refit": "agents"}, "Indices": {"refit": "indices"}}
    if roles.indices and roles.indices[0] not in roles.inputs:
        fits[f"{roles.labels[roles.indices[0]].title} as input"] = {"inputs": (*roles.inputs, roles.indices[0])}
    for title, changes in fits.items():
        try:
            experiment = plain.but(**changes)
        except ClimLensError as reason:
            skipped.append(f"{title}: left out. {reason}")
            continue
        yield title, experiment
        for name in experiment.roles.changeable[-1 if "inputs" in changes else 0 :]:
            yield title, experiment.fixing(name)
        if not changes and roles.sun:
            yield title, experiment.but(stationary_sun=True)


@analysis
def all_runs(settings: Settings, files: Files) -> xr.Dataset:
    """The error of every attribution run. The more that fixing an input raises it, the more the fit leans on it."""
    plain = parts.unaltered(settings, files, fits=10)
    skipped: list[str] = []
    rows = []
    for title, experiment in _runs(plain, skipped):
        errors = [
            parts.error(experiment, experiment.fitted(gap, linear).mean(experiment.changed))
            if experiment.allows(gap)
            else np.nan
            for gap, linear in ((0, False), (settings.gap, False), (0, True))
        ]
        rows.append((title, parts.what_if(experiment) or "all as recorded", experiment, *errors))
    fits, changes, experiments, errors_by_run, gap_errors, linear_errors = zip(*rows, strict=True)
    units, worst = plain.label.units, int(np.nanargmax(errors_by_run))
    variables = parts.scores(plain) | {
        "first_year": variable("run", [experiment.years[0] for experiment in experiments], "First year"),
        "run_rmse": variable("run", np.array(errors_by_run), "RMSE, leave-one-out", units),
        "run_gap_rmse": variable("run", np.array(gap_errors), f"RMSE, ±{settings.gap} years withheld", units),
        "run_linear_rmse": variable("run", np.array(linear_errors), "RMSE, regression", units),
        "worst_rmse": quantity(experiments[worst], errors_by_run[worst], "RMSE of the worst run", "Leave-one-out."),
        "worst_fit_rmse": quantity(
            experiments[worst], errors_by_run[fits.index(fits[worst])], "RMSE of its fit", "With nothing changed."
        ),
    }
    coordinates = {
        "run": np.arange(1, len(rows) + 1),
        "fit": text("run", fits, "The fit"),
        "change": text("run", changes, "What was changed"),
    }
    notes = [parts.TWO_STAGE_LEAK, *skipped]
    table = "first_year run_rmse run_gap_rmse run_linear_rmse"
    return parts.finish(plain, variables, table, coordinates, notes, worst=changes[worst])
