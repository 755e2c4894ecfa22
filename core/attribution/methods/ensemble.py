"""The ensemble of Pasini et al. (2017): a network for every test year and member."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from core.arrays import BoolArray, FloatArray
from core.attribution.methods import networks
from core.attribution.methods.leave_one_out import LeaveOneOut, check_whole
from core.attribution.methods.regression import least_squares
from core.runtime.pool import batches_of, parallel_map
from core.stats.noise import stream

WEIGHT_DECAY = 1.0  # beside a linear path, in units of the variance that regression leaves
BATCH_YEARS = 40_000  # networks × years in one task of the thread pool


def networks_a_refit(members: int) -> int:
    """How many networks the bootstrap fits to each history: 16, or fewer for a small ensemble or a draft."""
    return min(16, 2 * members)


@dataclass(eq=False)
class NetworkEnsemble(LeaveOneOut):
    """Small neural networks that learn a yearly series from its causes, each without the year that it is asked about.

    Every network is T = c + Σₕ vₕ tanh(bₕ + Σᵢ wₕᵢ xᵢ), trained by Levenberg-Marquardt until its error on a random
    tenth of the years stops falling. This is the generalised leave-one-out ensemble of Pasini et al. (2017), Methods.

    Parameters
    ----------
    hidden : int
        The number of tanh units.
    members : int
        Networks for each test year, each with its own starting weights and validation years.
    linear_path : bool
        Add Σᵢ aᵢ xᵢ to the output. The path starts from regression, and the tanh units' weights decay, so the network
        bends only as far as the data asks. Unlike the paper's, it does not level off at the edges of the data.
    gap : int
        Years withheld on each side of the test year. Neighbouring years are alike, so 0 flatters the scores.
    seed : int
        A member is the same whatever the number of members or threads.

    Attributes
    ----------
    inputs_ : DataFrame
    target_ : Series
        The years that were fitted.

    Examples
    --------
    >>> import pandas as pd
    >>> inputs = pd.DataFrame({"ghg": np.linspace(0, 2, 80), "sun": np.sin(np.arange(80))}, index=range(1941, 2021))
    >>> target = 0.5 * inputs.ghg + 0.1 * inputs.sun + np.random.default_rng(0).normal(0, 0.02, 80)
    >>> model = NetworkEnsemble(hidden=4, members=5).fit(inputs, target)
    >>> float(model.scores()["rmse"].round(2))
    0.02
    >>> effect = model.predict(inputs) - model.predict(inputs.assign(ghg=0.0))
    >>> float(effect[2020].round(1))
    1.0
    """

    hidden: int = 4
    members: int = 20
    _: KW_ONLY
    linear_path: bool = False
    gap: int = 0
    seed: int = 0

    extrapolates: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for name, least in (("hidden", 1), ("members", 1), ("seed", 0)):
            check_whole(name, getattr(self, name), least)

    def _train_without(self, inputs: FloatArray, target: FloatArray, usable: BoolArray) -> FloatArray:
        years = len(target)
        lines = least_squares(inputs, target, usable) if self.linear_path else None

        def train_batch(task: tuple[int, slice]) -> FloatArray:
            member, part = task
            random = stream(self.seed, "networks", member, part.start)
            return self._train(inputs, target, usable[part], None if lines is None else lines[part], random)

        parts = batches_of(max(1, BATCH_YEARS // years), years)
        tasks = [(member, part) for member in range(self.members) for part in parts]
        trained = parallel_map(train_batch, tasks, f"Training {self.members * years} networks")
        return np.concatenate(list(trained)).reshape(self.members, years, -1)

    def _train_on_each(self, inputs: FloatArray, targets: FloatArray) -> FloatArray:
        years, each = inputs.shape[1], networks_a_refit(self.members)
        lines = least_squares(inputs, targets, np.ones((1, years), bool)) if self.linear_path else None

        def refit(part: slice) -> FloatArray:
            draws = np.arange(part.start, part.stop).repeat(each)
            every_year, random = np.ones((len(draws), years), bool), stream(self.seed, "refit", part.start)
            return self._train(inputs, targets[draws], every_year, None if lines is None else lines[draws], random)

        parts = batches_of(max(1, BATCH_YEARS // (years * each)), len(targets))
        trained = np.concatenate(list(parallel_map(refit, parts, "Refitting to resampled variability")))
        return trained.reshape(len(targets), each, -1).swapaxes(0, 1)

    def _train(
        self,
        inputs: FloatArray,
        target: FloatArray,
        usable: BoolArray,
        lines: FloatArray | None,
        random: np.random.Generator,
    ) -> FloatArray:
        """A network for each row of `usable`, and of `target` if it has rows, with its own start and validation years.

        A linear path starts from regression's `lines`: the network is trained on what they leave, and they are added.
        """
        count, years = inputs.shape
        size = networks.weight_count(count, self.hidden, self.linear_path)
        weights = random.uniform(-0.5, 0.5, (len(usable), size))
        picks = random.random((len(usable), int(networks.VALIDATION_SHARE * years) + 1))
        scratch = networks.Scratch.of(count, self.hidden, size, years)
        if lines is None:
            networks.train(inputs, np.array(target, ndmin=2), usable, picks, 0.0, weights, scratch)
        else:
            residuals = target - lines[:, :-1] @ inputs - lines[:, -1:]
            weights[:, -count - 1 :] = 0
            networks.train(inputs, residuals, usable, picks, WEIGHT_DECAY, weights, scratch)
            weights[:, -count - 1 :] += lines
        return weights
