"""Whether a core's reconstruction is better than chance."""

import numpy as np
import xarray as xr

from core.errors import InputError
from core.pollen.analyses import stages
from core.pollen.analyses.drafts import ROUGH
from core.pollen.analyses.experiment import Experiment, drafted
from core.pollen.analyses.flags import flag_caveats
from core.pollen.analyses.parts import finish
from core.pollen.analyses.scope import core_scope, fossil_scope
from core.pollen.methods.millennia import SIGNIFICANCE
from core.pollen.methods.significance import FEWEST_SAMPLES
from core.results import count, number, text, variable

HISTOGRAM_BINS = 30


@drafted(ROUGH)
def significance(experiment: Experiment) -> xr.Dataset:
    """Whether a core's reconstruction explains more of it than those of random variables (Telford and Birks 2011)."""
    settings = experiment.settings
    core, symbol = experiment.core, experiment.quantity().symbol
    given = experiment.training, experiment.recipe, experiment.fossil, experiment.original, settings.seed
    every = experiment.resampled(
        stages.random_variable_test, *given, count=settings.permutations, of="random variables"
    )
    test = every.sel(core=core)
    if np.isnan(test.p):
        raise InputError(f"This needs {FEWEST_SAMPLES} or more usable samples that differ, which {core} lacks.")
    by_chance, ceiling = 100 * test.random_explained.values, 100 * test.ceiling.item()
    counts, edges = np.histogram(np.minimum(by_chance, ceiling), HISTOGRAM_BINS, (0, ceiling))
    everywhere = fossil_scope(experiment)
    variables = {
        "explained": number(
            100 * test.explained,
            f"Explained by {symbol}",
            "percent",
            "Of the variance of the core's square-root proportions, in a redundancy analysis.",
        ),
        "threshold": number(
            np.quantile(by_chance, 1 - SIGNIFICANCE),
            "Reached by chance",
            "percent",
            "One random variable in twenty explains more than this.",
        ),
        "ceiling": number(ceiling, "Most possible", "percent", "The share of the core's first principal component."),
        "p": number(test.p, f"p of {symbol}", "1", "The share of random variables that explain as much."),
        "random_explained": variable("draw", by_chance, "Explained by a random variable", "percent"),
        "random_counts": variable("bin", counts, "Random variables"),
        "explained_by_core": variable("core", 100 * every.explained, "Explained by the reconstruction", "percent"),
        "ceiling_by_core": variable(
            "core", 100 * every.ceiling, "Explained by the first principal component", "percent"
        ),
        "p_by_core": variable("core", every.p, "p, not corrected for the number of cores"),
        "samples_by_core": variable("core", every["samples"], "Samples"),
        "tested_cores": count(
            every.p.count(), "Cores tested", f"Those with {FEWEST_SAMPLES} or more usable samples.", **everywhere
        ),
        "significant_cores": count(
            (every.p < SIGNIFICANCE).sum(),
            f"Cores with p < 0.05, {symbol}",
            "Chance alone would give one in twenty.",
            **everywhere,
        ),
    }
    coordinates = {
        "core": text("core", every.core, "Core"),
        "bin_low": variable("bin", edges[:-1], "Share explained, from", "percent"),
        "bin_high": variable("bin", edges[1:], "Share explained, to", "percent"),
    }
    table = "explained_by_core ceiling_by_core p_by_core samples_by_core"
    caveats = flag_caveats(experiment, experiment.fossil["core"] == core)
    result = finish(experiment, variables, coordinates, table, caveats=caveats, scope=core_scope(experiment))
    return result.assign_attrs(core_label=experiment.cores[core])
