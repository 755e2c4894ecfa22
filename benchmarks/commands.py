"""Every command from a cold process, against the cost of starting Python with the same libraries."""

import subprocess
import sys
import time
from collections.abc import Iterator

import psutil

from benchmarks.browser import serving
from benchmarks.timing import Row, Timing
from core import STUDIES

CLIMLENS = [sys.executable, "-m", "dashboard.cli"]


def cold(command: list[str], repeats: int = 3) -> Timing:
    """The median of `repeats` runs, after one that fills the caches on disk. RUN stands for the number of each."""
    timings = []
    for run in range(repeats + 1):
        wall, cpu = time.perf_counter(), sum(psutil.Process().cpu_times()[2:4])
        subprocess.run([str(run) if word == "RUN" else word for word in command], check=True, capture_output=True)
        timings.append((time.perf_counter() - wall, sum(psutil.Process().cpu_times()[2:4]) - cpu))
    return Timing(*sorted(timings[1:])[repeats // 2])


def rows() -> Iterator[Row]:
    python, libraries = (cold([sys.executable, "-c", code]) for code in ("pass", "import xarray, scipy.linalg, numba"))
    yield Row("`climlens --help`", cold([*CLIMLENS, "--help"]), 0.3, "starting Python", python)
    for command in (["data", "list"], *([study, "--json"] for study in STUDIES), ["check", "--json"]):
        unsaved = ["--seed", "RUN"] * (command[0] in STUDIES)  # or an ensemble would be read from the disk
        ours = cold([*CLIMLENS, *command, *unsaved], repeats=1 if command[0] == "check" else 3)
        yield Row(f"`climlens {' '.join(command)}`", ours, None, "importing xarray, SciPy and numba", libraries)
    start = time.perf_counter()
    with serving() as server:
        ready = Timing(time.perf_counter() - start, sum(psutil.Process(server.process.pid).cpu_times()[:2]))
    yield Row(
        "`climlens serve`, until it answers", ready, 5, "importing Panel", cold([sys.executable, "-c", "import panel"])
    )
