"""What the tab says, and what its maps do when clicked."""

import numpy as np
import pytest

from core import pseudoproxy as study
from core.files import File
from core.pseudoproxy import STUDY, Files, Settings
from dashboard.plots.maps import projection
from dashboard.tabs.pseudoproxy import TAB

VIEWS = {view.name: view for view in TAB.views}
SMALL = Settings(data="simulated", period=(1600, 2000), members=2, experiments=("current", "no-noise"))


def sheet(view, settings, files=None):
    return VIEWS[view].draw(VIEWS[view].analysis(settings, files or Files()), settings)


def examples(*names):
    return Files(
        **{slot.name: File(*next(iter(slot.example().items()))) for slot in STUDY.inputs if slot.name in names}
    )


def test_a_click_on_a_star_adds_that_site_however_near_another_lies(one_trial):
    own = SMALL.replace(period=(1850, 2000), hemisphere="south")
    result = study.next_site(own)
    lon, lat = result.best_lon_south.item(), result.best_lat_south.item()
    result.lon[0], result.lat[0] = lon + 0.5, lat
    click = VIEWS["next-site"].draw(result, own).figures[0].on_click
    changes = click(*projection(None).forward(lon + 0.5, lat))
    assert list(changes) == ["added"]
    np.testing.assert_allclose(changes["added"], [(lat, lon)], atol=0.01)


@pytest.mark.parametrize("view", ["compare", "skill", "volcanoes", "scaling", "budget", "curves"])
def test_a_finding_on_simulated_numbers_says_so_beside_own_proxies(view):
    own = SMALL.replace(data="yours", members=1, experiments=("current",), period=(1700, 2000))
    assert "simulated millennium at your sites" in sheet(view, own, examples("proxies", "target", "sites")).finding


@pytest.mark.parametrize("view", [view.name for view in TAB.views if "experiments" in view.controls])
def test_assimilation_stands_in_every_view_that_compares_methods(view):
    own = SMALL.replace(experiments=("da", "cps"), period=(1700, 2000))
    assert "in the experiment Assimilation" in sheet(view, own).finding


def test_a_click_on_the_map_of_skill_adds_a_site_and_the_year_can_be_played():
    own = SMALL.replace(hemisphere="north", period=(1850, 2000))
    changes = sheet("field-skill", own).figures[0].on_click(*projection(None).forward(-144, 13.5))
    assert changes == {"added": ((13.5, -144),)}
    assert TAB.player == "map_year" and TAB.player in VIEWS["maps"].controls


def test_no_control_of_a_model_is_offered_for_real_proxies():
    def offered(view, settings, files):
        unused = STUDY.options(settings, files).unused.get(VIEWS[view].analysis.__name__, ())
        return {name for name, _ in settings if TAB.uses(VIEWS[view], settings, name) and name not in unused}

    of_a_model = {"noise", "snr", "redness", "draws", "proxy_models", "network", "site_count", "simulation", "added"}
    own, records, placed = Settings(data="yours"), examples("proxies", "target"), examples("proxies", "target", "sites")
    assert not of_a_model & offered("reconstruction", Settings(data="real", noise="target", random_sites=True), Files())
    assert not of_a_model & (offered("reconstruction", own, placed) | offered("skill", own, records))
    assert "snr" in offered("skill", own, placed) & offered("reconstruction", own, examples("sites"))


def test_the_first_view_leads_with_scores_against_the_truth_and_gives_the_bands_coverage():
    shown, result = sheet("reconstruction", SMALL), study.run(SMALL)
    assert shown.numbers == ["truth_decadal_re_north", "truth_decadal_re_south", "coverage_north", "coverage_south"]
    assert f"holds {result.smooth_coverage_north.item():.0f}% of the truth" in shown.figures[0].caption
    assert shown.figures[1].aspect and shown.figures[1].width == "half"


def test_skill_sets_the_loss_of_perfect_proxies_beside_the_papers():
    lost = study.skill(SMALL.replace(experiments=("no-noise",))).amplitude_loss_south.item()
    captions = {figure.title: figure.caption for figure in sheet("skill", SMALL).figures}
    assert f"lose {lost:.0f}% here, and 31% in the paper" in captions["Amplitude, south"]
    assert "redder noise raises" in captions["The paper's RE, north"]
