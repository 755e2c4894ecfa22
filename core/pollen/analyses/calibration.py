"""The transfer function on modern data: its fit, its cross-validation, and its taxa."""

import numpy as np
import xarray as xr

from core.files import Files
from core.pollen.analyses import stages
from core.pollen.analyses.drafts import AT_ONCE, CLOSER, ROUGH
from core.pollen.analyses.experiment import Experiment, drafted
from core.pollen.analyses.local_skill import local_skill
from core.pollen.analyses.parts import finish, sample_coordinates, scheme_caveats
from core.pollen.analyses.scope import fossil_scope, modern_scope
from core.pollen.methods.resampling import SCHEMES
from core.pollen.methods.transfer import METHODS
from core.pollen.methods.validation import performance
from core.pollen.settings import Settings
from core.results import analysis, count, number, text, variable
from core.stats.averages import mean_over
from core.stats.skill import rmse
from core.stats.smoothing import lowess_at

TABLED_ANALOGUES = 10
# name -> description, and whether it is in the variable's units
COLUMNS = {
    "r2": ("R²", False),
    "average_bias": ("Average bias", True),
    "max_bias": ("Largest error", True),
    "min_bias": ("Smallest error", True),
    "rmsep": ("RMSEP", True),
    "b0": ("Intercept b₀", True),
    "b0_error": ("Error of b₀", True),
    "b1": ("Slope b₁", False),
    "b1_error": ("Error of b₁", False),
}
_HEADLINES = {
    "r2": "The squared correlation of withheld sites' predictions with their climate.",
    "rmsep": "Root-mean-square error of prediction: the typical miss at a withheld site.",
    "b1": "Of predicted on observed climate. Below 1, extremes are pulled towards the middle.",
}


@drafted(AT_ONCE)
def fit(experiment: Experiment) -> xr.Dataset:
    """Fitted values and residuals of two methods on the training set (Figs. A1-A2)."""
    settings = experiment.settings
    training, observed, units = experiment.training, experiment.observed, experiment.quantity().units
    grid = np.linspace(observed.min(), observed.max(), 20)
    variables = {"observed": variable("sample", observed, "Observed", units)}
    for prefix, chosen in (("", experiment), ("rival_", experiment.with_method(settings.rival))):
        name, fitted = METHODS[chosen.recipe.method], stages.estimates(training, chosen.recipe, training)
        scores = performance(fitted, observed)
        variables |= {
            f"{prefix}fitted": variable("sample", fitted, f"Fitted by {name}", units),
            f"{prefix}residual": variable("sample", fitted - observed, f"Fitted by {name}, minus observed", units),
            f"{prefix}line": variable(
                "grid", scores["b0"] + scores["b1"] * grid, "Regression of fitted on observed", units
            ),
            f"{prefix}local_bias": variable(
                "grid", lowess_at(observed, fitted - observed, grid, 1 / 3), "Smoothed residual", units
            ),
            f"{prefix}slope": number(
                scores["b1"], f"Slope, {name}", "1", "Of fitted on observed; below 1, extremes are compressed."
            ),
            f"{prefix}rmse": number(
                scores["rmsep"], f"RMSE, {name}", units, "On the sites it was fitted to, so optimistic."
            ),
        }
    coordinates = sample_coordinates(training) | {"grid": variable("grid", grid, "Observed", units)}
    return finish(experiment, variables, coordinates, "observed fitted rival_fitted", fossil=False)


