"""The range of a place's future, from four sources of uncertainty (after Hawkins and Sutton 2009)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from core.arrays import FloatArray, IntArray
from core.pattern_scaling.methods.runs import Years
from core.pattern_scaling.methods.variability import Variability
from core.runtime.pool import batches_of, parallel_map
from core.stats.noise import stream

SOURCES = {"path": "Warming path", "model": "Model", "weather": "Year-to-year weather", "error": "Emulation error"}
RANGE = (0.05, 0.95)
POINTS = 2048  # of the lattice on which the distribution is evaluated, shared between the models
GOLDEN = (np.sqrt(5) - 1) / 2


@dataclass(frozen=True, eq=False)
class Pathway:
    """Global warming since 1850-1900 under one scenario: one path, equally likely members, or percentiles."""

    name: str
    years: IntArray
    paths: FloatArray  # path x year
    labels: tuple[str, ...]
    probabilities: FloatArray | None = None  # rising, if the paths are percentiles

    @property
    def span(self) -> Years:
        return int(self.years[0]), int(self.years[-1])

    def quantiles(self, levels: FloatArray) -> FloatArray:
        """level x year. Percentiles are joined, and continued, by straight lines on the normal scale.

        >>> assessed = Pathway("", np.array([2100]), np.array([[2.0], [3], [4]]), (), np.array([0.05, 0.5, 0.95]))
        >>> assessed.quantiles(np.array([0.05, 0.5, 0.84])).round(2).ravel()
        array([2. , 3. , 3.6])
        """
        ordered = np.sort(self.paths, axis=0)
        if self.probabilities is None or len(ordered) == 1:
            return ordered[(levels * len(ordered)).astype(int)]
        known, wanted = ndtri(self.probabilities), ndtri(levels)
        below = np.clip(np.searchsorted(known, wanted) - 1, 0, len(known) - 2)
        share = ((wanted - known[below]) / np.diff(known)[below])[:, None]
        return ordered[below] + share * (ordered[below + 1] - ordered[below])

    @property
    def median(self) -> FloatArray:
        return np.median(self.paths, axis=0) if self.probabilities is None else self.quantiles(np.array([0.5]))[0]


@dataclass(frozen=True, eq=False)
class Responses:
    """How each model's places respond. Every array is model x place."""

    intercept: FloatArray
    slope: FloatArray
    weather: FloatArray  # the standard deviation of single years; zero if unknown
    floor: FloatArray  # the lowest change that is possible

    def forced(self, warming: FloatArray) -> FloatArray:
        """model x place x the dimensions of `warming`"""
        intercept, slope, floor = (
            part.reshape(part.shape + (1,) * warming.ndim) for part in (self.intercept, self.slope, self.floor)
        )
        return np.maximum(intercept + slope * warming, floor)

    def mean_forced(self, warming: FloatArray) -> FloatArray:
        """The mean of `forced` over the models, taken one at a time."""
        models = (Responses(*(part[[model]] for part in vars(self).values())) for model in range(len(self.slope)))
        return sum((model.forced(warming)[0] for model in models), np.zeros(())) / len(self.slope)

    def at(self, places: slice) -> "Responses":
        return Responses(*(part[:, places] for part in vars(self).values()))

    def mean_model(self) -> "Responses":
        return Responses(*(part.mean(axis=0, keepdims=True) for part in vars(self).values()))


