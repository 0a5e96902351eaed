"""Copies, groups, segments, weights and exposure."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

from surefoot import InputError, KNNRegressor, LinearRegressor, SurefootRegressor


def chance(intervals, mean, sd):
    return np.mean(norm.cdf(intervals[:, 1], mean, sd) - norm.cdf(intervals[:, 0], mean, sd))


def within_error(seen, expected):
    return abs(np.mean(seen) - expected) < 3 * np.std(seen, ddof=1) / np.sqrt(len(seen))


def test_a_part_of_the_sweep_holds(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    from sweep import KINDS, one_case

    sizes = [20, 30, 39, 40, 50, 51, 59, 60, 61, 64, 70, 80, 90, 100, 120, 130]
    found = pd.DataFrame([one_case(n, *KINDS[i % 8])[0] for i, n in enumerate(sizes)])
    assert within_error(found["coverage"], 0.9)
    assert 0 < found["flagged"].mean() < 0.05 + 3 * found["flagged"].sem()
    assert found["flagged"].max() < 0.25


@pytest.mark.parametrize("times", [2, 3])
def test_a_pasted_table_gives_the_answers_of_the_table(times, mixed):
    X, y = mixed
    pasted = np.tile(np.arange(100), times)
    once, again = (SurefootRegressor().fit(X.iloc[k], y[k]) for k in (slice(100), pasted))
    pd.testing.assert_frame_equal(once.assess(X[100:]), again.assess(X[100:]))
    assert any(f"{100 * times - 100} repeats" in note for note in again.notes_)


def test_one_large_group_does_not_speak_for_the_others():
    rng, seen = np.random.default_rng(0), []
    groups = np.append(np.zeros(300, int), 1 + np.arange(40))
    for _ in range(20):
        X = rng.normal(size=(540, 2))
        y = X[:340, 0] + rng.normal(0, 2, 41)[groups] + rng.normal(size=340)
        table = SurefootRegressor(LinearRegressor()).fit(X[:340], y, groups).assess(X[340:])
        intervals = table[["lower", "upper"]].to_numpy()
        seen.append([chance(intervals, X[340:, 0], np.sqrt(5)), table["flagged"].mean()])
    assert within_error(np.array(seen)[:, 0], 0.9)
    assert np.mean(seen, axis=0)[1] < 0.07


@pytest.mark.parametrize("odd", ["site", "missing"])
def test_a_small_noisy_segment_is_covered(odd):
    rng, seen = np.random.default_rng(1), []
    for _ in range(10):
        X = pd.DataFrame({"a": rng.normal(size=1300), "b": rng.normal(size=1300)})
        inside, mean = (rng.random(1300) < 0.07) | (X.index >= 1000), 3 * X["a"] + X["b"]
        sd = np.where(inside & (odd == "site"), 4, 1)
        if odd == "site":
            X["site"] = np.where(inside, "z", rng.choice(list("pqr"), 1300))
        else:
            X["a"] = X["a"].mask(inside)
        y = mean + sd * rng.normal(size=1300)
        model = SurefootRegressor(LinearRegressor()).fit(X[:1000], y[:1000])
        seen.append(chance(model.predict_interval(X[1000:]), mean[1000:], sd[1000:]))
    assert within_error(seen, 0.9)


def test_a_segment_that_the_model_gets_wrong_is_covered():
    rng = np.random.default_rng(2)
    X = pd.DataFrame({"x": rng.normal(size=4000), "shop": rng.choice(list("abcde"), 4000)})
    mean = X["x"] + 2 * (X["shop"] == "a")
    model = SurefootRegressor(LinearRegressor("x")).fit(X, mean + rng.normal(size=4000))
    for _, rows in X.groupby("shop"):
        intervals = model.predict_interval(rows)
        assert chance(intervals, mean[rows.index], 1) == pytest.approx(0.9, abs=0.035)
        assert np.ptp(intervals, axis=1).mean() < 1.25 * 2 * 1.645


def test_a_pair_that_never_met_is_flagged_and_widened():
    rng = np.random.default_rng(3)
    X = pd.DataFrame({"a": rng.choice(list("pq"), 600), "b": rng.choice(list("rs"), 600)})
    new = (X["a"] == "q") & (X["b"] == "s")
    y = 2 * (X["a"] == "q") + 2 * (X["b"] == "s") + rng.normal(size=600)
    table = SurefootRegressor().fit(X[~new], y[~new]).assess(X)
    widths = table["upper"] - table["lower"]
    assert table["flagged"].equals(new)
    assert widths[new].min() > 1.15 * widths[~new].mean()


def test_weights_decide_the_mean_and_the_coverage():
    rng = np.random.default_rng(4)
    x, heavy = rng.random((1200, 1)), np.arange(1200) % 2 == 0
    y = np.where(heavy, rng.normal(10, 1, 1200), rng.normal(0, 1, 1200))
    model = SurefootRegressor().fit(x, y, sample_weight=np.where(heavy, 99, 1))
    assert model.predict(x).mean() == pytest.approx(9.9, abs=3 / np.sqrt(600))
    intervals = model.predict_interval(x)
    seen = 0.99 * chance(intervals, 10, 1) + 0.01 * chance(intervals, 0, 1)
    assert seen == pytest.approx(0.9, abs=3 * np.sqrt(0.09 / 600))


def test_a_row_without_weight_is_as_good_as_absent():
    rng = np.random.default_rng(5)
    X, y, kept = rng.normal(size=(90, 2)), rng.normal(size=90), np.arange(90) % 3 > 0
    X[~kept], y[~kept] = X[~kept] + 50, -1e6
    weighted = SurefootRegressor().fit(X, y, sample_weight=7 * kept)
    plain = SurefootRegressor().fit(X[kept], y[kept])
    pd.testing.assert_frame_equal(weighted.assess(X), plain.assess(X))
    assert_array_equal(weighted.left_out_rows_, np.flatnonzero(kept))
    assert kept[weighted.explain(X)["nearest_rows"].sum()].all()


@pytest.mark.parametrize("estimator", [None, KNNRegressor(100)])
def test_exposure_sets_the_mean_and_the_spread(estimator):
    rng = np.random.default_rng(6)
    X = pd.DataFrame({"x": rng.random(1000), "years": np.exp(rng.uniform(-1, 3, 1000))})
    y = rng.poisson(X["years"] * (5 + X["x"]))
    model = SurefootRegressor(estimator, exposure_column="years").fit(X, y)
    table = model.assess(pd.DataFrame({"x": 0.5, "years": [0, 1, 16, 1000]}))
    assert table["prediction"][1] == pytest.approx(5.5, rel=0.06)
    assert_allclose(table["prediction"], table["prediction"][1] * np.array([0, 1, 16, 1000]))
    widths = table["upper"] - table["lower"]
    assert widths[:3].tolist() == pytest.approx(3.29 * np.sqrt([0, 5.5, 88]), rel=0.25)
    assert widths[3] < 0.3 * 5500
    assert table["lower"][3] < 5500 < table["upper"][3]
    assert not table["flagged"].any()


@pytest.mark.parametrize(("wrong", "word"), [(-1, "-1"), (np.nan, "missing"), (None, "missing")])
def test_a_wrong_weight_or_exposure_is_named_by_its_row(wrong, word):
    X = pd.DataFrame({"x": np.arange(30.0), "years": 2.0})
    values, model = [1, 1, wrong, *[1] * 27], SurefootRegressor(LinearRegressor())
    with pytest.raises(InputError, match=f"weight is {word} in row 3"):
        model.fit(X, X["x"], sample_weight=values)
    model.set_params(exposure_column="years")
    for use in (lambda X: model.fit(X, X["x"]), model.fit(X, X["x"]).predict):
        with pytest.raises(InputError, match=f"exposure 'years' is {word} in row 3"):
            use(X.assign(years=values))
    with pytest.raises(InputError, match=r"target is 1 in row 2 .* exposure of 0"):
        model.fit(X.assign(years=0), X["x"])
