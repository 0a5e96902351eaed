import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures

from surefoot import InputError, KNNRegressor, SurefootRegressor


def pipeline():
    columns = (OneHotEncoder(), ["town"]), ("passthrough", ["area", "garden"])
    return make_pipeline(make_column_transformer(*columns), LinearRegression())


@pytest.mark.parametrize("estimator", [None, pipeline(), LinearRegression()])
def test_an_additive_truth_is_recovered(mixed, estimator):
    X, y = mixed
    model = SurefootRegressor(estimator).fit(X, y)
    found = model.contributions(X[:80])
    assert list(found) == ["baseline", *X]
    assert found.index.equals(X.index[:80])
    assert np.allclose(found.sum(axis=1), model.predict(X[:80]))
    truth = pd.DataFrame(0.0, X.index, X.columns).assign(
        area=2 * X["area"], town=60.0 * (X["town"] == "Bath"), garden=20.0 * X["garden"]
    )
    errors = found[list(X)] - (truth - truth.mean())[:80]
    assert (np.sqrt((errors**2).mean()) < 5).all()  # A third of the noise.
    assert found["baseline"].iloc[0] == pytest.approx(y.mean(), rel=0.02)
    assert np.allclose(model.contributions(X[7:8]), found[7:8])


def test_a_product_is_shared_as_shapley_shares_it():
    """For independent columns of mean 0, each factor gets half."""
    X = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    exact = make_pipeline(PolynomialFeatures(2), LinearRegression())
    found = SurefootRegressor(exact).fit(X, X.prod(axis=1)).contributions(X[:50])
    assert np.allclose(found.iloc[:, 1:], X[:50].prod(axis=1)[:, None] / 2, atol=0.08)


@pytest.mark.parametrize("p", [1, 90])
def test_counts_of_any_width_sum_to_their_means(p):
    rng = np.random.default_rng(p)
    X = rng.uniform(size=(150, p))
    model = SurefootRegressor(KNNRegressor()).fit(X, rng.poisson(1 + 20 * X[:, 0]))
    found = model.contributions(X[:9])
    assert np.allclose(found.sum(axis=1), model.predict(X[:9]))
    assert found.shape == (9, p + 1)
    assert model.contributions(X[:0]).shape == (0, p + 1)


def test_comparables_are_the_nearest_in_what_matters(mixed):
    X, y = mixed
    model = SurefootRegressor(LinearRegression()).fit(X, pd.Series(y, name="price"))
    new = X[:20].set_axis([f"new {i}" for i in range(20)])
    found = model.comparables(new, n=2)
    assert found.index.equals(new.index.repeat(2))
    assert found["label"][::2].tolist() == X.index[:20].tolist()
    assert (found["distance"][::2] == 0).all()
    assert found["price"].tolist() == pd.Series(y, X.index)[found["label"]].tolist()
    assert found["town"].tolist() == X["town"][found["label"]].tolist()
    assert np.abs(found["area"][1::2] - new["area"]).mean() < X["area"].std() / 3
    with pytest.raises(InputError, match="n must be"):
        model.comparables(new, n=0)
