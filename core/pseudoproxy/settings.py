"""The settings of a pseudoproxy experiment. The defaults are the paper's LocalCor experiment."""

from core import settings as base
from core.pseudoproxy.experiments import EXPERIMENTS
from core.settings import Names, Pairs, Span, setting

YEARS = (-10_000, 3000)
MODEL_DATA = ("millennium", "simulated", "ipsl", "icesm", "cmip6", "yours")
BESIDE_REAL_PROXIES = ("millennium", "cmip6")
REAL_PROXIES_ALONE = ("real", "pages2k")
METHODS = {
    "paper": "CPS north, PCR south",
    "cps": "Composite plus scale (CPS)",
    "plain-cps": "CPS, unweighted",
    "pcr": "Principal components (PCR)",
    "paico": "Pairwise comparison (PaiCo)",
    "bhm": "Bayesian hierarchical (BHM)",
    "da": "Data assimilation (DA)",
}
NOISE, NETWORK, METHOD, PERIODS = "Noise", "Network", "Reconstruction", "Periods"
COLLECTION = "Choice of records"
_OF_A_COLLECTION = {"group": COLLECTION, "when": {"data": ("pages2k", "yours")}}
_IN_A_MODEL = {"data": MODEL_DATA}


class Settings(base.Settings):
    data: str = setting(
        "millennium",
        "Data",
        "The climate that is reconstructed. In a model the truth is known; with real proxies it is not.",
        choices={
            "millennium": "Simulated, beside real proxies",
            "simulated": "Simulated, built in",
            "real": "Real proxies alone",
            "pages2k": "All of PAGES2k",
            "icesm": "iCESM proxy-system series",
            "ipsl": "IPSL historical runs",
            "cmip6": "CMIP6 millennium, if fetched",
            "yours": "Your files",
        },
        resets=("simulation", "hemisphere", "calibration", "period", "map_year", "archives", "removed", "proxy_models"),
    )
    hemisphere: str = setting(
        "both",
        "Hemisphere",
        "Whose mean temperature is reconstructed. Southern years run from May to April in monthly data.",
        choices={"both": "Both", "north": "North", "south": "South"},
        group=METHOD,
    )
    noise: str = setting(
        "snr",
        "Noise level",
        "How much noise is added to the model's temperature at each site.",
        choices={
            "none": "None: perfect proxies",
            "snr": "One signal-to-noise ratio",
            "real": "Each proxy's own correlation",
            "target": "TargetCor: match the hemisphere",
        },
        group=NOISE,
        when=_IN_A_MODEL,
    )
    snr: float = setting(
        1.0,
        "Signal-to-noise ratio",
        "The standard deviation of local temperature over that of the noise. At 0.5 a proxy correlates at 0.45.",
        bounds=(0.1, 4),
        step=0.05,
        group=NOISE,
        when=_IN_A_MODEL | {"noise": ("snr",)},
    )
    redness: float | None = setting(
        None,
        "Noise redness",
        "The share of its noise that a year hands to the next; 0 is white. Automatic matches each proxy's own memory.",
        bounds=(0, 0.9),
        step=0.05,
        group=NOISE,
        when=_IN_A_MODEL | {"noise": ("snr", "real", "target")},
    )
    correlation: str = setting(
        "maximum",
        "A real proxy's correlation",
        "The paper takes the highest over the hemisphere's observed grid, which chance alone inflates.",
        choices={"maximum": "Highest in the hemisphere", "local": "With its own cell"},
        group=NOISE,
        when=_IN_A_MODEL | {"noise": ("real",)},
    )
    draws: int = setting(
        100,
        "Best of",
        "TargetCor keeps the draw of noise that comes closest to a proxy's correlation and memory.",
        unit="draws",
        bounds=(1, 200),
        step=1,
        group=NOISE,
        when=_IN_A_MODEL | {"noise": ("target",)},
    )
    proxy_models: bool = setting(
        False,
        "Proxy system models",
        "Grow tree rings (VS-Lite) and corals from your monthly fields, before any noise is added.",
        group=NOISE,
        when={"data": ("yours",)},
    )
    network: str | None = setting(
        None,
        "Proxy network",
        "Where the model is sampled, and in which years. Automatic is the real one where real proxies are shown, and "
        "otherwise the invented one, which needs no download. A table of your own sites replaces the invented one.",
        choices={"built-in": "Invented: 53 and 111 sites", "real": "Real: N-TREND and PAGES2k"},
        group=NETWORK,
        when=_IN_A_MODEL,
        resets=("removed",),
    )
    random_sites: bool = setting(
        False,
        "Random sites",
        "Move the sites to places drawn afresh for each member, on land or sea. They keep their years and quality.",
        group=NETWORK,
        when=_IN_A_MODEL,
    )
    site_count: int | None = setting(
        None,
        "Number of random sites",
        "In each hemisphere. Automatic is as many as the network has.",
        bounds=(1, 500),
        step=1,
        group=NETWORK,
        when=_IN_A_MODEL | {"random_sites": (True,)},
    )
    gaps: bool = setting(
        True,
        "Keep the records' gaps",
        "Most records start late. Without gaps every site covers every year.",
        group=NETWORK,
        when=_IN_A_MODEL,
    )
    added: Pairs = setting(
        (),
        "Added sites",
        "Written latitude:longitude; a click on a map adds one. Each covers all years at the network's median quality.",
        columns=("lat", "lon"),
        group=NETWORK,
        when=_IN_A_MODEL,
    )
    removed: Names = setting((), "Removed sites", "By name; a click on a site removes or restores it.", group=NETWORK)
    archives: Names = setting(
        (), "Archives", "Keep only these, such as tree,coral,ice; a part of a name will do.", **_OF_A_COLLECTION
    )
    season: str = setting(
        "any",
        "Stated season",
        "Keep only the records that their files say follow this part of the local year.",
        choices={"any": "Any, or none stated", "annual": "The whole year", "summer": "Summer", "winter": "Winter"},
        **_OF_A_COLLECTION,
    )
    latitudes: Span | None = setting(
        None,
        "Latitudes",
        "Keep only the records between them.",
        unit="degrees_north",
        bounds=(-90, 90),
        **_OF_A_COLLECTION,
    )
    longitudes: Span | None = setting(
        None,
        "Longitudes",
        "From west to east; write 150:240 to cross the date line.",
        unit="degrees_east",
        bounds=(-180, 360),
        **_OF_A_COLLECTION,
    )
    starts_by: int | None = setting(
        None, "Begun by the year", "Keep only the records that reach back so far.", bounds=YEARS, **_OF_A_COLLECTION
    )
    resolution: int | None = setting(
        None,
        "Coarsest step",
        "Coarser records are left out, and the rest interpolated to years. Automatic is 10 for PAGES2k, and leaves "
        "your own records as they are.",
        unit="years",
        bounds=(1, 100),
        **_OF_A_COLLECTION,
    )
    fill_gaps: int | None = setting(
        None,
        "Calibration years to fill",
        "A record that lacks no more is completed from its own values. Automatic is 10 for PAGES2k, and 0 for yours.",
        bounds=(0, 50),
        **_OF_A_COLLECTION,
    )
    screening: str | None = setting(
        None,
        "Screening",
        "Keeps the records that follow observed local temperature in the calibration years. Automatic does so for "
        "PAGES2k alone.",
        choices={"none": "None", "local": "On local temperature"},
        **_OF_A_COLLECTION,
    )
    method: str = setting("paper", "Method", "How proxies become a temperature.", choices=METHODS, group=METHOD)
    members: int = setting(
        100,
        "Ensemble members",
        "Each has its own noise and sampling. PaiCo and BHM take far longer for a member than CPS and PCR.",
        bounds=(1, 1000),
        step=1,
        group=METHOD,
    )
    sampling: bool = setting(
        True,
        "Sample proxies and years",
        "Each member drops proxies, varies its weights and withholds 20 to 45 years on which it is then scored.",
        group=METHOD,
    )
    sweeps: int = setting(
        1250,
        "Sweeps of each chain",
        "BHM runs two chains for a member, and discards the first fifth of each.",
        bounds=(50, 20_000),
        group=METHOD,
        when={"method": ("bhm",)},
    )
    feedback: bool = setting(
        False,
        "Let reconstructed years calibrate",
        "The paper's full BHM does. It can then follow a signal that neighbouring proxies share, and not converge.",
        group=METHOD,
        when={"method": ("bhm",)},
    )
    localisation: int | None = setting(
        None,
        "Localisation",
        "In the maps, a proxy's influence fades to nothing at this distance. Automatic is no localisation.",
        unit="km",
        bounds=(1000, 25_000),
        step=500,
        group=METHOD,
    )
    instrumental: str = setting(
        "gistemp",
        "Instrumental record",
        "What the real proxies are calibrated against.",
        choices={"gistemp": "GISTEMP v4", "hadcrut5": "HadCRUT5"},
        group=METHOD,
    )
    simulation: int = setting(
        1,
        "Model run",
        "Simulated runs 1 to 10 share one model's forced response, and 11 to 14 another's. Each has its own weather.",
        bounds=(1, 100),
        step=1,
        group=METHOD,
        when=_IN_A_MODEL,
    )
    pool_runs: bool = setting(
        True,
        "Spread members over all runs",
        "As in the paper's box plots. Otherwise every member uses the chosen model run.",
        group=METHOD,
        when=_IN_A_MODEL,
    )
    seed: int = setting(0, "Seed", "Starts the noise and the sampling.", bounds=(0, 999_999), group=METHOD)
    experiments: Names = setting(
        ("no-noise", "random-sites", "current", "target-cor"),
        "Experiments",
        "Side by side. Each changes only the noise, or only the method. Random sites is NoNoise at random places.",
        choices={name: experiment.title for name, experiment in EXPERIMENTS.items()},
        when=_IN_A_MODEL,
    )
    smoothing: int = setting(
        30, "Smoothing", "The span of the loess filter; 1 shows every year.", unit="years", bounds=(1, 100), step=1
    )
    detrend: bool = setting(
        True,
        "Detrend each eruption's window",
        "The paper does. A line through 15 years also takes away part of the cooling.",
        group=PERIODS,
    )
    calibration: Span | None = setting(
        None,
        "Calibration years",
        "Automatic is 1911:1988 in the north and 1911:1990 in the south. Proxies with gaps in them are left out.",
        bounds=YEARS,
        group=PERIODS,
    )
    verification: Span = setting(
        (1881, 1910), "Early check", "Years outside the calibration on which to score.", bounds=YEARS, group=PERIODS
    )
    period: Span | None = setting(
        None,
        "Years reconstructed",
        "Automatic is all the years of your files, and otherwise those from 1000 to 2000.",
        bounds=YEARS,
        group=PERIODS,
    )
    map_year: int | None = setting(
        None,
        "Year of the map",
        "The first of the years shown. Automatic is 1816, after Tambora; for real proxies 1884, after Krakatoa.",
        bounds=YEARS,
        step=1,
        group=PERIODS,
    )
    map_span: int = setting(
        1,
        "Averaged over",
        "How many years the map shows the mean of.",
        unit="years",
        bounds=(1, 200),
        step=1,
        group=PERIODS,
    )
    scaling_period: Span = setting(
        (1400, 1900), "Years of the scaling factor", "The paper stops at 1900.", bounds=YEARS, group=PERIODS
    )
    target_column: str | None = setting(
        None,
        "Target column",
        "The column of your target file that holds the temperature.",
        group=base.OWN_DATA_GROUP,
        when={"data": ("yours",)},
    )


def usual_network(data: str) -> str:
    return "real" if data in BESIDE_REAL_PROXIES else "built-in"


# The settings that each stage reads.
WORLD = ("data", "hemisphere", "period")
CHOICE = ("archives", "season", "latitudes", "longitudes", "starts_by", "resolution", "fill_gaps", "screening")
RECORDS = (*WORLD, *CHOICE, "instrumental", "calibration", "target_column")
SITES = (*RECORDS, "network", "noise", "correlation", "gaps", "added", "removed", "random_sites", "site_count")
FITTING = ("method", "sampling", "sweeps", "feedback", "seed")
PSEUDOPROXIES = (*SITES, "snr", "redness", "draws", "proxy_models", "simulation", "pool_runs", "seed")
