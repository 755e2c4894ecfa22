"""Tables of assemblages as people lay them out: samples in rows or in columns, and Neotoma's downloads."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from core.arrays import FloatArray, IntArray
from core.data.spelling import DATE, PLAIN, TEXT
from core.data.tables import Table, name_key
from core.data.wording import counted, listed, quoted
from core.errors import InputError
from core.pollen import roles
from core.pollen.assemblages import Assemblages
from core.pollen.roles import OTHER, TAXON, role_of
from core.pollen.settings import Settings
from core.study import Reading

NEOTOMA_HEADER = ["name", "group", "element", "units", "context"]
TERRESTRIAL = {"TRSH", "UPHE", "VACR", "SUCC", "PALM", "MANG"}  # trees, herbs, ferns, succulents, palms, mangroves
NEVER_FOSSILS = {"LABO", "CHAR", "LOI", "UNID", "ANAC", "CHEM", "PHYS", "ISOP"}
_TAXON_HEADINGS = {"taxon", "taxa", "taxonname", "species", "variablename", "pollentype"}
_DEGREES = {"lon": (-180, 360), "lat": (-90, 90)}


@dataclass(frozen=True, eq=False)
class Grid:
    """A table seen as samples by fields, whichever way it lies in the file."""

    table: Table
    across: bool  # samples are columns
    named: bool = True  # the first column names the rows

    @cached_property
    def _samples(self) -> IntArray:
        if not self.across:
            return np.arange(len(self.table.lines))
        has_words, has_numbers = (self.table.kinds == TEXT).sum(axis=0), (self.table.kinds >= PLAIN).sum(axis=0)
        descriptive = (has_words > has_numbers) | np.isin(list(map(name_key, self.table.header)), NEOTOMA_HEADER)
        descriptive |= np.isin(list(map(name_key, self.table.header)), ["total", "sum", "mean"])
        return np.flatnonzero(~descriptive[1:]) + 1

    @cached_property
    def fields(self) -> list[str]:
        return self.table.cells[:, 0].tolist() if self.across else list(self.table.frame.columns)

    @cached_property
    def names(self) -> list[str]:
        if self.across:
            return list(self.table.frame.columns[self._samples])
        return self.text(0) if self.named else [str(row + 1) for row in self._samples]

    def _of(self, cells: np.ndarray, field: int) -> np.ndarray:
        return cells[field, self._samples] if self.across else cells[:, field]

    def text(self, field: int) -> list[str]:
        return self._of(self.table.cells, field).tolist()

    def word_count(self, field: int) -> int:
        return int(np.isin(self._of(self.table.kinds, field), (TEXT, DATE)).sum())

    def is_text(self, field: int) -> bool:
        return self.word_count(field) > (self._of(self.table.kinds, field) >= PLAIN).sum()

    def numbers(self, fields: Sequence[int]) -> FloatArray:
        return self.table.block(self._samples, fields).T if self.across else self.table.block(fields)

    def refuse(self, wrong: np.ndarray, fields: Sequence[int], problem: str) -> None:
        """Raise for the first true cell of a table of samples by `fields`."""
        if wrong.any():
            sample, field = np.argwhere(wrong)[0]
            cell = self._samples[sample], fields[field]
            raise self.table.error(*(cell[::-1] if self.across else cell), problem)

    def measure(self, field: int, role: str) -> FloatArray:
        values, (low, high) = self.numbers([field]), _DEGREES.get(role, (-np.inf, np.inf))
        self.refuse((values < low) | (values > high), [field], f"is not in decimal degrees, from {low} to {high}.")
        return np.where(values > 180, values - 360, values)[:, 0] if role == "lon" else values[:, 0]


def sample_key(name: str) -> str:
    """Unlike a taxon's, a sample's punctuation matters: 1.21 is not 12.1."""
    return " ".join(name.casefold().split())


def is_neotoma(table: Table) -> bool:
    return [name_key(name) for name in table.header[:5]] == NEOTOMA_HEADER


def _samples_run_across(table: Table, taxa: set[str], samples: Collection[str]) -> bool:
    """By the names that the other files use, then by the table's own words, then by which way it sums to a whole."""
    down, along = table.cells[:, 0].tolist(), list(table.header[1:])

    def known_taxa(names: Iterable[str]) -> int:
        return sum(name_key(name) in taxa for name in names)

    def known_samples(names: Iterable[str]) -> int:
        return sum(sample_key(name) in samples for name in names)

    def wholes(axis: int) -> bool:
        sums = np.nansum(table.values[:, 1:], axis=axis)
        return any(np.allclose(sums, whole, rtol=0.02) for whole in (1, 100))

    def describing(names: Iterable[str]) -> int:
        return sum(role_of(name) in ("age", "depth", "lon", "lat") for name in names)

    evidence = (
        known_taxa(down) - known_taxa(along) + known_samples(along) - known_samples(down),
        name_key(table.header[0]) in _TAXON_HEADINGS,
        describing(down) - describing(along),
        wholes(0) - wholes(1),
        all(re.fullmatch(r"[-\d.,]+", name) for name in along) and table.kinds[0, 0] == TEXT,
    )
    return bool(next((vote for vote in evidence if vote), 0) > 0)


