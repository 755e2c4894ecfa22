"""The central experiment."""

import numpy as np
import xarray as xr

from core.data.wording import listed
from core.files import Files
from core.pseudoproxy.analyses import scores
from core.pseudoproxy.analyses.ensembles import Ensemble, ensemble, ensemble_error, own_method, plan_ensembles
from core.pseudoproxy.analyses.parts import by_hemisphere, finish, first_to_last, years_in_words
from core.pseudoproxy.analyses.proxies import joined_sites, site_variables
from core.pseudoproxy.data.networks import calibrated_records, model_network
from core.pseudoproxy.data.scope import has_records, in_each_hemisphere, records_only
from core.pseudoproxy.data.worlds import REFERENCE_YEARS
from core.pseudoproxy.methods.bayesian import CONVERGED_BELOW
from core.pseudoproxy.methods.diagnostics import coverage
from core.pseudoproxy.methods.intervals import CalibrationError, prediction_band, why_withheld
from core.pseudoproxy.methods.reconstruction import OwnMethod
from core.pseudoproxy.settings import Settings
from core.results import analysis, number, variable
from core.stats.averages import mean_over, middle, within
from core.stats.skill import correlation
from core.stats.smoothing import lowess

POOR_COVERAGE = 70  # percent


def _coverage(series: xr.Dataset, made: Ensemble, settings: Settings) -> dict[str, xr.Variable]:
    """How much of what the reconstruction never saw lies within its band."""
    if made.real:
        checked, what, lacking = scores.early_years(made, settings.verification), "Observations", scores.NO_EARLY_YEARS
    else:
        checked, what, lacking = scores.unseen_years(made), "Truth", scores.NO_UNSEEN_YEARS
    banded = checked & np.isfinite(series.low.values)
    return {
        f"{prefix}coverage": number(
            coverage(
                series[f"{prefix}low"].values, series[f"{prefix}high"].values, series[f"{prefix}target"].values, checked
            ),
            f"{what} within the {band}",
            "percent",
            f"The share of these years, all outside the calibration, that the 5-95% {band} holds. It is near 90% on "
            "average; in one history it can be far off, since an error of the calibration is shared by all years.",
            place=settings.hemisphere,
            years=years_in_words(made.years[banded if banded.any() else checked]),
            withheld="The band is withheld in these years." if checked.any() else lacking,
        )
        for prefix, band in (("", "yearly band"), ("smooth_", "smoothed band"))
    }


def _summary(made: Ensemble, error: CalibrationError, settings: Settings) -> xr.Dataset:
    side, truth, years, members, rows = settings.hemisphere, made.truth[0], made.years, made.members, made.calibration
    name, periods = "Instrumental target" if made.real else "True temperature", scores.shared_periods([made])
    result = xr.Dataset(
        prediction_band(members, error)
        | prediction_band(members, error, settings.smoothing, "Smoothed reconstruction", "smooth_")
        | {
            "target": variable("year", truth, name, "K"),
            "smooth_target": variable("year", lowess(truth, settings.smoothing), f"{name}, smoothed", "K"),
            "members": variable(("year", "member"), members.T.astype(np.float32), "Ensemble members", "K"),
            "calibration": variable("edge", years[rows[[0, -1]]], "Calibration years", "year"),
        },
        {"year": years, "member": np.arange(1, len(members) + 1)},
        {"amplitude_years": scores.change_in_words(periods)},
    )
    if made.real:
        numbers = {"early_re": scores.early_re(made, settings.verification, side), "re": scores.withheld_re(made, side)}
    else:
        numbers = scores.truth_numbers(made, side)
    numbers |= _coverage(result, made, settings) | scores.amplitude_numbers(made, periods, side)
    numbers["calibration_r"] = number(
        middle(correlation(members[:, rows], truth[rows])),
        "Calibration r",
        "1",
        "Of the median member. These years were fitted, so it is no measure of skill.",
        place=side,
        years=first_to_last(years[rows]),
        withheld="The reconstruction does not vary.",
    )
    if np.isfinite(made.rhat).any():
        result["rhat"] = variable("member", made.rhat, "Split R-hat of the member's chains")
        help = f"Near 1 when the sampler's chains agree. Above {CONVERGED_BELOW} they have not converged."
        numbers["worst_rhat"] = number(
            made.rhat.max(), "Worst R-hat", "1", help, place=side, years=first_to_last(years[made.covered])
        )
    return result.assign(scores.for_side(numbers, side))


