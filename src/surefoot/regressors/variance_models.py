"""Models of squared residuals, for `ConditionalVarianceRegressor`.

`fit` returns each training row's variance as estimated without that row. With its own residual
in it, a row that happens to fit well gains weight, fits better still, and the iteration runs away.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_predict

from surefoot.arrays import Floats
from surefoot.columns.design import Design
from surefoot.columns.encoding import Columns
from surefoot.columns.mixed import Mixed
from surefoot.columns.space import Space
from surefoot.engine.kernel_fits import Window
from surefoot.engine.least_squares import LeastSquares
from surefoot.engine.windows import GAUSSIAN
from surefoot.regressors.bandwidths import choose_widths, sample_size
from surefoot.regressors.kernel_windows import WindowSmoother
from surefoot.stored import stored

LEAST_ROWS = 10.0  # one over a mean of fewer squares is too erratic to be a weight
LARGEST_RATIO = 25.0  # an outlier is in the first pass already, and must not count twice
EXACT_ROWS, MOST_CELLS = 2000, 1024


@stored("kernel variance")
@dataclass
class KernelVariance:
    """A local mean of the squares, times a local mean of their ratios to it.

    One pass alone is too high where the noise is least and too low where it is greatest. The
    second removes most of that bias and keeps the estimate positive.
    """

    smoother: WindowSmoother
    squares: Floats
    ratios: Floats
    n_jobs: int | None

    @classmethod
    def learn(
        cls, columns: Columns, rows: Floats, squares: Floats, n_jobs: int | None
    ) -> "KernelVariance":
        mixed = Mixed.learn(rows, columns.n_categories)
        # Bandwidths are chosen once, on logarithms, or the largest few squares would decide alone.
        logs = np.log(squares + 0.05 * np.median(squares) + 1e-9 * squares.mean())
        widths = choose_widths(mixed, rows, logs, GAUSSIAN, 0, sample_size(mixed, 0), n_jobs).widths
        least = min(LEAST_ROWS, len(rows) / 2)
        window = Window(GAUSSIAN, 0, 1 / widths[mixed.categorical], least_rows=least)
        most = MOST_CELLS if len(rows) > EXACT_ROWS else None
        smoother = WindowSmoother.of(mixed, rows, widths, window, most)
        return cls(smoother, squares, np.ones(len(rows)), n_jobs)

    def fit(self, rows: Floats, squares: Floats) -> Floats:
        own, self.squares = np.arange(len(rows)), squares + 1e-9 * squares.mean()
        first = self.smoother.means(self.squares, rows, own, self.n_jobs)
        self.ratios = np.minimum(self.squares / first, LARGEST_RATIO)
        return first * self.smoother.means(self.ratios, rows, own, self.n_jobs)

    def predict(self, rows: Floats) -> Floats:
        return self.smoother.means(self.squares, rows) * self.smoother.means(self.ratios, rows)


@stored("linear variance")
@dataclass
class LinearVariance:
    columns: Columns
    design: Design
    coefficients: Floats = field(default_factory=lambda: np.empty(0))

    def fit(self, rows: Floats, squares: Floats) -> Floats:
        fit = LeastSquares.fit(self.design.matrix(self.columns, rows), squares, np.ones(len(rows)))
        self.coefficients = fit.coefficients
        left_out = squares - fit.residuals / np.maximum(1 - fit.leverage, 1e-8)
        return np.where(fit.leverage < 1 - 1e-8, left_out, squares.mean())

    def predict(self, rows: Floats) -> Floats:
        return self.design.matrix(self.columns, rows) @ self.coefficients


@stored("given variance")
@dataclass
class GivenVariance:
    """The user's regressor. It gets numbers in their own units, and indicators of categories."""

    space: Space
    regressor: Any

    def fit(self, rows: Floats, squares: Floats) -> Floats:
        points, folds = self.space.points(rows), KFold(min(5, len(rows)))
        self.regressor = clone(self.regressor).fit(points, squares)
        return np.ravel(cross_val_predict(self.regressor, points, squares, cv=folds))

    def predict(self, rows: Floats) -> Floats:
        if not len(rows):
            return np.empty(0)
        return np.ravel(self.regressor.predict(self.space.points(rows)))
