from functools import cache

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import settings as trying
from hypothesis import strategies as st
from pytest import approx

from core.data.downloads import fetch
from core.errors import ClimLensError
from core.files import File
from core.pattern_scaling import Files, Settings, local, run
from core.pattern_scaling.data.ensemble import ar6_grid

ALONE = {"predictor": "rcp85", "target": "rcp85"}
SHORT = {"window": 5, "baseline": 2}


@cache
def atlas_table(scenario, rate, years=range(2015, 2027), header=True):
    """Monthly values in which region n warms n / 30 times as fast as `rate`, with a seasonal cycle."""
    months = [(year, month) for year in years for month in range(1, 13)]
    rows = [rate * (year - 2015) * np.arange(58) / 30 + np.cos(month) for year, month in months]
    table = pd.DataFrame(rows, [f"{year}-{month:02}" for year, month in months], ar6_grid().regions).assign(world=99)
    preamble = f"#Experiment: {scenario}\n#Model: Toy-1_r1i1p1f1\n#Units: degC\n" * header
    return File(
        f"CMIP6_Toy-1_{scenario}_r1i1p1f1.csv",
        (preamble + table.to_csv(index_label="date", float_format="%.5f")).encode(),
    )


@pytest.mark.parametrize("header", [True, False])
def test_an_atlas_table_gives_its_known_slope(header):
    files = Files(runs=[atlas_table("ssp126", 0.01, header=header), atlas_table("ssp585", 0.04, header=header)])
    result = local(Settings(place="WCE", **SHORT), files)
    assert float(result.predictor_slope) == approx(17 / (ar6_grid().area @ np.arange(58)), abs=1e-4)
    assert result.local_error < 1e-3 and result.models == "Toy-1"


def test_a_year_with_an_empty_cell_is_left_out_with_a_note():
    table = atlas_table("rcp85", 0.03)
    gap = File(table.name, table.content.replace(b"2015-01,0.54030,", b"2015-01,,"))
    result = run(Settings(**ALONE, **SHORT), Files(runs=gap))
    assert result.baseline == "2016–2017" and "2015: a region lacks a value" in result.notes


@trying(max_examples=12)
@given(st.integers(0, 9000), st.integers(0, 40), st.binary(max_size=6))
def test_a_damaged_table_gives_a_result_or_a_message(at, length, inserted):
    table = atlas_table("rcp85", 0.03, range(2015, 2021))
    damaged = File(table.name, table.content[:at] + inserted + table.content[at + length :])
    try:
        assert np.isfinite(run(Settings(**ALONE, **SHORT), Files(runs=damaged)).total_error)
    except ClimLensError as error:
        assert str(error)


@pytest.mark.downloads
def test_uploaded_atlas_tables_equal_the_catalogue():
    every = fetch("atlas") | fetch("atlas-historical")
    paths = [path for name, path in every.items() if "_CESM2_historical" in name or "_CESM2_ssp585" in name]
    settings = Settings(relative_to="preindustrial", model="CESM2", predictor="ssp585")
    ours = local(settings, Files(runs=paths))
    xr.testing.assert_allclose(ours[["emulated", "total_map"]], local(settings)[["emulated", "total_map"]], atol=1e-5)
    assert "1901" in ours.notes
