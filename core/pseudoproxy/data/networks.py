"""Proxy networks: real records ready to calibrate, and the sites at which a model is sampled."""

import numpy as np
import xarray as xr

from core.arrays import FloatArray, IntArray
from core.data.wording import listed, spans
from core.errors import InputError, SettingError
from core.files import Files
from core.pseudoproxy.data import sources, uploads
from core.pseudoproxy.data.collections import complete_calibration, note_seasons, screen_records, select_records
from core.pseudoproxy.data.invented_network import built_in_network
from core.pseudoproxy.data.periods import PAPER_CALIBRATION, calibration_rows, chosen_years
from core.pseudoproxy.data.sites import TYPICAL, in_hemisphere, keep_sites, site_table, with_notes
from core.pseudoproxy.data.worlds import world
from core.pseudoproxy.methods.calibration import FEWEST_YEARS, unusable_proxies
from core.pseudoproxy.settings import RECORDS, SITES, Settings, usual_network
from core.runtime.cache import stage
from core.stats.averages import within
from core.stats.noise import stream
from core.stats.skill import correlation, lag1
from core.stats.sphere import nearest_cell


def _on_years(table: xr.Dataset, years: IntArray) -> xr.Dataset:
    return table.reindex(year=years, fill_value={"present": False, "measured": False})


def _calibratable(table: xr.Dataset, rows: IntArray) -> xr.Dataset:
    """Without the sites that cannot be calibrated. A pseudoproxy is yet to be made, so only its gaps count."""
    values = table.value.values[rows] if "value" in table else np.where(table.present[rows], rows[:, None], np.nan)
    names = table.site.values
    for reason, unusable in unusable_proxies(values, table.year.values[rows]).items():
        table = keep_sites(table, ~np.isin(table.site.values, names[unusable]), reason)
    return table


def _without_removed(table: xr.Dataset, settings: Settings) -> xr.Dataset:
    """Removed sites stay in the table, so that a map can show them and the others keep their noise."""
    active = ~np.isin(table.site.values, settings.removed)
    if not active.any():
        raise SettingError("removed", f"no site is left in the {settings.hemisphere}.")
    return table.assign(active=("site", active)).assign_attrs(removed=tuple(table.site.values[~active]))


@stage(*RECORDS, "removed")
def calibrated_records(settings: Settings, files: Files) -> xr.Dataset:
    """Real proxies, the catalogue's or the user's, that are complete over the calibration, with their `target`."""
    if settings.data == "yours" and files:
        table, target = uploads.own_records(settings, files), uploads.own_target(settings, files)
    else:
        table = (sources.pages2k if settings.data == "pages2k" else sources.real_proxies)(settings.hemisphere)
        target = sources.instrumental_mean(settings.instrumental, settings.hemisphere)
    table = select_records(table, settings)
    years = chosen_years(table.year.values, settings)
    table = _on_years(table, years).assign(target=("year", target.reindex(years).to_numpy(float)))
    rows = calibration_rows(years, table.target.values, settings)
    first, last = settings.calibration or PAPER_CALIBRATION[settings.hemisphere]
    if len(rows) <= last - first:
        table = with_notes(
            table, f"Of the calibration years {first}:{last}, the data covers only {spans(years[rows])}."
        )
    table = screen_records(_calibratable(complete_calibration(table, rows, settings), rows), rows, settings)
    table, window = note_seasons(table), table.value.values[rows].T
    table = table.assign(target_correlation=("site", correlation(window, table.target.values[rows])))
    return _without_removed(table.assign(memory=("site", lag1(window))), settings)


def observed_correlation(table: xr.Dataset, rows: IntArray, hemisphere: str, kind: str) -> FloatArray:
    """Each record's correlation with the observed grid: at its own cell, or its strongest in the hemisphere."""
    grid = sources.observed_grid()
    rows = rows[np.isin(table.year.values[rows], grid.year.values)]
    if len(rows) < FEWEST_YEARS:
        raise SettingError("calibration", "a proxy's real correlation needs years that were observed, from 1850.")
    field, records = grid.sel(year=table.year.values[rows]).values.T, table.value.values[rows].T
    if kind == "local":
        return correlation(records, field[nearest_cell(grid.lon, grid.lat, table.lon, table.lat)[0]])
    field = field[in_hemisphere(grid.lat, hemisphere)]
    return np.array([np.nanmax(np.abs(correlation(record, field))) for record in records])


