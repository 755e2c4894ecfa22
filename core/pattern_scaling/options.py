"""What the chosen data allows."""

from core.errors import ClimLensError
from core.files import Files
from core.pattern_scaling.ensemble import scenario_label
from core.pattern_scaling.experiment import PERIOD_YEARS, open_ensemble
from core.pattern_scaling.settings import ALL_MODELS, Settings
from core.study import Options


def options(settings: Settings, files: Files) -> Options:
    try:
        ensemble = open_ensemble(settings, files)
    except ClimLensError:  # the analysis will say why
        return Options()
    scenarios = {scenario: scenario_label(scenario) for scenario in ensemble.scenarios}
    choices = dict.fromkeys(("predictor", "target", "peak_scenario"), scenarios)
    choices["model"] = {ALL_MODELS: "Mean of all"} | {model: model for model in ensemble.grids}
    first, last = next((span for key, span in ensemble.spans.items() if key[1] == settings.target), (2015, 2100))
    return Options(choices, {"period": (first, last)}, {"period": (max(first, last - PERIOD_YEARS + 1), last)})
