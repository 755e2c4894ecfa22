"""Choosing runs from the public CMIP6 Zarr archive, and reducing each to yearly means on disk."""

import io
import os
import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from core import __version__
from core.data.cmip6 import HISTORICAL, MILLENNIUM, SCENARIOS, ArchiveRun
from core.data.downloads import is_offline
from core.data.fields import FieldRun, read_runs
from core.data.remote_zarr import RemoteStore
from core.data.transfer import TransferError, download
from core.data.wording import listed, spans
from core.errors import ClimLensError, InputError, MissingData
from core.files import File
from core.netcdf import to_netcdf_bytes
from core.paths import replace_file
from core.runtime.jobs import progress
from core.stats.remapping import global_axes, remap

PUBLIC_ARCHIVE, LISTED_AS = "https://storage.googleapis.com/cmip6", "gs://cmip6/"
MOST_CATALOGUE_BYTES = 500 * 10**6
DEGREES = 2.5

# The models (none: all that have every experiment) and the experiments that each study needs.
FOR_STUDY = {
    "pattern-scaling": ((), (HISTORICAL, *SCENARIOS, "hist-aer", "hist-GHG")),
    "pseudoproxy": (("MRI-ESM2-0",), (MILLENNIUM, HISTORICAL)),
}
# A store that ends before this year was cut short. Some models' scenarios stop at 2099.
LAST_YEAR = {HISTORICAL: 2014, "hist-aer": 2014, "hist-GHG": 2014, MILLENNIUM: 1849} | dict.fromkeys(SCENARIOS, 2099)
# Its runs of ssp370 may stop at 2055, so another store of the same run is preferred.
SHORT_ACTIVITY = "AerChemMIP"

_KEY = ["variable_id", "source_id", "experiment_id", "member_id"]


class ListedRun(NamedTuple):
    run: ArchiveRun
    address: str  # as the catalogue gives it
    version: str

    def store(self) -> RemoteStore:
        return RemoteStore(f"{_archive()}/{self.address.removeprefix(LISTED_AS)}")


def _archive() -> str:
    if is_offline():
        raise MissingData("The CMIP6 archive cannot be used, since downloads are turned off (CLIMLENS_OFFLINE).")
    return (os.environ.get("CLIMLENS_ARCHIVE") or PUBLIC_ARCHIVE).rstrip("/")


def read_catalogue() -> pd.DataFrame:
    report = partial(progress, "Reading the archive's catalogue")
    try:
        content = download(f"{_archive()}/pangeo-cmip6.csv", MOST_CATALOGUE_BYTES, report, retry_breaks=True)
    except TransferError as error:
        raise MissingData(f"The CMIP6 archive (CLIMLENS_ARCHIVE) {error} for its catalogue.") from None
    try:
        columns = [*_KEY, "activity_id", "table_id", "grid_label", "zstore", "version"]
        return pd.read_csv(io.BytesIO(content), usecols=columns, dtype=str).dropna()
    except ValueError:
        raise MissingData("What the CMIP6 archive (CLIMLENS_ARCHIVE) sent is not its catalogue.") from None


