"""Any input gives a result or an InputError, and what is written is read back."""

import contextlib
import csv
import io

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from core.data.series import read_yearly
from core.data.tables import read_table
from core.data.tables.spelling import read_cell
from core.errors import InputError
from core.files import File

PIECES = ["", " ", "year", "month", "date", "age BP", "day", "T", "Jan", "Total", "(K)", "NA", "***", "#", "% x", '"']
PIECES += ["---", "1990", "1991", "1", "2", "12", "-99.99", "1,5", "1.234", "1e308", "1990.5", "199001", "1990-01"]
PIECES += ["01/02/1990"]
CELLS = st.sampled_from(PIECES) | st.text(max_size=3)
SEPARATORS = st.sampled_from([",", ";", "\t", " "])
NUMBERS = st.floats(-1e12, 1e12)


def survives(content):
    with contextlib.suppress(InputError):
        table = read_table(File("any.csv", content))
        assert table.frame.shape == table.values.shape == (len(table.lines), len(set(table.frame.columns)))
        series = read_yearly(File("any.csv", content), table=table)
        assert series.frame.index.is_unique and series.frame.index.is_monotonic_increasing
        assert series.frame.notna().any(axis=1).all()


@settings(max_examples=50)
@given(st.sampled_from([b"", b"\xff\xfe", b"\x1f\x8b", b"BZh9", b"year,T\n1990,"]), st.binary(max_size=60))
def test_any_bytes(start, rest):
    survives(start + rest)


@settings(max_examples=150)
@given(st.lists(st.lists(CELLS, max_size=4), max_size=6), SEPARATORS)
def test_any_rows(rows, separator):
    survives("\n".join(separator.join(row) for row in rows).encode())


@settings(max_examples=80)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4), CELLS, CELLS)
def test_any_times(rows, first, second):
    survives("\n".join([f"{first};{second};T", *(f"{a};{b};0.5" for a, b in rows)]).encode())


@settings(max_examples=100)
@given(NUMBERS, st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"]))
def test_grouped_numbers_round_trip(number, marks):
    written = f"{number:,.2f}".translate(str.maketrans(",.-", marks + "−"))
    assert read_cell(written)[1] == float(f"{number:.2f}")


@settings(max_examples=50)
@given(
    st.lists(st.tuples(st.text('abcXYZéß ,;"', max_size=8), NUMBERS, NUMBERS), min_size=1, max_size=6),
    SEPARATORS,
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_tables_round_trip(rows, separator, encoding):
    rows = [(f"L{name}x", a, b) for name, a, b in rows]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([("site", "a", "b"), *rows])
    table = read_table(File("sites.csv", text.getvalue().encode(encoding)))
    assert table.text("site") == [row[0] for row in rows]
    # pandas 2 reads 17 digits at most, leading zeros included.
    np.testing.assert_allclose(table.block([1, 2]), [row[1:] for row in rows], rtol=1e-12, atol=1e-300)
