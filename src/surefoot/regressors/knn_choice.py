"""Choosing `k` by leave-one-out, for the mean and for each quantile level.

All of it works on `responses`, `(n, k)`: those of each row's neighbours, nearest first.
"""

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.sample_quantiles import sample_quantiles
from surefoot.forecasts.forecast import values_needed
from surefoot.scores import pinball_losses

# Each side of the median is cut into bands of levels, which end at these tail shares.
TAILS = np.array([0.5, 0.25, 0.1, 0.05, 0.025, 0.01, 0.005, *(0.002 / 2 ** np.arange(16))])
N_CHOSEN = 7  # farther out, too few left-out rows miss to choose by


def candidates(most: int) -> Ints:
    """Every small `k`, and then steps of about a fifth."""
    steps = np.rint(np.geomspace(1, most, 1 + round(5 * np.log(most)))).astype(np.int64)
    return np.union1d(np.arange(1, min(most, 12) + 1), steps)


def squared_errors(responses: Floats, y: Floats, ks: Ints) -> Floats:
    """The mean squared error of the mean of the nearest `k`, for each of `ks`."""
    errors = np.cumsum(responses - y[:, None], axis=1)[:, ks - 1] / ks
    return np.asarray(np.mean(errors**2, axis=0))


def first_best(losses: Floats) -> int:
    """The first of the least losses, whatever the rounding."""
    return int(np.argmax(losses <= losses.min() * (1 + 1e-9)))


def band_sizes(responses: Floats, y: Floats, n_train: int, method: str) -> Ints:
    """The `k` of least pinball loss for each band, `(2, len(TAILS))`: lower, then upper."""
    needed = np.array([values_needed(1 - 2 * tail) for tail in TAILS])
    ks = np.union1d(candidates(responses.shape[1]), needed[needed <= responses.shape[1]])
    levels = np.concatenate([TAILS[:N_CHOSEN], 1 - TAILS[:N_CHOSEN]])
    losses = np.empty((len(ks), len(levels)))
    for i, k in enumerate(ks):
        quantiles = sample_quantiles(np.sort(responses[:, :k], axis=1), levels, method)
        losses[i] = pinball_losses(y, quantiles, levels).mean(axis=0)
    sizes = np.tile(needed, (2, 1))
    for side, band in np.ndindex(2, N_CHOSEN):
        if (enough := ks >= needed[band]).any():
            sizes[side, band] = ks[enough][first_best(losses[enough, side * N_CHOSEN + band])]
    sizes[:, N_CHOSEN:] = np.maximum(sizes[:, N_CHOSEN:], sizes[:, [N_CHOSEN - 1]])
    return np.minimum(sizes, n_train)


def bands_of(levels: Floats) -> tuple[Ints, Ints]:
    """The side and the band of each level."""
    tails = np.minimum(levels, 1 - levels) * (1 + 1e-9)
    bands = np.minimum((tails[:, None] < TAILS).sum(axis=1), len(TAILS) - 1)
    return (levels > 0.5).astype(np.int64), bands


def neighbours_needed(sizes: Ints, levels: Floats) -> int:
    """How many neighbours `banded_quantiles` reads for these levels."""
    return int(np.maximum.accumulate(sizes, axis=1)[bands_of(levels)].max(initial=1))


def banded_quantiles(responses: Floats, sizes: Ints, levels: Floats, method: str) -> Floats:
    """Each level's quantile at its band's `k`, held beyond the bands nearer the median.

    So quantiles never cross, and one does not depend on which others are asked for.
    """
    sides, bands = bands_of(levels)
    quantiles = np.empty((len(responses), len(levels)))
    for side, outward in enumerate((np.minimum, np.maximum)):
        reached = None
        for band in range(bands[sides == side].max(initial=-1) + 1):
            asked = (sides == side) & (bands == band)
            wanted = np.append(levels[asked], side).clip(TAILS[band], 1 - TAILS[band])
            ordered = np.sort(responses[:, : sizes[side, band]], axis=1)
            found = sample_quantiles(ordered, wanted, method)
            found = found if reached is None else outward(found, reached)
            quantiles[:, asked], reached = found[:, :-1], found[:, -1:]
    return quantiles
