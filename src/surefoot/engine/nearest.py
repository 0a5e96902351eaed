"""Exact nearest rows: a k-d tree for few columns, and screened brute force for many.

Each training row has a group, and each query skips the rows of one group. That leaves a row
itself, or its whole group, out of its own neighbours. Negative groups match nothing.
"""

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import borrowing, compiled, vectorised

LEAF_ROWS = 32
MOST_INSERTED = 8  # more neighbours than this are gathered first, and sorted once
U = np.uint64


@compiled
def _split_at(order: Ints, keys: Floats, low: int, high: int, middle: int) -> None:
    """Quickselect: the keys before `middle` become no larger than those from it on."""
    while low < high:
        a, b, c = keys[low], keys[middle], keys[high]
        pivot = max(min(a, b), min(max(a, b), c))
        i, j = low, high
        while i <= j:
            while keys[i] < pivot:
                i += 1
            while keys[j] > pivot:
                j -= 1
            if i <= j:
                keys[i], keys[j], order[i], order[j] = keys[j], keys[i], order[j], order[i]
                i, j = i + 1, j - 1
        low, high = (i if j < middle else low), (j if middle < i else high)


@compiled
def build_tree(points: Floats, order: Ints, boxes: Floats, blocks: Floats, members: Ints) -> None:
    """Fill a complete tree in which node `i` has the children `2i` and `2i + 1`.

    `boxes[i]` is a node's lowest and highest corner. `blocks[leaf]` holds a leaf's points column
    by column, for the vector units, and `members[leaf]` their row numbers.
    """
    n, d = points.shape
    n_leaves, keys = len(blocks), np.empty(n)
    level_start = 1
    for node in range(1, 2 * n_leaves):
        level_start = node if node == 2 * level_start else level_start
        place = node - level_start
        start, stop = place * n // level_start, (place + 1) * n // level_start
        for k in range(start, stop):
            for j in range(d):
                x = points[order[k], j]
                boxes[node, 0, j] = x if k == start else min(boxes[node, 0, j], x)
                boxes[node, 1, j] = x if k == start else max(boxes[node, 1, j], x)
        if node >= n_leaves:
            for k in range(start, stop):
                members[place, k - start] = order[k]
                for j in range(d):
                    blocks[place, j, k - start] = points[order[k], j]
            continue
        widest = 0
        for j in range(d):
            if (
                boxes[node, 1, j] - boxes[node, 0, j]
                > boxes[node, 1, widest] - boxes[node, 0, widest]
            ):
                widest = j
        for k in range(start, stop):
            keys[k] = points[order[k], widest]
        _split_at(order, keys, start, stop - 1, (2 * place + 1) * n // (2 * level_start))


@borrowing
@compiled
def _insert(squares: Floats, found: Ints, i: int, size: int, square: float, row: int) -> None:
    """Put a row in its place among the first `size + 1` of a query's sorted neighbours."""
    at = U(size)
    while at > 0 and squares[i, at - U(1)] > square:
        squares[i, at], found[i, at] = squares[i, at - U(1)], found[i, at - U(1)]
        at -= U(1)
    squares[i, at], found[i, at] = square, row


@borrowing
@vectorised
def _sort_met(met: Floats, rows: Ints, n_met: int, squares: Floats, found: Ints, i: int) -> int:
    """Keep only the nearest rows that were `met`, in order, and copy them to query `i`'s results.

    A row's place is the count of those nearer, which takes no branch. Ties keep their order.
    """
    k, padded = min(n_met, squares.shape[1]), (n_met + 15) & ~15
    for a in range(n_met, padded):
        met[U(a)] = np.inf
    for a in range(k):
        found[i, a] = -1
    for a in range(n_met):
        place, own = 0, met[a]
        for b in range(padded):
            place += met[b] < own
        while place < k and found[i, U(place)] >= 0:
            place += 1
        if place < k:
            squares[i, U(place)], found[i, U(place)] = own, rows[a]
    for a in range(k):
        met[a], rows[a] = squares[i, a], found[i, a]
    return k


@borrowing
@vectorised
def _thin_met(met: Floats, rows: Ints, n_met: int, k: int, high: float) -> tuple[int, float]:
    """Drop rows that `k` others are nearer than. Give the number left, and a bound on them."""
    low, n_low, n_high = 0.0, 0, n_met
    for a in range(n_met if high == np.inf else 0):
        high = max(high, met[a]) if a else met[a]
    for _ in range(5):
        if n_high <= k + k // 12:
            break
        middle, count = low + (high - low) * (k + k // 16 - n_low) / (n_high - n_low + 1), 0
        for a in range(n_met):
            count += met[a] <= middle
        if count >= k:
            high, n_high = middle, count
        else:
            low, n_low = middle, count
    n_kept = U(0)
    for a in range(n_met):
        square = met[a]
        met[n_kept], rows[n_kept] = square, rows[a]
        n_kept += U(square <= high)
    return int(np.int64(n_kept)), high


@vectorised
def search_tree(
    boxes: Floats,
    blocks: Floats,
    members: Ints,
    groups: Ints,
    queries: Floats,
    skipped: Ints,
    squares: Floats,
    found: Ints,
) -> None:
    """Fill `squares`, infinite on entry, and `found` with each query's nearest rows."""
    n_leaves, d, last = len(blocks), queries.shape[1], squares.shape[1] - 1
    nodes, bounds, leaf = np.empty(64, np.uint64), np.empty(64), np.empty(LEAF_ROWS)
    room = 2 * (last + LEAF_ROWS) + 16
    met, rows = np.empty(room), np.empty(room, np.int32)
    for i in range(len(queries)):
        nodes[0], bounds[0], n_pending, size, worst = 1, 0.0, 1, 0, np.inf
        while n_pending:
            n_pending -= 1
            node = nodes[n_pending]
            if bounds[n_pending] >= worst:
                continue
            if node < n_leaves:
                left = U(2) * node
                right = left + U(1)
                to_left = to_right = 0.0
                for j in range(d):
                    x = queries[i, j]
                    a = max(boxes[left, 0, j] - x, x - boxes[left, 1, j], 0.0)
                    b = max(boxes[right, 0, j] - x, x - boxes[right, 1, j], 0.0)
                    to_left, to_right = to_left + a * a, to_right + b * b
                near = U(to_right < to_left)
                nodes[n_pending], bounds[n_pending] = right - near, max(to_left, to_right)
                nodes[n_pending + 1], bounds[n_pending + 1] = left + near, min(to_left, to_right)
                n_pending += 2
                continue
            place = node - U(n_leaves)
            for k in range(blocks.shape[2]):
                leaf[k] = 0.0
            for j in range(d):
                x = queries[i, j]
                for k in range(blocks.shape[2]):
                    leaf[k] += (blocks[place, j, k] - x) ** 2
            for k in range(blocks.shape[2] if skipped[i] >= 0 else 0):
                leaf[k] = np.inf if groups[members[place, k]] == skipped[i] else leaf[k]
            if last < MOST_INSERTED:
                for k in range(blocks.shape[2]):
                    if leaf[k] < worst:
                        _insert(squares, found, i, min(size, last), leaf[k], members[place, k])
                        size, worst = size + 1, squares[i, last]
                continue
            for k in range(blocks.shape[2]):
                met[U(size)], rows[U(size)] = leaf[k], members[place, k]
                size += leaf[k] < worst
            if size > last + last // 3:
                size, worst = _thin_met(met, rows, size, last + 1, worst)
            if size > 2 * last:  # Ties keep it from thinning.
                size, worst = _sort_met(met, rows, size, squares, found, i), squares[i, last]
        if last >= MOST_INSERTED:
            size = _thin_met(met, rows, size, last + 1, worst)[0]
            _sort_met(met, rows, size, squares, found, i)


@vectorised
def screen_tile(
    rough: Floats,
    slack: Floats,
    first: int,
    points: Floats,
    groups: Ints,
    queries: Floats,
    skipped: Ints,
    squares: Floats,
    found: Ints,
) -> None:
    """Update the neighbours from `points[first:]`, whose squared distances are `rough + slack`.

    The rough values come from a product in single precision and are never too large. They only
    decide which rows are worth an exact distance.
    """
    last = squares.shape[1] - 1
    for i in range(len(queries)):
        for start in range(0, rough.shape[1], 64):
            stretch = rough[i, start : start + 64]
            limit, n_close = np.float32(squares[i, last] - slack[i]), np.int32(0)
            for k in range(len(stretch)):
                n_close = np.int32(n_close + np.int32(not stretch[k] > limit))
            for k in range(len(stretch) if n_close else 0):
                row = first + start + k
                if stretch[k] > limit or (skipped[i] >= 0 and groups[row] == skipped[i]):
                    continue
                square = 0.0
                for j in range(points.shape[1]):
                    square += (points[row, j] - queries[i, j]) ** 2
                if square < squares[i, last]:
                    _insert(squares, found, i, min(row, last), square, row)
