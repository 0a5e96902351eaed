import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from surefoot import LinearRegressor, SurefootRegressor, save
from surefoot.cli.methods import METHODS
from surefoot.cli.options import parse_share

PREDICT = "predict new.csv --train past.csv --target price"
RESULTS = ["prediction", "lower", "upper", "p_value", "flagged", "reason"]


def test_the_command_gives_the_library_s_answer(run, houses):
    outcome = run(PREDICT + " --coverage 80%")
    table, new = outcome.table, houses[150:].reset_index(drop=True)
    model = SurefootRegressor(random_state=0).fit(
        houses[["area", "town"]][:150], houses.price[:150]
    )
    expected = model.assess(new[["area", "town"]], coverage=0.8)
    assert list(table) == [*houses, *RESULTS]
    assert table[list(houses)].equals(new)
    assert table[RESULTS[:5]].equals(expected[RESULTS[:5]])
    assert "area = 900" in table["reason"].iloc[-1]

    assert "Trained on 150 rows" in outcome.err
    assert "Not used, identifiers: id" in outcome.err
    assert f"Flagged {table.flagged.sum()} of 20 new rows" in outcome.err
    covered = table.price.between(table.lower, table.upper)
    for which, rows in {"unflagged": ~table.flagged, "flagged": table.flagged}.items():
        assert f"in {covered[rows].sum()} of {rows.sum()} {which} row" in outcome.err


@pytest.mark.parametrize("method", METHODS)
def test_each_method_finds_the_trend(run, method):
    ordinary = run(f"{PREDICT} --method {method}").table[:-1]
    assert np.abs(ordinary.prediction - 2 * ordinary.area).mean() < 8


def test_one_sheet_and_two_sheets_agree_with_two_files(run, houses):
    expected = run(f"{PREDICT} --method tree").table[["id", *RESULTS]]
    houses.assign(price=houses.price[:150]).to_csv("all.csv", index=False)
    with pd.ExcelWriter("book.xlsx") as book:
        houses[:150].to_excel(book, sheet_name="past", index=False)
        houses[150:].to_excel(book, sheet_name="new", index=False)
    for files in ("all.csv", "book.xlsx --sheet new --train-sheet past"):
        assert (
            run(f"predict {files} --target price --method tree")
            .table[["id", *RESULTS]]
            .equals(expected)
        )


def test_standard_input_to_a_file(run, monkeypatch):
    expected = run(f"{PREDICT} --method tree").out
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("new.csv").read_bytes())))
    assert run("predict - --train past.csv --target price --method tree -o out.csv").out == ""
    assert Path("out.csv").read_text() == expected


def test_rows_without_a_target_are_counted(run, houses):
    houses[:150].assign(price=houses.price[3:]).to_csv("past.csv", index=False)
    assert "Left out 3 training rows without a target" in run(PREDICT).err


def test_a_new_category_and_a_new_gap_are_predicted_and_flagged(run):
    Path("new.csv").write_text("area,town\n100,Hull\nn/a,York\n")
    table = run(PREDICT).table
    assert table.prediction.between(100, 300).all()
    assert table.flagged.all()
    assert "Hull" in table.reason[0]
    assert "area" in table.reason[1]


def test_a_terminal_gets_a_table(run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "140")
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    Path("new.csv").write_text("id,area,town\n[b]\x1b[2J,900,York\n" + "a,99,York\n" * 20)
    outcome = run(PREDICT)
    assert outcome.status == 0, outcome.err
    header, row = outcome.out.splitlines()[:2]
    assert header.split() == ["id", "area", "town", *RESULTS]
    assert row.split()[:4] == ["[b]", "[2J", "900", "York"]


