"""What any path of global warming means for any place: its range, the sources of that range, and chances."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from core.arrays import FloatArray
from core.data.wording import listed
from core.errors import SettingError
from core.files import Files
from core.pattern_scaling.analyses.experiment import chosen_years
from core.pattern_scaling.analyses.fits import (
    Fits,
    SimilarScenario,
    fits_from_file,
    fits_from_published,
    fits_from_runs,
    similar_scenario,
)
from core.pattern_scaling.analyses.parts import (
    mapped,
    name_models,
    place_caveats,
    place_name,
    scope,
    year_coordinate,
)
from core.pattern_scaling.analyses.path import SINCE, UNSEEN, borrowed_error, scenario_variables
from core.pattern_scaling.data import published
from core.pattern_scaling.data.pathways import chosen_pathways
from core.pattern_scaling.data.places import Place, Region, find_places, resolution
from core.pattern_scaling.data.points import read_points
from core.pattern_scaling.methods.precipitation import DESERT_MM, percent_of
from core.pattern_scaling.methods.projection import (
    RANGE,
    SOURCES,
    Pathway,
    Responses,
    range_and_chance,
    realisations,
    split_by_source,
)
from core.pattern_scaling.methods.runs import Years, rows_of
from core.pattern_scaling.methods.seasons import ANNUAL
from core.pattern_scaling.settings import ALL_MODELS, THRESHOLDS, Settings, change_name, units_of
from core.results import analysis, attributes, text, variable
from core.stats.smoothing import lowess

LEVELS = (1.5, 2.0, 3.0, 4.0)
MOST_RANGES = 2500  # pathways times places
ERROR_SMOOTHING_YEARS = 31


def uses_published(settings: Settings, places: Sequence[Place]) -> bool:
    """Whether the published slopes serve: they resolve what regions cannot, and the regions have no rain."""
    if settings.data != "atlas" or settings.resolution != "finest":
        return settings.data == "peeps"
    finer = settings.quantity == "precipitation" or not all(isinstance(place, Region) for place in places)
    return finer and settings.season == ANNUAL and settings.model in (ALL_MODELS, *published.models())


def _fits(settings: Settings, files: Files, places: tuple[Place, ...]) -> Fits:
    if "emulator" in files:
        return fits_from_file(settings, files, places)
    return (
        fits_from_published(settings, places)
        if uses_published(settings, places)
        else fits_from_runs(settings, files, places)
    )


def _responses(
    lines: FloatArray, weather: FloatArray | float, quantity: str, units: str
) -> tuple[Responses, FloatArray]:
    """In the units that are shown, with the factor (model x place) that gives those from K or mm a day."""
    intercept, slope, climate = lines.swapaxes(0, 1)
    scale = percent_of(climate) if units == "percent" else np.ones_like(climate)
    floor = -np.maximum(climate, 0) if quantity == "precipitation" else np.full_like(climate, -np.inf)
    return Responses(intercept * scale, slope * scale, weather * scale, floor * scale), scale


class _Projection:
    """The parts of the result. `pathway` and `shown` are the pathway and the place of the headline numbers."""

    def __init__(self, settings: Settings, fits: Fits, places: Sequence[Place], pathways: Sequence[Pathway]) -> None:
        self.settings, self.fits, self.places, self.pathways, self.pathway = (
            settings,
            fits,
            places,
            pathways,
            pathways[0],
        )
        self.units = units_of(fits.quantity, settings.precipitation_units)
        self.change = change_name(fits.quantity, fits.season)
        self.what = f"{self.change[0].upper()}{self.change[1:]} {SINCE}"
        self.threshold = THRESHOLDS[self.units] if settings.threshold is None else settings.threshold
        side, unit = "over" if self.threshold >= 0 else "under", {"percent": "%", "K": " K"}.get(self.units, " mm/day")
        self.passing = f"{side} {self.threshold:g}{unit}".replace("-", "−")
        self.period = chosen_years(settings.period, self.pathway.span, "the path")
        self.span: Years = min(one.span[0] for one in pathways), max(one.span[1] for one in pathways)
        self.years = np.arange(self.span[0], self.span[1] + 1)

        self.weather = [fit.variability for fit in fits.by_model.values() if fit.variability]
        deviations = np.sqrt([variability.variance for variability in self.weather]) if self.weather else 0
        self.responses, self.scale = _responses(fits.stacked("lines"), deviations, fits.quantity, self.units)
        self.errors = fits.stacked("errors") * self.scale[:, None, None]
        tested_to = fits.years[-1] if len(fits.years) else 0
        self.similar = [similar_scenario(fits, p.years, p.median, np.clip(tested_to, *p.span)) for p in pathways]
        self.names = [place_name(place, fits.grids, settings.land_only, fits.regional) for place in places]
        self.final = self.responses.mean_forced(self.pathway.median[self.period[1] - self.pathway.span[0]])
        if np.isnan(self.final).all():
            if not np.isfinite(fits.stacked("lines")).all(axis=(0, 1)).any():
                raise SettingError("place", "this data has values at none of these places.")
            problem = f"{self.names[0]} gets under {DESERT_MM} mm a day in some model, too little for a percentage."
            raise SettingError("precipitation_units", f"{problem} Choose mm.")
        self.shown = int(np.nanargmax(np.abs(self.final)))
        self.here, self.name = self.responses.at(slice(self.shown, self.shown + 1)), self.names[self.shown]

    def _deviation(self, pathway: Pathway, similar: SimilarScenario) -> FloatArray:
        """The root mean square of the similar scenario's errors over models and nearby years, or NaN."""
        deviation = np.full((len(self.places), len(pathway.years)), np.nan)
        if similar.position is not None:
            squares = lowess(np.square(self.errors[:, similar.position]).mean(axis=0).T, ERROR_SMOOTHING_YEARS)
            _, ours, theirs = np.intersect1d(pathway.years, self.fits.years, return_indices=True)
            deviation[:, ours] = np.sqrt(np.maximum(squares[:, theirs], 0))
        return deviation

    @cached_property
    def table(self) -> dict[str, xr.Variable]:
        """For every pathway, place and year."""
        columns = {
            "central": f"{self.what}: the models' mean on the median path",
            "low": f"{self.what}: 5th percentile",
            "high": f"{self.what}: 95th percentile",
            "chance": f"Chance of being {self.passing} in that year",
            "emulation_error": f"Root-mean-square error {UNSEEN}",
        }
        values = np.full((len(columns), len(self.pathways), len(self.places), len(self.years)), np.nan, np.float32)
        for index, (pathway, similar) in enumerate(zip(self.pathways, self.similar, strict=True)):
            deviation, central = self._deviation(pathway, similar), self.responses.mean_forced(pathway.median)
            ranges = range_and_chance(self.responses, pathway, np.nan_to_num(deviation), self.threshold)
            values[:, index, :, rows_of(self.years, pathway.span)] = central, *ranges, deviation
        return {
            name: variable(("pathway", "place", "year"), column, title, "percent" if name == "chance" else self.units)
            for (name, title), column in zip(columns.items(), values, strict=True)
        }

    def _shown(self, column: str) -> FloatArray:
        return self.table[column].values[0, self.shown]

    def _by_year(self, dims: tuple[str, ...], values: FloatArray, long_name: str, units: str) -> xr.Variable:
        """From the years of the headline's pathway to those of all."""
        padded = np.full((*values.shape[:-1], len(self.years)), np.nan, np.float32)
        padded[..., rows_of(self.years, self.pathway.span)] = values
        return variable((*dims, "year"), padded, long_name, units)

    def details(self) -> dict[str, xr.Variable]:
        """Of the headline's pathway and place."""
        pathway, units, local, by_year = self.pathway, self.units, f"{self.what}, {self.name}", self._by_year
        error = np.nan_to_num(self._shown("emulation_error")[rows_of(self.years, pathway.span)])
        ranges, variances = split_by_source(self.here, pathway, error[None])
        shares = 100 * variances / np.where(variances.sum(axis=0) > 1e-10, variances.sum(axis=0), np.nan)
        picked = np.eye(len(self.places), 1, -self.shown)
        weather = [
            v.averaged(picked * scale) for v, scale in zip(self.weather, self.scale[:, self.shown], strict=False)
        ]
        drawn = realisations(self.here, pathway, weather, self.settings.realisations, self.settings.weather_seed)
        low, high = pathway.quantiles(np.array(RANGE))
        final = self.responses.mean_forced(pathway.paths[:, self.period[1] - pathway.span[0]]).astype(np.float32)
        return {
            "global_warming": by_year((), pathway.median, f"Global warming {SINCE}, median", "K"),
            "global_low": by_year((), low, f"Global warming {SINCE}, 5th percentile", "K"),
            "global_high": by_year((), high, f"Global warming {SINCE}, 95th percentile", "K"),
            "local_change": variable("year", self._shown("central"), local, units),
            "local_chance": variable(
                "year", self._shown("chance"), f"Chance of being {self.passing}, {self.name}", "percent"
            ),
            "local_deviation": variable("year", self._shown("emulation_error"), f"Emulation error, {self.name}", units),
            "range_low": by_year(("source",), ranges[:, 0], "5th percentile, with the sources up to this one", units),
            "range_high": by_year(("source",), ranges[:, 1], "95th percentile, with the sources up to this one", units),
            "variance_share": by_year(("source",), shares, "Share of the variance", "percent"),
            "variance_up_to": by_year(("source",), shares.cumsum(axis=0), "Share, with earlier sources", "percent"),
            "realisations": by_year(("realisation",), drawn, f"{local}: one path and model, with weather", units),
            "by_path": by_year(("path",), self.here.mean_forced(pathway.paths)[0], f"{local}, models' mean", units),
            "final_by_path": variable(("place", "path"), final, f"{self.what}, {self.period[1]}, models' mean", units),
        }

    def maps(self) -> dict[str, xr.Variable]:
        cells = _responses(self.fits.stacked("map_lines"), 0, self.fits.quantity, self.units)[0]
        by_model = cells.forced(np.array(LEVELS, np.float32)).transpose(0, 2, 1)
        by_model[:, np.isnan(by_model).mean(axis=0) > 0.5] = np.nan  # a desert in most models
        return mapped("level_map", by_model, self.what, self.units, ("level",))

    @property
    def _tested(self) -> SimilarScenario:
        """The scenario whose error is in the headline's range, or why none is."""
        if self.similar[0].reason or np.isfinite(self._shown("emulation_error")[self.period[1] - self.span[0]]):
            return self.similar[0]
        return SimilarScenario(reason="the scenarios that could test the pattern do not reach that year")

    def numbers(self) -> dict[str, xr.Variable]:
        units, season, period = self.units, self.fits.season, self.period
        end, last = scope(self.name, (period[1], period[1]), season), period[1] - self.span[0]
        central, low, high, chance = (float(self._shown(name)[last]) for name in ("central", "low", "high", "chance"))
        highest = float(self._shown("central")[rows_of(self.years, period)].max())
        error = borrowed_error(self.fits, self._tested, self.errors[..., self.shown], period)
        return {
            "final_local": end.number(central, "Central", units, f"{self.what}: the models' mean on the median path."),
            "final_low": end.number(low, "5th percentile", units, "One outcome in twenty lies below this."),
            "final_high": end.number(high, "95th percentile", units, "One outcome in twenty lies above this."),
            "final_chance": end.number(
                chance, f"Chance of being {self.passing}", "percent", "The share of all outcomes."
            ),
            "highest_local": scope(self.name, period, season).number(
                highest, "Highest", units, "Of the central values."
            ),
            "local_error": error.number(self.name, season, units, f"Its mean size {UNSEEN}."),
        }

    def caveats(self) -> list[str]:
        """What the headline's range leaves out."""
        reason = self._tested.reason
        lacking = ["year-to-year weather"] * (not self.weather) + [f"the emulation error: {reason}"] * bool(reason)
        caveats = [f"The range leaves out {' and '.join(lacking)}."] * bool(lacking)
        caveats += ["The range leaves out the spread between models, as there is only one."] * (len(self.scale) == 1)
        return caveats + place_caveats(self.places[self.shown], self.fits.grids)

    def notes(self) -> list[str]:
        notes = [f"The patterns are those of {resolution(self.fits.grids)}.", *self.fits.notes]
        untested = [p.name for p, similar in zip(self.pathways[1:], self.similar[1:], strict=True) if similar.reason]
        if untested and np.isfinite(self.errors).any():
            notes.append(f"No scenario is like {listed(untested)}, so no emulation error is in the range.")
        if blank := [place.title for place, value in zip(self.places, self.final, strict=True) if np.isnan(value)]:
            notes.append(f"No value, for lack of data{' or of rain' * (self.units == 'percent')}: {listed(blank)}.")
        return notes

    def coordinates(self) -> dict[str, Any]:
        lon, lat = np.array([place.centre for place in self.places]).T
        labels = {
            "pathway": [pathway.name for pathway in self.pathways],
            "place": [place.title for place in self.places],
            "covers": text("place", self.names, "What the data resolves of the place"),
            "place_lon": variable("place", lon, "Longitude of the place", "degrees_east"),
            "place_lat": variable("place", lat, "Latitude of the place", "degrees_north"),
            "path": list(self.pathway.labels),
            "source": list(SOURCES),
            "level": variable("level", LEVELS, f"Global warming {SINCE}", "K"),
        }
        return self.fits.grid.coordinates() | year_coordinate(self.span) | labels


