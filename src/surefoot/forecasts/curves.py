"""A curve of quantiles for each row. Its mean, chances and samples all come from that curve."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from surefoot.arrays import Floats
from surefoot.engine.curves import interpolate, tilt
from surefoot.forecasts.distribution import Distribution
from surefoot.forecasts.grid import Grid
from surefoot.lazy import lazy

# The levels of a curve's knots: from 0.0001 to 0.9999, and close enough to place a rare event.
_EVEN = np.linspace(-1, 1, 81)
LOGITS = 4.6 * (_EVEN + _EVEN**3)
LEVELS = expit(LOGITS)
MEDIAN = len(LEVELS) // 2


def widened(values: Floats, errors: Floats) -> Floats:
    """Curves at `LEVELS`, with a further independent error of this mean size in each row."""
    medians = values[:, [MEDIAN]]
    further = np.outer(errors, LOGITS / (2 * np.log(2)))  # the logistic law's quantiles
    return np.asarray(medians + np.sign(LOGITS) * np.hypot(values - medians, further))


def _along(asked: Floats, knots: Floats, values: Floats) -> Floats:
    asked = np.array(np.broadcast_to(asked, (len(knots), asked.shape[-1])), order="C")
    found = np.empty(asked.shape)
    interpolate(asked, np.ascontiguousarray(knots), np.ascontiguousarray(values), found)
    return found


@dataclass
class Curves(Distribution):
    """Straight lines join each row's rising `values`, with the chance `masses` between each two.

    With a `grid`, what lies on those lines is then rounded to it.
    """

    values: Floats
    masses: Floats
    grid: Grid | None

    @classmethod
    def at_levels(cls, values: Floats, levels: Floats, grid: Grid | None) -> "Curves":
        """The first and the last stretch take in all that lies beyond them."""
        masses = np.diff(np.concatenate([[0], levels[1:-1], [1]]))
        return cls(values, np.tile(masses, (len(values), 1)), grid)

    @lazy
    def _levels(self) -> Floats:
        levels = np.zeros(self.values.shape)
        np.cumsum(self.masses, axis=1, out=levels[:, 1:])
        return np.asarray(levels / levels[:, -1:])

    @lazy
    def _cells(self) -> Floats:
        """The mean of each stretch."""
        if self.grid is None:
            return (self.values[:, 1:] + self.values[:, :-1]) / 2
        return self.grid.means_between(self.values)

    def mean(self) -> Floats:
        middles = self._cells[:, MEDIAN]  # Offsets from them keep a certain value exact.
        return np.asarray(middles + np.vecdot(self._cells - middles[:, None], self.masses))

    def deviations(self) -> Floats:
        """Each row's standard deviation, but for the little that lies within the stretches."""
        offsets = self._cells - self.mean()[:, None]
        sizes = np.abs(offsets).max(axis=1, keepdims=True) + 1e-300
        return np.asarray(sizes[:, 0] * np.sqrt(np.vecdot((offsets / sizes) ** 2, self.masses)))

    def with_means(self, means: Floats) -> "Curves":
        """The nearest distributions that have these means: an exponential tilt of the chances.

        It shifts a normal law, scales a gamma and changes a Poisson's rate. Of a heavy-tailed law
        it changes only the tail. No value becomes possible that was not, unless a row's rounded
        values all lie on one side of its mean.
        """
        found = self
        if self.grid is not None:
            above = means > self._cells[:, -1]
            below = means < self._cells[:, 0]
            if above.any() or below.any():
                found = replace(self, values=self.values.copy())
                found.values[above, -2:] = self.grid.at_least(means[above, None])
                found.values[below, :2] = self.grid.at_most(means[below, None])
                found.values.sort(axis=1)
        masses = self.masses.copy()
        tilt(found._cells - means[:, None], masses)
        tilted = replace(found, masses=masses)
        vars(tilted)["_cells"] = found._cells
        return tilted

    def quantiles(self, levels: Floats) -> Floats:
        """`levels` may also be `(n, q)`."""
        found = _along(levels, self._levels, self.values)
        return found if self.grid is None else self.grid.nearest(found)

    def sample(self, n_draws: int, rng: np.random.Generator) -> Floats:
        return self.quantiles(rng.random((len(self.values), n_draws)))

    def cdf(self, values: Floats) -> Floats:
        if self.grid is not None:
            values = self.grid.at_most(np.clip(values, -1e200, 1e200)) + self.grid.spacing / 2
        return _along(values, self.values, self._levels)

    def ranks(self, y: Floats, shares: Floats) -> Floats:
        """Where each `y` falls, from 0 to 1: at these `shares`, `(n, k)`, of its own chance."""
        below, through = self.cdf(np.column_stack([np.nextafter(y, -np.inf), y])).T[..., None]
        return np.asarray(below + shares * (through - below))
