import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, ttest_1samp
from sklearn.linear_model import LinearRegression

from surefoot import InputError, SurefootRegressor


def rows(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.uniform(size=n), "ward": np.array(list("abcde"))[np.arange(n) % 5]})
    X["day"] = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 366, n), "D")
    return X, 3 * X["x"].to_numpy(), rng.normal(size=n)


@pytest.fixture(scope="module")
def model():
    X, means, errors = rows(3000, 0)
    return SurefootRegressor(LinearRegression()).fit(X, means + errors)


def test_the_figures_and_their_limits_are_the_textbook_ones(model):
    X, means, errors = rows(300, 1)
    X["day"], y = X["day"] + pd.to_timedelta(np.arange(300), "s"), means + errors
    table, audit = model.assess(X), model.audit(X, np.where(np.arange(300) < 10, np.nan, y))
    hits, errors = pd.Series(y).between(table.lower, table.upper)[10:], (table.prediction - y)[10:]
    found, limits = audit.overall, binomtest(hits.sum(), 290).proportion_ci()
    assert (found["rows"], found["coverage"]) == (290, pytest.approx(hits.mean()))
    assert np.allclose([found["coverage_low"], found["coverage_high"]], limits, atol=2e-4)
    limits = ttest_1samp(errors, 0).confidence_interval()
    assert np.allclose([found["bias_low"], found["bias_high"]], limits, atol=2e-3)
    assert found["width"] == pytest.approx((table.upper - table.lower)[10:].mean())
    assert np.allclose(audit.segments["coverage"]["ward"], hits.groupby(X["ward"]).mean())
    assert np.allclose(audit.periods["bias"], errors.groupby(X["day"].dt.month).mean())


def test_a_sound_model_is_seldom_faulted_and_a_poor_ward_is_found(model):
    """Of 16 audits, over 3 false findings have a chance of 1%, and over 4 misses one of 2%."""
    false, found = 0, 0
    for seed in range(1, 17):
        X, means, errors = rows(1000, seed)
        false += len(model.audit(X, means + errors).findings) > 0
        audit = model.audit(X, means + errors * np.where(X["ward"] == "c", 1.587, 1))
        found += ("ward", "c") in audit.findings.index
    assert false <= 3
    assert found >= 12


def test_a_failed_month_is_named(model):
    X, means, errors = rows(480, 1)
    audit = model.audit(X, means + errors - 2 * (X["day"].dt.month == 11))
    assert audit.findings.index[0] == ("day", "2024-11")
    assert "day 2024-11: held" in str(audit)
    assert "too high" in audit.failures()[0]


def test_refusals(model):
    X, means, _ = rows(20, 1)
    with pytest.raises(InputError, match="nothing to audit"):
        model.audit(X, means * np.nan)
    with pytest.raises(InputError, match="19"):
        model.audit(X, means[1:])
