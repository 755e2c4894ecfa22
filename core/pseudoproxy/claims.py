"""The paper's quantitative claims. Those that rest on its gridded model runs can only be illustrated here."""

from collections.abc import Callable
from functools import partial
from typing import Any

import xarray as xr

from core.claims import Claim, near, scalars
from core.pseudoproxy.analyses.central import network, run
from core.pseudoproxy.analyses.comparisons import hemispheres, skill
from core.pseudoproxy.analyses.context import records
from core.pseudoproxy.analyses.forcing import scaling, volcanoes
from core.pseudoproxy.settings import Settings
from core.results import Analysis

NO_GRID = "The paper's gridded CESM and HadCM3 runs are not at hand; ours is the simulated millennium's figure."
STAND_IN = "The screened PAGES2k records stand in for the paper's southern network."


def _real(analysis: Analysis, **changes: Any) -> Callable[[], xr.Dataset]:
    return partial(analysis, Settings(data="real", **changes))


def _simulated(analysis: Analysis, experiment: str) -> Callable[[], xr.Dataset]:
    return partial(analysis, Settings(data="simulated", experiments=(experiment,)))


COOLING, RANGE = "{0[0]:.2f} K; chance reaches {0[1]:.2f} K", "{0[0]:.2f} to {0[1]:.2f}"
CLAIMS = (
    Claim(
        "Northern tree-ring records that reach the year 1000",
        "23",
        "Exactly.",
        _real(network, hemisphere="north"),
        scalars("oldest_sites"),
        near(23, 0),
    ),
    Claim(
        "The median correlation of the real northern proxies with the hemispheric mean",
        "0.21",
        "Within 0.05: two standard errors of a median of 54, and GISTEMP has since been revised.",
        _real(network, hemisphere="north"),
        lambda result: float(result.target_r.median()),
        near(0.21, 0.05),
        "{:.2f}",
    ),
    Claim(
        "Eruptions of the last millennium with a forcing beyond -7.5 W/m²",
        "14",
        "Exactly.",
        _real(records),
        lambda result: int(result.eruptions[0]),
        near(14, 0),
    ),
    Claim(
        "Such eruptions in the Gao and Crowley forcings, once scaled",
        "9 and 11",
        "Exactly. Our count for Crowley includes Pinatubo, whose nine following years run past 2000.",
        _real(records),
        lambda result: tuple(result.listed_eruptions.sel(series=["CESM-LME", "HadCM3"]).values.tolist()),
        lambda counts: counts == (9, 11),
        "{0[0]} and {0[1]}",
    ),
    Claim(
        "The real northern reconstruction cools significantly after eruptions",
        "significant",
        "More than 95% of sets of years without an eruption do.",
        _real(volcanoes, hemisphere="north"),
        scalars("cooling", "chance"),
        lambda cooling: cooling[0] > cooling[1],
        COOLING,
    ),
    Claim(
        "That cooling falls short of the models'",
        "0.40 K",
        "Within 0.1 K, the standard error of a mean of about ten eruptions. Ours is the mean of years 0 and 1, "
        "in one run of each model.",
        _real(records),
        scalars("missing_cooling"),
        near(0.4, 0.1),
        "{:.2f} K",
    ),
    Claim(
        "The real southern reconstruction shows no clear cooling after eruptions",
        "no clear response",
        f"Within what 95% of sets of years without an eruption reach. {STAND_IN}",
        _real(volcanoes, hemisphere="south"),
        scalars("cooling", "chance"),
        lambda cooling: cooling[0] <= cooling[1],
        COOLING,
    ),
    Claim(
        "Forcing is detected in the real northern reconstruction over 1400-1900",
        "scaling factor above 0",
        "The 90% range lies above 0. The fingerprint is CESM-LME's global mean.",
        _real(scaling, hemisphere="north"),
        scalars("low", "high"),
        lambda edges: edges[0] > 0,
        RANGE,
    ),
    Claim(
        "Forcing is not detected in the real southern reconstruction over 1400-1900",
        "range includes 0",
        f"The 90% range includes 0. The fingerprint is CESM-LME's global mean. {STAND_IN}",
        _real(scaling, hemisphere="south"),
        scalars("low", "high"),
        lambda edges: edges[0] <= 0 <= edges[1],
        RANGE,
    ),
    Claim(
        "A model run scaled on the mean of the others gives a factor of 1",
        "1",
        "Within 0.05, two standard errors for 13 CESM-LME runs, with the weighting that eq. 14 leaves out.",
        _real(scaling, hemisphere="north"),
        scalars("cesm_factor", "cesm_factor_as_printed"),
        lambda factors: near(1, 0.05)(factors[0]),
        "{0[0]:.2f}; {0[1]:.2f} with eq. 14 as printed",
    ),
    Claim(
        "Noise-free northern pseudoproxies lose amplitude (here proxy-system series of one iCESM run)",
        "22%",
        "Within 10 points, about the spread between runs. The model and the kind of pseudoproxy differ from Fig. 3's.",
        partial(run, Settings(data="icesm", network="real", noise="none")),
        scalars("amplitude_loss_north"),
        near(22, 10),
        "{:.0f}%",
    ),
    Claim(
        "Amplitude lost by perfect proxies, north and south",
        "22% and 31%",
        NO_GRID,
        _simulated(skill, "no-noise"),
        scalars("amplitude_loss_north", "amplitude_loss_south"),
        shown="{0[0]:.0f}% and {0[1]:.0f}%",
    ),
    Claim(
        "Sampling and noise lower the correlation between the hemispheres",
        "well below the model's",
        NO_GRID,
        _simulated(hemispheres, "local-cor"),
        scalars("coupling", "true_coupling"),
        shown="{0[0]:.2f} against {0[1]:.2f}",
    ),
    Claim(
        "The southern scaling factor of LocalCor",
        "0.57",
        NO_GRID,
        _simulated(scaling, "local-cor"),
        scalars("factor_south"),
        shown="{:.2f}",
    ),
    Claim(
        "Where the sites lie explains part of the missing northern volcanic cooling", "52%", NO_GRID.split(";")[0] + "."
    ),
)
