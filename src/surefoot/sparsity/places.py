"""A row on a map: the distance to the nearest sample."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.location import Location
from surefoot.lazy import lazy
from surefoot.neighbours import Neighbours
from surefoot.sparsity.reference import Reference
from surefoot.stored import stored


@stored("places")
@dataclass
class Places:
    reference: Reference
    location: Location

    @classmethod
    def find(cls, reference: Reference) -> list["Places"]:
        location, rows = reference.location, reference.rows
        if location is None or np.isnan(rows[:, location.columns]).any(axis=1).all():
            return []
        return [cls(reference, location)]

    def __post_init__(self) -> None:
        points = self.location.points(self.reference.rows)
        known = ~np.isnan(points[:, 0])
        self.neighbours = Neighbours(points[known], self.reference.groups[known])

    @property
    def columns(self) -> Ints:
        return np.array(self.location.columns)

    @lazy
    def spacing(self) -> float:
        """The usual distance from a sampled place to the next."""
        points = np.unique(self.neighbours.points, axis=0)
        found = Neighbours(points).query(points, 2)[0][:, 1]
        return float(np.median(found)) if len(points) > 1 else 1.0

    def distances(self, rows: Floats, skip: Ints) -> Floats:
        """0 for a row without a place, or with no other to be held against."""
        points = self.location.points(rows)
        found = self.neighbours.query(np.nan_to_num(points), 1, skip)[0][:, 0]
        return np.where(np.isfinite(found + points[:, 0]), found, 0)

    def statistic(self, rows: Floats, skip: Ints) -> Floats:
        return np.log(self.distances(rows, skip) + 1e-6)
