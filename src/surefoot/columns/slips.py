"""Targets that are no measurements: typing slips, and codes for a missing value."""

import re

import numpy as np

from surefoot.arrays import Bools, Floats

# In distances from the median, over that of the farthest ordinary value. Once one value is surely a
# slip, others of the kind need not be as far.
SURELY, LIKEWISE = 200.0, 20.0
FEWEST_VALUES = 12
_CODE = re.compile(r"-?9{2,}(\.9+)?")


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


def far_ends(y: Floats, gap: float) -> list[float]:
    """The least or the greatest value, if the `gap` to the rest is so many times their range."""
    values = np.unique(y)
    if len(values) < 3:
        return []
    sides = [(values[0], values[1:]), (values[-1], values[:-1])]
    return [float(end) for end, rest in sides if np.abs(rest - end).min() > gap * np.ptp(rest)]


def _codes(y: Floats) -> Bools:
    """A row of nines, far from the rest or of a sign that they never have."""
    found = np.zeros(len(y), np.bool_)
    for _ in range(3):  # One code can hide behind another.
        rest = y[~found]
        ends = far_ends(rest, 2)
        if rest.min() < 0 <= rest[rest > rest.min()].min(initial=np.inf) < np.inf:
            ends.append(float(rest.min()))
        found |= np.isin(y, [end for end in ends if _CODE.fullmatch(f"{end:.15g}")])
    return found


def find_slips(y: Floats, exposures: Floats) -> Bools:
    """A slip is judged by its rate, since a large exposure explains a large target."""
    found = np.zeros(len(y), np.bool_)
    if len(y) >= FEWEST_VALUES:
        found = _codes(y)
        found[~found] = _slips((y / exposures)[~found])
        found[~found] = _codes(y[~found])
    return found


def find_suspects(y: Floats, exposures: Floats) -> Bools:
    """Values that could be slips or real: far beyond the tail of the rest, or a few far zeros."""
    if len(y) < FEWEST_VALUES:
        return np.zeros(len(y), np.bool_)
    ratios, by_chance = remoteness(y / exposures)
    zeros_are_far = 0 in far_ends(y, 1) and np.mean(y == 0) < 0.1
    return np.asarray((ratios > max(LIKEWISE, by_chance)) | (zeros_are_far & (y == 0)))
