"""What one NetCDF file holds of a run, learnt from its coordinates and a single time step."""

import hashlib
import math
import re
from dataclasses import dataclass, replace

import numpy as np

from core.data import limits
from core.data.calendars import Steps, read_steps
from core.data.chunks import Storage, read_values
from core.data.grids import Coordinates, Grid, make_grid
from core.data.netcdf_access import Dataset, Variable, as_floats, attribute, bounds_of, check_netcdf, damaged, opened
from core.data.run_names import identify
from core.data.wording import listed, quoted
from core.errors import InputError
from core.files import File

ZERO_CELSIUS = 273.15

# What models and reanalyses call the variables that CMIP names on the left.
OTHER_NAMES = {
    "tas": ("air_temperature", "trefht", "t2m", "2t", "temp2", "air", "tsa", "temperature", "temp", "tas_mean"),
    "pr": ("precipitation_flux", "prect", "precip", "precipitation", "prate"),
    "tos": ("sea_surface_temperature", "sst"),
    "sos": ("sea_surface_salinity", "sss"),
}
_KELVIN = re.compile(r"(deg(rees?)?[ _]?)?k(elvins?)?", re.IGNORECASE)
_CELSIUS = re.compile(r"(deg(rees?)?[ _.]*|°)?(c|celsius)|℃", re.IGNORECASE)
_MEMBER_AXIS = re.compile(r"member(_id)?|realization|ens(emble)?(_member)?|number|run", re.IGNORECASE)


class NoField(InputError):
    """A sound file that does not hold the field, such as one of cell areas in a folder of runs."""


@dataclass(frozen=True, eq=False)
class Piece:
    identity: tuple[str, str, str, str]  # model, scenario, member, variable
    storage: Storage
    steps: Steps
    grid: Grid
    units: str
    stored_units: str
    coverage: float  # the share of the globe that has values


def read_pieces(file: File, wanted: str | None, grids: dict[bytes, Grid]) -> list[Piece]:
    """One piece for each member in the file. `grids` lets the files of one call share theirs."""
    check_netcdf(file)
    with opened(file) as dataset:
        _check_complete(file, dataset)
        variable = _choose_variable(file, dataset, wanted)
        time = _time_of(dataset, variable)
        lon, lat = _position_of(file, dataset, variable)
        space = tuple(name for name in variable.dimensions if name in lon.dimensions + lat.dimensions)
        limits.check_limit(file, math.prod(variable.shape), limits.MAX_FIELD_VALUES, "values")
        storage = _storage(file, variable, time.dimensions[0], space)
        limits.check_limit(file, math.prod(storage.shape), limits.MAX_GRID_CELLS, "grid cells")
        members = _members(file, dataset, variable, (*time.dimensions, *space))
        limits.check_limit(file, time.size * len(members), limits.MAX_TIME_STEPS, "time steps")
        coordinates = _coordinates(file, dataset, lon, lat, space)
        time_units = attribute(time, "units") or ("year" if time.name.lower().startswith("year") else "")
        clock = as_floats(time[:]), bounds_of(dataset, time), time_units, attribute(time, "calendar")
        hint = attribute(dataset, "frequency")
        model, scenario, member = identify(file.name, dataset, variable)
        name, stored_units = _cmip_name(variable.name), attribute(variable, "units", "unit")
    steps = read_steps(file.name, *clock, hint)
    key = _digest(coordinates)
    grid = grids[key] = grids.get(key) or make_grid(coordinates)
    storage = replace(storage, fixed=next(iter(members.values())))
    middle = len(steps.month) // 2
    sample = read_values(storage, slice(middle, middle + 1), slice(None))[0, grid.stored_at]
    units, offset = _units(name, stored_units, sample[np.isfinite(sample)])
    coverage = float(grid.area[np.isfinite(sample)].sum())
    return [
        Piece(
            (model, scenario, label or member, name),
            replace(storage, fixed=fixed, offset=offset),
            steps,
            grid,
            units,
            stored_units,
            coverage,
        )
        for label, fixed in members.items()
    ]


def _check_complete(file: File, dataset: Dataset) -> None:
    """The library reads zeros from beyond the end of a classic file that was cut short."""
    if dataset.data_model.startswith("NETCDF3"):
        stored = sum(math.prod(variable.shape) * variable.dtype.itemsize for variable in dataset.variables.values())
        if stored > file.size:
            raise damaged(file)


def _cmip_name(name: str) -> str:
    return next((cmip for cmip, others in OTHER_NAMES.items() if name.lower() in (cmip, *others)), name)


