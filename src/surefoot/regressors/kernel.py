"""Kernel regression."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from surefoot.arrays import Floats, Ints, Table
from surefoot.columns.mixed import Mixed
from surefoot.columns.response import as_response
from surefoot.columns.space import Space
from surefoot.engine.kernel_fits import Window
from surefoot.engine.local_polynomial import STEADY
from surefoot.engine.weighted import Weights
from surefoot.engine.windows import WINDOWS
from surefoot.errors import InputError
from surefoot.estimator import is_auto, one_of
from surefoot.regressors.bandwidths import choose_widths, sample_size
from surefoot.regressors.base import check_enough_rows
from surefoot.regressors.kernel_matrices import MatrixSmoother
from surefoot.regressors.kernel_setup import as_bandwidths, check_terms, given_widths
from surefoot.regressors.kernel_windows import WindowSmoother, shuffled
from surefoot.regressors.kernels import kernel_settings
from surefoot.regressors.residuals import LocalResiduals, scaled_cdf, scaled_quantiles
from surefoot.regressors.smoother import Smoother

MOST_CELLS = 4096  # under a chosen bandwidth, more rows than this are merged into cells
EXACT_ROWS = 10_000  # and under a given one, more rows than this
LEFT_OUT_ROWS, LEFT_OUT_MATRIX_ROWS = 10_000, 2000
MOST_AUTO_SLOPES = 40
# With fewer rows than this for each column, the search fits the very errors that it minimises.
ROWS_PER_WIDTH, N_FOLDS = 10, 5


class KernelRegressor(Smoother):
    """A weighted mean, line or quadratic around each new row.

    With a given bandwidth, degree 0 and a kernel that cannot be negative, quantiles are those of
    the weighted responses. Otherwise they come from leave-one-out residuals near the row.

    Parameters
    ----------
    kernel : str or callable
        "gaussian", "laplace", "box", "epanechnikov", "tricube", "linear", "polynomial", "tanh",
        "sigmoid", "bessel", "anova", or a function as for `kernel_matrix`.
    kernel_params : dict or None
    bandwidth : "auto", number, list or dict
        In each column's own units: the Gaussian's standard deviation, or a compact kernel's
        radius. For a category, the weight from 0 to 1 of a row from another one. For the first
        five kernels, "auto" minimises the leave-one-out squared error.
    degree : 0, 1, 2 or "auto"
        "auto" takes the better of 0 and 1 when the bandwidth is searched for, and otherwise 0.
    scale : bool
        Whether `kernel_params` apply to columns divided by their standard deviations.
    n_jobs : int or None

    Attributes
    ----------
    bandwidth_ : array `(p,)`
    degree_ : int
    loo_error_ : float
        The mean squared leave-one-out error, if the quantiles come from residuals.

    Examples
    --------
    >>> model = KernelRegressor("box", bandwidth=1).fit([[0], [1], [2], [3]], [1, 3, 5, 11])
    >>> model.predict([[0.5], [2.5]])
    array([2., 8.])
    """

    def __init__(
        self,
        kernel: Any = "gaussian",
        *,
        kernel_params: dict[str, Any] | None = None,
        bandwidth: Any = "auto",
        degree: int | str = "auto",
        scale: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.kernel_params = kernel_params
        self.bandwidth = bandwidth
        self.degree = degree
        self.scale = scale
        self.n_jobs = n_jobs

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Take in `X`, `(n, p)`, and `y`, `(n,)`, and choose what was left to "auto"."""
        settings = kernel_settings(self.kernel, self.kernel_params)
        one_of(self.degree, "degree", [0, 1, 2, "auto"])
        rows = self._learn_columns(X)
        response, n = as_response(y, len(rows)), len(rows)
        mixed = Mixed.learn(rows, self.columns_.n_categories)
        self.degree_ = 0 if is_auto(self.degree) else int(self.degree)
        check_terms(len(mixed.sources), self.degree_)
        random = shuffled(mixed, rows, response)
        widths = given_widths(
            self.kernel, self.kernel_params or {}, self.bandwidth, self.scale, self.columns_, mixed
        )
        searched = widths is None
        if widths is None:
            widths, self.degree_ = self._search(mixed, rows[random], response[random])
        self.bandwidth_ = as_bandwidths(widths, mixed)
        by_response = np.argsort(response[random], kind="stable")
        self.n_train_, self.order_ = n, random[by_response]
        rows, self.y_ = rows[self.order_], response[self.order_]

        self.smoother_: WindowSmoother | MatrixSmoother
        if self.kernel in WINDOWS:
            penalties, limit = 1 / widths[mixed.categorical], STEADY if searched else np.inf
            window = Window(WINDOWS.index(self.kernel), self.degree_, penalties, limit)
            exact = n <= (MOST_CELLS if searched else EXACT_ROWS)
            most_cells = None if exact else MOST_CELLS if searched else n
            self.smoother_ = WindowSmoother.of(mixed, rows, widths, window, most_cells)
            is_distribution, most = exact and not searched, LEFT_OUT_ROWS
        else:
            self.smoother_ = MatrixSmoother(
                mixed, widths, self.kernel, settings, self.degree_, rows
            )
            is_distribution, most = self.kernel == "anova", LEFT_OUT_MATRIX_ROWS
        self.residuals_: LocalResiduals | None = None
        if n > 1 and (self.degree_ or not is_distribution):
            own = np.argsort(by_response)[:most]
            means = self.smoother_.means(self.y_, rows[own], own, self.n_jobs)
            residuals: Floats = self.y_[own] - means
            if not np.isfinite(residuals).any():
                raise InputError("The kernel's weights sum to zero at every training row.")
            self.loo_error_ = float(np.mean(residuals[np.isfinite(residuals)] ** 2))
            if searched and N_FOLDS <= n < ROWS_PER_WIDTH * rows.shape[1]:
                residuals = self._out_of_fold(mixed, rows[own], self.y_[own])
            elif searched:
                # Akaike's final prediction error, with a parameter for each width.
                m, p = len(own), rows.shape[1]
                residuals *= np.sqrt((m + p) / max(m - p, m / 2))
            self._keep_residuals(rows, own, residuals, widths)
        return self

    def _search(self, mixed: Mixed, rows: Floats, y: Floats) -> tuple[Floats, int]:
        """The widths and the degree, for rows in random order."""
        degrees = [0] if is_auto(self.degree) else [int(self.degree)]
        if is_auto(self.degree) and 0 < len(mixed.sources) <= MOST_AUTO_SLOPES:
            degrees.append(1)
        kind, size = WINDOWS.index(self.kernel), sample_size(mixed, degrees[-1])
        tried = [choose_widths(mixed, rows, y, kind, d, size, self.n_jobs) for d in degrees]
        best = int(np.argmin([choice.error for choice in tried]))
        return tried[best].widths, degrees[best]

    def _out_of_fold(self, mixed: Mixed, rows: Floats, y: Floats) -> Floats:
        """Each row's residual under a search that never saw it."""
        folds, residuals = np.arange(len(y)) % N_FOLDS, np.empty(len(y))
        for held in (folds == fold for fold in range(N_FOLDS)):
            widths, degree = self._search(mixed, rows[~held], y[~held])
            window = Window(
                WINDOWS.index(self.kernel), degree, 1 / widths[mixed.categorical], STEADY
            )
            smoother = WindowSmoother.of(mixed, rows[~held], widths, window, None)
            residuals[held] = y[held] - smoother.means(y[~held], rows[held], n_jobs=self.n_jobs)
        return residuals

    def _keep_residuals(self, rows: Floats, own: Ints, residuals: Floats, widths: Floats) -> None:
        known = np.isfinite(residuals)
        self.space_ = Space.learn(rows, self.columns_.n_categories, scale=True)
        # A column that the mean ignores may still set the noise, so none is ignored altogether.
        self.stretch_ = np.round(1 / np.clip(widths, 0.25, 2), 6)[self.space_.sources]
        points = self._points(rows[own[known]])
        self.residuals_ = LocalResiduals.learn(points, residuals[known], self.n_jobs)

    def _points(self, rows: Floats) -> Floats:
        return self.space_.points(rows) * self.stretch_

    def _check_coverage(self, coverage: float) -> None:
        if self.residuals_ is not None:
            check_enough_rows(self.n_train_, coverage)

    def _weights(self, rows: Floats) -> Iterable[Weights]:
        step = max(1, 2**20 // self.n_train_)
        for first in range(0, len(rows), step):
            dense = self.smoother_.weights(rows[first : first + step])
            starts = np.append(0, np.count_nonzero(dense, axis=1).cumsum())
            yield Weights(starts, dense.nonzero()[1].astype(np.int32), dense[dense != 0])

    def _means(self, rows: Floats) -> Floats:
        return self.smoother_.means(self.y_, rows)

    def _quantiles(self, rows: Floats, levels: Floats) -> Floats:
        if self.residuals_ is None:
            return super()._quantiles(rows, levels)
        scales = self.residuals_.scales(self._points(rows))
        return scaled_quantiles(self.residuals_.standardised, self._means(rows), scales, levels)

    def _cdf(self, rows: Floats, values: Floats) -> Floats:
        if self.residuals_ is None:
            return super()._cdf(rows, values)
        scales = self.residuals_.scales(self._points(rows))
        return scaled_cdf(self.residuals_.standardised, self._means(rows), scales, values)
