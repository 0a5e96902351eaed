"""Strings that are dates or limits, ordered categories, and new spellings of a category."""

import numpy as np
import pandas as pd
import pytest

import surefoot as sf
from surefoot.columns.encoding import Columns
from surefoot.columns.spellings import Spellings

LEVELS, JOBS = ["Junior", "Senior", "Lead", "Principal"], ["Data", "Software", "Sales", "Test"]
TITLES = [f"{a} {b} {c}" for a in LEVELS for b in JOBS for c in ("Engineer", "Manager")]
OTHERS = ["Australia", "Store 10", "Paris to Rome", "C developer", "North", "grade AA"]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Sr. Data Engineer", "Senior Data Engineer"),
        ("Jr Software Eng", "Junior Software Engineer"),
        ("LEAD  SALES-MANAGER", "Lead Sales Manager"),
        ("Principal Test Mgr", "Principal Test Manager"),
        ("Senior Sofware Enginer", "Senior Software Engineer"),
        *((own, None) for own in ("Austria", "Store 101", "C++ developer", "North East")),
        *((own, None) for own in ("grade AA-", "Pastry Chef", "", "Senior Pastry Chef")),
    ],
)
def test_stand_ins(label, expected):
    found = Spellings(TITLES + OTHERS).stand_in(label)
    assert (found and (TITLES + OTHERS)[found.code]) == expected


def test_a_stand_in_is_in_doubt_unless_only_its_case_differs():
    doubts = [Spellings(OTHERS).stand_in(own).doubt for own in ("paris to rome", "Rome to Paris")]
    assert doubts == [0, 1]


def test_a_new_spelling_gets_the_known_one_s_prediction_and_says_so():
    rng = np.random.default_rng(0)
    codes = rng.integers(len(TITLES), size=600)
    y = rng.normal(100, 30, len(TITLES))[codes] + rng.normal(0, 3, 600)
    model = sf.SurefootRegressor().fit(pd.DataFrame({"title": np.take(TITLES, codes)}), y)
    found = model.assess(
        pd.DataFrame({"title": ["Senior Data Engineer", "Sr. Data Engineer", "Vet"]})
    )
    assert found.prediction[1] == pytest.approx(found.prediction[0], abs=1)
    assert "is read as 'Senior Data Engineer'" in found.reason[1]
    assert "read as" not in found.reason[2]
    assert (found.upper - found.lower).is_monotonic_increasing


@pytest.mark.parametrize("pattern", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y"])
def test_dates_as_text_are_dates(pattern):
    days = pd.DataFrame({"day": pd.date_range("2021-01-01", periods=50).insert(3, pd.NaT)})
    spelt = days.assign(day=days["day"].dt.strftime(pattern))
    columns, rows = Columns.learn(spelt)
    np.testing.assert_array_equal(rows, Columns.learn(days)[1])
    np.testing.assert_array_equal(columns.encode(spelt[:2]), rows[:2])
    np.testing.assert_array_equal(columns.encode(days), rows)


def test_dates_in_doubt_are_refused_by_name():
    with pytest.raises(sf.InputError, match="'day' could have the day or the month first"):
        Columns.learn(pd.DataFrame({"day": ["01/02/2021", "01/03/2021", "01/04/2021"]}))
    with pytest.raises(sf.InputError, match="'day' holds 'soon'"):
        Columns.learn(pd.DataFrame({"day": ["2021-01-02"] * 20 + ["soon"]}))


def test_limits_in_a_predictor_keep_their_order():
    columns, rows = Columns.learn(pd.DataFrame({"dose": ["<20", "20", 25.5, ">= 30", None]}))
    np.testing.assert_allclose(rows[:, 0], [19.8, 20, 25.5, 30.3, np.nan])
    assert columns.limited == [0]
    assert Columns.learn(pd.DataFrame({"age": ["<20", "20-59", ">60"]}))[0].kinds == ["category"]


def test_an_ordered_category_keeps_its_order():
    rng = np.random.default_rng(0)
    codes = rng.choice([0, 1, 2, 3, 5, 6], 300)
    grades = pd.Categorical.from_codes(codes, [*"GFEDCBA"], ordered=True)
    model = sf.SurefootRegressor().fit(pd.DataFrame({"grade": grades}), rng.normal(10 * codes))
    found = model.assess(pd.DataFrame({"grade": ["C", "D", "Z"]}))
    assert found.prediction[:2].tolist() == pytest.approx([40, 30], abs=2)
    assert found.flagged.tolist() == [True, False, True]
    assert "nothing between 'D' and 'B'" in found.reason[0]
    assert found.upper[2] - found.lower[2] > 30
    assert model.suggest(n=1)["grade"].isin([*"GFEDCBA"]).all()
