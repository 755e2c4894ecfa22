"""Experiments side by side: the paper's six figures."""

import numpy as np
import xarray as xr

from core.pseudoproxy import Settings
from core.pseudoproxy.analyses.parts import REAL, TRUTH
from dashboard.plots.chart import Axis, Band, Chart, Figure, Layer, Line, Points, Rule, Table
from dashboard.plots.colours import GREY
from dashboard.plots.kinds import YEAR, categories, whiskers
from dashboard.tabs.pseudoproxy import parts
from dashboard.views import Sheet

BOXES = "Boxes hold the middle half of the members, and whiskers 90%."


def _curves(result: xr.Dataset, x: str, prefix: str = "") -> list[Layer]:
    """A line for each experiment, and the band of the one in focus."""
    focus, looks = result.sel(experiment=result.attrs["focus"]), parts.styles(result)
    band = Band(result[x], focus[f"{prefix}low"], focus[f"{prefix}high"], colour=looks[result.attrs["focus"]][0])
    medians = result[f"{prefix}median"]
    return [
        band,
        *(
            Line(result[x], medians.sel(experiment=name), name, colour, parts.weight(result, name), dash)
            for name, (colour, dash) in looks.items()
        ),
    ]


def draw_compare(result: xr.Dataset, settings: Settings) -> Sheet:
    focus = result.attrs["focus"]
    caption = f"Ensemble medians against 1961-1990. The band is the 5-95% range of {focus}."
    shown = ["median", "low", "high"]
    figures = [
        Chart(
            parts.TITLES[side],
            _curves(own, "year"),
            YEAR,
            parts.TEMPERATURE,
            caption=caption,
            variables=shown,
            width="full",
        )
        for side, own in parts.sides(result).items()
    ]
    if "difference_median" in result:
        figures.append(
            Chart(
                "North minus south",
                [Rule(y=[0]), *_curves(result, "year", "difference_")],
                YEAR,
                Axis("Difference (standard deviations)"),
                caption="Ten-year means about a 200-year trend, each hemisphere standardised before subtracting.",
                variables=[f"difference_{name}" for name in shown],
                width="full",
            )
        )
    if focus == REAL:
        finding = f"The real proxies' ensemble spans {parts.in_each(result, 'spread', '{:.2f} K')}."
    else:
        finding = f"{focus} misses the truth of a single year by {parts.in_each(result, 'error', '{:.2f} K')}."
    return Sheet(finding, parts.headlines(result, "error_", "spread_"), figures)


def _score_table(result: xr.Dataset) -> Table:
    medians = result.sel(quantile=0.5).drop_sel(experiment=TRUTH, errors="ignore")
    rows = medians.stack(row=("hemisphere", "experiment"))
    scores = [f"{when}{score}" for when in ("", "early_") for score in ("re", "r2", "rmse")]
    columns = {"Experiment": list(rows.experiment.values), "Hemisphere": list(rows.hemisphere.values)}
    columns |= {
        result[name].attrs["long_name"] + " (K)" * ("rmse" in name): rows[name].values.tolist() for name in scores
    }
    caption = "Medians of the members."
    if "best_match" in result.attrs:
        columns["Distance from real"] = rows.distance.values.tolist()
        caption += " In bold, the experiment whose scores lie closest to the real proxies'."
    best = (rows.experiment.values == result.attrs.get("best_match")).tolist()
    return Table("All scores", columns, caption=caption, variables=scores, emphasis=best)


def draw_skill(result: xr.Dataset, settings: Settings) -> Sheet:
    score, width = "re" if settings.sampling else "early_re", parts.width_of(result)
    figures: list[Figure] = []
    for name, title, unit, caption in (
        (score, "Skill", "", f"1 is perfect; below 0 is worse than the calibration's mean. {BOXES}"),
        ("amplitude", "Amplitude", " (K)", "A box left of the model truth has lost part of the long-term warming."),
    ):
        label = result[name].attrs["long_name"] + unit
        figures += [
            parts.box_chart(own, name, f"{title}, {side}", label, 0, caption=caption, width=width)
            for side, own in parts.sides(result).items()
        ]
    focus = result.attrs["focus"]
    finding = f"{focus}: a warming of {parts.in_each(result, 'amplitude', '{:.2f} K')}"
    if settings.sampling:
        finding = f"{focus}: an RE of {parts.in_each(result, 're', '{:.2f}')}"
    if "best_match" in result.attrs:
        finding += f"; {result.attrs['best_match']} comes closest to the real proxies' skill"
    numbers = parts.headlines(result, "re_", "amplitude_loss_", "amplitude_")
    return Sheet(finding + ".", numbers, [*figures, _score_table(result)])


