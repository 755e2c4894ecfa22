from functools import cache

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pytest import approx

from core.data.downloads import fetch
from core.errors import ClimLensError
from core.netcdf import read_netcdf
from core.pattern_scaling import Emulator, Files, Settings, local, patterns, peaks, projection, run

RAIN = Settings(quantity="precipitation", place="45N 0E")
TIME = xr.DataArray(pd.date_range("2015-01-15", periods=86 * 12, freq=pd.DateOffset(months=1)), dims="time")
LAT = xr.DataArray([-75.0, -45, -15, 15, 45, 75], dims="lat", attrs={"units": "degrees_north"})
LON = xr.DataArray(np.arange(0.0, 360, 60), dims="lon", attrs={"units": "degrees_east"})
DOWNLOADED = pytest.mark.downloads


@cache
def world(drying=0.1, model="Toy", step=1):
    """Monthly runs. Summer warms twice as fast as the year. Rain, 2 mm a day but 0.1 at 15N, falls by `drying` of its
    first value for each kelvin of the low scenario, and half as fast in the high one.

    A `step` of 12 keeps one value a year.
    """
    runs = {}
    for scenario, rate, share in (("ssp126", 0.01, drying), ("ssp585", 0.05, drying / 2)):
        warming = (rate * (TIME.dt.year - 2015)).broadcast_like(LAT).broadcast_like(LON).transpose("time", "lat", "lon")
        weight = (TIME.dt.season == "JJA") * 1.0 - (TIME.dt.season == "MAM")  # both are 92 days long
        fields = {
            "tas": (280 + warming * (1 + weight)).assign_attrs(units="K"),
            "pr": (xr.where(LAT == 15, 0.1, 2) * (1 - share * warming) / 86_400).assign_attrs(units="kg m-2 s-1"),
        }
        for name, field in fields.items():
            labelled = field.transpose("time", "lat", "lon").assign_coords(time=TIME, lat=LAT, lon=LON)[::step]
            runs[f"{name}_{model}_{scenario}"] = labelled.to_dataset(name=name).assign_attrs(
                source_id=model, experiment_id=scenario
            )
    return runs


@pytest.fixture(scope="module")
def files():
    return Files(runs=world())


@pytest.mark.parametrize(("season", "slope", "first"), [("JJA", 2, 2015), ("MAM", 0, 2015), ("DJF", 1, 2016)])
def test_a_season_is_scaled_by_annual_warming(files, season, slope, first):
    result = local(Settings(season=season, place="45N 0E"), files)
    assert float(result.target_slope) == approx(slope, abs=1e-3) and result.year[0] == first
    assert f"{season} {first}–2100" in result.local_error.long_name
    assert Emulator(season=season).fit(world()["tas_Toy_ssp585"].tas).slope.values == approx(slope, abs=1e-3)


def test_rain_in_percent_and_in_millimetres(files):
    percent, mm = (local(RAIN.replace(baseline=1, precipitation_units=units), files) for units in ("percent", "mm"))
    assert [float(percent.predictor_slope), float(percent.target_slope)] == approx([-10, -5], abs=1e-2)
    assert [float(mm.predictor_slope), float(mm.target_slope)] == approx([-0.2, -0.1], abs=1e-3)
    errors = run(RAIN.replace(baseline=1), files)
    assert float(errors.total_error) == approx(5 * 0.05 * 42.5, rel=1e-3) and errors.total_error.units == "percent"
    assert (errors.total_map.isnull() == (errors.lat == 15)).all()
    assert run(RAIN.replace(precipitation_units="mm"), files).total_map.notnull().all()


def test_emulated_rain_stops_at_zero():
    dry, settings = Files(runs=world(drying=0.4)), RAIN.replace(baseline=1, period="2100:2100")
    result = run(settings, dry)  # the line would reach −170%, where the run is at −85%
    assert float(result.total_error) == approx(15, abs=0.05) == -float(result.total_map.mean())
    assert local(settings, dry).emulated.min() == approx(-100)
    far = projection(settings.replace(path="2020:1.2,2100:11"), dry)
    assert far.low.min() == approx(-100) == far.level_map.min().clip(max=-100) and far.final_chance == 100


def test_models_agree_by_sign():
    runs = world(0.02, "A", 12) | world(0.02, "B", 12) | world(0.3, "C", 12)
    result = run(RAIN, Files(runs=runs))
    wet = result.total_map.notnull()
    assert (abs(result.total_map) < result.total_map_spread)[wet].all() and result.total_map_agreed[wet].all()
    assert not run(RAIN, Files(runs=runs | world(-0.1, "D", 12))).total_map_agreed.any()


def test_what_cannot_be_done_is_said(files):
    rain_alone = Files(runs={name: run for name, run in world().items() if name.startswith("pr")})
    for call, cause in (
        (lambda: run(RAIN, rain_alone), "no global tas file"),
        (lambda: peaks(RAIN, files), "temperature alone"),
        (lambda: projection(RAIN.replace(place="15N 0E"), files), "too little for a percentage"),
        (lambda: run(Settings(data="ipsl", season="JJA")), "annual means"),
        (lambda: run(RAIN), "temperature alone"),
    ):
        with pytest.raises(ClimLensError, match=cause):
            call()


@DOWNLOADED
def test_a_real_winter_is_the_mean_of_its_months():
    (path,) = (path for name, path in fetch("atlas").items() if "_CESM2_ssp585" in name)
    monthly = pd.read_csv(path, comment="#", index_col="date").NEU
    winters = monthly.rolling(3).mean()[13::12].to_numpy()
    settings = Settings(model="CESM2", season="DJF", place="NEU", predictor="ssp585")
    for result in (local(settings), local(settings, Files(runs=path))):
        assert result.local_annual.values == approx(winters - winters[:50].mean(), abs=1e-4)


@DOWNLOADED
def test_real_rain():
    """The globe's rises by 1 to 3% for each kelvin (AR6 WG1, section 8.2.1), while the Mediterranean dries."""
    settings = RAIN.replace(data="ipsl", predictor="ssp585", place="90S 180W to 90N 180E", precipitation_units="mm")
    rain = read_netcdf(*fetch("ipsl-precipitation").values()).pr
    mean = 86_400 * float(rain.weighted(np.cos(np.radians(rain.lat))).mean())
    assert 1 < 100 * local(settings).target_slope / mean < 3
    assert projection(RAIN.replace(place="MED")).final_high < 0 < projection(RAIN.replace(place="RAR")).final_low
    slopes = patterns(RAIN.replace(data="peeps"))
    assert 0.02 < slopes.target_slope.isnull().mean() < 0.2
