"""Whether the change in gradient survives other choices that would have been as reasonable."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import xarray as xr

from core.arrays import FloatArray
from core.errors import SettingError
from core.files import Files
from core.pollen.analyses.drafts import AT_ONCE
from core.pollen.analyses.experiment import Experiment, drafted
from core.pollen.analyses.flags import flag_caveats
from core.pollen.analyses.parts import MILLENNIA, finish, require_anomalies
from core.pollen.analyses.regional import TOO_FEW_SITES, significant_counts, site_group, slope_interval, slope_units
from core.pollen.analyses.scope import millennia_scope, millennium_scope
from core.pollen.methods.millennia import AGES, SIGNIFICANCE, Gradients, Sites, describe_ages, holm
from core.pollen.methods.transfer import METHODS
from core.pollen.settings import Settings
from core.results import count, number, text, variable
from core.runtime.cache import stage
from core.runtime.jobs import progress

DATING = {"difference": "The paper's dating filter", "sum": "Stricter dating filter", "none": "No dating filter"}
CURRENT, CORRECTED, ONE_SITE_OUT = "Current settings", "Corrected for many tests", "Worst site left out"


def _other_choices(experiment: Experiment) -> Iterator[tuple[str, Experiment]]:
    settings = experiment.settings
    yield from ((name, experiment.with_method(method)) for method, name in METHODS.items() if method != settings.method)
    if settings.applies("bin_width"):
        for name, factor in (("Half the bin width", 0.5), ("Twice the bin width", 2)):
            width = float(np.clip(factor * experiment.recipe.bin_width, 1e-6, 1e6))
            yield name, experiment.varied(bin_width=width, components=experiment.recipe.components)
    if settings.applies("age_filter"):
        yield from (
            (name, experiment.varied(age_filter=key)) for key, name in DATING.items() if key != settings.age_filter
        )
    pine = experiment.varied(keep_pinus=not settings.keep_pinus)
    if pine.matched.matches != experiment.matched.matches:
        yield "Unidentified pine dropped" if settings.keep_pinus else "Unidentified pine kept", pine


def _columns(fits: Gradients) -> FloatArray:
    return np.array([fits["slope"], fits.margin, fits["p"], fits["points"]])


def _least_favourable_omission(positions: FloatArray, anomalies: FloatArray) -> FloatArray:
    """For each millennium, the regression with the highest p among those that lack one site."""
    omitted = np.flatnonzero(np.isfinite(positions + anomalies[0]))
    each = np.array([_columns(Gradients.of(np.delete(positions, at), np.delete(anomalies, at, 1))) for at in omitted])
    if not len(each):
        return _columns(Gradients.of(positions, anomalies))
    worst = np.nan_to_num(each[:, 2], nan=np.inf).argmax(axis=0)
    return each[worst, :, np.arange(len(AGES))].T


def _try_each_choice(experiment: Experiment) -> tuple[dict[str, FloatArray], list[str]]:
    along, notes = (experiment.settings.against, experiment.settings.elevations), []
    positions = experiment.sites.positions(*along)
    rows = {CURRENT: _columns(Gradients.of(positions, experiment.anomalies))}
    for name, other in _other_choices(experiment):
        progress(f"Trying: {name}")
        try:
            rows[name] = _columns(Gradients.of(other.sites.positions(*along), other.anomalies))
        except SettingError as problem:
            notes.append(f"{name} could not be tried: {problem.problem}")
    if experiment.open_bins:
        every_sample = Sites.of(experiment.fossil).anomalies(experiment.estimates, experiment.kept)
        rows["Samples on a millennium's edge kept"] = _columns(Gradients.of(positions, every_sample))
    rows[ONE_SITE_OUT] = _least_favourable_omission(positions, experiment.anomalies)
    rows[CORRECTED] = rows[CURRENT].copy()
    rows[CORRECTED][1], rows[CORRECTED][2] = np.nan, holm(rows[CURRENT][2])
    return rows, notes


@stage()
def _under_each_choice(settings: Settings, files: Files) -> tuple[dict[str, FloatArray], list[str]]:
    return _try_each_choice(Experiment(settings, files))


def _rows(experiment: Experiment) -> tuple[dict[str, FloatArray], list[str]]:
    """Kept for every millennium shown, unless a draft has had to guess some choice's components."""
    settings = experiment.settings.replace(age=AGES[1])
    if experiment.draft and not _under_each_choice.is_ready(settings, experiment.files):
        for _, other in _other_choices(experiment):
            with suppress(SettingError):
                _ = other.kept
        if experiment.is_provisional:
            return _try_each_choice(experiment)
    return _under_each_choice(settings, experiment.files)


@drafted(AT_ONCE)
def robustness(experiment: Experiment) -> xr.Dataset:
    """The gradient's slope and p for each millennium, when one choice at a time is made otherwise."""
    settings = experiment.settings
    require_anomalies(experiment, located=True)
    rows, notes = _rows(experiment)
    slope, margin, p, sites = np.stack(list(rows.values()), axis=1)
    dims, units, now = ("choice", "millennium"), slope_units(experiment), int(settings.age)
    when = millennium_scope(experiment)
    significant, same_sign = p < SIGNIFICANCE, np.sign(slope[1:, now]) == np.sign(slope[0, now])
    variables = {
        "slopes": variable(dims, slope, f"Slope of the anomalies on {settings.against}", units),
        "slope_margins": variable(dims, margin, "Half width of the slope's 95% interval", units),
        **slope_interval(dims, slope, margin, units),
        "p_values": variable(dims, p, "Two-sided p of the slope"),
        "site_counts": variable(dims, sites.astype(int), "Sites in the regression"),
        "significant_ages": text("choice", list(map(describe_ages, significant)), "When p < 0.05"),
        "alternatives": count(len(rows) - 1, "Other choices", "Each changes one thing about the current settings."),
        "same_sign": count(
            same_sign.sum(),
            "Choices that keep the sign",
            "Other choices under which this millennium's slope has the same sign.",
            **when,
        ),
        "surviving": count(
            (significant[1:, now] & same_sign).sum(),
            "Choices with p < 0.05",
            "Other choices with the same sign, and significant.",
            **when,
        ),
        **significant_counts(experiment, p[0]),
        "corrected_p": number(
            p[-1, now],
            "Corrected p",
            "1",
            "This millennium's, allowing for testing them all.",
            withheld=TOO_FEW_SITES,
            **when,
        ),
    }
    coordinates = MILLENNIA | {"choice": text("choice", list(rows), "Choice")}
    table, caveats = "slopes slope_margins p_values site_counts", flag_caveats(experiment)
    result = finish(
        experiment, variables, coordinates, table, notes=notes, caveats=caveats, scope=millennia_scope(experiment)
    )
    return result.assign_attrs(site_group=site_group(settings))
