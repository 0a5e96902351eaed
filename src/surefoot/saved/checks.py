"""That loaded arrays keep the compiled loops, which check no index, inside their memory.

The checksum catches accidents. These checks are for a file whose checksum was made anew.
"""

from typing import Any

import numpy as np

from surefoot.calibration.calibration import Calibration
from surefoot.engine.empty_space import MOST_AXES, N_DIRECTIONS
from surefoot.engine.forest import Forest
from surefoot.engine.growth import LEAF, SUBSET
from surefoot.engine.kernel_fits import Sites
from surefoot.engine.local_polynomial import count_terms
from surefoot.engine.trees import Trees
from surefoot.engine.windows import WINDOWS
from surefoot.forecasts.curves import LEVELS
from surefoot.regressors.kernel_windows import WindowSmoother
from surefoot.regressors.knn import KNNRegressor
from surefoot.regressors.leaves import LeafSmoother
from surefoot.sparsity.balls import Balls
from surefoot.sparsity.voids import Voids


def _is(array: Any, dtype: Any, *shape: int) -> bool:
    return isinstance(array, np.ndarray) and array.dtype == dtype and array.shape == shape


def _within(array: np.ndarray, stop: Any) -> bool:
    return array.dtype.kind in "iu" and bool(np.all((array >= 0) & (array < stop)))


def _divides(starts: Any, n_parts: int, total: int, least: int) -> bool:
    """Whether `starts` cuts `total` entries into parts of at least `least`."""
    whole = _is(starts, np.int64, n_parts + 1) and _within(starts, total + 1)
    return (
        whole and starts[0] == 0 and starts[-1] == total and bool(np.all(np.diff(starts) >= least))
    )


def _trees(t: Trees) -> bool:
    n, p = len(t.kind), len(t.n_levels)
    types = zip((t.kind, t.column, t.value, t.child), ("u1", "u2", "f8", "u4"), strict=True)
    if not (
        all(_is(array, dtype, n) for array, dtype in types)
        and _is(t.subsets, np.uint8, len(t.subsets))
        and _is(t.n_levels, np.int64, p)
        and _divides(t.node_starts, len(t), n, 1)
        and _divides(t.subset_starts, len(t), len(t.subsets), 0)
        and _within(t.column, p)
        and _within(t.n_levels, 1 << 16)
    ):
        return False
    tree = np.repeat(np.arange(len(t)), np.diff(t.node_starts))
    left = t.node_starts[tree] + t.child
    # A child comes after its parent, so every descent ends.
    onward = (np.arange(n) < left) & (left + 1 < t.node_starts[tree + 1])
    last_byte = t.value + t.n_levels[t.column] // 8
    has_bits = (t.value >= 0) & (last_byte < np.diff(t.subset_starts)[tree])
    return bool(np.all((onward | (t.kind == LEAF)) & (has_bits | (t.kind != SUBSET))))


def _forest(f: Forest) -> bool:
    (n_trees, n), trees = f.leaf_rows.shape, f.trees
    if not (
        isinstance(trees, Trees)
        and n_trees == len(trees)
        and _within(f.leaf_rows, n)
        and _is(f.drawn, np.uint8, n_trees, (n + 7) // 8)
        and _is(f.row_bounds, np.uint32, len(f.row_bounds))
        and _divides(f.bound_starts, n_trees, len(f.row_bounds), 2)
    ):
        return False
    for t, bounds in enumerate(np.split(f.row_bounds.astype(np.int64), f.bound_starts[1:-1])):
        nodes = slice(*trees.node_starts[t : t + 2])
        leaves = trees.child[nodes][trees.kind[nodes] == LEAF]
        if not (_divides(bounds, len(bounds) - 1, n, 1) and _within(leaves, len(bounds) - 1)):
            return False
    return True


def _leaf_smoother(model: LeafSmoother) -> bool:
    n, weights = model.forest_.leaf_rows.shape[1], model.sample_weight_
    sized = _is(model.y_, np.float64, n) and _is(model.last_tie_, np.int64, n)
    return sized and (weights is None or _is(weights, np.float64, n))


def _knn(model: KNNRegressor) -> bool:
    n, fit = len(model.y_), model.polynomial_
    if not (_is(model.y_, np.float64, n) and _within(model.places_, n)):
        return False
    if fit is None:
        return True
    d = fit.numbers.shape[1]
    width = fit.mixed.numbers(np.zeros((1, len(fit.mixed.centres))), fit.mixed.spreads + 1).shape[1]
    terms = [count_terms(d, degree) for degree in range(3)]
    return _is(fit.numbers, np.float64, n, width) and fit.n_terms in terms


def _sites(sites: Sites) -> bool:
    n, d = len(sites.counts), len(sites.numbers)
    return (
        d > 0
        and _is(sites.numbers, np.float64, d, n)
        and _is(sites.codes, np.float64, len(sites.codes), n)
        and _within(sites.of_row, n)
        and np.array_equal(np.bincount(sites.of_row), sites.counts)
        and bool(np.isfinite(sites.numbers).all() and np.all(np.diff(sites.numbers[0]) >= 0))
    )


def _window_smoother(smoother: WindowSmoother) -> bool:
    window, sites = smoother.window, smoother.sites
    return (
        smoother.axes.shape == (len(sites.numbers),)
        and smoother.mixed.categorical.shape == (len(sites.codes),)
        and _is(window.penalties, np.float64, len(sites.codes))
        and bool(np.all(window.penalties >= 0))
        and window.kind in range(len(WINDOWS))
    )


def _balls(balls: Balls) -> bool:
    d = balls.projection.shape[1]
    return _is(balls.directions, np.float32, d, N_DIRECTIONS) and 2 <= d <= MOST_AXES


def _voids(voids: Voids) -> bool:
    n = len(voids.centres)
    shapes = (voids.centres.shape, voids.radii.shape, voids.missing.shape, voids.sources.shape)
    return shapes == ((n, 3), (n, 2), (n, 2), (n,)) and voids.view.projection.shape[1] == 3


def _calibration(calibration: Calibration) -> bool:
    return _is(calibration.levels, np.float64, len(LEVELS))


_CHECKS: dict[type, Any] = {
    Calibration: _calibration,
    Trees: _trees,
    Forest: _forest,
    LeafSmoother: _leaf_smoother,
    KNNRegressor: _knn,
    Sites: _sites,
    WindowSmoother: _window_smoother,
    Balls: _balls,
    Voids: _voids,
}


def check_indices(objects: list[Any]) -> None:
    """Raise a ValueError for the first object whose arrays do not fit together."""
    for value in objects:
        if hasattr(value, "get_params") and not hasattr(value, "columns_"):
            continue  # an estimator given as a setting, which is never asked to predict
        for kind, is_sound in _CHECKS.items():
            if isinstance(value, kind) and not is_sound(value):
                raise ValueError(f"the arrays of a {type(value).__name__} do not fit together")
