"""One file over HTTP: on a shared connection, patient with a busy server, and quick to cancel."""

import io
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from core.runtime.jobs import progress

CONNECT_SECONDS, READ_SECONDS = 4, 20
PAUSES = (0.5, 1.0, 2.0)  # seconds before each further attempt, unless the server names a time
LONGEST_PAUSE_SECONDS = 120
POLL_SECONDS = 0.05


class TransferError(Exception):
    """What the server did, as the end of a sentence. It never holds the address, which may contain a password."""

    def __init__(self, what: str, response: requests.Response | None = None) -> None:
        super().__init__(what)
        self.status = None if response is None else response.status_code
        self.retry_after = None if response is None else _retry_after(response)


def _retry_after(response: requests.Response) -> float | None:
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", ""))
    except InvalidHeader:
        return None


@cache
def _session(process: int) -> requests.Session:
    """One for each process, since forked ones must not share a socket."""
    return requests.Session()


def download(url: str, most_bytes: int, report: Callable[[], None], retry_breaks: bool = False) -> bytes:
    """The content, cut off soon after `most_bytes`. `report` is called all the while, and may raise to cancel.

    A busy server is asked again. So is one that breaks off or stalls, with `retry_breaks`, which suits a long job.
    """
    for usual in PAUSES:
        try:
            return _attempt(url, most_bytes, report)
        except TransferError as error:
            if not (retry_breaks if error.status is None else error.status == 429 or error.status >= 500):
                raise
            pause = usual if error.retry_after is None else error.retry_after
            if pause > LONGEST_PAUSE_SECONDS:
                raise TransferError(f"{error} and asks for a wait of {pause / 60:.0f} minutes") from None
        deadline = time.monotonic() + pause
        while (left := deadline - time.monotonic()) > 0:
            progress(f"The download server is busy; trying again in {left:.0f} s")
            time.sleep(min(left, POLL_SECONDS))
    return _attempt(url, most_bytes, report)


def _attempt(url: str, most_bytes: int, report: Callable[[], None]) -> bytes:
    """A socket that waits cannot be interrupted, so it gets a thread, which is abandoned on cancelling."""
    outcome: Future[bytes] = Future()
    abandoned = threading.Event()

    def work() -> None:
        try:
            outcome.set_result(_get(url, most_bytes, abandoned))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        while not wait([outcome], POLL_SECONDS).done:
            report()
    finally:
        abandoned.set()
    return outcome.result()


def _get(url: str, most_bytes: int, abandoned: threading.Event) -> bytes:
    content = io.BytesIO()
    try:
        with _session(os.getpid()).get(url, stream=True, timeout=(CONNECT_SECONDS, READ_SECONDS)) as response:
            if not response.ok:
                raise TransferError(f"answered {response.status_code}", response)
            for block in response.iter_content(2**20):
                content.write(block)
                if abandoned.is_set() or content.tell() > most_bytes:
                    break
    except requests.exceptions.ChunkedEncodingError:
        raise TransferError("cut the transfer short") from None
    except requests.RequestException:
        raise TransferError("could not be reached") from None
    return content.getvalue()
