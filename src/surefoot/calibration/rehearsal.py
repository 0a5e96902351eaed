"""Calibration: leave rows out, at random and as holes, and learn from the errors."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.calibration import folds as ways
from surefoot.calibration.folds import LATER, RANDOM, TAIL, Fold
from surefoot.calibration.learners import Learner
from surefoot.calibration.response import Transform
from surefoot.calibration.spread import Noise, Spread
from surefoot.calibration.support import N_DISTANCES, Support
from surefoot.engine.threads import map_threads

# A larger table is rehearsed on a sample, and calibrated on rows that the sample never touched.
MOST_STUDIED, STUDIED, MOST_HELD_BACK = 12_000, 8000, 5000
NOISE_TREES, REHEARSAL_NOISE_TREES, N_TYPICAL = 40, 12, 64


@dataclass
class Calibration:
    """From a row's predicted centre to the distribution of its response."""

    transform: Transform
    weights: Floats
    support: Support
    noise: Noise
    spread: Spread
    errors: Floats  # of ordinary left-out rows, each over its spread, sorted
    typical: Floats  # a few errors over the noise alone, to average a mean over

    def scales(self, rows: Floats, centres: Floats) -> tuple[Floats, Floats]:
        """The local noise, and the whole spread."""
        noise = self.noise(rows, centres)
        return self.spread.noise_only(noise), self.spread(noise, self.support.measure(rows))

    def means(self, centres: Floats, noise: Floats) -> Floats:
        """Undoing a logarithm gives a median, so this averages over the errors (Duan 1983)."""
        if self.transform.shape == "identity":
            return self.transform.undo(centres)
        return np.asarray(
            self.transform.undo(centres[:, None] + np.outer(noise, self.typical)).mean(axis=1)
        )

    def _levels(self) -> Floats:
        return np.arange(1, len(self.errors) + 1) / (len(self.errors) + 1)

    def quantiles(self, centres: Floats, scales: Floats, levels: Floats) -> Floats:
        errors = np.interp(levels, self._levels(), self.errors)
        return self.transform.undo(centres[:, None] + np.outer(scales, errors))

    def cdf(self, centres: Floats, scales: Floats, values: Floats) -> Floats:
        errors = (self.transform(values) - centres[:, None]) / scales[:, None]
        return np.asarray(np.interp(errors, self.errors, self._levels(), left=0, right=1))


