import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from surefoot import InputError, SurefootRegressor


def table(n, correlation, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n, 3))
    errors = np.sqrt(correlation) * rng.normal(size=(n, 1))
    errors = errors + np.sqrt(1 - correlation) * rng.normal(size=(n, 3))
    return X, pd.DataFrame(4 * X + errors, columns=["fat", "water", "protein"])


def test_each_target_is_as_if_fitted_alone_on_the_rows_that_have_it():
    X, Y = table(200, 0, 0)
    Y.loc[::3, "water"] = np.nan
    model = SurefootRegressor(LinearRegression()).fit(X, Y)
    found, known = model.assess(X[:9]), Y["water"].notna()
    assert list(found)[2:4] == ["fat_upper", "water_prediction"]
    assert list(found)[9:] == ["p_value", "flagged", "reason"]
    assert model.predict(X[:9]).shape == (9, 3)
    assert model.predict_interval(X[:9]).shape == (9, 3, 2)
    alone = SurefootRegressor(LinearRegression()).fit(X, Y["fat"])
    assert np.allclose(found[["fat_lower", "fat_upper"]], alone.predict_interval(X[:9]))
    line = LinearRegression().fit(X[known], Y["water"][known])
    assert np.allclose(model.for_target("water").estimator_.coef_, line.coef_)
    assert np.allclose(model.predict_total(X[:9])["prediction"], model.predict(X[:9]).sum(axis=0))
    assert np.allclose(model.contributions(X[:9]).loc["fat"].sum(axis=1), found["fat_prediction"])
    assert model.audit(X, Y[["water", "protein", "fat"]])["water"].overall["rows"] == known.sum()


@pytest.mark.parametrize("correlation", [0, 0.95])
def test_joint_intervals_hold_together_and_no_more(correlation):
    """The standard error is 0.008. With 0.95, Bonferroni's intervals would cover 0.95."""
    model = SurefootRegressor(LinearRegression()).fit(*table(2000, correlation, 0))
    X, Y = table(4000, correlation, 1)
    ends = model.predict_interval(X, joint=True)
    together = ((ends[..., 0] <= Y) & (ends[..., 1] >= Y)).all(axis=1).mean()
    assert together == pytest.approx(0.9, abs=0.024)


def test_a_fault_names_its_target():
    X, Y = table(50, 0, 0)
    with pytest.raises(InputError, match="water"):
        SurefootRegressor(LinearRegression()).fit(X, Y.assign(water=np.nan))
