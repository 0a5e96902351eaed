import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from surefoot import InputError
from surefoot.columns import limits
from surefoot.columns.encoding import Columns

NAN = np.nan


@pytest.mark.parametrize(
    ("cells", "kind", "encoded"),
    [
        (pd.array([1, None, 3], "Int64"), "number", [1, NAN, 3]),
        ([Decimal("1.5"), None, 2], "number", [1.5, NAN, 2]),
        ([True, None, False], "boolean", [1, NAN, 0]),
        (pd.array([True, None, False], "boolean"), "boolean", [1, NAN, 0]),
        ([dt.date(1970, 1, 3), None, dt.date(2500, 1, 1)], "date", [2, NAN, 193579]),
        (pd.to_datetime(["1970-01-02T12:00+02:00", None]), "date", [1.5, NAN]),
        (pd.period_range("1970-01", periods=2, freq="M"), "date", [0, 31]),
        (pd.to_timedelta(["36h", None]), "number", [1.5, NAN]),
        ([dt.time(6), None], "number", [0.25, NAN]),
        (["b", None, "a", "b"], "category", [0, NAN, 1, 0]),
        (pd.Categorical([7, 5, 7], [5, 6, 7]), "category", [0, 1, 0]),
        ([None, None], "number", [NAN, NAN]),
    ],
)
def test_kinds_of_column(cells, kind, encoded):
    columns, rows = Columns.learn(pd.DataFrame({"c": cells}))
    assert columns.kinds == [kind]
    assert_array_equal(rows[:, 0], encoded)


def test_new_rows_are_read_with_the_training_kinds():
    train = pd.DataFrame({"zip": pd.Categorical([10, 20, 20]), "day": [dt.date(1970, 1, 2)] * 3})
    columns, _ = Columns.learn(train)
    new = pl.DataFrame({"day": ["1970-01-05", None, None], "zip": [10.0, None, 30.0]})
    assert_array_equal(columns.encode(new), [[1, 4], [NAN, NAN], [-1, NAN]])


def test_a_list_keeps_its_numbers_beside_text():
    assert Columns.learn([[1.5, "a"], [2, "b"]])[0].kinds == ["number", "category"]


def test_a_name_used_twice_is_refused():
    with pytest.raises(InputError, match="More than one column is called 'a'"):
        Columns.learn(pd.DataFrame([[1, 2]], columns=["a", "a"]))


def test_limits():
    with pytest.raises(InputError, match="20,001 columns; the limit"):
        Columns.learn(np.zeros((2, limits.MAX_COLUMNS + 1)))
    with pytest.raises(InputError, match="'id' has 50,001 categories"):
        Columns.learn(pd.DataFrame({"id": np.arange(limits.MAX_CATEGORIES + 1).astype(str)}))


@pytest.mark.parametrize("X", [pd.Series([1, "a"]), {"a", "b"}, np.arange(3), None])
def test_what_is_no_table_is_refused(X):
    with pytest.raises(InputError, match="must be a table of rows and columns"):
        Columns.learn(X)
