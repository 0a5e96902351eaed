"""The one layer from weights over training rows to means, quantiles and CDFs."""

from typing import NamedTuple

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import compiled

ROUNDING = 1e-12  # a sum of weights that is this close to a level has reached it


class Weights(NamedTuple):
    """Row `i` gives `weights[starts[i]:starts[i + 1]]`, summing to 1, to the same slice of `rows`.

    Quantiles and CDFs need weights that are not negative, and each row's entries in ascending
    order of their values. A row without entries gives NaN.
    """

    starts: Ints  # int64
    rows: Ints  # int32
    weights: Floats

    @classmethod
    def of_neighbours(cls, rows: Ints, weights: Floats | None = None) -> "Weights":
        """From `(n, k)` training rows, with equal weights unless they are given."""
        n, k = rows.shape
        flat = np.full(n * k, 1 / k) if weights is None else np.ravel(weights)
        return cls(np.arange(n + 1) * k, np.ravel(rows).astype(np.int32, copy=False), flat)

    def means(self, values: Floats) -> Floats:
        """`sum w_i v_i`, `(n,)`."""
        return _means(self.starts, self.rows, self.weights, values)

    def quantiles(self, values: Floats, levels: Floats) -> Floats:
        """The least `t` with `F(t) >= level`, `(n, q)`, for levels in any order."""
        return _quantiles(self.starts, self.rows, self.weights, values, levels, np.argsort(levels))

    def cdf(self, values: Floats, at: Floats) -> Floats:
        """`F(t) = sum w_i [v_i <= t]`, `(n, v)`, where `at` is `(v,)` or `(n, v)`."""
        each = np.array(np.broadcast_to(at, (len(self.starts) - 1, at.shape[-1])), order="C")
        return _cdf(self.starts, self.rows, self.weights, values, each)


@compiled
def _means(starts: Ints, rows: Ints, weights: Floats, values: Floats) -> Floats:
    means = np.empty(len(starts) - 1)
    for i in range(len(means)):
        total = 0.0 if starts[i + 1] > starts[i] else np.nan
        for k in range(starts[i], starts[i + 1]):
            total += weights[k] * values[rows[k]]
        means[i] = total
    return means


@compiled
def _quantiles(
    starts: Ints, rows: Ints, weights: Floats, values: Floats, levels: Floats, order: Ints
) -> Floats:
    quantiles = np.empty((len(starts) - 1, len(levels)))
    for i in range(len(quantiles)):
        k, reached = starts[i], 0.0
        for q in order:
            while k < starts[i + 1] and (reached < levels[q] - ROUNDING or reached == 0):
                reached += weights[np.uint64(k)]
                k += 1
            quantiles[i, q] = values[rows[k - 1]] if k > starts[i] else np.nan
    return quantiles


@compiled
def _cdf(starts: Ints, rows: Ints, weights: Floats, values: Floats, at: Floats) -> Floats:
    cdf, reached = np.empty(at.shape), np.zeros(len(weights) + 1)
    for i in range(len(at)):
        first, size = starts[i], starts[i + 1] - starts[i]
        for k in range(size):
            reached[k + 1] = reached[k] + weights[first + k]
        for v in range(at.shape[1]):
            low, high = 0, size
            while low < high:
                middle = (low + high) // 2
                if values[rows[first + middle]] <= at[i, v]:
                    low = middle + 1
                else:
                    high = middle
            cdf[i, v] = reached[low] / reached[size]
    return cdf
