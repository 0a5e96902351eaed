"""What the parts build on, for any fold: the target's scale, the smooth fits and the offsets."""

import weakref
from collections.abc import Callable
from functools import partial
from threading import RLock
from typing import Any, NamedTuple

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.space import snap
from surefoot.columns.training import TrainingTable
from surefoot.columns.transform import Transform
from surefoot.folds.groups import weights_for_fitting
from surefoot.folds.plan import Plan
from surefoot.learners import gaussian_process
from surefoot.learners.backfitting import Backfitting
from surefoot.learners.offsets import Offsets
from surefoot.learners.outliers import without_outliers
from surefoot.learners.part import Base, Task
from surefoot.learners.plain_line import LineLearner, PlainLine
from surefoot.learners.ridge import Design
from surefoot.learners.surges import surges
from surefoot.learners.trend import Trend, TrendLearner, basis_of
from surefoot.primitives.basis import CURVE, SURFACE
from surefoot.relevance import relevance
from surefoot.series.panel import Panel

# With fewer rows than this, or than so many for each column, tuning on the held rows would flatter
# the errors, so each fold is tuned anew.
RETUNED_BELOW, ROWS_PER_COLUMN = 400, 10
MOST_TREND_ROWS = 20_000
IDENTITY_FAVOURED = 2.0  # in log evidence: a few rows can favour any scale by chance


def _at(values: np.ndarray, places: Ints) -> np.ndarray:
    """Without a copy, if these ascending places are all of them."""
    return values if len(places) == len(values) else values[places]


class Smoothed(NamedTuple):
    trend: Trend
    line: PlainLine
    offsets: Offsets
    task: Task


