"""What a watcher is shown while the slow steps are computed."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from core import pollen
from core.files import Files
from core.pollen.analyses import drafts
from core.pollen.data import simulated
from core.pollen.methods import resampling
from core.pollen.methods.transfer import FitRecipe
from core.runtime.cache import SHARED
from core.runtime.jobs import Job, running
from dashboard.page.answers import Request, answer
from dashboard.tabs.pollen import TAB

VIEWS = {view.name: view for view in TAB.views}
TAXA, SITES, FOSSIL = pollen.example_data()
QUICK = pollen.Settings(variable="MTCO", method="wapls", synonyms=False, draws=50, permutations=99)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(autouse=True)
def small_sets_are_slow(monkeypatch):
    """A rough draft then affords 20 fits."""
    monkeypatch.setattr(drafts, "FIT_OVERHEAD", 40_000)


def own_files():
    ages, sites = np.tile([500, 1500, 6500, 6600], 4), np.repeat([0, 1, 2, 3], 4)
    cores = FOSSIL.iloc[:16].assign(age=ages, site=[f"Lake {at}" for at in sites], lon=sites, lat=45)
    return Files(training=TAXA[::4], climate=SITES[::4][["lon", "lat", "MTCO", "alpha"]], fossil=cores)


def watched(analysis, *given):
    shown = []
    with running(Job(on_preview=shown.append)):
        return shown, analysis(*given)


@pytest.mark.parametrize("scheme", [("leave-out", 300, 10), ("leave-one-out",), ("k-fold", 0, 0, 5)], ids=str)
@pytest.mark.parametrize("method", ["wapls", "mat"])
def test_a_sample_of_the_folds_has_the_predictions_of_all_of_them(method, scheme):
    training = simulated.modern_world(pollen.Settings(data="simulated")).where(np.arange(120))
    given = training, FitRecipe("MTCO", method, 1, 1.0, "none"), resampling.Scheme(*scheme)
    whole, part = resampling.predict_folds(*given), resampling.predict_folds(*given, 25)
    tested = part.withheld.values > 0
    assert tested.sum() == 25 == part.predicted.count()
    assert_allclose(part.predicted[:, tested], whole.predicted[:, tested])


@pytest.mark.parametrize("name", sorted(VIEWS.keys() - {"taxa", "training"}))
def test_the_first_run_on_a_training_set_is_drafted_and_the_second_is_not(name):
    view, files = VIEWS[name], own_files()
    shown, result = watched(view.analysis, QUICK, files)
    assert shown and "Provisional" not in result.notes
    for draft in shown:
        assert draft.caveats.startswith("Provisional: ") and "until cross-validation" in draft.caveats
        assert "nan" not in view.draw(draft, QUICK).finding.split()
    assert watched(view.analysis, QUICK.replace(age=1.5), files)[0] == []


def test_one_core_is_drawn_at_once_and_then_refined_to_the_unwatched_result():
    chosen = QUICK.replace(components=2, draws=100)
    (first, rough, closer), result = watched(pollen.one_core, chosen, own_files())
    xr.testing.assert_identical(result, pollen.one_core(chosen, own_files()))
    assert (first.MTCO == result.MTCO).all() and first.error.isnull().all() and "still being" in first.rmsep.withheld
    assert "from 20 of the 125 training samples; 20 of the 100 bootstrap draws" in rough.caveats
    assert "from 59 of the 125" in closer.caveats and closer.rmsep != result.rmsep
    assert closer.typical_error == pytest.approx(result.typical_error, rel=0.25)


def test_a_draft_of_validation_calls_no_untested_sample_a_failure():
    (rough, _), result = watched(pollen.validation, QUICK.replace(components=2, near=2000), own_files())
    assert rough.predicted.count() == 20 and "could not be predicted" not in rough.notes
    assert rough.local_samples == result.local_samples and np.isnan(rough.local_rmsep)


def test_what_is_on_disk_is_not_drafted():
    chosen = QUICK.replace(data="simulated", method="wa-classic", seed=404)
    assert watched(pollen.validation, chosen)[0]
    SHARED.clear()
    assert watched(pollen.validation, chosen)[0] == []


def test_controls_learn_what_the_run_found():
    published = []
    given = answer(Request(pollen.STUDY, VIEWS["core"], QUICK.replace(data="yours"), own_files()), published.append)
    assert "components" not in published[0].options.automatic
    assert given.options.automatic["components"] == given.run.result.attrs["components"]


def test_the_cores_are_asked_for_again_after_their_download(no_downloads):
    options = pollen.STUDY.options(pollen.Settings(), Files())
    assert options.incomplete and "site" not in options.choices
    assert not pollen.STUDY.options(pollen.Settings(data="simulated"), Files()).incomplete
