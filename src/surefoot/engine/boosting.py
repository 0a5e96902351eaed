"""Boosting by LightGBM, with its trees copied into our arrays."""

import re
from typing import Any

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.engine.growth import LEAF, MISSING_LEFT, MISSING_RIGHT, SUBSET
from surefoot.engine.trees import Trees
from surefoot.errors import InputError

# Boosting stops once so many rounds have cut the watched squared error by less than this share.
PATIENCE, LEAST_GAIN = 40, 0.006
# The bits of a split's `decision_type` in LightGBM's model text.
BY_CATEGORY, DEFAULT_LEFT, KNOWS_MISSING = 1, 2, 8


def _subsets(words: Ints, starts: Ints, sizes: Ints) -> Ints:
    """Ours mark the levels that go right, in `sizes` bytes. LightGBM's mark those that go left."""
    lefts, split = words.astype("<u4").view(np.uint8), np.repeat(np.arange(len(sizes)), sizes)
    places = np.arange(sizes.sum()) - (np.cumsum(sizes) - sizes)[split] + 4 * starts[split]
    known = places < 4 * starts[split + 1]
    return np.asarray(~np.where(known, lefts[places * known], np.uint8(0)))


def copy_trees(text: str, n_levels: Ints) -> Trees:
    """From LightGBM's model text. The children of a tree's split `i` go to `2 i + 1` and on."""

    def field(name: str, kind: Any = np.int64) -> Any:
        return np.array(" ".join(re.findall(f"\n{name}=(.*)", text)).split(), kind)

    n_splits, columns, types = (
        field("num_leaves") - 1,
        field("split_feature"),
        field("decision_type"),
    )
    cuts, leaves = field("threshold", np.float64), field("leaf_value", np.float64)
    trees, split_starts = np.arange(len(n_splits)), np.cumsum(n_splits) - n_splits
    node_starts, tree = np.append(0, np.cumsum(2 * n_splits + 1)), np.repeat(trees, n_splits)
    first_child = 2 * (np.arange(len(tree)) - split_starts[tree]) + 1
    # A root is where its tree starts, and every other split or leaf where its parent puts it.
    split_nodes, leaf_nodes = node_starts[tree], np.repeat(node_starts[:-1], n_splits + 1)
    for side, children in enumerate([field("left_child"), field("right_child")]):
        nodes, inner = node_starts[tree] + first_child + side, children >= 0
        split_nodes[(split_starts[tree] + children)[inner]] = nodes[inner]
        leaf_nodes[(split_starts[tree] + tree + ~children)[~inner]] = nodes[~inner]

    by_category = types & BY_CATEGORY > 0
    sizes = (n_levels[columns] // 8 + 1) * by_category
    lengths = [
        np.diff([*map(int, line.split())]) for line in re.findall("\ncat_boundaries=(.*)", text)
    ]
    word_starts = np.cumsum(np.hstack([0, *lengths]))
    subsets = _subsets(field("cat_threshold"), word_starts, sizes[by_category])
    subset_starts = np.append(0, np.cumsum(np.bincount(tree, sizes, len(trees)))).astype(np.int64)
    # A split that never met a missing value takes one for 0.
    missing_left = np.where(types & KNOWS_MISSING, types & DEFAULT_LEFT, cuts >= 0)

    kind, value = np.full(node_starts[-1], LEAF, np.uint8), np.empty(node_starts[-1])
    column, child = np.zeros(len(kind), np.uint16), np.zeros(len(kind), np.uint32)
    kind[split_nodes] = np.select(
        [by_category, missing_left > 0], [SUBSET, MISSING_LEFT], MISSING_RIGHT
    )
    value[split_nodes] = np.where(by_category, np.cumsum(sizes) - sizes - subset_starts[tree], cuts)
    column[split_nodes], child[split_nodes], value[leaf_nodes] = columns, first_child, leaves
    return Trees(kind, column, value, child, subsets, node_starts, subset_starts, n_levels)


def boost(
    rows: Floats,
    n_levels: Ints,
    y: Floats,
    weights: Floats,
    watched: Bools,
    settings: dict[str, Any],
) -> Trees:
    """Trees whose `total` predicts `y`. Any `watched` rows are held out, to tell when to stop."""
    try:
        import lightgbm  # Small tables and saved models do without it.
    except OSError as error:
        raise InputError(
            "A table this large is fitted with LightGBM, which needs OpenMP. Install it: brew "
            "install libomp on macOS, apt install libgomp1 on Debian, or the Visual C++ "
            f"Redistributable on Windows. ({str(error).splitlines()[0][:120]})"
        ) from None

    settings = settings | {"verbose": -1, "num_threads": 1, "force_col_wise": True}
    categories = np.flatnonzero(n_levels).tolist()
    kept = ~watched if watched.any() else slice(None)
    fitted = lightgbm.Dataset(
        rows[kept], y[kept], weight=weights[kept], categorical_feature=categories
    )
    held = [fitted.create_valid(rows[watched], y[watched], weights[watched])] * bool(watched.any())
    errors = list[float]()

    def stop_when_flat(state: Any) -> None:
        errors.extend(found[2] for found in state.evaluation_result_list)
        if len(errors) >= 2 * PATIENCE and errors[-1] > (1 - LEAST_GAIN) * errors[-PATIENCE]:
            best = PATIENCE + int(np.argmin(errors[PATIENCE:]))
            raise lightgbm.EarlyStopException(best, state.evaluation_result_list)

    model = lightgbm.train(
        settings, fitted, valid_sets=held, callbacks=[stop_when_flat], keep_training_booster=True
    )
    return copy_trees(model.model_to_string(), n_levels)
