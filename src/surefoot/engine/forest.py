"""A forest whose leaves keep all their training rows (Meinshausen 2006)."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import compiled
from surefoot.engine.growth import bootstrap_counts, grow_tree
from surefoot.engine.ranks import Ranks
from surefoot.engine.threads import map_threads
from surefoot.engine.trees import OneTree, Trees, drop_rows


@dataclass
class Forest:
    """Trees, and the training rows in each leaf.

    A node's rows are `leaf_rows[t, a : b]`, ascending, where `a` and `b` are `row_ends` at the
    node before it (0 at a root) and at the node itself. A split has none.
    """

    trees: Trees
    leaf_rows: Ints  # (n_trees, n)
    row_ends: Ints
    drawn: Ints  # (n_trees, n / 8): one bit for each row that a tree was grown on
    gains: Floats  # the drop in squared error from each column's splits


@compiled
def _sample(
    counts: Ints, sample_weight: Floats, weight: Floats, left_out: Ints, drawn: Ints
) -> int:
    n_left_out = 0
    for i in range(len(counts)):
        weight[i] = counts[i] * sample_weight[i]
        drawn[i >> 3] |= (counts[i] > 0) << (i & 7)
        left_out[n_left_out] = i
        n_left_out += counts[i] == 0
    return n_left_out


@compiled
def _fill_leaves(
    node_of: Ints, y: Floats, sample_weight: Floats, value: Floats, leaf_rows: Ints
) -> Ints:
    """Sort the rows by leaf, and set each leaf's value to the mean of all its rows."""
    ends, sums = np.zeros(len(value), np.uint32), np.zeros((len(value), 2))
    for i in range(len(node_of)):
        ends[node_of[i]] += 1
        sums[node_of[i], 0] += sample_weight[i] * y[i]
        sums[node_of[i], 1] += sample_weight[i]
    n_before = 0
    for node in range(len(value)):
        if ends[node]:
            value[node] = sums[node, 0] / sums[node, 1]
        ends[node], n_before = n_before, n_before + ends[node]
    for i in range(len(node_of)):
        leaf_rows[ends[node_of[i]]] = i
        ends[node_of[i]] += 1
    return ends


def grow_forest(
    rows: Floats,
    ranks: Ranks,
    y: Floats,
    sample_weight: Floats,
    *,
    n_trees: int,
    max_features: int,
    min_leaf: int,
    max_depth: int,
    bootstrap: bool,
    n_buckets: int,
    seed: int,
    n_jobs: int | None,
) -> Forest:
    """Grow the trees, each from its own seed. Sample weights must be positive."""
    n, p = rows.shape
    leaf_rows = np.empty((n_trees, n), np.uint16 if n <= 65536 else np.uint32)
    drawn, gains = np.zeros((n_trees, (n + 7) // 8), np.uint8), np.zeros((n_trees, p))
    states = np.random.SeedSequence(seed).generate_state(n_trees, np.uint64)

    def grow(t: int) -> tuple[OneTree, Ints]:
        state = states[t : t + 1].copy()
        counts = bootstrap_counts(n, state) if bootstrap else np.ones(n, np.uint8)
        weight, left_out, node_of = np.empty(n), np.empty(n, np.uint32), np.empty(n, np.uint32)
        n_left_out = _sample(counts, sample_weight, weight, left_out, drawn[t])
        tree = grow_tree(
            ranks.ranks, ranks.lowest, ranks.highest, ranks.starts, ranks.n_levels, y, weight,
            max_features, min_leaf, max_depth, n_buckets, state, gains[t], node_of,
        )  # fmt: skip
        drop_rows(*tree, ranks.n_levels, rows, left_out[:n_left_out], node_of)
        return tree, _fill_leaves(node_of, y, sample_weight, tree[2], leaf_rows[t])

    trees, ends = zip(*map_threads(grow, range(n_trees), n_jobs), strict=True)
    joined = Trees.join(trees, ranks.n_levels)
    return Forest(joined, leaf_rows, np.concatenate(ends), drawn, gains.sum(axis=0))
