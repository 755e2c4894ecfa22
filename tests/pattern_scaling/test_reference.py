"""Against MESMER 1.0.0, to 1e-5 K."""

import json

import numpy as np
import pytest
from pytest import approx

from core.pattern_scaling import Settings, local, matrix, patterns, peaks, predictors, run
from core.pattern_scaling.data import published
from core.pattern_scaling.data.places import point_name
from core.stats.averages import weighted_mean

KINDS = ("pattern", "timeseries", "total")
VARIANTS = {
    "default": {},
    "robust_it3": {"robustness": 3},
    "window_30": {"window": 30},
    "no_intercept": {"intercept": False},
    "error_against_unsmoothed_target": {"smooth": "fit"},
    "local_unsmoothed_in_fit_and_error": {"smooth": "none"},
}
MEMBERS = {"r1_only": 1, "all_members": None}


@pytest.fixture(scope="module")
def mesmer(reference):
    return json.loads((reference / "pattern_scaling.json").read_text())


def errors(result):
    return {kind: float(result[f"{kind}_error"]) for kind in KINDS}


def close(expected):
    return approx(expected if isinstance(expected, dict) else np.array(expected), abs=1e-5)


def test_the_built_in_pair_needs_no_download(no_downloads):
    result = run(Settings(data="ipsl", members=1))
    assert errors(result) == close({"pattern": 0.480892, "timeseries": 0.056708, "total": 0.478662})
    assert result.data_kind == "real"


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants(mesmer, variant):
    expected = mesmer["ipsl_20x20"]["variants_r1_only"][variant]
    settings = Settings(data="ipsl", members=1, **VARIANTS[variant])
    assert errors(run(settings)) == close(expected["ssp126:ssp585"])
    assert errors(run(settings.replace(predictor="ssp585", target="ssp126"))) == close(expected["ssp585:ssp126"])
    slopes = patterns(settings)
    mean = weighted_mean(slopes.predictor_slope.values, np.cos(np.radians(slopes.lat.values)))
    assert mean == close(expected["ssp126_slope_area_mean"])


@pytest.mark.parametrize("members", MEMBERS)
def test_ipsl_pairs_and_maps(mesmer, members):
    expected, settings = mesmer["ipsl_20x20"][members], Settings(data="ipsl", members=MEMBERS[members])
    pairs = matrix(settings)
    for pair, sizes in expected["errors"].items():
        predictor, target = pair.split(":")
        assert {kind: float(pairs[kind].loc[predictor, target]) for kind in KINDS} == close(sizes)
    for pair, cells in expected["total_error_2070_2100"].items():
        predictor, target = pair.split(":")
        total = run(settings.replace(predictor=predictor, target=target)).total_map.set_index(cell=["lat", "lon"])
        assert {
            name: float(total.sel(cell=tuple(at))) for name, at in mesmer["ipsl_20x20"]["cells_lat_lon"].items()
        } == close(cells)


@pytest.mark.parametrize("members", MEMBERS)
def test_ipsl_cells(mesmer, members):
    for scenario, expected in mesmer["ipsl_20x20"][members]["scenarios"].items():
        for name, (lat, lon) in mesmer["ipsl_20x20"]["cells_lat_lon"].items():
            pair = {"predictor": scenario, "target": scenario}
            result = local(Settings(data="ipsl", members=MEMBERS[members], place=point_name(lon, lat), **pair))
            assert float(result.target_slope) == close(expected["slope"][name])
            intercept = result.emulated[0] - result.target_slope * result.global_warming[0]
            assert float(intercept) == close(expected["intercept"][name])
            last = int(result.year[-1])
            assert float(result.local_peak.fillna(last)) == expected["local_peak_year"][name]
        assert float(result.global_peak.fillna(last)) == expected["global_peak_year"]
        warming = {year: float(result.global_warming.loc[int(year)]) for year in expected["smoothed_global"]}
        assert warming == close(expected["smoothed_global"])


@pytest.mark.parametrize(("weighting", "key"), [("members", "unweighted"), ("scenarios", "scenario_weighted")])
def test_weighting_of_scenarios(mesmer, weighting, key):
    for target, sizes in mesmer["ipsl_20x20"]["all_members"][f"envelope_{key}"].items():
        assert errors(
            run(Settings(data="ipsl", predictor="ssp126,ssp585", target=target, weighting=weighting))
        ) == close(sizes)


@pytest.mark.downloads
def test_multi_model_matrices(mesmer):
    expected, result = mesmer["atlas_58_regions"]["fig7_multi_model"], matrix(Settings())
    assert result.pattern.values == close(expected["pattern"])
    assert result.timeseries.values == close([expected["timeseries"]] * 4)
    assert result.total.values == close(expected["total"])
    assert result.total_spread.values == close(expected["total_inter_model_sd_ddof1"])
    assert result.share.values == approx(np.array(expected["pattern_share_percent"]), abs=0.006)
    assert matrix(Settings(smooth="fit")).timeseries.values[0] == close(
        expected["timeseries_against_unsmoothed_target"]
    )


@pytest.mark.downloads
def test_each_model(mesmer):
    for model, expected in mesmer["atlas_58_regions"]["per_model"].items():
        settings = Settings(model=model)
        assert matrix(settings).total.values == close(expected["total"])
        slopes = patterns(settings).predictor_slope.set_index(cell="region")
        assert {name: float(slopes.loc[name]) for name in expected["slope"]["ssp126"]} == close(
            expected["slope"]["ssp126"]
        )
        found, years = peaks(settings), dict(expected["ssp126_peak_year"])
        assert float(found.global_peak.fillna(2100)) == years.pop("global")
        local_years = found.local_peak_year.where(found.no_peak == 0, 2100).set_index(cell="region")
        assert {name: int(local_years.loc[name]) for name in years} == years


@pytest.mark.downloads
def test_predictor_sets_and_agreement(mesmer):
    expected = mesmer["atlas_58_regions"]
    for target, sizes in expected["fig9_total_error"].items():
        result = predictors(Settings(target=target))
        assert {name: float(result[f"{name}_error"]) for name in sizes} == close(sizes)
    slopes = patterns(Settings())
    agreed = slopes.region.values[slopes.difference_agreed.values == 1].tolist()
    assert agreed == expected["regions_where_ssp585_minus_ssp126_exceeds_inter_model_sd"]


@pytest.mark.downloads
def test_published_patterns(mesmer):
    expected, settings = mesmer["peeps_native_grids"], Settings(data="peeps", predictor="ssp119")
    # The reference takes each model's own years, while a mean of models keeps to those that all have.
    by_model = [matrix(settings.replace(model=model)).pattern.values for model in published.models()]
    assert np.mean(by_model, axis=0) == close(expected["approx_pattern_error"])
    assert float(patterns(settings).slope_difference) == close(expected["mean_abs_slope_difference"][0][4])
    assert patterns(settings.replace(model="MRI-ESM2-0")).sizes["cell"] == 160 * 320
