"""Pieces that several results share."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from core.data.wording import counted
from core.errors import InputError
from core.pollen.analyses.experiment import Experiment
from core.pollen.analyses.flags import flag_coordinate
from core.pollen.analyses.scope import Scope, fossil_scope, modern_scope
from core.pollen.methods.assemblages import Assemblages
from core.pollen.methods.millennia import AGES
from core.pollen.methods.resampling import MOST_SITE_FITS
from core.pollen.methods.transfer import METHODS
from core.results import attributes, text, variable, with_scope

MEASURES = {
    "lon": ("Longitude", "degrees_east"),
    "lat": ("Latitude", "degrees_north"),
    "elevation": ("Elevation", "m"),
    "depth": ("Depth, in the source's unit", "1"),
    "age": ("Age before 1950", "year"),
    "radiocarbon_age": ("Uncalibrated radiocarbon age before 1950", "year"),
}
MILLENNIA = {"millennium": variable("millennium", AGES, "Middle of the millennium, before 1950", "kyr")}


def sample_coordinates(samples: Assemblages, *names: str, rows: Any = slice(None)) -> dict[str, xr.Variable]:
    """The samples' names, and those of `names` that are known."""
    coordinates = {"sample": text("sample", samples["sample"][rows], "Sample")}
    for name in names:
        if name not in MEASURES:
            coordinates[name] = text("sample", samples[name][rows], name.capitalize())
        elif np.isfinite(samples[name][rows]).any():
            coordinates[name] = variable("sample", samples[name][rows], *MEASURES[name])
    return coordinates


def site_coordinates(experiment: Experiment) -> dict[str, xr.Variable]:
    sites = experiment.sites
    places = {
        f"site_{name}": variable("site", getattr(sites, name), *MEASURES[name]) for name in ("lon", "lat", "elevation")
    }
    return {"site": text("site", sites.names, "Site")} | places


def fossil_coordinates(experiment: Experiment, rows: Any = slice(None)) -> dict[str, xr.Variable]:
    """What names, places and flags a fossil sample in any table."""
    coordinates = sample_coordinates(experiment.fossil, "core", "depth", "age", "radiocarbon_age", rows=rows)
    if "depth" in coordinates and (unit := experiment.depth_unit):
        coordinates["depth"] = variable("sample", coordinates["depth"].values, "Depth", unit)
    if sample_axis(coordinates) == "order":
        coordinates["order"] = variable("sample", np.arange(coordinates["sample"].size) + 1, "Position in the file")
    return coordinates | flag_coordinate(experiment, rows)


def sample_axis(coordinates: dict[str, xr.Variable], by_depth: bool = False) -> str:
    """The coordinate to draw fossil samples along: the first that every one of them has."""
    axes = [*["depth"] * by_depth, "age", "radiocarbon_age", "depth"]
    whole = (name for name in axes if name in coordinates and np.isfinite(coordinates[name].values).all())
    return next(whole, "order")


def require_anomalies(experiment: Experiment, located: bool = False) -> None:
    if not np.isfinite(experiment.anomalies[1:]).any():
        raise InputError(
            "This compares each millennium with the last thousand years, so it needs a core with ages (years BP) "
            "both under and over 1000. The view 'One core' needs no ages."
        )
    if located and not np.isfinite(experiment.sites.positions(experiment.settings.against, "all")).any():
        raise InputError(f"This needs the cores' {experiment.settings.against}, as a column of the fossil table.")


def scheme_caveats(experiment: Experiment) -> list[str]:
    if experiment.scheme.name != "k-fold" or experiment.settings.scheme:
        return []
    return [
        f"With over {MOST_SITE_FITS:,} training samples, cross-validation uses random folds. They do not withhold a "
        "site's neighbours, so its errors may be too small."
    ]


def _component_remarks(experiment: Experiment) -> tuple[list[str], list[str]]:
    """Notes and caveats on a number of components that cross-validation chose."""
    if not experiment.validates_components or experiment.is_provisional:
        return [], []
    if justified := int(experiment.cross_validation.justified_components):
        return [f"The fit has {counted(justified, 'component')}, the number that cross-validation supports."], []
    return [], [f"In cross-validation this training set predicts {experiment.variable} no better than its mean does."]


def finish(
    experiment: Experiment,
    variables: dict[str, Any],
    coordinates: dict[str, Any],
    table: str,
    fossil: bool = True,
    notes: Sequence[str] = (),
    caveats: Sequence[str] = (),
    components: bool = True,
    scope: Scope | None = None,
) -> xr.Dataset:
    """A result that says what was reconstructed and how. `estimate` is renamed after the reconstructed variable.

    `fossil` and `components` say whether the result depends on the fossil samples and on the number of components.
    `scope` is for the numbers that have none of their own; by default, all the fossil or all the training samples.
    """
    as_typed = experiment.settings.variable if experiment.own_training else None
    name = re.sub(r"\W+", "_", as_typed or experiment.variable).strip("_") or "estimate"
    if name in {*variables, *coordinates} - {"estimate"}:
        name += "_estimate"
    attrs: dict[str, Any] = {
        "variable": name,
        "quantity": experiment.quantity().title,
        "symbol": experiment.quantity().symbol,
        "quantity_units": experiment.quantity().units,
        "method": METHODS[experiment.settings.method],
    }
    if components:
        attrs["components"] = experiment.recipe.components
        more_notes, more_caveats = _component_remarks(experiment)
        notes, caveats = [*notes, *more_notes], [*more_caveats, *caveats]
    if "flags" in coordinates:
        attrs["sample_axis"] = axis = sample_axis(coordinates)
        if axis != "age" and "age" in coordinates:
            dated, along = np.isfinite(coordinates["age"].values), axis.replace("_", " ")
            notes = [*notes, f"Only {dated.sum()} of {dated.size} samples have an age, so all are drawn by {along}."]
    if experiment.draft and experiment.is_provisional:
        caveats = [experiment.draft.caveat, *caveats]
    table = " ".join(name if part == "estimate" else part for part in table.split())
    attrs |= attributes(table, [*experiment.notes(fossil), *notes], caveats)
    named = {name if key == "estimate" else key: value for key, value in variables.items()}
    scope = scope or (fossil_scope if fossil else modern_scope)(experiment)
    return with_scope(xr.Dataset(named, coordinates, attrs), **scope)
