"""Boosted trees with the best cuts, for as many rounds as keep helping."""

from dataclasses import replace

import numpy as np

from surefoot.engine.boosting import boost
from surefoot.engine.ensembles import Recipe
from surefoot.folds.fold import shuffle_groups
from surefoot.learners.part import Part, Task
from surefoot.primitives.basis import SURFACE

# A smaller table can spare too few rows to tell when to stop. It gets a fixed number of rounds
# from our own trees, which at that size are three times as quick as LightGBM.
FEWEST_TO_WATCH, MOST_WATCHED = 2500, 2000
# These and the settings below were tuned on the carved and the full-size main tables.
MOST_ROUNDS, FINAL_ROUNDS = 1500, 1.15


def _until_flat(task: Task, name: str, base: int | None, seed: int) -> Part:
    (columns, seen, n_levels), n, y = task.for_trees, len(task.rows), task.left_by(base)
    places = shuffle_groups(task.groups, np.random.default_rng(seed))
    watched = places < (places.max() + 1) * min(0.1, MOST_WATCHED / n) - 0.5
    watched &= 2 * watched.sum() < n
    rounds = task.notes.setdefault(("rounds", name), [])
    most = int(np.clip(n // 15 * watched.any(), 120, MOST_ROUNDS))
    if task.final and rounds:
        # Stopping sooner by chance would leave a worse model than the folds calibrated.
        most, watched = round(FINAL_ROUNDS * max(rounds)), watched & False
    largeness = float(np.clip(np.log(n / 1000) / np.log(30), 0, 1))
    settings = {
        "num_iterations": most,
        "learning_rate": 0.08 + 0.04 * largeness,
        "num_leaves": round(16 * 4**largeness),
        "max_bin": round(64 * 4**largeness) - 1,
        "min_data_in_leaf": max(8, task.least),
        "min_data_per_group": 20,
        "min_data_in_bin": 1,
        "lambda_l2": 5 * largeness,
        "feature_fraction_bynode": 0.35 + 0.45 * largeness,
        "seed": seed % 2**31,
    }
    trees = boost(seen, n_levels, y, task.weights, watched, settings)
    rounds.append(len(trees))
    return Part(trees, columns, base)


def boosted_on_the_surface(task: Task, seed: int) -> Part:
    if task.n_table >= FEWEST_TO_WATCH:
        return _until_flat(task, "surface", SURFACE, seed)
    recipe = Recipe(
        n_trees=120,
        rate=0.08,
        n_rows=len(task.rows) * 7 // 10 + 1,
        max_features=task.tree_columns(0.35),
        min_leaf=8,
        max_depth=5,
        n_buckets=64,
    )
    return task.grow(recipe, SURFACE, seed)


def boosted_alone(task: Task, seed: int) -> Part | None:
    """On a small table, boosted random trees do this better."""
    return _until_flat(task, "alone", None, seed) if task.n_table >= FEWEST_TO_WATCH else None


def boosted_for_the_largest(task: Task, seed: int) -> Part | None:
    """Where a few targets dwarf the rest, other parts stop before they fit those few."""
    if task.n_table < FEWEST_TO_WATCH or task.transform is None:
        return None
    stakes = task.transform.stakes(task.z)
    if stakes.std() < 1:
        return None
    return _until_flat(replace(task, weights=task.weights * stakes), "largest", SURFACE, seed)
