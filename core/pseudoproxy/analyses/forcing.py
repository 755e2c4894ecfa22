"""The response to forcing: volcanic cooling (Fig. 5) and scaling factors (Fig. 6)."""

from statistics import median_low
from typing import NamedTuple

import numpy as np
import xarray as xr

from core.arrays import FloatArray, IntArray
from core.errors import SettingError
from core.files import Files
from core.pseudoproxy.analyses.ensembles import Ensemble
from core.pseudoproxy.analyses.lineup import OwnMethods, line_up
from core.pseudoproxy.analyses.parts import REAL, TRUTH, first_to_last, series_range
from core.pseudoproxy.analyses.scores import NO_ERUPTION
from core.pseudoproxy.data import simulated, sources
from core.pseudoproxy.data.scope import in_each_hemisphere
from core.pseudoproxy.data.worlds import World, world
from core.pseudoproxy.methods.diagnostics import LAGS, covered_events, peak_cooling, quiet_events, superposed_epochs
from core.pseudoproxy.methods.tls import leave_one_out, resampled_factors, scaling_factor, unforced
from core.pseudoproxy.settings import Settings
from core.results import analysis, flag, number, variable
from core.stats.averages import middle, quantiles, within
from core.stats.noise import stream

MONTE_CARLO_DRAWS = 300  # for each run
MOST_RESAMPLED_MEMBERS = 100
FEWEST_SCALING_YEARS = 100


class Eruptions(NamedTuple):
    listed: IntArray  # in the forcing of any member's run
    of_member: list[IntArray]  # those whose whole window was reconstructed

    @property
    def used(self) -> IntArray:
        return np.unique(np.concatenate(self.of_member))

    @property
    def per_member(self) -> int:
        """How many the median member has."""
        return median_low(map(len, self.of_member))


def eruption_years(settings: Settings, real: bool, run: int) -> IntArray:
    """Each model is tested at the eruptions of its own forcing. The built-in dates are Sigl's, and need no download."""
    if real and settings.data != "yours":
        return sources.sigl_eruptions().index.to_numpy()
    if settings.data in ("millennium", "icesm"):  # iCESM's one run has CESM-LME's forcing
        return np.array(sources.model_eruptions(simulated.FORCING_OF_MODEL[simulated.MODEL_OF_RUN[run]]))
    return np.array(list(simulated.ERUPTIONS))


def eruptions_of(made: Ensemble, settings: Settings) -> Eruptions:
    listed = {run: eruption_years(settings, made.real, run) for run in np.unique(made.runs)}
    usable = {run: covered_events(events, made.years, made.covered) for run, events in listed.items()}
    return Eruptions(np.unique(np.concatenate(list(listed.values()))), [usable[run] for run in made.runs])


def member_epochs(series: FloatArray, years: IntArray, eruptions: Eruptions, detrend: bool) -> FloatArray:
    """Of a series for each member, at that member's eruptions."""
    pairs = zip(series, eruptions.of_member, strict=True)
    return np.array([superposed_epochs(member, years, events, detrend) for member, events in pairs])


@analysis
def volcanoes(settings: Settings, files: Files, methods: OwnMethods = None) -> xr.Dataset:
    """Superposed epoch analysis of the great eruptions, against the same for years without one (Fig. 5).

    Parameters
    ----------
    settings : Settings
    files : Files, optional
    methods : dict, optional
        Your own methods by name, as in `skill`.

    Returns
    -------
    Dataset
        By lag, experiment and hemisphere: the members' `median`, `low` and `high`, and the same as `quiet_...` for
        years without an eruption. The `cooling` in years 0 and 1, and what `chance` reaches.

    Examples
    --------
    >>> bool(volcanoes(Settings(data="simulated", members=2, experiments="no-noise")).cooling_north > 0.1)
    True
    """
    lineup = line_up(settings, files, methods)

    def measure(title: str, side: str, made: Ensemble) -> xr.Dataset:
        eruptions = eruptions_of(made, settings)
        every = eruptions.listed
        if not eruptions.per_member and title == lineup.focus:
            raise SettingError(
                "period" if settings.period else "data",
                f"the years {made.years[0]} to {made.years[-1]} hold none of the great eruptions, "
                f"which lie between {every[0]} and {every[-1]}.",
            )
        epochs = member_epochs(made.members, made.years, eruptions, settings.detrend)
        present, rng = made.covered, stream(settings.seed, "quiet years")
        draws = quiet_events(every, eruptions.per_member, made.years, present, rng)
        members = made.members[np.arange(len(draws)) % len(made.members)]
        quiet = [superposed_epochs(members[at], made.years, draw, settings.detrend) for at, draw in enumerate(draws)]
        chance = np.array(quiet or [np.full(len(LAGS), np.nan)])
        return xr.Dataset(
            series_range(epochs, "", "Temperature after eruptions", dim="lag")
            | series_range(chance, "quiet_", "Temperature after years without one", dim="lag")
            | {
                "cooling": variable((), middle(peak_cooling(epochs)), "Cooling in years 0 and 1", "K"),
                "chance": variable((), quantiles(peak_cooling(chance))[-1], "Cooling reached by chance, 95%", "K"),
                "eruptions": variable((), eruptions.per_member, "Eruptions"),
            },
            {"lag": variable("lag", LAGS, "Years from the eruption", "year")},
        )

    result = lineup.collect_each(measure)
    result["significant"] = flag(("experiment", "hemisphere"), result.cooling > result.chance, "Cooling beyond chance")
    for prefix, title, words in (
        ("", lineup.focus, "Cooling"),
        ("true_", TRUTH, "True cooling"),
        ("real_", REAL, "Real cooling"),
    ):
        for side, made in lineup.entries.get(title, {}).items():
            value = float(result.cooling.sel(experiment=title, hemisphere=side))
            help = f"{title}: the year of an eruption and the next, against the five before"
            help += ", once a line through each 15-year window is removed." if settings.detrend else "."
            years = f"eruptions of {first_to_last(eruptions_of(made, settings).used)}"
            result[f"{prefix}cooling_{side}"] = number(
                value, words, "K", help, place=side, years=years, withheld=NO_ERUPTION
            )
    dates = ["Your data is tested at the dates of Sigl et al. (2015)."] * (settings.data == "yours")
    return lineup.finish(result, "median low high quiet_low quiet_high", dates)


