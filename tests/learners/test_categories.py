"""Categories with many values, and the columns' importances."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.linear_model import LinearRegression

from surefoot import SurefootRegressor, interval_coverage, interval_score
from surefoot.learners.backfitting import Backfitting


def test_crossed_offsets_solve_the_mixed_model_equations():
    rng = np.random.default_rng(0)
    codes = rng.integers([70, 100], size=(1500, 2))
    errors = rng.normal(0, 2, 70)[codes[:, 0]] + rng.normal(0, 0.5, 100)[codes[:, 1]]
    errors += rng.normal(size=1500)
    rows, sizes = codes.astype(float), np.array([70, 100])
    offsets = Backfitting(rows, sizes, np.ones(2), np.ones(1500), time=None, n_own=2).fit(errors)
    shrinks = [1 / lookup.values[-1, 2] for lookup in offsets.fixed]
    assert_allclose(np.log2(shrinks), np.log2([1 / 4, 4]), atol=1)
    Z = np.hstack([np.eye(70)[codes[:, 0]], np.eye(100)[codes[:, 1]]])
    effects = np.linalg.solve(Z.T @ Z + np.diag(np.repeat(shrinks, sizes)), Z.T @ errors)
    assert_allclose(offsets(rows).totals, Z @ effects, atol=0.02)


@pytest.mark.parametrize("effect", [0, 2])
def test_many_categories_are_neither_wasted_nor_over_trusted(effect):
    rng = np.random.default_rng(0)
    codes, effects = (700 * rng.random(6000) ** 2).astype(int), rng.normal(0, effect, 700)
    X = pd.DataFrame({"school": codes.astype(str), "x": rng.normal(size=6000)})
    truth = X["x"].to_numpy() + effects[codes]
    y = truth + rng.normal(size=6000)
    table = SurefootRegressor().fit(X[:3000], y[:3000]).assess(X[3000:], 0.8)

    counts = np.bincount(codes[:3000], minlength=700)[codes[3000:]]
    least = np.mean(effect**2 / (1 + counts * effect**2))  # given the variances and the slope
    assert np.mean((table["prediction"] - truth[3000:]) ** 2) < 1.25 * least + 0.02
    chances = norm.cdf(table["upper"], truth[3000:]) - norm.cdf(table["lower"], truth[3000:])
    for rows in (counts == 1) | (counts == 2), counts > 10:
        assert chances[rows].mean() == pytest.approx(0.8, abs=3 * np.sqrt(0.16 / 500))


@pytest.mark.parametrize("as_table", [pd.DataFrame, pl.DataFrame, lambda c: pd.DataFrame(c).values])
def test_importances_are_a_linear_models_shares_of_variance(as_table):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 500))
    X = as_table({"a": a, "like a": a + rng.normal(0, 0.3, 500), "b": b})
    model = SurefootRegressor(LinearRegression()).fit(X, 2 * a + b + rng.normal(0, 0.01, 500))
    assert_allclose(model.feature_importances_, [0.8, 0, 0.2], atol=0.05)


def test_a_category_that_only_stands_for_a_number_ranks_below_it():
    rng = np.random.default_rng(0)
    town = rng.integers(25, size=600)
    area = town / 7 + rng.normal(0, 0.4, 600)
    X = pd.DataFrame({"town": town.astype(str), "area": area, "noise": rng.random(600)})
    found = SurefootRegressor().fit(X, area + rng.normal(0, 0.3, 600)).feature_importances_
    assert found.sum() == pytest.approx(1)
    assert found[1] > 0.95


@pytest.mark.parametrize("n", [40, 200, 1000])
@pytest.mark.parametrize("pattern", ["A{:05d}", "2020-01-01 {:05d}"])
@pytest.mark.parametrize("rows_for_each", [1, 2])
def test_text_that_sorts_with_the_target_does_no_harm(n, pattern, rows_for_each):
    rng = np.random.default_rng(n)
    X = pd.DataFrame({"x": rng.normal(size=n + 1000)})
    y = X["x"].to_numpy() + 2 * rng.normal(size=n + 1000)
    codes = [pattern.format(k) for k in np.argsort(np.argsort(y)) // rows_for_each]
    found = []
    for table in (X, X.assign(code=codes)):
        ends = SurefootRegressor().fit(table[:n], y[:n]).predict_interval(table[n:])
        found.append([interval_coverage(y[n:], ends), interval_score(y[n:], ends, 0.9)])
    assert found[1][0] > found[0][0] - 0.04
    assert found[1][1] < 1.05 * found[0][1]
