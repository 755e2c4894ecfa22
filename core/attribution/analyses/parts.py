"""What the analyses' results have in common."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from core.arrays import BoolArray, FloatArray
from core.attribution.analyses.experiment import Experiment
from core.attribution.analyses.training import plan_training
from core.attribution.data.series import INDICES, forcing_name, span
from core.attribution.data.sources import FORCING_SETS
from core.attribution.settings import NO_WHAT_IF, Settings
from core.data.wording import spans
from core.files import Files
from core.results import attributes, number, text, variable
from core.stats.skill import correlation, slope

RECENT = 1960
HIATUS = (1945, 1975)
NETWORK_TITLES = {False: "The paper's networks", True: "Networks with a linear path"}
OUT_OF_RANGE = "A changed input leaves its observed range in these years, and there the networks give no figure."
TOO_FEW_YEARS = "The record has too few years for this."
TWO_STAGE_LEAK = (
    "Two-stage fits leak by construction: a test year reaches the second networks through the first stage's results"
    " for the other years."
)

Variables = dict[str, xr.Variable]


def prepared(settings: Settings, files: Files, fits: float, **changes: Any) -> Experiment:
    """The experiment with these changes, if training it `fits` times is affordable."""
    experiment = Experiment.of(settings.replace(**changes) if changes else settings, files)
    plan_training(experiment.first_problem, experiment.design, fits * experiment.work())
    return experiment


def unaltered(settings: Settings, files: Files, fits: float, **changes: Any) -> Experiment:
    """As `prepared`, for an analysis that sets aside the what-if and the second fit to make its own."""
    return prepared(settings, files, fits, **NO_WHAT_IF | {"refit": "none"} | changes)


def recent_years(experiment: Experiment) -> BoolArray:
    """Since 1960, as in the paper; the last third of a record that has few such years."""
    years = experiment.within(RECENT)
    return years if years.sum() >= 15 else experiment.within(np.quantile(experiment.years, 2 / 3))


def years_text(experiment: Experiment, chosen: BoolArray | None = None) -> str:
    """The chosen years, or all, as a reader would write them."""
    years = experiment.years if chosen is None else experiment.years[chosen]
    if not years.size:
        return "no years"
    return str(years[0]) if years.size == 1 else f"{years[0]}–{years[-1]}"


def quantity(
    experiment: Experiment,
    value: Any,
    name: str,
    help: str,
    years: BoolArray | None = None,
    *,
    units: str = "",
    against: str = "",
    withheld: str = OUT_OF_RANGE,
) -> xr.Variable:
    """A headline number about these years, or all. It is in the target's units unless others are given."""
    label, covered = experiment.label, years_text(experiment, years) + against
    place = label.place or label.title
    return number(value, name, units or label.units, help, years=covered, place=place, withheld=withheld)


def average(experiment: Experiment, series: FloatArray, name: str, help: str, years: BoolArray) -> xr.Variable:
    """The mean over these years; NaN if any of them lacks a figure, since the rest would not stand for it."""
    if not years.any():
        return quantity(experiment, np.nan, name, help, years, withheld=TOO_FEW_YEARS)
    return quantity(experiment, series[years].mean(), name, help, years)


def trend(experiment: Experiment, series: FloatArray, name: str, years: BoolArray) -> xr.Variable:
    """The slope for each decade; NaN if any of the years lacks a figure."""
    whole = np.isfinite(series[years]).all()
    value = 10 * float(slope(experiment.years[years].astype(float), series[years])) if whole else np.nan
    units, reason = f"{experiment.label.units}/decade", TOO_FEW_YEARS if whole else OUT_OF_RANGE
    return quantity(experiment, value, name, "The least-squares slope.", years, units=units, withheld=reason)


ratio = partial(quantity, units="1")


def curve(experiment: Experiment, values: FloatArray, long_name: str, *leading: str) -> xr.Variable:
    """A series by year in the target's units."""
    return variable((*leading, "year"), values, long_name, experiment.label.units)


def withheld(experiment: Experiment, linear: bool = False) -> FloatArray:
    """The reconstruction with the test year's neighbours withheld too; NaN if too few years would remain."""
    gap = experiment.settings.gap
    return experiment.fitted(gap, linear).mean() if experiment.allows(gap) else np.full(len(experiment.years), np.nan)


def error(experiment: Experiment, estimate: FloatArray) -> FloatArray:
    """The RMSE against the observations; NaN if any year lacks a figure."""
    return np.sqrt(np.mean((estimate - experiment.observed) ** 2, axis=-1))


def scores(experiment: Experiment) -> Variables:
    """The paper's leave-one-out skill, never without the stricter score beside it."""
    gap = experiment.settings.gap
    strict = f"with each test year and the {gap} on either side withheld"
    cases = {
        "": (experiment.fitted().mean(), "", "Networks, with only the test year withheld, as in the paper"),
        "gap_": (withheld(experiment), f", ±{gap} years withheld", f"Networks, {strict}"),
        "linear_": (experiment.fitted(linear=True).mean(), ", regression", "Multilinear regression, leave-one-out"),
        "linear_gap_": (withheld(experiment, True), f", regression, ±{gap} years", f"Multilinear regression, {strict}"),
    }
    found = {}
    for prefix, (estimate, name, how) in cases.items():
        r = correlation(estimate, experiment.observed)
        score = partial(quantity, experiment, withheld=TOO_FEW_YEARS)
        found[f"{prefix}r"] = score(r, f"R{name}", f"Correlation with the observations. {how}.", units="1")
        found[f"{prefix}rmse"] = score(
            error(experiment, estimate), f"RMSE{name}", f"Root mean square error; lower is better. {how}."
        )
    return found