def _scaling_years(made: Ensemble, known: IntArray, settings: Settings) -> IntArray:
    present = np.isfinite(made.members).all(axis=0) & np.isin(made.years, known)
    years = made.years[present & within(made.years, settings.scaling_period)]
    if len(years) < FEWEST_SCALING_YEARS:
        raise SettingError(
            "scaling_period",
            f"it holds {len(years)} of the reconstructed years, which run from {made.years[0]} to {made.years[-1]}. "
            f"It takes {FEWEST_SCALING_YEARS} to tell a forced response from weather.",
        )
    return years


def _fingerprint(model: World | None, run: int) -> tuple[IntArray, FloatArray, int, FloatArray]:
    """Years, the forced response, how many runs it averages, and unforced variability. None stands for CESM-LME."""
    if model is None:
        table = sources.cesm_global_means()
        runs = table.to_numpy().T
        return table.index.to_numpy(), runs.mean(axis=0), len(runs), unforced(runs)
    family = [other for other, name in enumerate(model.models) if name == model.models[run]]
    if len(family) < 2:
        raise SettingError("data", "a scaling factor needs two or more runs of a model, and this data has one.")
    controls = unforced(model.truth[family]) if model.control is None else model.control[None]
    family.remove(run)
    return model.years, model.truth[family].mean(axis=0), len(family), controls


@analysis
def scaling(settings: Settings, files: Files, methods: OwnMethods = None) -> xr.Dataset:
    """How much of the forced response each reconstruction keeps, by total least squares (Fig. 6).

    Parameters
    ----------
    settings : Settings
    files : Files, optional
    methods : dict, optional
        Your own methods by name, as in `skill`.

    Returns
    -------
    Dataset
        By run, experiment and hemisphere: the scaling `factor`, and its Monte Carlo range `low` to `high`.

    Examples
    --------
    >>> round(scaling(Settings(data="simulated", members=2, experiments="no-noise")).true_factor_north.item())
    1
    """
    lineup, sides = line_up(settings, files, methods), in_each_hemisphere(settings, files)
    used: dict[tuple[str, str], str] = {}
    borrows = REAL in lineup.entries or settings.data == "icesm"

    def measure(title: str, side: str, made: Ensemble) -> xr.Dataset:
        model = None if made.real or settings.data == "icesm" else world(sides[side], files)
        runs, rows = np.unique(made.runs), []
        for run in runs:
            known, forced, count, controls = _fingerprint(model, run)
            years = _scaling_years(made, known, settings)
            used[title, side] = first_to_last(years)
            forced, series = forced[years - known[0]], made.members[made.runs == run][:, years - made.years[0]]
            some, rng = series[:MOST_RESAMPLED_MEMBERS], stream(settings.seed, "controls", run)
            spread = resampled_factors(forced, some, count, controls, MONTE_CARLO_DRAWS // len(some), rng)
            low, _, high = quantiles(spread.ravel())
            rows.append((middle(scaling_factor(forced, series, count)), low, high))
        names = {"factor": "Scaling factor", "low": "Its 5th percentile", "high": "Its 95th percentile"}
        columns = zip(names.items(), np.transpose(rows), strict=True)
        return xr.Dataset({name: variable("run", values, text) for (name, text), values in columns}, {"run": runs + 1})

    result = lineup.collect_each(measure)
    result["mean_factor"] = result.factor.mean("run").assign_attrs(long_name="Mean scaling factor", units="1")
    for prefix, title, words in (("", lineup.focus, ""), ("true_", TRUTH, ", truth"), ("real_", REAL, ", real")):
        for side in lineup.hemispheres if title in lineup.entries else ():
            value = float(result.mean_factor.sel(experiment=title, hemisphere=side))
            help = f"{title}: 1 means the model's full forced response, and 0 none of it."
            result[f"{prefix}factor_{side}"] = number(
                value, f"Scaling{words}", "1", help, place=side, years=used[title, side]
            )
    result.attrs["scaling_years"] = used[lineup.focus, lineup.hemispheres[0]]
    notes, caveats = list[str](), list[str]()
    if borrows:
        whose = "the iCESM run is" if settings.data == "icesm" else "real proxies are"
        (caveats if lineup.focus == REAL or settings.data == "icesm" else notes).append(
            f"For want of hemispheric means, {whose} scaled on the global mean of 13 CESM-LME runs. "
            "A whole response is then above 1 in the north and below it in the south."
        )
        means = sources.cesm_global_means().loc[slice(*settings.scaling_period)]
        runs, years = means.to_numpy().T, first_to_last(means.index.to_numpy())
        for name, weighted, how in (("cesm_factor", True, "weighted"), ("cesm_factor_as_printed", False, "eq. 14")):
            help = "Each real CESM-LME run scaled on the mean of the other twelve, which should give 1."
            factor = leave_one_out(runs, weighted).mean()
            result[name] = number(factor, f"CESM-LME check, {how}", "1", help, place="global", years=years)
    return lineup.finish(result, "factor low high", notes, caveats)
