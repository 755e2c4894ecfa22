"""The one general experiment of which each of the paper's is a case: a target, inputs, and what is changed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from core.arrays import BoolArray, FloatArray, IntArray
from core.attribution.analyses.training import Design, TrainingProblem, fit_networks, fit_regression, refit, work
from core.attribution.data.roles import Roles, checked
from core.attribution.data.series import HUMAN, Label, is_index, shared_years, usual_name
from core.attribution.data.simulated import true_effect
from core.attribution.methods.bootstrap import Attribution
from core.attribution.methods.counterfactuals import Level, hold_fixed, scale_changes, stationary_cycle
from core.attribution.methods.leave_one_out import LeaveOneOut, allows_gap
from core.attribution.settings import NO_WHAT_IF, Settings
from core.errors import SettingError
from core.files import Files
from core.stats.averages import within


class Fitted(NamedTuple):
    """The last fit of an experiment. `base` is what an earlier stage contributes, and is added to every output."""

    model: LeaveOneOut
    base: FloatArray

    def members(self, inputs: pd.DataFrame | None = None) -> FloatArray:
        return self.base + self.model.predict_members(inputs).to_numpy().T

    def mean(self, inputs: pd.DataFrame | None = None) -> FloatArray:
        return self.base + self.model.predict(inputs).to_numpy()


@dataclass(frozen=True)
class Experiment:
    settings: Settings
    files: Files
    roles: Roles
    first_stage: pd.DataFrame  # the target and the inputs
    table: pd.DataFrame  # the same in the years of the last fit, with its inputs

    @classmethod
    def of(cls, settings: Settings, files: Files) -> "Experiment":
        roles = checked(settings, files)
        tables = []
        for inputs in (roles.inputs, tuple(dict.fromkeys(roles.inputs + roles.changeable))):
            delayed = tuple(
                name for name in inputs if name in (roles.human, *roles.agents) or usual_name(name) in HUMAN
            )
            tables.append(shared_years(settings, files, (roles.target, *inputs), delayed))
        return cls(settings, files, roles, *tables)

    def but(self, **changes: object) -> "Experiment":
        return Experiment.of(self.settings.replace(**changes), self.files)

    def fixing(self, *names: str) -> "Experiment":
        """The same fit with only these inputs fixed, from the first year."""
        settings = self.settings.replace(**NO_WHAT_IF | {"fix": names})
        return replace(self, settings=settings, roles=self.roles._replace(fix=names, scale=()))

    @property
    def design(self) -> Design:
        settings = self.settings
        linear_path = settings.data == "yours" if settings.network == "usual" else settings.network == "linear-path"
        return Design(settings.hidden, settings.members, linear_path, settings.seed)

    @property
    def borrowed(self) -> list[str]:
        """The inputs that the catalogue adds to the user's table."""
        return [name for name in self.table if name in self.roles.borrowed]

    @property
    def label(self) -> Label:
        return self.roles.labels[self.roles.target]

    @cached_property
    def years(self) -> IntArray:
        return self.table.index.to_numpy(int)

    @cached_property
    def observed(self) -> FloatArray:
        return self.table[self.roles.target].to_numpy()

    @cached_property
    def inputs(self) -> pd.DataFrame:
        """Those of the last fit."""
        return self.table[list(self.roles.changeable)]

    @cached_property
    def changed(self) -> pd.DataFrame:
        """The same with the what-if applied."""
        settings, roles, changed = self.settings, self.roles, self.inputs
        if settings.fix_from is not None and settings.fix_from > self.years[-1]:
            raise SettingError("fix_from", f"{settings.fix_from} is after the last year, {self.years[-1]}.")
        if settings.stationary_sun:
            changed = changed.copy()
            changed[roles.sun] = stationary_cycle(changed[roles.sun])
        for name, factor in (dict.fromkeys(roles.scale, settings.factor) | dict.fromkeys(roles.fix, 0)).items():
            if factor != 1:
                changed = scale_changes(changed, name, factor, since=settings.fix_from, at=self.level(name))
        return changed

    def level(self, name: str) -> Level:
        """Where this input is held, if it is."""
        at = self.settings.fix_at
        return "mean" if at == "mean" or (at == "usual" and is_index(name)) else "year"

    @cached_property
    def first_problem(self) -> TrainingProblem:
        return TrainingProblem(self.first_stage[list(self.roles.inputs)], self.first_stage[self.roles.target])

    @cached_property
    def period(self) -> BoolArray:
        """The years over which an attributed change is averaged."""
        if not self.settings.period:
            return self.years > self.years[-1] - 10
        period = self.within(*self.settings.period)
        if not period.any():
            raise SettingError("period", f"holds none of the years that are fitted, {self.years[0]}:{self.years[-1]}.")
        return period

    def within(self, first: float, last: float = np.inf) -> BoolArray:
        return within(self.years, (first, last))

    def span(self, chosen: BoolArray) -> tuple[int, int]:
        """The first and last of the chosen years."""
        return int(self.years[chosen][0]), int(self.years[chosen][-1])

    def allows(self, gap: int) -> bool:
        return allows_gap(self.years, gap)

    def work(self) -> float:
        """The cost of fitting this once, as a multiple of the paper's ensemble."""
        second = 0 if self.settings.refit == "none" else work(self.inputs, self.design)
        return work(self.first_problem.inputs, self.design) + second

    def fitted(self, gap: int = 0, linear: bool = False) -> Fitted:
        """Networks, or regression in their place at every stage."""

        def fit(problem: TrainingProblem) -> LeaveOneOut:
            return fit_regression(problem, gap) if linear else fit_networks(problem, self.design, gap)

        first = fit(self.first_problem)
        if self.settings.refit == "none":
            return Fitted(first, np.zeros(len(self.years)))
        full = first.predict().loc[self.years]
        if self.settings.refit == "indices":
            base, whole = full, self.table[self.roles.target]
        else:
            base, whole = first.predict(hold_fixed(first.inputs_, self.roles.human)).loc[self.years], full
        return Fitted(fit(TrainingProblem(self.inputs, whole - base)), base.to_numpy())

    def attribution(self, design: Design | None, baseline: tuple[int, int] | None = None) -> Attribution:
        """The effect of the what-if with its interval, by networks of this design or, with none, by regression."""
        settings = self.settings
        bootstrap = refit(self.first_problem, design, settings.gap, settings.block, settings.seed)
        return bootstrap.attribute(self.changed, self.span(self.period), baseline)

    def true_effect(self) -> FloatArray | None:
        """What the changes would really do, where the world is simulated and so the answer is known."""
        if self.settings.data != "simulated" or self.roles.target != "temperature" or self.settings.lag:
            return None
        return true_effect(self.settings, self.inputs - self.changed).to_numpy()
