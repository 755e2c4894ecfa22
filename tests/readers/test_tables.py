import gzip
import io
import pickle

import numpy as np
import openpyxl
import pandas as pd
import pytest
import rdata
import xlwt

from core.data import limits
from core.data.tables import Answers, Doubt, read_table
from core.data.wording import name_key
from core.errors import InputError
from core.files import File

CLEAN = "site,pH,count\nLoch Ard,4.5,1200\nÅre,-5.25,35000\nC,,7\n"


def read(content, name="lakes.csv"):
    return read_table(File(name, content.encode() if isinstance(content, str) else content))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book)


def saved(book):
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def assert_is_clean(table):
    assert table.text("site") == ["Loch Ard", "Åre", "C"]
    np.testing.assert_array_equal(table.numbers("pH"), [4.5, -5.25, np.nan])
    np.testing.assert_array_equal(table.frame[table.column("count")], [1200, 35000, 7])


SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "Windows text": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "Excel's UTF-8": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "German": "site;pH;count\nLoch Ard;4,5;1.200\nÅre;-5,25;35.000\nC;;7\n",
    "French": "site;pH;count\nLoch Ard;4,5;1\u202f200\nÅre;−5,25;35\xa0000\nC;NA;7\n",
    "thousands": 'site,pH,count\nLoch Ard,4.5,"1,200"\nÅre,-5.25,"35,000"\nC,#N/A,7\n',
    "blanks": 'site  pH count\n"Loch Ard" 4.5 1200\nÅre\t-5.25   35000\n  C NaN 7\n',
    "R": '"site" "pH" "count"\n"1" "Loch Ard" 4.5 1200\n"2" "Åre" -5.25 35000\n"3" "C" NA 7\n',
    "padding": CLEAN.replace(",", " , ").replace("pH", "PH"),
    "title": "Lakes of 2020,,\nExported,2024-05-01,\nRows,3,\n,,\n" + CLEAN,
    "comments": '# a "note\n% more\n' + CLEAN.replace("Åre", "# between\nÅre"),
    "separator line": "sep=,\n" + CLEAN,
    "groups": "Place,Water,Water\n" + CLEAN,
    "units": CLEAN.replace("count\n", "count\n,(-),[grains]\n"),
    "footer": CLEAN + "Total,-0.75,36207\n\nSource: a survey\n",
    "empty rows and columns": "".join(f",{line},,\n,,,,,\n" for line in CLEAN.splitlines()),
    "joined files": CLEAN.replace("Åre", "site,pH,count\nÅre"),
    "header in a comment": "# " + CLEAN,
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_a_table_is_the_same_however_it_is_saved(content):
    assert_is_clean(read(content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows of data"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3.*3 cells"),
        ("year,T\n1990,1,5\n1991,2,5\n", "line 2.*3 cells"),
        ('a,b\n1,"2\n3,4\n', "line 2.*never closed"),
        ("year a b\n1 2\n2 3 4\n3 4 5\n", "line 2.*Write NA"),
        (pickle.dumps([1]), "pickle"),
        (b"\x89HDF\r\n\x1a\n", "NetCDF"),
        (b"<!DOCTYPE html><p>404", "web page"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01", "not a text table"),
        (b"PK\x03\x04 and no more", "workbook"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged"),
    ],
)
def test_refusals_name_the_file_and_the_cause(content, message):
    with pytest.raises(InputError, match=f"^lakes.csv.*{message}"):
        read(content)


@pytest.mark.parametrize("line", [2, 3, 5])
@pytest.mark.parametrize("spoilt", ["about 4", "inf", "#DIV/0!", "<0.1", "1_0"])
def test_a_spoilt_number_is_named_with_its_line(line, spoilt):
    rows = ["site,pH", "A,4.5", "B,5", "C,6", "D,7"]
    rows[line - 1] = f"X,{spoilt}"
    with pytest.raises(InputError, match=f"line {line}, column 'pH': '{spoilt}' is not a number"):
        read("\n".join(rows)).numbers("ph")


@pytest.mark.parametrize("content", ["site\tn\nA\t1,200\nB\t7\n", "site;n\nA;1.200\nB;7\n"])
def test_a_mark_that_nothing_explains_is_not_guessed(content):
    with pytest.raises(InputError, match=r"line 2.*decimal mark or a thousands separator"):
        read(content).numbers("n")


def test_three_decimals_are_decimals_where_nothing_suggests_thousands():
    assert read("site;lat\nA;45.123\nB;46.500\n").numbers("lat").tolist() == [45.123, 46.5]
    assert read("site;lat\nA;45,123\nB;46,500\n").numbers("lat").tolist() == [45.123, 46.5]


def test_a_single_column_may_have_decimal_commas():
    assert read("pH\n4,5\n5\n6,25\n").numbers("pH").tolist() == [4.5, 5, 6.25]


def test_names_stay_as_written():
    table = read(",a,a,'=b\n001,1,2,3\n1.10,4,5,6\n")
    assert table.frame.columns.tolist() == ["column 1", "a", "a (2)", "=b"]
    assert table.frame["column 1"].tolist() == ["001", "1.10"]
    assert read("site,x\nNA,1\n#12,2\n").text("site") == ["NA", "#12"]


def test_numbers_can_name_columns_or_be_the_first_row():
    assert read("taxon,10,20\nAbies,1,2\nPinus,3,4\n").header == ["taxon", "10", "20"]
    assert read(",10,20\nAbies,1,2\nPinus,3,4\n").header == ["", "10", "20"]
    assert read("A,45.5,10\nB,46,11\n").frame.shape == read("1990 1 2\n1991 3 4\n").frame.shape == (2, 3)


def test_a_last_row_without_values_is_still_a_row():
    assert read("taxon,S1,S2\nAbies,1,2\nPinus sylvestris,,\n").text("taxon") == ["Abies", "Pinus sylvestris"]


@pytest.mark.parametrize(
    "content",
    [
        "taxon\nAbies alba\nPinus nigra",
        ",S1,S2\nsite,A,B\nage,1,2\nAbies,3,4",
        "code,S1,S2\n#Depth,1,2\nAbies,3,4",
        "id,pH\n1,4\n2,5\n3,6\ntop,7",
    ],
)
def test_rows_that_only_look_like_headers_or_notes(content):
    table = read(content)
    assert [table.header, *table.cells[:].tolist()] == [line.split(",") for line in content.splitlines()]


def test_a_table_of_words_keeps_every_row():
    table = read("My synonyms\nname,taxon\nAbies alba,Abies\n\nPinus nigra,Pinus\nUnknown,\n")
    assert table.frame.to_dict("list") == {
        "name": ["Abies alba", "Pinus nigra", "Unknown"],
        "taxon": ["Abies", "Pinus", ""],
    }


def test_what_is_skipped_is_kept_and_reported():
    table = read("#Model: CESM2_r4,,\nLakes\n" + SPELLINGS["units"] + "Total,1,2\n")
    assert table.metadata == {"Model": "CESM2_r4"}
    assert table.units == {"pH": "(-)", "count": "[grains]"}
    assert table.lines.tolist() == [5, 6, 7]
    assert [note.split(":")[0] for note in table.left_out] == ["1 comment line", "Line 2", "Line 4", "Line 8"]


def test_a_missing_column_lists_those_there_are():
    with pytest.raises(InputError, match=r"no column 'depth'. It has site, pH, count"):
        read(CLEAN).column("depth")


def test_names_join_across_case_accents_and_punctuation():
    assert name_key("Bañolas_1") == name_key("banolas 1") != name_key("banolas 2")


def test_a_workbook_is_read_from_its_first_sheet_of_data():
    rows = [["Lakes"], [], ["site", "pH", "count"], ["Loch Ard", 4.5, 1200], ["Åre", "-5.25", 35000], ["C", None, 7]]
    table = read(workbook(About=[["Read me"]], Data=rows), "lakes.xlsx")
    assert_is_clean(table)
    assert table.lines.tolist() == [4, 5, 6]
    assert "'About'" in table.left_out[0]


def xls(rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for (row, column), cell in np.ndenumerate(np.array(rows, object)):
        sheet.write(row, column, cell)
    return saved(book)


def ods(rows):
    pd.DataFrame(rows).to_excel(stream := io.BytesIO(), engine="odf", header=False, index=False)
    return stream.getvalue()


@pytest.mark.parametrize("write", [xls, ods])
def test_older_and_open_workbooks(write, tmp_path):
    rows = [
        ["Lakes", None, None],
        ["site", "pH", "count"],
        ["Loch Ard", 4.5, 1200],
        ["Åre", -5.25, 35000],
        ["C", None, 7],
    ]
    (path := tmp_path / f"lakes.{write.__name__}").write_bytes(write(rows))
    assert_is_clean(read_table(File.at(path)))


def test_of_several_sheets_or_r_tables_the_user_chooses(tmp_path):
    tables = {name: pd.DataFrame({"a": np.arange(9.0) + start, "b": 1.234}) for name, start in (("x", 0), ("y", 50))}
    rdata.write_rda(tmp_path / "both.rda", {"both": tables})
    (tmp_path / "both.xlsx").write_bytes(
        workbook(**{name: [["a", "b"], *t.to_numpy().tolist()] for name, t in tables.items()})
    )
    for file in map(File.at, tmp_path.iterdir()):
        with pytest.raises(Doubt, match='--sheets "target=x"'):
            read_table(file, Answers(input="target"))
        for choice in ("Y", "target=y", f"{file.name}=y"):
            assert read_table(file, Answers(sheets=("sites=x", choice), input="target")).values[0, -2:].tolist() == [
                50,
                1.234,
            ]
        with pytest.raises(Doubt, match="no sheet or table 'z'"):
            read_table(file, Answers(sheets=("z",)))


def test_lines_are_counted_past_a_heading_with_a_line_break():
    with pytest.raises(InputError, match="line 5, column 'pH in water'"):
        read('site,"pH\nin water"\n\nA,4\nB,x\nC,5\n').numbers("pH in water")


def test_a_stray_cell_cannot_exhaust_the_servers_memory():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    with pytest.raises(InputError, match="stray cell"):
        read(saved(book), "far.xlsx")


def test_an_uploaded_r_data_frame_keeps_its_row_names(tmp_path):
    frame = pd.DataFrame({"Abies": [1.125, np.nan], "Pinus": [3.0, 4.0]}, index=pd.Index(["001", "002"], dtype=object))
    rdata.write_rda(tmp_path / "taxa.rda", {"taxa": frame})
    table = read((tmp_path / "taxa.rda").read_bytes(), "taxa.rda")
    assert table.text("column 1") == ["001", "002"]
    np.testing.assert_array_equal(table.block([1, 2]), frame)


def test_r_files_from_r_itself(samples):
    diatoms, ph = (read_table(File.at(samples / f"assemblages/swap/{name}.rda")) for name in ("swapdiat", "swappH"))
    assert diatoms.frame.shape == (167, 1 + 277)
    assert ph.text("column 1") == diatoms.text("column 1")
    assert np.round([ph.numbers("swappH").min(), ph.numbers("swappH").max()], 2).tolist() == [4.33, 7.25]


def test_neotoma_cells_come_through_intact(samples):
    path = samples / "assemblages/neotoma_explorer/AVG0702_dataset24094.csv"
    expected = pd.read_csv(path, dtype=str, keep_default_na=False)
    table = read_table(File.at(path))
    counts = expected[expected.element != ""]
    assert table.text("sample") == expected.columns[5:].tolist()
    assert table.header[-len(counts) :] == counts.name.tolist()
    assert table.cells[:, -len(counts) :].T.tolist() == counts.iloc[:, 5:].to_numpy().tolist()


def test_an_r_object_saved_as_text_is_named(tmp_path):
    rdata.write_rds(tmp_path / "a.rds", pd.DataFrame({"year": [1990.0]}), file_format="ascii")
    with pytest.raises(InputError, match="ascii = TRUE"):
        read_table(File.at(tmp_path / "a.rds"))


def test_thousands_of_columns():
    counts = np.random.default_rng(0).integers(0, 50, (40, 2000))
    frame = pd.DataFrame(counts, [f"taxon {row}" for row in range(40)], [f"S{column}" for column in range(2000)])
    np.testing.assert_array_equal(read(frame.to_csv()).frame.iloc[:, 1:], counts)


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_TABLE_CELLS", "MAX_TABLE_BYTES"])
def test_limits_hold_for_uploads_alone(limit, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match="an upload may have at most"):
        read(CLEAN)
    (tmp_path / "lakes.csv").write_text(CLEAN, encoding="utf-8")
    assert_is_clean(read_table(File.at(tmp_path / "lakes.csv")))


def test_a_small_file_that_unpacks_to_a_large_one_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10**6)
    with pytest.raises(InputError, match="at most 1 MB when unpacked"):
        read(gzip.compress(b"RDX3\n" + bytes(2 * 10**6)))
