"""From a prediction to a row's noise and spread."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surefoot.arrays import Floats
from surefoot.calibration.noise import Growth, NoiseModel
from surefoot.calibration.spread import FlagWidening, Spread
from surefoot.columns.coordinates import Coordinates
from surefoot.sparsity.support import OUTSIDE, Support
from surefoot.stored import stored


class Located(NamedTuple):
    """Rows with their centre, local noise and whole spread, on the transformed scale.

    `inputs` is from `correction_inputs`. `remoteness` is what the distances add to the spread, in
    average errors. `quantiles` are the predictor's own, if it has any.
    """

    inputs: Floats
    centres: Floats
    noise: Floats
    spreads: Floats
    remoteness: Floats
    quantiles: Floats | None

    @classmethod
    def of(
        cls,
        inputs: Floats,
        centres: Floats,
        quantiles: Floats | None,
        spread: Spread,
        sizes: tuple[Floats, Floats, Floats],
    ) -> "Located":
        """`sizes` are the results of a `NoiseModel`, of `Support.measure` and of `Growth`."""
        noise, measures, growth = sizes
        local, whole = spread.noise_only(noise), spread(noise, measures)
        remoteness = (whole - local) / np.maximum(local, spread.level)
        return cls(inputs, centres, local * growth, whole * growth, remoteness, quantiles)


def hints_of(n_rows: int, exposures: Floats | None, quantiles: Floats | None) -> Floats:
    """What the size of an error is expected to grow with, for `Growth`."""
    hints = [np.empty((n_rows, 0))] + ([] if exposures is None else [exposures])
    if quantiles is not None:
        outer = quantiles.shape[1] // 5
        hints.append(quantiles[:, -1 - outer] - quantiles[:, outer])
    return np.column_stack(hints)


def correction_inputs(rows: Floats, centres: Floats, log_hints: Floats) -> Floats:
    """What the corrections see: rows in `Coordinates`, then their centre, and then any hints."""
    return np.column_stack([rows, centres.round(4), log_hints])


@stored("locator")
@dataclass
class Locator:
    """`bounds` and `credible` are pairs of transformed targets.

    Distances grow only as a logarithm, and a straight trend outruns them. So beyond the range of
    the data a trend stops at the `bounds`, and whatever runs past `credible` counts as spread.
    """

    coordinates: Coordinates
    support: Support
    growth: Growth
    noise: NoiseModel
    spread: Spread
    flagged: FlagWidening
    bounds: Floats
    credible: Floats
    overshoot: float = 2.0

    def __call__(
        self,
        rows: Floats,
        centres: Floats,
        exposures: Floats | None,
        quantiles: Floats | None,
    ) -> Located:
        """`rows` are encoded, with the exposure blanked."""
        hints, measures = hints_of(len(rows), exposures, quantiles), self.support.measure(rows)
        inputs = correction_inputs(self.coordinates(rows), centres, self.growth.logs(hints))
        excess = np.abs(centres - np.clip(centres, *self.credible))
        centres = np.where(measures[:, OUTSIDE] > 0, np.clip(centres, *self.bounds), centres)
        sizes = self.noise(inputs), measures, self.growth(hints)
        found = Located.of(inputs, centres, quantiles, self.spread, sizes)
        return found._replace(spreads=found.spreads + self.overshoot * excess)

    def widened(self, found: Located, p_values: Floats, unknown_relevance: Floats) -> Floats:
        """The spreads, given what the sparsity test finds."""
        spreads = np.maximum(found.spreads, self.flagged.least(found.noise, p_values))
        return self.spread.with_unknown(spreads, self.flagged.pair * unknown_relevance)
