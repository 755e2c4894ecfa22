"""The pollen tab."""

from core import pollen
from core.pollen.settings import SELECTION, VALIDATION
from dashboard.tabs.pollen import calibration, modern, regional, samples, sensitivity
from dashboard.views import Tab, View

_MODEL = ["variable", "method", "components", "bin_width"]
# Settings that only some views read; each view hides those that it does not name.
_OCCASIONAL = ["age", "against", "elevations", "site", "rival", "draws", "permutations", "analogues", VALIDATION]
_FOSSIL = [SELECTION, "flattening", "grains"]


def _unused(*used: str, fossil: bool = True) -> list[str]:
    return [name for name in _OCCASIONAL if name not in used] + ([] if fossil else _FOSSIL)


_GRADIENT = ["age", "against", "elevations"]

TAB = Tab(
    pollen.STUDY,
    "Iberian pollen",
    "Was the contrast between Iberia's wet west and dry east weaker in the past?",
    [
        View(
            "gradient",
            "Gradient",
            pollen.run,
            regional.draw_gradient,
            ["variable", *_GRADIENT, "method"],
            _unused(*_GRADIENT, "draws"),
        ),
        View(
            "transect",
            "West to east",
            pollen.transect,
            regional.draw_transect,
            ["variable", "age", "method", "components"],
            _unused("age"),
        ),
        View(
            "composite",
            "Composite",
            pollen.composite,
            regional.draw_composite,
            ["variable", "elevations", "method", "components"],
            _unused("elevations", "draws"),
        ),
        View(
            "robustness",
            "Robustness",
            pollen.robustness,
            sensitivity.draw_robustness,
            ["variable", *_GRADIENT],
            _unused(*_GRADIENT, "analogues"),
        ),
        View(
            "core",
            "One core",
            pollen.one_core,
            samples.draw_core,
            ["site", "variable", "method", "keep_pinus"],
            _unused("site", "draws", "analogues", VALIDATION),
        ),
        View(
            "analogues",
            "Analogues",
            pollen.analogues,
            samples.draw_analogues,
            ["variable", "method", "analogues", "keep_pinus"],
            [*_unused("analogues"), "limit_alpha"],
        ),
        View(
            "validation",
            "Validation",
            pollen.validation,
            calibration.draw_validation,
            [*_MODEL, "scheme"],
            _unused("permutations", "analogues", VALIDATION, fossil=False),
        ),
        View(
            "methods",
            "Methods",
            pollen.fit,
            calibration.draw_methods,
            [*_MODEL, "rival"],
            _unused("rival", fossil=False),
        ),
        View(
            "taxa",
            "Taxa",
            pollen.taxa,
            calibration.draw_taxa,
            ["variable", "method", "keep_pinus"],
            [*_unused(), "components", "limit_alpha"],
        ),
        View(
            "training",
            "Training set",
            pollen.training,
            modern.draw_training,
            ["variable", "method", "bin_width"],
            [*_unused(fossil=False), "components"],
        ),
        View(
            "variables",
            "Variables",
            pollen.ordination,
            modern.draw_variables,
            [*_MODEL, "permutations"],
            _unused("permutations"),
        ),
    ],
    player="age",
)