def _described(settings: Settings, files: Files, years: IntArray, rows: IntArray) -> xr.Dataset:
    """The chosen network on the world's years, with as much of each site's quality as is known."""
    network = settings.network or usual_network(settings.data)
    own = settings.data == "yours" and network == "built-in" and ("sites" in files or "proxies" in files)
    if own and not uploads.has_places(settings, files):
        raise InputError("To sample a model where your proxies lie, this needs a file for 'sites'.")
    if own:
        table = uploads.own_network(settings, files, years)
        table = keep_sites(table, np.isfinite(table.lat), "with no row in the table of sites")
        table = table.isel(site=in_hemisphere(table.lat, settings.hemisphere))
        if not table.sizes["site"]:
            raise SettingError("hemisphere", f"none of your sites lies in the {settings.hemisphere}.")
    elif network == "real":
        table = sources.real_proxies(settings.hemisphere)
        target = sources.instrumental_mean(settings.instrumental, settings.hemisphere)
        table = table.assign(target=("year", target.reindex(table.year.values).to_numpy()))
    else:
        table = built_in_network(settings.hemisphere)
        if settings.data in ("ipsl", "icesm", "cmip6"):
            table = with_notes(
                table, "The model output is real; the label 'simulated' is for the invented built-in sites."
            )

    if "value" in table:
        observed = settings.calibration or PAPER_CALIBRATION[settings.hemisphere]
        table = _measured(table, np.flatnonzero(within(table.year.values, observed)), settings)
    keeps_gaps = settings.gaps and (own or np.isin(years[rows], table.year.values).all())
    if settings.gaps and not keeps_gaps:
        table = with_notes(table, "The calibration lies outside the network's years, so its gaps are not copied.")
    table = _on_years(table.drop_vars(["value", "target"], errors="ignore"), years)
    return table if keeps_gaps else table.assign(present=xr.ones_like(table.present))


def _measured(table: xr.Dataset, rows: IntArray, settings: Settings) -> xr.Dataset:
    """Take from the records themselves whatever quality is not stated."""
    window = table.value.values[rows].T
    measured = {"memory": lag1(window)}
    if "target" in table:
        measured["target_correlation"] = correlation(window, table.target.values[rows])
    if settings.noise == "real" and table.correlation.isnull().any():
        measured["correlation"] = observed_correlation(table, rows, settings.hemisphere, settings.correlation)
    return table.assign({name: table[name].variable.fillna(values) for name, values in measured.items()})


def _with_added(table: xr.Dataset, settings: Settings) -> xr.Dataset:
    if any(abs(lat) > 90 or abs(lon) > 360 for lat, lon in settings.added):
        raise SettingError("added", "write each site as latitude:longitude, in degrees.")
    places = np.array([place for place in settings.added if in_hemisphere(place[0], settings.hemisphere)])
    if not len(places):
        return table.assign(added=("site", np.zeros(table.sizes["site"], bool)))
    new = site_table(
        [f"Added {number + 1}" for number in range(len(places))],
        places[:, 1],
        places[:, 0],
        table.year.values,
        np.ones((table.sizes["year"], len(places)), bool),
        **{name: np.median(np.abs(table[name].values)) for name in TYPICAL},
    )
    joined = xr.concat([table, new], "site", join="exact")
    return joined.assign(added=("site", np.arange(joined.sizes["site"]) >= table.sizes["site"]))


@stage(*RECORDS, "network", "noise", "correlation", "gaps")
def _with_quality(settings: Settings, files: Files) -> xr.Dataset:
    """The network's sites that can be calibrated, each with its own quality or else the typical one."""
    model = world(settings, files)
    rows = calibration_rows(model.years, model.truth[0], settings)
    table = _calibratable(_described(settings, files, model.years, rows), rows)
    needed = {"real": ("correlation", "memory"), "target": ("target_correlation", "memory"), "snr": ("memory",)}
    for name in needed.get(settings.noise, ()):
        if (unknown := table.site.values[table[name].isnull().values]).size:
            what = name.replace("_", " ")
            table = with_notes(
                table, f"With no {what} of their own, these sites take {TYPICAL[name]}: {listed(unknown)}."
            )
    return table.assign({name: table[name].variable.fillna(value) for name, value in TYPICAL.items()})


@stage(*SITES)
def model_network(settings: Settings, files: Files) -> xr.Dataset:
    """The sites of a pseudoproxy experiment, each with its `cell` of the world. Random sites have no cell yet."""
    model, table = world(settings, files), _with_added(_with_quality(settings, files), settings)
    cell, distance = nearest_cell(model.lon, model.lat, table.lon, table.lat)
    table = table.assign(cell=("site", cell))
    if not settings.random_sites:
        if (distance > model.reach_km).all():
            raise InputError(f"No site in the {settings.hemisphere} lies within the field. Add a table of sites.")
        return _without_removed(keep_sites(table, distance <= model.reach_km, "as outside the field"), settings)
    table = _without_removed(table, settings)
    table = table.isel(site=table.active.values)
    if settings.site_count:
        # The longest record comes first, so that even a small network spans the years that the whole does.
        order = stream(0, "order of sites").permutation(table.sizes["site"])
        order = np.roll(order, -table.present.values.sum(axis=0)[order].argmax())
        table = table.isel(site=np.resize(order, settings.site_count))
    names = [f"Random {number + 1}" for number in range(table.sizes["site"])]
    return table.assign_coords(site=names).assign(active=("site", np.ones(len(names), bool)))
