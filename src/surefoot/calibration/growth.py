"""How errors grow with what is known of a row before any forest looks at it."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from surefoot.arrays import Floats
from surefoot.calibration.noise import POWERS, best_power, laplace_costs
from surefoot.stored import stored

SHARES = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
# The share that is expected, and how much log likelihood it takes to overrule that. Left-out rows
# span little of a predictor's doubt. These were tuned on the main quiet and dated tables.
DOUBT, HORIZON = (1.0, 8.0), (0.2, 2.0)


class Hints(NamedTuple):
    """`sizes` has any exposure, and the width of any quantiles of the predictor's own.

    `variances` are the predictor's own, and `horizons` the time from the nearest training row.
    Either is 0 if there is no such thing.
    """

    sizes: Floats
    variances: Floats
    horizons: Floats

    @classmethod
    def of(
        cls,
        n_rows: int,
        *,
        exposures: Floats | None,
        quantiles: Floats | None,
        variances: Floats | None,
        horizons: Floats | None,
    ) -> "Hints":
        sizes = [np.empty((n_rows, 0))] + ([] if exposures is None else [exposures])
        if quantiles is not None:
            outer = quantiles.shape[1] // 5
            sizes.append(quantiles[:, -1 - outer] - quantiles[:, outer])
        others = (np.zeros(n_rows) if v is None else v for v in (variances, horizons))
        return cls(np.column_stack(sizes), *others)


def known_times(times: Floats) -> Floats:
    return np.unique(times[~np.isnan(times)]) if not np.isnan(times).all() else np.zeros(1)


@stored("variance growth")
@dataclass(frozen=True)
class VarianceGrowth:
    """At the `usual` hint, a `share` of the error's variance is in proportion to that hint."""

    usual: float = 1.0
    share: float = 0.0
    least: float = 0.01
    most: float = 1e12

    @classmethod
    def learn(
        cls, hints: Floats, sizes: Floats, weights: Floats, expected: float, gain: float
    ) -> "VarianceGrowth":
        """Of the shares that the errors' `sizes` allow, the nearest to `expected`."""
        if not hints.any():
            return cls()
        tried = [cls(float(np.median(hints[hints > 0])), share) for share in SHARES]
        costs = laplace_costs(sizes, weights, np.log([growth(hints) for growth in tried]))[0]
        likely = compress(tried, costs <= costs.min() + gain)
        return min(likely, key=lambda growth: abs(growth.share - expected))

    def __call__(self, hints: Floats) -> Floats:
        ratios = np.clip(hints, self.least * self.usual, self.most * self.usual) / self.usual
        return np.sqrt(1 + self.share * (ratios - 1))


@stored("growth")
@dataclass
class Growth:
    """Errors grow as a power of each size, with the predictor's doubt and with the horizon.

    Beyond the largest size that training had, the error of the model itself takes over, and that
    grows in proportion.
    """

    least: Floats
    usual: Floats
    largest: Floats
    powers: Floats
    doubt: VarianceGrowth
    horizon: VarianceGrowth

    @classmethod
    def learn(cls, hints: Hints, errors: Floats, weights: Floats) -> "Growth":
        """`errors` are absolute."""
        sizes, usual, flat = hints.sizes, hints.sizes.mean(axis=0) + 1e-300, VarianceGrowth()
        least, largest = np.maximum(sizes.min(axis=0) / 10, 1e-3 * usual), sizes.max(axis=0)
        growth = cls(least, usual, np.maximum(largest, usual), 0 * usual, flat, flat)
        for j, logs in enumerate(growth.logs(hints).T):
            growth.powers[j] = best_power(errors / growth(hints), weights, logs, POWERS[:11])[0]
        growth.doubt = VarianceGrowth.learn(
            hints.variances, errors / growth(hints), weights, *DOUBT
        )
        errors = errors / growth(hints)
        growth.horizon = VarianceGrowth.learn(hints.horizons, errors, weights, *HORIZON)
        return growth

    def logs(self, hints: Hints) -> Floats:
        return np.asarray(
            np.log(np.clip(hints.sizes, self.least, self.largest) / self.usual).round(6)
        )

    def __call__(self, hints: Hints) -> Floats:
        beyond = np.maximum(hints.sizes / self.largest, 1).max(axis=1, initial=1)
        by_size = np.exp(self.logs(hints) @ self.powers) * beyond
        return np.asarray(by_size * self.doubt(hints.variances) * self.horizon(hints.horizons))
