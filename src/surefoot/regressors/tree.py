"""A single regression tree."""

from typing import Any, Self

from numpy.typing import ArrayLike

from surefoot.arrays import Ints, Table
from surefoot.estimator import all_or_nothing
from surefoot.regressors.leaves import LeafSmoother, leaf_size
from surefoot.stored import stored


@stored("TreeRegressor")
class TreeRegressor(LeafSmoother):
    """A regression tree. Each split gives the largest drop in squared error.

    The mean and the quantiles of a new row are those of its leaf. A leaf was chosen for its low
    spread, so these intervals cover less than they say: `SurefootRegressor(TreeRegressor())`
    calibrates them.

    Parameters
    ----------
    min_samples_leaf : int or float
        The fewest training rows in a leaf, or their share of all rows.
    max_features : int, float, "sqrt", "log2" or None
        How many predictors are drawn as candidates at each split. None means all.
    max_depth : int or None
    random_state : int, RandomState or None
        Draws the candidates, and chooses between equally good splits.

    Examples
    --------
    >>> tree = TreeRegressor(min_samples_leaf=2).fit([[0], [1], [2], [3]], [1, 3, 10, 12])
    >>> tree.predict([[0.5], [2.5]])
    array([ 2., 11.])
    """

    def __init__(
        self,
        *,
        min_samples_leaf: int | float = 5,
        max_features: int | float | str | None = None,
        max_depth: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.max_depth = max_depth
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the tree on `X`, `(n, p)`, and `y`, `(n,)`."""
        grow = self._grower(X, y, sample_weight, n_jobs=None)
        min_leaf = leaf_size(self.min_samples_leaf, len(self.y_))
        # A bucket for every rank, so that every cut is tried.
        n_buckets = 64 * min(len(self.y_) // 64 + 1, 1024)
        self.forest_ = grow(n_trees=1, min_leaf=min_leaf, bootstrap=False, n_buckets=n_buckets)
        return self

    def apply(self, X: Table) -> Ints:
        """The leaf that each row reaches, `(n,)`."""
        return super().apply(X)[:, 0]
