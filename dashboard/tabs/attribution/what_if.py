"""The central view: switch a forcing off and see what is left."""

import holoviews as hv
import numpy as np
import xarray as xr

from core.attribution import Settings
from dashboard import plots
from dashboard.plots.colours import BLUE, GREEN, INK, RED
from dashboard.plots.elements import DASHES, Dash
from dashboard.plots.figure import Axis, Figure
from dashboard.plots.kinds import YEAR
from dashboard.tabs.attribution import parts
from dashboard.tabs.attribution.parts import amount
from dashboard.text import with_units
from dashboard.views import Sheet

INPUT_DASHES: tuple[Dash, ...] = ("solid", "dotted", "dashdot")


def counterfactual_chart(result: xr.Dataset, title: str, label: str = "What if") -> Figure:
    limits = parts.steady_limits(result)
    what_if = np.where(bool(result.what_if), 1, np.nan)  # blanks its lines if nothing is changed
    layers = [
        parts.members(result.year, result.member_reconstructed.values, BLUE),
        parts.members(result.year, result.member_counterfactual.values * what_if, RED),
        parts.observed(result),
        plots.line(result.year, result.reconstructed, result.network, BLUE, 2.4),
        plots.line(result.year, parts.in_their_place(result), f"{label}, by regression", GREEN, 1.8, "dashed"),
        plots.line(result.year, result.counterfactual.values * what_if, label, RED, 2.4, "long"),
        *parts.extrapolated(result, limits),
    ]
    return plots.chart(
        title,
        hv.Overlay(layers),
        YEAR,
        Axis(parts.target_axis(result).label, limits),
        caption="Long dashes are from the same networks, given the changed inputs; the gap is what is attributed."
        " Faint lines are single members, not an uncertainty. The strip at the foot marks inputs unlike any observed.",
        variables=[
            *("observed", "reconstructed", "counterfactual", "linear_counterfactual", "unseen", "beyond_range"),
            *("member_reconstructed", "member_counterfactual"),
        ],
        width="wide",
    )


def inputs_chart(result: xr.Dataset) -> Figure:
    years, units = result.year.values, set(result.input_units.values)
    names, axis = ["inputs", "changed_inputs"], Axis(with_units("Forcing", "W m-2"))
    if units != {"W m-2"}:  # unlike quantities share an axis only as departures in their own spreads
        names, axis = [f"standard_{name}" for name in names], Axis("Standard deviations")
    real, changed = (result[name].values for name in names)
    layers, altered = list[hv.Element](), list[hv.Element]()
    for title, colour, was, now in zip(
        result.input_title.values, parts.input_colours(result), real, changed, strict=True
    ):
        layers.append(
            plots.line(years, was, str(title), colour, (2.8, 2, 1.3)[len(layers) % 3], INPUT_DASHES[len(layers) // 3])
        )
        altered.append(plots.line(years, np.where((was != now).any(), now, np.nan), "", colour, 2.4, "long"))
    return plots.chart(
        "What the networks are given",
        hv.Overlay(layers + altered),
        YEAR,
        axis,
        caption="Long dashes show an input as changed.",
        variables=names,
        width="narrow",
    )


def effect_chart(result: xr.Dataset) -> Figure:
    lines = {"effect": ("Networks", BLUE), "linear_effect": ("Regression", GREEN), "true_effect": ("Truth", INK)}
    shown = [name for name in lines if name in result]
    return parts.history(
        result,
        "The difference that it makes",
        hv.Overlay(
            [
                plots.rule(y=[0]),
                *(
                    plots.line(result.year, result[name], *lines[name], dash=DASHES[at])
                    for at, name in enumerate(shown)
                ),
            ]
        ),
        "Effect",
        caption="The reconstruction minus the counterfactual: what is attributed to the changed inputs.",
        variables=shown,
        height=260,
    )


def score_table(result: xr.Dataset, settings: Settings) -> Figure:
    prefixes = ("", "linear_", "gap_", "linear_gap_")
    errors = [result[f"{prefix}rmse"].item() for prefix in prefixes]
    return plots.table(
        "Skill on years not seen",
        {
            "Withheld": ["The test year"] * 2 + [f"The test year ± {settings.gap}"] * 2,
            "Model": ["Networks", "Regression"] * 2,
            "R": [result[f"{prefix}r"].item() for prefix in prefixes],
            with_units("RMSE", result.rmse.units): errors,
        },
        caption="The paper withholds one year, whose neighbours give much of it away. Bold: the better of each pair.",
        variables=[prefix + score for prefix in prefixes for score in ("r", "rmse")],
        width="half",
        emphasis=[errors[row] < errors[row ^ 1] for row in range(4)],
    )


def what_if_finding(result: xr.Dataset) -> str:
    prefix = parts.answering(result)
    attributed, trend = result[f"{prefix}attributed"], result.counterfactual_trend
    change = (
        f"{result.subject} in {result.period} is {amount(abs(attributed))} {'lower' if attributed > 0 else 'higher'}"
    )
    if prefix:
        return f"With {result.what_if}, the networks give no figure. By regression, {change}."
    if "low" in result:
        return (
            f"With {result.what_if}, {change}. The effect's 90% interval runs from {amount(result.low)} to"
            f" {amount(result.high)}; regression's, from {amount(result.linear_low)} to {amount(result.linear_high)}."
        )
    if not np.isfinite(trend):
        return f"With {result.what_if}, {change}."
    return (
        f"With {result.what_if}, {change}. Its trend since {result.trend_since} is {amount(trend)}, against"
        f" {amount(result.observed_trend).split()[0]} on record."
    )


def draw(result: xr.Dataset, settings: Settings) -> Sheet:
    if result.what_if:
        title, finding = f"With {result.what_if}", what_if_finding(result)
        numbers = [f"{parts.answering(result)}attributed", "beyond_share" if result.beyond_share else "r"]
        numbers += ["rmse", "gap_rmse"]
        if "low" in result:
            numbers = [*(parts.answering(result) + name for name in ("attributed", "low", "high")), "gap_r"]
    else:
        title, numbers = "The reconstruction", ["r", "rmse", "linear_rmse", "gap_rmse"]
        finding = (
            f"The networks follow {result.subject} to within {amount(result.rmse)}."
            " Hold an input fixed to see what is left without it."
        )
    return Sheet(
        finding,
        numbers,
        [
            counterfactual_chart(result, title),
            inputs_chart(result),
            effect_chart(result),
            score_table(result, settings),
        ],
    )
