"""All columns at once: the mean distance to the nearest training rows."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.axes import Tamer
from surefoot.columns.space import Space, snap
from surefoot.neighbours import Neighbours


@dataclass
class Distance:
    """Without `tamer` and `stretch` this is the statistic of Faires (2021)."""

    k: int
    tamer: Tamer | None
    space: Space
    stretch: Floats | None  # for each axis
    neighbours: Neighbours

    @classmethod
    def learn(
        cls,
        rows: Floats,
        n_categories: Ints,
        groups: Ints,
        k: int,
        scale: bool,
        tamer: Tamer | None = None,
        relevance: Floats | None = None,
    ) -> "Distance":
        tamed = rows if tamer is None else tamer(rows)
        space = Space.learn(tamed, n_categories, scale)
        points, stretch = space.points(tamed), None
        if relevance is not None:
            stretch = snap(np.sqrt(relevance / relevance.max()))[space.sources]
            points *= stretch
        return cls(k, tamer, space, stretch, Neighbours(points, groups))

    def points(self, rows: Floats) -> Floats:
        points = self.space.points(rows if self.tamer is None else self.tamer(rows))
        return points if self.stretch is None else points * self.stretch

    def nearest(self, rows: Floats, k: int) -> Ints:
        """The positions `(n, k)` of the most similar training rows."""
        return self.neighbours.query(self.points(rows), min(k, len(self.neighbours)))[1]

    def by_column(self, rows: Floats, nearest: Ints) -> Floats:
        """Each column's share `(n, p)` of the squared distance to the rows in `nearest`."""
        offsets = np.clip(self.points(rows)[:, None] - self.neighbours.points[nearest], -1e99, 1e99)
        squares = np.zeros(rows.shape)
        np.add.at(squares.T, self.space.sources, (offsets**2).sum(axis=1).T)
        return np.asarray(squares / np.maximum(squares.sum(axis=1, keepdims=True), 1e-300))

    def statistic(self, rows: Floats, skip: Ints) -> Floats:
        distances = self.neighbours.query(self.points(rows), self.k, skip)[0]
        means = distances.mean(axis=1, where=np.isfinite(distances))
        # The logarithm evens out a long tail; the thesis's own statistic stands alone.
        return np.asarray(means if self.stretch is None else np.log(means + 1e-12))
