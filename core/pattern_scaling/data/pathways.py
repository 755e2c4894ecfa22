"""The global warming that a projection follows: drawn, assessed by the IPCC, or from the user's table."""

from dataclasses import replace

import numpy as np
import scipy  # loads `interpolate` on first use

from core.data.wording import listed
from core.errors import InputError, SettingError
from core.files import Files
from core.pattern_scaling.data.countries import spelling_key
from core.pattern_scaling.data.ensemble import PREINDUSTRIAL, scenario_label
from core.pattern_scaling.data.observed import (
    ASSESSED_NOTE,
    ASSESSED_SCENARIOS,
    assessed_pathway,
    observed_trend,
    warming_of,
)
from core.pattern_scaling.data.path_tables import read_paths
from core.pattern_scaling.methods.projection import Pathway
from core.pattern_scaling.methods.runs import Years, rows_of
from core.pattern_scaling.settings import DRAWN, PATH_YEARS, Settings
from core.runtime.cache import stage
from core.settings import Pairs

PRESENT = (2020, 2030)  # a path that starts by the second year is compared with the observed warming of the first
BASELINE_DOUBT_KELVIN = 0.5
MOST_KELVIN = 25


def drawn_pathway(points: Pairs) -> Pathway:
    knots = np.array(points).T
    years = np.arange(int(knots[0, 0]), int(knots[0, -1]) + 1)
    curve = scipy.interpolate.PchipInterpolator(*knots)  # never overshoots a point
    return Pathway("Your path", years, curve(years)[None], ("drawn",))


def _since_preindustrial(pathway: Pathway, stated: Years | None, file: str) -> Pathway:
    baseline, paths = stated or PREINDUSTRIAL, pathway.paths
    if pathway.span[0] <= baseline[0] and baseline[1] <= pathway.span[1]:
        own = paths if pathway.probabilities is None else pathway.median[None]
        paths = paths - own[:, rows_of(pathway.years, baseline)].mean(axis=1, keepdims=True)
    elif stated is None and pathway.span[0] <= PRESENT[1]:
        year = int(np.clip(PRESENT[0], *pathway.span))
        theirs, observed = pathway.median[year - pathway.span[0]], observed_trend(np.array([min(year, PRESENT[0])]))[0]
        if abs(theirs - observed) > BASELINE_DOUBT_KELVIN + 0.02 * max(year - PRESENT[0], 0):
            raise SettingError(
                "path_baseline",
                f"{pathway.name} in {file} is at {theirs:.2f} in {year}, where the world was {observed:.1f} K above "
                "1850–1900. State the years that it is measured from, such as 1995:2014 or 1850:1900.",
            )
    kept = rows_of(pathway.years, PATH_YEARS)
    paths = paths[:, kept] + warming_of(baseline)
    if not paths.size or np.abs(paths).max() > MOST_KELVIN:
        raise InputError(
            f"{file}: {pathway.name} should be global warming in K, in some of the years {PATH_YEARS[0]} to "
            f"{PATH_YEARS[1]}. For temperatures, give path_baseline some of the table's own years."
        )
    return replace(pathway, years=pathway.years[kept], paths=paths)


@stage("pathway", "path", "path_baseline")
def chosen_pathways(settings: Settings, files: Files) -> tuple[list[Pathway], list[str]]:
    """With notes on how they were understood."""
    own, reading = read_paths(settings, files) if "paths" in files else ([], None)
    key = None if settings.pathway is None else spelling_key(settings.pathway)
    if reading and (chosen := [pathway for pathway in own if key in (None, spelling_key(pathway.name))]):
        baseline = settings.path_baseline or PREINDUSTRIAL
        notes = [f"{reading.file}: {fact}." for fact in reading.facts[1:]]
        notes += [f"{reading.file}, left out: {line}." for line in reading.left_out]
        notes.append(
            f"The paths are taken as warming since {baseline[0]}–{baseline[1]}"
            + f", which was {warming_of(baseline):.2f} K above 1850–1900" * (baseline != PREINDUSTRIAL)
            + "."
        )
        return [_since_preindustrial(pathway, settings.path_baseline, reading.file) for pathway in chosen], notes
    unused = [f"{reading.file} is not used, as the setting pathway is {settings.pathway}."] if reading else []
    if key in (None, DRAWN):
        return [drawn_pathway(settings.path)], unused
    if key in ASSESSED_SCENARIOS:
        return [assessed_pathway(key)], [ASSESSED_NOTE, *unused]
    known = [DRAWN, *ASSESSED_SCENARIOS, *(pathway.name for pathway in own)]
    raise SettingError("pathway", f"{settings.pathway!r} is not one of {listed(known, 20)}.")


def pathway_names(own: list[Pathway]) -> dict[str, str]:
    """For a control."""
    assessed = {name: f"{scenario_label(name)}, as assessed by the IPCC" for name in ASSESSED_SCENARIOS}
    return {DRAWN: "Your drawn path"} | assessed | {pathway.name: pathway.name for pathway in own}
