"""From a row's centre to an unbiased mean."""

from dataclasses import dataclass, replace

import numpy as np

from surefoot.arrays import Floats
from surefoot.calibration.locator import Located
from surefoot.calibration.similar import Trust
from surefoot.columns.transform import Transform
from surefoot.forecasts.outcomes import Outcomes
from surefoot.learners.stacking import stack_weights
from surefoot.stored import stored

N_TYPICAL = 64
SHRINK, LEAST_WEIGHT = 0.003, 0.1


@stored("mean correction")
@dataclass(frozen=True)
class MeanCorrection:
    """Undoing a logarithm gives a median, so that is averaged over `typical` errors (Duan 1983).

    One shape of error does not suit every row, so the result is mixed, by `weights`, with the mean
    targets of similar rows. `factor` and `offset` then make the left-out rows' total come right.
    """

    typical: Floats
    weights: Floats
    factor: float = 1.0
    offset: float = 0.0
    caution: float = 3.0  # a centre that runs too far costs a mean more than it does a quantile

    @classmethod
    def learn(
        cls,
        found: Located,
        opinions: list[Floats],
        trust: Trust,
        *,
        y: Floats,
        errors: Floats,
        weights: Floats,
        transform: Transform,
        outcomes: Outcomes,
    ) -> "MeanCorrection":
        """`errors` are those of the centres, and `y` is in the target's units."""
        order = np.argsort(errors / found.noise)
        reached = np.append(0, np.cumsum(weights[order])) / weights.sum()
        totals = np.append(0, np.cumsum((weights * errors / found.noise)[order])) / weights.sum()
        typical = N_TYPICAL * np.diff(np.interp(np.linspace(0, 1, N_TYPICAL + 1), reached, totals))
        mean = cls(
            np.zeros(1) if transform.shape == "identity" else typical, np.zeros(len(opinions))
        )
        each = [
            outcomes.clip(replace(mean, weights=only)(found, opinions, trust, transform))
            for only in np.eye(len(opinions) + 1)[:, 1:]
        ]
        misses = (np.column_stack(each) - y[:, None]) / transform.unit
        mixed = stack_weights(misses, weights, np.eye(len(each))[0], SHRINK, LEAST_WEIGHT)
        mean = replace(mean, weights=mixed[1:])
        means = outcomes.clip(mean(found, opinions, trust, transform))
        if y.min() >= 0 and (total := weights @ means) > 0:
            return replace(mean, factor=float(weights @ y / total))
        return replace(mean, offset=float(np.average(y - means, weights=weights)))

    def __call__(
        self, found: Located, opinions: list[Floats], trust: Trust, transform: Transform
    ) -> Floats:
        near, centres = (
            trust(found),
            trust.drawn_in(found, min(self.caution * self.weights.sum(), 1)),
        )
        own = transform.undo(centres[:, None] + np.outer(found.noise, self.typical)).mean(axis=1)
        pulls = [w * near * (means - own) for w, means in zip(self.weights, opinions, strict=True)]
        return np.asarray((own + sum(pulls)) * self.factor + self.offset)
