"""Fitting the default model: every part on every fold, and weights from their left-out errors."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.training import TrainingTable
from surefoot.columns.transform import Transform, without_wild_values
from surefoot.engine.threads import map_threads
from surefoot.folds.groups import weights_for_fitting
from surefoot.folds.plan import BASELINE, Plan
from surefoot.folds.regions import RANDOM, TAIL
from surefoot.learners.blend import SMOOTH, Blend, BlendWeights, Parts
from surefoot.learners.boosted_trees import boosted_random_trees, boosted_trees
from surefoot.learners.learner import Learnt, Prediction
from surefoot.learners.part import Part, Task
from surefoot.learners.random_trees import random_trees
from surefoot.learners.stacking import stack_weights
from surefoot.learners.trend import Trend, TrendLearner
from surefoot.relevance import relevance

PARTS: dict[str, Callable[[Task, int], Part]] = {
    "random trees on the lines' errors": random_trees,
    "boosted trees on the surface's errors": boosted_trees,
    "boosted random trees": boosted_random_trees,
}
# These were tuned on the carved main tables of the benchmarks.
LEAST_WEIGHT = 0.03  # a part with less is not grown again
USUALLY_FOLLOWED, SHRINK_PARTS, SHRINK_FOLLOWED = 0.75, 0.003, 0.2
# With fewer rows than this, or than so many for each column, tuning on the held rows would flatter
# the errors, so each fold is tuned anew.
RETUNED_BELOW, ROWS_PER_COLUMN = 400, 10
MOST_TREND_ROWS = 20_000


def _ranges(rows: Floats, n_categories: Ints) -> tuple[Floats, Floats]:
    """The least and greatest of each numeric column; no limits for the others."""
    free = (n_categories > 0) | np.isnan(rows).all(axis=0)
    low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
    return np.where(free, -np.inf, low), np.where(free, np.inf, high)


class BlendLearner:
    """Rates are not transformed, so that their centres are means, which an exposure multiplies."""

    def __init__(
        self,
        table: TrainingTable,
        coordinates: Coordinates,
        relevance: Floats,
        plan: Plan,
    ) -> None:
        self.coordinates, self.relevance, self.plan = coordinates, relevance, plan
        self.rows, self.n_categories = coordinates(table.rows), table.n_categories
        y, sample = without_wild_values(table.y), plan.sample
        self.weights = weights_for_fitting(y, table.groups, table.weights)
        self.smooth = TrendLearner(
            self.rows[sample], self.n_categories, relevance, self.weights[sample]
        )
        is_rate = table.roles.exposure is not None
        self.transform = Transform.identity(y) if is_rate else self.smooth.best_transform(y[sample])
        self.z = self.transform.learnt(y)
        self.ridges = self.smooth.tune(self.z[sample])
        n_groups = len(np.unique(table.groups))
        self.retuned = n_groups < max(RETUNED_BELOW, ROWS_PER_COLUMN * self.rows.shape[1])

    def _trend(self, train: Ints, relevance: Floats) -> tuple[Trend, Floats]:
        """The smooth fits to these rows, and their values there."""
        sample = self.plan.sample
        if not self.retuned and np.isin(train, sample).all():
            places = np.searchsorted(sample, train)
            trend = self.smooth.fit(self.ridges, self.z[sample], places)
            return trend, (self.smooth.features @ trend.coefficients)[places]
        some = train[np.sort(np.random.default_rng(0).permutation(len(train))[:MOST_TREND_ROWS])]
        smooth = TrendLearner(self.rows[some], self.n_categories, relevance, self.weights[some])
        trend = smooth.fit(smooth.tune(self.z[some]), self.z[some], np.arange(len(some)))
        return trend, trend(self.rows[train])

    def _parts(self, train: Ints, used: Floats, seed: int, n_jobs: int | None = None) -> Parts:
        """The parts that have weight in `used`, fitted to these rows."""
        rows, z, weights = self.rows[train], self.z[train], self.weights[train]
        found = relevance(rows, self.n_categories, z, None) if self.retuned else self.relevance
        trend, smooth = self._trend(train, found)
        task = Task(rows, self.n_categories, found, z, weights, smooth, len(train) == len(self.z))
        learners = list(PARTS.values())

        def fit(i: int) -> Part | None:
            return learners[i](task, len(PARTS) * seed + i) if used[len(SMOOTH) + i] else None

        fitted = map_threads(fit, range(len(PARTS)), n_jobs)
        return Parts(
            trend, dict(zip(PARTS, fitted, strict=True)), *_ranges(rows, self.n_categories)
        )

    def _weigh(self, old: BlendWeights, columns: Floats, held: Ints) -> BlendWeights:
        """New weights for the parts that have any in `old`."""
        kept, parts = np.flatnonzero(old.parts), np.zeros(len(old.parts))
        errors = columns[:, kept] - (self.z[held] - old.followed * columns[:, -1])[:, None]
        even = np.full(len(kept), 1 / len(kept))
        parts[kept] = stack_weights(errors, self.weights[held], even, SHRINK_PARTS, LEAST_WEIGHT)
        return replace(old, parts=parts)

    def _follow(self, old: BlendWeights, columns: Floats, held: Ints) -> BlendWeights:
        """With the share of the trend that rows beyond the range were found to follow."""
        flat = columns[:, :-1] @ old.parts - self.z[held]
        errors = np.column_stack([flat, flat + columns[:, -1]])
        usual = np.array([1 - USUALLY_FOLLOWED, USUALLY_FOLLOWED])
        found = stack_weights(errors, self.weights[held], usual, SHRINK_FOLLOWED)
        return replace(old, followed=float(found[1]))

    def _cross_weighed(self, old: BlendWeights, columns: Floats, held: Ints) -> Floats:
        """Centres for which no row helped to choose its own weights."""
        centres, parts = np.empty(len(held)), self.plan.parts[held]
        for part in np.unique(parts):
            own = parts == part
            rest = own if own.all() else ~own
            centres[own] = self._weigh(old, columns[rest], held[rest])(columns[own])
        return centres

    def fit(self, seed: int, n_jobs: int | None) -> Learnt:
        plan, columns, centres = self.plan, dict[int, Floats](), dict[int, Floats]()
        weights = BlendWeights(np.ones(len(SMOOTH) + len(PARTS)), USUALLY_FOLLOWED)

        def predict(numbers: list[int], used: Floats) -> None:
            def one(i: int) -> Floats:
                _, train, held = plan.folds[i]
                threads = n_jobs if len(numbers) == 1 else None
                return self._parts(train, used, 64 * seed + i, threads)(self.rows[held])

            columns.update(zip(numbers, map_threads(one, numbers, n_jobs), strict=True))

        def pooled(numbers: list[int]) -> tuple[Floats, Ints]:
            return np.vstack([columns[i] for i in numbers]), plan.held(numbers)

        def weigh_on(numbers: list[int], old: BlendWeights) -> BlendWeights:
            predict(numbers, old.parts)
            ends = np.cumsum([len(plan.folds[i].held) for i in numbers])[:-1]
            found = np.split(self._cross_weighed(old, *pooled(numbers)), ends)
            centres.update(zip(numbers, found, strict=True))
            return self._weigh(old, *pooled(numbers))

        random, baseline = plan.numbers(RANDOM), plan.numbers(BASELINE)
        weights = weigh_on(baseline or random, weights)
        regions = [i for i in range(len(plan.folds)) if i not in random + baseline]
        predict(regions, weights.parts)
        if tails := plan.numbers(TAIL):
            weights = self._follow(weights, *pooled(tails))
        centres.update({i: weights(columns[i]) for i in regions})
        if baseline:  # Trees gain with size, so the parts are weighed anew on the whole table.
            weights = weigh_on(random, weights)
        parts = self._parts(np.arange(len(self.z)), weights.parts, 64 * seed + 63, n_jobs)
        left_out = [Prediction(centres[i]) for i in range(len(plan.folds))]
        return Learnt(Blend(self.coordinates, self.transform, parts, weights), left_out)