def _lattice(models: int) -> tuple[FloatArray, FloatArray]:
    """Probabilities for the path, and standard normal values for the noise, each model x point.

    They fill the square evenly, so the quantiles have no sampling noise, and change smoothly from year to year.
    """
    count = -(-POINTS // models)
    stagger = (np.arange(models)[:, None] + 0.5) / models
    shuffled = np.argsort(np.argsort((np.arange(count) * GOLDEN + stagger) % 1))
    return (np.arange(count) + stagger) / count, ndtri((shuffled + stagger) / count)


def _on_lattice(pathway: Pathway, models: int) -> tuple[FloatArray, FloatArray]:
    """Global warming (year x model x point), and the standard normal values (model x point) that go with it."""
    levels, normal = _lattice(models)
    warming = pathway.quantiles(levels.ravel()).T.reshape(-1, *levels.shape)
    return np.ascontiguousarray(warming, np.float32), normal.astype(np.float32)


def outcomes(responses: Responses, warming: FloatArray, normal: FloatArray, error: FloatArray) -> FloatArray:
    """Equally likely values, place x year x outcome. `error` (place x year) is a standard deviation.

    The models count alike and are independent of the path. Weather and error are independent and normal.
    """
    intercept, slope, weather, floor = (
        part.T[:, None, :, None].astype(np.float32, order="C") for part in vars(responses).values()
    )
    values = slope * warming
    values += intercept
    if weather.any() or error.any():
        values += np.hypot(weather, error[..., None, None].astype(np.float32)) * normal
    if not np.isneginf(floor).all():
        np.maximum(values, floor, out=values)
    return values.reshape(*error.shape, -1)


def range_and_chance(responses: Responses, pathway: Pathway, error: FloatArray, threshold: float) -> FloatArray:
    """(5th percentile, 95th, percent of outcomes beyond the threshold) x place x year.

    A negative threshold is passed by falling below it.
    """
    lattice = _on_lattice(pathway, len(responses.slope))

    def summarise(places: slice) -> FloatArray:
        values = outcomes(responses.at(places), *lattice, error[places])
        values.sort(axis=-1)
        count = values.shape[-1]
        beyond = (values > threshold if threshold >= 0 else values < threshold).sum(axis=-1, dtype=np.int32)
        chance = np.where(np.isnan(values[..., -1]), np.nan, 100 * beyond / count)
        return np.array([*(values[..., int(level * count)] for level in RANGE), chance])

    return np.concatenate(
        list(parallel_map(summarise, batches_of(4, len(error)), "Finding each place's range")), axis=1
    )


def realisations(
    responses: Responses, pathway: Pathway, weather: Sequence[Variability], count: int, seed: int
) -> FloatArray:
    """For one place, realisation x year: the models in turn, each time with a random path and its own `weather`."""
    if not weather:
        return np.zeros((0, len(pathway.years)))
    levels = stream(seed, "path").uniform(1e-6, 1 - 1e-6, count)
    paths = (
        pathway.paths[(levels * len(pathway.paths)).astype(int)]
        if pathway.probabilities is None
        else pathway.quantiles(levels)
    )
    drawn = np.empty_like(paths)
    for model, variability in enumerate(weather[:count]):
        own = slice(model, count, len(weather))
        noise = np.concatenate(list(variability.draw(paths.shape[1], range(count)[own], seed, None)))[..., 0]
        forced = responses.intercept[model] + responses.slope[model] * paths[own]
        drawn[own] = np.maximum(forced + noise, responses.floor[model])
    return drawn


def split_by_source(responses: Responses, pathway: Pathway, error: FloatArray) -> tuple[FloatArray, FloatArray]:
    """For one place, as each of SOURCES is added in turn: the range (source x 2 x year), and the variance added."""
    calm, exact = replace(responses, weather=0 * responses.weather), 0 * error
    stages = (calm.mean_model(), exact), (calm, exact), (responses, exact), (responses, error)
    ranges = np.array([range_and_chance(stage, pathway, noise, 0)[:2, 0] for stage, noise in stages])
    path = outcomes(calm.mean_model(), *_on_lattice(pathway, 1), exact)[0].var(axis=-1, dtype=float)
    warming = pathway.quantiles(_lattice(1)[0][0, POINTS // 256 :: POINTS // 128])
    model = responses.forced(warming)[:, 0].var(axis=0).mean(axis=0)
    return ranges, np.array([path, model, np.square(responses.weather).mean() + 0 * path, np.square(error[0])])
