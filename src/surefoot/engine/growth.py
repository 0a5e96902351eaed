"""Growing one regression tree, depth first."""

from typing import Any

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import borrowing, compiled, vectorised
from surefoot.engine.draws import draw
from surefoot.engine.ranks import MISSING, MOST_LEVELS
from surefoot.engine.splits import BETTER, best_cut, best_subset, bucket_shift, gain_of_cut
from surefoot.engine.thresholds import draw_cut, place_cut

LEAF, MISSING_LEFT, MISSING_RIGHT, SUBSET = 0, 1, 2, 3  # the kinds of node
STRONG = 0.3  # of a node's squared error
FEW_ROWS = 48  # seldom two to a bucket
U = np.uint64


@borrowing
@vectorised
def _centre(y: Floats, weight: Floats, pull: Floats) -> tuple[float, float]:
    """Fill `pull`; give the total weight and the squared error."""
    first = 0
    while weight[first] == 0:
        first += 1
    origin, total, offset, squares = y[first], 0.0, 0.0, 0.0
    for k in range(len(y)):
        total += weight[k]
        offset += weight[k] * (y[k] - origin)  # exactly zero in a pure node
    mean = origin + offset / total
    for k in range(len(y)):
        pull[k] = weight[k] * (y[k] - mean)
        squares += pull[k] * (y[k] - mean)
    return total, squares


@borrowing
@compiled
def _gather(ranks: Ints, j: int, rows: Ints, gathered: Ints) -> tuple[int, int, bool]:
    """Copy a column's ranks; give the lowest and highest, and whether there are missing values."""
    for k in range(len(rows)):
        gathered[k] = ranks[U(j), rows[k]]
    low, above, top = np.uint16(MISSING), np.uint16(0), np.uint16(0)
    for k in range(len(rows)):
        rank = np.uint16(gathered[k])
        low, top = min(low, rank), max(top, rank)
        above = max(above, np.uint16(rank + np.uint16(1)))  # a missing value wraps round to zero
    return int(np.int64(low)), int(np.int64(above)) - 1, top == MISSING


@borrowing
@compiled
def _split_nodes(
    table: Any, settings: Any, nodes: Any, scratch: Any, tree: Any
) -> tuple[int, int, int]:
    """Split the pending nodes until none is left. Give the numbers of nodes, leaves and bytes."""
    ranks, lowest, highest, starts, n_levels = table
    max_features, min_leaf, max_depth, n_buckets, state = settings
    rows, ys, weights, columns, pending = nodes
    pull, right, tried, chosen, near, sums, filled, level_sums, present, goes_right = scratch
    kind, column, value, child, subsets, bounds, gains, leaf_rows = tree
    n_columns, n_rows = len(ranks), len(pull)
    n_pending, n_nodes, n_leaves, n_bytes = 1, 1, 0, 0

    while n_pending:
        n_pending -= 1
        node, start = pending[n_pending, 0], pending[n_pending, 1]
        size, depth = pending[n_pending, 2], pending[n_pending, 3]
        here = start + n_rows * (depth & 1)
        node_rows, node_weights = rows[here : here + size], weights[here : here + size]
        total = squares = 0.0
        if size >= 2 * min_leaf and depth < max_depth:
            total, squares = _centre(ys[here : here + size], node_weights, pull)

        best, best_column, cut, missing_left, has_missing = 1e-12 * squares, -1, 0, False, False
        n_tried, drawn_at = 0, np.nan
        for i in range(n_columns):
            if n_tried == max_features or squares <= 0:
                break
            pick = i + draw(state, n_columns - i)
            j = columns[pick]
            columns[pick], columns[i] = columns[i], j
            low, high, missing = _gather(ranks, j, node_rows, tried)
            if high < low or (high == low and not missing):
                continue  # constant here, so it does not use up a candidate
            n_tried += 1
            at, left, point = 0, False, np.nan
            if n_levels[j]:
                gain = best_subset(
                    tried, pull, node_weights, size, n_levels[j], total, min_leaf, best,
                    level_sums, present, goes_right,
                )  # fmt: skip
            elif n_buckets == 0:
                at, point = draw_cut(lowest, highest, starts[j], low, high, state)
                gain = gain_of_cut(tried, pull, node_weights, size, at, total, min_leaf)
            else:
                shift = bucket_shift(high - low, n_buckets)
                gain, at, left = best_cut(
                    tried, pull, node_weights, size, low, high, missing, total, min_leaf, shift,
                    sums, filled,
                )  # fmt: skip
                # A jump must be cut exactly: a few rows left on its wrong side are too few to be
                # split off later. So a strong cut is sought again, close up.
                while shift and size > FEW_ROWS and gain > max(STRONG * squares, best):
                    low, high = max(low, at - (1 << shift)), min(high, at + (1 << shift) + 1)
                    shift = bucket_shift(high - low, n_buckets)
                    for k in range(size):
                        near[k] = MISSING if tried[k] == MISSING else min(max(tried[k], low), high)
                    closer = best_cut(
                        near, pull, node_weights, size, low, high, missing, total, min_leaf, shift,
                        sums, filled,
                    )  # fmt: skip
                    gain, at, left = closer if closer[0] > gain * BETTER else (gain, at, left)
            if gain > best * BETTER:
                best, best_column, cut, missing_left, has_missing = gain, j, at, left, missing
                tried, chosen, drawn_at = chosen, tried, point

        if best_column < 0:
            child[node], bounds[n_leaves + 1], n_leaves = n_leaves, start + size, n_leaves + 1
            for k in range(size):
                leaf_rows[U(start + k)] = node_rows[k]
            continue

        if n_levels[best_column]:
            kind[node], value[node] = SUBSET, n_bytes
            for level in range(n_levels[best_column] + 1):
                subsets[n_bytes + (level >> 3)] |= goes_right[level] << (level & 7)
            n_bytes += (n_levels[best_column] + 8) // 8
            for k in range(size):
                right[k] = goes_right[chosen[k]]
        else:
            value[node], right_weight = place_cut(
                chosen, node_weights, cut, missing_left, drawn_at, min_leaf, lowest, highest,
                starts[best_column], right,
            )  # fmt: skip
            missing_left = missing_left if has_missing else 2 * right_weight <= total
            kind[node] = MISSING_LEFT if missing_left else MISSING_RIGHT

        n_left = size
        for k in range(size):
            n_left -= right[k]
        to_left = U(start + n_rows * (1 - (depth & 1)))
        to_right = to_left + U(n_left)
        for k in range(size):
            to = to_right if right[k] else to_left
            rows[to], ys[to], weights[to] = node_rows[k], ys[U(here + k)], node_weights[k]
            to_right += U(right[k])
            to_left += U(1) - U(right[k])

        gains[best_column] += best
        column[node], child[node] = best_column, n_nodes
        for side in (1, 0):
            pending[n_pending, 0], pending[n_pending, 1] = n_nodes + side, start + side * n_left
            pending[n_pending, 2] = size - n_left if side else n_left
            pending[n_pending, 3] = depth + 1
            n_pending += 1
        n_nodes += 2
    return n_nodes, n_leaves, n_bytes


