"""Three distances, each as Euclidean distance between transformed points."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.space import Space, snap
from surefoot.stored import stored

METRICS = ("euclidean", "mahalanobis", "cosine")


@stored("metric")
@dataclass
class Metric:
    name: str
    space: Space
    whitening: Floats | None = None

    @classmethod
    def learn(cls, name: str, rows: Floats, n_categories: Ints, scale: bool) -> "Metric":
        # An angle is measured from the user's own origin. Mahalanobis has no unit either way.
        scale = scale or name == "mahalanobis"
        metric = cls(name, Space.learn(rows, n_categories, scale, centre=name != "cosine"))
        if name == "mahalanobis":
            points = metric.space.points(rows)
            points -= points.mean(axis=0)
            variances, axes = np.linalg.eigh(points.T @ points / max(len(points) - 1, 1))
            # Collinear columns leave directions without spread, which are ignored. The symmetric
            # root does not depend on the signs or the order of the axes.
            kept = variances > 1e-10 * variances.max()
            metric.whitening = axes[:, kept] / np.sqrt(variances[kept]) @ axes[:, kept].T
        return metric

    def points(self, rows: Floats) -> Floats:
        points = self.space.points(rows)
        if self.whitening is not None:
            return snap(points @ self.whitening)
        if self.name == "cosine":
            lengths = np.linalg.norm(points, axis=1, keepdims=True)
            return snap(np.divide(points, lengths, out=points, where=lengths > 0))
        return points
