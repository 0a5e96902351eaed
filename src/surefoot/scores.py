"""How good intervals and quantiles are, on arrays."""

import numpy as np
from numpy.typing import ArrayLike

from surefoot.arrays import Floats


def pinball_losses(y: Floats, quantiles: Floats, levels: ArrayLike) -> Floats:
    """The check loss `r (level - [r < 0])` of each row at each level, `(n, q)`."""
    errors = y[:, None] - quantiles
    return np.asarray(errors * (np.asarray(levels) - (errors < 0)))


def covered(y: Floats, intervals: Floats) -> Floats:
    """1 for each row whose response lies in its interval, ends included, and otherwise 0."""
    return ((intervals[:, 0] <= y) & (y <= intervals[:, 1])).astype(np.float64)


def interval_scores(y: Floats, intervals: Floats, coverage: float) -> Floats:
    """Each row's width, plus `2 / (1 - coverage)` times its miss (Gneiting & Raftery 2007)."""
    lower, upper = intervals.T
    miss = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    return np.asarray(upper - lower + 2 / (1 - coverage) * miss)
