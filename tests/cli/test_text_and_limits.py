"""Free text and censored targets, through the command."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

WORDS = ["fine", "near", "old", "new", "shops", "view", "roof", "garden", "quiet", "road", "pool"]


@pytest.fixture
def adverts(houses):
    rng = np.random.default_rng(1)
    houses["advert"] = [" ".join(rng.choice(WORDS, 5, replace=False)) for _ in houses.index]
    houses["seller"] = [" ".join(rng.choice(WORDS, 3)).title() for _ in houses.index]
    houses["price"] += 80 * houses["advert"].str.contains("pool")
    houses[:150].to_csv("past.csv", index=False)
    houses[150:169].to_csv("new.csv", index=False)
    return houses[150:169].reset_index()


def test_text_is_found_and_named_and_saved(run, adverts):
    fitted = run("fit past.csv --target price -o m.surefoot")
    assert "Free text: advert\n" in fitted.err
    assert "identifiers: id, seller" in fitted.err
    found = run("predict new.csv --model m.surefoot --why --report r.html").table
    assert np.std(found["prediction"] - adverts["price"]) < 15
    assert found["why"][adverts["advert"].str.contains("pool")].str.contains("'pool'").all()
    assert run("update new.csv --model m.surefoot").status == 0


def test_options_override_the_choice(run, adverts):
    said = run("check new.csv --train past.csv --text seller --category advert").err
    assert "Free text: seller\n" in said
    assert "advert (" in said.split("Categories:")[1].splitlines()[0]


@pytest.mark.parametrize("saved_as", ["cells", "semicolons", "event"])
def test_each_way_to_write_a_limit_gives_one_answer(run, houses, saved_as):
    is_high = houses["price"] > 230
    table = houses.assign(price=houses["price"].astype(str).where(~is_high, ">230"))
    if saved_as == "event":
        table = houses.assign(price=houses["price"].clip(upper=230), sold=~is_high)
    elif saved_as == "semicolons":
        table["price"] = table["price"].str.replace(".", ",").str.replace(">", "≥ ")
    for name, rows in (("past.csv", table[:150]), ("new.csv", table[150:169])):
        rows.to_csv(name, index=False, sep=";" if saved_as == "semicolons" else ",")
    event = " --event sold" * (saved_as == "event")
    fitted = run(f"fit past.csv --target price -o m.surefoot{event}")
    assert f"{is_high[:150].sum()} targets of 150 had only a limit" in fitted.err
    found = run("predict new.csv --model m.surefoot --report r.html")
    np.testing.assert_allclose(found.table["prediction"], 2 * houses["area"][150:169], atol=8)
    assert "assumed tail" in Path("r.html").read_text("utf-8")
    assert "were censored" in run("audit new.csv --model m.surefoot").err
    assert "Took in 19 rows" in run("update new.csv --model m.surefoot").err


def test_an_event_that_is_not_yes_or_no_is_refused(run, houses):
    houses.assign(status=[1, 2] * 85).to_csv("past.csv", index=False)
    found = run("fit past.csv --target price --event status -o m.surefoot")
    assert found.status != 0
    assert "row 3, column 'status'" in found.err


def test_a_limit_in_a_predictor_is_read_and_the_summary_says_how(run, houses):
    table = houses.assign(area=houses["area"].astype(str).where(houses["area"] > 60, "<60"))
    table.assign(price=table["price"].where(table.index < 150)).to_csv("both.csv", index=False)
    found = run("predict both.csv --target price")
    assert "Numbers: area" in found.err
    assert "in 'area', a limit such as <20 is read as 1% beyond it" in found.err
    assert pd.Series.equals(
        found.table["area"].astype(str), table["area"][150:].reset_index(drop=True)
    )
