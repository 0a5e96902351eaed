"""From a row's predicted centre to the distribution of its response."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats
from surefoot.calibration.response import Transform
from surefoot.calibration.spread import Noise, Spread
from surefoot.calibration.support import OUTSIDE, Support


def conformal_levels(n: int) -> Floats:
    """A new error is below the `i`-th of `n` exchangeable ones with chance `i / (n + 1)`."""
    return np.arange(1, n + 1) / (n + 1)


@dataclass
class Calibration:
    """The response is `transform.undo(centre + spread * error)`, for one of `errors`."""

    transform: Transform
    weights: Floats  # of the model's parts
    support: Support
    noise: Noise
    spread: Spread
    errors: Floats  # of ordinary left-out rows, each over its spread, sorted
    typical: Floats  # a few errors over the noise alone, to average a mean over

    def locate(
        self, rows: Floats, places: Floats, centres: Floats, credible: Floats, floor: float | None
    ) -> tuple[Floats, Floats, Floats]:
        """Each row's centre, local noise and whole spread. `places` are the rows, for distances.

        Distances grow only as a logarithm, and a straight trend outruns them. So beyond the range
        of the data a trend stops at the `floor`, and whatever runs past the two `credible`
        responses counts as spread.
        """
        noise, measures = self.noise(rows, centres), self.support.measure(places)
        overshoot = np.abs(centres - np.clip(centres, *self.transform(credible)))
        if floor is not None:
            lifted = np.maximum(centres, self.transform(np.array([floor])))
            centres = np.where(measures[:, OUTSIDE] > 0, lifted, centres)
        return centres, self.spread.noise_only(noise), self.spread(noise, measures) + 2 * overshoot

    def means(self, centres: Floats, noise: Floats) -> Floats:
        """Undoing a logarithm gives a median, so this averages over the errors (Duan 1983)."""
        if self.transform.shape == "identity":
            return self.transform.undo(centres)
        outcomes = self.transform.undo(centres[:, None] + np.outer(noise, self.typical))
        return np.asarray(outcomes.mean(axis=1))

    def quantiles(self, centres: Floats, scales: Floats, levels: Floats) -> Floats:
        errors = np.interp(levels, conformal_levels(len(self.errors)), self.errors)
        return self.transform.undo(centres[:, None] + np.outer(scales, errors))

    def cdf(self, centres: Floats, scales: Floats, values: Floats) -> Floats:
        errors = (self.transform(values) - centres[:, None]) / scales[:, None]
        levels = conformal_levels(len(self.errors))
        return np.asarray(np.interp(errors, self.errors, levels, left=0, right=1))
