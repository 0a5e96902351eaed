"""Made-up values and rows, worked out from means and counts of several real rows alone."""

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.coordinates import fences

LEAST_ROWS = 10
# These were tuned on tables drawn by lot: the widest gaps, which no run straddles, and how much
# farther the first and the last value lie, as a tail is no even spread.
MOST_GAPS, OUTERMOST = 3, 1.3


def _runs(ordered: Floats, least: int) -> Ints:
    """Where each run of `least` values or more starts."""
    cuts, gaps = [0, len(ordered)], np.diff(ordered, prepend=ordered[0])
    gaps[:least] = gaps[len(ordered) - least + 1 :] = 0
    while len(cuts) < MOST_GAPS + 2 and gaps.any():
        cuts.append(at := int(gaps.argmax()))
        gaps[at - least + 1 : at + least] = 0
    ends = np.sort(cuts)
    pairs = zip(ends[:-1], np.diff(ends), strict=True)
    starts = [start + np.arange(size // least) * size // (size // least) for start, size in pairs]
    return np.concatenate(starts)


def _spread_evenly(ordered: Floats, least: int) -> Floats:
    """Each run becomes even steps with its mean and deviation, unless they would reach the next."""
    starts = _runs(ordered, least)
    sizes = np.diff(starts, append=len(ordered))
    runs = np.repeat(np.arange(len(starts)), sizes)
    means = np.add.reduceat(ordered, starts) / sizes
    reaches = np.sqrt(3 * np.add.reduceat((ordered - means[runs]) ** 2, starts) / sizes)
    room = 0.9 * np.diff(means, prepend=0 if ordered[0] >= 0 else -np.inf, append=np.inf)
    steps = 2 * (np.arange(len(ordered)) - starts[runs] + 0.5) / sizes[runs] - 1
    room = np.where(steps < 0, room[:-1][runs], room[1:][runs])
    reaches = reaches[runs]
    reaches[[0, -1]] *= OUTERMOST
    return np.asarray(means[runs] + steps * np.minimum(reaches, room))


def blurred(x: Floats, least: int = LEAST_ROWS) -> Floats:
    """Values that lie as these do, in the same order, and of which none tells one row's.

    A value stays as it is only if `least` rows have it. Whole numbers stay whole.
    """
    known = ~np.isnan(x)
    if least == 1 or known.sum() < least:
        return x if least == 1 else np.full(len(x), np.nan)
    values, codes, counts = np.unique(x[known], return_inverse=True, return_counts=True)
    rare = np.flatnonzero(known)[counts[codes] < least]
    found = x.copy()
    if len(rare) >= least:
        rare = rare[np.argsort(x[rare], kind="stable")]
        made = _spread_evenly(np.clip(x[rare], *fences(x[known], 0.5)), least)
        found[rare] = made if (values % 1).any() else made.round()
    elif len(rare):
        common = values[counts >= least]
        found[rare] = common[np.abs(x[rare, None] - common).argmin(axis=1)]
    return found


def cells_of(points: Floats, least: int) -> Ints:
    """A number for each point's cell of `least` or more. Cells are cut along their widest axes."""
    cells = np.zeros(len(points), np.int64)
    while (sizes := np.bincount(cells)).max() >= 2 * least:
        means = cell_means(points, cells)
        axes = cell_means((points - means[cells]) ** 2, cells).round(9).argmax(axis=1)
        order = np.lexsort((points[np.arange(len(points)), axes[cells]], cells))
        places = np.empty(len(points), np.int64)
        places[order] = np.arange(len(points)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        n_final = np.maximum(sizes // least, 1)
        firsts = np.where(n_final > 1, sizes * (n_final // 2) // n_final, sizes)
        cells = np.unique(2 * cells + (places >= firsts[cells]), return_inverse=True)[1]
    return cells


def cell_means(points: Floats, cells: Ints) -> Floats:
    sums = [np.bincount(cells, axis) for axis in points.T]
    return np.asarray(np.reshape(sums, (len(sums), cells.max() + 1)) / np.bincount(cells)).T


def dealt_within(cells: Ints, x: Floats, rng: np.random.Generator) -> Floats:
    """The values, dealt out anew among the rows of each cell."""
    found = np.empty_like(x)
    found[np.argsort(cells, kind="stable")] = x[np.lexsort((rng.random(len(x)), cells))]
    return found
