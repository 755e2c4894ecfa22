"""Model runs in NetCDF, Zarr or memory, opened lazily and reduced in blocks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from core.arrays import FloatArray, IntArray
from core.data import limits
from core.data.calendars import Steps, period_weights
from core.data.grids import CellGrid
from core.data.netcdf_access import is_field, reading_on
from core.data.pieces import NoField, Piece, read_pieces
from core.data.reduction import PartialSum, computed, partial_sums, scheduler
from core.data.run_names import told_apart
from core.data.wording import counted, listed, quoted, spans
from core.errors import InputError
from core.files import File
from core.runtime.jobs import progress
from core.study import Reading

__all__ = ["FieldRun", "is_field", "read_runs", "scheduler"]

# A global mean needs a grid that spans the globe, and survives a few masked cells but not a masked ocean or land.
GLOBAL_GRID = 0.98
GLOBAL_VALUES = 0.9
ROUNDING = 1e-3  # of the largest value: how far two copies of one step may differ


@dataclass(frozen=True, eq=False)
class FieldRun:
    """One variable of one member of one experiment. Nothing is loaded until `annual` or `monthly` is called."""

    model: str
    scenario: str  # empty if neither the attributes nor the file's name say
    member: str  # likewise
    variable: str  # by its CMIP name, where it has one
    units: str  # temperatures are always "degC"; anything else is as the file has it
    years: IntArray = field(repr=False)  # the whole calendar years
    lon: FloatArray = field(repr=False)  # of each cell, 0 to 360
    lat: FloatArray = field(repr=False)
    area: FloatArray = field(repr=False)  # each cell's share of the globe
    coverage: float  # the share of the globe that has values
    left_out: Sequence[str]
    _pieces: Sequence[Piece] = field(repr=False)
    _steps: Steps = field(repr=False)  # in order, each once
    _origins: IntArray = field(repr=False)  # each step's piece, and its place there

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.model, self.scenario, self.member)))

    @property
    def files(self) -> list[str]:
        return [piece.file.name for piece in self._pieces]

    @property
    def frequency(self) -> str:
        """annual, monthly or daily"""
        return self._steps.frequency

    @property
    def dtype(self) -> np.dtype:
        """Of the means: single precision, unless the file has double."""
        return self._pieces[0].rules.dtype

    @property
    def covers_globe(self) -> bool:
        return bool(self.area.sum() >= GLOBAL_GRID and self.coverage >= GLOBAL_VALUES)

    @property
    def nbytes(self) -> int:
        """What a cache should count: an upload's bytes are held by its `File` in any case."""
        return 4 * self.area.nbytes + 3 * self._origins.nbytes

    @property
    def facts(self) -> list[str]:
        first = self._pieces[0]
        converted = f" (from {first.stored_units or 'K'})" if first.rules.offset else ""
        stamps = ", each stamped at the end of its month" if self._steps.stamps == "probably ends" else ""
        extent = "the globe" if self.covers_globe else f"{100 * self.coverage:.2g}% of the globe"
        return [
            f"Model {self.model}, scenario {self.scenario or 'not stated'}, member {self.member or 'not stated'}",
            f"{self.variable} in {self.units or 'no stated unit'}{converted}",
            f"{self.frequency.capitalize()} values in the {self._steps.calendar} calendar{stamps}",
            f"{counted(len(self.years), 'whole year')}: {spans(self.years)}" if len(self.years) else "No whole year",
            f"{counted(len(self.area), 'cell')}, {first.grid.kind} grid, with values over {extent}",
        ]

    @property
    def reading(self) -> Reading:
        return Reading(listed(self.files, 2), self.facts, left_out=self.left_out)

    def annual(
        self, first_month: int = 1, cells: ArrayLike | None = None, years: ArrayLike | None = None, months: int = 12
    ) -> xr.DataArray:
        """Means (year, cell) of whole years, with months weighted by their length.

        A year is named for the one in which it starts. Annual files are taken as they are, whatever `first_month`.
        `cells` are positions along `lon` and `lat`, in any order; `years` keeps only those of the years.
        With fewer `months`, these are means of a season: December to February is `first_month=12, months=3`.
        """
        periods, means = self._means(first_month, cells, years, months)
        return means.rename(period="year").assign_coords(year=periods)

    def monthly(self, cells: ArrayLike | None = None) -> xr.DataArray:
        """Means (time, cell) of whole months, in order, with the coordinates `year` and `month` along `time`."""
        periods, means = self._means(None, cells, None)
        return means.rename(period="time").assign_coords(year=("time", periods // 12), month=("time", periods % 12 + 1))

    def _means(
        self, first_month: int | None, cells: ArrayLike | None, only: ArrayLike | None, months: int = 12
    ) -> tuple[IntArray, xr.DataArray]:
        if self.frequency == "annual" and (first_month is None or months < 12):
            raise InputError(f"{listed(self.files, 2)}: this holds annual values, and monthly ones are needed.")
        period, weight, used = period_weights(self._steps, first_month, months)
        if not used.any():
            raise InputError(
                f"{listed(self.files, 2)}: there is no whole {'year' if first_month else 'month'} in its "
                f"{counted(len(period), self.frequency + ' step')}. Add the run's other files."
            )
        if only is not None:
            used = used & np.isin(period, only)
        periods = np.unique(period[used])
        chosen = np.arange(len(self.area))
        if cells is not None:
            chosen = np.atleast_1d(chosen[np.asarray(cells)]) if np.size(cells) else chosen[:0]
        for piece in self._pieces:
            limits.check_limit(piece.file, len(periods) * len(chosen), limits.MAX_LOADED_VALUES, "means")
        means = np.zeros((len(periods), len(chosen)), self.dtype)
        parts = self._partial_sums(np.flatnonzero(used), weight, np.searchsorted(periods, period), chosen)
        with reading_on():
            for part, sums in zip(parts, computed(parts, f"Reading {self.label}"), strict=True):
                part.add_to(means, sums)
        coords = {name: ("cell", getattr(self, name)[chosen]) for name in ("lon", "lat", "area")}
        return periods, xr.DataArray(means, coords, ("period", "cell"), self.variable, {"units": self.units})

    def _partial_sums(self, steps: IntArray, weight: FloatArray, row: IntArray, cells: IntArray) -> list[PartialSum]:
        if not len(steps) or not len(cells):
            return []
        steps = steps[np.lexsort(self._origins[steps].T[::-1])]
        parts: list[PartialSum] = []
        shared: dict[object, object] = {}
        for mine in np.split(steps, np.flatnonzero(np.diff(self._origins[steps, 0])) + 1):
            piece = self._pieces[self._origins[mine[0], 0]]
            parts += partial_sums(piece, self._origins[mine, 1], weight[mine], row[mine], cells, shared)
        return parts


def read_runs(files: Iterable[File], variable: str | None = None) -> list[FieldRun]:
    """Sort NetCDF files, Zarr stores and Datasets into runs, reading only their coordinates and a few steps.

    Parameters
    ----------
    files : iterable of File
        Those that lack the field are left out, unless all do.
    variable : str, optional
        Without it, each file gives its main variable.

    Returns
    -------
    list of FieldRun
        In order of model, scenario, member and variable.

    Examples
    --------
    >>> grid = {"year": [2001, 2002], "lat": [-45, 45], "lon": [0, 120, 240]}
    >>> kelvin = xr.DataArray(np.full((2, 2, 3), 288.15), grid, name="tas")
    >>> (run,) = read_runs([File("Toy_ssp126", kelvin.to_dataset())])
    >>> run.label, run.annual().mean("cell").values.round(2).tolist()
    ('Toy ssp126', [15.0, 15.0])
    """
    files = list(files)
    grids: dict[bytes, CellGrid] = {}
    found: list[Piece] = []
    passed_over: list[str] = []
    for index, file in enumerate(files):
        progress(f"Opening {file.name}", index / len(files))
        try:
            found += read_pieces(file, variable, grids)
        except NoField as error:
            passed_over.append(str(error))
    if not found:
        raise InputError(passed_over[0] if passed_over else "No NetCDF file was given.")
    groups: dict[tuple[str, str, str, str], list[Piece]] = defaultdict(list)
    for name, piece in zip(told_apart([piece.run for piece in found]), found, strict=True):
        groups[*name, piece.variable].append(piece)
    first, *others = (_join(identity, pieces) for identity, pieces in sorted(groups.items()))
    return [replace(first, left_out=[*first.left_out, *passed_over]), *others]


def _join(identity: tuple[str, str, str, str], pieces: list[Piece]) -> FieldRun:
    pieces, left_out = _of_one_frequency(pieces)
    pieces.sort(key=lambda piece: (piece.steps.month.min(), piece.file.name))
    pieces = _with_stamps_settled(pieces)
    first = pieces[0]
    for earlier, piece in pairwise(pieces):
        _check_alike(earlier, piece)
        _check_overlap(earlier, piece)
    parts = ((piece.steps.month, piece.steps.second, piece.steps.whole) for piece in pieces)
    month, second, complete = map(np.concatenate, zip(*parts, strict=True))
    origins = np.array([(index, step) for index, piece in enumerate(pieces) for step in range(len(piece.steps.month))])
    _, kept = np.unique(np.concatenate([piece.steps.instants for piece in pieces]), return_index=True)
    if len(kept) < len(month):
        repeats = np.delete(month, kept)
        left_out.append(f"{counted(len(repeats), 'repeated time step')} in {spans(repeats // 12)}: the first is used")
    steps = replace(first.steps, month=month[kept], second=second[kept], whole=complete[kept])
    year, _, whole = period_weights(steps, 1)
    if not whole.all():
        left_out.append(f"{spans(year[~whole])}: only part of the year")
    grid = first.grid
    return FieldRun(
        *identity,
        units=first.rules.units,
        years=np.unique(year[whole]),
        lon=grid.lon,
        lat=grid.lat,
        area=grid.area,
        coverage=min(piece.coverage for piece in pieces),
        left_out=left_out,
        _pieces=pieces,
        _steps=steps,
        _origins=origins[kept],
    )


def _of_one_frequency(pieces: list[Piece]) -> tuple[list[Piece], list[str]]:
    """Of a run given twice over, the version with the most years, and of equals the monthly one."""
    years: dict[tuple[str, int], set[int]] = defaultdict(set)
    for piece in pieces:
        years[piece.steps.frequency, piece.steps.per_day].update((piece.steps.month // 12).tolist())
    best = max(years, key=lambda kind: (len(years[kind]), kind[0] == "monthly"))
    others = [piece for piece in pieces if (piece.steps.frequency, piece.steps.per_day) != best]
    notes = [f"{piece.file.name}: the run's {best[0]} files are used instead" for piece in others]
    return [piece for piece in pieces if piece not in others], notes


def _with_stamps_settled(pieces: list[Piece]) -> list[Piece]:
    """Stamps on first days are the starts of months, unless they run from 1 February to 1 January, as ends would."""
    months = np.concatenate([piece.steps.month for piece in pieces])
    kinds = {piece.steps.stamps for piece in pieces}
    if "clear" in kinds or (months.min() % 12, months.max() % 12) != (1, 0):
        return [replace(piece, steps=replace(piece.steps, stamps="clear")) for piece in pieces]
    if "probably ends" not in kinds:
        raise InputError(
            f"{pieces[0].file.name}: its months are stamped from 1 February to 1 January, without bounds, so a stamp "
            "may be the start or the end of its month. Add time bounds, or move the stamps to the middle of the month."
        )
    return [replace(p, steps=replace(p.steps, month=p.steps.month - 1, stamps="probably ends")) for p in pieces]


def _check_overlap(earlier: Piece, piece: Piece) -> None:
    """Files that mostly cover the same time with other values are two runs, though nothing in them says so."""
    shared, here, there = np.intersect1d(earlier.steps.instants, piece.steps.instants, return_indices=True)
    if 2 * len(shared) > min(len(earlier.steps.month), len(piece.steps.month)):
        middle = len(shared) // 2
        ours, theirs = earlier.step(here[middle]), piece.step(there[middle])
        if np.nanmax(np.abs(ours - theirs), initial=0) > ROUNDING * np.nanmax(np.abs(ours), initial=0):
            raise InputError(
                f"{earlier.file.name} and {piece.file.name} are labelled as one run, but hold different values for "
                f"{spans(piece.steps.month[there] // 12)}. Leave one out, or give each its own variant_label."
            )


def _check_alike(first: Piece, piece: Piece) -> None:
    differences = {
        "grids": not first.grid.matches(piece.grid),
        f"units ({quoted(first.rules.units)} and {quoted(piece.rules.units)})": first.rules.units != piece.rules.units,
    }
    for what, differs in differences.items():
        if differs:
            raise InputError(
                f"{first.file.name} and {piece.file.name} are parts of one run, "
                f"but have different {what}. Leave one out."
            )
