"""Experiments side by side: their series, their skill, and how the hemispheres relate (Figs. 1 to 4)."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import xarray as xr

from core.arrays import BoolArray, FloatArray, IntArray
from core.errors import SettingError
from core.files import Files
from core.pseudoproxy.analyses import scores
from core.pseudoproxy.analyses.ensembles import Ensemble
from core.pseudoproxy.analyses.lineup import OwnMethods, Sides, line_up
from core.pseudoproxy.analyses.parts import BOTH, REAL, TRUTH, along, box, first_to_last, series_range, years_in_words
from core.pseudoproxy.data.scope import in_each_hemisphere
from core.pseudoproxy.data.worlds import REFERENCE_YEARS
from core.pseudoproxy.methods.calibration import FEWEST_YEARS
from core.pseudoproxy.methods.diagnostics import amplitude, amplitude_loss, decadal_swings, scores_against_truth
from core.pseudoproxy.methods.intervals import prediction_band, why_withheld
from core.pseudoproxy.methods.reconstruction import SCORES
from core.pseudoproxy.settings import Settings
from core.results import analysis, number, variable
from core.stats.averages import mean_over, middle, within
from core.stats.skill import correlation
from core.stats.smoothing import lowess

COUPLING_YEARS = (1400, 1999)
EXTREME = 1.0  # standard deviations
PAPER_LOSS = {"north": 22.0, "south": 31.0}  # percent of the amplitude, with perfect proxies (Fig. 3b)
SCORE_NAMES = {"re": ("RE", "1"), "r2": ("r²", "1"), "rmse": ("RMSE", "K")}


def _paired(sides: Sides) -> tuple[IntArray, FloatArray, FloatArray]:
    """The years that the hemispheres share, and each one's members. Member n goes with member n."""
    north, south = sides["north"], sides["south"]
    years, in_north, in_south = np.intersect1d(north.years, south.years, return_indices=True)
    return years, north.members[:, in_north], south.members[:, in_south]


def _coupling_years(years: IntArray) -> BoolArray:
    """The paper's, or all if the data lies elsewhere."""
    late = within(years, COUPLING_YEARS)
    return late | (late.sum() < FEWEST_YEARS)


def coupling(sides: Sides) -> FloatArray:
    """Each member's correlation of yearly northern and southern temperature."""
    years, north, south = _paired(sides)
    return correlation(north[:, _coupling_years(years)], south[:, _coupling_years(years)])


def coupling_in_words(sides: Sides) -> str:
    years, north, south = _paired(sides)
    return first_to_last(years[_coupling_years(years) & np.isfinite(north + south).any(axis=0)])


def _reference_years(ensembles: Iterable[Ensemble]) -> IntArray:
    """Those of 1961-1990 that all cover; all that they cover, if these are too few."""
    shared = scores.shared_years(ensembles)
    usual = shared[within(shared, REFERENCE_YEARS)]
    return usual if len(usual) >= FEWEST_YEARS else shared


@analysis
def compare(settings: Settings, files: Files, methods: OwnMethods = None) -> xr.Dataset:
    """Each experiment's reconstructions of one model run, and their standardised difference (Figs. 1 and 2).

    Parameters
    ----------
    settings : Settings
    files : Files, optional
    methods : dict, optional
        Your own methods by name, as in `skill`.

    Returns
    -------
    Dataset
        Smoothed, by year, experiment and hemisphere: `median`, the prediction interval `low` to `high`, and
        `members_low` to `members_high`. With both hemispheres, `difference_median` and its members' range.

    Examples
    --------
    >>> compare(Settings(data="simulated", members=2, experiments="no-noise")).experiment.values.tolist()
    ['Model truth', 'NoNoise']
    """
    lineup = line_up(settings.replace(pool_runs=False), files, methods)
    reference = _reference_years(made for sides in lineup.entries.values() for made in sides.values())
    notes, caveats = list[str](), list[str]()

    def curves(title: str, side: str, made: Ensemble) -> xr.Dataset:
        anomalies = made.members - mean_over(made.members, np.isin(made.years, reference))[:, None]
        error = None if title == TRUTH else lineup.error(title, side)
        band = prediction_band(anomalies, error, settings.smoothing, f"Temperature against {first_to_last(reference)}")
        said = caveats if title == lineup.focus else notes
        said += why_withheld(made.years, band, f"The band of {title} in the {side}")
        rmse = np.nan if made.real else middle(scores_against_truth(made.members, made.truth, made.calibration)["rmse"])
        band["error"] = variable((), rmse, "RMSE against the truth outside the calibration, median member", "K")
        return xr.Dataset(band, {"year": made.years})

    def difference(_: str, sides: Sides) -> xr.Dataset:
        years, north, south = _paired(sides)
        contrast = lowess(decadal_swings(north) - decadal_swings(south), settings.smoothing)
        return xr.Dataset(
            series_range(contrast, "difference_", "North minus south, standardised", "1"), {"year": years}
        )

    result = lineup.collect_each(curves)
    if len(lineup.hemispheres) == 2:
        result = result.merge(lineup.collect(difference), join="outer")
    for side, made in lineup.entries[lineup.focus].items():
        course = result.sel(experiment=lineup.focus, hemisphere=side)
        width = (course.high - course.low).values
        result[f"spread_{side}"] = number(
            mean_over(width),
            "Band width",
            "K",
            f"{lineup.focus}: the mean width of its smoothed 5-95% prediction interval.",
            place=side,
            years=years_in_words(result.year.values[np.isfinite(width)]),
            withheld="The proxies follow the target too weakly to bound a past climate.",
        )
        if not made.real:
            result[f"error_{side}"] = scores.truth_numbers(made, side)["truth_rmse"]
    result = result.transpose("year", ...).assign_attrs(reference_years=first_to_last(reference))
    return lineup.finish(result, "median low high members_low members_high", notes, caveats)


