"""Users' tables, settings that cannot work, the views and the lessons."""

import contextlib
import re
import tomllib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.attribution import STUDY, Files, Settings, amo, run
from core.attribution.data.series import LABELS
from core.errors import ClimLensError, InputError, MissingData, SettingError
from core.files import NO_FILES, File
from core.netcdf import read_netcdf, to_netcdf_bytes
from core.paths import ASSETS
from core.results import headline
from core.runtime.cache import SHARED
from dashboard.tabs.attribution import TAB
from tests.attribution.tables import table, upload

VIEWS = {view.name: view for view in TAB.views}


def test_a_table_is_fitted_over_all_its_years_and_stays_private():
    shared = len(SHARED)
    result = run(Settings(target="T", inputs="co2,TSI", fix="co2"), upload(table(first=-20)))
    assert (result.data_kind, len(SHARED)) == ("yours", shared)
    assert result.year.values[[0, -1]].tolist() == [-20, 39]
    assert result.attributed.item() == pytest.approx(0.5 * table().co2[-10:].mean(), abs=0.15)
    assert result.linear_rmse.item() == pytest.approx(0.1, abs=0.02)


def test_names_match_whatever_their_case():
    chosen = Settings(target="T", inputs="co2,TSI", fix="TSI", members=1)
    plain, swapped = (run(chosen, upload(frame)) for frame in (table(), table().rename(columns=str.swapcase)))
    np.testing.assert_array_equal(plain.counterfactual, swapped.counterfactual)


def test_the_bounds_of_the_target_are_not_taken_for_inputs():
    frame = table().assign(**{"Lower confidence limit (2.5%)": table()["T"] - 0.1})
    assert run(Settings(members=1), upload(frame)).input.values.tolist() == ["co2", "TSI"]
    copied = run(Settings(members=1), upload(table().assign(copy=2 * table()["T"])))
    assert "not the target in another form" in copied.notes


def test_a_short_table_is_fitted_without_the_stricter_score():
    result = run(Settings(members=2), upload(table(22)))
    assert result.r > 0.8
    assert np.isnan(result.gap_rmse)
    assert "too short" in result.notes


def test_a_driven_series_passes_the_surrogate_test():
    frame = table().assign(T=table()["T"] + table().TSI)
    assert amo(Settings(members=1, surrogates=19, fix="TSI"), upload(frame)).p == 0.05


def test_a_two_stage_fit_leaks_and_says_so():
    frame = table().assign(soi=np.random.default_rng(2).normal(size=60))
    nudged = frame.assign(T=frame["T"] + (frame.index == 30))
    for refit, leaks in (("none", False), ("indices", True)):
        chosen = Settings(inputs="co2,TSI", refit=refit, members=2)
        before, after = (run(chosen, upload(each)) for each in (frame, nudged))
        assert (before.reconstructed.sel(year=30) != after.reconstructed.sel(year=30)) == leaks
        assert ("leak" in before.notes) == leaks


@pytest.mark.parametrize(
    ("frame", "changes", "error", "words"),
    [
        (table(), {"target": "temp"}, SettingError, "'temp' is not among the series: T, co2, TSI"),
        (table(), {"target": "T", "inputs": "T,co2"}, SettingError, "cannot explain itself"),
        (table(), {"inputs": "co2", "fix": "TSI"}, SettingError, "'fix'"),
        (table(), {"years": "1900:2000"}, SettingError, "share 1 to 60"),
        (table(), {"fix_from": 61}, SettingError, "after the last year"),
        (table(), {"period": "70:80"}, SettingError, "'period'"),
        (table(12), {}, InputError, "12 years in common"),
        (table().assign(co2=1.5), {}, InputError, "'co2' never changes"),
        (table(), {"inputs": ""}, SettingError, "'inputs'"),
        (table(2400), {"members": 100}, SettingError, "'members'"),
    ],
)
def test_what_cannot_work_is_named(frame, changes, error, words):
    with pytest.raises(error, match=words):
        run(Settings(**changes), upload(frame))


def test_built_in_data_is_never_swapped_in_for_other_data():
    with pytest.raises(SettingError, match="'forcing'"):
        run(Settings(**STUDY.presets["cmip5-forcing"], **STUDY.built_in))
    with pytest.raises(MissingData, match="AMO index is not built in"):
        run(Settings(**STUDY.presets["fig6-amo-target"], **STUDY.built_in))


def drawn(view, chosen, files=NO_FILES):
    result = view.analysis(chosen, files)
    sheet = view.draw(result, chosen)
    assert not re.search(r"\bnan\b|unknown|no years|−0\.0+\s|\de\+", sheet.finding)
    assert all(result[name].ndim == 0 for name in sheet.numbers)
    assert all("withheld" in result[name].attrs for name, value in headline(result).items() if value is None)
    named = [*result.table.split(), *(name for figure in sheet.figures for name in figure.variables)]
    assert set(named) <= set(result)
    return result