@pytest.mark.parametrize(("text", "share"), [("0.9", 0.9), ("90", 0.9), ("99.9%", 0.999)])
def test_spellings_of_coverage(text, share):
    assert parse_share(text, "--coverage", 90) == share


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (PREDICT + "s", "no column 'prices'. Did you mean 'price'?"),
        (PREDICT + " --target town", "The target must hold numbers"),
        (PREDICT + " --coverage 150", "--coverage must be"),
        (PREDICT + " --coverage 1", "--coverage must be"),
        (PREDICT + " --coverage nan", "--coverage must be"),
        (PREDICT + " --coverage 99.99", "rows"),
        (PREDICT + " --alpha 0", "--alpha must be"),
        (PREDICT + " --ignore area,town", "no column to use as a predictor"),
        (PREDICT + " --ignore garden", "no column 'garden'"),
        (PREDICT + " --time town", "is not a date"),
        (PREDICT + " --train gone.csv", "Cannot read gone.csv"),
        (PREDICT + " --sheet one", "not a workbook"),
        (PREDICT + " -o past.csv", "also an input"),
        ("predict past.csv --target price", "no row with a blank 'price'"),
        ("predict - --train - --target price", "not both"),
    ],
)
def test_a_mistake_gets_one_message_and_no_output(run, line, message):
    outcome = run(line if " -o " in line else line + " -o out.csv")
    assert outcome.status == 2
    [error] = [line for line in outcome.err.splitlines() if not line.startswith("Compiling")]
    assert message in error
    assert sorted(path.name for path in Path().iterdir()) == ["new.csv", "past.csv"]


@pytest.mark.parametrize(
    "sold", [np.datetime64("2024-01-01") + np.arange(170), (2000 + np.arange(170) / 12).round(3)]
)
def test_later_dates_are_used_as_the_time(run, houses, sold):
    dated = houses.assign(sold=sold)
    dated[:150].to_csv("past.csv", index=False)
    dated[150:].to_csv("new.csv", index=False)
    line = "predict new.csv --train past.csv --target price --method tree"
    unasked, timed = run(line), run(line + " --time sold")
    assert "it is used as the time, as with --time 'sold'" in unasked.err
    assert "--time" not in timed.err
    assert unasked.out == timed.out
    assert timed.table.flagged.mean() < 0.3


def test_dates_that_are_not_all_later_only_suggest_the_time_option(run, houses):
    dated = houses.assign(sold=np.datetime64("2024-01-01") + np.arange(170))
    dated[:150].to_csv("past.csv", index=False)
    dated[149:].to_csv("new.csv", index=False)
    plain = run("predict new.csv --train past.csv --target price --method tree")
    assert "give --time 'sold'" in plain.err
    assert "--allow-negative lifts that" in plain.err
    assert plain.table.flagged[14:].all()


def test_new_rows_are_read_in_the_training_files_encoding(run, houses):
    houses = houses.replace({"York": "Омск", "Bath": "Тула"})
    houses[:150].to_csv("past.csv", index=False, encoding="cp1251")
    houses[150:152].to_csv("new.csv", index=False, encoding="cp1251")
    run("fit past.csv --target price --method linear --encoding cp1251 -o m.surefoot")
    table = run("predict new.csv --model m.surefoot").table
    assert table["town"].tolist() == houses["town"][150:152].tolist()
    assert table["reason"].isna().all()


def test_a_time_of_day_is_a_quantity_as_in_the_library(run, houses):
    minutes = (houses["area"][:150] * 6).round()
    X = pd.DataFrame({"at": pd.to_timedelta(minutes, "min")})
    model = SurefootRegressor(LinearRegressor()).fit(X, houses["price"][:150])
    save(model, "m.surefoot")
    at = [f"{own // 60:.0f}:{own % 60:02.0f}" for own in minutes]
    houses[["price"]][:150].assign(at=at).to_csv("past.csv", index=False)
    pd.DataFrame({"at": ["10:01", "11:45 PM"]}).to_csv("new.csv", index=False)
    expected = model.predict(pd.DataFrame({"at": pd.to_timedelta(["10:01:00", "23:45:00"])}))
    for source in ("--model m.surefoot", "--train past.csv --target price --method linear"):
        table = run(f"predict new.csv {source}").table
        assert table["prediction"].tolist() == pytest.approx(expected)
        assert table["reason"][1].startswith("at = 23:45:00 is above the training range (5:")