def _distance_to_real(result: xr.Dataset) -> xr.DataArray:
    """The root mean square gap between each experiment's median scores and the real proxies'."""
    medians = result[[f"{when}{score}" for when in ("", "early_") for score in SCORES]].sel(quantile=0.5, drop=True)
    gaps = (medians - medians.sel(experiment=REAL, drop=True)).to_dataarray("score")
    distance = (gaps**2).mean(("score", "hemisphere")) ** 0.5
    return distance.where(distance.experiment != REAL).assign_attrs(long_name="Distance from real skill", units="1")


@analysis
def skill(settings: Settings, files: Files, methods: OwnMethods = None) -> xr.Dataset:
    """Skill against the truth, on withheld and on early years, and the amplitude since the Little Ice Age (Fig. 3).

    Parameters
    ----------
    settings : Settings
    files : Files, optional
    methods : dict, optional
        Your own methods by name, to stand beside `settings.experiments`. Each gets the pseudoproxies of the current
        settings, and is called for each member as `method(proxies, target, calibration)`: a DataFrame by year, a
        Series of the years that it may fit, and an Index of those years. It returns a Series by year, or a Dataset
        with a `median`. With sampling, a member's function gets 90% of the proxies, and not its withheld years.

    Returns
    -------
    Dataset
        Quantiles over the members, by experiment and hemisphere: `truth_decadal_re`, `truth_r`, `truth_re` and
        `truth_rmse` outside the calibration; the paper's `re`, `r2` and `rmse` on withheld years; the same as
        `early_...`; and `amplitude`. Also `amplitude_loss`, by experiment and hemisphere.

    Examples
    --------
    >>> def inverse_regression(proxies, target, calibration):
    ...     composite = (proxies - proxies.loc[calibration].mean()).mean(axis=1)
    ...     slope, offset = np.polyfit(composite[calibration], target, 1)
    ...     return slope * composite + offset
    >>> settings = Settings(data="simulated", hemisphere="north", members=3, experiments="cps,pcr")
    >>> skill(settings, methods={"Mine": inverse_regression}).experiment.values.tolist()
    ['Model truth', 'CPS', 'PCR', 'Mine']
    """
    lineup = line_up(settings, files, methods)
    periods = scores.shared_periods(made for sides in lineup.entries.values() for made in sides.values())
    change = scores.change_in_words(periods)

    def measure(title: str, _: str, made: Ensemble) -> xr.Dataset:
        is_scored, has_truth = title != TRUTH, title != TRUTH and not made.real
        found = scores_against_truth(made.members, made.truth, made.calibration) if has_truth else {}
        early = scores.early_scores(made.members, made.truth, made, settings.verification) * (
            1 if is_scored else np.nan
        )
        boxes = {"amplitude": box(amplitude(made.members, made.years, periods), f"Amplitude, {change}", "K")}
        for at, (score, (name, units)) in enumerate(SCORE_NAMES.items()):
            boxes[score] = box(made.skill[:, at], f"{name} on withheld years", units)
            boxes[f"early_{score}"] = box(early[at], f"{name} in the early check", units)
        for score, (name, units, _) in scores.TRUTH_SCORES.items() if lineup.focus != REAL else ():
            boxes[f"truth_{score}"] = box(found.get(score, np.full(1, np.nan)), name, units)
        loss = amplitude_loss(made.members, made.truth, made.years, periods) if has_truth else np.nan
        return xr.Dataset(boxes).assign(amplitude_loss=variable((), loss, f"Amplitude lost, {change}", "percent"))

    result, caveats = lineup.collect_each(measure), []
    table = " ".join(str(name) for name, array in result.items() if "quantile" in array.dims)
    for side, made in lineup.entries[lineup.focus].items():
        if made.real:
            numbers = {"early_re": scores.early_re(made, settings.verification, side)}
        else:
            numbers = scores.truth_numbers(made, side)
        numbers |= {"re": scores.withheld_re(made, side)} | scores.amplitude_numbers(made, periods, side)
        result.update(scores.for_side(numbers, side))
        caveats += scores.amplitude_caveats(made, side, periods)
        result.attrs["early_years"] = first_to_last(made.years[scores.early_years(made, settings.verification)])
    paper = [PAPER_LOSS[side] for side in lineup.hemispheres]
    result["paper_loss"] = variable("hemisphere", paper, "Amplitude that perfect proxies lose in the paper", "percent")
    if REAL in lineup.entries and lineup.focus != REAL:
        result["distance"] = _distance_to_real(result)
        if result.distance.notnull().any():
            result.attrs["best_match"] = result.distance.idxmin().item()
    return lineup.finish(result, table, caveats=caveats)


