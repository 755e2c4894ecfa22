"""A progress bar on standard error, for work that outlasts a moment."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from core.runtime.jobs import Job, running


@contextmanager
def showing_progress() -> Iterator[None]:
    from numba.core import event  # which `climlens data list` does without

    pause = 0.1 if sys.stderr.isatty() else 5  # a log file should not fill up with redrawn bars
    layout = "{desc} {percentage:3.0f}%|{bar:24}| {elapsed}"
    with tqdm(total=1, delay=2, leave=False, mininterval=pause, miniters=0, bar_format=layout) as bar:

        def show(message: str, fraction: float | None) -> None:
            bar.set_description_str(message, refresh=False)
            bar.n = fraction or 0
            bar.update(0)

        class Compiling(event.Listener):
            def on_start(self, _: event.Event) -> None:
                show("Compiling, only this once", None)

            def on_end(self, _: event.Event) -> None:
                pass

        with running(Job(on_progress=show)), event.install_listener("numba:compile", Compiling()):
            yield
