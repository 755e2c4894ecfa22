"""The settings of the attribution study. The defaults are Fig. 1 of Pasini et al. (2017)."""

from typing import Any

from pydantic import field_validator

from core import settings as base
from core.attribution.data.seasons import ANNUAL, read_season
from core.attribution.data.sources import FORCING_SETS, RECORDS
from core.settings import OWN_DATA_GROUP, Names, Span, setting

YEARS = (-20_000, 10_000)
DATA, WHAT_IF, MODEL, SECOND_STAGE = "Data", "What if", "Target and inputs", "Second stage"
NETWORKS, TESTS, WORLD = "Networks", "Stress tests", "Simulated world"

_DOWNLOADED, _SIMULATED, _YOURS = ({"data": (kind,)} for kind in ("downloaded", "simulated", "yours"))
_OBSERVED = {"data": ("downloaded", "yours")}
_OF_THE_DATA = ("years", "target", "inputs", "fix", "fix_from", "scale", "agents", "indices", "period")


class Settings(base.Settings):
    data: str = setting(
        "downloaded",
        "Data",
        "Where the series come from. The paper's own forcing table is not available; every set here is a substitute.",
        choices={
            "downloaded": "Observations (downloaded)",
            "built-in": "Built in: HadCRUT5, RCP forcing",
            "simulated": "Simulated world",
            "yours": "Your table",
        },
        group=DATA,
        resets=("record", "forcing", "season", "human", "sun", "refit", "stationary_sun", *_OF_THE_DATA),
    )
    record: str = setting(
        "hadcrut4",
        "Temperature record",
        "The mean of the globe or a hemisphere against 1961-1990, whole years only. The paper used HadCRUT4.",
        choices={name: record.title for name, record in RECORDS.items()},
        group=DATA,
        when=_DOWNLOADED,
        resets=("years", "fix_from", "period"),
    )
    forcing: str | None = setting(
        None,
        "Forcing set",
        "Whose estimate of the radiative forcings to use; choosing one joins it to your table. Automatic: RCP, which"
        " stands in for the paper's own, or IGCC for a table that has no inputs.",
        choices={name: forcing.title for name, forcing in FORCING_SETS.items()},
        group=DATA,
        when=_OBSERVED,
        resets=("years", "fix_from", "period", "agents"),
    )
    season: str = setting(
        ANNUAL,
        "Season",
        "The months to average, of a monthly record or table: DJF, Nov-Mar or July. A season that runs across the"
        " year's end belongs to the year of its January.",
        choices={ANNUAL: "Whole year"} | {name: name for name in ("DJF", "MAM", "JJA", "SON")},
        typed=True,
        group=DATA,
        when=_OBSERVED,
    )
    years: Span | None = setting(
        None, "Years", "The years to fit. Automatic: all that the series share.", bounds=YEARS, group=DATA
    )

    fix: Names | None = setting(
        None,
        "Hold fixed",
        "Inputs that are kept from changing, through the same trained networks. Automatic: human forcing, unless it"
        " is chosen to be scaled.",
        group=WHAT_IF,
    )
    fix_from: int | None = setting(
        None,
        "From the year",
        "Fixed and scaled inputs follow their record up to this year. Automatic: the first.",
        bounds=YEARS,
        step=1,
        group=WHAT_IF,
    )
    fix_at: str = setting(
        "usual",
        "Held at",
        "The level at which an input is fixed, or about which it is scaled.",
        choices={"usual": "That year; AMO, SOI, PDO at their mean", "year": "That year's value", "mean": "The mean"},
        group=WHAT_IF,
    )
    scale: Names | None = setting(
        None,
        "Scale",
        "Inputs whose changes are multiplied by the factor below, once it is not 1. Automatic: the first not fixed.",
        group=WHAT_IF,
    )
    factor: float = setting(
        1.0,
        "By the factor",
        "1 leaves the scaled inputs as they were, 0 fixes them, and 2 doubles their changes.",
        bounds=(0, 3),
        step=0.1,
        group=WHAT_IF,
    )
    stationary_sun: bool = setting(
        False,
        "Stationary sun",
        "Replace the sun by one steady cycle, fitted to its first 65 years.",
        group=WHAT_IF,
    )

    target: str | None = setting(
        None,
        "Target",
        "The series to explain. Automatic: temperature, or a table's first series.",
        group=MODEL,
        resets=("inputs", "fix", "scale", "refit"),
    )
    inputs: Names | None = setting(
        None,
        "Inputs",
        "What the networks are given. Automatic: human, solar and volcanic forcing, or all else in a table.",
        group=MODEL,
        resets=("fix", "scale"),
    )
    lag: int = setting(
        0,
        "Delay of human forcing",
        "Pair each year with the human forcing of this many years before. The first years are lost.",
        unit="years",
        bounds=(0, 30),
        step=1,
        group=MODEL,
    )
    refit: str = setting(
        "none",
        "Second fit",
        "Train further networks on a result of the first. Fixing and scaling then act on their inputs.",
        choices={"none": "None", "agents": "The human part, on its agents", "indices": "The residual, on indices"},
        group=MODEL,
        resets=("fix", "scale", "stationary_sun"),
    )
    agents: Names | None = setting(
        None,
        "Agents",
        "The parts of human forcing among which its effect is divided. Automatic: those that the forcing set has.",
        group=SECOND_STAGE,
    )
    indices: Names | None = setting(
        None,
        "Indices",
        "Measures of natural variability to explain the residual with. Automatic: AMO, SOI and PDO where present.",
        group=SECOND_STAGE,
    )

    network: str = setting(
        "usual",
        "Network",
        "The paper's network levels off towards the edges of its data, and so attributes too little to the last years."
        " A direct linear path beside its hidden units mends that. The usual one is the paper's, except in How much and"
        " for your own table.",
        choices={
            "usual": "The usual one for this view",
            "paper": "The paper's",
            "linear-path": "With a linear path",
        },
        group=NETWORKS,
    )
    hidden: int = setting(
        4, "Hidden units", "More units can follow more bends, and more noise.", bounds=(1, 8), step=1, group=NETWORKS
    )
    members: int = setting(
        20,
        "Members",
        "Networks for each test year, each with its own starting weights and validation years.",
        bounds=(1, 100),
        step=1,
        group=NETWORKS,
    )
    seed: int = setting(0, "Seed", "Chooses the random draws.", bounds=(0, 999_999), group=NETWORKS)

    gap: int = setting(
        10,
        "Withheld each side",
        "For the stricter score: the neighbours of a test year resemble it, so they are hidden from training too.",
        unit="years",
        bounds=(1, 20),
        step=1,
        group=TESTS,
    )
    period: Span | None = setting(
        None,
        "Period",
        "The years over which the attributed change is averaged. Automatic: the last ten.",
        bounds=YEARS,
        group=TESTS,
    )
    block: int = setting(
        15,
        "Block length",
        "The bootstrap reshuffles the residuals in runs of this length, which keeps their slow swings.",
        unit="years",
        bounds=(1, 40),
        step=1,
        group=TESTS,
    )
    surrogates: int = setting(
        39,
        "Surrogates",
        "Random series with the AMO's spectrum, each fitted as the AMO is.",
        bounds=(9, 199),
        step=10,
        group=TESTS,
    )

    noise: float = setting(
        0.11,
        "Internal variability",
        "The standard deviation of all that is not forced: about 0.1 K for the globe, and 0.7 K for a station.",
        unit="K",
        bounds=(0, 1),
        step=0.01,
        group=WORLD,
        when=_SIMULATED,
    )
    redness: float = setting(
        0.4,
        "Redness",
        "The correlation from one year to the next of the variability that no index measures.",
        bounds=(0, 0.9),
        step=0.05,
        group=WORLD,
        when=_SIMULATED,
    )
    curvature: float = setting(
        0.0,
        "Curvature",
        "Bends the response to human forcing. At 0.5 its slope grows from half of the mean slope to one and a half"
        " times it; at −0.5 the reverse.",
        bounds=(-1, 1),
        step=0.1,
        group=WORLD,
        when=_SIMULATED,
    )
    world: int = setting(
        0, "World", "Each number is another draw of the variability.", bounds=(0, 999_999), group=WORLD, when=_SIMULATED
    )

    human: str | None = setting(
        None,
        "Human forcing",
        "The input that is delayed, and whose effect is divided among agents. Automatic: anth, or the first.",
        group=OWN_DATA_GROUP,
        when=_YOURS,
    )
    sun: str | None = setting(
        None,
        "Solar forcing",
        "The input that a stationary sun replaces. Automatic: one named solar, sun or TSI.",
        group=OWN_DATA_GROUP,
        when=_YOURS,
    )

    @field_validator("season")
    @classmethod
    def _name_season(cls, text: str) -> str:
        return read_season(text).name


