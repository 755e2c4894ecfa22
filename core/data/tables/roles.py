"""Each column's role: from its heading, a published format or the user's answer, and checked against its values."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.data.tables.answers import Answers, ColumnAnswer, Doubt, SheetDoubt, as_typed
from core.data.tables.headings import Meaning, meaning_of
from core.data.tables.spelling import DATE, PLAIN, TEXT
from core.data.tables.table import Table
from core.data.tables.time_units import BP, CE, TIME_UNITS, TimeUnit, preference, time_terms, time_unit
from core.data.wording import listed, name_key, quoted
from core.errors import InputError, SettingError
from core.files import File, Files
from core.settings import Names, Settings
from core.study import Input, Reading

IGNORE, TIME = "ignore", "time"
# One column at most has each of these roles.
SINGLE: tuple[str, ...] = (
    TIME,
    "month",
    "day",
    "depth",
    "longitude",
    "latitude",
    "elevation",
    "site",
    "core",
    "name",
    "archive",
)
SINGLE += ("target", "human")
MOST_QUESTIONS = 5
# Ages that all lie below this are more likely thousands of years, and years CE above this are more likely ages.
FEWEST_YEARS_BP, LATEST_YEAR_CE = 50, 2200

_LABELS = (Meaning.SITE, Meaning.CORE, Meaning.NAME, Meaning.ARCHIVE, Meaning.MONTH)
_OF_THE_SITE = (Meaning.SITE, Meaning.LONGITUDE, Meaning.LATITUDE, Meaning.ELEVATION, Meaning.ARCHIVE)
_WITH_DIGITS = (Meaning.TIME, Meaning.LONGITUDE, Meaning.LATITUDE)  # such as '44 BC' and '6.5 W'
_MEASUREMENT = re.compile(r"[-+(<>~]{0,2}\d*[.,]\d+\D{1,8}")  # such as '0.5 K' and '<0.1'


@dataclass(frozen=True)
class Purpose:
    """What a table is read for."""

    # The role that each meaning gives, or the roles to ask among. A column with any other meaning is ignored.
    roles: Mapping[Meaning, str | tuple[str, ...]]
    check: Callable[[Table, list[Meaning]], list[Meaning]]  # revises the meanings in the light of the values
    also: tuple[str, ...] = ()  # roles that only an answer gives
    ages: bool = False  # as in a core: a time with no unit counts back from 1950, and may be uncalibrated
    uneven: bool = False  # a series may be sampled at any times

    @cached_property
    def choices(self) -> tuple[str, ...]:
        given = (role for roles in self.roles.values() for role in ([roles] if isinstance(roles, str) else roles))
        return tuple(dict.fromkeys([*(role.partition(":")[0] for role in given), *self.also, IGNORE]))


@dataclass(frozen=True)
class Column:
    name: str
    position: int
    role: str
    meaning: Meaning
    unit: str = ""
    answer: ColumnAnswer | None = None
    question: str = ""  # an open doubt, in words that follow the name
    options: tuple[str, ...] = ()  # the answers to it, as ROLE or ROLE:UNIT
    season: str = ""  # that a series follows, as its file writes it

    @property
    def time_unit(self) -> TimeUnit:
        return next(unit for unit in TIME_UNITS if unit.name == self.unit)

    def asking(self, question: str, *options: str) -> "Column":
        return replace(self, question=question, options=options)


@dataclass(frozen=True)
class ColumnRoles:
    """What the columns of one file are taken for. Without columns, its sheet has yet to be chosen."""

    file: str
    columns: Sequence[Column] = ()
    choices: Sequence[str] = ()  # the roles that a column may be given
    sheet: str = ""
    sheets: Sequence[str] = ()

    def having(self, *roles: str) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def one(self, role: str) -> Column | None:
        return next(iter(self.having(role)), None)

    def recast(self, roles: Mapping[str, str]) -> "ColumnRoles":
        """With the parts that a study gives to some of the columns."""
        return replace(self, columns=[replace(c, role=roles[c.name]) if c.name in roles else c for c in self.columns])

    def answering(self, answers: Names, column: Column, role: str, unit: str = "") -> Names:
        """The setting `columns` with one more answer, and without those about this file that it contradicts."""
        new = ColumnAnswer(f"{self.file}:{column.name}", role, unit)

        def contradicted(old: ColumnAnswer) -> bool:
            rival = old.role == role and role in SINGLE and old.column.startswith(f"{self.file}:")
            return rival or old.column == new.column

        return (*(item for item in answers if not contradicted(ColumnAnswer.parse(item))), str(new))

    def settled(self) -> "ColumnRoles":
        """Itself, unless a doubt is open."""
        doubts = [column for column in self.columns if column.question]
        if not doubts:
            return self
        asked = [
            f"{quoted(column.name)} {column.question}: "
            + " or ".join(f'--columns "{as_typed(column.name)}={option}"' for option in column.options)
            for column in doubts[:MOST_QUESTIONS]
        ]
        more = f" The same is asked of {listed(c.name for c in doubts[MOST_QUESTIONS:])}." * (len(doubts) > len(asked))
        raise Doubt(
            f"{self.file}: say what a column is, in the page's table of columns or with the setting columns. "
            f"{'. '.join(asked)}.{more}"
        )

    @property
    def left_out(self) -> list[str]:
        names: dict[str, list[str]] = {}
        for column in self.having(IGNORE):
            names.setdefault(Meaning.IGNORED if column.answer else column.meaning, []).append(quoted(column.name))
        return [f"{listed(named)}: {'each ' * (len(named) > 1)}{reason}" for reason, named in names.items()]

    def reading(self, table: Table, facts: Iterable[str], left_out: Iterable[str] = ()) -> Reading:
        roles = {column.name: "left out" if column.role == IGNORE else column.role for column in self.columns}
        read_as = [f"Read as {table.format}"] * bool(table.format)
        # A format's reader adds columns for the site, which are no loss.
        own = replace(self, columns=[c for c in self.columns if table.meanings.get(c.name) not in _OF_THE_SITE])
        return Reading(self.file, [*facts, *read_as], roles, [*table.left_out, *own.left_out, *left_out])


def assign_roles(table: Table, purpose: Purpose, answers: Answers) -> ColumnRoles:
    """Doubts are marked and not raised, so that they can be shown; `settled` raises them."""
    answered = answers.by_column(table, purpose.choices)
    if answered:
        # The checks compare a column with the others, so they have to know which the user has ruled in or out.
        stated = {name: _meaning_of_role(answer.role, purpose) for name, answer in answered.items()}
        table = replace(table, meanings={**table.meanings, **stated})
    meanings = [_meaning(table, position) for position in range(len(table.columns))]

    columns = []
    for position, (name, meaning) in enumerate(zip(table.columns, purpose.check(table, meanings), strict=True)):
        role, unit = purpose.roles.get(meaning, IGNORE), table.units.get(name, "")
        if name in answered:
            answer = answered[name]
            columns.append(Column(name, position, answer.role, meaning, answer.unit or unit, answer))
        elif isinstance(role, str):
            columns.append(Column(name, position, role, meaning, unit))
        else:
            columns.append(Column(name, position, IGNORE, meaning, unit).asking(meaning, *role))
    for role in SINGLE:
        if rivals := [column for column in columns if column.role == role]:
            rivals = [column for column in rivals if column.answer] or rivals
            kept = _choose_time(table, rivals, purpose.ages) if role == TIME else rivals[0]
            columns = [
                replace(column, role=IGNORE, answer=None) if column.role == role else column for column in columns
            ]
            columns[kept.position] = kept
    return ColumnRoles(table.name, columns, purpose.choices, table.sheet, table.sheets)


def _meaning_of_role(role: str, purpose: Purpose) -> Meaning:
    if role == IGNORE:
        return Meaning.IGNORED
    if role in (purpose.roles.get(Meaning.UNKNOWN), *purpose.also):
        return Meaning.DATA
    return next(meaning for meaning, given in purpose.roles.items() if given == role)


def _meaning(table: Table, position: int) -> Meaning:
    """By the format or the heading, as far as the cells are of the kind that this calls for."""
    name = table.columns[position]
    meaning = table.meanings.get(name) or meaning_of(table.header[position])
    if table.word_counts[position] <= table.number_counts[position] or meaning in _LABELS:
        return meaning
    kinds = table.kinds[:, position]
    if meaning == Meaning.UNKNOWN and (kinds == DATE).all():
        return Meaning.TIME
    words = table.cells[(kinds == TEXT) | (kinds == DATE), position][:20].tolist()
    if meaning in _WITH_DIGITS and any(re.search(r"\d", word) for word in words):
        return meaning
    if all(map(_MEASUREMENT.fullmatch, words)):  # meant as numbers, so reading them names the first one
        return meaning
    could_be_data = meaning == Meaning.DATA or (meaning == Meaning.UNKNOWN and table.number_counts[position])
    return Meaning.MIXED if could_be_data else Meaning.TEXT


def _choose_time(table: Table, rivals: list[Column], ages: bool) -> Column:
    filled = [column for column in rivals if table.kinds[:, column.position].any()] or rivals
    ranks = [preference(f"{column.name} {column.unit}", ages) for column in filled]
    best = [
        _with_time_unit(table, column, ages) for column, rank in zip(filled, ranks, strict=True) if rank == max(ranks)
    ]
    years = [
        (column, column.time_unit.years_bp(table.values[:, column.position]))
        for column in best
        if column.unit and "date" not in time_terms(column.name)
    ]
    for other, own in years[1:]:
        if (np.abs(own - years[0][1]) > 1.01).any():
            question = f"and {quoted(other.name)} give different times, and either could be meant"
            return years[0][0].asking(question, TIME, IGNORE)

    # They agree, so the one that tells most rows apart: a date beside a year.
    finer = (
        [at for at, heading in enumerate(table.header) if meaning_of(heading) in (Meaning.MONTH, Meaning.DAY)]
        if len(best) > 1
        else []
    )
    return max(best, key=lambda column: len(set(map(tuple, table.cells[:, [column.position, *finer]].tolist()))))


def _with_time_unit(table: Table, column: Column, ages: bool) -> Column:
    if column.answer and column.answer.unit:
        if not (unit := time_unit(column.answer.unit)):
            names = ", ".join(unit.name for unit in TIME_UNITS)
            raise SettingError("columns", f"{quoted(column.answer.unit)} is no unit of time. These are: {names}.")
        return replace(column, unit=unit.name)
    headed, stated = time_unit(column.name), time_unit(column.unit)
    if headed and stated and headed.origin != stated.origin:
        question = f"is headed as {headed.name}, but its unit is given as {stated.name}"
        return replace(column, unit="").asking(question, f"time:{headed.name}", f"time:{stated.name}")
    if unit := time_unit(f"{column.name} {column.unit}"):
        return replace(column, unit=unit.name)

    said, values = time_terms(column.name), table.values[:, column.position]
    unstated = replace(column, unit="")
    if not (table.kinds[:, column.position] >= PLAIN).any():  # dates, or years that each state their era
        return replace(column, unit=CE.name)
    largest = np.nanmax(values, initial=-np.inf)
    if not ages:
        if "age" in said:
            return unstated.asking("could count back from the present, or be calendar years", "time:BP", "time:CE")
        return replace(column, unit=CE.name)
    if said & {"year", "date"} and not said & {"age", "cal"}:
        if largest > LATEST_YEAR_CE:
            return unstated.asking(f"reaches {largest:g}, too late for a year CE", "time:BP", "time:CE")
        return replace(column, unit=CE.name)
    if largest < FEWEST_YEARS_BP:
        return unstated.asking(f"ends at {largest:g}, so it could be thousands of years", "time:ka BP", "time:BP")
    return replace(column, unit=BP.name)


def for_editing(files: Iterable[File], roles_of: Callable[[File], ColumnRoles]) -> list[ColumnRoles]:
    """The roles in each file that is a table at all. Reading the others says what is wrong with them."""
    found = []
    for file in files:
        try:
            found.append(roles_of(file))
        except SheetDoubt as doubt:
            found.append(ColumnRoles(file.name, sheets=doubt.sheets))
        except InputError:
            continue
    return found


def check_answers(settings: Settings, files: Files, inputs: Iterable[Input]) -> None:
    """Refuse an answer that changes nothing, as it is probably mistyped.

    One that names its file is passed over, since a link keeps its answers while the files are still to come.
    """
    if not any(":" not in ColumnAnswer.parse(item).column for item in settings.columns):
        return
    given = [(slot.name, slot.columns) for slot in inputs if slot.columns and slot.name in files]
    tables = [roles for _, columns in given for roles in columns(settings, files)]
    check_answers_in(settings, tables, sum(len(files.by_input[name]) for name, _ in given))


def check_answers_in(settings: Settings, tables: Sequence[ColumnRoles], file_count: int) -> None:
    if not tables or len(tables) < file_count or any(roles.sheets and not roles.sheet for roles in tables):
        return  # the column may be in a file that cannot be read yet
    for answer in (answer for answer in map(ColumnAnswer.parse, settings.columns) if ":" not in answer.column):
        having = [roles for roles in tables if name_key(answer.column) in {name_key(c.name) for c in roles.columns}]
        if not having:
            names = listed((column.name for roles in tables for column in roles.columns), 20)
            raise SettingError("columns", f"no table has a column {quoted(answer.column)}. They have {names}.")
        if not any(answer.role in roles.choices for roles in having):
            choices = ", ".join(having[0].choices)
            raise SettingError(
                "columns", f"{quoted(answer.role)} is no role in {having[0].file}. These are: {choices}."
            )
