"""Fossil samples one by one: their errors, their analogues, and the pollen of one core."""

import numpy as np
import xarray as xr

from core.arrays import FloatArray
from core.pollen.analyses import flags, stages
from core.pollen.analyses.dating import age_uncertainty
from core.pollen.analyses.diagram import diagram
from core.pollen.analyses.drafts import AT_ONCE, CLOSER, ROUGH
from core.pollen.analyses.experiment import Experiment, drafted
from core.pollen.analyses.local_skill import local_skill
from core.pollen.analyses.parts import (
    MEASURES,
    finish,
    fossil_coordinates,
    sample_axis,
    scheme_caveats,
    site_coordinates,
)
from core.pollen.analyses.scope import core_scope, modern_scope
from core.results import count, number, text, variable
from core.stats.averages import mean_over, middle
from core.stats.skill import correlation


def _error_parts(experiment: Experiment) -> tuple[FloatArray, float]:
    """The bootstrap's spread for each fossil sample, and the RMSEP. The first draft has neither."""
    settings = experiment.settings
    if experiment.tested == 0:
        return np.full(len(experiment.fossil), np.nan), np.nan
    rmsep = float(experiment.cross_validation.rmsep)
    given = experiment.training, experiment.recipe, experiment.fossil, settings.seed
    return experiment.resampled(
        stages.bootstrap, *given, count=settings.draws, of="bootstrap draws"
    ).spread.values, rmsep


def _estimates(experiment: Experiment, rows: np.ndarray) -> dict[str, xr.Variable]:
    (title, symbol, units), (spread, rmsep) = experiment.quantity(), _error_parts(experiment)
    missing = "It is still being computed." if np.isnan(rmsep) else "No sample has a usable taxon."
    estimates, error = experiment.estimates[rows], np.hypot(spread[rows], rmsep)
    variables = {
        "estimate": variable("sample", estimates, title, units),
        "error": variable("sample", error, "Whole prediction error: bootstrap and RMSEP in quadrature", units),
        "bootstrap_error": variable("sample", spread[rows], "Standard deviation over redrawn training sets", units),
        "low": variable("sample", estimates - error, "Estimate less one whole error", units),
        "high": variable("sample", estimates + error, "Estimate plus one whole error", units),
        "bootstrap_low": variable("sample", estimates - spread[rows], "Estimate less the bootstrap error", units),
        "bootstrap_high": variable("sample", estimates + spread[rows], "Estimate plus the bootstrap error", units),
        "analogue_estimate": variable(
            "sample", experiment.analogue_estimates[rows], "By the modern analogue technique", units
        ),
        **flags.flag_variables(experiment, rows),
        "rmsep": number(
            rmsep,
            f"RMSEP, {symbol}",
            units,
            "The typical miss at a withheld modern site.",
            withheld=missing,
            **modern_scope(experiment),
        ),
        "typical_error": number(
            middle(error),
            f"Whole error of {symbol}",
            units,
            "The median of one standard error, RMSEP included.",
            withheld=missing,
        ),
        "typical_bootstrap_error": number(
            middle(spread[rows]),
            "Bootstrap part",
            units,
            "The median error from the choice of training sites alone.",
            withheld=missing,
        ),
        "samples": count(len(rows), "Samples", "Fossil samples shown."),
        "flagged_samples": count(
            flags.unfamiliar(experiment)[rows].sum(),
            "Unfamiliar samples",
            "They lack a close modern analogue, lose over a fifth of their count, or lie far from the training set.",
        ),
    }
    if experiment.truth is not None:
        variables["truth"] = variable("sample", experiment.truth[rows], "True climate", units)
    return variables


_TABLE = f"estimate error bootstrap_error low high bootstrap_low bootstrap_high analogue_estimate {flags.COLUMNS}"


@drafted(ROUGH)
def errors(experiment: Experiment) -> xr.Dataset:
    """Every fossil sample with its whole prediction error, the bootstrap part of it, and the analogue estimate."""
    rows = np.arange(len(experiment.fossil))
    variables = _estimates(experiment, rows)
    caveats = [*flags.flag_caveats(experiment), *scheme_caveats(experiment)]
    return finish(experiment, variables, fossil_coordinates(experiment), _TABLE, caveats=caveats)


