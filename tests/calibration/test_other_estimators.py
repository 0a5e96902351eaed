"""What reaches a splitter or a wrapped estimator, and what is taken from it."""

import numpy as np
import pytest
import shap
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, ShuffleSplit, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import surefoot as sf

RNG = np.random.default_rng(0)
X, GROUPS = RNG.normal(size=(60, 2)), np.arange(60) // 3
Y = X[:, 0] + RNG.normal(size=60)


class NeedsGroups(sf.LinearRegressor):
    def fit(self, X, y, groups=None):
        assert len(groups) == len(y) > len(set(groups))
        return super().fit(X, y)


class Knows(RegressorMixin, BaseEstimator):
    """Its errors have the deviation `exp(sin(200 x))`, which no forest can find."""

    def fit(self, X, y):
        self.fitted_ = True
        return self

    def predict(self, X, return_std=False):
        return (0 * X[:, 0], np.exp(np.sin(200 * X[:, 0])) / 2) if return_std else 0 * X[:, 0]


@pytest.mark.parametrize("weights", [None, 1 + GROUPS % 2])
def test_groups_reach_a_wrapped_search(weights):
    search = GridSearchCV(Ridge(), {"alpha": [30]}, cv=GroupKFold(2))
    model = sf.SurefootRegressor(make_pipeline(StandardScaler(), search), cv=2)
    scaled = StandardScaler().fit_transform(X)
    expected = Ridge(30).fit(scaled, Y, weights).predict(scaled)
    assert_allclose(model.fit(X, Y, GROUPS, weights).predict(X), expected)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), NeedsGroups()),
        GridSearchCV(NeedsGroups(), {"formula": ["x0"]}, cv=GroupKFold(2), error_score="raise"),
    ],
)
def test_groups_reach_inside_a_candidate(model):
    assert sf.compare(X, Y, [model], groups=GROUPS).table["note"].tolist() == [""]
    assert len(sf.stress_test(model, X, Y, groups=GROUPS, n_repeats=1).by_kind) == 4


def test_copies_do_not_flatter_a_comparison_or_a_stress_test():
    twice, nearest = np.tile(np.arange(60), 2), sf.KNNRegressor(1, quantile_method="linear")
    assert sf.compare(X[twice], Y[twice], [nearest]).table["coverage"].iloc[0] == 0
    assert not sf.stress_test(nearest, X[twice], Y[twice]).rows["covered"].any()


def test_weights_are_not_dropped_in_silence():
    with pytest.raises(sf.InputError, match="KNNRegressor cannot be fitted with sample weights"):
        sf.SurefootRegressor(sf.KNNRegressor()).fit(X, Y, sample_weight=1 + GROUPS)


@pytest.mark.parametrize(
    "cv", [TimeSeriesSplit(3), ShuffleSplit(6, test_size=0.4, random_state=0), GroupKFold(3)]
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_the_rows_are_left_out_as_the_splitter_says(cv, tmp_path):
    model = sf.SurefootRegressor(Ridge(), cv=cv).fit(X, Y, GROUPS)
    splits = list(cv.split(X, Y, GROUPS))
    rows = np.hstack([held for _, held in splits])
    means = np.hstack([Ridge().fit(X[train], Y[train]).predict(X[held]) for train, held in splits])
    assert_array_equal(model.left_out_rows_, np.sort(rows))
    assert_allclose(model.left_out_predictions_, means[np.argsort(rows, kind="stable")])
    sf.save(model.set_params(estimator=sf.LinearRegressor()).fit(X, Y, GROUPS), tmp_path / "m")
    assert repr(sf.load(tmp_path / "m").cv) == repr(cv)


@pytest.mark.parametrize(
    ("cv", "message"),
    [(1, "at least 2"), (GroupKFold(), "groups"), ([([0, 1, 2], [2])], "also tests"), ("x", "cv")],
)
def test_a_splitter_that_cannot_work_is_named(cv, message):
    with pytest.raises(sf.InputError, match=message):
        sf.SurefootRegressor(Ridge(), cv=cv).fit(X, Y)


@pytest.mark.parametrize("frozen", [False, True])
def test_an_estimators_own_spread_is_calibrated_and_kept(frozen):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(1500, 1))
    sd = np.exp(np.sin(200 * x[:, 0]))
    estimator = FrozenEstimator(Knows().fit(x, sd)) if frozen else Knows()
    model = sf.SurefootRegressor(estimator).fit(x[:800], (sd * rng.normal(size=1500))[:800])
    lower, upper = model.predict_interval(x[800:]).T
    seen = norm.cdf(upper / sd[800:]) - norm.cdf(lower / sd[800:])
    for half in (sd[800:] < 1, sd[800:] >= 1):
        assert seen[half].mean() == pytest.approx(0.9, abs=3 * np.sqrt(0.09 / 400))


def test_a_booster_keeps_its_constraints_beside_text(mixed):
    table, y = mixed
    signs = [1, 0, 0, 0, 0, 0]
    booster = LGBMRegressor(n_estimators=20, monotone_constraints=signs, verbose=-1, n_jobs=1)
    model = sf.SurefootRegressor(booster, cv=2).fit(table, y)
    along = table.iloc[[0] * 50].assign(area=np.linspace(40, 200, 50), town="Bath")
    assert (np.diff(model.predict(along)) >= 0).all()
    assert np.mean(model.predict(along) - model.predict(along.assign(town="Ely"))) > 30
    assert model.assess(along.assign(town="Hull"))["flagged"].all()
    assert_allclose(model.contributions(along).sum(axis=1), model.predict(along))


@pytest.mark.parametrize("model", [sf.SurefootRegressor(cv=2), sf.LinearRegressor()])
def test_shap_explains_a_model_of_a_frame(model, mixed):
    table, y = mixed[0][["area", "town"]], mixed[1]
    explainer = shap.KernelExplainer(model.fit(table, y).predict, table[:10])
    found = explainer.shap_values(table[10:12], silent=True)
    assert_allclose(found.sum(axis=1) + explainer.expected_value, model.predict(table[10:12]))
    assert model.feature_names_in_.tolist() == ["area", "town"]
