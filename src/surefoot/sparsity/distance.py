"""All columns at once: the mean distance to the nearest training rows."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.asinh import AsinhScale
from surefoot.columns.space import Space, snap
from surefoot.neighbours import Neighbours
from surefoot.sparsity.reference import Reference
from surefoot.stored import stored


@stored("distance")
@dataclass
class Distance:
    """Without `asinh` and `stretch` this is the statistic of Faires (2021)."""

    reference: Reference
    k: int
    asinh: AsinhScale | None
    space: Space
    stretch: Floats | None  # for each axis

    @classmethod
    def learn(
        cls, reference: Reference, k: int, scale: bool, relevance: Floats | None
    ) -> "Distance":
        """Without `relevance`, it is the thesis's statistic."""
        rows, n_categories, stretch = reference.rows, reference.n_categories, None
        asinh = AsinhScale.learn(rows, n_categories) if scale and relevance is not None else None
        space = Space.learn(rows if asinh is None else asinh(rows), n_categories, scale)
        if relevance is not None:
            stretch = snap(np.sqrt(relevance / relevance.max()))[space.sources]
        return cls(reference, k, asinh, space, stretch)

    def __post_init__(self) -> None:
        self.neighbours = Neighbours(self.points(self.reference.rows), self.reference.groups)

    def points(self, rows: Floats) -> Floats:
        points = self.space.points(rows if self.asinh is None else self.asinh(rows))
        return points if self.stretch is None else points * self.stretch

    def nearest(self, rows: Floats, k: int) -> Ints:
        """The positions `(n, k)` of the most similar training rows."""
        return self.neighbours.query(self.points(rows), min(k, len(self.neighbours)))[1]

    def by_column(self, row: Floats, other: Floats) -> Floats:
        """Each column's share `(p,)` of the squared distance between two rows."""
        offsets = np.clip(np.subtract(*self.points(np.array([row, other]))), -1e99, 1e99)
        squares = np.bincount(self.space.sources, offsets**2, len(row))
        return np.asarray((squares / max(squares.sum(), 1e-300)).round(9))

    def statistic(self, rows: Floats, skip: Ints) -> Floats:
        distances = self.neighbours.query(self.points(rows), self.k, skip)[0]
        means = distances.mean(axis=1, where=np.isfinite(distances))
        # The logarithm evens out a long tail; the thesis's own statistic stands alone.
        return np.asarray(means if self.stretch is None else np.log(means + 1e-12))
