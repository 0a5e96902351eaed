"""Weighted polynomials around one point. Kernel regression and k-NN share them.

`terms` is `(m, room)`, and its first `k` columns describe the neighbours. Row 0 is all ones, the
next `d` rows are offsets from the point, and for degree 2 their products follow.
"""

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import vectorised

SINGULAR = 1e-11  # the share of a term's sum of squares that earlier terms must leave over
MOST_TERMS = 300
# A fit whose weights are farther than this from those of the local mean, in Euclidean norm,
# multiplies the noise by as much. Where the window was not the user's choice, it is pulled back.
STEADY = 10.0


def count_terms(d: int, degree: int) -> int:
    return (1, 1 + d, 1 + d + d * (d + 1) // 2)[degree]


@vectorised
def dot(a: Floats, b: Floats, k: int) -> float:
    total = 0.0
    for i in range(k):
        total += a[i] * b[i]
    return total


@vectorised
def solve(factor: Floats, right: Floats) -> None:
    """Solve `L L' x = right` in place. The diagonal holds reciprocals, and 0 for a dropped term."""
    m = len(right)
    for a in range(m):
        right[a] = (right[a] - dot(factor[a], right, a)) * factor[a, a]
    for a in range(m - 1, -1, -1):
        right[a] *= factor[a, a]
        for b in range(a):
            right[b] -= factor[a, b] * right[a]


@vectorised
def fit_polynomial(
    terms: Floats, d: int, w: Floats, k: int, limit: float, factor: Floats, tilt: Floats
) -> float:
    """Fill `tilt`, so that `w * tilt` are the weights of the polynomial's value. `w` sums to 1.

    Returns the share of the way from `w` to those weights that `limit` allows. `factor`, `(m, m)`,
    is left holding the Cholesky factor. A term that the window cannot identify is dropped.
    """
    m, row = len(factor), 1 + d
    for a in range(d if m > row else 0):
        for b in range(a + 1):
            left, right, out = terms[1 + a], terms[1 + b], terms[row]
            for i in range(k):
                out[i] = left[i] * right[i]
            row += 1
    for a in range(m):
        term = terms[a]
        for i in range(k):
            tilt[i] = w[i] * term[i]
        for b in range(0, a + 1, 3):  # three sums for each pass over memory
            b1, b2 = min(b + 1, a), min(b + 2, a)
            t0, t1, t2, s0, s1, s2 = terms[b], terms[b1], terms[b2], 0.0, 0.0, 0.0
            for i in range(k):
                s0 += tilt[i] * t0[i]
                s1 += tilt[i] * t1[i]
                s2 += tilt[i] * t2[i]
            factor[a, b], factor[a, b1], factor[a, b2] = s0, s1, s2
        for b in range(a):
            factor[a, b] = (factor[a, b] - dot(factor[a], factor[b], b)) * factor[b, b]
        rest = factor[a, a] - dot(factor[a], factor[a], a)
        factor[a, a] = 1 / np.sqrt(rest) if rest > SINGULAR * factor[a, a] + 1e-22 else 0.0
    first = np.zeros(m)
    first[0] = 1
    solve(factor, first)
    for i in range(k):
        tilt[i] = first[0]
    for a in range(1, m):
        term, size = terms[a], first[a]
        for i in range(k if size != 0 else 0):
            tilt[i] += size * term[i]
    # Rounding in a nearly singular window can leave weights that do not sum to 1.
    squares, excess = 0.0, dot(w, tilt, k) - 1
    for i in range(k):
        tilt[i] -= excess
        squares += (w[i] * (tilt[i] - 1)) ** 2
    return 1.0 if squares <= limit**2 else limit / np.sqrt(squares)


@vectorised
def polynomial_weights(
    points: Floats, queries: Floats, found: Ints, weights: Floats, m: int, limit: float
) -> None:
    """Turn `weights`, `(n, k)`, on the rows `found` of `points` into those of an `m`-term fit."""
    k, d = found.shape[1], points.shape[1]
    terms, factor, tilt = np.ones((max(m, 1 + d), k)), np.zeros((m, m)), np.zeros(k)
    for q in range(len(queries)):
        for i in range(k):
            for j in range(d):
                terms[1 + j, i] = min(max(points[found[q, i], j] - queries[q, j], -1e60), 1e60)
        share = fit_polynomial(terms, d, weights[q], k, limit, factor, tilt)
        for i in range(k):
            weights[q, i] *= 1 + share * (tilt[i] - 1)
