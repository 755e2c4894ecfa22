"""Beyond the paper: what each imperfection costs."""

from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr

from core.files import Files
from core.pseudoproxy.analyses import scores
from core.pseudoproxy.analyses.comparisons import coupling, coupling_in_words
from core.pseudoproxy.analyses.ensembles import (
    Ensemble,
    ensemble,
    own_method,
    plan_ensembles,
)
from core.pseudoproxy.analyses.forcing import eruptions_of, member_epochs
from core.pseudoproxy.analyses.lineup import affordable
from core.pseudoproxy.analyses.parts import BOTH, along, by_hemisphere, finish, first_to_last, series_range
from core.pseudoproxy.data.scope import in_each_hemisphere
from core.pseudoproxy.experiments import EXPERIMENTS
from core.pseudoproxy.methods.diagnostics import amplitude_loss, peak_cooling, scores_against_truth
from core.pseudoproxy.methods.reconstruction import OwnMethod
from core.pseudoproxy.settings import Settings
from core.results import analysis, number, variable
from core.stats.averages import middle

IDEAL_SITES = 200
# Each step adds one imperfection to those before it.
CAUSES = {
    "method": EXPERIMENTS["random-sites"].changes | {"site_count": IDEAL_SITES, "gaps": False},
    "number": EXPERIMENTS["random-sites"].changes,
    "places": {"noise": "none"},
    "noise": {},
}
UNKNOWN_LOSS = {
    "amplitude": scores.LITTLE_WARMING,
    "cooling": scores.NO_ERUPTION,
    "correlation": scores.NO_UNSEEN_YEARS,
}
CURVE_MEMBERS, SLOW_CURVE_MEMBERS = 28, 2
SNRS, SIZES = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0), (5, 10, 20, 40, 80, 160)


def _ensembles(plans: dict, files: Files, method: OwnMethod | None) -> dict[str, dict]:
    """By hemisphere, then by the keys of `plans`."""
    sides, own = {key: in_each_hemisphere(plan, files) for key, plan in plans.items()}, own_method(method)
    if not own:
        plan_ensembles(((chosen, False) for each in sides.values() for chosen in each.values()), files)
    hemispheres = next(iter(sides.values()))
    return {side: {key: ensemble(sides[key][side], files, own=own) for key in sides} for side in hemispheres}


def _notes(by_side: dict[str, dict]) -> list[str]:
    return [note for each in by_side.values() for made in each.values() for note in made.notes]


def _convergence(by_side: dict[str, dict]) -> list[str]:
    """A caveat for the worst ensemble of each hemisphere."""
    worst = {side: max(each.values(), key=lambda made: made.rhat.max()) for side, each in by_side.items()}
    return [caveat for side, made in worst.items() for caveat in scores.convergence_caveats(made, side)]


def _losses(made: Ensemble, like: Ensemble, settings: Settings) -> dict[str, float]:
    """The percentage of each quantity that the median member loses, in the years and eruptions that `like` covers."""
    members, eruptions = np.where(like.covered, made.members, np.nan), eruptions_of(like, settings)
    found, true = (
        peak_cooling(member_epochs(x, made.years, eruptions, settings.detrend)) for x in (members, made.truth)
    )
    return {
        "amplitude": amplitude_loss(members, made.truth, made.years, scores.shared_periods([like])),
        "cooling": float(middle(100 * (1 - found / true))),
        "correlation": float(100 * (1 - middle(scores_against_truth(members, made.truth, made.calibration)["r"]))),
    }


