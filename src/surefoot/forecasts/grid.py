"""The evenly spaced values that a count, a rating or a price can take."""

from dataclasses import dataclass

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

    @property
    def spacing(self) -> float:
        return self.step / self.divisor

    def nearest(self, values: Floats) -> Floats:
        return self.value(self.place(values)) + 0.0

    def at_most(self, values: Floats) -> Floats:
        """The greatest value of the grid that is no greater."""
        places = self.place(values)
        return self.value(places - (self.value(places) > values))

    def at_least(self, values: Floats) -> Floats:
        places = self.place(values)
        return self.value(places + (self.value(places) < values))

    def means_between(self, knots: Floats) -> Floats:
        """The mean of `nearest` over each stretch between two of a row's rising `knots`.

        The integral of what rounding adds is minus half its square.
        """
        nearest = self.nearest(knots)
        squares = (knots - nearest) ** 2
        within_one = nearest[:, 1:] == nearest[:, :-1]
        widths = np.where(within_one, 1, np.diff(knots))
        means = (knots[:, 1:] + knots[:, :-1] - np.diff(squares) / widths) / 2
        return np.clip(means, nearest[:, :-1], nearest[:, 1:])
