"""Rows and values on the plane of two predictors."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from surefoot.arrays import Floats
from surefoot.plots.scales import Scale

GRID_POINTS, MOST_POINTS = 70, 3000


def scatter_rows(ax: Axes, scales: list[Scale], points: Floats, **style: Any) -> None:
    if len(points) > MOST_POINTS:
        points = points[np.random.default_rng(0).choice(len(points), MOST_POINTS, replace=False)]
    if len(points):
        x, y = (scale.spread(points[:, i], seed=i) for i, scale in enumerate(scales))
        ax.scatter(x, y, **style)


def as_cells(scales: list[Scale], grids: list[Floats], values: Floats) -> tuple[Floats, ...]:
    """A grid for contours, on which each category's value fills the width of its cell."""
    x, y = grids
    if scales[0].levels:
        x, values = np.add.outer(x, [-0.5, 0.499]).ravel(), values.repeat(2, axis=1)
    if scales[1].levels:
        y, values = np.add.outer(y, [-0.5, 0.499]).ravel(), values.repeat(2, axis=0)
    return x, y, values
