"""The quantitative claims of Wells et al. (2023).

The paper's own fields are not at hand, so no claim can be "reproduced", and a pass is "consistent". Enough CMIP6 runs
on disk judge every claim; without them, regional means and published slopes stand in where they can. The bounds follow
from the paper's wording alone.
"""

import json
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from core.claims import Claim, StricterTest, near, scalars
from core.data.cmip6 import SCENARIOS, runs_on_disk
from core.errors import MissingData, SettingError
from core.pattern_scaling.analyses.errors import run
from core.pattern_scaling.analyses.local import local, peaks
from core.pattern_scaling.analyses.matrix import matrix
from core.pattern_scaling.analyses.patterns import patterns
from core.pattern_scaling.analyses.predictors import predictors
from core.pattern_scaling.data.places import BOXES, Box
from core.pattern_scaling.settings import Settings
from core.results import Analysis
from core.stats.averages import weighted_mean

ONE_DIGIT = "The paper gives one digit, so within 0.05 K."
WEAKEST = "the weakest scenario at hand (SSP1-1.9, or on regions SSP1-2.6)"
STAND_INS = {  # by data set
    "atlas": "Means of 58 regions from one run of each model, without SSP1-1.9, stand in for the paper's grids.",
    "peeps": "Published slopes, fitted without smoothing on each model's own grid, stand in for the paper's patterns.",
    "cmip6": "The CMIP6 runs on disk stand in for the paper's models, most of which had over three members.",
}
NEEDS_ARCHIVE = "It needs gridded runs: `climlens data cmip6 --for pattern-scaling`."
FEWEST_MODELS = 5  # with all five SSPs, for the runs on disk to replace the other stand-ins
ALL_FIVE: dict[str, Any] = {"predictor": SCENARIOS[:-1], "target": SCENARIOS[-1]}  # leaves out models that lack one


def _stand_in(result: xr.Dataset) -> str:
    return STAND_INS[json.loads(result.settings)["settings"]["data"]]


def _archived(analysis: Analysis, **settings: Any) -> Callable[[], xr.Dataset]:
    """On the CMIP6 runs on disk, which may lack a model or an experiment that the claim is about."""

    def compute() -> xr.Dataset:
        try:
            return analysis(Settings(data="cmip6", **settings))
        except SettingError as lacking:
            raise MissingData(f"The CMIP6 runs on disk cannot test this: {lacking.problem}") from None

    return compute


def _archived_or(data: str, analysis: Analysis, **settings: Any) -> Callable[[], xr.Dataset]:
    """On the CMIP6 runs on disk if they are enough, and otherwise on `data`. A claim about one model needs that one."""

    def compute() -> xr.Dataset:
        runs = {(run.model, run.experiment) for run in runs_on_disk() if run.variable == "tas"}
        held = Counter(model for model, experiment in runs if experiment in SCENARIOS)
        complete = [model for model, count in held.items() if count == len(SCENARIOS)]
        if settings["model"] in complete if "model" in settings else len(complete) >= FEWEST_MODELS:
            return analysis(Settings(data="cmip6", **ALL_FIVE | settings))
        return analysis(Settings(data=data, **settings))

    return compute


def _pairs(result: xr.Dataset, name: str) -> xr.DataArray:
    """Predictor x target, each from the weakest scenario to the strongest, without the row of a pooled predictor."""
    return result[name].sel(predictor=result.target.values)


def _timeseries_share(result: xr.Dataset, targets: slice) -> float:
    """Averaged over every predictor but the target itself."""
    shares = 100 - _pairs(result, "share")[:, targets]
    return float(shares.where(shares.predictor != shares.target).mean())


def _mean_pattern_error(result: xr.Dataset, steps: Callable[[np.ndarray], np.ndarray]) -> float:
    """Over the pairs chosen by how many scenarios the target lies above the predictor."""
    errors = _pairs(result, "pattern").values
    ranks = np.arange(len(errors))
    return float(errors[steps(ranks - ranks[:, None])].mean())


def _area_where(result: xr.Dataset, holds: xr.DataArray) -> float:
    return 100 * float(weighted_mean(holds.values.astype(float), np.cos(np.radians(result.lat.values))))


def _mean_in(name: str, box: Box) -> Callable[[xr.Dataset], float]:
    def measure(result: xr.Dataset) -> float:
        area = np.cos(np.radians(result.lat.values)) * box.holds(result.lon.values, result.lat.values)
        return float(weighted_mean(result[name].values, area))

    return measure


