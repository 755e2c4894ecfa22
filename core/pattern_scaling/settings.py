"""Every choice of the pattern-scaling study. The defaults are the paper's method."""

from pydantic import field_validator

from core import settings as base
from core.errors import SettingError
from core.pattern_scaling.methods.seasons import ANNUAL, SEASONS
from core.settings import OWN_DATA_GROUP, Names, Pairs, Span, setting

ALL_MODELS = "all"
METHOD_GROUP, SIMULATION_GROUP, PROJECTION_GROUP = "Method", "Simulated ensemble", "Projection"
DRAWN = "drawn"
THRESHOLDS = {"K": 2.0, "percent": -10.0, "mm day-1": -0.2}  # by unit, until the user sets one
PATH_YEARS, PATH_KELVIN, PATH_POINTS = (1850, 2300), (-2, 12), 451

# Each name lists its ingredients.
REMEDIES = {
    "slow": "Slow warming",
    "contrast": "Land–sea contrast",
    "uptake": "Ocean heat uptake",
    "shrink": "Shrinkage",
    "slow-shrink": "Slow + shrinkage",
    "slow-contrast-shrink": "Slow + contrast + shrinkage",
}


def automatic_remedy(can_shrink: bool) -> str:
    """The fullest remedy that needs nothing of the target but its global warming."""
    return "slow-shrink" if can_shrink else "slow"


def units_of(quantity: str, precipitation_units: str) -> str:
    """Of a local change, as CF writes them."""
    return "K" if quantity == "temperature" else {"percent": "percent", "mm": "mm day-1"}[precipitation_units]


def change_name(quantity: str, season: str) -> str:
    """
    >>> change_name("temperature", "annual"), change_name("precipitation", "JJA")
    ('warming', 'JJA precipitation change')
    """
    return f"{season} " * (season != ANNUAL) + ("warming" if quantity == "temperature" else "precipitation change")


# The settings that decide each model's smoothed series and fit, for the stages that depend on nothing else.
METHOD = (
    *("data", "model", "members", "pseudo_models", "seed", "last_year", "variable", "quantity", "season"),
    *("window", "smooth", "robustness", "relative_to", "baseline", "intercept", "weighting", "land_only"),
    "precipitation_units",
)
_SERIES = {"data": ("atlas", "ipsl", "simulated", "cmip6", "yours")}
_SIMULATED = {"data": ("simulated",)}
_YOURS = {"data": ("yours",)}