def choose_runs(
    catalogue: pd.DataFrame, models: Sequence[str], experiments: Sequence[str], variable: str, members: int
) -> tuple[list[ListedRun], list[str]]:
    """One store for each run, and notes on the choice. With no `models`, all that have every experiment."""
    rows = catalogue[(catalogue.table_id == "Amon") & (catalogue.variable_id == variable)]
    # The names become a file's name, and the address must stay inside the archive.
    rows = rows[rows.zstore.str.fullmatch(LISTED_AS + r"\w[\w.-]*(?:/\w[\w.-]*)*/?")]
    rows = rows[np.all([rows[key].str.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]*") for key in _KEY], axis=0)]
    experiments, models = (
        _as_listed(experiments, rows.experiment_id, "experiment"),
        _as_listed(models, rows.source_id, "model"),
    )
    rows = rows[rows.experiment_id.isin(experiments)]
    held = rows.groupby("source_id").experiment_id.nunique()
    models = models or sorted(held.index[held == len(experiments)])
    # A run may be listed under several activities, institutions, grids and versions.
    rows = rows.assign(short=rows.activity_id == SHORT_ACTIVITY)
    rows = rows.sort_values(["short", "version", "grid_label", "zstore"], ascending=[True, False, True, True])
    rows = rows.drop_duplicates(_KEY)
    chosen, notes = [], []
    for model in models:
        own = rows[rows.source_id == model]
        if lacking := [name for name in experiments if name not in set(own.experiment_id)]:
            notes.append(f"{model} has no monthly {variable} for {listed(lacking)}.")
        shared = own.member_id.value_counts()
        order = sorted(shared.index, key=lambda name: (-shared[name], _in_natural_order(name)))
        taken = (
            own.assign(rank=own.member_id.map(order.index)).sort_values("rank").groupby("experiment_id").head(members)
        )
        if len(own) and shared.max() < own.experiment_id.nunique():
            notes.append(
                f"{model} has no member in all of these experiments, so takes {listed(taken.member_id.unique())}."
            )
        chosen += [ListedRun(ArchiveRun(*row[_KEY]), row.zstore, row.version) for _, row in taken.iterrows()]
    if not chosen:
        raise ClimLensError(" ".join(notes) or f"No model has monthly {variable} for all of {listed(experiments)}.")
    return sorted(chosen), notes


def _as_listed(names: Sequence[str], known: pd.Series, what: str) -> list[str]:
    """Names in the catalogue's spelling, whatever their case and punctuation: SSP1-2.6 is ssp126."""

    def plain(name: str) -> str:
        return re.sub(r"\W", "", name).casefold()

    spelled = {plain(name): name for name in known.unique()}
    for name in names:
        if plain(name) not in spelled:
            near = [spelled[match] for match in get_close_matches(plain(name), spelled)]
            hint = f" Did you mean {' or '.join(near)}?" if near else ""
            raise ClimLensError(f"The archive has no {what} {name!r} with this variable.{hint}")
    return list(dict.fromkeys(spelled[plain(name)] for name in names))


def _in_natural_order(member: str) -> list[int]:
    """The standard physics and forcing first, and then r2 before r10."""
    return [int(number) for number in re.findall(r"\d+", member)][::-1]


def transfer(listing: ListedRun, store: RemoteStore) -> None:
    """Stream one store into its file, which appears whole or not at all."""
    run, dataset = listing.run, _with_true_times(store.dataset())
    named = dataset.assign_attrs(source_id=run.model, experiment_id=run.experiment, member_id=run.member)
    field, *others = read_runs([File("its store", named)], run.variable)
    if others:
        raise InputError("its store holds several members")
    _check_years(field, run.experiment)
    shape = len(np.unique(field.lat)), len(np.unique(field.lon))
    if shape[0] * shape[1] != len(field.area) or not field.covers_globe:
        raise InputError("it is not on a regular grid that covers the globe")
    means = field.annual().values
    if (gaps := ~np.isfinite(means).all(axis=1)).any():
        raise InputError(f"it has missing or impossible values in {spans(field.years[gaps])}")
    values = remap(means.reshape(-1, *shape), field.area.reshape(shape), field.lon[0], DEGREES).astype(np.float32)
    lat, lon = global_axes(DEGREES)
    yearly = xr.Dataset(
        {run.variable: (("year", "lat", "lon"), values, {"units": field.units})},
        {
            "year": field.years,
            "lat": ("lat", lat, {"units": "degrees_north"}),
            "lon": ("lon", lon, {"units": "degrees_east"}),
        },
        {
            "source_id": run.model,
            "experiment_id": run.experiment,
            "variant_label": run.member,
            "institution_id": str(dataset.attrs.get("institution_id", "")),
            "license": str(dataset.attrs.get("license", "none is stated in the store")),
            "store": listing.address,
            "version": listing.version,
            "history": f"Means of calendar years, remapped conservatively to {DEGREES}° by ClimLens {__version__}",
        },
    )
    try:
        run.path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(run.path, to_netcdf_bytes(yearly))
    except OSError as error:
        raise MissingData(f"The download folder cannot be written ({error.strerror}).") from None


def _with_true_times(dataset: xr.Dataset) -> xr.Dataset:
    """Some stores label the bytes of float64 times as int64, which gives impossibly large counts."""
    for name, variable in dict(dataset.variables).items():
        if str(name).startswith("time") and variable.dtype == np.int64 and variable.values.max(initial=0) > 2**61:
            dataset = dataset.assign({name: (variable.dims, variable.values.view(np.float64), variable.attrs)})
    return dataset


def _check_years(field: FieldRun, experiment: str) -> None:
    if not len(field.years):
        raise InputError("it holds no whole year")
    if len(gaps := np.setdiff1d(np.arange(field.years[0], field.years[-1]), field.years)):
        raise InputError(f"it lacks all or part of {spans(gaps)}")
    if field.years[-1] < LAST_YEAR.get(experiment, field.years[-1]):
        raise InputError(f"it ends in {field.years[-1]}, before its experiment does")
