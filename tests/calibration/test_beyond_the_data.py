"""Answers in holes and tails, where a formula or the plain spread of the target gives the truth."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from surefoot import SurefootRegressor
from surefoot.notes import NoteWarning

FORMULAS = {
    "a difference": lambda X: X["a"] - 2 * X["b"],
    "an exponential": lambda X: 1000 * np.exp(X["a"]),
    "a logarithm": lambda X: np.log(X["a"]),
    "a ratio": lambda X: X["a"] / X["b"],
}


def table(n, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.lognormal(0, 0.4, (n, 3)), columns=[*"abc"]), rng


def widths(found):
    return found["upper"] - found["lower"]


@pytest.mark.parametrize("n", [80, 500])
@pytest.mark.parametrize("formula", FORMULAS)
def test_an_exact_relation_is_followed_past_the_range(formula, n):
    X, _ = table(n, n)
    y, new = FORMULAS[formula](X), ~X["a"].rank(pct=True).between(0.15, 0.9)
    found = SurefootRegressor().fit(X[~new], y[~new]).assess(X[new], 0.8)
    assert_allclose(found["prediction"], y[new], rtol=0.01, atol=0.01 * y.std())
    assert y[new].between(found["lower"], found["upper"]).mean() >= 0.8
    assert widths(found).median() < 0.05 * y.std()


def test_a_copy_of_a_positive_column_goes_on_to_zero():
    X, _ = table(200, 0)
    X["a"] **= 3
    model = SurefootRegressor(allow_negative=True).fit(X, X["a"])
    assert_allclose(model.predict(X[:2].assign(a=[0, -1])), [0, -1], atol=1e-3)


def test_an_exact_line_goes_on_through_a_long_tail():
    X, _ = table(300, 0)
    X["a"] **= 5
    y, new = 500 - X.sum(axis=1), X["a"] > X["a"].quantile(0.85)
    assert X["a"].max() > 10 * X["a"][~new].max()
    assert_allclose(SurefootRegressor().fit(X[~new], y[~new]).predict(X[new]), y[new], atol=0.1)


def test_a_small_difference_of_large_columns_is_found():
    """A plot's number within its site is its serial number less the site's first."""
    X, rng = table(300, 0)
    sites, plots = rng.integers(8, size=300), rng.uniform(0, 36, 300)
    X = X.assign(site=sites.astype(str), serial=36 * sites + plots)
    found = SurefootRegressor().fit(X[:200], plots[:200]).predict(X[200:])
    assert_allclose(found, plots[200:], atol=0.1)


def test_a_product_does_not_claim_to_know_a_negative_factor():
    X, _ = table(200, 0)
    found = (
        SurefootRegressor(allow_negative=True).fit(X, X["a"] * X["b"]).assess(X[:5] * [-1, 1, 1])
    )
    assert found["flagged"].all()
    assert (found["lower"] < 0).all()
    assert (widths(found) > (X["a"] * X["b"])[:5] / 2).all()


def test_a_sum_of_whole_numbers_does_not_round_a_fraction_away():
    X = (10 * table(200, 0)[0]).round()
    found = SurefootRegressor().fit(X, X["a"] + X["b"]).assess(X[:20].add([0, 0.3, 0]))
    assert (X["a"] + X["b"] + 0.3)[:20].between(found["lower"], found["upper"]).all()


def test_huge_targets_in_one_corner_are_no_slips():
    X, rng = table(800, 0)
    corner = (X["a"] > 1.5) & (X["b"] > 1.5)
    y = 10 + rng.normal(size=800) + corner * rng.normal(5000, 300, 800)
    with pytest.warns(NoteWarning, match="Kept"):
        model = SurefootRegressor().fit(X, y)
    assert model.predict(X[corner]).mean() > 2500


def test_a_hole_is_not_confined_to_the_few_values_seen():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"doses": rng.choice([1, 2, 3, 6, 7, 8], 400), "age": rng.normal(size=400)})
    model = SurefootRegressor().fit(X, -np.log(X["doses"]))
    found = model.assess(pd.DataFrame({"doses": [4, 5], "age": 0.0}), 0.8)
    assert_allclose(found["prediction"], -np.log([4, 5]), atol=0.01)
    assert (found["lower"] <= -np.log([4, 5])).all()
    assert (found["upper"] >= -np.log([4, 5])).all()


@pytest.mark.parametrize("other_matters", [False, True])
def test_being_far_out_in_a_column_that_says_nothing_hardly_widens(other_matters):
    ratios = []
    for seed in range(4):
        X, rng = table(300, seed)
        y = 10 * X["b"] * other_matters + rng.normal(size=300)
        model = SurefootRegressor().fit(X, y)
        far, near = model.assess(X.assign(a=X["a"].max() * 1.3), 0.8), model.assess(X, 0.8)
        ratios.append(widths(far).median() / widths(near).median())
    assert 1 <= np.mean(ratios) < 1.4


@pytest.mark.parametrize("seed", range(3))
def test_undoing_a_logarithm_gives_no_absurd_end(seed):
    X, rng = table(120, seed)
    y = np.exp(3 * np.log(X["a"]) + rng.normal(0, 2, 120))
    new = pd.concat([X, X.assign(b=5 * X["b"].max()), X.assign(c=0.0)])
    assert SurefootRegressor().fit(X, y).assess(new, 0.8)["upper"].max() < 5 * y.max()


def test_a_few_huge_targets_are_fitted_as_closely_as_their_noise_allows():
    """Most rows are small and noisy. The large ones are steady, and differ from each other."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"firm": rng.integers(60, size=4000), "year": rng.integers(20, size=4000)})
    is_large = X["firm"] < 2
    means = np.where(is_large, 1e4 * (2 + np.sin(X["year"] / 2 + 3 * X["firm"])), 1 + X["firm"])
    y = means * rng.lognormal(0, np.where(is_large, 0.03, 1))
    X["firm"] = X["firm"].astype(str)
    found = SurefootRegressor().fit(X, y).predict(X[is_large])
    assert np.abs(found / means[is_large] - 1).mean() < 0.1