def orient(table: Table, layout: str | None, taxa: Iterable[str] = (), samples: Iterable[str] = ()) -> Grid:
    if not table.has_header or len(table.header) < 2:
        raise InputError(f"{table.name}: a table of assemblages needs a header row, and two taxa or more.")
    headings, known = set(map(name_key, table.header)), set(map(name_key, taxa))
    if (
        name_key(table.header[0]) not in _TAXON_HEADINGS
        and headings & _TAXON_HEADINGS
        and headings & {"value", "count"}
    ):
        raise InputError(f"{table.name}: this has a row for each count. Pivot it to a table of samples by taxa.")
    across = layout == "columns" if layout else _samples_run_across(table, known, set(map(sample_key, samples)))
    first = table.values[:, 0]
    counts_first = bool(table.header[0]) and role_of(table.header[0]) == TAXON and not (table.kinds[:, 0] == TEXT).any()
    counts_first &= name_key(table.header[0]) in known or (np.nan_to_num(first) == 0).sum() > 1
    return Grid(table, across or is_neotoma(table), named=not counts_first)


def _neotoma_roles(grid: Grid) -> list[str]:
    """The sum holds the pollen of land plants or, for other fossils, all but the laboratory's rows."""
    rows = grid.table.cells[:, :5].tolist()
    is_pollen = any(group in TERRESTRIAL for _, group, *_ in rows)

    def role(name: str, group: str, element: str, _: str, context: str) -> str:
        if not element:
            return "age" if "year" in group.casefold() else "depth" if name_key(name) == "depth" else OTHER
        if group in NEVER_FOSSILS or (is_pollen and group not in TERRESTRIAL):
            return f"Neotoma group {group}, outside the sum"
        if context or (is_pollen and not re.search("pollen|spore", element)):
            return f"{context or element}, outside the sum"
        return TAXON

    return [role(*row) for row in rows]


def _plain_roles(grid: Grid) -> list[str]:
    found = list(map(role_of, grid.fields))
    for field, role in enumerate(found):
        if grid.is_text(field) and role not in ("site", "core"):
            found[field] = "text"
    if grid.named and not grid.across and found[0] in (TAXON, OTHER, "text", roles.CLIMATE):
        found[0] = "sample names"
    return found


