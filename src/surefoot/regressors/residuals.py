"""Quantiles around a fitted mean, from residuals that were measured out of sample."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats
from surefoot.neighbours import Neighbours
from surefoot.stored import stored

SIZES = np.array([10, 20, 40, 80, 160])
CHOOSING_ROWS = 1000


@stored("local residuals")
@dataclass
class LocalResiduals:
    """A row's scale is the mean size of the `k` nearest residuals. All share one shape."""

    neighbours: Neighbours
    sizes: Floats
    k: int
    standardised: Floats

    @classmethod
    def learn(cls, points: Floats, residuals: Floats, n_jobs: int | None) -> "LocalResiduals":
        """`points` come in random order."""
        n = len(points)
        sizes = np.abs(residuals)
        sizes += 0.01 * sizes.mean() + 1e-300  # a run of exact fits must not give a scale of zero
        if n == 1:
            return cls(Neighbours(points), sizes, 1, residuals / sizes)
        neighbours, own = Neighbours(points), np.arange(n)
        ks, some = np.unique(np.minimum(SIZES, n - 1)), own[:CHOOSING_ROWS]
        near = sizes[neighbours.query(points[some], int(ks[-1]), some, n_jobs)[1]]
        tried = np.cumsum(near, axis=1)[:, ks - 1] / ks
        # The Laplace likelihood of each left-out residual.
        best = np.mean(np.log(tried) + sizes[some, None] / tried, axis=0).round(9).argmin()
        rest = neighbours.query(points[len(some) :], int(ks[best]), own[len(some) :], n_jobs)[1]
        scales = np.append(tried[:, best], sizes[rest].mean(axis=1))
        return cls(neighbours, sizes, int(ks[best]), np.sort(residuals / scales))

    def scales(self, points: Floats) -> Floats:
        return np.asarray(self.sizes[self.neighbours.query(points, self.k)[1]].mean(axis=1))