class Settings(base.Settings):
    """Which scenarios the pattern is fitted on, which it is asked to emulate, and how."""

    data: str = setting(
        "atlas",
        "Data",
        "The climate-model runs to emulate.",
        choices={
            "atlas": "16 CMIP6 models, 58 regions",
            "ipsl": "IPSL-CM6A-LR, coarse grid",
            "peeps": "8 CMIP6 models, patterns only",
            "simulated": "Simulated ensemble, 2.5°",
            "cmip6": "CMIP6 runs on disk, 2.5°",
            "yours": "Your files",
        },
        resets=("model", "period", "members", "robustness", "quantity", "season"),
    )
    predictor: Names = setting(
        ("ssp126",), "Predictor", "The scenario on which the pattern is fitted. Several are fitted together."
    )
    target: str = setting("ssp585", "Target", "The scenario that the pattern is asked to emulate.")
    model: str = setting(
        ALL_MODELS, "Model", "One model, or 'all' for their mean. Each model is always fitted on its own runs."
    )
    period: Span | None = setting(
        None,
        "Period",
        "The years that errors are averaged over. Automatic: all of the target's, and for maps its last 31. "
        "A projection's numbers are for the period's last year, or else the path's.",
        bounds=(0, 9999),
        step=1,
    )
    place: str = setting(
        "WCE",
        "Place",
        "An AR6 region; a country by name or ISO code; arctic, north-atlantic or europe; a point such as 49.5N 18E; "
        "or a box such as 35N 10W to 70N 40E. A projection also takes all-countries, all-regions or, on the command "
        "line, a file of points.",
        typed=True,
    )
    peak_scenario: str = setting(
        "ssp126", "Scenario", "The scenario whose years of peak warming are mapped. Only low emissions give a peak."
    )
    path: Pairs = setting(
        ((2020, 1.2), (2040, 1.8), (2060, 2.1), (2080, 1.9), (2100, 1.6)),
        "Warming path (year:K)",
        "Points year:warming, in K above 1850–1900, for a smooth curve to follow. Or paste two columns of a table.",
        columns=("year", "warm"),
        table=("Year", "Warming (K)"),
    )
    pathway: str | None = setting(
        None,
        "Global warming",
        "What a projection follows: 'drawn' for the setting path; ssp119 to ssp585 for the IPCC's assessed range; or a "
        "scenario of your table of paths. Automatic: all of that table's, or else the drawn path.",
    )
    threshold: float | None = setting(
        None,
        "Threshold",
        "The local change whose chance is given. One below zero is passed by falling. "
        "Automatic: 2 K, −10% or −0.2 mm/day.",
        bounds=(-100, 1000),
    )
    quantity: str = setting(
        "temperature",
        "Quantity",
        "What is emulated. Precipitation is scaled by global warming too.",
        choices={"temperature": "Temperature", "precipitation": "Precipitation"},
        resets=("threshold",),
        when={"data": ("atlas", "ipsl", "peeps", "cmip6", "yours")},
    )
    precipitation_units: str = setting(
        "percent",
        "Precipitation in",
        "Percentages leave out deserts, where under 0.3 mm a day falls.",
        choices={"percent": "Percent", "mm": "mm a day"},
        resets=("threshold",),
        when={"quantity": ("precipitation",)},
    )
    season: str = setting(
        ANNUAL,
        "Season",
        "The months of the local values, which have to be monthly. Global warming is always annual.",
        choices={name: "Whole year" if name == ANNUAL else name for name in SEASONS},
        group=METHOD_GROUP,
        when={"data": ("atlas", "ipsl", "yours")},
    )
    resolution: str = setting(
        "finest",
        "Patterns",
        "For a projection at a place that is no AR6 region. The finest are published slopes, with no weather or error.",
        choices={"finest": "Finest: 8 models' own grids", "data": "Regions around the place"},
        group=PROJECTION_GROUP,
        when={"data": ("atlas",)},
    )
    path_baseline: Span | None = setting(
        None,
        "Baseline of your paths",
        "The years that your table measures warming from. Automatic: 1850–1900, if that fits the observations.",
        bounds=(1750, 2100),
        group=PROJECTION_GROUP,
    )
    realisations: int = setting(
        3, "Realisations", "How many series with weather to draw.", bounds=(0, 5000), group=PROJECTION_GROUP
    )
    weather_seed: int = setting(
        0, "Weather seed", "Draws other realisations.", bounds=(0, 2**31 - 1), group=PROJECTION_GROUP
    )
    sensitivity: float = setting(
        1.3,
        "Local sensitivity",
        "Idealised case: local warming in the predictor as a multiple of that in the target.",
        bounds=(0.5, 1.5),
        step=0.05,
    )
    peak_shift: int = setting(
        -15,
        "Local peak shift",
        "Idealised case: how long after the globe the place reaches its peak.",
        unit="years",
        bounds=(-30, 25),
        step=1,
    )
    remedy: str | None = setting(
        None,
        "Remedy",
        "The one whose effect is mapped. Automatic: slow warming, with shrinkage if there are enough models.",
        choices=REMEDIES,
    )
    lag: int = setting(
        30,
        "Slow response time",
        "Remedies: the e-folding time with which the slow predictor follows global warming.",
        unit="years",
        bounds=(2, 200),
        step=1,
    )

    window: int = setting(
        50,
        "Smoothing window",
        "The nearest years that enter each local line of the LOWESS smoother.",
        unit="years",
        bounds=(5, 170),
        step=1,
        group=METHOD_GROUP,
    )
    land_only: bool = setting(
        False,
        "Land only",
        "Map and average the errors over land alone. Global warming still includes the sea.",
        group=METHOD_GROUP,
    )
    relative_to: str = setting(
        "start",
        "Baseline",
        "What warming is measured from. 1850–1900 needs each model's historical run.",
        choices={"start": "Each run's first years", "preindustrial": "1850–1900"},
        group=METHOD_GROUP,
        when=_SERIES,
    )
    baseline: int = setting(
        50,
        "Baseline length",
        "How many of a run's first years make its baseline.",
        unit="years",
        bounds=(1, 170),
        step=1,
        group=METHOD_GROUP,
        when={"relative_to": ("start",)},
    )
    intercept: bool = setting(
        True, "Intercept", "Without one, each line passes through zero.", group=METHOD_GROUP, when=_SERIES
    )
    weighting: str = setting(
        "members",
        "Weighting",
        "With several predictors: whether a scenario with more members counts for more.",
        choices={"members": "Each member alike", "scenarios": "Each scenario alike"},
        group=METHOD_GROUP,
        when={"data": ("ipsl", "cmip6", "yours")},
    )
    smooth: str = setting(
        "all",
        "Smooth local series",
        "Global warming is always smoothed. Scoring against single years counts the weather as error.",
        choices={"all": "To fit and to score", "fit": "To fit only", "none": "Never, as stock MESMER"},
        group=METHOD_GROUP,
        when=_SERIES,
    )
    robustness: int = setting(
        0,
        "Robustness passes",
        "LOWESS passes that discount outlying years. The smoother is then slower, and no longer linear.",
        bounds=(0, 3),
        step=1,
        group=METHOD_GROUP,
        when={"data": ("atlas", "ipsl", "yours")},
    )
    members: int | None = setting(
        None,
        "Members",
        "The most runs of each model and scenario to pool. Automatic: all there are, or 3 simulated ones.",
        bounds=(1, 50),
        step=1,
        group=METHOD_GROUP,
        when={"data": ("ipsl", "simulated", "cmip6", "yours")},
    )

    pseudo_models: int = setting(
        8, "Pseudo-models", "How many to simulate.", bounds=(2, 10), step=1, group=SIMULATION_GROUP, when=_SIMULATED
    )
    seed: int = setting(
        0,
        "Seed",
        "Draws other pseudo-models and other weather.",
        bounds=(0, 2**31 - 1),
        group=SIMULATION_GROUP,
        when=_SIMULATED,
    )

    variable: str = setting(
        "",
        "Variable",
        "The NetCDF variable to read, if a file holds several.",
        group=OWN_DATA_GROUP,
        when=_YOURS,
    )
    last_year: int = setting(
        2100,
        "Last year",
        "Longer runs are cut here, so that extensions to 2300 do not dominate a fit.",
        bounds=(0, 9999),
        group=OWN_DATA_GROUP,
        when=_YOURS,
    )

    @property
    def units(self) -> str:
        return units_of(self.quantity, self.precipitation_units)

    @field_validator("predictor")
    @classmethod
    def _check_predictor(cls, names: Names) -> Names:
        if not names:
            raise SettingError("predictor", "choose at least one scenario.")
        return names

    @field_validator("path")
    @classmethod
    def _check_path(cls, points: Pairs) -> Pairs:
        years = [year for year, _ in points]
        if len(years) < 2:
            raise SettingError("path", "needs at least two points, such as 2020:1.2,2100:2.")
        for year, warming in points:
            if year % 1 or years.count(year) > 1:
                raise SettingError("path", f"{year:g} is {'not a whole year' if year % 1 else 'given twice'}.")
            if not (PATH_YEARS[0] <= year <= PATH_YEARS[1] and PATH_KELVIN[0] <= warming <= PATH_KELVIN[1]):
                limits = "the years {} to {} and {} to {} K".format(*PATH_YEARS, *PATH_KELVIN)
                raise SettingError("path", f"{year:g}:{warming:g} is outside {limits}.")
        return tuple(sorted(points))
