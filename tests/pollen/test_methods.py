"""The methods against plain restatements, identities, known truths and vegan."""

import subprocess
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import trapezoid
from scipy.spatial.distance import cdist

from benchmarks.pollen import dense_frequency
from core import pollen
from core.errors import SettingError
from core.pollen.data import simulated
from core.pollen.methods import analogues, fitting, millennia, resampling
from core.pollen.methods.assemblages import Assemblages
from core.pollen.methods.cca import canonical_correspondence
from core.pollen.methods.climate import warmest_month
from core.pollen.methods.transfer import FitRecipe, calibrate, fit, sampling_frequency
from core.pollen.methods.validation import randomisation_test
from core.runtime.jobs import Cancelled, Job, running

SIMULATED = pollen.Settings(data="simulated")
RECIPE = FitRecipe("MTCO", "fxtwapls2", 3, 0.5, "spline")


@pytest.fixture(scope="module")
def modern():
    return simulated.modern_world(SIMULATED)


@given(st.integers(0, 10**6), st.integers(40, 600), st.sampled_from([8, 15, 21, 60, 700]), st.floats(0, 4))
def test_spline_frequency_on_small_and_lumpy_samples(seed, count, bins, gap):
    random = np.random.default_rng(seed)
    values = random.gamma(3, size=count) + gap * random.integers(2, size=count)
    width = np.ptp(values) / bins
    ours = sampling_frequency(values, RECIPE._replace(bin_width=width))
    assert_allclose(ours, dense_frequency(values, width), rtol=1e-4)


@given(st.integers(0, 10**6), st.sampled_from([0.1, 0.2, 0.5]))
def test_histogram_frequency_is_never_zero_on_rounded_data(seed, width):
    values = np.random.default_rng(seed).normal(6, 1, 40).round(1)
    assert sampling_frequency(values, RECIPE._replace(bin_width=width, frequency="histogram")).min() >= 1


def test_one_component_of_wapls_is_weighted_averaging(modern):
    shares, climate = modern.shares.toarray(), modern.observed("MTCO")
    averages = shares @ (climate @ shares / shares.sum(axis=0))
    fitted = fit(modern, FitRecipe("MTCO", "wapls", 1, 1.0, "none")).predict(modern)[0]
    assert np.corrcoef(averages, fitted)[0, 1] == pytest.approx(1, abs=1e-12)


def test_a_change_of_units_changes_only_the_units(modern):
    fahrenheit = replace(modern, climate=modern.climate * 1.8 + 32)
    converted = fit(fahrenheit, RECIPE._replace(bin_width=0.9)).predict(modern)
    assert_allclose((converted - 32) / 1.8, fit(modern, RECIPE).predict(modern), atol=1e-6)


@pytest.mark.parametrize("method", ["wapls", "fxtwapls2"])
def test_a_fold_equals_a_fit_to_a_table_without_its_rows_and_rare_taxa(modern, method):
    rare = np.zeros((len(modern), 1))
    rare[[0, 100]] = 0.5  # once row 0 is withheld, this taxon is seen only once
    table = np.hstack([modern.shares.toarray(), rare])
    training, recipe = Assemblages.of([*modern.taxa, "rare"], table, modern.climate), RECIPE._replace(method=method)
    ours = resampling.predict_withheld(training, recipe, np.arange(10), np.arange(10))
    assert_allclose(ours, fit(modern.where(np.arange(len(modern)) >= 10), recipe).predict(modern)[:, :10], atol=1e-7)


def test_a_taxon_drawn_only_as_copies_of_one_site_gets_no_weight(modern):
    table = np.hstack([modern.shares.toarray(), (np.arange(len(modern)) == 7)[:, None] / 3])
    training = Assemblages.of([*modern.taxa, "rare"], table, modern.climate)
    assert (fit(training, RECIPE, np.r_[np.arange(len(modern)), 7, 7]).weights[:, -1] == 0).all()


def test_too_many_components_are_refused():
    table = np.random.default_rng(0).random((30, 3))
    training = Assemblages.of("abc", table, {"x": table[:, 0]})
    with pytest.raises(SettingError, match=r"components.*at most 2"):
        calibrate(training, FitRecipe("x", "wapls", 3, 1.0, "none"))


