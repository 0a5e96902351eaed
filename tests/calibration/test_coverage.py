"""Coverage against known noise: the exact chance that each interval covers."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from surefoot import ForestRegressor, SurefootRegressor, stress_test


def chance(intervals, mean, sd):
    return norm.cdf(intervals[:, 1], mean, sd) - norm.cdf(intervals[:, 0], mean, sd)


def test_small_tables_cover_ordinary_rows_despite_irrelevant_columns():
    rng, seen = np.random.default_rng(0), []
    for _ in range(9):
        X = rng.normal(size=(400, 10))
        model = SurefootRegressor().fit(X[:100], X[:100, 0] + rng.normal(size=100))
        seen.append(
            [chance(model.predict_interval(X[100:], c), X[100:, 0], 1).mean() for c in (0.5, 0.9)]
        )
    assert (np.abs(np.mean(seen, axis=0) - [0.5, 0.9]) < 3 * np.std(seen, axis=0) / 3).all()


def test_a_large_table_is_calibrated_on_full_size_folds():
    rng = np.random.default_rng(1)
    X = rng.random((15_000, 2))
    mean = np.floor(8 * X[:, 0]) * X[:, 1]
    model = SurefootRegressor().fit(X[:13_000], mean[:13_000] + rng.normal(0, 0.2, 13_000))
    seen = chance(model.predict_interval(X[13_000:], 0.8), mean[13_000:], 0.2).mean()
    assert seen == pytest.approx(0.8, abs=3 * np.sqrt(0.16 / len(model.left_out_rows_)))


def test_the_trend_is_followed_into_a_gap_and_beyond_the_range():
    rng = np.random.default_rng(2)
    x = rng.uniform(0, 10, 1200)
    x = x[(x < 4) | (x > 6)]
    model = SurefootRegressor().fit(x[:, None], 3 * x - 9 + rng.normal(size=len(x)))
    new = np.array([2, 5, 11, 13, 1e6, 1e140])
    intervals = model.predict_interval(new[:, None], 0.8)
    assert (chance(intervals[:4], 3 * new[:4] - 9, 1) > 0.75).all()
    assert model.predict(new[:3, None]) == pytest.approx(3 * new[:3] - 9, abs=0.6)
    widths = np.ptp(intervals, axis=1)
    assert widths[0] == pytest.approx(2 * 1.2816, rel=0.15)
    assert widths[0] < widths[1] < 2 * widths[0]
    assert widths[2] < widths[3] < 100 < widths[4] < widths[5] < np.inf


def test_width_follows_the_local_noise():
    rng = np.random.default_rng(3)
    X = rng.uniform(-1, 1, (3000, 2))
    sd = np.where(X[:, 1] > 0, 3, 0.5)
    model = SurefootRegressor().fit(X[:2000], (X[:, 0] + sd * rng.normal(size=3000))[:2000])
    seen = pd.Series(chance(model.predict_interval(X[2000:], 0.8), X[2000:, 0], sd[2000:]))
    # One width for all would give 1.0 and 0.6. The forest blurs the step, worth about 0.02.
    allowed = 0.02 + 3 * np.sqrt(0.16 / 1000)
    assert seen.groupby(sd[2000:]).mean().tolist() == pytest.approx([0.8, 0.8], abs=allowed)


def test_a_skewed_response_gets_its_mean_and_its_lopsided_interval():
    rng = np.random.default_rng(4)
    x = rng.random((3000, 1))
    model = SurefootRegressor().fit(x, np.exp(2 * x[:, 0] + rng.normal(0, 0.8, 3000)))
    assert model.predict([[0.5]]) == pytest.approx(np.exp(1 + 0.32), rel=0.08)
    expected = np.exp(1 + 0.8 * norm.ppf([0.1, 0.5, 0.9]))
    quantiles = model.predict_quantiles([[0.5]], [0.1, 0.5, 0.9])[0]
    assert quantiles == pytest.approx(expected, rel=0.12)
    assert model.predict_cdf([[0.5]], quantiles)[0] == pytest.approx([0.1, 0.5, 0.9])


def test_groups_are_left_out_whole():
    rng = np.random.default_rng(5)
    sites, effects = rng.normal(size=(1100, 3)), rng.normal(size=100)
    groups = np.repeat(np.arange(100), 8)
    X, y = sites[groups] + rng.normal(0, 0.01, (800, 3)), effects[groups] + rng.normal(0, 0.1, 800)
    table = SurefootRegressor().fit(X, y, groups).assess(sites[100:], 0.8)
    seen = chance(table[["lower", "upper"]].to_numpy(), 0, 1).mean()
    assert seen == pytest.approx(0.8, abs=3 * np.sqrt(0.16 / 100))
    assert table["flagged"].mean() < 0.05 + 3 * np.sqrt(0.05 / 100)


@pytest.mark.parametrize("wild", ["response", "predictor"])
def test_one_wild_value_leaves_the_other_rows_alone(wild):
    rng = np.random.default_rng(6)
    X = rng.normal(size=(800, 2))
    y = X[:, 0] + rng.normal(0, 0.5, 800)
    (y if wild == "response" else X[:, 0])[0] = 1e12
    model = SurefootRegressor().fit(X[:600], y[:600])
    assert np.ptp(model.predict_interval(X[600:], 0.8), axis=1).mean() < 1.25 * 1.2816
    assert np.abs(model.predict(X[600:]) - X[600:, 0]).mean() < 0.15


def test_the_stress_test_tells_a_plain_forest_from_ours():
    rng = np.random.default_rng(7)
    X = rng.random((500, 2))
    y = 20 * X[:, 0] + rng.normal(0, 0.3, 500)
    plain, ours = (
        stress_test(m, X, y, coverage=0.8)
        for m in (ForestRegressor(max_features=None), SurefootRegressor())
    )
    assert plain.by_kind["rows"].tolist() == [100, 100, 200, 100]
    assert plain.by_kind.loc["tail", "coverage"] < 0.5 < 0.7 < ours.by_kind.loc["tail", "coverage"]
    assert ours.by_kind.loc["band", "flagged"] > 0.9
    assert ours.by_p_value["rows"].sum() == 500


def test_the_mean_has_no_step_in_a_gap():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 700)
    y, kept = x - 1.2 * np.sin(x / 1.5) + rng.normal(0, 0.45, 700), np.abs(x - 5) > 1.5
    means = SurefootRegressor().fit(x[kept, None], y[kept]).predict(np.linspace(4, 6, 41)[:, None])
    assert np.abs(np.diff(means)).max() < 0.2  # the truth rises by 0.09
