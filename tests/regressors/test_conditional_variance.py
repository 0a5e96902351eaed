import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.neighbors import KNeighborsRegressor

from surefoot import (
    ConditionalVarianceRegressor,
    InputError,
    KernelRegressor,
    LinearRegressor,
    interval_coverage,
)


def draw(n, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(0, 2, n)
    return x[:, None], 1 + 0.5 * x + (0.5 + 0.8 * x**2) * rng.normal(size=n)


def test_the_textbook_simulation():
    new, y = draw(9000, 99)
    quiet, _, noisy = np.split(np.argsort(np.abs(new[:, 0])), 3)
    coverages, slopes = [], []
    for seed in range(10):
        model = ConditionalVarianceRegressor().fit(*draw(1000, seed))
        ends = model.predict_interval(new, 0.8)
        coverages.append([interval_coverage(y[third], ends[third]) for third in (quiet, noisy)])
        slopes.append(model.history()["x0"].iloc[[0, -1]])
        assert model.converged_
    assert_allclose(np.mean(coverages, axis=0), 0.805, atol=0.035)  # standard errors are 0.01
    least_squares, ours = np.mean((np.array(slopes) - 0.5) ** 2, axis=0)
    assert ours < least_squares / 2


@pytest.mark.parametrize("variance", ["kernel", "linear", KNeighborsRegressor(200)])
def test_each_model_finds_a_linear_variance(variance):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, (3000, 1))
    y = x[:, 0] + np.sqrt(1 + x[:, 0]) * rng.normal(size=3000)
    model = ConditionalVarianceRegressor(variance=variance).fit(x, y)
    assert_allclose(model.predict_std([[3], [8]]), [2, 3], rtol=0.15)  # 3 / sqrt(2 * 200)


def test_a_negative_linear_variance_is_held_above_zero():
    x, y = draw(500, 0)
    model = ConditionalVarianceRegressor(variance="linear").fit(np.abs(x), y)
    assert model.variance_.predict(np.zeros((1, 1)))[0] < 0
    assert 0.3 < model.predict_std([[0]])[0] < 3


def test_no_row_runs_away_with_the_weight():
    model = ConditionalVarianceRegressor(variance=KNeighborsRegressor(3)).fit(*draw(200, 0))
    assert model.solution_.leverage.max() < 0.9


def test_without_spare_rows_the_noise_is_unknown():
    model = ConditionalVarianceRegressor().fit(np.eye(4), [1, 2, 3, 5])
    with pytest.raises(InputError, match="noise is unknown"):
        model.predict_std(np.eye(4))


def test_the_textbook_table():
    path = Path(__file__).parents[3] / "shared/reference/wls.json"
    if not path.exists():
        pytest.skip("The textbook's table has no licence, so it is not in the repository.")
    reference = json.loads(path.read_text())
    r, table = reference["textbook"], reference["data"]["AD"]
    x, y = np.c_[table["HippoNV"]], np.array(table["MMSCORE"])
    squares = (y - LinearRegressor().fit(x, y).predict(x)) ** 2
    variances = KernelRegressor(bandwidth=r["bandwidth"]).fit(x, squares).predict(x)
    estimates = LinearRegressor().fit(x, y, 1 / variances).coefficient_table()["estimate"]
    assert_allclose(estimates, r["wls_coefficients"], rtol=1e-8)
    slope = ConditionalVarianceRegressor().fit(x, y).coef_[0]
    assert abs(slope - r["wls_coefficients"][1]) < r["wls_std_errors"][1]


@pytest.mark.parametrize("variance", ["kernel", "linear"])
def test_a_wrong_formula_predicts_about_as_well_as_least_squares(variance):
    rng = np.random.default_rng(0)
    x = rng.exponential(size=(1000, 1))
    y = np.log(x[:, 0] + 0.05) + rng.normal(0, 0.1, 1000)
    model = ConditionalVarianceRegressor(variance=variance).fit(x[:500], y[:500])
    plain = LinearRegressor().fit(x[:500], y[:500])
    assert model.score(x[:500], y[:500]) > plain.score(x[:500], y[:500]) - 0.1
    assert 0.74 < interval_coverage(y[500:], model.predict_interval(x[500:], 0.8)) < 0.86
