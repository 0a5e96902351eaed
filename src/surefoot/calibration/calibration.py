"""The stages in their order: from a prediction to each row's distribution."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from surefoot.arrays import Floats
from surefoot.calibration.boosting import Sum
from surefoot.calibration.cases import Cases
from surefoot.calibration.means import Mean
from surefoot.calibration.outcomes import Draft, Outcomes
from surefoot.calibration.scale import LEAST_SIZE, Scale, Sizes
from surefoot.calibration.shape import Shape
from surefoot.columns.transform import Transform
from surefoot.forecasts.curves import Curves, widened
from surefoot.stored import stored


def draft_of(cases: Cases, sizes: Sizes, curves: Floats, transform: Transform) -> Draft:
    """The curves of a `Shape` in the target's units, widened for distance.

    They are widened in those units, since undoing a logarithm would give a wide curve absurd ends.
    """
    trends = transform.undo(cases.centres[:, None] + np.outer(sizes.noise, [-2, 0, 2]))
    slopes = (trends[:, 2] - trends[:, 0]) / (4 * sizes.noise)
    ordinary = transform.undo(curves)
    values = widened(ordinary, np.hypot(sizes.remote, 3 * LEAST_SIZE) * slopes)
    values[cases.exposures == 0] = 0
    return Draft(values, ordinary, trends, slopes, np.zeros(len(values)))


class Calibrated(NamedTuple):
    """`means` are the predictions: the curves' own, unless a user's estimator made them."""

    curves: Curves
    means: Floats
    draft: Draft
    sizes: Sizes


@stored("calibration")
@dataclass(frozen=True)
class Calibration:
    """`bias` corrects the centres of a user's estimator, and `noise` is the scale's sum.

    `offsets` are those of a `Draft`. `levels` are those that the conformal step gave to the knots.
    A predictor that `is_foreign` keeps its own means. If ours has any, as a rate times an exposure
    does, the distributions take them.
    """

    transform: Transform
    bias: Sum
    noise: Sum
    scale: Scale
    shape: Shape
    outcomes: Outcomes
    mean: Mean
    offsets: Sum
    levels: Floats
    is_foreign: bool

    def __call__(self, cases: Cases) -> Calibrated:
        cases = replace(cases, centres=cases.centres + self.bias(cases.inputs))
        sizes = self.scale(cases, self.noise(cases.inputs))
        draft = draft_of(cases, sizes, self.shape(cases, sizes.noise), self.transform)
        draft = draft._replace(offsets=self.offsets(cases.inputs))
        return self.finished(draft, sizes, cases.means)

    def finished(
        self, draft: Draft, sizes: Sizes, own: Floats | None, means: Floats | None = None
    ) -> Calibrated:
        """The stages after the draft. The means are the predictor's `own`, or set by updates."""
        curves = Curves.at_levels(self.outcomes(draft), self.levels, self.outcomes.grid)
        if own is not None and not self.is_foreign:
            means = own
        else:
            middles, deviations = curves.mean(), curves.deviations()
            if means is None:
                means = self.mean(draft, self.outcomes)
            # A curve that was tilted much farther than this would lose its width, and one that
            # runs past a limit would lose one of its two ways. No mean lies at a curve's very end.
            room = deviations / 2 + np.abs(draft.held_offsets(deviations))
            room *= self.outcomes.overshoots(draft.trends) == 0
            limits = self.outcomes.limits_for(draft.trends).T  # On a grid, knots lie beyond these.
            ends = np.clip(curves.values[:, [0, -1]].T, *limits)
            down, up = np.minimum(room, 0.9 * np.abs(ends - middles))
            means = np.clip(means, middles - down, middles + up)
        curves = curves.with_means(means)
        if own is not None and self.is_foreign:
            return Calibrated(curves, self.within_limits(own), draft, sizes)
        return Calibrated(curves, curves.mean(), draft, sizes)

    def within_limits(self, means: Floats) -> Floats:
        """A user's estimator's own."""
        return np.clip(means, *self.outcomes.limits_for(np.column_stack([means] * 3)).T)
