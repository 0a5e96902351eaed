"""The spellings of numbers and dates."""

import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surefoot import InputError

quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1e3", "-2.5E-1", "+4", ".5", "6."], [1000, -0.25, 4, 0.5, 6]),
        (["1,450", "2,300.5", "12,34,567"], [1450, 2300.5, 1234567]),
        (["1.450", "2.300,5"], [1450, 2300.5]),
        (["1.450", "0.125"], [1.45, 0.125]),
        (["1,450", "0,125"], [1.45, 0.125]),
        (["950", "1.450", "2.375"], [950, 1450, 2375]),
        (["1\N{NO-BREAK SPACE}450,5", "1'000"], [1450.5, 1000]),
        (["$1,450.00", "-$3", "($12)", "$(7)", "8"], [1450, -3, -12, -7, 8]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["12.3%", "-7 %", "0"], [0.123, -0.07, 0]),
        (["12 m²", "3.5m²"], [12, 3.5]),
        (["\N{MINUS SIGN}3", "\N{FULLWIDTH DIGIT ONE}2", " 4 "], [-3, 12, 4]),
        (["05", "17", "40"], [5, 17, 40]),
    ],
)
def test_numbers(read, cells, values):
    assert read.column(cells).tolist() == values


@pytest.mark.parametrize("gap", ["", " ", "NA", "n/a", "NULL", "-", "#DIV/0!", "NaN", "None"])
def test_gaps_among_numbers(read, gap):
    np.testing.assert_array_equal(read.column(["1.5", gap, "3"]), [1.5, np.nan, 3])


@pytest.mark.parametrize(
    "odd", ["about 5", "<<5", "5-6", "1.2.3", "1,23,4", "inf", "1e999", "5 kg", "5%", "(5", "10²"]
)
def test_one_odd_cell_is_an_error_and_never_a_category(read, odd):
    with pytest.raises(InputError, match="row 4, column 'x'"):
        read.column(["1.5", "2", odd, "3.5", "4"])


@pytest.mark.parametrize(
    "cells", [["1.5", "2.5", "3,5"], ["$1", "$2", "€3"], ["1%", "2%", "3"], ["1k", "2k", "3"]]
)
def test_a_column_must_agree_with_itself(read, cells):
    with pytest.raises(InputError, match=r"row 4, column 'x'.*rest of its column"):
        read.column(cells * 1 + cells[:2] * 10)


def test_a_doubtful_mark_is_settled_by_the_file_or_the_user(read):
    assert read.training("x;y\n1.450;0,5\n").X["x"].tolist() == [1450]
    assert read.training("x;y\n1.450;0.5\n").X["x"].tolist() == [1.45]
    assert read.column(["1.450"]).tolist() == [1.45]
    assert read.column(["1.450"], separator=";", decimal=",").tolist() == [1450]
    with pytest.raises(InputError, match=r"row 2, column 'x': '1\.450'.*--decimal"):
        read.column(["1.450"], separator=";")


@quick
@given(
    st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=8),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "${}", "{} €"]),
)
def test_any_amount_in_any_convention(read, cents, marks, money):
    cells = [money.format(f"{c / 100:,.2f}".translate(str.maketrans(",.", marks))) for c in cents]
    assert read.column(cells, separator=";").tolist() == [c / 100 for c in cents]


@quick
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8))
def test_floats_come_back_exactly(read, values):
    assert read.column(map(repr, values)).tolist() == values


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024/1/31", "2024-01-31"),
        ("31/01/2024", "2024-01-31"),
        ("1/31/24 12:30 AM", "2024-01-31 00:30"),
        ("1/31/99 2:30:15 pm", "1999-01-31 14:30:15"),
        ("03.04.2021", "2021-04-03"),
        ("31-Jan-24", "2024-01-31"),
        ("Wednesday, January 31st, 2024", "2024-01-31"),
        ("Sept 2024", "2024-09-01"),
        ("1987 Feb", "1987-02-01"),
        ("2024-09", "2024-09-01"),
        ("2024M09", "2024-09-01"),
        ("2020-W53", "2020-12-28"),
        ("2025W01", "2024-12-30"),
        ("Q3 2024", "2024-07-01"),
        ("2024-01-31T23:00:00.25-03:30", "2024-01-31 23:00:00.25"),
        ("2024-01-31T23:00:00Z", "2024-01-31 23:00"),
    ],
)
def test_dates(read, cell, moment):
    assert read.column([cell, "n/a"]).tolist() == [pd.Timestamp(moment), pd.NaT]


@quick
@given(
    st.lists(st.dates(datetime.date(1700, 1, 1), datetime.date(2200, 1, 1)), max_size=8),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]),
)
def test_any_date_in_any_spelling(read, days, spelling):
    days = [*days, datetime.date(2020, 2, 29)]
    assert read.column([day.strftime(spelling) for day in days]).dt.date.tolist() == days


def test_doubtful_and_impossible_dates(read):
    assert read.column(["03/04/2021"], date_order="mdy")[0] == pd.Timestamp("2021-03-04")
    with pytest.raises(InputError, match=r"'03/04/2021'.*--date-order"):
        read.column(["03/04/2021"])
    with pytest.raises(InputError, match=r"row 4.*day first"):
        read.column(["13/04/2021", "14/04/2021", "04/15/2021"])
    with pytest.raises(InputError, match=r"row 4.*is not a date"):
        read.column(["2021-02-27", "2021-02-28", "2021-02-29"])
