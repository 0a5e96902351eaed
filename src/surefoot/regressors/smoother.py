"""Regressors that answer with weights over the training rows."""

from abc import abstractmethod
from collections.abc import Iterable
from functools import partial

from scipy import sparse

from surefoot.arrays import Floats, Ints, Table
from surefoot.engine.threads import map_blocks
from surefoot.engine.weighted import Weights
from surefoot.forecasts.distribution import Distribution
from surefoot.forecasts.weighted import Weighted, stack
from surefoot.regressors.base import ClassicalRegressor


class Smoother(ClassicalRegressor):
    """A subclass supplies `_weights`; means, quantiles and CDFs follow from them.

    It keeps the training rows in ascending order of response: `y_` holds the responses, `order_`
    each one's position in the user's table, and `n_train_` that table's length.
    """

    y_: Floats
    order_: Ints
    n_train_: int

    @abstractmethod
    def _weights(self, rows: Floats) -> Iterable[Weights]:
        """Weights over `y_` for a block of rows, in one or more consecutive pieces."""

    def _means(self, rows: Floats) -> Floats:
        return stack(self._weights(rows), lambda piece: piece.means(self.y_))

    def _distribution(self, rows: Floats) -> Distribution:
        return Weighted(partial(self._means, rows), partial(self._weights, rows), self.y_)

    def _as_matrix(self, pieces: Iterable[Weights]) -> sparse.csr_matrix:
        parts = [
            sparse.csr_matrix(
                (weights.copy(), self.order_[rows], starts), (len(starts) - 1, self.n_train_)
            )
            for starts, rows, weights in pieces
        ]
        return sparse.vstack([sparse.csr_matrix((0, self.n_train_)), *parts]).sorted_indices()

    def weights(self, X: Table) -> sparse.csr_matrix:
        """Which training rows made each prediction: sparse `(n, n_train)`, rows summing to 1."""
        rows = self._encode(X)
        blocks = map_blocks(
            lambda block: self._as_matrix(self._weights(rows[block])),
            len(rows),
            self._block_rows(),
            getattr(self, "n_jobs", None),
        )
        return sparse.vstack(blocks, format="csr")
