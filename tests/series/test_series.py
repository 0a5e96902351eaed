"""Forecasts of series whose law is known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import surefoot as sf
from surefoot import InputError, SurefootRegressor, interval_coverage
from surefoot.columns.cells import DATE, as_dates, as_numbers
from surefoot.engine.damped_trends import DAMPING
from surefoot.series.frequency import Frequency
from surefoot.series.tracks import Tracks


def long_table(values, frequency="MS"):
    dates = pd.date_range("2015-01-01", periods=values.shape[1], freq=frequency)
    items = np.repeat([f"i{k:03}" for k in range(len(values))], len(dates))
    return pd.DataFrame({"item": items, "date": np.tile(dates, len(values))}), values.ravel()


def fitted(values, frequency="MS"):
    return SurefootRegressor(time_column="date").fit(*long_table(values, frequency))


@given(
    st.sampled_from(["h", "15min", "D", "B", "W-WED", "2W", "MS", "ME", "QS", "QE", "YS", "YE"]),
    st.dates(pd.Timestamp("1960-01-01").date(), pd.Timestamp("2040-01-01").date()),
    st.integers(15, 60),
)
def test_the_coming_periods_are_those_that_pandas_gives(spelling, start, n):
    dates = pd.date_range(start, periods=n + 9, freq=spelling)
    days = as_numbers(pd.Series(dates), DATE, "date")
    frequency = Frequency.find(days[:n], DATE)
    counts = frequency.open_up_to(frequency.periods(days).astype(np.int64))
    assert (np.diff(counts) == 1).all()
    assert as_dates(frequency.times(frequency.nth_open(counts))).tolist() == dates.tolist()


def test_the_growth_of_the_variance_is_the_sum_of_each_errors_effect():
    walks = np.random.default_rng(0).normal(size=(5, 80)).cumsum(axis=1).cumsum(axis=1)
    tracks = Tracks.learn(walks, np.zeros(5, bool), np.zeros(5, np.int64), 1)
    for h in (1, 2, 30):
        gains, trend_gains = tracks.gains.T[..., None]
        effects = gains + trend_gains * np.cumsum(DAMPING ** np.arange(1, h))
        expected = 1 + (effects**2).sum(axis=1) + (gains[:, 0] * h) ** 2 / 80
        assert_allclose(tracks(np.arange(5), np.full(5, h)).growths, expected)


@pytest.fixture(scope="module")
def walks():
    """Of very different sizes, each with its own pace, noise and season."""
    rng = np.random.default_rng(0)
    steps = np.repeat([0.01, 0.04], 30)[:, None]
    seasons = 0.3 * np.sin(np.pi * np.arange(72) / 6 + rng.uniform(0, 6, (60, 1)))
    levels = rng.normal(5, 2, (60, 1)) + (steps * rng.normal(size=(60, 72))).cumsum(axis=1)
    values = np.exp(levels + seasons)
    return values, steps, fitted(values[:, :60])


def test_each_series_has_the_width_of_its_own_random_walk(walks):
    values, steps, model = walks
    ends = model.predict_interval(model.future(12))
    assert interval_coverage(values[:, 60:].ravel(), ends) > 0.9 - 3 * np.sqrt(0.09 / 60)
    widths = np.log(ends[:, 1] / ends[:, 0]).reshape(60, 12)
    ratios = widths / (2 * 1.645 * steps * np.sqrt(np.arange(1, 13)))
    for kind in (slice(30), slice(30, 60)):
        assert np.median(ratios[kind], axis=0).min() > 0.8
        assert np.median(ratios[kind], axis=0).max() < 1.9
    assert (widths[:, -1] > 1.5 * widths[:, 0]).all()


def test_an_update_moves_each_series_on_and_survives_a_file(walks, tmp_path):
    values, steps, model = walks
    sf.save(model, tmp_path / "m")
    model = sf.load(tmp_path / "m")
    model.update(model.future(11), values[:, 60:71].ravel())
    sf.save(model, tmp_path / "m")
    rows = (model := sf.load(tmp_path / "m")).future(1)
    assert (rows["date"] == "2020-12-01").all()
    errors = np.log(model.predict(rows) / values[:, 71]) / steps[:, 0]
    assert np.sqrt(np.mean(errors**2)) < 1.7  # It is 1 at best, and 3.5 without the update.


def test_totals_by_several_columns_add_up(walks):
    rows = (model := walks[2]).future(3).assign(half=np.arange(180) // 90)
    fine, coarse = model.predict_total(rows, ["half", "date"]), model.predict_total(rows, "half")
    assert fine.index.names == ["half", "date"]
    assert fine["rows"].tolist() == [30] * 6
    assert_allclose(fine["prediction"].groupby("half").sum(), coarse["prediction"])
    with pytest.raises(InputError, match="'shop'"):
        model.predict_total(rows, ["half", "shop"])


def test_a_short_series_borrows_the_season_and_a_single_row_is_flagged():
    rng = np.random.default_rng(1)
    season = 1 + 0.4 * np.sin(np.pi * np.arange(54) / 6)
    values = rng.uniform(50, 200, (12, 1)) * season * rng.lognormal(0, 0.03, (12, 54))
    X, y = long_table(values[:, :48])
    kept = X["date"] >= X["item"].map({"i000": "2018-08", "i001": "2018-12"}).fillna("2000-01")
    model = SurefootRegressor(time_column="date").fit(X[kept], y[kept])
    found = model.assess(model.future(6))
    assert_allclose(found["prediction"][:6], values[0, 48:], rtol=0.15)
    assert found["flagged"].tolist() == [False] * 6 + [True] * 6 + [False] * 60
    assert "a series of 1 training row" in found["reason"][6]


@pytest.mark.parametrize(
    ("before", "after", "n_after"), [(100, 200, 5), (100, 0, 9), (0, 1000, 8), (100, 1000, 1)]
)
def test_a_break_in_one_series_spoils_neither_it_nor_the_others(before, after, n_after):
    means = np.array([[before], [100.0], [1e6]]).repeat(48, axis=1)
    means[0, -n_after:] = after
    model = fitted(means * np.random.default_rng(0).normal(1, 0.03, means.shape))
    found = model.predict(model.future(12)).reshape(3, 12)
    assert_allclose(found[1:], means[1:, :12], rtol=0.15)
    expected = after if n_after > 1 else before
    assert_allclose(found[0, 0], expected, atol=0.3 * max(expected, before))
    assert found[0].max() < 2 * max(before, after)


def test_prices_act_on_top_of_each_series_level():
    rng = np.random.default_rng(2)
    prices = rng.uniform(1, 2, (15, 101))
    values = np.exp(5 + rng.normal(0, 0.05, prices.shape).cumsum(axis=1)) / prices**2
    X, y = long_table(values, "W")
    X["price"], past = prices.ravel(), X["date"] < X["date"].max()
    model = SurefootRegressor(time_column="date").fit(X[past], y[past])
    rows = model.future(1)
    assert rows["price"].isna().all()
    assert np.abs(np.log(model.predict(rows.assign(price=prices[:, -1])) / y[~past])).mean() < 0.08


@pytest.mark.parametrize("n", [12, 24])
def test_one_short_series_gets_an_interval_that_holds(n):
    held = []
    for seed in range(16):
        values = 100 + np.random.default_rng(seed).normal(size=(1, n + 4))
        model = fitted(values[:, :n])
        held.append(interval_coverage(values[0, n:], model.predict_interval(model.future(4))))
    assert np.mean(held) > 0.9 - 3 * np.std(held) / 4


def test_a_backtest_agrees_with_fits_made_by_hand():
    values = 50 + np.random.default_rng(3).normal(size=(3, 40)).cumsum(axis=1)
    found = sf.backtest(SurefootRegressor(time_column="date"), *long_table(values), 2, 2)
    errors, naive = [], []
    for n in (36, 38):
        model = fitted(values[:, :n])
        errors.append(model.predict(model.future(2)).reshape(3, 2) - values[:, n : n + 2])
        naive.append(values[:, n - 12 : n - 10] - values[:, n : n + 2])
    assert found["rows"].to_dict() == {1: 6, 2: 6}
    assert_allclose(found["error"], np.abs(errors).mean(axis=(0, 1)))
    assert_allclose(found["naive_error"], np.abs(naive).mean(axis=(0, 1)))


def test_rows_that_are_no_series_have_no_future():
    rng = np.random.default_rng(4)
    X = pd.DataFrame({"day": rng.integers(20, size=100), "size": rng.random(100)})
    with pytest.raises(InputError, match="not series"):
        SurefootRegressor(time_column="day").fit(X, X["size"]).future(1)
    with pytest.raises(InputError, match="too few different times"):
        SurefootRegressor(time_column="day").fit(X.assign(day=1), X["size"])
