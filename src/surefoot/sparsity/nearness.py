"""Whether a row has a training row close by, in a table that two columns nearly describe.

On a map, a stripe between two sampled eastings is a gap, and a cell next to a sample can touch an
empty ball. Neither is far from help. So evidence that chance could give counts for less there, and
the false alarms go to the loneliest rows.
"""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.space import centres_and_spreads, snap
from surefoot.neighbours import Neighbours
from surefoot.sparsity.reference import Reference
from surefoot.stored import stored

# These were set for random cells of a grid, and checked on the thesis's power study.
NEAR, FAR = 0.5, 0.65  # quantiles of the left-out rows' distances
DISCOUNT, LEAST_DISCOUNT = 4.0, 2.0  # in log p-value, if the two columns are all that matters
MOST_PROBED = 2000


@stored("nearness")
@dataclass
class Nearness:
    """A row's discount falls from `most` at the distance `near` to nothing at `far`."""

    reference: Reference
    columns: Ints
    spreads: Floats
    most: float
    near: float = 0.0
    far: float = 0.0

    @classmethod
    def learn(cls, reference: Reference, columns: Ints, relevance: Floats) -> "Nearness | None":
        rows = reference.rows
        varies = np.fmax.reduce(rows) > np.fmin.reduce(rows)
        if len(columns) < 2 or np.isnan(rows[:, columns]).any(axis=1).mean() > 0.5:
            return None
        most = DISCOUNT * float(relevance[columns].sum() / relevance[varies].sum()) ** 4
        if most < LEAST_DISCOUNT:
            return None
        nearness = cls(reference, columns, centres_and_spreads(rows[:, columns])[1], most)
        some = slice(None, None, -(-len(rows) // MOST_PROBED))
        distances = nearness._distances(rows[some], reference.groups[some])
        if not np.isfinite(distances).any():
            return None
        nearness.near, nearness.far = np.quantile(
            distances[np.isfinite(distances)], [NEAR, FAR]
        ).tolist()
        return nearness

    def __post_init__(self) -> None:
        self.origin = np.fmin.reduce(self.reference.rows[:, self.columns])
        points = self._points(self.reference.rows)
        complete = ~np.isnan(points).any(axis=1)
        self.neighbours = Neighbours(points[complete], self.reference.groups[complete])

    def _points(self, rows: Floats) -> Floats:
        return snap((rows[:, self.columns] - self.origin) / self.spreads)

    def _distances(self, rows: Floats, skip: Ints) -> Floats:
        points = self._points(rows)
        distances = self.neighbours.query(np.nan_to_num(points), 1, skip)[0][:, 0]
        return np.where(np.isnan(points).any(axis=1), np.inf, distances)

    def discounts(self, rows: Floats, skip: Ints) -> Floats:
        distances = self._distances(rows, skip)
        return np.asarray(
            np.interp(distances, [self.near, self.far + 1e-6], [self.most, 0]).round(5)
        )
