"""Least squares, quantile regression and formulas, against R and closed forms."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linprog

from surefoot import InputError, LinearQuantileRegressor, LinearRegressor

WLS, RQ = (
    json.loads((Path(__file__).parents[1] / "reference" / f"{name}.json").read_text())
    for name in ("wls", "rq")
)
TABLE = pd.DataFrame(RQ["data"]["syn"])


@pytest.mark.parametrize("kind", ["ols", "wls"])
def test_lm(kind):
    d, new, r = pd.DataFrame(WLS["data"]["d"]), pd.DataFrame(WLS["data"]["new"]), WLS[kind]
    w, new_w = (d.w, new.w) if kind == "wls" else (None, None)
    model = LinearRegressor("x").fit(d[["x"]], d.y, w)
    table = model.coefficient_table()
    assert_allclose(table.estimate, r["coefficients"], rtol=1e-10)
    assert_allclose(table.std_error, r["std_errors"], rtol=1e-10)
    assert_allclose(model.leverage_, r["hat_values"], rtol=1e-10)
    means = np.array(r["confidence_95"])
    assert_allclose(model.weights(new) @ d.y, means[:, 0], rtol=1e-10)
    assert_allclose(model.predict_mean_interval(new, 0.95), means[:, 1:], rtol=1e-9)
    expected = np.array(r["prediction_80"])[:, 1:]
    assert_allclose(model.predict_interval(new, 0.8, new_w), expected, rtol=1e-9)
    residuals = (d.y - np.polyval(r["coefficients"][::-1], d.x)) * (1 if w is None else w**0.5)
    sizes = r["residual_sd"] * np.sqrt(1 - np.array(r["hat_values"]))
    assert_allclose(model.standardised_residuals_, residuals / sizes, atol=1e-9)


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("y ~ x1 * x2 + g", "Intercept x1 x2 g[b] g[c] x1:x2"),
        ("g + x1 - 1", "g[a] g[b] g[c] x1"),
        ("0 + x1:g", "x1:g[a] x1:g[b] x1:g[c]"),
        ("(x1 + x2 + w)^2 - x2:x1", "Intercept x1 x2 w x1:w x2:w"),
        (". - g + log(`w`) + I(x1**2)", "Intercept x1 x2 w log(w) I(x1^2)"),
    ],
)
def test_formulas_expand_as_in_r(formula, terms):
    model = LinearRegressor(formula).fit(TABLE.drop(columns="y"), TABLE.y)
    assert list(model.coefficient_table().index) == terms.split()


@pytest.mark.parametrize(
    "formula",
    ["open('f')", "x1 +", "x1 x2", "x9", "x1^2", "log(g)", "log(-w)", "(x1", "log(y) ~ x1", "", 3],
)
def test_bad_formulas(formula):
    with pytest.raises(InputError):
        LinearRegressor(formula).fit(TABLE, TABLE.y)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"+-*/:^()~.01`2gw", "x1", "log(", "I(", "C("]), max_size=7))
def test_any_text_fits_or_is_refused(tokens):
    try:
        model = LinearRegressor(" ".join(tokens)).fit(TABLE[:12], TABLE.y[:12])
    except InputError:
        return
    assert np.isfinite(model.predict(TABLE[:12])).all()


@pytest.mark.parametrize("kind", [LinearRegressor, LinearQuantileRegressor])
def test_offsets_constants_and_copies_change_nothing(kind):
    X, formula = (TABLE[["x1", "x2"]] * 1024).round(), "x1 * x2 + I(x1^2)"
    expected = kind(formula).fit(X, TABLE.y).predict_interval(X)
    far = (X + 1.7e12).assign(one=0.1, sum=X.x1 + X.x2)
    model = kind(formula + " + one + sum").fit(far, TABLE.y)
    assert_allclose(model.predict_interval(far), expected, atol=1e-8)


@pytest.mark.parametrize("kind", [LinearRegressor, LinearQuantileRegressor])
def test_more_columns_than_rows_and_a_constant_response(kind):
    X = np.random.default_rng(0).normal(size=(30, 40))
    with pytest.raises(InputError, match="fewer columns"):
        kind().fit(X, X[:, -1]).predict_interval(X)
    assert_allclose(kind().fit(X[:, :2], np.full(30, 7)).predict_interval(X[:, :2]), 7)


def test_an_unseen_category_is_the_average_one():
    model = LinearRegressor("g").fit(TABLE[["g"]], TABLE.y)
    assert_allclose(model.predict(pd.DataFrame({"g": ["new", None]})), TABLE.y.mean())


@pytest.mark.parametrize("case", RQ["cases"])
def test_rq(case):
    X = pd.DataFrame(RQ["data"][case["data"]])
    y, w, level = X.pop(case["formula"].split()[0]), X.w if case["weighted"] else None, case["tau"]
    model = LinearQuantileRegressor(case["formula"], quantiles=[level]).fit(X, y, w)
    r = y - model.predict_quantiles(X, [level])[:, 0]
    loss = np.sum((1 if w is None else w) * r * (level - (r < 0)))
    assert loss <= case["check_loss"] * (1 + 1e-12)
    if level != 0.5:  # R warns that the median is not unique
        assert_allclose(np.c_[model.intercept_, model.coef_][0], case["coefficients"], rtol=1e-8)


@pytest.mark.parametrize("level", [0.01, 0.5, 0.9])
@pytest.mark.parametrize("tied", [False, True])
def test_large_tables_reach_the_optimum_of_the_linear_program(level, tied):
    rng = np.random.default_rng(1)
    X = np.c_[rng.lognormal(size=(5000, 2)), np.arange(5000) < 3]
    y = X[:, 0] * (1 + rng.standard_t(2, 5000))
    X, y = (X.round(), np.maximum(y, 0).round()) if tied else (X, y)
    model = LinearQuantileRegressor(quantiles=level).fit(X, y)
    r = y - model.predict_quantiles(X, level)[:, 0]
    dual = linprog(-y, A_eq=np.c_[np.ones(5000), X].T, b_eq=[0] * 4, bounds=(level - 1, level))
    assert r @ (level - (r < 0)) == pytest.approx(-dual.fun, rel=1e-9)


def test_crossing_planes_are_sorted_and_the_cdf_inverts_them():
    model = LinearQuantileRegressor().fit(TABLE[["x1"]], TABLE.y)
    far, levels = np.array([[-1e3], [0], [1e3]]), np.linspace(0.001, 0.999, 50)
    assert (np.diff(model.intercept_ + far @ model.coef_.T) < 0).any()
    quantiles = model.predict_quantiles(far, levels)
    assert (np.diff(quantiles) >= 0).all()
    assert_allclose(model.predict_cdf(far[:1], quantiles[0])[0], levels)


@pytest.mark.parametrize("tie", [0, 0.7])
def test_a_flat_quantile_meets_tied_responses_exactly(tie):
    y = tie + (np.arange(200) % 50 == 0)
    model = LinearQuantileRegressor().fit(TABLE[["x1"]], y)
    assert (model.predict_interval(TABLE[["x1"]], 0.5) == tie).all()
