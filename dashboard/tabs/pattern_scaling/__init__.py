"""The pattern-scaling tab."""

from core import pattern_scaling as study
from core.pattern_scaling.settings import DRAWN, METHOD_GROUP, PROJECTION_GROUP, SIMULATION_GROUP
from core.settings import OWN_DATA_GROUP
from dashboard.tabs.pattern_scaling import choosing, errors, idealised, local, patterns, projection, remedies
from dashboard.views import FURTHER, OWN_WORK, Tab, View

_PAIR = ("predictor", "target", "model")
_POOLED = {"weighting": lambda settings: len(settings.predictor) > 1}
_FITTED_HERE = dict.fromkeys(("window", "baseline"), lambda settings: settings.data != "peeps")

TAB = Tab(
    study.STUDY,
    "Pattern scaling",
    "Can one map of warming per global degree stand in for a climate model?",
    [
        View(
            "errors",
            "Error maps",
            study.run,
            errors.draw_maps,
            [*_PAIR, "period"],
            question="Where does a pattern from one scenario get another scenario wrong?",
            shows=_POOLED,
        ),
        View(
            "idea",
            "The idea",
            study.idealised,
            idealised.draw,
            ["sensitivity", "peak_shift"],
            question="What are the two ways in which pattern scaling goes wrong?",
            shows={
                "data": False,
                "quantity": False,
                "precipitation_units": False,
                METHOD_GROUP: False,
                SIMULATION_GROUP: False,
                OWN_DATA_GROUP: False,
            },
        ),
        View(
            "patterns",
            "Patterns",
            study.patterns,
            patterns.draw,
            _PAIR,
            question="How much does each place change per degree, and do scenarios agree?",
            shows=_POOLED | _FITTED_HERE,
        ),
        View(
            "time",
            "Through time",
            study.run,
            errors.draw_time,
            [*_PAIR, "period", "window"],
            question="In which years, and in which models, is the error largest?",
            shows=_POOLED,
        ),
        View(
            "matrix",
            "All pairs",
            study.matrix,
            choosing.draw_matrix,
            [*_PAIR, "period", "window"],
            question="How well does each scenario's pattern emulate each of the others?",
            shows=_POOLED,
        ),
        View(
            "local",
            "One place",
            study.local,
            local.draw_place,
            [*_PAIR, "place", "period"],
            question="Does this place keep step with the globe, and how far off is its emulation?",
            shows=_POOLED,
        ),
        View(
            "peaks",
            "Peak year",
            study.peaks,
            local.draw_peaks,
            ["peak_scenario", "model", "window"],
            question="When global warming peaks, which places peak earlier or later?",
            shows={"intercept": False, "weighting": False, "smooth": False},
        ),
        View(
            "predictors",
            "Predictors",
            study.predictors,
            choosing.draw_sets,
            [*_PAIR, "period"],
            question="Which scenarios should a pattern be fitted on?",
        ),
        View(
            "remedies",
            "Remedies",
            study.remedies,
            remedies.draw_remedies,
            [*_PAIR, "remedy", "lag", "period"],
            question="Can a second predictor, or the other models, make the error smaller?",
            group=FURTHER,
        ),
        View(
            "path",
            "Projection",
            study.projection,
            projection.draw,
            ["place", "pathway", "path", "threshold", "quantity", "precipitation_units", "model", "period"],
            question="What does a path of global warming mean for a place, and how sure is that?",
            group=OWN_WORK,
            shows={
                PROJECTION_GROUP: True,
                "path": lambda settings: settings.pathway in (None, DRAWN),
                "relative_to": False,
                "baseline": False,
            },
        ),
    ],
    occasional=[
        "predictor",
        "target",
        "period",
        "place",
        "peak_scenario",
        "path",
        "pathway",
        "threshold",
        PROJECTION_GROUP,
        "sensitivity",
        "peak_shift",
        "remedy",
        "lag",
        "model",
    ],
)
