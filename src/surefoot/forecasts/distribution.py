"""What every kind of distribution answers. A new kind is one subclass."""

from abc import ABC, abstractmethod

import numpy as np

from surefoot.arrays import Floats

FEWEST_LEVELS = 1024


class Distribution(ABC):
    """One distribution for each of a block of `n` rows. It does no work until it is asked."""

    @abstractmethod
    def mean(self) -> Floats:
        """`(n,)`."""

    @abstractmethod
    def quantiles(self, levels: Floats) -> Floats:
        """`(n, q)`, for levels in any order."""

    @abstractmethod
    def cdf(self, values: Floats) -> Floats:
        """The chance of at most each of `values`, which is `(n, v)` as the result is."""

    def interval(self, levels: Floats) -> Floats:
        """`(n, 2)`: ends that hold at least what lies between these two levels."""
        return self.quantiles(levels)

    def sample(self, n_draws: int, rng: np.random.Generator) -> Floats:
        """`(n, n_draws)`. Each draw is the row's quantile at one of many levels spread evenly."""
        n_levels = max(n_draws, FEWEST_LEVELS)
        table = self.quantiles((np.arange(n_levels) + rng.random(n_levels)) / n_levels)
        return np.take_along_axis(table, rng.integers(n_levels, size=(len(table), n_draws)), 1)
