"""Beyond the paper: where one more proxy would help most."""

from functools import partial

import numpy as np
import xarray as xr

from core.arrays import FloatArray
from core.errors import SettingError
from core.files import Files
from core.pseudoproxy.analyses import scores
from core.pseudoproxy.analyses.ensembles import (
    check_effort,
    seconds_needed,
)
from core.pseudoproxy.analyses.parts import finish
from core.pseudoproxy.analyses.proxies import site_variables
from core.pseudoproxy.data.pseudoproxies import Sampler
from core.pseudoproxy.data.scope import in_each_hemisphere
from core.pseudoproxy.data.sites import TYPICAL, even_points, in_hemisphere
from core.pseudoproxy.data.worlds import temperatures
from core.pseudoproxy.experiments import SLOW_METHODS
from core.pseudoproxy.methods.nested import find_nests
from core.pseudoproxy.methods.noise import degrade
from core.pseudoproxy.methods.reconstruction import Method, Problem, estimate
from core.pseudoproxy.settings import PSEUDOPROXIES, Settings
from core.results import analysis, number, variable
from core.runtime.cache import stage
from core.runtime.pool import parallel_map
from core.stats.noise import stream
from core.stats.sphere import nearest_cell

TRIAL_PLACES, TRIALS = 300, 4


@stage(*PSEUDOPROXIES, "method")
def _gains(settings: Settings, files: Files) -> tuple[FloatArray, float, str]:
    """The fall in RMSE, in percent, from one more proxy at each place; the RMSE without it; the years scored."""
    sampler, places = Sampler(settings, files), np.array(even_points(TRIAL_PLACES))
    lon, lat = places[:, in_hemisphere(places[1], settings.hemisphere)]
    model, rows, active = sampler.world, sampler.calibration, sampler.sites.active.values
    cells, distance = nearest_cell(model.lon, model.lat, lon, lat)
    present, whole = sampler.present[:, active], np.ones((len(model.years), 1), bool)
    scored = np.array(present.any(axis=1))
    scored[rows] = False
    if not scored.any():
        raise SettingError("calibration", "it leaves no reconstructed year to score on.")
    quality = {name: np.median(np.abs(sampler.sites[name].values), keepdims=True) for name in TYPICAL}
    nests, noise, method = find_nests(np.hstack([present, whole])), sampler.noise(quality), Method(settings.method)
    trials = [sampler(member) for member in range(TRIALS)]
    signals = [temperatures(settings, files, made.run, tuple(cells.tolist())) for made in trials]

    def error(place: int | None) -> float:
        squares = 0.0
        for member, (made, signal) in enumerate(zip(trials, signals, strict=True)):
            rng = stream(settings.seed, "trial proxy", member)  # the same noise everywhere: only the place differs
            proxies, truth, known = made.values[:, active], model.truth[made.run], None
            if place is not None:
                extra = degrade(signal[:, [place]], whole, rows, noise, truth, rng)[0]
                proxies, known = np.hstack([proxies, extra]), nests
            problem = Problem(model.years, np.arange(proxies.shape[1]), proxies, truth, rows, known)
            series = estimate(problem, method, rows, False, rng).series
            squares += np.mean((series - truth)[scored] ** 2)
        return float(np.sqrt(squares / TRIALS))

    when = scores.around_calibration(model.years[scored], model.years[rows[0]])
    before, *after = parallel_map(error, [None, *range(len(cells))], f"Trying new sites in the {settings.hemisphere}")
    return np.where(distance <= model.reach_km, 100 * (1 - np.array(after) / before), np.nan), before, when


@analysis
def next_site(settings: Settings, files: Files) -> xr.Dataset:
    """Where one more proxy would cut the error most, scored on the years outside the calibration.

    Parameters
    ----------
    settings : Settings
    files : Files, optional

    Returns
    -------
    Dataset
        The `gain`, a fall in RMSE in percent, at each of 300 places; the best place in each hemisphere; the sites.

    Examples
    --------
    >>> result = next_site(Settings(data="simulated", hemisphere="north", period=(1850, 2000)))
    >>> bool(result.gain_north == result.gain.max())
    True
    """
    if settings.method in (*SLOW_METHODS, "da"):
        raise SettingError("method", "trying hundreds of places takes CPS or PCR.")
    if settings.data == "yours" and settings.proxy_models:
        raise SettingError("proxy_models", "a trial site has no archive; turn them off here.")
    lon, lat = even_points(TRIAL_PLACES)
    gain, scalars, sites, notes = np.full(TRIAL_PLACES, np.nan), dict[str, xr.Variable](), [], []
    sides = in_each_hemisphere(settings.replace(members=1), files)
    check_effort(seconds_needed(own, files) * TRIALS * TRIAL_PLACES / 2 for own in sides.values())
    for side, own in sides.items():
        inside = np.flatnonzero(in_hemisphere(lat, side))
        gain[inside], before, when = _gains(own, files)
        best = inside[np.nan_to_num(gain[inside], nan=-np.inf).argmax()]
        help = "The fall in RMSE outside the calibration from one more proxy at the best of the places tried."
        scoped = partial(number, place=side, years=when, withheld="None of the places tried lies within the field.")
        scalars |= {
            f"error_{side}": scoped(before, "RMSE of these trials", "K", "RMSE in the years outside the calibration."),
            f"gain_{side}": scoped(gain[best], "Best gain", "percent", help),
            f"best_lat_{side}": scoped(lat[best], "Best latitude", "degrees_north", help),
            f"best_lon_{side}": scoped(lon[best], "Best longitude", "degrees_east", help),
        }
        sites.append(site_variables(own, files, False).drop_dims("year"))
        notes += Sampler(own, files).sites.attrs["notes"]
    places = {
        "place_lon": variable("place", lon, "Longitude", "degrees_east"),
        "place_lat": variable("place", lat, "Latitude", "degrees_north"),
        "gain": variable("place", gain, "Fall in RMSE from one more proxy", "percent"),
    }
    result = xr.concat(sites, "site").assign(places | scalars)
    return finish(result, settings, files, "place_lon place_lat gain", notes)
