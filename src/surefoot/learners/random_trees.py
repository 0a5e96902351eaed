"""Extremely randomised trees on the errors of straight lines."""

from surefoot.engine.ensembles import Recipe
from surefoot.learners.basis import LINE
from surefoot.learners.part import Part, Task


def random_trees(task: Task, seed: int) -> Part:
    recipe = Recipe(
        n_trees=48 if task.final else 24,
        rate=0,
        n_rows=100_000,
        max_features=task.tree_columns(0.5),
        min_leaf=1 + task.doublings // 2,
        max_depth=64,
        n_buckets=0,
    )
    return task.grow(recipe, LINE, seed)
