"""A linear mean whose noise varies with the predictors."""

from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize, stats
from sklearn.utils.validation import check_is_fitted

from surefoot.arrays import Floats, Table
from surefoot.columns.design import Design
from surefoot.columns.mixed import Mixed
from surefoot.columns.response import as_response
from surefoot.columns.space import Space
from surefoot.engine.least_squares import LeastSquares
from surefoot.engine.threads import map_blocks
from surefoot.errors import InputError
from surefoot.estimator import all_or_nothing, one_of
from surefoot.forecasts.distribution import Distribution
from surefoot.forecasts.scaled import Scaled
from surefoot.regressors.base import check_enough_rows
from surefoot.regressors.kernel_windows import shuffled
from surefoot.regressors.linear_base import LeastSquaresRegressor
from surefoot.regressors.variance_models import GivenVariance, KernelVariance, LinearVariance
from surefoot.stored import stored

MOST_ROUNDS = 20
SETTLED = 0.01  # a move of the coefficients, in standard errors
BY_CHANCE = 0.99  # how often a right formula is left its full weights


def _squares(fit: LeastSquares) -> Floats:
    """Squared residuals, each scaled to have its row's variance as its mean."""
    free = fit.leverage < 1 - 1e-8
    squares = fit.residuals**2 / np.where(free, 1 - fit.leverage, 1)
    squares[~free] = squares[free].mean()  # a row that must fit exactly says nothing of noise
    return squares


def _chance_loss(design: Floats, plain: LeastSquares) -> float:
    """How much squared error weights may add to that of `plain` least squares.

    Under a right formula both fits aim at one mean, and differ by less than the sampling error of
    `plain` (Hausman 1978). Its square is a weighted chi-square, taken as in Satterthwaite (1946).
    """
    axes = design @ plain.basis
    covariance = (axes.T * (_squares(plain) / plain.residual_sd**2)) @ axes
    total = np.trace(covariance)
    if total < 1e-12:
        return 0.0
    freedom = total**2 / np.sum(covariance**2)
    return float(plain.residual_sd**2 * total * stats.chi2.ppf(BY_CHANCE, freedom) / freedom)


def _tempered_fit(
    design: Floats, y: Floats, variances: Floats, plain: LeastSquares, allowed: float
) -> tuple[LeastSquares, Floats]:
    """The weighted fit and its weights, evened out until it loses no more than `allowed`.

    Otherwise the misfit of a wrong formula is taken for noise, those rows lose weight, and their
    misfit grows with each round.
    """

    def weights(evenness: float) -> Floats:
        return 1 / ((1 - evenness) * variances + evenness * variances.mean())

    def excess(fit: LeastSquares) -> float:
        return float(np.sum((fit.residuals - plain.residuals) ** 2)) - allowed

    fit = LeastSquares.fit(design, y, weights(0))
    if excess(fit) <= 0:
        return fit, weights(0)
    evenness = optimize.brentq(
        lambda e: excess(LeastSquares.fit(design, y, weights(e))) if e < 1 else -allowed,
        0, 1, xtol=1e-6,
    )  # fmt: skip
    return LeastSquares.fit(design, y, weights(evenness)), weights(evenness)


