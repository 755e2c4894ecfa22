"""Fitting a transfer function. The authors' four methods are one algorithm with options; the others have modules."""

from typing import NamedTuple

import numpy as np

from core.arrays import FloatArray, IntArray
from core.errors import SettingError
from core.pollen.methods import classical, fitting
from core.pollen.methods.analogues import AnalogueModel
from core.pollen.methods.assemblages import Assemblages

METHODS = {
    "wapls": "WA-PLS",
    "twapls": "TWA-PLS",
    "fxtwapls1": "fxTWA-PLS1",
    "fxtwapls2": "fxTWA-PLS2",
    "wa-classic": "Classical WA",
    "wapls-classic": "Classical WA-PLS",
    "mat": "Modern analogues",
}
CLASSICAL = ("wa-classic", "wapls-classic")
WITH_COMPONENTS = tuple(method for method in METHODS if method not in ("wa-classic", "mat"))
USUAL_FREQUENCY = dict.fromkeys(METHODS, "none") | {"fxtwapls1": "histogram", "fxtwapls2": "spline"}
FREQUENCIES = {"histogram": "Histogram", "spline": "P-spline"}
_ESTIMATES = {"none": fitting.UNWEIGHTED, "histogram": fitting.HISTOGRAM, "spline": fitting.SPLINE}
TABLED_COMPONENTS = 5
FEWEST_BINS, MOST_BINS = 4, fitting.MAX_BINS // 2  # residuals can span more than the variable does
FEWEST_SITES = 5


class FitRecipe(NamedTuple):
    """All that decides a fit, given the training set."""

    variable: str
    method: str
    components: int
    bin_width: float
    frequency: str
    analogues: int = 1  # these two are for the modern analogue technique
    weighted: bool = False

    @property
    def tabled(self) -> "FitRecipe":
        """Components are nested, so one fit or cross-validation with five serves every smaller number."""
        tabled = max(self.components, TABLED_COMPONENTS)
        return self._replace(components=tabled) if self.method in WITH_COMPONENTS else self


class RobustModel(NamedTuple):
    """A fit by one of the authors' methods. Each array has a row for each component."""

    optima: FloatArray  # by taxon, eq. A5: of the centred climate at first, then of what remains unexplained
    tolerances: FloatArray  # by taxon, eq. A6
    weights: FloatArray  # by taxon
    scaling: FloatArray  # overlap with the first component, centre and deviation of the scores; NaN if not fitted
    slopes: FloatArray  # the intercept, then a coefficient for each component so far

    @property
    def fitted_components(self) -> int:
        return int(np.isfinite(self.scaling[:, 0]).sum())

    def predict(self, samples: Assemblages, rows: IntArray | None = None) -> FloatArray:
        """Estimates with 1, 2, ... components (rows) for samples on the training taxa (columns)."""
        rows = np.arange(len(samples)) if rows is None else rows
        estimates = np.empty((len(self.optima), len(rows)))
        scores = np.zeros_like(estimates)
        for a, (overlap, centre, deviation) in enumerate(self.scaling):
            raw = fitting.site_scores(samples.sparse, rows, self.optima[a], self.weights[a])
            scores[a] = (raw - overlap * scores[0] - centre) / deviation
            estimates[a] = self.slopes[a, 0] + self.slopes[a, 1 : a + 2] @ scores[: a + 1]
        return estimates


Model = RobustModel | classical.TaxonCoefficients | AnalogueModel


def _fit_robust(
    training: Assemblages,
    recipe: FitRecipe,
    climate: FloatArray,
    rows: IntArray,
    usable: FloatArray,
    row_sums: FloatArray,
) -> RobustModel:
    """`usable` is 1 or 0 for each taxon. In averaging, each sample's shares are divided by its `row_sums`."""
    count, taxa = recipe.components, len(training.taxa)
    model = RobustModel(*(np.full((count, width), np.nan) for width in (taxa, taxa, taxa, 3, count + 1)))
    if len(rows) > 2:
        options = recipe.method != "wapls", recipe.method == "fxtwapls2", _ESTIMATES[recipe.frequency], recipe.bin_width
        tables = training.sparse, training.sparse_by_taxon
        fitting.fit_components(*tables, rows, climate[rows], usable, row_sums[rows], options, tuple(model))
    return model


