import itertools

import numpy as np
import pytest
from pytest import approx

from core.data.builtin import builtin_dataset
from core.files import NO_FILES
from core.pattern_scaling import Settings, predictors, remedies
from core.pattern_scaling.analyses import experiment
from core.pattern_scaling.data.ensemble import ModelEnsemble, ar6_grid
from core.pattern_scaling.data.simulated import forced_response, pseudo_model
from core.pattern_scaling.methods.remedies import shrink
from core.pattern_scaling.methods.runs import PooledRun
from core.stats.averages import weighted_mean
from core.stats.smoothing import lagged, lowess_matrix

YEARS = np.arange(2015, 2101)
SEEDS = itertools.count(7_000_000)
TIME = np.linspace(0, 1, len(YEARS))
WARMING = {"ssp126": np.sin(2.2 * TIME), "ssp245": 2 * TIME - 0.5 * TIME**2, "ssp585": 2 * TIME + 2 * TIME**2}


@pytest.fixture
def use_world(monkeypatch):
    """Replace the default data by six models whose fields come from `field(model, scenario)`.

    The settings returned have a seed of their own, which keeps each world's results apart in the cache.
    """

    def use(field):
        def load(model, scenario):
            return PooledRun.of_members(YEARS, [field(int(model), scenario)], ar6_grid().area, WARMING[scenario])

        spans = {(model, scenario): (2015, 2100) for model in "012345" for scenario in WARMING}
        world = ModelEnsemble(spans, dict.fromkeys("012345", ar6_grid()), load, has_history=lambda _: False)
        monkeypatch.setattr(experiment, "atlas_ensemble", lambda _: world)
        return Settings(seed=next(SEEDS))

    return use


def noisy(model, scenario):
    noise = np.random.default_rng([model, int(scenario[3:])]).normal(0, 0.4, (len(YEARS), 58))
    return np.outer(WARMING[scenario], np.linspace(0.5, 2, 58)) + noise


def test_slow_warming_recovers_a_world_made_of_it(use_world):
    fast, slow = np.random.default_rng(0).normal(size=(2, 58))
    settings = use_world(
        lambda _, scenario: np.outer(WARMING[scenario], fast) + np.outer(lagged(WARMING[scenario], 30), slow)
    )
    errors = remedies(settings).error
    assert errors.sel(remedy="slow").max() < 1e-4 < 0.05 < errors.sel(remedy="plain").min()


def test_shrinkage_helps_models_that_share_one_pattern_but_stays_above_the_floor(use_world):
    result = remedies(use_world(noisy)).sel(target="ssp585")
    assert result.chosen_change.sel(remedy="shrink") < -20
    assert result.chosen_error.min() > result.floor


def test_no_fit_sees_the_target(use_world):
    """If any model's target leaked into a fit, spoiling the others' would change this one's score."""
    before = remedies(use_world(noisy).replace(model="0")).error.sel(target="ssp585")
    spoiled = use_world(lambda model, scenario: noisy(model, scenario) * (3 if model and scenario == "ssp585" else 1))
    after = remedies(spoiled.replace(model="0")).error
    assert after.sel(target="ssp585").values == approx(before.values)


def test_shrinkage_is_the_posterior_mean():
    others = np.array([1.0, 2, 3]).reshape(3, 1, 1)  # mean 2, variance 1
    assert shrink(np.array([[6.0]]), np.array([[[3.0]]]), others).item() == approx(3)


def test_the_floor_is_the_simulated_noise():
    settings = Settings(data="simulated", pseudo_models=2, model="pseudo-A", members=1)
    model = experiment.Model(experiment.Experiment.of_pair(settings, NO_FILES), "pseudo-A")
    sizes = []
    for scenario in model.experiment.comparable():
        noise = model.trend(scenario).run.values - forced_response(pseudo_model(0, 0), scenario)[0]
        noise -= np.outer(weighted_mean(noise, model.area), model.pattern(scenario)[1])
        sizes.append(
            weighted_mean(np.abs(lowess_matrix(86, 50) @ (noise - noise[:50].mean(axis=0))), model.area).mean()
        )
    assert float(remedies(settings).floor.mean()) == approx(np.mean(sizes), rel=0.1)


@pytest.mark.parametrize("scenario", ["historical", "ssp585"])
def test_the_floor_is_near_the_gap_between_two_real_members(scenario):
    first, second = (builtin_dataset("ipsl").tas.sel(run=f"{scenario}_r{member}").dropna("year") for member in (1, 2))
    gap = (first - second).values.reshape(-1, 400) / np.sqrt(2)
    model = experiment.Model(experiment.Experiment.of_pair(Settings(data="ipsl"), NO_FILES), "IPSL-CM6A-LR")
    gap -= np.outer(weighted_mean(gap, model.area), model.pattern(scenario)[1])
    measured = weighted_mean(np.abs(lowess_matrix(len(gap), 50) @ (gap - gap[:50].mean(axis=0))), model.area).mean()
    assert float(remedies(Settings(data="ipsl", members=1)).floor.loc[scenario]) == approx(measured, rel=0.25)


@pytest.mark.downloads
def test_on_the_real_models():
    result = remedies(Settings())
    assert float(result.plain_error) == approx(float(predictors(Settings()).all_others_error), abs=1e-6)
    assert (result.change.sel(remedy="slow-shrink") < 0).all()
    assert (result.chosen_change.sel(remedy="slow").dropna("target") > 0).all()
    assert (result.floor < result.error.min("remedy")).all()
