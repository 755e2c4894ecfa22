"""Labels, scales and maps that the pollen views share."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from core.pollen.millennia import HIGH_SITE_METRES
from dashboard.plots.chart import Axis, Line, Marker, Points, Values
from dashboard.plots.colours import BLUE, INK, Scale, round_limit
from dashboard.plots.maps import Box

AGE = Axis("Age (thousand years before 1950)", (12, 0))
ELEVATION_GROUPS: dict[str, tuple[str, Marker]] = {
    "low": ("Up to 1000 m", "square"),
    "high": ("Above 1000 m", "triangle"),
}


def unit(result: xr.Dataset) -> str:
    """With its leading space, if there is one."""
    return " °C" if result.attrs["quantity_units"] == "degC" else ""


def short_name(result: xr.Dataset) -> str:
    return result.attrs["symbol"]


def long_name(result: xr.Dataset) -> str:
    """For the middle of a sentence. The user's own variable keeps its capitals."""
    title = result.attrs["quantity"]
    return title if title == short_name(result) else title[0].lower() + title[1:]


def signed(value: float) -> str:
    return f"{value:+.2f}".replace("-", "−")


def label(result: xr.Dataset, template: str = "{}") -> str:
    return template.format(short_name(result)) + (f" ({unit(result).strip()})" if unit(result) else "")


def in_group(result: xr.Dataset, group: str) -> np.ndarray:
    return (result.site_elevation.values > HIGH_SITE_METRES) == (group == "high")


def anomaly_scale(result: xr.Dataset) -> Scale:
    limit = round_limit(result.anomaly[1:], 0.9)
    return Scale(label(result, "Change in {}"), -limit, limit, "wet-dry" if short_name(result) == "α" else "warm-cold")


def span(values: Values, margin: float = 0.05) -> tuple[float, float] | None:
    """Limits around all the values, so that an axis holds still while only some are shown."""
    known = np.asarray(values, float)[np.isfinite(np.asarray(values, float))]
    if not known.size or np.ptp(known) == 0:
        return None
    return float(known.min() - margin * np.ptp(known)), float(known.max() + margin * np.ptp(known))


def box_around(lon: Values, lat: Values, aspect: float = 1.2) -> Box:
    """A box around the places, widened or heightened to the shape wanted."""
    (west, east), (south, north) = ((np.nanmin(degrees) - 0.7, np.nanmax(degrees) + 0.7) for degrees in (lon, lat))
    squeeze = max(np.cos(np.radians((south + north) / 2)), 0.2)
    height = max(north - south, (east - west) * squeeze / aspect, 5)
    across, up = (height * aspect / squeeze - (east - west)) / 2, (height - (north - south)) / 2
    edges = max(west - across, -180), min(east + across, 180), max(south - up, -90), min(north + up, 90)
    return tuple(round(float(edge), 1) for edge in edges)  # type: ignore[return-value]


def choose_site(result: xr.Dataset) -> Callable[[float, float], Mapping[str, Any]]:
    """A click on a map opens the nearest site."""
    names, lon, lat = result.site.values, result.site_lon.values, result.site_lat.values
    return lambda x, y: {"view": "core", "site": str(names[np.nanargmin(np.hypot(lon - x, lat - y))])}


def choose_millennium(age: float, _: float) -> Mapping[str, Any]:
    return {"age": float(np.clip(np.floor(age) + 0.5, 1.5, 11.5))}


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def cloud(
    x: Values, y: Values, name: str = "", colour: str = BLUE, hover: Mapping[str, Values] | None = None
) -> Points:
    """Points that stay legible by the thousand."""
    many = len(x) > 1000
    return Points(x, y, name, colour, size=2.5 if many else 4.5, alpha=0.35 if many else 0.6, hover=hover or {})


def one_to_one(values: Values) -> Line:
    ends = span(values, 0) or (np.nan, np.nan)
    return Line(ends, ends, "1:1", INK, 1.3, "dashed")


def unfamiliar(result: xr.Dataset) -> np.ndarray:
    return (result.poor_analogue.values | result.large_loss.values) > 0


def sample_axis(result: xr.Dataset) -> tuple[np.ndarray, Axis]:
    """Age if it is known, else depth, else the order in the file. The youngest is on the right."""
    if "age" in result.coords:
        return result.age.values, Axis("Age (years before 1950)", reverse=True)
    if "depth" in result.coords:
        return result.depth.values, Axis("Depth", reverse=True)
    return np.arange(1.0, result.sizes["sample"] + 1), Axis("Position in the file")
