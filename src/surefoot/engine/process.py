"""A Gaussian process with a length for each column: its kernel, and its likeliest settings."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from surefoot.arrays import Floats, Ints
from surefoot.engine.cholesky import cholesky, inverse_of
from surefoot.engine.correlations import (
    SMOOTH,
    add_correlations,
    correlations,
    slopes,
    square_factors,
)
from surefoot.stored import stored

CACHED_CELLS = 15_000
MOST_STEPS, LONGEST_STEP, ENOUGH_GAIN = 25, 2.0, 0.05
# Normal priors on the logarithms of the variances of the bends, the lines and the noise, and of
# each stretch. They keep a table of a few rows from an absurd fit, and say little otherwise.
# They were tuned on the main quiet tables of the benchmarks, and six more like them.
USUAL_VARIANCES, VARIANCE_DOUBTS, STRETCH_DOUBT = np.log([1, 0.02, 0.1]), [4, 3, 2], 7
LEAST_LOG, MOST_LOG = -18.0, 10.0  # beyond these, rounding errors would rule


@stored("covariance")
@dataclass(frozen=True)
class Covariance:
    """`bends * correlation + lines * a . b + constant`, and `noise` for a row of weight 1.

    Axis `i` of the points comes from column `sources[i]`. `logs` holds the logarithms of the three
    variances, and then of each column's stretch, which is one over its squared length.
    """

    shape: str
    sources: Ints
    logs: Floats
    constant: float = 1.0

    @classmethod
    def usual(cls, sources: Ints, shares: Floats) -> "Covariance":
        """`shares` is how much each column is expected to matter."""
        return cls(SMOOTH, sources, np.append(USUAL_VARIANCES, np.log(shares / 4)))

    @property
    def noise(self) -> float:
        return float(np.exp(self.logs[2]))

    def stretched(self, points: Floats) -> Floats:
        return np.asarray(points * np.exp(self.logs[3:] / 2)[self.sources])

    def __call__(self, a: Floats, b: Floats) -> Floats:
        (bends, lines), found = np.exp(self.logs[:2]), np.empty((len(a), len(b)))
        np.matmul(
            np.c_[lines * a, np.full(len(a), self.constant)], np.c_[b, np.ones(len(b))].T, found
        )
        left, right = square_factors(self.stretched(a), self.stretched(b))
        step = CACHED_CELLS // len(b) + 1
        for at in range(0, len(a), step):
            add_correlations(self.shape, left[at : at + step] @ right, bends, found[at : at + step])
        return found

    def times(self, a: Floats, b: Floats, dual: Floats) -> Floats:
        """`self(a, b) @ dual`, without that matrix."""
        (bends, lines), step = np.exp(self.logs[:2]), CACHED_CELLS // len(b) + 1
        found = lines * a @ (dual @ b) + self.constant * dual.sum()
        left, right = square_factors(self.stretched(a), self.stretched(b))
        for at in range(0, len(a), step):
            found[at : at + step] += bends * (
                correlations(self.shape, left[at : at + step] @ right) @ dual
            )
        return np.asarray(found)

    def variances(self, points: Floats) -> Floats:
        """Of a new row's target, before any row is seen."""
        bends, lines = np.exp(self.logs[:2])
        return np.asarray(bends + lines * (points**2).sum(axis=1) + self.constant + self.noise)


class _Trial:
    """The log posterior of one covariance, and Newton's step from it."""

    def __init__(
        self, covariance: Covariance, usual: Floats, points: Floats, z: Floats, weights: Floats
    ) -> None:
        self.covariance, self.points, self.weights = covariance, points, weights
        self.offsets = covariance.logs - usual
        self.prior = np.append(VARIANCE_DOUBTS, np.full(len(usual) - 3, STRETCH_DOUBT)) ** -2.0
        x = covariance.stretched(points)
        self.squares = np.abs(np.matmul(*square_factors(x, x)))
        self.bends = correlations(covariance.shape, self.squares)
        bends, lines = np.exp(covariance.logs[:2])
        whole = bends * self.bends + (lines * points) @ points.T + covariance.constant
        self.factor = cholesky(whole, covariance.noise / weights)
        self.dual = lapack.dpotrs(self.factor, z, lower=1)[0]
        misfit = z @ self.dual + self.prior @ self.offsets**2
        self.evidence = float(-misfit / 2 - np.log(np.diag(self.factor)).sum())

    def step(self) -> Floats:
        """With the average information for a Hessian (Gilmour, Thompson & Cullis 1995)."""
        covariance, points, dual = self.covariance, self.points, self.dual
        inverse = inverse_of(self.factor)
        (bends, lines), noise = np.exp(covariance.logs[:2]), np.exp(covariance.logs[2])
        x, falls = covariance.stretched(points), slopes(covariance.shape, self.squares)
        by_column = bends * (covariance.sources[:, None] == np.arange(len(covariance.logs) - 3))
        # For each setting: the covariance's derivative times `dual`, and its trace with `inverse`.
        pulls = x * x * (falls @ dual)[:, None] - 2 * x * (falls @ (x * dual[:, None]))
        pulls += falls @ (x * x * dual[:, None])
        own = (
            bends * self.bends @ dual,
            lines * points @ (dual @ points),
            noise * dual / self.weights,
        )
        pulls = np.column_stack([*own, pulls @ by_column])
        both = inverse * falls
        traces = np.append(
            [
                bends * np.vdot(inverse, self.bends),
                lines * np.vdot(inverse @ points, points),
                noise * np.diag(inverse) @ (1 / self.weights),
            ],
            2 * (both.sum(axis=1) @ (x * x) - (x * (both @ x)).sum(axis=0)) @ by_column,
        )
        gradient = (dual @ pulls - traces) / 2 - self.prior * self.offsets
        step = np.linalg.solve(pulls.T @ inverse @ pulls / 2 + np.diag(self.prior), gradient)
        return np.asarray(step * min(1, LONGEST_STEP / (np.abs(step).max() + 1e-12)))


def likeliest(
    start: Covariance, usual: Covariance, points: Floats, z: Floats, weights: Floats
) -> tuple[Covariance, float]:
    """The covariance of greatest posterior density near `start`, and the log of that density."""
    best = _Trial(start, usual.logs, points, z, weights)
    for _ in range(MOST_STEPS):
        step, before = best.step(), best.evidence
        for share in (1, 0.3, 0.1):
            logs = np.clip(best.covariance.logs + share * step, LEAST_LOG, MOST_LOG)
            moved = replace(start, logs=logs.round(5))
            if (trial := _Trial(moved, usual.logs, points, z, weights)).evidence > before:
                best = trial
                break
        if best.evidence < before + ENOUGH_GAIN * max(1, len(z) / 100):
            break
    return best.covariance, best.evidence
