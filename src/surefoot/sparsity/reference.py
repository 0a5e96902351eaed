"""The training rows that new ones are held against."""

from dataclasses import dataclass, replace

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.location import Location
from surefoot.columns.training import blanked
from surefoot.lazy import lazy
from surefoot.stored import stored

MOST_INDEXED = 60_000
N_BINS, FROM_EACH_BIN = 64, 16


def _bins(x: Floats, n_categories: int) -> Ints:
    """Each value's category, or its stretch of the range. Missing values have the last bin."""
    if not n_categories:
        low, high = np.fmin.reduce(x), np.fmax.reduce(x)
        x = (x - low) / (high - low or 1) * (N_BINS - 1e-6)
    return np.where(np.isnan(x), n_categories or N_BINS, x).astype(np.int32)


@stored("reference")
@dataclass(frozen=True)
class Reference:
    """The `used` rows of the whole encoded `table`, without the `hidden` columns.

    Every index of the rows is built from one of these, so a model file holds the table once. The
    rows after the first `n_fitted` came by update. A model that keeps no rows has made-up ones.
    """

    table: Floats
    n_categories: Ints
    all_groups: Ints
    used: Ints
    hidden: list[int | None]
    location: Location | None
    n_fitted: int
    is_made_up: bool = False

    def hide(self, rows: Floats) -> Floats:
        return blanked(rows, self.hidden)

    @lazy
    def rows(self) -> Floats:
        return self.hide(self.table if len(self.used) == len(self.table) else self.table[self.used])

    @lazy
    def groups(self) -> Ints:
        whole = len(self.used) == len(self.table)
        return self.all_groups if whole else self.all_groups[self.used]

    @property
    def located(self) -> list[int]:
        """The coordinates. They have meaning together, and neither has any alone."""
        return [] if self.location is None else self.location.columns

    @property
    def is_number(self) -> np.ndarray:
        """Which columns are numbers in their own right."""
        return (self.n_categories == 0) & ~np.isin(range(len(self.n_categories)), self.located)

    def thinned(self, most: int) -> "Reference":
        """About `most` random rows, and those that a random sample would miss.

        Those are each column's extremes, some rows of every category and of every thinly filled
        stretch, and all that came by update.
        """
        n, p = self.rows.shape
        if n <= most:
            return self
        from_each = min(FROM_EACH_BIN, most / 4 / (N_BINS * p + self.n_categories.sum()))
        lots = np.random.default_rng(0).random(n, np.float32)
        kept = (lots < most / n) | (self.used >= self.n_fitted)
        for column, n_categories in zip(self.rows.T, self.n_categories, strict=True):
            bins = _bins(x := column.copy(), n_categories)
            counts = np.bincount(bins)
            kept |= lots < (from_each / np.maximum(counts, 1)).astype(np.float32)[bins]
            kept[(x == np.fmin.reduce(x)).argmax()] = kept[(x == np.fmax.reduce(x)).argmax()] = True
            absent = np.flatnonzero((np.bincount(bins[kept], minlength=len(counts)) == 0)[bins])
            kept[absent[np.unique(bins[absent], return_index=True)[1]]] = True
        return replace(self, used=self.used[kept])

    @lazy
    def sample(self) -> "Reference":
        """The rows that searches in several columns go through."""
        return self.thinned(MOST_INDEXED)
