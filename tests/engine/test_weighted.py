import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from surefoot.engine.forest import Forest
from surefoot.engine.leaf_weights import leaf_weights
from surefoot.engine.weighted import Weights


@given(st.lists(st.tuples(st.integers(-5, 5), st.integers(1, 4)), min_size=1, max_size=12))
def test_weights_act_as_repeated_values(pairs):
    values, counts = np.array(sorted(pairs), float).T.copy()
    repeated = np.repeat(values, counts.astype(int))
    weights = Weights.of_neighbours(np.arange(len(values))[None], counts / counts.sum())
    levels, at = np.array([0.75, 0, 0.5, 1, 0.125]), np.array([2, -9, 0.5, -1])

    assert_allclose(weights.means(values), repeated.mean(), atol=1e-12)
    expected = np.quantile(repeated, levels, method="inverted_cdf")
    assert_array_equal(weights.quantiles(values, levels)[0], expected)
    assert_allclose(weights.cdf(values, at)[0], (repeated <= at[:, None]).mean(axis=1))


def test_meinshausens_weights_on_rangers_leaves(r_values):
    case = r_values("qrf_weights.json")
    order = np.argsort(case["y"])
    y, leaves = np.array(case["y"])[order], np.array(case["train_nodes"])[order].T
    bounds = np.array([np.searchsorted(np.sort(tree), np.arange(61)) for tree in leaves], np.uint32)
    rows = np.argsort(leaves, kind="stable").astype(np.uint16, order="C")
    forest = Forest(None, rows, bounds.ravel(), 61 * np.arange(6), np.zeros((5, 8), np.uint8), None)

    [found] = leaf_weights(forest, np.array(case["new_nodes"], np.uint32).T.copy())

    dense = np.zeros((5, 60))
    dense[np.repeat(range(5), np.diff(found.starts)), order[found.rows]] = found.weights
    assert_allclose(dense, case["weights"], atol=1e-15)
    assert_allclose(found.means(y), case["mean"])
    assert_array_equal(found.quantiles(y, np.array(case["taus"])), case["quantiles"])
