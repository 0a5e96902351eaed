"""Following a level and a width through outcomes that come step by step.

Both start from the belief that nothing has changed, and move only as far as the evidence goes.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, softmax

from surefoot.arrays import Floats, Ints
from surefoot.calibration.quantiles import conformal_quantiles

# How far a level may move at each step, and how far a step's rows may stray together without moving
# it. Both are in standard deviations of one row.
MOVES, STRAYS = np.array([0, 0.03, 0.1, 0.3, 1, 3, 10, 30]), np.array([0, 0.3, 1])
# These were tuned on the main dated tables and the trials.
UNCHANGED, RESTART = 0.97, 0.05  # the prior chance of no move; the chance of a new way at a step
WIDTH_STEPS, WIDTH_ROWS = 10, 100  # the half-life of the width's memory is the longer of these
WIDTH_COVERAGE = 0.9


class Track(NamedTuple):
    """Each label's level before each step and after the last, and the variance of that last."""

    levels: Floats
    variances: Floats


def track_levels(
    labels: Ints, steps: Ints, errors: Floats, weights: Floats, most: float, is_dated: bool
) -> Track:
    """A Kalman filter for each way in which levels may move, mixed by how well it foretells.

    `weights` are one over the variances of the `errors`. No move is expected to exceed `most`. The
    filters interact (Blom & Bar-Shalom 1988), so that a calm one starts from where a jump ended.
    Unless the data `is_dated`, no step strays, and a level moves only at a step that has its rows.
    """
    shape = steps.max() + 1, labels.max() + 1
    sums, precisions = (
        np.bincount(steps * shape[1] + labels, own, shape[0] * shape[1]).reshape(shape)
        for own in (weights * errors, weights)
    )
    deviation = np.median(weights[weights > 0]) ** -0.5
    moves, strays = np.meshgrid(MOVES, STRAYS if is_dated else STRAYS[:1])
    prior = np.where(moves.ravel() > 0, (1 - UNCHANGED) / (len(MOVES) - 1), UNCHANGED) / len(moves)
    moves = np.minimum(deviation * moves.reshape(-1, 1), most)
    strays = deviation * strays.reshape(-1, 1)

    chances = prior
    means, variances = np.zeros((2, len(prior), shape[1]))
    found = np.zeros((shape[0] + 1, shape[1]))
    pooled = np.zeros(shape[1])
    for step, (own_sums, own_precisions) in enumerate(zip(sums, precisions, strict=True)):
        chances = (1 - RESTART) * chances + RESTART * prior
        fresh = (RESTART * prior / chances)[:, None]
        offsets = found[step] - means
        variances += fresh * (pooled - variances + (1 - fresh) * offsets**2)
        variances += moves**2 * (is_dated | (own_precisions > 0))
        means += fresh * offsets

        seen = np.flatnonzero(own_precisions)
        surprises = own_sums[seen] / own_precisions[seen] - means[:, seen]
        totals = variances[:, seen] + strays**2 + 1 / own_precisions[seen]
        chances = softmax(
            np.log(chances) - (np.log(totals) + surprises**2 / totals).sum(axis=1) / 2
        )
        gains = variances[:, seen] / totals
        means[:, seen] += gains * surprises
        variances[:, seen] *= 1 - gains
        found[step + 1] = chances @ means
        pooled = chances @ (variances + (means - found[step + 1]) ** 2)
    return Track(found.T, pooled)


def track_width(scores: Floats, steps: Ints, weights: Floats) -> float:
    """The factor on the width that recent rows ask for beyond chance.

    Their `scores` would be standard normal if nothing had changed.
    """
    sizes = np.bincount(steps, weights)
    later_steps, later_rows = np.arange(len(sizes))[::-1], sizes.sum() - np.cumsum(sizes)
    recency = 0.5 ** np.minimum(later_steps / WIDTH_STEPS, later_rows / WIDTH_ROWS)
    # The fitted width counts as 25 rows from before the first step.
    fitted = ndtri(0.5 + np.arange(1, 100) / 200)
    counts = np.append(weights * recency[steps], np.full(len(fitted), recency[0] / 4))
    levels = np.array([WIDTH_COVERAGE])
    [needed] = conformal_quantiles(np.append(np.abs(scores), fitted), counts, levels)
    change = np.log(max(needed, 0.1) / ndtri(0.5 + WIDTH_COVERAGE / 2))
    by_chance = (
        1.5 * (counts @ counts + 1) / counts.sum() ** 2
    )  # about twice that change's variance
    return float(np.exp(change * max(1 - by_chance / (change**2 + 1e-12), 0)))
