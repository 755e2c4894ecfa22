"""The settings of the pollen study. The defaults are the paper's choices."""

from core import settings as base
from core.pollen.methods.resampling import SCHEMES
from core.pollen.methods.transfer import FREQUENCIES, METHODS, WITH_COMPONENTS
from core.settings import OWN_DATA_GROUP, Names, Span, setting

TRANSFER, SELECTION, VALIDATION, ERRORS = "Transfer function", "Fossil samples", "Cross-validation", "Errors and tests"
WORLD, SUBSET, DIAGRAM = "Simulated world", "Limit the training set", "Pollen diagram"
PER_VARIABLE = ("components", "bin_width", "train_min", "train_max")
AGE_FILTERS = {
    "difference": "Difference of the margins (paper)",
    "sum": "Sum of the margins",
    "none": "Keep every dated sample",
}
ELEVATIONS = {"all": "All", "high": "Above 1000 m", "low": "Up to 1000 m"}

_CORRECTED = {"method": ("fxtwapls1", "fxtwapls2")}
_SUPPLIED = {"data": ("iberia", "simulated")}
_SIMULATED = {"group": WORLD, "when": {"data": ("simulated",)}}
_OWN = {"group": OWN_DATA_GROUP, "when": {"data": ("yours",)}}
_CLIMATE_LIMIT = {"group": SUBSET, "bounds": (-1e9, 1e9)}
_LEAVE_OUT = {"group": VALIDATION, "when": {"scheme": (None, "leave-out")}}


