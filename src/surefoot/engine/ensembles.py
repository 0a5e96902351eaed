"""Trees that are summed: boosted ones, and an average of extremely randomised ones."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import compiled
from surefoot.engine.draws import draw
from surefoot.engine.forest import set_leaf_means
from surefoot.engine.growth import grow_tree
from surefoot.engine.ranks import Ranks
from surefoot.engine.trees import OneTree, Trees, drop_rows


@dataclass(frozen=True)
class Recipe:
    n_trees: int
    rate: float  # 0 averages the trees; otherwise each is fitted to what the earlier ones left
    n_rows: int  # drawn for each tree, without replacement
    max_features: int
    min_leaf: int
    max_depth: int
    n_buckets: int


@compiled
def _draw_rows(n_rows: int, state: Ints, sample: Ints) -> None:
    """Ascending row numbers, by selection sampling."""
    n_drawn = 0
    for i in range(n_rows):
        sample[n_drawn] = i
        n_drawn += draw(state, n_rows - i) < len(sample) - n_drawn
        if n_drawn == len(sample):
            break


def grow_ensemble(
    rows: Floats, ranks: Ranks, y: Floats, weights: Floats, recipe: Recipe, seed: int
) -> Trees:
    """Trees whose `total` predicts `y`, which should be centred. Weights must be positive."""
    n, n_drawn = len(rows), min(recipe.n_rows, len(rows))
    state = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    sample, leaf_rows = np.empty(n_drawn, np.uint32), np.empty(n_drawn, np.uint32)
    excess, gains = -y, np.zeros(rows.shape[1])
    no_leaves, starts = np.empty((0, 0), np.uint32), np.zeros(2, np.int64)
    trees: list[OneTree] = []
    for _ in range(recipe.n_trees):
        _draw_rows(n, state, sample)
        kind, column, value, child, subsets, bounds = grow_tree(
            ranks.ranks, ranks.lowest, ranks.highest, ranks.starts, ranks.n_levels, sample, excess,
            weights, recipe.max_features, recipe.min_leaf, recipe.max_depth, recipe.n_buckets,
            state, gains, leaf_rows,
        )  # fmt: skip
        factor = -(recipe.rate or 1 / recipe.n_trees)
        set_leaf_means(kind, child, bounds, leaf_rows, excess, weights, factor, value)
        trees.append((kind.copy(), column.copy(), value.copy(), child.copy(), subsets.copy()))
        if recipe.rate:
            drop_rows(*trees[-1], starts, starts, ranks.n_levels, rows, no_leaves, excess)
    return Trees.join(trees, ranks.n_levels)
