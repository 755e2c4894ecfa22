"""An attributed effect with its interval, from refits to other histories of the same variability."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from core.arrays import FloatArray
from core.attribution.methods.labels import SeriesLike, TableLike, by_year, in_span, numbers_of, one_series
from core.attribution.methods.leave_one_out import LeaveOneOut, check_whole
from core.errors import InputError, SettingError
from core.runtime.blas import one_blas_thread
from core.stats.noise import stream
from core.stats.skill import lag1

DRAWS = 200
LEVEL = 0.9
USUAL_GAP = 10
MOST_MEMORY = 0.95  # a lag-1 correlation; towards 1 the allowance for it grows without bound
PARTS = ["low", "effect", "high"]


class Attribution(NamedTuple):
    """An `effect` with the `low` and `high` ends of its 90% interval: in each year, and as the mean over a period."""

    yearly: pd.DataFrame
    mean: pd.Series


def block_resample(series: FloatArray, block: int, random: np.random.Generator) -> FloatArray:
    """By draw and year: the series rebuilt from runs of `block` values that start anywhere and wrap round its end."""
    starts = random.integers(len(series), size=(DRAWS, -(-len(series) // block), 1))
    return series[(starts + np.arange(block)).reshape(DRAWS, -1)[:, : len(series)] % len(series)]


def variance_kept(memory: float, block: int) -> float:
    """The share of a long mean's variance that is left when red noise is cut into independent blocks.

    With φ the lag-1 correlation, it is 1 − 2φ(1 − φᵇ) / (b(1 − φ²)).

    >>> [round(variance_kept(memory, 15), 2) for memory in (0, 0.5, 0.9)]
    [1.0, 0.91, 0.5]
    """
    return 1 - 2 * memory * (1 - memory**block) / (block * (1 - memory**2))


class Bootstrap:
    """A 90% interval for what a fitted model attributes to a change in its inputs.

    The residuals are resampled in circular blocks, enlarged for the memory that the cuts break, and added to the
    reconstruction. The model is refitted to each of 200 such histories. With A the effect and q percentiles of the
    refits' errors, the interval is A − q₉₅ to A − q₅ (the basic bootstrap), so a biased fit moves it. It covers
    internal variability, not errors in the inputs.

    Parameters
    ----------
    model : NetworkEnsemble or Regression
        Already fitted.
    residuals : Series, optional
        The variability to resample. By default the model's errors with 10 years withheld on each side, because plain
        leave-one-out absorbs part of the slow swings.
    block : int
        The length of a block, in years. At most half of the record.
    seed : int
        Chooses the blocks.

    Examples
    --------
    >>> from core.attribution import Regression, hold_fixed
    >>> inputs = pd.DataFrame({"ghg": np.linspace(0, 2, 101)}, index=range(1920, 2021))
    >>> target = 0.5 * inputs.ghg + np.random.default_rng(0).normal(0, 0.1, 101)
    >>> found = Bootstrap(Regression().fit(inputs, target)).attribute(hold_fixed(inputs, "ghg"), period=(2020, 2020))
    >>> bool(found.mean.low < 1 < found.mean.high)
    True
    """

    @one_blas_thread()
    def __init__(
        self, model: LeaveOneOut, residuals: SeriesLike | None = None, *, block: int = 15, seed: int = 0
    ) -> None:
        fitted = model.predict(leave_out=False)
        check_whole("block", block, 1)
        check_whole("seed", seed, 0)
        if 2 * block > len(fitted):
            raise SettingError("block", f"must be at most half of the {len(fitted)} years.")
        if residuals is None:
            same_design: Any = model
            residuals = replace(same_design, gap=USUAL_GAP).fit(model.inputs_, model.target_).residuals()
        noise = one_series(residuals, "residuals").reindex(fitted.index).to_numpy()
        if not np.isfinite(noise).all():
            raise InputError(f"The residuals lack the year {fitted.index[~np.isfinite(noise)][0]}, which was fitted.")
        memory = float(np.clip(np.nan_to_num(lag1(noise)), 0, MOST_MEMORY))
        noise = (noise - noise.mean()) / np.sqrt(variance_kept(memory, block))
        histories = fitted.to_numpy() + block_resample(noise, block, stream(seed, "bootstrap"))
        self.model, self._fitted = model, fitted.to_numpy()
        self._weights = model._train_on_each(numbers_of(model.inputs_), histories)
        self._refitted = self._refits(model.inputs_)

    def attribute(
        self, changed: TableLike, period: tuple[int, int] | None = None, baseline: tuple[int, int] | None = None
    ) -> Attribution:
        """The output for the real inputs minus that for the changed ones.

        Parameters
        ----------
        changed : DataFrame, Series, Dataset or DataArray
            The inputs as they might have been, in every year that was fitted.
        period : (int, int), optional
            The first and last year of the mean. By default the last ten.
        baseline : (int, int), optional
            Give the effect against its mean over these years.

        Returns
        -------
        Attribution
            NaN where the networks give no answer, because a changed input is outside its observed range.
        """
        index = self.model.inputs_.index
        table, years = by_year(self.model._matched(changed)).reindex(index), index.to_numpy()
        if (lacking := table.isna().any(axis=1)).any():
            raise InputError(f"The changed inputs lack a value in {years[lacking][0]}, which was fitted.")
        effect = self._fitted - self.model.predict(table, leave_out=False).to_numpy()
        draws = np.vstack([effect, self._refitted - self._refits(table)])
        if baseline:
            draws -= draws[:, in_span(years, baseline, "baseline")].mean(axis=1, keepdims=True)
        means = draws[:, in_span(years, period or (years[-1] - 9, years[-1]), "period")].mean(axis=1)
        return Attribution(pd.DataFrame(_interval(draws).T, index, PARTS), pd.Series(_interval(means), PARTS))

    @property
    def nbytes(self) -> int:
        """The memory that the refits and their model hold."""
        return self._weights.nbytes + self._refitted.nbytes + self.model.nbytes

    def _refits(self, inputs: pd.DataFrame) -> FloatArray:
        """Each history's mean output, by draw and year."""
        cases = numbers_of(inputs)[None]
        total = np.zeros((DRAWS, len(inputs)))
        for member in self._weights:
            total += self.model._outputs(member[None], cases)[0]
        return total / len(self._weights)


def _interval(draws: FloatArray) -> FloatArray:
    """Low, estimate and high, from the estimate (first) and the refits of histories in which it is the truth."""
    effect = draws[0]
    low, high = 2 * effect - np.quantile(draws[1:], [(1 + LEVEL) / 2, (1 - LEVEL) / 2], axis=0)
    return np.array([low, effect, high])