@drafted(ROUGH, CLOSER)
def validation(experiment: Experiment) -> xr.Dataset:
    """Cross-validation for each number of components, with the test that picks one (Tables 2 and A1)."""
    settings = experiment.settings
    training, observed, recipe = experiment.training, experiment.observed, experiment.recipe
    scores, (_, symbol, units) = experiment.cross_validation, experiment.quantity()
    variables = {
        f"{name}_by_components": variable(
            "components", scores[f"{name}_by_components"], title, units if has_units else "1"
        )
        for name, (title, has_units) in COLUMNS.items()
    }
    variables["rmsep_change"] = variable("components", scores.rmsep_change, "Change in RMSEP", "percent")
    variables["p"] = variable("components", scores.p, "p of the gain over one component fewer")
    table = " ".join(variables)
    for name, help in _HEADLINES.items():
        title, has_units = COLUMNS[name]
        variables[name] = number(scores[name], f"{title}, {symbol}", units if has_units else "1", help)
    most = max(settings.analogues, TABLED_ANALOGUES)
    withheld = stages.withheld_analogues(
        training, recipe.variable, experiment.scheme, most, settings.weight_analogues, experiment.tested
    )
    by_analogues = np.sqrt(mean_over((withheld.predicted.values - observed) ** 2))
    ends = np.array([observed.min(), observed.max()])
    variables |= {
        "observed": variable("sample", observed, "Observed", units),
        "predicted": variable("sample", scores.predicted, "Predicted while withheld", units),
        "withheld": variable("sample", scores.withheld, "Samples withheld with this one, itself included"),
        "line": variable(
            "ends", scores.b0.values + scores.b1.values * ends, "Regression of predicted on observed", units
        ),
        "justified_components": count(
            scores.justified_components, "Components justified", "The last to lower the error at p < 0.05."
        ),
        "null_rmsep": number(
            scores.null_rmsep, "Error of guessing the mean", units, "The variable's standard deviation."
        ),
        "rmsep_by_analogues": variable("analogues", by_analogues, "RMSEP of the modern analogue technique", units),
        "analogue_rmsep": number(
            by_analogues[settings.analogues - 1],
            "RMSEP of analogues",
            units,
            "With the same sites withheld.",
        ),
        "apparent_rmse": number(
            float(rmse(stages.estimates(training, recipe, training), observed)),
            "RMSE of the fit",
            units,
            "With nothing withheld.",
        ),
        "fits": count(scores.fits, "Fits", "Samples that withhold the same rows share one."),
    }
    coordinates = sample_coordinates(training, "lon", "lat") | {
        "components": variable("components", scores.components, "Components"),
        "analogues": variable("analogues", np.arange(most) + 1, "Analogues averaged"),
        "ends": variable("ends", ends, "Observed", units),
    }
    missed = int((scores.predicted.isnull() & (scores.withheld > 0)).sum())
    notes = [f"{missed} samples could not be predicted while withheld, and are not in the statistics."] * bool(missed)
    caveats = scheme_caveats(experiment)
    if experiment.has_fossil:
        local, local_notes, local_caveats = local_skill(experiment, experiment.every_fossil_sample, "the cores")
        variables, notes, caveats = variables | local, notes + local_notes, caveats + local_caveats
    result = finish(experiment, variables, coordinates, table, False, notes, caveats)
    return result.assign_attrs(scheme=SCHEMES[experiment.scheme.name])


def _mapping(experiment: Experiment) -> tuple[dict[str, xr.Variable], dict[str, xr.Variable]]:
    original, matched = experiment.original, experiment.matched
    share = 100 * original.shares.sum(axis=0) / original.counted.sum()
    targets, reasons = (np.array(column) for column in zip(*matched.matches, strict=True))
    suggestions = experiment.suggestions
    suggested = np.where(targets == "", [suggestions.get(name, "") for name in original.taxa], "")
    order = np.lexsort((-share, reasons == "same name", targets != ""))  # what needs a look comes first
    variables = {
        "training_taxon": text("fossil_taxon", targets[order], "Counted as"),
        "reason": text("fossil_taxon", reasons[order], "Why"),
        "suggestion": text("fossil_taxon", suggested[order], "A training taxon that is spelt much like it"),
        "fossil_share": variable("fossil_taxon", share[order], "Mean share of the fossil samples", "percent"),
        "unmatched_taxa": count(
            (targets == "").sum(),
            "Fossil taxa unmatched",
            "They play no part in the reconstruction.",
            **fossil_scope(experiment),
        ),
        "unmatched_share": number(
            share[targets == ""].sum(),
            "Share unmatched",
            "percent",
            "Of the average fossil sample.",
            **fossil_scope(experiment),
        ),
    }
    return variables, {"fossil_taxon": text("fossil_taxon", np.array(original.taxa)[order], "Fossil taxon")}


@analysis
def taxa(settings: Settings, files: Files) -> xr.Dataset:
    """Each taxon's optimum and tolerance (eqs. A5-A7), and how the fossil taxa were matched."""
    experiment = Experiment(settings, files)
    training, units = experiment.training, experiment.quantity().units
    niches, present = stages.fitted(training, experiment.base_recipe).optima, training.occurrences > 0
    optima = niches.optimum.to_numpy()
    variables = {
        "optimum": variable("taxon", optima, "Optimum", units),
        "tolerance": variable("taxon", niches.tolerance, "Tolerance", units),
        "occurrences": variable("taxon", training.occurrences, "Modern samples that hold it"),
        "modern_share": variable("taxon", 100 * training.shares.sum(axis=0) / len(training), "Mean share", "percent"),
        "training_taxa": count(present.sum(), "Taxa", "Those found in the modern samples."),
        "median_tolerance": number(
            np.nanmedian(niches.tolerance),
            "Median tolerance",
            units,
            "The spread of climates in which a taxon is found.",
        ),
        "optimum_range": number(
            np.ptp(optima[present]), "Range of optima", units, "From the lowest taxon to the highest."
        ),
    }
    coordinates = {"taxon": text("taxon", training.taxa, "Taxon")}
    if not experiment.has_fossil:
        return finish(experiment, variables, coordinates, "optimum tolerance occurrences", False, components=False)
    mapping, names = _mapping(experiment)
    return finish(
        experiment,
        variables | mapping,
        coordinates | names,
        "training_taxon reason fossil_share suggestion",
        components=False,
        scope=modern_scope(experiment),
    )
