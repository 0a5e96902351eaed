"""From a prediction to a row's noise and spread."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surefoot.arrays import Floats
from surefoot.calibration.growth import Growth, Hints
from surefoot.calibration.noise import NoiseModel
from surefoot.calibration.spread import FlagWidening, Spread
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.training import blanked
from surefoot.learners.learner import Prediction
from surefoot.neighbours import distances_to
from surefoot.sparsity.support import OUTSIDE, Support
from surefoot.stored import stored


class Located(NamedTuple):
    """Rows with their centre, local noise and whole spread, on the transformed scale.

    `inputs` is from `correction_inputs`. `remoteness` is what the distances add to the spread, in
    average errors. `doubts` is how much the predictor's own doubt has widened both, at least 1.
    `quantiles` are the predictor's own, if it has any.
    """

    inputs: Floats
    centres: Floats
    noise: Floats
    spreads: Floats
    remoteness: Floats
    doubts: Floats
    quantiles: Floats | None

    def remote_shares(self) -> Floats:
        return np.clip(1 - (self.noise / self.spreads) ** 2, 0, 1)


def correction_inputs(rows: Floats, time: int | None, centres: Floats, log_hints: Floats) -> Floats:
    """What the corrections see: rows in `Coordinates`, then their centre, and then any hints.

    They do not see the time, as no later row is in any period that they could learn about.
    """
    return np.column_stack([blanked(rows, [time]), centres.round(4), log_hints])


@stored("locator")
@dataclass
class Locator:
    """`bounds` and `credible` are pairs of transformed targets.

    Distances grow only as a logarithm, and a straight trend outruns them. So beyond the range of
    the data a trend stops at the `bounds`, and whatever runs past `credible` counts as spread.
    """

    coordinates: Coordinates
    time: int | None
    times: Floats  # of the training rows, sorted
    support: Support
    growth: Growth
    noise: NoiseModel
    spread: Spread
    flagged: FlagWidening
    bounds: Floats
    credible: Floats
    overshoot: float = 2.0

    def __call__(self, rows: Floats, exposures: Floats | None, prediction: Prediction) -> Located:
        """`rows` are encoded, with the exposure blanked."""
        centres, _, own_quantiles, own_variances = prediction
        hints = Hints.of(
            len(rows),
            exposures=exposures,
            quantiles=(quantiles := own_quantiles() if own_quantiles else None),
            variances=own_variances() if own_variances else None,
            horizons=None if self.time is None else distances_to(rows[:, self.time], self.times),
        )
        measures, logs = self.support.measure(rows), self.growth.logs(hints)
        inputs = correction_inputs(self.coordinates(rows), self.time, centres, logs)
        excess = np.abs(centres - np.clip(centres, *self.credible))
        centres = np.where(measures[:, OUTSIDE] > 0, np.clip(centres, *self.bounds), centres)
        found = self.located(inputs, centres, quantiles, self.noise(inputs), measures, hints)
        return found._replace(spreads=found.spreads + self.overshoot * excess)

    def located(
        self,
        inputs: Floats,
        centres: Floats,
        quantiles: Floats | None,
        noise: Floats,
        measures: Floats,
        hints: Hints,
    ) -> Located:
        """Given the results of a `NoiseModel` and of `Support.measure`."""
        growth, doubts = self.growth(hints), np.sqrt(np.maximum(hints.variances, 1))
        local, whole = self.spread.noise_only(noise), self.spread(noise, measures, doubts)
        remoteness = (self.spread(noise, measures, np.ones(len(local))) - local) / np.maximum(
            local, self.spread.level
        )
        return Located(
            inputs, centres, local * growth, whole * growth, remoteness, doubts, quantiles
        )

    def widened(self, found: Located, p_values: Floats, unknown_relevance: Floats) -> Floats:
        """The spreads, given what the sparsity test finds."""
        least = self.flagged.least(found.noise / found.doubts, p_values, unknown_relevance)
        spreads = np.maximum(found.spreads, least)
        return self.spread.with_unknown(spreads, self.flagged.pair * unknown_relevance)
