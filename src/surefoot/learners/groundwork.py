"""What the parts build on, for any fold: the target's scale, the smooth fits and the offsets."""

import weakref
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from threading import RLock
from typing import Any, NamedTuple

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.training import TrainingTable
from surefoot.columns.transform import Transform, without_wild_values
from surefoot.engine.ranks import MOST_PLAIN
from surefoot.folds.groups import weights_for_fitting
from surefoot.folds.plan import Plan
from surefoot.learners import gaussian_process
from surefoot.learners.backfitting import Backfitting
from surefoot.learners.basis import SURFACE, Basis
from surefoot.learners.offsets import Offsets
from surefoot.learners.part import Base, Source, Task
from surefoot.learners.trend import Trend, TrendLearner
from surefoot.relevance import relevance

# With fewer rows than this, or than so many for each column, tuning on the held rows would flatter
# the errors, so each fold is tuned anew.
RETUNED_BELOW, ROWS_PER_COLUMN = 400, 10
MOST_TREND_ROWS = 20_000
IDENTITY_FAVOURED = 2.0  # in log evidence: a few rows can favour any scale by chance


def _at(values: np.ndarray, places: Ints) -> np.ndarray:
    """Without a copy, if these ascending places are all of them."""
    return values if len(places) == len(values) else values[places]


class Laid(NamedTuple):
    trend: Trend
    offsets: Offsets
    task: Task


class Groundwork:
    """`source` has the rows of `table`, and `relevance` is that of its coordinates."""

    def __init__(self, table: TrainingTable, source: Source, relevance: Floats, plan: Plan) -> None:
        self.table, self.source, self.relevance, self.plan = table, source, relevance, plan
        self.rows = source.coordinates(table.rows)
        self.n_categories = source.coordinates.n_categories
        self.time, y = table.roles.time, without_wild_values(table.y)
        self.shown = (self.n_categories <= MOST_PLAIN) & (np.arange(len(relevance)) != self.time)
        self.weights = weights_for_fitting(y, table.groups, table.weights)
        # The smooth fits learn from these rows, which include all that holes are cut from.
        self.smoothed = plan.at_most(np.arange(len(y)), MOST_TREND_ROWS)
        self.smooth = self._trend_learner(self.smoothed, relevance)
        self.transform = self._best_transform(y)
        self.z = self.transform.learnt(y)
        self.ridges = self.smooth.tune(self.z[self.smoothed])
        n_groups = int(np.count_nonzero(np.bincount(table.groups)))
        self.retuned = n_groups < max(RETUNED_BELOW, ROWS_PER_COLUMN * self.rows.shape[1])
        self._lock, self._tuned = RLock(), dict[Any, Any]()
        self.whole = self._lay(np.arange(len(y)), retuned=False)
        # A cycle of references would hold several times the table until the collector next ran.
        self.whole.task.shared = partial(Groundwork._shared, weakref.proxy(self))

    def _trend_learner(self, train: Ints, relevance: Floats) -> TrendLearner:
        rows, located = self.rows[train], self.source.coordinates.located
        basis = Basis.learn(rows, self.n_categories, relevance, self.shown, located)
        return TrendLearner(basis, rows, self.weights[train])

    def _task(self, train: Ints, rows: Floats, z: Floats, base: Base, relevance: Floats) -> Task:
        source = replace(self.source, positions=_at(self.source.positions, train))
        return Task(
            rows=rows, source=source, z=z, weights=_at(self.weights, train),
            groups=_at(self.table.groups, train), base=base, n_categories=self.n_categories,
            relevance=relevance, shown=self.shown, time=self.time,
            n_table=len(self.rows), held=np.empty(0, np.int64),
        )  # fmt: skip

    def _best_transform(self, y: Floats) -> Transform:
        """The scale on which the target is likeliest, under the curves and a Gaussian process.

        Curves alone would take a logarithm to stand in for an interaction. Rates are not
        transformed, so that their centres are means, which an exposure multiplies.
        """
        candidates, sample = Transform.candidates(y), self.smoothed
        if self.table.roles.exposure is not None or len(candidates) == 1:
            return candidates[0]
        nothing = Base.nothing(len(sample))

        def evidence(transform: Transform) -> float:
            z, slopes = transform.learnt(y[sample]), transform.log_slope(y[sample])
            curves = self.smooth.evidence(z) + np.average(slopes, weights=self.weights[sample])
            if len(sample) > gaussian_process.MOST_TUNING_ROWS or not self.shown.any():
                return float(curves)
            task = self._task(sample, self.rows[sample], z, nothing, self.relevance)
            process = gaussian_process.tune(task).evidence
            return float(max(curves, process + np.mean(slopes)))

        found = [
            evidence(t) + IDENTITY_FAVOURED / len(sample) * (t.shape == "identity")
            for t in candidates
        ]
        return candidates[int(np.argmax(np.round(found, 6)))]

    def _lay(self, train: Ints, retuned: bool) -> Laid:
        rows, z, n_own = _at(self.rows, train), _at(self.z, train), len(self.table.n_categories)
        smooth, smoothed, found = self.smooth, self.smoothed, self.relevance
        if retuned:
            found = relevance(rows, self.n_categories, z, None, self.source.coordinates.located)
            smooth = self._trend_learner(
                smoothed := self.plan.at_most(train, MOST_TREND_ROWS), found
            )
        inside = np.isin(train, smoothed)
        if not inside.any():
            return self._lay(train, retuned=True)
        places = np.searchsorted(smoothed, train[inside])
        ridges = smooth.tune(z[inside]) if retuned else self.ridges
        gram, weights = smooth.gram_of(places), _at(self.weights, train)
        sets = Backfitting(rows, self.n_categories, found, weights, time=self.time, n_own=n_own)
        left = z[inside]
        if sets.cells:  # The trend is fitted to what the offsets leave, as they are to it.
            first = smooth.values(smooth.fit(ridges, gram, places, left))[places, SURFACE]
            some = Backfitting(
                rows[inside], self.n_categories, found, weights[inside], time=self.time, n_own=n_own
            )
            left = left - some.fit(left - first)(rows[inside]).totals
        trend = smooth.fit(ridges, gram, places, left)
        fits = smooth.values(trend)[places] if inside.all() else trend(rows)
        offsets = sets.fit(z - fits[:, SURFACE])
        shared = sets.left_out(offsets, z - fits[:, SURFACE], _at(self.table.groups, train))
        fits += shared.totals[:, None]
        base = Base(fits, shared.totals, shared.features)
        return Laid(trend, offsets, self._task(train, rows, z, base, found))

    def _shared(self, tune: Callable[[Task], Any]) -> Any:
        with self._lock:
            if tune not in self._tuned:
                self._tuned[tune] = tune(self.whole.task)
            return self._tuned[tune]

    def without(self, number: int | None) -> Laid:
        """The groundwork without a fold of the plan, or on all the rows."""
        found = self.whole
        if number is not None:
            found = self._lay(self.plan.folds[number].train, self.retuned)
            found.task.notes = self.whole.task.notes
            found.task.held = self.plan.folds[number].held
        if not (self.retuned and number in self.plan.ordinary):
            found.task.shared = self.whole.task.shared
        return found
