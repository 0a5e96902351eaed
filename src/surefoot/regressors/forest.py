"""The quantile regression forest."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from surefoot.arrays import Bools, Floats, Ints, Table
from surefoot.engine.leaf_weights import leaf_weights, training_leaves
from surefoot.engine.threads import map_blocks
from surefoot.engine.weighted import Weights
from surefoot.errors import InputError
from surefoot.estimator import all_or_nothing, is_auto, whole_number
from surefoot.forecasts.forecast import as_levels
from surefoot.forecasts.weighted import stack
from surefoot.regressors.leaves import LeafSmoother, leaf_size
from surefoot.scores import covered
from surefoot.stored import stored

# Cuts tried in a node, spread over the ranks that the node itself holds. The trees of a large table
# have more levels in which to refine a cut, and lose nothing by trying half as many.
N_BUCKETS, LARGE_TABLE = 256, 20_000
LEAF_SIZES = (5, 10, 20, 40, 80)
CHECKED_ROWS = 4000


@stored("ForestRegressor")
class ForestRegressor(LeafSmoother):
    """A random forest with the whole-leaf weights of Meinshausen (2006).

    Every training row is dropped down every tree. A tree shares its weight equally among the rows
    in the new row's leaf, and the forest averages over the trees.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    min_samples_leaf : int, float or "auto"
        The fewest training rows in a leaf, drawn or not. Small leaves give intervals that are
        too short when noise dominates, so "auto" starts at 5 and doubles until the out-of-bag
        intervals cover.
    max_features : int, float, "sqrt", "log2" or None
        How many predictors are drawn as candidates at each split. None gives bagging.
    max_depth : int or None
    bootstrap : bool
        Whether each tree is grown on a bootstrap sample.
    random_state : int, RandomState or None
    n_jobs : int or None
        Threads. They never change a result.

    Attributes
    ----------
    min_samples_leaf_ : int
        The leaf size that was used.

    Examples
    --------
    >>> x = np.linspace(0, 1, 500)[:, None]
    >>> y = 10 * x[:, 0] + np.random.default_rng(0).normal(size=500)
    >>> lower, upper = ForestRegressor().fit(x, y).predict_interval([[0.5]], coverage=0.8)[0]
    >>> bool(3 < lower < 5 < upper < 7)
    True
    """

    min_samples_leaf_: int

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        min_samples_leaf: int | float | str = "auto",
        max_features: int | float | str | None = 0.5,
        max_depth: int | None = None,
        bootstrap: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.max_depth = max_depth
        self.bootstrap = bootstrap
        self.random_state = random_state
        self.n_jobs = n_jobs

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the forest on `X`, `(n, p)`, and `y`, `(n,)`."""
        n_trees = whole_number(self.n_estimators, "n_estimators")
        grow = self._grower(X, y, sample_weight, self.n_jobs)
        if is_auto(self.min_samples_leaf):
            sizes = [LEAF_SIZES[0], *(s for s in LEAF_SIZES[1:] if 2 * s <= len(self.y_))]
        else:
            sizes = [leaf_size(self.min_samples_leaf, len(self.y_))]
        n_buckets = N_BUCKETS // 2 if len(self.y_) > LARGE_TABLE else N_BUCKETS
        for size in sizes:
            self.min_samples_leaf_ = size
            self.forest_ = grow(
                n_trees=n_trees, min_leaf=size, bootstrap=self.bootstrap, n_buckets=n_buckets
            )
            # Where the predictors allow no small leaves, their least size changes nothing.
            settled = size == sizes[-1] or self.forest_.mean_leaf_size > 4 * sizes[-1]
            if settled or not self.bootstrap or self._covers_out_of_bag():
                break
        return self

    def _covers_out_of_bag(self) -> bool:
        n = len(self.y_)
        own = np.linspace(0, n - 1, min(n, CHECKED_ROWS)).astype(np.int64)
        levels = np.array([0.1, 0.9, 0.05, 0.95])
        ends = self._out_of_bag(own, lambda piece: piece.quantiles(self.y_, levels), 4)
        known = ~np.isnan(ends[:, 0])
        y, ends = self.y_[own][known], ends[known]
        hits = covered(y, ends[:, :2]).sum(), covered(y, ends[:, 2:]).sum()
        # Stopping at the first size that passes favours luck, of which a small table has more.
        slack = 0.01 * len(y) - 3
        return bool(hits[0] >= 0.8 * len(y) - slack and hits[1] >= 0.9 * len(y) - slack)

    def _out_of_bag_weights(self, leaves: Ints, own: Ints) -> Iterable[Weights]:
        if not self.bootstrap:
            raise InputError("Out-of-bag results need bootstrap=True.")
        return leaf_weights(self.forest_, leaves.take(own, axis=1), self.sample_weight_, own)

    def _out_of_bag(self, own: Ints, answer: Callable[[Weights], Floats], *shape: int) -> Floats:
        leaves = training_leaves(self.forest_)

        def work(block: slice) -> Floats:
            return stack(self._out_of_bag_weights(leaves, own[block]), answer, *shape)

        return np.concatenate(map_blocks(work, len(own), self._block_rows(), self.n_jobs))

    def _for_training_rows(self, answer: Callable[[Weights], Floats], *shape: int) -> Floats:
        check_is_fitted(self)
        results = np.full((self.n_train_, *shape), np.nan)
        results[self.order_] = self._out_of_bag(np.arange(len(self.y_)), answer, *shape)
        return results

    def oob_predict(self) -> Floats:
        """Each training row's mean, `(n_train,)`, without the row and the trees that drew it.

        It is NaN for a row that every tree drew, or whose sample weight is zero.
        """
        return self._for_training_rows(lambda piece: piece.means(self.y_))

    def oob_predict_quantiles(self, quantiles: ArrayLike) -> Floats:
        """Out-of-bag quantiles of the training rows, `(n_train, q)`."""
        levels = as_levels(quantiles)
        return self._for_training_rows(lambda piece: piece.quantiles(self.y_, levels), len(levels))

    def oob_weights(self) -> sparse.csr_matrix:
        """Out-of-bag weights of the training rows, sparse `(n_train, n_train)`."""
        check_is_fitted(self)
        n = len(self.y_)
        pieces = self._out_of_bag_weights(training_leaves(self.forest_), np.arange(n))
        to_table = sparse.csr_matrix((np.ones(n), (self.order_, range(n))), (self.n_train_, n))
        return to_table @ self._as_matrix(pieces)

    def in_bag(self) -> Bools:
        """Whether each tree drew each training row, `(n_train, n_trees)`."""
        check_is_fitted(self)
        drawn = np.zeros((self.n_train_, len(self.forest_.trees)), np.bool_)
        bits = np.unpackbits(self.forest_.drawn, axis=1, count=len(self.y_), bitorder="little")
        drawn[self.order_] = bits.T
        return drawn
