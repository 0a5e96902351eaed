"""Each row's mean, which its distribution is then made to have.

Widening a curve beside a limit would raise its mean, so the mean is that of the curve before it was
widened. After a logarithm even that rests on the far tail, so it is mixed with the centre itself.
"""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.calibration.boosting import Boosted
from surefoot.calibration.left_out import LeftOut
from surefoot.calibration.outcomes import Draft, Outcomes
from surefoot.calibration.scale import LEAST_SIZE
from surefoot.calibration.segments import segment_keys, segment_means
from surefoot.forecasts.curves import LEVELS, Curves
from surefoot.learners.stacking import stack_weights
from surefoot.stored import stored


def _candidates(draft: Draft, outcomes: Outcomes) -> tuple[Floats, Floats]:
    """The two means, and standard deviations that the conformal step will not change."""
    ordinary = Curves.at_levels(
        outcomes(draft._replace(values=draft.ordinary)), LEVELS, outcomes.grid
    )
    centres = np.clip(draft.trends[:, 1], *outcomes.limits_for(draft.trends).T)
    return np.column_stack([ordinary.mean(), centres]), ordinary.deviations()


@stored("mean")
@dataclass(frozen=True)
class Mean:
    """The centre has this `share`. Adding `balance` deviations sets the left-out total right."""

    share: float
    balance: float

    @classmethod
    def learn(cls, errors: Floats, deviations: Floats, known: LeftOut) -> "Mean":
        """By the least squared error, given the `errors` of the two candidates."""
        weights = known.weights
        balances = (weights @ errors) / (weights @ deviations + 1e-300)
        errors = (errors - np.outer(deviations, balances)) / (np.ptp(known.y) or 1)
        shares = stack_weights(errors, weights, np.array([1.0, 0]), 0.01)
        return cls(float(shares[1]), float(np.clip(shares @ balances, -0.25, 0.25)))

    def __call__(self, draft: Draft, outcomes: Outcomes) -> Floats:
        candidates, deviations = _candidates(draft, outcomes)
        of_curve, centres = candidates.T
        mixed = of_curve + self.share * (centres - of_curve)
        return np.asarray(mixed + self.balance * deviations + draft.held_offsets(deviations))


def _offsets(known: LeftOut, errors: Floats, n_levels: Ints, seed: int) -> Boosted:
    """From the means' `errors`, in a draft's units.

    Centres pass over rare jumps, and a shape gives all rows the same chance of one. Where only some
    rows have them, this moves those rows' means, and so that chance.
    """
    weights, keys = known.weights, segment_keys(known.cases.inputs, n_levels)
    errors = errors - np.average(errors, weights=weights)
    variance = np.average(errors**2, weights=weights) + LEAST_SIZE**2

    def loss(sums: Floats) -> tuple[Floats, Floats]:
        return (errors - sums) ** 2 / (2 * variance), errors - sums

    price = 1 + 0.002 * weights.sum()
    tables = Boosted.of_tables(
        known, n_levels, lambda rows: segment_means(keys[rows], errors[rows], weights[rows])
    )
    if weights @ (loss(0 * errors)[0] - loss(tables.for_left_out(known))[0]) < price:
        tables = Boosted.of_tables(known, n_levels, lambda _: [])
    return tables.with_trees(known, loss, 4 + price, seed)


def learn_mean(
    known: LeftOut, draft: Draft, outcomes: Outcomes, n_levels: Ints, seed: int
) -> tuple[Mean, Boosted]:
    """With the offsets. A `draft` has none yet."""
    candidates, deviations = _candidates(draft, outcomes)
    errors = known.y[:, None] - candidates
    mean = Mean.learn(errors, deviations, known)
    left = errors @ [1 - mean.share, mean.share] - mean.balance * deviations
    units = np.maximum(draft.units, np.median(draft.units) / 5 + 1e-300)
    offsets = _offsets(known, left / units, n_levels, seed)
    errors -= draft._replace(offsets=offsets.for_left_out(known)).held_offsets(deviations)[:, None]
    return Mean.learn(errors, deviations, known), offsets
