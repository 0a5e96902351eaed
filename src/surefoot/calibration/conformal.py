"""Where a new value falls among those of left-out rows."""

import numpy as np

from surefoot.arrays import Floats


def conformal_quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    """Quantiles for a new value. `weights` sum to the effective number of values.

    A new value is below the `i`-th of `n` exchangeable ones with chance `i / (n + 1)`. Beyond the
    first and the last, an exponential tail goes on at the pace of the outer quarter.
    """
    order = np.argsort(values)
    ordered, weights = values[order], weights[order]
    reached = (np.cumsum(weights) - weights / 2 + 0.5) / (weights.sum() + 1)
    found = np.interp(levels, reached, ordered)
    if np.min(levels) < reached[0] or np.max(levels) > reached[-1]:
        paces = np.diff(np.interp([0.05, 0.25, 0.75, 0.95], reached, ordered))[::2] / np.log(5)
        found -= paces[0] * np.log(np.maximum(reached[0] / levels, 1))
        found += paces[1] * np.log(np.maximum((1 - reached[-1]) / (1 - levels), 1))
    return np.asarray(found)