class Smoothing:
    """`relevance` is that of the `coordinates`. `transforms` gives the scales to choose from."""

    def __init__(
        self,
        table: TrainingTable,
        coordinates: Coordinates,
        relevance: Floats,
        plan: Plan,
        time: int | None,
        panel: Panel | None,
        transforms: Callable[[Floats], list[Transform]],
    ) -> None:
        self.table = table
        self.coordinates = coordinates
        self.relevance = relevance
        self.plan = plan
        self.time = time
        self.panel = panel
        self.rows = coordinates(table.rows)
        self.shown = ~np.isin(np.arange(len(relevance)), coordinates.many)
        if time is not None:
            self.shown[time] = False
        self.weights = weights_for_fitting(table.y, table.groups, table.weights)
        every = np.arange(len(table))
        # The smooth fits learn from these rows, which include all that holes are cut from.
        self.smoothed = plan.at_most(every, MOST_TREND_ROWS)
        self.smooth = self._trend_learner(self.smoothed, relevance)
        y = without_outliers(table.y, self.rows, coordinates, self.smoothed, self.smooth)
        self.line = self._line_learner(y, transforms(y))
        if y is not table.y:
            as_given = self._line_learner(table.y, transforms(table.y))
            if as_given.evidence > self.line.evidence:  # They were no outliers from a plain line.
                y, self.line = table.y, as_given
        self.transform = self._best_transform(y, transforms(y))
        self.z = self.transform.learnt(y)
        self.z -= self._surges()
        self.rise = 0.0
        level, self.rise = self._level(self.smooth, self.smoothed, np.arange(len(self.smoothed)))
        self.ridges = self.smooth.tune(level)
        n_groups = int(np.count_nonzero(np.bincount(table.groups)))
        self.retuned = n_groups < max(RETUNED_BELOW, ROWS_PER_COLUMN * self.rows.shape[1])
        self._lock = RLock()
        self._tuned: dict[Any, Any] = {}
        self.whole = self._fit(every, retuned=False)
        # A cycle of references would hold several times the table until the collector next ran.
        self.whole.task.shared = partial(Smoothing._shared, weakref.proxy(self))

    def _trend_learner(self, train: Ints, relevance: Floats) -> TrendLearner:
        rows, weights, least = self.rows[train], self.weights[train], self.table.least
        return TrendLearner(rows, weights, self.coordinates, relevance, self.shown, least)

    def _line_learner(self, y: Floats, transforms: list[Transform]) -> LineLearner:
        sample, ranked = self.smoothed, np.argsort(-self.relevance, kind="stable")
        return LineLearner(
            self.coordinates.derived(self.table.rows[sample]),
            y[sample],
            self.weights[sample],
            self.coordinates.n_categories,
            ranked[self.shown[ranked]],
            transforms,
        )

    def _surges(self) -> Floats | float:
        calendar, n_own = self.coordinates.calendar, len(self.table.n_categories)
        cycles = [
            own for j, own in zip(calendar.sources, calendar.cycles, strict=True) if j == self.time
        ]
        if not {"season", "fraction of a year"} & set(cycles) or self.time is None:
            return 0.0
        years = self.table.rows[:, self.time] / (365.25 if "season" in cycles else 1)
        if np.isnan(years).any():
            return 0.0
        n_categories, ranked = self.coordinates.n_categories, np.argsort(-self.relevance)
        ranked = np.append(self.time, ranked[(ranked < n_own) & self.shown[ranked]])
        sample = self.smoothed
        basis = basis_of(self.rows[sample], n_categories, ranked, bends=False)
        design = Design(basis.blocks(self.rows[sample]), self.weights[sample])
        return snap(surges(self.z[sample], years[sample], design, years))

    def _level(self, smooth: TrendLearner, smoothed: Ints, places: Ints) -> tuple[Floats, float]:
        """The targets at these `places` of `smooth` less their rise in time, and its slope.

        Whole years of a rise would otherwise look like a season. It is fitted together with the
        curves, so that a season does not look like a rise either.
        """
        rows = smoothed[places]
        if self.time is None:
            return self.z[rows], 0.0
        z, times = self.z[rows], np.nan_to_num(self.rows[rows, self.time])
        times -= times.mean()
        ridge = smooth.ridge(self.z[smoothed], CURVE)
        fitted = smooth.features @ smooth.solve([ridge], smooth.gram_of(places), places, times)
        apart = self.weights[rows] * (times - fitted[places, 0])
        # Within one year nothing tells the two apart, so such a fold goes by the whole table.
        share = max(apart @ times / (self.weights[rows] @ times**2 + 1e-9), 0)
        own = apart @ z / (apart @ times + 1e-9)
        slope = float(self.rise + (own - self.rise) * share**3 / (share**3 + 0.2**3))
        return z - slope * times, slope

    def _task(self, train: Ints, rows: Floats, z: Floats, base: Base, relevance: Floats) -> Task:
        return Task(
            rows=rows,
            z=z,
            weights=_at(self.weights, train),
            groups=_at(self.table.groups, train),
            base=base,
            places=train,
            coordinates=self.coordinates,
            relevance=relevance,
            shown=self.shown,
            time=self.time,
            n_table=len(self.rows),
            least=self.table.least,
        )

    def _best_transform(self, y: Floats, candidates: list[Transform]) -> Transform:
        """The scale on which the target is likeliest, under curves, a process or the plain line.

        Curves alone would take a logarithm to stand in for an interaction.
        """
        if len(candidates) == 1:
            return candidates[0]
        sample = self.smoothed

        def evidence(transform: Transform) -> float:
            z = transform.learnt(y[sample])
            if self.time is not None:  # A scale on which the rise is straight is the likelier.
                times = np.nan_to_num(self.rows[sample, self.time])
                z = z - times * (times @ z) / (times @ times + 1e-9)
            slopes = transform.log_slope(y[sample])
            found = self.smooth.evidence(self.smooth.ridge(z, CURVE))
            found += float(np.average(slopes, weights=self.weights[sample]))
            if len(sample) <= gaussian_process.MOST_TUNING_ROWS and self.shown.any():
                task = self._task(
                    sample, self.rows[sample], z, Base.nothing(len(z)), self.relevance
                )
                found = max(found, gaussian_process.tune(task).evidence + np.mean(slopes))
            if transform.shape == self.line.line.transform.shape:
                found = np.maximum(found, self.line.evidence)
            found += IDENTITY_FAVOURED / len(z) * (transform.shape == "identity")
            return round(float(found), 6)

        return max(candidates, key=evidence)

    def _backfitting(self, rows: Floats, relevance: Floats, weights: Floats) -> Backfitting:
        n_categories, n_own = self.coordinates.n_categories, len(self.table.n_categories)
        return Backfitting(rows, n_categories, relevance, weights, time=self.time, n_own=n_own)

    def _fit(self, train: Ints, retuned: bool) -> Smoothed:
        rows, z, weights = (_at(values, train) for values in (self.rows, self.z, self.weights))
        smooth, smoothed, relevant = self.smooth, self.smoothed, self.relevance
        if retuned:
            coordinates = self.coordinates
            relevant = relevance(rows, coordinates.n_categories, z, None, coordinates.located)
            smoothed = self.plan.at_most(train, MOST_TREND_ROWS)
            smooth = self._trend_learner(smoothed, relevant)
        inside = np.isin(train, smoothed)
        if not inside.any():
            return self._fit(train, retuned=True)
        places = np.searchsorted(smoothed, train[inside])
        left, _ = self._level(smooth, smoothed, places)
        ridges = smooth.tune(left) if retuned else self.ridges
        solve = partial(smooth.solve, ridges, smooth.gram_of(places), places)
        sets = self._backfitting(rows, relevant, weights)
        if sets.tables:  # The trend is fitted to what the offsets leave, as they are to it.
            first = (smooth.features @ solve(left))[places, SURFACE]
            some = self._backfitting(rows[inside], relevant, weights[inside])
            left = left - some.fit(left - first)(rows[inside]).totals
        coefficients = solve(left)
        trend = smooth.trend(coefficients)
        fits = (smooth.features @ coefficients)[places] if inside.all() else trend(rows)
        offsets = sets.fit(z - fits[:, SURFACE])
        shared = sets.left_out(offsets, z - fits[:, SURFACE], _at(self.table.groups, train))
        fits += shared.totals[:, None]
        encoded = _at(self.table.rows, train) if self.panel else np.empty((len(train), 0))
        base = Base(fits, shared.totals, shared.features, shared.in_time, encoded)
        for_line = np.flatnonzero(np.isin(self.smoothed, train))
        line = self.line.fit(for_line if len(for_line) else np.arange(len(self.smoothed)), retuned)
        task = self._task(train, rows, z, base, relevant)
        task.transform, task.panel = self.transform, self.panel
        return Smoothed(trend, line, offsets, task)

    def _shared(self, tune: Callable[[Task], Any]) -> Any:
        with self._lock:
            if tune not in self._tuned:
                self._tuned[tune] = tune(self.whole.task)
            return self._tuned[tune]

    def without(self, number: int | None) -> Smoothed:
        """The fits without a fold of the plan, or on all the rows."""
        found = self.whole
        if number is not None:
            found = self._fit(self.plan.folds[number].train, self.retuned)
            found.task.notes = self.whole.task.notes
            found.task.held = self.plan.folds[number].held
        if not (self.retuned and number in self.plan.ordinary):
            found.task.shared = self.whole.task.shared
        return found
