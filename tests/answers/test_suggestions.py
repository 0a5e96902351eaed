from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from surefoot import InputError, KNNRegressor, SurefootRegressor
from surefoot.answers.suggestions import choose

pytestmark = pytest.mark.filterwarnings("ignore:No row can be flagged")


@given(seed=st.integers(0, 999), m=st.integers(3, 12))
def test_each_choice_removes_the_most_variance(seed, m):
    rng = np.random.default_rng(seed)
    root, weights = rng.normal(size=(m, m)), rng.uniform(1, 2, m)
    prior = root @ root.T

    def left(rows):
        solved = np.linalg.solve(prior[np.ix_(rows, rows)] + 0.5 * np.eye(len(rows)), prior[rows])
        return weights @ np.diag(prior - prior[:, rows] @ solved) / (weights @ np.diag(prior))

    chosen, gains = choose(prior, 0.5, weights, 3)
    for k in range(3):
        tried = {i: left([*chosen[:k], i]) for i in range(m) if i not in chosen[:k]}
        assert chosen[k] == min(tried, key=tried.get)
        assert tried[chosen[k]] == pytest.approx(1 - gains[: k + 1].sum(), abs=1e-7)


@pytest.mark.parametrize("n", [15, 60, 500])
def test_a_batch_goes_where_nothing_was_measured_and_spreads_out(n):
    rng = np.random.default_rng(n)
    X = rng.random((n, 2)) * [0.5, 1]
    model = SurefootRegressor().fit(X, np.sin(7 * X).sum(axis=1) + rng.normal(0, 0.01, n))
    candidates = pd.DataFrame(rng.random((2500, 2)), index=[f"site {i}" for i in range(2500)])
    table = model.suggest(candidates, 4)
    assert_allclose(table[["x0", "x1"]], candidates.loc[table.index])
    assert (table["x0"] > 0.5).all()
    assert pdist(table[["x0", "x1"]]).min() > 0.05
    assert np.ptp(table["x1"]) > 0.4
    assert table["reason"].str.contains("above the training range").all() == (n > 20)


def test_proposals_keep_to_the_values_that_columns_can_take(mixed):
    X, y = mixed
    X = X.assign(cylinders=np.resize([4, 6, 8], 300), mass=(X["area"] % 7).round(1))
    table = SurefootRegressor(KNNRegressor()).fit(X, y).suggest(n=20)
    assert list(table) == [*X, "gain", "reason"]
    assert table.notna().all(axis=None)
    for name in ("rooms", "town", "garden", "cylinders"):
        assert set(table[name]) <= set(X[name])
    for name in ("area", "sold", "mass", "slope"):
        assert table[name].between(X[name].min(), X[name].max()).all()
    assert table["mass"].equals(table["mass"].round(1))
    assert table["sold"].equals(table["sold"].dt.normalize())


def test_proposals_for_a_mixture_still_add_up():
    X = np.random.default_rng(0).dirichlet([2, 2, 2], 30)
    table = SurefootRegressor().fit(X, np.sin(5 * X[:, 0]) * X[:, 1]).suggest()
    assert_allclose(table[["x0", "x1", "x2"]].sum(axis=1), 1, atol=0.005)


def test_a_two_level_design_is_sent_to_its_inside():
    X = np.array(list(product([-1.0, 1.0], repeat=3)) * 2)
    y = X @ [3, 2, 4] + np.random.default_rng(0).normal(0, 0.3, 16)
    [first] = SurefootRegressor().fit(X, y).suggest(n=1).iloc[:, :3].to_numpy()
    assert np.count_nonzero(first == 0) >= 2


def test_mistakes_are_named(mixed):
    X, y = mixed
    model = SurefootRegressor(KNNRegressor()).fit(X, y)
    assert len(model.suggest(X[:2], 5)) == 2
    for arguments, message in [
        ((X[:0],), "no candidate"),
        ((X, 0), "n must"),
        ((X, 501), "At most"),
    ]:
        with pytest.raises(InputError, match=message):
            model.suggest(*arguments)
