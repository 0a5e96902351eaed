"""How noisy a row is, from the sizes of left-out errors."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.calibration.segments import Effects, Segments, find_splits
from surefoot.engine.ensembles import Recipe, grow_ensemble
from surefoot.engine.ranks import few_categories, rank_columns
from surefoot.engine.trees import Trees
from surefoot.stored import stored

QUIETEST = 0.02  # of the average noise
PRICE_OF_POWER = 3.0  # in log likelihood: a few rows cannot show that their noise varies
POWERS = np.linspace(0, 1.5, 16)


def laplace_costs(sizes: Floats, weights: Floats, logs: Floats) -> tuple[Floats, Floats]:
    """For each row of `logs`, how unlikely the sizes are as `factor * exp(logs)`; the factor."""
    ratios = sizes * np.exp(-logs)
    ratios = np.minimum(ratios, np.quantile(ratios, 0.995, axis=1, keepdims=True))
    factors = np.average(ratios, axis=1, weights=weights) + 1e-12
    return (weights.sum() * np.log(factors) + logs @ weights).round(6), factors


def best_power(sizes: Floats, weights: Floats, logs: Floats, powers: Floats) -> tuple[float, float]:
    """The `p` and the factor under which the sizes are likeliest as `factor * exp(p logs)`."""
    costs, factors = laplace_costs(sizes, weights, np.outer(powers, logs))
    best = int(np.argmin(costs + PRICE_OF_POWER * powers))
    return float(powers[best]), float(factors[best])


@stored("noise model")
@dataclass
class NoiseModel:
    """A factor for each noisy or quiet segment, and a forest on what those leave.

    A forest alone blurs a small segment into the rest.
    """

    log_factors: Effects
    trees: Trees
    quietest: float = QUIETEST

    def __call__(self, inputs: Floats) -> Floats:
        """The factor and the forest's value, `(n, 2)`."""
        forest = np.maximum(self.trees.total(inputs), self.quietest)
        return np.column_stack([np.exp(self.log_factors(inputs)), forest])


class NoiseLearner:
    """Noise models on any subset of some left-out rows."""

    def __init__(
        self, inputs: Floats, n_categories: Ints, columns: Ints, sizes: Floats, weights: Floats
    ) -> None:
        """Segments are looked for in `columns` of `inputs`."""
        self.inputs, self.n_categories, self.weights = inputs, n_categories, weights
        self.sizes = sizes + 1e-9
        self.segments = Segments(find_splits(inputs, n_categories, columns, fifths=False), inputs)

    def _ratios(self, log_factors: Floats, weights: Floats) -> Floats:
        """The sizes over their factors, capped, and with a mean of 1."""
        ratios = self.sizes / np.exp(log_factors)
        cap = np.quantile(ratios[weights > 0], 0.995)
        ratios = np.minimum(ratios, max(cap, 1e-9))
        return np.asarray(ratios / np.average(ratios, weights=weights))

    def fit(self, kept: Bools, n_trees: int, seed: int) -> NoiseModel:
        weights, ratios = self.weights * kept, self.sizes

        def scores(log_factors: Floats) -> Floats:
            nonlocal ratios
            ratios = self._ratios(log_factors, weights)
            deviation = np.sqrt(np.average((ratios - 1) ** 2, weights=weights))
            return np.asarray((ratios - 1) / max(deviation, 0.75))  # 0.75 if errors are normal

        def step(log_factors: Floats, rows: Ints, believed: float) -> float:
            # Too little noise costs more coverage than too much gains, so half an error is added.
            caution = 1 + 0.4 / np.sqrt(max(weights[rows].sum(), 1))
            ratio = 1 + believed * (caution * np.average(ratios[rows], weights=weights[rows]) - 1)
            return float(np.log(max(ratio, 0.1, QUIETEST / np.exp(log_factors[rows].mean()))))

        effects = self.segments.effects(weights, scores, step)
        left = self._ratios(effects(self.inputs), weights)[kept].round(6)
        inputs, (n, p) = self.inputs[kept], self.inputs[kept].shape
        leaf = max(3, int(np.sqrt(n) / 4))
        recipe = Recipe(n_trees, 0, n * 7 // 10 + 1, min((p + 1) // 2, 20), leaf, 64, 0)
        ranks = rank_columns(inputs, few_categories(self.n_categories))
        return NoiseModel(effects, grow_ensemble(inputs, ranks, left, weights[kept], recipe, seed))
