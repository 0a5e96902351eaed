"""How large a row's error is likely to be: the local noise, plus more for its distance."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from surefoot.arrays import Floats
from surefoot.calibration.conformal import conformal_quantiles
from surefoot.calibration.noise import POWERS, best_power
from surefoot.sparsity.support import N_DISTANCES
from surefoot.stored import stored

# A rehearsal sees a dozen holes, and sees them with hindsight: the scale, the penalties and the
# blend were chosen with their rows in. Real holes go worse, by about this many average errors for
# each unit of the three distances. They were tuned on the carved main tables of the benchmarks.
MARGINS = np.array([0.15, 0.33, 0.3])
LARGEST_PULL = 8.0
STEEPEST = 3.0  # standard deviations of the response, for each unit of distance
JUDGED, FACTORS = np.array([0.9]), np.geomspace(0.5, 16, 101)
EXPECTED, HALF_BELIEVED = 1.18, 30  # tuned on the main maps of the benchmarks
CHANCE = 1.2  # The logarithm of one block's factor has a standard error of about 0.9.


@stored("spread")
@dataclass(frozen=True)
class Spread:
    """`level * (own * factor * forest ** power + (slopes + margins) . excess)`.

    `level` is the average error, and `factor` and `forest` come from a `NoiseModel`. `excess` is
    how far each distance of `Support.measure` exceeds its median over ordinary rows.
    """

    level: float
    power: float
    own: float
    usual: Floats
    slopes: Floats
    margins: Floats
    guessing: float = 0.8  # the average error of the mean, in standard deviations of the target
    # On a map it is this many times as large, once the first distance is this far beyond usual.
    afar: tuple[float, float] = (1.0, 1.0)

    @classmethod
    def of_ordinary(
        cls, sizes: Floats, weights: Floats, noise: Floats, measures: Floats
    ) -> "Spread":
        """From rows that were left out at random. They teach nothing of the slopes."""
        level = float(np.average(sizes, weights=weights)) + 1e-12
        ratios = (sizes / level + 1e-9) / noise[:, 0]
        power, own = best_power(ratios, weights, np.log(noise[:, 1]), POWERS)
        return cls(
            level, power, own, np.median(measures[:, :N_DISTANCES], axis=0), 0 * MARGINS, MARGINS
        )

    def rehearsed(
        self, sizes: Floats, weights: Floats, noise: Floats, measures: Floats
    ) -> tuple[float, Floats]:
        """The noise's share and the slopes, by Laplace likelihood over random rows and holes."""
        sizes, excess, weights = (
            sizes / self.level + 1e-9,
            self._excess(measures),
            weights / weights.sum(),
        )
        terms = np.column_stack([self.noise_only(noise) / self.level, excess])
        units = np.sqrt(weights @ terms**2) + 1e-9
        terms /= units

        def loss(coefficients: Floats) -> tuple[float, Floats]:
            scales = terms @ coefficients
            ratios = sizes / scales
            # Past LARGEST_PULL an error counts only by its logarithm, so that none can rule.
            pulls = np.minimum(ratios, LARGEST_PULL)
            costs = np.log(scales) + pulls * (1 + np.log(np.maximum(ratios / LARGEST_PULL, 1)))
            return float(weights @ costs), weights * (1 - pulls) / scales @ terms

        start, bounds = np.array([1, 0.05, 0.05, 0.05]), [(0.3, None), *[(0, None)] * N_DISTANCES]
        found = minimize(loss, start, jac=True, bounds=bounds, tol=1e-10).x.round(4) / units
        # A distance that left-out rows hardly had teaches nothing, and could have any slope.
        slopes = np.minimum(found[1:], STEEPEST / self.level) * (excess.max(axis=0) > 1e-6)
        return float(found[0]), slopes

    def with_slopes(self, noise_share: float, slopes: Floats) -> "Spread":
        return replace(self, own=self.own * noise_share, slopes=slopes)

    def _factors(self, measures: Floats) -> Floats:
        factor, reach = self.afar
        return 1 + (factor - 1) * np.minimum(self._excess(measures)[:, 0] / reach, 1)

    def for_blocks(
        self, ratios: Floats, weights: Floats, measures: Floats, usual: float
    ) -> "Spread":
        """With the factor that brings the `ratios` of a map's left-out blocks down to `usual`.

        Both are errors over their spreads, at the level `JUDGED`. A few blocks say little, so the
        factor is drawn towards the one that is expected, but not lowered by more than chance
        explains.
        """
        reach = float(np.median(self._excess(measures)[:, 0])) + 1e-9
        tried = [replace(self, afar=(factor, reach)) for factor in FACTORS]
        found = [
            conformal_quantiles(ratios / s._factors(measures), weights, JUDGED)[0] for s in tried
        ]
        needed = FACTORS[np.argmin(np.abs(np.array(found) - usual).round(6))]
        believed = weights.sum() / (weights.sum() + HALF_BELIEVED)
        drawn = needed**believed * EXPECTED ** (1 - believed)
        least = needed * np.exp(-CHANCE / np.sqrt(weights.sum()))
        return replace(self, afar=(max(drawn, least, 1), reach))

    def _excess(self, measures: Floats) -> Floats:
        return np.maximum(measures[:, :N_DISTANCES] - self.usual, 0)

    def noise_only(self, noise: Floats) -> Floats:
        return np.asarray(self.level * self.own * noise[:, 0] * noise[:, 1] ** self.power)

    def with_unknown(self, scales: Floats, relevance: Floats) -> Floats:
        """A cell that says nothing leaves its column's share of the signal unexplained."""
        signal = max(self.guessing**2 - self.level**2, 0) * (self.level > 1e-11)
        return np.hypot(scales, np.sqrt(signal * relevance))

    def __call__(self, noise: Floats, measures: Floats, doubts: Floats) -> Floats:
        """`doubts` is how much the predictor widens by itself, which is not added twice."""
        excess, (unknown, absurd) = self.level * self._excess(measures), measures[:, N_DISTANCES:].T
        learnt = self.noise_only(noise) + excess @ self.slopes
        least = self.with_unknown(learnt + excess @ self.margins, unknown**2)
        return np.asarray(np.maximum(learnt, least / doubts) * self._factors(measures) + absurd)


@stored("flag widening")
@dataclass(frozen=True)
class FlagWidening:
    """The least that the sparsity test's evidence adds to the noise, whatever the distances say.

    It rises from nothing at the p-value `start` to the share `most` at a tenth of that. A pair of
    values that never met counts as an unknown cell does, but for the share `pair` of its relevance.
    Even where no column matters, it adds up to the share `unmet`.
    """

    most: float = 0.08
    start: float = 0.1
    pair: float = 0.25
    unmet: float = 0.25

    def least(self, noise: Floats, p_values: Floats, unknown_relevance: Floats) -> Floats:
        flagged = self.most * np.clip(np.log10(self.start / p_values), 0, 1)
        return noise * (1 + np.maximum(flagged, np.minimum(unknown_relevance, self.unmet)))
