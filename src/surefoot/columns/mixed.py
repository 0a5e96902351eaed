"""Encoded rows as numbers in units of bandwidth, and codes of categories."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.space import centres_and_spreads
from surefoot.stored import stored

MISSING_CODE = -2
FARTHEST = 1e30  # so that the fourth power of an offset is finite


@stored("mixed axes")
@dataclass
class Mixed:
    """A missing number sits at the mean, and one standard deviation along an axis of its own.

    A missing value in a category is a category. `sources` names the column behind each numeric
    axis; constant columns have none.
    """

    centres: Floats
    spreads: Floats
    sources: Ints
    n_values: int  # the axes after these stand for missing values
    categorical: Ints

    @classmethod
    def learn(cls, rows: Floats, n_categories: Ints) -> "Mixed":
        centres, spreads = centres_and_spreads(rows)
        varying = np.flatnonzero((n_categories == 0) & (spreads > 0))
        incomplete = np.flatnonzero((n_categories == 0) & np.isnan(rows).any(axis=0))
        spreads = np.where(spreads > 0, spreads, 1.0)
        sources = np.append(varying, incomplete)
        return cls(centres, spreads, sources, len(varying), np.flatnonzero(n_categories))

    def numbers(self, rows: Floats, widths: Floats) -> Floats:
        """`(n, d)`, for `widths`, `(p,)`, in standard deviations. There is always an axis."""
        if not len(self.sources):
            return np.zeros((len(rows), 1))
        j = self.sources
        numbers = (rows[:, j] - self.centres[j]) / self.spreads[j]
        missing = np.isnan(numbers)
        numbers[missing] = 0
        numbers[:, self.n_values :] = missing[:, self.n_values :]
        return np.asarray(np.clip(numbers / widths[j], -FARTHEST, FARTHEST))

    def codes(self, rows: Floats) -> Floats:
        """`(n, c)`."""
        return np.nan_to_num(rows[:, self.categorical], nan=MISSING_CODE)
