"""Fitting the default model: every part on every fold, and weights from their left-out errors."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.encoding import as_seen_from
from surefoot.engine.threads import map_threads
from surefoot.folds.plan import BASELINE, MOST_REHEARSED
from surefoot.folds.regions import LATER, TAIL
from surefoot.learners.blend import PLAIN, SMOOTH, Blend, Mixture
from surefoot.learners.boosted_trees import (
    boosted_alone,
    boosted_for_the_largest,
    boosted_on_the_surface,
)
from surefoot.learners.factor_levels import has_levels
from surefoot.learners.following import Following, following
from surefoot.learners.gaussian_process import MOST_ROWS, gaussian_process
from surefoot.learners.learner import Learnt, Prediction
from surefoot.learners.part import Part, Task
from surefoot.learners.random_trees import boosted_random_trees, random_trees
from surefoot.learners.smoothing import Smoothed, Smoothing
from surefoot.learners.stacking import stack_weights
from surefoot.terms import Terms

QUICK, SERIES, INTERPOLATOR = "random trees on the lines' errors", "series", "Gaussian process"
# A part that cannot be fitted to a table gives None.
PARTS: dict[str, Callable[[Task, int], Part | Following | None]] = {
    QUICK: random_trees,
    "boosted trees on the surface's errors": boosted_on_the_surface,
    "boosted trees": boosted_alone,
    "boosted trees for the largest targets": boosted_for_the_largest,
    "boosted random trees": boosted_random_trees,
    INTERPOLATOR: gaussian_process,
    SERIES: following,
}
NAMES = [*SMOOTH, *PARTS]
FOLDS_AT_ONCE = 5
CROWD = 25  # rows in a square of a map. More get no more say, lest one town choose for all
# These were tuned on the carved main tables of the benchmarks.
LEAST_WEIGHT = 0.03  # a part with less is not grown again
LEAST_GAIN = 0.01  # in squared error, for a part to be kept on a large table
PRUNED_FROM = 1000  # rows. Fewer cannot tell so small a gain, and take little time
JUDGED_ON = 1200  # left-out rows are enough to tell which parts the other folds can do without
USUALLY_FOLLOWED, SHRINK_PARTS, SHRINK_FOLLOWED = 0.75, 0.003, 0.2
SHRINK_TO_SERIES = 10  # in rows. A short history cannot show that following it is best
# These were tuned on the tails of tables drawn by lot.
USUAL_GUESSES, SHRINK_GUESSES = np.array([0, 0.1, 0.9]), 0.1
# Of parts that err by less than this, the plain line is taken, as it alone is exact past the range.
AS_GOOD_AS_EXACT = 1e-4


def _precisions(terms: Terms) -> Floats:
    noise = terms["series noise"].values if "series noise" in terms else np.ones(1)
    return np.asarray(1 / (noise / np.median(noise) + 0.25))


class BlendLearner:
    def __init__(
        self, smoothing: Smoothing, seed: int, n_jobs: int | None, progress: Callable[[str], None]
    ) -> None:
        self.smoothing = smoothing
        self.plan = smoothing.plan
        self.z = smoothing.z
        self.seed = seed
        self.n_jobs = n_jobs
        self.progress = progress
        self.weights = smoothing.weights
        if (crowds := smoothing.whole.task.crowds) is not None:
            self.weights = smoothing.weights / np.maximum(crowds / CROWD, 1)
        # For each fold so far: which parts were fitted, and what its blend says of the held rows.
        self.grown: dict[int, list[bool]] = {}
        self.columns: dict[int, Floats] = {}
        self.log_variances: dict[int, Floats] = {}
        self.precisions = np.ones(len(self.z))
        self.terms: dict[int, Terms] = {}
        self.left_out: dict[int, Prediction] = {}

    def _blend(self, smoothed: Smoothed, parts: list[Part | Following | None]) -> Blend:
        """Without its weights."""
        trend, line, offsets, task = smoothed
        free = (task.coordinates.n_categories > 0) | np.isnan(task.rows).all(axis=0)
        return Blend(
            coordinates=task.coordinates,
            transform=self.smoothing.transform,
            basis=trend.basis,
            kernel=trend.kernel,
            line=line,
            offsets=offsets,
            parts=dict(zip(PARTS, parts, strict=True)),
            low=np.where(free, -np.inf, np.fmin.reduce(task.rows)),
            high=np.where(free, np.inf, np.fmax.reduce(task.rows)),
            weights=np.ones(len(NAMES)),
            guesses=USUAL_GUESSES,
            followed=0.0,
            error=0.0,
            line_error=1.0,
            usual_variances=np.zeros(len(NAMES) + 1),
        )

    def _blends(self, numbers: Sequence[int | None], used: Floats) -> list[Blend]:
        """Of the parts that have weight in `used`, fitted without each fold, or to all the rows."""
        used = used + np.isin(NAMES, [SERIES])  # The scale needs it, whatever weight it has.
        smoothed = map_threads(self.smoothing.without, numbers, self.n_jobs)
        learners = [*PARTS.values()]
        jobs = list(product(np.flatnonzero(used[len(SMOOTH) :]).tolist(), range(len(numbers))))
        # The interpolator's first fit does the work of all, so it starts at once.
        jobs.sort(key=lambda job: job != ([*PARTS].index(INTERPOLATOR), 0))

        def fit(job: tuple[int, int]) -> Part | Following | None:
            k, number = job[0], numbers[job[1]]
            seed = 64 * self.seed + (63 if number is None else number)
            return learners[k](smoothed[job[1]].task, len(PARTS) * seed + k)

        fitted = dict(zip(jobs, map_threads(fit, jobs, self.n_jobs), strict=True))
        return [
            self._blend(own, [fitted.get((k, i)) for k in range(len(PARTS))])
            for i, own in enumerate(smoothed)
        ]

    def _predict(self, numbers: list[int], used: Floats) -> None:
        def one(pair: tuple[int, Blend]) -> None:
            i, blend = pair
            kind, train, held = self.plan.folds[i]
            table = self.smoothing.table
            encoded = as_seen_from(table.rows, table.n_categories, train, held)
            rows = as_seen_from(self.smoothing.rows, blend.coordinates.n_categories, train, held)
            self.grown[i] = [True] * len(SMOOTH) + [p is not None for p in blend.parts.values()]
            self.columns[i], self.terms[i] = blend.each_part(encoded, rows, used)
            if kind == LATER:  # A fold with less history is less like the final model.
                self.precisions[held] = _precisions(self.terms[i]) * (len(train) / len(table)) ** 2
            self.log_variances[i] = blend.log_variances(rows, used)

        for at in range(0, len(numbers), FOLDS_AT_ONCE):
            self.progress(f"Leaving out fold {len(self.columns) + 1} of {len(self.plan.folds)}")
            some = numbers[at : at + FOLDS_AT_ONCE]
            map_threads(one, list(zip(some, self._blends(some, used), strict=True)), self.n_jobs)

    def _pooled(self, numbers: list[int]) -> tuple[Floats, Ints]:
        return np.vstack([self.columns[i] for i in numbers]), self.plan.held(numbers)

    def _at_stake(self, mixture: Mixture, columns: Floats, held: Ints) -> Floats:
        """The rows' weights in judging the parts.

        On a logarithm's scale, the few largest targets must not count as any other. A row far
        beyond the range says more of the guesses than of the parts. A noisy series says little.
        """
        values, changes, _ = columns[:, mixture.parts > 0].T
        stakes = self.smoothing.transform.stakes(np.median(values, axis=0))
        stakes *= self.precisions[held] / self.precisions[held].mean()
        return np.asarray(self.weights[held] * stakes / (1 + np.abs(changes).max(axis=0) ** 4))

    def _weigh(self, old: Mixture, columns: Floats, held: Ints) -> Mixture:
        """New weights for the parts that have any in `old`."""
        kept, parts = np.flatnonzero(old.parts), np.zeros(len(old.parts))
        each = columns @ [1, 1, old.followed] - self.z[held, None]
        errors = np.vstack([each[:, kept], AS_GOOD_AS_EXACT * (kept != PLAIN)])
        weights = self._at_stake(old, columns, held)
        with_prior = np.append(weights, weights.sum())
        usual, shrink = np.ones(len(kept)), SHRINK_PARTS
        if (is_series := kept == NAMES.index(SERIES)).any():
            usual += 2 * len(kept) * is_series
            shrink += SHRINK_TO_SERIES / len(held)
        parts[kept] = stack_weights(errors, with_prior, usual / usual.sum(), shrink, LEAST_WEIGHT)
        squares = np.column_stack([each @ parts, each[:, PLAIN]]) ** 2
        error, line_error = np.sqrt(np.average(squares, 0, weights)).round(7).tolist()
        return old._replace(parts=parts, error=error, line_error=line_error)

    def _pruned(self, old: Mixture, columns: Floats, held: Ints) -> Floats:
        """The smooth parts, the series, and the others that each add enough for their time."""
        weights = self._at_stake(old, columns, held)

        def error(used: Floats) -> float:
            found = self._weigh(old._replace(parts=used), columns, held).centres(columns)
            return float(weights @ (found - self.z[held]) ** 2)

        least = LEAST_GAIN * min(len(self.z) / MOST_REHEARSED, 1) ** 2
        used, others = old.parts + np.isin(NAMES, SMOOTH), 1 - np.eye(len(NAMES))
        is_costly = ~np.isin(NAMES, [*SMOOTH, SERIES])
        while len(kept := np.flatnonzero(used * is_costly)):
            if error(fewer := min(used * others[kept], key=error)) > (1 + least) * error(used):
                break
            used = fewer
        return used

    def _guess(self, old: Mixture) -> Mixture:
        """With the weights that the tails and later rows predicted so far give to the guesses."""
        if not (beyond := [i for i in self.plan.numbers(TAIL, LATER) if i in self.columns]):
            return old
        columns, held = self._pooled(beyond)
        errors = old.each_guess(columns) - self.z[held, None]
        found = stack_weights(errors, self.weights[held], USUAL_GUESSES, SHRINK_GUESSES)
        return old._replace(guesses=found)

    def _follow(self, old: Mixture, columns: Floats, held: Ints) -> Mixture:
        """With the share of the pace that later rows were found to follow."""
        each = [old._replace(followed=share).centres(columns) for share in (0, 1)]
        errors = np.column_stack(each) - self.z[held, None]
        usual = np.array([1 - USUALLY_FOLLOWED, USUALLY_FOLLOWED])
        found = stack_weights(errors, self.weights[held], usual, SHRINK_FOLLOWED)
        return old._replace(followed=float(found[1]))

    def _grown(self, numbers: list[int], used: Floats) -> Mixture:
        """Predict these folds. The result has weight on the parts that could be fitted to all."""
        self._predict([i for i in numbers if i not in self.columns], used)
        grown = np.all([self.grown[i] for i in numbers], axis=0)
        return Mixture(grown * used, USUAL_GUESSES, USUALLY_FOLLOWED)

    def _weigh_on(self, numbers: list[int], old: Mixture) -> Mixture:
        """The folds get centres for which no row helped to choose its own weights."""
        columns, held = self._pooled(numbers)
        if self.plan.folds[numbers[0]].kind == LATER:
            old = self._guess(self._follow(self._weigh(old, columns, held), columns, held))
        centres, parts = np.empty(len(held)), self.plan.parts[held]
        for part in np.unique(parts):
            own = parts == part
            rest = own if own.all() else ~own
            centres[own] = self._weigh(old, columns[rest], held[rest]).centres(columns[own])
        ends = np.cumsum([len(self.columns[i]) for i in numbers])[:-1]
        mixture = self._weigh(old, columns, held)
        self._keep(numbers, mixture, np.split(centres, ends))
        return mixture

    def _keep(self, numbers: list[int], mixture: Mixture, centres: list[Floats]) -> None:
        for i, own in zip(numbers, centres, strict=True):
            disagreement = mixture.disagreement(self.columns[i])
            self.left_out[i] = Prediction(own, terms=self.terms[i], disagreement=disagreement)

    def _rehearse(self, mixture: Mixture) -> Mixture:
        """Predict all the folds that are left, and find what to guess beyond the range."""
        rest = [i for i in range(len(self.plan.folds)) if i not in self.left_out]
        self._predict(rest := [i for i in rest if i not in self.plan.ordinary], mixture.parts)
        mixture = self._guess(mixture)
        self._keep(rest, mixture, [mixture.centres(self.columns[i]) for i in rest])
        return mixture

    def _weigh_large(self) -> Mixture:
        """Holes are rehearsed with the quick parts. One fold shows which are worth their time."""
        baseline, ordinary = self.plan.numbers(BASELINE), self.plan.ordinary
        quick = self._grown(baseline, 1.0 * np.isin(NAMES, [*SMOOTH, QUICK, SERIES]))
        guesses = self._rehearse(self._weigh_on(baseline, quick)).guesses
        every = self._grown(ordinary[-1:], np.ones(len(NAMES)))._replace(guesses=guesses)
        used = self._pruned(every, *self._pooled(ordinary[-1:]))
        return self._weigh_on(ordinary, self._grown(ordinary, used)._replace(guesses=guesses))

    def _weigh_small(self) -> Mixture:
        ordinary = self.plan.ordinary
        n_held = np.cumsum([len(self.plan.folds[i].held) for i in ordinary])
        first = ordinary[: np.searchsorted(n_held, JUDGED_ON) + 1]
        used: Floats = np.ones(len(NAMES))
        if len(first) < len(ordinary) and not self.plan.numbers(LATER):
            used = self._pruned(self._grown(first, used), *self._pooled(first))
        every = self._grown(ordinary, used)
        mixture = self._weigh_on(ordinary, every)
        if len(self.z) >= PRUNED_FROM:
            with_series = mixture.parts + every.parts * np.isin(NAMES, [SERIES])
            used = self._pruned(mixture._replace(parts=with_series), *self._pooled(ordinary))
            mixture = self._weigh_on(ordinary, every._replace(parts=used))
        return self._rehearse(mixture)

    def fit(self) -> Learnt:
        plan, whole = self.plan, self.smoothing.whole.task
        is_large = len(plan.sample) < len(self.z) and plan.numbers(BASELINE)
        mixture = self._weigh_large() if is_large else self._weigh_small()
        weights = mixture.parts
        # A design needs its interpolator, whatever weight that earned on the levels.
        n_categories = whole.coordinates.n_categories
        is_design = len(self.z) <= MOST_ROWS and has_levels(whole.rows, n_categories)
        self.progress("Fitting to all the rows")
        [blend] = self._blends([None], weights + (np.isin(NAMES, [INTERPOLATOR]) & is_design))
        usual = np.vstack([self.log_variances[i] for i in plan.ordinary]).mean(axis=0)
        powers = np.append(weights, 1)
        left_out = [
            self.left_out[i]._replace(variances=np.exp(self.log_variances[i] @ powers).copy)
            for i in range(len(plan.folds))
        ]
        blend = replace(
            blend,
            weights=weights,
            guesses=mixture.guesses,
            followed=mixture.followed,
            error=mixture.error,
            line_error=mixture.line_error,
            usual_variances=usual,
        )
        return Learnt(blend, left_out)
