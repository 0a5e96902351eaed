"""A Gaussian process, for quiet tables: designed experiments, terrain and spectra."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, lapack

from surefoot.arrays import Floats, Ints
from surefoot.columns.space import Space
from surefoot.engine.cholesky import cholesky, inverse_of, whitened, whitening
from surefoot.engine.correlations import ROUGH, SMOOTHEST
from surefoot.engine.process import Covariance, likeliest
from surefoot.engine.threads import map_blocks
from surefoot.folds.plan import MOST_REHEARSED
from surefoot.lazy import lazy
from surefoot.learners.basis import SURFACE
from surefoot.learners.levels import Levels
from surefoot.learners.part import Base, Part, Source, Task
from surefoot.stored import stored

# The work grows as the cube of the rows, so a larger table lends a sample.
MOST_ROWS, MOST_TUNING_ROWS, MOST_COLUMNS, MOST_COMPONENTS = 2000, 400, 16, 16
FEWEST_ROWS, BLOCK_ROWS = 8, 256
MOST_PROJECTED, MOST_PRODUCTS = 200_000, 10**10
UNSETTLED = 0.01  # of the noise: the variance that inducing rows may leave
FEW_INDUCING = 250  # so few cost little to try, and no sample can tell what all the rows would gain
COLLINEAR = 0.9  # the share of a wide table's variance that its components must hold


@stored("process view")
@dataclass
class View:
    """Some columns as points, or with `axes` their partial least-squares scores."""

    columns: Ints
    space: Space
    axes: Floats | None

    def __call__(self, rows: Floats) -> Floats:
        points = self.space.points(rows[:, self.columns])
        return points if self.axes is None else points @ self.axes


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


def _views(task: Task) -> list[tuple[View, Covariance]]:
    """The most relevant columns, and the components if there are many columns that go together."""
    ranked = np.argsort(-task.relevance, kind="stable")
    ranked, located = ranked[task.shown[ranked]], task.source.coordinates.located

    def view(columns: Ints) -> View:
        space = Space.learn(task.rows[:, columns], task.n_categories[columns], scale=True)
        return View(columns, space.keeping(located[columns]), None)

    plain = view(ranked[:MOST_COLUMNS])
    shares = np.sqrt(task.relevance[plain.columns])
    sources, on_map = plain.space.sources, located[plain.columns]
    sources = np.where(on_map[sources], on_map.argmax(), sources)  # A map has one length.
    found = [(plain, Covariance.usual(sources, shares / shares.sum()))]
    if len(ranked) > MOST_COLUMNS:
        whole = view(np.sort(ranked))
        points = whole(task.rows)
        sizes = np.linalg.svd(points - points.mean(axis=0), compute_uv=False) ** 2
        k = min(MOST_COMPONENTS, len(points) // 4, int(np.sum(sizes > 1e-12 * sizes[0])))
        if k and sizes[:k].sum() > COLLINEAR * sizes.sum() and np.ptp(task.z):
            whole.axes = partial_least_squares(points, task.z - task.base.offsets, k)
            shares = 1 / np.arange(2, k + 2)
            found.append((whole, Covariance.usual(np.arange(k), shares / shares.sum())))
    return found


class Tuned(NamedTuple):
    """The likeliest view and covariance, their log evidence and their leave-one-out error."""

    view: View
    covariance: Covariance
    evidence: float  # for each row
    squared_error: float


def tune(task: Task) -> Tuned:
    task = task.sample(MOST_TUNING_ROWS)
    target = task.z - task.base.offsets, task.weights / task.weights.mean()
    tried = [
        (view, usual, *likeliest(usual, usual, view(task.rows), *target))
        for view, usual in _views(task)
    ]
    view, usual, covariance, evidence = max(tried, key=lambda found: found[-1])
    points = view(task.rows)
    for shape in (SMOOTHEST, ROUGH):
        other = likeliest(replace(covariance, shape=shape), usual, points, *target)
        if other[1] > evidence:
            covariance, evidence = other
            break
    inverse = inverse_of(cholesky(covariance(points, points), covariance.noise / target[1]))
    errors = inverse @ target[0] / np.diag(inverse)
    return Tuned(view, covariance, evidence / len(points), float(np.mean(errors**2)))


@stored("gaussian process")
@dataclass
class Process:
    """`dual` is the inverse covariance of the training `points` times their targets."""

    view: View
    covariance: Covariance
    source: Source
    weights: Floats
    dual: Floats
    levels: Levels
    reach: float = 1.0

    @lazy
    def points(self) -> Floats:
        return self.view(self.source.rows())

    @lazy
    def factor(self) -> Floats:
        covariance = self.covariance
        return cholesky(covariance(self.points, self.points), covariance.noise / self.weights)

    @lazy
    def _whitening(self) -> Floats:
        return whitening(self.factor)

    def __call__(self, rows: Floats, base: Base) -> Floats:
        return self.covariance.times(self.view(rows), self.points, self.dual) + base.offsets

    def variances(self, rows: Floats) -> Floats:
        def explained(at: slice) -> Floats:
            found = whitened(self._whitening, self.covariance(points[at], self.points))
            return np.asarray(np.einsum("ij,ij->i", found, found))

        points = self.view(rows)
        left = self.covariance.variances(points)
        left -= np.concatenate(map_blocks(explained, len(rows), BLOCK_ROWS, None))
        noise = self.covariance.noise
        return np.asarray((np.maximum(left, noise) + self.levels.variances(rows)) / noise)

    def takes_over(self, rows: Floats) -> Floats:
        return self.levels.between(rows)


@dataclass
class _FoldProcess(Process):
    """It is asked only about the held rows of its fold, whose variances come with the fit."""

    held_variances: Floats | None = None

    def variances(self, rows: Floats) -> Floats:
        assert self.held_variances is not None
        noise = self.covariance.noise
        return (np.maximum(self.held_variances, noise) + self.levels.variances(rows)) / noise


def _fitted(task: Task, tuned: Tuned) -> Process:
    levels = Levels.learn(task.rows, task.n_categories, task.z)
    weights = task.weights / task.weights.mean()
    process = Process(tuned.view, tuned.covariance, task.source, weights, np.empty(0), levels)
    process.dual = cho_solve((process.factor, True), task.z - task.base.offsets, check_finite=False)
    return process


def on_all_rows(task: Task) -> Process:
    return _fitted(task.sample(MOST_ROWS), task.tuned(tune))


def _precision(task: Task) -> Floats:
    return inverse_of(task.tuned(on_all_rows).factor)


def _without_a_fold(task: Task) -> Process:
    """From the inverse covariance of all the rows, at a small part of the cost of a new fit."""
    whole, precision = task.tuned(on_all_rows), task.tuned(_precision)
    kept = np.isin(whole.source.positions, task.source.positions)
    z = np.zeros(len(kept))
    z[kept] = task.z - task.base.offsets
    dual, others = precision @ z, precision[~kept]
    left_out = inverse_of(cholesky(others.compress(~kept, axis=1), 0))
    dual -= (left_out @ dual[~kept]) @ others
    # Those variances have each row's own noise, and a new row has weight 1.
    variances = np.diag(left_out) + whole.covariance.noise * (1 - 1 / whole.weights[~kept])
    return _FoldProcess(
        whole.view, whole.covariance, task.source, whole.weights[kept], dual[kept],
        Levels.learn(task.rows, task.n_categories, task.z),
        held_variances=variances[np.searchsorted(np.flatnonzero(~kept), task.held)],
    )  # fmt: skip


def _inducing(task: Task) -> Task | None:
    """A few rows at which the process all but settles it everywhere, if there are so few."""
    some, (view, covariance, *_) = task.sample(MOST_ROWS), task.tuned(tune)
    points = view(some.rows)
    _, pivots, rank, _ = lapack.dpstrf(covariance(points, points), UNSETTLED * covariance.noise)
    return some.take(np.sort(pivots[:rank] - 1)) if rank <= MOST_ROWS / 2 else None


def _through(inducing: Task, task: Task) -> Process:
    """Many more rows than a process could hold, as a few others see them (Seeger et al. 2003)."""
    (view, covariance, *_), m = task.tuned(tune), len(inducing.rows)
    task, points = task.sample(min(MOST_PROJECTED, MOST_PRODUCTS // m**2)), view(inducing.rows)
    lower = whitening(cholesky(covariance(points, points), 0))
    roots = np.sqrt(task.weights / task.weights.mean())
    gram, moments, z = np.zeros((m, m)), np.zeros(m), (task.z - task.base.offsets) * roots
    for start in range(0, len(z), MOST_ROWS):
        at = slice(start, start + MOST_ROWS)
        features = whitened(lower, covariance(view(task.rows[at]), points)) * roots[at, None]
        gram += features.T @ features
        moments += z[at] @ features
    dual = cho_solve((cholesky(gram, covariance.noise), True), moments) @ np.tril(lower)
    levels = Levels.learn(task.rows, task.n_categories, task.z)
    return Process(view, covariance, inducing.source, np.full(m, len(z) / m), dual, levels)


def _wins_on_a_sample(task: Task) -> bool:
    """A sample of the rows can only win on a quiet table."""
    shares = None if task.crowds is None else 1 / task.crowds  # as in the sample
    most = np.average(task.left_by(SURFACE) ** 2, weights=shares)
    most *= 1 + (2 * MOST_ROWS / task.n_table) ** 2 / 8
    return bool(task.tuned(tune).squared_error <= most)


def gaussian_process(task: Task, seed: int) -> Part | None:
    if len(task.rows) < FEWEST_ROWS or not task.shown.any():
        return None
    is_promising = task.n_table <= MOST_ROWS or _wins_on_a_sample(task)
    inducing = task.tuned(_inducing) if task.n_table > MOST_REHEARSED else None
    if inducing and (is_promising or len(inducing.rows) <= FEW_INDUCING):
        return _through(inducing, task)
    if not is_promising:
        return None
    if task.final:
        return task.tuned(on_all_rows)
    if task.shared is not None and task.n_table <= MOST_ROWS:
        return _without_a_fold(task)
    return _fitted(task.sample(MOST_ROWS), task.tuned(tune))
