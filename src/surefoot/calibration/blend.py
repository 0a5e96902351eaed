"""The default model: smooth trends and trees, blended by their left-out errors."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from surefoot.arrays import Floats, Ints
from surefoot.calibration.basis import LINE, SURFACE
from surefoot.calibration.support import ranges
from surefoot.calibration.trend import Trend
from surefoot.columns.space import snap
from surefoot.engine.ensembles import Recipe, grow_ensemble
from surefoot.engine.ranks import rank_columns
from surefoot.engine.threads import map_threads
from surefoot.engine.trees import Trees
from surefoot.relevance import most_relevant

PARTS = (
    "lines",
    "curves",
    "surface",
    "random trees on the lines' errors",
    "boosted trees on the surface's errors",
    "boosted random trees",
)
BASES = (LINE, SURFACE, None)  # the trend under each of the last three parts
LEAST_WEIGHT = 0.03  # a part with less is not grown again
USUAL_CARRY, FADE = 0.75, 12
SHRINK_PARTS, SHRINK_CARRY = 0.003, 0.2


def _recipes(rows: Floats, final: bool) -> list[Recipe]:
    n, p = rows.shape
    half, third = max(1, round(p / 2)), max(1, round(0.35 * p))
    larger = max(int(np.log2(n / 1000)), 0)  # a larger table can afford a closer fit
    n_rounds, n_most = 120 + 30 * min(larger, 5), min(n * 7 // 10 + 1, 20_000)
    return [
        Recipe(48 if final else 24, 0, min(n, 100_000), half, 1 + larger // 2, 64, 0),
        Recipe(n_rounds, 0.08, n_most, third, 8, 5 + larger // 3, 64),
        Recipe(n_rounds, 0.1, n_most, half, 4, 6 + larger // 2, 0),
    ]


@dataclass
class Blend:
    """The parts, fitted on one set of rows.

    Beyond the training range every part stays at its value on the edge. A spline's last slope is
    too noisy to follow, so the trend is carried on by the surface's mean slope over the outermost
    standard deviation.
    """

    trend: Trend
    tree_columns: Ints
    trees: list[Trees | None]
    low: Floats
    high: Floats

    @classmethod
    def grow(
        cls,
        trend: Trend,
        fitted: Floats,
        rows: Floats,
        n_categories: Ints,
        relevance: Floats,
        z: Floats,
        weights: Floats | None,
        *,
        final: bool,
        seed: int,
        n_jobs: int | None = None,
    ) -> "Blend":
        """Add trees to a trend, given its `fitted` values; with `weights`, only those in use."""
        columns = most_relevant(relevance)
        seen = rows.take(columns, axis=1)
        ranks, recipes = rank_columns(seen, n_categories[columns]), _recipes(seen, final)

        def grow(i: int) -> Trees | None:
            if weights is not None and weights[3 + i] == 0:
                return None
            # Rounded, as the last digits of a matrix product depend on the machine's threads.
            left = z if BASES[i] is None else (z - fitted[:, BASES[i]]).round(6)
            return grow_ensemble(seen, ranks, left, recipes[i], 3 * seed + i)

        trees = map_threads(grow, range(3), n_jobs)
        return cls(trend, columns, trees, *ranges(rows, n_categories))

    def parts(self, rows: Floats) -> Floats:
        """Each part's prediction, and last the change in the trend beyond the range, `(n, 7)`."""
        edge, parts = np.clip(rows, self.low, self.high), np.zeros((len(rows), len(PARTS) + 1))
        parts[:, :3] = self.trend(edge)
        seen = edge.take(self.tree_columns, axis=1)
        for i, (base, trees) in enumerate(zip(BASES, self.trees, strict=True)):
            if trees is not None:
                parts[:, 3 + i] = trees.total(seen) + (0 if base is None else parts[:, base])
        beyond = np.nan_to_num(rows - edge)
        reach = np.abs(beyond).max(axis=1)
        if (out := reach > 0).any():
            inner = np.clip(edge[out] - beyond[out] / reach[out, None], self.low, self.high)
            parts[out, -1] = (parts[out, SURFACE] - self.trend(inner)[:, SURFACE]) * reach[out]
        return parts


def combine(parts: Floats, weights: Floats) -> Floats:
    """The weighted parts. The less of the trend that held in rehearsal, the sooner it fades."""
    if len(weights) == 1:  # the user's own estimator
        return parts[:, 0]
    fade = FADE * (1 - weights[-1]) + 1e-6
    carried = np.arcsinh(fade * parts[:, -1]) / fade
    return np.asarray(parts[:, :-1] @ weights[:-1] + weights[-1] * carried)


def _shares(predictions: Floats, z: Floats, usual: Floats, shrink: float) -> Floats:
    """Least-squares weights that are not negative, sum to 1, and are drawn towards `usual`."""
    errors, k = predictions - z[:, None], len(usual)
    errors /= np.sqrt((errors**2).sum(axis=0).min()) + 1e-9
    system = np.vstack([errors, np.sqrt(shrink) * np.eye(k), np.full(k, 1e3)])
    aim = np.concatenate([np.zeros(len(z)), np.sqrt(shrink) * usual, [1e3]])
    weights = nnls(system, aim, maxiter=100 * k)[0]
    return np.asarray(weights / weights.sum())


def part_weights(parts: Floats, z: Floats, used: Floats | None = None) -> Floats:
    """Weights for the output of `Blend.parts`, among the parts that `used` gives any."""
    weights = np.append(np.zeros(len(PARTS)), USUAL_CARRY if used is None else used[-1])
    kept = np.arange(len(PARTS)) if used is None else np.flatnonzero(used[:-1])
    aim = z - weights[-1] * parts[:, -1]
    shares = _shares(parts[:, kept], aim, np.full(len(kept), 1 / len(kept)), SHRINK_PARTS)
    shares[shares < LEAST_WEIGHT] = 0
    weights[kept] = shares / shares.sum()
    return snap(weights)


def with_carry(weights: Floats, parts: Floats, z: Floats) -> Floats:
    """The weights, with the share of the trend that rows beyond the range were found to follow."""
    flat = parts[:, :-1] @ weights[:-1]
    both, usual = (
        np.column_stack([flat, flat + parts[:, -1]]),
        np.array([1 - USUAL_CARRY, USUAL_CARRY]),
    )
    return snap(np.append(weights[:-1], _shares(both, z, usual, SHRINK_CARRY)[1]))
