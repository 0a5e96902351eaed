"""The best split of one node on one column.

A node's responses arrive centred and weighted, as `pull = w (y - mean)`. A split that sends
weight `a` and pull `s` to the left lowers the squared error by `s^2 W / (a (W - a))`.
Rows that the bootstrap left out have weight 0. They count only towards the size of a leaf.
"""

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import borrowing, compiled, vectorised
from surefoot.engine.instructions import add_row, lowest_bit
from surefoot.engine.ranks import MISSING

# Equal gains differ by rounding, which depends on the response's unit. The first one wins.
BETTER = 1 + 1e-9
FREE_LEVELS = 8
U = np.uint64


@borrowing
@compiled
def bucket_shift(span: int, n_buckets: int) -> int:
    """A bucket holds `2 ** shift` ranks."""
    shift = 0
    while span >> shift >= n_buckets:
        shift += 1
    return shift


@borrowing
@compiled
def best_cut(
    ranks: Ints,
    pull: Floats,
    weight: Floats,
    size: int,
    low: int,
    high: int,
    has_missing: bool,
    total: float,
    min_leaf: int,
    shift: int,
    sums: Floats,
    filled: Ints,
) -> tuple[float, int, bool]:
    """The gain, the highest rank that goes left, and whether missing values go left.

    Ranks from `low` to `high` are pooled into the buckets of `sums`, so that the resolution
    follows the node down the tree. `filled` has a bit for each bucket in use, which makes a
    small node cheap. Both are zero on entry and on return.
    """
    n_buckets = len(sums) // 4 - 1
    last, origin = (high - low) >> shift, U(low)
    if last < 2 * size and not has_missing:  # Most buckets will be used, so all are marked.
        for k in range(size):
            add_row(sums, U(4) * ((U(ranks[k]) - origin) >> U(shift)), pull[k], weight[k])
        for word_at in range((last >> 6) + 1):
            filled[word_at] = ~U(0) >> U(max(64 * word_at + 63 - last, 0))
    else:
        for k in range(size):
            bucket = U(n_buckets) if ranks[k] == MISSING else (U(ranks[k]) - origin) >> U(shift)
            filled[bucket >> U(6)] |= U(1) << (bucket & U(63))
            add_row(sums, U(4) * bucket, pull[k], weight[k])
    at = U(4 * n_buckets)
    missing_pull, missing_weight, missing_rows = sums[at], sums[at + U(1)], sums[at + U(2)]
    sums[at] = sums[at + U(1)] = sums[at + U(2)] = 0.0
    filled[n_buckets >> 6] = 0

    best, best_bucket, missing_left = 0.0, U(0), False
    left_pull = left_weight = left_rows = 0.0
    fewest, most, almost_all = float(min_leaf), float(size - min_leaf), total / BETTER
    for word_at in range((last >> 6) + 1):
        word = filled[word_at]
        filled[word_at] = 0
        while word:
            bucket = U(64 * word_at) + lowest_bit(word)
            word &= word - U(1)
            at = U(4) * bucket
            left_pull += sums[at]
            left_weight += sums[at + U(1)]
            left_rows += sums[at + U(2)]
            sums[at] = sums[at + U(1)] = sums[at + U(2)] = 0.0
            gain = left_pull * left_pull / (left_weight * (total - left_weight))
            allowed = (left_rows >= fewest) & (left_rows <= most) & (left_weight < almost_all)
            gain = gain if allowed else 0.0
            wins = gain > best * BETTER
            best = gain if wins else best
            best_bucket = bucket if wins else best_bucket
            if has_missing:
                missing_left &= not wins
                both = left_weight + missing_weight
                gain = (left_pull + missing_pull) ** 2 / (both * (total - both))
                if (
                    gain > best * BETTER
                    and fewest <= left_rows + missing_rows <= most
                    and both < almost_all
                ):
                    best, best_bucket, missing_left = gain, bucket, True
    return best * total, min(low + ((int(best_bucket) + 1) << shift) - 1, high), missing_left


