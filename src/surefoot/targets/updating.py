"""Taking newly known targets into a fitted one."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from surefoot.arrays import Floats, Ints
from surefoot.calibration.calibration import Calibration
from surefoot.calibration.drift import Drift, History, Level, Levels, NewPlaces
from surefoot.calibration.growth import known_times
from surefoot.calibration.tracking import WIDTH_COVERAGE, before, track_levels, track_width
from surefoot.forecasts.curves import Curves
from surefoot.forecasts.forecast import interval_levels
from surefoot.forecasts.outcomes import Grid
from surefoot.learners.offsets import labels_of
from surefoot.sparsity.distance import Distance
from surefoot.targets.new_rows import NewRows
from surefoot.targets.target import Target

STEPS_IN_A_BATCH, MOST_STEPS, MOST_ROWS, MOST_CELLS = 8, 200, 20_000, 400_000
MOST_SERIES_COLUMNS = 4
NOVEL_BELOW = 0.05  # a p-value
ABSURD, ABSURD_AMONG = 10.0, 15  # an error so many deviations from the median of so many rows


def _seen(curves: Curves, y: Floats, rng: np.random.Generator) -> Floats:
    """Each row's mean, deviation, latent value, remote share and three ends."""
    levels = np.insert(interval_levels(WIDTH_COVERAGE), 1, 0.5)
    ranks, masses = curves.ranks(y, rng)
    latent = np.where(masses > 1e-9, curves.transform.undo(curves.latent(ranks[:, None]))[:, 0], y)
    found = curves.mean(), curves.deviations(), latent, curves.remote_shares()
    return np.column_stack([*found, curves.latent(levels[None])])


def _steps(times: Floats) -> Floats:
    """The times, with at most `STEPS_IN_A_BATCH` different ones."""
    distinct, places = np.unique(times, return_inverse=True)
    steps = np.arange(len(distinct)) * STEPS_IN_A_BATCH // len(distinct)
    return np.asarray(distinct[np.searchsorted(steps, steps)][places])


