"""Any path at any place."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import settings as trying
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import norm

from core.data.builtin import builtin_dataset
from core.data.downloads import fetch
from core.data.export import as_netcdf
from core.errors import ClimLensError
from core.files import File
from core.netcdf import read_netcdf
from core.pattern_scaling import STUDY, Emulator, Files, Settings, emulator, projection, run, warming_path
from core.pattern_scaling.data import examples
from core.pattern_scaling.data.path_tables import read_paths
from core.pattern_scaling.data.places import find_place
from core.pattern_scaling.methods.projection import Pathway, Responses, range_and_chance, split_by_source
from core.stats.smoothing import lowess_matrix

IPSL = Settings(data="ipsl", path="2020:1.5,2060:2.9,2100:4.4")
DOWNLOADED = pytest.mark.downloads
IAMC = "Model,Scenario,Region,Variable,Unit"


def table(text, name="paths.csv"):
    return File(name, text.encode())


def understood(text):
    found = read_paths(Settings(), Files(paths=table(text)))[0]
    return {p.name: len(p.paths) if p.probabilities is None else p.probabilities.tolist() for p in found}


def columns(*names):
    rows = (
        f"{year}," + ",".join(f"{1.1 + rise + at / 100:.2f}" for at in range(len(names)))
        for year, rise in ((2020, 0), (2050, 0.7), (2100, 1))
    )
    return "\n".join([",".join(["year", *names]), *rows])


@trying(max_examples=12)
@given(st.floats(0.1, 1), st.floats(0.5, 2), st.floats(0, 1), st.floats(0, 0.5), st.integers(1, 16))
def test_normal_sources_add_up_to_the_normal_range(path, slope, weather, error, models):
    percentiles = np.array([0.05, 0.5, 0.95])
    pathway = Pathway("", np.array([2100]), norm.ppf(percentiles, 3, path)[:, None], (), percentiles)
    same = Responses(*(np.full((models, 1), value) for value in (0.2, slope, weather, -np.inf)))
    total = norm(0.2 + 3 * slope, np.sqrt((slope * path) ** 2 + weather**2 + error**2))
    low, high, chance = range_and_chance(same, pathway, np.array([[error]]), total.ppf(0.7)).ravel()
    assert [low, high] == approx(total.ppf([0.05, 0.95]), abs=0.06 * total.std()) and chance == approx(30, abs=1.2)
    variances = split_by_source(same, pathway, np.array([[error]]))[1].ravel()
    assert variances == approx([(slope * path) ** 2, 0, weather**2, error**2], rel=0.01, abs=1e-9)


def test_the_drawn_path_gives_what_it_always_did():
    new, old = projection(IPSL), warming_path(IPSL)
    assert new.local_change.values == approx(old.local_warming.values, abs=1e-5)
    assert float(new.local_error) == approx(float(old.local_error))
    assert new.variance_share.sum("source").values == approx(100, abs=1e-3)
    assert (new.range_high.diff("source") >= 0).all() and (new.range_high[-1] == new.high[0, 0]).all()
    assert STUDY.migrated({"place": "51.5N 0.1W"}, 1)["resolution"] == "data"


def test_the_range_holds_the_years_of_a_member_that_it_never_saw():
    tas = builtin_dataset("ipsl").tas
    other = tas.sel(run="ssp585_r2").dropna("year") - tas.sel(run="historical_r1", year=slice(1850, 1900)).mean("year")
    warming = lowess_matrix(86, 50) @ other.weighted(np.cos(np.radians(other.lat))).mean(["lat", "lon"]).values
    cells = other[:, 2:-2:2, ::2].stack(place=["lat", "lon"])
    points = pd.DataFrame({"lat": cells.lat.values, "lon": cells.lon.values})
    settings = IPSL.replace(members=1, path=tuple(zip(other.year.values, warming, strict=True)))
    result = projection(settings, Files(points=points))
    alone = result.isel(pathway=0)
    half = np.sqrt(((alone.high - alone.low) / 2) ** 2 - (1.645 * alone.emulation_error) ** 2)  # the weather's part
    assert 0.85 < (abs(cells.values.T - alone.central) <= half).mean() < 0.95


def test_realisations_spread_as_the_weather_band_does():
    result = projection(IPSL.replace(realisations=400))
    inside = (result.realisations >= result.range_low.loc["weather"]) & (
        result.realisations <= result.range_high.loc["weather"]
    )
    assert float(inside.mean()) == approx(0.9, abs=0.015)
    assert (result.realisations[:3] == projection(IPSL).realisations).all()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["ssp126", "ssp245", "ssp585"], {"ssp126": 1, "ssp245": 1, "ssp585": 1}),
        ([f"run_{n}" for n in range(12)], {"paths": 12}),
        ([f"p{n}" for n in range(1, 21)], {"p": 20}),
        ([f"{s} member {n}" for s in ("low", "high") for n in range(10)], {"low": 10, "high": 10}),
        (["p05", "p50", "p95"], {"paths": [0.05, 0.5, 0.95]}),
        (["5%", "Mean", "95%"], {"paths": [0.05, 0.5, 0.95]}),
        (["0.17", "0.5", "0.83"], {"paths": [0.17, 0.5, 0.83]}),
        (["A 5th percentile", "A median", "B"], {"A": [0.05, 0.5], "B": 1}),
        ([f"{n}" for n in range(5, 100, 5)], {"paths": [n / 100 for n in range(5, 100, 5)]}),
    ],
)
def test_columns_are_scenarios_members_or_percentiles(names, expected):
    assert understood(columns(*names)) == expected


def test_iamc_rows_are_members_or_percentiles():
    def rows(extra, variable, labels):
        lines = [f"M,{s},World,{variable},K,{label},1.1,{2 + at}" for s in "AB" for at, label in enumerate(labels)]
        return "\n".join([f"{IAMC},{extra},2020,2100", *lines, "M,A,World,Emissions|CO2,Mt,0,40000,0"])

    assert understood(rows("run_id", "Surface Air Temperature Change", [1, 2, 3])) == {"A": 3, "B": 3}
    assert understood(rows("quantile", "Surface Temperature", [0.05, 0.5])) == dict.fromkeys("AB", approx([0.05, 0.5]))


def test_an_iamc_column_that_is_no_year_is_reported():
    text = f"{IAMC},2.02E+03,X2040,2060-01-01,2080,2090,2095,2100,about 2110\nM,A,World,Temperature,K,1.2,2,2,2,2,2,2,2"
    (pathway,), reading = read_paths(Settings(), Files(paths=table(text)))
    assert pathway.span == (2020, 2100) and "about 2110" in reading.left_out[0]


def test_percentiles_from_fair_and_magicc_come_back_as_they_were_given(samples):
    for path in (samples / "iamc").glob("*.csv"):
        result, rows = projection(IPSL, Files(paths=path)), pd.read_csv(path)
        rows = rows[(rows.Scenario == result.shown_pathway) & rows.Variable.str.contains(r"(?:^|\|)Surface Temp")]
        for name, percentile in (("global_low", "|5.0th"), ("global_warming", "|50.0th"), ("global_high", "|95.0th")):
            assert float(result[name][-1]) == approx(
                rows[rows.Variable.str.contains(percentile, regex=False)]["2100"].item()
            )


def test_baselines_are_converted_and_never_guessed():
    recent = Files(paths=table("year,T\n2020,0.3\n2050,1\n2100,2"))
    with pytest.raises(ClimLensError, match="State the years"):
        projection(IPSL, recent)
    assert projection(IPSL.replace(path_baseline="1995:2014"), recent).global_warming[-1] == approx(2.85)
    assert projection(IPSL.replace(path_baseline="1961:1990"), recent).global_warming[-1] == approx(2.36, abs=0.01)
    kelvin = Files(paths=table("year,T\n1850,287\n1900,287\n2020,288.2\n2100,290"))
    assert projection(IPSL, kelvin).global_warming[-1] == approx(3)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"paths": "year,T\n2020,1.2\n2050,\n2060,"}, "two years"),
        ({"paths": "year,T\n2040,288\n2050,289\n2100,290"}, "should be global warming"),
        (
            {"paths": f"{IAMC},2020,2030,2050,2100\nM,A,World,Emissions|CO2,Mt,4,3,2,0\nM,A,World,Forcing,W,2,3,3,3"},
            "no variables named",
        ),
        ({"paths": f"{IAMC},2020,2030,2050,2100\nM,A,World,Emissions|CO2,Mt,4,3,2,0"}, "warming in K is needed"),
        ({"points": "name,x,y\nA,1,2\nB,3,4"}, "column called lon"),
        ({"points": "name,lat,lon\nA,1,2\nB,,4"}, "line 3"),
    ],
)
def test_an_unusable_table_is_refused_with_its_cause(files, cause):
    with pytest.raises(ClimLensError, match=cause):
        projection(IPSL, Files(**{name: table(text) for name, text in files.items()}))


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("uk", "United Kingdom (GBR)"),
        ("DE", "Germany (DEU)"),
        ("cote d'ivoire", "Côte d'Ivoire (CIV)"),
        ("Turkey", "Türkiye (TUR)"),
        ("Madagascar", "Madagascar (MDG)"),
        ("SAU", "S. Australia (SAU)"),
        ("Saudi Arabia", "Saudi Arabia (SAU)"),
    ],
)
def test_a_country_by_name_or_code(text, title):
    assert find_place(text).title == title


def test_every_place_on_offer_can_be_found():
    for name, title in STUDY.options(IPSL, Files()).choices["place"].items():
        assert find_place(name).title == title


@DOWNLOADED
def test_the_finest_patterns_tell_london_from_northern_norway():
    london, north = (projection(Settings(place=place)) for place in ("51.5N 0.1W", "69N 30E"))
    assert north.final_local > 1.5 * london.final_local and "130 to 310 km" in london.notes
    assert "no time axis" in london.caveats and london.sizes["realisation"] == 0
    assert (london.variance_share.loc[["weather", "error"]] == 0).all()
    slopes = [
        read_netcdf(path).slope.sel(lat=69, lon=30, method="nearest").item()
        for name, path in fetch("peeps").items()
        if "ssp585" in name
    ]
    assert float(north.final_local) == approx(1.6 * np.mean(slopes), rel=0.08)


@DOWNLOADED
def test_all_countries_at_once_are_each_one_alone():
    result = projection(Settings(place="all-countries", pathway="SSP2-4.5"))
    assert result.sizes["place"] == 236 and result.central.notnull().all()
    for name in ("Nauru", "Russia"):
        alone = projection(Settings(place=name, pathway="ssp245"))
        xr.testing.assert_allclose(result.high.sel(place=alone.place), alone.high)
    # AR6 WG1, Table SPM.1: 2.7 (2.1 to 3.5) K in 2081-2100
    assert [float(result[f"global_{part}"].loc[2091]) for part in ("warming", "low", "high")] == approx(
        [2.7, 2.1, 3.5], abs=0.07
    )


def test_a_saved_emulator_projects_as_the_runs_do(tmp_path):
    (tmp_path / "saved.nc").write_bytes(as_netcdf(emulator(IPSL)))
    settings = Settings(path=IPSL.path, place="Brazil")
    saved, direct = (
        projection(settings, Files(emulator=tmp_path / "saved.nc")),
        projection(settings.replace(data="ipsl")),
    )
    for name in ("central", "high", "emulation_error", "level_map", "realisations"):
        assert saved[name].values == approx(direct[name].values, abs=2e-3)
    assert Emulator.load(tmp_path / "saved.nc").predict(2).values == approx(
        direct.level_map.sel(level=2).values, abs=1e-4
    )
    with pytest.raises(ClimLensError, match="only the projection"):
        run(Settings(), Files(emulator=tmp_path / "saved.nc"))


def test_an_emulator_from_python_serves_too():
    files = Files(emulator=File(*next(iter(examples.emulator().items()))))
    result = projection(Settings(place="49.5N 18E"), files)
    here = Emulator.load(read_netcdf(examples.emulator()["emulator.nc4"])).predict(1.6).sel(lat=49.5, lon=18)
    assert float(result.final_local) == approx(float(here), abs=1e-5) and "emulation error" in result.caveats


def test_paths_are_never_ignored_in_silence():
    files = Files(paths=table(columns("a")))
    assert "Only the projection" in run(IPSL, files).notes
    with pytest.raises(ClimLensError, match="Choose the projection"):
        warming_path(IPSL, files)


def test_without_a_historical_run_the_line_passes_through_zero():
    runs = [File(*item) for item in examples.runs().items() if "historical" not in item[0]]
    result = projection(Settings(path=IPSL.path), Files(runs=runs))
    assert (result.local_change / result.global_warming).std() < 1e-6 and "no historical run" in result.notes
    assert float(result.final_local) == approx(float(projection(IPSL).final_local), rel=0.1)
