"""The user's own files, as they really come."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from benchmarks import made_up
from benchmarks.pollen import dense_fxtwapls2
from core import pollen
from core.data.export import as_csv, as_netcdf
from core.data.tables import read_table
from core.data.tables.headings import Meaning, meaning_of
from core.errors import ClimLensError, InputError, SettingError
from core.files import PRIVATE_BYTES, File, Files
from core.paths import cache_folder
from core.pollen.analyses.experiment import Experiment
from core.pollen.data.taxa import match_names
from core.runtime.cache import SHARED
from dashboard.cli import main

random = np.random.default_rng(5)
TAXA = ["Abies", "Ageratum", "Lathyrus", "Lonicera", "Phillyrea", "Pinus (diploxylon)", "Quercus ilex-type", "Sedum"]
PH = pd.Series(random.uniform(4, 8, 60).round(2), [f"L{n}" for n in range(60)], name="pH").rename_axis("lake")


def counts_at(ph):
    return random.poisson(60 * np.exp(-((np.asarray(ph)[:, None] - np.linspace(4, 8, len(TAXA))) ** 2)) + 1)


MODERN = pd.DataFrame(counts_at(PH), PH.index, TAXA)
CORE = pd.DataFrame(counts_at(np.linspace(7, 5, 9)), pd.Index(list("zyxwvutsr"), name="sample"), TAXA)
EXPECTED = dense_fxtwapls2(MODERN.to_numpy(float), PH.to_numpy(), CORE.to_numpy(float), 2, 0.1)
SETTINGS = pollen.Settings(variable="pH", components=2, bin_width=0.1, synonyms=False)


def files(**changes):
    tables = {"training": MODERN, "climate": PH, "fossil": CORE} | changes
    texts = {name: t if isinstance(t, str) else t.to_csv() for name, t in tables.items() if t is not None}
    return Files(**{name: File(f"{name}.csv", text.encode()) for name, text in texts.items()})


def test_the_documented_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in (("taxa", MODERN), ("climate", PH), ("core", CORE)):
        table.to_csv(tmp_path / f"{name}.csv")
    command = (
        "pollen --training taxa.csv --climate climate.csv --fossil core.csv --variable pH --method fxtwapls2 "
        "--components 2 --bin-width 0.1 --out recon.csv"
    )
    assert main(command.split()) == 0
    written = pd.read_csv(tmp_path / "recon.csv")
    assert written["sample"].tolist() == CORE.index.tolist()
    assert_allclose(written.pH, EXPECTED, atol=1e-6)


SAME_DATA = {
    "percentages": {"training": MODERN.div(MODERN.sum(axis=1), axis=0) * 100},
    "proportions": {"fossil": CORE.div(CORE.sum(axis=1), axis=0)},
    "samples in columns": {"training": MODERN.T, "fossil": CORE.T},
    "other orders": {"climate": PH[::-1], "fossil": CORE[TAXA[::-1]]},
    "R's names": {"fossil": CORE.rename(columns=lambda name: name.upper().translate(str.maketrans(" ()-", "....")))},
    "depth, age and sums": {
        "fossil": CORE.assign(**{"Depth (cm)": range(9), "cal yr BP": 500, "Age_min": 3, "Pollen sum": 300}),
        "training": MODERN.assign(Depth=4, Latitude=50.5, Total=300, Analyst="AB"),
    },
    "depth and age as rows": {"fossil": CORE.assign(depth=range(9), age=range(0, 900, 100)).T},
    "names in the last column": {
        name: table.reset_index().iloc[::order, ::-1].to_csv(index=False)
        for name, table, order in (("training", MODERN, 1), ("climate", PH, -1), ("fossil", CORE, 1))
    },
    "a heading in capitals": {"climate": PH.rename("PH")},
    "taxa named by letters": {
        "training": MODERN.set_axis(list("ABNTXYZC"), axis=1),
        "fossil": CORE.set_axis(list("ABNTXYZC"), axis=1),
    },
    "a taxon that is indeterminate": {
        "training": MODERN.rename(columns={"Sedum": "Crassulaceae indet."}),
        "fossil": CORE.rename(columns={"Sedum": "Crassulaceae indet."}),
    },
    "unknown taxon": {"fossil": CORE.assign(Zea=[40, 0, 7] * 3)},
    "one taxon in two columns": {
        "fossil": pd.concat([CORE.assign(Abies=CORE.Abies - 0.5 * CORE.Abies), 0.5 * CORE.Abies], axis=1)
    },
    "blanks for zeros": {"training": MODERN.replace(0, np.nan), "fossil": CORE.replace(0, np.nan)},
    "climate beside the taxa": {"training": MODERN.assign(pH=PH, Conductivity=80), "climate": None},
    "a bare column of climate": {"climate": PH.to_csv(index=False)},
    "no names at all": {
        name: t.to_csv(index=False) for name, t in (("training", MODERN), ("climate", PH), ("fossil", CORE))
    },
    "sites without climate": {
        "training": pd.concat([MODERN, CORE]),
        "climate": pd.concat([PH, pd.Series({"z": np.nan, "y": -999, "elsewhere": 5}, name="pH")]),
    },
    "an empty sample": {
        "training": pd.concat([MODERN, 0 * CORE[:1]]),
        "climate": pd.concat([PH, pd.Series({"z": 9}, name="pH")]),
    },
}


@pytest.mark.parametrize("changes", SAME_DATA.values(), ids=SAME_DATA)
def test_the_same_data_laid_out_otherwise(changes):
    result = pollen.run(SETTINGS, files(**changes))
    assert_allclose(result.pH, EXPECTED, atol=1e-6)
    assert result.attrs["data_kind"] == "yours"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fossil": CORE.assign(Sedum=-3)}, r"fossil.csv, line 2, column 'Sedum': '-3' cannot be an abundance"),
        ({"fossil": CORE.assign(Sedum=[1] * 8 + ["few"])}, r"line 10, column 'Sedum': 'few' is not a number"),
        ({"fossil": CORE.add_prefix("x")}, "No fossil taxon"),
        ({"fossil": None}, "needs a file for 'fossil'"),
        ({"fossil": "sample,taxon,count\n1,Abies,3\n1,Sedum,4\n"}, "Pivot"),
        ({"fossil": CORE.assign(lat=4_500_000)}, "decimal degrees"),
        ({"climate": PH.add_prefix("x")}, "none of its rows"),
        ({"climate": pd.concat([PH, PH[:1] + 1])}, "names two rows"),
        ({"climate": PH[:50].to_csv(index=False)}, "50 unnamed rows"),
        ({"climate": PH.rename("salinity")}, "has no 'pH'. It has: salinity"),
        ({"climate": PH * 0 + 7}, "differ among them"),
        ({"climate": None}, "no column of a variable"),
        ({"mapping": "fossil_taxon,training_taxon\nAbies,Fir\n"}, "line 2: the training set has no taxon 'Fir'"),
    ],
)
def test_bad_input_names_its_cause(changes, message):
    with pytest.raises(ClimLensError, match=message):
        pollen.run(SETTINGS, files(**changes))


def test_guesses_that_could_change_the_answer_are_noted():
    notes = pollen.run(SETTINGS, files(fossil=CORE.assign(Spike=90, Sedum=["NA", *range(8)]))).attrs["notes"]
    assert "not counted as taxa: Spike" in notes
    assert "1 count marked as missing" in notes


def test_an_empty_fossil_sample_keeps_its_row():
    result = pollen.run(SETTINGS, files(fossil=CORE.mul([1, 0, 1, 1, 1, 1, 1, 1, 1], axis=0)))
    assert_allclose(result.pH, np.where(np.arange(9) == 1, np.nan, EXPECTED), atol=1e-6)


def test_ages_in_ka_and_corrected_roles():
    core = CORE.assign(age_ka=np.arange(9) / 2, t2=np.arange(9) + 100, Reworked=5)
    assert pollen.run(SETTINGS, files(fossil=core)).age[-1] == 4000
    corrected = pollen.run(SETTINGS.replace(age_column="t2", not_taxa="reworked"), files(fossil=core))
    assert (corrected.age[-1], corrected.unmatched.max()) == (108, 0)


def test_the_mapping_can_be_downloaded_edited_and_reloaded():
    renamed = CORE.rename(columns={"Abies": "=Fir"})
    before = pollen.taxa(SETTINGS, files(fossil=renamed))
    assert before.unmatched_share == pytest.approx(100 * (CORE.Abies / CORE.sum(axis=1)).mean())
    table = as_csv(before[before.attrs["table"].split()], described=True).decode()
    assert pollen.taxa(SETTINGS, files(fossil=renamed, mapping=table)).unmatched_taxa == 1
    edited = table.replace("Fir,,", "Fir,abies,")
    assert_allclose(pollen.run(SETTINGS, files(fossil=renamed, mapping=edited)).pH, EXPECTED, atol=1e-6)


def test_synonyms_stop_at_the_narrowest_known_name():
    chains = [("Pinus cembra-type", "Pinus cembra"), ("Pinus cembra", "Pinus (Haploxylon)", "Pinaceae")]
    found = match_names(
        ["Pinus cembra-type", "cf. Abies", "Zea"], ["Pinaceae", "Pinus..haploxylon.", "Abies"], {}, chains
    )
    assert [match.target for match in found] == ["Pinus..haploxylon.", "Abies", ""]


def test_without_the_synonym_table_it_says_so(no_downloads):
    result = pollen.run(SETTINGS.replace(synonyms=True), files(fossil=CORE.assign(Zea=[4, 0, 1] * 3)))
    assert "matched by name alone" in result.attrs["notes"]


def test_leave_out_needs_coordinates():
    assert pollen.validation(SETTINGS, files(fossil=None)).attrs["scheme"] == "Leave one out"
    with pytest.raises(SettingError, match="latitude and longitude"):
        pollen.validation(SETTINGS.replace(scheme="leave-out"), files())


@pytest.mark.parametrize("name", ["pH (water/lab)", "age", "error", "sample"])
def test_any_name_of_a_variable_can_be_exported(name):
    result = pollen.errors(SETTINGS.replace(variable=name, draws=50), files(climate=PH.rename(name)))
    assert_allclose(result[result.attrs["variable"]], EXPECTED, atol=1e-6)
    assert as_netcdf(result)


def test_nothing_of_the_users_reaches_a_shared_cache():
    before = len(SHARED), sorted(cache_folder().rglob("*.nc"))
    own, settings = files(), SETTINGS.replace(data="yours", draws=50)
    for use in (pollen.errors, pollen.STUDY.options, pollen.STUDY.readings):
        use(settings, own)
    assert (len(SHARED), sorted(cache_folder().rglob("*.nc"))) == before
    assert len(own.store)


def test_the_examples_work_together_and_are_described():
    examples = {item.name: [File(*pair) for pair in item.example().items()] for item in pollen.STUDY.inputs}
    settings = pollen.Settings(variable="alpha", components=3, synonyms=False)
    built_in = pollen.run(pollen.Settings(data="simulated", age_filter="none", keep_pinus=True, limit_alpha=False))
    assert pollen.run(settings, Files(**examples)).slope == pytest.approx(built_in.slope.item(), rel=0.02)
    assert pollen.composite(settings, Files(**examples)).overlay_age.values.tolist() == [0.5, 3.5, 6.5, 11.5]
    for name, given_files in examples.items():
        if name != "fossil":
            assert len(pollen.STUDY.readings(settings, Files(**{name: given_files}))) == 1
    roles = pollen.STUDY.readings(settings, Files(**examples))[2].roles
    assert (roles["age_BP"], roles["Taxon 02"], roles["Pinus"]) == ("time", "taxon", "taxon, as Pinus (diploxylon)")


@given(st.sampled_from(["training", "climate", "fossil"]), st.data())
def test_damaged_tables_give_a_result_or_a_message(which, data):
    rows = [
        line.split(",") for line in {"training": MODERN, "climate": PH, "fossil": CORE}[which].to_csv().splitlines()
    ]
    rows = rows[: data.draw(st.integers(1, len(rows)))]
    for _ in range(data.draw(st.integers(0, 4))):
        row = data.draw(st.sampled_from(rows))
        junk = st.sampled_from(
            ["", "age", "lat", "site", "-1", "1e308", "1e-300", "inf", "NA", "pH", "Abies", '"', "é"]
        )
        row[data.draw(st.integers(0, len(row) - 1))] = data.draw(junk)
    damaged = files(**{which: "\n".join(map(",".join, rows))})
    try:
        pollen.STUDY.readings(SETTINGS, damaged)
        result = pollen.run(SETTINGS, damaged)
    except ClimLensError as error:
        assert len(str(error)) > 20
    else:
        assert np.isfinite(result.pH).any()


def test_swap_diatoms(samples):
    paths = [samples / "assemblages/swap" / f"{name}.rda" for name in ("swapdiat", "swappH", "rlgh")]
    own = Files(training=paths[0], climate=paths[1], fossil=paths[2])
    result = pollen.run(pollen.Settings(components=2, bin_width=0.1), own)
    modern, ph, core = (read_table(File.at(path)).frame.iloc[:, 1:] for path in paths)
    core = core.reindex(columns=modern.columns, fill_value=0)
    assert_allclose(
        result.swappH, dense_fxtwapls2(modern.to_numpy(), ph.swappH.to_numpy(), core.to_numpy(), 2, 0.1), atol=1e-6
    )
    assert result.swappH[:10].mean() < result.swappH[-30:].mean() - 0.3  # the loch's well-known acidification
    with pytest.raises(InputError, match="no table of assemblages"):
        pollen.run(SETTINGS, Files(training=paths[1]))


@pytest.mark.downloads
def test_cores_alone_are_reconstructed_with_smpds(samples):
    result = pollen.run(pollen.Settings(variable="mtco"), Files(fossil=samples / "assemblages/liu2020/Holocene.csv"))
    assert (result.samples, result.sites, result.unmatched.max(), result.age[0]) == (512, 7, 0, 2233)
    assert "SMPDS" in result.attrs["notes"]
    assert {meaning_of(taxon) for taxon in pollen.taxa(pollen.Settings()).fossil_taxon.values} == {Meaning.UNKNOWN}


@pytest.mark.downloads
def test_a_neotoma_download(samples):
    own = Files(fossil=samples / "assemblages/neotoma_explorer/AVG0702_dataset24094.csv")
    result, mapping = pollen.run(pollen.Settings(), own), pollen.taxa(pollen.Settings(), own).training_taxon.to_series()
    assert (result.samples, result.age[0], result.depth[-1]) == (44, -46, 60)
    assert (mapping["Alnus glutinosa-type"], mapping["Alnus viridis"]) == ("Alnus", "Alnus alnobetula")
    assert not {"Sporormiella", "Sample quantity", "Unknown", "Rumex palustris group", "Depth"} & set(mapping.index)
    assert pollen.run(pollen.Settings(age_column="Finsinger et al. (2006)"), own).age[0] == -51


def test_a_very_large_training_set_is_not_refitted_for_every_site(monkeypatch, tmp_path):
    for module in ("methods.resampling", "analyses.experiment"):
        monkeypatch.setattr(f"core.pollen.{module}.MOST_SITE_FITS", len(MODERN) - 1)
    automatic = pollen.validation(SETTINGS, files())
    assert automatic.fits == SETTINGS.folds and "random folds" in automatic.notes
    with pytest.raises(SettingError, match="shared server"):
        pollen.validation(SETTINGS.replace(scheme="leave-one-out"), files())
    MODERN.join(PH).to_csv(tmp_path / "modern.csv")
    by_path = pollen.validation(SETTINGS.replace(scheme="leave-one-out"), Files(training=tmp_path / "modern.csv"))
    assert by_path.fits == len(MODERN)


def test_tables_are_read_once_whatever_is_changed(monkeypatch, tmp_path):
    """A tenth of the largest usual training set and cores, in a tenth of the cache."""
    monkeypatch.setattr("core.files.PRIVATE_BYTES", PRIVATE_BYTES // 10)
    read = []
    monkeypatch.setattr(
        "core.pollen.data.roles.read_table", lambda file, *choice: read.append(file.name) or read_table(file, *choice)
    )
    own, chosen = Files(**made_up.assemblages(tmp_path)), pollen.Settings(components=2, synonyms=False)
    assert pollen.taxa(chosen, own).training_taxa == 100
    assert pollen.taxa(chosen.replace(not_taxa=["taxon50"]), own).training_taxa == 99
    assert sorted(read) == ["climate.csv", "cores.csv", "taxa.csv"]


@pytest.mark.parametrize(
    ("lon", "lat"),
    [("6.5 W", "N40.25"), ("6°30'W", "40°15′00″N"), ("(6.5)", "40.25°"), ("6.5-", "40 15"), ("-6:30", "40,25 n")],
)
@pytest.mark.parametrize("across", [False, True])
def test_coordinates_as_people_type_them(lon, lat, across):
    table = CORE.assign(longitude=lon, latitude=lat)
    samples = Experiment(SETTINGS.replace(data="yours"), files(fossil=table.T if across else table)).fossil
    assert (set(samples["lon"]), set(samples["lat"])) == ({-6.5}, {40.25})


def test_coordinates_that_cannot_be_read_are_named_and_unnamed_sites_are_told_apart_by_theirs():
    with pytest.raises(InputError, match=r"line 2, column 'lat'.*cannot be read as degrees"):
        pollen.run(SETTINGS, files(fossil=CORE.assign(lon=3, lat="40.25 W")))
    table = CORE.assign(site="", lon=np.repeat([1, 2, 3], 3), lat=40)
    samples = Experiment(SETTINGS.replace(data="yours"), files(fossil=table)).fossil
    assert len(set(samples["site"])) == 3 and samples["lon"].tolist() == table.lon.tolist()
