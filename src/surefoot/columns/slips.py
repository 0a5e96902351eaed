"""Targets that are no measurements: typing slips, and codes for a missing value."""

import numpy as np
from scipy.special import bdtrc

from surefoot.arrays import Bools, Floats

# In distances from the median, over that of the farthest ordinary value. Once one value is surely a
# slip, others of the kind need not be as far.
SURELY, LIKEWISE = 200.0, 20.0
FEWEST_VALUES = 12
_NINES = [float("9" * k + "." + "9" * j) for k in range(2, 11) for j in range(5)]
_OTHERS = [float(a * k + b) for k in range(2, 10) for a, b in ("98", "97", "88", "77")]
CODES = np.outer([-1, 1], _NINES + _OTHERS).ravel()


def remoteness(y: Floats) -> tuple[Floats, float]:
    """Each distance from the median, over the greatest that is left without the farthest few.

    Also how large a ratio the tail of the others would give about once in a thousand tables.
    """
    distances = np.abs(y - np.median(y))
    ordered = np.sort(distances[distances > 0])[::-1]
    if len(ordered) < 5:
        return np.zeros(len(y)), np.inf
    few = min(max(3, len(ordered) // 50), len(ordered) // 4)
    tail = np.log(ordered[few : few + min(len(ordered) // 3, max(len(ordered) // 15, 20)) + 1])
    # Hill's estimate of one over the tail's power, without those few.
    steps = -np.diff(tail) * np.arange(few + 1, few + len(tail))
    heaviness = np.mean(np.minimum(steps, 5 * np.median(steps) + 0.5))  # One wide gap is no tail.
    return distances / ordered[few], float(np.exp(min(heaviness * np.log(300 * few), 700)))


def _slips(y: Floats) -> Bools:
    """A skewed amount is a slip sooner, if it is also hundreds of times the usual amount."""
    ratios, by_chance = remoteness(y)
    is_far = ratios > max(LIKEWISE, by_chance)
    is_sure = is_far & (ratios > SURELY)
    if y.min() >= 0 and is_far.any():
        is_sure |= is_far & (y > 2 * SURELY * np.median(y[y > 0]))
    least = max(LIKEWISE, np.sqrt(by_chance), min(ratios.max() / 50, SURELY))
    return np.asarray(is_sure.any() & (ratios > least))


def _lie_apart(y: Floats, these: Bools, gap: float) -> Bools:
    """Those of `these` whose distance from the rest is more than `gap` times its range."""
    rest = y[~these]
    if not len(rest) or not np.ptp(rest):
        return np.zeros(len(y), np.bool_)
    return np.asarray(np.abs(y - np.clip(y, rest.min(), rest.max())) > gap * np.ptp(rest))


def _codes(y: Floats) -> Bools:
    """Such as -999 or 9998, far from the rest or of a sign that they never have."""
    could_be = np.isin(y, CODES)
    has_no_sign = 0 <= y[~could_be].min(initial=np.inf) < np.inf
    return np.asarray(_lie_apart(y, could_be, 2) | (has_no_sign & (y < 0)))


def _slipped_exposures(y: Floats, exposures: Floats) -> Bools:
    """An exposure far above the rest, with nothing like the target that it would bring."""
    is_far = (remoteness(exposures)[0] > LIKEWISE) & (exposures > np.median(exposures))
    if not is_far.any() or not (y > 0).any():
        return np.zeros(len(y), np.bool_)
    expected = exposures * y[~is_far].sum() / exposures[~is_far].sum()
    return np.asarray(is_far & (expected > LIKEWISE * np.maximum(y, np.median(y[y > 0]))))


def find_slips(y: Floats, exposures: Floats) -> Bools:
    """A slip is judged by its rate, since a large exposure explains a large target."""
    found = np.zeros(len(y), np.bool_)
    if len(y) >= FEWEST_VALUES:
        found = _codes(y)
        found[~found] = _slips((y / exposures)[~found])
        found[~found] = _codes(y[~found]) | _slipped_exposures(y[~found], exposures[~found])
    return found


def _past_a_gap(y: Floats) -> Bools:
    """Up to a quarter of the values, which are many times farther out than any of the rest."""
    distances = np.abs(y - np.median(y))
    ordered = np.sort(distances[distances > 0])[::-1]
    outer = ordered[3 : len(ordered) // 4 + 1]  # A heavy tail's first few often lie as far apart.
    before_gaps = outer[:-1][outer[:-1] > LIKEWISE * outer[1:]]
    return np.asarray(distances >= before_gaps.min(initial=np.inf))


def find_suspects(y: Floats, exposures: Floats) -> Bools:
    """Values that could be slips or real: far beyond the tail of the rest, or a few far zeros."""
    if len(y) < FEWEST_VALUES:
        return np.zeros(len(y), np.bool_)
    ratios, by_chance = remoteness(y / exposures)
    far_zeros = _lie_apart(y, y == 0, 1) & (np.mean(y == 0) < 0.1)
    return np.asarray((ratios > max(LIKEWISE, by_chance)) | _past_a_gap(y / exposures) | far_zeros)


def _lie_together(far: Bools, column: Floats, n_columns: int) -> bool:
    """Whether the `far` rows span less of a column's ranks than as many random rows could."""
    if (k := np.count_nonzero(far)) < 3:
        return False
    span = np.mean((column[far].min() <= column) & (column <= column[far].max()))
    return bool(k * span ** (k - 1) * n_columns < 0.001)


def accounted_for(far: Bools, y: Floats, rows: Floats) -> Bools:
    """Those of the `far` targets that a predictor accounts for.

    It is far out in that row too, or most rows with its value are far, beyond chance. Or the far
    rows all lie in one stretch of it. A cell that holds the same code as the target accounts for
    nothing.
    """
    found = np.zeros(len(y), np.bool_)
    for column in rows.T if far.any() else ():
        at = np.flatnonzero(~np.isnan(column) & ((column != y) | ~far))
        if len(at) < FEWEST_VALUES:
            continue
        _, cells, sizes = np.unique(column[at], return_inverse=True, return_counts=True)
        n_far = np.bincount(cells[far[at]], minlength=len(sizes))
        chances = bdtrc(n_far - 1, sizes, far.mean()) * np.sum(sizes > 1) * rows.shape[1]
        found[at] |= ((n_far >= np.maximum(sizes / 2, 2)) & (chances < 0.01))[cells]
        found[at] |= remoteness(column[at])[0] > LIKEWISE
        measured = far[at] & ~np.isin(y[at], CODES)
        found[at] |= measured & _lie_together(measured, column[at], rows.shape[1])
    return np.asarray(found & far & ~(np.isin(y, CODES) & (y < 0)))
