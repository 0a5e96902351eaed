"""One numeric column at a time: a value in a gap, or beyond the range."""

from dataclasses import dataclass, replace

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.engine.empty_space import gaps_around, places_in
from surefoot.folds.groups import NOBODY, SHARED, sole_groups
from surefoot.lazy import lazy
from surefoot.sparsity.reference import Reference
from surefoot.sparsity.unseen import FEW_VALUES
from surefoot.stored import stored

N_LEADING, MOST_ROWS, MOST_CROWDED = 3, 12_000, 40


def _are_single(x: Floats) -> Bools:
    with np.errstate(over="ignore"):
        return np.asarray(x.astype(np.float32) == x)


@dataclass
class Line:
    """The distinct training values of one column."""

    column: int
    values: Floats
    groups: Ints
    run_ends: Ints
    counts: Ints  # in the smallest type that holds them
    n_rows: int
    new_value_rate: float  # how often a left-out row has a value that no other has
    window: int

    @classmethod
    def learn(cls, column: int, x: Floats, groups: Ints, window: int) -> "Line":
        known = ~np.isnan(x)
        values, codes = np.unique(x[known], return_inverse=True)
        sole = sole_groups(codes, groups[known], len(values)).astype(np.int32)
        run_ends = np.empty((0, 2), np.int32)
        if np.any((sole[window:] == sole[:-window]) & (sole[window:] != SHARED)):
            firsts = np.flatnonzero(np.diff(sole, prepend=SHARED - 1)).astype(np.int32)
            stops = np.append(firsts[1:], np.int32(len(values)))
            run_ends = np.repeat(np.column_stack([firsts, stops - 1]), stops - firsts, axis=0)
        counts = np.bincount(codes)
        rate = (counts[sole != SHARED].sum() + 1) / (len(codes) + 1)
        counts = counts.astype(np.min_scalar_type(counts.max()))
        return cls(column, values, sole, run_ends, counts, len(codes), float(rate), window)

    @lazy
    def tied_share(self) -> float:
        """The chance that two rows have the same value."""
        counts = self.counts.astype(np.float64)
        return float(counts @ (counts - 1) / self.n_rows**2)

    @lazy
    def _shares(self) -> Floats:
        """Of the rows that have each value or less."""
        return np.cumsum(self.counts, dtype=np.int64) / self.n_rows

    @lazy
    def _spread(self) -> float:
        """The range of the middle half of the rows, or of more of them if those all tie."""
        outer = 0.5 ** np.arange(2, 20)
        low, high = self.values[np.searchsorted(self._shares, [outer, 1 - outer])]
        return float(next(iter((high - low)[high > low]), 1))

    def spreads_at(self, x: Floats) -> Floats:
        """What a gap's width is held against. Out in a tail, a small difference means even less."""
        median = self.values[np.searchsorted(self._shares, 0.5)]
        return np.hypot(self._spread, 2 * (x - median))

    @lazy
    def is_single(self) -> bool:
        """Whether single precision holds every value."""
        return bool(_are_single(self.values).all())

    def in_one_precision(self, x: Floats) -> Floats:
        """Where one side has passed through single precision, 0.7 and 0.699999988 are one value."""
        places = np.flatnonzero(_are_single(x) != self.is_single)
        if not len(places):
            return x
        x, values = x.copy(), self.values
        own = x[places]
        above = np.minimum(places_in(values, own), len(values) - 1)
        nearest = np.where(
            own - values[above - 1] < values[above] - own,
            values[np.maximum(above - 1, 0)],
            values[above],
        )
        with np.errstate(over="ignore"):
            same = np.isfinite(own.astype(np.float32)) & (
                own.astype(np.float32) == nearest.astype(np.float32)
            )
        # Large numbers that lie close together, such as seconds since 1970, may truly differ so.
        same &= np.abs(own - nearest) <= 1e-4 * (values[-1] - values[0] or np.inf)
        x[places[same]] = nearest[same]
        return x

    def around(self, rows: Floats, skip: Ints) -> Floats:
        """The results of `gaps_around`, `(6, n)`."""
        x, out = np.array(rows[:, self.column]), np.empty((6, len(rows)))
        places = places_in(self.values, x)
        gaps_around(self.values, self.groups, self.run_ends, x, places, skip, self.window, out)
        return out

    def rounded(self, rows: Floats) -> Floats:
        """New values, moved to the nearest training value where they are as good as the same.

        That is a rounding error, or a place between two values that are the usual step apart,
        such as 2.5 among whole numbers. No left-out row is ever there, so it would always count.
        """
        x = rows[:, self.column]
        below, above, span, n_steps = self.around(rows, np.full(len(x), NOBODY))[:4]
        nearest = np.where(x - below <= (above - x) * (1 + 1e-6), below, above)
        with np.errstate(invalid="ignore"):
            usual = (above - below) * n_steps < 1.49 * span
        same = np.abs(x - nearest) <= 1e-7 * (self.values[-1] - self.values[0]) / len(self.values)
        return np.where(usual | same, nearest, x)

    def surprise(self, rows: Floats, skip: Ints, wide: float, central: float) -> Floats:
        """Roughly minus the log of the chance of so much empty space; 0 for a value seen before.

        Where values are locally uniform, the steps between them are exponential. The gap that a
        new value falls in is the sum of two steps, and a step beyond the range happens once in
        `n / 2` rows. A column that seldom has new values makes a wide gap more surprising, and
        so do many rows on the values beside it.

        However unlikely a gap is, it counts in full only if it is `wide`, and not at all if it is
        under half of that. Its width is a share of the column's spread, or of half of its values,
        whichever is more. Tails have wide gaps by their nature and the middle of a column does not,
        so at the median any surprise beyond chance counts `central` times more.
        """
        x = rows[:, self.column]
        below, above, span, n_steps, *sides = self.around(rows, skip)
        beyond, places = np.isinf(below) | np.isinf(above), np.array(sides, np.int64)
        counts = self.counts[np.where(places < 0, places[::-1], places)].astype(np.float64)
        # They are capped well short of all the rows, which a left-out row could never see.
        crowding = np.log(
            np.minimum(counts, max(min(self.n_rows // 4, MOST_CROWDED), 1)).prod(axis=0)
        )
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            width = np.where(beyond, np.minimum(x - below, above - x), above - below)
            ratio = np.where(n_steps > 0, np.minimum(width / span, 1e300), 0)
            steps = ratio * n_steps
            one_step = n_steps * np.log1p(ratio)
            inside = one_step - np.log1p(steps / (1 + ratio))
            inside += (crowding - np.log(self.new_value_rate)) * np.clip(steps - 1, 0, 1)
            wideness = np.maximum(width / self.spreads_at(x), 2 * steps / len(self.values))
            inside *= np.clip(2 * wideness / (wide + 1e-300) - 1, 0, 1)
        shares = self._shares[places[0]]
        beyond_chance = np.maximum(inside - np.log(len(self.values)), 0)
        inside += central * 4 * shares * (1 - shares) * beyond_chance
        outside = np.log(self.n_rows / 2 + 1) + np.where(n_steps > 0, one_step, self.window)
        return np.where(width > 0, np.where(beyond, outside + crowding, inside), 0.0)


@stored("single columns")
@dataclass
class SingleColumns:
    """The most surprising of the numeric columns, each handicapped by how little it matters.

    A gap in the most relevant column is `wide` from this share of its spread. The same gap in a
    column that matters less changes the target less, so there it must be wider. `central` is as in
    `Line.surprise`. At the rate `fading`, a handicap also scales down as much of a surprise as
    chance could give. These three were tuned on bands and tails carved from tables drawn by lot.
    """

    reference: Reference
    relevance: Floats
    window: int = 20  # values on each side that set the usual step
    seldom: float = 0.05
    by_chance: tuple[float, float] = (1.0, 3.0)  # surprises beyond the logarithm of the rows
    wide: float = 0.09
    central: float = 2.0
    fading: float = 0.2

    def __post_init__(self) -> None:
        rows, groups = self.reference.rows, self.reference.groups
        numeric = np.flatnonzero(self.reference.is_number & ~np.isnan(rows).all(axis=0))
        self.lines = [Line.learn(int(j), rows[:, j], groups, self.window) for j in numeric]
        relevance = self.relevance[numeric]
        self.handicaps = -np.log(relevance / relevance.max(initial=1e-300))

    def continuous(self) -> Ints:
        """The columns with more than a few values, the most useful for finding holes first.

        Rows that tie in a column lie in sheets, with nothing to find between them, so a column
        counts for less the more of its rows tie.
        """
        lines = [line for line in self.lines if len(line.values) > FEW_VALUES]
        columns = np.array([line.column for line in lines], np.int64)
        ties = np.array([line.tied_share for line in lines])
        worth = self.relevance[columns] * (1 - ties) ** FEW_VALUES
        return columns[np.argsort(-worth, kind="stable")]

    def rounded(self, rows: Floats) -> Floats:
        """The rows with `Line.rounded` in each column that seldom has a new value."""
        rows = rows.copy()
        for line in self.lines:
            if line.new_value_rate < self.seldom:
                rows[:, line.column] = line.rounded(rows)
        return rows

    def in_one_precision(self, rows: Floats) -> Floats:
        """In place."""
        for line in self.lines:
            rows[:, line.column] = line.in_one_precision(rows[:, line.column])
        return rows

    def by_column(self, rows: Floats, skip: Ints) -> Floats:
        """The surprise `(n, len(lines))` in each column."""
        surprises = np.empty((len(rows), len(self.lines)))
        for i, line in enumerate(self.lines):
            wide = self.wide * np.exp(self.handicaps[i] / 4)
            surprises[:, i] = line.surprise(rows, skip, wide, self.central)
        likely = np.minimum(surprises, np.log(len(self.reference.rows)) + 2 * self.by_chance[1])
        surprises += likely * np.expm1(-self.fading * self.handicaps)
        return np.maximum(surprises - self.handicaps, 0)

    def statistic(self, rows: Floats, skip: Ints) -> Floats:
        return np.asarray(np.log1p(self.by_column(rows, skip).max(axis=1, initial=0)))

    def could_be_chance(self, statistics: Floats) -> Floats:
        """1 for a gap that some row of such a table would have anyway, down to 0."""
        excess = np.expm1(statistics) - np.log(len(self.reference.rows))
        return np.asarray(np.interp(excess, self.by_chance, [1, 0]))


def leading_columns(reference: Reference, relevance: Floats) -> Ints:
    """The few continuous columns that matter most. Holes are cut in them."""
    some = replace(reference, used=reference.used[:: -(-len(reference.used) // MOST_ROWS)])
    return SingleColumns(some, relevance).continuous()[:N_LEADING]
