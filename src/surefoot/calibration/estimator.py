"""The calibrated regressor."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_predict

from surefoot.arrays import Floats, Table
from surefoot.columns.response import as_response
from surefoot.regressors.base import IntervalRegressor, check_enough_rows
from surefoot.regressors.forest import ForestRegressor
from surefoot.sparsity.estimator import SparsityTest


class SurefootRegressor(IntervalRegressor):
    """A forest, calibrated on its out-of-bag errors, with a sparsity test."""

    def __init__(
        self,
        estimator: Any = None,
        *,
        sparsity_test: SparsityTest | None = None,
        time_column: str | None = None,
        allow_negative: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.sparsity_test = sparsity_test
        self.time_column = time_column
        self.allow_negative = allow_negative
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Table, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        y = as_response(y, len(self._learn_columns(X)))
        if self.estimator is None:
            forest = ForestRegressor(random_state=self.random_state, n_jobs=self.n_jobs)
            self.estimator_ = forest.fit(X, y)
            left_out = forest.oob_predict()
        else:
            self.estimator_ = clone(self.estimator).fit(X, y)
            folds = KFold(5, shuffle=True, random_state=self.random_state)
            left_out = cross_val_predict(self.estimator, X, y, cv=folds)
        self.errors_ = np.sort(y - left_out)
        test = (
            SparsityTest(n_jobs=self.n_jobs) if self.sparsity_test is None else self.sparsity_test
        )
        self.sparsity_test_ = clone(test).fit(X, y, groups)
        self.notes_ = self.sparsity_test_.notes_
        return self

    def _check_coverage(self, coverage: float) -> None:
        check_enough_rows(len(self.errors_), coverage)

    def _means(self, rows: Floats) -> Floats:
        return np.asarray(self.estimator_._means(rows))

    def _quantiles(self, rows: Floats, levels: Floats) -> Floats:
        return self._means(rows)[:, None] + np.quantile(self.errors_, levels, method="weibull")

    def _cdf(self, rows: Floats, values: Floats) -> Floats:
        errors = values - self._means(rows)[:, None]
        return np.searchsorted(self.errors_, errors, side="right") / len(self.errors_)

    def assess(self, X: Table, coverage: float = 0.9) -> pd.DataFrame:
        """Each row's prediction, interval, p-value, flag and reason."""
        lower, upper = self.predict_interval(X, coverage).T
        table = self.sparsity_test_.explain(X)
        table = table.assign(prediction=self.predict(X), lower=lower, upper=upper)
        return table[["prediction", "lower", "upper", "p_value", "flagged", "reason"]]
