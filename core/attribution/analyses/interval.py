"""Attributed warming with an interval for internal variability, beside regression and the published estimates."""

import numpy as np
import xarray as xr

from core.arrays import BoolArray
from core.attribution.analyses import parts
from core.attribution.analyses.experiment import Experiment
from core.attribution.analyses.parts import NETWORK_TITLES, Variables, curve, quantity
from core.attribution.analyses.training import MOST_WORK, plan_training
from core.attribution.data import published
from core.attribution.data.series import LABELS
from core.attribution.methods.bootstrap import DRAWS, Attribution
from core.attribution.methods.ensemble import networks_a_refit
from core.attribution.settings import Settings
from core.errors import MissingData, SettingError
from core.files import Files
from core.results import analysis, flag, text, variable

REGRESSION = "Regression"


def _estimates(experiment: Experiment, baseline: BoolArray) -> dict[str, Attribution]:
    """By the chosen networks, by regression, and by the other networks unless that is too much to train."""
    chosen = experiment.design
    each = (2 + DRAWS * networks_a_refit(chosen.members) / (chosen.members * len(experiment.years))) * experiment.work()
    designs = {NETWORK_TITLES[chosen.linear_path]: chosen, REGRESSION: None}
    if both := 2 * each <= MOST_WORK:
        designs[NETWORK_TITLES[not chosen.linear_path]] = chosen._replace(linear_path=not chosen.linear_path)
    plan_training(experiment.first_problem, chosen, 2 * each if both else each)
    zero = experiment.span(baseline) if baseline.any() else None
    return {name: experiment.attribution(design, zero) for name, design in designs.items()}


def _is_human_effect(experiment: Experiment) -> bool:
    """Whether all that changes is that human forcing stays where it began. In a table the role decides, not a name."""
    roles = experiment.roles
    whole = experiment.settings.data == "yours" or (roles.target, roles.human) == ("temperature", "anth")
    held = whole and experiment.level(roles.human) == "year"
    return held and experiment.changed.equals(experiment.fixing(roles.human).changed)


def _checked(settings: Settings, files: Files) -> Experiment:
    if settings.refit != "none":
        raise SettingError("refit", "must be none here: a second fit's residuals do not measure internal variability.")
    experiment = Experiment.of(
        settings.replace(network="linear-path") if settings.network == "usual" else settings, files
    )
    if not experiment.allows(settings.gap):
        raise SettingError("gap", f"{len(experiment.years)} years are too few to withhold {settings.gap} on each side.")
    return experiment


def interval_numbers(experiment: Experiment, estimate: Attribution, against: str, linear: bool) -> Variables:
    prefix, by = ("linear_", " by regression") if linear else ("", "")
    bound = "The 90% interval reflects internal variability only, not errors in the forcing or the record."
    described = {
        "effect": ("attributed", "Attributed", f"The change that is due to the altered inputs{by}."),
        "low": ("low", "5% bound", bound),
        "high": ("high", "95% bound", bound),
    }
    found = {}
    for part, (name, title, help) in described.items():
        mean = estimate.mean[part]
        found[prefix + name] = quantity(experiment, mean, title + by, help, experiment.period, against=against)
        series, title = ("effect", "The effect") if part == "effect" else (f"effect_{part}", f"{title} of the effect")
        found[prefix + series] = curve(experiment, estimate.yearly[part].to_numpy(), title + by + against)
    return found


def inconclusive(networks: Attribution, regression: Attribution) -> list[str]:
    """A caveat if the interval that answers for the period holds zero."""
    low, _, high = (regression if networks.mean.isna().any() else networks).mean
    caveat = (
        "The 90% interval includes zero: this series is too noisy or too short to separate this cause from the others"
        " and from its own variability."
    )
    return [caveat] if low < 0 < high else []


@analysis
def warming(settings: Settings, files: Files) -> xr.Dataset:
    """The effect of the what-if against 1850-1900, with a 90% interval from a block bootstrap of the residuals."""
    experiment = _checked(settings, files)
    years, period, units = experiment.years, experiment.period, experiment.label.units
    # Only the human effect is by custom given against 1850-1900; any other keeps its own zero.
    human = _is_human_effect(experiment)
    baseline = experiment.within(*published.PREINDUSTRIAL) & human
    zero = parts.years_text(experiment, baseline) if baseline.any() else str(years[0]) if human else ""
    against = f", against {zero}" if zero else ""
    estimates = _estimates(experiment, baseline)
    networks = estimates[NETWORK_TITLES[experiment.design.linear_path]]
    rows = {name: estimate.mean.tolist() for name, estimate in estimates.items()}
    variables = parts.scores(experiment)
    variables |= interval_numbers(experiment, networks, against, False)
    variables |= interval_numbers(experiment, estimates[REGRESSION], against, True)

    notes, caveats = [], parts.what_if_caveats(experiment, networks.yearly.effect.to_numpy())
    caveats += inconclusive(networks, estimates[REGRESSION])
    if (truth := experiment.true_effect()) is not None:
        truth = truth - (truth[baseline].mean() if baseline.any() else 0)
        variables["true_effect"] = curve(experiment, truth, "The true effect")
        variables["true_attributed"] = quantity(
            experiment, truth[period].mean(), "True effect", "Known: it is simulated.", period, against=against
        )
    elif baseline.any() and settings.data == "downloaded" and experiment.label == LABELS["temperature"]:
        try:
            rows |= published.over_period(years[period], years[baseline])
            index = published.yearly(published.WARMING_INDEX, years[baseline]).iloc[:, 1].reindex(years).to_numpy()
            variables["warming_index"] = curve(experiment, index, published.WARMING_INDEX)
        except MissingData as reason:
            notes.append(str(reason))
        if settings.record == "hadcrut4" and "warming_index" in variables:
            caveats.append(
                "The published estimates rest on newer records, which warm more than HadCRUT4: try HadCRUT5."
            )
    elif settings.data == "built-in":
        notes.append("The downloaded data adds the published attributions.")
    for name, values in zip(("low", "best", "high"), np.array([*rows.values()]).T, strict=True):
        variables[f"approach_{name}"] = variable("approach", values, f"The {name} estimate over the period", units)
    variables["approach_published"] = flag(
        "approach", [name not in estimates for name in rows], "1 if published by others"
    )
    return parts.finish(
        experiment,
        variables,
        "approach_low approach_best approach_high",
        {"approach": text("approach", list(rows), "Method")},
        notes,
        caveats,
        what_if=parts.what_if(experiment),
        period=parts.years_text(experiment, period),
        baseline=zero,
        cause=experiment.roles.labels[experiment.roles.human].title if human else "",
    )
