"""The numbers that a user reads first: bands that hold, skill that falls with noise, and honest labels."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.stats import norm

from core import pseudoproxy as study
from core.claims import CONSISTENT, NOT_REPRODUCED, NOT_TESTABLE, REPRODUCED, judge
from core.errors import ClimLensError
from core.files import File
from core.pseudoproxy import STUDY, Files, Settings
from core.pseudoproxy.methods.intervals import CalibrationError, RedNoise, slow_error, smoothed_deviation
from core.stats.smoothing import lowess

NORTH = Settings(data="simulated", hemisphere="north", members=14)
YEARS = pd.RangeIndex(1401, 2001, name="year")


def world(seed, count=10, signal=0.5, years=YEARS, past=0):
    """A truth, shifted by `past` before 1880, and proxies of it with red noise. All but three begin in 1700."""
    draw = np.random.default_rng(seed)
    series = lfilter([1], [1, -0.4], draw.standard_normal((len(years), count + 1)), axis=0)
    series[years < 1880, 0] += past
    proxies = pd.DataFrame(signal * series[:, :1] + series[:, 1:], years).add_prefix("p")
    proxies.iloc[years < 1700, 3:] = np.nan
    return proxies, pd.Series(series[:, 0], years, name="temperature")


def share_held(result, truth, prefix=""):
    low, high = result[f"{prefix}low"].values, result[f"{prefix}high"].values
    return ((low <= truth) & (truth <= high))[result.year.values <= 1910]


@pytest.mark.filterwarnings("ignore:The band is withheld")  # such years count as missed
@pytest.mark.parametrize(("method", "past"), [("cps", 0), ("cps", -2), ("pcr", 2)])
def test_the_band_holds_nine_years_in_ten_in_each_nest_however_far_the_past_lies_from_the_calibration(method, past):
    yearly, smoothed = [], []
    for seed in range(40):
        proxies, truth = world(seed, signal=0.8, past=past)
        result = getattr(study, method)(proxies, truth, (1911, 1988), smoothing=30)
        yearly.append(share_held(result, truth.values))
        smoothed.append(share_held(result, lowess(truth.values, 30), "smooth_"))
    for held, most in ((np.mean(yearly, axis=0), 0.95), (np.mean(smoothed, axis=0), 0.97)):
        assert 0.83 < held[:299].mean() < most and 0.83 < held[299:].mean() < most


@pytest.mark.filterwarnings("ignore:The band is withheld")
def test_proxies_of_pure_noise_get_no_band_and_the_reason():
    banded = []
    with pytest.warns(UserWarning, match="withheld in 1401 to 2000.*too weakly"):
        for seed in range(20):
            result = study.cps(*world(seed, 100, signal=0), (1911, 1988))
            assert np.isfinite(result["median"] + result.members_low).all()
            banded.append(np.isfinite(result.low).mean())
    assert np.mean(banded) < 0.1


@given(st.floats(-3, 3), st.floats(0.3, 1.2), st.floats(0, 0.11))
def test_the_slow_error_ends_where_a_truth_is_just_compatible_with_the_reconstruction(level, response, doubt):
    ones = np.ones(200)
    quiet = RedNoise(0 * ones, 0 * ones)
    error = CalibrationError(np.arange(180, 200), quiet, quiet, response * ones, doubt * ones, 0.1 * ones)
    low, middle, high = level + slow_error(level * (np.arange(200) < 100), error)[:, 50]
    scores = [(level - response * truth) / np.hypot(0.1, doubt * truth) for truth in (low, middle, high)]
    np.testing.assert_allclose(scores, norm.ppf([0.95, 0.5, 0.05]), atol=1e-8)


@pytest.mark.parametrize("method", ["paico", "bhm"])
def test_a_method_without_nests_has_a_wider_band_where_proxies_are_few(method):
    proxies, truth = world(0, 20, years=YEARS[200:])
    result = getattr(study, method)(proxies, truth, (1911, 1988))
    assert result.error.sel(year=1650) > 1.3 * result.error.sel(year=1850)
    assert 0.8 < share_held(result, truth.values).mean() < 0.97


@given(st.integers(2, 80), st.integers(1, 40), st.integers(0, 99))
def test_the_smoothed_error_is_that_of_the_full_covariance_matrix(years, window, seed):
    deviation, memory = np.random.default_rng(seed).uniform([[0.1], [-0.5]], [[2], [0.95]], (2, years))
    correlation = [[np.prod(memory[min(i, j) + 1 : max(i, j) + 1]) for j in range(years)] for i in range(years)]
    weights = lowess(np.eye(years), window).T * deviation
    padded = RedNoise(*np.pad([deviation, memory], ((0, 0), (2, 1)), constant_values=np.nan))
    expected = np.sqrt(np.diag(weights @ correlation @ weights.T))
    np.testing.assert_allclose(smoothed_deviation(padded, window), np.r_[np.nan, np.nan, expected, np.nan])


@pytest.mark.downloads
def test_the_band_of_the_real_northern_proxies_holds_the_early_observations():
    result = study.run(Settings(data="real", hemisphere="north"))
    early = result.sel(year=slice(1881, 1910))
    assert result.coverage_north == pytest.approx(100 * share_held(early, early.target.values).mean())
    assert 80 <= result.coverage_north <= 97 and "1881-1910" in result.coverage_north.long_name
    assert share_held(early, early.target.values, "members_").mean() < 0.35


def test_a_band_that_is_withheld_says_so_in_every_analysis():
    own = NORTH.replace(members=1, snr=0.1, experiments=("current",))
    for result in (study.run(own), study.compare(own)):
        assert "the north is withheld in 1000 to" in result.attrs["caveats"]
    assert "withheld" in study.run(own).smooth_coverage_north.withheld


def test_the_band_in_a_model_reports_what_it_holds_and_is_the_same_in_every_analysis():
    result = study.run(NORTH)
    unseen = result.drop_sel(year=range(1911, 1989))
    held = ((unseen.low <= unseen.target) & (unseen.target <= unseen.high)).mean()
    assert result.coverage_north == pytest.approx(100 * held) and held > 0.7
    assert result.smooth_coverage_north > 80 and not result.attrs["caveats"]
    assert ((result.smooth_low <= result.smooth_median) & (result.smooth_median <= result.smooth_high)).all()
    compared = study.compare(NORTH.replace(experiments=("current",))).isel(experiment=1, hemisphere=0)
    np.testing.assert_allclose(compared.high - compared.low, result.smooth_high - result.smooth_low, rtol=0.35)


@pytest.mark.parametrize("data", ["simulated", pytest.param("millennium", marks=pytest.mark.downloads)])
def test_the_headline_worsens_with_more_noise_and_with_redder_noise_though_the_papers_re_does_not(data):
    own = NORTH.replace(data=data, members=28, experiments=("current",))
    results = [
        study.skill(own.replace(snr=snr, redness=rho)) for snr, rho in ((1, 0), (0.25, 0), (0.25, 0.5), (0.25, 0.9))
    ]
    assert (np.diff([result.truth_decadal_re_north for result in results]) < -0.03).all()
    assert results[-1].re_north > results[1].re_north


def test_skill_against_the_truth_leaves_out_the_calibration():
    result = study.run(NORTH.replace(members=1))
    unseen = result.drop_sel(year=range(1911, 1989))
    squares, mean = ((unseen["median"] - unseen.target) ** 2).mean(), result.target.sel(year=slice(1911, 1988)).mean()
    expected = np.corrcoef(unseen["median"], unseen.target)[0, 1], 1 - squares / ((unseen.target - mean) ** 2).mean()
    np.testing.assert_allclose([result.truth_r_north, result.truth_re_north], expected)
    decades = (unseen[["median", "target"]].reindex(year=result.year) - mean).rolling(year=10).mean()
    decadal = 1 - ((decades["median"] - decades.target) ** 2).mean() / (decades.target**2).mean()
    assert result.truth_decadal_re_north == pytest.approx(decadal)
    assert result.truth_r_north.long_name.endswith("1000-1910, 1989-2000") and "re_north" not in result


def test_amplitude_lost_has_one_definition_and_its_name_says_which_runs():
    def losses(own, *analyses):
        return [analysis(own.replace(experiments=("current",))).amplitude_loss_north for analysis in analyses]

    one_run = losses(NORTH.replace(pool_runs=False), study.run, study.skill, study.budget)
    all_runs = losses(NORTH, study.skill, study.budget)
    for same in (one_run, all_runs):
        assert len({(round(loss.item(), 9), loss.long_name) for loss in same}) == 1
    assert one_run[0].long_name != all_runs[0].long_name
    result = study.run(NORTH)
    assert one_run[0] == pytest.approx(100 * (1 - result.amplitude_north / result.true_amplitude_north))


def test_a_share_of_hardly_any_warming_is_withheld():
    result = study.run(NORTH.replace(members=1, period=(1020, 1100), calibration=(1050, 1090)))
    assert np.isnan(result.amplitude_loss_north) and "no share of it" in result.attrs["caveats"]


def test_experiments_on_noise_keep_random_sites():
    own = NORTH.replace(members=2, random_sites=True, experiments=("no-noise", "random-sites", "local-cor", "current"))
    scores = study.skill(own).truth_r
    np.testing.assert_array_equal(scores.sel(experiment="NoNoise"), scores.sel(experiment="Random sites"))
    np.testing.assert_array_equal(scores.sel(experiment="LocalCor"), scores.sel(experiment="LocalCor (current)"))


def own_files(*names, lat=50.0, last=2000):
    proxies, truth = world(0, 8)
    sites = pd.DataFrame({"lat": lat, "lon": np.arange(8) * 40.0}, proxies.columns.rename("name"))
    tables = {"proxies": proxies.loc[:last], "target": truth.loc[1880:], "sites": sites}
    return Files(**{name: File(f"{name}.csv", tables[name].to_csv().encode()) for name in names})


def test_numbers_name_the_years_that_they_use():
    files = own_files("proxies", "target", last=1975)
    result = study.run(Settings(members=2, verification=(1850, 1920)), files)
    assert result.attrs["amplitude_years"] == "1950-1975 minus 1600-1649" in result.amplitude_north.long_name
    assert result.early_re_north.long_name.endswith("1880-1910")
    result = study.run(Settings(members=1), own_files("proxies", "target", last=1955))
    late, early = (result["median"].sel(year=slice(*span)).mean() for span in ((1906, 1955), (1600, 1649)))
    assert "1906-1955" in result.amplitude_north.long_name and result.amplitude_north == pytest.approx(late - early)
    assert "Nothing checks" in study.run(Settings(members=1, calibration=(1880, 1970)), files).attrs["caveats"]


@pytest.mark.parametrize("hemisphere", ["both", "north"])
def test_proxies_and_sites_without_a_target_ask_for_one(hemisphere):
    for analysis in STUDY.analyses:
        with pytest.raises(ClimLensError, match="need a file for 'target'"):
            analysis(Settings(members=2, hemisphere=hemisphere), own_files("proxies", "sites"))


@pytest.mark.parametrize("analysis", [study.skill, study.volcanoes, study.compare, study.budget])
def test_simulated_numbers_from_own_sites_say_so(analysis):
    own = Settings(members=2, experiments=("no-noise",))
    result = analysis(own, own_files("proxies", "target", "sites"))
    assert "simulated" in result.attrs["climate"] and "simulated" in result.attrs["caveats"]
    assert "simulated" not in study.run(own, own_files("proxies", "target", "sites")).attrs["caveats"]


@pytest.mark.parametrize(("southern", "side"), [(7, "south"), (1, "north")])
def test_records_belong_to_the_hemisphere_of_most_of_their_sites(southern, side):
    files = own_files("proxies", "target", "sites", lat=np.where(np.arange(8) < southern, -30.0, 30.0))
    assert study.run(Settings(members=1), files).attrs["hemispheres"] == side


# By the opening of each claim, in their order.
VERDICTS = {
    "Northern tree-ring records": REPRODUCED,
    "The median correlation": REPRODUCED,
    "Eruptions of the last millennium": REPRODUCED,
    "Such eruptions in the Gao": NOT_REPRODUCED,
    "In the south, perfect proxies": CONSISTENT,
    "In the north, perfect proxies": NOT_REPRODUCED,
    "Noise-free northern pseudoproxies": NOT_REPRODUCED,
    "Perfect proxies lose less": NOT_TESTABLE,
    "Sampling and noise lower": NOT_TESTABLE,
    "Noise explains part": NOT_TESTABLE,
    "In a CMIP6 millennium, perfect": NOT_TESTABLE,  # these three wait for a transfer
    "In a CMIP6 millennium, sampling": NOT_TESTABLE,
    "In a CMIP6 millennium, noise": NOT_TESTABLE,
    "The real northern reconstruction cools": REPRODUCED,
    "That cooling falls short": CONSISTENT,
    "The real southern reconstruction": CONSISTENT,
    "Where the sites lie": NOT_TESTABLE,
    "Forcing is detected": CONSISTENT,
    "Forcing is not detected": CONSISTENT,
    "A model run scaled": NOT_REPRODUCED,
    "The southern scaling factor": NOT_TESTABLE,
}


@pytest.mark.downloads
def test_each_claim_keeps_its_verdict():
    for claim, (opening, verdict) in zip(STUDY.claims, VERDICTS.items(), strict=True):
        is_judged = claim.holds and "CMIP6" not in claim.text  # the others' figures are only shown, or vary by machine
        row = judge("pseudoproxy", claim if is_judged else replace(claim, result=None))
        assert claim.text.startswith(opening) and row["verdict"] == verdict
        assert row["data"].startswith("real") == (verdict != NOT_TESTABLE)
        assert row["holds_up"] is None or row["holds_up"].startswith("Yes")
    assert [claim.kind for claim in STUDY.claims].count("input") == 4
