"""A part of the blend, and what it is given to learn from.

A new part is one file with a function from a `Task` to a `Part`, named in `blending.PARTS`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.transform import Transform
from surefoot.engine.ensembles import Recipe, grow_ensemble
from surefoot.engine.ranks import Ranks, rank_columns
from surefoot.engine.trees import Trees
from surefoot.folds.places import crowd_sizes, loneliest_first
from surefoot.lazy import lazy
from surefoot.learners.factor_levels import FactorLevels
from surefoot.primitives.expansion import KernelExpansion
from surefoot.relevance import most_relevant, relevance
from surefoot.series.panel import Panel
from surefoot.stored import stored

Settings = TypeVar("Settings")


class Base(NamedTuple):
    """What parts build on. The three smooth `fits` include the `offsets`.

    `features` are more columns for trees, which describe the offsets. `in_time` is the part of
    the offsets that moves. `rows` are as they were encoded, if there is a time.
    """

    fits: Floats
    offsets: Floats
    features: Floats
    in_time: Floats
    rows: Floats

    @classmethod
    def nothing(cls, n: int) -> "Base":
        return cls(np.zeros((n, 3)), np.zeros(n), np.zeros((n, 0)), np.zeros(n), np.zeros((n, 0)))

    def take(self, places: Ints) -> "Base":
        return Base(*(values[places] for values in self))


@stored("part")
@dataclass(frozen=True)
class Part:
    """A function of some `columns`, added to the smooth fit `base`, or with None to the offsets.

    It follows a trend by itself for `reach` standard deviations beyond the training range. A part
    with `levels` knows how unsure it is, and takes over between them.
    """

    function: Trees | KernelExpansion
    columns: Ints
    base: int | None
    reach: float = 0.0
    levels: FactorLevels | None = None

    def __call__(self, rows: Floats, base: Base) -> Floats:
        """For rows in `Coordinates`, with rare categories pooled."""
        start = base.offsets if self.base is None else base.fits[:, self.base]
        if isinstance(self.function, Trees):
            return start + self.function.total(np.hstack([rows[:, self.columns], base.features]))
        return start + self.function(rows)

    def variances(self, rows: Floats) -> Floats:
        """Each row's variance over that of the noise."""
        assert isinstance(self.function, KernelExpansion) and self.levels is not None
        noise = self.function.covariance.noise
        variances = np.maximum(self.function.variances(rows), noise)
        return np.asarray((variances + self.levels.variances(rows)) / noise)


@dataclass
class Task:
    """Rows in `coordinates`, with their transformed target `z`.

    They are at `places` among the `n_table` rows of the whole table, and those at `held` will be
    predicted. `shown` marks the columns that the offsets do not already speak for.
    """

    rows: Floats
    z: Floats
    weights: Floats
    groups: Ints
    base: Base
    places: Ints
    coordinates: Coordinates
    relevance: Floats
    shown: Bools
    time: int | None
    n_table: int
    held: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    transform: Transform | None = None  # that gave `z`
    panel: Panel | None = None
    least: int = 1  # rows in a leaf, or behind a point
    shared: Callable[[Callable[["Task"], Any]], Any] | None = None
    # What parts note down on the folds, for their final fit.
    notes: dict[Any, list[Any]] = field(default_factory=dict)

    @classmethod
    def plain(cls, rows: Floats, z: Floats, groups: Ints, coordinates: Coordinates) -> "Task":
        """The whole table, with nothing to build on."""
        n, p = rows.shape
        return cls(
            rows=rows,
            z=z,
            weights=np.ones(n),
            groups=groups,
            base=Base.nothing(n),
            places=np.arange(n),
            coordinates=coordinates,
            relevance=relevance(rows, coordinates.n_categories, z, None, coordinates.located),
            shown=np.ones(p, np.bool_),
            time=None,
            n_table=n,
        )

    @property
    def final(self) -> bool:
        """Whether this is the fit to all the rows, which is worth more work than a fold's."""
        return len(self.rows) == self.n_table

    def tuned(self, tune: Callable[["Task"], Settings]) -> Settings:
        """`tune` on the whole table, once for all folds; on these rows if that would flatter."""
        found: Settings = tune(self) if self.shared is None else self.shared(tune)
        return found

    @lazy
    def crowds(self) -> Ints | None:
        """On a map, how many rows lie about each."""
        located = self.coordinates.located
        return crowd_sizes(self.rows[:, located]) if located.any() else None

    def sample(self, most: int) -> "Task":
        if len(self.rows) <= most:
            return self
        order: Ints = np.random.default_rng(0).permutation(len(self.rows))
        if self.crowds is not None:
            order = loneliest_first(order, self.crowds)
        return self.take(np.sort(order[:most]))

    def take(self, some: Ints) -> "Task":
        return replace(
            self,
            rows=self.rows[some],
            z=self.z[some],
            weights=self.weights[some],
            groups=self.groups[some],
            base=self.base.take(some),
            places=self.places[some],
        )

    @lazy
    def for_trees(self) -> tuple[Ints, Floats, Ints]:
        """What trees see: which columns, the cells, and each column's number of categories."""
        columns = most_relevant(self.relevance)
        columns = columns[(columns != self.time) | (len(columns) == 1)]
        more = np.zeros(self.base.features.shape[1], np.int64)
        seen = self.coordinates.pooled(self.rows)
        if len(columns) < seen.shape[1] or len(more):  # A large table is not copied without need.
            seen = np.hstack([seen[:, columns], self.base.features])
        return columns, seen, np.append(self.coordinates.n_levels[columns], more)

    @lazy
    def _ranks(self) -> Ranks:
        return rank_columns(*self.for_trees[1:])

    def tree_columns(self, share: float) -> int:
        """A share of the number of columns that trees see."""
        return max(1, round(share * len(self.for_trees[2])))

    @property
    def doublings(self) -> int:
        """How often the table doubles 1,000 rows. A larger one can afford a closer fit."""
        return max(int(np.log2(len(self.rows) / 1000)), 0)

    def left_by(self, base: int | None) -> Floats:
        """Rounded, as the last digits of a matrix product depend on the machine's threads."""
        return (self.z - (self.base.offsets if base is None else self.base.fits[:, base])).round(6)

    def grow(self, recipe: Recipe, base: int | None, seed: int) -> Part:
        columns, seen, _ = self.for_trees
        recipe = replace(recipe, min_leaf=max(recipe.min_leaf, self.least))
        trees = grow_ensemble(seen, self._ranks, self.left_by(base), self.weights, recipe, seed)
        return Part(trees, columns, base)
