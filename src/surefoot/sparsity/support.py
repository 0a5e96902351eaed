"""How far a row lies from a set of training rows, in standard deviations weighted by relevance."""

from dataclasses import dataclass, replace

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.asinh import AsinhScale
from surefoot.columns.space import centres_and_spreads, snap
from surefoot.neighbours import Neighbours, distances_to
from surefoot.sparsity.reference import Reference
from surefoot.stored import stored

N_DISTANCES, OUTSIDE = 3, 2  # the last distance is that beyond the range


@stored("support")
@dataclass
class Support:
    """`leading` are the few continuous columns that matter most."""

    reference: Reference
    asinh: AsinhScale
    spreads: Floats
    relevance: Floats
    leading: Ints
    n_neighbours: int = 3
    just_outside: float = 0.005
    absurd: float = 5.0  # standard deviations beyond the range, in any column at all

    @classmethod
    def learn(cls, reference: Reference, relevance: Floats, leading: Ints) -> "Support":
        asinh = AsinhScale.learn(reference.rows, reference.n_categories)
        # A normal column's is 0.29. One that is nearly constant must not magnify its distances.
        spreads = np.maximum(centres_and_spreads(asinh(reference.rows))[1], 0.25)
        return cls(
            reference, asinh, np.where(reference.n_categories, 1, spreads), relevance, leading
        )

    def __post_init__(self) -> None:
        rows = self._scaled(self.reference.rows)
        self.values = [np.unique(x[~np.isnan(x)]) for x in rows.T]
        self.had_missing = np.isnan(rows).any(axis=0)
        self.neighbours = Neighbours(self._points(rows))

    def among(self, used: Ints) -> "Support":
        """The same measures, taken from these rows of the table alone."""
        return replace(self, reference=replace(self.reference, used=used))

    def _scaled(self, rows: Floats) -> Floats:
        """The rows with both tails drawn in. A logarithm would stretch the lower one."""
        return snap(self.asinh(rows) / self.spreads)

    def _points(self, rows: Floats) -> Floats:
        if not len(self.leading):
            return np.zeros((len(rows), 1))
        return np.asarray(
            np.nan_to_num(rows[:, self.leading]) * np.sqrt(self.relevance[self.leading])
        )

    def measure(self, rows: Floats) -> Floats:
        """Five numbers for each row.

        The first `N_DISTANCES` are the distance to the nearest rows in the leading columns, the
        root of the distance to the nearest value column by column, and a step from 0 to 1 on
        leaving the range: errors grow quickly on leaving the data, and then slowly. Then come the
        root of the relevance of the cells that say nothing (an unseen category, a newly missing
        value), and how absurdly far out the row is.
        """
        rows = self._scaled(self.reference.hide(rows))
        nearest, beyond = np.zeros(rows.shape), np.zeros(rows.shape)
        unknown = np.isnan(rows) & ~self.had_missing
        for j, values in enumerate(self.values):
            if not len(values):
                continue
            x = np.where(np.isnan(rows[:, j]), values[0], rows[:, j])
            step = distances_to(x, values)
            if not self.reference.n_categories[j]:
                nearest[:, j], beyond[:, j] = step, step * ((x < values[0]) | (x > values[-1]))
            else:
                unknown[:, j] |= step > 0
        k = min(self.n_neighbours, len(self.neighbours))
        distances = self.neighbours.query(self._points(rows), k)[0]
        outside = np.sqrt(beyond**2 @ self.relevance)
        return np.column_stack(
            [
                distances.mean(axis=1),
                (nearest**2 @ self.relevance) ** 0.25,
                outside / (outside + self.just_outside),
                np.sqrt(unknown @ self.relevance),
                np.maximum(beyond.max(axis=1) / self.absurd - 1, 0),
            ]
        )
