"""Learning each row's noise and spread, from rows left out at random and as holes."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata

from surefoot.arrays import Bools, Floats, Ints
from surefoot.calibration.conformal import conformal_quantiles
from surefoot.calibration.growth import Growth, known_times
from surefoot.calibration.left_out import LeftOut
from surefoot.calibration.locator import Located, Locator, correction_inputs
from surefoot.calibration.noise import NoiseLearner
from surefoot.calibration.spread import JUDGED, FlagWidening, Spread
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.training import TrainingTable
from surefoot.engine.threads import map_threads
from surefoot.folds.groups import group_sizes, weights_for_ranking
from surefoot.folds.plan import BASELINE, PLACE, Plan
from surefoot.folds.regions import BALL, BAND, LATER, RANDOM, TAIL
from surefoot.forecasts.outcomes import Outcomes
from surefoot.learners.learner import Learnt
from surefoot.relevance import most_relevant
from surefoot.sparsity.support import Support

NOISE_TREES, REHEARSAL_NOISE_TREES = 40, 12


@dataclass
class Rehearsal:
    """What a calibration is learnt from."""

    table: TrainingTable
    plan: Plan
    learnt: Learnt
    coordinates: Coordinates
    support: Support
    seed: int
    n_jobs: int | None

    def __post_init__(self) -> None:
        self.ordinary = known = self.gather(RANDOM, LATER)
        self.growth = Growth.learn(known.hints, np.abs(known.errors), known.weights)
        p, n_more = len(self.table.n_categories), 1 + known.hints.sizes.shape[1]
        # For each of the corrections' inputs; and those of them that divide rows into segments.
        self.n_categories = np.append(self.coordinates.n_categories, np.zeros(n_more, np.int64))
        self.columns = np.append(
            most_relevant(self.support.relevance), range(p, len(self.n_categories))
        )

    def gather(self, *kinds: str) -> LeftOut:
        numbers = self.plan.numbers(*kinds)
        return LeftOut.gather(
            numbers, self.table, self.plan, self.learnt, self.support, self.n_jobs
        )

    def inputs(self, found: LeftOut) -> Floats:
        rows, logs = self.coordinates(self.table.rows[found.rows]), self.growth.logs(found.hints)
        return correction_inputs(rows, self.table.roles.time, found.centres, logs)

    def _sizes(self, found: LeftOut) -> Floats:
        return np.abs(found.errors) / self.growth(found.hints)

    def pieces(self, known: LeftOut, judged: LeftOut) -> list[tuple[Bools, Bools]]:
        """Pairs of some `judged` rows, and the `known` rows that may be learnt from for them."""
        if judged is known:
            parts: Ints = self.plan.parts[known.rows]
            pairs = [(parts == part, parts != part) for part in np.unique(parts)]
        else:
            trained = {i: self.plan.folds[i].train for i in np.unique(judged.folds)}
            pairs = [
                (judged.folds == i, np.isin(known.rows, train)) for i, train in trained.items()
            ]
        return [(own, rest if rest.any() else ~rest) for own, rest in pairs]

    def _noise_learner(self, known: LeftOut) -> NoiseLearner:
        inputs, sizes = self.inputs(known), self._sizes(known)
        return NoiseLearner(inputs, self.n_categories, self.columns, sizes, known.weights)

    def _noise(
        self, learner: NoiseLearner, known: LeftOut, judged: LeftOut, n_trees: int
    ) -> Floats:
        """The noise of each `judged` row, from a model that never saw its error."""
        inputs, noise = self.inputs(judged), np.empty((len(judged.rows), 2))
        pieces = self.pieces(known, judged)

        def work(i: int) -> None:
            own, rest = pieces[i]
            noise[own] = learner.fit(rest, n_trees, 64 * self.seed + i)(inputs[own])

        map_threads(work, range(len(pieces)), self.n_jobs)
        return noise

    def _ratios(self, spread: Spread, found: LeftOut, noise: Floats) -> Floats:
        doubts = np.sqrt(np.maximum(found.hints.variances, 1))
        return self._sizes(found) / spread(noise, found.measures, doubts)

    def _for_blocks(
        self, spread: Spread, learner: NoiseLearner, known: LeftOut, noise: Floats
    ) -> Spread:
        """A map's blocks, against the `known` rows that have this `noise`."""
        [usual] = conformal_quantiles(self._ratios(spread, known, noise), known.weights, JUDGED)
        held = self.gather(PLACE)
        ratios = self._ratios(
            spread, held, self._noise(learner, known, held, REHEARSAL_NOISE_TREES)
        )
        blocks = self.support.reference.groups[held.rows]
        weights = weights_for_ranking(rankdata(ratios), blocks, held.weights * group_sizes(blocks))
        return spread.for_blocks(ratios, weights, held.measures, usual)

    def _rehearsed(self, ordinary: Spread, learner: NoiseLearner, noise: Floats) -> Spread:
        """With what holes and blocks show. They are held against random folds of the same rows."""
        known = self.ordinary
        if self.plan.numbers(BASELINE):
            learner = self._noise_learner(known := self.gather(BASELINE))
            noise = self._noise(learner, known, known, NOISE_TREES)
        columns = [
            (self._sizes(known), known.weights / known.weights.mean(), noise, known.measures)
        ]
        spread = Spread.of_ordinary(*columns[0])
        if self.plan.numbers(TAIL, BAND, BALL):
            holes = self.gather(TAIL, BAND, BALL)
            own = self._noise(learner, known, holes, REHEARSAL_NOISE_TREES)
            weights = holes.weights * group_sizes(holes.rows)
            columns.append((self._sizes(holes), weights / weights.mean(), own, holes.measures))
        slopes = spread.rehearsed(*map(np.concatenate, zip(*columns, strict=True)))
        if self.plan.numbers(PLACE):
            afar = self._for_blocks(spread.with_slopes(*slopes), learner, known, noise).afar
            ordinary = replace(ordinary, afar=afar)
        return ordinary.with_slopes(*slopes)

    def run(self, outcomes: Outcomes) -> tuple[Locator, Located]:
        """The locator of new rows, and the ordinary rows as it would see them."""
        known, learner = self.ordinary, self._noise_learner(self.ordinary)
        noise, time = self._noise(learner, known, known, NOISE_TREES), self.table.roles.time
        spread = Spread.of_ordinary(self._sizes(known), known.weights, noise, known.measures)
        spread = self._rehearsed(spread, learner, noise)
        transform, y = self.learnt.predictor.transform, self.table.y
        credible = np.array([y.min() - np.ptp(y), y.max() + np.ptp(y)])
        if self.table.exposures is not None:  # Any size of target is, with enough exposure.
            credible = np.array([-np.inf, np.inf])
        locator = Locator(
            coordinates=self.coordinates,
            time=time,
            times=np.empty(0) if time is None else known_times(self.table.rows[:, time]),
            support=self.support,
            growth=self.growth,
            noise=learner.fit(
                np.ones(len(known.rows), np.bool_), 2 * NOISE_TREES, 64 * self.seed + 63
            ),
            spread=spread,
            flagged=FlagWidening(),
            bounds=transform(np.array([outcomes.low, outcomes.high])),
            credible=transform(credible),
        )
        rows = learner.inputs, known.centres, known.quantiles
        return locator, locator.located(*rows, noise, known.measures, known.hints)
