"""The general way to kernel weights: blocks of the kernel matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.mixed import Mixed
from surefoot.engine.local_polynomial import count_terms, polynomial_weights
from surefoot.engine.threads import map_blocks
from surefoot.errors import InputError
from surefoot.regressors.kernels import kernel_matrix
from surefoot.stored import stored

CANCELLED = 1e-9  # a sum of weights that is this share of their sizes counts as zero


@stored("matrix smoother")
@dataclass
class MatrixSmoother:
    """Numbers are divided by their bandwidths and never centred, as a dot product needs."""

    mixed: Mixed
    widths: Floats
    kernel: Any
    settings: dict[str, Any]
    degree: int
    rows: Floats

    def _points(self, rows: Floats) -> Floats:
        points = np.where(np.isnan(rows), self.mixed.centres, rows)
        points /= self.mixed.spreads * self.widths
        return np.delete(points, self.mixed.categorical, axis=1)

    def weights(self, rows: Floats, own: Ints | None = None) -> Floats:
        """Dense weights `(n, n_train)` for a few rows; NaN where a left-out row has none."""
        points, training = self._points(rows), self._points(self.rows)
        matrix: Floats = np.ones((len(points), len(training)))
        if points.size:
            matrix = kernel_matrix(points, training, self.kernel, **self.settings)
        codes, seen = self.mixed.codes(rows), self.mixed.codes(self.rows)
        for c, j in enumerate(self.mixed.categorical):
            matrix *= np.where(codes[:, [c]] == seen[:, c], 1, np.exp(-1 / self.widths[j]))
        if own is not None:
            matrix[np.arange(len(rows)), own] = 0
        sums = matrix.sum(axis=1)
        lost = np.abs(sums) <= CANCELLED * np.abs(matrix).sum(axis=1)
        if own is None and lost.any():
            raise InputError(
                "The kernel's weights sum to zero for some rows, so they give no average. Use a "
                "wider bandwidth, or a kernel that is always positive, such as 'gaussian'."
            )
        matrix /= np.where(lost, 1, sums)[:, None]
        if self.degree:
            if (matrix < 0).any():
                raise InputError("This kernel gives negative weights here, so degree must be 0.")
            numbers = self.mixed.numbers(self.rows, self.widths).copy()
            found = np.tile(np.arange(len(numbers), dtype=np.int32), (len(rows), 1))
            m, matrix = count_terms(numbers.shape[1], self.degree), matrix.copy()
            queries = self.mixed.numbers(rows, self.widths).copy()
            polynomial_weights(numbers, queries, found, matrix, m, np.inf)
        matrix[lost] = np.nan
        return matrix

    def means(
        self, y: Floats, rows: Floats, own: Ints | None = None, n_jobs: int | None = None
    ) -> Floats:
        """The fit to `y` at `rows`, each without its training row `own`."""

        def work(block: slice) -> Floats:
            return self.weights(rows[block], None if own is None else own[block]) @ y

        return np.concatenate(map_blocks(work, len(rows), max(1, 2**20 // len(y)), n_jobs))
