"""The years and the place that a headline number covers, in words."""

from typing import Any, TypedDict

import numpy as np

from core.data.wording import counted
from core.pollen.analyses.experiment import Experiment
from core.pollen.analyses.subsets import is_limited
from core.pollen.methods.assemblages import Assemblages
from core.pollen.methods.millennia import AGES
from core.pollen.settings import ELEVATIONS

MODERN = "modern"


class Scope(TypedDict):
    years: str
    place: str


def _span(oldest: float, youngest: float, unit: str = "ka") -> str:
    """
    >>> _span(11.96, -0.06), _span(6.5, 6.5), _span(0.152, -0.06)
    ('12 to 0 ka', 'at 6.5 ka', '0.15 to −0.06 ka')
    """
    ends = (round(oldest, 1), round(max(youngest, 0), 1)) if oldest >= 1 else (round(oldest, 2), round(youngest, 2))
    first, last = (f"{age:zg}".replace("-", "−") for age in ends)
    return f"at {first} {unit}" if first == last else f"{first} to {last} {unit}"


def _ages(samples: Assemblages, rows: Any = slice(None)) -> str:
    for name, unit in (("age", "ka"), ("radiocarbon_age", "¹⁴C ka")):
        ages = samples[name][rows] / 1000
        if np.isfinite(ages).any():
            return _span(np.nanmax(ages), np.nanmin(ages), unit) + " and undated" * bool(np.isnan(ages).any())
    return "undated"


def _region(experiment: Experiment, elevations: str = "all") -> str:
    names = experiment.sites.names
    own = str(names[0]) if len(names) == 1 else f"your {counted(len(names), 'site')}"
    region = {"iberia": "Iberia", "simulated": "simulated sites"}.get(experiment.settings.data, own)
    return region if elevations == "all" else f"{region} {ELEVATIONS[elevations].lower()}"


def modern_scope(experiment: Experiment) -> Scope:
    return Scope(years=MODERN, place=f"{'limited' if is_limited(experiment.settings) else 'whole'} training set")


def fossil_scope(experiment: Experiment) -> Scope:
    return Scope(years=_ages(experiment.fossil), place=_region(experiment))


def core_scope(experiment: Experiment) -> Scope:
    """A site's only core goes by the site's name, since its own is often a code."""
    fossil = experiment.fossil
    rows = fossil["core"] == experiment.core
    site = str(fossil["site"][rows][0])
    alone = (rows == (fossil["site"] == site)).all()
    return Scope(years=_ages(fossil, rows), place=site if alone else experiment.cores[experiment.core])


def millennium_scope(experiment: Experiment, age: float | None = None, elevations: str | None = None) -> Scope:
    """By default, the chosen millennium and the chosen sites."""
    settings = experiment.settings
    return Scope(years=f"at {age or settings.age:g} ka", place=_region(experiment, elevations or settings.elevations))


def millennia_scope(experiment: Experiment, elevations: str | None = None) -> Scope:
    """All the millennia in which those sites have anomalies."""
    elevations = elevations or experiment.settings.elevations
    reached = AGES[np.isfinite(experiment.anomalies[:, experiment.sites.among(elevations)]).any(axis=1)]
    return Scope(years=_span(reached.max(initial=AGES[0]) + 0.5, 0), place=_region(experiment, elevations))
