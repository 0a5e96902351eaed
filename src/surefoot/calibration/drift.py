"""What outcomes that came after the fit have changed: the level, the width, and new places."""

from dataclasses import dataclass, fields, replace
from functools import cache

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.forecasts.curves import Curves
from surefoot.learners.offsets import places_among
from surefoot.sparsity.distance import Distance
from surefoot.stored import stored


@stored("history")
@dataclass(frozen=True)
class History:
    """The rows that came by update, each as the fitted model alone saw it.

    `rows` are positions in the training table, `batches` the first of each update's, and `times`
    put them in order. `errors` are from the `means`, with absurd ones drawn in. `latent` is the
    target, spread out where it is on a lump. `ends` is `(n, 3)`: the transformed median between the
    ends of an interval. A row is `novel` if it lay where the fit had no data. `left` is the error
    that the levels then left.
    """

    rows: Ints
    batches: Ints
    times: Floats
    means: Floats
    deviations: Floats
    errors: Floats
    latent: Floats
    ends: Floats
    novel: Bools
    left: Floats

    def __add__(self, later: "History") -> "History":
        pairs = ((getattr(self, f.name), getattr(later, f.name)) for f in fields(self))
        return History(*map(np.concatenate, pairs))

    def take(self, places: Ints) -> "History":
        return History(*(getattr(self, field.name)[places] for field in fields(self)))


@stored("level")
@dataclass(frozen=True)
class Level:
    """A value for each of the sorted `labels` of some columns, and 0 for any other."""

    columns: list[int]
    labels: Ints
    values: Floats

    def __call__(self, rows: Floats) -> Floats:
        return np.append(self.values, 0)[places_among(self.labels, rows, self.columns)]


@stored("drift levels")
@dataclass(frozen=True)
class Levels:
    """A drift is a share of the mean if `proportional`, and else an amount for each exposure.

    Beyond the table's columns, levels see one more: which of the `edges` the mean lies between.
    """

    proportional: bool
    edges: Floats
    each: list[Level]
    least: float = -0.98

    def units(self, means: Floats, exposures: Floats | None) -> Floats:
        return means if self.proportional else 1 + 0 * means if exposures is None else exposures

    def seen(self, rows: Floats, means: Floats) -> Floats:
        return np.column_stack([rows, np.searchsorted(self.edges, means)])

    def held(self, drifts: Floats) -> Floats:
        return np.maximum(drifts, self.least) if self.proportional else drifts

    def __call__(self, rows: Floats, means: Floats) -> Floats:
        seen = self.seen(rows, means)
        return self.held(sum((level(seen) for level in self.each), 0 * means))


@stored("new places")
@dataclass(frozen=True)
class NewPlaces:
    """The predictor has not learnt from novel rows, so rows near them take on their errors.

    `values` has a row for each of the distance's: whether it is novel, its error, and the variance
    that it has beyond the ordinary. The last two are for each unit of exposure.
    """

    distance: Distance
    values: Floats
    n_neighbours: int = 6

    def __call__(self, rows: Floats, skip: Ints | None = None) -> Floats:
        """Means of `values` over the nearest rows, of which the nearer count for more."""
        points = self.distance.points(self.distance.reference.hide(rows))
        distances, found = self.distance.neighbours.query(points, self.n_neighbours, skip)
        farthest = distances.max(axis=1, keepdims=True, where=np.isfinite(distances), initial=1e-9)
        weights = 1 / ((distances / farthest) ** 2 + 0.2)
        weights /= weights.sum(axis=1, keepdims=True) + 1e-300
        return np.asarray(np.einsum("ik,ikj->ij", weights, self.values[found]))


@stored("drift")
@dataclass(frozen=True)
class Drift:
    """A value on a lump stays there, unless it would move by `stickiness` standard deviations."""

    history: History
    levels: Levels
    width: float
    places: NewPlaces | None
    stickiness: float = 0.25

    def __call__(self, fitted: Curves, rows: Floats, exposures: Floats | None) -> Curves:
        transform, outcomes = fitted.transform, fitted.outcomes

        @cache
        def changes() -> tuple[Floats, Floats, Floats]:
            """A factor on the target, an amount to add to it, and a variance."""
            means, amounts = fitted.mean(), np.ones(len(rows)) if exposures is None else exposures
            drifts = self.levels(rows, means)
            _, errors, variances = (
                np.zeros((3, len(rows))) if self.places is None else self.places(rows).T
            )
            if self.levels.proportional:
                return 1 + drifts, errors * amounts, variances * amounts**2
            return 1 + 0 * drifts, (drifts + errors) * amounts, variances * amounts**2

        def means() -> Floats:
            factors, shifts, _ = changes()
            return outcomes.clip(fitted.mean() * factors + shifts)

        def curves() -> Floats:
            kept = fitted.kept()
            (factors, shifts, variances), z = changes(), kept.curves()
            medians, deviations = z[:, [z.shape[1] // 2]], kept.deviations()[:, None]
            old = transform.undo(z)
            new = transform.undo(medians + self.width * (z - medians)) * factors[:, None]
            middles = new[:, [z.shape[1] // 2]]
            wider = np.sqrt(1 + variances[:, None] / (self.width * deviations) ** 2)
            new = middles + wider * (new - middles) + shifts[:, None]
            stays = np.abs(new - old) < self.stickiness * deviations
            stays &= np.isin(outcomes(old), outcomes.lumps)
            return np.sort(np.where(stays, z, transform(new)), axis=1)

        return replace(fitted, means=cache(means), curves=cache(curves))
