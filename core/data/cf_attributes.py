"""What the attributes of an xarray object say, by the CF conventions."""

import re
from collections.abc import Hashable, Sequence

import xarray as xr


def attribute(holder: xr.Dataset | xr.DataArray, *names: str) -> str:
    """The first of these attributes that is there, as text. Decoding moves some of them to the encoding."""
    present = {**holder.encoding, **holder.attrs}
    return next(
        (text for name in names if (value := present.get(name)) is not None and (text := str(value).strip())), ""
    )


# How files that do not follow the conventions name their coordinates.
_USUAL_NAMES = {
    "longitude": r"(nav_|c|t|x)?lon(s|g|gitude)?",
    "latitude": r"(nav_|c|t|x)?lat(s|itude)?",
    "time": r"time|years?|date",
}


def coordinate_names(dataset: xr.Dataset, array: xr.DataArray) -> dict[str, Sequence[Hashable]]:
    """The variables that could be the array's longitude, latitude and time, with those that it names first."""
    import cf_xarray  # noqa: F401  (it adds `.cf`)

    preferred = [*attribute(array, "coordinates").split(), *array.dims]
    fitting = {
        name: other
        for name, other in sorted(dataset.variables.items(), key=lambda item: item[0] not in preferred)
        if other.ndim <= 2 and name != array.name and set(other.dims) <= set(array.dims)
    }
    # Only the attributes are needed, and as coordinates the variables would be loaded.
    labels = {
        name: ((), 0, {key: text.strip() for key, text in other.attrs.items() if isinstance(text, str)})
        for name, other in fitting.items()
    }
    stated = xr.Dataset(coords=labels).cf.coordinates
    return {
        kind: [name for name in fitting if name in stated.get(kind, ()) or re.fullmatch(usual, str(name).lower())]
        for kind, usual in _USUAL_NAMES.items()
    }


def bounds_of(dataset: xr.Dataset, axis: xr.DataArray) -> xr.DataArray | None:
    """A coordinate's cell edges or corners, along the last dimension."""
    names = (attribute(axis, "bounds"), f"{axis.name}_bnds", f"{axis.name}_bounds")
    for bounds in (dataset[name] for name in names if name in dataset.variables):
        if set(axis.dims) < set(bounds.dims) and bounds.ndim == axis.ndim + 1 and 2 <= bounds.size / axis.size <= 12:
            return bounds.transpose(*axis.dims, ...)
    return None
