"""Results on disk, for later runs and for a server's other processes. Any fault here costs only a recomputation."""

import functools
import hashlib
import json
import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import xarray as xr
from filelock import FileLock, Timeout

from core import __version__
from core.netcdf import read_netcdf, to_netcdf_bytes
from core.paths import ASSETS, cache_folder, replace_file
from core.runtime.jobs import awaiting_other_job
from core.runtime.provenance import Source, is_complete, record, recording

DISK_BYTES = 500 * 2**20


@functools.cache
def _code_digest() -> str:
    """Changes with the code, the built-in data and the catalogue's hashes, and so outdates what is on disk."""
    paths = [*Path(__file__).parents[1].rglob("*.py"), *(ASSETS / "data").iterdir(), ASSETS / "catalogue.toml"]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()


def _read(stem: Path) -> xr.Dataset | None:
    """A file's name ends in the hash of its content, which shows any damage."""
    with suppress(OSError):
        for path in stem.parent.glob(f"{stem.name}-*.nc"):
            content = path.read_bytes()
            if path.stem.endswith(hashlib.sha256(content).hexdigest()):
                saved = read_netcdf(content)
                record(*(Source(*row) for row in json.loads(saved.attrs.pop("_sources"))))
                return saved
    return None


def _write(stem: Path, result: xr.Dataset, sources: set[Source]) -> None:
    with suppress(OSError):
        content = to_netcdf_bytes(result.assign_attrs(_sources=json.dumps(list(sources))))
        replace_file(stem.with_name(f"{stem.name}-{hashlib.sha256(content).hexdigest()}.nc"), content)
        used = 0
        for entry in sorted(os.scandir(stem.parent), key=lambda entry: -entry.stat().st_mtime):
            used += entry.stat().st_size
            if used > DISK_BYTES:
                Path(entry).unlink(missing_ok=True)


@contextmanager
def _only_process(stem: Path) -> Iterator[None]:
    """Wait while another process computes this. The system frees the lock of one that dies."""
    lock = FileLock(stem.with_suffix(".lock"), timeout=0.05)
    with suppress(OSError, NotImplementedError):  # a read-only disk, or one without locks
        stem.parent.mkdir(parents=True, exist_ok=True)
        while not lock.is_locked:
            try:
                lock.acquire(poll_interval=0.01)
            except Timeout:
                awaiting_other_job()
    try:
        yield
    finally:
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()


def _stem(key: Hashable) -> Path:
    return cache_folder() / "results" / hashlib.sha256(repr((__version__, _code_digest(), key)).encode()).hexdigest()


def is_on_disk(key: Hashable) -> bool:
    stem = _stem(key)
    with suppress(OSError):
        return any(stem.parent.glob(f"{stem.name}-*.nc"))
    return False


def through_disk(key: Hashable, compute: Callable[[], xr.Dataset], keep: bool) -> xr.Dataset:
    """The saved result, or else a new one. Unless it is to be kept, nothing at all is written."""
    stem = _stem(key)
    if not keep:
        return compute() if (saved := _read(stem)) is None else saved
    with _only_process(stem):
        if (saved := _read(stem)) is not None:
            return saved
        with recording() as sources:
            result = compute()
        if is_complete(sources):
            _write(stem, result, sources)
        return result
