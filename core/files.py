"""The user's own data, whether uploaded, named by path, or already in pandas or xarray."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import xarray as xr

from core.errors import InputError
from core.in_memory import InMemory, as_csv, as_frame_or_dataset
from core.runtime.cache import PrivateStore, Store
from core.runtime.provenance import Source, record

PRIVATE_BYTES = 400 * 2**20
# Fields far larger than any upload get a tenth of their size, up to this, so that their yearly means can be kept.
LARGE_INPUT_BYTES = 850 * 2**20
FIELD_SUFFIXES = (".nc", ".nc4")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".tab", ".xlsx", ".xls", ".ods", ".lpd", ".crn", ".tlx")
_NOT_DATA = (".", "~$", "readme", "license", "licence")  # how such files' names begin


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zgroup"))


@dataclass(frozen=True, eq=False)
class File:
    """An upload (bytes), a file or Zarr store on disk, or data in memory. Messages use `name` alone."""

    name: str
    content: bytes | Path | pd.DataFrame | xr.Dataset = field(repr=False)

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> "File":
        if not Path(path).is_file() and not is_zarr(Path(path)):
            raise InputError(f"{path}: there is no such file.")
        return cls(Path(path).absolute().name, Path(path).absolute())

    @property
    def size(self) -> int:
        """In bytes."""
        if isinstance(self.content, bytes):
            return len(self.content)
        if isinstance(self.content, Path):
            return sum(status.st_size for status in self._statuses(self.content))
        return int(self.content.memory_usage().sum() if isinstance(self.content, pd.DataFrame) else self.content.nbytes)

    @property
    def key(self) -> str:
        """Changes whenever the content does."""
        if isinstance(self.content, bytes):
            return f"{self.name} {self._upload_digest}"
        if isinstance(self.content, Path):
            states = [(status.st_size, status.st_mtime_ns, status.st_ino) for status in self._statuses(self.content)]
            return f"{self.content} {hashlib.sha256(repr(states).encode()).hexdigest()}"
        from dask.base import tokenize  # slow to import; it leaves lazy data unread

        return f"{self.name} {tokenize(self.content)}"

    def read_bytes(self) -> bytes:
        """Data in memory comes as CSV, so that tables take one path through the readers."""
        if isinstance(self.content, bytes):
            return self.content
        if not isinstance(self.content, Path):
            return as_csv(self.name, self.content)
        if self.content.is_dir():
            raise InputError(f"{self.name}: a table is needed here, and this is a Zarr store.")
        try:
            return self.content.read_bytes()
        except OSError as error:
            raise self.unreadable(error) from None

    def unreadable(self, error: OSError) -> InputError:
        return InputError(f"{self.name}: it cannot be opened ({error.strerror}).")

    @cached_property
    def _upload_digest(self) -> str:
        return hashlib.sha256(self.read_bytes()).hexdigest()

    def _statuses(self, path: Path) -> list[os.stat_result]:
        try:
            return [part.stat() for part in (sorted(path.rglob("*")) if path.is_dir() else [path])]
        except OSError as error:
            raise self.unreadable(error) from None


FileLike: TypeAlias = File | str | os.PathLike[str] | InMemory


class Files:
    """Your own data for an analysis, by the input that it fills.

    What is computed from it is cached in this object alone. If a file or an array has changed since the last
    analysis, the next one reads it again.

    Parameters
    ----------
    **inputs
        The study's file flags. Each takes a path (a file, a Zarr store or a folder), a DataFrame, Series, DataArray
        or Dataset, lazy or not; a list of these; or a dict that gives data in memory the name that a file would
        have, such as ``{"CESM2_ssp126": field}``.

    Examples
    --------
    >>> files = Files(target=pd.Series({1990: 0.3, 1991: 0.4}, name="temperature").rename_axis("year"))
    >>> "target" in files, "proxies" in files
    (True, False)
    """

    def __init__(self, **inputs: FileLike | Iterable[FileLike] | Mapping[str, InMemory] | None) -> None:
        self._given = {
            name: list(given) if isinstance(given, Iterator | list) else given for name, given in inputs.items()
        }
        self.refresh()
        tenth = sum(file.size for files in self.by_input.values() for file in files) // 10
        self.cache_bytes = max(PRIVATE_BYTES, min(tenth, LARGE_INPUT_BYTES))
        kind = Store if self.cache_bytes > PRIVATE_BYTES else PrivateStore  # only visitors share a bound
        self.store = kind(self.cache_bytes) if self.by_input else None

    def refresh(self) -> None:
        """Notice edits. The key then holds still until the next analysis, so that its stages agree."""
        self.by_input = {name: files for name, given in self._given.items() if (files := _collect(name, given))}
        self.key = tuple((name, *(file.key for file in files)) for name, files in sorted(self.by_input.items()))

    def __bool__(self) -> bool:
        return bool(self.by_input)

    def __contains__(self, name: str) -> bool:
        return name in self.by_input

    def all(self, name: str) -> tuple[File, ...]:
        """The files of one input, which from here on count among the result's sources."""
        if name not in self:
            raise InputError(f"This needs a file for '{name}'.")
        record(*(Source("yours", file.name) for file in self.by_input[name]))
        return self.by_input[name]

    def one(self, name: str) -> File:
        first, *others = self.all(name)
        if others:
            raise InputError(f"'{name}' takes one file, not {len(others) + 1}.")
        return first


def _collect(name: str, given: object) -> tuple[File, ...]:
    match given:
        case None:
            return ()
        case File():
            return (given,)
        case str() | os.PathLike():
            return _files_at(Path(given))
        case pd.DataFrame() | pd.Series() | xr.DataArray() | xr.Dataset():
            return (File(name, as_frame_or_dataset(name, given)),)
        case Mapping():
            return tuple(file for key, item in given.items() for file in _collect(str(key), item))
        case Iterable() if not isinstance(given, bytes) and not hasattr(given, "shape"):
            items = list(given)
            names = [name] if len(items) == 1 else [f"{name} {number + 1}" for number in range(len(items))]
            return tuple(file for own, item in zip(names, items, strict=True) for file in _collect(own, item))
    raise InputError(
        f"'{name}' takes a path, DataFrame, Series, DataArray or Dataset, and was given {type(given).__name__}."
    )


def _files_at(path: Path) -> tuple[File, ...]:
    if not path.is_dir() or is_zarr(path):
        return (File.at(path),)
    fields, tables = list[Path](), list[Path]()
    for folder, inner, names in os.walk(path):
        stores = [name for name in inner if is_zarr(Path(folder, name))]
        inner[:] = [name for name in inner if name not in stores and not name.startswith(".")]
        files = [Path(folder, name) for name in names if not name.lower().startswith(_NOT_DATA)]
        fields += [Path(folder, name) for name in stores] + [f for f in files if f.suffix.lower() in FIELD_SUFFIXES]
        tables += [file for file in files if file.suffix.lower() in TABLE_SUFFIXES]
    if fields:  # text beside model runs is a log or a list of checksums
        tables = [file for file in tables if file.suffix.lower() == ".csv"]
    if not fields and not tables:
        raise InputError(f"{path}: the folder holds no table, NetCDF file or Zarr store.")
    return tuple(map(File.at, sorted(fields + tables)))


NO_FILES = Files()
