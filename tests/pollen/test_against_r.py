"""Against fxTWAPLS 0.1.3, palinsol 0.97 and the authors' published reconstructions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from core import pollen
from core.data.builtin import builtin_table
from core.pollen.analyses.experiment import PAPER_BIN_WIDTHS, Experiment
from core.pollen.data import sources
from core.pollen.methods import resampling
from core.pollen.methods.climate import insolation
from core.pollen.methods.transfer import USUAL_FREQUENCY, FitRecipe, fit, sampling_frequency

pytestmark = pytest.mark.downloads
COMPONENTS = [f"comp{number}" for number in range(1, 6)]
RECIPES = [
    FitRecipe(variable, method, 5, width, USUAL_FREQUENCY[method])
    for method in ("wapls", "twapls", "fxtwapls1", "fxtwapls2")
    for variable, width in PAPER_BIN_WIDTHS.items()
]
every_recipe = pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: f"{recipe.method}-{recipe.variable}")


def rows_for(table, recipe):
    chosen = table[(table.method == recipe.method) & (table.variable == recipe.variable)]
    assert len(chosen)
    return chosen


def fossil_rows(source_rows):
    fossil = Experiment(pollen.Settings(), pollen.Files()).fossil
    return fossil, np.searchsorted(fossil["sample"].astype(int) - 1, source_rows)


@every_recipe
def test_fitted_and_fossil_values(answers, smpds_as_in_r, recipe):
    model = fit(smpds_as_in_r, recipe)
    fitted, past = rows_for(answers("fitted"), recipe), rows_for(answers("fossil_predictions"), recipe)
    assert_allclose(model.predict(smpds_as_in_r)[:, fitted.row].T, fitted[COMPONENTS], rtol=0, atol=1e-6)
    assert_allclose(model.predict(*fossil_rows(past.source_row)).T, past[COMPONENTS], rtol=0, atol=1e-6)


@every_recipe
def test_optima_and_tolerances(answers, smpds_as_in_r, recipe):
    model, taxa = fit(smpds_as_in_r, recipe), rows_for(answers("taxa"), recipe)
    assert_allclose(model.optima.T, taxa.loc[:, "u1":"u5"], rtol=0, atol=1e-6)
    if recipe.method != "wapls":
        assert_allclose(model.tolerances.T, taxa.loc[:, "t1":"t5"], rtol=0, atol=1e-6)


@every_recipe
def test_leave_out_folds(answers, smpds_as_in_r, recipe):
    sites = rows_for(answers("cv_sites"), recipe)
    rows = sites.row.to_numpy()
    withheld = resampling.withheld_rows(smpds_as_in_r, recipe.variable, resampling.Scheme("leave-out", 50, 2), rows)
    assert list(map(len, withheld)) == sites.n_left_out.tolist()
    ours = [resampling.predict_withheld(smpds_as_in_r, recipe, withheld[at], rows[[at]]) for at in range(len(rows))]
    assert_allclose(np.hstack(ours).T, sites[COMPONENTS], rtol=0, atol=1e-6)


@pytest.mark.parametrize("variable", PAPER_BIN_WIDTHS)
def test_sampling_frequencies(answers, smpds_as_in_r, variable):
    theirs = answers("fx").query("variable == @variable")
    for estimate, column in (("histogram", "fx_hist"), ("spline", "fx_pspline")):
        recipe = FitRecipe(variable, "fxtwapls2", 1, PAPER_BIN_WIDTHS[variable], estimate)
        assert_allclose(sampling_frequency(smpds_as_in_r.observed(variable), recipe)[theirs.row], theirs[column], 1e-6)


def test_bootstrap_arithmetic(answers):
    training, recipe = sources.smpds(), FitRecipe("MTCO", "fxtwapls2", 4, 0.02, "spline")
    theirs = answers("bootstrap_sse")
    fossil, rows = fossil_rows(theirs.source_row)
    draws = [np.repeat(np.arange(len(training)), times) for times in answers("bootstrap_counts").to_numpy().T]
    moments = sum(resampling.moments_of(resampling.refitter(training, recipe, fossil)(drawn)) for drawn in draws)
    assert_allclose(resampling.spread_from(moments)[rows], theirs.sse_MTCO, rtol=0, atol=1e-6)


def test_bootstrap_errors_are_the_size_of_the_authors(answers):
    experiment = Experiment(pollen.Settings(variable="MTCO"), pollen.Files())
    ours = resampling.bootstrap(experiment.training, experiment.recipe, experiment.fossil, 150, 0)
    # A standard deviation from 150 draws is good to about 6%.
    assert np.nanmedian(ours) == pytest.approx(answers("authors_Iberian_sse_core_sig").sse_Tmin.median(), rel=0.15)


@pytest.mark.parametrize(("variable", "column"), [("MTCO", "Tmin"), ("alpha", "alpha")])
def test_every_published_reconstruction(answers, variable, column):
    theirs = answers("authors_Iberian_core_sig", encoding="latin-1")[column]
    ours = pollen.run(pollen.Settings(variable=variable))[variable]
    assert_allclose(np.sort(ours), np.sort(theirs), rtol=0, atol=1e-6)  # their rows are in another order


def test_warmest_month_differs_from_the_authors_only_by_their_root_tolerance(answers):
    training = sources.smpds()
    gap, coldest = np.abs(training.observed("MTWA") - answers("mtwa_r").MTWA), training.observed("MTCO")
    assert gap[coldest >= 0].max() < 1e-9
    assert gap[coldest < -2].max() < 0.02


def test_insolation(answers):
    theirs = answers("insolation")
    for season in ("summer", "winter"):
        assert_allclose(
            insolation(builtin_table("orbit"), season, theirs.lat.to_numpy(), theirs.age_bp.to_numpy()),
            theirs[season],
            atol=0.05,
        )