def test_withheld_rows_match_a_full_distance_matrix(modern):
    lon, lat, climate = np.radians(modern["lon"]), np.radians(modern["lat"]), modern.observed("alpha")
    haversine = np.sin((lat - lat[:, None]) / 2) ** 2
    haversine += np.cos(lat) * np.cos(lat[:, None]) * np.sin((lon - lon[:, None]) / 2) ** 2
    close = 2 * 6378.137 * np.arcsin(np.sqrt(haversine)) < 300
    close &= np.abs(climate - climate[:, None]) < 0.1 * np.ptp(climate)
    ours = resampling.withheld_rows(modern, "alpha", resampling.Scheme("leave-out", 300, 10))
    assert [rows.tolist() for rows in ours] == [np.flatnonzero(row).tolist() for row in close]


def test_withholding_neighbours_is_the_harder_test():
    out, alone, folds = (pollen.validation(SIMULATED.replace(scheme=name, folds=7)) for name in resampling.SCHEMES)
    assert out.apparent_rmse < alone.rmsep < out.rmsep < out.null_rmsep
    assert alone.analogue_rmsep < 0.8 * out.analogue_rmsep
    assert (alone.fits, folds.fits, set(folds.withheld.values)) == (500, 7, {71, 72})


def test_randomisation_test_matches_the_exact_one():
    observed = np.random.default_rng(1).normal(size=10)
    predicted = 0.5 * observed + np.random.default_rng(2).normal(0, 0.6, 10)
    gains = (observed - observed.mean()) ** 2 - (predicted - observed) ** 2
    signs = 1 - 2 * (np.arange(1024)[:, None] >> np.arange(10) & 1)
    exact = np.mean(signs @ gains >= gains.sum() - 1e-12)
    assert randomisation_test(predicted[None], observed, 4999, 0)[0] == pytest.approx(exact, abs=0.02)


def test_whole_errors_cover_the_truth_and_the_bootstrap_alone_does_not():
    result = pollen.errors(SIMULATED.replace(draws=100))
    miss = np.abs(result.alpha - result.truth)
    assert (miss < 2 * result.error).mean() > 0.85
    assert (miss < 2 * result.bootstrap_error).mean() < 0.5


def test_a_long_run_reports_progress_and_can_be_cancelled():
    fractions = []

    def stop_part_way(message, fraction):
        if message.startswith("Cross-validating") and fraction:
            fractions.append(fraction)
            job.cancelled.set()

    job = Job(stop_part_way)
    with running(job), pytest.raises(Cancelled):
        pollen.validation(SIMULATED.replace(seed=91))
    assert 0 < fractions[0] < 0.5


@given(st.integers(0, 10**6), st.integers(8, 400), st.integers(1, 8))
def test_the_smallest_distances_are_those_of_a_full_sort(seed, columns, count):
    distances = np.random.default_rng(seed).random((5, columns))
    assert (analogues._smallest(distances, count) == distances.argsort()[:, :count]).all()


def test_analogues_match_a_full_distance_matrix(modern):
    assert len(modern) > analogues.SAMPLES_PER_BATCH
    found, distance = analogues.nearest(modern, modern, 4, list(np.arange(len(modern))[:, None]))
    roots = np.sqrt(modern.shares.toarray())
    full = cdist(roots, roots, "sqeuclidean") + np.diag(np.full(len(modern), np.inf))
    assert_allclose(distance, np.sort(full)[:, :4], atol=1e-5)
    assert_allclose(np.take_along_axis(full, found, 1), distance, atol=1e-5)


@given(st.floats(-45, -1e-6), st.floats(0.5, 35))
def test_warmest_month_inverts_a_numerical_integral(coldest, warmest):
    days = np.linspace(0, 365, 20_001)
    year = (warmest + coldest) / 2 + (warmest - coldest) / 2 * np.cos(2 * np.pi * days / 365)
    degree_days = trapezoid(np.maximum(year, 0), days)
    assert warmest_month(np.array([coldest]), np.array([degree_days]))[0] == pytest.approx(warmest, abs=1e-4)


@pytest.mark.parametrize(("open_bins", "change"), [(True, 4 - 1), (False, 6 - 2)])
def test_bins_and_the_baseline_of_anomalies(open_bins, change):
    ages, names = [500, 1000, 1500, 1700, -10, 1500], ["east"] * 5 + ["west"]
    cores = Assemblages.of("ab", np.ones((6, 2)), site=names, age=ages, lon=[3] * 5 + [-8])
    sites = millennia.Sites.of(cores, open_bins)
    anomalies = sites.anomalies(np.array([1.0, 10, 3, 5, 3, 7]), np.ones(6, bool))
    assert sites.names.tolist() == ["west", "east"]
    assert_allclose(anomalies[:2], [[np.nan, 0], [np.nan, change]])


