"""Ways to leave rows out: at random, as holes that rehearse real ones, and as the future."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from surefoot.arrays import Bools, Floats, Ints
from surefoot.errors import InputError

RANDOM, TAIL, HOLE, LATER = "random", "tail", "hole", "later"
FEWEST_FOR_HOLES = 40
# A larger table is rehearsed on a sample, and calibrated on rows that the sample never touched.
MOST_STUDIED, STUDIED, MOST_HELD_BACK = 12_000, 8000, 5000


class Fold(NamedTuple):
    kind: str
    train: Ints
    held: Ints


def _deal(groups: Ints, n_hands: int, rng: np.random.Generator) -> Ints:
    """Each row's hand, when whole groups are dealt out at random."""
    codes = np.unique(groups, return_inverse=True)[1]
    return np.asarray((rng.permutation(codes.max() + 1) % n_hands)[codes])


def _random_folds(hands: Ints) -> list[Fold]:
    return [
        Fold(RANDOM, np.flatnonzero(hands != hand), np.flatnonzero(hands == hand))
        for hand in np.unique(hands)
    ]


def _apart(kind: str, train: Bools, held: Bools, groups: Ints, side: Bools) -> Iterator[Fold]:
    """The fold with no group on both sides, if anything is left of it.

    Where most groups reach into the held rows, the groups are first divided by `side`.
    """
    clear = train & ~np.isin(groups, groups[held])
    if 2 * clear.sum() < train.sum():
        clear, held = train & ~side, held & side
    if held.any() and clear.sum() >= 2:
        yield Fold(kind, np.flatnonzero(clear), np.flatnonzero(held))


def _hole_folds(leading: Floats, groups: Ints, hands: Ints, rng: np.random.Generator) -> list[Fold]:
    """Leave out both tails of each leading column, a band of each, and balls of three sizes."""
    n, regions = len(leading), []
    if n < FEWEST_FOR_HOLES or not leading.size:
        return []
    filled = np.nan_to_num(leading)
    for x in filled.T:
        places = rankdata(x) / n
        regions.append((TAIL, (places <= 0.1) | (places > 0.9)))
        regions.append((HOLE, np.abs(places - rng.uniform(0.25, 0.75)) < 0.1))
    for _ in range(min(leading.shape[1], 2)):
        inside = np.zeros(n, np.bool_)
        for share in (0.1, 0.05, 0.025):
            squares = ((filled - filled[rng.integers(n)]) ** 2).sum(axis=1)
            inside |= squares <= np.quantile(squares, share)
        regions.append((HOLE, inside))
    return [
        fold
        for i, (kind, held) in enumerate(regions)
        for fold in _apart(kind, ~held, held, groups, (hands + i) % 3 == 0)
    ]


def _later_folds(time: Floats, groups: Ints, hands: Ints) -> list[Fold]:
    """Predict each of the last five tenths of the rows from all that came before it."""
    known = np.sort(time[~np.isnan(time)])
    starts = known[(np.arange(5, 10) * len(known)) // 10] if len(known) else known
    cuts = [*np.unique(starts), np.inf]
    folds = [
        fold
        for i, (start, stop) in enumerate(pairwise(cuts))
        for fold in _apart(
            LATER, time < start, (start <= time) & (time < stop), groups, (hands + i) % 3 == 0
        )
    ]
    if not folds:
        raise InputError("The time column has too few different times to predict later rows.")
    return folds


def divide(groups: Ints, timed: bool, seed: int) -> tuple[Ints, Fold | None]:
    """The rows to rehearse on, and for a large table the fold that calibrates."""
    n, rng = len(groups), np.random.default_rng(seed)
    if n <= MOST_STUDIED:
        return np.arange(n), None
    held = _deal(groups, max(8, n // MOST_HELD_BACK), rng) == 0
    if timed or len(np.unique(groups[held])) < 200:
        return np.sort(rng.permutation(n)[:STUDIED]), None
    rest = np.flatnonzero(~held)
    return np.sort(rng.permutation(rest)[:STUDIED]), Fold(RANDOM, rest, np.flatnonzero(held))


def plan_folds(
    rows: Floats, studied: Ints, groups: Ints, leading: Ints, time: int | None, seed: int
) -> list[Fold]:
    """All the folds among the `studied` rows, the random ones first."""
    rng, rows, groups = np.random.default_rng(seed), rows[studied], groups[studied]
    # A fold's model has fewer rows than the final one, which a small table feels the most.
    hands = _deal(groups, 10 if len(studied) < 600 else 5, rng)
    folds = [*_random_folds(hands), *_hole_folds(rows[:, leading], groups, hands, rng)]
    folds += [] if time is None else _later_folds(rows[:, time], groups, hands)
    return [Fold(kind, studied[train], studied[held]) for kind, train, held in folds]
