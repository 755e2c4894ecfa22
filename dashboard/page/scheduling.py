"""How visitors share a server: long jobs pause for fresh requests, and heavy ones run one at a time, in order."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from numba.core import event

from core.runtime.jobs import Job, check_cancelled, current_job

# For this long a job counts as the answer to a control being moved, and older jobs pause for it.
INTERACTIVE_SECONDS = 2.0
PAINT_SECONDS = 0.4  # they also pause for this long after it began, since drawing a cached result takes the time
LONGEST_PAUSE_SECONDS = 0.5
HEAVY_CPU_SECONDS = 3.0

_running: set["QueuedJob"] = set()
_heavy_queue: dict["QueuedJob", None] = {}  # an ordered set; the first may work


class _AnnounceCompilation(event.Listener):
    def on_start(self, _: event.Event) -> None:
        if job := current_job():
            job.report("Compiling for this machine; this happens once")

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _AnnounceCompilation())


class QueuedJob(Job):
    """A job that takes its turn among the other visitors'. Use it as `with running(job)`."""

    _awaits_other_job = False  # pausing the other job would then not help this one
    _thread_clock_at_start = 0.0
    _last_start: ClassVar[float] = -math.inf  # of any job

    @property
    def interactive(self) -> bool:
        return time.monotonic() - self.started < INTERACTIVE_SECONDS

    @contextmanager
    def scheduled(self) -> Iterator[None]:
        self._thread_clock_at_start = time.thread_time()
        QueuedJob._last_start = time.monotonic()
        _running.add(self)
        try:
            yield
        finally:
            _running.discard(self)
            _heavy_queue.pop(self, None)

    def wait_for_turn(self) -> None:
        self._awaits_other_job = False
        while time.thread_time() - self._thread_clock_at_start + self.pool_cpu_seconds > HEAVY_CPU_SECONDS:
            _heavy_queue.setdefault(self)
            place = [*_heavy_queue].index(self)
            if place == 0:
                break
            self.report(f"Queued for heavy work: place {place} in line")
            self.cancelled.wait(0.1)
            check_cancelled()

    def before_batch(self) -> None:
        deadline = time.monotonic() + LONGEST_PAUSE_SECONDS
        while not self.interactive and time.monotonic() < deadline:
            is_painting = time.monotonic() - QueuedJob._last_start < PAINT_SECONDS
            if not is_painting and not any(one.interactive and not one._awaits_other_job for one in tuple(_running)):
                return
            time.sleep(0.01)

    def awaiting_other_job(self) -> None:
        """Leave the queue, since the other job may be in it, behind this one."""
        self._awaits_other_job = True
        _heavy_queue.pop(self, None)
        if not self.interactive:
            super().awaiting_other_job()
