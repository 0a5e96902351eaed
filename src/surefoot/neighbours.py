"""Nearest-row search."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.empty_space import places_in
from surefoot.engine.nearest import LEAF_ROWS, build_tree, screen_tile, search_tree
from surefoot.engine.threads import map_blocks, serial_blas
from surefoot.stored import stored

TREE_COLUMNS = 12  # with more columns of equal spread, a tree prunes too little to pay
FARTHEST = 1e100  # coordinates are clipped here, so that a squared distance is finite
QUERY_ROWS, TILE_ROWS = 256, 1024


def distances_to(values: Floats, known: Floats) -> Floats:
    """The distance to the nearest of the sorted `known` values; 0 for a missing value."""
    above = np.minimum(places_in(known, np.array(values)), len(known) - 1)
    return np.nan_to_num(np.abs(known[[above, above - 1]] - values).min(axis=0))


def content_order(points: Floats, y: Floats) -> Ints:
    """An order of the rows that depends on what they hold, and not on how they came.

    The search breaks ties by position. The shuffle keeps that blind to the response.
    """
    rng = np.random.default_rng(0)
    bits = np.ascontiguousarray(points + 0.0).view(np.uint64)
    keys = (bits ^ (bits >> np.uint64(29))) @ (
        2 * rng.integers(2**62, size=bits.shape[1]) + 1
    ).astype(np.uint64)
    order = np.argsort(keys)
    if np.any(keys[order[1:]] == keys[order[:-1]]):
        order = np.lexsort((y, keys))
    return order[rng.permutation(len(order))]


@stored("neighbours")
@dataclass(eq=False)
class Neighbours:
    """Exact Euclidean neighbours among `points`. A query's result depends on no other query.

    `groups` labels the points, by default with their own positions. A query can skip all the
    points of one group; a point whose group is negative is never skipped.
    """

    points: Floats
    groups: Ints | None = None

    def __post_init__(self) -> None:
        self.points = np.clip(self.points, -FARTHEST, FARTHEST, order="C", dtype=np.float64)
        n, d = self.points.shape
        self._groups = np.arange(n) if self.groups is None else np.array(self.groups, np.int64)
        if 0 in (n, d) or self._groups.shape != (n,) or np.isnan(self.points).any():
            raise ValueError("the points must have no missing values, and one group each")
        self._by_tree = d <= TREE_COLUMNS or self._effective_columns() <= TREE_COLUMNS / 2
        if self._by_tree:
            n_leaves = 1 << max(0, (n - 1) // LEAF_ROWS).bit_length()
            self._boxes = np.zeros((2 * n_leaves, 2, d))
            self._blocks = np.full((n_leaves, d, LEAF_ROWS), np.inf)
            self._members = np.zeros((n_leaves, LEAF_ROWS), np.int32)
            build_tree(self.points, np.arange(n), self._boxes, self._blocks, self._members)
        else:
            self._centre = self.points.mean(axis=0)
            centred = self.points - self._centre
            # Single precision errs by less than this share of |x|^2 + |z|^2.
            self._shrink = 1 - (d + 8) * 2.0**-22
            norms = self._shrink * np.einsum("ij,ij->i", centred, centred)
            with np.errstate(over="ignore"):
                self._screen = np.column_stack([-2 * centred, norms]).astype(np.float32)

    def _effective_columns(self) -> float:
        variances = self.points.var(axis=0)
        return float(variances.sum() / max(variances.max(), 1e-300))

    def __getstate__(self) -> dict[str, Any]:
        return {"points": self.points, "groups": self.groups}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Neighbours.__init__(self, **state)

    def __len__(self) -> int:
        return len(self.points)

    def query(
        self, queries: Floats, k: int, skip: Ints | None = None, n_jobs: int | None = None
    ) -> tuple[Floats, Ints]:
        """Distances and positions, each `(n, k)`, nearest first.

        `skip` names a group for each query. Where fewer than `k` points remain, the rest of the
        distances are infinite.
        """
        queries = np.clip(queries, -FARTHEST, FARTHEST, order="C", dtype=np.float64)
        if queries.shape[1:] != self.points.shape[1:] or k < 1:
            raise ValueError("the queries must have the points' columns, and k must be positive")
        skipped = np.full(len(queries), -1) if skip is None else np.array(skip, np.int64)
        squares, found = np.full((len(queries), k), np.inf), np.zeros((len(queries), k), np.int32)
        search = self._search_tree if self._by_tree else self._search_all
        search = self._sort_all if k * k > 20 * len(self) + 250_000 else search

        def work(block: slice) -> None:
            search(queries[block], skipped[block], squares[block], found[block])

        if self._by_tree:
            map_blocks(work, len(queries), 4 * QUERY_ROWS, n_jobs)
        else:
            with serial_blas():
                map_blocks(work, len(queries), QUERY_ROWS, n_jobs)
        return np.sqrt(squares, out=squares), found

    def _search_tree(self, queries: Floats, skipped: Ints, squares: Floats, found: Ints) -> None:
        search_tree(
            self._boxes, self._blocks, self._members, self._groups, queries, skipped, squares, found
        )

    def _sort_all(self, queries: Floats, skipped: Ints, squares: Floats, found: Ints) -> None:
        """For so large a `k` that keeping a sorted list would cost more than all the distances."""
        k = min(squares.shape[1], len(self))
        for i, (query, skip) in enumerate(zip(queries, skipped, strict=True)):
            offsets = self.points - query
            every = np.einsum("ij,ij->i", offsets, offsets)
            every[(self._groups == skip) & (skip >= 0)] = np.inf
            near = np.flatnonzero(every <= np.partition(every, k - 1)[k - 1])
            found[i, :k] = near[np.argsort(every[near], kind="stable")[:k]]
            squares[i, :k] = every[found[i, :k]]

    def _search_all(self, queries: Floats, skipped: Ints, squares: Floats, found: Ints) -> None:
        centred = queries - self._centre
        slack = self._shrink * np.einsum("ij,ij->i", centred, centred)
        with np.errstate(over="ignore", invalid="ignore"):
            single = np.column_stack([centred, np.ones(len(queries))]).astype(np.float32)
            for first in range(0, len(self), TILE_ROWS):
                rough = single @ self._screen[first : first + TILE_ROWS].T
                screen_tile(
                    rough, slack, first, self.points, self._groups, queries, skipped, squares, found
                )
