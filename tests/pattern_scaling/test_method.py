"""Identities of the method, and known truths."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as trying
from hypothesis import strategies as st
from pytest import approx
from statsmodels.nonparametric.smoothers_lowess import lowess

from core.data.builtin import builtin_dataset
from core.errors import SettingError
from core.files import NO_FILES
from core.pattern_scaling import Settings, idealised, local, patterns, peaks, run, warming_path
from core.pattern_scaling.analyses.experiment import Experiment, Model
from core.pattern_scaling.data.simulated import forced_response, pseudo_model
from core.stats.averages import weighted_mean
from core.stats.smoothing import lowess_matrix, robust_lowess

SCENARIO = st.sampled_from(["historical", "ssp126", "ssp585"])
SIMULATED = Settings(data="simulated", pseudo_models=2)


def first_model(settings):
    experiment = Experiment.of_pair(settings, NO_FILES)
    return Model(experiment, experiment.models[0])


@trying(max_examples=12)
@given(SCENARIO, SCENARIO, st.integers(5, 86), st.integers(1, 86), st.sampled_from(["start", "preindustrial"]))
def test_identities(predictor, target, window, baseline, relative_to):
    settings = Settings(
        data="ipsl", predictor=predictor, target=target, window=window, baseline=baseline, relative_to=relative_to
    )
    model, result = first_model(settings), run(settings)
    assert weighted_mean(model.pattern(predictor), model.area) == approx([0, 1], abs=1e-5)
    assert weighted_mean(result.total_map.values, model.area) == approx(0, abs=1e-5)
    assert result.total_map.values == approx((result.pattern_map + result.timeseries_map).values, abs=1e-5)
    assert (result.total_by_year <= result.pattern_by_year + result.timeseries_by_year + 1e-6).all()
    assert (result.pattern_error == 0) == (predictor == target)
    assert run(settings.replace(period="0:9999")).timeseries_map.values == approx(0, abs=1e-5)


def test_pooling_members_equals_stacking_them():
    members = builtin_dataset("ipsl").tas.sel(run=["ssp585_r1", "ssp585_r2"]).dropna("year")
    anomalies = members - members.isel(year=slice(50)).mean("year")
    smoothed = lowess_matrix(86, 50) @ anomalies.values.reshape(2, 86, -1)
    warming = (
        lowess_matrix(86, 50) @ anomalies.weighted(np.cos(np.radians(members.lat))).mean(["run", "lat", "lon"]).values
    )
    slope, intercept = np.polyfit(np.tile(warming, 2), np.vstack(smoothed), 1)
    assert first_model(Settings(data="ipsl")).pattern("ssp585") == approx(np.array([intercept, slope]), abs=1e-5)


@pytest.mark.parametrize(("window", "passes"), [(12, 1), (35, 3)])
def test_robust_lowess_is_that_of_statsmodels(window, passes):
    series = np.random.default_rng(window).standard_t(3, (61, 4)).cumsum(axis=0)
    theirs = [lowess(column, np.arange(61), window / 61, passes, return_sorted=False) for column in series.T]
    assert robust_lowess(series, window, passes) == approx(np.transpose(theirs), abs=1e-8)


def test_an_emulated_place_turns_in_the_year_the_globe_does():
    for place in ("arctic", "north-atlantic", "SOO", "10S 60W"):
        result = local(Settings(data="ipsl", target="ssp126", place=place))
        assert (result.emulated * np.sign(result.predictor_slope)).idxmax() == result.global_peak == 2076


def test_a_box_is_the_area_mean_of_its_cells():
    tas = builtin_dataset("ipsl").tas.sel(run="ssp126_r1").dropna("year")
    box = tas.sel(lat=slice(35, 70), lon=[0, 18, 36])
    series = box.weighted(np.cos(np.radians(box.lat))).mean(["lat", "lon"]).values
    result = local(Settings(data="ipsl", target="ssp126", place="europe"))
    assert result.local_annual.values == approx(series - series[:50].mean(), abs=1e-5)


def test_no_peak_is_not_a_year():
    result = peaks(Settings(data="ipsl"))
    assert result.no_peak.any() and (result.peak_offset.isnull() == result.no_peak).all()
    never = peaks(Settings(data="ipsl", peak_scenario="ssp585"))
    assert never.peaking_models == 0 and never.peak_offset.isnull().all() and never.rising_area > 95


def test_land_only_masks_the_sea_and_keeps_the_global_predictor():
    everywhere, land = run(Settings(data="ipsl")), run(Settings(data="ipsl", land_only=True))
    shown = land.total_map.notnull().values
    assert 0.2 < shown.mean() < 0.45
    assert land.total_map.values[shown] == approx(everywhere.total_map.values[shown])
    assert land.total_error != everywhere.total_error


@pytest.mark.parametrize(("sensitivity", "shift"), [(1, 0), (1.4, 0), (1, 20), (0.6, -20)])
def test_the_four_idealised_cases(sensitivity, shift):
    result = idealised(Settings(sensitivity=sensitivity, peak_shift=shift))
    assert (result.pattern_error > 0, result.timeseries_error > 0) == (sensitivity != 1, shift != 0)
    assert result.pattern_by_year.mean() == approx((sensitivity - 1) * float(result.target_warming.mean()), abs=1e-9)
    assert result.data_kind == "simulated"


def test_more_members_recover_the_simulated_pattern():
    truth, _ = forced_response(pseudo_model(0, 0), "ssp119")
    settings = SIMULATED.replace(model="pseudo-A", predictor="ssp119")
    area, smoothed = first_model(settings).area, lowess_matrix(86, 50) @ truth
    slope = np.polyfit(weighted_mean(smoothed, area), smoothed, 1)[0]
    results = [patterns(settings.replace(members=members)) for members in (2, 50)]
    few, many = (weighted_mean(np.abs(result.predictor_slope.values - slope), area) for result in results)
    assert many == approx(few / 5, rel=0.35)
    assert results[0].data_kind == "simulated"


def test_a_path_along_a_scenario_gives_that_scenario_back():
    tas = builtin_dataset("ipsl").tas.sel(lat=49.5, lon=18)
    early = tas.sel(run=["historical_r1", "historical_r2"], year=slice(1850, 1900)).mean()
    actual = lowess_matrix(86, 50) @ (tas.sel(run=["ssp585_r1", "ssp585_r2"]).mean("run").dropna("year") - early).values
    settings = Settings(data="ipsl", place="49.5N 18E")
    scenario = warming_path(settings).scenario_warming.sel(scenario="ssp585")[::5]
    result = warming_path(settings.replace(path=tuple(zip(scenario.run_year.values, scenario.values, strict=True))))
    assert (result.similar_scenario, result.baseline, result.notes) == ("SSP5-8.5", "1850–1900", "")
    assert result.distance < 0.01
    assert np.abs(result.local_warming.values - actual).mean() < 0.15 < actual.min()
    unseen = run(settings.replace(relative_to="preindustrial"))
    assert float(result.total_error) == approx(float(unseen.total_error), abs=1e-5)


@pytest.mark.parametrize(
    "change",
    [
        {"window": 100},
        {"baseline": 100},
        {"period": "1900:1950"},
        {"target": "ssp119"},
        {"predictor": "rcp85"},
        {"predictor": ""},
        {"model": "CESM2"},
        {"place": "Atlantis"},
        {"path": "2020:1"},
        {"path": "2020:1,2050:40"},
    ],
)
def test_a_setting_that_cannot_work_is_named(change):
    with pytest.raises(SettingError) as raised:
        local(Settings(data="ipsl", **change))
    assert raised.value.name in change
