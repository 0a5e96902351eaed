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
    """`leading` are the few continuous columns that matter most, apart from any location.

    Distances are taken from the rows of the table that are `indexed`.
    """

    reference: Reference
    indexed: Ints
    asinh: AsinhScale
    spreads: Floats
    relevance: Floats
    leading: Ints
    n_neighbours: int = 3
    just_outside: float = 0.005
    absurd: float = 5.0  # standard deviations beyond the range, in any column at all

    @classmethod
    def learn(cls, reference: Reference, relevance: Floats, leading: Ints) -> "Support":
        sample = reference.sample
        asinh = AsinhScale.learn(sample.rows, reference.n_categories)
        # A normal column's is 0.29. One that is nearly constant must not magnify its distances.
        spreads = np.maximum(centres_and_spreads(asinh(sample.rows))[1], 0.25)
        spreads = np.where(reference.n_categories, 1, spreads)
        return cls(reference, sample.used, asinh, spreads, relevance, leading)

    def __post_init__(self) -> None:
        scaled, points = self._placed(replace(self.reference, used=self.indexed).rows)
        self.values = [np.unique(x[~np.isnan(x)]) for x in scaled.T]
        self.had_missing = np.isnan(scaled).any(axis=0)
        self.neighbours = Neighbours(points)

    def among(self, used: Ints) -> "Support":
        """The same measures, taken from these rows of the table alone."""
        return replace(self, indexed=replace(self.reference, used=used).sample.used)

    def _placed(self, rows: Floats) -> tuple[Floats, Floats]:
        """The rows with both tails drawn in, and as points. A logarithm would stretch one tail."""
        scaled, location = snap(self.asinh(rows) / self.spreads), self.reference.location
        points = scaled[:, self.leading] * np.sqrt(self.relevance[self.leading])
        if location is not None:
            places = location.points(rows)
            scaled[:, location.columns] = places[:, :2]
            points = np.hstack([points, places * np.sqrt(self.relevance[location.columns[0]])])
        return scaled, np.nan_to_num(points) if points.shape[1] else np.zeros((len(rows), 1))

    def measure(self, rows: Floats) -> Floats:
        """Five numbers for each row.

        The first `N_DISTANCES` are the distance to the nearest rows in the leading columns, the
        root of the distance to the nearest value column by column, and a step from 0 to 1 on
        leaving the range: errors grow quickly on leaving the data, and then slowly. Then come the
        root of the relevance of the cells that say nothing (an unseen category, a newly missing
        value), and how absurdly far out the row is.
        """
        rows, points = self._placed(self.reference.hide(rows))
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
        distances = self.neighbours.query(points, k)[0]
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
