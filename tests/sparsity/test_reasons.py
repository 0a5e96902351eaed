import numpy as np
import pandas as pd
import pytest

from surefoot import SparsityTest


@pytest.mark.parametrize("statistic", ["adaptive", "mean_distance"])
@pytest.mark.parametrize(
    ("change", "kind", "reason"),
    [
        ({"rooms": 40}, "beyond range", "rooms = 40 is above the training range (1 to 6)"),
        ({"town": "Rome"}, "unseen category", "town = 'Rome' was never seen in training"),
        ({"area": np.nan}, "missing value", "area is missing, which it never was in training"),
        (
            {"sold": pd.Timestamp("1999-03-04")},
            "beyond range",
            "sold = 1999-03-04 is before the training range (2020-01-0",
        ),
    ],
)
def test_reasons_use_the_users_names_and_units(mixed, statistic, change, kind, reason):
    X, y = mixed
    row = SparsityTest(statistic).fit(X, y).explain(X[:1].assign(**change)).loc[7]
    assert (row["flagged"], row["kind"], row["columns"]) == (True, kind, list(change))
    assert row["reason"].startswith(reason)


def test_a_gap_in_one_column_names_its_ends():
    x = np.concatenate([np.linspace(0, 40, 200), np.linspace(60, 100, 200)])
    table = SparsityTest().fit(x[:, None]).explain([[45], [20.05]])
    assert table["reason"].tolist() == [
        "x0 = 45 is in a gap: training has nothing between 40 and 60",
        "",
    ]
    assert table["nearest_rows"][0] == [199, 198, 197]


def test_a_new_combination_of_common_values():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(800, 6))).add_prefix("n")
    X["fuel"], X["gears"] = (
        rng.choice(["petrol", "electric"], 800),
        rng.choice(["auto", "stick"], 800),
    )
    X.loc[X["fuel"] == "electric", "gears"] = "auto"
    table = SparsityTest().fit(X).explain(X[:20].assign(fuel="electric", gears="stick"))
    assert table["flagged"].all()
    assert set(table["reason"]) == {
        "fuel = 'electric' and gears = 'stick' never occur together in training"
    }


def test_an_unseen_category_is_no_alarm_where_that_is_common():
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"x": rng.normal(size=600), "zip": rng.zipf(1.5, 600).astype(str)})
    table = SparsityTest().fit(X[:300], X["x"][:300]).explain(X[300:].assign(zip="new"))
    assert table["reason"].str.contains("'new' was never seen in training .as for").all()
    assert table["flagged"].mean() < 0.3


def test_a_value_between_whole_numbers_or_off_by_rounding_is_ordinary():
    X = np.random.default_rng(2).integers(0, 20, (3000, 2))
    test = SparsityTest().fit(X[X[:, 0] != 12])
    assert (
        test.p_values([[4.4, 9], [19 + 1e-12, 3]]).tolist()
        == test.p_values([[4, 9], [19, 3]]).tolist()
    )
    assert test.explain([[12, 3], [19.5, 3]])["kind"].tolist() == ["gap", "beyond range"]