def fit_classical(
    training: Assemblages, recipe: FitRecipe, climate: FloatArray, times: FloatArray
) -> classical.TaxonCoefficients:
    with np.errstate(invalid="ignore"):  # a fold may be left with no sample
        if recipe.method == "wa-classic":
            return classical.weighted_averaging(training, climate, times)
        return classical.wapls(training, climate, times, recipe.components)


def fit(
    training: Assemblages, recipe: FitRecipe, rows: IntArray | None = None, climate: FloatArray | None = None
) -> RobustModel | classical.TaxonCoefficients:
    """Fit a regression method to the whole training set, or to `rows` of it (repeats allowed).

    With `rows`, the authors' methods drop the taxa seen there only once. `climate` replaces the observed one.
    """
    climate = training.observed(recipe.variable) if climate is None else climate
    if recipe.method in CLASSICAL:
        times = np.ones(len(training)) if rows is None else np.bincount(rows, minlength=len(training)).astype(float)
        return fit_classical(training, recipe, climate[:, None], times)
    usable, row_sums = np.ones(len(training.taxa)), np.ones(len(training))
    if rows is None:
        rows = np.arange(len(training))
    else:
        usable = (fitting.occurrences_in(training.sparse, training.occurrences, rows) >= 2).astype(float)
        if not usable.all():
            row_sums = training.shares @ usable
            rows = rows[row_sums[rows] > 0]
    return _fit_robust(training, recipe, climate, rows, usable, row_sums)


def niches(training: Assemblages, recipe: FitRecipe) -> tuple[FloatArray, FloatArray]:
    """Each taxon's optimum and tolerance, with the method's weights for samples. NaN for an absent taxon."""
    first = recipe._replace(components=1, method="fxtwapls2" if recipe.method == "fxtwapls2" else "wapls")
    row_sums = 1 / training["total"] if recipe.method in CLASSICAL else np.ones(len(training))
    climate = training.observed(recipe.variable)
    model = _fit_robust(training, first, climate, np.arange(len(training)), np.ones(len(training.taxa)), row_sums)
    optima = model.optima[0] + climate.mean()
    return np.where(training.occurrences > 0, optima, np.nan), model.tolerances[0]


def automatic_bin_width(values: FloatArray) -> float:
    """A round width that puts about eight sites in a bin, within 20 to 1000 bins."""
    return float(f"{np.ptp(values) / np.clip(len(values) / 8, 20, 1000):.1g}")


def bin_width_bounds(values: FloatArray) -> tuple[float, float]:
    return float(f"{np.ptp(values) / MOST_BINS:.2g}"), float(f"{np.ptp(values) / FEWEST_BINS:.2g}")


def choose_recipe(
    variable: str,
    values: FloatArray,
    method: str,
    components: int,
    bin_width: float | None,
    frequency: str | None,
    analogues: int,
    weighted: bool,
) -> FitRecipe:
    """The recipe for these climate `values`, with None replaced by the method's usual choice."""
    if method == "mat":
        return FitRecipe(variable, method, 1, 1.0, "none", analogues, weighted)
    if method not in WITH_COMPONENTS:
        return FitRecipe(variable, method, 1, 1.0, "none")
    if USUAL_FREQUENCY[method] == "none":
        return FitRecipe(variable, method, components, 1.0, "none")
    width, (narrowest, widest) = (
        automatic_bin_width(values) if bin_width is None else bin_width,
        bin_width_bounds(values),
    )
    if not narrowest <= width <= widest:
        raise SettingError("bin_width", f"for {variable} it must be from {narrowest:g} to {widest:g}, not {width:g}.")
    return FitRecipe(variable, method, components, float(width), frequency or USUAL_FREQUENCY[method])


def calibrate(training: Assemblages, recipe: FitRecipe) -> Model:
    """The fit to the whole training set, or the reason why there is none."""
    if recipe.method == "mat":
        return AnalogueModel(training, training.observed(recipe.variable), recipe.analogues, recipe.weighted)
    model = fit(training, recipe)
    possible = model.fitted_components
    if possible == 0:
        raise SettingError(
            "method",
            f"{METHODS[recipe.method]} finds no signal of {recipe.variable} in this training set. "
            "It needs samples that differ in their taxa, and a bin width that leaves a histogram to smooth.",
        )
    if possible < recipe.components:
        raise SettingError("components", f"this training set supports at most {possible}, not {recipe.components}.")
    return model


def sampling_frequency(values: FloatArray, recipe: FitRecipe) -> FloatArray:
    return fitting.frequency(np.array(values, float), recipe.bin_width, _ESTIMATES[recipe.frequency])
