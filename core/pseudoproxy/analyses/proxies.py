"""The proxies that go into an experiment."""

from typing import Any

import numpy as np
import xarray as xr

from core.data.wording import listed
from core.errors import SettingError
from core.files import Files
from core.pseudoproxy.analyses.ensembles import proxy_source
from core.pseudoproxy.analyses.parts import by_hemisphere, finish, first_to_last
from core.pseudoproxy.data.networks import calibrated_records
from core.pseudoproxy.data.periods import calibration_rows
from core.pseudoproxy.data.pseudoproxies import Sampler
from core.pseudoproxy.data.scope import in_each_hemisphere, records_only
from core.pseudoproxy.settings import Settings
from core.results import analysis, count, flag, number, text, variable, with_scope
from core.stats.averages import middle
from core.stats.skill import correlation, lag1


def site_variables(settings: Settings, files: Files, real: bool, member: int = 0) -> xr.Dataset:
    if real:
        table = calibrated_records(settings, files)
        table = table.assign(added=xr.zeros_like(table.active))
    else:
        sampler = Sampler(settings, files)
        table = sampler.sites
        if settings.random_sites:
            cells = sampler(member).cells
            table = table.assign(lon=("site", sampler.world.lon[cells]), lat=("site", sampler.world.lat[cells]))
    present, active = table.present.values, table.active.values
    return xr.Dataset(
        {
            "site_name": variable("site", table.site.values, "Site"),
            "site_hemisphere": variable("site", np.full(len(active), settings.hemisphere), "Hemisphere of the site"),
            "lon": variable("site", (table.lon.values + 180) % 360 - 180, "Longitude", "degrees_east"),
            "lat": variable("site", table.lat.values, "Latitude", "degrees_north"),
            "archive": text("site", table.archive.values, "Archive"),
            "season": text("site", table.season.values, "Stated season"),
            "first_year": variable("site", table.year.values[present.argmax(axis=0)], "First year", "year"),
            "status": variable(
                "site", np.select([~active, table.added.values], ["removed", "added"], "used"), "Used, added or removed"
            ),
            "available": variable("year", present[:, active].sum(axis=1), "Proxies available"),
        },
        {"year": table.year.values},
    )


def joined_sites(parts: dict[str, xr.Dataset]) -> xr.Dataset:
    available = by_hemisphere({side: part[["available"]] for side, part in parts.items()})
    return xr.concat([part.drop_dims("year") for part in parts.values()], "site").merge(available)


def _quality(settings: Settings, files: Files, real: bool) -> dict[str, Any]:
    """What each proxy was asked to be, and what the first member's is, over the calibration years."""
    if real:
        table = calibrated_records(settings, files)
        rows = calibration_rows(table.year.values, table.target.values, settings)
        values, target = table.value.values[rows].T, table.target.values[rows]
        asked = {}
    else:
        sampler = Sampler(settings, files)
        made, rows, table = sampler(0), sampler.calibration, sampler.sites
        values, target, recipe = made.values[rows].T, sampler.world.truth[made.run, rows], made.recipe
        signal = recipe.signal[rows].T
        wanted = {"none": 1.0, "snr": settings.snr / np.hypot(1, settings.snr), "real": table.correlation.values}
        wanted["target"] = table.target_correlation.values
        matched = settings.noise != "none" and settings.redness is None
        obtained = correlation(values, target if settings.noise == "target" else signal)
        asked = {
            "wanted_r": variable(
                "site", np.abs(wanted[settings.noise]) * np.ones(len(values)), "Correlation asked for"
            ),
            "obtained_r": variable("site", obtained, "Correlation obtained"),
            "wanted_memory": variable("site", np.where(matched, table.memory.values, np.nan), "Lag-1 asked for"),
            "correlation_unmet": flag("site", recipe.correlation_unmet, "No noise gives this r"),
            "memory_unmet": flag("site", recipe.memory_unmet, "No noise gives this lag-1"),
        }
    return asked | {
        "target_r": variable("site", correlation(values, target), "Correlation with the hemispheric mean"),
        "memory": variable("site", lag1(values), "Lag-1 autocorrelation"),
    }


