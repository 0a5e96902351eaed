import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from surefoot import InputError, KNNRegressor, SparsityTest, SurefootRegressor


def test_assess_keeps_the_index_and_flags_by_alpha(mixed):
    X, y = mixed
    model = SurefootRegressor(KNNRegressor(), sparsity_test=SparsityTest(alpha=0.3))
    table = model.fit(X[:250], y[:250]).assess(X[250:], coverage=0.8)
    assert list(table) == ["prediction", "lower", "upper", "p_value", "flagged", "reason"]
    assert table.index.equals(X.index[250:])
    assert table["flagged"].equals(table["p_value"] < 0.3)
    assert table["flagged"].equals(table["reason"] != "")
    assert_allclose(table[["lower", "upper"]], model.predict_interval(X[250:], 0.8))
    assert_allclose(table["prediction"], KNNRegressor().fit(X[:250], y[:250]).predict(X[250:]))
    assert model.assess(X[:0]).shape == (0, 6)


def test_a_pipeline_gets_the_users_own_table(mixed):
    X, y = mixed
    columns = make_column_transformer((OneHotEncoder(), ["town"]), ("passthrough", ["area"]))
    pipeline = make_pipeline(columns, Ridge())
    assert_allclose(SurefootRegressor(pipeline).fit(X, y).predict(X), pipeline.fit(X, y).predict(X))


def test_an_estimator_that_takes_only_numbers_is_given_numbers(mixed):
    model = SurefootRegressor(Ridge()).fit(*mixed)
    assert model.score(*mixed) > 0.95
    assert any("Ridge could not read the table" in note for note in model.notes_)


def test_a_frozen_model_is_calibrated_and_not_refitted():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 2))
    y = X[:, 0] + rng.normal(size=4000)
    biased = Ridge().fit(X[:100], y[:100] + 2)
    model = SurefootRegressor(FrozenEstimator(biased)).fit(X[:1000], y[:1000])
    assert_allclose(model.predict(X), biased.predict(X))
    lower, upper = model.predict_interval(X[1000:], 0.8).T
    seen = np.mean((lower <= y[1000:]) & (y[1000:] <= upper))
    assert seen == pytest.approx(0.8, abs=3 * np.sqrt(0.16 * (1 / 1000 + 1 / 3000)))


def test_a_response_that_is_never_negative_gets_no_negative_bound():
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 5, (400, 1))
    y = rng.poisson(x[:, 0])
    floored, free = (SurefootRegressor(allow_negative=a).fit(x, y) for a in (False, True))
    assert free.predict_interval([[-3]])[0, 0] < 0 == floored.predict_interval([[-3]])[0, 0]
    assert ["never negative" in " ".join(m.notes_) for m in (floored, free)] == [True, False]


def test_a_time_column_allows_for_drift_and_for_being_later():
    rng = np.random.default_rng(2)
    X = pd.DataFrame({"day": pd.date_range("2020", periods=700), "x": rng.normal(size=700)})
    y = X["x"] + np.cumsum(rng.normal(0, 0.1, 700)) + rng.normal(0, 0.2, 700)
    plain, timed = (SurefootRegressor(time_column=c).fit(X[:630], y[:630]) for c in (None, "day"))
    before, after = plain.assess(X[630:]), timed.assess(X[630:])
    assert before["flagged"].mean() > 0.9 > 0.2 > after["flagged"].mean()
    assert timed.left_out_rows_.min() == 315
    assert timed.sparsity_test_.explain(X[630:])["flagged"].equals(after["flagged"])
    assert_allclose(timed.sparsity_test_.p_values(X[630:]), after["p_value"])
    assert y[630:].between(after["lower"], after["upper"]).mean() > 0.8
    far = timed.assess(X[:1].assign(day=pd.Timestamp("2030-05-06"))).iloc[0]
    assert far["flagged"]
    assert far["reason"].startswith(
        "day = 2030-05-06 is long after the training period (2020-01-01"
    )
    with pytest.raises(InputError, match="'date' is not among the columns"):
        SurefootRegressor(time_column="date").fit(X, y)


def test_groups_follow_metadata_routing(mixed):
    X, y = mixed
    groups = np.arange(300) // 30
    with sklearn.config_context(enable_metadata_routing=True):
        model = SurefootRegressor(KNNRegressor()).set_fit_request(groups=True)
        found = cross_validate(
            model, X, y, cv=GroupKFold(2), params={"groups": groups}, return_estimator=True
        )
    assert "only 5 groups" in found["estimator"][0].notes_[-1]


def test_too_few_rows_for_the_coverage(mixed):
    X, y = mixed
    with pytest.raises(InputError, match="99% needs at least 199 training rows, and there are 30"):
        SurefootRegressor().fit(X[:30], y[:30]).assess(X, coverage=0.99)


