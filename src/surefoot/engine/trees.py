"""Grown trees as flat arrays, and dropping rows down them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import compiled
from surefoot.engine.growth import LEAF, MISSING_RIGHT, SUBSET
from surefoot.stored import stored

OneTree = tuple[Ints, Ints, Floats, Ints, Ints]
BATCH = 256
U = np.uint64


@compiled
def drop_rows(
    kind: Ints,
    column: Ints,
    value: Floats,
    child: Ints,
    subsets: Ints,
    node_starts: Ints,
    subset_starts: Ints,
    n_levels: Ints,
    rows: Floats,
    leaves: Ints,
    totals: Floats,
) -> None:
    """Drop rows down each tree: write their leaves, if there is room, and sum their values.

    A batch of rows descends a level at a time. The steps of different rows are independent, so
    the processor overlaps them, and there is no branch on the side taken.
    """
    active, nodes = np.empty(BATCH, np.uint32), np.empty(BATCH, np.uint32)
    reached, cells = np.empty(BATCH, np.uint32), rows.ravel()
    n_columns, has_subsets = U(rows.shape[1]), len(subsets) > 0
    is_plain = not has_subsets
    for k in range(len(cells)):
        is_plain &= cells[k] == cells[k]
    for t in range(len(node_starts) - 1):
        root = np.uint32(node_starts[t])
        for start in range(0, len(rows), BATCH):
            size = min(BATCH, len(rows) - start)
            for k in range(size):
                nodes[k] = root
            n_active = 0 if kind[root] == LEAF else size
            # While most rows are still on their way, it is quickest to move them all.
            while is_plain and 2 * n_active > size:
                n_active, at = 0, U(start) * n_columns
                for k in range(size):
                    node = nodes[k]
                    step = U(root) + child[node] + U(cells[at + column[node]] > value[node])
                    moves = U(kind[node] != LEAF)
                    nodes[k] = node = U(node) + moves * (step - U(node))
                    n_active += kind[node] != LEAF
                    at += n_columns
            n_kept = U(0)
            for k in range(size):
                reached[k] = nodes[n_kept] = node = nodes[k]
                active[n_kept] = k
                n_kept += U(kind[node] != LEAF)
            n_active = int(np.int64(n_kept))
            while n_active:
                for a in range(n_active):
                    node = nodes[a]
                    x = cells[(U(start) + active[a]) * n_columns + column[node]]
                    right = np.uint32(x > value[node])
                    if has_subsets and kind[node] == SUBSET:
                        other = n_levels[column[node]]
                        level = int(x) if 0 <= x < other else other
                        bits = subsets[U(subset_starts[t] + int(value[node]) + (level >> 3))]
                        right = np.uint32((bits >> (level & 7)) & 1)
                    elif x != x:
                        right = np.uint32(kind[node] == MISSING_RIGHT)
                    nodes[a] = root + child[node] + right
                n_kept = U(0)
                for a in range(n_active):
                    i, node = active[a], nodes[a]
                    reached[i], active[n_kept], nodes[n_kept] = node, i, node
                    n_kept += U(kind[node] != LEAF)
                n_active = int(np.int64(n_kept))
            for k in range(size if len(totals) else 0):
                totals[start + k] += value[reached[k]]
            for k in range(size if len(leaves) else 0):
                leaves[t, start + k] = child[reached[k]]


@stored("trees")
@dataclass
class Trees:
    """Trees end to end. Tree `t` has the nodes from `node_starts[t]`, its root first.

    `child` is a split's left child, counted from the root; the right child follows it. For a
    leaf it is the leaf's number, from left to right. `value` is a leaf's prediction, the highest
    number that goes left, or for a split of categories the place in the tree's `subsets` of one
    bit per level, set for those that go right.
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

    @classmethod
    def sum_of(cls, each: Sequence["Trees"], factor: float) -> "Trees":
        """Trees whose `total` is `factor` times the sum of the totals of these."""

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(trees, name) for trees in each])

        def starts(name: str) -> Ints:
            return np.cumsum(np.hstack([0, *(np.diff(getattr(trees, name)) for trees in each)]))

        kind, column, value, child = map(joined, ("kind", "column", "value", "child"))
        value[kind == LEAF] *= factor
        bounds = starts("node_starts"), starts("subset_starts")
        return cls(kind, column, value, child, joined("subsets"), *bounds, each[0].n_levels)

    def __len__(self) -> int:
        return len(self.node_starts) - 1

    def _drop(self, rows: Floats, leaves: Ints, totals: Floats) -> None:
        if rows.shape[1] != len(self.n_levels):
            raise ValueError("the rows must have the columns that the trees were grown on")
        drop_rows(
            self.kind, self.column, self.value, self.child, self.subsets, self.node_starts,
            self.subset_starts, self.n_levels, np.ascontiguousarray(rows), leaves, totals,
        )  # fmt: skip

    def leaves(self, rows: Floats) -> Ints:
        """The number of the leaf that each row reaches in each tree, `(n_trees, n)`."""
        leaves = np.empty((len(self), len(rows)), np.uint32)
        self._drop(rows, leaves, np.empty(0))
        return leaves

    def total(self, rows: Floats) -> Floats:
        """The sum over the trees of each row's leaf value."""
        totals = np.zeros(len(rows))
        self._drop(rows, np.empty((0, 0), np.uint32), totals)
        return totals
