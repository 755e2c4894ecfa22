"""The user's files: a training set, its climate, fossil cores, a taxon mapping and series to overlay."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from core.data import limits
from core.data.catalogue import catalogue
from core.data.series import series_roles, unit_scale
from core.data.tables import Answers, ColumnRoles, Table, read_table
from core.data.tables.dates import time_column
from core.data.tables.reading import taking_turns
from core.data.tables.roles import check_answers, for_editing
from core.data.wording import counted, listed, name_key, quoted
from core.errors import InputError
from core.files import File, Files
from core.pollen.data import examples, sources
from core.pollen.data.age_models import age_roles
from core.pollen.data.joining import Join, join, sample_names
from core.pollen.data.roles import OVERLAY, VARIABLE, climate_roles, fossil_roles, training_roles
from core.pollen.data.samples import SampleFile, read_measures, read_samples, read_variables, stack_cores
from core.pollen.data.taxa import Match, by_key
from core.pollen.methods.assemblages import Assemblages
from core.pollen.settings import Settings
from core.runtime.cache import stage
from core.study import Input, Reading

MOST_OVERLAID = 8
_LAYOUT = ("layout", "not_taxa", "also_taxa")


@stage("variable")
def _climate(settings: Settings, files: Files) -> tuple[Table, ColumnRoles]:
    return climate_roles(files.one("climate"), settings)


def _climate_if_given(settings: Settings, files: Files) -> tuple[Table, ColumnRoles] | None:
    return _climate(settings, files) if "climate" in files else None


def _for_taxa(settings: Settings, files: Files) -> Settings:
    """With a table of climate, the taxa need not be read again for another variable."""
    return Settings(**vars(settings)).replace(variable=None) if "climate" in files else settings


@stage(*_LAYOUT, "variable")
def _modern_taxa(settings: Settings, files: Files) -> SampleFile:
    file, climate = files.one("training"), _climate_if_given(settings, files)
    with taking_turns(file):
        return read_samples(file, *training_roles(file, settings, climate), settings.variable)


def read_modern_taxa(settings: Settings, files: Files) -> SampleFile:
    check_answers(settings, files, INPUTS)
    return _modern_taxa(_for_taxa(settings, files), files)


def has_climate(settings: Settings, files: Files) -> bool:
    return "climate" in files or not read_modern_taxa(settings, files).variables.columns.empty


def known_taxa(settings: Settings, files: Files) -> tuple[str, ...]:
    """Those of the training set, if it is at hand."""
    if "training" in files:
        return _modern_taxa(_for_taxa(settings, files), files).assemblages.taxa
    return sources.smpds().taxa if "climate" not in files and catalogue()["smpds"].on_disk else ()


def _join(settings: Settings, files: Files) -> Join:
    taxa, (table, roles) = read_modern_taxa(settings, files), _climate(settings, files)
    counts, names = (len(taxa.assemblages), len(table.lines)), (taxa.reading.file, table.name)
    return join(taxa.names, sample_names(table, roles), counts, names)


def _variables(settings: Settings, files: Files) -> tuple[pd.DataFrame, list[str]]:
    table, roles = _climate(settings, files)
    return read_variables(table, roles.settled().having(VARIABLE, "elevation"), settings.variable)


def climate_reading(settings: Settings, files: Files) -> Reading:
    (table, roles), (_, left_out) = _climate(settings, files), _variables(settings, files)
    facts = [counted(len(table.lines), "sample")]
    if "training" in files:
        rows, by_name = _join(settings, files)
        facts.append(
            f"Joined by {'name' if by_name else 'position'} to {(rows >= 0).sum()} of {len(rows)} modern samples"
        )
        if unused := len(table.lines) - len(set(rows[rows >= 0])):
            left_out = [*left_out, f"{counted(unused, 'row')}: no modern sample has that name"]
    return roles.reading(table, facts, [*left_out, *read_measures(table, roles)[1]])


@stage(*_LAYOUT, "variable")
def read_training(settings: Settings, files: Files) -> Assemblages:
    modern = read_modern_taxa(settings, files)
    training, climate, name = modern.assemblages, modern.variables, modern.reading.file
    if "climate" in files:
        (table, roles), (rows, by_name) = _climate(settings, files), _join(settings, files)
        climate = _variables(settings, files)[0].reindex(rows).reset_index(drop=True)
        places = {key: np.where(rows < 0, np.nan, own[rows]) for key, own in read_measures(table, roles)[0].items()}
        training = replace(training, samples=training.samples.assign(**places))
        if not by_name:
            training = training.noting(f"{table.name} and {name} share no names, so they are joined by position.")
        elif (rows < 0).any():
            unjoined = training["sample"][rows < 0]
            training = training.noting(
                f"{table.name} has no row for {counted(len(unjoined), 'sample')}: {listed(unjoined, 3)}."
            )
    else:
        training = training.noting(
            f"The climate is read from {name}. Its other {len(training.taxa)} columns of numbers "
            f"({listed(training.taxa, 3)}) count as taxa."
        )
    if climate.columns.empty:
        raise InputError(
            f"{files.one('climate').name if 'climate' in files else name}: it has no column of a variable to "
            "reconstruct. Supply one as 'climate', with the samples' names, or name it in the setting 'variable'."
        )
    training = replace(training, climate=climate)
    if empty := int((~training.counted).sum()):
        training = training.where(training.counted).noting(f"{name}: {counted(empty, 'empty sample')} left out.")
    return training


@stage(*_LAYOUT, "age_column")
def _fossil(settings: Settings, files: Files, taxa: tuple[str, ...]) -> tuple[Assemblages, list[Reading]]:
    given, read = files.all("fossil"), []
    count, names = 0, set[str]()
    for file in given:
        with taking_turns(file):
            read.append(one := read_samples(file, *fossil_roles(file, settings, taxa)))
        count, names = count + len(one.assemblages), names | set(one.assemblages.taxa)
        limits.check_joined_shape(given, count, len(names))
    for label in ("sample", "site", "core"):
        limits.check_names(given, [name for one in read for name in one.assemblages.samples[label].tolist()])
    return stack_cores([one.assemblages for one in read]), [one.reading for one in read]


def read_fossil(settings: Settings, files: Files, taxa: tuple[str, ...]) -> tuple[Assemblages, list[Reading]]:
    """All the files' samples together, and what was understood of each file."""
    check_answers(settings, files, INPUTS)
    return _fossil(settings, files, taxa)


