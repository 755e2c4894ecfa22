"""Diagnostics on known answers, and the analyses as users call them."""

import tomllib

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from statsmodels.nonparametric.smoothers_lowess import lowess

from core import pseudoproxy as study
from core.errors import ClimLensError, MissingData, SettingError
from core.netcdf import read_netcdf, to_netcdf_bytes
from core.paths import ASSETS
from core.pseudoproxy import STUDY, Settings
from core.pseudoproxy.data import sources
from core.pseudoproxy.methods import diagnostics, tls
from core.pseudoproxy.methods.nested import merge_nests
from core.runtime.jobs import Cancelled, Job, running
from core.stats import smoothing
from dashboard.lessons import Lesson
from dashboard.tabs.pseudoproxy import TAB, parts

SMALL = Settings(data="simulated", members=14)
VIEWS = {view.name: view for view in TAB.views}


@pytest.mark.parametrize(("length", "window"), [(300, 30), (300, 31), (50, 30), (500, 200)])
def test_lowess_matches_statsmodels(length, window):
    series = np.random.default_rng(0).standard_normal(length).cumsum()
    expected = lowess(series, np.arange(length), window / length + 1e-9, it=0, return_sorted=False)
    np.testing.assert_allclose(smoothing.lowess(series, window), expected, atol=1e-8)


def test_epoch_analysis_finds_a_planted_pulse_and_quiet_years_avoid_it():
    years, events = np.arange(1000, 1300), np.array([1050, 1200])
    pulses = -1.0 * np.isin(years, events) - 0.5 * np.isin(years, events + 1)
    epochs = diagnostics.superposed_epochs(pulses + 3, years, events, detrend=False)
    assert epochs[4:8].tolist() == [0, -1, -0.5, 0] and diagnostics.peak_cooling(epochs) == 0.75
    np.testing.assert_allclose(diagnostics.superposed_epochs(0.1 * years, years, events, True), 0, atol=1e-9)
    quiet = diagnostics.quiet_events(events, 2, years, np.ones(300, bool), np.random.default_rng(0))
    assert quiet.shape == (100, 2) and not diagnostics.superposed_epochs(pulses, years, quiet, False).any()


def test_total_least_squares_is_unbiased_and_its_range_covers_the_truth():
    draw, covered, factors = np.random.default_rng(0), [], []
    forced = np.sin(np.arange(500) / 9)
    for _ in range(150):
        fingerprint, series = forced + draw.standard_normal(500) / 3, 0.6 * forced + draw.standard_normal((1, 500))
        spread = tls.resampled_factors(fingerprint, series, 9, draw.standard_normal((4, 2000)), 100, draw)
        factors.append(tls.scaling_factor(fingerprint, series, 9))
        covered.append(np.quantile(spread, 0.05) < 0.6 < np.quantile(spread, 0.95))
    assert np.mean(factors) == pytest.approx(0.6, abs=0.02)
    assert 0.8 < np.mean(covered) < 0.97


@pytest.mark.downloads
def test_leave_one_out_on_cesm_gives_one_and_equation_14_as_printed_does_not():
    runs = sources.cesm_global_means().loc[1400:1900].to_numpy().T
    assert len(runs) == 13
    assert tls.leave_one_out(runs).mean() == pytest.approx(1.00, abs=0.005)
    assert tls.leave_one_out(runs, weighted=False).mean() == pytest.approx(1.93, abs=0.005)


@pytest.mark.downloads
def test_real_proxies_against_the_published_reconstruction():
    result = study.records(Settings(sampling=False))
    found = [result.published_r, result.early_re, result.warming, *result.epochs[0].sel(lag=[0, 1, 2])]
    np.testing.assert_allclose(found, [0.90, 0.60, 0.35, -0.20, -0.17, -0.15], atol=0.006)
    assert (abs(result.epochs.sel(lag=-1)) < 0.2).all()  # no series cools before its eruptions
    assert result.attrs["data_kind"] == "real"


