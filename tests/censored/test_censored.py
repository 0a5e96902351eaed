"""Targets that are only limits, against the laws that they were drawn from."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import surefoot as sf
from surefoot.columns.responses import Responses
from surefoot.learners.censored_law import FAMILIES, CensoredLaw, Seen


def line(n, seed, shift=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.uniform(0, 10, n), "site": rng.choice(["a", "b"], n)})
    return X, 20 + shift + 2 * X["x"] + rng.normal(0, 3, n)


@pytest.fixture(scope="module")
def capped():
    X, y = line(600, 0)
    return sf.SurefootRegressor().fit(X, y.clip(upper=33), censored=y > 33)


def test_answers_are_about_the_true_value(capped):
    X, y = line(2000, 1)
    found, high = capped.assess(X), X["x"] > 7
    assert abs((found.prediction - y)[high].mean()) < 1.2 < 3 < (y - 33)[high].mean()
    assert 0.85 < y.between(found.lower, found.upper)[high].mean() < 0.99
    chances = capped.forecast(X).chance_above(33)
    assert np.abs(chances - stats.norm.sf(33, 20 + 2 * X["x"], 3)).mean() < 0.04
    total = capped.predict_total(X).iloc[0]
    assert total["lower"] < y.sum() < total["upper"]


def test_an_end_past_all_that_was_observed_says_so(capped):
    found = capped.assess(line(200, 1)[0])
    assert found.reason.str.contains("rests on an assumed tail").equals(found.upper > 33)
    assert found.reason.str.contains("the whole answer rests").equals(found.lower >= 33)
    assert 0 < (found.upper > 33).mean() < 1
    assert any("Nothing was observed above 33" in note for note in capped.notes_)
    assert capped.y_.max() == 33
    assert capped.comparables({"x": 9.9, "site": "a"}).iloc[:, 3].tolist() == [">33"] * 3


def test_a_detection_limit_in_cells_or_in_marks():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=1500)})
    y = np.exp(3 + X["x"] + rng.normal(0, 0.5, 1500))
    cells = y[:400].astype(str).where(y >= 20, "<20")
    model = sf.SurefootRegressor().fit(X[:400], cells)
    marked = sf.SurefootRegressor().fit(X[:400], y[:400].clip(20), censored=-1 * (y[:400] < 20))
    ends, low = model.predict_interval(X[400:]), X["x"][400:] < -0.5
    np.testing.assert_array_equal(ends, marked.predict_interval(X[400:]))
    assert 0.82 < sf.interval_coverage(y[400:][low], ends[low]) < 0.99
    assert 0 <= ends.min() < 3


def test_chances_of_survival_are_those_of_the_true_law():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"worn": rng.integers(2, size=1500), "noise": rng.normal(size=1500)})
    lives, ends = rng.exponential(10 - 6 * X["worn"]), rng.uniform(0, 12, 1500)
    model = sf.SurefootRegressor().fit(X, np.minimum(lives, ends), censored=lives > ends)
    times = np.array([1, 3, 6, 9])
    found = 1 - pd.DataFrame(model.forecast(X).cdf(times)).groupby(X["worn"]).mean()
    np.testing.assert_allclose(found, np.exp(-times / [[10], [4]]), atol=0.06)


def test_an_exact_relation_is_carried_past_the_cap():
    X = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (300, 2)), columns=["a", "b"])
    y = X["a"] + 2 * X["b"]
    model = sf.SurefootRegressor().fit(X, y.clip(upper=15), censored=y > 15)
    np.testing.assert_allclose(model.predict(X), y, atol=0.05)


def test_counts_stay_whole_and_several_targets_and_an_exposure_work():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(1, 4, 400), "years": rng.uniform(0.5, 3, 400)})
    y = pd.DataFrame({name: rng.poisson(X["x"] * X["years"]) for name in "ab"})
    marks = pd.DataFrame({"b": y["b"] >= 6, "a": False})
    model = sf.SurefootRegressor(exposure_column="years")
    found = model.fit(X, y.assign(b=y["b"].clip(upper=6)), censored=marks).assess(X)
    assert (found["b_upper"] % 1 == 0).all()
    assert found["b_prediction"].mean() == pytest.approx(y["b"].mean(), rel=0.1)
    assert not found["reason"].str.contains("a: the upper").any()


@pytest.mark.parametrize(("shift", "failed"), [(0, False), (5, True)])
def test_an_audit_takes_censored_outcomes(capped, shift, failed):
    X, y = line(500, 2, shift)
    found = capped.audit(X, y.clip(upper=33), censored=y > 33)
    assert found.overall["failed"] == failed
    assert f"{(y > 33).sum()} were censored" in found.summary()


@pytest.mark.parametrize("shift", [0, 4])
def test_an_update_follows_the_true_level(shift):
    X, y = line(300, 0)
    model = sf.SurefootRegressor().fit(X, y.clip(upper=33), censored=y > 33)
    X, y = line(300, 3, shift)
    for _ in range(2):
        model.update(X, y.clip(upper=33), censored=y > 33)
    assert len(model.labels_) == 600
    X, y = line(1000, 4, shift)
    assert abs(np.mean(model.predict(X) - y)) < 1.2


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ([1] * 30, "All the targets are censored"),
        ([0] * 29 + [2], "censored is 2 in row 30"),
        ([0, np.nan] * 15, "censored is nan in row 2"),
        (["no"] * 30, "censored is 'no' in row 1"),
        ([0, 1], "shape of y"),
    ],
)
def test_bad_marks_get_one_clear_message(marks, message):
    with pytest.raises(sf.InputError, match=message):
        sf.SurefootRegressor().fit(*line(30, 0), censored=marks)


def test_a_pile_on_the_largest_value_mentions_censoring():
    X, y = line(200, 0)
    assert any(
        "censored=" in note for note in sf.SurefootRegressor().fit(X, y.clip(upper=33)).notes_
    )


@pytest.mark.parametrize(
    ("family", "law"),
    [("normal", stats.norm), ("logistic", stats.logistic), ("extreme value", stats.gumbel_l)],
)
def test_each_family_finds_scipy_s_maximum_likelihood(family, law):
    z = law.rvs(0.3, 0.7, 400, random_state=0)
    marks = 1 * (z > 0.6) - 1 * (z < -0.8)
    z = z.clip(-0.8, 0.6)
    found = CensoredLaw.learn(family, np.zeros(400), Seen(z, marks, np.ones(400)))
    theirs = law.fit(stats.CensoredData(z[marks == 0], left=z[marks < 0], right=z[marks > 0]))
    np.testing.assert_allclose(np.ravel(found.placed(np.zeros(1))), theirs, atol=0.01)
    levels = np.array([0.1, 0.5, 0.99])
    np.testing.assert_allclose(FAMILIES[family][4](levels), law.ppf(levels))


@given(st.lists(st.tuples(st.floats(-1e9, 1e9), st.sampled_from([-1, 0, 1])), min_size=1))
def test_cells_are_read_back_as_their_values_and_marks(pairs):
    cells = [f"{['', '> ', '≤'][mark]}{value!r}" for value, mark in pairs]
    found = Responses.read(pd.Series(cells), len(cells))
    assert [*zip(found.values[:, 0], found.marks[:, 0], strict=True)] == pairs
