"""Between a cut in a column's ranks and a threshold in its values.

Rank `r` of the column holds the values from `lowest[start + r]` to `highest[start + r]`.
"""

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import compiled, vectorised
from surefoot.engine.draws import draw
from surefoot.engine.ranks import MISSING

# A new value exactly midway between two training values must not change sides with its unit.
MIDWAY = 0.5 + 2.0**-20
U = np.uint64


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
    size, below, above = len(weight), 0, MISSING
    for k in range(size):
        rank, drawn = int(np.int64(ranks[k])), weight[k] > 0
        below = max(below, rank if drawn & (rank <= cut) else 0)
        above = min(above, rank if drawn & (rank > cut) else MISSING)
    if above == MISSING:
        point = np.inf
    elif point != point:
        point = highest[start + below] * (1 - MIDWAY) + lowest[start + above] * MIDWAY
    moved = below
    for k in range(size):
        if U(np.int64(ranks[k]) - below - 1) < U(max(above - below - 1, 0)):
            moved = max(moved, ranks[k]) if highest[start + ranks[k]] <= point else moved

    for last in (moved, cut):
        below, above, n_right, right_weight = 0, MISSING, 0, 0.0
        for k in range(size):
            rank = int(np.int64(ranks[k]))
            below = max(below, rank if rank <= last else 0)
            above = min(above, rank if rank > last else MISSING)
            goes_right = (rank > last) & ((rank != MISSING) | (not missing_left))
            right[k] = goes_right
            n_right += goes_right
            right_weight += weight[k] * goes_right
        if min_leaf <= n_right <= size - min_leaf:
            break
    if above == MISSING:
        return np.inf, right_weight
    low, high = highest[start + below], lowest[start + above]
    point = point if low <= point < high else low * (1 - MIDWAY) + high * MIDWAY
    return (point if low <= point < high else low), right_weight
