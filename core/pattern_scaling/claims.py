"""The quantitative claims of Wells et al. (2023).

The paper's own fields are not at hand. The Atlas regions stand in for its grid, which makes errors somewhat smaller,
and SSP1-2.6 for SSP1-1.9; each criterion says where it leans on that. The bounds follow from the paper's wording alone.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from core.claims import Claim, near, scalars
from core.pattern_scaling.analyses.errors import run
from core.pattern_scaling.analyses.local import local, peaks
from core.pattern_scaling.analyses.matrix import matrix
from core.pattern_scaling.analyses.patterns import patterns
from core.pattern_scaling.analyses.predictors import predictors
from core.pattern_scaling.settings import Settings
from core.results import Analysis
from core.stats.averages import weighted_mean

HIGH = ("ssp370", "ssp585")
ONE_DIGIT = "The paper gives one digit, so within 0.05 K."
REGIONS = "Tested on 58 regions and four SSPs."
NO_SINGLE_FORCING = "No real hist-aer or hist-GHG fields are at hand."


def _of(analysis: Analysis, **settings: Any) -> Callable[[], xr.Dataset]:
    return lambda: analysis(Settings(**settings))


def _pair(name: str, predictor: str, target: str) -> Callable[[xr.Dataset], float]:
    return lambda result: float(result[name].sel(predictor=predictor, target=target))


def _timeseries_share(result: xr.Dataset, targets: tuple[str, ...]) -> float:
    """Averaged over every predictor but the target itself."""
    shares = 100 - result.share.sel(target=list(targets))
    return float(shares.where(shares.predictor != shares.target).mean())


def _mean_pattern_error(result: xr.Dataset, steps: Callable[[np.ndarray], np.ndarray]) -> float:
    """Over the pairs chosen by how many scenarios the target lies above the predictor."""
    row, column = np.indices(result.pattern.shape)
    return float(result.pattern.values[steps(column - row)].mean())


def _area_where(result: xr.Dataset, holds: xr.DataArray) -> float:
    return 100 * float(weighted_mean(holds.values.astype(float), np.cos(np.radians(result.lat.values))))


def _band_difference(result: xr.Dataset, south: float, north: float) -> float:
    band = (result.lat >= south) & (result.lat <= north)
    return float(weighted_mean(result.difference.values, (np.cos(np.radians(result.lat)) * band).values))


def _dependence_on_predictor(result: xr.Dataset) -> float:
    others = result.total.where(result.predictor != result.target)
    ranges = others.max("predictor") - others.min("predictor")
    return float(ranges.sel(target="ssp126") / ranges.sel(target="ssp585"))


_ATLAS = _of(matrix)
_PUBLISHED = _of(patterns, data="peeps", predictor="ssp119")
_PUBLISHED_PAIRS = _of(matrix, data="peeps")
_EUROPE = _of(local, model="MRI-ESM2-0", predictor="ssp126", target="ssp126", place="WCE")

CLAIMS = (
    Claim(
        "The time-series error is under 0.1 K in every scenario",
        "under 0.1 K",
        f"The largest must be under 0.1 K. {REGIONS}",
        _ATLAS,
        lambda result: float(result.timeseries.max()),
        lambda largest: largest < 0.1,
        "at most {:.3f} K",
    ),
    Claim(
        "The time-series error is largest in the lowest scenario",
        "largest in SSP1-1.9",
        f"SSP1-2.6, the lowest here, must have the largest. {REGIONS}",
        _ATLAS,
        lambda result: str(result.timeseries[0].idxmax().item()),
        lambda scenario: scenario == "ssp126",
        "largest in {}",
    ),
    Claim(
        "For high-emission targets the time-series error is about a fifth of the error (abstract)",
        "around 20%",
        f"15 to 25%, as the mean over SSP3-7.0 and SSP5-8.5 from every other predictor. {REGIONS}",
        _ATLAS,
        lambda result: _timeseries_share(result, HIGH),
        near(20, 5),
        "{:.0f}%",
    ),
    Claim(
        "Under strong extrapolation the pattern error dominates",
        "over 80%",
        f"Over 80% for SSP1-2.6 predicting SSP5-8.5. {REGIONS}",
        _ATLAS,
        _pair("share", "ssp126", "ssp585"),
        lambda share: share > 80,
        "{:.0f}%",
    ),
    Claim(
        "For a low-emission target the time-series error is about half of the error",
        "around half",
        f"40 to 60%, as the mean for SSP1-2.6 from every other predictor. {REGIONS}",
        _ATLAS,
        lambda result: _timeseries_share(result, ("ssp126",)),
        near(50, 10),
        "{:.0f}%",
    ),
    Claim(
        "The pattern error of SSP1-1.9 predicting SSP5-8.5",
        "almost 0.5 K",
        "0.45 to 0.5 K: it must round to 0.5 from below. Approximated from published, unsmoothed slopes on native "
        "grids.",
        _PUBLISHED_PAIRS,
        _pair("pattern", "ssp119", "ssp585"),
        lambda error: 0.45 <= error <= 0.5,
        "{:.2f} K",
    ),
    Claim(
        "The pattern error of slighter extrapolation",
        "around 0.2 K",
        f"{ONE_DIGIT} The mean over targets one or two scenarios above the predictor. {REGIONS}",
        _ATLAS,
        lambda result: _mean_pattern_error(result, lambda steps: (steps == 1) | (steps == 2)),
        near(0.2, 0.05),
        "{:.2f} K",
    ),
    Claim(
        "The pattern error of interpolation",
        "around 0.1 K",
        f"{ONE_DIGIT} The mean over all targets below their predictor. {REGIONS}",
        _ATLAS,
        lambda result: _mean_pattern_error(result, lambda steps: steps < 0),
        near(0.1, 0.05),
        "{:.2f} K",
    ),
    Claim(
        "The choice of predictor matters less for a low target than for a high one",
        "less",
        f"The range of the total error over predictors must be smaller for SSP1-2.6 than for SSP5-8.5. {REGIONS}",
        _ATLAS,
        _dependence_on_predictor,
        lambda ratio: ratio < 1,
        "{:.2f} of the range",
    ),
    Claim(
        "For SSP5-8.5 the envelope does best and the furthest predictor worst",
        "envelope first, furthest last",
        f"That order, by total error. {REGIONS}",
        _of(predictors),
        lambda result: ", ".join(result.total.drop_sel(strategy="chosen").to_series().sort_values().index),
        lambda order: order.startswith("envelope") and order.endswith("furthest"),
        "{}",
    ),
    Claim(
        "The patterns of SSP1-1.9 and SSP5-8.5 differ by under 0.3 K per degree in most places",
        "most of the area",
        "Over half of the area, in the models' mean of the published slopes.",
        _PUBLISHED,
        lambda result: _area_where(result, abs(result.difference) < 0.3),
        lambda area: area > 50,
        "{:.0f}% of the area",
    ),
    Claim(
        "The Arctic is less sensitive under SSP5-8.5 than under SSP1-1.9",
        "less",
        "The difference in the published slopes north of 66.5°N must be negative.",
        _PUBLISHED,
        lambda result: _band_difference(result, 66.5, 90),
        lambda difference: difference < 0,
        "{:+.2f} K/K",
    ),
    Claim(
        "Land is more sensitive under SSP5-8.5 than under SSP1-1.9",
        "more",
        "The difference in the published slopes over all land must be positive. They were fitted without smoothing.",
        _of(patterns, data="peeps", predictor="ssp119", land_only=True),
        lambda result: _band_difference(result, -90, 90),
        lambda difference: difference > 0,
        "{:+.2f} K/K",
    ),
    Claim(
        "Europe's slope in MRI-ESM2-0 under SSP1-2.6 is almost exactly zero",
        "almost exactly zero",
        "Within 0.05 K/K, as the paper gives slopes to one decimal, in West and Central Europe.",
        _EUROPE,
        scalars("target_slope"),
        near(0, 0.05),
        "{:+.2f} K/K",
    ),
    Claim(
        "In that run the globe peaks around 2070",
        "around 2070",
        "Within five years.",
        _EUROPE,
        scalars("global_peak"),
        near(2070, 5),
        "{:.0f}",
    ),
    Claim(
        "In that run Europe peaks several decades before the globe",
        "several decades",
        "At least 25 years, which rounds to three decades, in West and Central Europe.",
        _EUROPE,
        lambda result: float(result.global_peak - result.local_peak),
        lambda years: years >= 25,
        "{:.0f} years",
    ),
    Claim(
        "In few places do the models agree on an early or a late peak",
        "few areas",
        f"At most a fifth of the area, for SSP1-2.6. {REGIONS}",
        _of(peaks),
        scalars("agreeing_area"),
        lambda area: area <= 20,
        "{:.0f}% of the area",
    ),
    Claim(
        "Northern mid-latitudes are more sensitive to aerosols than to greenhouse gases",
        "by over 0.5 K/K",
        f"{NO_SINGLE_FORCING} The simulated aerosol strength was chosen to resemble this figure.",
        _of(patterns, data="simulated", predictor="hist-GHG", target="hist-aer"),
        lambda result: _band_difference(result, 30, 60),
        lambda difference: difference > 0.5,
        "{:+.2f} K/K",
    ),
    Claim(
        "A single forcing emulates itself to within 0.2 K in 1990–2020",
        "typically under 0.2 K",
        NO_SINGLE_FORCING,
        _of(run, data="simulated", predictor="hist-aer", target="hist-aer"),
        lambda result: _area_where(result, abs(result.total_map) < 0.2),
        lambda area: area > 50,
        "under 0.2 K over {:.0f}% of the area",
    ),
)
