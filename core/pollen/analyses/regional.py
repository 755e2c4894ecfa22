"""The peninsula through time: gradients, composites, and the sites one by one."""

from functools import partial

import numpy as np
import xarray as xr

from core.arrays import BoolArray, FloatArray
from core.data.builtin import builtin_table
from core.errors import InputError
from core.pollen.analyses import flags
from core.pollen.analyses.drafts import AT_ONCE
from core.pollen.analyses.experiment import Experiment, drafted
from core.pollen.analyses.parts import (
    MILLENNIA,
    finish,
    fossil_coordinates,
    require_anomalies,
    site_coordinates,
)
from core.pollen.analyses.scope import millennia_scope, millennium_scope, modern_scope
from core.pollen.data.uploads import read_overlay
from core.pollen.methods.climate import SEASONS, insolation
from core.pollen.methods.millennia import (
    AGES,
    SIGNIFICANCE,
    Gradients,
    composite_curve,
    describe_ages,
    holm,
    millennium_of,
)
from core.pollen.settings import ELEVATIONS, Settings
from core.results import count, flag, number, text, variable
from core.stats.averages import mean_over, middle, weighted_mean
from core.stats.skill import correlation

Variables = dict[str, xr.Variable]
CELLS = ("millennium", "site")
TOO_FEW_SITES = "Too few sites have samples in both this millennium and the last thousand years."


def slope_units(experiment: Experiment) -> str:
    per = "degree-1" if experiment.settings.against == "longitude" else "km-1"
    return f"{experiment.quantity().units} {per}"


def site_group(settings: Settings) -> str:
    return "All sites" if settings.elevations == "all" else f"Sites {ELEVATIONS[settings.elevations].lower()}"


def _used(experiment: Experiment, elevations: str) -> BoolArray:
    """The samples that enter an anomaly."""
    sites = experiment.sites
    has_anomalies = np.isfinite(experiment.anomalies[0]) & sites.among(elevations)
    return experiment.kept & (sites.cell >= 0) & has_anomalies[sites.of_sample]


def _sample_counts(experiment: Experiment, elevations: str) -> tuple[Variables, list[str]]:
    """How many samples the anomalies rest on, and a note of why the others are left out."""
    ages, binned = experiment.fossil["age"], experiment.sites.cell >= 0
    used, remaining, left_out = _used(experiment, elevations), np.ones(len(ages), bool), []
    for reason, passed in {
        "with no usable estimate": experiment.kept,
        "with no age": np.isfinite(ages),
        "older than 12,000 years": millennium_of(ages) >= 0,
        "on a millennium's edge or after 1950, which the paper's bins leave out": binned,
        "at sites with no sample from the last thousand years": _used(experiment, "all"),
        "at other elevations": used,
    }.items():
        if failed := (remaining & ~passed).sum():
            left_out.append(f"{failed} {reason}")
        remaining &= passed
    variables = {
        "binned_samples": count(
            (experiment.kept & binned).sum(),
            "Samples in the millennia",
            "With a usable estimate, and an age in range.",
            **millennia_scope(experiment, "all"),
        ),
        "samples_used": count(
            used.sum(), "Samples used", "Those that the anomalies rest on.", **millennia_scope(experiment, elevations)
        ),
    }
    note = f"The anomalies use {used.sum()} of {len(ages)} samples. Left out: {'; '.join(left_out)}."
    return variables, [note] * bool(left_out)


def significant_counts(experiment: Experiment, p: FloatArray) -> Variables:
    scope = millennia_scope(experiment)
    return {
        "significant_millennia": count(
            (p < SIGNIFICANCE).sum(), "Millennia with p < 0.05", "Uncorrected, as in the paper.", **scope
        ),
        "corrected_millennia": count(
            (holm(p) < SIGNIFICANCE).sum(),
            "Still significant after correction",
            "Those that pass Holm's correction for testing them all.",
            **scope,
        ),
    }


def slope_interval(dims: str | tuple[str, ...], slopes: FloatArray, margins: FloatArray, units: str) -> Variables:
    return {
        "slopes_low": variable(dims, slopes - margins, "Lower end of the slope's 95% interval", units),
        "slopes_high": variable(dims, slopes + margins, "Upper end of the slope's 95% interval", units),
    }


def _anomalies(experiment: Experiment) -> Variables:
    doubtful = experiment.sites.means(1.0 * flags.unfamiliar(experiment), experiment.kept)
    title, _, units = experiment.quantity()
    return {
        "anomaly": variable(CELLS, experiment.anomalies, f"{title}, change from 0.5 ka", units),
        "flagged": variable(CELLS, 100 * doubtful, "Share of the samples that are unfamiliar", "percent"),
        "baseline_sites": count(
            np.isfinite(experiment.anomalies[0]).sum(),
            "Sites with a baseline",
            "Only a site with samples from the last thousand years has anomalies.",
            **millennium_scope(experiment, AGES[0], "all"),
        ),
    }