@dataclass
class Update:
    """The rows of `new` that are `taken` now end the table that `distance` is over."""

    target: Target
    new: NewRows
    y: Floats
    taken: Ints
    distance: Distance

    def __post_init__(self) -> None:
        has_target = np.flatnonzero(~np.isnan(self.y[self.taken]))
        self.known, self.positions = self.taken[has_target], len(self.target.y) + has_target
        self.table = self.distance.reference.table
        self.rng = np.random.default_rng(len(self.table))

    def _exposures(self, positions: Ints) -> Floats:
        j = self.target.roles.exposure
        return np.ones(len(positions)) if j is None else self.table[positions, j]

    def _times(self) -> Floats:
        """Without a time column, a batch comes after the last, in no order of its own."""
        target, n = self.target, len(self.known)
        if (j := target.roles.time) is None:
            return len(target.y) + self.rng.permutation(n).astype(np.float64)
        last = np.fmax.reduce(
            self.table[:, j], initial=target.calibration.locator.times.max(initial=0)
        )
        return np.nan_to_num(self.table[self.positions, j], nan=last)

    def _history(self, calibration: Calibration) -> History:
        target, drift, known = self.target, self.target.drift, self.known
        blocks = replace(target, drift=None, calibration=calibration).curves(self.new)
        found = [_seen(curves.kept(), np.nan_to_num(self.y[at]), self.rng) for at, curves in blocks]
        p_values = np.hstack([self.new.tested(at.start, at.stop).p_values for at, _ in blocks])
        means, deviations, latent, remote, *ends = np.vstack(found)[known].T
        novel = (p_values[known] < NOVEL_BELOW) & (remote > target.record.remote_shares.mean())
        if drift is not None and drift.places is not None:
            novel |= drift.places(self.new.rows[known])[:, 0] > 0.5

        errors, earlier = (self.y[known] - means) / deviations, np.zeros(ABSURD_AMONG)
        if drift is not None:
            earlier = np.append(earlier, drift.history.errors / drift.history.deviations)
        among = np.append(earlier, errors)[-max(len(errors), ABSURD_AMONG) :]
        reach = ABSURD * max(1.0, 1.5 * float(np.median(np.abs(among - np.median(among)))))
        drawn_in = np.clip(errors, np.median(among) - reach, np.median(among) + reach)
        own = History(
            rows=self.positions, batches=np.full(len(known), self.positions[0]),
            times=_steps(self._times()), means=means, deviations=deviations,
            errors=deviations * np.where(novel, errors, drawn_in), latent=latent,
            ends=np.column_stack(ends), novel=novel, left=np.full(len(known), np.nan),
        )  # fmt: skip
        return own if drift is None else drift.history + own

    def _series(self) -> list[list[int]]:
        """The columns that each level goes by, the coarsest first."""
        n_categories = self.distance.reference.n_categories
        ranked = np.argsort(-self.target.importances, kind="stable")
        own = ranked[n_categories[ranked] > 1][:MOST_SERIES_COLUMNS].tolist()
        return [[], [len(n_categories)], *([j] for j in own), *[own] * (len(own) > 1)]

    def _follow(self, history: History, calibration: Calibration) -> tuple[Levels, float]:
        """The levels and the width, from the latest steps."""
        recent = history.take(np.argsort(history.times, kind="stable")[-MOST_ROWS:])
        recent = recent.take(
            np.flatnonzero(recent.times >= np.unique(recent.times)[-MOST_STEPS:][0])
        )
        steps = np.unique(recent.times, return_inverse=True)[1]
        asked = np.array([steps, pd.Series(steps).groupby(recent.batches).transform("min")])
        # In time, later rows are the new normal. Otherwise a new place says nothing of old ones.
        counted = 1.0 * (~recent.novel | (self.target.roles.time is not None))
        edges = np.unique(np.quantile(self.target.record.means, [0.2, 0.4, 0.6, 0.8]))
        levels = Levels(calibration.outcomes.low >= 0, edges, [])
        units = levels.units(recent.means, self._exposures(recent.rows))
        weights = counted * (units / recent.deviations) ** 2
        if not weights.any():
            return levels, 1.0
        weights = np.minimum(weights / np.median(weights[weights > 0]), 10)
        errors = np.divide(recent.errors, units, out=0 * units, where=weights > 0)
        seen = levels.seen(self.table[recent.rows], recent.means)
        after = 0 * units
        foretold: Floats = np.zeros(asked.shape)
        for columns in self._series():
            names, labels = np.unique(labels_of(seen, columns), return_inverse=True)
            if not columns or 1 < len(names) <= MOST_CELLS / (steps.max() + 1):
                table = track_levels(labels, asked, errors - after, errors - foretold, weights)
                after += table[labels, steps]
                foretold += before(table, labels, asked)
                levels.each.append(Level(columns, names, table[:, -1].copy()))

        foretold = levels.held(foretold)
        values = (
            recent.latent / (1 + foretold)
            if levels.proportional
            else recent.latent - foretold * units
        )
        (low, median, high), z = recent.ends.T, calibration.transform(values)
        needed = np.abs(z - median) / (np.where(z > median, high - median, median - low) + 1e-9)
        return levels, track_width(needed, asked, counted)

    def _places(self, history: History, width: float) -> NewPlaces | None:
        novel = history.take(np.flatnonzero(history.novel))
        if not len(novel.rows):
            return None
        reference, exposures = self.distance.reference, self._exposures(novel.rows)
        at, errors = np.searchsorted(reference.used, novel.rows), novel.left / exposures
        places = NewPlaces(self.distance, np.zeros((len(reference.used), 3)))
        places.values[at, 0], places.values[at, 1] = 1, errors
        others = places(self.table[novel.rows], reference.groups[at])[:, 1]
        # How far their neighbours' errors foretold theirs. With no evidence it is half way.
        sizes = np.hypot(errors, others) + novel.deviations / exposures
        share = np.clip(
            (errors @ (others / sizes**2) + 0.25) / ((others / sizes) @ (others / sizes) + 0.5),
            0,
            1,
        )
        places.values[at, 1] *= share
        ordinary = width * np.median(history.deviations / self._exposures(history.rows))
        places.values[at, 2] = np.maximum((errors - share * others) ** 2 - ordinary**2, 0)
        return places

    def _admitting(self, y: Floats) -> Calibration:
        """The calibration, without any limit or grid that was read from the data and is broken."""
        calibration = self.target.calibration
        outcomes, locator = calibration.outcomes, calibration.locator
        if y.min() < outcomes.low:
            outcomes = replace(outcomes, low=0.0 if y.min() >= 0 else -np.inf)
        if y.max() > outcomes.high:
            outcomes = replace(outcomes, high=np.inf)
        if outcomes.grid is not None and (outcomes.grid.value(outcomes.grid.place(y)) != y).any():
            known = self.target.y[~np.isnan(self.target.y)]
            outcomes = replace(outcomes, grid=Grid.find(np.append(known, y)))
        if outcomes is calibration.outcomes:
            return calibration
        bounds = calibration.transform(np.array([outcomes.low, outcomes.high]))
        return replace(calibration, outcomes=outcomes, locator=replace(locator, bounds=bounds))

    def _supported(self, calibration: Calibration) -> Calibration:
        """Distances and horizons are now measured from the new rows too."""
        locator, whole = calibration.locator, self.distance.reference
        old, n = locator.support.reference, len(self.target.y)
        table = self.table
        if not np.array_equal(old.table, table[:n], equal_nan=True):
            table = np.vstack([old.table, table[n:]])
        reference = replace(
            whole, table=table, used=np.append(old.used, self.positions), hidden=old.hidden
        )
        indexed = np.append(locator.support.indexed, self.positions)
        support = replace(locator.support, reference=reference, indexed=indexed)
        locator = replace(locator, support=support)
        if locator.time is not None:
            locator.times = known_times(
                np.append(locator.times, table[self.positions, locator.time])
            )
        return replace(calibration, locator=locator)

    def run(self) -> Target:
        target = replace(self.target, y=np.append(self.target.y, self.y[self.taken]))
        if not len(self.known):
            drift = target.drift
            if drift is not None:
                drift = replace(drift, places=self._places(drift.history, drift.width))
            return replace(target, drift=drift)
        calibration = self._admitting(self.y[self.known])
        history = self._history(calibration)
        levels, width = self._follow(history, calibration)
        own = history.take(np.arange(-len(self.known), 0))
        units = levels.units(own.means, self._exposures(own.rows))
        history.left[-len(self.known) :] = own.errors - units * levels(
            self.table[own.rows], own.means
        )
        drift = Drift(history, levels, width, self._places(history, width))
        return replace(target, calibration=self._supported(calibration), drift=drift)
