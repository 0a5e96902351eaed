from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from surefoot import SparsityTest
from surefoot.sparsity.balls import Balls
from surefoot.sparsity.reference import Reference
from surefoot.sparsity.single import Line


def test_the_thesiss_test_agrees_with_r(r_values):
    reference = r_values("knn.json")
    for case in reference["cases"]:
        data = reference["data"][case["data"]]
        test = SparsityTest("mean_distance", n_neighbors=case["k"], scale=False).fit(data["X"])
        assert_allclose(test.p_values(data["X_new"]), (1 + 300 * np.array(case["p_value"])) / 301)


@pytest.mark.parametrize("statistic", ["adaptive", "mean_distance"])
@pytest.mark.parametrize("grouped", [False, True])
def test_ordinary_rows_are_flagged_at_the_stated_rate(statistic, grouped):
    rng, rates = np.random.default_rng(0), []
    for _ in range(60):
        Z = rng.normal(size=(600, 4))
        Z = np.repeat(Z[:200], 3, axis=0) + Z / 100 if grouped else Z
        X = pd.DataFrame({"a": Z[:, 0], "b": np.exp(Z[:, 1]), "c": Z[:, 2].round().astype(str)})
        X["d"] = np.where(Z[:, 3] > 1, np.nan, Z[:, 3])
        groups = np.arange(300) // 3 if grouped else None
        test = SparsityTest(statistic).fit(X[:300], Z[:300, 0] + Z[:300, 3], groups)
        rates.append(np.mean(test.p_values(X[300:]) < 0.05))
    assert np.mean(rates) == pytest.approx(0.05, abs=3.5 * np.std(rates) / np.sqrt(60))


@given(seed=st.integers(0, 999))
def test_a_left_out_group_is_treated_as_new_rows_are(seed):
    rng = np.random.default_rng(seed)
    rows, groups = rng.normal(size=(120, 2)).round(1), rng.integers(0, 4, 120)
    own, new = groups == 0, np.full((groups == 0).sum(), -1)
    with_all, without = (Line.learn(0, rows[k, 0], groups[k], 20) for k in (slice(None), ~own))
    assert_allclose(with_all.around(rows[own], groups[own])[:4], without.around(rows[own], new)[:4])
    jittered = rows + rng.normal(0, 1e-3, rows.shape)  # no ties at the 60th neighbour
    whole = Reference(jittered, np.zeros(2, int), groups, np.arange(120), [], None, 120)
    balls = Balls.learn(whole, np.arange(2), False)
    both = [balls, replace(balls, reference=replace(whole, used=np.flatnonzero(~own)))]
    expected = both[1].statistic(jittered[own], new)
    assert_allclose(both[0].statistic(jittered[own], groups[own]), expected, atol=1e-4)


@settings(max_examples=10)
@given(seed=st.integers(0, 999), factor=st.sampled_from([1e-6, 0.3048, 1e7]))
def test_units_and_threads_change_nothing(seed, factor):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=400).round(1), rng.random(400), rng.integers(0, 5, 400)])
    y, other = X[:, 0] + rng.normal(size=400), X * [factor, 1, factor] + [32 * factor, 0, 0]
    expected = SparsityTest().fit(X[:300], y[:300]).p_values(X[300:])
    assert_array_equal(
        SparsityTest(n_jobs=2).fit(other[:300], y[:300]).p_values(other[300:]), expected
    )


def test_a_row_just_inside_a_hole_is_found_among_irrelevant_columns():
    rng = np.random.default_rng(1)
    X = rng.random((1000, 12))
    X = X[np.hypot(X[:, 0] - 0.5, X[:, 1] - 0.5) > 0.1]
    new = np.column_stack([[0.42, 0.5, 0.25], [0.5] * 3, np.full((3, 10), 0.5)])
    flags = SparsityTest().fit(X, X[:, 0] + X[:, 1] + rng.normal(0, 0.1, len(X))).explain(new)
    assert flags["flagged"].tolist() == [True, True, False]
    assert flags["columns"].tolist() == [["x0", "x1"], ["x0", "x1"], []]


def test_a_table_entered_twice_does_not_flag_every_new_row():
    X = np.random.default_rng(2).normal(size=(2500, 3))
    flagged = SparsityTest().fit(np.vstack([X[:500]] * 2)).p_values(X[500:]) < 0.05
    assert flagged.mean() == pytest.approx(0.05, abs=3.5 * np.sqrt(0.05 * (1 / 500 + 1 / 2000)))


def test_too_few_rows_to_flag_are_said_so():
    X = np.arange(20.0)[:, None]
    with pytest.warns(UserWarning, match="No row can be flagged.*at least 20"):
        test = SparsityTest().fit(X[:19])
    assert "too few training rows" in test.explain([[99]])["reason"][0]
    assert SparsityTest().fit(X).explain([[99]])["flagged"][0]


@pytest.mark.parametrize("table", ["plain", "twice", "eight groups", "sixty complete"])
def test_small_tables_of_every_size_flag_about_one_row_in_twenty(table):
    rng, seen = np.random.default_rng(0), []
    for n in range(30, 91, 2):
        X, groups = rng.normal(size=(n, 2)), None
        if table == "twice":
            X = np.vstack([X, X])
        elif table == "eight groups":
            groups = np.arange(n) % 8
        elif table == "sixty complete":
            X = np.vstack([X, np.column_stack([rng.normal(size=140), np.full(140, np.nan)])])
        test = SparsityTest().fit(X, groups=groups)
        seen.append(np.mean(test.p_values(rng.normal(size=(200, 2))) < 0.05))
    assert 0.02 < np.mean(seen) < 0.06 + 3 * np.std(seen) / np.sqrt(len(seen))
    assert max(seen) < 0.3
