"""The default model: smooth trends and other parts, each with a weight."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Table
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.training import blanked
from surefoot.columns.transform import Transform
from surefoot.learners.learner import Prediction
from surefoot.learners.offsets import Offsets
from surefoot.learners.part import Base, Part
from surefoot.learners.trend import Trend
from surefoot.primitives.basis import LINE, SURFACE, LinearBasis
from surefoot.primitives.expansion import KernelExpansion
from surefoot.stored import stored

SMOOTH = ("lines", "curves", "surface")


def blended(columns: Floats, weights: Floats, followed: float) -> Floats:
    """Centres from the result of `Blend.each_part`. `weights` is for all rows, or for each.

    A share of the trend is `followed` beyond the range. The less that is, the sooner it fades.
    """
    values, changes = (weights[..., None] * columns).sum(axis=1).T
    fade = 12 * (1 - followed) + 1e-6
    return np.asarray(values + followed * np.arcsinh(fade * changes) / fade)


@stored("blend")
@dataclass(frozen=True)
class Blend:
    """`weights` are those of the three smooth fits and then of the `parts`, which may be None.

    Beyond the training range, from `low` to `high`, a part stays at its value on the edge or at the
    end of its reach. A spline's last slope is too noisy to follow, so the trend goes on from there
    by the surface's mean slope over the outermost standard deviation.

    `usual_variances` is the mean of `log_variances` over left-out rows.
    """

    coordinates: Coordinates
    transform: Transform
    basis: LinearBasis
    kernel: KernelExpansion
    offsets: Offsets
    parts: dict[str, Part | None]
    low: Floats
    high: Floats
    weights: Floats
    followed: float
    usual_variances: Floats

    thread_safe = True

    @property
    def weights_by_name(self) -> dict[str, float]:
        return dict(zip([*SMOOTH, *self.parts], self.weights.tolist(), strict=True))

    def own_table(self, X: Table) -> None:
        return None

    def _near(self, rows: Floats, reach: float) -> Floats:
        return np.clip(rows, self.low - reach, self.high + reach)

    def _used(self, weights: Floats) -> dict[int, Part]:
        numbered = enumerate(self.parts.values(), len(SMOOTH))
        return {k: part for k, part in numbered if part and weights[..., k].any()}

    def each_part(self, rows: Floats, weights: Floats) -> Floats:
        """Each part's value, and the change in the trend beyond its reach, `(n, parts, 2)`.

        Rows are in the coordinates. A part without weight is not worked out.
        """
        trend = Trend(self.basis, self.kernel)
        edge = self._near(rows, 0)
        smooth = trend(edge)
        shared = self.offsets(edge)
        base = Base(smooth + shared.totals[:, None], shared.totals, shared.features)

        beyond = np.nan_to_num(blanked(rows - edge, [self.offsets.time]))
        distances = np.abs(beyond).max(axis=1)
        slopes = np.zeros(len(rows))
        if (out := distances > 0).any():
            inner = self._near(edge[out] - beyond[out] / distances[out, None], 0)
            slopes[out] = smooth[out, SURFACE] - trend(inner)[:, SURFACE]

        values = base.fits[:, [*range(len(SMOOTH)), *[LINE] * len(self.parts)]]
        reaches = np.zeros(values.shape[1])
        pooled = self.coordinates.pooled(rows)
        for k, part in self._used(weights).items():
            values[:, k] = part(self._near(pooled, part.reach), base)
            reaches[k] = part.reach
        changes = slopes[:, None] * np.maximum(distances[:, None] - reaches, 0)
        return np.dstack([values, changes + self.offsets.onward(rows)[:, None]])

    def log_variances(self, rows: Floats, weights: Floats) -> Floats:
        """Over the noise's: of each part that knows its own, and last of the offsets."""
        found = np.zeros((len(rows), len(self.weights) + 1))
        for k, part in self._used(weights).items():
            if part.levels is not None:
                found[:, k] = np.log(part.variances(self._near(rows, part.reach)))
        found[:, -1] = np.log(self.offsets(rows).variances)
        return found

    def _weights_for(self, rows: Floats) -> Floats:
        """Between the levels of a design, no left-out row could judge the parts."""
        weights = np.tile(self.weights, (len(rows), 1))
        for k, part in self._used(np.ones(len(self.weights))).items():
            if part.levels is not None:
                shares = part.levels.between(rows)
                weights *= 1 - shares[:, None]
                weights[:, k] += shares
        return weights

    def predict(self, rows: Floats, table: Table | None) -> Prediction:
        placed = self.coordinates(rows)
        weights = self._weights_for(placed)

        def variances() -> Floats:
            """A part that takes over adds only its variance beyond the usual."""
            logs = self.log_variances(placed, weights)
            taken_over = (weights - self.weights) * (logs - self.usual_variances)[:, :-1]
            return np.asarray(np.exp(logs @ np.append(self.weights, 1) + taken_over.sum(axis=1)))

        centres = blended(self.each_part(placed, weights), weights, self.followed)
        return Prediction(centres, variances=variances)
