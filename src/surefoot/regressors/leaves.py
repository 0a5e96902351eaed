"""What a tree and a forest share: growing, and weights from leaves."""

import math
import numbers
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from surefoot.arrays import Floats, Ints, Table
from surefoot.columns.response import as_response, as_sample_weight
from surefoot.engine.forest import Forest, grow_forest
from surefoot.engine.leaf_weights import leaf_weights
from surefoot.engine.ranks import rank_columns
from surefoot.engine.weighted import Weights
from surefoot.errors import InputError
from surefoot.estimator import seed_from, whole_number
from surefoot.forecasts.distribution import Distribution
from surefoot.forecasts.leaves import Leaves
from surefoot.regressors.smoother import Smoother


def _candidates(max_features: Any, n_columns: int) -> int:
    if max_features is None:
        return n_columns
    if max_features in ("sqrt", "log2"):
        return max(1, int((math.sqrt if max_features == "sqrt" else math.log2)(n_columns)))
    if isinstance(max_features, numbers.Integral):
        return min(whole_number(max_features, "max_features"), n_columns)
    if isinstance(max_features, numbers.Real) and 0 < float(max_features) <= 1:
        return max(1, int(float(max_features) * n_columns))
    raise InputError(
        "max_features must be a count, a share up to 1, 'sqrt', 'log2' or None, "
        f"not {max_features!r}."
    )


def leaf_size(min_samples_leaf: Any, n_rows: int) -> int:
    """`min_samples_leaf` as a count; as in scikit-learn, a float is a share of the rows."""
    if isinstance(min_samples_leaf, float) and 0 < min_samples_leaf < 1:
        return math.ceil(min_samples_leaf * n_rows)
    return whole_number(min_samples_leaf, "min_samples_leaf")


class LeafSmoother(Smoother):
    """Weights are each training row's share of the leaves that a new row reaches."""

    max_features: Any
    max_depth: int | None
    random_state: Any
    forest_: Forest
    sample_weight_: Floats | None
    last_tie_: Ints

    def _grower(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None, n_jobs: int | None
    ) -> Callable[..., Forest]:
        """Take in the training rows, and give `grow_forest` with the shared settings made."""
        rows = self._learn_columns(X)
        response = as_response(y, len(rows))
        self.n_train_, self.order_ = len(rows), np.argsort(response, kind="stable")
        self.sample_weight_ = None
        if sample_weight is not None:
            given = as_sample_weight(sample_weight, len(rows))
            self.order_ = self.order_[given[self.order_] > 0]
            self.sample_weight_ = given[self.order_] / given.max()
        rows, self.y_ = rows[self.order_], response[self.order_]
        self.last_tie_ = np.searchsorted(self.y_, self.y_, side="right") - 1
        depth = len(rows) if self.max_depth is None else whole_number(self.max_depth, "max_depth")
        return partial(
            grow_forest,
            rank_columns(rows, self.columns_.n_categories, n_jobs),
            self.y_,
            self.sample_weight_,
            max_features=_candidates(self.max_features, rows.shape[1]),
            max_depth=depth,
            seed=seed_from(self.random_state),
            n_jobs=n_jobs,
        )

    @property
    def feature_importances_(self) -> Floats:
        """Each predictor's share of the drop in squared error over all splits, `(p,)`."""
        check_is_fitted(self)
        gains = self.forest_.gains
        return gains / gains.sum() if gains.any() else gains

    def apply(self, X: Table) -> Ints:
        """The leaf that each row reaches in each tree, `(n, n_trees)`."""
        rows = self._encode(X)
        return self.forest_.trees.leaves(rows).T.astype(np.int64)

    def _block_rows(self) -> int:
        # A large tree is fetched from memory once for each block, so blocks grow with it.
        return int(np.clip(len(self.y_) // 20, 256, 16384))

    def _weights(self, rows: Floats) -> Iterable[Weights]:
        return leaf_weights(self.forest_, self.forest_.trees.leaves(rows), self.sample_weight_)

    def _distribution(self, rows: Floats) -> Distribution:
        return Leaves(self.forest_, rows, self.y_, self.last_tie_, self.sample_weight_)
