"""The attribution tab."""

from core import attribution as study
from core.attribution.settings import SECOND_STAGE, WHAT_IF
from dashboard.tabs.attribution import causes, comparisons, scrutiny, what_if
from dashboard.views import Tab, View

_SOURCES = ("record", "forcing")
_OWN_TESTS = ("block", "surrogates")  # each belongs to one view
_OWN_WHAT_IF = (WHAT_IF, "refit", *_OWN_TESTS)  # for views that choose their own changes

TAB = Tab(
    study.STUDY,
    "NN attribution",
    "How much of the warming would have happened without us?",
    [
        View(
            "what-if", "What if", study.run, what_if.draw, ["fix", "fix_from", "scale", "factor", *_SOURCES], _OWN_TESTS
        ),
        View(
            "warming",
            "How much",
            study.warming,
            comparisons.draw_warming,
            ["fix", "period", "block", *_SOURCES],
            ["surrogates", SECOND_STAGE],
        ),
        View(
            "agents",
            "Agents",
            study.agents,
            causes.draw_agents,
            ["agents", "period", *_SOURCES, "seed"],
            [*_OWN_WHAT_IF, "indices"],
        ),
        View("sun", "Sun", study.sun, causes.draw_sun, [*_SOURCES, "years"], [*_OWN_WHAT_IF, SECOND_STAGE, "period"]),
        View(
            "oceans",
            "Oceans",
            study.indices,
            causes.draw_indices,
            ["indices", *_SOURCES, "gap"],
            [*_OWN_WHAT_IF, "agents", "period"],
        ),
        View(
            "amo",
            "AMO",
            study.amo,
            causes.draw_amo,
            ["forcing", "surrogates", "gap", "hidden"],
            [WHAT_IF, SECOND_STAGE, "refit", "block", "period", "record", "target", "inputs"],
        ),
        View(
            "skill",
            "Skill",
            study.skill,
            scrutiny.draw_skill,
            ["gap", "hidden", "members", *_SOURCES],
            [*_OWN_WHAT_IF, SECOND_STAGE, "period"],
        ),
        View(
            "response",
            "Response",
            study.response,
            scrutiny.draw_response,
            ["inputs", "hidden", *_SOURCES],
            [WHAT_IF, *_OWN_TESTS, "period"],
        ),
        View(
            "forcings",
            "Forcing sets",
            study.forcing_sets,
            comparisons.draw_forcing_sets,
            ["record", "gap", "period", "lag"],
            [*_OWN_WHAT_IF, SECOND_STAGE, "forcing", "target", "inputs"],
        ),
        View(
            "all-runs",
            "All runs",
            study.all_runs,
            comparisons.draw_all_runs,
            [*_SOURCES, "gap"],
            [*_OWN_WHAT_IF, "period"],
        ),
    ],
    player="fix_from",
)