def _ages(grid: Grid, field: int) -> tuple[FloatArray, str]:
    if not is_neotoma(grid.table):
        heading = grid.fields[field]
        return roles.years_before_1950(grid.numbers([field])[:, 0], f"{heading} {grid.table.units.get(heading, '')}")
    middles = [parts[len(parts) // 2] for parts in (cell.split("/") for cell in grid.text(field))]  # older/best/younger
    kind = str(grid.table.cells[field, 1])
    return roles.years_before_1950(np.asarray(pd.to_numeric(middles, errors="coerce"), float), kind)[0], kind


def _choose_ages(grid: Grid, found: list[str], wanted: str | None) -> int | None:
    if wanted:
        keys = list(map(name_key, grid.fields))
        if name_key(wanted) not in keys:
            raise InputError(f"{grid.table.name}: setting 'age_column' names {quoted(wanted)}, which is not there.")
        return keys.index(name_key(wanted))
    candidates = [field for field, role in enumerate(found) if role == "age"]
    if is_neotoma(grid.table):  # the fullest chronology, and of equals the latest
        return max(candidates[::-1], key=lambda field: np.isfinite(_ages(grid, field)[0]).sum(), default=None)
    return max(candidates, key=lambda field: roles.age_preference(grid.fields[field]), default=None)


@dataclass(frozen=True, eq=False)
class Parsed:
    grid: Grid
    assemblages: Assemblages
    roles: list[str]  # of each field
    reading: Reading


def read_assemblages(grid: Grid, settings: Settings, environment: Iterable[str] = (), dated: bool = False) -> Parsed:
    """`environment` names fields that are known to be no taxa. Ages are read only if `dated`."""
    table = grid.table
    found = _neotoma_roles(grid) if is_neotoma(table) else _plain_roles(grid)
    overruled = dict.fromkeys(map(name_key, environment), roles.CLIMATE) | dict.fromkeys(
        map(name_key, settings.not_taxa), OTHER
    )
    overruled |= dict.fromkeys(map(name_key, settings.also_taxa), TAXON)
    found = [overruled.get(name_key(field), role) for field, role in zip(grid.fields, found, strict=True)]

    facts = [f"A sample to a {'column' if grid.across else 'row'}" + ", as Neotoma writes it" * is_neotoma(table)]
    described: dict[str, Any] = {"sample": grid.names}
    ages = _choose_ages(grid, found, settings.age_column) if dated else None
    found = ["age" if field == ages else OTHER if role == "age" else role for field, role in enumerate(found)]
    if ages is not None:
        described["age"], unit = _ages(grid, ages)
        facts.append(f"Ages from {quoted(grid.fields[ages])}, read as {unit}")
    for role in ("site", "core", "lon", "lat", "elevation", "depth"):
        if role in found:
            field = found.index(role)
            described[role] = grid.text(field) if role in ("site", "core") else grid.measure(field, role)
    described["site"] = _site_names(described, PurePath(table.name).stem)

    taxa = [field for field, role in enumerate(found) if role == TAXON]
    if len(taxa) < 2 or not grid.names:
        raise InputError(
            f"{table.name}: this is no table of assemblages; it has {counted(len(taxa), 'column')} of taxa."
        )
    abundance = grid.numbers(taxa)
    grid.refuse(abundance < 0, taxa, "cannot be an abundance. If this is no taxon, name it in the setting 'not_taxa'.")
    grid.refuse(abundance > 1e15, taxa, "is too large to be an abundance.")
    if gaps := int(np.isnan(abundance).sum()):
        facts.append(f"{counted(gaps, 'empty cell')}, taken as zero")
    names = [table.header[field] if not grid.across else grid.fields[field] for field in taxa]
    merged = pd.DataFrame(np.nan_to_num(abundance).T).groupby(np.array(names, str), sort=False).sum()
    if len(merged) < len(taxa):
        facts.append(f"Repeated taxa are added together: {listed(pd.Index(names)[pd.Index(names).duplicated()])}")
    typical = np.median(merged.sum())
    kind = "proportions" if typical < 1.5 else "counts" if (merged % 1 == 0).all(axis=None) else "percentages or counts"
    facts.insert(
        0, f"{counted(len(grid.names), 'sample')} and {len(merged)} taxa, as {kind}; each is scaled to sum to one"
    )
    reading = Reading(table.name, facts, dict(zip(grid.fields, found, strict=True)), table.left_out)
    return Parsed(grid, Assemblages.of(list(merged.index), merged.to_numpy().T, **described), found, reading)


def _site_names(described: dict[str, Any], fallback: str) -> list[str] | str:
    if names := described.get("site") or described.get("core"):
        return list(pd.Series(names).replace("", None).ffill().fillna(fallback))  # often written on its first row only
    places = list(zip(described.get("lon", ()), described.get("lat", ()), strict=False))
    if np.isfinite(places).all() and len(set(places)) > 1:
        return [f"{lat:g}° N, {lon:g}° E" for lon, lat in places]
    return fallback
