"""A table of values for each combination of some categories."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.stored import stored


def labels_of(rows: Floats, columns: list[int]) -> Ints:
    """A hash of each row's categories in these columns."""
    labels = np.zeros(len(rows), np.int64)
    for j in columns:
        labels = labels * 1_000_003 + np.nan_to_num(rows[:, j], nan=-2).astype(np.int64)
    return labels


@stored("lookup")
@dataclass(frozen=True)
class Lookup:
    """`values` has a row for each of the sorted `labels`, and a last one for any other label."""

    columns: list[int]
    labels: Ints
    values: Floats

    def places(self, rows: Floats) -> Ints:
        own = labels_of(rows, self.columns)
        places = np.minimum(np.searchsorted(self.labels, own), len(self.labels) - 1)
        return np.where(self.labels[places] == own, places, len(self.labels))

    def __call__(self, rows: Floats) -> Floats:
        return self.values[self.places(rows)]
