"""A temperature series alone: joined to the catalogue, by season, and for a hemisphere."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.attribution_worlds import errors_in_worlds
from core.attribution import STUDY, Files, Settings, run, warming
from core.attribution.data import sources
from core.attribution.data.seasons import read_season
from core.data.downloads import fetch
from core.errors import SettingError
from dashboard.tabs.attribution import TAB
from tests.attribution.tables import table, upload

QUICK = Settings(members=1, hidden=1)
downloads = pytest.mark.downloads


def station(noise, first=1961):
    """0.5 K for each W m-2 of human forcing."""
    human = sources.forcing("igcc").anth.loc[first:2020]
    return (9 + 0.5 * human + noise * np.random.default_rng(0).normal(size=len(human))).rename("Uppsala").to_frame()


def monthly(months=range(1, 13)):
    """Each value is its own decimal date, so that a mean tells which months went into it."""
    dates = [(year, month) for year in range(1950, 1990) for month in months]
    index = pd.Index([f"{year}-{month:02}" for year, month in dates], name="date")
    return pd.DataFrame({"T": [year + (month - 0.5) / 12 for year, month in dates]}, index)


@downloads
@pytest.mark.parametrize("changes", [{}, {"forcing": "igcc"}, {"inputs": "Anth,solar,volcanic"}])
def test_a_publishers_file_alone_gives_what_its_record_gives(changes):
    own = warming(QUICK.replace(**changes), Files(table=list(fetch("gistemp").values())))
    catalogued = warming(QUICK.replace(record="gistemp", forcing="igcc"))
    np.testing.assert_allclose(own.approach_best, catalogued.approach_best[:3], atol=1e-3)
    assert (own.data_kind, own.baseline) == ("yours", "1880–1900")
    assert "anth, solar, volcanic (IGCC forcing)" in own.notes


@downloads
def test_own_inputs_mix_with_the_catalogues_and_win_where_names_meet():
    frame = station(0.1).assign(nao=np.cos(np.arange(60)), Solar=np.sin(np.arange(60)))
    chosen = QUICK.replace(data="yours", forcing="ar6", target="Uppsala", inputs="anth,solar,soi,nao")
    inputs = run(chosen, upload(frame)).inputs.to_pandas().T
    expected = pd.concat([sources.forcing("ar6").anth, frame.Solar, sources.index("soi"), frame.nao], axis=1)
    np.testing.assert_allclose(inputs, expected.loc[1961:2019])
    options, (reading,) = STUDY.options(chosen, upload(frame)), STUDY.readings(chosen, upload(frame))
    assert list(options.choices["target"]) == list(frame) and options.bounds["period"] == (1961, 2019)
    assert "Inputs from the catalogue, with IPCC AR6 forcing: anth, soi" in reading.facts
    assert reading.left_out[0].startswith("2020")


def test_a_table_with_inputs_of_its_own_is_not_joined_unasked(no_downloads):
    stored = STUDY.migrated({"data": "yours", "forcing": "rcp", "members": 1}, 1)
    for chosen in (QUICK, Settings(**stored)):
        assert run(chosen, upload(table(first=1951))).input.values.tolist() == ["co2", "TSI"]
    shadowing = table(first=1951).set_axis(["T", "anth", "solar"], axis=1)
    assert "not used" in run(QUICK.replace(forcing="igcc", inputs="anth,solar"), upload(shadowing)).caveats


@downloads
@pytest.mark.parametrize("view", [*TAB.views_of("run"), *TAB.views_of("warming")], ids=lambda view: view.name)
def test_the_answer_has_its_interval_and_says_when_noise_hides_the_cause(view):
    human = sources.forcing("igcc").anth
    truth = 0.5 * (human.loc[2011:2020].mean() - human[1961])
    for noise, hidden in ((0.3, False), (5, True)):
        result = view.analysis(QUICK, upload(station(noise)))
        assert result.low < truth < result.high and result.linear_low < truth < result.linear_high
        assert ("includes zero" in result.caveats) == hidden
        assert "90% interval" in view.draw(result, QUICK).finding
    assert "too few for an interval" in run(QUICK, upload(station(0.3, first=1996))).caveats


@pytest.mark.parametrize("changes", [{"noise": 0.7}, {"noise": 0.7, "years": "1952:2011"}])
def test_the_interval_holds_with_a_stations_noise_and_with_60_years(changes):
    """Of 12 worlds a 90% interval misses more than 4 once in 230 tries."""
    found = errors_in_worlds(range(4000, 4012), members=1, **changes)
    for (_, approach), rows in found.groupby(["period", "approach"]):
        assert rows.covered.sum() >= 8
        assert "paper" in approach or rows.width.mean() < 3 * 3.29 * rows.error.std()


@pytest.mark.parametrize(
    ("season", "months", "first", "middle"),
    [("DJF", range(1, 13), 1951, 0.5), ("jun-aug", (6, 7, 8), 1950, 6.5), ("Nov-Mar", range(1, 13), 1951, 0.5)],
)
def test_a_season_averages_its_months_and_a_winter_belongs_to_its_january(season, months, first, middle):
    yearly = table(first=1940)[["co2", "TSI"]]
    result = run(QUICK.replace(season=season), upload(monthly(months), yearly))
    assert result.year.values[[0, -1]].tolist() == [first, 1989]
    np.testing.assert_allclose(result.observed, result.year + middle / 12, atol=1e-9, rtol=0)
    np.testing.assert_allclose(result.inputs.T, yearly.loc[first:1989])
    assert read_season(season).name in result.attributed.long_name


@given(first=st.integers(1, 12), last=st.integers(1, 12))
def test_every_run_of_months_is_read_back_from_its_name(first, last):
    season = read_season(f"{first}-{last}")
    assert season.first_month + season.months - 1 == last and season.first_month % 12 == first % 12
    assert read_season(season.name) == read_season(season.name.upper()) == season


@pytest.mark.parametrize("text", ["winter", "", "J", "Jan,Mar", "13", "Jan-Foo", "JFMAMJJASONDJ", "1-2-3"])
def test_what_is_no_run_of_months_is_refused(text):
    with pytest.raises(SettingError, match="Write it as DJF"):
        Settings(season=text)


def test_a_season_is_never_passed_over():
    for chosen, files in ((QUICK, upload(table())), (QUICK, Files()), (QUICK.replace(data="simulated"), Files())):
        with pytest.raises(SettingError, match="'season'"):
            run(chosen.replace(season="JJA"), files)


@downloads
@pytest.mark.parametrize(("record", "part"), [("gistemp-north", "NH"), ("gistemp-south", "SH")])
def test_a_hemispheres_winter_is_the_publishers_own(record, part):
    result = warming(QUICK.replace(record=record, season="DJF", forcing="igcc"))
    path = fetch("gistemp-hemispheres")[f"{part}.Ts+dSST.csv"]
    published = pd.read_csv(path, skiprows=1, index_col="Year", na_values="***").DJF.loc[1881:2024]
    np.testing.assert_allclose(result.observed, published - published.loc[1961:1990].mean(), atol=0.011)
    assert not result.approach_published.any()  # those are for the globe
    assert result.attributed.long_name.endswith("ern Hemisphere (DJF), 2015–2024, against 1881–1900")
