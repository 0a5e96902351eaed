"""Three nested smooth fits that carry a trend into a gap: lines, curves and a surface."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.transform import Transform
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
        blocks = np.split(rows, range(BLOCK_ROWS, len(rows), BLOCK_ROWS))
        return np.vstack([self.basis.features(block) @ self.coefficients for block in blocks])


class TrendLearner:
    """A basis on some rows. Its penalties are tuned once, and serve any subset of the rows."""

    def __init__(
        self, rows: Floats, n_categories: Ints, relevance: Floats, weights: Floats
    ) -> None:
        self.basis = Basis.learn(rows, n_categories, relevance)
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

    def best_transform(self, y: Floats) -> Transform:
        """The scale on which the response is likeliest under the curves."""
        return max(
            Transform.candidates(y),
            key=lambda t: self._tune(t.learnt(y), CURVE).evidence + self.weights @ t.log_slope(y),
        )

    def tune(self, z: Floats) -> list[Ridge]:
        curve = self._tune(z, CURVE)
        return [self._tune(z, LINE), curve, self._tune(z, SURFACE, curve)]

    def fit(self, ridges: list[Ridge], z: Floats, train: Ints) -> Trend:
        kept = np.isin(np.arange(len(z)), train)
        gram, moments = self.gram - self._gram(~kept), self.features.T @ (self.weights * z * kept)
        return Trend(self.basis, np.column_stack([ridge.solve(gram, moments) for ridge in ridges]))
