"""Merging the rows of a large table into cells that are small beside the bandwidths."""

import numpy as np

from surefoot.arrays import Floats, Ints

SMALL = 0.15**2  # a cell's variance along an axis, in squared bandwidths


def merge_rows(numbers: Floats, codes: Floats, penalties: Floats, most: int) -> Ints:
    """Each row's cell. Cells are halved along their widest axis until all are small.

    Once there are `most` of them it stops, having halved first those with the most spread.
    """
    columns, d = np.vstack([numbers.T, codes.T]), numbers.shape[1]
    n = len(numbers)
    cells, n_cells = np.zeros(n, np.int64), 1
    while n_cells < most:
        counts = np.bincount(cells)
        member = np.empty(n_cells, np.int64)
        member[cells] = np.arange(n)
        means, spreads = np.empty((2, len(columns), n_cells))
        for j, column in enumerate(columns):
            means[j] = np.bincount(cells, column) / counts
            if j < d:
                squares = (column - means[j][cells]) ** 2
            else:
                squares = penalties[j - d] * (column != column[member][cells])
            spreads[j] = np.bincount(cells, squares) / counts
        axes, widest = spreads.argmax(axis=0), spreads.max(axis=0)
        high = columns[axes[cells], np.arange(n)] > means[axes, np.arange(n_cells)][cells]
        n_high = np.bincount(cells, high)
        need = np.where((widest > SMALL) & (n_high > 0) & (n_high < counts), widest * counts, 0)
        if not need.any():
            break
        # Under a limit, a few crowded cells must not wait while the others use it up.
        ready = np.count_nonzero(need > (need.mean() / 2 if most < n else 0))
        halved = np.argsort(-need, kind="stable")[: min(ready, most - n_cells)]
        new = np.arange(n_cells)
        new[halved] = n_cells + np.arange(len(halved))
        cells, n_cells = np.where(high, new[cells], cells), n_cells + len(halved)
    return cells