def test_a_member_does_not_depend_on_the_size_of_the_ensemble_and_does_on_the_seed():
    north = SMALL.replace(hemisphere="north")
    few, more, other = (study.run(north.replace(**change)) for change in ({"members": 12}, {}, {"seed": 1}))
    np.testing.assert_array_equal(few.members, more.members.isel(member=slice(12)))
    assert not np.allclose(more.members, other.members)
    assert more.attrs["data_kind"] == "simulated"


def test_first_members_are_offered_early_and_a_job_can_be_cancelled(monkeypatch):
    monkeypatch.setattr("core.pseudoproxy.analyses.ensembles.WORTH_A_PREVIEW_SECONDS", 0)
    drafts = []
    with running(Job(on_preview=drafts.append)):
        result = study.run(SMALL.replace(seed=7, hemisphere="north"))
    assert [draft.sizes["member"] for draft in drafts] == [10] and set(drafts[0]) == set(result)
    job = Job()
    job.on_progress = lambda *_: job.cancelled.set()
    with running(job), pytest.raises(Cancelled):
        study.run(SMALL.replace(seed=8, method="paico", period=(1850, 2000)))


def test_the_budget_adds_up_to_the_loss_and_charges_nothing_to_absent_causes():
    result = study.budget(SMALL.replace(noise="none", random_sites=True, members=2))
    assert not result.loss.sel(cause=["places", "noise"]).values.any()
    assert not result.coupling_loss.sel(cause=["places", "noise"]).values.any()
    north = SMALL.replace(hemisphere="north")
    assert study.budget(north).loss.sel(quantity="amplitude").sum() == pytest.approx(
        study.budget(north).amplitude_loss_north
    )


def test_skill_rises_with_signal_and_with_sites():
    result = study.curves(SMALL.replace(hemisphere="north", members=5))
    assert (result.r_median_by_snr.diff("snr") > 0).all() and (result.r_median_by_size.diff("size") > 0).all()


def test_the_truth_scales_on_its_own_model_by_one():
    result = study.scaling(SMALL.replace(experiments=("no-noise",), hemisphere="north"))
    assert float(result.true_factor_north) == pytest.approx(1, abs=0.05) and result.sizes["run"] == 14


def test_a_slow_method_is_drafted_from_one_member_and_then_from_a_few():
    seen, job = [], Job()
    job.on_preview = lambda draft: (seen.append(draft), job.cancelled.set() if len(seen) == 2 else None)
    with running(job), pytest.raises(Cancelled):
        study.run(Settings(data="simulated", hemisphere="north", method="bhm", sweeps=500, seed=9))
    assert [draft.sizes["member"] for draft in seen] == [1, 3]
    assert all(draft.attrs["notes"].startswith("Provisional") for draft in seen)


@pytest.mark.parametrize("method", ["cps", "pcr"])
def test_the_promised_gain_is_what_adding_that_site_gives_and_a_draft_comes_first(method, monkeypatch):
    monkeypatch.setattr("core.pseudoproxy.analyses.next_site.TRIAL_PLACES", 40)
    base = SMALL.replace(hemisphere="north", method=method, noise="none", sampling=False, members=1, pool_runs=False)
    drafts = []
    with running(Job(on_preview=drafts.append)):
        advice = study.next_site(base.replace(seed=40))  # a seed of its own, since the cache does not see the patch
    assert "Provisional" in drafts[0].attrs["notes"] and "Provisional" not in advice.attrs["notes"]
    assert advice.gain.max() == advice.gain_north

    def error(own):
        result = study.run(own)
        return float(((result["median"] - result.target).drop_sel(year=range(1911, 1989)) ** 2).mean() ** 0.5)

    added = base.replace(added=((float(advice.best_lat_north), float(advice.best_lon_north)),))
    assert 100 * (1 - error(added) / error(base)) == pytest.approx(float(advice.gain_north), abs=1e-3)
    assert advice.gain_north > 1


