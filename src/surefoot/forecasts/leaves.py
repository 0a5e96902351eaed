"""The training rows in the leaves that each row reaches."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.forest import Forest
from surefoot.engine.leaf_weights import LONG_LEAF, leaf_weights
from surefoot.engine.weighted import Weights
from surefoot.forecasts.distribution import Distribution
from surefoot.forecasts.weighted import Weighted, stack


@dataclass
class Leaves(Distribution):
    """`y` is sorted, and `last_tie` has the last place of each one's value in it."""

    forest: Forest
    rows: Floats
    y: Floats
    last_tie: Ints
    sample_weight: Floats | None

    def _pieces(self, leaves: Ints) -> Iterable[Weights]:
        leaves = np.ascontiguousarray(leaves)
        return leaf_weights(self.forest, leaves, self.sample_weight, last_tie=self.last_tie)

    def mean(self) -> Floats:
        return self.forest.trees.total(self.rows) / len(self.forest.trees)

    def quantiles(self, levels: Floats) -> Floats:
        leaves, places = self.forest.trees.leaves(self.rows), np.arange(len(self.rows))
        if self.forest.mean_leaf_size > LONG_LEAF:  # as with categories alone: rows then repeat
            leaves, places = np.unique(leaves, axis=1, return_inverse=True)
        found = stack(self._pieces(leaves), lambda w: w.quantiles(self.y, levels), len(levels))
        return found[places.ravel()]

    def cdf(self, values: Floats) -> Floats:
        pieces = partial(self._pieces, self.forest.trees.leaves(self.rows))
        return Weighted(self.mean, pieces, self.y).cdf(values)
