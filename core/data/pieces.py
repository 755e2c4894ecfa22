"""What one file holds of a run, learnt from its coordinates and a few time steps."""

import bisect
import hashlib
import math
import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import xarray as xr

from core.arrays import FloatArray
from core.data import limits
from core.data.calendars import Steps, read_steps
from core.data.cf_attributes import attribute, bounds_of, coordinate_names
from core.data.field_values import CELSIUS, MOST_DEGREES, ValueRules, value_rules
from core.data.grids import CellGrid, Coordinates, make_grid
from core.data.netcdf_access import explained, opened
from core.data.run_names import RunName, identify
from core.data.wording import listed, quoted
from core.errors import InputError
from core.files import File

# What models and reanalyses call the variables that CMIP names on the left.
OTHER_NAMES = {
    "tas": ("air_temperature", "trefht", "t2m", "2t", "temp2", "air", "tsa", "temperature", "temp", "tas_mean"),
    "pr": ("precipitation_flux", "prect", "precip", "precipitation", "prate"),
    "tos": ("sea_surface_temperature", "sst"),
    "sos": ("sea_surface_salinity", "sss"),
}
MOST_MEMBERS = 1000
VERSIONS = "expver"  # ERA5 keeps final and provisional values along this dimension, each step in one of them
_MEMBER_AXIS = re.compile(r"member(_id)?|realization|ens(emble)?(_member)?|number|run", re.IGNORECASE)


class NoField(InputError):
    """A sound file that does not hold the field, such as one of cell areas in a folder of runs."""


@dataclass(frozen=True, eq=False)
class Piece:
    """One member in one file."""

    file: File
    run: RunName
    variable: str
    field: xr.Variable  # lazy, and as stored
    time: Hashable
    space: tuple[Hashable, ...]
    stored_chunks: Mapping[Hashable, int]
    steps: Steps
    grid: CellGrid
    rules: ValueRules
    stored_units: str
    coverage: float = 0  # the share of the globe that has values

    def step(self, index: int) -> FloatArray:
        """One step's value in each cell of the grid, in the unit of `rules`."""
        with explained(self.file):
            stored = _flat(self.field[{self.time: index}])[None, self.grid.stored_at]
        return self.rules.checked(stored, self.steps.month[[index]])[0] * self.rules.scale + self.rules.offset


def merged_versions(field: xr.Variable) -> xr.Variable:
    if VERSIONS not in field.dims:
        return field
    first, *others = (field[{VERSIONS: index}] for index in range(field.sizes[VERSIONS]))
    return reduce(xr.Variable.fillna, others, first)


def _flat(field: xr.Variable) -> FloatArray:
    return merged_versions(field).values.ravel().astype(float)


def read_pieces(file: File, wanted: str | None, grids: dict[bytes, CellGrid]) -> list[Piece]:
    """One piece for each member in the file. `grids` lets the files of one call share theirs."""
    with opened(file) as dataset:
        array, axis = _choose_variable(file, dataset, wanted)
        lon, lat = _position_of(file, dataset, array)
        time, space = axis.dims[0], tuple(dim for dim in array.dims if dim in lon.dims + lat.dims)
        if not space or time in space or not all(array.sizes[dim] for dim in space):
            raise InputError(f"{file.name}: {quoted(array.name)} has no grid of cells. Give one series as a table.")
        limits.check_limit(file, math.prod(array.shape), limits.MAX_FIELD_VALUES, "values")
        limits.check_limit(file, math.prod(array.sizes[dim] for dim in space), limits.MAX_GRID_CELLS, "grid cells")
        members = _members(file, array, (time, *space, VERSIONS))
        limits.check_limit(file, axis.size * len(members), limits.MAX_TIME_STEPS, "time steps")

        steps = read_steps(file.name, axis, bounds_of(dataset, axis), attribute(dataset, "frequency"))
        coordinates = _coordinates(file, dataset, lon, lat, space)
        key = _digest(coordinates)
        grid = grids[key] = grids.get(key) or make_grid(coordinates)
        field, middle = next(iter(members.values())), axis.size // 2
        sample = _flat(field[{time: middle}])
        variable, stored_units = _cmip_name(str(array.name)), attribute(array, "units", "unit")
        rules = value_rules(file.name, variable, array, sample, steps)
        run = identify(file.name, dataset, array)
        valid = np.isfinite(rules.checked(sample[None], steps.month[[middle]])[0])
        coverage = float(grid.area[valid[grid.stored_at]].sum())
        chunks = _stored_chunks(array, time)
        piece = Piece(file, run, variable, field, time, space, chunks, steps, grid, rules, stored_units, coverage)
        _check_ends(piece, sample)
    return [replace(piece, run=run._replace(member=label or run.member), field=own) for label, own in members.items()]


