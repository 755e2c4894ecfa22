import numpy as np
import pytest
import xarray as xr

from core.claims import CONSISTENT, NOT_REPRODUCED, NOT_TESTABLE, judge
from core.data.cmip6 import SCENARIOS, ArchiveRun
from core.errors import MissingData
from core.pattern_scaling import STUDY, Settings, claims, patterns, run
from dashboard.tabs.pattern_scaling import TAB

# By the paper's figure, in order: the verdict, and the answer of any stricter test.
EXPECTED = [
    ("under 0.1 K", NOT_TESTABLE, ""),
    ("largest in SSP1-1.9", NOT_TESTABLE, ""),
    ("around 20%", NOT_REPRODUCED, ""),
    ("over 80%", CONSISTENT, ""),
    ("similar", CONSISTENT, ""),
    ("almost 0.5 K", CONSISTENT, ""),
    ("around 0.2 K", NOT_REPRODUCED, ""),
    ("around 0.1 K", CONSISTENT, ""),
    ("less", CONSISTENT, ""),
    ("envelope first, furthest last", CONSISTENT, ""),
    ("most of the area", CONSISTENT, ""),
    ("less", CONSISTENT, "No"),
    ("more", NOT_REPRODUCED, ""),
    ("almost exactly zero", NOT_REPRODUCED, ""),
    ("around 2070", CONSISTENT, ""),
    ("several decades", NOT_TESTABLE, ""),
    ("few areas", NOT_REPRODUCED, ""),
    ("by over 0.5 K/K", NOT_TESTABLE, ""),
    ("typically under 0.2 K", NOT_TESTABLE, ""),
]


@pytest.mark.downloads
def test_each_verdict():
    rows = [judge(STUDY.name, claim) for claim in STUDY.claims]
    assert [(row["paper"], row["verdict"], (row["holds_up"] or "").split(":")[0]) for row in rows] == EXPECTED


def toy_run(model, experiment):
    """A fixed pattern, but for 0.3 K of alternating years in every cell, and a polar bulge in mid-century under
    SSP1-1.9. The pattern of aerosols is 1 K/K stronger at 45°N."""
    years = np.arange(2015, 2101) if experiment in SCENARIOS else np.arange(1850, 2021)
    time, lat, lon = np.linspace(0, 1, len(years))[:, None, None], np.arange(-75.0, 90, 30), np.arange(0.0, 360, 30)
    warming = (int(experiment[-2:]) / 20 if experiment in SCENARIOS else 1) * time
    aerosols = (experiment == "hist-aer") * (1 * (lat == 45) - (lat == -45))
    bulge = (experiment == "ssp119") * 0.3 * np.sin(np.pi * time) * np.sin(np.radians(lat))[:, None]
    weather = 0.3 * (-1.0) ** (years[:, None, None] + np.arange(len(lon)))
    tas = 15 + warming * (1 + aerosols)[:, None] + bulge + weather
    names = {"source_id": model, "experiment_id": experiment, "variant_label": "r1i1p1f1"}
    return xr.Dataset(
        {"tas": (("year", "lat", "lon"), tas, {"units": "degC"})}, {"year": years, "lat": lat, "lon": lon}, names
    )


def test_runs_of_the_archive_serve_every_view_and_judge_every_claim(tmp_path, monkeypatch):
    def keep(model, *experiments):
        for experiment in experiments:
            toy_run(model, experiment).to_netcdf(ArchiveRun("tas", model, experiment, "r1i1p1f1").path)

    monkeypatch.setenv("CLIMLENS_DATA", str(tmp_path))
    monkeypatch.setattr(claims, "FEWEST_MODELS", 1)
    (tmp_path / "cmip6").mkdir()
    keep("Other", "ssp126", "ssp585")  # which must not narrow the claims to these two
    row = judge(STUDY.name, STUDY.claims[1])
    assert row["verdict"] == NOT_TESTABLE and "'ssp119' is not in this data" in row["data"]

    keep("MRI-ESM2-0", *SCENARIOS, "hist-GHG", "hist-aer")
    rows = {claim.paper: judge(STUDY.name, claim) for claim in STUDY.claims}
    assert all(row["verdict"] != NOT_TESTABLE and "runs on disk stand in" in row["data"] for row in rows.values())
    assert rows["under 0.1 K"]["verdict"] == CONSISTENT and rows["under 0.1 K"]["holds_up"].startswith(
        "No: at most 0.30"
    )
    assert rows["largest in SSP1-1.9"]["verdict"] == CONSISTENT
    assert (rows["by over 0.5 K/K"]["ours"], rows["almost exactly zero"]["ours"]) == ("+1.00 K/K", "+1.00 K/K")

    settings = Settings(data="cmip6")
    for view in TAB.views:
        result = view.analysis(settings)
        assert view.draw(result, settings).figures and (result.data_kind == "real" or view.name == "idea")
    with pytest.raises(MissingData, match="--variable pr"):
        run(settings.replace(quantity="precipitation"))
    for experiment in ("ssp126", "ssp585"):
        rain = toy_run("Other", experiment).rename(tas="pr")
        rain.pr.attrs["units"] = "mm/day"
        rain.to_netcdf(ArchiveRun("pr", "Other", experiment, "r1i1p1f1").path)
    wetter = patterns(settings.replace(quantity="precipitation", precipitation_units="mm"))
    assert wetter.models == "Other" and float(wetter.land_slope) == pytest.approx(1, abs=0.01)
