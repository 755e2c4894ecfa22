"""The pollen tab."""

from core import pollen as study
from core.pollen.settings import SELECTION, VALIDATION
from dashboard.tabs.pollen import calibration, modern, regional, samples, sensitivity
from dashboard.views import Tab, View

_MODEL = ("variable", "method", "components", "bin_width")
_GRADIENT = ("variable", "age", "against", "elevations")
_FOSSIL = (SELECTION, "flattening", "grains")

TAB = Tab(
    study.STUDY,
    "Iberian pollen",
    "Was the contrast between Iberia's wet west and dry east weaker in the past?",
    [
        View("gradient", "Gradient", study.run, regional.draw_gradient, [*_GRADIENT, "method"], also=["draws"]),
        View(
            "transect",
            "West to east",
            study.transect,
            regional.draw_transect,
            ["variable", "age", "method", "components"],
        ),
        View(
            "composite",
            "Composite",
            study.composite,
            regional.draw_composite,
            ["variable", "elevations", "method", "components"],
            also=["draws"],
        ),
        View("robustness", "Robustness", study.robustness, sensitivity.draw_robustness, _GRADIENT, also=["analogues"]),
        View(
            "core",
            "One core",
            study.one_core,
            samples.draw_core,
            ["site", "variable", "method", "keep_pinus"],
            also=["draws", "analogues", VALIDATION],
            unused=["limit_alpha"],
        ),
        View(
            "analogues",
            "Analogues",
            study.analogues,
            samples.draw_analogues,
            ["variable", "method", "analogues", "keep_pinus"],
            unused=["limit_alpha"],
        ),
        View(
            "validation",
            "Validation",
            study.validation,
            calibration.draw_validation,
            [*_MODEL, "scheme"],
            also=["permutations", "analogues", VALIDATION],
            unused=_FOSSIL,
        ),
        View("methods", "Two methods", study.fit, calibration.draw_methods, [*_MODEL, "rival"], unused=_FOSSIL),
        View(
            "taxa",
            "Taxa",
            study.taxa,
            calibration.draw_taxa,
            ["variable", "method", "keep_pinus"],
            unused=["components", "limit_alpha"],
        ),
        View(
            "training",
            "Training set",
            study.training,
            modern.draw_training,
            ["variable", "method", "bin_width"],
            unused=[*_FOSSIL, "components"],
        ),
        View(
            "variables",
            "Variables",
            study.ordination,
            modern.draw_variables,
            ["method", "permutations"],
            only_if={
                "variable": lambda settings: settings.data == "yours" or bool(settings.components or settings.bin_width)
            },
        ),
    ],
    occasional=["age", "against", "elevations", "site", "rival", "draws", "permutations", "analogues", VALIDATION],
    player="age",
)
