"""Every view, on any valid settings and on awkward data of the user's."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from core import pollen
from core.data.export import as_csv, as_netcdf
from core.errors import ClimLensError
from core.files import File, Files
from core.pollen.data import examples
from core.results import descriptions
from dashboard.tabs.pollen import TAB

QUICK = {"draws": 50, "permutations": 99}
VIEWS = {view.name: view for view in TAB.views}
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def drawn(view, chosen, files=pollen.Files()):  # noqa: B008
    result = view.analysis(chosen, files)
    sheet = view.draw(result, chosen)
    assert "nan" not in sheet.finding.split()
    assert all(result[name].ndim == 0 for name in sheet.numbers)
    for name, about in descriptions(result).items():
        if result[name].dtype.kind != "U":
            assert about["years"] and about["place"]
            assert np.isfinite(result[name]) or "withheld" in result[name].attrs, name
    assert all(name in result.variables for figure in sheet.figures for name in figure.variables)
    return result, sheet


def test_built_in_data_alone(no_downloads):
    for view in TAB.views:
        result, sheet = drawn(view, pollen.Settings(**pollen.STUDY.built_in, **QUICK))
        assert result.attrs["data_kind"] == "simulated"
        assert np.isfinite([result[name].item() for name in sheet.numbers]).all(), view.name
        assert as_netcdf(result)


def values_of(name):
    control = pollen.Settings.control(name)
    if pollen.Settings.kind(name) == "span":
        return st.sampled_from([control.bounds, (0, 45)])
    if control.choices or control.bounds:
        return st.sampled_from(list(control.choices or control.bounds))
    return st.booleans() if pollen.Settings.kind(name) == "bool" else st.nothing()


ANY_SETTINGS = st.fixed_dictionaries(
    {"data": st.just("simulated"), "variable": st.sampled_from(["alpha", "MTCO", "MTWA"]), "scheme": st.just("k-fold")},
    optional={
        name: values_of(name)
        for name in pollen.Settings.model_fields
        if name not in ("data", "variable", "scheme", *QUICK)
    }
    | {"folds": st.sampled_from([2, 5])}
    | {"bin_width": st.sampled_from([1e-6, 0.003, 0.2, 6, 1e6]), "site": st.sampled_from(["Core 07", "nowhere"])},
)


@settings(max_examples=12)
@given(ANY_SETTINGS)
def test_any_settings_give_a_result_or_a_message(changes):
    chosen = pollen.Settings(**changes, **QUICK)
    assert pollen.STUDY.options(chosen, Files()).choices["variable"]
    for view in TAB.views:
        try:
            drawn(view, chosen)
        except ClimLensError as error:
            assert str(error).startswith("Setting")


@cache
def example(make):
    ((_, content),) = make().items()
    return pd.read_csv(pd.io.common.BytesIO(content), comment="#")


AWKWARD_CORES = {
    "none": lambda cores: None,
    "one sample": lambda cores: cores[:1],
    "an empty core": lambda cores: cores[:60].assign(
        **{name: (cores[name] * (cores.site != "Core 01")) for name in cores.columns[7:]}
    ),
    "no ages": lambda cores: cores[:80].drop(columns=["age_BP", "depth"]),
    "no places": lambda cores: cores[:200].drop(columns=["longitude", "latitude", "elevation"]),
    "no elevations": lambda cores: cores[:200].drop(columns="elevation"),
    "no baseline": lambda cores: cores[:200].query("age_BP > 1000"),
}


@pytest.mark.parametrize("shape", AWKWARD_CORES.values(), ids=AWKWARD_CORES)
def test_awkward_cores_are_drawn_or_explained(shape):
    tables = {
        "training": example(examples.training)[::8],
        "climate": example(examples.climate)[["sample", "MTCO"]],
        "fossil": shape(example(examples.fossil)),
    }
    files = Files(**{k: File(f"{k}.csv", t.to_csv(index=False).encode()) for k, t in tables.items() if t is not None})
    for view in TAB.views:
        try:
            drawn(view, pollen.Settings(data="yours", synonyms=False, **QUICK), files)
        except ClimLensError as error:
            assert "needs" in str(error)
            assert view.name in ("transect", "composite", "robustness", "significance") or "fossil" not in files


def test_clicking_a_site_shows_its_core():
    view, chosen = VIEWS["core"], pollen.Settings(data="simulated", **QUICK)
    result, sheet = drawn(view, chosen)
    locator = next(figure for figure in sheet.figures if figure.on_click)
    sites = locator.elements[-2]
    clicked = view.analysis(chosen.replace(site=locator.on_click(sites["x"][3], sites["y"][3])["site"]))
    assert clicked.attrs["core"] == result.site.values[3] != result.attrs["core"]


def downloads(result, sheet):
    return [pd.read_csv(io.BytesIO(as_csv(result[list(figure.variables)], False))) for figure in sheet.figures]


def test_downloads_hold_what_is_drawn():
    chosen = pollen.Settings(data="simulated", **QUICK)
    for table in downloads(*drawn(VIEWS["robustness"], chosen)):
        assert {"choice", "p_values", "site_counts"} <= set(table)
    result, sheet = drawn(VIEWS["core"], chosen)
    table, band = downloads(result, sheet)[0], sheet.figures[0].elements[0]
    assert set(table.core) == {result.attrs["core"]}
    assert_allclose(table[["low", "high"]], np.column_stack([band["y"], band["y_high"]]), rtol=1e-6)
    assert_allclose(table.bootstrap_high - table.bootstrap_low, 2 * table.bootstrap_error)


@pytest.mark.parametrize("name", ["gradient", "composite", "robustness"])
def test_a_subset_by_elevation_is_never_called_all_sites(name):
    _, sheet = drawn(VIEWS[name], pollen.Settings(data="simulated", elevations="high", **QUICK))
    words = [text for figure in sheet.figures for text in (figure.title, *(part.label for part in figure.elements))]
    assert "among sites above 1000 m" in sheet.finding and "All sites" not in " ".join(words)


def test_a_partly_dated_core_shows_every_sample():
    core = example(examples.fossil).query("site == 'Core 02'")[:12]
    core = core.assign(depth=np.arange(12) + 0.5, age_BP=core.age_BP[:4])
    files = Files(
        training=example(examples.training)[::8], climate=example(examples.climate), fossil=core.set_index("sample")
    )
    _, sheet = drawn(VIEWS["core"], pollen.Settings(data="yours", components=2, scheme="k-fold", **QUICK), files)
    assert sheet.figures[0].x.label == "Depth" and len(sheet.figures[0].elements[0]) == 12


def test_controls_appear_where_a_method_or_a_limit_makes_them_matter():
    def shown(name, **changes):
        return TAB.uses(VIEWS["gradient"], pollen.Settings(**changes), name)

    assert not shown("analogues") and shown("analogues", method="mat") and not shown("components", method="mat")
    assert not shown("scheme") and shown("scheme", train_within=200)


def test_common_names_are_shown_and_the_data_keep_the_latin_ones():
    chosen = pollen.Settings(data="simulated", scheme="k-fold", diagram_taxa=["Pinus (diploxylon)"], **QUICK)
    for name in ("core", "taxa"):
        result, sheet = drawn(VIEWS[name], chosen)
        axes = [axis for figure in sheet.figures if not figure.is_table for axis in (figure.x, figure.y)]
        assert any("Pinus (diploxylon; hard pines)" in axis.ticks.values() for axis in axes if axis.ticks)
        assert "Pinus (diploxylon)" in result.taxon and b"hard pines" not in as_csv(result, False)
    assert "hard pines" in pollen.STUDY.options(chosen, Files()).choices["diagram_taxa"]["Pinus (diploxylon)"]
