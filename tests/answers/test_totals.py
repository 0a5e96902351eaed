import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.linear_model import LinearRegression

from surefoot import InputError, SurefootRegressor
from surefoot.calibration.dependence import shared_covariances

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
