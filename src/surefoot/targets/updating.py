"""Taking newly known targets into a fitted one."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter
from scipy.special import ndtri

from surefoot.arrays import Floats, Ints
from surefoot.calibration.drift import LEAST_DEVIATION, Drift, History, nearby
from surefoot.calibration.tracking import track_levels, track_width
from surefoot.columns.training import blanked
from surefoot.folds.copies import row_codes
from surefoot.folds.groups import group_sizes
from surefoot.forecasts.curves import Curves
from surefoot.learners.blend import Blend
from surefoot.learners.exposure import Exposed
from surefoot.learners.learner import Predictor
from surefoot.primitives.lookup import Lookup, labels_of
from surefoot.sparsity.distance import Distance
from surefoot.sparsity.support import Support
from surefoot.targets.new_rows import NewRows
from surefoot.targets.target import Block, Target

STEPS_IN_A_BATCH, MOST_STEPS, MOST_ROWS, MOST_CELLS = 8, 200, 20_000, 400_000
# An outcome is held between a quantile and its opposite, so that no one can rule. Its level is 2
# over the number of rows in the update, within these limits.
HELD = 0.002, 0.02


def _fences(curves: Curves, tail: float, step: float) -> tuple[Floats, Floats, Floats]:
    """The median, between the limits that an outcome is held within.

    Rare jumps say little of the level, so they are held too, unless most outcomes are one value.
    """
    levels = np.array([tail, 0.15, 0.3, 0.5, 0.7, 0.85, 1 - tail])
    low, lower, below, median, above, upper, high = curves.quantiles(levels).T
    reach = np.where((below < median) & (median < above), 3 * (upper - lower), np.inf)
    low = np.minimum(np.maximum(low, lower - reach), median - step)
    high = np.maximum(np.minimum(high, upper + reach), median + step)
    return low, median, high


def _seen(block: Block, y: Floats, tail: float, rng: np.random.Generator) -> Floats:
    """For each row, the columns of a `History` from `means` to `scores`, and its remote share."""
    found = block.fitted()
    curves = found.curves
    low, median, high = _fences(curves, tail, block.target.calibration.outcomes.step)
    held = replace(curves, values=np.clip(curves.values, low[:, None], high[:, None]))
    deviations = np.maximum(held.deviations(), LEAST_DEVIATION * (high - low) / 2)
    ranks = curves.ranks(y, rng.random((len(y), 1)))[:, 0]
    beyond = y - np.clip(y, low, high)
    scores = ndtri(np.clip(ranks, tail, 1 - tail)) + beyond / deviations
    remote = (found.sizes.remote / found.sizes.whole) ** 2
    return np.column_stack(
        [found.means, low, median, high, held.mean(), deviations, scores, remote]
    )


def _steps(times: Floats) -> Floats:
    """The times, with at most `STEPS_IN_A_BATCH` different ones."""
    distinct, places = np.unique(times, return_inverse=True)
    steps = np.arange(len(distinct)) * STEPS_IN_A_BATCH // len(distinct)
    return np.asarray(distinct[np.searchsorted(steps, steps)][places])


def _held_errors(history: History, y: Floats, series: Ints) -> Floats:
    """The errors, each held near the median of those about it in time, of all rows or its series.

    So one absurd outcome counts for little, and a run of them counts in full.
    """
    low, median, high = history.ends.T
    offsets = (y - median) / history.deviations
    of_all = median_filter(offsets, 7, mode="constant")
    order = np.argsort(series, kind="stable")
    places = np.arange(len(y)) + 2 * series[order]  # Two zeros part each series from the next.
    apart = np.zeros(places[-1] + 1)
    apart[places] = offsets[order]
    of_series = np.empty(len(y))
    of_series[order] = median_filter(apart, 5, mode="constant")[places]
    shifts = np.where(np.abs(of_all) > np.abs(of_series), of_all, of_series) * history.deviations
    shifts *= (2 * shifts > high - median) | (2 * shifts < low - median)
    return np.asarray(np.clip(y - shifts, low, high) + shifts - history.expected)


def _speaking_for_one(categories: Floats, steps: Ints, earlier: Floats) -> Ints:
    """For each step, the column of which it holds only a category or two, or else -1.

    Any stretch of as many `earlier` rows, which are in order, must hold at least twice as many.
    """
    found = np.full(steps.max() + 1, -1)
    for step, size in enumerate(np.bincount(steps)):
        counts = [len(np.unique(own)) for own in categories[steps == step].T]
        starts = np.linspace(0, max(len(earlier) - size, 0), 8).astype(np.int64)
        most = 0.0
        for j in np.flatnonzero(np.array(counts) <= 2):
            usual = min(len(np.unique(earlier[at : at + size, j])) for at in starts)
            if usual >= 2 * counts[j] and usual / counts[j] > most:
                most, found[step] = usual / counts[j], j
    return found


@dataclass
class Update:
    """The `target` already ends with the values of the rows of `new` that are `taken`.

    Those rows end the table that `distance`, the sparsity test's, is over.
    """

    target: Target
    new: NewRows
    taken: Ints
    distance: Distance

    def __post_init__(self) -> None:
        self.table = self.distance.reference.table
        first = len(self.table) - len(self.taken)
        has_target = np.flatnonzero(~np.isnan(self.target.y[first:]))
        self.known = self.taken[has_target]
        self.positions = first + has_target
        self.rng = np.random.default_rng(len(self.table))

    def _exposures(self, positions: Ints) -> Floats:
        return self.target.roles.exposures(self.table[positions])

    def _history(self, target: Target) -> History:
        known, drift = self.known, target.drift
        y = np.zeros(len(self.new))
        y[known] = target.y[self.positions]
        blocks = target.blocks(self.new)
        tail = float(np.clip(2 / len(known), *HELD))
        seen = np.vstack([_seen(block, y[block.at], tail, self.rng) for block in blocks])[known]
        p_values = np.hstack([self.new.tested(b.at.start, b.at.stop).p_values for b in blocks])
        novel = (p_values[known] < 0.05) & (seen[:, -1] > target.record.remote_shares.mean())
        if drift is not None and drift.places is not None:
            novel |= nearby(drift.distance, drift.places, self.new.rows[known])[:, 0] > 0.5
        batches = np.full(len(known), self.positions[0])
        times: Floats = batches.astype(np.float64)
        for role in target.roles:
            times = role.times(self.table[self.positions], times)
        own = History(
            rows=self.positions,
            batches=batches,
            times=_steps(times),
            means=seen[:, 0],
            ends=seen[:, 1:4],
            expected=seen[:, 4],
            deviations=seen[:, 5],
            scores=seen[:, 6],
            novel=novel,
            left=y[known] - seen[:, 0],
        )
        return own if drift is None else drift.history + own

    def _categories(self) -> list[int]:
        """The columns that may name a series, the most important first."""
        ranked = np.argsort(-self.target.importances, kind="stable")
        return list(ranked[self.distance.reference.n_categories[ranked] > 1][:4].tolist())

    def _narrowed_to(self, recent: History, steps: Ints) -> Ints:
        """For each row, the column that a level must go by to learn from it, or else -1.

        One shop's file says nothing of the other shops.
        """
        columns = self._categories()
        earlier = self.table[: self.distance.reference.n_fitted]
        times: Floats = np.random.default_rng(0).random(len(earlier))
        for role in self.target.roles:
            times = role.times(earlier, times)
        earlier = earlier[:, columns][np.argsort(times, kind="stable")]
        places = _speaking_for_one(self.table[recent.rows][:, columns], steps, earlier)
        return np.array([*columns, -1])[places[steps]]

    def _followed(self, drift: Drift) -> Drift:
        """With the levels and the width, from the latest steps."""
        history = drift.history
        recent = history.take(np.lexsort((history.scores * 1e6 % 1, history.times))[-MOST_ROWS:])
        recent = recent.take(
            np.flatnonzero(recent.times >= np.unique(recent.times)[-MOST_STEPS:][0])
        )
        steps = np.unique(recent.times, return_inverse=True)[1]
        # In time, later rows are the new normal. Otherwise a new place says nothing of old ones.
        is_dated = self.target.roles.time is not None
        counted = 1.0 * (~recent.novel | is_dated)
        units = drift.units(recent.expected, self._exposures(recent.rows))
        weights = counted * (units / recent.deviations) ** 2
        if not weights.any():
            return drift
        weights = np.minimum(weights, 10 * np.median(weights[weights > 0]))
        keys, own = drift.keys(self.table[recent.rows], recent.means), self._categories()
        series = [[], [keys.shape[1] - 1], *([j] for j in own), *[own] * (len(own) > 1)]
        finest = np.unique(labels_of(keys, own), return_inverse=True)[1]
        narrowed_to = self._narrowed_to(recent, steps)
        # Where rare outcomes are large, one of them must surprise no more than a normal law's can.
        reach = np.abs(recent.ends - recent.expected[:, None]).max(axis=1) / recent.deviations
        excess = np.maximum((reach / ndtri(HELD[1])) ** 2 - 1, 0)
        errors = _held_errors(recent, self.target.y[recent.rows], finest)
        errors = np.divide(errors, units, out=np.zeros(len(units)), where=weights > 0)

        # Each row's change, as it was known after its step, before that, and before its batch.
        moments = np.array(
            [steps + 1, steps, pd.Series(steps).groupby(recent.batches).transform("min")]
        )
        changes = np.zeros(moments.shape)
        levels: list[Lookup] = []
        most = 1.0 if drift.proportional else np.inf
        for columns in series:
            names, labels = np.unique(labels_of(keys, columns), return_inverse=True)
            shares = np.isin(narrowed_to, [-1, *columns]) * weights
            is_finer = len(names) > 1 or not levels
            if is_finer and shares.any() and len(names) <= MOST_CELLS / (steps.max() + 1):
                shares /= 1 + excess / group_sizes(row_codes(np.column_stack([labels, steps])))
                track = track_levels(labels, steps, errors - changes[0], shares, most, is_dated)
                changes += track.levels[labels, moments]
                values = np.column_stack([track.levels[:, -1], track.variances])
                levels.append(Lookup(columns, names, np.vstack([values, [0, 0]])))

        changes[:] = drift.held(changes)
        scores = recent.scores - changes * units / recent.deviations
        scores /= 1 + changes * drift.proportional
        after, ahead, waited = (track_width(own, steps, counted) for own in scores)
        # A jump that the level has since followed must not keep the intervals wide.
        width = max(after, min(max(ahead, waited), 1.5 * after))
        return replace(drift, levels=levels, width=width)

    def _places(self, drift: Drift) -> Floats | None:
        history = drift.history
        novel = history.take(np.flatnonzero(history.novel))
        if not len(novel.rows):
            return None
        reference, exposures = self.distance.reference, self._exposures(novel.rows)
        at = np.searchsorted(reference.used, novel.rows)
        errors = novel.left / exposures
        places = np.zeros((len(reference.used), 3))
        places[at, 0] = 1
        places[at, 1] = errors
        others = nearby(self.distance, places, self.table[novel.rows], reference.groups[at])[:, 1]
        # How far their neighbours' errors foretold theirs. With no evidence it is a third.
        sizes = np.hypot(errors, others) + novel.deviations / exposures
        foretold = (errors / sizes) @ (others / sizes) + 0.25
        share = np.clip(foretold / ((others / sizes) @ (others / sizes) + 0.75), 0, 1)
        places[at, 1] *= share
        ordinary = drift.width * np.median(history.deviations / self._exposures(history.rows))
        places[at, 2] = np.maximum((errors - share * others) ** 2 - (2 * ordinary) ** 2, 0)
        return places

    def _moved_on(self) -> Predictor:
        """Series take in the new rows. Each is then judged as a forecast from the one before."""
        target = self.target
        if not isinstance(blend := target.inner, Blend):
            return target.predictor
        rows = blanked(target.reader(self.new).rows[self.known], [target.roles.exposure])
        blend = blend.moved_on(rows, target.y[self.positions] / self._exposures(self.positions))
        if isinstance(target.predictor, Exposed):
            return replace(target.predictor, rate=blend)
        return blend

    def _support(self) -> Support:
        """Distances and horizons are now measured from the new rows too."""
        old = self.target.support
        used = np.append(old.reference.used, self.positions)
        reference = replace(self.distance.reference, used=used)
        if old.distance is self.new.test.evidence_.distance:
            return Support(reference, self.distance, old.relevance)
        return Support.learn(reference, old.relevance)

    def run(self) -> Target:
        target, drift = self.target, self.target.drift
        if len(self.known):
            outcomes = target.calibration.outcomes
            counted = np.append(target.support.reference.used, self.positions)
            outcomes = outcomes.admitting(target.y[counted])
            target = replace(target, calibration=replace(target.calibration, outcomes=outcomes))
            target = replace(target, predictor=self._moved_on())
            edges = np.unique(np.quantile(target.record.means, [0.2, 0.4, 0.6, 0.8]))
            proportional = bool(outcomes.limits[0] >= 0 and target.record.y.any())
            drift = Drift(self._history(target), proportional, edges, [], 1.0, self.distance, None)
            drift = self._followed(drift)
            means = drift.history.means[-len(self.known) :]
            units = drift.units(means, self._exposures(self.positions))
            drift.history.left[-len(self.known) :] -= units * drift.changes(
                self.table[self.positions], means
            )
        if drift is not None:
            drift = replace(drift, distance=self.distance, places=self._places(drift))
        return replace(target, support=self._support(), drift=drift)
