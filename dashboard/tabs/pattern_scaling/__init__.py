"""The pattern-scaling tab."""

from core import pattern_scaling as study
from dashboard.tabs.pattern_scaling import errors
from dashboard.views import Tab, View

TAB = Tab(
    study.STUDY,
    "Pattern scaling",
    "Can one map of warming per global degree stand in for a climate model?",
    [View("errors", "Error maps", study.run, errors.draw_maps, ("data", "predictor", "target", "model", "period"))],
)
