"""Whole NetCDF files in and out, under the lock that the C library needs."""

import threading
import uuid
from pathlib import Path

import xarray as xr

NETCDF_LOCK = threading.RLock()


def read_netcdf(source: Path | bytes, decode_times: bool = True) -> xr.Dataset:
    with NETCDF_LOCK:
        return xr.load_dataset(source, engine="netcdf4", decode_times=decode_times, decode_timedelta=False)


def to_netcdf_bytes(dataset: xr.Dataset) -> bytes:
    with NETCDF_LOCK:
        return bytes(dataset.to_netcdf(engine="netcdf4"))


def replace_file(path: Path, content: bytes) -> None:
    """Write all of `content` or nothing, so that a failure leaves an earlier file whole."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
