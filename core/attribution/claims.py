"""What Pasini et al. (2017) report, and how near ours must come. All are tested on substitute forcing."""

from collections.abc import Callable
from functools import partial

import xarray as xr

from core.attribution.analyses.causes import agents, indices, sun
from core.attribution.analyses.central import run
from core.attribution.analyses.comparisons import forcing_sets
from core.attribution.analyses.scrutiny import skill
from core.attribution.analyses.surrogates import amo
from core.attribution.settings import PRESETS, Settings
from core.claims import Claim, near, scalars
from core.results import Analysis

# The paper's figure and ours are each one draw of the training. Over seeds, R of temperature has a standard deviation
# of about 0.0012, its RMSE 0.0007 K, and R of the AMO 0.012; these are three of their difference's, rounded up.
R_TOLERANCE, RMSE_TOLERANCE, AMO_R_TOLERANCE, AMO_RMSE_TOLERANCE = 0.006, 0.003, 0.05, 0.006
READ_OFF_A_FIGURE = 0.05  # K; half of the last digit in "about 0.2 K"
FLAT = 0.03  # K a decade


def _of(analysis: Analysis, preset: str = "fig1-human") -> Callable[[], xr.Dataset]:
    return partial(analysis, Settings(**PRESETS[preset]))


def _skill(text: str, preset: str, r: float, rmse: float, tolerances: tuple[float, float] | None = None) -> Claim:
    r_tolerance, rmse_tolerance = tolerances or (R_TOLERANCE, RMSE_TOLERANCE)
    return Claim(
        text,
        f"R {r}, RMSE {rmse} K",
        f"R no more than {r_tolerance} lower and RMSE no more than {rmse_tolerance} K higher: the spread over seeds",
        _of(run, preset),
        scalars("r", "rmse"),
        lambda ours: ours[0] >= r - r_tolerance and ours[1] <= rmse + rmse_tolerance,
        "R {0[0]:.3f}, RMSE {0[1]:.3f} K",
    )


def _about(text: str, kelvin: float, analysis: Analysis, measure: Callable[[xr.Dataset], float]) -> Claim:
    criterion = f"within {READ_OFF_A_FIGURE} K, the precision of the paper's figure"
    return Claim(
        text, f"about {kelvin} K", criterion, _of(analysis), measure, near(kelvin, READ_OFF_A_FIGURE), "{:.2f} K"
    )


def _late_gains(result: xr.Dataset) -> tuple[float, float]:
    gain = result.late_r - result.late_linear_r
    return gain.sel(forcing="rcp").item(), gain.sel(forcing="miller").item()


def _has_paper_sets() -> xr.Dataset:
    for preset in ("fig1-human", "cmip5-forcing", "hansen-forcing"):
        _of(run, preset)()  # raises MissingData, where `forcing_sets` would go on without the set
    return _of(forcing_sets)().sel(forcing=["rcp", "miller", "hansen"])


