"""Learning offsets. Each is a set's mean error, shrunk as a random effect.

In time, near errors count the most, so the offset at the last time is the level that later rows
start from.
"""

from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from surefoot.arrays import Floats, Ints
from surefoot.engine.ranks import are_many
from surefoot.folds.fold import shuffle_groups
from surefoot.learners.offsets import Offsets, Shared, steps_at
from surefoot.primitives.lookup import Lookup, labels_of

MOST_KEYS, MOST_STEPS, MOST_CELLS = 6, 256, 1_000_000
N_SWEEPS, N_INNER_FOLDS = 4, 8
SHRINKS = 2.0 ** np.arange(-6, 10.1, 0.5)  # in rows
LEVEL_SHRINKS = 4.0 ** np.arange(-3, 2)  # of the weight in a series' memory
# In periods, and tuned on the main dated tables: the memories that are tried, how far a level is
# tuned to predict, and the half-life of a pace.
HALF_LIVES, HORIZON, LATELY = 2.0 ** np.arange(-1, -9, -1), 0.07, 0.25
NEAR_ENOUGH = 1.05  # of the least error: the longest memory that comes so near is taken


def decayed(sums: Floats, decay: float) -> Floats:
    """Running totals along the last axis, in which each earlier step counts `decay` as much."""
    return np.asarray(lfilter([1], [1, -decay], sums))


def _both_ways(sums: Floats, decay: float) -> Floats:
    return decayed(sums, decay) + decayed(sums[:, ::-1], decay)[:, ::-1] - sums if decay else sums


def _tune_effect(sums: Floats, counts: Floats, squares: float) -> float:
    """The likeliest shrinkage, if effects and errors are normal."""
    left = np.maximum(squares - (sums**2 / (counts + SHRINKS)).sum(axis=0), 1e-9)
    costs = counts.sum() * np.log(left) + np.log1p(counts / SHRINKS).sum(axis=0)
    costs += np.log1p(1 / SHRINKS)  # If no set has two rows, nothing tells effects from errors.
    return float(SHRINKS[costs.round(6).argmin()])


def _tune_level(sums: Floats, counts: Floats) -> tuple[float, float]:
    """The decay and the shrinkage that would have predicted the next errors, step by step."""
    n_steps = sums.shape[1]
    ahead = np.minimum(np.arange(n_steps) + max(1, round(HORIZON * n_steps)), n_steps - 1)
    later, weights = (np.cumsum(v, 1)[:, ahead] - np.cumsum(v, 1) for v in (sums, counts))
    later, weights = later / np.maximum(weights, 1e-9), weights * np.arange(n_steps)
    errors = {(0.0, np.inf): float(np.vdot(weights, later**2))}
    for decay in (0.5 ** (1 / (HALF_LIVES * n_steps))).tolist():
        past_sums, past_counts = decayed(sums, decay), decayed(counts, decay)
        tried = {
            (decay, shrink): float(
                np.vdot(weights, (past_sums / (past_counts + shrink) - later) ** 2)
            )
            for shrink in (LEVEL_SHRINKS * counts[:-1].mean() / (1 - decay)).tolist()
        }
        errors.update([min(tried.items(), key=lambda pair: pair[1])])
    return next(key for key, error in errors.items() if error <= NEAR_ENOUGH * min(errors.values()))


def _slope(x: Floats, y: Floats, weights: Floats) -> float:
    x = x - np.average(x, weights=weights)
    return float(weights @ (x * y) / (weights @ (x * x) + 1e-9))


def _keys(
    rows: Floats, n_categories: Ints, relevance: Floats, n_own: int
) -> tuple[list[list[int]], list[list[int]]]:
    """The columns that name each kind of set: those with a fixed offset, and those with a level."""
    ranked = np.argsort(-relevance, kind="stable")
    columns = ranked[n_categories[ranked] > 1].tolist()
    own = [j for j in columns if j < n_own]
    n_combinations = len(np.unique(labels_of(rows, own))) if own else 1
    is_finer = len(own) > 1 and n_categories[own].max() < n_combinations < len(rows) / 2
    is_many = are_many(np.append(n_categories, n_combinations), len(rows))
    fixed = [[j] for j in columns if is_many[j]][:MOST_KEYS]
    series = [[j] for j in columns if j < n_own or not is_many[j]][:MOST_KEYS]
    if is_finer:
        series.append(own)
        fixed += [own] * bool(is_many[-1])
    return fixed, [[], *series]


