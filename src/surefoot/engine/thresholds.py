"""Between a cut in a column's ranks and a threshold in its values.

Rank `r` of the column holds the values from `lowest[start + r]` to `highest[start + r]`.
"""

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import borrowing, compiled, vectorised
from surefoot.engine.draws import draw
from surefoot.engine.ranks import MISSING

# A new value exactly midway between two training values must not change sides with its unit.
MIDWAY = 0.5 + 2.0**-20
U, R = np.uint64, np.uint16


@borrowing
@compiled
def draw_cut(
    lowest: Floats, highest: Floats, start: int, low: int, high: int, state: Ints
) -> tuple[int, float]:
    """A uniform point between two ranks' values: the highest rank at or below it, and itself."""
    share = (draw(state, 1 << 30) + 0.5) / (1 << 30)
    point = highest[start + low] * (1 - share) + lowest[start + high] * share
    while high - low > 1:
        middle = (low + high) >> 1
        is_below = highest[U(start + middle)] <= point
        low, high = (middle if is_below else low), (high if is_below else middle)
    return low, point


@borrowing
@vectorised
def place_cut(
    ranks: Ints,
    weight: Floats,
    cut: int,
    missing_left: bool,
    point: float,
    min_leaf: int,
    lowest: Floats,
    highest: Floats,
    start: int,
    right: Ints,
) -> tuple[float, float]:
    """Fill `right` for a node's rows; give the threshold, and the weight on the right.

    Unless a `point` was drawn, the threshold lies midway between the nearest rows that have
    weight. Rows without weight between them go by their value, as far as `min_leaf` allows.
    """
    size, least, most, edge = len(weight), R(0), R(MISSING), R(cut)
    below, above = least, most
    for k in range(size):
        rank, undrawn = ranks[k], R(R(weight[k] > 0) - R(1))
        low_side = R(R(rank > edge) - R(1))  # all bits, or none
        below = max(below, R(rank & low_side & ~undrawn))
        above = min(above, R(rank | low_side | undrawn))
    if above == MISSING:
        point = np.inf
    elif point != point:
        point = highest[start + below] * (1 - MIDWAY) + lowest[start + above] * MIDWAY
    ceiling = above
    while True:  # The highest row between them, until one is found that lies below the point.
        top = below
        for k in range(size):
            top = max(top, R(ranks[k] & R(R(ranks[k] >= ceiling) - R(1))))
        if top == below or highest[start + top] <= point:
            break
        ceiling = top
    for last in (top, edge):
        below, above, n_right, right_weight = least, most, 0, 0.0
        for k in range(size):
            rank = ranks[k]
            low_side = R(R(rank > last) - R(1))
            below, above = max(below, R(rank & low_side)), min(above, R(rank | low_side))
            right[k] = (rank > last) & ((rank != most) | (not missing_left))
        for k in range(size):
            n_right += right[k]
            right_weight += weight[k] * right[k]
        if min_leaf <= n_right <= size - min_leaf:
            break
    if above == MISSING:
        return np.inf, right_weight
    low, high = highest[start + below], lowest[start + above]
    point = point if low <= point < high else low * (1 - MIDWAY) + high * MIDWAY
    return (point if low <= point < high else low), right_weight
