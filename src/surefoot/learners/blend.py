"""The default model: smooth trends and other parts, each with a weight."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Table
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.transform import Transform
from surefoot.learners.basis import SURFACE
from surefoot.learners.learner import Prediction
from surefoot.learners.part import Part
from surefoot.learners.trend import Trend
from surefoot.stored import stored

SMOOTH = ("lines", "curves", "surface")


@stored("blend parts")
@dataclass
class Parts:
    """The parts, fitted on one set of rows. One that has no weight is None.

    Beyond the training range every part stays at its value on the edge. A spline's last slope is
    too noisy to follow, so the trend goes on by the surface's mean slope over the outermost
    standard deviation.
    """

    trend: Trend
    others: dict[str, Part | None]
    low: Floats
    high: Floats

    def __call__(self, rows: Floats) -> Floats:
        """A column for each part, and last the change in the trend beyond the range."""
        edge = np.clip(rows, self.low, self.high)
        smooth, change = self.trend(edge), np.zeros(len(rows))
        others = [part(edge, smooth) if part else 0 * change for part in self.others.values()]
        beyond = np.nan_to_num(rows - edge)
        reach = np.abs(beyond).max(axis=1)
        if (out := reach > 0).any():
            inner = np.clip(edge[out] - beyond[out] / reach[out, None], self.low, self.high)
            change[out] = (smooth[out, SURFACE] - self.trend(inner)[:, SURFACE]) * reach[out]
        return np.column_stack([smooth, *others, change])


@stored("blend weights")
@dataclass(frozen=True)
class BlendWeights:
    """The parts' weights, and the share of the trend that is followed beyond the range."""

    parts: Floats
    followed: float
    fade: float = 12.0

    def __call__(self, columns: Floats) -> Floats:
        """The less of the trend that held in rehearsal, the sooner it fades."""
        fade = self.fade * (1 - self.followed) + 1e-6
        beyond = np.arcsinh(fade * columns[:, -1]) / fade
        return np.asarray(columns[:, :-1] @ self.parts + self.followed * beyond)


@stored("blend")
@dataclass
class Blend:
    coordinates: Coordinates
    transform: Transform
    parts: Parts
    weights: BlendWeights

    thread_safe = True

    @property
    def weights_by_name(self) -> dict[str, float]:
        return dict(zip([*SMOOTH, *self.parts.others], self.weights.parts.tolist(), strict=True))

    def own_table(self, X: Table) -> None:
        return None

    def predict(self, rows: Floats, table: Table | None) -> Prediction:
        return Prediction(self.weights(self.parts(self.coordinates(rows))))
