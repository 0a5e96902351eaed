"""From a row's centre and spread to its curve of quantiles."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtri

from surefoot.arrays import Floats, Ints
from surefoot.calibration.conformal import conformal_quantiles, steady_quantiles
from surefoot.calibration.locator import Located
from surefoot.calibration.segments import Effects, Segments
from surefoot.forecasts.curves import LEVELS
from surefoot.stored import stored

# Another view of the rows' quantiles, and how far each row can trust it.
Opinion = tuple[Floats, Floats]

JUDGED = np.searchsorted(LEVELS, [0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95])
# Five drifts understate the next: a new draw is 1.4 times as wide as they seem, by Student's t, and
# the levels were tuned on those very periods. This was set on the main dated tables.
FEW_PERIODS = 1.6
STEPS, MOST_JUDGED_ROWS = 5, 5000
TAIL = 0.075  # segments are corrected here, between the ends of an 80% and a 90% interval
PRECISION = 1e-5  # of a fit, in standard deviations of the target


def _mixture(
    plain: Floats,
    opinions: list[Opinion],
    y: Floats,
    weights: Floats,
    undo: Callable[[Floats], Floats],
) -> Floats:
    """The opinions' weights with the least pinball loss, plus half a standard error for luck."""
    some = slice(None, None, -(-len(y) // MOST_JUDGED_ROWS))
    plain, y, weights, levels = plain[some, JUDGED], y[some], weights[some], LEVELS[JUDGED]
    pulls = np.array(
        [trust[some, None] * (found[some, JUDGED] - plain) for found, trust in opinions]
    )
    tried = [w for w in product(range(STEPS + 1), repeat=len(opinions)) if sum(w) <= STEPS]
    mixtures = np.array(tried) / STEPS

    def losses(mixture: Floats) -> Floats:
        misses = y[:, None] - undo(plain + np.tensordot(mixture, pulls, 1))
        return np.asarray(np.maximum(levels * misses, (levels - 1) * misses).sum(axis=1))

    changes = np.array([losses(mixture) for mixture in mixtures])
    changes = (changes - changes[0]) / (np.ptp(changes - changes[0]) + 1e-300)
    means = np.average(changes, axis=1, weights=weights)
    variances = np.average((changes - means[:, None]) ** 2, axis=1, weights=weights)
    return np.asarray(
        mixtures[np.argmin((means + np.sqrt(variances / weights.sum()) / 2).round(12))]
    )


def _tail_effects(segments: Segments, excess: Floats, weights: Floats, sign: int) -> Effects:
    """Move one end of the interval, in each segment that passes it too often or too seldom."""
    outward = sign * excess

    def scores(moves: Floats) -> Floats:
        # Rows on the very end are covered, but are no sign that the end could move in.
        passed = np.where(np.abs(outward - moves) < 1e-6, TAIL, outward > moves)
        return (passed - TAIL) / np.sqrt(TAIL * (1 - TAIL))

    def step(moves: Floats, rows: Ints, believed: float) -> float:
        level = np.array([1 - TAIL])
        return believed * conformal_quantiles((outward - moves)[rows], weights[rows], level)[0]

    return segments.effects(weights, scores, step)


@stored("quantile correction")
@dataclass(frozen=True)
class QuantileCorrection:
    """A row's quantiles at `levels` are the sum of these.

    1. `centre + spread * errors`.
    2. Each opinion's difference from `centre + noise * plain`, by its weight and its trust.
    3. `noise` times the moves of the row's segments. The `lower` and the `upper` move apply where
       `ramp` is -1 and 1.
    4. `blur`, which keeps an exact fit from missing by a rounding error.
    """

    levels: Floats
    errors: Floats
    plain: Floats
    weights: Floats
    lower: Effects
    upper: Effects
    ramp: Floats
    blur: Floats

    @classmethod
    def learn(
        cls,
        found: Located,
        opinions: list[Opinion],
        segments: Segments,
        *,
        y: Floats,
        z: Floats,
        weights: Floats,
        undo: Callable[[Floats], Floats],
    ) -> "QuantileCorrection":
        """`undo` takes the transformed target `z` to `y`."""
        errors = steady_quantiles((z - found.centres) / found.spreads, weights, LEVELS)
        plain = found.centres[:, None] + np.outer(found.noise, errors)
        mixture, none = _mixture(plain, opinions, y, weights, undo), Effects([], [])
        ramp = ndtri(LEVELS) / ndtri(1 - TAIL)
        result = cls(LEVELS, errors, errors, mixture, none, none, ramp, 0 * ramp)
        if mixture.any():  # A mixture of calibrated quantiles is not calibrated.
            misses = (z[:, None] - result(found, opinions)) / found.spreads[:, None]
            moves = [
                conformal_quantiles(m, weights, LEVELS[[k]])[0] for k, m in enumerate(misses.T)
            ]
            result = replace(result, errors=errors + moves)
        ends = result(found, opinions)[:, np.searchsorted(LEVELS, [TAIL, 1 - TAIL - 1e-9])]
        excess = (z[:, None] - ends) / found.noise[:, None]
        lower, upper = (_tail_effects(segments, excess[:, i], weights, 2 * i - 1) for i in (0, 1))
        return replace(result, lower=lower, upper=upper, blur=PRECISION * ramp)

    def for_later_rows(
        self, errors: Floats, weights: Floats, periods: Ints
    ) -> "QuantileCorrection":
        """As if each period could as well have drifted the other way.

        Five past periods are few, and the way that they drifted says little of the next.
        """
        drifts = pd.Series(errors).groupby(periods).transform("median").to_numpy()
        both = (
            np.append(errors + (FEW_PERIODS - 1) * drifts, errors - (FEW_PERIODS + 1) * drifts),
            np.tile(weights, 2) / 2,
        )
        return replace(
            self, errors=self.errors + conformal_quantiles(*both, self.levels) - self.plain
        )

    def __call__(self, found: Located, opinions: list[Opinion]) -> Floats:
        """`(n, len(levels))`, sorted."""
        curves = found.centres[:, None] + np.outer(found.spreads, self.errors) + self.blur
        for weight, (quantiles, trust) in zip(self.weights, opinions, strict=True):
            plain = found.centres[:, None] + np.outer(found.noise, self.plain)
            curves += weight * trust[:, None] * (quantiles - plain)
        curves += np.outer(found.noise * self.upper(found.inputs), (self.ramp + 1) / 2)
        curves += np.outer(found.noise * self.lower(found.inputs), (self.ramp - 1) / 2)
        return np.sort(curves, axis=1)
