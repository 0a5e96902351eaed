"""Columns that give a response away."""

import numpy as np
from scipy.stats import rankdata

from surefoot.arrays import Floats, Ints

SUSPICIOUS = 0.98  # the share of the variance of the response's ranks that one column explains
FEWEST_PAIRS, MOST_ROWS = 20, 20_000


def leaking_columns(rows: Floats, n_categories: Ints, y: Floats) -> list[int]:
    """The columns from which, each alone, the response follows almost exactly.

    Rows next to each other in a column differ in the response by its noise alone, whatever the
    shape of the relation, and half their mean squared difference estimates that noise (Rice's
    estimator). Ranks keep a few huge responses from deciding it.
    """
    # In a file sorted by the response, rows that tie in a column would otherwise look alike.
    kept = np.random.default_rng(0).permutation(len(y))[:MOST_ROWS]
    ranks, found = rankdata(y[kept]), []
    for j in range(rows.shape[1]):
        x = rows[kept, j]
        order = np.argsort(x, kind="stable")[: np.count_nonzero(~np.isnan(x))]
        steps = np.diff(ranks[order])
        if n_categories[j]:
            steps = steps[np.diff(x[order]) == 0]
        enough = len(steps) >= max(FEWEST_PAIRS, len(kept) / 2)
        if enough and np.mean(steps**2) / 2 < (1 - SUSPICIOUS) * ranks[order].var():
            found.append(j)
    return found