def draw_hemispheres(result: xr.Dataset, settings: Settings) -> Sheet:
    figures: list[Figure] = [
        parts.box_chart(
            result, "correlation", "Do north and south move together?", "Correlation, yearly", caption=BOXES
        ),
        parts.box_chart(
            result,
            "difference",
            "How far do they part?",
            "Mean size of north minus south (standard deviations)",
            caption="Of ten-year means about a 200-year trend.",
        ),
    ]
    looks = parts.styles(result)
    for kind in ("cold", "warm"):
        own = result.sel(kind=kind)
        lines = [
            Line(
                own.year,
                own.extreme.sel(experiment=name),
                f"{name}, {int(own.peak_year.sel(experiment=name))}",
                colour,
                parts.weight(result, name),
                dash,
            )
            for name, (colour, dash) in looks.items()
        ]
        caption = f"Both hemispheres beyond one standard deviation. The legend dates the {kind}est decade of each."
        figures.append(
            Chart(
                f"Extreme {kind} decades",
                lines,
                YEAR,
                Axis("Members (%)", (0, 103)),
                caption=caption,
                variables=["extreme", "peak_year"],
                width="full",
                height=260,
            )
        )
    finding = f"{result.attrs['focus']}: north and south correlate at {float(result.coupling):.2f}"
    if "true_coupling" in result:
        finding += f", though in the model they do at {float(result.true_coupling):.2f}"
    wanted = (
        ("coupling", "contrast")
        if result.attrs["focus"] == REAL
        else ("true_coupling", "coupling", "real_coupling", "contrast", "true_contrast")
    )
    return Sheet(finding + ".", parts.headlines(result, *wanted), figures)


def draw_volcanoes(result: xr.Dataset, settings: Settings) -> Sheet:
    focus, figures = result.attrs["focus"], list[Figure]()
    for side, own in parts.sides(result).items():
        chosen = own.sel(experiment=focus)
        quiet = Band(own.lag, chosen.quiet_low, chosen.quiet_high, "No eruption", GREY, 0.3)
        figures.append(
            Chart(
                parts.TITLES[side],
                [quiet, Rule(x=[0]), *_curves(own, "lag")],
                Axis("Years from the eruption"),
                parts.TEMPERATURE,
                caption=f"The mean of {int(chosen.eruptions)} eruptions. Grey is the 5-95% range of years without one.",
                variables=["median", "low", "high", "quiet_low", "quiet_high"],
                width=parts.width_of(result),
            )
        )
    rows = result[["cooling", "chance", "eruptions"]].stack(row=("hemisphere", "experiment"))
    columns = {
        "Experiment": list(rows.experiment.values),
        "Hemisphere": list(rows.hemisphere.values),
        "Eruptions": rows.eruptions.values.astype(int).astype(str).tolist(),
        "Cooling (K)": rows.cooling.values.tolist(),
        "Reached by chance (K)": rows.chance.values.tolist(),
    }
    caption = "In the year of an eruption and the next. In bold, cooling beyond 95% of the sets of quiet years."
    clear = (rows.cooling > rows.chance).values.tolist()
    figures.append(
        Table("Is the cooling clear?", columns, caption=caption, variables=["cooling", "chance"], emphasis=clear)
    )
    finding = f"{focus}: eruptions cool by {parts.in_each(result, 'cooling', '{:.2f} K')}"
    if TRUTH in result.experiment:
        finding += f"; the truth is {parts.in_each(result, 'true_cooling', '{:.2f} K')}"
    return Sheet(finding + ".", parts.headlines(result, "cooling_", "true_cooling_"), figures)


def draw_scaling(result: xr.Dataset, settings: Settings) -> Sheet:
    looks, figures = parts.styles(result), []
    for side, own in parts.sides(result).items():
        layers: list[Layer] = [Rule(x=[0], dash="solid"), Rule(x=[1])]
        for at, (name, (colour, _)) in enumerate(looks.items()):
            runs = own[["factor", "low", "high"]].sel(experiment=name).dropna("run")
            y = at + np.linspace(-0.42, 0.42, runs.sizes["run"] + 2)[1:-1]
            hover = {"Run": runs.run.values.astype(str), "Factor": runs.factor, "5%": runs.low, "95%": runs.high}
            layers += [
                whiskers(y, runs.low, runs.high, True, colour=colour, width=1, alpha=0.7),
                Points(runs.factor, y, colour=colour, size=4 if len(y) > 1 else 8, hover=hover),
            ]
        figures.append(
            Chart(
                parts.TITLES[side],
                layers,
                Axis("Scaling factor, {}-{}".format(*settings.scaling_period)),
                categories(list(looks), reverse=True),
                caption="A point a model run, with its 90% range. Clear of 0, forcing is detected; at 1 it is whole.",
                variables=["factor", "low", "high"],
                width=parts.width_of(result),
                height=max(330, 45 * len(looks)),
            )
        )
    finding = f"{result.attrs['focus']}: the forced response is scaled by {parts.in_each(result, 'factor', '{:.2f}')}."
    return Sheet(
        finding, parts.headlines(result, "factor_", "cesm_factor", "cesm_factor_as_printed", "true_factor_"), figures
    )
