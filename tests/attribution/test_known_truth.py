"""Where the answer is known: the simulated world, and identities."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from benchmarks.attribution_worlds import errors_in_worlds
from core.attribution import (
    Bootstrap,
    Regression,
    Settings,
    amo,
    indices,
    response,
    run,
    stationary_cycle,
    surrogate,
    warming,
)
from core.attribution.data.simulated import SENSITIVITY
from core.attribution.methods.bootstrap import block_resample, variance_kept
from core.attribution.methods.counterfactuals import outside_hull
from core.attribution.methods.leave_one_out import beyond_range
from core.runtime.blas import one_blas_thread
from core.runtime.jobs import Job, running
from core.stats.noise import redden
from core.stats.skill import rmse

WORLD = Settings(data="simulated", members=3)


def test_without_noise_the_effect_is_recovered():
    result = run(WORLD.replace(noise=0))
    assert result.data_kind == "simulated"
    np.testing.assert_allclose(result.linear_effect, result.true_effect, atol=1e-9)
    assert result.attributed.item() == pytest.approx(result.true_attributed.item(), abs=0.01)


def test_the_learned_response_is_the_true_line():
    result = response(WORLD.replace(noise=0)).sel(input="anth", point=slice(6, 34))
    assert result.slope.item() == pytest.approx(SENSITIVITY)
    np.testing.assert_allclose(result.response, result.linear_response, atol=0.01)


def test_a_bent_response_is_recovered_by_the_linear_path_and_not_by_regression():
    result = run(WORLD.replace(noise=0, curvature=0.5, network="linear-path", fix_from=1950))
    assert (
        rmse(result.effect.values, result.true_effect.values)
        < rmse(result.linear_effect.values, result.true_effect.values) / 2
    )


def test_the_linear_path_is_less_biased_than_the_papers_network_and_the_intervals_are_honest():
    """Of 24 worlds a 90% interval misses more than 6 once in 130 tries."""
    found = pd.concat(
        errors_in_worlds(range(first, first + 8), members=1, curvature=curvature)
        for first, curvature in ((3000, 0), (3100, 0.5), (3200, -0.5))
    )
    for period, rows in found.groupby("period"):
        ours, papers = (rows[rows.approach.str.contains(words)] for words in ("linear path", "paper"))
        assert abs(ours.error.mean()) < 0.035 < ours.error.mean() - papers.error.mean(), period
        assert (rows.groupby("approach").covered.sum() >= 18).all()
        assert ours.width.mean() < 2 * 3.29 * ours.error.std()  # and not by being uselessly wide


def test_the_interval_is_wide_enough_for_very_red_noise():
    """Against the exact spread of a slope under red noise. Blocks alone make it about a fifth too narrow."""
    years, memory = np.arange(160), 0.9
    inputs = pd.DataFrame({"ghg": years / 159}, years)
    weights = np.linalg.pinv(np.c_[inputs, np.ones(160)])[0]
    exact = 3.29 * np.sqrt(weights @ memory ** np.abs(years - years[:, None]) @ weights)
    widths = []
    for noise in redden(np.random.default_rng(0).normal(size=(160, 30)), memory).T:
        found = Bootstrap(Regression().fit(inputs, pd.Series(noise))).attribute(inputs * 0, (159, 159)).mean
        widths.append(found.high - found.low)
    assert 0.9 < np.mean(widths) / exact < 1.25


def test_a_stations_noise_widens_the_interval_as_much_as_it_enlarges_the_error():
    """So whether the interval holds the truth does not depend on the size of the noise."""
    calm, rough = (warming(WORLD.replace(members=1, hidden=1, noise=noise)) for noise in (0.1, 0.7))
    for name in ("linear_low", "linear_attributed", "linear_high"):
        assert rough[name] - rough.true_attributed == pytest.approx(7 * (calm[name] - calm.true_attributed).item())


@given(memory=st.floats(0, 0.95), block=st.integers(1, 40))
def test_the_variance_that_blocks_keep_is_that_of_their_covariance_matrix(memory, block):
    within = (memory ** np.abs(np.arange(block) - np.arange(block)[:, None])).sum() / block
    assert variance_kept(memory, block) == pytest.approx(within * (1 - memory) / (1 + memory))


def test_the_index_that_moves_nothing_is_found_to_move_least():
    result = indices(WORLD)
    assert result.fixed_rmse.idxmax("input") == "amo"
    assert result.fixed_rmse.idxmin("input") == "pdo"


def test_an_unforced_amo_does_not_pass_the_surrogate_test():
    p = [amo(WORLD.replace(members=1, surrogates=9, world=world)).p.item() for world in range(6)]
    assert np.mean(p) > 0.25


def test_a_counterfactual_trains_nothing():
    run(WORLD)
    messages = []
    with running(Job(on_progress=lambda message, _: messages.append(message))):
        run(WORLD.replace(fix="solar,volcanic", fix_from=1900, scale="anth", factor=2, stationary_sun=True))
        assert not messages
        run(WORLD.replace(seed=424_242))
    assert "Training 486 networks" in messages


def test_a_slow_ensemble_is_previewed_once(monkeypatch):
    monkeypatch.setattr("core.attribution.analyses.training.SLOW_WORK", 0)
    drafts = []
    with running(Job(on_preview=drafts.append)):
        for factor in (1, 2):
            run(WORLD.replace(members=7, hidden=2, factor=factor))
    assert [draft.member.size for draft in drafts] == [3]


def test_fixing_and_scaling_change_what_they_say():
    result = run(WORLD.replace(fix="anth", scale="volcanic", factor=2, fix_from=1950))
    was, now = result.inputs, result.changed_inputs
    assert (result.effect.sel(year=slice(None, 1950)) == 0).all()
    assert (now.sel(input="anth", year=slice(1950, None)) == was.sel(input="anth", year=1950)).all()
    assert (now.sel(input="solar") == was.sel(input="solar")).all()
    level, pinatubo = was.sel(input="volcanic", year=[1950, 1992]).values
    assert now.sel(input="volcanic", year=1992) == pytest.approx(level + 2 * (pinatubo - level))
    assert result.beyond_range.sel(year=1992) == 1
    scaled_away = run(WORLD.replace(fix="", scale="anth", factor=0))
    np.testing.assert_array_equal(scaled_away.counterfactual, run(WORLD).counterfactual)


def test_a_lag_moves_human_forcing_alone():
    prompt, delayed = run(WORLD).inputs, run(WORLD.replace(lag=7)).inputs
    np.testing.assert_array_equal(delayed.sel(input="anth"), prompt.sel(input="anth")[:-7])
    np.testing.assert_array_equal(delayed.sel(input="solar"), prompt.sel(input="solar")[7:])


@given(period=st.sampled_from([9.0, 10.55, 13.2]), phase=st.floats(0, 6))
def test_a_stationary_sun_keeps_the_early_cycle_and_drops_the_later_rise(period, phase):
    years = np.arange(1850, 2012)
    cycle = 0.1 + 0.05 * np.sin(2 * np.pi * years / period + phase)
    np.testing.assert_allclose(stationary_cycle(pd.Series(cycle + 0.2 * (years >= 1915), years)), cycle, atol=1e-9)


@given(inputs=st.integers(2, 4), seed=st.integers(0, 99))
def test_extrapolation_agrees_with_a_triangulation(inputs, seed):
    seen, asked = np.random.default_rng(seed).normal(size=(2, inputs, 50))
    outside = outside_hull(seen, asked)
    with one_blas_thread():
        np.testing.assert_array_equal(outside, Delaunay(seen.T).find_simplex(asked.T) < 0)
    assert outside[beyond_range(seen, asked)].all()


@given(length=st.integers(20, 61), seed=st.integers(0, 99))
def test_resampling_keeps_what_it_should(length, seed):
    random = np.random.default_rng(seed)
    series = random.normal(size=length).cumsum()
    other = surrogate(series, seed=seed)
    np.testing.assert_allclose(np.abs(np.fft.rfft(other)), np.abs(np.fft.rfft(series)), atol=1e-9)
    assert not np.allclose(other, series)
    steps = np.diff(block_resample(np.arange(length), 7, random)) % length
    assert (np.delete(steps, np.s_[6::7], axis=1) == 1).all()