def mapping_pairs(settings: Settings, files: Files) -> tuple[Table, list[str], list[str]]:
    table = read_table(
        files.one("mapping"), Answers.of(settings, "mapping"), lambda table: bool(table.find("fossil_taxon"))
    )
    if len(table.header) < 2:
        raise InputError(f"{table.name}: a mapping needs two columns, fossil_taxon and training_taxon.")
    source = table.find("fossil_taxon") or table.columns[0]
    return table, table.text(source), table.text(table.find("training_taxon") or table.columns[1])


def read_mapping(settings: Settings, files: Files, taxa: Sequence[str]) -> dict[str, Match]:
    (table, sources, targets), known = mapping_pairs(settings, files), by_key(taxa)
    chosen: dict[str, Match] = {}
    for line, source, target in zip(table.lines, sources, targets, strict=True):
        found = target if target in taxa else known.get(name_key(target), "")
        if not found and name_key(target) not in ("", "na"):
            raise InputError(f"{table.name}, line {line}: the training set has no taxon {quoted(target)}.")
        match = Match(found, "your mapping" if found else "left out by your mapping")
        if chosen.setdefault(name_key(source), match) != match:
            raise InputError(f"{table.name}, line {line}: {quoted(source)} was already mapped to something else.")
    return chosen


@stage("columns")
def read_overlay(settings: Settings, files: Files) -> tuple[pd.DataFrame, Reading]:
    """Series by years BP."""
    table, roles = series_roles(files.one("overlay"), OVERLAY, Answers.of(settings, "overlay"))
    time, series = time_column(roles), roles.having("series")
    values = table.block([column.position for column in (time, *series[:MOST_OVERLAID])])
    left_out = table.without_codes(values)
    values[:, 1:] *= [unit_scale(column.unit) for column in series[:MOST_OVERLAID]]
    ages = time.time_unit.years_bp(values[:, 0])
    if not series or not np.isfinite(ages).any():
        raise InputError(f"{table.name}: it needs a column of ages, and a column of numbers beside them.")
    if beyond := [quoted(column.name) for column in series[MOST_OVERLAID:]]:
        left_out.append(f"{listed(beyond)}: only {MOST_OVERLAID} series are drawn")
    names = [column.name for column in series[:MOST_OVERLAID]]
    frame = pd.DataFrame(values[:, 1:], ages, names)[np.isfinite(ages)].sort_index()
    facts = [f"{counted(len(frame), 'age')} from {quoted(time.name)}, read as {time.unit}"]
    return frame, roles.reading(table, facts, left_out)