def _composite(experiment: Experiment) -> Variables:
    settings, (title, symbol, units) = experiment.settings, experiment.quantity()
    among = experiment.sites.among(settings.elevations)
    mean, spread = composite_curve(experiment.anomalies[:, among], settings.draws, settings.seed)
    variables = {
        "composite": variable("millennium", mean, f"{title}, mean change from 0.5 ka", units),
        "composite_error": variable("millennium", spread, "Standard deviation of the mean over redrawn sites", units),
        "composite_low": variable("millennium", mean - spread, "Mean change less one standard deviation", units),
        "composite_high": variable("millennium", mean + spread, "Mean change plus one standard deviation", units),
        "composite_sites": variable("millennium", np.isfinite(experiment.anomalies[:, among]).sum(axis=1), "Sites"),
        "mean_anomaly": number(
            mean[int(settings.age)],
            f"Mean change in {symbol}",
            units,
            "Over the sites, this millennium minus the last thousand years.",
            withheld=TOO_FEW_SITES,
            **millennium_scope(experiment),
        ),
    }
    if experiment.truth is not None:
        truth = weighted_mean(experiment.sites.anomalies(experiment.truth, experiment.kept), 1.0 * among)
        variables["true_composite"] = variable("millennium", truth, "True mean change", units)
    return variables


def _gradients(experiment: Experiment) -> tuple[Variables, Variables]:
    settings, sites, units = experiment.settings, experiment.sites, slope_units(experiment)
    positions, now = sites.positions(settings.against, settings.elevations), int(settings.age)
    along = "degrees_east" if settings.against == "longitude" else "km"
    fits = Gradients.of(positions, experiment.anomalies)
    significant, line = fits["p"] < SIGNIFICANCE, fits.lines[now]
    symbol, when = experiment.quantity().symbol, millennium_scope(experiment)
    fitted = partial(number, withheld=TOO_FEW_SITES, **when)
    known = positions[np.isfinite(positions + experiment.anomalies[now])]
    grid = np.linspace(known.min(), known.max(), 25) if known.size else np.zeros(25)
    variables = {
        "position": variable("site", positions, settings.against.capitalize(), along),
        "slopes": variable("millennium", fits["slope"], f"Slope of the anomalies on {settings.against}", units),
        "slope_margins": variable("millennium", fits.margin, "Half width of the slope's 95% interval", units),
        **slope_interval("millennium", fits["slope"], fits.margin, units),
        "p_values": variable("millennium", fits["p"], "Two-sided p of the slope"),
        "holm_p_values": variable("millennium", holm(fits["p"]), "p corrected for testing every millennium"),
        "zero_crossings": variable("millennium", fits.zero_crossing, "Where the fitted anomaly changes sign", along),
        "site_counts": variable("millennium", fits["points"], "Sites in the regression"),
        "slope": fitted(
            line.slope,
            f"Change in {symbol} gradient",
            units,
            f"The slope of the anomalies on {settings.against}.",
        ),
        "p": fitted(line.p, "p", "1", "The chance of so steep a slope if the gradient were today's."),
        "zero_crossing": fitted(fits.zero_crossing[now], "Zero crossing", along, "Where the fitted change is zero."),
        "sites_now": count(
            line.points, "Sites", "With samples in both this millennium and the last thousand years.", **when
        ),
        **significant_counts(experiment, fits["p"]),
        "significant_ages": text((), describe_ages(significant), "When the gradient differs from today's"),
    }
    for name, values in zip(("line", "line_low", "line_high"), line.band(grid), strict=True):
        variables[name] = variable("along", values, "Regression and its 95% band", experiment.quantity().units)
    for group in ("high", "low"):
        part = Gradients.of(sites.positions(settings.against, group), experiment.anomalies)
        variables[f"{group}_slopes"] = variable("millennium", part["slope"], f"Slope among {group} sites", units)
        variables[f"{group}_p_values"] = variable("millennium", part["p"], f"p among {group} sites")
    if experiment.truth is not None:
        truth = Gradients.of(positions, sites.anomalies(experiment.truth, experiment.kept))["slope"]
        variables["true_slopes"] = variable("millennium", truth, "Slope of the true anomalies", units)
        variables["true_slope"] = fitted(
            truth[now], f"True change in {symbol} gradient", units, "From the simulated climate itself."
        )
    return variables, {"along": variable("along", grid, settings.against.capitalize(), along)}


