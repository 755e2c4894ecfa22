"""Against an independent implementation's figures, and the paper's."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from core import attribution
from core.attribution import STUDY, Files, Settings, run
from core.attribution.data import published, sources
from core.claims import CONSISTENT, NOT_REPRODUCED, judge
from core.data.downloads import fetch
from core.errors import MissingData
from core.runtime.cache import Store, storing_in
from core.runtime.jobs import Job, running

pytestmark = pytest.mark.downloads

DATA_SETS = {
    "had4_rcp": {},
    "had4_miller": {"forcing": "miller"},
    "had4_hansen": {"forcing": "hansen"},
    "registry_had5_rcp": {"data": "built-in"},
    "had5_igcc": {"record": "hadcrut5", "forcing": "igcc"},
}


@pytest.fixture(scope="module")
def answers(reference):
    return json.loads((reference / "attribution.json").read_text())


@pytest.fixture(scope="module")
def expected(answers):
    return {name: figure["mean"] for name, figure in answers["datasets"]["had4_rcp"]["figures"].items()}


def test_the_central_result():
    result = run(Settings())
    assert result.member_reconstructed.shape == (20, 162)
    assert result.r >= 0.905
    assert result.rmse <= 0.113
    assert abs(result.counterfactual_trend) < 0.03
    assert result.linear_gap_rmse < result.gap_rmse
    assert result.unseen.sel(year=slice(1960, None)).all()


def test_series_match(answers):
    series, result = answers["series_had4_rcp"], run(Settings())
    offset = np.mean(series["T"][111:141])  # ours is against its own 1961-1990
    np.testing.assert_allclose(result.observed + offset, series["T"], atol=1e-9)
    np.testing.assert_allclose(result.inputs, [series[name] for name in ("anth", "sol", "vol")], atol=1e-6)
    np.testing.assert_allclose(result.linear + offset, series["mlr_loo"], atol=2e-6)
    assert np.std(result.reconstructed - series["nn_mean_seed0"]) < 0.02
    assert np.std(result.counterfactual - series["fixed_anth_seed0"]) < 0.03


@pytest.mark.parametrize("name", DATA_SETS)
def test_each_data_set(answers, name):
    figures, result = answers["datasets"][name]["figures"], run(Settings(**DATA_SETS[name]))
    assert result.year.values[[0, -1]].tolist() == answers["datasets"][name]["years"]
    for ours, theirs, tolerance in [
        ("linear_rmse", "mlr_RMSE", 6e-5),
        ("linear_gap_rmse", "mlr_gap10_RMSE", 6e-5),
        ("linear_attributed", "mlr_anth_warming_last10", 6e-5),
        ("observed_trend", "obs_trend_1960", 6e-5),
        ("r", "nn_R", 0.005),
        ("rmse", "nn_RMSE", 0.003),
        ("gap_rmse", "nn_gap10_RMSE", 0.01),  # the reference lets the withheld years into its scaling
        ("attributed", "anth_warming_last10", 0.03),
        ("counterfactual_trend", "fixed_anth_trend_1960", 0.008),
    ]:
        assert result[ours].item() == pytest.approx(figures[theirs]["mean"], abs=tolerance), ours


@pytest.mark.parametrize(
    ("analysis", "ours", "theirs", "tolerance"),
    [
        ("agents", "sum_of_agents", "sum_of_agents_last10", 0.15),
        ("sun", "early_counterfactual_trend", "stationary_sun_trend_1910_45", 0.006),
        ("sun", "late_counterfactual_trend", "stationary_sun_trend_1976", 0.01),
        ("indices", "rmse", "residual_strategy_RMSE", 0.003),
        ("indices", "linear_rmse", "mlr_residual_strategy_RMSE", 6e-5),
        ("indices", "input_rmse", "amo_input_RMSE", 0.003),
        ("indices", "input_linear_rmse", "mlr_amo_input_RMSE", 6e-5),
        ("indices", "hiatus_fixed_trend", "amo_fixed_trend_1945_75", 0.008),
        ("amo", "r", "amo_target_R", 0.04),
        ("amo", "linear_r", "mlr_amo_target_R", 6e-5),
        ("amo", "gap_r", "amo_target_gap10_R", 0.07),
        ("skill", "calendar_rmse", "year_instead_of_anth_RMSE", 0.003),
        ("skill", "lagged_rmse", "lag10_RMSE", 0.003),
        ("skill", "unlagged_rmse", "lag0_same_years_RMSE", 0.003),
        ("skill", "forecast_rmse", "train_to_1980_RMSE_after", 0.04),
        ("skill", "linear_forecast_rmse", "mlr_train_to_1980_RMSE_after", 6e-5),
    ],
)
def test_each_experiment(expected, analysis, ours, theirs, tolerance):
    result = getattr(attribution, analysis)(Settings())
    assert result[ours].item() == pytest.approx(expected[theirs], abs=tolerance)


def test_table_one_and_the_errors_of_the_runs(expected):
    table = attribution.forcing_sets(Settings()).sel(forcing="rcp")
    assert table.late_linear_r.item() == pytest.approx(expected["mlr_R_1976"], abs=6e-5)
    assert table.late_r.item() == pytest.approx(expected["nn_R_1976"], abs=0.016)
    runs = attribution.all_runs(Settings())
    for index in ("amo", "soi", "pdo"):
        row = (runs.fit == "Indices") & (runs.change == f"{index.upper()} fixed at the mean")
        assert runs.run_rmse[row].item() == pytest.approx(expected[f"residual_fixed_{index}_RMSE"], abs=0.003)


def test_presets_are_the_runs_of_the_views():
    for preset, analysis, name in [
        ("fig2-sulphates", attribution.agents, "aerosol"),
        ("fig4-soi", attribution.indices, "soi"),
    ]:
        alone = run(Settings(**STUDY.presets[preset]))
        np.testing.assert_allclose(alone.counterfactual, analysis(Settings()).fixed.sel(input=name))


def test_recent_warming_agrees_with_the_published():
    result = attribution.warming(Settings(record="hadcrut5", forcing="igcc", period="2010:2019"))
    assert result.attributed.item() == pytest.approx(1.05, abs=0.04)
    assert result.approach_best.sel(approach="IGCC assessment") == 1.09
    assert result.low < result.approach_best.sel(approach="Global Warming Index") < result.high


def test_the_last_year_is_not_held_down_by_the_edge_of_the_data():
    result = attribution.warming(Settings(**STUDY.presets["up-to-date"], period="2024:2024"))
    others = result.approach_best.sel(approach=list(published.METHODS))
    assert others.min() < result.attributed < others.max()
    assert result.effect.sel(year=2000) - result.effect.sel(year=2005) < 0.03


def test_doubled_human_forcing_is_answered_by_regression():
    result = run(Settings(**STUDY.presets["up-to-date"] | {"fix": "", "scale": "anth", "factor": 2}))
    assert np.isnan(result.attributed)
    assert result.linear_attributed.item() == pytest.approx(-1.2, abs=0.06)


@pytest.mark.parametrize("record", sources.RECORDS)
def test_records_are_whole_years_on_one_baseline(record):
    series = sources.temperature(record)
    assert series.index.tolist() == list(range(sources.RECORDS[record].years[0], sources.RECORDS[record].years[1] + 1))
    assert series.loc[1961:1990].mean() == pytest.approx(0, abs=1e-12)
    if sources.RECORDS[record].region:
        north, south = (sources.temperature(f"{record.split('-')[0]}-{side}") for side in ("north", "south"))
        assert north.loc[2000:].mean() > south.loc[2000:].mean()
        series = (north + south) / 2
    assert (series - sources.builtin_temperature()).std() < 0.07


def test_forcing_sets_end_where_the_controls_say():
    for name, forcing in sources.FORCING_SETS.items():
        assert sources.forcing(name).dropna().index[[0, -1]].tolist() == [1850, forcing.last_year]


def test_publishers_files_give_what_the_catalogue_gives():
    paths = [path for name in ("gistemp", "ar6-forcing", "amo") for path in fetch(name).values()]
    own = Settings(inputs="total_anthropogenic,solar,volcanic,amon.us.long", fix="amon.us.long", members=1)
    ours = Settings(record="gistemp", forcing="ar6", inputs="anth,solar,volcanic,amo", fix="amo", members=1)
    np.testing.assert_allclose(run(own, Files(table=paths)).linear_effect, run(ours).linear_effect, atol=1e-9)


VERDICTS = {  # words of the claim: its verdict, and whether it holds up under the stricter test
    "(Fig. 1a)": (CONSISTENT, "Yes"),
    "(Fig. 1b)": (CONSISTENT, "Yes"),
    "better than multilinear": (CONSISTENT, "No"),
    "by greenhouse gases": (NOT_REPRODUCED, "No"),
    "by sulphates": (NOT_REPRODUCED, "No"),
    "1945-1975 colder": (NOT_REPRODUCED, ""),
    "1910-1945": (NOT_REPRODUCED, ""),
    "the recent trend": (CONSISTENT, ""),
    "(Fig. 4)": (NOT_REPRODUCED, ""),
    "matters most": (CONSISTENT, ""),
    "(Fig. 5)": (NOT_REPRODUCED, ""),
    "CMIP5": (CONSISTENT, "Yes"),
    "Hansen": (CONSISTENT, "Yes"),
    "all three forcing sets": (CONSISTENT, ""),
    "(Table 1)": (NOT_REPRODUCED, ""),
    "Delaying": (NOT_REPRODUCED, ""),
    "(Fig. 6a)": (CONSISTENT, "No"),
    "(Fig. 6b)": (CONSISTENT, "No"),
}


def test_each_claims_verdict():
    for claim, (words, expected) in zip(STUDY.claims, VERDICTS.items(), strict=True):
        row = judge("attribution", replace(claim, seeds=claim.seeds[:3]))  # three that agree are most of five
        if re.search(r"passes with [12]\)", f"{row['ours']} {row['holds_up']}"):
            row = judge("attribution", claim)
        assert len(claim.seeds) == 5
        assert words in claim.text
        assert (row["verdict"], (row["holds_up"] or "").partition(":")[0]) == expected, words


def test_a_download_that_returns_is_used(monkeypatch, tmp_path):
    chosen, folder = Settings(members=1, hidden=1), Path(os.environ["CLIMLENS_DATA"])
    (lost,) = fetch("igcc-forcing").values()
    for source in (folder / "attribution").glob("*/*"):
        (tmp_path / source.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / source.relative_to(folder)).symlink_to(source)
    (tmp_path / lost.relative_to(folder)).unlink()
    monkeypatch.setenv("CLIMLENS_DATA", str(tmp_path))
    with storing_in(Store(2**27)):
        monkeypatch.setattr("core.runtime.cache.SHARED", Store(1))
        assert "Only 4 of the 5" in attribution.forcing_sets(chosen).caveats
        (tmp_path / lost.relative_to(folder)).symlink_to(lost)
        assert attribution.forcing_sets(chosen).forcing.size == 5


def test_the_forcing_sets_are_previewed_once(monkeypatch):
    monkeypatch.setattr("core.attribution.analyses.training.SLOW_WORK", 0)
    drafts = []
    with running(Job(on_preview=drafts.append)):
        attribution.forcing_sets(Settings(members=7, hidden=1, years="1970:2011"))
    assert [draft.forcing.size for draft in drafts] == [5]


def test_absent_data_is_named(no_downloads):
    with pytest.raises(MissingData, match=r"HadCRUT4.*climlens data fetch attribution"):
        run(Settings())
    assert run(Settings(**STUDY.built_in, members=1)).data_kind == "real"