@given(st.integers(0, 10**6), st.integers(1, 23), st.sampled_from([3, 23]))
def test_the_cholesky_solver_matches_lapack(seed, size, band):
    random = np.random.default_rng(seed)
    lower = np.triu(np.tril(random.normal(size=(size, size))), -band) + 5 * np.eye(size)
    matrix, right = lower @ lower.T, random.normal(size=size)
    expected, other = np.linalg.solve(matrix, right), lower + lower.T
    trace = np.trace(np.linalg.solve(matrix, other))
    assert fitting._cholesky(matrix, size, band)
    fitting._cholesky_solve(matrix, right, size, band)
    assert_allclose(right, expected, atol=1e-10)
    assert fitting._trace_of_solution(matrix, other, band, np.zeros((size, size))) == pytest.approx(trace)
    assert not fitting._cholesky(np.ones((2, 2)), 2, 2)


@given(st.integers(0, 10**6), st.integers(1, 200), st.floats(0, 1.5), st.integers(0, 3))
def test_the_median_does_not_depend_on_its_guess(seed, count, guess, digits):
    values = np.random.default_rng(seed).normal(size=count).round(digits)
    for start in (guess, np.median(np.abs(values))):
        assert fitting._median(np.abs(values), start, np.empty(count, np.uint32)) == np.median(np.abs(values))


def test_composite_error_is_the_standard_error_of_the_mean():
    anomalies = np.random.default_rng(0).normal(size=(12, 80))
    mean, spread = millennia.composite_curve(anomalies, 2000, 0)
    assert_allclose(mean, anomalies.mean(axis=1))
    assert_allclose(spread, anomalies.std(axis=1) / np.sqrt(80), rtol=0.07)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=7))
def test_holm(p):
    """Holm's is the closed form of Bonferroni's test: the worst corrected p of any family that holds the hypothesis."""
    families = [family for size in range(1, len(p) + 1) for family in combinations(range(len(p)), size)]
    worst = [max(len(family) * min(p[j] for j in family) for family in families if i in family) for i in range(len(p))]
    assert_allclose(millennia.holm(np.array(p)), np.minimum(worst, 1))


def test_the_simulated_gradient_is_recovered():
    changed, steady = (
        [pollen.run(SIMULATED.replace(seed=seed, flattening=percent)) for seed in range(6)] for percent in (50, 0)
    )
    assert np.mean([run.true_slope for run in changed]) == pytest.approx(0.015, rel=0.1)
    assert np.mean([run.slope for run in changed]) == pytest.approx(0.015, rel=0.35)
    assert abs(np.mean([run.slope for run in steady])) < 0.004
    assert changed[0].attrs["data_kind"] == "simulated"


VEGAN = """
suppressMessages(library(vegan))
taxa <- read.table("taxa.txt"); climate <- read.table("climate.txt")
model <- cca(taxa ~ V1 + V2 + V3, climate)
set.seed(1)
tests <- rbind(anova(model)[1, ], anova(model, by = "terms")[1:3, ], anova(model, by = "axis")[1:3, ])
for (row in list(model$tot.chi, vif.cca(model), spenvcor(model), tests[[2]], tests[[3]], tests[[4]]))
    cat(sprintf("%.12g", row), "\\n")
"""


def test_cca_matches_vegan(modern, rscript, tmp_path):
    part = modern.where(np.arange(len(modern)) % 8 == 0)
    climate = part.climate.to_numpy().copy()
    climate[:, 2] = np.random.default_rng(0).normal(size=len(part))  # so that not every p is the smallest possible
    np.savetxt(tmp_path / "taxa.txt", part.shares.toarray())
    np.savetxt(tmp_path / "climate.txt", climate)
    (tmp_path / "cca.R").write_text(VEGAN)
    printed = subprocess.run([rscript, "cca.R"], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    *exact, p = (np.array(line.split(), float) for line in printed.splitlines())
    ours = canonical_correspondence(part.shares, climate, 1999, 0)
    for mine, theirs in zip((ours.total, ours.inflation, ours.correlations, ours.inertia, ours.f), exact, strict=True):
        assert_allclose(mine, theirs, rtol=1e-8)
    assert p.max() > 0.05
    assert_allclose(ours.p, p, atol=0.06)
