"""Kernel regression."""

from collections.abc import Iterable
from functools import partial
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
from surefoot.estimator import all_or_nothing, is_auto, one_of
from surefoot.folds.fold import dealt_folds
from surefoot.folds.regions import RANDOM
from surefoot.forecasts.distribution import Distribution
from surefoot.forecasts.scaled import Scaled
from surefoot.regressors.bandwidths import choose_widths, sample_size
from surefoot.regressors.base import check_enough_rows
from surefoot.regressors.kernel_matrices import MatrixSmoother
from surefoot.regressors.kernel_setup import as_bandwidths, check_terms, given_widths
from surefoot.regressors.kernel_windows import WindowSmoother, shuffled
from surefoot.regressors.kernels import kernel_settings
from surefoot.regressors.residuals import LocalResiduals
from surefoot.regressors.smoother import Smoother
from surefoot.stored import stored

MOST_CELLS = 4096  # under a chosen bandwidth, more rows than this are merged into cells
EXACT_ROWS = 10_000  # and under a given one, more rows than this
LEFT_OUT_ROWS, LEFT_OUT_MATRIX_ROWS = 10_000, 2000
MOST_AUTO_SLOPES = 40
# With fewer rows than this for each column, the search fits the very errors that it minimises.
ROWS_PER_WIDTH, N_FOLDS = 10, 5
PROBED_ROWS, N_PROBES = 100, 16
LARGEST_SHORTFALL = 0.15  # in coverage, before an interval from too few rows is refused


