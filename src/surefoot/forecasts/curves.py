"""A curve of quantiles for each row, on a transformed scale, mapped onto the possible values."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from surefoot.arrays import Floats
from surefoot.columns.transform import Transform
from surefoot.forecasts.distribution import Distribution
from surefoot.forecasts.outcomes import Outcomes

_TAIL = np.array([0.0001, 0.0003, 0.001, 0.0025, 0.005, 0.01, 0.0175, 0.025, 0.035])
LEVELS = np.concatenate([_TAIL, np.arange(2, 39) / 40, 1 - _TAIL[::-1]]).round(12)


@dataclass
class Curves(Distribution):
    """`curves` gives sorted values `(n, len(levels))`, which straight lines join.

    `remote_shares` gives the share of each row's variance that is due to its distance from data.
    """

    means: Callable[[], Floats]
    curves: Callable[[], Floats]
    remote_shares: Callable[[], Floats]
    levels: Floats
    transform: Transform
    outcomes: Outcomes

    def kept(self) -> "Curves":
        """The same for several questions in a row: it works the curves out once, and holds them."""
        return replace(self, curves=cache(self.curves))

    def mean(self) -> Floats:
        return self.means()

    def deviations(self) -> Floats:
        """Each row's standard deviation, without its farthest tails. It is never quite 0."""
        found = self._at(np.linspace(0.005, 0.995, 100)[None]).std(axis=1)
        return np.maximum(found, 1e-9 * self.transform.unit)

    def latent(self, levels: Floats) -> Floats:
        """The curves at `levels`, which is `(n, q)`, or `(1, q)` for the same in every row."""
        curves, places = self.curves(), np.interp(levels, self.levels, np.arange(len(self.levels)))
        low, high = (
            np.take_along_axis(curves, side(places).astype(np.int64), axis=1)
            for side in (np.floor, np.ceil)
        )
        return np.asarray(np.minimum(low + places % 1 * (high - low), high))

    def _at(self, levels: Floats) -> Floats:
        return self.outcomes(self.transform.undo(self.latent(levels)))

    def ranks(self, y: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Where each `y` falls, from 0 to 1, and its own chance, within which the rank is drawn."""
        below, through = self.cdf(np.column_stack([np.nextafter(y, -np.inf), y])).T
        return below + rng.random(len(y)) * (through - below), through - below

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
