"""Fitting the default model: every part on every fold, and weights from their left-out errors."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.threads import map_threads
from surefoot.folds.plan import BASELINE, MOST_REHEARSED
from surefoot.folds.regions import LATER, TAIL
from surefoot.learners.blend import SMOOTH, Blend, BlendWeights, Parts
from surefoot.learners.boosted_trees import boosted_alone, boosted_on_the_surface
from surefoot.learners.gaussian_process import MOST_ROWS, gaussian_process
from surefoot.learners.groundwork import Groundwork
from surefoot.learners.learner import Learnt, Prediction
from surefoot.learners.levels import has_levels
from surefoot.learners.part import Part, Task
from surefoot.learners.random_trees import boosted_random_trees, random_trees
from surefoot.learners.stacking import stack_weights

QUICK, INTERPOLATOR = "random trees on the lines' errors", "Gaussian process"
# A part that cannot be fitted to a table gives None.
PARTS: dict[str, Callable[[Task, int], Part | None]] = {
    QUICK: random_trees,
    "boosted trees on the surface's errors": boosted_on_the_surface,
    "boosted trees": boosted_alone,
    "boosted random trees": boosted_random_trees,
    INTERPOLATOR: gaussian_process,
}
NAMES = [*SMOOTH, *PARTS]
FOLDS_AT_ONCE = 5
CROWD = 25  # rows in a square of a map. More get no more say, lest one town choose for all
# These were tuned on the carved main tables of the benchmarks.
LEAST_WEIGHT = 0.03  # a part with less is not grown again
LEAST_GAIN = 0.01  # in squared error, for a part to be kept on a large table
PRUNED_FROM = 1000  # rows. Fewer cannot tell so small a gain, and take little time
USUALLY_FOLLOWED, SHRINK_PARTS, SHRINK_FOLLOWED = 0.75, 0.003, 0.2


def _ranges(rows: Floats, n_categories: Ints) -> tuple[Floats, Floats]:
    """The least and greatest of each numeric column; no limits for the others."""
    free = (n_categories > 0) | np.isnan(rows).all(axis=0)
    low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
    return np.where(free, -np.inf, low), np.where(free, np.inf, high)


class BlendLearner:
    def __init__(self, ground: Groundwork, seed: int, n_jobs: int | None) -> None:
        self.ground, self.plan, self.seed, self.n_jobs = ground, ground.plan, seed, n_jobs
        self.weights = ground.weights
        if (crowds := ground.whole.task.crowds) is not None:
            self.weights = ground.weights / np.maximum(crowds / CROWD, 1)
        # For each fold so far, the results of `Parts` and of its `doubts` on the held rows.
        self.columns, self.doubts = dict[int, Floats](), dict[int, Floats]()
        self.centres, self.grown = dict[int, Floats](), dict[int, list[bool]]()

    def _parts(self, numbers: Sequence[int | None], used: Floats) -> list[Parts]:
        """The parts that have weight in `used`, fitted without each fold, or to all the rows."""
        laid, learners = map_threads(self.ground.without, numbers, self.n_jobs), [*PARTS.values()]
        jobs = list(product(np.flatnonzero(used[len(SMOOTH) :]).tolist(), range(len(numbers))))
        # The interpolator's first fit does the work of all, so it starts at once.
        jobs.sort(key=lambda job: job != ([*PARTS].index(INTERPOLATOR), 0))

        def fit(job: tuple[int, int]) -> Part | None:
            k, number = job[0], numbers[job[1]]
            seed = 64 * self.seed + (63 if number is None else number)
            return learners[k](laid[job[1]].task, len(PARTS) * seed + k)

        fitted, found = dict(zip(jobs, map_threads(fit, jobs, self.n_jobs), strict=True)), []
        for i, (trend, offsets, task) in enumerate(laid):
            others = {name: fitted.get((k, i)) for k, name in enumerate(PARTS)}
            found.append(Parts(trend, offsets, others, *_ranges(task.rows, task.n_categories)))
        return found

    def _predict(self, numbers: list[int], used: Floats) -> None:
        def one(pair: tuple[int, Parts]) -> None:
            i, parts = pair
            self.grown[i] = [True] * len(SMOOTH) + [p is not None for p in parts.others.values()]
            held = self.ground.rows[self.plan.folds[i].held]
            self.columns[i], self.doubts[i] = parts(held), parts.doubts(held)

        for at in range(0, len(numbers), FOLDS_AT_ONCE):
            some = numbers[at : at + FOLDS_AT_ONCE]
            map_threads(one, list(zip(some, self._parts(some, used), strict=True)), self.n_jobs)

    def _pooled(self, numbers: list[int]) -> tuple[Floats, Ints]:
        return np.vstack([self.columns[i] for i in numbers]), self.plan.held(numbers)

    def _weigh(self, old: BlendWeights, columns: Floats, held: Ints) -> BlendWeights:
        """New weights for the parts that have any in `old`."""
        kept, parts = np.flatnonzero(old.parts), np.zeros(len(old.parts))
        errors = columns[:, kept] @ [1, old.followed] - self.ground.z[held, None]
        even, weights = np.full(len(kept), 1 / len(kept)), self.weights[held]
        parts[kept] = stack_weights(errors, weights, even, SHRINK_PARTS, LEAST_WEIGHT)
        return replace(old, parts=parts)

    def _pruned(self, old: BlendWeights, columns: Floats, held: Ints) -> Floats:
        """The smooth parts, and those others that each add enough to be worth their time."""

        def error(used: Floats) -> float:
            found = self._weigh(replace(old, parts=used), columns, held)(columns)
            return float(self.weights[held] @ (found - self.ground.z[held]) ** 2)

        least = LEAST_GAIN * min(len(self.ground.z) / MOST_REHEARSED, 1) ** 2
        used, others = old.parts + np.isin(NAMES, SMOOTH), 1 - np.eye(len(NAMES))
        while len(kept := len(SMOOTH) + np.flatnonzero(used[len(SMOOTH) :])):
            if error(fewer := min(used * others[kept], key=error)) > (1 + least) * error(used):
                break
            used = fewer
        return used

    def _follow(self, old: BlendWeights, columns: Floats, held: Ints) -> BlendWeights:
        """With the share of the trend that rows beyond the range were found to follow."""
        values, changes = (old.parts @ columns).T
        errors = np.column_stack([values, values + changes]) - self.ground.z[held, None]
        usual = np.array([1 - USUALLY_FOLLOWED, USUALLY_FOLLOWED])
        found = stack_weights(errors, self.weights[held], usual, SHRINK_FOLLOWED)
        return replace(old, followed=float(found[1]))

    def _grown(self, numbers: list[int], used: Floats) -> BlendWeights:
        """Predict these folds. The result has weight on the parts that could be fitted to all."""
        self._predict([i for i in numbers if i not in self.columns], used)
        grown = np.all([self.grown[i] for i in numbers], axis=0)
        return BlendWeights(grown * used, USUALLY_FOLLOWED)

    def _weigh_on(self, numbers: list[int], old: BlendWeights) -> BlendWeights:
        """The folds get centres for which no row helped to choose its own weights."""
        columns, held = self._pooled(numbers)
        if self.plan.folds[numbers[0]].kind == LATER:
            old = self._follow(self._weigh(old, columns, held), columns, held)
        centres, parts = np.empty(len(held)), self.plan.parts[held]
        for part in np.unique(parts):
            own = parts == part
            rest = own if own.all() else ~own
            centres[own] = self._weigh(old, columns[rest], held[rest])(columns[own])
        ends = np.cumsum([len(self.columns[i]) for i in numbers])[:-1]
        self.centres.update(zip(numbers, np.split(centres, ends), strict=True))
        return self._weigh(old, columns, held)

    def _rehearse(self, weights: BlendWeights) -> float:
        """Predict all the folds that are left, and find how far a trend is to be followed."""
        rest = [i for i in range(len(self.plan.folds)) if i not in self.centres]
        self._predict(rest := [i for i in rest if i not in self.plan.ordinary], weights.parts)
        if (tails := self.plan.numbers(TAIL)) and not self.plan.numbers(LATER):
            weights = self._follow(weights, *self._pooled(tails))
        self.centres.update({i: weights(self.columns[i]) for i in rest})
        return weights.followed

    def _weigh_large(self) -> BlendWeights:
        """Holes are rehearsed with the quick parts. One fold shows which are worth their time."""
        baseline, ordinary = self.plan.numbers(BASELINE), self.plan.ordinary
        quick = self._grown(baseline, 1.0 * np.isin(NAMES, [*SMOOTH, QUICK]))
        followed = self._rehearse(self._weigh_on(baseline, quick))
        every = replace(self._grown(ordinary[-1:], np.ones(len(NAMES))), followed=followed)
        used = self._pruned(every, *self._pooled(ordinary[-1:]))
        return self._weigh_on(ordinary, replace(self._grown(ordinary, used), followed=followed))

    def fit(self) -> Learnt:
        plan, ground = self.plan, self.ground
        if len(plan.sample) < len(ground.z) and plan.numbers(BASELINE):
            weights = self._weigh_large()
        else:
            every = self._grown(plan.ordinary, np.ones(len(NAMES)))
            weights = self._weigh_on(plan.ordinary, every)
            if len(ground.z) >= PRUNED_FROM:
                used = self._pruned(weights, *self._pooled(plan.ordinary))
                weights = self._weigh_on(plan.ordinary, replace(every, parts=used))
            weights = replace(weights, followed=self._rehearse(weights))
        # A design needs its interpolator, whatever weight that earned on the levels.
        is_design = len(ground.z) <= MOST_ROWS and has_levels(ground.rows, ground.n_categories)
        is_needed = np.isin(NAMES, [INTERPOLATOR]) & is_design
        [parts] = self._parts([None], weights.parts + is_needed)
        left_out = [
            Prediction(self.centres[i], variances=weights.variances(self.doubts[i]).copy)
            for i in range(len(plan.folds))
        ]
        usual = np.vstack([self.doubts[i] for i in plan.ordinary]).mean(axis=0)
        return Learnt(
            Blend(ground.source.coordinates, ground.transform, parts, weights, usual), left_out
        )
