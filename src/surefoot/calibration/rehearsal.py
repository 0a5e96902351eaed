"""Calibration: leave rows out, at random and as holes, and learn from the errors."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.calibration.blend import combine
from surefoot.calibration.distribution import Calibration, conformal_levels
from surefoot.calibration.folds import LATER, RANDOM, TAIL, Fold
from surefoot.calibration.learners import Learner
from surefoot.calibration.spread import Noise, Spread
from surefoot.calibration.support import N_DISTANCES, Support
from surefoot.engine.threads import map_threads

NOISE_TREES, REHEARSAL_NOISE_TREES, N_TYPICAL = 40, 12, 64


class LeftOut(NamedTuple):
    """Rows as a fit without them saw them."""

    rows: Ints
    centres: Floats
    noise: Floats
    measures: Floats

    @classmethod
    def join(cls, pieces: Iterable["LeftOut"]) -> "LeftOut":
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))


def _for_the_future(later: Floats, at_random: Floats) -> Floats:
    """Sorted errors of later rows, made symmetric and no smaller than those of random rows.

    Five past periods are few, and the way that they drifted says little of the next.
    """
    levels = conformal_levels(len(later))
    choices = [later, -later[::-1], np.interp(levels, conformal_levels(len(at_random)), at_random)]
    return np.sort(np.where(levels > 0.5, np.max(choices, axis=0), np.min(choices, axis=0)))


@dataclass
class Rehearsal:
    """One table's calibration. `rows` are in `Coordinates`; random folds come first, later last."""

    learner: Learner
    folds: list[Fold]
    rows: Floats
    places: Floats  # the same rows, for distances
    n_categories: Ints
    shares: Floats
    leading: Ints
    y: Floats
    seed: int
    n_jobs: int | None

    def _numbers(self, kind: str) -> list[int]:
        return [i for i, fold in enumerate(self.folds) if fold.kind == kind]

    @property
    def _n_untimed(self) -> int:
        return len(self.folds) - len(self._numbers(LATER))

    def _support(self, train: Ints) -> Support:
        return Support.learn(self.places[train], self.n_categories, self.shares, self.leading)

    def _centres(self) -> list[Floats]:
        """Each fold's predictions. This also settles the learner's weights."""
        learner, folds, random = self.learner, self.folds, self._numbers(RANDOM)

        def predict(numbers: range) -> list[Floats]:
            n_jobs = self.n_jobs if learner.threaded else None
            return map_threads(lambda i: learner.left_out(folds[i], i), numbers, n_jobs)

        def pooled(numbers: list[int]) -> tuple[Floats, Ints]:
            return np.vstack([parts[i] for i in numbers]), np.hstack(
                [folds[i].held for i in numbers]
            )

        parts = predict(range(len(random)))
        # No random fold's own rows choose the weights that it is scored with.
        own = {i: learner.weigh(*pooled([k for k in random if k != i])) for i in random}
        learner.weights = learner.weigh(*pooled(random))
        parts += predict(range(len(random), len(folds)))
        if tails := self._numbers(TAIL):
            learner.weights = learner.weigh_carry(learner.weights, *pooled(tails))
        return [combine(parts[i], own.get(i, learner.weights)) for i in range(len(folds))]

    def _left_out(self) -> tuple[list[LeftOut], Noise]:
        """Each fold's rows as seen from its own training rows, and the noise model of them all."""
        centres, random = self._centres(), self._numbers(RANDOM)
        known = np.hstack([self.folds[i].held for i in random])
        known_centres = np.hstack(centres[: len(random)])
        sizes = np.abs(self.learner.z[known] - known_centres)
        sizes = np.minimum(sizes, np.quantile(sizes, 0.995)) + 1e-9

        def learn_noise(train: Ints, n_trees: int, number: int) -> Noise:
            kept = np.isin(known, train)
            return Noise.learn(
                self.rows[known[kept]], known_centres[kept], sizes[kept] / sizes.mean(),
                self.n_categories, n_trees, 64 * self.seed + number,
            )  # fmt: skip

        def judge(i: int) -> LeftOut:
            kind, train, held = self.folds[i]
            n_trees = NOISE_TREES if kind in (RANDOM, LATER) else REHEARSAL_NOISE_TREES
            noise = learn_noise(train, n_trees, i)(self.rows[held], centres[i])
            return LeftOut(held, centres[i], noise, self._support(train).measure(self.places[held]))

        by_fold = map_threads(judge, range(len(self.folds)), self.n_jobs)
        return by_fold, learn_noise(known, 2 * NOISE_TREES, self._n_untimed)

    def _held_back(self, fold: Fold, noise: Noise) -> LeftOut:
        """A large table's calibration rows. Trees gain with size, so the parts are weighed anew."""
        parts, rows = (
            self.learner.left_out(fold, len(self.folds), self.n_jobs),
            self.rows[fold.held],
        )
        self.learner.weights = self.learner.weigh(parts, fold.held)
        centres = combine(parts, self.learner.weights)
        return LeftOut(
            fold.held,
            centres,
            noise(rows, centres),
            self._support(fold.train).measure(self.places[fold.held]),
        )

    def run(self, held_back: Fold | None) -> tuple[Calibration, Ints, Floats]:
        """The calibration, the rows that it was made on, and their left-out means."""
        learner, (by_fold, noise) = self.learner, self._left_out()
        # Later rows are judged against this spread, and so have no part in it.
        every = LeftOut.join(by_fold[: self._n_untimed])
        ordinary = LeftOut.join(by_fold[i] for i in self._numbers(RANDOM))
        sizes = np.abs(learner.z[every.rows] - every.centres)
        spread = Spread.learn(sizes, every.noise, every.measures, len(ordinary.rows))
        if held_back is not None:
            ordinary = self._held_back(held_back, noise)
            spread = replace(spread, usual=np.median(ordinary.measures[:, :N_DISTANCES], axis=0))

        def errors_of(found: LeftOut) -> Floats:
            misses = learner.transform(self.y[found.rows]) - found.centres
            return np.sort(misses / spread(found.noise, found.measures))

        errors = errors_of(ordinary)
        tame = np.sort(
            (learner.z[ordinary.rows] - ordinary.centres) / spread.noise_only(ordinary.noise)
        )
        typical = np.repeat(tame, N_TYPICAL).reshape(N_TYPICAL, -1).mean(axis=1)
        if later := self._numbers(LATER):
            ordinary = LeftOut.join(by_fold[i] for i in later)
            errors = _for_the_future(errors_of(ordinary), errors)
        assert learner.weights is not None
        support = self._support(np.arange(len(self.rows)))
        result = Calibration(
            learner.transform, learner.weights, support, noise, spread, errors, typical
        )
        return (
            result,
            ordinary.rows,
            result.means(ordinary.centres, spread.noise_only(ordinary.noise)),
        )
