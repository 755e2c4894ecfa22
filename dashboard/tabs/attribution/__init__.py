"""The attribution tab."""

from core import attribution
from dashboard.tabs.attribution import what_if
from dashboard.views import Tab, View

TAB = Tab(
    attribution.STUDY,
    "NN attribution",
    "How much of the warming would have happened without us?",
    [
        View(
            "what-if",
            "What if",
            attribution.run,
            what_if.draw,
            ["fix", "fix_from", "scale", "factor", "record", "forcing"],
        )
    ],
)
