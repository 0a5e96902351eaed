"""Small boosted trees on left-out rows, grown for as long as they help on other such rows."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.calibration.left_out import LeftOut
from surefoot.calibration.segments import segment_keys
from surefoot.engine.ensembles import Recipe, grow_ensemble
from surefoot.engine.ranks import rank_columns
from surefoot.engine.trees import Trees
from surefoot.primitives.lookup import Lookup
from surefoot.stored import stored

# From each row's sum: its negative log likelihood, and Newton's step for that sum.
Loss = Callable[[Floats], tuple[Floats, Floats]]
MOST_ROUNDS, PATIENCE = 24, 2


@stored("sum")
@dataclass(frozen=True)
class Sum:
    """Of tables for single columns, which have `n_levels`, and of trees."""

    n_levels: Ints
    tables: list[Lookup] = field(default_factory=list)
    trees: Trees | None = None

    def __call__(self, inputs: Floats) -> Floats:
        found = np.zeros(len(inputs)) if self.trees is None else self.trees.total(inputs)
        if self.tables:
            keys = segment_keys(inputs, self.n_levels)
            found += sum(table(keys) for table in self.tables)
        return found


def _recipe(n: int, p: int, least: int) -> Recipe:
    """For one round."""
    return Recipe(
        n_trees=4,
        rate=0.07,
        n_rows=n // 2 + 1,
        max_features=min((p + 1) // 2, 40),
        min_leaf=max(5, least, int(np.sqrt(n) / 3)),
        max_depth=4,
        n_buckets=64,
    )


@dataclass(frozen=True)
class Boosted:
    """For each part of the rows, the sum that was learnt `without` it."""

    without: dict[int, Sum]
    for_new_rows: Sum

    @classmethod
    def of_tables(
        cls, known: LeftOut, n_levels: Ints, tables: Callable[[Bools], list[Lookup]]
    ) -> "Boosted":
        """Before any tree. `tables` learns them from some of the rows."""
        parts = np.unique(known.parts).tolist()
        if len(parts) < 2:
            return cls({}, Sum(n_levels))
        without = {part: Sum(n_levels, tables(known.parts != part)) for part in parts}
        return cls(without, Sum(n_levels, tables(known.parts >= 0)))

    def with_trees(self, known: LeftOut, loss: Loss, price: float, seed: int) -> "Boosted":
        """They must gain more than their `price` in log likelihood. New rows get their mean."""
        if not self.without:
            return self
        inputs, weights = known.cases.inputs, known.weights
        held = {part: known.parts == part for part in self.without}
        n_levels, recipe = (
            self.for_new_rows.n_levels,
            _recipe(len(inputs), inputs.shape[1], known.least),
        )
        ranks = {part: rank_columns(inputs[~own], n_levels) for part, own in held.items()}
        sums = {part: own(inputs) for part, own in self.without.items()}
        rounds: dict[int, list[Trees]] = {part: [] for part in held}
        judged = self.for_left_out(known)
        costs = [float(weights @ loss(judged)[0])]
        while len(costs) <= min(MOST_ROUNDS, int(np.argmin(costs)) + PATIENCE):
            for part, own in held.items():
                steps = loss(sums[part])[1][~own].round(6)
                number = 1024 * seed + 32 * part + len(costs)
                trees = grow_ensemble(
                    inputs[~own], ranks[part], steps, weights[~own], recipe, number
                )
                rounds[part].append(trees)
                sums[part] += trees.total(inputs)
                judged[own] = sums[part][own]
            costs.append(round(float(weights @ loss(judged)[0]), 6))
        if min(costs) >= costs[0] - price:
            return self
        kept = {part: Trees.sum_of(own[: np.argmin(costs)], 1) for part, own in rounds.items()}
        return Boosted(
            {part: replace(own, trees=kept[part]) for part, own in self.without.items()},
            replace(self.for_new_rows, trees=Trees.sum_of([*kept.values()], 1 / len(kept))),
        )

    def for_left_out(self, rows: LeftOut) -> Floats:
        """Each row's sum, from a fit that never saw its error."""
        found = np.zeros(len(rows.parts))
        for part, own in self.without.items():
            found[rows.parts == part] = own(rows.cases.inputs[rows.parts == part])
        return found
