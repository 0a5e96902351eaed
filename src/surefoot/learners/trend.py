"""Three nested smooth fits that carry a trend into a gap: lines, curves and a surface."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.learners.basis import CURVE, LINE, SURFACE, Basis
from surefoot.learners.ridge import Ridge
from surefoot.stored import stored

BLOCK_ROWS = 2048


@stored("trend")
@dataclass
class Trend:
    basis: Basis
    coefficients: Floats  # (features, 3)

    def __call__(self, rows: Floats) -> Floats:
        """The three fits, `(n, 3)`."""
        found = np.empty((len(rows), 3))
        for start in range(0, len(rows), BLOCK_ROWS):
            at = slice(start, start + BLOCK_ROWS)
            found[at] = self.basis.values(rows[at], self.coefficients)
        return found


class TrendLearner:
    """A basis on some rows. Its penalties are tuned once, and serve any subset of the rows."""

    def __init__(self, basis: Basis, rows: Floats, weights: Floats) -> None:
        self.basis = basis
        tiers, blocks = zip(*self.basis.blocks(rows), strict=True)
        self.features = np.hstack(blocks)
        self.groups = np.repeat(range(len(blocks)), [block.shape[1] for block in blocks])
        self.tiers = np.array(tiers)[self.groups]
        # They sum to Kish's effective number of rows, which is all that the evidence may count.
        self.weights = weights * (weights.sum() / (weights @ weights))
        self.gram = self._gram(slice(None))

    def _gram(self, rows: slice | Bools) -> Floats:
        weighted = self.features[rows] * np.sqrt(self.weights[rows, None])
        return np.asarray(weighted.T @ weighted)

    def _tune(self, z: Floats, tier: int, start: Ridge | None = None) -> Ridge:
        weighted, groups = self.weights * z, self.groups[self.tiers <= tier]
        return Ridge.tune(self.gram, self.features.T @ weighted, weighted @ z, groups, start)

    def evidence(self, z: Floats) -> float:
        """The log evidence for the curves, for each row."""
        return self._tune(z, CURVE).evidence / float(self.weights.sum()) - 0.5  # for the misfit

    def tune(self, z: Floats) -> list[Ridge]:
        curve = self._tune(z, CURVE)
        return [self._tune(z, LINE), curve, self._tune(z, SURFACE, curve)]

    def gram_of(self, places: Ints) -> Floats:
        kept = np.isin(np.arange(len(self.weights)), places)
        return self._gram(kept) if 2 * len(places) < len(kept) else self.gram - self._gram(~kept)

    def fit(self, ridges: list[Ridge], gram: Floats, places: Ints, z: Floats) -> Trend:
        """To the rows at `places`, given their `gram_of` and their targets."""
        moments = np.bincount(places, self.weights[places] * z, len(self.weights)) @ self.features
        return Trend(self.basis, np.column_stack([ridge.solve(gram, moments) for ridge in ridges]))

    def values(self, trend: Trend) -> Floats:
        return np.asarray(self.features @ trend.coefficients)
