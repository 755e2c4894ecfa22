"""The scores of an ensemble, each defined and named once for all analyses."""

from collections.abc import Iterable
from functools import partial, reduce

import numpy as np
import xarray as xr

from core.arrays import BoolArray, FloatArray, IntArray
from core.pseudoproxy.analyses.ensembles import Ensemble
from core.pseudoproxy.analyses.parts import first_to_last, years_in_words
from core.pseudoproxy.methods.bayesian import CONVERGED_BELOW
from core.pseudoproxy.methods.diagnostics import (
    SMALL_AMPLITUDE,
    amplitude,
    amplitude_loss,
    amplitude_periods,
    outside,
    scores_against_truth,
)
from core.pseudoproxy.methods.reconstruction import scores
from core.results import number
from core.settings import Span
from core.stats.averages import middle, within

Periods = tuple[Span, Span]
NO_EARLY_YEARS = "The early check holds under three observed years outside the calibration."
NO_UNSEEN_YEARS = "Too few reconstructed years lie outside the calibration."
NO_ERUPTION = "The reconstructed years hold none of the great eruptions."
LITTLE_WARMING = f"The true warming is under {SMALL_AMPLITUDE} K, so a share of it would be chance."
NO_SHARED_PERIOD = "The reconstruction lacks one of the two periods."
# Name, units and meaning.
TRUTH_SCORES = {
    "decadal_re": (
        "Decadal skill (RE)",
        "1",
        "Reduction of error of ten-year means against the truth: 1 is perfect, 0 no better than the calibration's mean",
    ),
    "r": ("r with the truth", "1", "Correlation of single years"),
    "re": ("RE against the truth", "1", "Reduction of error of single years"),
    "rmse": ("RMSE against the truth", "K", "Root mean square error of single years"),
}


def shared_years(ensembles: Iterable[Ensemble]) -> IntArray:
    return reduce(np.intersect1d, (made.years[made.covered] for made in ensembles))


def shared_periods(ensembles: Iterable[Ensemble]) -> Periods:
    """The periods of the amplitude, within the years that all the ensembles cover."""
    return amplitude_periods(shared_years(ensembles))


def change_in_words(periods: Periods) -> str:
    return "{}-{} minus {}-{}".format(*periods[1], *periods[0])


def runs_in_words(made: Ensemble) -> str:
    runs = np.unique(made.runs)
    return f"run {runs[0] + 1}" if len(runs) == 1 else f"{len(runs)} runs"


def unseen_years(made: Ensemble) -> BoolArray:
    return made.covered & outside(made.calibration, len(made.years))


def unseen_in_words(made: Ensemble) -> str:
    return years_in_words(made.years[unseen_years(made)])


def early_years(made: Ensemble, span: Span) -> BoolArray:
    """Those years of the early check that lie outside the calibration, and have a target and every member."""
    return within(made.years, span) & unseen_years(made) & np.isfinite(made.members + made.truth).all(axis=0)


def early_scores(series: FloatArray, truth: FloatArray, made: Ensemble, span: Span) -> FloatArray:
    rows = early_years(made, span)
    return scores(series[..., rows], truth[..., rows], truth[..., made.calibration].mean(axis=-1, keepdims=True))


def early_re(made: Ensemble, span: Span, side: str) -> xr.Variable:
    """Of real proxies. The median of pseudoproxy members would average their noise away, as no real network can."""
    return number(
        early_scores(middle(made.members), made.truth[0], made, span)[0],
        "RE",
        "1",
        "Reduction of error of the ensemble median, in observed years outside the calibration. 1 is perfect, and 0 no "
        "better than the calibration's mean.",
        place=side,
        years=first_to_last(made.years[early_years(made, span)]),
        withheld=NO_EARLY_YEARS,
    )


def withheld_re(made: Ensemble, side: str) -> xr.Variable:
    return number(
        middle(made.skill)[0],
        "RE",
        "1",
        "The paper's score, of the median member. Withheld years lie among fitted ones, so red noise flatters it.",
        place=side,
        years=f"withheld years of {first_to_last(made.years[made.calibration])}",
        withheld="No years are withheld unless proxies and years are sampled.",
    )


def truth_numbers(made: Ensemble, side: str) -> dict[str, xr.Variable]:
    found = scores_against_truth(made.members, made.truth, made.calibration)
    return {
        f"truth_{score}": number(
            middle(found[score]),
            f"{name} in {runs_in_words(made)}",
            units,
            f"{meaning}. The median member, outside the calibration.",
            place=side,
            years=unseen_in_words(made),
            withheld=NO_UNSEEN_YEARS,
        )
        for score, (name, units, meaning) in TRUTH_SCORES.items()
    }


def amplitude_numbers(made: Ensemble, periods: Periods, side: str) -> dict[str, xr.Variable]:
    years, scoped = made.years, partial(number, place=side, years=change_in_words(periods), withheld=NO_SHARED_PERIOD)
    found = middle(amplitude(made.members, years, periods))
    numbers = {"amplitude": scoped(found, "Warming", "K", "The amplitude of the median member.")}
    if made.real:
        return numbers
    true, runs = middle(amplitude(np.where(made.covered, made.truth, np.nan), years, periods)), runs_in_words(made)
    return numbers | {
        "true_amplitude": scoped(true, f"True warming in {runs}", "K", "The model's own amplitude."),
        "amplitude_loss": scoped(
            amplitude_loss(made.members, made.truth, years, periods),
            f"Amplitude lost in {runs}",
            "percent",
            "The share of its own run's true warming that the median member misses. Negative means overestimated.",
            withheld=LITTLE_WARMING,
        ),
    }


def amplitude_caveats(made: Ensemble, side: str, periods: Periods) -> list[str]:
    if made.real or np.isfinite(amplitude_loss(made.members, made.truth, made.years, periods)):
        return []
    return [f"The true warming in the {side} is under {SMALL_AMPLITUDE} K, so no share of it is given."]


def convergence_caveats(made: Ensemble, side: str) -> list[str]:
    if not (unsettled := np.sum(made.rhat > CONVERGED_BELOW)):
        return []
    return [
        f"The sampler has not converged for {unsettled} of {len(made.rhat)} members in the {side} "
        f"(R-hat above {CONVERGED_BELOW}). Raise the number of sweeps."
    ]


def for_side(numbers: dict[str, xr.Variable], side: str) -> dict[str, xr.Variable]:
    return {f"{name}_{side}": value for name, value in numbers.items()}
