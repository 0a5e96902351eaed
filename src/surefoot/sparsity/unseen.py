"""What training never had: a category, a missing value, or two common values together."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.folds.groups import NOBODY, SHARED, sole_groups
from surefoot.sparsity.reference import MOST_INDEXED, Reference
from surefoot.stored import stored

FEW_VALUES, PAIRED_LEVELS, PAIRED_COLUMNS = 12, 32, 16


def _is_absent(sole: Ints, skip: Ints) -> Bools:
    return np.asarray((sole == NOBODY) | (sole == skip))


@stored("unseen")
@dataclass
class Unseen:
    """A new category or missing value is as surprising as it is rare among left-out rows."""

    # For each column: of each category, then of a missing value, then of unseen ones.
    sole: list[Ints]
    rates: Floats  # (2, p): the share of left-out rows with a new category, and newly missing
    n_rows: int
    common: float = 0.04  # a column in which this share of left-out rows is new gives no evidence

    @classmethod
    def learn(cls, rows: Floats, n_categories: Ints, groups: Ints) -> "Unseen":
        unseen = cls([], np.zeros((2, rows.shape[1])), len(rows))
        for j, k in enumerate(n_categories):
            missing = np.isnan(rows[:, j])
            held = missing | (k > 0)
            codes = np.where(missing, k, rows[:, j])[held].astype(np.int64)
            unseen.sole.append(sole_groups(codes, groups[held], k + 2))
            alone = unseen.sole[j][codes] != SHARED
            unseen.rates[:, j] = np.bincount(codes[alone] == k, minlength=2) / len(rows)
        return unseen

    def by_column(self, rows: Floats, skip: Ints) -> Bools:
        """Whether each cell, `(n, p)`, is a new category or a newly missing value."""
        new = np.isnan(rows)
        for j, sole in enumerate(self.sole):
            if len(sole) > 2:
                codes = np.where(new[:, j], -2, rows[:, j]).astype(np.int64)
                new[:, j] = _is_absent(sole[codes], skip)
            elif new[:, j].any():
                new[:, j] &= _is_absent(sole[0], skip)
        return new

    def evidence(self, rows: Floats, skip: Ints) -> Floats:
        """On the scale of `Tail`, and ahead of the other statistics at the same rarity."""
        evidence = np.full(len(rows), -np.inf)
        i, j = np.nonzero(self.by_column(rows, skip))
        rates = self.rates[np.isnan(rows[i, j]).astype(np.int64), j]
        rare = (rates < self.common) | (rates * self.n_rows < 1.5)
        np.maximum.at(evidence, i[rare], 2 - np.log(np.maximum(rates[rare], 1e-300)))
        return evidence


@stored("pairs")
@dataclass
class Pairs:
    """Two discrete values that never met, by how many rows would have had both if unrelated."""

    columns: Ints
    levels: list[Floats]
    counts: list[Ints]
    sole: list[Ints]  # a table for each pair of columns
    n_rows: int
    by_chance: float = 3.0  # chance alone leaves out a pair that is expected this many times

    @classmethod
    def learn(cls, reference: Reference, relevance: Floats) -> "Pairs":
        rows, n_categories, groups = reference.rows, reference.n_categories, reference.groups
        columns, levels, ranked = [], [], np.argsort(-relevance, kind="stable")
        for j in ranked[~np.isin(ranked, reference.located)]:
            if n_categories[j]:
                values = np.arange(min(n_categories[j], PAIRED_LEVELS), dtype=np.float64)
            else:
                values = np.unique(rows[:MOST_INDEXED, j])
                values = values if len(values) > 2 * FEW_VALUES else np.unique(rows[:, j])
                values = values[~np.isnan(values)]
            if len(values) > 1 and (n_categories[j] or len(values) <= FEW_VALUES):
                columns.append(j)
                levels.append(values)
            if len(columns) == PAIRED_COLUMNS:
                break
        pairs = cls(np.array(columns, np.int64), levels, [], [], len(rows))
        codes, sizes = pairs._codes(rows), [len(values) + 1 for values in levels]
        pairs.counts = [
            np.append(np.bincount(c, minlength=k)[:-1], 0)
            for c, k in zip(codes, sizes, strict=True)
        ]
        for a, b in combinations(range(len(columns)), 2):
            sole = sole_groups(codes[a] * sizes[b] + codes[b], groups, sizes[a] * sizes[b])
            pairs.sole.append(sole.reshape(sizes[a], sizes[b]))
        return pairs

    def _codes(self, rows: Floats) -> list[Ints]:
        """Each cell's place among its column's levels; one past the last for anything else."""
        codes = []
        for j, values in zip(self.columns, self.levels, strict=True):
            places = np.minimum(np.searchsorted(values, rows[:, j]), len(values) - 1)
            codes.append(np.where(values[places] == rows[:, j], places, len(values)))
        return codes

    def most_missed(self, rows: Floats, skip: Ints) -> tuple[Floats, Ints]:
        """The largest expected count of a pair that never occurs, and its two columns."""
        codes = self._codes(rows)
        counts = [
            np.maximum(n[c] - (skip >= 0), 0) for n, c in zip(self.counts, codes, strict=True)
        ]
        most, columns = np.zeros(len(rows)), np.zeros((len(rows), 2), np.int64)
        for (a, b), sole in zip(combinations(range(len(codes)), 2), self.sole, strict=True):
            expected = counts[a] * counts[b] / self.n_rows
            more = _is_absent(sole[codes[a], codes[b]], skip) & (expected > most)
            most[more], columns[more] = expected[more], self.columns[[a, b]]
        return most, columns

    def statistic(self, rows: Floats, skip: Ints) -> Floats:
        return np.log(np.maximum(self.most_missed(rows, skip)[0] / self.by_chance, 1))

    def unknown_relevance(self, rows: Floats, relevance: Floats) -> Floats:
        """For new rows, the most that a pair which never met can matter: as its lesser column."""
        expected, columns = self.most_missed(rows, np.full(len(rows), NOBODY))
        surely = 1 - self.by_chance / np.maximum(expected, self.by_chance)
        return np.asarray(surely * relevance[columns].min(axis=1))