@stage(*_LAYOUT, "variable", "age_column")
def _roles(name: str, settings: Settings, files: Files) -> list[ColumnRoles]:
    taxa: tuple[str, ...] = ()
    with suppress(InputError):  # a fault of the training set is shown beside that
        taxa = known_taxa(settings, files) if name == "fossil" else ()

    def roles_of(file: File) -> ColumnRoles:
        match name:
            case "training":
                own = _for_taxa(settings, files)
                return training_roles(file, own, _climate_if_given(own, files))[1]
            case "climate":
                return _climate(settings, files)[1]
            case "fossil":
                return fossil_roles(file, settings, taxa)[1]
            case "ages":
                return age_roles(file, settings)[1]
            case "overlay":
                return series_roles(file, OVERLAY, Answers.of(settings, name))[1]
        table = mapping_pairs(settings, files)[0]
        return ColumnRoles(file.name, sheet=table.sheet, sheets=table.sheets)

    return for_editing(files.all(name), roles_of)


def _columns(name: str, settings: Settings, files: Files) -> list[ColumnRoles]:
    """A stage that asks may itself be hiding some of the settings."""
    return _roles(name, Settings(**vars(settings)), files)


INPUTS = (
    Input(
        "training",
        "Modern taxa",
        "Samples by taxa, either way round: counts, percentages or proportions. Without it, SMPDS is used.",
        examples.training,
        columns=partial(_columns, "training"),
    ),
    Input(
        "climate",
        "Modern climate",
        "A row for each modern sample, named as in the table of taxa, and a column for each variable. Latitude and "
        "longitude allow leave-out cross-validation.",
        examples.climate,
        columns=partial(_columns, "climate"),
    ),
    Input(
        "fossil",
        "Fossil cores",
        "Samples by taxa, or a file from Neotoma, Tilia, PANGAEA, NOAA or LiPD. "
        "Site, age, depth and coordinates are optional.",
        examples.fossil,
        columns=partial(_columns, "fossil"),
        many=True,
    ),
    Input(
        "ages",
        "Age models",
        "Ages by depth: a table from Bacon or clam, an ensemble with a column for each draw, or calibrated dates with "
        "their errors. With several cores, name each in a column 'core' or at the start of its file's name.",
        examples.ages,
        columns=partial(_columns, "ages"),
        many=True,
    ),
    Input(
        "mapping",
        "Taxon mapping",
        "Columns fossil_taxon and training_taxon; an empty target drops the taxon. The Taxa view has one to edit.",
        examples.mapping,
        columns=partial(_columns, "mapping"),
        alongside=True,
    ),
    Input(
        "overlay",
        "Series to overlay",
        "A column of ages, such as 'age BP' or 'age ka', and columns of anomalies to draw on the composite.",
        examples.overlay,
        columns=partial(_columns, "overlay"),
        alongside=True,
    ),
)
