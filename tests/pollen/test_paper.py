"""The paper's results, from its own data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from core import pollen
from core.claims import NOT_TESTABLE, REPRODUCED, judge
from core.pollen.claims import CLAIMS

downloads = pytest.mark.downloads


@downloads
def test_samples_and_headline_results():
    moisture, winter = pollen.run(pollen.Settings()), pollen.composite(pollen.Settings(variable="MTCO"))
    assert (moisture.samples, moisture.samples_kept, moisture.sites, moisture.baseline_sites) == (7384, 7214, 117, 89)
    assert moisture.binned_samples == 7090
    assert moisture.significant_ages == "9.5 to 3.5 ka"
    assert winter.composite.sel(millennium=11.5) == pytest.approx(-4.2, abs=0.05)
    assert moisture.attrs["data_kind"] == "real"


@downloads
@pytest.mark.parametrize("variable", ["MTCO", "alpha"])
@pytest.mark.parametrize(("against", "column"), [("longitude", "lon"), ("elevation", "elv_km")])
def test_table_4(answers, variable, against, column):
    theirs, ours = answers("composite_and_gradients"), pollen.run(pollen.Settings(variable=variable, against=against))
    assert ours.site_counts.values.tolist() == theirs.n_sites.tolist()
    assert_allclose(ours.composite, theirs[f"{variable}_mean"], atol=1e-6)
    for name, suffix in (("slopes", "slope"), ("p_values", "p"), ("zero_crossings", "x0")):
        assert_allclose(ours[name], theirs[f"{variable}_{column}_{suffix}"], rtol=1e-5)


@downloads
@pytest.mark.parametrize(
    ("variable", "skill", "components"),
    [("MTCO", (0.75, 4.70, 0.91), 4), ("MTWA", (0.57, 3.47, 0.71), 4), ("alpha", (0.68, 0.16, 0.78), 3)],
)
def test_table_2(answers, variable, skill, components):
    ours = pollen.validation(pollen.Settings(variable=variable))
    assert_allclose([ours.r2, ours.rmsep, ours.b1], skill, rtol=0, atol=0.005)
    assert ours.justified_components == components
    # A separate calculation, on the 1097 samples in a box around Iberia.
    assert ours.local_r2 == pytest.approx({"alpha": 0.39, "MTWA": 0.40, "MTCO": 0.30}[variable], abs=0.01)
    if variable != "MTWA":  # whose training values are deliberately not the authors'
        theirs = answers("cv_table_python").query("method == 'fxtwapls2' and variable == @variable")
        columns = {
            "r2": "R2",
            "average_bias": "avg_bias",
            "max_bias": "max_bias",
            "rmsep": "RMSEP",
            "b1_error": "b1_se",
        }
        for name, column in columns.items():
            assert_allclose(ours[f"{name}_by_components"], theirs[column], rtol=1e-4)
        assert_allclose(ours.rmsep_change, theirs.delta_RMSEP_pct, atol=1e-3)
        assert_allclose(ours.p, theirs.p, atol=0.05)


@downloads
def test_the_choices_that_matter():
    result = pollen.robustness(pollen.Settings())
    ages = result.significant_ages.to_series()
    assert ages["Current settings"] == ages["No dating filter"] == "9.5 to 3.5 ka"
    assert ages["Stricter dating filter"] == "3.5 ka"
    assert pollen.run(pollen.Settings(age_filter="sum")).samples == 2756
    assert result.corrected_millennia == 0
    assert (result.p_values.sel(choice="Worst site left out") >= result.p_values[0])[1:].all()


@downloads
def test_numbers_are_labelled_with_what_they_come_from():
    result = pollen.ordination(pollen.Settings())
    assert result.largest_inflation == result.inflation.sel(samples="fossil").max()
    assert (result.largest_inflation.place, result.largest_inflation.years) == ("Iberia", "12 to 0 ka")
    assert pollen.significance(pollen.Settings(method="wa-classic", permutations=99)).p.place == "Charco da Candieira"


@downloads
def test_undifferentiated_pine():
    dropped, kept = (pollen.run(pollen.Settings(variable="MTCO", keep_pinus=keep)) for keep in (False, True))
    assert dropped.large_loss.sum() == 608
    assert pollen.taxa(pollen.Settings()).unmatched_taxa == 31
    shift = np.abs(kept.MTCO - dropped.MTCO).values
    assert np.median(shift[shift > 1e-9]) == pytest.approx(1.0, abs=0.05)


# A part of each claim's text -> whether it passes a stricter test. Every one of these is reproduced.
HOLDS_UP = {
    "Fossil samples after": None,
    "The range of MTWA": None,
    "cross-validation of MTCO": "No",
    "cross-validation of MTWA": "Yes",
    "cross-validation of alpha": "Yes",
    "compresses MTCO": None,
    "compresses MTWA": None,
    "not collinear": None,
    "Winters at 11.5 ka": "No",
    "After 2.5 ka": None,
    "Summers show no trend": None,
    "alpha with longitude": "No",
    "alpha with elevation": "No",
    "MTWA with longitude": "No",
    "MTWA with elevation": "No",
    "MTCO with longitude": None,
    "both high and low sites": "No",
    "fxTWA-PLS1 also": "Yes",
}


@downloads
@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.text[:60])
def test_each_verdict(claim, monkeypatch):
    if "compresses" in claim.text:  # components beyond those in use change nothing here, and double the time
        monkeypatch.setattr("core.pollen.methods.transfer.TABLED_COMPONENTS", 1)
    row = judge("pollen", claim)
    if "climate models" in claim.text:
        assert (row["verdict"], row["ours"]) == (NOT_TESTABLE, None)
        return
    (holds_up,) = (answer for part, answer in HOLDS_UP.items() if part in claim.text)
    assert (row["verdict"], row["holds_up"] and row["holds_up"].split(":")[0]) == (REPRODUCED, holds_up)
    assert (row["kind"] == "input") == claim.text.startswith(("Fossil samples", "The range"))


def test_no_claim_is_reproduced_without_the_data(no_downloads):
    assert {judge("pollen", claim)["verdict"] for claim in CLAIMS} == {NOT_TESTABLE}
