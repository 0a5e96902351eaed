"""From the leaves that rows reach to weights over the training rows."""

from collections.abc import Iterator

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import compiled
from surefoot.engine.forest import Forest
from surefoot.engine.instructions import lowest_bit
from surefoot.engine.weighted import Weights

MOST_ENTRIES = 1 << 18  # weights held at once
LONG_LEAF = 64
U = np.uint64


@compiled
def _spans(
    leaves: Ints, bound_starts: Ints, row_bounds: Ints, own_rows: Ints, drawn: Ints, spans: Ints
) -> None:
    """Each row's stretch of `leaf_rows` in each tree; empty where the tree drew the row itself."""
    for t in range(leaves.shape[0]):
        for i in range(leaves.shape[1]):
            at, own = U(bound_starts[t] + leaves[t, i]), own_rows[i]
            start, stop = row_bounds[at], row_bounds[at + U(1)]
            in_bag = own >= 0 and (drawn[t, own >> 3] >> (own & 7)) & 1
            spans[i, t, 0], spans[i, t, 1] = (stop if in_bag else start), stop


@compiled
def _pool(
    spans: Ints,
    own_rows: Ints,
    leaf_rows: Ints,
    sample_weight: Floats,
    last_tie: Ints,
    pooled: Floats,
    starts: Ints,
    rows: Ints,
    weights: Floats,
) -> int:
    """Pool the leaves of as many new rows as fit in `rows`, and give their number.

    A bit marks each training row that is touched, and a second level marks each word of bits in
    use, so that the rows come out in order without a sort or a pass over all of them.
    """
    n_trees, n_train = leaf_rows.shape
    marks = np.zeros(n_train // 64 + 1, np.uint64)
    words = np.zeros(n_train // 4096 + 1, np.uint64)
    firsts = np.empty(n_trees, np.uint32)
    weighted, merge_ties = len(sample_weight) > 0, len(last_tie) > 0
    n_entries = U(0)
    for i in range(len(spans)):
        own, bound, n_used = own_rows[i], 0, 0
        for t in range(n_trees):
            bound += spans[i, t, 1] - spans[i, t, 0]
            n_used += spans[i, t, 1] > spans[i, t, 0]
            # Never read: these loads are independent, so they fetch all the leaves at once.
            firsts[t] = leaf_rows[t, max(spans[i, t, 1], 1) - 1]
        if int(n_entries) + min(bound, n_train) > len(rows):
            return i
        for t in range(n_trees):
            at, stop = U(spans[i, t, 0]), U(spans[i, t, 1])
            if at == stop:
                continue
            total = float(stop - at) - (own >= 0)
            if weighted:
                total = 0.0
                for k in range(at, stop):
                    total += sample_weight[leaf_rows[t, k]] * (leaf_rows[t, k] != own)
            share = 1 / (total * n_used)
            long_leaf = merge_ties and stop - at > LONG_LEAF
            while at < stop:
                row, step = U(leaf_rows[t, at]), U(1)
                if long_leaf and last_tie[row] > row:
                    while at + U(2) * step <= stop and (
                        leaf_rows[t, at + U(2) * step - U(1)] <= last_tie[row]
                    ):
                        step *= U(2)
                pooled[row] += share * (sample_weight[row] if weighted else step)
                marks[row >> U(6)] |= U(1) << (row & U(63))
                words[row >> U(12)] |= U(1) << ((row >> U(6)) & U(63))
                at += step
        for w in range(len(words)):
            while words[w]:
                m = U(64 * w) + lowest_bit(words[w])
                words[w] &= words[w] - U(1)
                mark, marks[m] = marks[m], 0
                while mark:
                    row = U(64) * m + lowest_bit(mark)
                    mark &= mark - U(1)
                    rows[n_entries], weights[n_entries] = row, pooled[row]
                    pooled[row] = 0.0
                    n_entries += U(np.int64(row) != own)
        starts[i + 1] = n_entries
    return len(spans)


def leaf_weights(
    forest: Forest,
    leaves: Ints,
    sample_weight: Floats | None = None,
    own_rows: Ints | None = None,
    last_tie: Ints | None = None,
) -> Iterator[Weights]:
    """Weights for the rows that reach `leaves`, `(n_trees, n)`, a bounded piece at a time.

    With `own_rows` they are out of bag: only trees that did not draw the row count, and the row
    itself is left out. `last_tie` gives for each training row the last with the same response.
    Tied rows in a long leaf then pass their weight to one of them, which changes no quantile and
    keeps a response that is mostly zero quick.
    """
    n_trees, n_train = forest.leaf_rows.shape
    if last_tie is None or own_rows is not None or sample_weight is not None:
        last_tie = np.empty(0, np.int64)
    own_rows = np.full(leaves.shape[1], -1) if own_rows is None else own_rows
    sample_weight = np.empty(0) if sample_weight is None else sample_weight
    spans = np.empty((leaves.shape[1], n_trees, 2), np.uint32)
    _spans(leaves, forest.bound_starts, forest.row_bounds, own_rows, forest.drawn, spans)
    pooled, room, done = np.zeros(n_train), max(MOST_ENTRIES, n_train), 0
    while done < len(spans):
        starts = np.zeros(len(spans) - done + 1, np.int64)
        rows, weights = np.empty(room, np.int32), np.empty(room)
        n = _pool(
            spans[done:], own_rows[done:], forest.leaf_rows, sample_weight, last_tie, pooled,
            starts, rows, weights,
        )  # fmt: skip
        yield Weights(starts[: n + 1], rows[: starts[n]], weights[: starts[n]])
        done += n


def training_leaves(forest: Forest) -> Ints:
    """The leaf of each training row in each tree, `(n_trees, n)`, read back from the leaves."""
    leaves = np.empty(forest.leaf_rows.shape, np.uint32)
    _read_back(forest.leaf_rows, forest.row_bounds, forest.bound_starts, leaves)
    return leaves


@compiled
def _read_back(leaf_rows: Ints, row_bounds: Ints, bound_starts: Ints, leaves: Ints) -> None:
    for t in range(len(leaves)):
        at = bound_starts[t]
        for k in range(leaves.shape[1]):
            at += k == row_bounds[U(at + 1)]
            leaves[t, leaf_rows[t, k]] = at - bound_starts[t]