@pytest.mark.parametrize("name", [name for name in VIEWS if name != "forcings"])
def test_the_example_file_serves_every_view(name):
    files = Files(table=[File(*item) for item in STUDY.inputs[0].example().items()])
    result = drawn(VIEWS[name], Settings(members=1, surrogates=9), files)
    assert read_netcdf(to_netcdf_bytes(result)).equals(result)


@pytest.mark.parametrize("view", ["what-if", "warming"])
def test_beyond_the_range_a_view_leads_with_regression(view):
    chosen = Settings(data="simulated", members=1, hidden=1, scale="anth", factor=2)
    result = VIEWS[view].analysis(chosen)
    sheet = VIEWS[view].draw(result, chosen)
    assert sheet.numbers[0] == "linear_attributed"
    assert "no figure" in sheet.finding and f"{abs(result.linear_attributed.item()):.2f}" in sheet.finding
    reach = max(abs(end) for end in sheet.figures[0].ends("y"))
    assert reach > abs(result.linear_effect if view == "warming" else result.linear_counterfactual).max()


_names = st.lists(st.sampled_from([*LABELS, "co2", "TSI"]), max_size=3).map(tuple)
_spans = st.tuples(st.integers(1800, 2030), st.integers(0, 120)).map(lambda span: (span[0], sum(span)))
_CHANGES = {
    **dict.fromkeys(("inputs", "fix", "scale", "agents", "indices"), _names),
    **dict.fromkeys(("years", "period"), _spans),
    **dict.fromkeys(("target", "human", "sun"), st.sampled_from(list(LABELS))),
    **{
        name: st.sampled_from(list(Settings.control(name).choices))
        for name in ("refit", "fix_at", "record", "network", "forcing", "season")
    },
    **{name: st.sampled_from(Settings.control(name).bounds) for name in ("lag", "gap", "block", "factor", "noise")},
    "fix_from": st.integers(1800, 2030),
    "stationary_sun": st.just(True),
}
_change = st.one_of(st.tuples(st.just(name), values) for name, values in _CHANGES.items())


@settings(max_examples=150)
@given(
    view=st.sampled_from(list(VIEWS)),
    data=st.sampled_from(["simulated", "built-in", "downloaded", "yours"]),
    changes=st.lists(_change, max_size=4),
    years=st.integers(20, 45),
)
def test_any_settings_give_a_result_or_a_message(view, data, changes, years):
    chosen = Settings(data=data, members=1, hidden=1, surrogates=9, **dict(changes))
    files = upload(table(years, 1940)) if data == "yours" else NO_FILES
    assert "fix" in STUDY.options(chosen, files).choices
    with contextlib.suppress(ClimLensError):
        drawn(VIEWS[view], chosen, files)


@pytest.mark.parametrize("data", ["built-in", pytest.param("downloaded", marks=pytest.mark.downloads)])
def test_the_lessons_words_are_true(data):
    def step(lesson, number):
        found = tomllib.loads((ASSETS / "lessons" / f"attribution-{lesson}.toml").read_text("utf-8"))["step"][
            number - 1
        ]
        return VIEWS[found["view"]].analysis(Settings(**{"data": data} | found["settings"]))

    assert step("1-switches", 1).r > 0.9
    assert abs(step("1-switches", 2).counterfactual_trend) < 0.03
    assert step("1-switches", 3).counterfactual_trend > 0.75 * step("1-switches", 3).observed_trend
    assert 0.3 < step("1-switches", 4).attributed < step("1-switches", 2).attributed
    assert step("1-switches", 5).hiatus_cooling < 0.1
    tested = step("2-skill", 2)
    assert tested.rmse < tested.linear_rmse < tested.linear_gap_rmse < tested.gap_rmse
    assert max(tested.calendar_rmse, tested.neighbour_rmse) < tested.rmse
    assert tested.forecast_rmse > 2 * tested.linear_forecast_rmse
    assert step("2-skill", 5).unseen_share > 90
    assert step("2-skill", 5).beyond_share == 0 < step("2-skill", 6).beyond_share
    calm, rough = step("3-certainty", 2), step("3-certainty", 3)
    assert calm.low < calm.true_attributed < calm.high
    assert calm.approach_best.sel(approach="The paper's networks") < min(calm.attributed, calm.true_attributed)
    assert rough.high - rough.low > 1.5 * (calm.high - calm.low)
    assert step("3-certainty", 4).low > 0.5
    divided = step("3-certainty", 5)
    assert divided.sum_of_agents - divided.total > 0.05
