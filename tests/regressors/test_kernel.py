"""Kernel regression and local polynomials: the traps, the shortcuts and the intervals."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from surefoot import InputError, KernelRegressor, KNNRegressor, interval_coverage, kernel_matrix
from surefoot.engine.kernel_fits import Sites, Window
from surefoot.engine.windows import WINDOWS


def draw(n, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n, 2))
    return X, np.sin(10 * X[:, 0]) + rng.normal(size=n) * (0.1 + X[:, 1])


@given(st.integers(0, 999), st.sampled_from(WINDOWS), st.floats(0.05, 2))
def test_compiled_weights_are_those_of_the_kernel_matrix(seed, kernel, h):
    X, y = draw(60, seed)
    matrix = kernel_matrix(X / h, None, kernel, **({"gamma": 0.5} if kernel == "gaussian" else {}))
    weights = matrix / matrix.sum(axis=1, keepdims=True)
    model = KernelRegressor(kernel, bandwidth=h).fit(X, y)
    assert_allclose(model.weights(X).toarray(), weights, atol=1e-11)
    assert_allclose(model.predict_cdf(X, [0])[:, 0], weights @ (y <= 0), atol=1e-11)


@pytest.mark.parametrize("kind", [0, 1, 3, 4])
@pytest.mark.parametrize("degree", [0, 1, 2])
def test_slopes_match_finite_differences(kind, degree):
    X, y = draw(80)
    codes = np.c_[np.arange(80.0) % 3]

    def fit(logs):
        points, window = X / np.exp(logs[:2]), Window(kind, degree, np.exp(-logs[2:]))
        return Sites.of(points, codes).fit(window, y, points, codes, np.arange(80), slopes=True)

    at = np.log([0.5, 0.7, 1])
    numeric = [(fit(at + step)[0] - fit(at - step)[0]) / 2e-6 for step in 1e-6 * np.eye(3)]
    assert_allclose(fit(at)[1], np.transpose(numeric), atol=1e-5)


def test_a_row_is_left_out_of_its_cell_exactly():
    x, y, none = np.c_[np.arange(30.0) % 5], draw(30)[1], np.empty((30, 0))
    ask = (Window(0, 1, np.empty(0)), y, x, none, np.arange(30))
    merged = Sites.of(x, none, np.arange(30) % 5)
    assert_allclose(merged.fit(*ask)[0], Sites.of(x, none).fit(*ask)[0])


def test_cells_move_a_fit_far_less_than_its_noise():
    X, y = draw(12_000)
    model = KernelRegressor(bandwidth=0.05).fit(X, y)
    assert len(model.smoother_.sites.counts) < 6000
    weights = kernel_matrix(X[:100], X, gamma=0.5 / 0.05**2)
    assert np.std(model.predict(X[:100]) - weights @ y / weights.sum(axis=1)) < 0.005
    assert_allclose(model.weights(X[:100]) @ y, model.predict(X[:100]))


@pytest.mark.parametrize("kernel", WINDOWS)
@pytest.mark.parametrize("degree", [0, 1, 2])
def test_far_rows_and_empty_windows_get_the_nearest_row(kernel, degree):
    model = KernelRegressor(kernel, bandwidth=0.01, degree=degree).fit([[0], [1], [2]], [5, 6, 7])
    assert_allclose(model.predict([[-1e6], [1.3], [1e6]]), [5, 6, 7])


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize(
    "model",
    [KernelRegressor(bandwidth=0.3), KernelRegressor("anova"), KNNRegressor(20), KNNRegressor()],
)
def test_polynomials_are_reproduced_despite_offsets_and_singular_designs(model, degree):
    X = np.round(draw(100)[0] * 1024) / 1024
    y = 1 + X[:, 0] - 2 * X[:, 1] + (degree - 1) * X[:, 0] * X[:, 1]
    X = np.c_[X, X[:, 0], np.ones(100)] + 2**30
    model.set_params(degree=degree).fit(X[:80], y[:80])
    assert_allclose(model.predict_interval(X[80:]), np.c_[y, y][80:], atol=1e-8)


def test_dot_products_are_not_centred_and_cancelling_weights_are_refused():
    model = KernelRegressor("linear").fit([[1], [2], [3]], [6, 6, 12])
    assert_allclose(model.predict([[5]]), 9)
    with pytest.raises(InputError, match="sum to zero"):
        model.fit([[-1], [0], [1]], [1, 2, 3]).predict([[5]])


@pytest.mark.parametrize(
    "settings",
    [
        {"bandwidth": 0},
        {"bandwidth": [1, 2, 3]},
        {"bandwidth": "wide"},
        {"bandwidth": 1, "kernel_params": {"gamma": 1}},
        {"kernel_params": {"sigma": 1}},
        {"kernel": "rbf"},
        {"kernel": lambda X, Z: 1.0},
        {"kernel": "bessel", "bandwidth": 0.1, "degree": 1},
        {"degree": 3},
    ],
)
def test_bad_settings(settings):
    with pytest.raises(InputError):
        KernelRegressor(**settings).fit(*draw(30))


def test_categories_alone_and_the_order_of_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"g": rng.choice(list("abc"), 300), "noise": rng.choice(list("xy"), 300)})
    y = 10.0 * (X["g"] == "a") + rng.normal(size=300)
    ends = KernelRegressor().fit(X, y).predict_interval(X)
    assert_allclose(ends.mean(axis=1), 10 * (X["g"] == "a"), atol=0.6)
    assert_allclose(KernelRegressor().fit(X[::-1], y[::-1]).predict_interval(X), ends)


@pytest.mark.parametrize("model", [KernelRegressor(), KNNRegressor(degree=1)])
def test_intervals_cover_and_follow_the_noise(model):
    new, y = draw(4000, seed=99)
    ends = [model.fit(*draw(600, seed)).predict_interval(new, 0.8) for seed in range(5)]
    # The standard error is sqrt(0.16 / 3000 + 0.16 / 4000) = 0.01.
    assert 0.77 < np.mean([interval_coverage(y, each) for each in ends]) < 0.84
    widths = np.diff(ends).mean(axis=0)
    assert widths[new[:, 1] > 0.8].mean() > 2 * widths[new[:, 1] < 0.2].mean()


def test_intervals_cover_with_few_rows_for_each_column():
    coverages = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(350, 8))
        y = X[:, 0] + np.sin(2 * X[:, 1]) + rng.normal(size=350)
        model = KernelRegressor().fit(X[:50], y[:50])
        coverages.append(interval_coverage(y[50:], model.predict_interval(X[50:], 0.8)))
    assert 0.75 < np.mean(coverages) < 0.88  # the standard error is 0.025


def test_weights_give_the_mean_in_nearly_singular_windows():
    rng = np.random.default_rng(0)
    X, new, y = rng.normal(size=(9, 3)), rng.normal(0, 4, (500, 3)), rng.normal(100, 1, 9)
    model = KernelRegressor(degree=1).fit(X, y)
    assert_allclose(model.weights(new) @ y, model.predict(new), atol=1e-6)


def test_a_wide_table_is_covered_or_refused():
    rng, seen = np.random.default_rng(0), []
    for _ in range(6):
        X = rng.normal(size=(330, 50))
        y = 2 * X[:, 0] + X[:, 1] + rng.normal(0, 0.3, 330)
        lower, upper = KernelRegressor().fit(X[:30], y[:30]).predict_interval(X[30:]).T
        seen.append(np.mean((lower <= y[30:]) & (y[30:] <= upper)))
    assert np.mean(seen) > 0.9 - 3 * np.sqrt(0.09 / 30 / 6)
    with pytest.raises(InputError, match=r"falls on about 1\.\d training rows"):
        KernelRegressor(bandwidth=1).fit(X[:30], y[:30]).predict_interval(X[30:])
