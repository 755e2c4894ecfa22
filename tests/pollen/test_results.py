"""What the analyses report of a user's own cores and training set."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from core import pollen
from core.data.export import as_csv, main_table
from core.errors import SettingError
from core.files import File, Files

ALL_TAXA, ALL_SITES, FOSSIL = pollen.example_data()
TAXA, SITES = ALL_TAXA[::2], ALL_SITES[::2][["lon", "lat", "MTCO"]]
CORE = FOSSIL.iloc[:25].set_axis(pd.Index([f"F{number}" for number in range(25)], name="sample"))
SETTINGS = pollen.Settings(variable="MTCO", method="wapls", components=2, synonyms=False, draws=50, scheme="k-fold")


def files(fossil=CORE, training=TAXA, climate=SITES):
    tables = {"training": training, "climate": climate, "fossil": fossil}
    return Files(**{name: File(f"{name}.csv", table.to_csv().encode()) for name, table in tables.items()})


def saved(result):
    return pd.read_csv(io.BytesIO(as_csv(result, described=False)))


def test_no_sample_is_dropped_at_the_edge_of_a_millennium():
    ages, own = [-30, 0, 400, 1000, 1500, 2000, 12_000], CORE[:7]
    result = pollen.composite(SETTINGS, files(own.assign(age=ages)))
    values = pollen.run(SETTINGS, files(own)).MTCO.values
    expected = np.array([values[3:5].mean(), values[5], values[6]]) - values[:3].mean()
    assert_allclose(result.composite.sel(millennium=[1.5, 2.5, 11.5]), expected)
    assert result.samples_used == 7 and "Left out" not in result.notes


def test_counts_and_rows_say_what_was_used():
    sites, ages = np.repeat(list("ABCDE"), 5), np.tile([0, 1000, 2000, 3000, 4000.0], 5)
    ages[[1, 2, 20]] = np.nan, 13_000, 5000
    cores = CORE.assign(
        site=sites, age=ages, lon=np.repeat(np.arange(5), 5), lat=40, elevation=np.repeat([1500, 0, 0, 0, 0], 5)
    )
    result = pollen.run(SETTINGS, files(cores))
    assert np.flatnonzero(saved(main_table(result)).used == 0).tolist() == [1, 2, 20, 21, 22, 23, 24]
    assert (result.binned_samples, result.samples_used) == (23, 18)
    assert "18 of 25 samples. Left out: 1 with no age; 1 older than 12,000 years; 5 at sites with no" in result.notes
    low = pollen.run(SETTINGS.replace(elevations="low", age=2.5), files(cores))
    assert (low.samples_used, low.site_group) == (15, "Sites up to 1000 m")
    assert low.slope.long_name.endswith("your 5 sites up to 1000 m, at 2.5 ka")


def test_a_partly_dated_core_is_drawn_by_depth():
    core = CORE.assign(depth=np.arange(25), age=[100, 200, 300, 400, *[np.nan] * 21])
    assert pollen.one_core(SETTINGS, files(core)).sample_axis == "depth"
    assert pollen.one_core(SETTINGS, files(core[:4])).sample_axis == "age"
    assert pollen.one_core(SETTINGS, files(core.drop(columns="depth"))).order.values.tolist() == list(range(1, 26))


@pytest.mark.parametrize("analysis", [pollen.run, pollen.errors, pollen.one_core, pollen.analogues])
def test_every_row_of_a_table_of_samples_carries_its_flags(analysis):
    lost = np.where(np.arange(25) < 10, 100 * 0.7 / 0.3, 0)
    result = analysis(SETTINGS, files(CORE.assign(Eucalyptus=lost, lon=147, lat=-35)))
    table = saved(main_table(result))
    assert table.large_loss.tolist() == (lost > 0).tolist() and table.far_from_training.all()
    assert "untested: 25 of 25 samples" in result.caveats and "lacks: 10 of 25 samples" in result.caveats
    for name in (name for name in result.data_vars if "sample" in result[name].dims):
        rows = saved(result[[name]])
        assert rows["flags"].str.contains("far from training set").all()
        assert set(rows["sample"][rows["flags"].str.contains("much unmatched")]) == set(CORE.index[:10])


def test_familiar_samples_are_not_flagged_and_extrapolated_ones_are():
    climate = SITES.assign(MTCO=SITES.MTCO.clip(-8, 2))
    result = pollen.run(SETTINGS, files(TAXA.join(SITES[["lon", "lat"]]).assign(site=TAXA.index), climate=climate))
    beyond = (result.MTCO < -8) | (result.MTCO > 2)
    assert beyond.any() and not result.unfamiliar.any() and not result.caveats
    assert (result.flags == np.where(beyond, "outside training range", "")).all()


def test_analogues_are_named_with_their_places():
    result = pollen.analogues(SETTINGS, files(TAXA[10:13].add_prefix("copy of ", axis=0)))
    table = saved(main_table(result))
    assert table.closest_sample.tolist() == TAXA.index[10:13].tolist()
    assert_allclose(table[["closest_lon", "closest_lat", "closest_climate"]], SITES[10:13])
    assert_allclose(result.analogues_climate.mean("rank"), result.analogue_estimate)
    assert_allclose(result.modern_lat, SITES.lat[result.analogue.values])
    assert result.times_used.sum() == 3 * SETTINGS.analogues


def test_skill_near_the_cores():
    result = pollen.validation(SETTINGS.replace(near=1000), files(CORE.assign(lon=0, lat=45)))
    lon, lat = np.radians(SITES.lon), np.radians(SITES.lat)
    near = 6378.137 * np.arccos((np.sin(lat) + np.cos(lat) * np.cos(lon)) / np.sqrt(2)) <= 1000
    assert 30 < near.sum() == result.local_samples < len(SITES)
    predicted, observed = result.predicted.values[near], SITES.MTCO[near]
    assert result.local_rmsep == pytest.approx(np.sqrt(np.mean((predicted - observed) ** 2)))
    assert result.local_r2 == pytest.approx(np.corrcoef(predicted, observed)[0, 1] ** 2)
    elsewhere = pollen.validation(SETTINGS, files(CORE.assign(lon=147, lat=-35)))
    assert "local_r2" not in elsewhere and "0 training samples within 500 km" in elsewhere.caveats
    assert "Skill near fossil is unknown" in pollen.one_core(SETTINGS, files(CORE.assign(lon=147, lat=-35))).caveats


def test_automatic_components_are_those_that_validation_supports():
    random, chosen = np.random.default_rng(0), SETTINGS.replace(components=None)
    shares = TAXA.div(TAXA.sum(axis=1), axis=0)
    linear = pd.Series(shares @ random.normal(size=48), name="MTCO")  # each further component helps to fit this
    own = files(climate=linear)
    assert pollen.run(chosen, own).attrs["components"] == pollen.validation(chosen, own).justified_components > 3
    noise = pollen.run(chosen, files(climate=pd.Series(random.normal(size=len(TAXA)), TAXA.index, name="MTCO")))
    assert noise.attrs["components"] == 1 and "no better than its mean" in noise.caveats

    stored = pollen.STUDY.migrated({"data": "yours", "variable": "MTCO", "synonyms": "false"}, 1)
    assert pollen.run(pollen.Settings(**stored), own).attrs["components"] == 2


LIMITS = {
    "region": ({"train_lon": "-10:20", "train_lat": (35, 50)}, SITES.lon.between(-10, 20) & SITES.lat.between(35, 50)),
    "climate": ({"train_min": -5, "train_max": 3}, SITES.MTCO.between(-5, 3)),
    "distance": ({"train_within": 5000}, 6378.137 * np.radians(90 - SITES.lat) <= 5000),  # of a core at the pole
}


@pytest.mark.parametrize(("limits", "inside"), LIMITS.values(), ids=LIMITS)
def test_limiting_the_training_set_equals_supplying_less_of_it(limits, inside):
    core, chosen = CORE.assign(lon=0, lat=90), SETTINGS.replace(method="fxtwapls2", components=None)
    assert 20 < inside.sum() < 200
    for analysis, name in ((pollen.run, "MTCO"), (pollen.validation, "rmsep_by_components")):
        limited = analysis(chosen.replace(**limits), files(core))
        assert_allclose(limited[name], analysis(chosen, files(core, TAXA[inside]))[name], atol=1e-6)
        assert f"limited to {inside.sum()} of its 250 samples" in limited.notes


def test_a_limit_that_cannot_work_is_named():
    for limits, message in (
        ({"train_min": 99}, "train_min.*leaves 0"),
        ({"train_within": 50}, "coordinates of the cores"),
    ):
        with pytest.raises(SettingError, match=message):
            pollen.run(SETTINGS.replace(**limits), files())


def test_a_taxon_that_no_training_sample_holds_counts_as_lost():
    result = pollen.run(SETTINGS, files(CORE.assign(Zea=100), TAXA.assign(Zea=1.0 * (SITES.MTCO < -5))))
    limited = pollen.run(
        SETTINGS.replace(train_min=-5), files(CORE.assign(Zea=100), TAXA.assign(Zea=1.0 * (SITES.MTCO < -5)))
    )
    assert not result.large_loss.any() and limited.large_loss.all()


def test_numbers_name_their_years_and_place():
    def scope(number):
        assert number.years in number.long_name and number.place in number.long_name
        return number.place, number.years

    cores = CORE.assign(site=np.repeat(["Lake", "Bog"], [20, 5]), age=500 * np.arange(25), lon=0, lat=45)
    assert scope(pollen.run(SETTINGS, files(cores)).mean_estimate) == ("your 2 sites", "12 to 0 ka")
    core = pollen.one_core(SETTINGS.replace(site="Bog", near=1000), files(cores))
    assert scope(core.typical_error) == ("Bog", "12 to 10 ka")
    assert scope(core.rmsep) == ("whole training set", "modern")
    assert scope(core.local_rmsep) == ("within 1000 km of Bog", "modern")
    assert scope(pollen.composite(SETTINGS, files(cores)).oldest_anomaly) == ("your 2 sites", "at 9.5 ka")
    assert scope(pollen.run(SETTINGS, files()).mean_estimate) == ("fossil", "undated")
    assert scope(pollen.validation(SETTINGS.replace(train_min=-5), files()).rmsep)[0] == "limited training set"