def input_coordinates(experiment: Experiment) -> Variables:
    labels = [experiment.roles.labels[name] for name in experiment.roles.changeable]
    return {
        "input": text("input", experiment.roles.changeable, "Input"),
        "input_title": text("input", [label.title for label in labels], "Name of the input"),
        "input_units": text("input", [label.units for label in labels], "Units of the input"),
    }


def what_if(experiment: Experiment) -> str:
    """The changes in words, to follow "with"; empty if there are none."""
    settings, roles = experiment.settings, experiment.roles

    def listed(names: Iterable[str]) -> str:
        return " and ".join(roles.labels[name].phrase for name in names)

    start = experiment.years[experiment.within(-np.inf if settings.fix_from is None else settings.fix_from).argmax()]
    since = f" from {start}" if start > experiment.years[0] else ""
    at_mean = [name for name in roles.fix if experiment.level(name) == "mean"]
    at_year = [name for name in roles.fix if name not in at_mean]
    parts = [
        f"{listed(at_year)} fixed from {start}" if at_year else "",
        f"{listed(at_mean)} fixed at the mean{since}" if at_mean else "",
        f"{listed(roles.scale)} × {settings.factor:g}{since}" if roles.scale and settings.factor != 1 else "",
        "a stationary sun" if settings.stationary_sun else "",
    ]
    return ", ".join(filter(None, parts))


def what_if_caveats(experiment: Experiment, effect: FloatArray) -> list[str]:
    """Why the networks' `effect` is missing, or a control has done nothing."""
    beyond = experiment.years[np.isnan(effect)]
    caveats = {
        f"In {beyond.size} of the {effect.size} years a changed input is outside its observed range. The networks give"
        " no figure there; regression's assumes that the straight line goes on.": beyond.size > 0,
        "No input is scaled, so the factor does nothing. Choose one that is not held fixed.": (
            experiment.settings.factor != 1 and not experiment.roles.scale
        ),
    }
    return _applying(caveats)


def _applying(remarks: Mapping[str, Any]) -> list[str]:
    return [remark for remark, applies in remarks.items() if applies]


def _caveats(experiment: Experiment) -> list[str]:
    settings = experiment.settings
    caveats = {
        "An input correlates with the target at over 0.98. Check that it is not the target in another form.": (
            settings.data == "yours"
            and (np.abs(correlation(experiment.inputs.to_numpy().T, experiment.observed)) > 0.98).any()
        ),
        "The AMO is itself a sea temperature, so what it adds to a fit of temperature is partly circular.": (
            "amo" in experiment.borrowed
            or (
                settings.data == "downloaded" and "amo" in experiment.table and experiment.roles.target == "temperature"
            )
        ),
        "The forcing set is not used, because your table has its own series of those names.": (
            settings.data == "yours" and settings.forcing and not experiment.borrowed
        ),
    }
    return _applying(caveats)


def _notes(experiment: Experiment) -> list[str]:
    settings, years = experiment.settings, experiment.years
    whole_table = settings.data == "yours" and not settings.years
    first, last = span(settings, experiment.files) if whole_table else (years[0], years[-1])
    missing = np.setdiff1d(np.arange(first, last + 1), years)
    asked = settings.years or (years[0], years[-1])
    forcing, borrowed = forcing_name(settings), experiment.borrowed
    forced = settings.data == "downloaded" or set(borrowed) - set(INDICES)
    lent = f"{', '.join(borrowed)}{f' ({FORCING_SETS[forcing].title} forcing)' if forced else ''}"
    notes = {
        f"From the catalogue, as means of calendar years: {lent}.": borrowed,
        "The paper's own forcing table is not available; this forcing is a substitute.": (
            settings.data in ("downloaded", "built-in")
        ),
        "With this forcing set the volcanoes are from GISS optical depths.": (
            forced and forcing in ("rcp", "miller", "hansen")
        ),
        TWO_STAGE_LEAK: settings.refit != "none",
        f"Years that lack a value in some series are left out: {spans(missing)}.": missing.size > 0,
        f"Of the years asked for, the series cover {years[0]} to {years[-1]}.": asked != (years[0], years[-1]),
        f"The record is too short to withhold {settings.gap} years on each side.": not experiment.allows(settings.gap),
    }
    return _applying(notes)


def finish(
    experiment: Experiment,
    variables: Variables,
    table: str,
    coordinates: Mapping[str, Any] | None = None,
    notes: Sequence[str] = (),
    caveats: Sequence[str] = (),
    **attrs: str,
) -> xr.Dataset:
    """A Dataset by year that also holds the observations, and what the user should know of them."""
    return xr.Dataset(
        {"observed": curve(experiment, experiment.observed, experiment.label.title)} | variables,
        {"year": xr.Variable("year", experiment.years, {"long_name": "Year"}), **(coordinates or {})},
        attributes(
            table,
            [*notes, *_notes(experiment)],
            [*caveats, *_caveats(experiment)],
            subject=experiment.label.phrase,
            network=NETWORK_TITLES[experiment.design.linear_path],
            **attrs,
        ),
    )