@compiled
def grow_tree(
    ranks: Ints,
    lowest: Floats,
    highest: Floats,
    starts: Ints,
    n_levels: Ints,
    sample: Ints,
    y: Floats,
    weight: Floats,
    max_features: int,
    min_leaf: int,
    max_depth: int,
    n_buckets: int,
    state: Ints,
    gains: Floats,
    leaf_rows: Ints,
) -> tuple[Ints, Ints, Floats, Ints, Ints, Ints]:
    """Grow a tree; give the arrays of `Trees`, without leaf values, and the bounds of its leaves.

    It is grown on the rows in `sample`. Each split's gain is added to `gains`, by column, and the
    rows are listed leaf by leaf in `leaf_rows`. With `n_buckets` 0 the tree is extremely
    randomised (Geurts, Ernst & Wehenkel 2006): each candidate has one cut, drawn uniformly.
    """
    n_columns, n_rows = len(ranks), len(sample)
    # A node's rows lie side by side, and move between two copies as they go down a level.
    rows, ys, weights = np.empty(2 * n_rows, np.uint32), np.empty(2 * n_rows), np.empty(2 * n_rows)
    for i in range(n_rows):
        rows[i], ys[i], weights[i] = sample[i], y[sample[i]], weight[sample[i]]

    most_nodes = 2 * min(n_rows // min_leaf, 1 << min(max_depth, 40)) + 1
    kind, column = np.zeros(most_nodes, np.uint8), np.zeros(most_nodes, np.uint16)
    value, child = np.zeros(most_nodes), np.zeros(most_nodes, np.uint32)
    bounds, most_levels = np.zeros(most_nodes // 2 + 2, np.uint32), 0
    columns = np.empty(n_columns, np.int64)
    for j in range(n_columns):
        columns[j], most_levels = j, max(most_levels, n_levels[j])
    subsets = np.zeros((most_nodes // 2) * ((most_levels + 8) // 8), np.uint8)

    pull, right = np.empty(n_rows), np.empty(n_rows, np.uint8)
    tried, chosen = np.empty(n_rows, np.uint16), np.empty(n_rows, np.uint16)
    near = np.empty(n_rows, np.uint16)
    sums, filled = np.zeros(4 * n_buckets + 4), np.zeros(n_buckets // 64 + 1, np.uint64)
    level_sums = np.zeros((most_levels + 1, 4))
    present, goes_right = np.empty(MOST_LEVELS + 2, np.int64), np.empty(MOST_LEVELS + 1, np.uint8)
    pending = np.zeros((most_nodes // 2 + 2, 4), np.int64)  # node, start, size, depth
    pending[0, 2] = n_rows
    n_nodes, n_leaves, n_bytes = _split_nodes(
        (ranks, lowest, highest, starts, n_levels),
        (max_features, min_leaf, max_depth, n_buckets, state),
        (rows, ys, weights, columns, pending),
        (pull, right, tried, chosen, near, sums, filled, level_sums, present, goes_right),
        (kind, column, value, child, subsets, bounds, gains, leaf_rows),
    )
    return (
        kind[:n_nodes], column[:n_nodes], value[:n_nodes], child[:n_nodes], subsets[:n_bytes],
        bounds[: n_leaves + 1],
    )  # fmt: skip