def _choose_variable(file: File, dataset: Dataset, wanted: str | None) -> Variable:
    fields = {
        name: variable
        for name, variable in dataset.variables.items()
        if variable.ndim > 1
        and getattr(variable.dtype, "kind", "") in ("f", "i", "u")
        and not re.search(r"bnds|bounds|vertices|^time_", name)
        and _time_of(dataset, variable) is not None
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


def _time_of(dataset: Dataset, variable: Variable) -> Variable:
    """The variable's time coordinate, or None."""
    for name in (*variable.dimensions, *attribute(variable, "coordinates").split()):
        axis = dataset.variables.get(name)
        if axis is None or axis.ndim != 1 or axis.dimensions[0] not in variable.dimensions:
            continue
        if name.lower() in ("time", "year", "years") or re.search(" since |^day as ", attribute(axis, "units")):
            return axis
    return None


def _position_of(file: File, dataset: Dataset, variable: Variable) -> tuple[Variable, Variable]:
    named = attribute(variable, "coordinates").split()
    candidates = [
        other
        for other in sorted(dataset.variables.values(), key=lambda other: other.name not in named)
        if other.ndim <= 2 and other.name != variable.name and set(other.dimensions) <= set(variable.dimensions)
    ]

    def find(name: str, direction: str) -> Variable:
        for other in candidates:
            if (
                attribute(other, "standard_name") == name
                or re.fullmatch(f"degrees?_?{direction[0]}({direction[1:]})?", attribute(other, "units").lower())
                or re.fullmatch(f"(nav_|c|t|x)?{name[:3]}(s|g|{name[3:]})?", other.name.lower())
            ):
                return other
        raise InputError(
            f"{file.name}: {quoted(variable.name)} has no {name}. Add a coordinate with the units degrees_{direction}."
        )

    return find("longitude", "east"), find("latitude", "north")


def _storage(file: File, variable: Variable, time: str, space: tuple[str, ...]) -> Storage:
    sizes = dict(zip(variable.dimensions, variable.shape, strict=True))
    if not space or time in space or not all(sizes[name] for name in space):
        raise InputError(f"{file.name}: {quoted(variable.name)} has no grid of cells. Give one series as a table.")
    chunking = variable.chunking()
    chunks = dict(zip(variable.dimensions, chunking, strict=True)) if isinstance(chunking, list) else {}
    return Storage(
        file=file,
        variable=variable.name,
        time=time,
        space=space,
        shape=tuple(sizes[name] for name in space),
        chunk_steps=chunks.get(time, 1),
        chunk_rows=chunks.get(space[0], 1),
        dtype=np.dtype(float if variable.dtype.itemsize == 8 else np.float32),
    )


def _members(file: File, dataset: Dataset, variable: Variable, known: tuple[str, ...]) -> dict[str, dict[str, int]]:
    """Each member's label, with its place along the dimensions that are neither time nor space."""
    extra = {name: size for name, size in zip(variable.dimensions, variable.shape, strict=True) if name not in known}
    first = dict.fromkeys(extra, 0)
    long = [name for name, size in extra.items() if size != 1]
    if not long:
        return {"": first}
    axis = long[-1]
    if len(long) > 1 or not _MEMBER_AXIS.fullmatch(axis) or not 0 < extra[axis] <= 1000:
        raise InputError(
            f"{file.name}: {quoted(variable.name)} has {extra[axis]} values along {quoted(axis)} in each cell. "
            "Select one of them, and save the file again."
        )
    labels = dataset.variables.get(axis)
    names = [str(label) for label in labels[:]] if labels is not None and labels.dimensions == (axis,) else []
    if len(set(names)) != extra[axis]:
        names = [str(index + 1) for index in range(extra[axis])]
    return {name: first | {axis: index} for index, name in enumerate(names)}


def _coordinates(file: File, dataset: Dataset, lon: Variable, lat: Variable, space: tuple[str, ...]) -> Coordinates:
    regular = lon.ndim <= 1 and lat.ndim <= 1 and lon.dimensions != lat.dimensions

    def in_degrees(axis: Variable) -> tuple[np.ndarray, np.ndarray | None]:
        scale = 180 / np.pi if attribute(axis, "units").startswith("rad") else 1
        values, bounds = as_floats(axis[...]) * scale, bounds_of(dataset, axis)
        if axis.ndim == 2 and axis.dimensions != space:
            values, bounds = values.T, None if bounds is None else bounds.swapaxes(0, 1)
        return np.atleast_1d(values), None if bounds is None else np.atleast_2d(bounds * scale)

    (lons, lon_bounds), (lats, lat_bounds) = in_degrees(lon), in_degrees(lat)
    lons, lats = np.where(np.abs(lons) <= 720, lons, np.nan), np.where(np.abs(lats) <= 90.001, lats, np.nan)
    if regular:
        sound = np.isfinite(lons).all() and np.isfinite(lats).all()
    else:
        sound = lons.shape == lats.shape and np.isfinite(lons + lats).any()
    if not sound:
        raise InputError(f"{file.name}: {quoted(lon.name)} and {quoted(lat.name)} are not positions in degrees.")
    return Coordinates(lons, lats, lon_bounds, lat_bounds, regular, lon.dimensions == space[:1])


def _digest(coordinates: Coordinates) -> bytes:
    digest = hashlib.sha256()
    for part in vars(coordinates).values():
        digest.update(repr(np.shape(part)).encode() + (b"" if part is None else np.asarray(part).tobytes()))
    return digest.digest()


def _units(name: str, stored: str, sample: np.ndarray) -> tuple[str, float]:
    """Temperatures become °C. Their size decides, since anomalies are also in K and labels outlive conversions."""
    kelvin = bool(_KELVIN.fullmatch(stored))
    if not (kelvin or _CELSIUS.fullmatch(stored) or (not stored and name in ("tas", "tos"))):
        return stored, 0
    return "degC", -ZERO_CELSIUS if (np.median(sample) > 150 if len(sample) else kelvin) else 0
