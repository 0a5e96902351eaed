"""The nearest of all the training rows, where a distance holds only a sample of them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.sparsity.distance import Distance
from surefoot.sparsity.reference import Reference


class Lookup:
    """It searches the table piece by piece, and keeps the pieces unless they would dwarf it."""

    def __init__(self, distance: Distance, reference: Reference) -> None:
        self.distance, self.reference, self.kept = distance, reference, [distance]
        if len(distance.reference.used) < len(reference.used):
            is_small = len(distance.sources) <= 2 * reference.table.shape[1]
            self.kept = [*self._pieces()] if is_small else []

    def _pieces(self) -> Iterator[Distance]:
        used, size = self.reference.used, self.distance.most_rows
        for start in range(0, len(used), size):
            yield replace(
                self.distance, reference=replace(self.reference, used=used[start : start + size])
            )

    def __call__(self, rows: Floats, k: int, n_jobs: int | None = None) -> tuple[Floats, Ints]:
        """For encoded rows, distances and positions in the training table, nearest first."""
        points = self.distance.points(self.reference.hide(rows))
        distances: Floats = np.empty((len(rows), 0))
        positions: Ints = np.empty((len(rows), 0), np.int64)
        for piece in self.kept or self._pieces():
            used = piece.reference.used
            own, found = piece.neighbours.query(points, min(k, len(used)), n_jobs=n_jobs)
            distances, positions = np.hstack([distances, own]), np.hstack([positions, used[found]])
            order = np.argsort(distances, axis=1, kind="stable")[:, :k]
            distances = np.take_along_axis(distances, order, axis=1)
            positions = np.take_along_axis(positions, order, axis=1)
        return distances, positions
