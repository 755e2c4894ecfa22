"""The seasons that files state: read, shown, and used to choose and to average records."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import pseudoproxy as study
from core.data.seasons import season_name, stated_months
from core.files import File
from core.pseudoproxy import Files, Settings
from core.pseudoproxy.data import sources
from core.pseudoproxy.data.uploads import own_records

YEARS = pd.RangeIndex(1901, 2001, name="year")
TARGET = pd.Series(np.sin(YEARS), YEARS, name="temperature")


@pytest.mark.parametrize(
    ("north", "south", "spellings"),
    [
        ("Jun-Aug", "Jun-Aug", "JJA|jja|6 7 8|6,7,8|[6, 7, 8]|6-8|June−August|jun to aug|Summer_JJA|austral winter"),
        ("Jun-Aug", "Dec-Feb", "summer|Summer"),
        ("Nov-Feb", "Nov-Feb", "NDJF|-11 -12 1 2|11 12 13 14|3-month period>Nov-Feb"),
        ("Jan-Mar", "Jan-Mar", "winter (J-F-M)"),
        ("Jul Oct", "Jul Oct", "October, July|7 10"),
        ("annual", "annual", "Annual|Mean annual values|N/A (subannually resolved)|1 2 3 4 5 6 7 8 9 10 11 12"),
        ("", "", "|N/A|nd|ND|6/7/2008|Annual/winter|seasonal|0"),
    ],
)
def test_a_season_is_read_however_it_is_written_and_never_guessed(north, south, spellings):
    for text in spellings.split("|"):
        assert [season_name(stated_months(text, lat)) for lat in (50, -50)] == [north, south], text
    assert not stated_months("summer")


@given(st.sets(st.integers(1, 12)))
def test_the_name_of_a_season_reads_back(months):
    assert set(stated_months(season_name(tuple(sorted(months))))) == months


def noaa(season, rows, latitude=60):
    return File(
        "pine.txt",
        f"""# World Data Service for Paleoclimatology
# Archive: Tree
# Northernmost_Latitude: {latitude}
# Southernmost_Latitude: {latitude}
# Easternmost_Longitude: 20
# Westernmost_Longitude: 20
## year\tage,,,year CE,,,,,N
## width\tring width,wood,,mm,{season},tree,,,N
# Data:
""".encode()
        + rows.to_csv(sep="\t").encode(),
    )


def test_a_noaa_file_brings_its_place_archive_and_season():
    result = study.network(Settings(), Files(proxies=noaa("May-Aug", TARGET.rename("width")), target=TARGET))
    assert [result[name].item() for name in ("lat", "lon", "archive", "season")] == [60, 20, "Tree", "May-Aug"]
    assert "1 summer" in result.attrs["notes"]


@pytest.mark.parametrize(
    ("season", "side", "latitude", "mean"),
    [("JJA", "north", 60, 6), ("DJF", "north", 60, 0), ("summer", "south", -40, 12), ("JFM", "south", -40, 13)],
)
def test_a_monthly_record_is_averaged_over_its_season_in_the_year_that_holds_it(season, side, latitude, mean):
    index = pd.MultiIndex.from_product([range(1950, 1955), range(1, 13)], names=["year", "month"])
    months_since_1952 = pd.Series(np.arange(60.0) - 24, index, name="width")
    records = own_records(Settings(hemisphere=side), Files(proxies=noaa(season, months_since_1952, latitude)))
    assert records.value.sel(year=1952).item() == mean


def test_a_table_of_sites_states_seasons_by_which_records_are_chosen():
    names = pd.Index(["pine", "kauri", "ice", "reef", "mud"], name="name")
    proxies = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 5)), YEARS, list(names))
    seasons = ["JJA", "12 1 2", "DJF", "annual", "wet"]
    sites = pd.DataFrame({"lat": [60, -35, 70, 10, 0], "lon": 0, "Season": seasons}, names)
    files = Files(proxies=proxies, target=TARGET, sites=File("sites.csv", sites.to_csv().encode()))
    for season, kept in (("summer", "pine kauri"), ("winter", "ice"), ("annual", "reef"), ("any", " ".join(names))):
        result = study.network(Settings(season=season), files)
        assert result.site_name.values.tolist() == kept.split()
    assert "count as unstated: 'wet'" in result.attrs["notes"]


def test_real_lipd_files_bring_their_places_archives_and_seasons(samples):
    records = own_records(Settings(hemisphere="north"), Files(proxies=sorted((samples / "lipd").glob("*.lpd"))))
    assert records.season.values.tolist() == ["Jun-Aug", "Apr-Jul", "annual"]
    assert records.archive.values.tolist() == ["tree", "marine sediment", "coral"]
    np.testing.assert_allclose(records.lat, [68, 55.5, 27.85])


@pytest.mark.downloads
def test_pages2k_brings_the_seasons_that_its_notes_keep():
    seasons = np.concatenate([sources.pages2k(side).season for side in ("north", "south")])
    assert (seasons != "").sum() == 235 and {"annual", "Jul", "Sep-Apr"} < set(seasons)
