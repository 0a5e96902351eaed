"""A large table is searched through a sample. Here the limits are lowered to meet small ones."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from surefoot import LinearRegressor, SparsityTest, SurefootRegressor, load, save
from surefoot.sparsity.reference import Reference


@pytest.fixture
def sampled(monkeypatch):
    monkeypatch.setattr("surefoot.sparsity.reference.MOST_INDEXED", 1500)
    monkeypatch.setattr("surefoot.sparsity.distance.MOST_CELLS", 0)
    monkeypatch.setattr("surefoot.sparsity.distance.FEWEST_ROWS", 1000)


def draw(n, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n, 3)), columns=[*"abc"]).assign(
        kind=rng.choice([*"uvwxyz"], n)
    )


@given(seed=st.integers(0, 999), most=st.sampled_from([100, 1000]))
def test_a_sample_keeps_what_chance_would_miss(seed, most):
    rng, n = np.random.default_rng(seed), 5000
    rows = np.column_stack([rng.standard_cauchy(n), np.minimum(rng.geometric(0.3, n), 20) - 1])
    rows[rng.integers(n), 0] = np.nan
    whole = Reference(rows, np.array([0, 20]), np.arange(n), np.arange(n), [], None, n - 5)
    sample = whole.thinned(most)
    assert 0.6 * most < len(sample.used) < 2 * most
    assert set(sample.rows[:, 1]) == set(rows[:, 1])
    for summary in (np.nanmin, np.nanmax, lambda x: np.isnan(x).sum()):
        assert summary(sample.rows[:, 0]) == summary(rows[:, 0])
    assert_array_equal(sample.used[-5:], np.arange(n - 5, n))


def test_false_alarms_and_nearest_rows_with_a_sample(sampled):
    X, new = draw(12_000, 0), draw(6000, 1)
    X.loc[:59, ["a", "b"]] = 6 + X.loc[:59, ["a", "b"]] / 20
    test = SparsityTest().fit(X)
    assert len(test.evidence_.distance.reference.used) < 1500
    error = np.sqrt(0.05 * 0.95 * (1 / len(new) + 1 / 6000))
    assert np.mean(test.p_values(new) < 0.05) == pytest.approx(0.05, abs=3.5 * error)
    assert test.p_values(X[:60]).mean() > 0.05
    points = test.evidence_.distance.points
    exact = cdist(points(test.columns_.encode(new[:40])), points(test.rows_)).argsort()[:, :3]
    assert test.explain(new[:40])["nearest_rows"].tolist() == exact.tolist()


def test_a_sampled_model_is_saved_and_updated(sampled, monkeypatch, tmp_path):
    X, far = draw(4000, 0), draw(40, 1).assign(a=lambda rows: 9 + rows["a"] / 9)
    model = SurefootRegressor(LinearRegressor()).fit(X, X["a"] + np.sin(99 * X["b"]))
    assert model.comparables(X[:30], 1)["label"].tolist() == [*range(30)]
    assert model.assess(far)["flagged"].all()
    before = model.update(far, far["a"] + 5).assess(far.assign(c=far["c"] + 0.01))
    assert (before["prediction"] - far["a"]).mean() > 2
    monkeypatch.undo()
    save(model, tmp_path / "m")
    pd.testing.assert_frame_equal(
        load(tmp_path / "m").assess(far.assign(c=far["c"] + 0.01)), before
    )


def test_a_quiet_table_lends_all_its_rows_to_the_process(monkeypatch):
    monkeypatch.setattr("surefoot.folds.plan.MOST_TRAINED", 7000)
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(13_000, 2))
    truth = np.sin(9 * X[:, 0] * X[:, 1]) * np.cos(7 * X[:, 0])
    y = truth + 0.01 * rng.normal(size=len(X))
    model = SurefootRegressor(cv=2).fit(X[:12_000], y[:12_000])
    found = model.assess(X[12_000:])
    assert len(model.targets_[0].predictor.parts["Gaussian process"].function.dual) < 1000
    # A process on 2,000 of the rows errs by about a twentieth of the noise's variance.
    assert np.mean((found["prediction"] - truth[12_000:]) ** 2) < 0.01**2 / 25
    covered = found["lower"].le(y[12_000:]) & found["upper"].ge(y[12_000:])
    assert covered.mean() == pytest.approx(0.9, abs=3.5 * np.sqrt(0.09 / 1000))