@analysis
def projection(settings: Settings, files: Files) -> xr.Dataset:
    """Change since 1850-1900 by pathway and place: a central value, a 5-95% range, and a threshold's chance.

    The headline numbers and the split by source are for the first pathway, and for the place that changes most.
    """
    places = read_points(settings, files)[0] if "points" in files else find_places(settings.place)
    pathways, notes = chosen_pathways(settings, files)
    if len(pathways) * len(places) > MOST_RANGES:
        raise SettingError("pathway", f"{len(pathways)} pathways at {len(places)} places are too many. Choose one.")
    parts = _Projection(settings, _fits(settings, files, places), places, pathways)
    if uses_published(settings, places) and (settings.data, settings.quantity) == ("atlas", "temperature"):
        notes = [*notes, "With the resolution 'data', the regions around a place are used, with weather and error."]
    variables, scenarios = scenario_variables(parts.fits)
    attrs = attributes(
        " ".join(parts.table),
        [*parts.notes(), *notes],
        parts.caveats(),
        models=name_models(list(parts.fits.by_model)),
        baseline="1850–1900",
        change=parts.change,
        similar_scenario=parts.similar[0].label,
        place_source="points" if "points" in files else "place",
        shown_place=parts.name,
        shown_pathway=parts.pathway.name,
        resolution=resolution(parts.fits.grids),
        threshold=parts.threshold,
        passing=parts.passing,
        last_year=parts.period[1],
    )
    variables |= parts.table | parts.details() | parts.maps() | parts.numbers()
    return xr.Dataset(variables, parts.coordinates() | scenarios, attrs)
