"""Two studies on more than 8 GB of monthly files, under a 2 GB cap.

Needs Linux, which enforces the cap, and 9 GB free in the temporary folder.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import netCDF4
import numpy as np

from benchmarks.timing import Row, Timing

CAP_BYTES = 2 * 10**9
YEARS_A_FILE = 50
SCENARIOS = {"historical": (1850, 2014, 0.0), "ssp126": (2015, 2100, 0.01), "ssp585": (2015, 2100, 0.05)}  # K a year
READ_BYTES = """
import pathlib, sys
buffer = bytearray(2**24)
for path in pathlib.Path(sys.argv[1]).glob("*.nc"):
    with path.open("rb", buffering=0) as stream:
        while stream.readinto(buffer):
            pass
"""


def write_run(folder: Path, model: str, scenario: str, years: range, warming: np.ndarray, latitudes: int) -> None:
    """Monthly temperature that follows `warming`, more strongly at the poles, with noise."""
    lat = (np.arange(latitudes) + 0.5) * 180 / latitudes - 90
    lon = np.arange(2 * latitudes) * 180 / latitudes
    polar = np.sin(np.radians(lat, dtype=np.float32))[:, None] ** 2
    random = np.random.default_rng(list(f"{model}{scenario}".encode()))
    noise = random.standard_normal((60, len(lat), len(lon)), np.float32)
    for start in years[::YEARS_A_FILE]:
        part = range(start, min(start + YEARS_A_FILE, years.stop))
        name = f"tas_Amon_{model}_{scenario}_r1i1p1f1_gn_{part[0]:04}01-{part[-1]:04}12.nc"
        with netCDF4.Dataset(folder / name, "w") as file:
            days = 360.0 * start + 30 * np.arange(12 * len(part)) + 15
            axes = {
                "time": (days, "days since 0000-01-01"),
                "lat": (lat, "degrees_north"),
                "lon": (lon, "degrees_east"),
            }
            for axis, (values, units) in axes.items():
                file.createDimension(axis, len(values))
                file.createVariable(axis, float, axis)[:] = values
                file[axis].units = units
            file["time"].calendar = "360_day"
            tas = file.createVariable("tas", "f4", tuple(axes), chunksizes=(1, len(lat), len(lon)))
            tas.units = "K"
            for index, year in enumerate(part):
                mean = 300 - 40 * polar + float(warming[year - years.start]) * (0.7 + 0.9 * polar)
                tas[12 * index : 12 * index + 12] = mean + noise[random.integers(len(noise), size=12)]


def capped(command: list[str]) -> tuple[Timing, float]:
    """The command's time and its peak resident bytes. It fails if it asks for more than the cap."""
    start = time.perf_counter()
    child = subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES)),
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime), usage.ru_maxrss * 1024


def measured(work: str, folder: str, arguments: list[str]) -> Row:
    gigabytes = sum(path.stat().st_size for path in Path(folder).glob("*.nc")) / 1e9
    baseline, _ = capped([sys.executable, "-c", READ_BYTES, folder])
    ours, peak = capped([sys.executable, "-m", "dashboard.cli", *arguments, "--json"])
    note = f"peak memory {peak / 1e9:.2f} GB under a {CAP_BYTES / 1e9:.0f} GB cap"
    return Row(f"{work}, {gigabytes:.1f} GB of monthly files", ours, None, "reading the bytes", baseline, note)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for model in range(8):
            for scenario, (first, last, rate) in SCENARIOS.items():
                years = range(first, last + 1)
                warming = np.clip((np.array(years) - 1900) / 115, 0, 1) + rate * (np.array(years) - 2015)
                write_run(Path(folder), f"Model{model}", scenario, years, warming, 180)
        yield measured("Pattern scaling, 8 models at 1°", folder, ["pattern-scaling", folder])
    with tempfile.TemporaryDirectory() as folder:
        years = range(950, 2006)
        warming = np.cumsum(np.random.default_rng(0).normal(0, 0.05, len(years)))
        write_run(Path(folder), "Model", "past1000", years, warming, 288)
        yield measured(f"Pseudoproxies from {len(years)} years at 0.625°", folder, ["pseudoproxy", "--field", folder])