@stored("KernelRegressor")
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
        The mean squared leave-one-out error, if the quantiles come from residuals; otherwise NaN.

    Examples
    --------
    >>> model = KernelRegressor("box", bandwidth=1).fit([[0], [1], [2], [3]], [1, 3, 5, 11])
    >>> model.predict([[0.5], [2.5]])
    array([2., 8.])
    """

    degree_: int
    bandwidth_: Floats
    smoother_: WindowSmoother | MatrixSmoother
    residuals_: LocalResiduals | None
    loo_error_: float
    window_rows_: float
    space_: Space | None
    stretch_: Floats | None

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

    @all_or_nothing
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
        searched, in_folds = widths is None, None
        if widths is None:
            widths, self.degree_ = self._search(mixed, rows[random], response[random])
        if searched and N_FOLDS <= n < ROWS_PER_WIDTH * rows.shape[1]:
            in_folds, tried = self._out_of_fold(mixed, rows[random], response[random])
            if n <= 2 * rows.shape[1]:
                # So many widths can fit any errors, and one search can end far from the others.
                widths = np.median([widths, *tried], axis=0)
        self.bandwidth_ = as_bandwidths(widths, mixed)
        by_response = np.argsort(response[random], kind="stable")
        self.n_train_, self.order_ = n, random[by_response]
        rows, self.y_ = rows[self.order_], response[self.order_]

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
        self.residuals_ = self.space_ = self.stretch_ = None
        self.loo_error_, self.window_rows_ = np.nan, np.inf
        if n > 1 and (self.degree_ or not is_distribution):
            own = np.argsort(by_response)[:most]
            means = self.smoother_.means(self.y_, rows[own], own, self.n_jobs)
            residuals: Floats = self.y_[own] - means
            if not np.isfinite(residuals).any():
                raise InputError("The kernel's weights sum to zero at every training row.")
            self.loo_error_ = float(np.mean(residuals[np.isfinite(residuals)] ** 2))
            if in_folds is not None:
                residuals = max(in_folds[:most], residuals, key=lambda found: np.nanmean(found**2))
            elif searched:
                # Akaike's final prediction error, with a parameter for each width.
                m, p = len(own), rows.shape[1]
                residuals *= np.sqrt((m + p) / max(m - p, m / 2))
            self._keep_residuals(rows, own, residuals, widths)
        elif n > 1:
            self.window_rows_ = self._rows_in_a_window(rows, np.argsort(by_response)[:PROBED_ROWS])
        return self

    def _rows_in_a_window(self, rows: Floats, own: Ints) -> float:
        """The effective number of rows that a left-out row's weights fall on, `1 / sum w^2`.

        The square of a weighted mean of random signs is `sum w^2` on average.
        """
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (N_PROBES, len(rows)))
        means = [self.smoother_.means(values, rows[own], own, self.n_jobs) for values in signs]
        return 1 / max(float(np.mean(np.nan_to_num(means, nan=1) ** 2)), 1 / len(rows))

    def _search(self, mixed: Mixed, rows: Floats, y: Floats) -> tuple[Floats, int]:
        """The widths and the degree, for rows in random order."""
        degrees = [0] if is_auto(self.degree) else [int(self.degree)]
        if is_auto(self.degree) and 0 < len(mixed.sources) <= MOST_AUTO_SLOPES:
            degrees.append(1)
        kind, size = WINDOWS.index(self.kernel), sample_size(mixed, degrees[-1])
        tried = [choose_widths(mixed, rows, y, kind, d, size, self.n_jobs) for d in degrees]
        best = int(np.argmin([choice.error for choice in tried]))
        return tried[best].widths, degrees[best]

    def _out_of_fold(self, mixed: Mixed, rows: Floats, y: Floats) -> tuple[Floats, list[Floats]]:
        """Each row's residual under a search that never saw it, and the widths of each search."""
        residuals, tried = np.empty(len(y)), []
        for _, train, held in dealt_folds(RANDOM, np.arange(len(y)) % N_FOLDS):
            widths, degree = self._search(mixed, rows[train], y[train])
            tried.append(widths)
            window = Window(
                WINDOWS.index(self.kernel), degree, 1 / widths[mixed.categorical], STEADY
            )
            smoother = WindowSmoother.of(mixed, rows[train], widths, window, None)
            residuals[held] = y[held] - smoother.means(y[train], rows[held], n_jobs=self.n_jobs)
        return residuals, tried

    def _keep_residuals(self, rows: Floats, own: Ints, residuals: Floats, widths: Floats) -> None:
        known = np.isfinite(residuals)
        self.space_ = Space.learn(rows, self.columns_.n_categories, scale=True)
        # A column that the mean ignores may still set the noise, so none is ignored altogether.
        self.stretch_ = np.round(1 / np.clip(widths, 0.25, 2), 6)[self.space_.sources]
        points = self._points(rows[own[known]])
        self.residuals_ = LocalResiduals.learn(points, residuals[known], self.n_jobs)

    def _points(self, rows: Floats) -> Floats:
        assert self.space_ is not None and self.stretch_ is not None
        return self.space_.points(rows) * self.stretch_

    def _check_coverage(self, coverage: float) -> None:
        if self.residuals_ is not None:
            check_enough_rows(self.n_train_, coverage)
        elif (most := 1 - 2 / (self.window_rows_ + 1)) < coverage - LARGEST_SHORTFALL:
            raise InputError(
                f"At this bandwidth a new row's weight falls on about {self.window_rows_:.2g} "
                f"training rows, which support a coverage of at most {most:.0%}. Use a wider "
                "bandwidth or 'auto', or put the regressor inside SurefootRegressor."
            )

    def _weights(self, rows: Floats) -> Iterable[Weights]:
        step = max(1, 2**20 // self.n_train_)
        for first in range(0, len(rows), step):
            dense = self.smoother_.weights(rows[first : first + step])
            starts = np.append(0, np.count_nonzero(dense, axis=1).cumsum())
            yield Weights(starts, dense.nonzero()[1].astype(np.int32), dense[dense != 0])

    def _means(self, rows: Floats) -> Floats:
        return self.smoother_.means(self.y_, rows)

    def _distribution(self, rows: Floats) -> Distribution:
        if (residuals := self.residuals_) is None:
            return super()._distribution(rows)
        means = partial(self._means, rows)
        return Scaled(means, lambda: residuals.scales(self._points(rows)), residuals.standardised)
