"""The simulated world against its recipe and published figures, the real networks, and the pseudoproxies' noise."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.files import NO_FILES
from core.pseudoproxy import STUDY, Settings, network, volcanoes
from core.pseudoproxy.data import simulated, sources
from core.pseudoproxy.data.networks import calibrated_records, observed_correlation
from core.pseudoproxy.data.pseudoproxies import Sampler
from core.pseudoproxy.data.worlds import world
from core.pseudoproxy.methods.noise import target_snr
from core.pseudoproxy.methods.proxy_systems import coral_d18o, potential_evaporation, ring_width, soil_moisture
from core.pseudoproxy.methods.surrogates import fourier_patterns, internal_variability, random_waves
from core.stats.skill import correlation, lag1

NORTH = Settings(data="simulated", hemisphere="north", pool_runs=False)


@pytest.mark.parametrize(
    ("runs", "deviation", "memory", "samalas", "tambora"),
    [(slice(0, 10), 0.23, 0.71, 1.65, 0.67), (slice(10, 14), 0.24, 0.78, 1.85, 0.88)],
    ids=["like CESM-LME", "like HadCM3"],
)
def test_northern_means_are_like_those_of_real_models(runs, deviation, memory, samalas, tambora):
    means = world(NORTH, NO_FILES).truth[runs, :850]
    means = means - means.mean(axis=1, keepdims=True)
    assert means.std() == pytest.approx(deviation, rel=0.25)
    assert lag1(means).mean() == pytest.approx(memory, abs=0.15)
    assert -means[:, 258:262].min(axis=1).mean() == pytest.approx(samalas, rel=0.25)
    assert -means[:, 815:819].min(axis=1).mean() == pytest.approx(tambora, rel=0.25)


def test_eruptions_cool_the_south_less_and_the_control_not_at_all():
    def cooling(series):
        at = np.array(list(simulated.ERUPTIONS)) - 1000
        return np.mean(series[..., at - 2] - series[..., at + 1])

    north, south = (world(NORTH.replace(hemisphere=side), NO_FILES) for side in ("north", "south"))
    assert 0 < cooling(south.truth) < 0.8 * cooling(north.truth)
    assert abs(cooling(north.control)) < 0.1


@pytest.mark.parametrize("data", ["simulated", pytest.param("millennium", marks=pytest.mark.downloads)])
def test_sites_correlate_with_the_hemisphere_as_in_the_paper_and_cells_average_to_the_truth(data):
    sampler = Sampler(NORTH.replace(data=data), NO_FILES)
    rows, model = sampler.calibration, sampler.world
    medians = [np.median(correlation(sampler.signal(run)[rows].T, model.truth[run, rows])) for run in range(14)]
    assert np.mean(medians) == pytest.approx(0.26, abs=0.1)
    assert np.ptp(model.sample(0, np.arange(len(model.lon))) @ model.area - model.truth[0]) < 1e-4


@given(st.integers(2, 20), st.sampled_from([3, 5]), st.integers(0, 99))
def test_a_surrogate_has_the_covariance_and_spectrum_of_its_record_and_does_not_repeat(half, times, seed):
    draw, years = np.random.default_rng(seed), 2 * half + 1
    record = draw.standard_normal((years, 3)).cumsum(axis=0) @ draw.standard_normal((3, 3))
    surrogate = random_waves(years, times * years, draw) @ fourier_patterns(record)
    np.testing.assert_allclose(np.cov(surrogate.T, ddof=0), np.cov(record.T, ddof=0), atol=1e-9)
    given, made = (np.abs(np.fft.rfft(series[:, 0], norm="forward")) ** 2 for series in (record, surrogate))
    np.testing.assert_allclose(made[times // 2 + 1 :].reshape(half, times).sum(axis=1), given[1:], atol=1e-9)
    assert not np.allclose(surrogate[:years], surrogate[years : 2 * years])


def test_internal_variability_is_what_a_forced_trend_leaves():
    draw = np.random.default_rng(0)
    weather = draw.standard_normal((165, 200))
    found = internal_variability(weather + np.outer(np.arange(165) / 30, draw.uniform(0, 2, 200)), np.ones(200))
    assert correlation(found.T, weather.T).min() > 0.95


@pytest.mark.downloads
def test_the_default_millennium_is_made_of_its_ingredients():
    made, observed = simulated.default_millennium(), sources.observed_grid()
    area = np.cos(np.radians(made.lat)) / np.cos(np.radians(made.lat)).sum()
    means, gain = made.means(area), made.patterns[0] @ area
    assert gain == pytest.approx(1, abs=0.05) and made.patterns[0, made.lat > 70].mean() > 2
    for runs, forced in (
        (slice(10), sources.cesm_global_means().mean(axis=1)),
        (slice(10, 14), sources.hadcm3_global_mean()),
    ):
        assert np.std(means[runs, :1000].mean(axis=0) - gain * forced.loc[1000:1999]) < 0.06
    cells = np.arange(0, len(area), 20)
    weather = internal_variability(observed.values, area)[:, cells]
    np.testing.assert_allclose(np.corrcoef(made.sample(simulated.CONTROL, cells).T), np.corrcoef(weather.T), atol=0.08)


@pytest.mark.downloads
def test_the_default_samples_the_real_networks_and_a_link_of_format_1_the_invented_ones():
    result = network(Settings())
    assert result.sites == 54 + 41 and result.attrs["data_kind"] == "simulated"
    assert result.available.sel(year=1000).values.tolist() == [23, 8]
    assert network(Settings(**STUDY.migrated({}, 1))).sites == 53 + 111


@pytest.mark.downloads
def test_each_model_of_the_default_cools_at_its_own_eruptions():
    for run, forcing in ((1, "GRA"), (11, "CEA")):
        own = NORTH.replace(data="millennium", simulation=run, members=1, experiments=("no-noise",))
        truth = volcanoes(own).sel(experiment="Model truth", hemisphere="north")
        assert truth.eruptions == sum(year <= 1991 for year in sources.model_eruptions(forcing))
        assert truth["median"].idxmin("lag") in (0, 1) and truth.cooling > 0.3


def test_the_built_in_network_has_the_papers_counts():
    available = network(Settings(data="simulated")).available.sel(year=[1000, 1600, 1950])
    assert available.values.tolist() == [[23, 46, 53], [7, 27, 111]]


@pytest.mark.downloads
def test_the_real_networks_and_eruptions():
    south = calibrated_records(Settings(data="real", hemisphere="south"), NO_FILES)
    assert south.present.sel(year=[1000, 1600]).sum("site").values.tolist() == [8, 14]
    assert "substitute" in south.attrs["notes"][0] and "Left out" in south.attrs["notes"][1]
    north, rows = sources.real_proxies("north"), np.arange(1911, 1989) - 750
    assert north.sel(site="NTR").lat == 65.15  # the first row of the coordinates, and the eleventh series
    for kind, median in (("maximum", 0.45), ("local", 0.17)):
        assert np.median(observed_correlation(north, rows, "north", kind)) == pytest.approx(median, abs=0.005)
    assert sources.sigl_eruptions().to_dict() == pytest.approx(simulated.ERUPTIONS, abs=0.06)
    assert {1258, 1641, 1815} < set(sources.model_eruptions("GRA"))


@pytest.mark.downloads
@pytest.mark.parametrize("side", ["north", "south"])
def test_the_two_instrumental_records_agree_year_by_year(side):
    both = pd.concat([sources.instrumental_mean(name, side) for name in ("gistemp", "hadcrut5")], axis=1).dropna()
    assert both.diff().corr().iloc[0, 1] > 0.9


def measured(**changes):
    """Each site's correlations and memory over a long calibration, averaged over members."""
    sampler = Sampler(NORTH.replace(gaps=False, calibration=(1501, 2000), **changes), NO_FILES)
    rows, members = sampler.calibration, [sampler(member) for member in range(40)]
    values = np.array([made.values[rows].T for made in members])
    local, target = sampler.signal(0)[rows].T, sampler.world.truth[0, rows]
    statistics = correlation(values, local), correlation(values, target), lag1(values)
    return sampler.sites, members[0].recipe, *(statistic.mean(axis=0) for statistic in statistics)


