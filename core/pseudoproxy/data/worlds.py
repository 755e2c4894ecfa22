"""Model worlds: a field to sample, and the hemispheric mean that a reconstruction should find."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import FloatArray, IntArray
from core.data.cmip6 import archive_files
from core.errors import InputError, SettingError
from core.files import Files
from core.pseudoproxy.data import own_fields, simulated, sources
from core.pseudoproxy.data.periods import chosen_years
from core.pseudoproxy.data.sites import in_hemisphere
from core.pseudoproxy.methods.pseudoproxies import REACH_IN_CELLS
from core.pseudoproxy.settings import REAL_PROXIES_ALONE, WORLD, Settings
from core.runtime.cache import stage
from core.stats.averages import within
from core.stats.sphere import EARTH_RADIUS_KM

REFERENCE_YEARS = (1961, 1990)
WHOLE_HEMISPHERE = 0.9


@dataclass(frozen=True)
class World:
    years: IntArray
    truth: FloatArray  # run, year
    lon: FloatArray
    lat: FloatArray
    area: FloatArray  # of each cell that counts towards the truth; zero for the rest
    sample: Callable[[int, IntArray], FloatArray]  # run, cells -> (year, cell)
    models: tuple[object, ...]  # of each run; runs of one model share a forced response
    control: FloatArray | None = None  # the truth of a run without forcing
    reach_km: float = np.inf  # a site farther than this from every cell lies outside the field
    notes: tuple[str, ...] = ()


def _cell_areas(lat: FloatArray, hemisphere: str) -> FloatArray:
    area = np.cos(np.radians(lat)) * in_hemisphere(lat, hemisphere)
    return area / area.sum()


def _simulated(made: simulated.Millennium, hemisphere: str) -> World:
    area = _cell_areas(made.lat, hemisphere)
    means = made.means(area)
    return World(simulated.YEARS, means[:-1], made.lon, made.lat, area, made.sample, simulated.MODEL_OF_RUN, means[-1])


def _built_in(hemisphere: str) -> World:
    return _simulated(simulated.built_in_millennium(), hemisphere)


def _millennium(hemisphere: str) -> World:
    note = "The simulated millennium has only the cells that HadCRUT4 observes; its truth is their mean."
    return replace(_simulated(simulated.default_millennium(), hemisphere), notes=(note,))


def _ipsl(hemisphere: str) -> World:
    field = simulated.ipsl_runs("historical_r1", "historical_r2")
    lon, lat, values = field.lon.values, field.lat.values, field.values
    area = _cell_areas(lat, hemisphere)
    note = "The IPSL runs start in 1850 and hold calendar years, in the south too."
    return World(
        field.year.values, values @ area, lon, lat, area, lambda run, at: values[run][:, at], (0, 0), notes=(note,)
    )


def _icesm(hemisphere: str) -> World:
    if hemisphere == "south":
        raise SettingError("hemisphere", "the iCESM series come with a northern mean only.")
    run = sources.icesm()
    note = (
        f"Each site takes the nearest of {run.sizes['cell']} northern iCESM series, which proxy system models made. "
        "The run's southern mean is not available."
    )
    places = run.lon.values, run.lat.values, np.ones(run.sizes["cell"])
    values = run.series.values
    return World(run.year.values, run.truth.values[None], *places, lambda _, at: values[:, at], (0,), notes=(note,))


def _gridded(files: Files, hemisphere: str, first_month: int) -> World:
    runs = own_fields.temperature_runs(files)
    grid = runs[0].parts[0]
    inside = np.flatnonzero(in_hemisphere(grid.lat, hemisphere))
    if not inside.size:
        raise SettingError("hemisphere", f"your field has no cell in the {hemisphere}.")
    is_kept = own_fields.fit_in_cache(runs, files)

    def blocks(run: int, at: IntArray | slice = slice(None)) -> Iterable[own_fields.Block]:
        if not is_kept:
            return runs[run].blocks(inside[at], first_month)
        kept = own_fields.hemisphere_blocks(files, run, hemisphere, first_month)
        return ((years, values[:, at]) for years, values in kept)

    means, whole = zip(*(own_fields.area_mean(blocks(run), grid.area[inside]) for run in range(len(runs))), strict=True)
    truth, complete = own_fields.shared_years(means, grid), np.flatnonzero(np.all(whole, axis=0))
    cells = inside[complete]
    if not cells.size:
        raise InputError(f"{grid.files[0]}: no cell in the {hemisphere} has a value in every year.")
    years, share = truth.index.to_numpy(), 2 * grid.area[cells].sum()
    notes = [note for run in runs for note in run.notes]
    if share < WHOLE_HEMISPHERE:
        notes.append(f"The field covers {100 * share:.2g}% of the {hemisphere}; the truth is the mean of that part.")
    reach = REACH_IN_CELLS * EARTH_RADIUS_KM * np.sqrt(4 * np.pi * grid.area[cells].max())

    def sample(run: int, at: IntArray) -> FloatArray:
        return own_fields.as_table(blocks(run, complete[at])).loc[years].to_numpy()

    places, models = (grid.lon[cells], grid.lat[cells], grid.area[cells]), tuple(run.model for run in runs)
    return World(years, truth.to_numpy().T, *places, sample, models, reach_km=reach, notes=tuple(notes))


def cmip6_files() -> Files:
    return archive_files("field", "pseudoproxy")


def _cmip6(hemisphere: str) -> World:
    made = _gridded(cmip6_files(), hemisphere, first_month=1)
    return replace(made, notes=(*made.notes, "The CMIP6 runs hold calendar years, in the south too."))


@stage(*WORLD)
def world(settings: Settings, files: Files) -> World:
    """One hemisphere's world over the chosen years, its truth as anomalies from 1961-1990 if it reaches them."""
    if settings.data in REAL_PROXIES_ALONE:
        raise SettingError("data", "this needs a model, where the truth is known. Choose the simulated millennium.")
    if settings.data == "yours" and "field" in files:
        whole = _gridded(files, settings.hemisphere, sources.FIRST_MONTH[settings.hemisphere])
    else:
        whole = {"millennium": _millennium, "ipsl": _ipsl, "icesm": _icesm, "cmip6": _cmip6}.get(
            settings.data, _built_in
        )(settings.hemisphere)
    reference = within(whole.years, REFERENCE_YEARS)
    anomalies = whole.truth - whole.truth[:, reference if reference.any() else slice(None)].mean(axis=1, keepdims=True)
    years = chosen_years(whole.years, settings)
    rows = years - whole.years[0]
    return replace(whole, years=years, truth=anomalies[:, rows], sample=lambda run, at: whole.sample(run, at)[rows])


@stage(*WORLD)
def temperatures(settings: Settings, files: Files, run: int, cells: tuple[int, ...]) -> FloatArray:
    return world(settings, files).sample(run, np.array(cells))