@analysis
def network(settings: Settings, files: Files) -> xr.Dataset:
    """The sites, how many exist in each year, and whether each pseudoproxy could be given the noise asked for.

    Parameters
    ----------
    settings : Settings
    files : Files, optional

    Returns
    -------
    Dataset
        By site: its place, archive, season and first year, and its correlation and memory over the calibration. By
        year: `available`.

    Examples
    --------
    >>> network(Settings(data="simulated", hemisphere="north")).oldest_sites.item()
    23
    """
    real, parts, notes, calibrated = records_only(settings, files), {}, list[str](), []
    for side, own in in_each_hemisphere(settings.replace(pool_runs=False), files).items():
        parts[side] = site_variables(own, files, real).assign(_quality(own, files, real))
        source = proxy_source(own, files, real)
        notes += source.notes
        calibrated.append(first_to_last(source.years[source.calibration]))
    result = joined_sites(parts)
    used = result.isel(site=(result.status != "removed").values)
    available = result.available.sum("hemisphere")
    available = available[available > 0]
    oldest, span, first = available[0], first_to_last(available.year.values), str(available.year.values[0])
    result["sites"] = count(used.sizes["site"], "Proxies", "Those with a value in any of these years.", years=span)
    result["oldest_sites"] = count(oldest, f"Reaching back to {first}", "Proxies in the first year.", years=first)
    result["median_target_r"] = number(
        middle(np.abs(used.target_r.values)),
        "r with the mean",
        "1",
        "The median proxy's correlation with its hemisphere's mean, without its sign.",
    )
    if not real:
        unmet = (used.correlation_unmet | used.memory_unmet).values > 0
        why = "Proxies whose correlation or memory no noise with a redness of 0 to 0.9 can give. They get the nearest."
        result["unmet"] = count(unmet.sum(), "Noise not as asked", why)
        if unmet.any():
            notes.append(
                f"These proxies get the nearest noise that is possible: {listed(used.site_name.values[unmet])}."
            )
    columns = " ".join(str(name) for name, array in result.data_vars.items() if array.dims == ("site",))
    result = with_scope(result, place=" and ".join(parts), years=" and ".join(dict.fromkeys(calibrated)))
    return finish(result, settings, files, columns, notes, real=real)


@analysis
def pseudoproxies(settings: Settings, files: Files, member: int = 1) -> xr.Dataset:
    """The pseudoproxies from which a member of `run` is reconstructed, and the truth that it should find.

    Parameters
    ----------
    settings : Settings
    files : Files, optional
    member : int
        Counted from 1, as in the result of `run`.

    Returns
    -------
    Dataset
        `proxies` by year and site, with each site's `lon`, `lat` and `site_hemisphere`; and `target` by year, and by
        hemisphere if there are two.

    Examples
    --------
    >>> made = pseudoproxies(Settings(data="simulated", hemisphere="north", snr=0.5), member=7)
    >>> made.proxies.dims, made.proxies.shape
    (('year', 'site'), (1001, 53))
    """
    if not isinstance(member, int | np.integer) or member < 1:
        raise SettingError("member", f"has to be a whole number from 1 up, not {member!r}.")
    sites, targets, notes = [], {}, list[str]()
    for side, own in in_each_hemisphere(settings.replace(pool_runs=False), files).items():
        source, table = proxy_source(own, files, real=False), site_variables(own, files, False, member - 1)
        table = table.isel(site=(table.status != "removed").values)[["lon", "lat", "site_hemisphere", "year"]]
        values = variable(("year", "site"), source.proxies_of(member - 1), "Pseudoproxy")
        names = [
            f"{name} {side}" if settings.random_sites or name.startswith("Added ") else name for name in source.names
        ]
        sites.append(table.assign(proxies=values).assign_coords(site=names))
        truth = variable("year", source.targets[source.run_of(member - 1)], "True temperature", "K")
        targets[side] = xr.Dataset({"target": truth}, {"year": source.years})
        notes += source.notes
    target = by_hemisphere(targets) if len(targets) > 1 else next(iter(targets.values()))
    result = xr.concat(sites, "site", join="outer").merge(target, join="outer").transpose("year", ...)
    return finish(result, settings, files, "proxies", notes)