def _real_beside_model(made: Ensemble, error: CalibrationError, settings: Settings) -> xr.Dataset:
    """The real reconstruction, against the same reference years as the model."""
    level = np.nan_to_num(mean_over(made.targets[0], within(made.years, REFERENCE_YEARS)))
    name = "Smoothed reconstruction from real proxies"
    return xr.Dataset(
        prediction_band(made.members - level, error, settings.smoothing, name, "real_"), {"year": made.years}
    )


@analysis
def run(settings: Settings, files: Files, method: OwnMethod | None = None) -> xr.Dataset:
    """Reconstruct each hemisphere's mean temperature, and set the ensemble against the truth (Figs. 1 and 2).

    Parameters
    ----------
    settings : Settings
    files : Files, optional
    method : callable, optional
        A method of your own, in place of `settings.method`. It is called as `method(proxies, target, calibration)`,
        with a DataFrame by year, a Series of the years that it may fit and an Index of those years. It returns a
        Series by year, or a Dataset with a `median`. See `skill` for an example.

    Returns
    -------
    Dataset
        By year: `median`, the 5-95% prediction interval `low` to `high`, the members' own range `members_low` to
        `members_high`, and `target`; each also as `smooth_...`. For each hemisphere, numbers such as
        `truth_decadal_re_north`, `coverage_north` and `amplitude_loss_north`.

    Examples
    --------
    >>> result = run(Settings(data="simulated", hemisphere="north", members=5))
    >>> result["median"].dims, result.attrs["data_kind"]
    (('year',), 'simulated')
    """
    real, sides = records_only(settings, files), in_each_hemisphere(settings.replace(pool_runs=False), files)
    kinds, own = sorted({real, has_records(settings, files)}), own_method(method)
    if not own:
        plan_ensembles(((chosen, kind) for chosen in sides.values() for kind in kinds), files)
    parts, sites, notes, caveats, removed = {}, {}, list[str](), list[str](), set[str]()
    for side, chosen in sides.items():
        for kind in kinds:
            made, error = ensemble(chosen, files, kind, own), ensemble_error(chosen, files, kind, own)
            if kind == real:
                parts[side] = _summary(made, error, chosen)
                caveats += scores.amplitude_caveats(made, side, scores.shared_periods([made]))
                caveats += why_withheld(made.years, parts[side], f"The band of the {side}")
            else:
                parts[side] = parts[side].merge(_real_beside_model(made, error, chosen), join="outer")
                whose = f"The band of the real proxies in the {side}"
                notes += why_withheld(parts[side].year.values, parts[side], whose, "real_")
            notes += made.notes
            caveats += scores.convergence_caveats(made, side)
            removed.update((calibrated_records if kind else model_network)(chosen, files).attrs["removed"])
        sites[side] = site_variables(chosen, files, real)
        if not real and (held := parts[side][f"smooth_coverage_{side}"].item()) < POOR_COVERAGE:
            caveats.append(
                f"The smoothed band holds only {held:.0f}% of the truth in the {side}: an error of this one "
                "calibration is shared by all years."
            )
        if real and np.isnan(parts[side][f"early_re_{side}"]):
            caveats.append(
                "Nothing checks this reconstruction: the early check, {}-{}, holds under three years with a target "
                "outside the calibration.".format(*settings.verification)
            )
    if unknown := [name for name in settings.removed if name not in removed]:
        notes.append(f"No site here has this name to remove: {listed(unknown)}.")
    result = by_hemisphere(parts).merge(joined_sites(sites), join="outer").transpose("year", ...)
    if len(parts) == 1:
        result = result.squeeze("hemisphere", drop=True)
    changes = "; ".join(dict.fromkeys(part.attrs["amplitude_years"] for part in parts.values()))
    result = result.assign_attrs(amplitude_years=changes, hemispheres=" ".join(parts))
    table = "median low high target available members_low members_high"
    return finish(result, settings, files, table, notes, caveats, real)
