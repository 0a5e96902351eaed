"""Limits that were only guessed from the training values."""

import numpy as np
import pandas as pd
import pytest

from surefoot import LinearRegressor, SurefootRegressor
from surefoot.columns.bounds import Bounds


def series(start, slope, **settings):
    t = np.arange(120.0)
    y = start + slope * t + np.random.default_rng(0).normal(0, 0.3, 120)
    X = pd.DataFrame({"t": t})
    return SurefootRegressor(**settings).fit(X[:100], y[:100]), X[119:], start + slope * 119


@pytest.mark.parametrize(("start", "slope", "limit"), [(9.5, 0.9, 100), (90.5, -0.9, 0)])
@pytest.mark.parametrize(
    "settings", [{}, {"time_column": "t"}, {"time_column": "t", "estimator": LinearRegressor()}]
)
def test_a_trend_goes_through_a_guessed_limit_and_says_so(start, slope, limit, settings):
    model, new, truth = series(start, slope, **settings)
    assert limit in model.bounds_
    row = model.assess(new).iloc[0]
    assert row["lower"] <= limit <= row["upper"]
    assert row["lower"] - 0.3 <= truth <= row["upper"] + 0.3
    assert row["upper"] - row["lower"] < 2 * abs(truth - limit)
    assert row["lower"] < row["prediction"] < row["upper"]
    assert f"against {limit}, a limit" in row["reason"]
    assert "bounds" in row["reason"]
    total = model.predict_total(pd.concat([new] * 10)).iloc[0]
    assert total["lower"] < total["prediction"] < total["upper"]


def test_a_given_limit_stops_a_trend():
    model, new, _ = series(9.5, 0.9, time_column="t", bounds=(0, 100))
    row = model.assess(new).iloc[0]
    assert row["lower"] < row["upper"] == 100
    assert row["reason"] == ""


def test_a_limit_that_rows_pile_up_on_holds_and_is_named():
    X = pd.DataFrame({"t": np.arange(100.0)})
    y = np.minimum(20 + X["t"] + np.random.default_rng(0).normal(size=100), 100)
    model = SurefootRegressor(LinearRegressor()).fit(X, y)
    inside, beyond = (row for _, row in model.assess(pd.DataFrame({"t": [50, 150]})).iterrows())
    assert beyond["prediction"] == beyond["upper"] == 100
    assert "against 100, a limit" in beyond["reason"]
    assert inside["reason"] == ""


def test_a_falling_count_stays_at_zero_or_above():
    X = pd.DataFrame({"t": np.arange(130.0)})
    y = np.random.default_rng(0).poisson(210 - 2 * X["t"][:100])
    row = SurefootRegressor(time_column="t").fit(X[:100], y).assess(X[129:]).iloc[0]
    assert row["lower"] == 0 <= row["prediction"] < row["upper"]
    assert "results stop there" in row["reason"]


@pytest.mark.parametrize("rate", [0.1, 0.3, 0.7, 1, 2, 4])
def test_the_largest_of_fifty_small_counts_is_no_limit(rate):
    rng = np.random.default_rng(0)
    highs = [Bounds.read(1.0 * rng.poisson(rate, 50), False).high for _ in range(2000)]
    assert np.isfinite(highs).mean() < 0.003


def test_a_count_beyond_the_largest_seen_has_a_chance():
    rng = np.random.default_rng(0)
    x, y = rng.random((50, 1)), rng.poisson(1, 50)
    assert 0.001 < SurefootRegressor().fit(x, y).forecast(x).chance_above(y.max()).mean() < 0.06


@pytest.mark.parametrize(("start", "slope"), [(1, 1 / 30), (9, -1 / 20)])
def test_a_rounded_series_that_has_just_reached_its_last_value_may_go_on(start, slope):
    X = pd.DataFrame({"t": np.arange(180.0)})
    y = np.round(start + slope * X["t"] + np.random.default_rng(2).normal(0, 0.2, 180)).clip(0)
    found = SurefootRegressor(time_column="t").fit(X[:120], y[:120]).assess(X[120:])
    assert y[120:].between(found["lower"], found["upper"]).mean() > 0.8
    assert found["lower"].min() >= 0
    assert "bounds" in found["reason"].iloc[-1]
