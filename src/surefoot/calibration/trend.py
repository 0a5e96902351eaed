"""Three nested smooth fits that carry a trend into a gap: lines, curves and a surface."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.calibration.basis import CURVE, LINE, SURFACE, Basis
from surefoot.calibration.response import Transform
from surefoot.calibration.ridge import Ridge

BLOCK_ROWS = 2048


@dataclass
class Trend:
    basis: Basis
    coefficients: Floats  # (features, 3)

    def __call__(self, rows: Floats) -> Floats:
        """The three fits, `(n, 3)`."""
        blocks = np.split(rows, range(BLOCK_ROWS, len(rows), BLOCK_ROWS))
        return np.vstack([self.basis.features(block) @ self.coefficients for block in blocks])


class Design:
    """A basis on some rows. Its penalties are tuned once, and serve any subset of the rows."""

    def __init__(self, rows: Floats, n_categories: Ints, relevance: Floats) -> None:
        self.basis = Basis.learn(rows, n_categories, relevance)
        tiers, blocks = zip(*self.basis.blocks(rows), strict=True)
        self.features = np.hstack(blocks)
        self.groups = np.repeat(range(len(blocks)), [block.shape[1] for block in blocks])
        self.tiers = np.array(tiers)[self.groups]

    @cached_property
    def gram(self) -> Floats:
        return self.features.T @ self.features

    def _tune(self, z: Floats, tier: int, start: Ridge | None = None) -> Ridge:
        return Ridge.tune(self.gram, self.features.T @ z, z, self.groups[self.tiers <= tier], start)

    def best_transform(self, y: Floats) -> Transform:
        """The scale on which the response is likeliest under the curves."""
        return max(
            Transform.candidates(y),
            key=lambda t: self._tune(t.learnt(y), CURVE).evidence + t.log_slope(y).sum(),
        )

    def tune(self, z: Floats) -> list[Ridge]:
        curve = self._tune(z, CURVE)
        return [self._tune(z, LINE), curve, self._tune(z, SURFACE, curve)]

    def fit(self, ridges: list[Ridge], z: Floats, train: Ints) -> Trend:
        kept = np.isin(np.arange(len(z)), train)
        dropped = self.features[~kept]
        gram, moments = self.gram - dropped.T @ dropped, self.features.T @ (z * kept)
        return Trend(self.basis, np.column_stack([ridge.solve(gram, moments) for ridge in ridges]))