@drafted(AT_ONCE, ROUGH, CLOSER)
def one_core(experiment: Experiment) -> xr.Dataset:
    """One core's pollen diagram and zones, and its reconstruction with errors."""
    settings = experiment.settings
    original, core = experiment.original, experiment.core
    rows = np.flatnonzero(original["core"] == core)
    samples, coordinates = original.where(rows), fossil_coordinates(experiment, rows)
    axis = sample_axis(coordinates, settings.by_depth)
    drawn, names = diagram(experiment, samples, coordinates[axis])
    coordinates |= names | site_coordinates(experiment)
    caveats = [*flags.flag_caveats(experiment, rows), *scheme_caveats(experiment)]
    variables, scope = _estimates(experiment, rows) | drawn, core_scope(experiment)
    if experiment.tested is None:  # a draft tests too few of the samples near one core
        local, _, doubts = local_skill(experiment, samples, scope["place"])
        caveats += doubts
        variables |= {name: value for name, value in local.items() if value.ndim == 0}
    dated, times = age_uncertainty(experiment, variables["estimate"].values, variables["error"].values)
    table = f"{_TABLE} zone{' age_young age_old' * bool(dated)}"
    result = finish(experiment, variables | dated, coordinates | times, table, caveats=caveats, scope=scope)
    return result.assign_attrs(sample_axis=axis, core=experiment.cores[core], core_site=str(original["site"][rows[0]]))


def _named_analogues(experiment: Experiment) -> dict[str, xr.Variable]:
    """Each sample's analogues by rank, as analogues_*, and the first of them as closest_*."""
    training, (title, _, units) = experiment.training, experiment.quantity()
    rows, distance = experiment.closest.row.values, experiment.closest.distance.values
    dims, found = ("sample", "rank"), np.isfinite(distance)
    columns = {
        name: text(dims, np.where(found, training[name][rows], ""), f"Modern {name}")
        for name in ("sample", "site")
        if (training[name] != "").any()
    }
    measured = {name: (training[name], *MEASURES[name]) for name in ("lon", "lat", "elevation")}
    for name, (values, long_name, unit) in (measured | {"climate": (experiment.observed, title, units)}).items():
        if np.isfinite(values).any():
            columns[name] = variable(dims, np.where(found, values[rows], np.nan), f"{long_name} of the analogue", unit)
    return {
        **{f"closest_{name}": column[:, 0] for name, column in columns.items()},
        **{f"analogues_{name}": column for name, column in columns.items()},
        "analogues_distance": variable(dims, distance, "Squared chord distance"),
    }


def _commonest_analogues(experiment: Experiment) -> tuple[dict[str, xr.Variable], dict[str, xr.Variable]]:
    """The modern samples that serve as analogues, those that serve most often first."""
    training, closest = experiment.training, experiment.closest
    times = np.bincount(closest.row.values[np.isfinite(closest.distance.values)], minlength=len(training))
    rows = np.argsort(-times, kind="stable")[: np.count_nonzero(times)]
    title, _, units = experiment.quantity()
    variables = {
        "times_used": variable("analogue", times[rows], "Fossil samples that have it as an analogue"),
        "modern_climate": variable("analogue", experiment.observed[rows], title, units),
    }
    coordinates = {
        "analogue": text("analogue", training["sample"][rows], "Modern sample"),
        "modern_site": text("analogue", training["site"][rows], "Its site"),
    }
    for name in ("lon", "lat", "elevation"):
        coordinates[f"modern_{name}"] = variable("analogue", training[name][rows], *MEASURES[name])
    return variables, coordinates


@drafted(AT_ONCE)
def analogues(experiment: Experiment) -> xr.Dataset:
    """How familiar each fossil sample is, and what the modern analogue technique makes of it."""
    title, _, units = experiment.quantity()
    fossil, ours, theirs = experiment.fossil, experiment.estimates, experiment.analogue_estimates
    raised, named = flags.raised(experiment), _named_analogues(experiment)
    commonest, places = _commonest_analogues(experiment)
    variables = {
        "estimate": variable("sample", ours, title, units),
        "analogue_estimate": variable("sample", theirs, "By the modern analogue technique", units),
        **named,
        **commonest,
        **flags.flag_variables(experiment),
        "poor_limit": number(
            experiment.closest.limit,
            "Limit of a close analogue",
            "1",
            "The 5th percentile of distances between modern samples.",
            **modern_scope(experiment),
        ),
        "poor_share": number(
            100 * raised["poor_analogue"][fossil.counted].mean(),
            "No close analogue",
            "percent",
            "Of the fossil samples that hold any training taxon.",
        ),
        "large_loss_samples": count(
            raised["large_loss"].sum(), "Samples over 20% unmatched", "Samples with that much in unmatched taxa."
        ),
        "agreement": number(
            float(correlation(ours, theirs)),
            "r with analogues",
            "1",
            "Between the two methods, over the fossil samples.",
            withheld="The estimates of one method do not vary.",
        ),
        "disagreement": number(
            np.sqrt(mean_over((ours - theirs) ** 2)),
            "Typical difference",
            units,
            "Root mean square, between the two methods.",
        ),
    }
    table = " ".join(["estimate analogue_estimate", *(name for name in named if "closest" in name), flags.COLUMNS])
    ranks = {"rank": variable("rank", np.arange(experiment.closest.sizes["rank"]) + 1, "1 is the closest")}
    coordinates = fossil_coordinates(experiment) | places | ranks
    return finish(experiment, variables, coordinates, table, caveats=flags.flag_caveats(experiment))
