"""What a result says when inputs are changed, and which years its numbers stand for."""

import re

import numpy as np
import pandas as pd
import pytest

from core import attribution
from core.attribution import STUDY, Settings, agents, run, warming
from core.errors import SettingError
from core.results import descriptions, headline
from tests.attribution.tables import upload

WORLD = Settings(data="simulated", members=2)


@pytest.mark.parametrize("network", ["paper", "linear-path"])
def test_beyond_the_observed_range_only_regression_answers(network):
    result = run(WORLD.replace(fix="", scale="anth", factor=2, network=network))
    human, doubled = result.inputs.sel(input="anth"), result.changed_inputs.sel(input="anth")
    beyond = ((doubled > human.max()) | (doubled < human.min())).values
    assert 20 < beyond.sum() < 100
    np.testing.assert_array_equal(result.beyond_range, beyond)
    for name in ("counterfactual", "effect", "member_counterfactual"):
        assert (result[name].isnull() == beyond).all()
    assert [headline(result)[name] for name in ("attributed", "counterfactual_trend", "counterfactual_rmse")] == [
        None
    ] * 3
    assert result.linear_attributed.item() == pytest.approx(result.true_attributed.item(), abs=0.12)
    assert f"In {beyond.sum()} of the 162 years" in result.caveats


def test_a_period_is_answered_only_if_all_of_it_is_in_range():
    doubled = WORLD.replace(scale="anth", factor=2, fix_from=1950)
    first_beyond = int(run(doubled).beyond_range.idxmax())
    for analysis in (run, warming):
        assert np.isfinite(analysis(doubled.replace(period=(1960, first_beyond - 1))).attributed)
        straddling = analysis(doubled.replace(period=(1960, first_beyond)))
        assert np.isnan(straddling.attributed) and np.isfinite(straddling.linear_attributed)
    assert np.isnan([straddling.low, straddling.high]).all()
    assert straddling.linear_low < straddling.linear_attributed < straddling.linear_high


def test_years_of_extrapolation_grow_with_the_factor():
    shares = [run(WORLD.replace(scale="anth", factor=factor)).beyond_share.item() for factor in (0, 1, 1.5, 2, 3)]
    assert shares[:2] == [0, 0]
    assert (np.diff(shares[1:]) > 0).all()


def test_scaling_is_never_silently_undone_by_fixing():
    halved = run(WORLD.replace(scale="anth", factor=0.5))
    assert halved.what_if == "human forcing × 0.5"
    assert halved.linear_attributed.item() == pytest.approx(run(WORLD).linear_attributed.item() / 2)
    with pytest.raises(SettingError, match="'anth' is held fixed"):
        run(WORLD.replace(fix="anth", scale="anth", factor=0.5))
    assert "factor does nothing" in run(WORLD.replace(fix="anth,solar,volcanic", factor=2)).caveats


@pytest.mark.parametrize("stored", [{"fix": "anth"}, {"fix": ["Anth"]}, {}])
def test_format_1_keeps_its_network_and_what_it_fixed(stored):
    values = STUDY.migrated({"scale": "anth,solar", "factor": "0.5"} | stored, 1)
    result = warming(WORLD.replace(**values))
    assert (result.what_if, result.network) == ("human forcing fixed from 1850, sun × 0.5", "The paper's networks")


def test_how_much_headlines_the_linear_path_and_the_papers_experiments_keep_their_network():
    result = warming(WORLD)
    assert result.approach.values.tolist() == ["Networks with a linear path", "Regression", "The paper's networks"]
    assert result.attributed == result.approach_best[0]
    assert warming(WORLD.replace(network="paper")).attributed == result.approach_best[2]
    for name in STUDY.presets.keys() - {"up-to-date", "cmip5-forcing", "hansen-forcing"}:
        assert run(WORLD.replace(members=1, network="linear-path").replace(**STUDY.presets[name])).network.endswith(
            "'s networks"
        )


@pytest.mark.parametrize("name", ["run", "warming", "agents", "sun", "indices", "amo", "skill", "response", "all_runs"])
def test_every_number_names_its_years_and_place(name):
    result = getattr(attribution, name)(WORLD.replace(members=1, surrogates=9, years="1930:2000", period="1995:2020"))
    for key, about in descriptions(result).items():
        first, last = re.match(r"(\d{4})–(\d{4})", about["years"]).groups()
        assert "1930" <= first < last <= "2000"
        assert (first, last) == ("1995", "2000") or not ("attributed" in key or key in ("low", "total"))
        assert about["place"] == ("North Atlantic (AMO)" if name == "amo" else "global")
        assert about["long_name"].endswith(f"{about['place']}, {about['years']}")


def test_a_period_governs_the_agents_peaks():
    early = agents(WORLD.replace(period="1900:1920"))
    assert early.greatest_warming == early.effect.sel(year=slice(1900, 1920)).max() < agents(WORLD).greatest_warming


@pytest.mark.parametrize(("target", "lag"), [("temperature", 0), ("temperature", 5), ("amo", 5)])
def test_the_case_of_a_heading_changes_no_number(target, lag):
    inputs = ["anth", "solar", "volcanic"] if target == "temperature" else ["warming", "aerosol", "solar", "volcanic"]
    simulated = run(WORLD.replace(members=1, target=target, inputs=inputs))
    frame = pd.concat([simulated.observed.to_pandas().rename(target), simulated.inputs.to_pandas().T], axis=1)[:70]
    chosen = Settings(target=target, lag=lag, members=1, hidden=1)
    plain, capitals = (warming(chosen, upload(each)) for each in (frame, frame.rename(columns=str.title)))
    assert headline(plain) == headline(capitals)
    assert plain.baseline == capitals.baseline == (f"{1850 + lag}–1900" if target == "temperature" else "")
