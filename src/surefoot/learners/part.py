"""What a part of the blend is given to learn from, and the trees that most parts end up as.

A new part is one file with a function from a `Task` to a stored `Part`, named in `blending.PARTS`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.ensembles import Recipe, grow_ensemble
from surefoot.engine.ranks import MOST_LEVELS, Ranks, rank_columns
from surefoot.engine.trees import Trees
from surefoot.relevance import most_relevant
from surefoot.stored import stored


@runtime_checkable
class Part(Protocol):
    def __call__(self, rows: Floats, smooth: Floats) -> Floats:
        """The prediction for rows in `Coordinates`, given their three smooth fits."""


@stored("tree inputs")
@dataclass
class TreeInputs:
    """The columns that trees see, with new codes for some of the categories."""

    columns: Ints
    codes: dict[int, Ints]

    @classmethod
    def learn(cls, rows: Floats, n_categories: Ints, relevance: Floats) -> "TreeInputs":
        """Only the commonest categories have a level of their own, by the counts in these rows.

        By the whole table's counts, a left-out row would help its own category to a level.
        """
        columns, codes = most_relevant(relevance), dict[int, Ints]()
        for place, j in enumerate(columns):
            if n_categories[j] > MOST_LEVELS:
                x = rows[:, j]
                counts = np.bincount(x[x >= 0].astype(np.int64), minlength=n_categories[j])
                lots = np.random.default_rng(0).random(len(counts))
                codes[place] = np.argsort(np.argsort(lots - counts))
        return cls(columns, codes)

    def __call__(self, rows: Floats) -> Floats:
        seen = rows.take(self.columns, axis=1)
        for place, codes in self.codes.items():
            known = seen[:, place] >= 0
            seen[known, place] = codes[seen[known, place].astype(np.int64)]
        return seen


@stored("tree part")
@dataclass
class TreePart:
    """Trees on what one of the smooth fits leaves, or with no `base` on the target itself."""

    inputs: TreeInputs
    trees: Trees
    base: int | None

    def __call__(self, rows: Floats, smooth: Floats) -> Floats:
        total = self.trees.total(self.inputs(rows))
        return total if self.base is None else total + smooth[:, self.base]


@dataclass
class Task:
    """Rows in `Coordinates`, their transformed target `z`, and their three smooth fits."""

    rows: Floats
    n_categories: Ints
    relevance: Floats
    z: Floats
    weights: Floats
    smooth: Floats
    final: bool  # the fit to all the rows, which is worth more work than a fold's

    @cached_property
    def _for_trees(self) -> tuple[TreeInputs, Floats, Ranks]:
        inputs = TreeInputs.learn(self.rows, self.n_categories, self.relevance)
        seen = inputs(self.rows)
        return inputs, seen, rank_columns(seen, self.n_categories[inputs.columns])

    def tree_columns(self, share: float) -> int:
        """A share of the number of columns that trees see."""
        return max(1, round(share * len(self._for_trees[0].columns)))

    @property
    def doublings(self) -> int:
        """How often the table doubles 1,000 rows. A larger one can afford a closer fit."""
        return max(int(np.log2(len(self.rows) / 1000)), 0)

    def grow(self, recipe: Recipe, base: int | None, seed: int) -> TreePart:
        inputs, seen, ranks = self._for_trees
        # Rounded, as the last digits of a matrix product depend on the machine's threads.
        left = self.z if base is None else (self.z - self.smooth[:, base]).round(6)
        return TreePart(inputs, grow_ensemble(seen, ranks, left, self.weights, recipe, seed), base)
