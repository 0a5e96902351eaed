"""A few numeric columns at once: how many rows are missing from an empty ball round the row.

A smoothed copy of the data says how many rows a ball should hold. It tells a hole in the midst of
the data from the empty space beside it, which for related columns is most of their box.
"""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.space import snap
from surefoot.engine.empty_space import deepest_voids
from surefoot.folds.groups import SHARED
from surefoot.neighbours import Neighbours, content_order
from surefoot.sparsity.balls import Balls
from surefoot.stored import stored

# The smoothing is in standard deviations, and was tuned on the carved main and other tables.
SMOOTHING, N_PROBES, N_COUNTED, LEAST_MISSING = 0.55, 1500, 24, 1.0


@stored("voids")
@dataclass
class Voids:
    """Balls round `centres` that reach to the nearest of the rows in `view`.

    `radii` and `missing` have a second column for when `groups`, which has that row, is left out.
    Each centre is a smoothed row of one of the `sources`, and leaves with that group.
    """

    view: Balls
    centres: Floats
    sources: Ints
    groups: Ints
    radii: Floats
    missing: Floats
    least: float = LEAST_MISSING
    by_chance: tuple[float, float] = (4.0, 8.0)  # what a row close to another gets anyway

    @classmethod
    def learn(cls, view: Balls) -> "Voids":
        index, rng = view.neighbours, np.random.default_rng(0)
        (n, d), points = index.points.shape, index.points
        variances, axes = np.linalg.eigh(np.cov(points.T))
        root = (axes * np.sqrt(np.maximum(variances, 1e-4))) @ axes.T
        assert index.groups is not None
        drawn, middle = np.resize(content_order(points, np.zeros(n)), N_PROBES), points.mean(axis=0)
        centres = middle + np.sqrt(1 - SMOOTHING**2) * (points[drawn] - middle)
        centres = snap(centres + SMOOTHING * rng.normal(size=(N_PROBES, d)) @ root.round(6))
        reaches, around = Neighbours(centres).query(centres, N_COUNTED, np.arange(N_PROBES))
        first, nearest = index.query(centres, 1)
        sources, groups = index.groups[drawn], index.groups[nearest[:, 0]]
        radii = np.hstack([first, index.query(centres, 1, groups)[0]])
        missing = n * N_COUNTED / N_PROBES * (radii / reaches[:, -1:]) ** d
        others = (sources[around] != groups[:, None]) | (groups[:, None] < 0)
        missing[:, 1] *= np.maximum(others.mean(axis=1), 1e-9)
        low, high = view.edges[0]
        kept = (missing.max(axis=1) > LEAST_MISSING) & np.isfinite(missing[:, 1])
        kept &= ((low < centres) & (centres < high)).all(axis=1)
        return cls(view, centres[kept], sources[kept], groups[kept], radii[kept], missing[kept])

    @property
    def columns(self) -> Ints:
        return self.view.columns

    def statistic(self, rows: Floats, skip: Ints) -> Floats:
        """The log of the most that a ball misses, less the nearer the row is to its rim."""
        points = np.clip(np.nan_to_num(self.view.points(rows), nan=1e9), -1e9, 1e9)
        balls = np.hstack([self.centres, 1 / np.maximum(self.radii, 1e-9), self.missing])
        owners = np.column_stack([self.sources, self.groups])
        found = deepest_voids(
            points.T.astype(np.float32, order="C"), skip.astype(np.int32), balls.astype(np.float32),
            np.where(owners < 0, SHARED, owners).astype(np.int32), float(self.least),
        )  # fmt: skip
        return np.log(found.astype(np.float64) / self.least)

    def could_be_chance(self, statistics: Floats) -> Floats:
        return np.asarray(np.interp(self.least * np.exp(statistics), self.by_chance, [1, 0]))