@analysis
def hemispheres(settings: Settings, files: Files, methods: OwnMethods = None) -> xr.Dataset:
    """How closely north and south move together, how far they part, and when both are extreme (Fig. 4).

    Parameters
    ----------
    settings : Settings
    files : Files, optional
    methods : dict, optional
        Your own methods by name, as in `skill`.

    Returns
    -------
    Dataset
        By experiment: quantiles of the `correlation` and of the decadal `difference`, and by year the share of
        members that are `extreme`. The headline numbers are `coupling` and `contrast`.

    Examples
    --------
    >>> result = hemispheres(Settings(data="simulated", members=2, experiments="no-noise"))
    >>> bool(result.coupling < result.true_coupling)
    True
    """
    if len(in_each_hemisphere(settings, files)) < 2:
        raise SettingError("hemisphere", "this needs both hemispheres, and data that covers both.")
    lineup = line_up(settings, files, methods)

    def measure(_: str, sides: Sides) -> xr.Dataset:
        years, north, south = _paired(sides)
        swings = np.stack([decadal_swings(north), decadal_swings(south)])
        together = mean_over(swings.mean(axis=0), axis=0)
        extremes = {
            kind: xr.Dataset(
                {
                    "extreme": variable(
                        "year",
                        np.where(
                            np.isfinite(together), 100 * (sign * swings > EXTREME).all(axis=0).mean(axis=0), np.nan
                        ),
                        "Members with an extreme decade in both hemispheres",
                        "percent",
                    ),
                    "peak_year": variable(
                        (), years[np.nan_to_num(sign * together, nan=-np.inf).argmax()], "Most extreme decade", "year"
                    ),
                },
                {"year": years},
            )
            for kind, sign in (("cold", -1), ("warm", 1))
        }
        return along("kind", extremes).assign(
            correlation=box(coupling(sides), "Correlation of north and south"),
            difference=box(
                mean_over(np.abs(swings[0] - swings[1]), _coupling_years(years)), "Mean size of north minus south"
            ),
        )

    result = lineup.collect(measure)
    medians = result.sel(quantile=0.5)
    for prefix, title, words in (
        ("", lineup.focus, ""),
        ("true_", TRUTH, ", model truth"),
        ("real_", REAL, ", real proxies"),
    ):
        if title in lineup.entries:
            own = medians.sel(experiment=title)
            when = coupling_in_words(lineup.entries[title])
            scoped = partial(number, place=BOTH, years=when, withheld="The hemispheres share too few years.")
            help = f"{title}: the median correlation of yearly northern and southern temperature."
            result[f"{prefix}coupling"] = scoped(float(own.correlation), f"Correlation{words}", "1", help)
            help = f"{title}: the mean size of the decadal difference, in standard deviations."
            result[f"{prefix}contrast"] = scoped(float(own.difference), f"Decadal gap{words}", "1", help)
    return lineup.finish(result, "correlation difference")