def _latitudes(south: float, north: float) -> Box:
    return Box("band", -180, 180, south, north)


def _sign_agreed(box: Box, sign: int) -> StricterTest:
    def share(result: xr.Dataset) -> float:
        agreed = (result.difference_agreed == 1) & (sign * result.difference > 0)
        return 100 * _mean_in("agreed", box)(result.assign(agreed=agreed.where(result.difference.notnull())))

    criterion = "The difference must have that sign, and exceed the models' standard deviation, over most of it."
    return StricterTest(criterion, share, lambda area: area > 50, "{:.0f}% of the area")


def _dependence_on_predictor(result: xr.Dataset) -> float:
    total = _pairs(result, "total")
    others = total.where(total.predictor != total.target)
    ranges = others.max("predictor") - others.min("predictor")
    return float(ranges[0] / ranges[-1])


_PAIRS = _archived_or("atlas", matrix)
_EXTREMES = _archived_or("peeps", patterns, predictor="ssp119")
_ARCTIC = _latitudes(66.5, 90)
_claim = partial(Claim, substitute=_stand_in)

CLAIMS = (
    _claim(
        "The time-series error is under 0.1 K in all five SSPs",
        "under 0.1 K",
        "As in Fig. 7b: the largest of the five, cell by cell, against the run as smoothed over the 50 years of "
        "section 2.2, which is how Fig. 8 defines the error. Regional means cannot test this bound, as they average "
        f"error away and lack SSP1-1.9. {NEEDS_ARCHIVE}",
        _archived(matrix, **ALL_FIVE),
        lambda result: float(result.timeseries.max()),
        lambda largest: largest < 0.1,
        "at most {:.3f} K",
        stricter=StricterTest(
            "The same against single years, whose weather an emulation also misses.",
            lambda result: float(result.timeseries.max()),
            lambda largest: largest < 0.1,
            "at most {:.2f} K",
            _archived(matrix, smooth="fit", **ALL_FIVE),
        ),
    ),
    _claim(
        "The time-series error is largest in SSP1-1.9",
        "largest in SSP1-1.9",
        f"SSP1-1.9 must have the largest of the SSPs. {NEEDS_ARCHIVE}",
        _archived(matrix, **ALL_FIVE),
        lambda result: str(result.timeseries[0].idxmax().item()),
        lambda scenario: scenario == "ssp119",
        "largest in {}",
    ),
    _claim(
        "For high-emission targets the time-series error is about a fifth of the error (abstract)",
        "around 20%",
        "15 to 25%, as the mean over SSP3-7.0 and SSP5-8.5 from every other predictor.",
        _PAIRS,
        lambda result: _timeseries_share(result, slice(-2, None)),
        near(20, 5),
        "{:.0f}%",
    ),
    _claim(
        "Under strong extrapolation the pattern error dominates",
        "over 80%",
        f"Over 80% for {WEAKEST} predicting SSP5-8.5.",
        _PAIRS,
        lambda result: float(_pairs(result, "share")[0, -1]),
        lambda share: share > 80,
        "{:.0f}%",
    ),
    _claim(
        "For lower-emission targets the two errors are of similar size (abstract)",
        "similar",
        f"The time-series error must be 40 to 60% of both, as the mean for {WEAKEST} from every other predictor.",
        _PAIRS,
        lambda result: _timeseries_share(result, slice(1)),
        near(50, 10),
        "{:.0f}%",
    ),
    _claim(
        "The pattern error of SSP1-1.9 predicting SSP5-8.5",
        "almost 0.5 K",
        "0.45 to 0.5 K: it must round to 0.5 from below. Published slopes give it only approximately.",
        _archived_or("peeps", matrix),
        lambda result: float(result.pattern.sel(predictor="ssp119", target="ssp585")),
        lambda error: 0.45 <= error <= 0.5,
        "{:.2f} K",
    ),
    _claim(
        "The pattern error of slighter extrapolation",
        "around 0.2 K",
        f"{ONE_DIGIT} The mean over targets one or two scenarios above the predictor.",
        _PAIRS,
        lambda result: _mean_pattern_error(result, lambda steps: (steps == 1) | (steps == 2)),
        near(0.2, 0.05),
        "{:.2f} K",
    ),
    _claim(
        "The pattern error of interpolation",
        "around 0.1 K",
        f"{ONE_DIGIT} The mean over all targets below their predictor.",
        _PAIRS,
        lambda result: _mean_pattern_error(result, lambda steps: steps < 0),
        near(0.1, 0.05),
        "{:.2f} K",
    ),
    _claim(
        "The choice of predictor matters less for a low target than for a high one",
        "less",
        f"The range of the total error over predictors must be smaller for {WEAKEST} than for SSP5-8.5.",
        _PAIRS,
        _dependence_on_predictor,
        lambda ratio: ratio < 1,
        "{:.2f} of the range",
    ),
    _claim(
        "For SSP5-8.5 the envelope does best and the furthest predictor worst",
        "envelope first, furthest last",
        "That order, by total error in 2070–2100, as in Fig. 9.",
        _archived_or("atlas", predictors, period=(2070, 2100)),
        lambda result: ", ".join(result.total.drop_sel(strategy="chosen").to_series().sort_values().index),
        lambda order: order.startswith("envelope") and order.endswith("furthest"),
        "{}",
    ),
    _claim(
        "The patterns of SSP1-1.9 and SSP5-8.5 differ by under 0.3 K per degree in most places",
        "most of the area",
        "Over half of the area, in the models' mean.",
        _EXTREMES,
        lambda result: _area_where(result, abs(result.difference) < 0.3),
        lambda area: area > 50,
        "{:.0f}% of the area",
    ),
    _claim(
        "The Arctic is less sensitive under SSP5-8.5 than under SSP1-1.9",
        "less",
        "The difference in the slopes north of 66.5°N must be negative.",
        _EXTREMES,
        _mean_in("difference", _ARCTIC),
        lambda difference: difference < 0,
        "{:+.2f} K/K",
        stricter=_sign_agreed(_ARCTIC, -1),
    ),
    _claim(
        "Land is more sensitive under SSP5-8.5 than under SSP1-1.9",
        "more",
        "The difference in the slopes over all land must be positive.",
        _archived_or("peeps", patterns, predictor="ssp119", land_only=True),
        _mean_in("difference", _latitudes(-90, 90)),
        lambda difference: difference > 0,
        "{:+.2f} K/K",
    ),
    _claim(
        "Europe's slope in MRI-ESM2-0 under SSP1-2.6 is almost exactly zero",
        "almost exactly zero",
        "Within 0.05 K/K, as the paper gives slopes to one decimal, in the paper's box: 35–70°N, 10°W–40°E.",
        _archived_or("peeps", patterns, model="MRI-ESM2-0", predictor="ssp126"),
        _mean_in("predictor_slope", BOXES["europe"]),
        near(0, 0.05),
        "{:+.2f} K/K",
    ),
    _claim(
        "In that run the globe peaks around 2070",
        "around 2070",
        "Within five years.",
        _archived_or("atlas", local, model="MRI-ESM2-0", predictor="ssp126", target="ssp126"),
        scalars("global_peak"),
        near(2070, 5),
        "{:.0f}",
    ),
    _claim(
        "In that run Europe peaks several decades before the globe",
        "several decades",
        f"At least 25 years, which rounds to three decades, in the paper's box. {NEEDS_ARCHIVE}",
        _archived(local, model="MRI-ESM2-0", predictor="ssp126", target="ssp126", place="europe"),
        lambda result: float(result.global_peak - result.local_peak),
        lambda years: years >= 25,
        "{:.0f} years",
    ),
    _claim(
        "In a few places the models agree on an early or a late peak",
        "few areas",
        "Some of the area, as the paper names such places, and at most a fifth of it, for SSP1-2.6.",
        _archived_or("atlas", peaks),
        scalars("agreeing_area"),
        lambda area: 0 < area <= 20,
        "{:.0f}% of the area",
    ),
    _claim(
        "Northern mid-latitudes are more sensitive to aerosols than to greenhouse gases",
        "by over 0.5 K/K",
        f"The difference in the slopes at 30–60°N must be over 0.5 K/K. {NEEDS_ARCHIVE}",
        _archived(patterns, predictor="hist-GHG", target="hist-aer"),
        _mean_in("difference", _latitudes(30, 60)),
        lambda difference: difference > 0.5,
        "{:+.2f} K/K",
    ),
    _claim(
        "A single forcing emulates itself to within 0.2 K in 1990–2020",
        "typically under 0.2 K",
        f"Over half of the area, in the models' mean for hist-aer, which the paper finds the harder. {NEEDS_ARCHIVE}",
        _archived(run, predictor="hist-aer", target="hist-aer", period=(1990, 2020)),
        lambda result: _area_where(result, abs(result.total_map) < 0.2),
        lambda area: area > 50,
        "under 0.2 K over {:.0f}% of the area",
    ),
)
