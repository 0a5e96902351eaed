"""A Gaussian process, for quiet tables: designed experiments, terrain and spectra."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, lapack

from surefoot.arrays import Floats
from surefoot.engine.cholesky import cholesky, inverse_of, whitened, whitening
from surefoot.engine.correlations import ROUGH, SMOOTHEST
from surefoot.engine.process import Covariance, likeliest
from surefoot.learners.factor_levels import FactorLevels
from surefoot.learners.part import Part, Task
from surefoot.neighbours import Neighbours
from surefoot.primitives.basis import SURFACE
from surefoot.primitives.expansion import KernelExpansion

# The work grows as the cube of the rows, so a larger table lends a sample.
MOST_ROWS, MOST_TUNING_ROWS, MOST_COLUMNS = 2000, 400, 16
FEWEST_ROWS, MOST_MEANS = 8, 500
MOST_PROJECTED, MOST_PRODUCTS = 200_000, 10**10
UNSETTLED = 0.01  # of the noise: the variance that inducing rows may leave
FEW_INDUCING = 250  # so few cost little to try, and no sample can tell what all the rows would gain
COLLINEAR = 0.9  # the share of a wide table's variance that its components must hold


def partial_least_squares(points: Floats, z: Floats, k: int) -> Floats:
    """`k` axes with uncorrelated scores of variance 1, each leaning most on what is left of `z`."""
    points = points - points.mean(axis=0)
    axes, scores = np.zeros((points.shape[1], k)), np.zeros((len(points), k))
    for i in range(k):
        axis = (z - scores @ (z @ scores)) @ points
        axis -= axes @ (points @ axis @ scores)
        axes[:, i] = axis / (np.linalg.norm(points @ axis) + 1e-12)
        scores[:, i] = points @ axes[:, i]
    return np.asarray(axes * np.sqrt(len(points)))


def _candidates(task: Task) -> list[KernelExpansion]:
    """On the most relevant columns, and on components if many columns go together."""
    ranked = np.argsort(-task.relevance, kind="stable")
    ranked = ranked[task.shown[ranked]]
    columns = ranked[:MOST_COLUMNS]
    space = task.coordinates.space(task.rows, columns)
    on_map = task.coordinates.located[columns]
    sources = np.where(
        on_map[space.sources], on_map.argmax(), space.sources
    )  # A map has one length.
    shares = np.sqrt(task.relevance[columns])
    usual = Covariance.usual(sources, shares / shares.sum())
    found = [KernelExpansion.empty(columns, space, None, usual)]
    if len(ranked) > MOST_COLUMNS:
        columns = np.sort(ranked)
        space = task.coordinates.space(task.rows, columns)
        points = space.points(task.rows[:, columns])
        sizes = np.linalg.svd(points - points.mean(axis=0), compute_uv=False) ** 2
        k = min(MOST_COLUMNS, len(points) // 4, int(np.sum(sizes > 1e-12 * sizes[0])))
        if k and sizes[:k].sum() > COLLINEAR * sizes.sum() and np.ptp(task.z):
            axes = partial_least_squares(points, task.z - task.base.offsets, k)
            shares = 1 / np.arange(2, k + 2)
            usual = Covariance.usual(np.arange(k), shares / shares.sum())
            found.append(KernelExpansion.empty(columns, space, axes, usual))
    return found


class Tuned(NamedTuple):
    """The likeliest process, without points; its log evidence and its leave-one-out error."""

    process: KernelExpansion
    evidence: float  # for each row
    squared_error: float


def tune(task: Task) -> Tuned:
    task = task.sample(MOST_TUNING_ROWS)
    z = task.z - task.base.offsets
    weights = task.weights / task.weights.mean()
    tried = [
        (own, *likeliest(own.covariance, own.covariance, own.view(task.rows), z, weights))
        for own in _candidates(task)
    ]
    process, covariance, evidence = max(tried, key=lambda found: found[-1])
    points = process.view(task.rows)
    for shape in (SMOOTHEST, ROUGH):
        other = likeliest(replace(covariance, shape=shape), process.covariance, points, z, weights)
        if other[1] > evidence:
            covariance, evidence = other
            break
    inverse = inverse_of(cholesky(covariance(points, points), covariance.noise / weights))
    errors = inverse @ z / np.diag(inverse)
    process = replace(process, covariance=covariance)
    return Tuned(process, evidence / len(points), float(np.mean(errors**2)))


@dataclass
class _FoldProcess(KernelExpansion):
    """It is asked only about the held rows of its fold, whose variances come with the fit."""

    held_variances: Floats

    def variances(self, rows: Floats) -> Floats:
        return self.held_variances


def _fitted(task: Task, tuned: Tuned) -> KernelExpansion:
    points = tuned.process.view(task.rows)
    process = replace(tuned.process, points=points, weights=task.weights / task.weights.mean())
    process.dual = cho_solve((process.factor, True), task.z - task.base.offsets, check_finite=False)
    return process


def on_all_rows(task: Task) -> KernelExpansion:
    return _fitted(task.sample(MOST_ROWS), task.tuned(tune))


def _precision(task: Task) -> Floats:
    return inverse_of(task.tuned(on_all_rows).factor)


def _without_a_fold(task: Task) -> KernelExpansion:
    """From the inverse covariance of all the rows, at a small part of the cost of a new fit."""
    whole = task.tuned(on_all_rows)
    precision = task.tuned(_precision)
    kept = np.isin(np.arange(task.n_table), task.places)
    z = np.zeros(len(kept))
    z[kept] = task.z - task.base.offsets
    dual = precision @ z
    others = precision[~kept]
    left_out = inverse_of(cholesky(others.compress(~kept, axis=1), 0))
    dual -= (left_out @ dual[~kept]) @ others
    # Those variances have each row's own noise, and a new row has weight 1.
    variances = np.diag(left_out) + whole.covariance.noise * (1 - 1 / whole.weights[~kept])
    own = replace(whole, points=whole.points[kept], dual=dual[kept], weights=whole.weights[kept])
    held = variances[np.searchsorted(np.flatnonzero(~kept), task.held)]
    return _FoldProcess(**vars(own), held_variances=held)


def _inducing(task: Task) -> Floats | None:
    """A few points at which the process all but settles it everywhere, if there are so few."""
    process = task.tuned(tune).process
    covariance = process.covariance
    points = process.view(task.sample(MOST_ROWS).rows)
    _, pivots, rank, _ = lapack.dpstrf(covariance(points, points), UNSETTLED * covariance.noise)
    return (
        points[np.sort(pivots[:rank] - 1)]
        if 0 < rank <= min(MOST_ROWS / 2, task.n_table / 3)
        else None
    )


def _through(points: Floats, task: Task) -> KernelExpansion:
    """Many more rows than a process could hold, as a few points see them (Seeger et al. 2003)."""
    process = task.tuned(tune).process
    covariance, m = process.covariance, len(points)
    task = task.sample(min(MOST_PROJECTED, MOST_PRODUCTS // m**2))
    lower = whitening(cholesky(covariance(points, points), 0))
    roots = np.sqrt(task.weights / task.weights.mean())
    z = (task.z - task.base.offsets) * roots
    gram, moments = np.zeros((m, m)), np.zeros(m)
    nearest = Neighbours(covariance.stretched(points))
    for start in range(0, len(z), MOST_ROWS):
        at = slice(start, start + MOST_ROWS)
        features = whitened(lower, covariance(process.view(task.rows[at]), points))
        features *= roots[at, None]
        gram += features.T @ features
        moments += z[at] @ features
    dual = cho_solve((cholesky(gram, covariance.noise), True), moments) @ np.tril(lower)
    # Each point stands for the rows nearest to it, so the variance grows where there are none.
    some = covariance.stretched(process.view(task.sample(MOST_ROWS).rows))
    counts = np.bincount(nearest.query(some, 1)[1][:, 0], minlength=m) * len(z) / len(some)
    return replace(process, points=points, dual=dual, weights=counts + 1e-3)


def _wins_on_a_sample(task: Task) -> bool:
    """A sample of the rows can only win on a quiet table."""
    shares = None if task.crowds is None else 1 / task.crowds  # as in the sample
    most = np.average(task.left_by(SURFACE) ** 2, weights=shares)
    most *= 1 + (2 * MOST_ROWS / task.n_table) ** 2 / 8
    return bool(task.tuned(tune).squared_error <= most)


def _process(task: Task) -> KernelExpansion | None:
    if task.least > 1:
        rows = task.sample(task.least * MOST_MEANS).rows
        return _through(task.tuned(tune).process.means_of(rows, task.least), task)
    is_promising = task.n_table <= MOST_ROWS or _wins_on_a_sample(task)
    points = task.tuned(_inducing) if task.n_table > MOST_TUNING_ROWS else None
    if points is not None and (is_promising or len(points) <= FEW_INDUCING):
        return _through(points, task)
    if not is_promising:
        return None
    if task.final:
        return task.tuned(on_all_rows)
    if task.shared is not None and task.n_table <= MOST_ROWS:
        return _without_a_fold(task)
    return _fitted(task.sample(MOST_ROWS), task.tuned(tune))


def factor_levels(task: Task) -> FactorLevels:
    task = task.sample(MOST_ROWS)
    return FactorLevels.learn(task.rows, task.coordinates.n_categories, task.z)


def gaussian_process(task: Task, seed: int) -> Part | None:
    if len(task.rows) < FEWEST_ROWS or not task.shown.any():
        return None
    if (process := _process(task)) is None:
        return None
    return Part(process, process.columns, None, reach=1.0, levels=factor_levels(task))
