"""A class of 30 against a warmed server with two processes: 29 websocket clients and one real browser.

Everything runs on loopback and is bounded in count and time.
"""

import asyncio
import random
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import psutil

from benchmarks.browser import FOR_A_CLASS, Server, chromium, serving, settle
from benchmarks.hands import timed_move
from benchmarks.student import Student
from benchmarks.timing import Row, Timing
from core.files import NO_FILES
from dashboard.page.visit import TABS

CLIENTS = 29
PERIOD_SECONDS = 5
VISITS = 300

Change = tuple[str, str, Any]  # tab, setting, value
DOZEN: Sequence[Change] = [
    *(("pseudoproxy", *change) for change in (("snr", 0.5), ("smoothing", 10), ("snr", 2.0))),
    *(("pattern-scaling", *change) for change in (("target", "ssp245"), ("model", "MIROC6"), ("window", 30))),
    *(("pollen", *change) for change in (("age", 8.5), ("variable", "MTCO"), ("method", "wapls"))),
    *(("attribution", *change) for change in (("fix", ["solar"]), ("record", "hadcrut5"), ("hidden", 3))),
]


def random_dozen(seed: int) -> list[Change]:
    """A dozen changes to the controls that lead each tab's first view, a student's own."""
    chance, changes = random.Random(seed), []
    for name in chance.sample(list(TABS), len(TABS)):
        study, values = TABS[name].study, {}
        options = study.options(study.settings(), NO_FILES)
        for key in sorted(set(TABS[name].views[0].controls) - {"data"}):
            control = study.settings.control(key)
            if choices := options.choices.get(key, control.choices):
                values[key] = list(choices)
            elif control.step and study.settings.kind(key) != "span":
                values[key] = np.arange(*options.bounds.get(key, control.bounds), control.step).round(6).tolist()
        changes += [(name, key, chance.choice(values[key])) for key in chance.choices(list(values), k=3)]
    return changes


async def _pace(start: float, step: int) -> None:
    await asyncio.sleep(start + step * PERIOD_SECONDS - time.monotonic())


async def _attend(
    student: Student, delay: float, changes: Sequence[Change], findings: dict[str, set[str]]
) -> list[float]:
    """The wait for each change, a switch of tab included. Raises if one is lost or another's settings appear.

    Changes keep their pace whether or not the last has landed. One that is overtaken waits until a later one lands.
    """
    start, own, here, sent = time.monotonic() + delay, defaultdict(set), student.link["tab"], []

    async def change(step: int, tab: str, name: str, value: Any) -> float:
        wait = await student.act(do="set", name=name, value=value)
        if step == len(sent) - 1:
            _check(student, TABS[tab].study.settings, own[tab], name, value)
            if "problem" not in student.regions["status"] and "placeholder" not in student.regions["main"]:
                findings[str(student.link)].add(re.search(r'"finding".*?>(.*?)</p>', student.regions["main"])[1])
        return wait

    for step, (tab, name, value) in enumerate(changes):
        await _pace(start, step)
        if here != tab:
            student.send(do="tab", name=(here := tab))
        own[tab].add(name)
        sent.append(asyncio.create_task(change(step, tab, name, value)))
    return list(await asyncio.gather(*sent))


def _check(student: Student, settings: Any, own: set[str], name: str, value: Any) -> None:
    linked = settings(**{key: text for key, text in student.link.items() if key not in ("v", "tab", "view")})
    fitted = "to suit the data" in student.regions["status"]
    if (
        getattr(linked, name) != getattr(settings(**{name: value}), name) and not fitted
    ) or linked.changed().keys() - own:
        raise AssertionError(f"After {name}={value}, a student was shown {student.link}")


def _browse(url: str, changes: Sequence[Change], begin: Callable[[], None]) -> list[float]:
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        begin()
        page.goto(url)
        settle(page)
        waits, start = [page.evaluate("performance.now()") / 1000], time.monotonic() + 10
        for step, (tab, name, value) in enumerate(changes):
            time.sleep(max(0, start + step * PERIOD_SECONDS - time.monotonic()))
            if f"tab={tab}&" not in page.url:
                page.get_by_role("link", name=TABS[tab].title, exact=True).click()
                settle(page, 300)
            if page.locator(f"#sidebar .field[data-name={name}]").count():
                waits.append(timed_move(page, name, value))
        return waits


