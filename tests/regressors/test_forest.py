import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeRegressor

from surefoot import ForestRegressor, InputError, TreeRegressor


def by_definition(new_leaves, leaves, sample_weight, trees_used=True, others=True):
    shared = (new_leaves[:, None] == leaves) * sample_weight[:, None] * others
    with np.errstate(invalid="ignore"):
        shares = np.where(trees_used, shared / shared.sum(axis=1, keepdims=True), 0).sum(axis=2)
        return shares / shares.sum(axis=1, keepdims=True)


def least_reaching(weights, y, levels):
    order = np.argsort(y)
    reached = np.cumsum(weights[:, order], axis=1)
    return np.column_stack([y[order][(reached >= t - 1e-12).argmax(axis=1)] for t in levels])


@pytest.mark.parametrize("weighted", [False, True])
def test_weights_agree_with_brute_force(mixed, weighted):
    X, y = mixed
    weight = np.random.default_rng(1).uniform(0.1, 3, 300) if weighted else np.ones(300)
    forest = ForestRegressor(40, min_samples_leaf=4).fit(X, y, weight if weighted else None)
    leaves, new = forest.apply(X), X[:40].assign(area=X["area"][:40] + 3.3, town="Rome")
    assert min(np.bincount(tree).min() for tree in leaves.T) == 4

    expected = by_definition(forest.apply(new), leaves, weight)
    assert_allclose(forest.weights(new).toarray(), expected, atol=1e-14)
    assert_array_equal(
        forest.predict_quantiles(new, [0.1, 0.9]), least_reaching(expected, y, [0.1, 0.9])
    )
    assert_allclose(forest.predict_cdf(new, [250])[:, 0], expected @ (y <= 250), atol=1e-14)

    unused, others = ~forest.in_bag()[:, None], 1 - np.eye(300)[:, :, None]
    assert unused.mean() == pytest.approx(np.exp(-1), abs=0.02)
    expected = by_definition(leaves, leaves, weight, unused, others)
    assert_allclose(forest.oob_weights().toarray(), expected, atol=1e-14)
    assert_allclose(forest.oob_predict(), expected @ y)
    assert_array_equal(forest.oob_predict_quantiles([0.3]), least_reaching(expected, y, [0.3]))


def test_long_leaves_of_tied_responses():
    rng = np.random.default_rng(2)
    X, y = rng.integers(0, 3, (3000, 2)), rng.poisson(0.7, 3000).astype(float)
    forest, levels = ForestRegressor(5, min_samples_leaf=5).fit(X, y), np.linspace(0.01, 0.99, 50)
    expected = by_definition(forest.apply(X[:20]), forest.apply(X), np.ones(3000))
    assert_array_equal(
        forest.predict_quantiles(X[:20], levels), least_reaching(expected, y, levels)
    )


@given(seed=st.integers(0, 999), leaf=st.integers(8, 30), gaps=st.booleans())
def test_a_tree_is_scikit_learns(seed, leaf, gaps):
    rng = np.random.default_rng(seed)
    X, weight = rng.lognormal(size=(600, 3)).astype(np.float32), rng.uniform(0.5, 2, 600)
    y = X[:, 0] + np.sin(3 * X[:, 1]) + rng.normal(size=600)
    # Before 1.8, scikit-learn's tree splits a column with missing values in another way.
    X[(rng.random(600) < 0.2) & gaps & (not sklearn.__version__.startswith("1.7")), 0] = np.nan
    ours = TreeRegressor(min_samples_leaf=leaf, max_depth=4).fit(X, y, weight)
    theirs = DecisionTreeRegressor(min_samples_leaf=leaf, max_depth=4).fit(X, y, weight)
    assert_allclose(ours.predict(X), theirs.predict(X))
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)


def test_one_split_divides_categories_in_any_order():
    X = pd.DataFrame({"letter": list("abcdef") * 20})
    y = X["letter"].isin(["a", "d", "e"]) * 10.0
    assert_array_equal(TreeRegressor(max_depth=1).fit(X, y).predict(X), y)


def test_a_column_of_names_does_not_crowd_out_the_signal():
    rng = np.random.default_rng(3)
    X = pd.DataFrame({"x": rng.normal(size=600), "name": rng.integers(0, 400, 600).astype(str)})
    forest = ForestRegressor().fit(X, X["x"] + rng.normal(size=600))
    assert forest.feature_importances_[0] > 0.8


def test_pooled_ranks_do_not_blur_a_long_tail():
    x = np.random.default_rng(4).lognormal(0, 2, (70_000, 1))
    forest = ForestRegressor(3, min_samples_leaf=5, bootstrap=False).fit(x, x[:, 0])
    top = np.sort(x, axis=0)[-200:-50]
    assert_allclose(forest.predict(top), top[:, 0], rtol=0.1)


def test_rows_of_zero_weight_are_not_there(mixed):
    X, y = mixed
    X, kept = X[["area", "slope"]], np.arange(300) % 3 > 0
    weighted = ForestRegressor(10).fit(X, y, kept * 1.0)
    assert_allclose(weighted.predict(X), ForestRegressor(10).fit(X[kept], y[kept]).predict(X))
    assert weighted.weights(X)[:, ~kept].nnz == 0


@pytest.mark.parametrize(("n", "replicates"), [(100, 60), (500, 20)])
def test_default_intervals_cover_where_noise_dominates(n, replicates):
    rng, seen = np.random.default_rng(5), []
    for _ in range(replicates):
        x, y = rng.random((1500, 1)), rng.normal(size=1500)
        lower, upper = ForestRegressor().fit(x[:n], y[:n]).predict_interval(x[n:], 0.9).T
        seen.append(np.mean((lower <= y[n:]) & (y[n:] <= upper)))
    assert np.mean(seen) > 0.88 - 2 * np.std(seen) / np.sqrt(replicates)


def test_out_of_bag_needs_a_bootstrap(mixed):
    with pytest.raises(InputError, match="bootstrap=True"):
        ForestRegressor(2, bootstrap=False).fit(*mixed).oob_predict()


@pytest.mark.parametrize("n", [701, 30_011])
def test_a_jump_is_cut_exactly_in_a_large_node(n):
    x = np.linspace(0, 1, n)[:, None]
    y = 10.0 * (x[:, 0] > 0.4321)
    assert_array_equal(ForestRegressor(3, bootstrap=False).fit(x, y).predict(x), y)


def test_an_undrawn_row_at_the_edge_of_a_gap_stays_on_its_own_side():
    x = np.append(np.linspace(0, 1, 300), np.linspace(3, 4, 300))[:, None]
    forest = ForestRegressor(50, min_samples_leaf=5).fit(x, 10.0 * (x[:, 0] > 2))
    assert_array_equal(forest.predict([[1], [1.9], [2.1], [3]]), [0, 0, 10, 10])
