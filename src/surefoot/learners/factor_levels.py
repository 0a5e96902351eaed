"""Number columns that take a few levels, as in a designed experiment.

No left-out row lies between two levels, so none can show which part predicts well there, or how
large the errors are.
"""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.stored import stored

MOST_DESIGN_LEVELS, MOSTLY = 7, 0.6
# Two levels show a slope and no bend. Bends tend to be about this share of the column's effect.
BEND = 0.35


def _levels(rows: Floats, n_categories: Ints) -> dict[int, Floats]:
    """Of each column that has only a few. A design with some runs added keeps its levels."""
    only, mostly, n_varying = dict[int, Floats](), dict[int, Floats](), 0
    for j in np.flatnonzero(n_categories == 0).tolist():
        values, counts = np.unique(rows[~np.isnan(rows[:, j]), j], return_counts=True)
        common = counts >= max(2, counts.sum() / (2 * MOST_DESIGN_LEVELS))
        n_varying += len(values) > 1
        if 2 <= len(values) <= min(MOST_DESIGN_LEVELS, counts.sum() // 2):
            only[j] = mostly[j] = values
        elif common.sum() >= 2 and counts[common].sum() > MOSTLY * counts.sum():
            mostly[j] = values[common]
    return mostly if len(mostly) == n_varying else only


def has_levels(rows: Floats, n_categories: Ints) -> bool:
    return bool(_levels(rows, n_categories))


@stored("factor levels")
@dataclass
class FactorLevels:
    """`bends` is the variance midway between a column's levels that no row can have shown."""

    columns: list[int]
    values: list[Floats]
    bends: Floats
    quickness: float = 4.0

    @classmethod
    def learn(cls, rows: Floats, n_categories: Ints, z: Floats) -> "FactorLevels":
        found, squares = _levels(rows, n_categories), list[float]()
        for j, values in found.items():
            squares.append(np.ptp([z[rows[:, j] == value].mean() for value in values]) ** 2)
        # A column without a slope may have its peak in the middle, so it borrows from the others.
        pooled = (np.array(squares) + sum(squares) / max(len(squares), 1)) / 2
        has_two = [len(np.unique(rows[~np.isnan(rows[:, j]), j])) == 2 for j in found]
        return cls([*found], [*found.values()], BEND**2 * pooled * has_two)

    def _depths(self, rows: Floats) -> Floats:
        """For each column, 0 on a level and 1 midway between two."""
        depths = np.zeros((len(rows), len(self.columns)))
        for k, (j, values) in enumerate(zip(self.columns, self.values, strict=True)):
            fractions = np.nan_to_num(np.interp(rows[:, j], values, range(len(values)))) % 1
            depths[:, k] = 4 * fractions * (1 - fractions)
        return depths

    def between(self, rows: Floats) -> Floats:
        """From 0 on the levels to 1 well away from them."""
        return np.asarray(np.minimum(self.quickness * self._depths(rows).sum(axis=1), 1))

    def deviations(self, rows: Floats) -> Floats:
        """The standard deviation of each column's unseen bend."""
        return np.asarray(self._depths(rows) * np.sqrt(self.bends))

    def variances(self, rows: Floats) -> Floats:
        return np.asarray((self.deviations(rows) ** 2).sum(axis=1))
