"""The values that a target can take, and the map onto them from a continuous quantity."""

from dataclasses import dataclass, field

import numpy as np

from surefoot.arrays import Floats
from surefoot.stored import stored

MOST_DECIMALS, LARGEST_EXACT = 4, 1e15


@stored("grid")
@dataclass(frozen=True)
class Grid:
    """The values `(origin + k * step) / divisor`. Whole numbers divide without a stray digit."""

    origin: int
    step: int
    divisor: int

    @classmethod
    def find(cls, y: Floats) -> "Grid | None":
        """The grid of a count, a rating or a price, if `y` lies on one."""
        values = np.unique(y)
        # Values that seldom repeat may be a sample of any numbers, unless they are whole.
        repeats = 2 * len(values) <= len(y)
        for divisor in (10**d for d in range(MOST_DECIMALS + 1 if repeats else 1)):
            whole = np.rint(values * divisor)
            if np.abs(whole).max() < LARGEST_EXACT and np.array_equal(whole / divisor, values):
                steps = np.diff(whole.astype(np.int64))
                step = int(np.gcd.reduce(steps)) if repeats and len(steps) > 1 else 1
                return cls(int(whole[0]) % step, step, divisor)
        return None

    def place(self, values: Floats) -> Floats:
        """The `k` of the nearest value."""
        return np.asarray(np.ceil((values * self.divisor - self.origin) / self.step - 0.5))

    def value(self, places: Floats) -> Floats:
        return (self.origin + places * self.step) / self.divisor


@stored("outcomes")
@dataclass(frozen=True)
class Outcomes:
    """A rising map. All from `starts[j]` to `ends[j]` goes to `lumps[j]`, which lies among them.

    Next to such a stretch, latent values are moved by `shifts` at `knots`, to close the room that
    it took. They then go to the nearest value on the `grid`, if there is one, and into the bounds.
    """

    low: float = -np.inf
    high: float = np.inf
    grid: Grid | None = None
    lumps: Floats = field(default_factory=lambda: np.empty(0))
    starts: Floats = field(default_factory=lambda: np.empty(0))
    ends: Floats = field(default_factory=lambda: np.empty(0))
    knots: Floats = field(default_factory=lambda: np.zeros(1))
    shifts: Floats = field(default_factory=lambda: np.zeros(1))

    def clip(self, values: Floats) -> Floats:
        return np.clip(values, self.low, self.high)

    def __call__(self, latent: Floats) -> Floats:
        values: Floats = latent + np.interp(latent, self.knots, self.shifts)
        if self.grid is not None:
            values = self.grid.value(self.grid.place(values))
        if len(self.lumps):
            j = np.minimum(np.searchsorted(self.ends, latent), len(self.lumps) - 1)
            inside = (self.starts[j] <= latent) & (latent <= self.ends[j])
            values = np.where(inside, self.lumps[j], values)
        return self.clip(values) + 0.0

    def last_at_most(self, values: Floats) -> Floats:
        """The greatest latent value that goes to each value or less, leaving the bounds aside."""
        latent = values
        if self.grid is not None:
            places = self.grid.place(values)
            latent = self.grid.value(places - (self.grid.value(places) > values) + 0.5)
        latent = latent - np.interp(latent, self.knots + self.shifts, self.shifts)
        j = np.searchsorted(self.lumps, values, side="right")
        ends = np.append(-np.inf, self.ends)[j]
        starts = np.nextafter(np.append(self.starts, np.inf), -np.inf)[j]
        return np.maximum(np.minimum(latent, starts), ends)
