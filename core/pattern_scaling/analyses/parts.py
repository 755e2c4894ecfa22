"""From one answer a model to a result: means, the spread between models, and labels."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from core.arrays import FloatArray, IntArray
from core.files import Files
from core.pattern_scaling.analyses.experiment import Experiment
from core.pattern_scaling.data.ensemble import ModelGrid, scenario_label
from core.pattern_scaling.data.places import Place, Point
from core.pattern_scaling.methods.errors import KINDS, pattern_share
from core.pattern_scaling.methods.runs import Years
from core.pattern_scaling.methods.seasons import ANNUAL
from core.pattern_scaling.settings import change_name
from core.results import attributes, flag, number, variable
from core.stats.averages import mean_and_spread, weighted_mean, within

SIGN_AGREEMENT = 0.8
ONE_MODEL = "It needs at least two models."
MEANINGS = {
    "pattern": "The error from borrowing another scenario's pattern.",
    "timeseries": "The error left when the target predicts itself, as places do not keep step with the globe.",
    "total": "Emulation minus climate model. Less than the sum of its two parts, which partly cancel.",
}


def years_name(span: Years) -> str:
    return str(span[0]) if span[0] == span[1] else f"{span[0]}–{span[1]}"


class Scope(NamedTuple):
    """The place and the years that a number covers."""

    place: str
    years: str

    def __str__(self) -> str:
        return f"{self.place}, {self.years}"

    def number(self, value: Any, name: str, units: str, help: str, withheld: str = "") -> xr.Variable:
        return number(value, name, units, help, years=self.years, place=self.place, withheld=withheld)


def scope(place: str, span: Years, season: str = ANNUAL) -> Scope:
    return Scope(place, f"{season} " * (season != ANNUAL) + years_name(span))


def on_shared_years(span: Years, years: IntArray, series: FloatArray) -> FloatArray:
    return series[..., within(years, span)]


def year_coordinate(span: Years) -> dict[str, xr.Variable]:
    return {"year": xr.Variable("year", np.arange(span[0], span[1] + 1), {"long_name": "Year"})}


def mapped(name: str, by_model: Any, long_name: str, units: str, dims: tuple[str, ...] = ()) -> dict[str, xr.Variable]:
    """A multi-model map, its spread, and where the models agree.

    For temperature that is where the mean exceeds the spread, which is the paper's stippling. For precipitation it is
    where four fifths of them have the mean's sign, as in the IPCC's maps.
    """
    mean, spread = mean_and_spread(by_model)
    dims = (*dims, "cell")
    agreed = np.abs(mean) > np.maximum(spread, 1e-5)  # rounding errors agree on nothing
    meaning = "the mean exceeds the standard deviation between models"
    if units.startswith(("percent", "mm")):
        agreed = (np.mean(np.asarray(by_model) * np.sign(mean) > 1e-5, axis=0) >= SIGN_AGREEMENT) & np.isfinite(spread)
        meaning = f"{SIGN_AGREEMENT:.0%} of the models agree on the sign"
    return {
        name: variable(dims, mean.astype(np.float32), long_name, units),
        f"{name}_spread": variable(dims, spread.astype(np.float32), "Standard deviation between models", units),
        f"{name}_agreed": flag(dims, agreed, f"1 where {meaning}"),
    }


def agreeing_area(
    maps: Mapping[str, xr.Variable],
    name: str,
    area: FloatArray,
    covering: Scope,
    title: str = "Area of agreement",
    withheld: str = ONE_MODEL,
) -> xr.Variable:
    agreed = np.where(np.isfinite(maps[f"{name}_spread"].values), maps[f"{name}_agreed"].values, np.nan)
    meaning = f"The share of the area {maps[f'{name}_agreed'].attrs['long_name'].removeprefix('1 ')}."
    return covering.number(100 * weighted_mean(agreed, area), title, "percent", meaning, withheld)


def error_numbers(errors: FloatArray, covering: Scope, units: str = "K") -> dict[str, xr.Variable]:
    """From the sizes of the three errors, in the order of KINDS."""
    withheld = "There is no error to split." if np.isfinite(errors).all() else "The published slopes have no time axis."
    numbers = {
        f"{kind}_error": covering.number(size, title, units, f"{MEANINGS[kind]} Its mean size.", withheld)
        for (kind, title), size in zip(KINDS.items(), errors, strict=True)
    }
    meaning = "The pattern error as a share of the pattern and time-series errors added together."
    share = pattern_share(errors[0], errors[1])
    return numbers | {"pattern_share": covering.number(share, "Pattern share", "percent", meaning, withheld)}


def name_models(models: Sequence[str]) -> str:
    return models[0] if len(models) == 1 else f"mean of {len(models)} models"


def place_name(place: Place, grids: Sequence[ModelGrid], land_only: bool, regional: bool) -> str:
    """What the data really covers of a place."""
    name, part = place.covered(grids), ""
    if not isinstance(place, Point):
        on_land = grids[0].land[place.weights(grids[0]) > 0] if land_only else np.zeros(0, bool)
        part = ", land" * (0 < sum(on_land) < len(on_land)) + ", as far as in the files" * regional
    return name[0].upper() + name[1:] + part


def place_caveats(place: Place, grids: Sequence[ModelGrid]) -> list[str]:
    if not any(grid.regions for grid in grids) or place.covered(grids) == place.title:
        return []
    return [f"This data has only means of whole regions, so these are not the values of {place.title} itself."]


def _shorter_runs(experiment: Experiment, scenario: str) -> list[str]:
    spans = {model: experiment.ensemble.spans[model, scenario] for model in experiment.peers}
    if len(set(spans.values())) == 1:
        return []
    shortest = min(spans, key=lambda model: spans[model][1] - spans[model][0])
    return [
        f"Only {years_name(experiment.span(scenario))} is used, the years of {scenario_label(scenario)} that all the "
        f"models have. The shortest run is that of {shortest}."
    ]


def unused_inputs(files: Files) -> list[str]:
    """For the analyses other than the projection."""
    unused = [name for name in ("paths", "points", "emulator") if name in files]
    return [f"Only the projection uses your file for '{name}'." for name in unused]


def describe(
    experiment: Experiment,
    scenario: str,
    table: str,
    notes: Sequence[str] = (),
    caveats: Sequence[str] = (),
    **others: Any,
) -> dict[str, Any]:
    """The attributes that every result carries."""
    shared = {"models": name_models(experiment.models), "baseline": years_name(experiment.baseline(scenario))}
    change = change_name(experiment.settings.quantity, experiment.settings.season)
    caveats = [*caveats, *_shorter_runs(experiment, scenario)]
    return attributes(
        table,
        [*experiment.notes, *notes, *unused_inputs(experiment.files)],
        caveats,
        **shared | {"area": experiment.area_name, "change": change} | others,
    )
