"""A scale for numbers on which a long tail or one wild value does not flatten the rest."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.stored import stored


def quantiles_of_known(rows: Floats, levels: list[float]) -> Floats:
    """Quantiles `(q, p)` of each column; 0 for a column that has only missing values."""
    ordered = np.sort(rows.T, axis=1)
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1) - 1, 0)
    places = np.rint(np.outer(levels, last)).astype(np.int64)
    return np.nan_to_num(ordered[np.arange(rows.shape[1]), places])


@stored("asinh scale")
@dataclass
class AsinhScale:
    """`asinh((x - median) / spread)`: straight in the bulk of a column, a logarithm far out."""

    medians: Floats
    spreads: Floats
    is_number: Ints

    @classmethod
    def learn(cls, rows: Floats, n_categories: Ints) -> "AsinhScale":
        least, low, medians, high, most = quantiles_of_known(rows, [0, 0.05, 0.5, 0.95, 1])
        spreads = np.where(high > low, high - low, most - least)
        return cls(medians, np.where(spreads > 0, spreads, 1.0), np.flatnonzero(n_categories == 0))

    def __call__(self, rows: Floats) -> Floats:
        scaled, others = rows - self.medians, np.delete(np.arange(rows.shape[1]), self.is_number)
        scaled /= self.spreads
        np.arcsinh(scaled, out=scaled)
        scaled[:, others] = rows[:, others]
        return scaled

    def undo(self, scaled: Floats) -> Floats:
        """Numbers back in their own units."""
        return np.asarray(np.sinh(scaled) * self.spreads + self.medians)
