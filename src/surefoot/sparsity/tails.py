"""Putting statistics on one scale, and p-values from left-out training rows."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats

DEEPEST_KNOT = 8  # rows above the last knot


@dataclass
class Tail:
    """A rising map from a statistic to about minus the log of its p-value.

    It runs through a few order statistics of the left-out rows and goes on straight beyond them.
    Exact ranks would tie all extreme rows, and would let each left-out row lower its own score.
    """

    knots: Floats
    levels: Floats
    slope: float

    @classmethod
    def learn(cls, statistics: Floats) -> "Tail":
        ordered, n = np.sort(statistics), len(statistics)
        n_above = [n >> halvings for halvings in range(1, 24) if n >> halvings >= DEEPEST_KNOT]
        knots = np.unique(ordered[[0, *(n - 1 - count for count in n_above or [n // 3])]])
        # Many rows can tie at a knot, so the map has one level at it and another just above.
        counts = [n - np.searchsorted(ordered, knots, side) for side in ("left", "right")]
        levels = np.log((n + 1) / (np.column_stack(counts) + 1))
        back = max(len(knots) - 3, 0)
        rise, run = levels[-1, 1] - levels[back, 1], knots[-1] - knots[back]
        steps = np.column_stack([knots, np.nextafter(knots, np.inf)])
        slope = rise / run if run > 0 else 1.0
        return cls(steps.ravel(), levels.ravel(), float(slope))

    def __call__(self, statistics: Floats) -> Floats:
        beyond = np.maximum(statistics - self.knots[-1], 0)
        return np.asarray(np.interp(statistics, self.knots, self.levels) + self.slope * beyond)


def p_values(left_out: Floats, scores: Floats) -> Floats:
    """`(1 + count) / (n + 1)`, with the count of sorted `left_out` scores at least as large."""
    n = len(left_out)
    return (1 + n - np.searchsorted(left_out, scores)) / (n + 1)
