from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import surefoot

FIT = "fit past.csv --target price --method linear -o m.surefoot"
PREDICT = "predict new.csv --model m.surefoot"


@pytest.fixture
def model(run):
    assert run(FIT).status == 0
    return surefoot.load("m.surefoot")


def test_each_answer_is_the_library_s(run, model, houses):
    new = houses[150:].reset_index(drop=True).assign(asking=lambda t: 2 * t["area"])
    new.assign(asking=new["asking"][1:]).to_csv("new.csv", index=False)
    outcome = run(f"{PREDICT} --above asking --why --comparables 2 --total-by town -o out.csv")
    table, X = pd.read_csv("out.csv", dtype={"comparable_1": str}), new[["area", "town"]]
    chances = model.forecast(X).chance_above(new["asking"])
    assert np.allclose(table["chance_above_asking"], [np.nan, *chances[1:]], equal_nan=True)
    assert np.allclose(table[["baseline", "from_area", "from_town"]], model.contributions(X))
    assert "area = 900 adds" in table["why"].iloc[-1]
    named = houses.set_index("id").loc[table["comparable_1"]]
    assert named["price"].tolist() == table["comparable_1_price"].tolist()
    assert np.abs(named["area"].to_numpy() - new["area"])[:-1].max() < 6
    assert np.allclose(pd.read_csv("out-totals.csv", index_col=0), model.predict_total(X, "town"))
    assert "Total price for town York" in outcome.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{PREDICT} --above asking", "asking"),
        (f"{PREDICT} --below town", "number"),
        (f"{PREDICT} --total-by region", "region"),
        ("predict none.csv --model m.surefoot --total", "no rows"),
        ("update other.csv --model m.surefoot", "area"),
        ("update blank.csv --model m.surefoot", "no row with a value of 'price'"),
        ("audit blank.csv --model m.surefoot", "no row with a value of 'price'"),
    ],
)
def test_one_clear_message_and_the_model_file_is_kept(run, model, houses, line, message):
    houses[:0].to_csv("none.csv", index=False)
    houses.rename(columns={"area": "size"}).to_csv("other.csv", index=False)
    houses.assign(price=np.nan).to_csv("blank.csv", index=False)
    before, outcome = Path("m.surefoot").read_bytes(), run(line)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
    assert Path("m.surefoot").read_bytes() == before


def test_an_audit_finds_a_rise_and_an_update_follows_it(run, model, houses):
    later = houses[:150].assign(id=[f"n{i}" for i in range(150)], area=lambda t: t["area"] + 0.01)
    later = later.assign(price=1.25 * later["price"])
    later[:100].to_csv("sold.csv", index=False)
    later[100:].to_csv("next.csv", index=False)
    outcome = run("audit next.csv --model m.surefoot")
    assert outcome.table["failed"][0]
    assert outcome.err.startswith("Warning: Only 0% of the 90% intervals of price held.")
    assert run("predict next.csv --model m.surefoot").err.startswith("Warning: Only 0%")
    assert "Took in 100 rows" in run("update sold.csv --model m.surefoot").err
    assert run("audit next.csv --model m.surefoot").table["coverage"][0] > 0.78
    assert "Took in 0 rows" in run("update sold.csv --model m.surefoot").err


@pytest.mark.parametrize("columns", [["order no", "shop", "sales"], ["shop", "sales"]])
def test_a_file_that_comes_again_counts_once(run, columns):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"order no": np.arange(500) + 1001, "shop": rng.choice(list("abc"), 500)})
    table["sales"] = rng.choice([5, 10, 20, 50], 500)
    files = {"old": table[:300], "a": table[300:400], "b": table[400:]}
    files["sorted"] = table[300:].sort_values("shop")
    for name, rows in files.items():
        rows[columns].to_csv(f"{name}.csv", index=False)
    assert run("fit old.csv --target sales -o m.surefoot").status == 0
    for name, n in [("a", 100), ("b", 100), ("a", 0), ("sorted", 0)]:
        said = run(f"update {name}.csv --model m.surefoot").err
        assert f"Took in {n} rows" in said
        assert ("No identifier" in said) == ("order no" not in columns)


def test_a_slip_is_named_once_by_its_row_in_the_file(run, houses):
    houses.loc[[7, 155], "price"] = -999
    houses[:150].drop(columns="id").to_csv("past.csv", index=False)
    houses[150:].drop(columns="id").to_csv("new.csv", index=False)
    said = " ".join(run("fit past.csv --target price -o m.surefoot").err.split())
    assert said.startswith("Warning: Left out 1 target")
    assert said.count("-999 in row 9. To keep such values, give --bounds") == 1
    said = " ".join(run("update new.csv --model m.surefoot").err.split())
    assert "-999 in row 7 of new.csv" in said


def test_a_failed_write_keeps_the_old_model(run, model, monkeypatch):
    def full(file, array, **_):
        file.write(array.tobytes()[:100])
        raise OSError(28, "No space left on device")

    before = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.setattr(np.lib.format, "write_array", full)
    outcome = run("update new.csv --model m.surefoot")
    assert outcome.status == 2
    assert "No space left" in outcome.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_several_targets_of_which_a_row_may_lack_some(run, houses):
    houses["rent"] = (houses["price"] / 20 + houses.index % 3).sample(frac=0.7, random_state=0)
    houses[:150].to_csv("past.csv", index=False)
    line = "predict new.csv --train past.csv --target price --target rent --method linear"
    each, joint = run(line).table, run(f"{line} --joint").table
    assert list(each)[4:8] == ["price_prediction", "price_lower", "price_upper", "rent_prediction"]
    assert np.abs(each["rent_prediction"] - each["area"] / 10 - 1)[:-1].max() < 0.5
    assert (joint["price_upper"] > each["price_upper"]).all()


def test_the_workbook_can_be_read_as_it_opens(run, houses):
    houses["id"], houses["town"] = "=" + houses["id"], "=" + houses["town"]
    houses[:150].to_csv("past.csv", index=False)
    houses[150:].assign(**dict.fromkeys("abcdefghij", 1)).to_csv("new.csv", index=False)
    line = "predict new.csv --train past.csv --target price --method linear"
    assert run(f"{line} --total-by town --comparables 2 -o out.xlsx").status == 0
    book, table = openpyxl.load_workbook("out.xlsx"), run(line).table
    assert book.sheetnames == ["Results", "Summary", "Totals", "Comparables"]
    sheet = book.active
    assert [cell.value for cell in sheet[1][:4]] == ["id", "prediction", "lower", "upper"]
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("B2", sheet.dimensions)
    assert sheet["B2"].value == pytest.approx(table["prediction"][0])
    assert sheet["B2"].number_format == "#,##0"
    assert [cell.fill.patternType == "solid" for cell in sheet["A"][1:]] == list(table["flagged"])
    assert book["Totals"]["A2"].value == "=Bath"
    assert book["Comparables"].max_row == 41
    assert all(cell.data_type != "f" for own in book for row in own.rows for cell in row)