@pytest.mark.parametrize(("snr", "r"), [(1, 0.707), (0.5, 0.447), (0.25, 0.243)])
def test_white_noise_gives_the_correlation_of_equation_5(snr, r):
    np.testing.assert_allclose(measured(snr=snr, redness=0)[2], r, atol=0.04)


def test_red_noise_gives_each_proxy_its_own_correlation_and_memory():
    sites, recipe, local, _, memory = measured(noise="real")
    met = ~recipe.memory_unmet
    np.testing.assert_allclose(local, sites.correlation, atol=0.05)
    np.testing.assert_allclose(memory[met], sites.memory[met], atol=0.04)
    assert 20 < met.sum() < 53 and set(recipe.redness[~met]) <= {0, 0.9}


def test_target_cor_gives_the_correlation_with_the_hemisphere():
    sites, recipe, _, target, memory = measured(noise="target", draws=1)
    met = ~(recipe.memory_unmet | recipe.correlation_unmet)
    assert met.sum() > 20
    np.testing.assert_allclose(target[met], abs(sites.target_correlation[met]), atol=0.06)
    np.testing.assert_allclose(memory[met], sites.memory[met], atol=0.04)


def test_target_snr_is_equation_12():
    draw = np.random.default_rng(0)
    target = draw.standard_normal(80)
    local, r = target + 2 * draw.standard_normal(80), 0.3
    variance = (np.cov(local, target, ddof=0)[0, 1] + target.var()) ** 2 / (4 * r**2 * target.var())
    variance -= (local + target).var() / 4
    signal = (local + target)[:, None] / 2
    np.testing.assert_allclose(signal.var() / target_snr(signal, target, np.array([r])) ** 2, variance)
    assert np.isinf(target_snr(signal, target, np.array([0.99])))


