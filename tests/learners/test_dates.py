"""Calendars, levels that follow a series, and the horizon."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

from surefoot import SurefootRegressor, interval_coverage, load, save
from surefoot.columns.calendar import Calendar, is_years
from surefoot.columns.encoding import Columns


def derived(dates):
    columns, rows = Columns.learn(pd.DataFrame({"when": dates}))
    calendar = Calendar.learn(rows, columns.kinds)
    return dict(zip(calendar.cycles, calendar(rows)[:, 1:].T, strict=True))


@given(start=st.integers(-40_000, 40_000), hours=st.sampled_from([5, 7, 25]))
def test_the_calendar_agrees_with_pandas(start, hours):
    dates = pd.Timestamp(0) + pd.to_timedelta(start * 24 + np.arange(0, 24_000, hours), "h")
    found = derived(dates)
    assert_array_equal(found["weekday"], dates.day_of_week)
    assert_array_equal(found["hour"], dates.hour)
    assert_array_equal(found["season"], (dates.month - 1) * 31 + dates.day - 1)
    thanksgiving = (dates.month == 11) & (dates.day_of_week == 3) & ((dates.day - 1) // 7 == 3)
    assert_array_equal(
        found["floating day"] == found["floating day"][thanksgiving][0], thanksgiving
    )


def test_only_cycles_that_come_round_are_derived():
    assert list(derived(pd.date_range("2020", periods=200))) == ["weekday", "day of the month"]
    assert list(derived(pd.date_range("2020", periods=60, freq="MS"))) == ["season"]
    assert list(derived(2000 + np.arange(60) / 12)) == ["fraction of a year"]
    areas = np.random.default_rng(0).uniform(1800, 2100, 500)
    assert not any(map(is_years, [areas, areas.round(1), np.arange(1990.0, 2020)]))


@pytest.mark.parametrize("time_column", [None, "when"])
def test_a_date_carries_its_weekday_and_hour(time_column):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"when": pd.date_range("2021", periods=600, freq="5h"), "x": rng.random(600)})
    truth = 5 * (X["when"].dt.day_of_week > 4) + 3 * np.sin(X["when"].dt.hour / 4)
    model = SurefootRegressor(time_column=time_column).fit(
        X[:540], truth[:540] + rng.normal(size=540)
    )
    assert np.sqrt(np.mean((model.predict(X[540:]) - truth[540:]) ** 2)) < 0.5
    assert model.feature_importances_[0] > 0.95
    assert not model.assess(X[540:])["reason"].str.contains("weekday|hour").any()


def shops(rng, step, n_shops=25, n_weeks=110):
    """Each shop's level takes a random step each week, under noise of standard deviation 1."""
    levels = rng.normal(0, step, (n_weeks, n_shops)).cumsum(axis=0) + rng.normal(0, 5, n_shops)
    X = pd.DataFrame({"week": np.arange(n_weeks).repeat(n_shops)})
    X["shop"] = [f"shop {i}" for i in range(n_shops)] * n_weeks
    return X, (levels + rng.normal(size=levels.shape)).ravel(), levels


def test_the_level_follows_each_series_and_the_interval_grows(tmp_path):
    X, y, levels = shops(np.random.default_rng(0), step=0.5)
    model = SurefootRegressor(time_column="week").fit(X[:2500], y[:2500])
    table = model.assess(X[2500:])
    # A Kalman filter that knew both variances would be off by 0.62.
    assert np.sqrt(np.mean((table["prediction"][:25] - levels[99]) ** 2)) < 0.9
    widths = (table["upper"] - table["lower"]).groupby(X["week"]).mean()
    ideal = 2 * 1.645 * np.sqrt(1 + 0.39 + 0.25 * np.arange(1, 11))
    assert widths.is_monotonic_increasing
    assert_allclose(widths, ideal, rtol=0.2)
    assert interval_coverage(y[2500:], table[["lower", "upper"]]) > 0.9 - 3 * np.sqrt(0.09 / 60)
    save(model, tmp_path / "m")
    pd.testing.assert_frame_equal(load(tmp_path / "m").assess(X[2500:]), table)


@pytest.mark.parametrize("estimator", [None, Ridge(1e-6)])
def test_a_steady_series_is_no_wider_than_its_noise(estimator):
    X, y, _ = shops(np.random.default_rng(1), step=0, n_shops=12)
    model = SurefootRegressor(estimator, time_column="week").fit(X[:1200], y[:1200])
    assert_allclose(np.diff(model.predict_interval(X[1200:])).mean(), 2 * 1.645, rtol=0.12)


def test_a_steady_rise_goes_on():
    rng = np.random.default_rng(2)
    X = pd.DataFrame({"month": np.arange(132.0)})
    model = SurefootRegressor(time_column="month").fit(
        X[:120], X[:120]["month"] + rng.normal(size=120)
    )
    assert_allclose(model.predict(X[120:]), X[120:]["month"], atol=2)