@given(st.integers(0, 99), st.integers(1, 10))
def test_merged_nests_are_few_and_invent_no_value(seed, most):
    present = np.arange(60)[:, None] >= np.random.default_rng(seed).integers(0, 50, 12) * (np.arange(12) > 0)
    merged = merge_nests(present, np.arange(60) < 50, most)
    assert len(np.unique(merged[:50], axis=0)) <= most and (merged <= present).all() and merged[50:].all()


def test_clicks_add_remove_and_restore_sites():
    def click(own, lon, lat):
        return own.replace(**parts.site_clicks(study.network(own), own)(lon, lat))

    site = study.network(SMALL).isel(site=0)
    added, removed = click(SMALL, -150, 20), click(SMALL, float(site.lon), float(site.lat))
    assert (study.network(added).sites, study.network(removed).sites, removed.removed) == (165, 163, ("N01",))
    assert click(added, -151, 20).added == () and click(removed, float(site.lon), float(site.lat)).removed == ()


@pytest.mark.parametrize("random_sites", [False, True])
def test_a_misspelt_site_to_remove_is_named(random_sites):
    both = SMALL.replace(random_sites=random_sites, members=1, period=(1850, 2000))
    assert "to remove: NO2." in study.run(both.replace(removed=("N01", "NO2"))).attrs["notes"]
    assert "to remove" not in study.run(both.replace(removed=("N01", "S01"))).attrs["notes"]


@pytest.mark.downloads
def test_records_and_pseudoproxies_share_one_list_of_removed_sites():
    assert (
        "to remove"
        not in study.run(Settings(members=1, period=(1850, 2000), removed=("N01", "GOA"), network="built-in")).attrs[
            "notes"
        ]
    )


@pytest.mark.downloads
def test_the_best_match_is_the_experiment_nearest_to_the_real_scores():
    result = study.skill(Settings(members=14, experiments=("random-sites", "local-cor"), hemisphere="north"))
    re = result.re.sel(quantile=0.5, hemisphere="north")
    assert re.sel(experiment="Random sites") > re.sel(experiment="LocalCor") + 0.3
    assert result.attrs["best_match"] == "LocalCor"


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({"calibration": (2500, 2600)}, "calibration"),
        ({"calibration": (1980, 1990)}, "calibration"),
        ({"period": (0, 900)}, "period"),
        ({"simulation": 15}, "simulation"),
        ({"added": ((95, 0),)}, "added"),
        ({"method": "bhm", "members": 1000}, "members"),
    ],
)
def test_a_setting_that_cannot_work_is_named(changes, name):
    with pytest.raises(SettingError) as error:
        study.run(SMALL.replace(**changes))
    assert error.value.name == name


def test_without_downloads_nothing_is_swapped(no_downloads):
    with pytest.raises(MissingData):
        study.run(Settings())
    assert study.run(Settings(**STUDY.built_in, members=2)).attrs["data_kind"] == "simulated"


def check_view(view, own):
    try:
        result = view.analysis(own)
    except ClimLensError:
        return
    sheet = view.draw(result, own)
    assert sheet.figures and "nan" not in sheet.finding.replace(".", " ").replace(",", " ").split()
    assert all(name in result for figure in sheet.figures for name in figure.variables)
    assert set(read_netcdf(to_netcdf_bytes(result), decode_times=False)) >= set(result.attrs["table"].split())


def spans(*choices):
    return st.sampled_from(choices) | st.tuples(st.integers(900, 2050), st.integers(900, 2050)).map(sorted).map(tuple)


def choice(name, without=()):
    return st.sampled_from([value for value in Settings.control(name).choices if value not in without])


