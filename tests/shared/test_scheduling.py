import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait

from core.runtime.cache import stage
from core.runtime.jobs import Cancelled, Job, progress, running
from dashboard.page import scheduling
from dashboard.page.scheduling import QueuedJob


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_heavy_jobs_queue_in_order_with_a_visible_place(monkeypatch):
    monkeypatch.setattr(scheduling, "HEAVY_CPU_SECONDS", -1)
    said, finished, release = {}, [], threading.Event()
    line = [QueuedJob(on_progress=lambda message, _, at=at: said.update({at: message})) for at in range(3)]

    def work(at):
        with running(line[at]):
            progress("Working")
            release.wait(20)
            finished.append(at)

    with ThreadPoolExecutor(3) as pool:
        futures = []
        for at in range(3):
            futures.append(pool.submit(work, at))
            wait_until(lambda at=at: at in said)
        assert [said[0], said[1][-15:], said[2][-15:]] == ["Working", "place 1 in line", "place 2 in line"]
        line[1].cancelled.set()
        wait_until(lambda: "place 1" in said[2])
        release.set()
    assert finished == [0, 2]
    assert isinstance(futures[1].exception(), Cancelled)


def test_the_job_with_the_turn_can_wait_for_one_behind_it(monkeypatch):
    monkeypatch.setattr(scheduling, "HEAVY_CPU_SECONDS", -1)
    has_turn, is_computing = threading.Event(), threading.Event()

    @stage()
    def common():
        is_computing.set()
        progress("Working")
        return 1

    def first():
        with running(QueuedJob()):
            progress("Working")
            has_turn.set()
            is_computing.wait(20)
            return common()

    def second():
        has_turn.wait(20)
        with running(QueuedJob()):
            return common()

    with ThreadPoolExecutor(2) as pool:
        assert [future.result(20) for future in (pool.submit(first), pool.submit(second))] == [1, 1]


def test_a_long_job_pauses_while_a_fresh_request_is_drawn(monkeypatch):
    monkeypatch.setattr(scheduling, "PAINT_SECONDS", 60)
    monkeypatch.setattr(scheduling, "LONGEST_PAUSE_SECONDS", 60)
    long = QueuedJob()
    long.started -= 10
    with running(QueuedJob()):
        pass  # a cached result
    with ThreadPoolExecutor(1) as pool:
        batch = pool.submit(long.before_batch)
        assert not wait([batch], 0.1).done
        monkeypatch.setattr(scheduling, "PAINT_SECONDS", 0)
        assert wait([batch], 20).done


def test_a_plain_job_never_queues(monkeypatch):
    monkeypatch.setattr(scheduling, "HEAVY_CPU_SECONDS", -1)
    said = []
    with running(QueuedJob()):
        progress("Holding the turn")
        with running(Job(on_progress=lambda message, _: said.append(message))):
            progress("Working")
    assert said == ["Working"]
