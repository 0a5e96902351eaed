"""Segments of the rows, and an effect for each one whose left-out errors stand out.

The segments overlap: each column divides the rows, as do the prediction and the pattern of
missing values (Gibbs, Cherian & Candès 2023). A row's effects add up.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.stored import stored

MOST_CATEGORIES, FEW_VALUES, MOST_PATTERNED = 500, 12, 30
FEWEST_ROWS, MOST_ROUNDS = 10, 25
BEYOND_DOUBT = 0.75  # a segment that was believed this far is fitted in full at the end


@stored("split by value")
@dataclass
class ByValue:
    """A segment between each two `edges` of a column, one beyond each end, and one for missing."""

    column: int
    edges: Floats

    def __len__(self) -> int:
        return len(self.edges) + 2

    def __call__(self, inputs: Floats) -> Ints:
        x = inputs[:, self.column]
        return np.where(np.isnan(x), len(self) - 1, np.searchsorted(self.edges, x))


@stored("split by missing values")
@dataclass
class ByMissing:
    """A segment for each common pattern of missing values in `columns`, and one for the rest."""

    columns: Ints
    patterns: Ints

    def __len__(self) -> int:
        return len(self.patterns) + 1

    def codes(self, inputs: Floats) -> Ints:
        return np.asarray(np.isnan(inputs[:, self.columns]) @ 2 ** np.arange(len(self.columns)))

    def __call__(self, inputs: Floats) -> Ints:
        codes = self.codes(inputs)
        places = np.searchsorted(self.patterns, codes)
        return np.where(np.append(self.patterns, -1)[places] == codes, places, len(self.patterns))


Split = ByValue | ByMissing


def find_splits(inputs: Floats, n_categories: Ints, columns: Ints, fifths: bool) -> list[Split]:
    """By category, by missing values, and with `fifths` by the fifths of each number too."""
    splits, missing = list[Split](), np.asarray(np.isnan(inputs[:, columns]).any(axis=0))
    for j, incomplete in zip(columns.tolist(), missing, strict=True):
        x = np.sort(inputs[~np.isnan(inputs[:, j]), j])
        values = np.unique(x)
        if n_categories[j]:
            edges = np.arange(min(n_categories[j], MOST_CATEGORIES) + 1) - 0.5
        else:
            edges = (values[1:] + values[:-1]) / 2
            if len(values) > FEW_VALUES:
                ends = x[np.arange(1, 5 if fifths else 1) * len(x) // 5]
                edges = np.unique(edges[np.minimum(np.searchsorted(edges, ends), len(edges) - 1)])
        if len(edges) or incomplete:
            splits.append(ByValue(j, edges))
    if missing.sum() > 1:
        split = ByMissing(columns[missing][:MOST_PATTERNED], np.empty(0, np.int64))
        patterns, counts = np.unique(split.codes(inputs), return_counts=True)
        splits.append(ByMissing(split.columns, patterns[counts >= FEWEST_ROWS]))
    return splits


@stored("effects")
@dataclass
class Effects:
    """A value for each segment of each split."""

    splits: list[Split]
    values: list[Floats]

    def __call__(self, inputs: Floats) -> Floats:
        found = (
            values[split(inputs)] for split, values in zip(self.splits, self.values, strict=True)
        )
        return sum(found, np.zeros(len(inputs)))


class Segments:
    """The segments that some left-out rows are in."""

    def __init__(self, splits: list[Split], inputs: Floats) -> None:
        self.splits, self.starts = splits, np.cumsum([0, *map(len, splits)])
        members = [start + split(inputs) for start, split in zip(self.starts, splits, strict=False)]
        self.members = np.array(members, np.int64).reshape(len(splits), len(inputs))
        self.split_of = np.repeat(np.arange(len(splits)), np.diff(self.starts))

    def _sums(self, values: Floats) -> Floats:
        each = np.tile(values, len(self.splits))
        return np.asarray(np.bincount(self.members.ravel(), each, self.starts[-1]), np.float64)

    def _believed(self, squares: Floats, sizes: Floats, tested: Bools) -> Floats:
        """The share of each segment's deviation that is more than chance, from its squared z.

        A split whose segments differ as a whole is shrunk as a random effect. A lone segment must
        pass the most that chance would give among all of them.
        """
        k, total, rows = (np.bincount(self.split_of, v * tested) for v in (1, squares, sizes))
        excess = total - k - np.sqrt(2 * k * np.log(len(k) + 1)) * 2
        between = (np.maximum(excess, 0) / np.maximum(rows, 1))[self.split_of] * sizes
        alone = 1 - (2 * np.log(tested.sum() + 10)) / np.maximum(squares, 1e-9)
        return np.asarray(np.maximum(between / (1 + between), alone) * tested)

    def effects(
        self,
        weights: Floats,
        scores: Callable[[Floats], Floats],
        step: Callable[[Floats, Ints, float], float],
    ) -> Effects:
        """Correct the split that stands out the most, and again until none does.

        `scores` takes the rows' effects so far, and gives each row's sign of a wanted rise, with
        mean 0 and variance 1 if all is well. `step` is called after it, and takes the effects so
        far, a segment's rows and the share of their deviation to believe, and gives the change in
        their effect. A row of weight 0 plays no part.
        """
        values, so_far = np.zeros(self.starts[-1]), np.zeros(len(weights))
        sizes = self._sums(weights)
        tested = self._sums(np.sign(weights)) >= FEWEST_ROWS
        variances = np.maximum(np.maximum(sizes, self._sums(weights**2)), 1e-9)

        def correct(split: int, believed: Floats) -> float:
            members, changes = self.members[split], np.zeros(len(values))
            order = np.flatnonzero(weights)
            order = order[np.argsort(members[order], kind="stable")]
            bounds = np.searchsorted(members[order], np.arange(len(values) + 1))
            for g in np.flatnonzero((self.split_of == split) & (believed > 0)):
                changes[g] = round(step(so_far, order[bounds[g] : bounds[g + 1]], believed[g]), 6)
            values[:] += changes
            so_far[:] += changes[members]
            return float(np.abs(changes).max())

        certain = np.zeros(len(values), np.bool_)
        for _ in range(MOST_ROUNDS if tested.any() else 0):
            squares = (self._sums(weights * scores(so_far)) ** 2 / variances).round(6)
            believed = self._believed(squares, sizes**2 / variances, tested)
            gains = np.bincount(self.split_of, believed * squares)
            if gains.max() < 1 or correct(best := int(gains.argmax()), believed) < 1e-3:
                break
            certain |= (self.split_of == best) & (believed > BEYOND_DOUBT)
        # Each step leaves as much as chance could explain, which in a small segment is a lot.
        for split in np.tile(np.unique(self.split_of[certain]), 2):
            scores(so_far)
            correct(split, 1.0 * certain)
        pieces = np.split(values, self.starts[1:-1]) if self.splits else []
        kept = [i for i, piece in enumerate(pieces) if piece.any()]
        return Effects([self.splits[i] for i in kept], [pieces[i] for i in kept])
