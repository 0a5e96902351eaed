"""How far a row lies from a set of training rows, in standard deviations weighted by relevance."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.neighbours import Neighbours

N_DISTANCES, OUTSIDE = 3, 2  # the last distance is that beyond the range
ABSURD = 5.0  # standard deviations beyond the range, in any column, however little it matters
JUST_OUTSIDE = 0.005
MOST_NEIGHBOURS = 3


def ranges(rows: Floats, n_categories: Ints) -> tuple[Floats, Floats]:
    """The least and greatest of each numeric column; no limits for the others."""
    free = (n_categories > 0) | np.isnan(rows).all(axis=0)
    low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
    return np.where(free, -np.inf, low), np.where(free, np.inf, high)


@dataclass
class Support:
    """`leading` are the few continuous columns that matter most."""

    values: list[Floats]  # of each column, distinct and sorted
    is_number: Bools
    had_gaps: Bools
    relevance: Floats
    leading: Ints
    neighbours: Neighbours

    @classmethod
    def learn(cls, rows: Floats, n_categories: Ints, relevance: Floats, leading: Ints) -> "Support":
        gaps = np.isnan(rows)
        values = [np.unique(x[~gap]) for x, gap in zip(rows.T, gaps.T, strict=True)]
        index = Neighbours(cls._points(rows, leading, relevance))
        return cls(values, n_categories == 0, np.any(gaps, axis=0), relevance, leading, index)

    @staticmethod
    def _points(rows: Floats, leading: Ints, relevance: Floats) -> Floats:
        if not len(leading):
            return np.zeros((len(rows), 1))
        return np.asarray(np.nan_to_num(rows[:, leading]) * np.sqrt(relevance[leading]))

    def measure(self, rows: Floats) -> Floats:
        """Five numbers for each row.

        The first `N_DISTANCES` are the distance to the nearest rows in the leading columns, the
        root of the distance to the nearest value column by column, and a step from 0 to 1 on
        leaving the range: errors grow quickly on leaving the data, and then slowly. Then come the
        root of the relevance of the cells that say nothing (an unseen category, a new gap), and
        how absurdly far out the row is.
        """
        nearest, beyond = np.zeros(rows.shape), np.zeros(rows.shape)
        unknown = np.isnan(rows) & ~self.had_gaps
        for j, values in enumerate(self.values):
            if not len(values):
                continue
            x = np.where(np.isnan(rows[:, j]), values[0], rows[:, j])
            above = np.minimum(np.searchsorted(values, x), len(values) - 1)
            step = np.minimum(np.abs(values[above] - x), np.abs(values[above - 1] - x))
            if self.is_number[j]:
                nearest[:, j], beyond[:, j] = step, step * ((x < values[0]) | (x > values[-1]))
            else:
                unknown[:, j] |= step > 0
        k = min(MOST_NEIGHBOURS, len(self.neighbours))
        distances = self.neighbours.query(self._points(rows, self.leading, self.relevance), k)[0]
        outside = np.sqrt(beyond**2 @ self.relevance)
        return np.column_stack(
            [
                distances.mean(axis=1),
                (nearest**2 @ self.relevance) ** 0.25,
                outside / (outside + JUST_OUTSIDE),
                np.sqrt(unknown @ self.relevance),
                np.maximum(beyond.max(axis=1) / ABSURD - 1, 0),
            ]
        )
