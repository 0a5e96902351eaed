import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from surefoot import SurefootRegressor

MONTHS = pd.date_range("2021-01-01", periods=30, freq="MS")


@pytest.fixture
def sales(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"shop": np.repeat(["north", "south"], 30), "month": np.tile(MONTHS, 2)})
    noise = np.random.default_rng(0).normal(size=60)
    return table.assign(sales=(100 + 2 * np.arange(60) + noise).round(2))


def test_long_wide_and_split_times_give_the_librarys_forecast(run, sales):
    model = SurefootRegressor(time_column="month").fit(sales[["shop", "month"]], sales["sales"])
    expected = model.predict(model.future(2))
    sales.to_csv("long.csv", index=False)
    wide = sales.assign(month=sales["month"].dt.strftime("%YM%m"), indicator="Sales")
    wide.pivot(index=["shop", "indicator"], columns="month", values="sales").to_csv("wide.csv")
    split = sales.assign(year=sales["month"].dt.year, month=sales["month"].dt.strftime("%B"))
    split.to_csv("split.csv", index=False)
    for name in ("long", "wide", "split"):
        done = run(f"forecast {name}.csv --target sales --ahead 2")
        assert "by the month from 2021-01-01 to 2023-06-01" in done.err
        assert "2 series, one for each shop" in done.err
        assert "for repeating the last season" in done.err
        assert "Warning" not in done.err
        assert_allclose(done.table["prediction"], expected, rtol=0.003)
        assert done.table.filter(regex="month|period").iloc[1, -1] == "2023-08-01"


def test_it_says_what_it_went_without_or_takes_a_file_of_it(run, sales):
    offers = np.arange(60) % 5 == 1
    sales.assign(offer=1 * offers, sales=sales["sales"] + 50 * offers).to_csv("p.csv", index=False)
    done = run("forecast p.csv --target sales --ahead 1")
    assert "goes without offer" in done.err
    assert "offer" not in done.table
    pd.DataFrame({"shop": "north", "month": "2023-07-01", "offer": [0, 1]}).to_csv("f.csv")
    done = run("forecast p.csv --target sales --future f.csv")
    assert_allclose(done.table["prediction"], [160, 210], atol=8)


def test_absent_periods_are_named_and_filled_as_told(run, sales):
    days, sold = pd.date_range("2024-01-01", periods=90), np.where(np.arange(90) % 3 == 1, 0, 6)
    table = pd.DataFrame({"day": days, "sold": sold + (sold > 0) * (np.arange(90) % 2)})
    table[sold > 0].to_csv("p.csv", index=False)
    asked = run("forecast p.csv --target sold --ahead 6")
    assert asked.status
    assert "no row for 30 days: 2024-01-02, 2024-01-05" in asked.err
    for answer, mean in [("zero", 13 / 3), ("unknown", 6.5)]:
        done = run(f"forecast p.csv --target sold --ahead 6 --absent {answer}")
        assert done.table["prediction"].mean() == pytest.approx(mean, abs=0.5)


def test_totals_by_two_columns_have_a_column_for_each(run, sales):
    sales.assign(year=sales["month"].dt.year).to_csv("p.csv", index=False)
    run("forecast p.csv --target sales --ahead 8 --total-by shop,year --total -o o.csv")
    rows, totals = pd.read_csv("o.csv"), pd.read_csv("o-totals.csv")
    assert totals["shop"].tolist() == ["north", "north", "south", "south", "total"]
    assert totals["year"].tolist() == ["2023", "2024", "2023", "2024", "total"]
    sums = rows.groupby(["shop", "year"])["prediction"].sum()
    assert_allclose(totals["prediction"], [*sums, sums.sum()])


def test_losing_to_last_years_values_is_a_warning(run, sales):
    """Each year repeats the one before, but for one change of pattern."""
    patterns = np.random.default_rng(0).uniform(50, 150, (2, 12))
    months = pd.date_range("2010-01-01", periods=96, freq="MS")
    values = patterns.repeat(4, axis=0).ravel()
    pd.DataFrame({"month": months, "y": values}).to_csv("p.csv", index=False)
    done = run("forecast p.csv --target y --ahead 6")
    assert "Warning: In the backtest, repeating the last season did better" in done.err


def test_times_with_offsets_keep_their_local_hour(run, sales):
    times = pd.date_range("2024-03-10", "2024-04-01 12:00", freq="h", tz="Europe/Berlin")
    means = 20 + 60 * ((times.hour >= 8) & (times.hour < 17))
    table = pd.DataFrame(
        {"t": times, "y": means + np.random.default_rng(0).normal(size=len(times))}
    )
    table[:-13].to_csv("p.csv", index=False)
    table[-13:].to_csv("n.csv", index=False)
    table[-13:].assign(t=times[-13:].strftime("%Y-%m-%dT%H:00Z")).to_csv("utc.csv", index=False)
    run("fit p.csv --target y --time t -o m.surefoot")
    assert_allclose(run("predict n.csv --model m.surefoot").table["prediction"], means[-13:], 0.2)
    assert (
        "is in UTC, but training had local times" in run("predict utc.csv --model m.surefoot").err
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda table: table.drop(columns="month"), "no column that looks like a time"),
        (lambda table: table.drop(columns="shop"), "The rows are not series"),
        (lambda table: table.assign(month="2024-01-01"), "The rows are not series"),
    ],
)
def test_a_table_without_series_gets_one_message(run, sales, change, words):
    change(sales).to_csv("p.csv", index=False)
    done = run("forecast p.csv --target sales --ahead 2")
    assert done.status
    assert words in done.err
