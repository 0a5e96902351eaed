"""What every estimator promises."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import surefoot
from surefoot import InputError, SurefootRegressor

REGRESSORS = [
    "ConditionalVarianceRegressor",
    "ForestRegressor",
    "KNNRegressor",
    "KernelRegressor",
    "LinearQuantileRegressor",
    "LinearRegressor",
    "SurefootRegressor",
    "TreeRegressor",
]
# scikit-learn's own forest fails this too: a repeated row is not a weighted row to a leaf's size.
AS_IN_SCIKIT_LEARN = {
    f"check_sample_weight_equivalence_on_{kind}_data": "as for its own forest"
    for kind in ("dense", "sparse")
}


def make(name):
    """Two folds keep the default model quick."""
    return SurefootRegressor(cv=2) if name == "SurefootRegressor" else getattr(surefoot, name)()


@pytest.fixture(params=REGRESSORS)
def model(request):
    return make(request.param)


def answers(model, X):
    return np.column_stack([model.predict(X), model.predict_interval(X, 0.8)])


@pytest.mark.filterwarnings("ignore:No row can be flagged", "ignore:Skipping check")
@pytest.mark.parametrize("name", [*REGRESSORS, "SparsityTest"])
def test_scikit_learns_checks(name):
    results = check_estimator(make(name), expected_failed_checks=AS_IN_SCIKIT_LEARN, on_fail=None)
    assert len(results) > 30
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_answers_fit_together(model, mixed):
    X, y = mixed
    model.fit(X[:250], y[:250])
    new = X[250:]
    assert model.score(new, y[250:]) > 0.5
    quantiles = model.predict_quantiles(new, [0.9, 0.1, 0.5, 0.11, 0.95, 0.05])
    assert quantiles.shape == (50, 6)
    assert (np.diff(quantiles[:, [5, 1, 3, 2, 0, 4]]) >= 0).all()
    assert_allclose(model.predict_interval(new, 0.8), quantiles[:, [1, 0]])
    assert_allclose(model.predict_interval(new), quantiles[:, [5, 4]])
    cdf = model.predict_cdf(new, [-1e9, 200, 300, 1e9])
    assert (np.diff(cdf) >= 0).all()
    assert_allclose(cdf[:, [0, 3]], [[0, 1]] * 50, atol=0.02)
    if hasattr(model, "weights"):
        assert_allclose(model.weights(new) @ y[:250], model.predict(new))
    assert model.predict_interval(new[:0]).shape == (0, 2)


def test_results_depend_on_nothing_that_should_not_matter(model, mixed):
    X, y = mixed
    expected = answers(model.fit(X[:250], y[:250]), X[250:])

    assert_allclose(answers(model, X[260:261]), expected[10:11])
    assert_array_equal(answers(model, X[250:].iloc[:, ::-1].assign(extra="x")), expected)
    assert_array_equal(answers(pickle.loads(pickle.dumps(model)), X[250:]), expected)

    polar = pl.from_pandas(X)
    assert_allclose(answers(clone(model).fit(polar[:250], y[:250]), polar[250:]), expected)
    feet = X.assign(area=X["area"] * 10.7639, rooms=X["rooms"] * 1.8 + 32)
    assert_allclose(answers(clone(model).fit(feet[:250], y[:250]), feet[250:]), expected, 1e-5)
    if "n_jobs" in model.get_params():
        threaded = clone(model).set_params(n_jobs=2).fit(X[:250], y[:250])
        assert_array_equal(
            answers(threaded, pd.concat([X[250:]] * 50))[-50:],
            answers(model, pd.concat([X[250:]] * 50))[-50:],
        )


def test_odd_new_rows_are_still_predicted(model, mixed):
    X, y = mixed
    odd = X[:3].assign(town=["Rome", None, "York"], area=[100, 100, np.nan])
    assert np.isfinite(answers(model.fit(X, y), odd)).all()


def test_a_constant_response_is_predicted(model, mixed):
    X, _ = mixed
    assert_allclose(answers(model.fit(X, np.full(300, 0.7)), X[:5]), 0.7, atol=1e-6)


def test_mistakes_are_named(model, mixed):
    X, y = mixed
    with pytest.raises(InputError, match="target must hold numbers"):
        model.fit(X, X["town"])
    with pytest.raises(InputError, match=r"missing .* row 5"):
        model.fit(X, np.where(np.arange(300) == 4, np.nan, y))
    with pytest.raises(InputError, match="'area' holds numbers, and also 'n/a'"):
        model.fit(X.assign(area=[*X["area"][1:], "n/a"]), y)
    model.fit(X, y)
    with pytest.raises(InputError, match="lack the column 'town'"):
        model.predict(X.drop(columns="town"))
    with pytest.raises(InputError, match="'area' holds inf in row 1"):
        model.predict(X.assign(area=np.inf))
    with pytest.raises(InputError, match="'area' must hold numbers"):
        model.predict(X.assign(area="large"))
    with pytest.raises(InputError, match="coverage must be between 0 and 1"):
        model.predict_interval(X, 90)


def test_in_a_pipeline_under_grid_search(model, mixed):
    X, y = mixed
    pipeline = make_pipeline(StandardScaler(), model)
    search = GridSearchCV(pipeline, {"standardscaler__with_mean": [True, False]}, cv=2)
    assert search.fit(X[["area", "rooms"]], y).best_score_ > 0.7


def test_a_forecast_agrees_with_itself_and_outlives_a_refit(model, mixed):
    X, y = mixed
    forecast, expected = model.fit(X[:150], y[:150]).forecast(X[280:]), answers(model, X[280:])
    model.fit(X[:30][["area"]], -y[:30])
    assert_array_equal(np.column_stack([forecast.mean(), forecast.interval(0.8)]), expected)
    own = y[280:]
    assert_allclose(1 - forecast.chance_above(own), np.diag(forecast.cdf(own)))
    assert_allclose(forecast.chance_below(own), forecast.cdf(own - 1e-9).diagonal(), atol=1e-6)
    draws = forecast.sample(2000, random_state=0)
    assert_array_equal(draws, forecast.sample(2000, random_state=0))
    assert np.abs(np.corrcoef(draws) - np.eye(20)).max() < 5 / np.sqrt(2000)
    below = (draws[:, :, None] <= forecast.quantiles([0.2, 0.9])[:, None]).mean(axis=(0, 1))
    assert (below > np.array([0.2, 0.9]) - 0.01).all()
    above = (draws[:, :, None] >= forecast.quantiles([0.2, 0.9])[:, None]).mean(axis=(0, 1))
    assert (above > np.array([0.8, 0.1]) - 0.01).all()
    with pytest.raises(InputError, match="one for each of the 20 rows"):
        forecast.chance_above([1, 2])


def test_a_refused_refit_changes_nothing(model, mixed):
    X, y = mixed
    expected = answers(model.fit(X[:60], y[:60]), X)
    with pytest.raises(InputError):
        model.fit(X[["town", "area"]], np.where(y > 300, np.nan, y))
    assert_array_equal(answers(model, X), expected)
