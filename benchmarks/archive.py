"""A transfer the size of MRI-ESM2-0's past1000 from the stand-in archive: 2.5 GB, in chunks of 90 MB. Needs Linux."""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import dask.array
import numpy as np
import xarray as xr

from benchmarks.archive_stand_in import add_store, serving
from benchmarks.beyond_memory import against_reading, capped
from benchmarks.timing import Row, Timing

CHUNK_STEPS, MONTHS = 439, 12_000
READ_AND_DECODE = """
import sys, numcodecs, requests
with requests.Session() as session:
    for chunk in range(int(sys.argv[2])):
        numcodecs.Blosc().decode(session.get(f"{sys.argv[1]}/tas/{chunk}.0.0").content)
"""


def millennium(latitudes: int) -> xr.Dataset:
    shape, degrees = (MONTHS, latitudes, 2 * latitudes), 180 / latitudes
    noise = dask.array.random.default_rng(0).random(shape, chunks=(CHUNK_STEPS, -1, -1), dtype=np.float32)
    time = "time", 30.0 * np.arange(MONTHS) + 15, {"units": "days since 0850-01-01", "calendar": "360_day"}
    coords = {"time": time, "lat": (np.arange(shape[1]) + 0.5) * degrees - 90, "lon": np.arange(shape[2]) * degrees}
    return xr.Dataset({"tas": (("time", "lat", "lon"), 280 + 10 * noise, {"units": "K"})}, coords)


def transferred(latitudes: int) -> tuple[Timing, float, Timing]:
    """The command's time and peak memory, and the time to read and decode the same chunks."""
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as server:
        name = "PMIP/MRI/MRI-ESM2-0/past1000/r1i1p1f1/Amon/tas/gn"
        store = add_store(Path(folder), millennium(latitudes), name, CHUNK_STEPS)
        url, chunks = f"{server.url}/{store.relative_to(folder)}", -(-MONTHS // CHUNK_STEPS)
        baseline, _ = capped([sys.executable, "-c", READ_AND_DECODE, url, str(chunks)])
        with mock.patch.dict(os.environ, CLIMLENS_ARCHIVE=server.url, CLIMLENS_DATA=folder, CLIMLENS_OFFLINE="0"):
            command = [sys.executable, "-m", "dashboard.cli", "data", "cmip6", "--experiments=past1000", "--yes"]
            return *capped(command), baseline


def rows() -> Iterator[Row]:
    fixed, (ours, peak, baseline) = transferred(4)[0], transferred(160)
    work = "A CMIP6 store of 2.5 GB over loopback"
    yield against_reading(work, ours, fixed, peak, "reading and decoding its chunks", baseline)
