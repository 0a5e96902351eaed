"""What a part of the blend is given to learn from, and the trees that most parts end up as.

A new part is one file with a function from a `Task` to a stored `Part`, named in `blending.PARTS`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.training import blanked
from surefoot.engine.ensembles import Recipe, grow_ensemble
from surefoot.engine.ranks import Ranks, few_categories, rank_columns
from surefoot.engine.trees import Trees
from surefoot.folds.places import crowd_sizes, loneliest_first
from surefoot.lazy import lazy
from surefoot.relevance import most_relevant, relevance
from surefoot.stored import stored

Settings = TypeVar("Settings")


class Base(NamedTuple):
    """What parts build on. The three smooth `fits` include the `offsets`.

    `features` are more columns for trees, which describe the offsets.
    """

    fits: Floats
    offsets: Floats
    features: Floats

    @classmethod
    def nothing(cls, n: int) -> "Base":
        return cls(np.zeros((n, 3)), np.zeros(n), np.zeros((n, 0)))

    def take(self, places: Ints) -> "Base":
        return Base(*(values[places] for values in self))


@runtime_checkable
class Part(Protocol):
    @property
    def reach(self) -> float:
        """How many standard deviations beyond the training range it follows a trend by itself."""

    def __call__(self, rows: Floats, base: Base) -> Floats:
        """The prediction for rows in `Coordinates`."""


@runtime_checkable
class Interpolator(Part, Protocol):
    """A part that knows how unsure it is."""

    def variances(self, rows: Floats) -> Floats:
        """Each row's variance over that of the noise."""

    def takes_over(self, rows: Floats) -> Floats:
        """How far it replaces the blend, whose weights cannot speak for such rows: 0 to 1."""


@stored("tree part")
@dataclass
class TreePart:
    """Trees on what one of the smooth fits leaves, or with no `base` what the offsets do."""

    columns: Ints
    trees: Trees
    base: int | None

    reach = 0.0

    def __call__(self, rows: Floats, base: Base) -> Floats:
        total = self.trees.total(np.hstack([rows[:, self.columns], base.features]))
        return total + (base.offsets if self.base is None else base.fits[:, self.base])


@stored("source")
@dataclass(frozen=True)
class Source:
    """Some rows of the whole encoded table, which a model file holds once for all who need it."""

    table: Floats
    positions: Ints
    coordinates: Coordinates

    def take(self, places: Ints) -> "Source":
        return replace(self, positions=self.positions[places])

    def rows(self) -> Floats:
        return self.coordinates(self.table[self.positions])


@dataclass
class Task:
    """Rows in `Coordinates`, with their transformed target `z`.

    `shown` marks the columns that the offsets do not already speak for.
    """

    rows: Floats
    source: Source
    z: Floats
    weights: Floats
    groups: Ints
    base: Base
    n_categories: Ints
    relevance: Floats
    shown: Bools
    time: int | None
    n_table: int  # the rows of the whole table
    held: Ints  # the places in it of those that will be predicted
    shared: Callable[[Callable[["Task"], Any]], Any] | None = None
    # What parts note down on the folds, for their final fit.
    notes: dict[Any, list[Any]] = field(default_factory=dict)

    @classmethod
    def plain(cls, source: Source, z: Floats, groups: Ints, hidden: list[int | None]) -> "Task":
        """The whole table, with nothing to build on."""
        rows, n, n_categories = (
            blanked(source.rows(), hidden),
            len(z),
            source.coordinates.n_categories,
        )
        return cls(
            rows=rows, source=source, z=z, weights=np.ones(n), groups=groups,
            base=Base.nothing(n), n_categories=n_categories,
            relevance=relevance(rows, n_categories, z, None, source.coordinates.located),
            shown=np.ones(rows.shape[1], np.bool_),
            time=None, n_table=n, held=np.empty(0, np.int64),
        )  # fmt: skip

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
        located = self.source.coordinates.located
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
            self, rows=self.rows[some], z=self.z[some], weights=self.weights[some],
            groups=self.groups[some], base=self.base.take(some), source=self.source.take(some),
        )  # fmt: skip

    @lazy
    def for_trees(self) -> tuple[Ints, Floats, Ints]:
        """What trees see: which columns, the cells, and each column's number of categories."""
        columns = most_relevant(self.relevance)
        columns = columns[(columns != self.time) | (len(columns) == 1)]
        more = np.zeros(self.base.features.shape[1], np.int64)
        seen = self.rows  # A large table is not copied without need.
        if len(columns) < seen.shape[1] or len(more):
            seen = np.hstack([seen[:, columns], self.base.features])
        return columns, seen, np.append(few_categories(self.n_categories[columns]), more)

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

    def grow(self, recipe: Recipe, base: int | None, seed: int) -> TreePart:
        columns, seen, _ = self.for_trees
        trees = grow_ensemble(seen, self._ranks, self.left_by(base), self.weights, recipe, seed)
        return TreePart(columns, trees, base)
