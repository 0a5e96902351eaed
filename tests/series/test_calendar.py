"""Times as people have them, and days that matter."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import surefoot as sf
from surefoot import InputError, SurefootRegressor
from surefoot.notes import NoteWarning


def forecast(times, means, n_past, **settings):
    """With noise of deviation 3."""
    X = times if isinstance(times, pd.DataFrame) else pd.DataFrame({"t": times})
    y = np.asarray(means) + np.random.default_rng(0).normal(0, 3, len(X))
    model = SurefootRegressor(time_column="t", **settings).fit(X[:n_past], y[:n_past])
    return model, model.assess(X[n_past:])


def test_whole_years_of_growth_are_no_season():
    line = 100 + 20 * np.arange(820) / 365
    _, found = forecast(pd.date_range("2022-01-01", periods=820), line, 730)
    assert_allclose(found["prediction"], line[730:], atol=2.5)


def test_under_two_years_of_growth_get_a_narrow_interval():
    _, found = forecast(pd.date_range("2019-01-07", periods=106, freq="W"), 2 * np.arange(106), 103)
    assert (found["upper"] - found["lower"]).max() < 2.5 * 3.29 * 3


def test_hours_are_those_of_the_local_clock(tmp_path):
    times = pd.date_range("2024-03-01", "2024-04-03", freq="h", tz="Europe/Berlin")
    means = 20 + 60 * ((times.hour >= 8) & (times.hour < 17))
    model, found = forecast(times, means, 720)
    assert_allclose(found["prediction"], means[720:], atol=6)
    sf.save(model, tmp_path / "m")
    model = sf.load(tmp_path / "m")
    in_utc = pd.DataFrame({"t": times[720:].tz_convert("UTC")})
    assert_allclose(model.predict(in_utc), found["prediction"])
    assert model.future(2)["t"].tolist() == times[720:722].tolist()


@pytest.mark.parametrize(
    ("step", "is_open", "words"),
    [
        ("D", lambda t: t.day_of_week < 5, "training has no S"),
        ("h", lambda t: (t.hour >= 8) & (t.hour < 18), "which training never has"),
    ],
)
def test_times_that_training_never_had_are_flagged_and_are_no_part_of_the_future(
    step, is_open, words
):
    times = pd.date_range("2024-01-01", periods=250, freq=step)
    past, later = times[:200][is_open(times[:200])], times[200:]
    model, found = forecast(past.append(later), np.full(len(past) + 50, 50), len(past))
    assert found["flagged"].tolist() == (~is_open(later)).tolist()
    assert found["reason"][found["flagged"]].str.contains(words).all()
    assert model.future(12)["t"].tolist() == later[is_open(later)][:12].tolist()


@pytest.mark.parametrize("step", ["D", "W"])
def test_one_surge_is_no_season_and_two_are(step):
    days = pd.date_range("2019-01-01", "2021-05-10", freq=step)
    is_spring, n = (days.day_of_year > 74) & (days.day_of_year < 135), np.sum(days.year < 2021)
    for surges, expected in [(is_spring & (days.year == 2020), 100), (is_spring, 200)]:
        _, found = forecast(days, 100 + 100 * surges, n)
        assert found["prediction"][is_spring[n:]].mean() == pytest.approx(expected, abs=10)


def test_easter_and_paydays_are_learnt_unasked():
    days = pd.date_range("2021-01-01", "2024-06-30")
    easters = pd.to_datetime(["2021-04-04", "2022-04-17", "2023-04-09", "2024-03-31"])
    is_off = days.isin(easters - pd.Timedelta(days=2)) | days.isin(easters + pd.Timedelta(days=1))
    means = 100 - 70 * is_off + 60 * (days.is_month_end | (days.day == 15))
    _, found = forecast(days, means, 1095)
    assert_allclose(found["prediction"], means[1095:], atol=10)


def test_a_countrys_holidays_are_known_from_others_before_them():
    days = pd.date_range("2023-01-01", "2023-10-10")
    off = ["01-01", "04-07", "04-10", "05-01", "05-18", "05-29", "10-03"]
    means = 100 - 70 * days.strftime("%m-%d").isin(off)
    _, found = forecast(days, means, 260, holidays="DE")
    assert found["prediction"][means[260:] == 30].item() < 65
    with pytest.raises(InputError, match="No holidays are known for 'Atlantis'"):
        forecast(days, means, 260, holidays="Atlantis")


def test_absent_periods_get_a_warning():
    days = pd.date_range("2024-01-01", periods=200)
    sold = np.random.default_rng(0).poisson(1, 200)
    n_absent = np.count_nonzero(np.trim_zeros(sold) == 0)
    with pytest.warns(NoteWarning, match=f"lack a row for {n_absent} days"):
        SurefootRegressor(time_column="t").fit(pd.DataFrame({"t": days[sold > 0]}), sold[sold > 0])


@pytest.mark.parametrize(
    ("step", "pattern", "kind"),
    [
        ("W-MON", "%G%V", int),
        ("W-MON", "%G-W%V", str),
        ("MS", "%Y%m", int),
        ("MS", "%b %Y", str),
        ("MS", "%b-%y", str),
        ("MS", "%m/%Y", str),
        ("D", "%Y%m%d", int),
        ("QS", "%Y-Q{}", str),
        ("QS", "Q{} %Y", str),
    ],
)
def test_a_time_in_text_or_in_a_code_is_the_same_as_its_date(step, pattern, kind):
    dates = pd.date_range("2020-10-01", periods=36, freq=step)
    spelt = [kind(date.strftime(pattern).format(date.quarter)) for date in dates]
    model, found = forecast(spelt, np.arange(36), 30)
    pd.testing.assert_frame_equal(found, forecast(dates, np.arange(36), 30)[1])
    assert model.future(6)["t"].tolist() == (spelt if kind is int else dates.tolist())[30:]


def test_a_week_that_its_year_lacks_is_refused():
    weeks = [202051, 202052, 202053, *range(202101, 202130), 202153]
    with pytest.raises(InputError, match="202153, which is not a year and week"):
        forecast(weeks, np.arange(33), 32)


def test_columns_that_repeat_the_time_change_nothing():
    dates = pd.date_range("2015-01-01", periods=72, freq="MS")
    means = 300 + np.arange(72) + 20 * np.sin(np.pi * dates.month / 6)
    X = pd.DataFrame({"t": dates, "year": dates.year, "name": dates.month_name(), "n": range(72)})
    model, found = forecast(X, means, 60)
    assert not found["flagged"].any()
    assert_allclose(found["prediction"], means[60:], atol=8)
    assert model.future(12).astype(object).values.tolist() == X[60:].values.tolist()
