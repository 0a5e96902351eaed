"""What-ifs, the search for settings, and the summary."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import surefoot as sf
from surefoot.cli import main
from surefoot.notes import NoteWarning
from surefoot.plots import WhatIfDisplay

ROW = {"hours": 5.0, "heat": 60, "catalyst": "B"}


def true_yield(X):
    return 50 + 4 * X["hours"] - (X["heat"] - 60) ** 2 / 50 + 5 * (X["catalyst"] == "B")


def runs(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"hours": rng.uniform(1, 9, n).round(1), "heat": 5 * rng.integers(6, 19, n)})
    X["catalyst"] = rng.choice(["A", "B"], n)
    noise = rng.normal(0, [2, 0.3], (n, 2))
    return X, pd.DataFrame({"yield": true_yield(X), "waste": X["heat"] / 10}) + noise


@pytest.fixture(scope="module")
def both():
    return sf.SurefootRegressor().fit(*runs(80, 0))


@pytest.fixture(scope="module")
def model(both):
    return both.for_target("yield")


def test_what_if_is_assess_along_a_column_and_runs_past_the_support(model):
    found = model.what_if(ROW, "hours")
    expected = model.assess([ROW | {"hours": own} for own in found["hours"]])
    pd.testing.assert_frame_equal(found.iloc[:, 1:], expected)
    assert found["flagged"].iloc[[0, -1]].all() and found["flagged"][15:45].mean() < 0.2
    assert np.polyfit(found["hours"][10:50], found["prediction"][10:50], 1)[0] == pytest.approx(
        4, 0.1
    )
    assert not (model.what_if(ROW, "heat")["heat"] % 5).any()
    assert sorted(model.what_if(pd.Series(ROW), "catalyst")["catalyst"]) == ["A", "B"]
    assert model.what_if(ROW, "heat", [40, 200])["flagged"].tolist() == [False, True]
    with pytest.raises(sf.InputError, match="one row"):
        model.what_if([ROW, ROW], "heat")


@pytest.mark.parametrize("column", ["hours", "catalyst"])
def test_its_plot_draws_that_table(model, column):
    plt.switch_backend("agg")
    display = WhatIfDisplay.from_row(model, ROW, column)
    np.testing.assert_allclose(display.intervals, model.what_if(ROW, column)[["lower", "upper"]])
    labels = [own.get_text() for own in display.ax_.get_legend().get_texts()]
    assert "this row" in labels and ("flagged" in labels) == (column == "hours")
    assert ("past the training range" in labels) == (column == "hours")
    assert WhatIfDisplay.from_row(model, pd.Series(ROW), column).own == display.own
    plt.close("all")


def test_the_cheapest_settings_are_supported_possible_and_safe(model):
    found = model.find_settings(at_least=72, minimise="hours")
    assert len(found) == 5 and found["hours"].is_monotonic_increasing
    assert (found["chance"] >= 0.95).all() and not model.assess(found)["flagged"].any()
    assert not (found["heat"] % 5).any() and np.allclose(found["hours"], found["hours"].round(1))
    assert norm.sf(72, true_yield(found), 2).mean() > 0.9
    assert found["hours"][0] < 6.3  # The true cheapest is 5.1.
    assert (found["chance"] < 1 - model.forecast(found).chance_below(72)).all()


def test_fixed_columns_several_targets_and_candidates(both):
    wish = {"at_least": {"yield": 65}, "at_most": {"waste": 5.5}, "fixed": {"catalyst": "A"}}
    found = both.find_settings(**wish, maximise="yield", n=3)
    assert (found["catalyst"] == "A").all() and (found["heat"] <= 50).all() and len(found)
    assert found["yield_prediction"].is_monotonic_decreasing
    candidates = runs(300, 1)[0].rename(lambda k: f"run {k}")
    found = both.find_settings(**wish, candidates=candidates, n=2)
    pd.testing.assert_frame_equal(found.iloc[:, :3], candidates.loc[found.index])
    assert (found["catalyst"] == "A").all() and found["chance"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("wish", "message"),
    [
        ({"at_least": 95}, "The best has"),
        ({"at_least": 0, "fixed": {"hours": 99}}, "supports none"),
    ],
)
def test_no_answer_is_said_and_points_to_suggest(model, wish, message):
    with pytest.warns(NoteWarning, match=f"{message}.*suggest"):
        found = model.find_settings(**wish)
    assert found.empty and [*found][-1] == "chance"


@pytest.mark.parametrize(
    ("wish", "message"),
    [
        ({}, "Give a specification"),
        ({"at_least": 5}, "Say which target"),
        ({"at_least": {"yield": 5}, "at_most": {"yield": 4}}, "more than at_most"),
        ({"at_least": {"yield": 5}, "minimise": "catalyst"}, "holds no numbers"),
        ({"at_least": {"yield": 5}, "fixed": {"cost": 1}}, "not among the columns"),
    ],
)
def test_a_wish_that_makes_no_sense_is_refused(both, wish, message):
    with pytest.raises(sf.InputError, match=message):
        both.find_settings(**wish)


def test_the_command(model, tmp_path, monkeypatch, capsys):
    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(f"find-settings --train runs.csv --target yield --ignore waste {line}".split())
        return stop.value.code, capsys.readouterr().err

    monkeypatch.chdir(tmp_path)
    pd.concat(runs(80, 0), axis=1).to_csv("runs.csv", index=False)
    assert (
        "Found 5 settings" in run("--at-least 72 --minimise Hours --fixed catalyst=b -o a.csv")[1]
    )
    expected = model.find_settings(at_least=72, minimise="hours", fixed={"catalyst": "B"})
    np.testing.assert_allclose(pd.read_csv("a.csv")["hours"][0], expected["hours"][0], atol=0.3)
    status, said = run("--at-least 95 -o b.csv")
    assert status == 0 and "surefoot suggest" in said and pd.read_csv("b.csv").empty
    assert run("runs.csv --at-least 72 -n 2 -o c.csv")[0] == 0
    assert (pd.read_csv("c.csv")["chance"] >= 0.95).sum() == 2


def test_the_summary(both):
    said = str(both.summary())
    for part in ("from 80 rows", "Categories: catalyst (2 values)", "most for waste: heat", "held"):
        assert part in said
    assert "below guessing" in said and "never negative" in said
    X, y = runs(40, 0)
    shown = sf.SurefootRegressor().fit(X.add_prefix("<b>"), y["yield"]).summary()._repr_html_()
    assert "&lt;b&gt;hours" in shown and "<b>" not in shown


def passes(seed, n=60):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.uniform(0, 10, n).round(1), "h": rng.uniform(1, 100, n).round()})
    return X, 1 * (rng.random(n) < 0.1 + 0.07 * X["x"])


@pytest.mark.parametrize("seed", [7, 16])
def test_a_pass_or_fail_stays_within_its_values_and_is_not_promised_on_luck(seed):
    model, new = sf.SurefootRegressor().fit(*passes(seed)), passes(100, 1000)[0]
    assert model.assess(new).iloc[:, :3].stack().between(0, 1).all()
    with pytest.warns(NoteWarning, match="The best has"):  # The true best is 0.8.
        assert model.find_settings(at_least=1).empty


def test_many_passes_are_promised():
    X = passes(0, 150)[0]
    found = sf.SurefootRegressor().fit(X, 1 * (X["x"] > 4)).find_settings(1, chance=0.9)
    assert len(found) and (found["x"] > 4).all()


def test_the_surest_setting_has_a_wide_margin(model):
    assert norm.sf(68, true_yield(model.find_settings(at_least=68, n=1)), 2) > 0.9999


def test_settings_are_for_the_last_date():
    X, y = runs(120, 0)
    X["day"] = pd.date_range("2024-01-01", periods=120)
    model = sf.SurefootRegressor(time_column="day").fit(X, y["yield"] - np.arange(120) / 10)
    found = model.find_settings(at_least=55, minimise="hours")
    assert len(found) and (found["day"] == X["day"].max()).all()


def test_a_limit_in_an_assumed_tail_and_an_unseen_category_are_refused():
    X, y = runs(80, 0)
    model = sf.SurefootRegressor().fit(X, y["yield"].clip(upper=72), censored=y["yield"] > 72)
    with pytest.raises(sf.InputError, match="nothing was observed beyond 72"):
        model.find_settings(at_least=75)
    pd.testing.assert_frame_equal(*(model.find_settings(at_most=own) for own in (72, 90)))
    with pytest.raises(sf.InputError, match="never 'Z'"):
        model.find_settings(at_least=60, fixed={"catalyst": "Z"})


def test_the_summary_keeps_the_fit_and_its_updates_apart():
    (X, y), (later, outcomes) = runs(60, 0), runs(100, 1)
    model, outcomes = sf.SurefootRegressor().fit(X, y["yield"]), outcomes["yield"] + 20
    before, error = str(model.summary()), np.sqrt(np.mean((model.predict(later) - outcomes) ** 2))
    after = str(model.update(later, outcomes).summary())
    assert re.search(r"\d+% below", before)[0] == re.search(r"updated, .*? (\d+% below)", after)[1]
    assert float(re.search(r"of that fit is (\d+\.?\d*)", after)[1]) == pytest.approx(error, 0.01)
