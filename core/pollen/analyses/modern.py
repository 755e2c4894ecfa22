"""The climates that the data spans, and whether pollen can tell the variables apart."""

from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from core.files import Files
from core.pollen.analyses.drafts import AT_ONCE
from core.pollen.analyses.experiment import Experiment, drafted
from core.pollen.analyses.parts import finish, sample_coordinates, site_coordinates
from core.pollen.analyses.scope import fossil_scope, modern_scope
from core.pollen.methods.assemblages import Assemblages
from core.pollen.methods.cca import Ordination, canonical_correspondence
from core.pollen.methods.transfer import sampling_frequency
from core.pollen.settings import Settings
from core.results import analysis, count, flag, number, text, variable
from core.runtime.cache import stage
from core.stats.skill import correlation

IBERIA = (-10, 3.5, 36, 44)  # west, east, south, north
MOST_VARIABLES = 6
TABLE_3_ORDER = ["MTCO", "MTWA", "alpha"]


def _names(experiment: Experiment) -> list[str]:
    """The paper's three variables; of the user's, the chosen one and the next few that vary and have no gaps."""
    if not experiment.own_training:
        return TABLE_3_ORDER
    climate = experiment.training.climate
    whole = [name for name in climate if climate[name].notna().all() and climate[name].nunique() > 1]
    return list(dict.fromkeys([experiment.variable, *whole]))[:MOST_VARIABLES]


def _quantities(experiment: Experiment, names: list[str]) -> dict[str, xr.Variable]:
    about = list(map(experiment.quantity, names))
    return {
        "quantity": text("quantity", [item.symbol for item in about], "Variable"),
        "quantity_units": text("quantity", [item.units for item in about], "Its units"),
    }


@analysis
def training(settings: Settings, files: Files) -> xr.Dataset:
    """The training set in climate space and on the map, and the fossil sites (Figs. 1-2)."""
    experiment = Experiment(settings, files)
    modern, names, observed = experiment.training, _names(experiment), experiment.observed
    title, symbol, units = experiment.quantity()
    west, east, south, north = IBERIA
    iberian = (modern["lon"] > west) & (modern["lon"] < east) & (modern["lat"] > south) & (modern["lat"] < north)
    fx = sampling_frequency(observed, experiment.base_recipe)
    counts, edges = np.histogram(observed, 30)
    weights = np.histogram(observed, edges, weights=1 / fx)[0] if np.isfinite(fx).all() else counts
    variables = {
        "observed": variable("sample", observed, title, units),
        "climate": variable(
            ("sample", "quantity"), modern.climate[names].to_numpy(), "Modern climate, each in its units"
        ),
        "iberian": flag("sample", iberian, "Lies in Iberia"),
        "fx": variable("sample", fx, "Sampling frequency, in samples a bin"),
        "sampled": variable("bin", 100 * counts / counts.sum(), "Share of the samples", "percent"),
        "corrected": variable("bin", 100 * weights / weights.sum(), "Share when weighted by 1/fx", "percent"),
        "training_samples": count(len(modern), "Samples", "Modern samples of known climate."),
        "training_taxa": count((modern.occurrences > 0).sum(), "Taxa", "Those found in the modern samples."),
        "lowest": number(observed.min(), f"Lowest {symbol}", units, "No reconstruction below this has been tested."),
        "highest": number(observed.max(), f"Highest {symbol}", units, "No reconstruction above this has been tested."),
    }
    coordinates = sample_coordinates(modern, "lon", "lat") | _quantities(experiment, names)
    coordinates["bin"] = variable("bin", (edges[1:] + edges[:-1]) / 2, title, units)
    if experiment.has_fossil:
        coordinates |= site_coordinates(experiment)
        variables["site_samples"] = variable("site", np.bincount(experiment.sites.of_sample), "Fossil samples")
    return finish(experiment, variables, coordinates, "observed fx", fossil=False, components=False)


