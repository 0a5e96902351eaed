"""Quantiles that were fitted at a few levels, joined by straight lines and exponential tails."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats
from surefoot.forecasts.distribution import Distribution

FAR_TAIL = 1e-12


@dataclass
class Planes(Distribution):
    """`grid` gives each row's sorted values at `levels`, or refuses the levels that are asked.

    Such a fit has no mean, and the median stands in for it.
    """

    levels: Floats
    grid: Callable[[Floats], Floats]

    def _tail_scales(self, grid: Floats) -> tuple[Floats, Floats]:
        """The scales `(n, 1)` of both tails: those of a logistic law through the outer levels."""
        logits = np.log(self.levels / (1 - self.levels))
        middle, last = int(np.searchsorted(self.levels, 0.5)), len(logits) - 1
        lower, upper = (
            (grid[:, [b]] - grid[:, [a]]) / (logits[b] - logits[a])
            for a, b in ((0, max(middle, 1)), (min(middle, last - 1), last))
        )
        return lower, upper

    def mean(self) -> Floats:
        return self.quantiles(np.array([0.5]))[:, 0]

    def quantiles(self, levels: Floats) -> Floats:
        grid, fitted = self.grid(levels), self.levels
        if len(fitted) == 1:
            return np.repeat(grid, len(levels), axis=1)
        places = np.interp(levels, fitted, np.arange(len(fitted)))
        low, high = grid[:, np.floor(places).astype(int)], grid[:, np.ceil(places).astype(int)]
        inside = np.minimum(low + places % 1 * (high - low), high)
        lower, upper = self._tail_scales(grid)
        below = np.log(np.clip(levels / fitted[0], FAR_TAIL, 1))
        above = np.log(np.clip((1 - levels) / (1 - fitted[-1]), FAR_TAIL, 1))
        return np.asarray(inside + lower * below - upper * above)

    def cdf(self, values: Floats) -> Floats:
        grid, fitted = self.grid(np.array([0.0, 1.0])), self.levels
        lower, upper = self._tail_scales(grid)
        with np.errstate(all="ignore"):
            cdf = fitted[0] * np.exp((values - grid[:, :1]) / lower)
            for k in range(len(fitted) - 1):
                low, high = grid[:, [k]], grid[:, [k + 1]]
                between = fitted[k] + (values - low) / (high - low) * (fitted[k + 1] - fitted[k])
                cdf = np.where(values >= low, between, cdf)
            left = np.where(upper > 0, np.exp((grid[:, -1:] - values) / upper), 0)
            return np.where(values >= grid[:, -1:], 1 - (1 - fitted[-1]) * left, cdf)
