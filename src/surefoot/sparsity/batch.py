"""A verdict on a whole batch of new rows."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import beta, binom

from surefoot.arrays import Floats, Ints, Table
from surefoot.columns.cells import NUMBER, as_frame_or_numbers, as_numbers
from surefoot.columns.encoding import Columns
from surefoot.neighbours import Neighbours
from surefoot.sparsity.reference import Reference
from surefoot.sparsity.shifts import CHANGED, Shift, find_shifts

SAMPLE_CELLS = 2_000_000  # kept from a batch, to compare its columns with training
LEVEL_SHARE = 0.4  # of alpha, for the count of flags and again for the columns
# Left-out rows are each other's neighbours, so they are worth fewer independent ones.
INDEPENDENT_SHARE = 0.6


@dataclass
class BatchVerdict:
    """`alarm` is true for about a share `alpha`, or less, of batches drawn like the training rows.

    Attributes
    ----------
    n_rows, n_flagged, n_expected
    count_p_value, too_many_flagged
        The chance of so many flags. The p-values share one training set, so the count is
        beta-binomial.
    shifts
        The numeric columns whose values differ from training; on a map, at the same places.
    n_discoveries
        The rows whose Benjamini-Hochberg adjusted p-value is below `alpha`.
    """

    n_rows: int
    n_flagged: int
    n_expected: float
    count_p_value: float
    too_many_flagged: bool
    shifts: list[Shift]
    n_discoveries: int
    _adjusted: Floats = field(repr=False)  # for each p-value that can occur
    _columns: Columns = field(repr=False)

    @property
    def alarm(self) -> bool:
        return self.too_many_flagged or bool(self.shifts)

    @property
    def corrections(self) -> list[Shift]:
        """The shifts that `correct` undoes."""
        return [shift for shift in self.shifts if shift.change != CHANGED]

    def adjust(self, p_values: ArrayLike) -> Floats:
        """Benjamini-Hochberg adjusted values for p-values of this batch's rows."""
        return self._adjusted[_places(np.asarray(p_values), len(self._adjusted))]

    def correct(self, X: Table) -> pd.DataFrame | Floats:
        """A copy of `X` with `corrections` undone. Use it only if the change is an artefact."""
        table = as_frame_or_numbers(X).copy()
        given = pd.DataFrame(self._columns.select(table))
        for shift in self.corrections:
            j = self._columns.names.index(shift.column)
            values = (
                as_numbers(given.iloc[:, j], NUMBER, shift.column) - shift.offset
            ) / shift.factor
            if isinstance(table, np.ndarray):
                table[:, j] = values
            else:
                table[given.columns[j]] = values
        return table

    def __str__(self) -> str:
        verdict = "more than chance allows" if self.too_many_flagged else "within chance"
        chance = f"p = {self.count_p_value:.2g}" if self.count_p_value >= 0.001 else "p < 0.001"
        lines = [
            f"{self.n_flagged:,} flagged, against about {self.n_expected:,.0f} expected, is "
            f"{verdict} ({chance}).",
            f"Rows that stand out, even allowing for how many were tested: {self.n_discoveries:,}.",
            *(f"Column {shift}." for shift in self.shifts),
        ]
        return "\n".join(lines)


def _places(p_values: Floats, n_possible: int) -> Ints:
    return np.asarray(np.rint(p_values * n_possible), np.int64) - 1


def _at_least(k: int, n: int, a: float, b: float) -> float:
    """The upper tail of a beta-binomial count, as an integral over the rate of flags."""
    rates = beta.ppf((np.arange(4000) + 0.5) / 4000, a, b)
    return float(binom.sf(k - 1, n, rates).mean())


def _side_by_side(samples: Floats, cells: Floats) -> tuple[Ints, Ints]:
    """The samples and cells that are each other's nearest.

    A column differs from place to place. Only a difference at one place points to another unit.
    """
    old, new = (np.flatnonzero(~np.isnan(points[:, 0])) for points in (samples, cells))
    if not len(new):
        return new, new
    nearest = Neighbours(cells[new]).query(samples[old], 1)[1][:, 0]
    back = Neighbours(samples[old]).query(cells[new[nearest]], 1)[1][:, 0]
    is_mutual = back == np.arange(len(old))
    return old[is_mutual], new[nearest[is_mutual]]


class BatchCounts:
    """How often each possible p-value has come, and a uniform sample of the rows."""

    def __init__(self, n_left_out: int, n_columns: int) -> None:
        self.counts = np.zeros(n_left_out + 1, np.int64)
        self.rng, self.most = np.random.default_rng(0), SAMPLE_CELLS // n_columns
        # Each row that is kept starts with its lot, which is below `bar`.
        self.kept: list[Floats] = [np.empty((0, 1 + n_columns))]
        self.bar = 1.0

    def add(self, rows: Floats, p_values: Floats) -> None:
        self.counts += np.bincount(_places(p_values, len(self.counts)), minlength=len(self.counts))
        lots = self.rng.random(len(rows))
        self.kept.append(np.column_stack([lots[lots < self.bar], rows[lots < self.bar]]))
        if sum(map(len, self.kept)) > 1.5 * self.most:
            self.kept = [self._drawn()]
            self.bar = self.kept[0][-1, 0]

    def _drawn(self) -> Floats:
        kept = np.vstack(self.kept)
        return kept[np.argsort(kept[:, 0])[: self.most]]

    def verdict(self, columns: Columns, reference: Reference, alpha: float) -> BatchVerdict:
        old, groups = reference.rows, reference.groups
        possible = np.arange(1, len(self.counts) + 1) / len(self.counts)
        n_rows, n_flagged = int(self.counts.sum()), int(self.counts[possible < alpha].sum())
        ratios = possible * n_rows / np.maximum(np.cumsum(self.counts), 1)
        ratios[self.counts == 0] = 1
        adjusted = np.minimum(np.minimum.accumulate(ratios[::-1])[::-1], 1)

        # A group's rows may all be flagged together, so they count as one.
        rate, group_size = (
            np.mean(possible < alpha),
            len(groups) / np.count_nonzero(np.bincount(groups)),
        )
        n_old = INDEPENDENT_SHARE * min(len(self.counts), len(groups) / group_size + 1)
        n_new, n_hit = math.ceil(n_rows / group_size), math.floor(n_flagged / group_size)
        chance = _at_least(n_hit, n_new, rate * n_old, (1 - rate) * n_old) if n_hit else 1.0

        numeric = [
            j
            for j, kind in enumerate(columns.kinds)
            if kind == NUMBER and j not in reference.located
        ]
        names = [columns.names[j] for j in numeric]
        level = alpha * LEVEL_SHARE
        some = np.random.default_rng(0).permutation(len(old))[: max(self.most, 10_000)]
        new = self._drawn()[:, 1:]
        if (location := reference.location) is not None:
            samples, cells = _side_by_side(location.points(old[some]), location.points(new))
            some, new = some[samples], new[cells]
        shifts = find_shifts(names, old[some][:, numeric], groups[some], new[:, numeric], level)
        return BatchVerdict(
            n_rows, n_flagged, float(rate * n_rows), chance, chance < level, shifts,
            int(self.counts[adjusted < alpha].sum()), adjusted, columns,
        )  # fmt: skip