@borrowing
@vectorised
def gain_of_cut(
    ranks: Ints, pull: Floats, weight: Floats, size: int, cut: int, total: float, min_leaf: int
) -> float:
    """The gain of one given cut, with missing values on the right."""
    left_pull, left_weight, left_rows = 0.0, 0.0, 0
    for k in range(size):
        goes_left = ranks[k] <= cut
        left_pull += pull[k] * goes_left
        left_weight += weight[k] * goes_left
        left_rows += goes_left
    if min_leaf <= left_rows <= size - min_leaf and 0 < left_weight * BETTER < total:
        return left_pull * left_pull * total / (left_weight * (total - left_weight))
    return 0.0


@borrowing
@compiled
def best_subset(
    ranks: Ints,
    pull: Floats,
    weight: Floats,
    size: int,
    n_levels: int,
    total: float,
    min_leaf: int,
    to_beat: float,
    sums: Floats,
    present: Ints,
    goes_right: Ints,
) -> float:
    """The gain of the best division of categories; if it wins, `goes_right` is set by level.

    The best division is a cut among the levels ordered by their mean (Fisher 1958). Levels without
    weight in the node follow the heavier side.
    """
    for k in range(size):
        add_row(sums, U(4) * U(ranks[k]), pull[k], weight[k])
    n_present, by_level = 0, n_levels < size  # whichever list is shorter
    for k in range(n_levels + 1 if by_level else size):
        level = U(k) if by_level else U(ranks[k])
        present[n_present] = level
        n_present += sums[level, 2] > sums[level, 3]
        sums[level, 3] = sums[level, 2]  # so that it is listed once
    between, n_ordered, undrawn_rows = 0.0, 0, 0.0
    for k in range(n_present):
        level, i = U(present[k]), n_ordered
        if sums[level, 1] == 0:
            undrawn_rows += sums[level, 2]
            sums[level, 2] = sums[level, 3] = 0.0
            continue
        # Rounded, so that equal means keep their order in any unit of the response.
        mean = np.float32(sums[level, 0] / sums[level, 1])
        sums[level, 3] = mean
        between += sums[level, 0] ** 2 / sums[level, 1]
        while i > 0 and sums[present[i - 1], 3] > mean:
            present[i] = present[i - 1]
            i -= 1
        present[i], n_ordered = level, n_ordered + 1
    n_present = n_ordered

    best, n_left, best_weight = 0.0, 0, 0.0
    left_pull = left_weight = left_rows = 0.0
    for i in range(n_present - 1):
        left_pull += sums[present[i], 0]
        left_weight += sums[present[i], 1]
        left_rows += sums[present[i], 2]
        gain = left_pull * left_pull * total / (left_weight * (total - left_weight))
        n_rows = left_rows + undrawn_rows * (2 * left_weight >= total)
        allowed = min_leaf <= n_rows <= size - min_leaf and left_weight * BETTER < total
        if allowed and gain > best * BETTER:
            best, n_left, best_weight = gain, i + 1, left_weight

    if n_present > FREE_LEVELS:
        # Ordering L levels of pure noise gains about (2 / pi) L times its variance. Without
        # this charge a column of names would win every split.
        squares = heaviness = n_drawn = 0.0
        for k in range(size):
            if weight[k] > 0:
                squares += pull[k] * pull[k] / weight[k]
                heaviness, n_drawn = heaviness + weight[k] * weight[k], n_drawn + 1
        spare = n_drawn - n_present
        noise = (squares - between) / spare if spare >= n_present else squares / n_drawn
        best -= 2 / np.pi * (n_present - FREE_LEVELS) * noise * heaviness * n_drawn / total**2

    if best > to_beat * BETTER:
        for other in range(n_levels + 1):
            goes_right[other] = 2 * best_weight < total
        for i in range(n_present):
            goes_right[present[i]] = i >= n_left
    for i in range(n_present):
        for k in range(4):
            sums[present[i], k] = 0.0
    return best