async def _lesson(
    server: Server, changes_of: Callable[[int], Sequence[Change]]
) -> tuple[list[float], list[float], list[float]]:
    """Each client's wait for its first figure; their waits for updates; and the browser's waits."""
    plans = [changes_of(at) for at in range(CLIENTS + 1)]
    loop, started, findings = asyncio.get_running_loop(), asyncio.Event(), defaultdict(set)
    browsing = loop.run_in_executor(
        None, _browse, server.url, plans[-1], lambda: loop.call_soon_threadsafe(started.set)
    )
    await started.wait()
    students = [Student(server.url) for _ in range(CLIENTS)]

    async def arrive(at: int) -> float:
        await asyncio.sleep(10 * at / CLIENTS)
        return await students[at].open("")

    openings = await asyncio.gather(*map(arrive, range(CLIENTS)))
    delays = [PERIOD_SECONDS * at / CLIENTS for at in range(CLIENTS)]
    waits = await asyncio.gather(*(_attend(students[at], delays[at], plans[at], findings) for at in range(CLIENTS)))
    for student in students:
        student.close()
    if any(len(seen) > 1 for seen in findings.values()):
        raise AssertionError("Students with the same settings were shown different results")
    return list(openings), np.concatenate(waits).tolist(), await browsing


async def _beside_heavy_work(server: Server, query: str) -> list[float]:
    """The class's waits while one visitor's heavy job runs. Each of their changes needs a little computing."""
    students = [Student(server.url) for _ in range(CLIENTS)]
    for student in students:
        await student.open("tab=pattern-scaling", scripts=False)
    heavy = Student(server.url)
    working = asyncio.create_task(heavy.open(query, scripts=False))
    changes = [("pattern-scaling", "window", window) for window in random.Random(query).sample(range(10, 80), 3)]
    waits = await asyncio.gather(
        *(
            _attend(student, 1 + PERIOD_SECONDS * at / CLIENTS, changes, defaultdict(set))
            for at, student in enumerate(students)
        )
    )
    working.cancel()
    for student in [*students, heavy]:
        student.close()
    return np.concatenate(waits).tolist()


def _resident(server: Server) -> float:
    return max(child.memory_info().rss for child in psutil.Process(server.process.pid).children()) / 1e6


async def _visits(server: Server) -> list[float]:
    """The larger process's memory in MB after each third of the visits, once their sessions have ended."""

    async def drop_in(number: int) -> None:
        student, tab = Student(server.url), list(TABS)[number % len(TABS)]
        await student.open(f"tab={tab}", scripts=False)
        await student.act(do="view", name=TABS[tab].views[1].name)
        student.close()

    sizes = []
    for third in range(3):
        for first in range(third * VISITS // 3, (third + 1) * VISITS // 3, 4):
            await asyncio.gather(*map(drop_in, range(first, first + 4)))
        await asyncio.sleep(22)
        sizes.append(_resident(server))
    return sizes


def _wall(seconds: float) -> Timing:
    return Timing(float(seconds), float("nan"))


def _updates(work: str, waits: Sequence[float], in_browser: Sequence[float], goal: float | None) -> Row:
    share = f"{np.mean(np.less_equal(waits, 1)):.1%} of {len(waits)} within 1 s; median {np.median(waits):.2f} s"
    note = f"{share}; slowest {max(waits):.1f} s; none lost or crossed"
    note += f"; the browser's median {np.median(in_browser[1:]):.2f} s"
    return Row(f"Class of 30, {work}: 95th percentile", _wall(np.quantile(waits, 0.95)), goal, note=note)


def rows() -> Iterator[Row]:
    with serving(*FOR_A_CLASS, "--num-procs", "2") as server:
        openings, waits, browser = asyncio.run(_lesson(server, lambda _: DOZEN))
        note = f"median {np.median(openings):.2f} s; the browser {browser[0]:.1f} s"
        yield Row("Class of 30 opens one link within 10 s: slowest first figure", _wall(max(openings)), 10, note=note)
        yield _updates("the same dozen settings, none computed before", waits, browser, 1)
        most = TABS["pseudoproxy"].study.settings.control("members").bounds[1]
        heavy = {
            "cross-validation": "tab=pollen&view=validation&variable=MTWA",
            "largest ensemble": f"members={most:g}",
        }
        for work, query in heavy.items():
            waits = asyncio.run(_beside_heavy_work(server, query))
            yield Row(
                f"Class beside one visitor's {work}: slowest update",
                _wall(max(waits)),
                2,
                note=f"median {np.median(waits):.2f} s",
            )
        yield _updates("random settings", *asyncio.run(_lesson(server, random_dozen))[1:], None)
        start, sizes = time.monotonic(), asyncio.run(_visits(server))
        note = "the larger process after 100, 200 and 300: " + ", ".join(f"{size:.0f}" for size in sizes) + " MB"
        yield Row(f"{VISITS} more visits", _wall(time.monotonic() - start), note=note)
        if complaints := server.complaints():
            raise AssertionError(complaints[0])