@stored("ConditionalVarianceRegressor")
class ConditionalVarianceRegressor(LeastSquaresRegressor):
    """`y = x'b + sigma(x) e`, fitted as in Huang & Deng (2021).

    Fit least squares, regress the squared residuals on the predictors, refit with weights of one
    over that variance, and repeat until the coefficients settle. Intervals are `sigma(x)` times
    quantiles of the standardised residuals, so `e` need not be normal. If the weights would
    cost more squared error than chance explains, the formula is wrong, and they are evened out.

    Parameters
    ----------
    formula : str or None
        The mean, as for `LinearRegressor`.
    variance : "kernel", "linear" or a regressor
        The model of the squared residuals. "linear" uses the terms of the formula, and the others
        use every column.
    n_jobs : int or None

    Attributes
    ----------
    intercept_ : float
    coef_ : array
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> x = rng.uniform(1, 5, (1000, 1))
    >>> model = ConditionalVarianceRegressor().fit(x, x[:, 0] * (2 + rng.normal(size=1000)))
    >>> model.predict_std([[2], [4]]).round()
    array([2., 4.])
    """

    variance_: KernelVariance | LinearVariance | GivenVariance | None
    floor_: float
    standardised_: Floats
    converged_: bool
    path_: Floats
    moves_: Floats
    n_iter_: int

    def __init__(
        self, formula: str | None = None, *, variance: Any = "kernel", n_jobs: int | None = None
    ) -> None:
        self.formula = formula
        self.variance = variance
        self.n_jobs = n_jobs

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Fit `X`, `(n, p)`, to `y`, `(n,)`."""
        if not hasattr(self.variance, "fit"):
            one_of(self.variance, "variance, unless it is a regressor,", ["kernel", "linear"])
        rows = self._learn_columns(X)
        response = as_response(y, len(rows))
        weights: Floats = np.ones(len(rows))
        order = shuffled(Mixed.learn(rows, self.columns_.n_categories), rows, response)
        rows, response = rows[order], response[order]
        self.design_ = Design.learn(self.formula, self.columns_, rows, weights)
        design = self._matrix(rows)
        fit = plain = LeastSquares.fit(design, response, weights)
        path, moves = [fit.coefficients], [np.nan]
        self.variance_ = None
        self.floor_, self.standardised_, self.converged_ = 1e-300, np.zeros(len(rows)), True
        noisy = fit.residual_sd > 1e-14 * np.abs(response).max() + 1e-140
        allowed = _chance_loss(design, plain) if noisy else 0.0
        while noisy and len(path) <= MOST_ROUNDS:
            variances = self._variances(rows, _squares(fit))
            fit, weights = _tempered_fit(design, response, variances, plain, allowed)
            moves.append(float(np.sqrt(weights @ (design @ (fit.coefficients - path[-1])) ** 2)))
            path.append(fit.coefficients)
            free = fit.leverage < 1 - 1e-8
            sizes = np.sqrt((1 - fit.leverage[free]) * variances[free])
            self.standardised_ = np.sort(fit.residuals[free] / sizes)
            self.converged_ = moves[-1] < SETTLED
            if self.converged_:
                break
        self._keep(fit)
        self.path_, self.moves_, self.n_iter_ = np.array(path), np.array(moves), len(path) - 1
        return self

    def _variances(self, rows: Floats, squares: Floats) -> Floats:
        """Refit the variance model, and give the training rows' variances."""
        if self.variance_ is None:
            if self.variance == "kernel":
                self.variance_ = KernelVariance.learn(self.columns_, rows, squares, self.n_jobs)
            elif self.variance == "linear":
                self.variance_ = LinearVariance(self.columns_, self.design_)
            else:
                space = Space.learn(rows, self.columns_.n_categories, scale=False)
                self.variance_ = GivenVariance(space, self.variance)
        variances = self.variance_.fit(rows, squares)
        if not np.isfinite(variances).all():
            raise InputError("The variance model predicted NaN or infinity.")
        # Where a model goes to zero or below, it is held at the mean square of those very rows.
        typical = float(np.median(squares)) + 1e-6 * float(squares.mean())
        self.floor_ = 1e-3 * typical
        if self.variance != "kernel":
            lowest = np.argsort(variances)[: max(np.count_nonzero(variances <= 0), 20)]
            self.floor_ = max(self.floor_, min(float(squares[lowest].mean()), typical))
        return np.maximum(variances, self.floor_)

    def history(self) -> pd.DataFrame:
        """The coefficients of each round, and how far they moved in standard errors.

        Round 0 is ordinary least squares.
        """
        check_is_fitted(self)
        values = np.column_stack([self.path_ @ self.design_.uncentre.T, self.moves_])
        return pd.DataFrame(values, columns=[*self.design_.names, "move"]).rename_axis("round")

    def _variance(self, rows: Floats) -> Floats:
        self._freedom()
        if self.variance_ is None:
            return np.full(len(rows), self.floor_)
        return np.maximum(self.variance_.predict(rows), self.floor_)

    def predict_std(self, X: Table) -> Floats:
        """The standard deviation `sigma(x)` of each row's noise, `(n,)`."""
        rows, size = self._encode(X), self._block_rows()
        blocks = map_blocks(lambda at: self._variance(rows[at]), len(rows), size, self.n_jobs)
        return np.sqrt(np.concatenate(blocks))

    def _scales(self, rows: Floats) -> Floats:
        return np.sqrt(self._variance(rows) + self.solution_.spread(self._matrix(rows)))

    def _check_coverage(self, coverage: float) -> None:
        self._freedom()
        check_enough_rows(len(self.standardised_), coverage)

    def _distribution(self, rows: Floats) -> Distribution:
        return Scaled(partial(self._means, rows), partial(self._scales, rows), self.standardised_)
