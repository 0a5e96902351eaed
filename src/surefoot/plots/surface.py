"""The fitted surface over two predictors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes

from surefoot.arrays import Floats, Table
from surefoot.plots.plane import GRID_POINTS, as_cells, scatter_rows
from surefoot.plots.scales import Feature, Scale
from surefoot.plots.slices import Slices
from surefoot.plots.style import Display, plain


@dataclass(eq=False, repr=False)
class SurfaceDisplay(Display):
    """The prediction over two predictors. `predictions[i, k]` is at `grids[0][k], grids[1][i]`."""

    scales: list[Scale]
    grids: list[Floats]
    predictions: Floats
    points: Floats
    target: str

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Table,
        features: Sequence[Feature] | None = None,
        *,
        target: str = "prediction",
        ax: Axes | None = None,
    ) -> Self:
        """Other predictors are held at their median or commonest value in `X`."""
        slices = Slices(estimator, X)
        places = slices.choose(features, 2)
        scales, points = [Scale.of(slices.columns, j) for j in places], slices.rows[:, places]
        grids = [
            scale.grid(x, GRID_POINTS, 0.03) for scale, x in zip(scales, points.T, strict=True)
        ]
        x, y = np.meshgrid(*grids)
        means = estimator.predict(slices.along({places[0]: x.ravel(), places[1]: y.ravel()}))
        return cls(scales, grids, np.reshape(means, x.shape), points, target).plot(ax)

    def _draw(self, ax: Axes) -> None:
        filled = ax.contourf(
            *as_cells(self.scales, self.grids, self.predictions), 12, cmap="cividis"
        )
        ax.figure.colorbar(filled, ax=ax, label=plain(self.target))
        scatter_rows(ax, self.scales, self.points, s=9, color="white", edgecolors="black", lw=0.4)
        self.scales[0].label(ax.xaxis)
        self.scales[1].label(ax.yaxis)
