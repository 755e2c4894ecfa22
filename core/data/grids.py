"""The cells of a regular, curvilinear or unstructured grid, and their areas, which xarray does not compute."""

from dataclasses import dataclass

import numpy as np

from core.arrays import FloatArray, IntArray
from core.stats.sphere import unit_vectors

SPHERE = 4 * np.pi
SMALLEST_CELL = 1e-14  # as a solid angle: under a square metre


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Positions in degrees, as a file stores them."""

    lon: FloatArray
    lat: FloatArray
    lon_bounds: FloatArray | None
    lat_bounds: FloatArray | None
    regular: bool  # longitude and latitude are two separate axes
    lon_first: bool


@dataclass(frozen=True, eq=False)
class CellGrid:
    kind: str
    lon: FloatArray  # 0 to 360
    lat: FloatArray
    area: FloatArray  # as a share of the globe
    stored_at: IntArray  # each cell's place in one flattened time step of the file

    def matches(self, other: "CellGrid") -> bool:
        return self is other or (
            self.lat.shape == other.lat.shape
            and np.allclose(unit_vectors(self.lon, self.lat), unit_vectors(other.lon, other.lat), atol=2e-4)
        )


def make_grid(given: Coordinates) -> CellGrid:
    if given.regular:
        return _regular_grid(given)
    points = unit_vectors(given.lon, given.lat)
    placed = np.flatnonzero(np.isfinite(points).all(axis=-1))
    stated: FloatArray = np.zeros(1)
    if given.lon_bounds is not None and given.lat_bounds is not None and given.lat_bounds.shape[-1] > 2:
        stated = _polygon_areas(unit_vectors(given.lon_bounds, given.lat_bounds)).ravel()[placed]
    if np.median(stated) > SMALLEST_CELL and stated.sum() < 1.1 * SPHERE:  # otherwise the corners are not real
        area = stated
    elif given.lat.ndim == 2 and min(given.lat.shape) > 1:
        across = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
        area = np.nan_to_num(np.linalg.norm(across, axis=-1)).ravel()[placed]
    else:
        area = _nearest_areas(points.reshape(-1, 3)[placed])
    kind = "curvilinear" if given.lat.ndim == 2 else "unstructured"
    return CellGrid(kind, given.lon.ravel()[placed] % 360, given.lat.ravel()[placed], area / SPHERE, placed)


def _regular_grid(given: Coordinates) -> CellGrid:
    """Cells run from south to north and eastwards from Greenwich, however the file has them."""
    lat, rows = np.unique(given.lat, return_index=True)
    # Rounded, so that a column repeated at 360 degrees counts once.
    lon, columns = np.unique(np.round(given.lon, 5) % 360, return_index=True)

    gaps = np.diff(lon, append=lon[0] + 360)
    if gaps.max() > 1.5 * np.median(gaps) or len(lon) < 3:  # a region: its outer cells do not reach across the gap
        widest = gaps.argmax()
        gaps[widest] = np.median(np.delete(gaps, widest)) if len(lon) > 1 else 1
    width: FloatArray = (gaps + np.roll(gaps, 1)) / 2
    if given.lon_bounds is not None and _enclose(given.lon_bounds, given.lon):
        stated = np.abs(given.lon_bounds[columns, 1] - given.lon_bounds[columns, 0])
        width = _trusted(np.where((stated > 180) & (stated < 360), 360 - stated, stated), width)

    outer = (2 * lat[0] - lat[1], 2 * lat[-1] - lat[-2]) if len(lat) > 1 else (lat[0] - 1, lat[0] + 1)
    extended = np.concatenate([outer[:1], lat, outer[1:]])
    height: FloatArray = np.diff(_sine((extended[1:] + extended[:-1]) / 2))
    if given.lat_bounds is not None and _enclose(given.lat_bounds, given.lat):
        height = _trusted(np.abs(_sine(given.lat_bounds[rows, 1]) - _sine(given.lat_bounds[rows, 0])), height)

    row, column = np.meshgrid(rows, columns, indexing="ij")
    stored_at = column * len(given.lat) + row if given.lon_first else row * len(given.lon) + column
    area = np.outer(height, np.radians(width)) / SPHERE
    return CellGrid("regular", np.tile(lon, len(lat)), lat.repeat(len(lon)), area.ravel(), stored_at.ravel())


def _sine(lat: FloatArray) -> FloatArray:
    return np.sin(np.radians(np.clip(lat, -90, 90)))


def _enclose(bounds: FloatArray, centres: FloatArray) -> bool:
    """Some tools write bounds that they never filled in, or leave those of another grid."""
    offsets = bounds - centres[:, None]
    either = np.stack([offsets, (offsets + 180) % 360 - 180])
    return bool(((either.min(axis=-1) < 1e-3) & (either.max(axis=-1) > -1e-3)).any(axis=0).all())


def _trusted(stated: FloatArray, from_spacing: FloatArray) -> FloatArray:
    """A grid thinned to every nth cell keeps its old bounds, but each cell now stands for its neighbours too."""
    thinned = len(stated) >= 8 and stated.sum() < 0.6 * from_spacing.sum()
    return from_spacing if thinned or not stated.any() else stated


def _polygon_areas(corners: FloatArray) -> FloatArray:
    """Solid angles, summed over a fan of triangles (Van Oosterom and Strackee 1983)."""
    a, b, c = corners[..., :1, :], corners[..., 1:-1, :], corners[..., 2:, :]
    volume = np.vecdot(a, np.cross(b, c))
    return np.abs(2 * np.arctan2(volume, 1 + np.vecdot(a, b) + np.vecdot(b, c) + np.vecdot(c, a))).sum(axis=-1)


def _nearest_areas(points: FloatArray) -> FloatArray:
    """The part of the globe nearest to each point, for cells that come without corners."""
    from scipy.spatial import KDTree, QhullError, SphericalVoronoi

    if len(points) < 20:
        return np.full(len(points), np.radians(1) ** 2)
    # Points at the edge of a region would otherwise stand for the rest of the world.
    most = 2 * KDTree(points).query(points, k=[5])[0][:, 0] ** 2
    try:
        return np.minimum(SphericalVoronoi(points).calculate_areas(), most)
    except (ValueError, QhullError):  # repeated points, or all on one circle
        return most / 2