def _check_ends(piece: Piece, sample: FloatArray) -> None:
    """Refuse a file whose first or last step is in another unit than its middle. One row of the grid shows it."""
    if piece.rules.units != CELSIUS:
        return
    rows = sample.reshape(piece.field.sizes[piece.space[0]], -1)
    row = int((np.abs(rows + piece.rules.offset) < MOST_DEGREES).sum(axis=1).argmax())

    def differs(step: int) -> bool:
        return bool(piece.rules.in_other_unit(_flat(piece.field[{piece.time: step, piece.space[0]: row}])))

    count = len(piece.steps.month)
    if differs(0):
        change = bisect.bisect(range(count // 2), False, key=lambda step: not differs(step))
    elif differs(count - 1):
        change = bisect.bisect(range(count), False, lo=count // 2, key=differs)
    else:
        return
    raise piece.rules.switch(piece.steps.month[change])


def _stored_chunks(array: xr.DataArray, time: Hashable) -> dict[Hashable, int]:
    """The size of the parts that are read whole. Without chunks, a time step is taken to be stored in one place."""
    sizes = {**array.sizes, time: 1} | array.encoding.get("preferred_chunks", {})
    return sizes | {dim: max(lengths) for dim, lengths in array.variable.chunksizes.items()}


def _cmip_name(name: str) -> str:
    return next((cmip for cmip, others in OTHER_NAMES.items() if name.lower() in (cmip, *others)), name)


def _choose_variable(file: File, dataset: xr.Dataset, wanted: str | None) -> tuple[xr.DataArray, xr.DataArray]:
    """The field, and its time coordinate."""
    fields = {
        str(name): (array, axis)
        for name, array in dataset.data_vars.items()
        if array.ndim > 1
        and array.dtype.kind in "fiu"
        and not re.search(r"bnds|bounds|vertices|^time_", str(name))
        and (axis := _time_of(dataset, array)) is not None
    }
    if not fields:
        raise NoField(f"{file.name}: no variable varies in both time and space. It has {listed(dataset.variables)}.")
    for name in [wanted] if wanted else [attribute(dataset, "variable_id"), *OTHER_NAMES]:
        for found in (name, *(other for other in fields if _cmip_name(other).lower() == _cmip_name(name).lower())):
            if found in fields:
                return fields[found]
    if wanted:
        raise NoField(f"{file.name}: it has no variable {quoted(wanted)}, only {listed(fields)}.")
    if len(fields) > 1:
        raise InputError(f"{file.name}: it holds {listed(fields)}. Name the variable to use, or save it by itself.")
    return next(iter(fields.values()))


def _time_of(dataset: xr.Dataset, array: xr.DataArray) -> xr.DataArray | None:
    for name in (*array.dims, *array.coords):
        if name in array.coords and (axis := array[name]).ndim == 1:
            holds_dates = axis.dtype.kind == "M" or re.search(" since |^day as ", attribute(axis, "units"))
            if holds_dates or name in coordinate_names(dataset, array)["time"]:
                return axis
    return None


def _position_of(file: File, dataset: xr.Dataset, array: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
    names = coordinate_names(dataset, array)
    for kind, direction in {"longitude": "east", "latitude": "north"}.items():
        if not names[kind]:
            raise InputError(
                f"{file.name}: {quoted(array.name)} has no {kind}. Add a coordinate with the units degrees_{direction}."
            )
    return dataset[names["longitude"][0]], dataset[names["latitude"][0]]


def _members(file: File, array: xr.DataArray, known: tuple[Hashable, ...]) -> dict[str, xr.Variable]:
    """Each member's label and values. Any other dimension, such as height, must have one value."""
    extra = {dim: size for dim, size in array.sizes.items() if dim not in known}
    first = dict.fromkeys(extra, 0)
    long = [dim for dim, size in extra.items() if size != 1]
    if not long:
        return {"": array.variable[first]}
    axis = long[-1]
    if len(long) > 1 or not _MEMBER_AXIS.fullmatch(str(axis)) or not 0 < extra[axis] <= MOST_MEMBERS:
        axis = next((dim for dim in long if not _MEMBER_AXIS.fullmatch(str(dim))), axis)
        raise InputError(
            f"{file.name}: {quoted(array.name)} has {extra[axis]} values along {quoted(axis)} in each cell. "
            "Select one of them, and save the file again."
        )
    names = array[axis].values.astype(str).tolist() if axis in array.coords else []
    if len(set(names)) != extra[axis]:
        names = [str(index + 1) for index in range(extra[axis])]
    return {name: array.variable[first | {axis: index}] for index, name in enumerate(names)}


def _coordinates(
    file: File, dataset: xr.Dataset, lon: xr.DataArray, lat: xr.DataArray, space: tuple[Hashable, ...]
) -> Coordinates:
    regular = lon.ndim <= 1 and lat.ndim <= 1 and lon.dims != lat.dims

    def in_degrees(axis: xr.DataArray) -> tuple[np.ndarray, np.ndarray | None]:
        scale = 180 / np.pi if attribute(axis, "units").startswith("rad") else 1
        axis = axis.transpose(*space) if axis.ndim == 2 else axis
        bounds = bounds_of(dataset, axis)
        edges = None if bounds is None else np.atleast_2d(bounds.values.astype(float) * scale)
        is_whole = edges is not None and (np.abs(edges) <= 720).all()
        return np.atleast_1d(axis.values.astype(float) * scale), edges if is_whole else None

    (lons, lon_bounds), (lats, lat_bounds) = in_degrees(lon), in_degrees(lat)
    lons, lats = np.where(np.abs(lons) <= 720, lons, np.nan), np.where(np.abs(lats) <= 90.001, lats, np.nan)
    if regular:
        sound = np.isfinite(lons).all() and np.isfinite(lats).all()
    else:
        sound = lons.shape == lats.shape and np.isfinite(lons + lats).any()
    if not sound:
        raise InputError(f"{file.name}: {quoted(lon.name)} and {quoted(lat.name)} are not positions in degrees.")
    return Coordinates(lons, lats, lon_bounds, lat_bounds, regular, lon.dims == space[:1])


def _digest(coordinates: Coordinates) -> bytes:
    digest = hashlib.sha256()
    for part in vars(coordinates).values():
        digest.update(repr(np.shape(part)).encode() + (b"" if part is None else np.asarray(part).tobytes()))
    return digest.digest()
