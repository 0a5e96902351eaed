import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import mean_pinball_loss
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import surefoot
from surefoot import (
    InputError,
    KNNRegressor,
    LinearRegressor,
    SurefootRegressor,
    compare,
    scorer,
    stress_test,
)

RNG = np.random.default_rng(0)
X = RNG.normal(size=(150, 2))
Y = 3 * X[:, 0] + RNG.normal(size=150)


def test_the_pipeline_matches_scikit_learns_cross_validation():
    result = compare(X, Y, {"knn": KNNRegressor(40), "line": LinearRegressor()})
    assert list(result.table.index) == ["line", "knn"]
    kept = result.folds >= 0
    assert (kept.sum(), set(result.folds[kept])) == (120, set(range(10)))
    folds = PredefinedSplit(result.folds[kept])
    squares = (Y[kept] - cross_val_predict(LinearRegression(), X[kept], Y[kept], cv=folds)) ** 2
    expected = [squares.mean(), squares.std(ddof=1) / np.sqrt(120)]
    assert result.table.iloc[0, :2].tolist() == pytest.approx(expected)
    errors = Y[~kept] - LinearRegression().fit(X[kept], Y[kept]).predict(X[~kept])
    assert result.held_out["squared_error"] == pytest.approx(np.mean(errors**2))


def test_failures_are_listed_with_their_reasons():
    piped = make_pipeline(StandardScaler(), LinearRegressor())
    models = [LinearRegressor("age"), KNNRegressor(2), piped]
    table = compare(pl.DataFrame(X), Y, models).table
    assert table["note"].str[:12].tolist() == ["", "No intervals", "Could not ru"]
    assert table["squared_error"].notna().tolist() == [True, True, False]
    with pytest.raises(InputError, match="names 'age'"):
        compare(X, Y, models[:1])


def test_a_regressor_without_intervals_is_calibrated():
    table = compare(X, Y, [LinearRegression()], coverage=0.8).table
    assert table["coverage"].iloc[0] == pytest.approx(0.8, abs=0.11)  # 3 standard errors


def test_groups_stay_together():
    folds = compare(X, Y, [LinearRegressor()], groups=np.arange(150) // 5).folds
    assert not np.ptp(folds.reshape(30, 5), axis=1).any()


def test_scorers_look_through_a_pipeline():
    piped = make_pipeline(StandardScaler(), LinearRegressor()).fit(X, Y)
    lower, upper = LinearRegressor().fit(X, Y).predict_interval(X, 0.8).T
    pinball = (mean_pinball_loss(Y, lower, alpha=0.1) + mean_pinball_loss(Y, upper, alpha=0.9)) / 2
    expected = {
        "coverage": np.mean((lower <= Y) & (upper >= Y)),
        "width": np.mean(lower - upper),
        "pinball_loss": -pinball,
        "interval_score": -pinball * 4 / 0.2,
    }
    for name, value in expected.items():
        assert_allclose(scorer(name, coverage=0.8)(piped, X, Y), value)
    search = GridSearchCV(KNNRegressor(), {"n_neighbors": [100, 20]}, scoring=scorer())
    assert search.fit(X, Y).best_params_ == {"n_neighbors": 20}


@pytest.mark.parametrize("intervals", [[[0, 1]], [[0, 1], [2, 1]], [[0, 1], [0, np.nan]], [0, 1]])
def test_bad_intervals(intervals):
    with pytest.raises(InputError):
        surefoot.interval_coverage([1, 2], intervals)


def test_a_lazy_frame_is_as_good_as_an_eager_one():
    X = pl.DataFrame(np.random.default_rng(0).normal(size=(80, 2)), schema=["a", "b"])
    y, model = X["a"].to_numpy() + np.sin(99 * X["b"].to_numpy()), LinearRegressor()
    for work in (
        lambda X: stress_test(model, X, y, n_repeats=1).rows,
        lambda X: SurefootRegressor(Ridge()).fit(X, y).predict_total(X, by="a")[:3],
    ):
        assert work(X.lazy()).equals(work(X))