def test_the_best_of_100_draws_is_closer_than_one():
    def miss(draws):
        result = network(NORTH.replace(noise="target", draws=draws))
        return float(abs((abs(result.obtained_r) - result.wanted_r) * (result.memory - result.wanted_memory)).median())

    assert miss(100) < miss(1) / 10


def test_noise_keeps_its_size_and_redness_outside_the_calibration_and_a_slider_only_rescales_it():
    half, whole = (Sampler(NORTH.replace(snr=snr, redness=0.6), NO_FILES)(3) for snr in (2, 1))
    noise = whole.values - whole.recipe.signal
    np.testing.assert_allclose(2 * (half.values - half.recipe.signal), noise, atol=1e-12)
    early = (noise / whole.recipe.deviation)[:911]
    assert np.nanstd(early) == pytest.approx(1, abs=0.03)
    assert lag1(early.T).mean() == pytest.approx(0.6, abs=0.03)


def test_random_sites_are_fresh_for_each_member_and_even_in_area():
    sampler = Sampler(NORTH.replace(random_sites=True, site_count=500, noise="none"), NO_FILES)
    first, second = (sampler.world.lat[sampler(member).cells] for member in range(2))
    assert len(first) == 500 and first.min() > 0 and (first != second).any()
    assert np.mean(np.append(first, second) < 27) == pytest.approx(np.sin(np.radians(27)), abs=0.05)


def months(values, years=30):
    return np.broadcast_to(np.reshape(values, (-1, 1)), (years, 12, 1)).astype(float)


def test_thornthwaite_and_the_bucket_follow_their_formulas():
    equator = np.zeros(1)
    # At 20 degC all year, I = 97.9 and a = 2.14, which gives 74 mm in 30 days of 12 hours.
    assert potential_evaporation(months(20), equator)[0, 3, 0] == pytest.approx(74, abs=0.5)
    level = soil_moisture(months(-5), months(30), equator)[-1, -1, 0]
    assert 30 * (1 - (level / 0.76) ** 4.886) == pytest.approx(93 * level)


def test_a_southern_ring_grows_from_july_to_june():
    warmth = months(0).copy()
    warmth[10, 0] = 20
    grown = [np.flatnonzero(ring_width(warmth, months(200), np.array([lat])) > 0).tolist() for lat in (45, -45)]
    assert grown == [[10], [9]]


def test_vs_lite_on_a_cesm_cell_is_limited_by_warmth_or_by_drought(samples):
    table = pd.read_csv(samples / "cesm-site-monthly" / "sim_cesm1_mil_data.csv").iloc[:3600]
    warmth, rain = (table[name].to_numpy().reshape(-1, 12, 1) for name in ("temp_c", "precip_mmmonth"))
    lat, summer = np.array([35.05]), warmth[:, 4:9, 0].mean(axis=1)
    moisture = soil_moisture(warmth, rain, lat).mean(axis=1)[:, 0]
    assert correlation(moisture, table.SOILWATER_10CM.to_numpy().reshape(-1, 12).mean(axis=1)) > 0.6
    dry, cold = ring_width(warmth, rain / 4, lat)[:, 0], ring_width(warmth - 10, rain * 5, lat)[:, 0]
    assert correlation(dry, rain.sum(axis=1)[:, 0]) > 0.6 and correlation(dry, summer) < 0
    assert correlation(cold, summer) > 0.85
    assert not ring_width(warmth - 30, rain, lat).any()


def test_coral_is_lighter_when_warm_and_heavier_when_salty():
    step = np.array([[0.0], [1.0]])
    place = np.array([-160.0]), np.array([2.0])
    assert np.diff(coral_d18o(step, 0 * step, *place), axis=0) == pytest.approx(-0.22)
    assert np.diff(coral_d18o(0 * step, step, *place), axis=0) == pytest.approx(0.27 * 0.97002)
