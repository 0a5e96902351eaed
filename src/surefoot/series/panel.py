"""Finding the series in a table: the columns that name one, and the periods in which it moves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surefoot.arrays import Floats, Ints
from surefoot.primitives.lookup import labels_of
from surefoot.series.frequency import Frequency
from surefoot.stored import stored

MOST_TRIED, MOST_KEYS = 40, 5  # columns
# Shares of the rows that may repeat a period, as one does when the clocks go back; and of the
# series' periods that must have a row.
MOST_REPEATED, LEAST_FILLED = 0.01, 0.15
OFTEN_ABSENT = 0.05


def _n_distinct(rows: Floats, keys: list[int], periods: Floats) -> tuple[int, int]:
    """Of series, and of their periods."""
    codes, series = pd.factorize(labels_of(rows, keys))
    return len(series), len(pd.unique(codes + len(series) * periods))


def _keys(rows: Floats, periods: Floats, among: list[int]) -> list[int] | None:
    """Add the column that makes the most and the longest series, until no period repeats in one."""

    def worth(keys: list[int]) -> float:
        n_series, n_periods = _n_distinct(rows, keys, periods)
        return n_periods**2 / n_series

    keys: list[int] = []
    while (found := _n_distinct(rows, keys, periods))[1] < (1 - MOST_REPEATED) * len(rows):
        n_series, n_periods = found
        finer = [[*keys, j] for j in among if _n_distinct(rows, [*keys, j], periods)[1] > n_periods]
        if not finer or len(keys) == MOST_KEYS or 3 * n_series > len(rows):
            return None
        keys = max(finer, key=worth)
    return sorted(keys)


@stored("panel")
@dataclass(frozen=True)
class Panel:
    """Rows with the same `keys` are one series, which has one row at most in each period."""

    time: int
    keys: list[int]
    frequency: Frequency

    @classmethod
    def find(cls, rows: Floats, time: int, kind: str, among: Ints) -> "Panel | None":
        """`among` are the columns that might name a series, the likeliest first."""
        rows = rows[~np.isnan(rows[:, time])]
        if (frequency := Frequency.find(np.unique(rows[:, time]), kind)) is None:
            return None
        whole = [j for j in among.tolist() if not np.nan_to_num(rows[:, j] % 1).any()]
        keys = _keys(rows, frequency.periods(rows[:, time]), whole[:MOST_TRIED])
        if keys is None:
            return None
        spans = (panel := cls(time, keys, frequency)).spans(rows)
        is_filled = len(rows) >= LEAST_FILLED * (spans["last"] - spans["first"] + 1).sum()
        return panel if is_filled and len(rows) >= 3 * len(spans) else None

    def periods(self, rows: Floats) -> Floats:
        return self.frequency.periods(rows[:, self.time])

    def counts(self, rows: Floats) -> Ints:
        """The rows' periods, counted without those that are never open. None may be missing."""
        return self.frequency.open_up_to(self.periods(rows).astype(np.int64))

    def spans(self, rows: Floats) -> pd.DataFrame:
        """For each series' label: its `first` and `last` count, its `size`, and its last `row`."""
        dated = np.flatnonzero(~np.isnan(rows[:, self.time]))
        counts = pd.Series(self.counts(rows[dated]), dated)
        grouped = counts.groupby(labels_of(rows[dated], self.keys))
        return grouped.agg(first="min", last="max", size="nunique", row="idxmax")

    def n_absent(self, rows: Floats) -> int:
        """The periods without a row, between the first and the last of each series."""
        spans = self.spans(rows)
        return int((spans["last"] - spans["first"] + 1 - spans["size"]).sum())

    def ends(self, rows: Floats) -> pd.DataFrame:
        """The `spans`. All end with the table, unless most series have periods of their own."""
        spans = self.spans(rows)
        is_shared = np.mean(spans["last"] == spans["last"].max()) >= 0.5
        if is_shared or self.n_absent(rows) >= OFTEN_ABSENT * len(rows):
            spans["last"] = spans["last"].max()
        return spans

    def times(self, counts: Ints) -> Floats:
        return self.frequency.times(self.frequency.nth_open(counts))