class Settings(base.Settings):
    data: str = setting(
        "iberia",
        "Data",
        "The modern training set and the fossil cores.",
        choices={"iberia": "SMPDS and Iberian cores", "simulated": "Simulated world", "yours": "Your files"},
        resets=("variable", *PER_VARIABLE, "site"),
    )
    variable: str | None = setting(
        None,
        "Variable",
        "What to reconstruct: alpha (moisture available to plants), MTCO or MTWA (mean temperature of the coldest or "
        "warmest month), or a column of your own climate table.",
        resets=PER_VARIABLE,
    )
    age: float = setting(
        6.5, "Millennium", "Its middle, in thousands of years before 1950.", unit="ka", bounds=(1.5, 11.5), step=1
    )
    against: str = setting(
        "longitude",
        "Gradient along",
        "What the sites' anomalies are regressed on.",
        choices={"longitude": "Longitude", "elevation": "Elevation"},
    )
    elevations: str = setting(
        "all",
        "Sites",
        "Use every site, or those above or below 1000 m.",
        choices=ELEVATIONS,
    )
    site: str | None = setting(None, "Core", "The core to show; automatically, the one with most samples.")

    method: str = setting(
        "fxtwapls2",
        "Method",
        "T trusts taxa with narrow tolerances more. fx makes up for climates that are rarely sampled. The "
        "classical methods are those of R's rioja and analogue.",
        choices=METHODS,
        group=TRANSFER,
        resets=("components", "frequency"),
    )
    components: int | None = setting(
        None,
        "Components",
        "Each further one fits what the others left unexplained. Automatically, the paper's number or, with a "
        "training set that is limited or your own, as many as cross-validation justifies.",
        bounds=(1, 8),
        step=1,
        group=TRANSFER,
        when={"method": WITH_COMPONENTS},
    )
    bin_width: float | None = setting(
        None,
        "Bin width",
        "Of the histogram that measures how often each climate is sampled, in the variable's units.",
        bounds=(1e-6, 1e6),
        group=TRANSFER,
        when=_CORRECTED,
    )
    frequency: str | None = setting(
        None,
        "Sampling frequency from",
        "Automatically, the raw histogram for fxTWA-PLS1 and a smooth P-spline through it for fxTWA-PLS2.",
        choices=FREQUENCIES,
        group=TRANSFER,
        when=_CORRECTED,
    )
    rival: str = setting(
        "fxtwapls1", "Compare with", "A second method, with its automatic settings.", choices=METHODS, group=TRANSFER
    )

    train_lon: Span = setting(
        (-180, 180), "Longitudes", "Train only on samples between these.", unit="°E", bounds=(-180, 180), group=SUBSET
    )
    train_lat: Span = setting(
        (-90, 90), "Latitudes", "Train only on samples between these.", unit="°N", bounds=(-90, 90), group=SUBSET
    )
    train_within: float | None = setting(
        None,
        "Distance from the cores",
        "Train only on samples this close to any core. Automatically, there is no limit.",
        unit="km",
        bounds=(10, 20_000),
        group=SUBSET,
    )
    train_min: float | None = setting(
        None, "Lowest climate", "Train only on samples with at least this value of the variable.", **_CLIMATE_LIMIT
    )
    train_max: float | None = setting(
        None, "Highest climate", "Train only on samples with at most this value of the variable.", **_CLIMATE_LIMIT
    )

    age_filter: str = setting(
        "difference",
        "Dating filter",
        "Samples whose age has a standard error above 100 years are dropped. The authors take that error from the "
        "difference of an age's two margins; if those are distances from the central age, it should be their sum.",
        choices=AGE_FILTERS,
        group=SELECTION,
        when=_SUPPLIED,
        resets=("site",),
    )
    keep_pinus: bool = setting(
        False,
        "Keep unidentified Pinus (pine)",
        "Count pine that was not identified further as Pinus (diploxylon). The paper drops it.",
        group=SELECTION,
    )
    limit_alpha: bool = setting(
        True,
        "Drop impossible α",
        "Leave samples out of the averages if their reconstructed α is outside 0 to 1.26.",
        group=SELECTION,
    )

    by_depth: bool = setting(False, "Draw by depth", "Even where every sample has an age.", group=DIAGRAM)
    diagram_count: int = setting(
        10, "Commonest taxa", "How many to draw, unless some are chosen.", bounds=(1, 30), step=1, group=DIAGRAM
    )
    exaggeration: int = setting(
        5, "Exaggeration", "Of the pale outline that makes rare taxa visible.", bounds=(1, 20), step=1, group=DIAGRAM
    )
    zones: int | None = setting(
        None, "Zones", "Automatically, as many as the broken stick supports.", bounds=(1, 30), group=DIAGRAM
    )
    taxon_groups: Names = setting(
        (),
        "Group sums",
        "As in Conifers=Pinus+Abies, Oaks=Quercus. With none, woody plants and herbs, if their names are known.",
        group=DIAGRAM,
    )
    diagram_taxa: Names = setting((), "Chosen taxa", "To draw in place of the commonest.", group=DIAGRAM)

    scheme: str | None = setting(
        None,
        "Scheme",
        "What is withheld with each test site. Automatically, the sites close in both space and climate, or the "
        "site alone if there are no coordinates. Over 15,000 sites take random folds.",
        choices=SCHEMES,
        group=VALIDATION,
    )
    radius: float = setting(
        50, "Close in space", "Sites nearer than this.", unit="km", bounds=(10, 500), step=10, **_LEAVE_OUT
    )
    similarity: float = setting(
        2,
        "Close in climate",
        "Sites that differ by less than this share of the variable's range.",
        unit="%",
        bounds=(1, 100),
        step=1,
        **_LEAVE_OUT,
    )
    folds: int = setting(
        10,
        "Folds",
        "Random groups, withheld in turn.",
        bounds=(2, 50),
        step=1,
        group=VALIDATION,
        when={"scheme": ("k-fold",)},
    )
    near: float | None = setting(
        None,
        "Near the cores",
        "Skill is also given for the training samples this close to a core. Automatically, the first of 100, 200 and "
        "500 km that holds 30 samples.",
        unit="km",
        bounds=(10, 5000),
        group=VALIDATION,
    )

    draws: int = setting(
        1000,
        "Bootstrap draws",
        "Of training sites for errors, and of cores for composites.",
        bounds=(50, 2000),
        step=50,
        group=ERRORS,
    )
    permutations: int = setting(
        999,
        "Permutations",
        "In each randomisation test, and the number of random variables.",
        bounds=(99, 4999),
        step=100,
        group=ERRORS,
    )
    analogues: int = setting(
        5,
        "Analogues",
        "How many of the most similar modern samples the analogue technique averages.",
        bounds=(1, 20),
        step=1,
        group=ERRORS,
    )
    weight_analogues: bool = setting(
        False, "Weight analogues", "By one over their chord distance, and not all alike.", group=ERRORS
    )
    seed: int = setting(0, "Seed", "Of all random draws, and of the simulated world.", bounds=(0, 10**6), group=ERRORS)

    flattening: float = setting(
        50,
        "True flattening",
        "How much of today's west-east moisture gradient is gone at 6.5 ka in the simulated world.",
        unit="%",
        bounds=(0, 100),
        step=10,
        **_SIMULATED,
    )
    grains: int = setting(300, "Grains counted", "In each fossil sample.", bounds=(20, 1000), step=20, **_SIMULATED)

    layout: str | None = setting(
        None,
        "Samples are in",
        "Automatically, whichever way the names in the files agree.",
        choices={"rows": "Rows", "columns": "Columns"},
        **_OWN,
    )
    not_taxa: Names = setting((), "Not taxa", "Columns to leave out, besides those recognised as such.", **_OWN)
    also_taxa: Names = setting(
        (), "Also taxa", "Columns to count as taxa, though they were taken for something else.", **_OWN
    )
    age_column: str | None = setting(
        None, "Ages from", "The column, or Neotoma chronology, that holds years BP; ka if its name says so.", **_OWN
    )
    accept_matches: Names = setting(
        (), "Accept suggested matches", "Unmatched fossil taxa to count as the training taxon spelt like them.", **_OWN
    )
    validate_components: bool = setting(
        True,
        "Components by cross-validation",
        "How automatic components are chosen for your training set. Off, they are 2, which is quicker for a large set.",
        **_OWN,
    )
    synonyms: bool = setting(
        True, "Use synonyms", "Look up unmatched fossil names in the European Pollen Database's table.", **_OWN
    )