@analysis
def budget(settings: Settings, files: Files, method: OwnMethod | None = None) -> xr.Dataset:
    """Split the loss of amplitude, volcanic cooling and correlation among method, number of sites, places and noise.

    Parameters
    ----------
    settings : Settings
    files : Files, optional
    method : callable, optional
        A method of your own, as in `run`.

    Returns
    -------
    Dataset
        `loss` in percent, by hemisphere, cause and quantity. Each cause is added to those before it, so that
        together they make the loss that `skill` gives.

    Examples
    --------
    >>> budget(Settings(data="simulated", hemisphere="north", members=2)).cause.values.tolist()
    ['method', 'number', 'places', 'noise']
    """
    plans = {cause: affordable(settings).replace(**changes) for cause, changes in CAUSES.items()}
    by_side, parts, caveats = _ensembles(plans, files, method), {}, list[str]()
    for side, each in by_side.items():
        last = each["noise"]
        totals, periods = [_losses(made, last, settings) for made in each.values()], scores.shared_periods([last])
        loss = np.diff([list(total.values()) for total in totals], axis=0, prepend=0)
        parts[side] = xr.Dataset(
            {
                "loss": variable(("cause", "quantity"), loss, "Share of the truth lost", "percent"),
                "total_loss": variable("quantity", loss.sum(axis=0), "Share of the truth lost in all", "percent"),
            },
            {"cause": list(CAUSES), "quantity": list(totals[0])},
        )
        events = first_to_last(eruptions_of(last, settings).used)
        when = {
            "amplitude": scores.change_in_words(periods),
            "cooling": f"eruptions of {events}",
            "correlation": scores.unseen_in_words(last),
        }
        for at, (quantity, total) in enumerate(totals[-1].items()):
            lost, runs = f"{quantity.capitalize()} lost", f"in {scores.runs_in_words(last)}"
            scoped = partial(number, units="percent", place=side, years=when[quantity], withheld=UNKNOWN_LOSS[quantity])
            help = "All four causes together: the share of the truth that the median member misses."
            parts[side][f"{quantity}_loss_{side}"] = scoped(total, f"{lost} {runs}", help=help)
            for cause, value in zip(CAUSES, loss[:, at], strict=True):
                name = f"{lost} to {cause} {runs}"
                parts[side][f"{quantity}_{cause}_{side}"] = scoped(value, name, help="A share of the truth.")
        caveats += scores.amplitude_caveats(last, side, periods)
    result = by_hemisphere(parts)
    if len(by_side) == 2:
        steps = {cause: {side: by_side[side][cause] for side in by_side} for cause in CAUSES}
        true = coupling({side: replace(made, members=made.truth) for side, made in steps["noise"].items()})
        loss = np.diff([middle(100 * (1 - coupling(sides) / true)) for sides in steps.values()], prepend=0)
        result["coupling_loss"] = variable("cause", loss, "Share of the north-south correlation lost", "percent")
        years = coupling_in_words(steps["noise"])
        help = "All four causes together, for the median member."
        result["total_coupling_loss"] = number(loss.sum(), "Correlation lost", "percent", help, place=BOTH, years=years)
    return finish(result, settings, files, "loss", _notes(by_side), [*caveats, *_convergence(by_side)])


def _outside_calibration(made: Ensemble) -> xr.Dataset:
    found = scores_against_truth(made.members, made.truth, made.calibration)
    return xr.Dataset(
        series_range(found["re"], "re_", "RE", "1", ()) | series_range(found["r"], "r_", "Correlation", "1", ())
    )


@analysis
def curves(settings: Settings, files: Files, method: OwnMethod | None = None) -> xr.Dataset:
    """Skill outside the calibration over the signal-to-noise ratio, and over the size of a random network.

    Parameters
    ----------
    settings : Settings
    files : Files, optional
    method : callable, optional
        A method of your own, as in `run`.

    Returns
    -------
    Dataset
        The members' median and range of RE and r against the truth, such as `r_median_by_snr` and `re_low_by_size`.

    Examples
    --------
    >>> result = curves(Settings(data="simulated", hemisphere="north", members=2))
    >>> bool(result.r_noisy_north < result.r_clean_north)
    True
    """
    few = affordable(settings.replace(members=min(settings.members, CURVE_MEMBERS)), SLOW_CURVE_MEMBERS)
    plans = {("snr", snr): few.replace(noise="snr", snr=snr) for snr in SNRS}
    plans |= {("size", size): few.replace(random_sites=True, site_count=size, gaps=False) for size in SIZES}
    by_side, parts = _ensembles(plans, files, method), {}
    for side, made in by_side.items():
        parts[side] = part = xr.Dataset()
        for axis, values in (("snr", SNRS), ("size", SIZES)):
            curve = along(axis, {value: _outside_calibration(made[axis, value]) for value in values})
            part.update(curve.rename({name: f"{name}_by_{axis}" for name in curve.data_vars}))
        for name, axis, at, words in (
            ("noisy", "snr", 0.25, "SNR 0.25"),
            ("clean", "snr", 1, "SNR 1"),
            ("few", "size", 10, "10 sites"),
            ("many", "size", 160, "160 sites"),
        ):
            part[f"r_{name}_{side}"] = number(
                float(part[f"r_median_by_{axis}"].sel({axis: at})),
                f"r at {words}",
                "1",
                "Correlation with the truth in the years outside the calibration; the median member.",
                place=side,
                years=scores.unseen_in_words(made[axis, at]),
                withheld=scores.NO_UNSEEN_YEARS,
            )
    notes = [*_notes(by_side), f"Each point has {few.members} members."]
    table = "re_median_by_snr r_median_by_snr re_median_by_size r_median_by_size"
    return finish(by_hemisphere(parts), settings, files, table, notes, _convergence(by_side))
