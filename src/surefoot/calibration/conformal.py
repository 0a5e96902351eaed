"""The last stage: the levels that left-out rows give to the knots of the curve as it is served.

Whatever the stages before it did, the ranks of those rows come out even. This is distributional
conformal prediction (Chernozhukov, Wüthrich & Zhu 2021).
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr, ndtri

from surefoot.arrays import Floats
from surefoot.calibration.quantiles import steady_quantiles
from surefoot.forecasts.curves import LEVELS, Curves

SCORES = ndtri(LEVELS)


def conformal_levels(served: Callable[[Floats], Curves], y: Floats, weights: Floats) -> Floats:
    """`served` gives the left-out rows' distributions, if their knots have some levels.

    Those keep their means, which undoes a little of the correction. So it is made twice.
    """
    levels = LEVELS
    # A target on a lump has no one rank, and counts evenly over all that it could have.
    shares = (np.arange(4) + np.arange(len(y))[:, None] * 0.618034 % 1) / 4
    for _ in range(2):
        ranks = served(levels).ranks(y, shares).ravel()
        scores = ndtri(np.clip(ranks, LEVELS[0], LEVELS[-1]))
        seen = steady_quantiles(scores, weights.repeat(4) / 4, LEVELS) + 1e-6 * SCORES
        given = ndtri(levels)
        right = np.interp(given, seen, SCORES) + given - np.clip(given, seen[0], seen[-1])
        levels = ndtr(np.clip(right, -5, 5) + 1e-3 * SCORES)
    return levels
