"""A weighted sum of kernels round some points: the mean of a Gaussian process."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.blurring import cell_means, cells_of
from surefoot.columns.space import Space
from surefoot.engine.cholesky import cholesky, whitened, whitening
from surefoot.engine.process import Covariance
from surefoot.engine.threads import map_blocks
from surefoot.lazy import lazy
from surefoot.stored import stored

BLOCK_ROWS = 256


@stored("kernel expansion")
@dataclass
class KernelExpansion:
    """A row becomes a point by `space` on its `columns`, and then by any projection `axes`.

    `dual` is the coefficient of each of `points`, and `weights` how many rows each stands for.
    """

    columns: Ints
    space: Space
    axes: Floats | None
    covariance: Covariance
    points: Floats
    dual: Floats
    weights: Floats

    @classmethod
    def empty(
        cls, columns: Ints, space: Space, axes: Floats | None, covariance: Covariance
    ) -> "KernelExpansion":
        return cls(columns, space, axes, covariance, np.empty((0, 0)), np.empty(0), np.empty(0))

    def view(self, rows: Floats) -> Floats:
        points = self.space.points(rows[:, self.columns])
        return points if self.axes is None else points @ self.axes

    def means_of(self, rows: Floats, least: int) -> Floats:
        """Points that are each the mean of `least` or more similar rows."""
        points = self.view(rows)
        if least == 1:
            return points
        return cell_means(points, cells_of(self.covariance.stretched(points), least))

    def __call__(self, rows: Floats) -> Floats:
        return self.covariance.times(self.view(rows), self.points, self.dual)

    @lazy
    def factor(self) -> Floats:
        """The Cholesky factor of the covariance of the points' targets."""
        covariance = self.covariance
        return cholesky(covariance(self.points, self.points), covariance.noise / self.weights)

    @lazy
    def _whitening(self) -> Floats:
        return whitening(self.factor)

    def variances(self, rows: Floats) -> Floats:
        """Of each row's target, noise included, given the points."""
        points = self.view(rows)

        def explained(at: slice) -> Floats:
            found = whitened(self._whitening, self.covariance(points[at], self.points))
            return np.asarray(np.einsum("ij,ij->i", found, found))

        known = np.concatenate(map_blocks(explained, len(rows), BLOCK_ROWS, None))
        return np.asarray(self.covariance.variances(points) - known)
