"""All columns at once: the mean distance to the nearest training rows."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.asinh import AsinhScale
from surefoot.columns.space import Space, snap
from surefoot.columns.training import blanked
from surefoot.lazy import lazy
from surefoot.neighbours import Neighbours
from surefoot.sparsity.reference import Reference
from surefoot.stored import stored

MOST_CELLS, FEWEST_ROWS = 4_000_000, 10_000
N_NEAREST = 3


@stored("distance")
@dataclass
class Distance:
    """Without `asinh` and `stretch` this is the statistic of Faires (2021), over all the rows.

    Otherwise the `reference` of a large table is a sample.
    """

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
        reference = reference if relevance is None else reference.sample
        rows, n_categories = blanked(reference.rows, [*reference.located]), reference.n_categories
        asinh = AsinhScale.learn(rows, n_categories) if scale and relevance is not None else None
        space = Space.learn(rows if asinh is None else asinh(rows), n_categories, scale)
        distance = cls(reference, k, asinh, space, None)
        if relevance is not None:
            distance.stretch = snap(np.sqrt(relevance / relevance.max()))[distance.sources]
            distance.reference = reference.thinned(distance.most_rows)
        return distance

    @property
    def sources(self) -> Ints:
        """The table's column behind each axis. Those of a location come last."""
        location, located = self.reference.location, self.reference.located
        more = located + located[:1] * bool(location and location.curved)
        return np.append(self.space.sources, more).astype(np.int64)

    @property
    def most_rows(self) -> int:
        """How many rows may be held as points. Categories have many more axes than columns."""
        return max(MOST_CELLS // len(self.sources), FEWEST_ROWS)

    @lazy
    def neighbours(self) -> Neighbours:
        return Neighbours(self.points(self.reference.rows), self.reference.groups)

    def points(self, rows: Floats) -> Floats:
        location, others = self.reference.location, blanked(rows, [*self.reference.located])
        points = self.space.points(others if self.asinh is None else self.asinh(others))
        if location is not None:
            points = np.hstack([points, np.nan_to_num(location.points(rows))])
        return points if self.stretch is None else points * self.stretch

    def nearest(self, rows: Floats, k: int) -> Ints:
        """The positions `(n, k)` of the most similar training rows."""
        return self.neighbours.query(self.points(rows), min(k, len(self.neighbours)))[1]

    def by_column(self, row: Floats, other: Floats) -> Floats:
        """Each column's share `(p,)` of the squared distance between two rows."""
        offsets = np.clip(np.subtract(*self.points(np.array([row, other]))), -1e99, 1e99)
        squares = np.bincount(self.sources, offsets**2, len(row))
        return np.asarray((squares / max(squares.sum(), 1e-300)).round(9))

    def mean_distances(self, rows: Floats, skip: Ints | None) -> Floats:
        distances = self.neighbours.query(self.points(rows), self.k, skip)[0]
        return np.asarray(distances.mean(axis=1, where=np.isfinite(distances)))

    def statistic(self, rows: Floats, skip: Ints) -> Floats:
        means = self.mean_distances(rows, skip)
        # The logarithm evens out a long tail; the thesis's own statistic stands alone.
        return np.asarray(means if self.stretch is None else np.log(means + 1e-12))
