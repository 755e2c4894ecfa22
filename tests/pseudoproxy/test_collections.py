"""Choosing, completing and screening the records of a collection."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.stats import false_discovery_control, pearsonr

from core import pseudoproxy as study
from core.errors import SettingError
from core.pseudoproxy import Files, Settings
from core.pseudoproxy.data import sources
from core.pseudoproxy.methods.preparation import correlation_p, discoveries, fill_gaps, to_yearly
from core.stats.skill import correlation, lag1

YEARS = pd.RangeIndex(1701, 2001, name="year")
OWN = Settings(hemisphere="north", sampling=False)


def red(seed, shape, rho=0.7):
    return lfilter([1], [1, -rho], np.random.default_rng(seed).standard_normal(shape), axis=0)


@given(st.lists(st.floats(0, 0.2), min_size=1, max_size=30))
def test_discoveries_are_scipys(p):
    adjusted = false_discovery_control(p)
    clear = np.abs(adjusted - 0.05) > 1e-12
    np.testing.assert_array_equal(discoveries(np.array(p))[clear], (adjusted <= 0.05)[clear])


def test_red_noise_passes_the_test_as_rarely_as_it_should_and_the_plain_test_far_more_often():
    records, temperature = red(0, (78, 2000)), red(1, (78, 2000))
    assert np.mean(correlation_p(records, temperature, np.full(2000, 78)) < 0.05) == pytest.approx(0.05, abs=0.02)
    assert np.mean(pearsonr(records, temperature).pvalue < 0.05) > 0.2


def test_gaps_are_filled_as_an_ar1_process_expects_and_long_ones_stay():
    records = np.tile(red(0, (60, 1)), 2)
    records[[20, 58, 59], 0], records[:11, 1] = np.nan, np.nan
    filled, rho, mean = fill_gaps(records, 10), lag1(records[:, 0]), np.nanmean(records[:, 0])
    anomaly = records[:, 0] - mean
    expected = rho / (1 + rho**2) * (anomaly[19] + anomaly[21]), rho * anomaly[57], rho**2 * anomaly[57]
    np.testing.assert_allclose(filled[[20, 58, 59], 0] - mean, expected)
    np.testing.assert_array_equal(filled[:, 1], records[:, 1])


def test_a_hiatus_and_the_gaps_of_a_yearly_record_are_not_interpolated():
    records = np.full((60, 2), np.nan)
    records[[0, 5, 10, 15, 50, 55], 0], records[:, 1] = 1, np.where(np.arange(60) == 7, np.nan, 1)
    present = np.isfinite(to_yearly(records))
    assert np.flatnonzero(present[:, 0]).tolist() == [*range(16), *range(50, 56)] and not present[7, 1]


def test_an_irregular_record_is_interpolated_though_most_of_its_steps_are_one_year():
    line = np.arange(61.0)
    np.testing.assert_array_equal(to_yearly(np.where(line % 5 == 2, np.nan, line)[:, None])[:, 0], line)


def collection(proxies=None):
    sites = pd.DataFrame(
        {
            "lat": [65, 45, 10, 30],
            "lon": [20, -110, 170, -170],
            "archive": ["Tree", "tree ring", "coral", "marine sediment"],
        },
        pd.Index(["old", "young", "reef", "mud"], name="name"),
    )
    if proxies is None:
        proxies = pd.DataFrame(red(0, (300, 4)), YEARS, list(sites.index))
        proxies.loc[:1800, "young"] = proxies.loc[1984:, "reef"] = proxies.loc[YEARS % 5 > 0, "mud"] = np.nan
    return Files(proxies=proxies, sites=sites, target=pd.Series(red(1, 300), YEARS, name="temperature"))


@pytest.mark.parametrize(
    ("changes", "kept", "note"),
    [
        ({}, "old young", "gaps in the calibration"),
        ({"fill_gaps": 5}, "old young reef", "Filled up to 5 calibration years in 1 record"),
        ({"resolution": 5}, "old young mud", "Interpolated 1 record"),
        ({"resolution": 4}, "old young", "Kept 3 of 4 records"),
        ({"archives": "TREE,sediment", "resolution": 5}, "old young mud", "Kept 3 of 4 records: those of TREE"),
        ({"latitudes": (50, 90)}, "old", "latitudes 50 to 90"),
        ({"longitudes": (160, 200), "resolution": 5, "fill_gaps": 5}, "reef mud", "Kept 2 of 4"),
        ({"starts_by": 1750}, "old", "begun by 1750"),
    ],
)
def test_each_step_keeps_what_it_says(changes, kept, note):
    result = study.network(OWN.replace(**changes), collection())
    assert result.site_name.values.tolist() == kept.split() and note in result.attrs["notes"]


@pytest.mark.parametrize(
    ("changes", "message"), [({"archives": "tree,bog"}, "'bog'.*coral"), ({"starts_by": 900}, "begun by 900")]
)
def test_a_choice_that_keeps_nothing_is_named(changes, message):
    with pytest.raises(SettingError, match=message):
        study.network(OWN.replace(**changes), collection())


@pytest.mark.downloads
def test_screening_sees_only_the_calibration_years():
    local = sources.observed_at(np.array([20, -110, 170, -170]), np.array([65, 45, 10, 30]), YEARS.to_numpy())
    follows = ((YEARS >= 1911) & (YEARS <= 1988))[:, None] == np.array([True, False, True, False])
    proxies = pd.DataFrame(
        np.where(follows & np.isfinite(local), local, red(2, (300, 4), 0)), YEARS, ["old", "young", "reef", "mud"]
    )
    result = study.network(OWN.replace(screening="local"), collection(proxies))
    assert result.site_name.values.tolist() == ["old", "reef"]


@pytest.mark.downloads
def test_screening_pure_noise_creates_no_skill():
    """Mostly nothing passes. What does pass says nothing about the years before the calibration."""
    years, sites = np.arange(1850, 1989), sources.pages2k("north")
    local, rows = sources.observed_at(sites.lon.values, sites.lat.values, years), years >= 1911
    passed, early = 0, []
    for seed in range(200):
        noise = red(seed, local.shape)
        kept = discoveries(correlation_p(noise[rows], local[rows], np.full(local.shape[1], 78)))
        passed += kept.any()
        signs = np.sign(correlation(noise[rows][:, kept].T, local[rows][:, kept].T))
        early += list(signs * correlation(noise[~rows][:, kept].T, local[~rows][:, kept].T))
    assert passed < 20 and early and abs(np.mean(early)) < 0.12


@pytest.mark.downloads
def test_all_of_pages2k_is_offered_and_compared_with_the_published_reconstruction():
    assert [sources.pages2k(side).sizes["site"] for side in ("north", "south")] == [581, 111]
    own = OWN.replace(data="pages2k")
    result = study.records(own)
    assert result.attrs["data_kind"] == "real" and "false discovery rate" in result.attrs["notes"]
    assert result.published_r == pytest.approx(0.45, abs=0.02) and result.early_re > 0.5
    marine = study.network(own.replace(archives=("marine",), screening="none"))
    assert marine.sites > 0
