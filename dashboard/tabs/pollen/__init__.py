"""The pollen tab."""

from core import pollen
from core.pollen.settings import VALIDATION
from dashboard.tabs.pollen import regional
from dashboard.views import Tab, View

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
            ["variable", "age", "against", "elevations", "method"],
            [VALIDATION],
        ),
    ],
    player="age",
)
