"""Opening a user's NetCDF file, from disk or from memory, without letting it lead anywhere else."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from core.data import limits
from core.errors import InputError
from core.files import File
from core.netcdf import NETCDF_LOCK

CLASSIC_STARTS = (b"CDF\x01", b"CDF\x02", b"CDF\x05")
HDF5_START = b"\x89HDF\r\n\x1a\n"

# The netCDF4 package's Dataset and Variable, which it leaves all but untyped.
Dataset = Any
Variable = Any


def first_bytes(file: File) -> bytes:
    """Enough of a file to tell its format."""
    if isinstance(file.content, bytes):
        return file.content[:100]
    try:
        with file.content.open("rb") as stream:
            return stream.read(100)
    except OSError as error:
        raise InputError(f"{file.name}: it cannot be opened ({error.strerror}).") from None


def is_netcdf(file: File) -> bool:
    return first_bytes(file).startswith((*CLASSIC_STARTS, HDF5_START))


def check_netcdf(file: File) -> None:
    """Call this once before a file is first opened."""
    if not is_netcdf(file):
        what = "is empty" if not file.size else "is not NetCDF"
        raise InputError(f"{file.name}: this file {what}. A field is needed here, as an uncompressed .nc file.")
    limits.check_bytes(file, file.size, limits.MAX_UPLOAD_BYTES)
    if isinstance(file.content, bytes) and file.content.startswith(HDF5_START):
        with NETCDF_LOCK, _explained(file):
            _refuse_outside_references(file, file.content)


@contextmanager
def opened(file: File) -> Iterator[Dataset]:
    """The open file, under the lock: read what is needed and compute afterwards."""
    import netCDF4

    with NETCDF_LOCK, _explained(file):
        # The library would take an upload's own name, or a relative path, for a URL if it looked like one.
        if isinstance(file.content, bytes):
            dataset = netCDF4.Dataset("upload.nc", memory=file.content)
        else:  # Latin-1 hands the path's own bytes through, whatever the locale
            dataset = netCDF4.Dataset(os.fsencode(file.content.resolve()).decode("latin-1"), encoding="latin-1")
        with dataset:
            yield dataset


@contextmanager
def _explained(file: File) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, RuntimeError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise damaged(file) from error


def damaged(file: File) -> InputError:
    return InputError(f"{file.name}: this NetCDF file is damaged or incomplete. Download or copy it again.")


def _refuse_outside_references(file: File, content: bytes) -> None:
    """HDF5 can keep data in other files, in three ways, and the netCDF library follows them all."""
    import h5py

    with h5py.File(io.BytesIO(content)) as root:
        groups, seen = [root], {root.id}
        while groups:
            group = groups.pop()
            for name in group:
                # The link is examined before it is followed. A soft link could lead on through an external one.
                item = group[name] if isinstance(group.get(name, getlink=True), h5py.HardLink) else None
                if isinstance(item, h5py.Group) and item.id not in seen:
                    seen.add(item.id)
                    groups.append(item)
                elif item is None or isinstance(item, h5py.Group) or _stored_outside(item):
                    raise InputError(
                        f"{file.name}: this file links to data stored elsewhere, which an upload may not do. "
                        "Make a self-contained copy with nccopy."
                    )
                elif isinstance(item, h5py.Dataset) and item.chunks:  # a chunk is unpacked whole
                    size = int(np.prod(item.chunks, dtype=float)) * item.dtype.itemsize
                    limits.check_bytes(file, size, limits.MAX_UNPACKED_BYTES, "MB in one storage chunk")


def _stored_outside(item: Any) -> bool:
    return bool(getattr(item, "is_virtual", False) or getattr(item, "external", None))


def attribute(holder: Dataset | Variable, *names: str) -> str:
    """The first of these attributes that is there, as text."""
    present = holder.ncattrs()
    return next((text for name in names if name in present and (text := str(holder.getncattr(name)).strip())), "")


def as_floats(data: Any, dtype: Any = float) -> np.ndarray:
    return np.ma.filled(np.ma.asarray(data).astype(dtype, copy=False), np.nan)


def bounds_of(dataset: Dataset, variable: Variable) -> np.ndarray | None:
    """A coordinate's cell edges or corners, if the file has them whole."""
    names = (attribute(variable, "bounds"), f"{variable.name}_bnds", f"{variable.name}_bounds")
    for bounds in (dataset.variables[name] for name in names if name in dataset.variables):
        if bounds.shape[:-1] == variable.shape and bounds.ndim and 2 <= bounds.shape[-1] <= 12:
            values = as_floats(bounds[...])
            return values if np.isfinite(values).all() else None
    return None
