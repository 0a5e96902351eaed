"""Putting statistics on one scale, and p-values from left-out training rows."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from surefoot.arrays import Floats, Ints
from surefoot.folds.groups import weights_for_ranking
from surefoot.stored import stored

DEEPEST_KNOT = 8  # rows above the last knot


@stored("tail")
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


@stored("ranking")
@dataclass
class Ranking:
    """The sorted scores of left-out rows, with weights that sum to their effective number.

    For independent rows the weights are 1, and a p-value is `(1 + count) / (n + 1)`, with the
    count of scores at least as large. A few groups would allow no small p-value at all, so beyond
    the largest score the 1 falls off as the scores' own tail does.
    """

    scores: Floats
    weights: Floats

    @classmethod
    def learn(cls, scores: Floats, groups: Ints, weights: Floats) -> "Ranking":
        order = np.argsort(scores, kind="stable")
        ranks = rankdata(scores)
        return cls(scores[order], weights_for_ranking(ranks, groups, weights)[order])

    def __post_init__(self) -> None:
        self.at_least = np.append(np.cumsum(self.weights[::-1])[::-1], 0)

    def __len__(self) -> int:
        return len(self.scores)

    def p_values(self, scores: Floats) -> Floats:
        """Each is rounded up to a multiple of `1 / (n + 1)`."""
        own, steps = np.exp(np.minimum(self.scores[-1] - scores, 0)), len(self) + 1
        chances = (own + self.at_least[np.searchsorted(self.scores, scores)]) / (
            1 + self.at_least[0]
        )
        return np.asarray(np.clip(np.ceil(chances * steps - 1e-4), 1, steps) / steps)
