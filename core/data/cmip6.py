"""The CMIP6 runs that `climlens data cmip6` has put on disk, as yearly means on a grid of 2.5°."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from core.data.cf_attributes import attribute
from core.data.netcdf_access import opened
from core.errors import MissingData
from core.files import File, Files
from core.paths import archive_folder
from core.runtime.cache import stage
from core.runtime.provenance import Source, record

MILLENNIUM, HISTORICAL = "past1000", "historical"
SCENARIOS = ("ssp119", "ssp126", "ssp245", "ssp370", "ssp585")


class ArchiveRun(NamedTuple):
    variable: str
    model: str
    experiment: str
    member: str

    @property
    def path(self) -> Path:
        return archive_folder() / f"{'_'.join(self)}.nc"

    def __str__(self) -> str:
        return f"{self.model} {self.experiment} {self.member} {self.variable}"


def runs_on_disk() -> list[ArchiveRun]:
    names = (path.stem.split("_") for path in sorted(archive_folder().glob("*.nc")))
    return [ArchiveRun(*parts) for parts in names if len(parts) == len(ArchiveRun._fields)]


@stage()
def source_of(file: File) -> Source:
    with opened(file) as run:
        model = attribute(run, "source_id") or file.name
        credit = f"{attribute(run, 'institution_id') or 'Its modelling group'}, CMIP6; from the Pangeo archive"
        return Source("real", f"CMIP6 {model}", credit, " ".join(attribute(run, "license").split()))


class ArchiveFiles(Files):
    """Runs of the archive, for the code that reads a user's. They are real and public, so their cache is shared."""

    def __init__(self, name: str, runs: Iterable[ArchiveRun]) -> None:
        super().__init__(**{name: [run.path for run in runs]})
        self.store = None

    def all(self, name: str) -> tuple[File, ...]:
        record(*map(source_of, self.by_input[name]))
        return self.by_input[name]


def archive_files(name: str, study: str, variables: Iterable[str] = ("tas",)) -> ArchiveFiles:
    """The runs on disk that suit `study`, as the input `name`."""
    return ArchiveFiles(name, [run for variable in variables for run in _runs_for(study, variable)])


def _runs_for(study: str, variable: str) -> list[ArchiveRun]:
    runs = [run for run in runs_on_disk() if run.variable == variable]
    if study == "pseudoproxy":
        members = {(run.model, run.member) for run in runs if run.experiment == MILLENNIUM}
        runs = [
            run for run in runs if (run.model, run.member) in members and run.experiment in (MILLENNIUM, HISTORICAL)
        ]
    else:  # a historical run alone is only the end of a millennium
        models = {run.model for run in runs if run.experiment not in (MILLENNIUM, HISTORICAL)}
        runs = [run for run in runs if run.model in models and run.experiment != MILLENNIUM]
    if not runs:
        record(Source("missing", "CMIP6 runs"))
        flag = "" if variable == "tas" else f" --variable {variable}"
        raise MissingData(
            f"No CMIP6 runs for this study are on disk. To get them, run `climlens data cmip6 --for {study}{flag}`."
        )
    return runs
