"""Folds that leave out a region of the predictors, or a later period."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.stats import rankdata

from surefoot.arrays import Bools, Floats, Ints
from surefoot.errors import InputError
from surefoot.folds.fold import Fold, apart, shuffle_groups

RANDOM, BALL, BAND, TAIL, LATER = "random", "ball", "band", "tail", "later"
FEWEST_FOR_HOLES = 40


def _nearest(distances: Floats, share: float) -> Bools:
    """Rows that tie go together, as a region holds all of them or none."""
    return np.asarray(distances <= np.quantile(distances, share))


def _from_a_random_row(points: Floats, rng: np.random.Generator) -> Floats:
    return np.asarray(((points - points[rng.integers(len(points))]) ** 2).sum(axis=1))


def rehearsal_holes(points: Floats, groups: Ints, rng: np.random.Generator) -> Iterator[Fold]:
    """Both tails of each column, a band of each, and two sets of balls of three sizes."""
    n, regions = len(points), []
    if n < FEWEST_FOR_HOLES:
        return
    for x in points.T:
        places = rankdata(x) / n
        regions.append((TAIL, (places <= 0.1) | (places > 0.9)))
        regions.append((BAND, np.abs(places - rng.uniform(0.25, 0.75)) < 0.1))
    for _ in range(min(points.shape[1], 2)):
        balls = [_nearest(_from_a_random_row(points, rng), share) for share in (0.1, 0.05, 0.025)]
        regions.append((BALL, np.logical_or.reduce(balls)))
    places = shuffle_groups(groups, rng)
    for i, (kind, held) in enumerate(regions):
        yield from apart(kind, ~held, held, groups, (places + i) % 3 == 0)


def stress_holes(
    points: Floats, groups: Ints, repeat: int, rng: np.random.Generator
) -> Iterator[Fold]:
    """A random tenth of the groups, a ball, a band and a tail. Each repeat takes other columns."""
    n, p = points.shape
    regions = {RANDOM: _nearest(rng.random(groups.max() + 1)[groups], 0.1)}
    if p:
        x, places = points[:, repeat // 2 % p], rankdata(points[:, repeat % p]) / n
        regions[BALL] = _nearest(_from_a_random_row(points, rng), 0.1)
        regions[BAND] = _nearest(np.abs(places - rng.uniform(0.25, 0.75)), 0.2)
        regions[TAIL] = _nearest(x if repeat % 2 else -x, 0.1)
    side = shuffle_groups(groups, np.random.default_rng(repeat)) % 3 == 0
    for kind, held in regions.items():
        yield from (f for f in apart(kind, ~held, held, groups, side) if len(f.train) > n / 4)


def later_periods(time: Floats, groups: Ints, rng: np.random.Generator) -> list[Fold]:
    """Predict each of the last five tenths of the rows from all that came before it.

    A short table starts as soon as a third of the way, for more rows to calibrate on.
    """
    known, places = np.sort(time[~np.isnan(time)]), shuffle_groups(groups, rng)
    first = min(len(known) // 2, max(len(known) - 20, len(known) // 3, 3))
    starts = known[first + np.arange(5) * (len(known) - first) // 5] if len(known) else known
    folds = [
        fold
        for i, (start, stop) in enumerate(pairwise([*np.unique(starts), np.inf]))
        for fold in apart(
            LATER, time < start, (start <= time) & (time < stop), groups, (places + i) % 3 == 0
        )
    ]
    if not folds:
        raise InputError("The time column has too few different times to predict later rows.")
    return folds