def divide(groups: Ints, timed: bool, rng: np.random.Generator) -> tuple[Ints, Fold | None]:
    """The rows to rehearse on, and for a large table the fold that calibrates."""
    n = len(groups)
    if n <= MOST_STUDIED:
        return np.arange(n), None
    held = ways.deal(groups, max(8, n // MOST_HELD_BACK), rng) == 0
    if timed or held.sum() > 2 * MOST_HELD_BACK or len(np.unique(groups[held])) < 200:
        return np.sort(rng.permutation(n)[:STUDIED]), None
    rest = np.flatnonzero(~held)
    return np.sort(rng.permutation(rest)[:STUDIED]), Fold(RANDOM, rest, np.flatnonzero(held))


@dataclass
class Rehearsal:
    """One table's calibration. `rows` are in `Coordinates`."""

    learner: Learner
    rows: Floats
    n_categories: Ints
    shares: Floats
    leading: Ints
    y: Floats
    seed: int
    n_jobs: int | None

    def plan(self, studied: Ints, groups: Ints, time: int | None) -> list[Fold]:
        rng, rows, groups = np.random.default_rng(self.seed), self.rows[studied], groups[studied]
        # A fold's model has fewer rows than the final one, which a small table feels the most.
        hands = ways.deal(groups, 10 if len(studied) < 600 else 5, rng)
        carved = rows[:, self.leading[self.leading != time]]
        folds = [*ways.random_folds(hands), *ways.hole_folds(carved, groups, hands, rng)]
        folds += [] if time is None else ways.later_folds(rows[:, time], groups, hands)
        return [Fold(kind, studied[train], studied[held]) for kind, train, held in folds]

    def _each(
        self, work: Callable[[int], Floats], numbers: Iterable[int], threaded: bool = True
    ) -> dict[int, Floats]:
        numbers = list(numbers)
        return dict(
            zip(numbers, map_threads(work, numbers, self.n_jobs if threaded else None), strict=True)
        )

    def _support(self, train: Ints) -> Support:
        return Support.learn(self.rows[train], self.n_categories, self.shares, self.leading)

    def _centres(self, folds: list[Fold]) -> list[Floats]:
        """Each fold's predictions. The parts are weighed on the rows that new ones resemble."""
        learner = self.learner

        def predict(kinds: set[str]) -> dict[int, Floats]:
            numbers = (i for i, fold in enumerate(folds) if fold.kind in kinds)
            return self._each(lambda i: learner.left_out(folds[i], i), numbers, learner.threaded)

        def pooled(kind: str, without: int = -1) -> tuple[Floats, Ints]:
            numbers = [i for i in parts if folds[i].kind == kind and i != without]
            return np.vstack([parts[i] for i in numbers]), np.hstack(
                [folds[i].held for i in numbers]
            )

        kinds = {fold.kind for fold in folds}
        parts = predict({RANDOM, LATER})
        # No random fold's own rows choose the weights that it is scored with.
        own = {i: learner.weigh(*pooled(RANDOM, i)) for i in parts if folds[i].kind == RANDOM}
        learner.weights = learner.weigh(*pooled(LATER if LATER in kinds else RANDOM))
        parts |= predict(kinds - {RANDOM, LATER})
        for kind in [kind for kind in (LATER, TAIL) if kind in kinds][:1]:
            learner.weights = learner.weigh_carry(learner.weights, *pooled(kind))
        return [parts[i] @ own.get(i, learner.weights) for i in range(len(folds))]

    def run(self, folds: list[Fold], held_back: Fold | None) -> tuple[Calibration, Ints, Floats]:
        """The calibration, the ordinary rows that it was made on, and their left-out means."""
        learner, rows, z = self.learner, self.rows, self.learner.z
        held = np.concatenate([fold.held for fold in folds])
        kinds = np.concatenate([np.full(len(fold.held), fold.kind) for fold in folds])
        by_fold = self._centres(folds)
        centres, at_random = np.concatenate(by_fold), kinds == RANDOM
        sizes = np.abs(z[held] - centres)

        known, known_centres, relative = held[at_random], centres[at_random], sizes[at_random]
        relative = np.minimum(relative, np.quantile(relative, 0.995)) + 1e-9

        def learn_noise(train: Ints, n_trees: int, number: int) -> Noise:
            kept = np.isin(known, train)
            return Noise.learn(
                rows[known[kept]], known_centres[kept], relative[kept] / relative.mean(),
                self.n_categories, n_trees, 64 * self.seed + number,
            )  # fmt: skip

        def judge(i: int) -> Floats:
            """The noise and the distances of a fold's rows, as seen from its training rows."""
            kind, train, new = folds[i]
            noise = learn_noise(
                train, NOISE_TREES if kind in (RANDOM, LATER) else REHEARSAL_NOISE_TREES, i
            )
            return np.column_stack(
                [noise(rows[new], by_fold[i]), self._support(train).measure(rows[new])]
            )

        judged = np.vstack([*self._each(judge, range(len(folds))).values()])
        spread = Spread.learn(sizes, judged[:, 0], judged[:, 1:], at_random)
        noise = learn_noise(known, 2 * NOISE_TREES, len(folds))

        ordinary = kinds == LATER if LATER in kinds else at_random
        held, centres, noises, measures = (
            held[ordinary],
            centres[ordinary],
            judged[ordinary, 0],
            judged[ordinary, 1:],
        )
        if held_back is not None:
            held, parts = held_back.held, learner.left_out(held_back, len(folds), self.n_jobs)
            learner.weights = learner.weigh(parts, held)
            centres, measures = (
                parts @ learner.weights,
                self._support(held_back.train).measure(rows[held]),
            )
            noises = noise(rows[held], centres)
            spread = replace(spread, usual=np.median(measures[:, :N_DISTANCES], axis=0))

        errors = np.sort((learner.transform(self.y[held]) - centres) / spread(noises, measures))
        tame = np.sort((z[held] - centres) / spread.noise_only(noises))
        typical = np.repeat(tame, N_TYPICAL).reshape(N_TYPICAL, -1).mean(axis=1)
        assert learner.weights is not None
        support = self._support(np.arange(len(rows)))
        calibration = Calibration(
            learner.transform, learner.weights, support, noise, spread, errors, typical
        )
        return calibration, held, calibration.means(centres, spread.noise_only(noises))
