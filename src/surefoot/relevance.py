"""How much each predictor matters for a response."""

import numpy as np
from scipy.stats import rankdata

from surefoot.arrays import Bools, Floats, Ints
from surefoot.engine.forest import grow_forest
from surefoot.engine.ranks import MISSING, are_many, rank_columns

MOST_ROWS, MOST_COLUMNS, MOST_CANDIDATES = 5000, 80, 100
FLOOR = 0.02  # of the average share: no column is ignored altogether


def _mid_ranks(places: Ints) -> Floats:
    """Centred ranks, with ties at their average, from each value's place among the distinct."""
    counts = np.bincount(places)
    return np.asarray((np.cumsum(counts) - (counts + len(places)) / 2)[places])


def _mean_responses(codes: Floats, response: Floats) -> Floats:
    """For each row, the mean response of its category among a random half that lacks the row."""
    numbers = np.unique(codes, return_inverse=True)[1]
    sides = np.random.default_rng(0).integers(2, size=len(codes))
    cells, n_cells = 2 * numbers + sides, 2 * numbers.max() + 2
    sums = np.bincount(cells, response - response.mean(), n_cells)
    return np.asarray((sums / (np.bincount(cells, minlength=n_cells) + 1))[cells ^ 1])


def most_relevant(relevance: Floats) -> Ints:
    """The columns of a wide table that are worth growing trees on, in the table's order."""
    return np.sort(np.argsort(-relevance, kind="stable")[:MOST_COLUMNS])


def relevance(
    rows: Floats, n_categories: Ints, y: Floats, n_jobs: int | None, located: Bools | None = None
) -> Floats:
    """Positive shares `(p,)` that sum to 1. They depend on ranks alone, and so on no unit.

    A forest sees curves and interactions, but gives all the credit to the best of several
    related columns. Rank correlation gives the others their part. The two are averaged. The axes
    of a location, which are `located`, all get the mean of east and north.
    """
    n, p = rows.shape
    kept = np.argsort(y, kind="stable")[np.linspace(0, n - 1, min(n, MOST_ROWS)).astype(np.int64)]
    rows, response, is_many = rows[kept], rankdata(y[kept]), are_many(n_categories, n)
    for j in np.flatnonzero(is_many):
        rows[:, j] = _mean_responses(rows[:, j], response)
    ranks = rank_columns(rows, n_categories * ~is_many)
    gains = grow_forest(
        ranks, response, None, n_trees=30, max_features=min((p + 1) // 2, MOST_CANDIDATES),
        min_leaf=max(3, len(kept) // 50), max_depth=12, bootstrap=True, n_buckets=64, seed=0,
        n_jobs=n_jobs,
    ).gains  # fmt: skip
    found = gains / max(gains.sum(), 1e-300)
    squares = np.zeros(p)
    for j in np.flatnonzero(n_categories == 0):
        known = ranks.ranks[j] != MISSING
        x, centred = _mid_ranks(ranks.ranks[j][known]), response[known]
        if x.any() and np.ptp(centred):
            centred = centred - centred.mean()
            square = (x @ centred) ** 2 / (x @ x) / (centred @ centred)
            squares[j] = max(square - 4 / len(x), 0) * len(x) / len(kept)  # less what chance gives
    if squares.any():
        numeric = n_categories == 0
        found[numeric] = (found + squares / squares.sum() * found[numeric].sum())[numeric] / 2
    if located is not None:
        found[located] = found[located].sum() / 2
    found += FLOOR / p
    return np.round(found / found.sum(), 12)
