"""Links, settings files and exports: what users keep."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from core.data.export import as_csv, as_netcdf
from core.data.settings_file import read_settings, write_settings
from core.errors import ClimLensError, InputError
from core.files import File
from core.netcdf import read_netcdf
from dashboard import figures
from dashboard.page.links import read_link, write_link
from dashboard.page.state import TabState
from dashboard.page.visit import TABS

every_tab = pytest.mark.parametrize("name", TABS)
TEXT = st.text(st.characters(codec="utf-8", categories=("L", "N", "P", "S")), min_size=1, max_size=8)


def any_value(settings, name):
    control, kind = settings.control(name), settings.kind(name)
    word = st.sampled_from(list(control.choices)) if control.choices else TEXT
    low, high = control.bounds or (0, 1)
    whole = st.integers(int(np.ceil(low)), int(high)) if kind in ("int", "span") else st.nothing()
    return {
        "bool": st.booleans(),
        "int": whole,
        "float": st.floats(low, high),
        "span": st.tuples(whole, whole).map(sorted),
        "names": st.lists(word, max_size=3),
        "pairs": st.lists(st.tuples(st.floats(-80, 80), st.floats(-80, 80)), max_size=3),
        "text": word,
    }[kind]


@every_tab
@given(data=st.data())
def test_any_settings_survive_a_link_and_a_file(name, data):
    state, reopened = TabState(TABS[name]), TabState(TABS[name])
    fields = state.study.settings.model_fields
    state.load(data.draw(st.fixed_dictionaries({}, optional={key: any_value(state.settings, key) for key in fields})))

    link = read_link(write_link(state))
    assert (link.tab, link.view, reopened.load(link.settings)) == (name, state.page, [])
    assert dict(reopened.settings) == dict(state.settings)

    study, values, *_ = read_settings(File("saved.json", write_settings(name, state.settings)))
    assert (study, dict(state.study.settings(**values))) == (name, dict(state.settings))


@every_tab
@given(data=st.data())
def test_any_field_of_a_link_is_taken_or_named(name, data):
    state = TabState(TABS[name])
    key = data.draw(st.sampled_from([*state.study.settings.model_fields, "self", "nonsense"]))
    notices = state.load(
        {key: data.draw(st.text(max_size=12) | st.sampled_from(["nan", "1e999", "-1", "1:", "9" * 30]))}
    )
    assert key in (notices[0] if notices else state.settings.model_fields_set)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"{", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[1]", "not a ClimLens settings file"),
        (b'{"format": 99, "study": "pollen", "settings": {}}', "newer ClimLens"),
        (b" " * 2_000_000, "too large"),
    ],
    ids=range(5),
)
def test_a_bad_settings_file_names_its_fault(content, cause):
    with pytest.raises(InputError, match=cause):
        read_settings(File("saved.json", content))


@every_tab
def test_the_views_of_format_1_remain(name):
    views = json.loads((Path(__file__).parent / "format_1" / "views.json").read_text())[name]
    assert set(views) <= {view.name for view in TABS[name].views}


@every_tab
def test_a_format_1_link_to_any_view_opens_with_the_settings_that_it_meant(name):
    """Its defaults were those of the stored file, which lists every setting of that format."""
    stored = Path(__file__).parent / "format_1"
    meant = TABS[name].study.settings(**read_settings(File.at(stored / f"{name}.json")).values)
    for view in json.loads((stored / "views.json").read_text())[name]:
        link = read_link(f"?v=1&tab={name}&view={view}")
        state = TabState(TABS[name])
        assert state.load(link.values(state.study)) == []
        state.open(link.view)
        assert dict(state.settings) == dict(meant)


def test_figures_of_a_format_1_result_say_how_to_compute_it_again():
    stored = (Path(__file__).parent / "format_1" / "pollen.json").read_text()
    with pytest.raises(ClimLensError, match=r"earlier release.*--settings"):
        figures(xr.Dataset(attrs={"settings": stored, "title": "ClimLens pollen: run"}))


def test_a_choice_may_be_typed_in_any_case():
    assert TABS["pseudoproxy"].study.settings(method=" CPS").method == "cps"


def test_a_settings_file_saved_again_by_notepad_still_loads():
    text = write_settings("pollen", TABS["pollen"].study.settings()).decode().replace("\n", "\r\n")
    assert {read_settings(File("a.json", text.encode(code)))[0] for code in ("utf-8-sig", "utf-16")} == {"pollen"}


def test_users_names_stay_text_in_a_spreadsheet_and_fit_in_netcdf():
    attrs = {"settings": "{}", "source": "ClimLens", "data_kind": "yours", "references": 'a,=1+1;@b,"-c.csv [yours]'}
    result = xr.Dataset({"=a/b": ("site", [-1.5, 2])}, {"site": ["=HYPERLINK(1)", "@x"]}, attrs)
    text = as_csv(result, described=True).decode()
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] in (["-1.5"], [])
    assert "'=HYPERLINK(1),-1.5" in text
    assert read_netcdf(as_netcdf(result))["_a_b"].values.tolist() == [-1.5, 2]
