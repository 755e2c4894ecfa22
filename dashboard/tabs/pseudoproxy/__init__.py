"""The pseudoproxy explorer."""

from core import pseudoproxy as study
from core.pseudoproxy.settings import NETWORK, NOISE
from dashboard.tabs.pseudoproxy import causes, comparisons, reconstruction
from dashboard.views import Tab, View

# Settings that only some views read.
_SPECIAL = ("experiments", "smoothing", "detrend", "scaling_period", "pool_runs", "verification")
_NOISE = ("noise", "snr", "redness")
_SIDE_BY_SIDE = ("data", "experiments", "snr", "redness", "method")


def _all_but(*used: str) -> tuple[str, ...]:
    return tuple(name for name in _SPECIAL if name not in used)


TAB = Tab(
    study.STUDY,
    "Pseudoproxies",
    "How much of a known climate can noisy, scattered proxies recover?",
    (
        View(
            "reconstruction",
            "Reconstruction",
            study.run,
            reconstruction.draw_run,
            ("data", *_NOISE, "method", "smoothing"),
            _all_but("smoothing", "verification"),
        ),
        View(
            "proxies",
            "Proxies",
            study.network,
            reconstruction.draw_network,
            ("data", "network", *_NOISE),
            (*_SPECIAL, "method", "members", "sampling", "sweeps", "feedback"),
        ),
        View(
            "compare",
            "Compare",
            study.compare,
            comparisons.draw_compare,
            (*_SIDE_BY_SIDE, "smoothing"),
            _all_but("experiments", "smoothing"),
        ),
        View(
            "skill",
            "Skill",
            study.skill,
            comparisons.draw_skill,
            _SIDE_BY_SIDE,
            _all_but("experiments", "pool_runs", "verification"),
        ),
        View(
            "hemispheres",
            "Coupling",
            study.hemispheres,
            comparisons.draw_hemispheres,
            _SIDE_BY_SIDE,
            _all_but("experiments", "pool_runs"),
        ),
        View(
            "volcanoes",
            "Volcanoes",
            study.volcanoes,
            comparisons.draw_volcanoes,
            (*_SIDE_BY_SIDE, "detrend"),
            _all_but("experiments", "pool_runs", "detrend"),
        ),
        View(
            "scaling",
            "Detection",
            study.scaling,
            comparisons.draw_scaling,
            (*_SIDE_BY_SIDE, "scaling_period"),
            _all_but("experiments", "pool_runs", "scaling_period"),
        ),
        View(
            "budget",
            "Budget",
            study.budget,
            causes.draw_budget,
            ("data", "network", *_NOISE, "method"),
            _all_but("pool_runs", "detrend"),
        ),
        View(
            "curves",
            "Curves",
            study.curves,
            causes.draw_curves,
            ("data", *_NOISE, "method"),
            (*_all_but("pool_runs"), "site_count"),
        ),
        View(
            "next-site",
            "Next site",
            study.next_site,
            causes.draw_next_site,
            ("data", "network", *_NOISE, "method"),
            (*_all_but("pool_runs"), "members", "sampling", "sweeps", "feedback"),
        ),
        View(
            "records",
            "Real records",
            study.records,
            reconstruction.draw_records,
            ("method", "instrumental", "calibration", "smoothing", "detrend"),
            (*_all_but("smoothing", "detrend", "verification"), NOISE, NETWORK, "hemisphere", "simulation"),
        ),
    ),
)