@pytest.mark.filterwarnings("ignore:No row can be flagged")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=10)
@given(seed=st.integers(0, 9999), n=st.sampled_from([4, 12, 45]), p=st.sampled_from([1, 3, 60]))
def test_any_small_table_gives_finite_nested_intervals(seed, n, p):
    rng = np.random.default_rng(seed)
    makers = [
        lambda: rng.normal(size=n) + 1e9,
        lambda: rng.lognormal(0, 4, n),
        lambda: (rng.random(n) < 0.1) * 1.0,
        lambda: np.full(n, 0.1),
        lambda: np.where(rng.random(n) < 0.7, np.nan, rng.random(n)),
        lambda: np.full(n, np.nan),
        lambda: rng.integers(0, n, n).astype(str),
    ]
    X = pd.DataFrame({f"c{j}": makers[rng.integers(7)]() for j in range(p)})
    model = SurefootRegressor().fit(X, makers[rng.integers(4)]())
    new = pd.concat([X, X.apply(lambda c: c * -1e30 if c.dtype == float else c + "?")])
    quantiles = model.predict_quantiles(new, [0.1, 0.3, 0.7, 0.9])
    assert np.isfinite(quantiles).all()
    assert (np.diff(quantiles) >= 0).all()
    assert model.assess(new, 0.5)[["prediction", "p_value"]].notna().all(axis=None)


@pytest.mark.parametrize("as_table", [pd.DataFrame, np.asarray])
def test_a_newly_missing_value_is_predicted_by_an_estimator_that_takes_none(as_table):
    X = pd.DataFrame({"a": np.arange(41.0), "b": np.arange(41) % 2})
    model = SurefootRegressor(Ridge(1e-9)).fit(as_table(X), X["a"] + X["b"])
    table = model.assess(as_table(pd.DataFrame({"a": [np.nan, 3], "b": [1, 1]})))
    assert_allclose(table["prediction"], [21, 4])
    assert table["flagged"].tolist() == [True, False]


def test_a_failure_in_a_fold_says_why_rows_were_left_out():
    X = pd.DataFrame({"kind": ["rare", *"ab" * 10]})
    with pytest.raises(InputError, match=r"To calibrate, Pipeline .* unknown categories \['rare'"):
        SurefootRegressor(make_pipeline(OneHotEncoder(), Ridge())).fit(X, np.arange(21))


@pytest.mark.parametrize(
    "settings", [{"estimator": Ridge}, {"estimator": "forest"}, {"sparsity_test": "adaptive"}]
)
def test_a_setting_that_is_no_estimator_is_named(settings, mixed):
    with pytest.raises(InputError, match=f"^{next(iter(settings))} must be None or"):
        SurefootRegressor(**settings).fit(*mixed)


def test_a_missing_or_far_time_is_explained():
    X = pd.DataFrame({"t": np.arange(60.0), "x": np.arange(60) % 3})
    model = SurefootRegressor(Ridge(), time_column="t").fit(X, X["x"])
    table = model.explain(pd.DataFrame({"t": [np.nan, 500, 61], "x": 1}))
    assert table["flagged"].tolist() == [True, True, False]
    assert table["kind"].tolist() == ["missing value", "beyond range", ""]
    assert table["columns"].tolist() == [["t"], ["t"], []]


def test_a_new_value_of_a_predictor_with_few_values_gets_a_sensible_width():
    rng = np.random.default_rng(0)
    dose = rng.integers(1, 6, (200, 1))
    model = SurefootRegressor().fit(dose, dose[:, 0] + rng.normal(size=200))
    seen, between, beyond = np.diff(model.predict_interval([[3], [2.5], [6]], 0.8))[:, 0]
    assert 2 < seen < 3.2  # 2.56 is ideal
    assert max(between, beyond) < 3 * seen


def test_a_line_that_runs_far_below_zero_gets_a_wide_interval():
    x = np.linspace(0, 1, 60)[:, None]
    model = SurefootRegressor(Ridge(), bounds=(0, None))
    model.fit(x, 10 - 5 * x[:, 0] + np.resize([0.1, -0.1], 60))
    [[lower, upper]] = model.predict_interval([[1e6]], 0.8)
    assert lower == 0
    assert upper > 10


@pytest.mark.parametrize("estimator", [None, Ridge(1e-6)])
def test_a_trend_that_runs_below_zero_leaves_an_interval(estimator):
    rng = np.random.default_rng(3)
    x = rng.random((300, 1))
    model = SurefootRegressor(estimator, bounds=(0, None))
    model.fit(x, 10.5 - 10 * x[:, 0] + rng.normal(0, 0.1, 300))
    lower, upper = model.predict_interval([[1.5], [3], [10]]).T
    assert lower.tolist() == [0, 0, 0]
    assert 0.1 < upper[0] < upper[1] < upper[2]


@pytest.mark.parametrize("types", [("float32", "float64"), ("float64", "float32")])
def test_single_and_double_precision_give_the_same_flags(types):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice([0.1, 0.3, 0.7], (300, 2))).assign(x=rng.random(300), fixed=0.7)
    X = X.rename(columns=str)
    model = SurefootRegressor().fit(X[:200].astype(types[0]), X[:200].sum(axis=1) + rng.random(200))
    same, other = (model.assess(X.astype(own)) for own in types)
    assert other["flagged"].equals(same["flagged"])
    assert_allclose(other[["lower", "upper"]], same[["lower", "upper"]], 1e-4)
    assert_allclose(model.sparsity_test_.p_values(X.astype(types[1])), same["p_value"])
