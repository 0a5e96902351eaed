"""Grown trees as flat arrays, and dropping rows down them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import compiled
from surefoot.engine.growth import GAPS_RIGHT, LEAF, SUBSET

OneTree = tuple[Ints, Ints, Floats, Ints, Ints]
U = np.uint64


@compiled
def drop_rows(
    kind: Ints,
    column: Ints,
    value: Floats,
    child: Ints,
    subsets: Ints,
    n_levels: Ints,
    rows: Floats,
    which: Ints,
    node_of: Ints,
) -> None:
    """Write the leaf of one tree that each of `rows[which]` reaches.

    A batch of rows descends a level at a time. The steps of different rows are independent, so
    the processor overlaps them, and there is no branch on the side taken.
    """
    active, nodes = np.empty(256, np.uint32), np.empty(256, np.uint32)
    for start in range(0, len(which), 256):
        n_active = min(256, len(which) - start)
        for k in range(n_active):
            active[k], nodes[k] = which[start + k], 0
            node_of[active[k]] = 0
        while n_active and kind[0] != LEAF:
            n_kept = U(0)
            for k in range(n_active):
                i, node = active[k], nodes[k]
                x = rows[i, column[node]]
                if kind[node] == SUBSET:
                    other = n_levels[column[node]]
                    level = int(x) if 0 <= x < other else other
                    right = (subsets[int(value[node]) + (level >> 3)] >> (level & 7)) & 1 == 1
                else:
                    right = (x > value[node]) | ((x != x) & (kind[node] == GAPS_RIGHT))
                node = np.uint32(child[node] + np.uint32(right))
                node_of[i] = node
                active[n_kept], nodes[n_kept] = i, node
                n_kept += U(kind[node] != LEAF)
            n_active = int(np.int64(n_kept))


@compiled
def _drop_all(
    kind: Ints,
    column: Ints,
    value: Floats,
    child: Ints,
    subsets: Ints,
    node_starts: Ints,
    subset_starts: Ints,
    n_levels: Ints,
    rows: Floats,
    every_row: Ints,
    nodes: Ints,
) -> None:
    for t in range(len(nodes)):
        a, b = node_starts[t], node_starts[t + 1]
        bits = subsets[subset_starts[t] : subset_starts[t + 1]]
        drop_rows(
            kind[a:b],
            column[a:b],
            value[a:b],
            child[a:b],
            bits,
            n_levels,
            rows,
            every_row,
            nodes[t],
        )
        for i in range(len(rows)):
            nodes[t, i] += a


@dataclass
class Trees:
    """Trees end to end. Tree `t` has the nodes from `node_starts[t]`, its root first.

    `child` is a split's left child, counted from the root; the right child follows it. `value` is
    a leaf's mean, the highest number that goes left, or for a split of categories the place in the
    tree's `subsets` of one bit per level, set for those that go right.
    """

    kind: Ints
    column: Ints
    value: Floats
    child: Ints
    subsets: Ints
    node_starts: Ints
    subset_starts: Ints
    n_levels: Ints

    @classmethod
    def join(cls, trees: Sequence[OneTree], n_levels: Ints) -> "Trees":
        kind, column, value, child, subsets = map(np.concatenate, zip(*trees, strict=True))
        node_starts = np.cumsum([0, *(len(tree[0]) for tree in trees)])
        subset_starts = np.cumsum([0, *(len(tree[4]) for tree in trees)])
        return cls(kind, column, value, child, subsets, node_starts, subset_starts, n_levels)

    def __len__(self) -> int:
        return len(self.node_starts) - 1

    def leaves(self, rows: Floats) -> Ints:
        """The node at which each row ends in each tree, `(n_trees, n)`."""
        nodes = np.empty((len(self), len(rows)), np.uint32)
        _drop_all(
            self.kind, self.column, self.value, self.child, self.subsets, self.node_starts,
            self.subset_starts, self.n_levels, np.ascontiguousarray(rows),
            np.arange(len(rows), dtype=np.uint32), nodes,
        )  # fmt: skip
        return nodes

    def total(self, rows: Floats) -> Floats:
        """The sum over the trees of each row's leaf value."""
        return np.asarray(self.value[self.leaves(rows)].sum(axis=0))
