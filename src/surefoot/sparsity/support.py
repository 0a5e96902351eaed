"""How far a row lies from the rows that a model learnt from, as the scale of its error sees it."""

from dataclasses import dataclass, replace

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.asinh import AsinhScale
from surefoot.columns.space import centres_and_spreads, snap
from surefoot.lazy import lazy
from surefoot.neighbours import distances_to
from surefoot.sparsity.distance import N_NEAREST, Distance
from surefoot.sparsity.reference import Reference
from surefoot.stored import stored
from surefoot.terms import AVERAGE_ERRORS, EXPLAINED, Term, Terms

# The errors that a unit of each distance is expected to add, before holes are rehearsed. They were
# tuned on the carved main tables, the maps and tables drawn by lot.
NEAREST, GAP, OUTSIDE = 1.5, 1.0, 0.6
REACH = 300  # standard deviations beyond the range that count, for a column of full importance


@stored("support")
@dataclass(frozen=True)
class Support:
    """`distance` is the sparsity test's own measure, in which columns count by `relevance`."""

    reference: Reference
    distance: Distance
    relevance: Floats

    @classmethod
    def learn(cls, reference: Reference, relevance: Floats) -> "Support":
        k = min(N_NEAREST, len(reference.used) - 1)
        return cls(reference, Distance.learn(reference, k, True, relevance), relevance)

    def among(self, used: Ints) -> "Support":
        """The same measures, taken from these rows of the table alone."""
        indexed = self.distance.reference.used
        kept = used if len(used) <= len(indexed) else indexed[np.isin(indexed, used)]
        distance = replace(self.distance, reference=replace(self.reference, used=kept))
        found = Support(replace(self.reference, used=used), distance, self.relevance)
        vars(found)["_units"] = self._units
        return found

    @lazy
    def _units(self) -> tuple[AsinhScale, Floats]:
        rows, n_categories = self.distance.reference.rows, self.reference.n_categories
        asinh = AsinhScale.learn(rows, n_categories)
        # A normal column's is 0.29. One that is nearly constant must not magnify its distances.
        spreads = np.maximum(centres_and_spreads(asinh(rows))[1], 0.25)
        return asinh, np.where(n_categories, 1, spreads)

    def _scaled(self, rows: Floats) -> Floats:
        asinh, spreads = self._units
        scaled = snap(asinh(rows) / spreads)
        if (location := self.reference.location) is not None:
            scaled[:, location.columns] = location.points(rows)[:, :2]
        return scaled

    @lazy
    def _values(self) -> list[Floats]:
        """Each column's distinct values. A missing one comes last."""
        return [np.unique(x) for x in self._scaled(self.distance.reference.rows).T]

    def terms(
        self, rows: Floats, importances: Floats, nearest: Floats | None, unmet: Floats | float
    ) -> Terms:
        """For encoded rows, given the model's `importances` and what the sparsity test has found.

        That is their `distance.mean_distances`, and the importance of cells that never met.
        """
        rows = self.reference.hide(rows)
        if nearest is None:
            nearest = self.distance.mean_distances(rows, None)
        scaled = self._scaled(rows)
        steps, beyond = np.zeros(rows.shape), np.zeros(rows.shape)
        unknown = np.isnan(scaled)
        for j, (x, values) in enumerate(zip(scaled.T, self._values, strict=True)):
            if np.isnan(values[-1]):
                unknown[:, j] = False
                values = values[:-1]
            if len(values) and self.reference.n_categories[j]:
                unknown[:, j] |= distances_to(x, values) > 0
            elif len(values):
                steps[:, j] = distances_to(x, values)
                beyond[:, j] = steps[:, j] * ((x < values[0]) | (x > values[-1]))
        # However far a cell is beyond the range, its column can only matter so much.
        counted = beyond / np.hypot(1, beyond / (1 + REACH * importances))
        outside = np.sqrt(counted**2 @ self.relevance)
        nearest = nearest * np.sqrt((outside**2 + 0.02) / (beyond**2 @ self.relevance + 0.02))
        steps += counted - beyond
        return {
            "nearest rows": Term(nearest * np.sqrt(self.relevance.max()), NEAREST, AVERAGE_ERRORS),
            # Errors grow quickly on leaving the data, and then slowly.
            "gap": Term((steps**2 @ self.relevance) ** 0.25, GAP, AVERAGE_ERRORS),
            "outside": Term(outside / (outside + 0.005), OUTSIDE, AVERAGE_ERRORS),
            # A cell that says nothing leaves its column's share of the predictions unexplained.
            "unknown": Term(np.sqrt(unknown @ importances + unmet / 2), 0.8, EXPLAINED),
        }
