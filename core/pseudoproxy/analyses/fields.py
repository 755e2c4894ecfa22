"""Beyond the paper: maps of the past by data assimilation, and where they can be trusted."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from core.arrays import BoolArray
from core.errors import SettingError
from core.files import Files
from core.pseudoproxy.analyses import scores
from core.pseudoproxy.analyses.ensembles import proxy_source
from core.pseudoproxy.analyses.forcing import eruption_years
from core.pseudoproxy.analyses.parts import finish, first_to_last, years_in_words
from core.pseudoproxy.analyses.proxies import site_variables
from core.pseudoproxy.data import priors
from core.pseudoproxy.data.periods import USUAL_MAP_YEAR
from core.pseudoproxy.data.pseudoproxies import Sampler
from core.pseudoproxy.data.scope import in_each_hemisphere, records_only
from core.pseudoproxy.data.worlds import temperatures
from core.pseudoproxy.methods.assimilation import assimilate, proxy_estimates
from core.pseudoproxy.methods.diagnostics import covered_events, efficiency, peak_cooling, superposed_epochs
from core.pseudoproxy.methods.kalman import WITHHELD_FOLDS
from core.pseudoproxy.settings import PSEUDOPROXIES, Settings
from core.results import analysis, number, variable
from core.runtime.cache import stage
from core.stats.averages import mean_over, middle, weighted_mean, within
from core.stats.skill import correlation

FEWEST_SCORED_YEARS = 10
SAMPLED_MAPS = 50  # for their usual size
MOST_VALUES = 8_000_000  # years times cells, in a hemisphere
REAL_PRIOR = "The prior is the IPSL historical runs to 1950, whose grid the maps have. The check is infilled HadCRUT4."


@stage(*PSEUDOPROXIES, "sampling", "localisation")
def _reconstructed(settings: Settings, files: Files, real: bool) -> xr.Dataset:
    """One hemisphere's field from the first member's proxies, and its truth, against the calibration years."""
    source = proxy_source(settings, files, real)
    years, rows, link = source.years, source.calibration, source.prior_of(0)
    if real:
        prior = priors.real_prior_field(settings.hemisphere)
        area = np.cos(np.radians(prior.lat.values))
        truth = priors.observed_in_cells(prior.lon.values, prior.lat.values, settings.hemisphere, years)
    else:
        sampler = Sampler(settings, files)
        cells, at = np.unique(sampler.candidates, return_inverse=True)
        if len(years) * len(cells) > MOST_VALUES:
            raise SettingError("period", f"maps of this grid take at most {MOST_VALUES // len(cells)} years.")
        runs, area = (priors.prior_run(sampler, 0), sampler.run_of(0)), np.bincount(at, sampler.chance)
        other, truth = (temperatures(settings, files, run, tuple(cells.tolist())) for run in runs)
        places = {"lon": ("cell", sampler.world.lon[cells]), "lat": ("cell", sampler.world.lat[cells])}
        prior = xr.DataArray(other, places, ("member", "cell"))
    proxies, local = (pd.DataFrame(values, years, source.names) for values in (source.proxies_of(0), link.local))
    estimates, variance = proxy_estimates(
        proxies, local, pd.DataFrame(link.at_sites, columns=source.names), years[rows]
    )
    sites = site_variables(settings, files, real).drop_dims("year")
    placed = sites.to_dataframe().set_index("site_name")
    found = assimilate(
        prior.copy(data=prior.values - prior.values.mean(axis=0)),
        estimates,
        proxies,
        variance,
        localisation_km=settings.localisation,
        sites=placed,
        repeats=WITHHELD_FOLDS if settings.sampling else 1,
        seed=settings.seed,
    )
    covered, unseen = np.asarray(source.present.any(axis=1)), ~np.isin(years, years[rows])
    withheld_r = np.full(len(placed), np.nan)
    if "withheld" in found:
        withheld_r[placed.index.get_indexer(source.names)] = correlation(
            found.withheld.values[unseen].T, proxies.to_numpy()[unseen].T
        )
    fields = {"mean": found["mean"].values, "spread": found.spread.values, "truth": truth - truth[rows].mean(axis=0)}
    for name, values in fields.items():
        sites[name] = ("year", "cell"), np.where(covered[:, None], values, np.nan).astype(np.float32)
    return sites.assign(
        cell_lon=variable("cell", (prior.lon.values + 180) % 360 - 180, "Longitude", "degrees_east"),
        cell_lat=variable("cell", prior.lat.values, "Latitude", "degrees_north"),
        area=variable("cell", area / area.sum(), "Share of the hemisphere"),
        covered=("year", covered),
        unseen=("year", unseen & covered),
        withheld_r=variable("site", withheld_r, "Correlation with its prediction when withheld"),
        year=years,
    ).assign_attrs(notes=source.notes, calibration=years[rows])


def _hemispheres(settings: Settings, files: Files) -> tuple[bool, dict[str, xr.Dataset]]:
    real, sides = records_only(settings, files), in_each_hemisphere(settings.replace(pool_runs=False), files)
    return real, {side: _reconstructed(own, files, real) for side, own in sides.items()}


def _joined(
    fields: dict[str, xr.Dataset],
    parts: dict[str, dict[str, xr.Variable]],
    settings: Settings,
    files: Files,
    real: bool,
) -> xr.Dataset:
    """The hemispheres' maps as one, with their sites, and each one's numbers under its name."""
    cells, sites, numbers = [], [], dict[str, xr.Variable]()
    for side, field in fields.items():
        numbers |= scores.for_side({name: value for name, value in parts[side].items() if not value.ndim}, side)
        maps = {name: value for name, value in parts[side].items() if value.ndim}
        cells.append(field[["cell_lon", "cell_lat"]].assign(maps))
        sites.append(field.drop_dims(["year", "cell"]))
    notes = [note for field in fields.values() for note in field.attrs["notes"]] + [REAL_PRIOR] * real
    result = xr.concat(cells, "cell").drop_attrs(deep=False)
    table = " ".join(map(str, result.data_vars))
    result = (
        result.assign(xr.concat(sites, "site").data_vars).assign(numbers).assign_attrs(hemispheres=" ".join(fields))
    )
    return finish(result, settings, files, table, notes, real=real)


def _shown_years(field: xr.Dataset, settings: Settings, real: bool) -> BoolArray:
    covered = field.year.values[field.covered.values]
    first = np.clip(USUAL_MAP_YEAR[real], covered[0], covered[-1]) if settings.map_year is None else settings.map_year
    shown = within(field.year.values, (first, first + settings.map_span - 1)) & field.covered.values
    if not shown.any():
        raise SettingError("map_year", f"{first} has no proxy. The reconstruction covers {first_to_last(covered)}.")
    return shown


def _usual_size(field: xr.Dataset, span: int) -> float:
    """Of the truth, in means of `span` years, and at least of the reconstruction."""
    starts = range(0, field.sizes["year"], max(span, field.sizes["year"] // SAMPLED_MAPS))
    means = np.array([[field[name].values[at : at + span].mean(axis=0) for at in starts] for name in ("mean", "truth")])
    return 2 * float(np.sqrt(np.nanmax(mean_over(means.reshape(2, -1) ** 2))))


@analysis
def maps(settings: Settings, files: Files) -> xr.Dataset:
    """The truth, its reconstruction by data assimilation and their difference, in chosen years and after eruptions.

    Parameters
    ----------
    settings : Settings
    files : Files, optional

    Returns
    -------
    Dataset
        By cell, against the calibration years: `truth`, `reconstruction`, `difference` and `uncertainty` in the
        `map_span` years from `map_year`; and `true_eruptions` and `eruptions`, the mean of years 0 and 1 of the great
        eruptions. With real proxies the truth is the observed grid, and is missing before 1850.

    Examples
    --------
    >>> result = maps(Settings(data="simulated", hemisphere="north", map_year=1259))
    >>> bool(result.true_mean_north < result.mean_north < 0)
    True
    """
    real, fields = _hemispheres(settings, files)
    parts, whose = {}, "Observed" if real else "True"
    for side, field in fields.items():
        years, shown, area = field.year.values, _shown_years(field, settings, real), field.area.values
        when, against = first_to_last(years[shown]), f"against {first_to_last(field.attrs['calibration'])}"
        series = np.stack([field["mean"].values.T, field.truth.values.T])
        found, true = series[..., shown].mean(axis=-1)
        events = covered_events(eruption_years(settings, real, settings.simulation - 1), years, field.covered.values)
        after, true_after = -peak_cooling(superposed_epochs(series, years, events, settings.detrend))
        variance = mean_over(field.spread.values[shown].T ** 2)
        scoped = partial(number, place=side, years=when, withheld="These years were not observed.")
        erupting = f"after the eruptions of {first_to_last(events)}"
        parts[side] = {
            "truth": variable("cell", true, f"{whose} temperature, {when}, {against}", "K"),
            "reconstruction": variable("cell", found, f"Reconstruction, {when}, {against}", "K"),
            "difference": variable(
                "cell", found - true, f"Reconstruction less {whose.lower()} temperature, {when}", "K"
            ),
            "uncertainty": variable("cell", np.sqrt(variance), f"Posterior standard deviation of a year, {when}", "K"),
            "true_eruptions": variable("cell", true_after, f"{whose} temperature {erupting}", "K"),
            "eruptions": variable("cell", after, f"Reconstruction {erupting}", "K"),
            "mean": scoped(weighted_mean(found, area), "Reconstructed mean", "K", f"By area, {against}."),
            "true_mean": scoped(weighted_mean(true, area), f"{whose} mean", "K", f"By area, {against}."),
            "spread": scoped(
                np.sqrt(weighted_mean(variance, area)),
                "Local spread",
                "K",
                "The posterior's standard deviation in a single year and cell, as a root mean square by area.",
            ),
            "error": scoped(
                np.sqrt(weighted_mean((found - true) ** 2, area)),
                "Local error",
                "K",
                "The root mean square of the map of differences, by area.",
            ),
        }
    size = max(_usual_size(field, settings.map_span) for field in fields.values())
    help = "Two standard deviations of such a map's values, over all years and cells."
    result = _joined(fields, parts, settings, files, real).assign_attrs(years=when)
    everywhere = {"place": " and ".join(fields), "years": first_to_last(years[field.covered.values])}
    return result.assign(usual_size=number(size, "Usual size of an anomaly", "K", help, **everywhere))


@analysis
def field_skill(settings: Settings, files: Files) -> xr.Dataset:
    """In each cell, how well data assimilation recovers the years outside the calibration, and whether it knows.

    Parameters
    ----------
    settings : Settings
    files : Files, optional

    Returns
    -------
    Dataset
        By cell: the correlation `r`, the coefficient of efficiency `ce`, and `error_ratio`, the RMSE over the
        posterior's spread. Real proxies are scored against the observed grid in the years `verification`. By site:
        `withheld_r`, each proxy's correlation with what the others predict of it.

    Examples
    --------
    >>> result = field_skill(Settings(data="simulated", hemisphere="north"))
    >>> bool(result.r.max() > 0.7)
    True
    """
    real, fields = _hemispheres(settings, files)
    parts = {}
    for side, field in fields.items():
        years, area = field.year.values, field.area.values
        scored = field.unseen.values & np.isfinite(field.truth.values).any(axis=1)
        scored &= within(years, settings.verification) if real else True
        if scored.sum() < FEWEST_SCORED_YEARS:
            raise SettingError(
                "verification" if real else "calibration",
                f"{scored.sum()} years outside the calibration can be scored, and it takes {FEWEST_SCORED_YEARS}.",
            )
        when, unseen = years_in_words(years[scored]), years_in_words(years[field.unseen.values])
        found, spread, true = (field[name].values[scored].T.astype(float) for name in ("mean", "spread", "truth"))
        r, ce = correlation(found, true), efficiency(found, true)
        squares, expected = mean_over((found - true) ** 2), mean_over(spread**2, np.isfinite(true))
        scoped = partial(number, place=side, years=when, withheld="The maps do not vary in these years.")
        parts[side] = {
            "r": variable("cell", r, "Correlation"),
            "ce": variable("cell", ce, "Coefficient of efficiency"),
            "error_ratio": variable(
                "cell", np.sqrt(squares / np.where(expected > 0, expected, np.nan)), "Error over spread"
            ),
            "mean_r": scoped(weighted_mean(r, area), "Mean local r", "1", "Of single years, by area."),
            "skilful": scoped(
                weighted_mean(np.where(np.isnan(ce), np.nan, 100.0 * (ce > 0)), area),
                "Area with skill",
                "percent",
                "Where the coefficient of efficiency is above 0: the map beats the mean of these very years.",
            ),
            "mean_error_ratio": scoped(
                np.sqrt(weighted_mean(squares, area) / weighted_mean(expected, area)),
                "Error over spread",
                "1",
                "1 if the stated spread is right. Above 1, the reconstruction is surer than it should be.",
            ),
            "median_withheld_r": scoped(
                middle(field.withheld_r.values),
                "r of withheld proxies",
                "1",
                "The median proxy's correlation with what the others predict of it, outside the calibration.",
                years=unseen,
                withheld="No proxy is withheld without sampling, or if it is the only one.",
            ),
        }
    return _joined(fields, parts, settings, files, real)
