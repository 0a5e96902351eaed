"""A few numeric columns at once: the largest empty ball that a row touches."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.axes import Tamer
from surefoot.columns.space import centres_and_spreads, snap
from surefoot.engine.empty_space import empty_balls
from surefoot.neighbours import Neighbours
from surefoot.sparsity.owners import row_codes, sole_owners

N_NEIGHBOURS, N_DIRECTIONS, MOST_AXES = 60, 32, 8
DEPTH_WEIGHT = 0.25


def _directions(d: int) -> Floats:
    if d == 2:
        angles = np.arange(N_DIRECTIONS) * 2 * np.pi / N_DIRECTIONS
        return np.array([np.cos(angles), np.sin(angles)], np.float32)
    half = np.random.RandomState(0).normal(size=(d, N_DIRECTIONS // 2))
    half /= np.linalg.norm(half, axis=0)
    return np.hstack([half, -half]).astype(np.float32)


def _leading_axes(points: Floats) -> Floats:
    """The three directions of most spread, each with its largest entry positive."""
    axes = np.linalg.eigh(points.T @ points)[1][:, :-4:-1]
    return np.asarray(axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(3)]))


@dataclass
class Balls:
    """The ball's radius over the distance to the 60th neighbour, which cancels the density.

    A row just inside a hole has its neighbours all on one side, and so touches a large ball. The
    ball is kept inside the data's bounding box, or ordinary rows at the edge would use up the
    false alarms.
    """

    columns: Ints
    tamer: Tamer | None
    centres: Floats
    projection: Floats
    neighbours: Neighbours
    edges: Floats  # (2, 2, d): the least and the greatest; then the same without its owner
    edge_owners: Ints  # (2, d)

    @classmethod
    def learn(cls, rows: Floats, columns: Ints, groups: Ints, scale: bool) -> "Balls | None":
        """None if too few rows have all of `columns`."""
        complete = ~np.isnan(rows[:, columns]).any(axis=1)
        cells = rows[:, columns][complete]
        groups = groups[complete]
        codes = row_codes(cells)
        if codes.max(initial=0) < 10:
            return None
        tamer = Tamer.learn(cells, np.zeros(len(columns), np.int64)) if scale else None
        cells = cells if tamer is None else tamer(cells)
        centres, spreads = centres_and_spreads(cells)
        projection = np.diag(1 / np.where((spreads > 0) & scale, spreads, 1))
        if len(columns) > MOST_AXES:
            projection = projection @ _leading_axes((cells - centres) @ projection)
        points = (cells[np.unique(codes, return_index=True)[1]] - centres) @ projection
        if scale:
            snap(points)
        owners = sole_owners(codes, groups, len(points))

        d = points.shape[1]
        edges, edge_owners = np.empty((2, 2, d)), np.empty((2, d), np.int64)
        for side, c in np.ndindex(2, d):
            sign = 2 * side - 1
            outward = sign * points[:, c]
            edge_owners[side, c] = owners[outward.argmax()]
            others = outward[owners != edge_owners[side, c]]
            edges[:, side, c] = sign * outward.max(), sign * others.max(initial=outward.min())
        neighbours = Neighbours(points, owners)
        return cls(columns, tamer, centres, projection, neighbours, edges, edge_owners)

    def points(self, rows: Floats) -> Floats:
        cells = rows[:, self.columns]
        if self.tamer is None:
            return np.asarray((cells - self.centres) @ self.projection)
        return snap((self.tamer(cells) - self.centres) @ self.projection)

    def statistic(self, rows: Floats, skip: Ints) -> Floats:
        """Between 0 and 1; 0 for a row with a gap in these columns."""
        points, statistic = self.points(rows), np.zeros(len(rows))
        complete = ~np.isnan(points).any(axis=1)
        points, skip = points[complete], skip[complete]
        distances, found = self.neighbours.query(points, N_NEIGHBOURS, skip)
        own_edge = (self.edge_owners == skip[:, None, None]) & (skip >= 0)[:, None, None]
        room = (np.where(own_edge, self.edges[1], self.edges[0]) - points[:, None]) * [[-1], [1]]
        d = points.shape[1]
        radii = empty_balls(
            self.neighbours.points,
            points,
            distances,
            found,
            np.ascontiguousarray(room),
            _directions(d),
            min(d - 1, 5),
        )
        # At the rim of a hole the ball is large on both sides. The nearest row tells them apart.
        depth = distances[:, 0] / distances[:, -1]
        size = radii ** (1 - DEPTH_WEIGHT) * depth**DEPTH_WEIGHT
        statistic[complete] = 1 - 1 / (1 + size)
        return statistic
