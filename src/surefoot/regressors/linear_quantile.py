"""Linear quantile regression."""

from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from surefoot.arrays import Floats, Table
from surefoot.columns.design import Design
from surefoot.columns.response import as_response, as_sample_weight
from surefoot.engine.check_loss import minimise_check_loss
from surefoot.engine.least_squares import whitening
from surefoot.engine.threads import map_threads, serial_blas
from surefoot.errors import InputError
from surefoot.estimator import all_or_nothing
from surefoot.forecasts.forecast import as_levels
from surefoot.forecasts.planes import Planes
from surefoot.regressors.base import ClassicalRegressor
from surefoot.stored import stored

GRID = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.99)


@stored("LinearQuantileRegressor")
class LinearQuantileRegressor(ClassicalRegressor):
    """Planes of least check loss (Koenker & Bassett 1978). `predict` gives the median.

    Planes at different levels cross somewhere, so each row's values are sorted over the grid.
    Other levels are interpolated, and beyond the grid they follow an exponential tail.

    Parameters
    ----------
    formula : str or None
        As for `LinearRegressor`.
    quantiles : float or list of floats
        The levels that are fitted exactly. A fit at one level answers for that level only.
    n_jobs : int or None
        Threads over the levels.

    Attributes
    ----------
    intercept_ : array `(q,)`
    coef_ : array `(q, m)`
        One row for each of `quantiles`, in their order. A collinear term has 0.

    Examples
    --------
    >>> x, y = [[0], [1], [2], [3], [4]], [0, 2, 40, 6, 8]
    >>> LinearQuantileRegressor(quantiles=[0.5]).fit(x, y).coef_.round(6)
    array([[2.]])
    """

    design_: Design
    levels_: Floats
    planes_: Floats
    n_spare_rows_: int
    intercept_: Floats
    coef_: Floats

    def __init__(
        self, formula: str | None = None, *, quantiles: ArrayLike = GRID, n_jobs: int | None = None
    ) -> None:
        self.formula = formula
        self.quantiles = quantiles
        self.n_jobs = n_jobs

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit `X`, `(n, p)`, to `y`, `(n,)`. A sample weight multiplies the row's loss."""
        asked = as_levels(self.quantiles)
        if not len(asked) or asked.min() == 0 or asked.max() == 1:
            raise InputError("quantiles must hold at least one level, above 0 and below 1.")
        self.levels_ = np.union1d(asked, [0.5]) if np.ptp(asked) else asked[:1]
        rows = self._learn_columns(X)
        response = as_response(y, len(rows))
        weights = as_sample_weight(1 if sample_weight is None else sample_weight, len(rows))
        with serial_blas():
            self.design_ = Design.learn(self.formula, self.columns_, rows, weights)
            design = self.design_.matrix(self.columns_, rows)
            if sample_weight is not None:  # the check loss is homogeneous
                design = (design * weights[:, None])[weights > 0]
                response = (response * weights)[weights > 0]
            self.planes_ = self._solve(design, response)
        self.intercept_, self.coef_ = self.design_.split(
            self.planes_[np.searchsorted(self.levels_, asked)]
        )
        return self

    def _solve(self, design: Floats, y: Floats) -> Floats:
        """Solve for the residuals of least squares on orthogonal columns: no unit matters."""
        basis = whitening(design) * np.sqrt(len(y))
        axes = basis.T @ design.T
        self.n_spare_rows_ = len(y) - len(axes)
        start = axes @ y / len(y)
        residuals = y - start @ axes
        unit = float(np.abs(residuals).mean())
        if unit == 0 or not len(axes):
            return np.tile(basis @ start, (len(self.levels_), 1))
        residuals /= unit
        found = map_threads(
            lambda level: minimise_check_loss(axes, residuals, level),
            self.levels_.tolist(),
            self.n_jobs,
        )
        planes = (start + unit * np.array(found)) @ basis.T
        # A flat plane through tied responses must not miss them all by a rounding error.
        sizes = np.sqrt(np.einsum("ij,ij->j", design, design) / len(y))
        planes[np.abs(planes) * sizes < 1e-11 * unit] = 0
        for plane in planes:
            if not plane[1:].any() and np.all(design[:, 0] == 1):
                nearest = y[np.abs(y - plane[0]).argmin()]
                plane[0] = nearest if abs(nearest - plane[0]) < 1e-9 * unit else plane[0]
        return np.asarray(planes)

    def coefficient_table(self) -> pd.DataFrame:
        """The coefficients, with a row for each term and a column for each fitted level."""
        check_is_fitted(self)
        terms = pd.Index(self.design_.names, name="term")
        return pd.DataFrame(self.design_.uncentre @ self.planes_.T, terms, self.levels_)

    def _sorted(self, rows: Floats, levels: Floats) -> Floats:
        """Each row's values on the grid, if that can answer for `levels`."""
        if len(self.levels_) == 1 and not np.allclose(levels, self.levels_, rtol=0, atol=1e-12):
            raise InputError(
                f"Only the level {self.levels_[0]:g} was fitted, so ask for that one with "
                "predict_quantiles, or add levels to `quantiles`."
            )
        if not self.n_spare_rows_ and np.any(levels != 0.5):
            raise self.design_.exact_fit_error()
        return np.sort(self.design_.matrix(self.columns_, rows) @ self.planes_.T, axis=1)

    def _distribution(self, rows: Floats) -> Planes:
        return Planes(self.levels_, partial(self._sorted, rows))
