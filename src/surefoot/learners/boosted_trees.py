"""Boosted trees: with the best cuts on the errors of the surface, and with random cuts."""

from dataclasses import replace

from surefoot.engine.ensembles import Recipe
from surefoot.learners.basis import SURFACE
from surefoot.learners.part import Part, Task


def _recipe(task: Task) -> Recipe:
    return Recipe(
        n_trees=120 + 30 * min(task.doublings, 5),
        rate=0.08,
        n_rows=min(len(task.rows) * 7 // 10 + 1, 20_000),
        max_features=task.tree_columns(0.35),
        min_leaf=8,
        max_depth=5 + task.doublings // 3,
        n_buckets=64,
    )


def boosted_trees(task: Task, seed: int) -> Part:
    return task.grow(_recipe(task), SURFACE, seed)


def boosted_random_trees(task: Task, seed: int) -> Part:
    recipe = replace(
        _recipe(task),
        rate=0.1,
        max_features=task.tree_columns(0.5),
        min_leaf=4,
        max_depth=6 + task.doublings // 2,
        n_buckets=0,
    )
    return task.grow(recipe, None, seed)
