"""Do sulphates drive the AMO? The paper's experiment, and the same on series that nothing drives."""

import numpy as np
import xarray as xr

from core.arrays import FloatArray
from core.attribution.analyses import parts
from core.attribution.analyses.central import describe
from core.attribution.analyses.experiment import Experiment
from core.attribution.analyses.parts import ratio
from core.attribution.analyses.training import Design, TrainingProblem, fit_networks, plan_training, work
from core.attribution.data.seasons import ANNUAL
from core.attribution.methods.surrogates import rank_p, surrogate
from core.attribution.settings import Settings
from core.files import Files
from core.results import analysis, variable
from core.runtime.pool import parallel_map
from core.stats.skill import correlation

MEMBERS = 5  # for each surrogate, and for the real series when it is ranked among them


def _scores(experiment: Experiment, design: Design) -> FloatArray:
    """For the real series and then each surrogate: R with the real inputs, and with the changed ones."""
    problem, changed = experiment.first_problem, experiment.changed

    def score(index: int) -> FloatArray:
        target = surrogate(problem.target, index, design.seed) if index else problem.target
        model = fit_networks(TrainingProblem(problem.inputs, target), design, 0)
        return correlation(np.array([model.predict(), model.predict(changed)]), target.to_numpy())

    return np.array(list(parallel_map(score, range(experiment.settings.surrogates + 1), "Fitting surrogates")))


@analysis
def amo(settings: Settings, files: Files) -> xr.Dataset:
    """Fig. 6, the AMO from the forcings with sulphates fixed, tested against surrogates. A table keeps its roles."""
    if settings.data == "yours":
        experiment = parts.unaltered(settings, files, fits=2, fix=settings.fix or None)
    else:
        experiment = parts.unaltered(settings, files, fits=2, fix=None, target="amo", inputs=None, season=ANNUAL)
    design = experiment.design._replace(members=min(MEMBERS, settings.members))
    surrogate_work = (settings.surrogates + 1) * work(experiment.inputs, design)
    plan_training(experiment.first_problem, experiment.design, 2 * experiment.work() + surrogate_work)
    found = describe(experiment)
    r, fixed_r = _scores(experiment, design).T
    fixed = experiment.roles.labels[experiment.roles.fix[0]].phrase
    test = f"among {settings.surrogates} phase-randomised series, each with {design.members} members"
    return (
        found.assign_coords(surrogate=np.arange(1, len(r)))
        .assign(
            fixed_r=ratio(
                experiment,
                correlation(found.counterfactual.values, experiment.observed),
                f"R, {fixed} fixed",
                "Correlation of the counterfactual with the observations.",
            ),
            ranked_r=ratio(experiment, r[0], "R as ranked", f"The real series' R with {design.members} members."),
            ranked_loss=ratio(
                experiment, r[0] - fixed_r[0], "Loss of R as ranked", f"What fixing {fixed} takes from it."
            ),
            p=ratio(experiment, rank_p(r), "p of the fit", f"The chance of so high an R {test}."),
            loss_p=ratio(
                experiment, rank_p(r - fixed_r), "p of the loss", f"The chance of so great a loss of R {test}."
            ),
            as_good=ratio(experiment, (r[1:] >= r[0]).sum(), "Surrogates fitted as well", f"The count {test}."),
            surrogate_r=variable("surrogate", r[1:], "Leave-one-out R of a surrogate"),
            surrogate_loss=variable("surrogate", (r - fixed_r)[1:], f"Its loss of R with {fixed} fixed"),
        )
        .assign_attrs(fixed=fixed)
    )
