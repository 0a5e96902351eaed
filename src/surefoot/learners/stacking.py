"""Weights for several predictions of the same rows."""

import numpy as np
from scipy.optimize import nnls

from surefoot.arrays import Floats
from surefoot.columns.space import snap


def stack_weights(
    errors: Floats, weights: Floats, usual: Floats, shrink: float, least: float = 0.0
) -> Floats:
    """The mixture of the columns of `errors` with the least squared error.

    Its weights are not negative, sum to 1 and are drawn towards `usual`. Any below `least` is 0.
    """
    errors, k = errors * np.sqrt(weights)[:, None], len(usual)
    errors /= np.sqrt((errors**2).sum(axis=0).min()) + 1e-9
    system = np.vstack([errors, np.sqrt(shrink) * np.eye(k), np.full(k, 1e3)])
    aim = np.concatenate([np.zeros(len(errors)), np.sqrt(shrink) * usual, [1e3]])
    found = nnls(system, aim, maxiter=100 * k)[0]
    found[found < least * found.sum()] = 0
    return snap(found / found.sum())
