"""The two errors at one imaginary place (Fig. 1)."""

import holoviews as hv
import xarray as xr

from core.pattern_scaling import Settings
from dashboard import plots
from dashboard.plots.colours import BLUE, GREEN, GREY, INK
from dashboard.plots.figure import Axis
from dashboard.plots.kinds import YEAR
from dashboard.tabs.pattern_scaling.errors import NUMBERS
from dashboard.tabs.pattern_scaling.parts import ERRORS
from dashboard.views import Sheet

IDEA = "A line of local on global warming is fitted in one scenario, the predictor, and used in another, the target."
FINDINGS = {  # by whether the sensitivity and the shape differ
    (False, False): "The place keeps step with the globe, and alike in both scenarios, so the emulation is perfect.",
    (True, False): "The place keeps step with the globe, but the predictor's slope is wrong: pure pattern error.",
    (False, True): "The slope is right, but the place peaks at another time than the globe: pure time-series error.",
    (True, True): "The slope is wrong and the place is out of step with the globe, so both errors are at work.",
}


def draw(result: xr.Dataset, settings: Settings) -> Sheet:
    year, warming = result.year, result.global_warming
    ends = [warming.values.argmin(), warming.values.argmax()]
    local = Axis(f"Local warming against {result.baseline} (K)", (0.4, 3.1))
    series = plots.chart(
        "Warming peaks and falls",
        plots.line(year, warming, "Globe", GREY, dash="dotted")
        * plots.line(year, result.target_warming, "Place", INK)
        * plots.line(year, result.emulated, "Emulated", BLUE, dash="dashed"),
        YEAR,
        Axis(f"Warming against {result.baseline} (K)", local.limits),
        caption="The place is imaginary. Its emulation is the global curve, stretched and shifted, and peaks with it.",
        variables=["global_warming", "target_warming", "emulated"],
        width="narrow",
    )
    regression = plots.chart(
        "The regression",
        plots.line(warming, result.target_warming, "Target", INK)
        * plots.line(warming, result.predictor_warming, "Predictor", GREEN, dash="dashdot")
        * plots.line(warming[ends], result.emulated[ends], "Fitted line", BLUE, dash="dashed"),
        Axis(f"Global warming against {result.baseline} (K)", (0.95, 2.05)),
        local,
        caption="A place that is out of step traces a loop, which no straight line can follow.",
        variables=["global_warming", "target_warming", "predictor_warming", "emulated"],
        width="narrow",
    )
    lines = [
        plots.line(year, result[f"{kind}_by_year"], name, colour, dash=dash)
        for kind, (name, colour, dash) in ERRORS.items()
    ]
    errors = plots.chart(
        "The errors",
        hv.Overlay([plots.rule(y=0, dash="solid"), *lines]),
        YEAR,
        Axis("Emulated minus true warming (K)", (-1.3, 1.3)),
        caption="In each year the two errors add up to the total. Their mean sizes, above, do not.",
        variables=[f"{kind}_by_year" for kind in ERRORS],
        width="narrow",
    )
    finding = f"{IDEA} {FINDINGS[settings.sensitivity != 1, settings.peak_shift != 0]}"
    return Sheet(finding, NUMBERS, [regression, series, errors])
