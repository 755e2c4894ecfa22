"""What the columns of each of the study's tables may be."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from core.data.series import ANY_SERIES
from core.data.tables import IGNORE, Answers, ColumnRoles, Meaning, Purpose, Table, assign_roles, read_table
from core.data.tables.checks import check_abundances, check_series, is_whole
from core.data.tables.headings import meaning_of
from core.data.tables.reading import taking_turns
from core.data.tables.roles import TIME
from core.data.wording import name_key
from core.errors import InputError
from core.files import PRIVATE_BYTES, File
from core.pollen.data.orientation import sample_key, with_samples_in_rows
from core.pollen.settings import Settings
from core.runtime.cache import stage

TAXON, VARIABLE = "taxon", "variable"
Roles = dict[Meaning, str | tuple[str, ...]]

_SAMPLES: Roles = {
    Meaning.NAME: "name",
    Meaning.SITE: "site",
    Meaning.LONGITUDE: "longitude",
    Meaning.LATITUDE: "latitude",
    Meaning.ELEVATION: "elevation",
}
_ASSEMBLAGES: Roles = {
    **dict.fromkeys((Meaning.UNKNOWN, Meaning.DATA), TAXON),
    **_SAMPLES,
    Meaning.CORE: "core",
    **dict.fromkeys((Meaning.DEPTH, Meaning.SAMPLE_DEPTH), "depth"),
    **dict.fromkeys((Meaning.MARKER, Meaning.NEAR_SUM, Meaning.MIXED, Meaning.FRACTIONS), (IGNORE, TAXON)),
    Meaning.NEGATIVE: (IGNORE,),
    Meaning.SERIAL: (IGNORE, "name", TAXON),
}
_FOSSIL: Roles = _ASSEMBLAGES | {
    Meaning.TIME: TIME,
    Meaning.UNDATED: ("time:BP", "time:14C BP", IGNORE),
    Meaning.SERIAL: ("depth", "time:BP", IGNORE, TAXON),
}
# A training set that has its climate beside its taxa.
_WITH_CLIMATE: Roles = _ASSEMBLAGES | {
    **dict.fromkeys((Meaning.CLIMATE, Meaning.BEYOND_WHOLE, Meaning.NEGATIVE), VARIABLE),
    **dict.fromkeys((Meaning.FRACTIONS, Meaning.SERIAL), (VARIABLE, IGNORE, TAXON)),
}
# Water depth, or anything else that was measured at the sites, can be reconstructed.
_CLIMATE: Roles = {
    **dict.fromkeys((*ANY_SERIES, Meaning.DEPTH, Meaning.SAMPLE_DEPTH, Meaning.COUNT, Meaning.TIME), VARIABLE),
    **_SAMPLES,
}
OVERLAY = Purpose(
    {
        **dict.fromkeys(ANY_SERIES, "series"),
        Meaning.TIME: TIME,
        Meaning.NO_TIME: ("time:BP", "time:ka BP", "time:CE"),
    },
    check_series,
    ages=True,
)


def _holds_taxa(table: Table) -> bool:
    return sum(meaning_of(heading) == Meaning.UNKNOWN for heading in table.header[:100] if heading) > 1


@stage(largest=PRIVATE_BYTES // 8)
def _parsed(file: File, answers: Answers) -> Table:
    """Kept, unless it would crowd out the results, so that a change of roles need not read the file again."""
    return read_table(file, answers, _holds_taxa)


def _assemblage_roles(
    file: File, settings: Settings, answers: Answers, purpose: Purpose, taxa: Collection[str], samples: Collection[str]
) -> tuple[Table, ColumnRoles]:
    answers = answers.adding(IGNORE, settings.not_taxa).adding(TAXON, settings.also_taxa)
    with taking_turns(file):  # before the stage, so that whoever computes that has the turn already
        table = with_samples_in_rows(_parsed(file, replace(answers, columns=())), settings.layout, taxa, samples)
        return table, assign_roles(table, purpose, answers)


def fossil_roles(file: File, settings: Settings, taxa: Collection[str]) -> tuple[Table, ColumnRoles]:
    """`taxa` are those of the training set."""
    keys = set(map(name_key, taxa))
    purpose = Purpose(_FOSSIL, partial(check_abundances, taxa=keys), ages=True)
    answers = Answers.of(settings, "fossil").adding(TIME, [settings.age_column])
    table, roles = _assemblage_roles(file, settings, answers, purpose, keys, ())
    if settings.age_column and not table.find(settings.age_column):
        raise InputError(f"{table.name}: setting 'age_column' names '{settings.age_column}', which is not there.")
    return table, roles


def training_roles(
    file: File, settings: Settings, climate: tuple[Table, ColumnRoles] | None
) -> tuple[Table, ColumnRoles]:
    answers = Answers.of(settings, "training")
    if climate is None:
        purpose = Purpose(_WITH_CLIMATE, check_abundances)
        return _assemblage_roles(file, settings, answers.adding(VARIABLE, [settings.variable]), purpose, (), ())
    table, roles = climate
    labels = roles.having("name", "site")
    headings = {name_key(table.header[column.position]) for column in labels} - {""}
    variables = {name_key(column.name) for column in roles.having(VARIABLE)}

    def check(taxa: Table, meanings: list[Meaning]) -> list[Meaning]:
        """A column that the climate table has too is no taxon."""
        named = [
            Meaning.NAME if meaning == Meaning.UNKNOWN and name_key(heading) in headings else meaning
            for heading, meaning in zip(taxa.header, meanings, strict=True)
        ]
        return check_abundances(taxa, named, variables=variables)

    samples = {sample_key(name) for column in labels for name in table.text(column.name)}
    return _assemblage_roles(file, settings, answers, Purpose(_ASSEMBLAGES, check), (), samples)


def climate_roles(file: File, settings: Settings) -> tuple[Table, ColumnRoles]:
    answers = Answers.of(settings, "climate")

    def holds_climate(table: Table) -> bool:
        named = [meaning_of(heading) == Meaning.CLIMATE for heading in table.header[:100]]
        return any(named) or bool(settings.variable and table.find(settings.variable))

    table = read_table(file, answers, holds_climate)
    if not table.has_header:
        raise InputError(f"{table.name}: it needs a header row that names its variables.")
    if settings.variable and (wanted := table.find(settings.variable)):
        position = table.position(wanted)
        if table.number_counts[position] and table.header[position] and meaning_of(wanted) != Meaning.ELEVATION:
            table = replace(table, meanings={**table.meanings, wanted: Meaning.DATA})
    return table, assign_roles(table, Purpose(_CLIMATE, _check_climate), answers)


def _check_climate(table: Table, meanings: list[Meaning]) -> list[Meaning]:
    """The first column names the samples if it has no heading, or holds words or distinct whole numbers."""
    if len(meanings) == 1 or Meaning.NAME in meanings:
        return meanings
    values = table.values[:, 0]
    numbered = meanings[0] in (Meaning.UNKNOWN, Meaning.TIME) and is_whole(values) and len(set(values)) == len(values)
    names = (
        numbered
        or meanings[0] in (Meaning.TEXT, Meaning.MIXED)
        or (not table.header[0] and meanings[0] == Meaning.UNKNOWN)
    )
    return [Meaning.NAME, *meanings[1:]] if names else meanings
