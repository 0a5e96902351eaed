"""Weights on the training rows' targets."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats
from surefoot.engine.weighted import Weights
from surefoot.forecasts.distribution import Distribution


def stack(pieces: Iterable[Weights], answer: Callable[[Weights], Floats], *shape: int) -> Floats:
    """The answers for consecutive pieces of weights, as one array `(n, *shape)`."""
    return np.concatenate([np.empty((0, *shape)), *map(answer, pieces)])


@dataclass
class Weighted(Distribution):
    """`pieces` gives weights over the sorted `y`, a few rows at a time.

    `means` is given apart, as most methods have a quicker way to them.
    """

    means: Callable[[], Floats]
    pieces: Callable[[], Iterable[Weights]]
    y: Floats

    def mean(self) -> Floats:
        return self.means()

    def quantiles(self, levels: Floats) -> Floats:
        return stack(self.pieces(), lambda piece: piece.quantiles(self.y, levels), len(levels))

    def cdf(self, values: Floats) -> Floats:
        chances, stop = np.empty(values.shape), 0
        for piece in self.pieces():
            start, stop = stop, stop + len(piece.starts) - 1
            chances[start:stop] = piece.cdf(self.y, values[start:stop])
        return chances


@dataclass
class NearestRows(Weighted):
    """Equal weights on a few rows, whose quantiles follow one of the rules for a sample."""

    sample_quantiles: Callable[[Floats], Floats]

    def quantiles(self, levels: Floats) -> Floats:
        return self.sample_quantiles(levels)
