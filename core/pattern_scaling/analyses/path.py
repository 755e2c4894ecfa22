"""The regional warming that a drawn path of global warming implies."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from core.arrays import FloatArray, IntArray
from core.errors import InputError
from core.files import Files
from core.pattern_scaling.analyses.experiment import area_name, chosen_years, only_temperature
from core.pattern_scaling.analyses.fits import Fits, SimilarScenario, fits_from_runs, similar_scenario
from core.pattern_scaling.analyses.parts import (
    ONE_MODEL,
    name_models,
    place_caveats,
    place_name,
    scope,
    year_coordinate,
    years_name,
)
from core.pattern_scaling.data.pathways import drawn_pathway
from core.pattern_scaling.data.places import find_place
from core.pattern_scaling.methods.runs import Years, rows_of
from core.pattern_scaling.settings import DRAWN, Settings
from core.results import analysis, attributes, variable
from core.stats.averages import mean_and_spread, within

SINCE, UNSEEN = "since 1850–1900", "when the most similar scenario is emulated from the others"


class BorrowedError(NamedTuple):
    years: Years  # the part of the period that the similar scenario covers
    size: float = np.nan
    withheld: str = ""  # why there is no size

    def number(self, place: str, season: str, units: str, help: str) -> xr.Variable:
        return scope(place, self.years, season).number(self.size, "Emulation error", units, help, self.withheld)


def borrowed_error(fits: Fits, similar: SimilarScenario, errors: FloatArray, period: Years) -> BorrowedError:
    """The mean size of `errors` (model x scenario x year) in the similar scenario."""
    if similar.position is None:
        return BorrowedError(period, withheld=f"{similar.reason[0].upper()}{similar.reason[1:]}.")
    sizes = np.abs(errors[:, similar.position]).mean(axis=0)
    scored = within(fits.years, period) & np.isfinite(sizes)
    if not scored.any():
        return BorrowedError(period, withheld="The similar scenario has no values for this place and these years.")
    return BorrowedError((int(fits.years[scored][0]), period[1]), float(sizes[scored].mean()))


def scenario_variables(fits: Fits) -> tuple[dict[str, xr.Variable], dict[str, list[str] | IntArray]]:
    """The global warming that the patterns were fitted on, with its coordinates."""
    warming = variable(("scenario", "run_year"), fits.stacked("warming").mean(axis=0), f"Global warming {SINCE}", "K")
    return {"scenario_warming": warming}, {"scenario": list(fits.scenarios), "run_year": fits.years}


@analysis
def warming_path(settings: Settings, files: Files) -> xr.Dataset:
    """Local warming since 1850-1900 along `path`, from each model's pattern over all its future scenarios.

    The error quoted is that of the scenario most like the path, when it is left out of the fit. A path that is unlike
    all of them gets none. `projection` takes more kinds of path and place, and adds ranges.
    """
    only_temperature(settings, "warming-path")
    for name, given in (
        ("paths", "paths" in files),
        ("points", "points" in files),
        ("pathway", settings.pathway not in (None, DRAWN)),
    ):
        if given:
            raise InputError(f"The analysis warming-path would leave your '{name}' unused. Choose the projection.")
    place, pathway = find_place(settings.place), drawn_pathway(settings.path)
    fits, years, warming = fits_from_runs(settings, files, (place,), True), pathway.years, pathway.paths[0]
    period = chosen_years(settings.period, pathway.span, "the path")
    similar = similar_scenario(fits, years, warming, period[1])
    here = borrowed_error(fits, similar, fits.stacked("errors")[..., 0], period)
    everywhere = borrowed_error(fits, similar, fits.stacked("map_errors"), period)

    rows, last = rows_of(years, period), period[1] - years[0]
    lines, maps = fits.stacked("lines"), fits.stacked("map_lines")
    local, spread = mean_and_spread(lines[:, 0] + lines[:, 1] * warming)
    final, final_spread = mean_and_spread(maps[:, 0] + maps[:, 1] * warming[last])
    margin = np.where(within(years, here.years), here.size, np.nan)
    name, area = (
        place_name(place, fits.grids, settings.land_only, fits.regional),
        area_name(settings.land_only, fits.regional),
    )
    at_end = scope(name, (period[1], period[1]), settings.season)
    variables, scenarios = scenario_variables(fits)
    variables |= {
        "global_warming": variable("year", warming, f"Global warming {SINCE}", "K"),
        "local_warming": variable("year", local, f"Local warming {SINCE}", "K"),
        "local_warming_spread": variable("year", spread, "Standard deviation between models", "K"),
        "emulation_error": variable("year", margin, f"Mean size of the place's error {UNSEEN}", "K"),
        "final_map": variable("cell", final.astype(np.float32), f"Warming in {period[1]} {SINCE}", "K"),
        "final_map_spread": variable("cell", final_spread.astype(np.float32), "Standard deviation between models", "K"),
        "highest_local": scope(name, period, settings.season).number(
            local[rows].max(), "Highest warming", "K", f"The most that the place warms {SINCE}."
        ),
        "final_local": at_end.number(local[last], "Warming", "K", f"The models' mean, {SINCE}."),
        "final_spread": at_end.number(spread[last], "Spread", "K", "The models' standard deviation.", ONE_MODEL),
        "local_error": here.number(name, settings.season, "K", f"The mean size of the error {UNSEEN}."),
        "total_error": everywhere.number(area, settings.season, "K", f"The area mean of the error's size {UNSEEN}."),
        "distance": scope("globe", similar.years or period).number(
            similar.distance, "Distance", "K", "The root-mean-square gap to the most similar scenario.", here.withheld
        ),
    }
    attrs = attributes(
        "global_warming local_warming local_warming_spread emulation_error",
        fits.notes,
        [f"No emulation error can be given: {similar.reason}."] * bool(similar.reason)
        + place_caveats(place, fits.grids),
        models=name_models(list(fits.by_model)),
        baseline="1850–1900",
        similar_scenario=similar.label,
        place=name,
        years=years_name(period),
    )
    return xr.Dataset(variables, fits.grid.coordinates() | year_coordinate(pathway.span) | scenarios, attrs)
