"""Least squares."""

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from surefoot.arrays import Floats, Table
from surefoot.columns.design import Design
from surefoot.columns.response import as_response, as_sample_weight
from surefoot.engine.least_squares import LeastSquares
from surefoot.engine.threads import map_blocks
from surefoot.errors import InputError
from surefoot.estimator import all_or_nothing
from surefoot.forecasts.student import Student
from surefoot.regressors.linear_base import LeastSquaresRegressor
from surefoot.stored import stored


@stored("LinearRegressor")
class LinearRegressor(LeastSquaresRegressor):
    """Least squares, with intervals from the t distribution, as R's `lm` gives them.

    Parameters
    ----------
    formula : str or None
        Such as `"x1 * x2 + log(x3) + region"`. None uses each column once.

    Attributes
    ----------
    intercept_ : float
    coef_ : array
        In the order of `coefficient_table()`. A collinear term has 0.
    residual_sd_ : float
    leverage_, standardised_residuals_ : arrays `(n_train,)`
        As R's `hatvalues` and `rstandard`. A row that must be fitted exactly has leverage 1, and
        NaN as its standardised residual.

    Examples
    --------
    >>> model = LinearRegressor("x0 + I(x0^2)").fit([[0], [1], [2], [3]], [1, 3, 7, 13])
    >>> model.coef_.round(6), model.predict([[4]]).round(6)
    (array([1., 1.]), array([21.]))
    """

    rows_: Floats
    sample_weight_: Floats
    usual_variance_: float
    leverage_: Floats
    residual_sd_: float
    standardised_residuals_: Floats

    def __init__(self, formula: str | None = None) -> None:
        self.formula = formula

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit `X`, `(n, p)`, to `y`, `(n,)`. A sample weight is one over the row's variance."""
        rows = self._learn_columns(X)
        response = as_response(y, len(rows))
        weights = as_sample_weight(1 if sample_weight is None else sample_weight, len(rows))
        self.design_ = Design.learn(self.formula, self.columns_, rows, weights)
        fit = LeastSquares.fit(self._matrix(rows), response, weights)
        self._keep(fit)
        self.rows_, self.sample_weight_ = rows, weights
        self.usual_variance_ = float(np.mean(1 / weights[weights > 0]))
        self.leverage_, self.residual_sd_ = fit.leverage, fit.residual_sd
        free = np.where(fit.leverage < 1 - 1e-10, 1 - fit.leverage, np.nan)
        with np.errstate(invalid="ignore", divide="ignore"):
            self.standardised_residuals_ = fit.residuals * np.sqrt(weights / free) / fit.residual_sd
        return self

    def _student(self, rows: Floats, variance: Floats | float) -> Student:
        """The distribution of a response whose own variance is `variance`."""

        def scales() -> Floats:
            spread = self.solution_.spread(self._matrix(rows))
            return np.asarray(self.residual_sd_ * np.sqrt(spread + variance))

        return Student(partial(self._means, rows), scales, self._freedom)

    def _distribution(self, rows: Floats) -> Student:
        return self._student(rows, self.usual_variance_)

    def _interval(self, rows: Floats, coverage: float, variances: Floats) -> Floats:
        forecast = self._forecast(len(rows), lambda at: self._student(rows[at], variances[at]))
        return forecast.interval(coverage)

    def predict_interval(
        self, X: Table, coverage: float = 0.9, sample_weight: ArrayLike | None = None
    ) -> Floats:
        """Central intervals `(n, 2)` for a new response.

        `sample_weight` is that of the new rows. Without it, they are given the mean variance of
        the training rows.
        """
        if sample_weight is None:
            return super().predict_interval(X, coverage)
        rows = self._encode(X)
        weights = as_sample_weight(sample_weight, len(rows))
        if not weights.all():
            raise InputError("A new row's sample weight is one over its variance, and cannot be 0.")
        return self._interval(rows, coverage, 1 / weights)

    def predict_mean_interval(self, X: Table, coverage: float = 0.9) -> Floats:
        """Confidence intervals `(n, 2)` for the mean response."""
        rows = self._encode(X)
        return self._interval(rows, coverage, np.zeros(len(rows)))

    def weights(self, X: Table) -> sparse.csr_matrix:
        """`x' (X'WX)^-1 X'W`, `(n, n_train)`. Hardly any is zero, and some are negative."""
        rows, basis = self._encode(X), self.solution_.basis
        training = (self._matrix(self.rows_) @ basis).T * self.sample_weight_

        def work(block: slice) -> sparse.csr_matrix:
            return sparse.csr_matrix(self._matrix(rows[block]) @ basis @ training)

        step = max(1, 2**20 // len(self.rows_))
        return sparse.vstack(map_blocks(work, len(rows), step, None), format="csr")
