"""Opening a user's field lazily with xarray, from NetCDF, Zarr or memory, without letting an upload lead elsewhere."""

import io
import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import CachingFileManager, NetCDF4DataStore
from xarray.backends.locks import HDF5_LOCK

from core.data import limits
from core.errors import ClimLensError, InputError
from core.files import File, is_zarr
from core.netcdf import NETCDF_LOCK

CLASSIC_STARTS = (b"CDF\x01", b"CDF\x02", b"CDF\x05")
HDF5_START = b"\x89HDF\r\n\x1a\n"
MOST_LABELS = 10_000  # xarray loads text variables on opening, and only a few labels are ever wanted

# Times are decoded later, since xarray refuses some usual units. Indexes would load coordinates before any limit.
_LAZILY: dict[str, Any] = {
    "decode_times": False,
    "decode_timedelta": False,
    "create_default_indexes": False,
    "cache": False,
}


def _is_store(file: File) -> bool:
    return isinstance(file.content, Path) and is_zarr(file.content)


def is_field(file: File) -> bool:
    """Whether this is NetCDF, a Zarr store or an xarray object."""
    if isinstance(file.content, xr.Dataset) or _is_store(file):
        return True
    start = file.content if isinstance(file.content, bytes) else b""
    if isinstance(file.content, Path):
        try:
            with file.content.open("rb") as stream:
                start = stream.read(len(HDF5_START))
        except OSError as error:
            raise file.unreadable(error) from None
    return start.startswith((*CLASSIC_STARTS, HDF5_START))


@contextmanager
def opened(file: File) -> Iterator[xr.Dataset]:
    """The file as a lazy Dataset. It can still be read after the block, though inside it small reads are cheaper."""
    if not is_field(file):
        what = "is empty" if not file.size else "is not NetCDF"
        raise InputError(f"{file.name}: this file {what}. A field is needed here, as an uncompressed .nc file.")
    limits.check_bytes(file, file.size, limits.MAX_UPLOAD_BYTES)
    with explained(file):
        if isinstance(file.content, xr.Dataset):
            yield file.content
        elif _is_store(file):
            yield _open_zarr(file)
        else:
            manager = CachingFileManager(_open_netcdf, file)
            with _ClosingLock(manager) as lock:
                if isinstance(file.content, bytes) and file.content.startswith(HDF5_START):
                    _refuse_outside_references(file, file.content)
                _check_complete(file, manager.acquire())
                store = NetCDF4DataStore(manager, lock=lock)
                texts = [name for name, v in store.get_variables().items() if v.size > MOST_LABELS and _is_text(v)]
                yield xr.open_dataset(store, drop_variables=texts, **_LAZILY)


def _is_text(variable: xr.Variable) -> bool:
    return variable.dtype.kind in "OSU"


def _open_zarr(file: File) -> xr.Dataset:
    if "zarr" not in xr.backends.list_engines():
        raise InputError(f"{file.name}: a Zarr store needs the zarr package. Install ClimLens with its `zarr` extra.")
    return xr.open_dataset(str(file.content), engine="zarr", consolidated=False, **_LAZILY)


def _open_netcdf(file: File, **_: object) -> Any:
    import netCDF4

    # An upload's own name is never passed on, since the library would take it for a URL if it looked like one.
    if not isinstance(file.content, Path):
        dataset = netCDF4.Dataset("upload.nc", memory=file.content)
    elif str(file.content).isascii():
        dataset = netCDF4.Dataset(file.content.absolute())
    else:  # on Windows the library cannot open such a path, but Python can
        with file.content.open("rb") as stream:
            dataset = netCDF4.Dataset("mapped.nc", memory=mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
    for variable in dataset.variables.values():
        if isinstance(variable.chunking(), list):  # the cache would copy every chunk, though none is asked for twice
            variable.set_var_chunk_cache(size=0)
    return dataset


class _ClosingLock:
    """Held by xarray around each read, after which it closes the file.

    The netCDF library allows one thread at a time. A file left open would keep its buffers in memory, and would stop
    its owner from writing it again.
    """

    def __init__(self, manager: CachingFileManager) -> None:
        self._manager, self._depth = manager, 0

    def __enter__(self) -> "_ClosingLock":
        NETCDF_LOCK.acquire()
        if not self._depth:
            HDF5_LOCK.acquire()  # which the user's own lazy Datasets read under
        self._depth += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        try:
            if not self._depth:
                self._close()
        finally:
            if not self._depth:
                HDF5_LOCK.release()
            NETCDF_LOCK.release()

    def _close(self) -> None:
        left_open = _left_open.get()
        if left_open is None:
            self._manager.close()
        elif self not in left_open:
            while left_open:
                left_open.pop()._manager.close()
            left_open.append(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._manager,)


_left_open: ContextVar[list[_ClosingLock] | None] = ContextVar("left_open", default=None)


@contextmanager
def reading_on() -> Iterator[None]:
    """In the block, the file last read stays open: opening one costs as much as reading 25 MB of it."""
    left_open: list[_ClosingLock] = []
    token = _left_open.set(left_open)
    try:
        yield
    finally:
        _left_open.reset(token)
        for lock in left_open:
            with lock:  # leaving it closes the file
                pass


@contextmanager
def explained(file: File) -> Iterator[None]:
    """Turn a library's failure to read a file into a message. What a user's own Dataset raises is left as it is."""
    try:
        yield
    except (OSError, RuntimeError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        if isinstance(error, ClimLensError) or isinstance(file.content, xr.Dataset):
            raise
        raise _damaged(file) from error


def _damaged(file: File) -> InputError:
    kind = "Zarr store" if _is_store(file) else "NetCDF file"
    return InputError(f"{file.name}: this {kind} is damaged or incomplete. Download or copy it again.")


def _check_complete(file: File, dataset: Any) -> None:
    """The library reads zeros from beyond the end of a classic file that was cut short."""
    if dataset.data_model.startswith("NETCDF3"):
        stored = sum(int(variable.size) * variable.dtype.itemsize for variable in dataset.variables.values())
        if stored > file.size:
            raise _damaged(file)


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
