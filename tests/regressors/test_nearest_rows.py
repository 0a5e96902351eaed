import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from surefoot import InputError, KNNRegressor

TYPES = [
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
]


@pytest.mark.parametrize(
    ("k", "expected"), [(1, [1, 5, 6, 10]), (2, [2, 4, 7.5, 9.5]), (6, [34 / 6] * 4)]
)
def test_the_textbooks_six_points(k, expected):
    model = KNNRegressor(k).fit(np.arange(6)[:, None], [1, 3, 5, 6, 9, 10])
    assert_allclose(model.predict([[0.4], [1.6], [3.2], [4.8]]), expected)


def test_agrees_with_fnn(r_values):
    reference = r_values("knn.json")
    for case in reference["cases"]:
        data = reference["data"][case["data"]]
        model = KNNRegressor(case["k"], scale=False).fit(data["X"], data["y"])
        assert_allclose(model.predict(data["X_new"]), case["pred"], atol=1e-12)
        assert_array_equal(
            model.weights(data["X_new"]).indices, np.sort(case["knnx_index"]).ravel()
        )
        if case["k"] == 10:
            auto = KNNRegressor(scale=False).fit(data["X"], data["y"])
            assert_allclose(300 * auto.loo_errors_[auto.candidates_ == 10], [case["loo_press"]])


def test_the_nine_quantile_types_agree_with_r(r_values):
    reference = r_values("quantile_types.json")
    for case in reference["cases"]:
        y = reference["data"][case["data"]]
        model = KNNRegressor(len(y), quantile_method=TYPES[case["type"] - 1])
        found = model.fit(np.arange(len(y))[:, None], y).predict_quantiles(
            [[0]], reference["probs"]
        )
        assert_allclose(found[0], case["quantiles"], atol=1e-12, err_msg=str(case))


@pytest.mark.parametrize("metric", ["mahalanobis", "cosine"])
def test_distances_agree_with_scipy(metric):
    rng = np.random.default_rng(0)
    X, new = np.split(rng.normal(1, 1, (120, 3)) @ rng.normal(size=(3, 3)), [100])
    y, extra = rng.normal(size=100), {"VI": np.linalg.inv(np.cov(X.T))} if metric[0] == "m" else {}
    expected = y[cdist(new, X, metric, **extra).argsort()[:, :5]].mean(axis=1)
    assert_allclose(KNNRegressor(5, metric=metric, scale=False).fit(X, y).predict(new), expected)


def test_the_distance_is_chosen_when_asked():
    X = np.random.default_rng(1).normal(size=(400, 2))
    assert KNNRegressor(metric="auto").fit(X, X[:, 0] / np.hypot(*X.T)).metric_ == "cosine"


@given(seed=st.integers(0, 999), k=st.sampled_from([3, 12, "auto"]))
def test_ties_depend_on_neither_row_order_nor_unit(seed, k):
    rng = np.random.default_rng(seed)
    X, y, order = rng.integers(0, 4, (80, 2)), rng.integers(0, 9, 80), rng.permutation(80)
    expected = KNNRegressor(k).fit(X, y).predict_quantiles(X + 0.5, [0.3, 0.8])
    shuffled = KNNRegressor(k).fit(X[order] * [0.3, 7], y[order])
    assert_array_equal(shuffled.predict_quantiles((X + 0.5) * [0.3, 7], [0.3, 0.8]), expected)


def test_a_fixed_k_that_is_too_small_names_one_that_would_do(mixed):
    X, y = mixed
    assert KNNRegressor(9).fit(X, y).predict_interval(X, 0.8).shape == (300, 2)
    with pytest.raises(InputError, match="n_neighbors=19 or more"):
        KNNRegressor(9).fit(X, y).predict_interval(X, 0.9)
    with pytest.raises(InputError, match="at least 1,999 training rows"):
        KNNRegressor().fit(X, y).predict_interval(X, 0.999)


def test_automatic_k_covers_at_every_level_and_never_crosses():
    rng = np.random.default_rng(2)
    X = rng.random((12_000, 2))
    y = np.sin(10 * X[:, 0]) + rng.normal(0, 0.5, 12_000)
    model = KNNRegressor().fit(X[:4000], y[:4000])
    for coverage in (0.5, 0.8, 0.99):
        lower, upper = model.predict_interval(X[4000:], coverage).T
        error = np.sqrt(coverage * (1 - coverage) * (1 / 4000 + 1 / 8000))
        assert np.mean((lower <= y[4000:]) & (y[4000:] <= upper)) > coverage - 3 * error
    assert (np.diff(model.predict_quantiles(X[:200], np.linspace(0, 1, 1001))) >= 0).all()
