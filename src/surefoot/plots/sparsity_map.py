"""Where the training rows are sparse, over two predictors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse, Patch, Rectangle
from sklearn.utils.validation import check_is_fitted

from surefoot.arrays import Bools, Floats, Table
from surefoot.columns.cells import as_numbers
from surefoot.errors import InputError
from surefoot.neighbours import Neighbours
from surefoot.plots.plane import GRID_POINTS, as_cells, scatter_rows
from surefoot.plots.scales import Feature, Scale, choose_columns
from surefoot.plots.style import BLUE, FLAGGED, LEGEND, TRAINING, Display
from surefoot.sparsity.estimator import SparsityTest

MOST_HOLES, MOST_COMPARED = 10, 5000
NEARBY = 0.035  # of the map's side. A place so near to a row is never shaded
SPARSE: dict[str, Any] = {"facecolor": "#FBE9C6", "edgecolor": "#E3BE73", "hatch": "///"}


def _test_of(estimator: Any) -> SparsityTest:
    check_is_fitted(estimator)
    test = getattr(estimator, "sparsity_test_", estimator)
    if not isinstance(test, SparsityTest):
        name = type(estimator).__name__
        raise InputError(f"The map needs a SparsityTest or a SurefootRegressor, not {name}.")
    return test


def _loneliness(scales: list[Scale], grids: list[Floats], points: Floats) -> Floats:
    """At each place of the grid, the share of the distinct `points` that are as far from another.

    Distances are as they look in the picture, but no category is near to another.
    """
    is_category = [bool(scale.levels) for scale in scales]
    sides = np.where(is_category, 1, [np.ptp(grid) for grid in grids])
    places = np.dstack(np.meshgrid(*grids)) / sides
    points = np.unique(points[~np.isnan(points).any(axis=1)], axis=0) / sides
    if len(points) < 2:
        return np.ones(places.shape[:2])
    index = Neighbours(points)
    some = points[:: -(-len(points) // MOST_COMPARED)]
    usual = np.sort(index.query(some, 2)[0][:, 1])
    usual = usual[usual < 1]
    distances = index.query(places.reshape(-1, 2), 1)[0].reshape(places.shape[:2])
    shares = (1 + len(usual) - np.searchsorted(usual, distances)) / (1 + len(usual))
    # A few rows allow no small share, so it also falls smoothly beyond the loneliest of them.
    shares *= np.exp(np.minimum(1 - distances / usual.max(initial=NEARBY), 0) * 3)
    return np.maximum(shares, np.clip(2 - distances / (NEARBY / 2), 0, 1))


@dataclass(eq=False, repr=False)
class SparsityMapDisplay(Display):
    """Where two predictors leave the training rows, with the holes and any new rows.

    A place is shaded if it is farther from any training row, in these two columns alone, than all
    but a share `alpha` of those rows are from another. New rows are marked by the whole test, so
    one may be flagged outside the shading; one far beyond the map is drawn on its edge. Holes have
    their numbers from `find_holes`, counted from 1.
    """

    scales: list[Scale]
    grids: list[Floats]
    p_values: Floats
    alpha: float
    points: Floats
    holes: pd.DataFrame
    new_points: Floats
    flagged: Bools

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        features: Sequence[Feature] | None = None,
        *,
        X_new: Table = None,
        holes: pd.DataFrame | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """For a fitted `SparsityTest` or `SurefootRegressor`, which holds its training rows.

        `holes` is a table from `find_holes`, if that has been called already.
        """
        test = _test_of(estimator)
        columns = test.columns_
        places = choose_columns(columns, test.rows_, test.relevance_, features, 2)
        scales, points = [Scale.of(columns, j) for j in places], test.rows_[:, places]
        new, flagged = np.empty((0, 2)), np.empty(0, bool)
        if X_new is not None:
            new = estimator.columns_.encode(X_new)[:, places]
            flagged = test.p_values(X_new) < test.alpha
        # One wild new row must not squeeze the training rows into a dot.
        low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
        seen = np.vstack([points, new.clip(2 * low - high, 2 * high - low)])
        grids = [scale.grid(x, GRID_POINTS, 0.08) for scale, x in zip(scales, seen.T, strict=True)]
        p = _loneliness(scales, grids, points)
        names = [scale.name for scale in scales]
        holes = test.find_holes(MOST_HOLES) if holes is None else holes
        holes = holes.loc[[i for i, own in holes["columns"].items() if set(own) <= set(names)]]
        return cls(scales, grids, p, test.alpha, points, holes, new, flagged).plot(ax)

    def _draw(self, ax: Axes) -> None:
        cells = as_cells(self.scales, self.grids, self.p_values)
        shade = ax.contourf(*cells, [0, self.alpha], colors=[SPARSE["facecolor"]], hatches=["///"])
        shade.set(edgecolor=SPARSE["edgecolor"], linewidth=0)
        scatter_rows(ax, self.scales, self.points, label="training rows", **TRAINING)
        new, flagged = self.new_points.copy(), self.flagged
        for x, scale, grid in zip(new.T, self.scales, self.grids, strict=True):
            if not scale.levels:
                x[:] = x.clip(grid[0], grid[-1])
        ordinary = {"s": 16, "facecolors": "none", "edgecolors": BLUE, "linewidths": 0.8}
        scatter_rows(ax, self.scales, new[~flagged], label="new rows", **ordinary)
        scatter_rows(
            ax, self.scales, new[flagged], label="flagged new rows", clip_on=False, **FLAGGED
        )
        for i, (number, hole) in enumerate(self.holes.iterrows()):
            self._hole(ax, hole, number + 1, "" if i else "hole")
        self.scales[0].label(ax.xaxis)
        self.scales[1].label(ax.yaxis)
        sparse = Patch(label=f"sparse (p < {self.alpha:g})", linewidth=0, **SPARSE)
        handles = [sparse, *ax.get_legend_handles_labels()[0]]
        # Above the axes, since no corner of a map is free.
        ax.legend(
            handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, columnspacing=1,
            handletextpad=0.4, **LEGEND,
        )  # fmt: skip

    def _hole(self, ax: Axes, hole: pd.Series, number: int, label: str) -> None:
        """An ellipse, or for a gap in one column a strip across the other."""
        low, high = np.array(
            [
                as_numbers(pd.Series([hole["low"][s.name], hole["high"][s.name]]), s.kind, s.name)
                if s.name in hole["columns"]
                else grid[[0, -1]] + (np.array([-0.5, 0.5]) if s.levels else 0)
                for s, grid in zip(self.scales, self.grids, strict=True)
            ]
        ).T
        centre, (width, height) = tuple((low + high) / 2), high - low
        line: dict[str, Any] = {"fill": False, "linestyle": "--", "linewidth": 1.2, "label": label}
        if len(hole["columns"]) == 2:
            ax.add_patch(Ellipse(centre, width, height, **line))
        else:
            ax.add_patch(Rectangle(tuple(low), width, height, **line))
        ax.annotate(str(number), centre, ha="center", va="center", fontweight="bold")