ANY_SETTINGS = st.fixed_dictionaries(
    {
        "data": choice("data", ["yours"]),
        "members": st.integers(1, 3),
        "sweeps": st.just(50),
        "draws": st.integers(1, 3),
        "period": spans((1911, 1990), (1800, 2020), (1700, 2000)),
    },
    optional={
        name: choice(name) for name in ("hemisphere", "noise", "network", "correlation", "instrumental", "method")
    }
    | dict.fromkeys(("random_sites", "gaps", "sampling", "pool_runs", "detrend", "feedback"), st.booleans())
    | {
        "snr": st.sampled_from([0.1, 4]),
        "redness": st.sampled_from([0, 0.9]),
        "site_count": st.sampled_from([1, 2, 70]),
        "smoothing": st.sampled_from([1, 2, 3, 100]),
        "experiments": st.lists(choice("experiments", ["paico"]), max_size=2).map(tuple),
        "added": st.lists(st.tuples(st.floats(-90, 90), st.floats(-180, 360)), max_size=2).map(tuple),
        "removed": st.just(("N01", "S01", "GOA")),
        "calibration": spans((1911, 1930), (1881, 2000), (1900, 1980)),
        "verification": spans((1950, 1950), (-10_000, 3000)),
        "localisation": st.sampled_from([1000, 25_000]),
        "map_year": st.sampled_from([1000, 1900, 2000]),
        "map_span": st.sampled_from([2, 200]),
        "scaling_period": spans((-10_000, 3000)),
    },
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=35)
@given(st.sampled_from(sorted(set(VIEWS) - {"next-site"})), ANY_SETTINGS)
@example("reconstruction", {"data": "pages2k", "members": 1, "period": (700, 2020)})
@example("compare", {"data": "icesm", "members": 1, "period": (700, 2020)})
def test_any_settings_give_a_view_or_a_message(view, values):
    check_view(VIEWS[view], Settings(**values))


@pytest.fixture(params=["simulated", pytest.param("millennium", marks=pytest.mark.downloads)])
def step_results(request):
    """A lesson runs on whichever millennium the tab opens on, so it has to be true of both."""

    def results_of(lesson):
        text = (ASSETS / "lessons" / f"pseudoproxy-{lesson}.toml").read_text(encoding="utf-8")
        steps = Lesson(study="pseudoproxy", **tomllib.loads(text)).steps
        few = {"data": request.param, "members": 14}  # one for each run
        results = [VIEWS[step.view].analysis(Settings(**step.settings | few)) for step in steps]
        assert not any("cannot be filled" in step.told(result) for step, result in zip(steps, results, strict=True))
        return results

    return results_of


def test_the_lesson_on_noise_tells_the_truth(step_results):
    perfect, noisy, white, red = step_results("1-noise")
    assert 10 < perfect.amplitude_loss_north < noisy.amplitude_loss_north
    assert noisy.smooth_median.std() < noisy.smooth_target.std()
    skills = [result.truth_decadal_re_north for result in (perfect, white, noisy)]
    assert (
        skills == sorted(skills, reverse=True) and 0 < white.truth_decadal_re_north > red.truth_decadal_re_north + 0.1
    )
    assert red.calibration_r_north > red.truth_r_north + 0.1


def test_the_lesson_on_sites_tells_the_truth(step_results):
    counts, spread, budget, advice = step_results("2-sites")
    assert counts.oldest_sites < counts.sites / 2 and counts.lat[counts.site_hemisphere == "north"].min() > 35
    assert spread.amplitude_loss_north < 30 < budget.amplitude_loss_north - budget.amplitude_noise_north
    assert budget.amplitude_places_north > max(budget.amplitude_noise_north, budget.amplitude_number_north)
    assert abs(advice.best_lat_north) < 30


def test_the_lesson_on_maps_tells_the_truth(step_results):
    cold, usual, noisy = step_results("4-maps")
    assert cold.true_mean_north < cold.mean_north < 0
    assert 0 < noisy.mean_r_north < usual.mean_r_north < usual.r.max() - 0.2
    assert noisy.mean_error_ratio_north == pytest.approx(1, abs=0.15)


def test_the_lesson_on_forcing_tells_the_truth(step_results):
    clean, noisy, coupling, scaling = step_results("3-volcanoes")
    assert clean.true_cooling_north > clean.cooling_north > noisy.cooling_north > 0
    assert clean.true_cooling_south < clean.true_cooling_north
    assert coupling.coupling < coupling.true_coupling - 0.2
    assert 0 < scaling.factor_north < 0.7 and abs(scaling.true_factor_north - 1) < 0.05
