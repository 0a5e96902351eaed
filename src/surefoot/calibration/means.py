"""Each row's mean, which its distribution is then made to have.

Widening a curve beside a limit would raise its mean, so the mean is that of the curve before it was
widened. After a logarithm even that rests on the far tail, so it is mixed with the centre itself.
"""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats
from surefoot.calibration.outcomes import Draft, Outcomes
from surefoot.forecasts.curves import LEVELS, Curves
from surefoot.learners.stacking import stack_weights
from surefoot.stored import stored


def _candidates(draft: Draft, outcomes: Outcomes) -> Floats:
    ordinary = Curves.at_levels(
        outcomes(draft._replace(values=draft.ordinary)), LEVELS, outcomes.grid
    )
    centres = np.clip(draft.trends[:, 1], *outcomes.limits_for(draft.trends).T)
    return np.column_stack([ordinary.mean(), centres])


@stored("mean")
@dataclass(frozen=True)
class Mean:
    """The centre has this `share`. Adding `balance` deviations sets the left-out total right."""

    share: float
    balance: float

    @classmethod
    def learn(cls, draft: Draft, outcomes: Outcomes, y: Floats, weights: Floats) -> "Mean":
        """By the least squared error."""
        deviations = Curves.at_levels(outcomes(draft), LEVELS, outcomes.grid).deviations()
        errors = _candidates(draft, outcomes) - y[:, None]
        balances = -(weights @ errors) / (weights @ deviations + 1e-300)
        errors += np.outer(deviations, balances)
        shares = stack_weights(errors / (np.ptp(y) or 1), weights, np.array([1.0, 0]), 0.01)
        return cls(float(shares[1]), float(np.clip(shares @ balances, -0.25, 0.25)))

    def __call__(self, draft: Draft, outcomes: Outcomes, deviations: Floats) -> Floats:
        of_curve, centres = _candidates(draft, outcomes).T
        return np.asarray(of_curve + self.share * (centres - of_curve) + self.balance * deviations)
