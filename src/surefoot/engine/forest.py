"""A forest whose leaves keep all their training rows (Meinshausen 2006)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import compiled
from surefoot.engine.draws import bootstrap_counts
from surefoot.engine.growth import LEAF, grow_tree
from surefoot.engine.ranks import Ranks
from surefoot.engine.threads import map_threads
from surefoot.engine.trees import OneTree, Trees
from surefoot.stored import stored


@stored("forest")
@dataclass
class Forest:
    """Trees, and the training rows in each leaf.

    Leaf `l` of tree `t` holds `leaf_rows[t, a:b]`, ascending, where `a` and `b` are the entries
    of `row_bounds` at `bound_starts[t] + l` and just after it.
    """

    trees: Trees
    leaf_rows: Ints  # (n_trees, n)
    row_bounds: Ints
    bound_starts: Ints
    drawn: NDArray[np.uint8]  # (n_trees, n / 8): one bit for each row that a tree was grown on
    gains: Floats  # the drop in squared error from each column's splits

    @property
    def mean_leaf_size(self) -> float:
        return self.leaf_rows.size / (len(self.row_bounds) - len(self.trees))


@compiled
def set_leaf_means(
    kind: Ints,
    child: Ints,
    bounds: Ints,
    rows: Ints,
    y: Floats,
    weight: Floats,
    factor: float,
    value: Floats,
) -> None:
    """Set each leaf's value to `factor` times the mean of all its rows, drawn or not."""
    sums, leaf = np.zeros((len(bounds), 2)), np.uint64(0)
    for k in range(len(rows)):
        w = weight[rows[k]] if len(weight) else 1.0
        sums[leaf, 0] += w * y[rows[k]]
        sums[leaf, 1] += w
        leaf += np.uint64(k + 1 == bounds[leaf + np.uint64(1)])
    for node in range(len(kind)):
        if kind[node] == LEAF:
            value[node] = factor * sums[child[node], 0] / sums[child[node], 1]


def grow_forest(
    ranks: Ranks,
    y: Floats,
    sample_weight: Floats | None,
    *,
    n_trees: int,
    max_features: int,
    min_leaf: int,
    max_depth: int,
    bootstrap: bool,
    n_buckets: int,
    seed: int,
    n_jobs: int | None,
    averaged: Floats | None = None,
) -> Forest:
    """Grow the trees, each from its own seed. Sample weights must be positive.

    The leaves hold means of `averaged`, if it is given, in place of those of `y`.
    """
    p, n = ranks.ranks.shape
    leaf_rows = np.empty((n_trees, n), np.uint16 if n <= 65536 else np.uint32)
    drawn, gains = np.zeros((n_trees, (n + 7) // 8), np.uint8), np.zeros((n_trees, p))
    states = np.random.SeedSequence(seed).generate_state(n_trees, np.uint64)
    given = np.empty(0) if sample_weight is None else sample_weight
    every_row = np.arange(n, dtype=np.uint32)

    def grow(t: int) -> tuple[OneTree, Ints]:
        state = states[t : t + 1].copy()
        counts = bootstrap_counts(n, state) if bootstrap else np.ones(n, np.uint8)
        drawn[t] = np.packbits(counts, bitorder="little")
        weight = counts.astype(np.float64) if sample_weight is None else counts * sample_weight
        rows = np.empty(n, np.uint32)
        kind, column, value, child, subsets, bounds = grow_tree(
            ranks.ranks, ranks.lowest, ranks.highest, ranks.starts, ranks.n_levels, every_row, y,
            weight, max_features, min_leaf, max_depth, n_buckets, state, gains[t], rows,
        )  # fmt: skip
        set_leaf_means(
            kind, child, bounds, rows, y if averaged is None else averaged, given, 1.0, value
        )
        leaf_rows[t] = rows
        return (kind, column, value, child, subsets.copy()), bounds

    trees, bounds = zip(*map_threads(grow, range(n_trees), n_jobs), strict=True)
    joined, starts = Trees.join(trees, ranks.n_levels), np.cumsum([0, *map(len, bounds)])
    return Forest(joined, leaf_rows, np.concatenate(bounds), starts, drawn, gains.sum(axis=0))