def _ordination_table(found: list[Ordination]) -> dict[str, xr.Variable]:
    def column(field: str, dims: tuple[str, ...], long_name: str) -> xr.Variable:
        return variable(("samples", *dims), np.array([getattr(item, field) for item in found]), long_name)

    return {
        "inertia": column("inertia", ("test",), "Constrained inertia, χ²"),
        "f": column("f", ("test",), "Pseudo-F"),
        "p": column("p", ("test",), "Permutation p"),
        "total_inertia": column("total", (), "Total inertia"),
        "inflation": column("inflation", ("quantity",), "Variance inflation factor"),
        "axis_correlation": column("correlations", ("axis",), "Correlation of taxa with climate along the axis"),
        "loading": column("loadings", ("quantity", "axis"), "Correlation of the variable with the axis"),
        "taxon_score": column("taxon_scores", ("taxon", "axis"), "The taxon's mean position on the axis"),
    }


@stage()
def _ordinated(samples: Assemblages, seed: int, permutations: int) -> Ordination:
    return canonical_correspondence(samples.shares, samples.climate.to_numpy(), permutations, seed)


@drafted(AT_ONCE)
def ordination(experiment: Experiment) -> xr.Dataset:
    """CCA and variance inflation, modern and fossil (Table 3), and one variable against another (Fig. 6)."""
    settings = experiment.settings
    modern, names = experiment.training, _names(experiment)
    sets = {"modern": replace(modern, climate=modern.climate[names])}
    if experiment.has_fossil:
        estimates = pd.DataFrame({name: experiment.with_variable(name).estimates for name in names})
        kept = experiment.kept & estimates.notna().all(axis=1).to_numpy()
        if kept.sum() > len(names) + 2:
            sets["fossil"] = replace(experiment.fossil, climate=estimates).where(kept)
    found = [
        experiment.resampled(_ordinated, samples, settings.seed, count=settings.permutations, of="permutations")
        for samples in sets.values()
    ]
    variables, coordinates = _ordination_table(found), _quantities(experiment, names)
    symbols = coordinates["quantity"].values
    pair = [0, min(1, len(names) - 1)] if experiment.own_training else [names.index("alpha"), names.index("MTWA")]
    scopes = {kind: (modern_scope if kind == "modern" else fossil_scope)(experiment) for kind in sets}
    for (kind, samples), item in zip(sets.items(), found, strict=True):
        climate, scope = samples.climate.to_numpy(), scopes[kind]
        variables[f"{kind}_climate"] = variable((f"{kind}_sample", "quantity"), climate, "Climate, each in its units")
        variables[f"{kind}_explained"] = number(
            100 * item.eigenvalues.sum() / item.total,
            "Explained by climate",
            "percent",
            "Of the variation among samples, by all the variables.",
            **scope,
        )
        variables[f"{kind}_correlation"] = number(
            float(correlation(*climate.T[pair])),
            "r of {} with {}".format(*symbols[pair]),
            "1",
            f"Among the {kind} samples.",
            **scope,
        )
    variables["modern_share"] = variable(
        "taxon", 100 * modern.shares.sum(axis=0) / len(modern), "Mean share", "percent"
    )
    variables["largest_inflation"] = number(
        variables["inflation"].values.max(),
        "Largest VIF",
        "1",
        "Variance inflation; over about 6, a variable mostly repeats the others.",
        **scopes[list(sets)[variables["inflation"].values.max(axis=1).argmax()]],
    )
    axes = [f"Axis {index + 1}" for index in range(len(names))]
    coordinates |= {
        "samples": text("samples", list(sets), "Samples"),
        "test": text("test", ["Whole model", *symbols, *axes], "What is tested"),
        "axis": text("axis", axes, "Axis"),
        "taxon": text("taxon", modern.taxa, "Taxon"),
    }
    return finish(experiment, variables, coordinates, "inertia f p", experiment.has_fossil).assign_attrs(pair=pair)
