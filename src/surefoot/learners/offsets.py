"""What sets of rows share beyond the smooth fits: a many-valued category, or a series in time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.stored import stored


def labels_of(rows: Floats, columns: list[int]) -> Ints:
    """A hash of each row's categories in these columns."""
    labels = np.zeros(len(rows), np.int64)
    for j in columns:
        labels = labels * 1_000_003 + np.nan_to_num(rows[:, j], nan=-2).astype(np.int64)
    return labels


def places_among(labels: Ints, rows: Floats, columns: list[int]) -> Ints:
    """Each row's place in the sorted `labels`, or one past the last if it has another."""
    own = labels_of(rows, columns)
    places = np.minimum(np.searchsorted(labels, own), len(labels) - 1)
    return np.where(labels[places] == own, places, len(labels))


@stored("offset")
@dataclass(frozen=True)
class Offset:
    """`table` has a row for each of `labels` and one for any other, and a column for each step.

    `counts` is how many rows each has, and `shrink` how many rows of error 0 are added to them.
    """

    columns: list[int]
    labels: Ints
    table: Floats
    counts: Floats
    shrink: float

    @property
    def moves(self) -> bool:
        return bool(self.table.shape[1] > 1)

    def cells(self, rows: Floats, progress: Floats) -> Ints:
        """Each row's place in the flattened table."""
        places, n_steps = places_among(self.labels, rows, self.columns), self.table.shape[1]
        return np.asarray(places * n_steps + np.rint(progress * (n_steps - 1)), np.int64)

    def look_up(self, cells: Ints) -> Floats:
        """The offset and the count, `(n, 2)`."""
        return np.column_stack(
            [self.table.ravel()[cells], self.counts[cells // self.table.shape[1]]]
        )


class Shared(NamedTuple):
    """Rows' total offsets; what trees may see of them; their variances over that of the noise."""

    totals: Floats
    features: Floats
    variances: Floats


@stored("offsets")
@dataclass(frozen=True)
class Offsets:
    """From `first` to `last`, the ends of the column `time`, all rows also `rise` in a line.

    `pace` is how much they have lately risen in such a period.
    """

    each: list[Offset]
    time: int | None = None
    first: float = 0.0
    last: float = 0.0
    rise: float = 0.0
    pace: float = 0.0

    def _periods(self, rows: Floats) -> Floats:
        """A missing time counts as the last."""
        if self.time is None:
            return np.zeros(len(rows))
        return np.nan_to_num(
            (rows[:, self.time] - self.first) / (self.last - self.first or 1), nan=1
        )

    def progress(self, rows: Floats) -> Floats:
        return np.clip(self._periods(rows), 0, 1)

    def onward(self, rows: Floats) -> Floats:
        """The change after the last time, if the pace holds."""
        return self.pace * np.maximum(self._periods(rows) - 1, 0)

    def describe(self, progress: Floats, found: list[Floats]) -> Shared:
        """From each offset's `look_up`."""
        totals, variances = self.rise * (progress - 0.5), np.ones(len(progress))
        features: list[Floats] = [np.empty((len(progress), 0))]
        for offset, pairs in zip(self.each, found, strict=True):
            totals += pairs[:, 0]
            if not offset.moves:
                features.append(pairs.round(6))
                variances += 1 / (pairs[:, 1] + offset.shrink)
        return Shared(totals, np.hstack(features), variances)

    def __call__(self, rows: Floats) -> Shared:
        progress = self.progress(rows)
        return self.describe(progress, [o.look_up(o.cells(rows, progress)) for o in self.each])
