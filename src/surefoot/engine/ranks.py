"""Predictors as 16-bit ranks, which is all that a tree needs to choose a split."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.engine.threads import map_threads

MISSING = 65535  # the rank of a missing number
MOST_LEVELS = 1023  # rarer categories share one level with missing values and unseen categories


def are_many(n_categories: Ints, n_rows: int) -> Bools:
    """Which columns have so many categories that some way to divide them always seems to fit."""
    return np.asarray(n_categories > min(60, n_rows / 2))


@dataclass
class Ranks:
    """Rank `r` of column `j` holds the values from `lowest[starts[j] + r]` to `highest[...]`.

    Up to 65,535 distinct values each have their own rank. A category's rank is its code, and
    `n_levels[j]`, which is 0 for a number, is the rank of all that have no level of their own.
    """

    ranks: Ints  # (p, n)
    lowest: Floats
    highest: Floats
    starts: Ints
    n_levels: Ints


def _rank_numbers(values: Floats, ranks: Ints) -> tuple[Floats, Floats]:
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    ordered = values[order]
    is_first = np.ones(len(ordered), np.bool_)
    is_first[1:] = ordered[1:] != ordered[:-1]
    firsts = np.flatnonzero(is_first)
    if len(firsts) > MISSING:
        firsts = firsts[np.arange(MISSING) * len(firsts) // MISSING]
    sizes = np.diff(firsts, append=len(ordered))
    ranks[:] = MISSING
    ranks[order] = np.repeat(np.arange(len(firsts), dtype=np.uint16), sizes)
    return ordered[firsts], ordered[firsts + sizes - 1]


def rank_columns(rows: Floats, n_categories: Ints, n_jobs: int | None = None) -> Ranks:
    """Rank each column of `rows`. Categories are coded from the most common to the least."""
    n_levels = np.minimum(n_categories, MOST_LEVELS).astype(np.int64)
    ranks = np.empty(rows.shape[::-1], np.uint16)

    def rank(j: int) -> tuple[Floats, Floats]:
        values = np.ascontiguousarray(rows[:, j])
        if n_levels[j] == 0:
            return _rank_numbers(values, ranks[j])
        ranks[j] = np.where((values >= 0) & (values < n_levels[j]), values, n_levels[j])
        return np.empty(0), np.empty(0)

    lowest, highest = zip(*map_threads(rank, range(rows.shape[1]), n_jobs), strict=True)
    starts = np.cumsum([0, *map(len, lowest)])
    lows, highs = np.concatenate(lowest), np.concatenate(highest)
    # One array for both leaves more of the processor's cache to the rows.
    return Ranks(ranks, lows, lows if np.array_equal(lows, highs) else highs, starts, n_levels)