CLAIMS = (
    _skill("Networks reconstruct global temperature from three forcings (Fig. 1a)", "fig1-human", 0.913, 0.109),
    Claim(
        "With human forcing fixed at 1850, the warming since 1960 disappears (Fig. 1b)",
        "no trend",
        f"under {FLAT} K a decade either way, about a fifth of the observed trend",
        _of(run),
        scalars("counterfactual_trend"),
        near(0, FLAT),
        "{:.3f} K a decade",
    ),
    Claim(
        "The networks do better than multilinear regression",
        "always better",
        "a lower RMSE by the paper's leave-one-out; the score with ten years withheld each side is shown, not judged",
        _of(run),
        scalars("rmse", "linear_rmse", "gap_rmse", "linear_gap_rmse"),
        lambda errors: errors[0] < errors[1],
        "{0[0]:.3f} against {0[1]:.3f} K; with ten years withheld, {0[2]:.3f} against {0[3]:.3f} K",
    ),
    _about(
        "The greatest warming by greenhouse gases (Fig. 2)",
        0.9,
        agents,
        lambda result: result.effect.sel(input="ghg").max().item(),
    ),
    _about(
        "The greatest cooling by sulphates (Fig. 2)",
        0.3,
        agents,
        lambda result: -result.effect.sel(input="aerosol").min().item(),
    ),
    _about("A stationary sun leaves 1945-1975 colder than observed (Fig. 3)", 0.2, sun, scalars("hiatus_shortfall")),
    Claim(
        "The warming of 1910-1945 is caught with the real sun, and not with a stationary one (Fig. 3)",
        "not caught without it",
        "the sun's change accounts for at least half of the observed trend",
        _of(sun),
        lambda result: (
            (result.early_reconstructed_trend - result.early_counterfactual_trend) / result.early_observed_trend
        ).item(),
        lambda share: share >= 0.5,
        "it accounts for {:.0%}",
    ),
    Claim(
        "A stationary sun does not change the recent trend (Fig. 3)",
        "no detectable influence",
        f"the trend since 1976 changes by under {FLAT} K a decade",
        _of(sun),
        lambda result: (result.late_counterfactual_trend - result.late_reconstructed_trend).item(),
        near(0, FLAT),
        "{:+.3f} K a decade",
    ),
    _skill("AMO, SOI and PDO explain part of the residual (Fig. 4)", "fig4-amo", 0.944, 0.089),
    Claim(
        "Of the indices, the AMO matters most and the PDO least",
        "AMO, SOI, PDO",
        "that order in the RMSE with each fixed",
        _of(indices),
        lambda result: result.fixed_rmse.sel(input=["amo", "soi", "pdo"]).values.tolist(),
        lambda errors: errors[0] > errors[1] > errors[2],
        "{0[0]:.3f}, {0[1]:.3f}, {0[2]:.3f} K",
    ),
    _skill("The AMO as a fourth input does as well (Fig. 5)", "fig5-amo-input", 0.943, 0.089),
    _skill("The reconstruction holds with the CMIP5 forcing", "cmip5-forcing", 0.912, 0.109),
    _skill("The reconstruction holds with Hansen's forcing", "hansen-forcing", 0.909, 0.111),
    Claim(
        "The recent warming disappears with all three forcing sets",
        "no trend",
        f"under {FLAT} K a decade since 1960 in each",
        _has_paper_sets,
        lambda result: abs(result.counterfactual_trend).max().item(),
        near(0, FLAT),
        "at most {:.3f} K a decade",
    ),
    Claim(
        "Since 1976, networks beat regression by much with weak forcing and hardly with strong (Table 1)",
        "a gain that shrinks with the forcing",
        "the gain in R is greater with RCP than with CMIP5 by 0.02, three times the spread over seeds",
        _has_paper_sets,
        _late_gains,
        lambda gains: gains[0] - gains[1] > 0.02,
        "R gains {0[0]:+.3f} with RCP, {0[1]:+.3f} with CMIP5",
    ),
    Claim(
        "Delaying human forcing by ten years worsens the fit",
        "worse",
        "a higher RMSE over the same years",
        _of(skill),
        scalars("lagged_rmse", "unlagged_rmse"),
        lambda errors: errors[0] > errors[1],
        "{0[0]:.3f} K delayed, {0[1]:.3f} K not",
    ),
    _skill(
        "The forcings reconstruct the AMO (Fig. 6a)",
        "fig6-amo-target",
        0.677,
        0.135,
        (AMO_R_TOLERANCE, AMO_RMSE_TOLERANCE),
    ),
    Claim(
        "Sulphates can drive the AMO (Fig. 6b)",
        "its shape is lost with sulphates fixed",
        "the loss of R is greater than for surrogate series that nothing drives, at p ≤ 0.05",
        _of(amo),
        scalars("r", "fixed_r", "loss_p"),
        lambda ours: ours[2] <= 0.05,
        "R falls from {0[0]:.2f} to {0[1]:.2f}; p = {0[2]:.2f}",
    ),
)
