"""The targets of similar left-out rows, as a second opinion on a row's distribution.

A centre plus a scaled error gives every row one shape, which has no lumps and knows no limits.
Real targets do, but they cannot leave the training range. So the two are mixed by their left-out
loss, and the targets count for less the farther a row is from the data.
"""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.calibration.locator import Located
from surefoot.engine.forest import Forest, grow_forest
from surefoot.engine.ranks import few_categories, rank_columns
from surefoot.forecasts.leaves import Leaves
from surefoot.neighbours import distances_to
from surefoot.stored import stored


@stored("similar rows")
@dataclass
class SimilarRows:
    """A forest on some `columns` of the inputs. `z` is sorted, and the leaves hold means of `y`."""

    columns: Ints
    forest: Forest
    z: Floats
    weights: Floats

    @classmethod
    def learn(
        cls,
        inputs: Floats,
        n_categories: Ints,
        columns: Ints,
        targets: tuple[Floats, Floats],
        weights: Floats,
        *,
        n_trees: int,
        min_leaf: int,
        seed: int,
    ) -> "SimilarRows":
        """`targets` is the transformed target and the target itself."""
        order = np.argsort(targets[0], kind="stable")
        z, y, weights = targets[0][order], targets[1][order], weights[order]
        ranks = rank_columns(inputs[order][:, columns], few_categories(n_categories[columns]))
        forest = grow_forest(
            ranks, z.round(6), weights,
            n_trees=n_trees, max_features=min((len(columns) + 1) // 2, 20), min_leaf=min_leaf,
            max_depth=64, bootstrap=True, n_buckets=64, seed=seed, n_jobs=None, averaged=y,
        )  # fmt: skip
        return cls(columns, forest, z, weights)

    def __post_init__(self) -> None:
        self.last_tie = np.searchsorted(self.z, self.z, side="right") - 1

    def __call__(self, inputs: Floats) -> Leaves:
        """Its quantiles are of `z`, and its mean is of `y`."""
        rows = inputs.take(self.columns, axis=1)
        return Leaves(self.forest, rows, self.z, self.last_tie, self.weights)


@stored("trust")
@dataclass(frozen=True)
class Trust:
    """How far the targets of similar rows can speak for a row: 1 for an ordinary one, down to 0.

    `centres` are those of the left-out rows, sorted, with none very close to the one before.
    """

    centres: Floats
    # It has fallen to 1 / e at this remoteness, this many errors beyond those centres, or this many
    # into a gap between them.
    reach: float = 0.6
    errors_beyond: float = 5.0
    errors_between: float = 1.5

    @classmethod
    def learn(cls, found: Located) -> "Trust":
        ordered = np.sort(found.centres)
        firsts = np.unique((ordered / np.median(found.noise) * 10).round(), return_index=True)[1]
        return cls(np.append(ordered[firsts], ordered[-1]))

    def _excess(self, found: Located) -> Floats:
        return np.asarray(found.centres - np.clip(found.centres, *self.centres[[0, -1]]))

    def __call__(self, found: Located) -> Floats:
        excess = self._excess(found)
        between = distances_to(found.centres - excess, self.centres)
        errors = (np.abs(excess) / self.errors_beyond + between / self.errors_between) / found.noise
        distances = np.minimum(np.hypot(found.remoteness / self.reach, errors), 30)
        return np.asarray(np.exp(-(distances**2)))

    def drawn_in(self, found: Located, weight: float) -> Floats:
        """The centres. The more `weight` similar rows earned, the less one may run past them all.

        On a logarithmic scale, a single such centre could outweigh all the other rows.
        """
        return found.centres - weight * self(found) * self._excess(found)