# Each preset names every setting that makes an experiment, so that one can follow another.
_WHAT_IF = ("fix", "fix_from", "fix_at", "scale", "factor", "stationary_sun")
FIRST_EXPERIMENT: dict[str, Any] = {
    name: Settings.model_fields[name].default for name in ("target", "inputs", "lag", "refit", "network", *_WHAT_IF)
}
NO_WHAT_IF: dict[str, Any] = {name: FIRST_EXPERIMENT[name] for name in _WHAT_IF} | {"fix": (), "scale": ()}

_EXPERIMENTS: dict[str, dict[str, Any]] = {
    "fig1-human": {},
    "fig2-greenhouse": {"refit": "agents", "fix": ("ghg",)},
    "fig2-black-carbon": {"refit": "agents", "fix": ("black_carbon",)},
    "fig2-sulphates": {"refit": "agents", "fix": ("aerosol",)},
    "fig3-sun": {"fix": (), "stationary_sun": True},
    "fig4-amo": {"refit": "indices", "fix": ("amo",)},
    "fig4-soi": {"refit": "indices", "fix": ("soi",)},
    "fig4-pdo": {"refit": "indices", "fix": ("pdo",)},
    "fig5-amo-input": {"inputs": ("anth", "solar", "volcanic", "amo"), "fix": ("amo",)},
    "fig6-amo-target": {"target": "amo", "fix": ("aerosol",)},
    "cmip5-forcing": {"forcing": "miller"},
    "hansen-forcing": {"forcing": "hansen"},
    "lagged": {"lag": 10},
    "up-to-date": {"record": "hadcrut5", "forcing": "igcc", "network": "linear-path"},
}
PRESETS = {name: FIRST_EXPERIMENT | changes for name, changes in _EXPERIMENTS.items()}
