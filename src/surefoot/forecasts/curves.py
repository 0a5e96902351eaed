"""A curve of quantiles for each row, on a transformed scale, mapped onto the possible values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats
from surefoot.columns.transform import Transform
from surefoot.forecasts.distribution import Distribution
from surefoot.forecasts.outcomes import Outcomes

_TAIL = np.array([0.0001, 0.0003, 0.001, 0.0025, 0.005, 0.01, 0.0175, 0.025, 0.035])
LEVELS = np.concatenate([_TAIL, np.arange(2, 39) / 40, 1 - _TAIL[::-1]]).round(12)


@dataclass
class Curves(Distribution):
    """`curves` gives sorted values `(n, len(levels))`, which straight lines join."""

    means: Callable[[], Floats]
    curves: Callable[[], Floats]
    levels: Floats
    transform: Transform
    outcomes: Outcomes

    def mean(self) -> Floats:
        return self.means()

    def _at(self, levels: Floats) -> Floats:
        """`levels` is `(n, q)`, or `(1, q)` for the same in every row."""
        curves, places = self.curves(), np.interp(levels, self.levels, np.arange(len(self.levels)))
        low, high = (
            np.take_along_axis(curves, side(places).astype(np.int64), axis=1)
            for side in (np.floor, np.ceil)
        )
        return self.outcomes(self.transform.undo(np.minimum(low + places % 1 * (high - low), high)))

    def quantiles(self, levels: Floats) -> Floats:
        return self._at(levels[None])

    def sample(self, n_draws: int, rng: np.random.Generator) -> Floats:
        return self._at(rng.random((len(self.means()), n_draws)))

    def cdf(self, values: Floats) -> Floats:
        curves, last = self.curves(), len(self.levels) - 1
        with np.errstate(over="ignore", invalid="ignore"):
            latent = self.transform(self.outcomes.last_at_most(np.clip(values, -1e200, 1e200)))
        reached = np.zeros(values.shape, np.int64)
        for column in curves.T:
            reached += column[:, None] <= latent
        sides = np.maximum(reached - 1, 0), np.minimum(reached, last)
        low, high = (np.take_along_axis(curves, side, axis=1) for side in sides)
        share = np.divide(latent - low, high - low, out=np.zeros(values.shape), where=high > low)
        chances = self.levels[sides[0]] + share * (self.levels[sides[1]] - self.levels[sides[0]])
        chances[(reached == 0) | (values < self.outcomes.low)] = 0
        chances[(reached > last) & (values >= self.outcomes.low)] = 1
        chances[values >= self.outcomes.high] = 1
        return np.asarray(chances)
