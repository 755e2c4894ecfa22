"""A CMIP6 millennium on disk, for which a run of the built-in millennium stands in."""

from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

from core import pseudoproxy as study
from core.claims import CONSISTENT, judge
from core.errors import ClimLensError, MissingData
from core.paths import download_folder
from core.pseudoproxy import STUDY, Settings
from core.pseudoproxy.data import simulated
from dashboard.tabs.pseudoproxy import TAB

pytestmark = pytest.mark.downloads
FEW = Settings(data="cmip6", members=2, experiments=("current",))


@pytest.fixture
def archive(tmp_path, monkeypatch):
    for folder in download_folder().iterdir():
        if folder.name != "cmip6":
            (tmp_path / folder.name).symlink_to(folder)
    monkeypatch.setenv("CLIMLENS_DATA", str(tmp_path))
    (tmp_path / "cmip6").mkdir()
    return tmp_path / "cmip6"


@pytest.fixture
def fetched(archive):
    made = simulated.built_in_millennium()
    coords = {
        "time": ("time", 360 * np.arange(1001) + 180, {"units": "days since 1000-01-01", "calendar": "360_day"}),
        "lat": ("lat", np.unique(made.lat), {"units": "degrees_north"}),
        "lon": ("lon", np.unique(made.lon), {"units": "degrees_east"}),
    }
    field = xr.Dataset(
        {"tas": (tuple(coords), 288 + made.sample(0, np.arange(400)).reshape(-1, 20, 20), {"units": "K"})}, coords
    )
    for experiment, years in (("past1000", slice(850)), ("historical", slice(850, None))):
        attrs = {"source_id": "TOY", "experiment_id": experiment, "variant_label": "r1i1p1f1", "license": "CC BY 4.0"}
        field.isel(time=years).assign_attrs(attrs).to_netcdf(archive / f"tas_TOY_{experiment}_r1i1p1f1.nc")


def test_without_runs_it_says_how_to_get_them(archive):
    with pytest.raises(MissingData, match="climlens data cmip6 --for pseudoproxy"):
        study.run(FEW)


def test_the_runs_are_joined_sampled_at_the_real_networks_shown_in_every_view_and_judged(fetched, one_trial):
    result, same = study.run(FEW), study.run(FEW.replace(data="simulated", network="real"))
    np.testing.assert_allclose(result.target, same.target, atol=0.005)
    assert result.attrs["data_kind"] == "real" and result.sizes["site"] == 95 and "real_median" in result
    own = FEW.replace(members=1, period=(1700, 2000))
    for view in TAB.views:
        if view.name in ("scaling", "maps", "field-skill"):
            with pytest.raises(ClimLensError, match="has one"):
                view.analysis(own)
        else:
            shown = view.analysis(chosen := own if view.name == "hemispheres" else own.replace(hemisphere="north"))
            assert shown.attrs["data_kind"] == "real"
            assert ("CMIP6 millennium" in view.draw(shown, chosen).finding) == (view.name not in ("proxies", "records"))
    assert study.volcanoes(FEW).true_cooling_north > 0.3
    claim = next(claim for claim in STUDY.claims if "CMIP6" in claim.text and "4a" in claim.text)
    row = judge("pseudoproxy", replace(claim, result=lambda: study.hemispheres(FEW), seeds=()))
    assert row["verdict"] == CONSISTENT and "CMIP6 TOY" in row["data"]
