from pathlib import Path

import pandas as pd
import pytest

import surefoot


def test_a_saved_model_answers_as_a_fresh_fit_does(run):
    fitted = run("fit past.csv --target price --method knn -o m.surefoot")
    assert "holds its training data" in fitted.err
    fresh = run("predict new.csv --train past.csv --target price --method knn")
    checked = run("check new.csv --train past.csv --target price")
    Path("past.csv").unlink()
    saved = run("predict new.csv --model m.surefoot")
    assert (saved.status, saved.out) == (0, fresh.out)
    assert "intervals cover the target" in saved.err
    assert run("check new.csv --model m.surefoot").out == checked.out
    assert "No holes" in run("check --model m.surefoot --report holes.html").err
    assert run("predict new.csv --model m.surefoot --alpha 50%").table.flagged.sum() > 5
    strict = run("predict new.csv --model m.surefoot --alpha 0.001").err
    assert "No row can be flagged" in strict
    assert "20 new rows went untested" in strict
    assert (
        "one of the model's predictors"
        in run("predict new.csv --model m.surefoot --target area").err
    )


def test_models_pass_between_python_and_the_command(run, houses):
    X = houses[["area"]].assign(big=houses.area > 100, grade=["a", "A"] * 85)
    model = surefoot.SurefootRegressor(surefoot.TreeRegressor()).fit(X, houses.price)
    surefoot.save(model, "python.surefoot")
    spelt = X.assign(big=X.big.map({True: "TRUE", False: "FALSE"}))
    spelt.to_csv("x.csv", index=False)
    table = run("predict x.csv --model python.surefoot").table
    pd.testing.assert_frame_equal(
        table[["upper", "p_value"]], model.assess(X)[["upper", "p_value"]]
    )

    spelt.assign(price=houses.price).to_csv("x.csv", index=False)
    assert "cover the target" in run("predict x.csv --model python.surefoot --target price").err

    spelt.drop(columns="grade").assign(price=houses.price).to_csv("x.csv", index=False)
    assert run("fit x.csv --target price --method tree -o command.surefoot").status == 0
    assert not surefoot.load("command.surefoot").assess(X).reason.str.contains("never seen").any()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict new.csv --model past.csv", "past.csv is not a Surefoot model file"),
        ("predict new.csv --model none", "Cannot read none"),
        ("predict new.csv --model m --ignore town", "--ignore cannot go with --model"),
        ("predict new.csv --train past.csv", "Give --target"),
        ("check new.csv", "Give --train"),
        ("fit past.csv --target price -o past.csv", "also an input"),
        ("fit past.csv --target price -o -", "written to a file"),
    ],
)
def test_mistakes(run, line, message):
    outcome = run(line)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_the_verdict_and_the_report_allow_for_a_far_time(run, houses):
    dated = houses.assign(day=pd.date_range("2020", periods=170))
    dated[:150].to_csv("past.csv", index=False)
    dated[150:].assign(day="9999-12-31").to_csv("new.csv", index=False)
    run("fit past.csv --target price --time day --method linear -o m.surefoot")
    assert "20 flagged, against about 1 expected" in run("check new.csv --model m.surefoot").err
    assert run("check new.csv --train past.csv --report far.html").table.flagged.all()


@pytest.mark.filterwarnings("error")
def test_too_few_rows_to_flag_is_said_once(run, houses):
    houses[:10].to_csv("past.csv", index=False)
    outcome = run("check new.csv --train past.csv --ignore id")
    assert (outcome.status, outcome.err.count("No row can be flagged")) == (0, 1)
