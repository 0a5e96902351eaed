"""How large a row's error is likely to be: the local noise, plus more for its distance."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from surefoot.arrays import Floats, Ints
from surefoot.calibration.support import N_DISTANCES
from surefoot.engine.ensembles import Recipe, grow_ensemble
from surefoot.engine.ranks import rank_columns
from surefoot.engine.trees import Trees

QUIETEST = 0.02  # of the average noise
# A rehearsal sees a dozen holes, and sees them with hindsight: the scale, the penalties and the
# blend were chosen with their rows in. Real holes go worse, by about this many average errors for
# each unit of the three distances.
MARGINS = np.array([0.15, 0.3, 0.15])
MEAN_ERROR_PER_SD = 0.8
LARGEST_PULL = 8.0
STEEPEST = 3.0  # standard deviations of the response, for each unit of distance


@dataclass
class Noise:
    """A forest on the sizes of left-out errors, which also sees the prediction."""

    trees: Trees

    @classmethod
    def learn(
        cls,
        rows: Floats,
        centres: Floats,
        sizes: Floats,
        n_categories: Ints,
        n_trees: int,
        seed: int,
    ) -> "Noise":
        """`sizes` average about 1."""
        seen, n = cls._inputs(rows, centres), len(rows)
        ranks = rank_columns(seen, np.append(n_categories, 0))
        leaf = max(3, int(np.sqrt(n) / 4))
        recipe = Recipe(n_trees, 0, n * 7 // 10 + 1, min((seen.shape[1] + 1) // 2, 20), leaf, 64, 0)
        return cls(grow_ensemble(seen, ranks, sizes.round(6), recipe, seed))

    @staticmethod
    def _inputs(rows: Floats, centres: Floats) -> Floats:
        return np.column_stack([rows, centres.round(4)])

    def __call__(self, rows: Floats, centres: Floats) -> Floats:
        return np.maximum(self.trees.total(self._inputs(rows, centres)), QUIETEST)


@dataclass
class Spread:
    """`level * (own * noise ** power + slopes . excess)`, where `level` is the average error.

    `excess` is how far each distance of `Support.measure` exceeds its median over ordinary rows.
    """

    level: float
    power: float
    own: float
    usual: Floats
    slopes: Floats

    @classmethod
    def learn(cls, sizes: Floats, noise: Floats, measures: Floats, n_ordinary: int) -> "Spread":
        """By Laplace likelihood over left-out rows, the first `n_ordinary` left out at random."""
        ordinary = slice(n_ordinary)
        level = float(sizes[ordinary].mean()) + 1e-12
        sizes = sizes / level + 1e-9
        capped = np.minimum(sizes, np.quantile(sizes[ordinary], 0.995))[ordinary]
        powers, logs = np.linspace(0, 1.5, 16), np.log(noise[ordinary])
        means = (capped * np.exp(-np.outer(powers, logs))).mean(axis=1)
        best = int(np.argmin((np.log(means) + powers * logs.mean()).round(9)))
        usual = np.median(measures[ordinary, :N_DISTANCES], axis=0)
        excess = np.maximum(measures[:, :N_DISTANCES] - usual, 0)
        terms = np.column_stack([means[best] * noise ** powers[best], excess])
        units = np.sqrt((terms**2).mean(axis=0)) + 1e-9
        terms /= units

        def loss(weights: Floats) -> tuple[float, Floats]:
            scales = terms @ weights
            ratios = sizes / scales
            # Past LARGEST_PULL an error counts only by its logarithm, so that none can rule.
            pulls = np.minimum(ratios, LARGEST_PULL)
            costs = np.log(scales) + pulls * (1 + np.log(np.maximum(ratios / LARGEST_PULL, 1)))
            return float(costs.mean()), (1 - pulls) / scales @ terms / len(sizes)

        start, bounds = np.array([1, 0.05, 0.05, 0.05]), [(0.3, None), *[(0, None)] * N_DISTANCES]
        found = minimize(loss, start, jac=True, bounds=bounds, tol=1e-10).x.round(4) / units
        # A distance that left-out rows hardly had teaches nothing, and could have any slope.
        found[1:] = np.minimum(found[1:], STEEPEST / level) * (excess.max(axis=0) > 1e-6)
        return cls(
            level, float(powers[best]), float(found[0] * means[best]), usual, found[1:] + MARGINS
        )

    def noise_only(self, noise: Floats) -> Floats:
        return self.level * self.own * noise**self.power

    def __call__(self, noise: Floats, measures: Floats) -> Floats:
        excess = np.maximum(measures[:, :N_DISTANCES] - self.usual, 0)
        scales = self.noise_only(noise) + self.level * (excess @ self.slopes)
        # A cell that says nothing leaves its column's share of the signal unexplained.
        unknown, absurd = measures[:, N_DISTANCES:].T
        signal = max(MEAN_ERROR_PER_SD**2 - self.level**2, 0) * (self.level > 1e-11)
        return np.asarray(np.sqrt(scales**2 + signal * unknown**2) + absurd)
