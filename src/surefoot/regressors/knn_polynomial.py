"""A line or a quadratic through the `k` nearest rows, in place of their mean."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.mixed import Mixed
from surefoot.engine.local_polynomial import STEADY, count_terms, polynomial_weights
from surefoot.regressors.kernel_setup import check_terms
from surefoot.stored import stored

CHOOSING_WORK = 2e9  # multiplications at the largest `k`


@stored("neighbour polynomial")
@dataclass
class NeighbourPolynomial:
    """It has slopes in the numeric columns. Categories only decide who the neighbours are."""

    mixed: Mixed
    numbers: Floats
    n_terms: int
    limit: float

    @classmethod
    def learn(
        cls, rows: Floats, n_categories: Ints, degree: int, chosen: bool
    ) -> "NeighbourPolynomial":
        mixed = Mixed.learn(rows, n_categories)
        check_terms(len(mixed.sources), degree)
        numbers = mixed.numbers(rows, np.ones(rows.shape[1])).copy()
        n_terms = count_terms(numbers.shape[1], degree)
        return cls(mixed, numbers, n_terms, STEADY if chosen else np.inf)

    def candidates(self, most: int) -> Ints:
        """Values of `k`, from a few more than there are coefficients."""
        ks = np.geomspace(1.5 * self.n_terms + 1, max(256, 12 * self.n_terms), 12)
        return np.unique(np.minimum(ks.astype(np.int64), most))

    def affordable_rows(self, k: int) -> int:
        """How many rows can be left out to choose `k`."""
        return max(200, int(CHOOSING_WORK / (k * (self.n_terms**2 + 2000))))

    def queries(self, rows: Floats) -> Floats:
        return self.mixed.numbers(rows, np.ones(rows.shape[1])).copy()

    def weights(self, queries: Floats, found: Ints) -> Floats:
        """Weights `(n, k)` on the training rows `found`."""
        weights = np.full(found.shape, 1 / found.shape[1])
        found = np.array(found, np.int32, order="C")
        polynomial_weights(self.numbers, queries, found, weights, self.n_terms, self.limit)
        return weights

    def residuals(self, y: Floats, own: Ints, found: Ints) -> Floats:
        """The errors at the training rows `own`, from the other rows `found`."""
        return np.asarray(y[own] - np.sum(self.weights(self.numbers[own], found) * y[found], 1))
