"""A few numeric columns at once: the largest empty ball that a row touches."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.asinh import AsinhScale
from surefoot.columns.space import centres_and_spreads, snap
from surefoot.engine.empty_space import MOST_AXES, N_DIRECTIONS, empty_balls
from surefoot.folds.copies import row_codes
from surefoot.folds.groups import sole_groups
from surefoot.neighbours import Neighbours
from surefoot.sparsity.reference import Reference
from surefoot.stored import stored

N_NEIGHBOURS = 60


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


def _distinct(reference: Reference, columns: Ints) -> tuple[Floats, Ints]:
    """One row for each point in these columns, and the sole group that has it."""
    complete = np.flatnonzero(~np.isnan(reference.rows[:, columns]).any(axis=1))
    codes = row_codes(reference.rows[:, columns][complete])
    firsts = complete[np.unique(codes, return_index=True)[1]]
    return reference.rows[firsts], sole_groups(codes, reference.groups[complete], len(firsts))


@stored("balls")
@dataclass
class Balls:
    """The ball's radius over the distance to the 60th neighbour, which cancels the density.

    A row just inside a hole has its neighbours all on one side, and so touches a large ball. The
    ball is kept inside the data's bounding box, or ordinary rows at the edge would use up the
    false alarms.
    """

    reference: Reference
    columns: Ints
    asinh: AsinhScale | None
    centres: Floats
    projection: Floats
    n_neighbours: int
    directions: Floats
    depth_weight: float = 0.25
    by_chance: tuple[float, float] = (0.22, 0.26)  # what a row close to another gets in a plane

    @classmethod
    def learn(cls, reference: Reference, columns: Ints, scale: bool) -> "Balls | None":
        """None if too few rows have all of `columns`."""
        rows, groups = _distinct(reference, columns)
        # A row that is left out, with its group, must find as many neighbours as a new one does.
        n_others = len(rows) - np.bincount(groups[groups >= 0]).max(initial=1)
        if n_others < 10:
            return None
        cells = rows[:, columns]
        asinh = AsinhScale.learn(cells, np.zeros(len(columns), np.int64)) if scale else None
        cells = cells if asinh is None else asinh(cells)
        centres, spreads = centres_and_spreads(cells)
        projection = np.diag(1 / np.where((spreads > 0) & scale, spreads, 1))
        if len(columns) > MOST_AXES:
            projection = projection @ _leading_axes((cells - centres) @ projection)
        k, directions = min(N_NEIGHBOURS, int(n_others) * 3 // 4), _directions(projection.shape[1])
        return cls(reference, columns, asinh, centres, projection, k, directions)

    def __post_init__(self) -> None:
        rows, groups = _distinct(self.reference, self.columns)
        points = self.points(rows)
        self.neighbours, d = Neighbours(points, groups), points.shape[1]
        # The least and the greatest on each axis; then the same without the group that has it.
        self.edges, self.edge_groups = np.empty((2, 2, d)), np.empty((2, d), np.int64)
        for side, c in np.ndindex(2, d):
            sign = 2 * side - 1
            outward = sign * points[:, c]
            self.edge_groups[side, c] = groups[outward.argmax()]
            others = outward[groups != self.edge_groups[side, c]]
            self.edges[:, side, c] = sign * outward.max(), sign * others.max(initial=outward.min())

    def points(self, rows: Floats) -> Floats:
        cells = rows[:, self.columns]
        if self.asinh is None:
            return np.asarray((cells - self.centres) @ self.projection)
        return snap((self.asinh(cells) - self.centres) @ self.projection)

    def statistic(self, rows: Floats, skip: Ints) -> Floats:
        """Between 0 and 1; 0 for a row with a missing value in these columns."""
        points, statistic = self.points(rows), np.zeros(len(rows))
        complete = ~np.isnan(points).any(axis=1)
        points, skip = points[complete], skip[complete]
        distances, found = self.neighbours.query(points, self.n_neighbours, skip)
        own_edge = (self.edge_groups == skip[:, None, None]) & (skip >= 0)[:, None, None]
        room = (np.where(own_edge, self.edges[1], self.edges[0]) - points[:, None]) * [[-1], [1]]
        d = points.shape[1]
        radii = empty_balls(
            self.neighbours.points,
            points,
            distances,
            found,
            np.ascontiguousarray(room),
            self.directions,
            min(d - 1, 5),
        )
        # At the rim of a hole the ball is large on both sides. The nearest row tells them apart.
        depth = distances[:, 0] / distances[:, -1]
        size = radii ** (1 - self.depth_weight) * depth**self.depth_weight
        statistic[complete] = 1 - 1 / (1 + size)
        return statistic

    def could_be_chance(self, statistics: Floats) -> Floats:
        """1 for a ball that rows scattered on a plane would leave anyway, down to 0."""
        return np.asarray(np.interp(statistics, self.by_chance, [1, 0]) * (len(self.columns) == 2))
