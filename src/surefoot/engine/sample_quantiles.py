"""The nine definitions of a sample quantile (Hyndman & Fan 1996), under NumPy's names."""

import numpy as np

from surefoot.arrays import Floats

# The quantile at level t of k values is at position a + t (k + 1 - a - b), counting from 1.
_CONTINUOUS = {
    "interpolated_inverted_cdf": (0.0, 1.0),
    "hazen": (0.5, 0.5),
    "weibull": (0.0, 0.0),
    "linear": (1.0, 1.0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}
METHODS = ("inverted_cdf", "averaged_inverted_cdf", "closest_observation", *_CONTINUOUS)


def _positions(k: int, levels: Floats, method: str) -> Floats:
    if method in _CONTINUOUS:
        a, b = _CONTINUOUS[method]
        return a + levels * (k + 1 - a - b)
    # Rounded, so that (1 - 0.8) / 2 counts as 0.1 where the definition jumps.
    exact = np.round(levels * k, 10)
    if method == "closest_observation":
        return np.rint(exact)
    is_step = (exact == np.floor(exact)) & (method == "averaged_inverted_cdf")
    return np.asarray(np.ceil(exact) + 0.5 * is_step)


def sample_quantiles(ordered: Floats, levels: Floats, method: str) -> Floats:
    """Quantiles `(n, q)` of the rows of `ordered`, `(n, k)`, each sorted."""
    k = ordered.shape[1]
    positions = np.clip(_positions(k, levels, method), 1, k) - 1
    below = positions.astype(np.int64)
    low, high = ordered[:, below], ordered[:, np.minimum(below + 1, k - 1)]
    return np.minimum(low + (positions - below) * (high - low), high)
