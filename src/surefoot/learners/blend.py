"""The default model: smooth trends and other parts, each with a weight."""

from dataclasses import dataclass, replace

import numpy as np

from surefoot.arrays import Bools, Floats, Table
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.training import blanked
from surefoot.columns.transform import Transform
from surefoot.lazy import lazy
from surefoot.learners.basis import LINE, SURFACE
from surefoot.learners.learner import Prediction
from surefoot.learners.offsets import Offsets
from surefoot.learners.part import Base, Interpolator, Part
from surefoot.learners.trend import Trend
from surefoot.stored import stored

SMOOTH = ("lines", "curves", "surface")


@stored("blend parts")
@dataclass
class Parts:
    """The parts, fitted on one set of rows. One that has no weight is None.

    Beyond the training range a part stays at its value on the edge, or at the end of its reach. A
    spline's last slope is too noisy to follow, so the trend goes on from there by the surface's
    mean slope over the outermost standard deviation.
    """

    trend: Trend
    offsets: Offsets
    others: dict[str, Part | None]
    low: Floats
    high: Floats

    def only(self, used: Bools) -> "Parts":
        pairs = zip(self.others.items(), used[len(SMOOTH) :], strict=True)
        return replace(self, others={name: part if kept else None for (name, part), kept in pairs})

    def _near(self, rows: Floats, reach: float) -> Floats:
        return np.clip(rows, self.low - reach, self.high + reach)

    def __call__(self, rows: Floats) -> Floats:
        """Each part's value, and the change in the trend beyond its reach, `(n, parts, 2)`."""
        edge, slopes = self._near(rows, 0), np.zeros(len(rows))
        smooth, shared = self.trend(edge), self.offsets(edge)
        base = Base(smooth + shared.totals[:, None], shared.totals, shared.features)
        beyond = np.nan_to_num(blanked(rows - edge, [self.offsets.time]))
        distances = np.abs(beyond).max(axis=1)
        if (out := distances > 0).any():
            inner = self._near(edge[out] - beyond[out] / distances[out, None], 0)
            slopes[out] = smooth[out, SURFACE] - self.trend(inner)[:, SURFACE]
        values, reaches = list(base.fits.T), [0.0] * len(SMOOTH)
        for part in self.others.values():
            reaches.append(part.reach if part else 0.0)
            values.append(part(self._near(rows, part.reach), base) if part else base.fits[:, LINE])
        changes = slopes[:, None] * np.maximum(distances[:, None] - reaches, 0)
        changes += self.offsets.onward(rows)[:, None]
        return np.dstack([np.column_stack(values), changes])

    def doubts(self, rows: Floats) -> Floats:
        """The log variance of each part that knows its own, and then of the offsets."""
        found = np.zeros((len(rows), len(SMOOTH) + len(self.others) + 1))
        for k, part in self.interpolators.items():
            found[:, k] = np.log(part.variances(self._near(rows, part.reach)))
        found[:, -1] = np.log(self.offsets(rows).variances)
        return found

    @lazy
    def interpolators(self) -> dict[int, Interpolator]:
        numbered = enumerate(self.others.values(), len(SMOOTH))
        return {k: part for k, part in numbered if isinstance(part, Interpolator)}


@stored("blend weights")
@dataclass(frozen=True)
class BlendWeights:
    """The share of the trend that is followed beyond the range, and the weights of the parts.

    Those are one set for all rows, or a set for each.
    """

    parts: Floats
    followed: float
    fade: float = 12.0

    def __call__(self, columns: Floats) -> Floats:
        """The less of the trend that held in rehearsal, the sooner it fades."""
        fade = self.fade * (1 - self.followed) + 1e-6
        values, changes = (self.parts[..., None] * columns).sum(axis=1).T
        return np.asarray(values + self.followed * np.arcsinh(fade * changes) / fade)

    def variances(self, doubts: Floats) -> Floats:
        """A part's doubt counts as far as the part does."""
        return np.asarray(np.exp((self.parts * doubts[:, :-1]).sum(axis=1) + doubts[:, -1]))

    def for_rows(self, parts: Parts, rows: Floats) -> "BlendWeights":
        each = np.tile(self.parts, (len(rows), 1))
        for k, part in parts.interpolators.items():
            each *= 1 - (shares := part.takes_over(rows))[:, None]
            each[:, k] += shares
        return replace(self, parts=each)


@stored("blend")
@dataclass
class Blend:
    coordinates: Coordinates
    transform: Transform
    parts: Parts
    weights: BlendWeights
    usual_doubts: Floats  # the mean of `Parts.doubts` over left-out rows

    thread_safe = True

    @property
    def weights_by_name(self) -> dict[str, float]:
        return dict(zip([*SMOOTH, *self.parts.others], self.weights.parts.tolist(), strict=True))

    def own_table(self, X: Table) -> None:
        return None

    def predict(self, rows: Floats, table: Table | None) -> Prediction:
        weights = self.weights.for_rows(self.parts, placed := self.coordinates(rows))
        parts = self.parts.only(np.asarray(weights.parts.any(axis=0)))

        def variances() -> Floats:
            """A part that takes over adds its doubt beyond the usual, which errors have shown."""
            usual = self.usual_doubts[None]
            own = weights.variances(parts.doubts(placed) - usual)
            return own * self.weights.variances(usual)

        return Prediction(weights(parts(placed)), variances=variances)
