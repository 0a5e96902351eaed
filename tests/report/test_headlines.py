import numpy as np
import pandas as pd
import pytest

PREDICT = "predict new.csv --train past.csv --target price --method linear -o out.csv"


def changed(past, how):
    rng = np.random.default_rng(1)
    new = past[20:130:2].assign(area=past["area"] + 0.5)
    if how == "coverage":
        return past, new.assign(price=new["price"] + 100)
    new = new.drop(columns="price")
    if how == "shift":
        return past, new.assign(age=new["age"] * 12)
    if how == "leak":
        return past.assign(tax=past["price"] / 5), new.assign(tax=past["price"] / 5)
    return past.assign(price=rng.normal(size=len(past))), new


@pytest.mark.parametrize(
    ("how", "headline", "advice"),
    [
        ("coverage", "Only 0% of the 90% intervals of price held.", "surefoot update"),
        ("shift", "The new rows differ from the training rows.", "a unit"),
        ("leak", "tax may leak the target.", "--ignore"),
        ("guessing", "The model does little or no better than guessing.", "add columns"),
    ],
)
def test_bad_news_comes_first_on_the_page_and_the_terminal(opened, capsys, how, headline, advice):
    past, new = changed(pd.read_csv("past.csv", dtype={"id": str}), how)
    past.to_csv("past.csv", index=False)
    new.to_csv("new.csv", index=False)
    page = opened(PREDICT)
    assert page.inner_text("h1") == headline
    assert advice in page.inner_text(".point")
    assert "Trust" not in page.inner_text("#answer")
    assert capsys.readouterr().err.startswith(f"Warning: {headline}")


def test_dated_rows_are_drawn_against_time_totalled_and_audited(surefoot, opened):
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=150).repeat(12)
    table = pd.DataFrame({"day": days, "shop": np.tile(list("abcdefghijkl"), 150)})
    table["sales"] = 50 + rng.normal(size=len(days)) - 9 * (days == "2024-05-03")
    table[:1440].to_csv("past.csv", index=False)
    table[1440:].to_csv("new.csv", index=False)
    assert surefoot("fit past.csv --target sales --time day --method linear -o m.surefoot") == 0
    page = opened("predict new.csv --model m.surefoot --total-by day -o out.csv")
    assert {"sales over time", "Total sales by day"} <= {*page.locator("h2").all_text_contents()}
    page = opened("audit new.csv --model m.surefoot -o out.csv")
    assert page.inner_text("h1") == "The intervals of sales failed for day 2024-05-03."
    assert page.inner_text("figure h2") == "Coverage of sales by period"
    assert page.inner_text(".marked").split()[:3] == ["2024-05-03", "12", "0%"]
