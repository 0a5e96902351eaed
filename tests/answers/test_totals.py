import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm, poisson
from sklearn.linear_model import LinearRegression

from surefoot import InputError, SurefootRegressor
from surefoot.folds.ties import shared_covariances

Z = norm.ppf(0.95)


@pytest.fixture(scope="module")
def line():
    """2,000 rows with independent errors of deviation 1."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(size=2000), "shop": rng.choice(list("abc"), 2000)})
    y = 3 * X["x"] + rng.normal(size=2000)
    return SurefootRegressor(LinearRegression()).fit(X, y), X


def test_totals_add_the_predictions_by_label(line):
    model, new = line[0], line[1][:60].assign(x=lambda t: t["x"].where(t.index > 0, 9))
    rows, found = model.assess(new), model.predict_total(new, by="shop")
    assert list(found) == ["prediction", "lower", "upper", "rows", "flagged"]
    assert list(found.index) == ["a", "b", "c"]
    sums = rows.groupby(new["shop"])[["prediction", "flagged"]].sum()
    assert np.allclose(found[["prediction", "flagged"]], sums)
    assert found["rows"].tolist() == new["shop"].value_counts().sort_index().tolist()
    assert np.allclose(model.predict_total(new, by=new["shop"].tolist()), found)
    assert model.predict_total(new, by=[None] * 20 + ["k"] * 40)["rows"].sum() == 60


@pytest.mark.parametrize("n", [1, 10, 100, 2000])
def test_a_total_is_as_wide_as_least_squares_says(line, n):
    """The sum of n new errors, and of n times the error of the fitted mean."""
    model, X = line
    found = model.predict_total(X[:n]).iloc[0]
    deviation = np.sqrt(n + n**2 / 2000)
    assert 0.9 < (found["upper"] - found["lower"]) / (2 * Z * deviation) < 1.25


def test_rows_of_one_day_do_not_cancel():
    """A day's 20 rows share an error of deviation 1, so their sum has a variance of 420."""
    rng, days = np.random.default_rng(0), np.arange(160).repeat(20)
    X = pd.DataFrame({"day": pd.Timestamp("2024") + pd.to_timedelta(days, "D")})
    X["x"] = rng.uniform(size=len(X))
    y = 3 * X["x"] + rng.normal(size=160)[days] + rng.normal(size=len(X))
    model = SurefootRegressor(LinearRegression(), time_column="day").fit(X[:3000], y[:3000])
    found = model.predict_total(X[3000:], by="day")
    assert 0.8 < (found["upper"] - found["lower"]).mean() / (2 * Z * np.sqrt(420)) < 1.3


def test_a_total_of_counts_is_a_count():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(400, 2))
    model = SurefootRegressor().fit(X, rng.poisson(0.2 * X[:, 0]))
    ends = model.predict_total(X, by=np.arange(400) // 8)[["lower", "upper"]].to_numpy()
    assert ends.min() == 0 < ends.max()
    assert (ends % 1 == 0).all()


@given(st.integers(0, 999))
def test_shared_covariance_is_the_mean_product_of_tied_pairs(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, 5, 30)
    values = rng.normal(size=5)[codes] + rng.normal(size=30)
    tied = (codes[:, None] == codes) & ~np.eye(30, dtype=bool)
    expected = max(np.outer(values, values)[tied].mean(), 0)
    assert shared_covariances(values, [codes])[0] == pytest.approx(expected, abs=1e-6)


def test_refusals(line):
    model, X = line
    with pytest.raises(InputError, match="at least one row"):
        model.predict_total(X[:0])
    with pytest.raises(InputError, match="must name one column"):
        model.predict_total(X, by="region")
    with pytest.raises(InputError, match="a label for each of the 2,000 rows"):
        model.predict_total(X, by=[1, 2])


def test_uneven_weights_leave_a_total_as_unsure_as_their_effective_number():
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(4000, 1)), rng.lognormal(0, 1.5, 1000)
    y = x[:1000, 0] + rng.normal(size=1000)
    found = SurefootRegressor().fit(x[:1000], y, sample_weight=weights).predict_total(x[1000:])
    deviation = np.sqrt(3000 + 3000**2 * np.sum(weights**2) / weights.sum() ** 2)
    assert 0.8 < (found["upper"] - found["lower"]).item() / (2 * Z * deviation) < 1.4


def test_items_that_seldom_sell_get_about_the_poisson_answer():
    rng, months = np.random.default_rng(0), pd.date_range("2022", periods=37, freq="MS")
    rates = rng.uniform(0.3, 1, 100)
    X = pd.DataFrame({"month": months.repeat(100), "item": np.tile(np.arange(100), 37).astype(str)})
    model = SurefootRegressor(time_column="month").fit(X[:3600], rng.poisson(np.tile(rates, 36)))
    total, forecast = model.predict_total(X[3600:]).iloc[0], model.forecast(X[3600:])
    assert np.allclose(total[["lower", "upper"]], poisson.interval(0.9, rates.sum()), atol=6)
    draws = forecast.sample(2000, 0).sum(axis=0)
    assert draws.mean() == pytest.approx(total["prediction"], abs=3 * draws.std() / np.sqrt(2000))
    assert np.abs(forecast.quantiles([0.999])[:, 0] - poisson.ppf(0.999, rates)).max() <= 3


def test_a_total_holds_when_large_groups_are_unlike_small_ones():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), [40] * 8 + [2] * 52)
    x, means = rng.normal(size=(2, 424, 1)), 50 + 15 * (groups < 8)
    y = means + rng.normal(0, 2, 60)[groups] + rng.normal(0, 3, 424)
    total = SurefootRegressor().fit(x[0], y, groups).predict_total(x[1], groups=groups).iloc[0]
    assert total["lower"] < means.sum() < total["upper"]
