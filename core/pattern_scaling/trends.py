"""From annual temperatures to the smoothed anomalies that are regressed (Wells et al. 2023, section 2.2)."""

from dataclasses import dataclass

import numpy as np

from core.arrays import FloatArray, IntArray
from core.jobs import batches_of, check_cancelled
from core.pattern_scaling.ensemble import Run
from core.stats.smoothing import lowess_matrix

BLOCK_VALUES = 120_000  # a block of cells, and the few arrays made from it, stay in the processor's cache


def cell_blocks(years: int, cells: int) -> list[slice]:
    return batches_of(max(BLOCK_VALUES // years, 1), cells)


@dataclass(frozen=True, eq=False)
class Anomalies:
    """The year x cell field `smoother @ values - baseline`, left unmultiplied.

    A fit or a period mean needs only a few weighted sums over years. Those weights are smoothed instead of the field,
    which then is read once and never copied.
    """

    values: FloatArray
    baseline: FloatArray  # NaN in missing cells
    smoother: FloatArray | None = None

    def combine(self, weights: FloatArray) -> FloatArray:
        """`weights @ field`, for weights of shape (..., year)."""
        through = weights if self.smoother is None else weights @ self.smoother
        return through.astype(self.values.dtype) @ self.values - weights.sum(axis=-1)[..., None] * self.baseline

    def at(self, cells: slice) -> FloatArray:
        """The field itself in a block of cells. Missing cells hold zero."""
        block = self.values[:, cells]
        block = block.copy() if self.smoother is None else self.smoother.astype(block.dtype) @ block
        block -= np.nan_to_num(self.baseline[cells]).astype(block.dtype)
        return block

    def mean_over(self, area: FloatArray) -> FloatArray:
        """The series of an area mean; NaN if the area holds no data."""
        area = area * np.isfinite(self.baseline)
        with np.errstate(invalid="ignore"):
            share = area / area.sum()
        series = (self.values @ share.astype(self.values.dtype)).astype(float)
        return (series if self.smoother is None else self.smoother @ series) - np.nan_to_num(self.baseline) @ share


@dataclass(frozen=True, eq=False)
class Trend:
    """A run, ready to be fitted or emulated."""

    run: Run
    annual_warming: FloatArray  # the global anomaly
    warming: FloatArray  # the same, smoothed: the predictor G
    annual: Anomalies
    smoothed: Anomalies
    fitted: Anomalies  # whichever of those two the regression sees
    truth: Anomalies  # whichever an emulation is scored against

    @property
    def years(self) -> IntArray:
        return self.run.years

    @property
    def design(self) -> FloatArray:
        """The regressors of plain pattern scaling, year x (1, G)."""
        return np.column_stack([np.ones(len(self.warming)), self.warming])


def robust_lowess(values: FloatArray, window: int, passes: int) -> FloatArray:
    """LOWESS of each column, refitted `passes` times with bisquare weights on the residuals (Cleveland 1979)."""
    length = len(values)
    offset = np.subtract.outer(np.arange(length), np.arange(length)).T / window
    reach = np.sort(np.abs(offset), axis=1)[:, [window - 1]]
    tricube = np.clip(1 - np.abs(offset / reach) ** 3, 0, None) ** 3
    moments = np.vstack([tricube, tricube * offset, tricube * offset**2])
    smoothed = np.empty_like(values)
    for cells in cell_blocks(length, values.shape[1]):
        check_cancelled()
        series = values[:, cells].astype(float)
        line = lowess_matrix(length, window) @ series
        for _ in range(passes):
            miss = np.abs(series - line)
            middle = np.sort(miss, axis=0)[[(length - 1) // 2, length // 2]]  # quicker than np.median
            trust = np.square(1 - np.square(np.minimum(miss / np.maximum(3 * middle.sum(axis=0), 1e-12), 1)))
            total, first, second = np.split(moments @ trust, 3)
            level, tilt = np.split(moments[: 2 * length] @ (trust * series), 2)
            determinant = total * second - first**2
            # Where too few years are still trusted to define a line, the last one stands.
            np.divide(second * level - first * tilt, determinant, out=line, where=determinant > 1e-12)
        smoothed[:, cells] = line
    return smoothed


def lagged(series: FloatArray, years: float) -> FloatArray:
    """What follows `series` (..., year) with an e-folding time of `years`, starting from zero.

    >>> lagged(np.ones(3), 1 / np.log(2))
    array([0.5  , 0.75 , 0.875])
    """
    length, kept = series.shape[-1], np.exp(-1 / years)
    memory = (1 - kept) * kept ** np.arange(length)
    return np.apply_along_axis(lambda row: np.convolve(row, memory)[:length], -1, series)
