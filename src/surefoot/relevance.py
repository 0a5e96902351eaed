"""How much each predictor matters for a response."""

import numpy as np
from scipy.stats import rankdata

from surefoot.arrays import Floats, Ints
from surefoot.engine.forest import grow_forest
from surefoot.engine.ranks import GAP, rank_columns

MOST_ROWS = 5000
FLOOR = 0.02  # of the average share: no column is ignored altogether


def relevance(rows: Floats, n_categories: Ints, y: Floats, n_jobs: int | None) -> Floats:
    """Positive shares `(p,)` that sum to 1. They depend on ranks alone, and so on no unit.

    A forest sees curves and interactions, but gives all the credit to the best of several
    related columns. Rank correlation gives the others their part. The two are averaged.
    """
    n, p = rows.shape
    kept = np.argsort(y, kind="stable")[np.linspace(0, n - 1, min(n, MOST_ROWS)).astype(np.int64)]
    ranks, response = rank_columns(rows[kept], n_categories), rankdata(y[kept])
    gains = grow_forest(
        ranks, response, None, n_trees=30, max_features=max(1, (p + 1) // 2),
        min_leaf=max(3, len(kept) // 50), max_depth=12, bootstrap=True, n_buckets=64, seed=0,
        n_jobs=n_jobs,
    ).gains  # fmt: skip
    shares = gains / max(gains.sum(), 1e-300)
    squares = np.zeros(p)
    for j in np.flatnonzero(n_categories == 0):
        known = ranks.ranks[j] != GAP
        if known.sum() > 2 and np.ptp(ranks.ranks[j][known]) and np.ptp(response[known]):
            correlation = np.corrcoef(rankdata(ranks.ranks[j][known]), response[known])[0, 1]
            squares[j] = max(correlation**2 - 4 / known.sum(), 0) * known.mean()
    if squares.any():
        numeric = n_categories == 0
        shares[numeric] = (shares + squares / squares.sum() * shares[numeric].sum())[numeric] / 2
    shares += FLOOR / p
    return np.round(shares / shares.sum(), 12)
