"""Two peers that anyone has to hand, as functions of `(X, y, X_new, coverage)` on numbers."""

import numpy as np
import pandas as pd
from quantile_forest import RandomForestQuantileRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import THREADS

FOREST = {"min_samples_leaf": 5, "max_features": 0.5, "random_state": 0, "n_jobs": THREADS}


def as_filled_numbers(X, X_new):
    """Categories as indicators, dates as days, and the training median for a missing number."""
    both = pd.concat([X, X_new], ignore_index=True)
    for name in both.select_dtypes("datetime"):
        both[name] = (both[name] - both[name].min()).dt.days
    both = pd.get_dummies(both).astype(float)
    both = both.fillna(both[: len(X)].median()).fillna(0).to_numpy()
    return both[: len(X)], both[len(X) :]


def quantile_forest(X, y, X_new, coverage, per_leaf=None):
    model = RandomForestQuantileRegressor(max_samples_leaf=per_leaf, **FOREST).fit(X, y)
    return model.predict(X_new, [(1 - coverage) / 2, (1 + coverage) / 2])


def ridge(X, y, X_new, coverage):
    """With the quantiles of its out-of-fold errors."""
    model = make_pipeline(StandardScaler(), RidgeCV(np.geomspace(1e-3, 1e3, 13)))
    errors = y - cross_val_predict(model, X, y, cv=KFold(5, shuffle=True, random_state=0))
    ends = np.quantile(errors, [(1 - coverage) / 2, (1 + coverage) / 2], method="weibull")
    return model.fit(X, y).predict(X_new)[:, None] + ends
