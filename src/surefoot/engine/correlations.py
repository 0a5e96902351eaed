"""How alike two points are, by their distance."""

import math

import numpy as np

from surefoot.arrays import Floats
from surefoot.engine.compiler import compiled, fused

ROUGH, SMOOTH, SMOOTHEST = "Matern 3/2", "Matern 5/2", "squared exponential"
# With r the root of this many squared distances, a Matern's is (1 + r + bend r^2) exp(-r).
ROOT_OF, BEND = (
    {ROUGH: 3.0, SMOOTH: 5.0, SMOOTHEST: 0.0},
    {ROUGH: 0.0, SMOOTH: 1 / 3, SMOOTHEST: 0.0},
)
STRETCH, U = 512, np.uint64
FARTHEST, HALVINGS = 48.0, 6  # exp(-48) is lost beside 1
SERIES = tuple((-(2.0**-HALVINGS)) ** k / math.factorial(k) for k in range(12))


@fused
def _decay(r: float) -> float:
    """`exp(-r)` to within 1e-14, by a series and squaring, which run on vector units.

    The terms are grouped as Estrin (1960) does, so that few steps wait for one another.
    """
    c, square = SERIES, r * r
    first = (c[0] + c[1] * r) + (c[2] + c[3] * r) * square
    second = (c[4] + c[5] * r) + (c[6] + c[7] * r) * square
    third = (c[8] + c[9] * r) + (c[10] + c[11] * r) * square
    found = first + (second + third * (square * square)) * (square * square)
    for _ in range(HALVINGS):
        found *= found
    return found


@compiled
def _add(squares: Floats, root_of: float, bend: float, factor: float, sums: Floats) -> None:
    """Short loops in turn keep more values in flight than one long one."""
    r, heights = np.empty(STRETCH), np.full(STRETCH, factor)
    for start in range(0, len(sums), STRETCH):
        at, size = U(start), U(min(STRETCH, len(sums) - start))
        if root_of:
            for k in range(size):
                r[k] = own = min(np.sqrt(root_of * abs(squares[at + k])), FARTHEST)
                heights[k] = factor * (1 + own * (1 + bend * own))
        else:
            for k in range(size):
                r[k] = min(abs(squares[at + k]) / 2, FARTHEST)
        for k in range(size):
            sums[at + k] += heights[k] * _decay(r[k])


def add_correlations(shape: str, squares: Floats, factor: float, sums: Floats) -> Floats:
    """Add `factor` times the correlations at these squared distances to C-ordered `sums`."""
    if squares.shape != sums.shape:
        raise ValueError("there must be a sum for each distance")
    _add(squares.ravel(), ROOT_OF[shape], BEND[shape], factor, sums.reshape(-1))
    return sums


def correlations(shape: str, squares: Floats) -> Floats:
    return add_correlations(shape, squares, 1.0, np.zeros(squares.shape))


def slopes(shape: str, squares: Floats) -> Floats:
    """The derivatives of the correlations by the squared distances."""
    if shape == ROUGH:
        return np.asarray(-1.5 * np.exp(-np.sqrt(3 * squares)))
    if shape == SMOOTH:
        return -5 / 6 * correlations(ROUGH, 5 / 3 * squares)
    return -0.5 * correlations(shape, squares)


def square_factors(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Two matrices whose product is the squared distances, but for rounding."""
    left = np.column_stack([a, (a * a).sum(axis=1), np.ones(len(a))])
    return left, np.vstack([-2 * b.T, np.ones(len(b)), (b * b).sum(axis=1)])
