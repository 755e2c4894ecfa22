"""The one shape that all data takes: models, each with a grid or regions, and a run for each scenario."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import xarray as xr

from core.arrays import BoolArray, FloatArray, IntArray
from core.data.builtin import builtin_dataset
from core.data.geography import is_land, region_at
from core.pattern_scaling.methods.runs import PooledRun
from core.results import variable
from core.runtime.cache import stage
from core.stats.sphere import EARTH_RADIUS_KM, nearest_cell, unit_vectors

HISTORICAL = "historical"
PREINDUSTRIAL = (1850, 1900)
GLOBAL_GRID = 0.98  # the share of the globe from which a grid has no edge


@dataclass(frozen=True, eq=False)
class ModelGrid:
    """Cells in any arrangement. A region counts as one cell, placed at its centroid."""

    lon: FloatArray
    lat: FloatArray
    area: FloatArray  # as a share of the globe
    land: BoolArray
    regions: tuple[str, ...] = ()

    @classmethod
    def of_cells(cls, lon: FloatArray, lat: FloatArray, area: FloatArray | None = None) -> "ModelGrid":
        """Without `area`, the cells are taken to cover the globe, evenly spaced in longitude and latitude."""
        if area is None:
            area = np.cos(np.radians(lat)) / np.cos(np.radians(lat)).sum()
        return cls(lon, lat, area, is_land(lon, lat))

    @classmethod
    def regular(cls, lon: FloatArray, lat: FloatArray) -> "ModelGrid":
        return cls.of_cells(np.tile(lon, len(lat)), np.repeat(lat, len(lon)))

    def __len__(self) -> int:
        return len(self.area)

    def weights(self, land_only: bool) -> FloatArray:
        return self.area * self.land if land_only else self.area

    def matches(self, other: "ModelGrid") -> bool:
        return self is other or (
            len(self) == len(other)
            and np.allclose(unit_vectors(self.lon, self.lat), unit_vectors(other.lon, other.lat), atol=1e-4)
        )

    @cached_property
    def _global_axes(self) -> tuple[FloatArray, FloatArray, IntArray] | None:
        """For a regular grid of the globe: its longitudes, its latitudes, and the cell at each latitude x longitude."""
        (lons, columns), (lats, rows) = (np.unique(axis, return_inverse=True) for axis in (self.lon % 360, self.lat))
        if len(lons) * len(lats) != len(self) or self.area.sum() < GLOBAL_GRID:
            return None
        return lons, lats, np.lexsort((columns, rows)).reshape(len(lats), len(lons))

    def locate(self, lon: FloatArray, lat: FloatArray) -> tuple[IntArray, BoolArray]:
        """For each position, the nearest cell, and whether the position lies on this grid at all."""
        if self.regions:
            return region_at(lon, lat), np.ones(len(lon), bool)
        if self._global_axes:
            return _nearest_on_axes(*self._global_axes, lon, lat), np.ones(len(lon), bool)
        nearest, distance = nearest_cell(self.lon, self.lat, lon, lat)
        inside = distance <= 2 * EARTH_RADIUS_KM * np.sqrt(4 * np.pi * self.area.max())
        if self.area.sum() < GLOBAL_GRID:
            # Mirrored in its cell's centre, a position beyond the edge falls in another cell. Taking only part of the
            # step allows for cells that are not symmetric.
            east, north = (lon - self.lon[nearest] + 180) % 360 - 180, lat - self.lat[nearest]
            mirrored = self.lon[nearest] - 0.7 * east, self.lat[nearest] - 0.7 * north
            inside &= nearest_cell(self.lon, self.lat, *mirrored)[0] == nearest
        return nearest, inside

    def sample(self, values: FloatArray, onto: "ModelGrid") -> FloatArray:
        """`values` (..., cell) at the cells of another grid, by nearest neighbour."""
        if self.matches(onto):
            return values
        nearest, inside = self.locate(onto.lon, onto.lat)
        return np.where(inside, values[..., nearest], np.nan)

    def coordinates(self) -> dict[str, xr.Variable]:
        named = {"region": xr.Variable("cell", np.array(self.regions))} if self.regions else {}
        return named | {
            "lon": variable("cell", self.lon, "Longitude", "degrees_east"),
            "lat": variable("cell", self.lat, "Latitude", "degrees_north"),
        }


def _nearest_on_axes(lons: FloatArray, lats: FloatArray, cells: IntArray, lon: FloatArray, lat: FloatArray) -> IntArray:
    """What `nearest_cell` finds, without its tree: the nearest meridian, and on it the row nearest to the position."""
    around = np.concatenate([lons[-1:] - 360, lons, lons[:1] + 360])
    column = (np.searchsorted((around[1:] + around[:-1]) / 2, lon % 360) - 1) % len(lons)
    lat, apart = np.radians(lat), np.radians(lon - lons[column])
    closest = np.degrees(np.arctan2(np.sin(lat), np.cos(lat) * np.cos(apart)))
    return cells[np.searchsorted((lats[1:] + lats[:-1]) / 2, closest), column]


@stage()
def ar6_grid() -> ModelGrid:
    regions = builtin_dataset("regions")
    coarse = regions.region_index[2::4, 2::4]
    lon, lat = np.meshgrid(coarse.lon, coarse.lat)
    pulls = unit_vectors(lon, lat) * np.cos(np.radians(lat))[..., None]
    x, y, z = (np.bincount(coarse.values.ravel(), pull.ravel()) for pull in np.moveaxis(pulls, -1, 0))
    centroid = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).round(2)
    land = regions["type"].values != "Ocean"
    return ModelGrid(centroid[0], centroid[1], regions.area_share.values, land, tuple(map(str, regions.region.values)))


@dataclass(frozen=True)
class EnsembleContents:
    """What a data set holds."""

    spans: Mapping[tuple[str, str], tuple[int, int]]  # (model, scenario) -> first and last year, with no gap between
    notes: Sequence[str] = field(default=(), kw_only=True)

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(model for model, _ in self.spans))

    @property
    def scenarios(self) -> list[str]:
        return list(dict.fromkeys(scenario for _, scenario in self.spans))

    def models_with(self, scenarios: Sequence[str]) -> list[str]:
        return [model for model in self.models if all((model, scenario) in self.spans for scenario in scenarios)]


@dataclass(frozen=True)
class ModelEnsemble(EnsembleContents):
    """Contents with the means to read them. Nothing large is read until `load(model, scenario)`."""

    grids: Mapping[str, ModelGrid]
    load: Callable[[str, str], PooledRun]
    heat_uptake: Callable[[str, str], FloatArray | None] = lambda _model, _scenario: None  # W m-2, in the run's years
    has_history: Callable[[str], bool] = lambda _model: True  # whether a model's historical run can be loaded
    regional: bool = False  # whether any run covers only part of the globe


def is_historical(scenario: str) -> bool:
    return scenario.lower().startswith("hist")


def nominal_forcing(scenario: str) -> float | None:
    """The forcing of 2100, in W m-2, for which an SSP or an RCP is named.

    >>> nominal_forcing("ssp126"), nominal_forcing("rcp85"), nominal_forcing("hist-aer")
    (2.6, 8.5, None)
    """
    named = re.fullmatch(r"(?:ssp\d|rcp)(\d\d)", scenario)
    return int(named[1]) / 10 if named else None


def scenario_label(*scenarios: str) -> str:
    """
    >>> scenario_label("ssp119", "rcp45", "hist-GHG")
    'SSP1-1.9 + RCP4.5 + hist-GHG'
    """

    def spell(name: str) -> str:
        forcing = nominal_forcing(name)
        if forcing is None:
            return name
        return f"SSP{name[3]}-{forcing}" if name.startswith("ssp") else f"RCP{forcing}"

    return " + ".join(map(spell, scenarios))
