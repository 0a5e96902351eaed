"""Where a new value falls among those of left-out rows."""

import numpy as np

from surefoot.arrays import Floats

# With this many values, their skew is half believed even if it could be chance.
HALF_BELIEVED = 150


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


def steady_quantiles(errors: Floats, weights: Floats, levels: Floats) -> Floats:
    """Conformal quantiles at rising `levels`, drawn towards symmetry.

    Each end of a small table's interval would otherwise rest on two or three errors. Central
    intervals of either kind hold, whatever the shape.
    """
    n, signed = weights.sum(), conformal_quantiles(errors, weights, levels)
    sizes = conformal_quantiles(np.abs(errors), weights, np.maximum(np.abs(2 * levels - 1), 1e-9))
    low, middle, high = conformal_quantiles(errors, weights, np.array([0.1, 0.5, 0.9]))
    # For normal errors these two have a variance of about 0.24 / n and 1.5 / n.
    chi_square = (
        n * (middle**2 / 0.24 + (high + low - 2 * middle) ** 2 / 1.5) / ((high - low) ** 2 + 1e-300)
    )
    believed = max(n / (n + HALF_BELIEVED), 1 - 4 / max(chi_square, 1))
    change = (1 - believed) * (np.sign(levels - 0.5) * np.maximum(sizes, 0) - signed)
    # A rare jump on one side is no chance of one on the other.
    return np.maximum.accumulate(signed + np.clip(change, (low - high) / 4, (high - low) / 4))
