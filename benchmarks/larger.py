"""Users' own files at the usual size and at ten times it, from Python, on the command line and through the browser."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from playwright.sync_api import Browser

from benchmarks.browser import Server, chromium, serving, settle
from benchmarks.commands import CLIMLENS, cold
from benchmarks.timing import Row, timed
from core.files import Files
from core.study import load_study

Inputs = dict[str, list[Path]]
random = np.random.default_rng(2027)


def _saved(table: pd.DataFrame, path: Path) -> list[Path]:
    table.round(4).to_csv(path)
    return [path]


def proxies(folder: Path, sites: int = 54, years: int = 1000) -> Inputs:
    truth = pd.Series(random.normal(size=years), pd.RangeIndex(2001 - years, 2001, name="year"), name="T")
    table = pd.DataFrame(truth.values[:, None] + 2 * random.normal(size=(years, sites)), truth.index).add_prefix("p")
    table = table.mask(np.arange(years)[:, None] < random.uniform(-0.6, 0.8, sites) * years)
    return {"proxies": _saved(table, folder / "proxies.csv"), "target": _saved(truth.loc[1880:], folder / "target.csv")}


def fields(folder: Path, cells: int = 10368) -> Inputs:
    rows = round((cells / 2) ** 0.5)
    lat, lon = (np.arange(rows) + 0.5) * 180 / rows - 90, np.arange(2 * rows) * 180 / rows
    coordinates = {
        "time": pd.date_range("2015", periods=86, freq="YS") + pd.Timedelta(days=182),
        "lat": lat,
        "lon": lon,
    }
    for scenario, warming in (("ssp126", 1), ("ssp585", 5)):
        tas = 288 + np.linspace(0, warming, 86)[:, None, None] + random.normal(size=(86, rows, 2 * rows))
        run = xr.Dataset({"tas": (tuple(coordinates), tas.astype("float32"), {"units": "K"})}, coordinates)
        run.assign_attrs(source_id="made-up", experiment_id=scenario, variant_label="r1").to_netcdf(
            folder / f"{scenario}.nc"
        )
    return {"runs": sorted(folder.glob("*.nc"))}


def assemblages(folder: Path, sites: int = 6458) -> Inputs:
    climate, optima = random.normal(size=sites + 500), np.linspace(-3, 3, 100)
    counts = pd.DataFrame(random.poisson(20 * np.exp(-6 * (climate[:, None] - optima) ** 2))).add_prefix("taxon")
    counts = counts.rename(index="s{}".format).rename_axis("sample")
    return {
        "training": _saved(counts[:sites], folder / "taxa.csv"),
        "climate": _saved(pd.DataFrame({"pH": 6 + climate}, counts.index)[:sites], folder / "climate.csv"),
        "fossil": _saved(counts[sites:], folder / "core.csv"),
    }


def series(folder: Path, years: int = 162) -> Inputs:
    table = pd.DataFrame(random.normal(size=(years, 3)), pd.RangeIndex(2012 - years, 2012, name="year"))
    table.columns = ["anth", "solar", "volcanic"]
    table.insert(0, "temperature", table @ [0.4, 0.1, 0.1] + 0.2 * random.normal(size=years))
    return {"table": _saved(table, folder / "series.csv")}


CASES: list[tuple[str, str, Callable[..., Inputs], dict[str, int]]] = [
    ("pseudoproxy", "54 proxies × 1000 years", proxies, {}),
    ("pseudoproxy", "540 proxies", proxies, {"sites": 540}),
    ("pseudoproxy", "10,000 years", proxies, {"years": 10_000}),
    ("pattern-scaling", "two runs of 10,368 cells", fields, {}),
    ("pattern-scaling", "103,968 cells", fields, {"cells": 103_680}),
    ("pollen", "6458 sites × 100 taxa", assemblages, {}),
    ("pollen", "64,580 sites", assemblages, {"sites": 64_580}),
    ("attribution", "162 years", series, {}),
    ("attribution", "1620 years (100 times the work)", series, {"years": 1620}),
]


def _through_browser(server: Server, browser: Browser, name: str, inputs: Inputs) -> float:
    with browser.new_page(viewport={"width": 1366, "height": 768}) as page:
        page.goto(f"{server.url}?tab={name}&view=files")
        settle(page)
        start = time.perf_counter()
        for slot, paths in inputs.items():
            page.locator(f"input[data-slot={slot}]").set_input_files(paths)
            page.wait_for_function("!document.documentElement.dataset.uploading", timeout=120_000)
        page.get_by_role("button", name="Run with these files").click()
        settle(page, 600)
        if not page.locator("figure").count():
            raise AssertionError(page.locator("#main").inner_text())
        return time.perf_counter() - start


def rows() -> Iterator[Row]:
    with serving("--warm") as server, chromium() as browser:
        for name, size, make, arguments in CASES:
            with tempfile.TemporaryDirectory() as folder:
                study, inputs = load_study(name), make(Path(folder), **arguments)
                ours = timed(
                    lambda _, study=study, inputs=inputs: study.analyses[0](study.settings(), Files(**inputs)), 1
                )
                flags = [
                    str(word) for slot, paths in inputs.items() for word in [*[f"--{slot}"] * (slot != "runs"), *paths]
                ]
                command = cold([*CLIMLENS, name, *flags, "--json"], repeats=1).wall
                page = _through_browser(server, browser, name, inputs)
            note = f"command line {command:.1f} s; upload to figure {page:.1f} s"
            yield Row(f"Own files in Python, {name}: {size}", ours, note=note)