@drafted(AT_ONCE)
def run(experiment: Experiment) -> xr.Dataset:
    """Reconstruct every fossil sample, and test how the gradient differed from today's (Fig. 5, Table 4)."""
    settings = experiment.settings
    title, symbol, units = experiment.quantity()
    variables = {
        "estimate": variable("sample", experiment.estimates, title, units),
        **flags.flag_variables(experiment),
        "samples": count(len(experiment.fossil), "Samples", "Fossil samples that pass the dating filter."),
        "samples_kept": count(
            experiment.kept.sum(), "Samples with an estimate", "Those with usable taxa and a possible α."
        ),
        "sites": count(len(experiment.sites.names), "Fossil sites", "A site may have several cores."),
        "training_samples": count(
            len(experiment.training), "Samples", "Modern samples of known climate.", **modern_scope(experiment)
        ),
        "mean_estimate": number(mean_over(experiment.estimates), f"Mean {symbol}", units, "Over all fossil samples."),
    }
    coordinates, table = fossil_coordinates(experiment), f"estimate {flags.COLUMNS}"
    notes: list[str] = []
    placed = np.isfinite(experiment.sites.positions(settings.against, "all") + experiment.anomalies[1:])
    if placed.sum(axis=1).max() >= 3:
        gradients, grid = _gradients(experiment)
        counts, notes = _sample_counts(experiment, settings.elevations)
        variables |= _anomalies(experiment) | _composite(experiment) | gradients | counts
        variables["used"] = flag("sample", _used(experiment, settings.elevations), "Enters the anomalies")
        table += " used"
        coordinates |= MILLENNIA | site_coordinates(experiment) | grid
    result = finish(experiment, variables, coordinates, table, notes=notes, caveats=flags.flag_caveats(experiment))
    return result.assign_attrs(site_group=site_group(settings))


@drafted(AT_ONCE)
def transect(experiment: Experiment) -> xr.Dataset:
    """Each site's anomalies by millennium, from west to east (Fig. 3)."""
    settings = experiment.settings
    require_anomalies(experiment)
    (_, symbol, units), lon = experiment.quantity(), experiment.sites.lon
    variables, notes = _sample_counts(experiment, "all")
    variables |= _anomalies(experiment)
    when = millennium_scope(experiment, elevations="all")
    for side, among in (("west", lon <= middle(lon)), ("east", lon > middle(lon))):
        change = mean_over(experiment.anomalies[int(settings.age), among])
        variables[f"{side}_anomaly"] = number(
            change,
            f"Change in {symbol}",
            units,
            "The mean anomaly of those sites in this millennium.",
            years=when["years"],
            place=f"{when['place']}, {side} of the median site",
            withheld=TOO_FEW_SITES,
        )
    coordinates, caveats = MILLENNIA | site_coordinates(experiment), flags.flag_caveats(experiment)
    return finish(experiment, variables, coordinates, "anomaly flagged", notes=notes, caveats=caveats)


@drafted(AT_ONCE)
def composite(experiment: Experiment) -> xr.Dataset:
    """The mean anomaly over sites beside insolation (Fig. 4), with the user's own series if any (Figs. 7-8)."""
    settings = experiment.settings
    require_anomalies(experiment)
    counts, notes = _sample_counts(experiment, settings.elevations)
    variables, coordinates = _composite(experiment) | counts, dict(MILLENNIA)
    mean, (_, symbol, units) = variables["composite"].values, experiment.quantity()
    if not np.isfinite(mean[1:]).any():
        raise InputError("No site at these elevations has anomalies. Set 'elevations' to all.")
    oldest = np.flatnonzero(np.isfinite(mean))[-1]
    largest = np.nanargmax(np.abs(mean))
    change = "The mean over sites, against the last thousand years."
    at_oldest, at_largest = (millennium_scope(experiment, AGES[index]) for index in (oldest, largest))
    variables |= {
        "oldest_age": number(AGES[oldest], "Oldest millennium", "kyr", "The first that any site reaches."),
        "oldest_anomaly": number(mean[oldest], f"Change in {symbol}", units, change, **at_oldest),
        "oldest_sites": count(
            variables["composite_sites"].values[oldest], "Sites", "Fewer cores reach further back.", **at_oldest
        ),
        "largest_age": number(AGES[largest], "Millennium of most change", "kyr", "By the mean over sites."),
        "largest_anomaly": number(mean[largest], f"Largest change in {symbol}", units, change, **at_largest),
    }
    latitude = float(mean_over(experiment.sites.lat))
    for season, months in zip(SEASONS, ("June-August", "December-February"), strict=True):
        sunshine = insolation(builtin_table("orbit"), season, latitude, 1000 * AGES)
        variables[f"{season}_insolation"] = variable("millennium", sunshine, f"{months} insolation", "W m-2")
        variables[f"{season}_change"] = variable("millennium", sunshine - sunshine[0], "Change from 0.5 ka", "W m-2")
        variables[f"{season}_correlation"] = number(
            float(correlation(mean, sunshine)),
            f"r with {season} sun",
            "1",
            f"Correlation of the composite with {months} insolation. Any two steady trends correlate.",
            withheld="It needs the sites' latitudes, and a composite that changes.",
        )
    if "overlay" in experiment.files:
        overlay = read_overlay(settings, experiment.files)[0]
        variables["overlay"] = variable(("overlay_age", "series"), overlay.to_numpy(), "Your series", units)
        coordinates["overlay_age"] = variable("overlay_age", overlay.index / 1000, "Age before 1950", "kyr")
        coordinates["series"] = text("series", overlay.columns, "Series")
    table = "composite composite_error composite_sites winter_insolation summer_insolation"
    caveats, scope = flags.flag_caveats(experiment), millennia_scope(experiment)
    result = finish(experiment, variables, coordinates, table, notes=notes, caveats=caveats, scope=scope)
    return result.assign_attrs(site_group=site_group(settings))
