"""Extremely randomised trees: averaged on the errors of straight lines, and boosted."""

from surefoot.engine.ensembles import Recipe
from surefoot.learners.part import Part, Task
from surefoot.primitives.basis import LINE

LARGE = 6000  # rows. On more, boosting with the best cuts does most of the work


def random_trees(task: Task, seed: int) -> Part:
    recipe = Recipe(
        n_trees=(48 if task.final else 24) // (1 + (task.n_table > LARGE)),
        rate=0,
        n_rows=100_000,
        max_features=task.tree_columns(0.5),
        min_leaf=1 + task.doublings // 2,
        max_depth=64,
        n_buckets=0,
    )
    return task.grow(recipe, LINE, seed)


def boosted_random_trees(task: Task, seed: int) -> Part | None:
    if task.n_table > LARGE:
        return None
    recipe = Recipe(
        n_trees=120 + 30 * task.doublings,
        rate=0.1,
        n_rows=len(task.rows) * 7 // 10 + 1,
        max_features=task.tree_columns(0.5),
        min_leaf=4,
        max_depth=6 + task.doublings // 2,
        n_buckets=0,
    )
    return task.grow(recipe, None, seed)
