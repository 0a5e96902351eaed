"""Boosted trees with the best cuts, for as many rounds as keep helping."""

import numpy as np

from surefoot.engine.boosting import boost
from surefoot.folds.fold import shuffle_groups
from surefoot.learners.basis import SURFACE
from surefoot.learners.part import Part, Task, TreePart

# A smaller table can spare too few rows to tell when to stop, and gets the usual rounds.
FEWEST_TO_WATCH, MOST_WATCHED, USUAL_ROUNDS = 2000, 2000, 120
# These and the settings below were tuned on the carved and the full-size main tables.
MOST_ROUNDS = 1500


def _boosted(task: Task, base: int | None, seed: int) -> Part:
    (columns, seen, n_levels), n, y = task.for_trees, len(task.rows), task.left_by(base)
    places = shuffle_groups(task.groups, np.random.default_rng(seed))
    watched = places < (places.max() + 1) * min(0.1, MOST_WATCHED / n) - 1
    watched &= n >= FEWEST_TO_WATCH and 2 * watched.sum() < n
    largeness = float(np.clip(np.log(n / 1000) / np.log(30), 0, 1))
    settings = {
        "num_iterations": min(MOST_ROUNDS, n // 15) if watched.any() else USUAL_ROUNDS,
        "learning_rate": 0.08 + 0.04 * largeness,
        "num_leaves": round(16 * 4**largeness),
        "min_data_in_leaf": 8,
        "lambda_l2": 5 * largeness,
        "feature_fraction_bynode": 0.35 + 0.45 * largeness,
        "bagging_fraction": 1 if watched.any() else 0.7,
        "bagging_freq": 1,
        "min_data_per_group": 20,
        "min_data_in_bin": 1,
        "seed": seed % 2**31,
    }
    return TreePart(columns, boost(seen, n_levels, y, task.weights, watched, settings), base)


def boosted_on_the_surface(task: Task, seed: int) -> Part | None:
    return _boosted(task, SURFACE, seed) if len(task.rows) >= 24 else None


def boosted_alone(task: Task, seed: int) -> Part | None:
    """On a small table, boosted random trees do this better."""
    return _boosted(task, None, seed) if task.n_table >= 1.25 * FEWEST_TO_WATCH else None
