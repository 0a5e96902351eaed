"""A linear basis: numbers, indicators, natural splines and a few products."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.mixed import MISSING_CODE
from surefoot.stored import stored

LINE, CURVE, SURFACE = 0, 1, 2  # the tiers of features: each adds to those before it


@stored("linear basis")
@dataclass(frozen=True)
class LinearBasis:
    """Rows arrive standardised, so a missing number counts as 0.

    `indicators` has a column and a code in each row. The spline of column `bent[k]` is the cubed
    distances to `knots[k]`, times `mixings[k]`. The `multiplied` columns are multiplied in pairs,
    after each is held within `largest_factor`. `coefficients` has a column for each tier's fit.
    """

    numbers: list[int]
    indicators: Ints
    bent: list[int]
    knots: list[Floats]
    mixings: list[Floats]
    multiplied: list[int]
    largest_factor: float
    coefficients: Floats

    def blocks(self, rows: Floats) -> list[tuple[int, Floats]]:
        """The tier and the features of each group, in order of tier. The first is the intercept."""
        filled = np.where(np.isnan(rows), 0, rows)
        blocks = [(LINE, np.ones((len(rows), 1)))]
        blocks += [(LINE, filled[:, [j]]) for j in self.numbers]
        for j in np.unique(self.indicators[:, 0]):
            codes = np.where(np.isnan(rows[:, [j]]), MISSING_CODE, rows[:, [j]])
            blocks.append((LINE, codes == self.indicators[self.indicators[:, 0] == j, 1]))
        for j, knots, mixing in zip(self.bent, self.knots, self.mixings, strict=True):
            offsets = np.abs(filled[:, j] - knots[:, None])
            blocks.append((CURVE, (mixing.T @ (offsets * offsets * offsets)).T))
        most = self.largest_factor
        factors = [np.clip(filled[:, [j]], -most, most) for j in self.multiplied]
        return blocks + [(SURFACE, a * b) for a, b in combinations(factors, 2)]

    def __call__(self, rows: Floats) -> Floats:
        features = np.vstack([block.T for _, block in self.blocks(rows)])
        return np.asarray(features.T @ self.coefficients)