class Backfitting:
    """Offsets for these rows. The first `n_own` columns are the user's, and not a calendar's."""

    def __init__(
        self,
        rows: Floats,
        n_categories: Ints,
        relevance: Floats,
        weights: Floats,
        *,
        time: int | None,
        n_own: int,
    ) -> None:
        times = np.zeros(1) if time is None else np.unique(np.nan_to_num(rows[:, time]))
        fixed, series = _keys(rows, n_categories, relevance, n_own)
        self.blank = Offsets([], [], time, float(times[0]), float(times[-1]))
        self.rows = rows
        self.weights = weights
        self.progress = self.blank.progress(rows)
        self.n_fixed = len(fixed)
        # For each kind of set: a table of zeros by label and step, and each row's cell in it.
        self.tables: list[Lookup] = []
        self.cells: list[Ints] = []
        for k, columns in enumerate(fixed + series * (len(times) > 2)):
            labels, places = np.unique(labels_of(rows, columns), return_inverse=True)
            n_steps = 1
            if k >= len(fixed):
                n_steps = max(min(len(times), MOST_STEPS, MOST_CELLS // len(labels)), 2)
            self.tables.append(Lookup(columns, labels, np.zeros((len(labels) + 1, n_steps))))
            self.cells.append(places * n_steps + steps_at(self.progress, n_steps))
        self.settings: dict[int, tuple[float, float]] = {}  # each table's decay and shrinkage

    def _sums(self, k: int, values: Floats) -> Floats:
        table = self.tables[k].values
        sums = np.bincount(self.cells[k], values, table.size)
        return np.asarray(sums, np.float64).reshape(table.shape)

    def _backfit(self, errors: Floats, weights: Floats, tune: bool) -> Offsets:
        """Each sweep fits the levels afresh, coarsest first, so a series keeps only its own."""
        tables = [lookup.values for lookup in self.tables]
        counts = [self._sums(k, weights) for k in range(len(tables))]
        fixed, moving = range(self.n_fixed), range(self.n_fixed, len(tables))
        left = errors.copy()

        def refit(k: int, left: Floats, tune: bool) -> None:
            sums = self._sums(k, weights * left)
            if tune and k in fixed:
                self.settings[k] = 0.0, _tune_effect(sums, counts[k], float(weights @ left**2))
            elif tune:
                self.settings[k] = _tune_level(sums, counts[k])
            decay, shrink = self.settings[k]
            tables[k] = _both_ways(sums, decay) / (_both_ways(counts[k], decay) + shrink)
            left -= tables[k].ravel()[self.cells[k]]

        in_time = np.zeros(len(errors))
        rise = 0.0
        n_sweeps = N_SWEEPS if fixed else 1
        for sweep in range(n_sweeps):
            for k in fixed:
                left += tables[k].ravel()[self.cells[k]]
                refit(k, left, tune)
            if moving:
                left += in_time
                in_time[:] = left
                rise = _slope(self.progress, left, weights)
                left -= rise * (self.progress - 0.5)
                for k in moving:
                    refit(k, left, tune and sweep in (0, n_sweeps - 1))
                in_time -= left
        for k in fixed:
            tables[k] = np.hstack([tables[k], counts[k], 1 / (counts[k] + self.settings[k][1])])
        found = [replace(own, values=table) for own, table in zip(self.tables, tables, strict=True)]
        recency = 0.5 ** ((1 - self.progress) / LATELY)
        return replace(
            self.blank,
            fixed=found[: self.n_fixed],
            moving=found[self.n_fixed :],
            rise=rise,
            pace=_slope(self.progress, left + in_time, weights * recency),
        )

    def fit(self, errors: Floats) -> Offsets:
        return self._backfit(errors, self.weights, tune=True)

    def left_out(self, offsets: Offsets, errors: Floats, groups: Ints) -> Shared:
        """Each row's offsets from a fit without it, as trees would otherwise trust them too far."""
        found = offsets(self.rows)
        if not self.tables:
            return found
        folds = shuffle_groups(groups, np.random.default_rng(0)) % N_INNER_FOLDS
        for fold in np.unique(folds):
            held = folds == fold
            if not held.all():
                others = self._backfit(errors, self.weights * ~held, tune=False)
                own = replace(others, rise=offsets.rise)(self.rows[held])
                found.totals[held] = own.totals
                found.in_time[held] = own.in_time
                found.features[held] = own.features
        found.features[:, 1::2] *= N_INNER_FOLDS / (N_INNER_FOLDS - 1)  # the counts of rows
        return found
