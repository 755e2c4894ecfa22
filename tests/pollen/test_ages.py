"""Age models as their programs write them, and their uncertainty through time."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from core import pollen
from core.errors import ClimLensError
from core.files import File, Files
from core.pollen.methods import chronology
from dashboard.tabs.pollen.samples import draw_core

TAXA, SITES, FOSSIL = pollen.example_data()
DEPTHS = np.arange(20) * 5.0 + 2
CORE = FOSSIL.iloc[:20].set_axis(pd.Index(DEPTHS, name="depth"))
SETTINGS = pollen.Settings(
    variable="MTCO", method="wa-classic", scheme="k-fold", draws=50, synonyms=False, permutations=99
)
AT = np.arange(0, 101, 10)
BEST = 100 + 40 * AT
SIGMA = 50  # years, at every depth
BACON = pd.DataFrame({"depth": AT, "min": BEST - 98, "max": BEST + 98, "median": BEST, "mean": BEST + 7})
DRAWS = pd.DataFrame(BEST[:, None] + SIGMA * norm.ppf((np.arange(200) + 0.5) / 200), pd.Index(AT, name="depth"))


def files(ages, fossil=CORE, name="ages.txt"):
    text = ages if isinstance(ages, str) else ages.to_csv(sep="\t", index=False)
    return Files(training=TAXA[::4], climate=SITES[["MTCO"]], fossil=fossil, ages=File(name, text.encode()))


SAME_MODEL = {
    "Bacon": BACON,
    "from the bottom up": BACON[::-1],
    "clam": BACON.set_axis(["depth", "min95%", "max95%", "best", "accrate"], axis=1),
    "clam, through R": BACON.set_axis(["depth", "min.95", "max.95", "best", "acc.rate"], axis=1).to_csv(),
    "68% ranges": pd.DataFrame({"Depth": AT, "min68%": BEST - 49.7, "max68%": BEST + 49.7, "best": BEST}),
    "quantiles": pd.DataFrame({"Depth": AT, "q5": BEST - 82.2, "Age": BEST, "q95": BEST + 82.2}),
    "ka": pd.DataFrame({"depth": AT, "Age (ka)": BEST, "Age max": BEST + 98, "Age min": BEST - 98})
    / [1, 1e3, 1e3, 1e3],
    "years CE": pd.DataFrame({"depth": AT, "Year CE": 1950 - BEST, "from": 1852 - BEST, "to": 2048 - BEST}),
    "an ensemble": DRAWS.add_prefix("V").to_csv(),
    "an ensemble with R's row numbers": DRAWS.add_prefix("age_").reset_index().to_csv(),
    "an ensemble with no headings": DRAWS.to_csv(header=False),
    "close depths with an error": pd.DataFrame({"depth": range(101), "age": 100 + 40 * np.arange(101), "2 sigma": 100}),
}


@pytest.mark.parametrize("table", SAME_MODEL.values(), ids=SAME_MODEL)
def test_the_same_model_written_otherwise(table):
    result = pollen.one_core(SETTINGS, files(table))
    assert_allclose(result.age, 100 + 40 * DEPTHS, atol=1e-6)
    assert_allclose([result.age - result.age_young, result.age_old - result.age], 1.645 * SIGMA, rtol=0.02)
    assert result.sample_axis == "age"


def test_dated_depths_are_interpolated_with_independent_errors_and_never_extrapolated():
    result = pollen.one_core(SETTINGS, files("depth,cal BP,error\n7,500,40\n47,2500,30\n87,3000,20\n"))
    assert_allclose(result.age[[0, 1, 5, 13, 18]], [np.nan, 500, 1500, 2750, np.nan])
    sigma = (result.age_old - result.age_young) / 3.29
    assert_allclose(sigma[[1, 5]], [40, np.hypot(40, 30) / 2], rtol=0.08)
    assert result.sample_axis == "depth" and "3 samples outside its age model" in result.notes
    assert any("timed_median" in figure.variables for figure in draw_core(result, SETTINGS).figures)
    assert "age_young" not in pollen.one_core(SETTINGS, files("depth,age\n0,0\n100,4000\n"))


def test_depths_are_converted_and_models_find_their_cores():
    in_metres = CORE.set_axis(pd.Index(DEPTHS / 100, name="Depth (m)"))
    result = pollen.run(SETTINGS, files(BACON.rename(columns={"depth": "depth_cm"}), in_metres))
    assert_allclose(result.age, 100 + 40 * DEPTHS)
    assert result.depth.units == "m"
    two = pd.concat([CORE.assign(core="Lake 1", age=500), CORE.assign(core="Lake 12", age=500)])
    for given in (
        files(BACON, two, "Lake12_21_ages.txt"),
        files(BACON.assign(Core=["lake 12", *["LAKE 12"] * 10]), two),
    ):
        assert_allclose(pollen.run(SETTINGS, given).age, np.r_[np.full(20, 500), 100 + 40 * DEPTHS])
    with pytest.raises(ClimLensError, match="say which core"):
        pollen.STUDY.readings(SETTINGS, files(BACON, two))


@pytest.mark.parametrize(
    ("table", "fossil", "message"),
    [
        ("labID,age,error,depth\nA,500,30,0\nB,3000,40,100\n", CORE, "whether they are calibrated"),
        ("depth,14C age,error\n0,500,30\n100,3000,40\n", CORE, "uncalibrated"),
        ("depth,age\n0,500\n50,400\n100,3000\n", CORE, "line 3, column 'age': '400' is younger"),
        ("depth,age\n0,500\n0,600\n100,3000\n", CORE, "given twice"),
        ("depth,age\n0,500\n", CORE, "two depths"),
        ("depth,age\n0,0.5\n100,4\n", CORE, "thousands of years"),
        ("depth,age\n200,500\n300,900\n", CORE, "no sample can be dated"),
        ("top,age\n0,500\n100,900\n", CORE, "needs a column of depths"),
        (BACON.drop(columns="max"), CORE, "one end of a range"),
        (BACON.assign(min=80, max=90), CORE, "is not between"),
        (BACON.assign(core="Elsewhere"), CORE, "'Elsewhere' is not one core"),
        ((1950 - DRAWS).add_prefix("V").to_csv(), CORE, "do not rise with depth"),
        (BACON, CORE.set_axis(pd.Index(DEPTHS / 100, name="depth")), "different units"),
        (BACON, CORE.reset_index(drop=True), "has no depths"),
    ],
)
def test_a_model_that_cannot_be_used_says_why(table, fossil, message):
    with pytest.raises(ClimLensError, match=message):
        pollen.run(SETTINGS, files(table, fossil))


def test_on_a_steady_trend_the_errors_of_age_and_of_climate_add_in_quadrature():
    ages = np.arange(0, 5001, 100.0)
    model = chronology.from_ranges(ages, ages, ages - 196, ages + 196, 0.95)
    times, by_age, whole = chronology.through_time(model, 0.03 * ages, np.full(len(ages), 4.0), 0)
    inside = slice(20, -20)
    assert_allclose(by_age[1, inside], 0.03 * times[inside], atol=0.01)
    assert_allclose((by_age[2] - by_age[0])[inside], 3.29 * 3, rtol=0.01)
    assert_allclose((whole[2] - whole[0])[inside], 3.29 * 5, rtol=0.06)


def test_a_suggested_match_changes_nothing_until_it_is_accepted():
    def given(name):
        return Files(
            training=TAXA[::4].rename(columns={"Taxon 02": "Quercus"}),
            climate=SITES[["MTCO"]],
            fossil=(CORE + 1).rename(columns={"Taxon 02": name}),
        )

    misspelt, own = given("Quercis"), SETTINGS.replace(data="yours")
    assert pollen.STUDY.options(own, misspelt).choices["accept_matches"] == {"Quercis": "Quercis as Quercus"}
    row = pollen.taxa(own, misspelt).sel(fossil_taxon="Quercis")
    assert (row.training_taxon, row.suggestion) == ("", "Quercus")
    accepted = own.replace(accept_matches="quercis")
    assert_allclose(pollen.run(accepted, misspelt).MTCO, pollen.run(own, given("Quercus")).MTCO)
    with pytest.raises(ClimLensError, match="no match is suggested for Zea"):
        pollen.run(own.replace(accept_matches="Zea"), misspelt)
