"""What outcomes that came after the fit have changed: the level, the width, and new places."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.calibration.calibration import Calibrated, Calibration
from surefoot.calibration.outcomes import Draft
from surefoot.forecasts.curves import MEDIAN, widened
from surefoot.primitives.lookup import Lookup
from surefoot.sparsity.distance import Distance
from surefoot.stored import stored

LEAST_DEVIATION = 0.02  # in steps between two targets, for a row that the fit was certain of


@stored("history")
@dataclass(frozen=True)
class History:
    """The rows that came by update, each as the fitted model alone saw it.

    `rows` are positions in the training table, `batches` the first of each update's, and `times`
    put them in order. `ends` is `(n, 3)`: the median, between the limits that an outcome is held
    within. The outcome so held was expected to have the mean `expected`, and the `deviations`.
    `scores` are standard normal if nothing has changed. A row is `novel` if it lay where the fit
    had no data, and `left` is the error that the levels then left.
    """

    rows: Ints
    batches: Ints
    times: Floats
    means: Floats
    ends: Floats
    expected: Floats
    deviations: Floats
    scores: Floats
    novel: Bools
    left: Floats

    def __add__(self, later: "History") -> "History":
        pairs = ((getattr(self, f.name), getattr(later, f.name)) for f in fields(self))
        return History(*map(np.concatenate, pairs))

    def take(self, places: Ints) -> "History":
        return History(*(getattr(self, field.name)[places] for field in fields(self)))


def nearby(distance: Distance, values: Floats, rows: Floats, skip: Ints | None = None) -> Floats:
    """Means of `values` over the six nearest of the distance's rows. The nearer count for more."""
    points = distance.points(distance.reference.hide(rows))
    distances, found = distance.neighbours.query(points, 6, skip)
    farthest = distances.max(axis=1, keepdims=True, where=np.isfinite(distances), initial=1e-9)
    weights = 1 / ((distances / farthest) ** 2 + 0.2)
    weights /= weights.sum(axis=1, keepdims=True) + 1e-300
    return np.asarray(np.einsum("ik,ikj->ij", weights, values[found]))


@stored("drift")
@dataclass(frozen=True)
class Drift:
    """Each of the `levels` gives a change and its variance, and a row's changes add up.

    A change is a share of the mean if `proportional`, and else an amount for each exposure. Beyond
    the table's columns, levels see one more: which of the `edges` the mean lies between.

    The predictor has not learnt from novel rows, so rows near them take on their errors. `places`
    has a row for each of those of `distance`: whether it is novel, its error, and the variance that
    it has beyond the ordinary. The last two are for each exposure.
    """

    history: History
    proportional: bool
    edges: Floats
    levels: list[Lookup]
    width: float
    distance: Distance
    places: Floats | None

    def units(self, means: Floats, exposures: Floats) -> Floats:
        return means if self.proportional else exposures

    def keys(self, rows: Floats, means: Floats) -> Floats:
        return np.column_stack([rows, np.searchsorted(self.edges, means)])

    def held(self, changes: Floats) -> Floats:
        """No share takes the whole mean away."""
        return np.maximum(changes, -0.98) if self.proportional else changes

    def changes(self, rows: Floats, means: Floats) -> Floats:
        keys = self.keys(rows, means)
        return self.held(sum((level(keys)[:, 0] for level in self.levels), np.zeros(len(rows))))

    def errors(
        self, rows: Floats, means: Floats, exposures: Floats
    ) -> Iterator[tuple[Floats, Floats]]:
        """For each level, what names the rows that share it, and its standard error in each row."""
        keys = self.keys(rows, means)
        for level in self.levels:
            deviations = np.sqrt(level(keys)[:, 1]) * np.abs(self.units(means, exposures))
            yield keys[:, level.columns], deviations

    def __call__(
        self, calibration: Calibration, fitted: Calibrated, rows: Floats, exposures: Floats
    ) -> Calibrated:
        changes = self.changes(rows, fitted.means)
        factors = 1 + changes * self.proportional
        shifts = changes * exposures * (not self.proportional)
        least = LEAST_DEVIATION * calibration.outcomes.step * factors * (exposures > 0)
        variances = max(self.width**2 - 1, 0) * least**2
        for _, deviations in self.errors(rows, fitted.means, exposures):
            variances += deviations**2
        if self.places is not None:
            _, errors, further = nearby(self.distance, self.places, rows).T
            shifts += errors * exposures
            variances += further * exposures**2

        medians = fitted.draft.values[:, [MEDIAN]]
        values: Floats = medians + self.width * (fitted.draft.values - medians)
        values = values * factors[:, None] + shifts[:, None]
        values = widened(values, np.sqrt(variances * 2 / np.pi))
        trends = fitted.draft.trends * factors[:, None] + shifts[:, None]
        draft = Draft(values, values, trends, fitted.draft.units * factors, fitted.draft.offsets)
        settled = fitted.curves.mean() * factors + shifts
        own = fitted.means * factors + shifts
        return calibration.finished(draft, fitted.sizes, own, settled)
