"""A model along one predictor: its fit and interval, and its noise."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from surefoot.arrays import Bools, Floats, Table
from surefoot.columns.response import as_response
from surefoot.errors import InputError
from surefoot.evaluation.scorers import innermost
from surefoot.plots.scales import Feature, Scale
from surefoot.plots.slices import Slices
from surefoot.plots.style import BLUE, LEGEND, RED, TRAINING, Display, name_of, plain

GRID_POINTS = 300


def answering(estimator: Any, X: Table, method: str, advice: str) -> tuple[Any, Table]:
    """The regressor inside any pipeline, which must have `method`, and `X` as it reaches it."""
    inner, rows = innermost(estimator, X)
    if not hasattr(inner, method):
        raise InputError(f"{type(inner).__name__} has no {method}. {advice}")
    return inner, rows


def intervals_of(estimator: Any, X: Table, coverage: float) -> tuple[Floats, Floats | None, Any]:
    """Intervals `(n, 2)`, and the p-values and flags if the model has a sparsity test."""
    inner, rows = answering(estimator, X, "predict_interval", "Put it inside SurefootRegressor.")
    intervals = np.asarray(inner.predict_interval(rows, coverage=coverage))
    if intervals.ndim > 2:
        raise InputError("A plot is for one target. Give it model.for_target(name).")
    if not hasattr(inner, "sparsity_test_"):
        return intervals, None, None
    p_values = inner.sparsity_test_.p_values(rows)
    return intervals, p_values, p_values < inner.sparsity_test_.alpha


def _line_style(scale: Scale) -> dict[str, Any]:
    """Categories have no order, so no line joins them."""
    return {"marker": "D", "linestyle": "none"} if scale.levels else {"linewidth": 1.8}


@dataclass(eq=False, repr=False)
class BandDisplay(Display):
    """The prediction and its interval along one predictor, over the training rows."""

    scale: Scale
    grid: Floats
    predictions: Floats
    intervals: Floats
    flagged: Bools | None
    x: Floats
    y: Floats
    coverage: float
    target: str
    sliced: bool

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Table,
        y: ArrayLike,
        feature: Feature | None = None,
        *,
        coverage: float = 0.9,
        margin: float = 0.1,
        ax: Axes | None = None,
    ) -> Self:
        """Vary `feature` over its range in `X` and a share `margin` beyond each end.

        Other predictors are held at their median or commonest value. Where a `SurefootRegressor`
        would flag that row, the band is hatched.
        """
        slices = Slices(estimator, X)
        (j,) = slices.choose(None if feature is None else [feature], 1)
        scale, x = Scale.of(slices.columns, j), slices.rows[:, j]
        grid = scale.grid(x, GRID_POINTS, margin)
        table = slices.along({j: grid})
        intervals, _, flagged = intervals_of(estimator, table, coverage)
        means, response = np.ravel(estimator.predict(table)), as_response(y, len(x))
        name, sliced = name_of(y), slices.rows.shape[1] > 1
        return cls(
            scale, grid, means, intervals, flagged, x, response, coverage, name, sliced
        ).plot(ax)

    def _draw(self, ax: Axes) -> None:
        if len(self.x):
            ax.scatter(self.scale.spread(self.x), self.y, label="training rows", **TRAINING)
        ax.plot(
            self.grid, self.predictions, color=BLUE, label="prediction", **_line_style(self.scale)
        )
        label = f"{100 * self.coverage:g}% interval"
        self._band(ax, np.ones(len(self.grid), bool), facecolor=BLUE, alpha=0.2, label=label)
        if self.flagged is not None and self.flagged.any():
            self._band(
                ax, self.flagged, facecolor="none", edgecolor=RED, hatch="///", label="flagged"
            )
        self.scale.label(ax.xaxis)
        ax.set_ylabel(plain(self.target))
        title = "for a typical row" if self.sliced else None
        ax.legend(title=title, title_fontsize="small", **LEGEND)

    def _band(self, ax: Axes, where: Bools, **style: Any) -> None:
        lower, upper = self.intervals.T
        if self.scale.levels:
            ax.use_sticky_edges = False
            ax.bar(self.grid[where], (upper - lower)[where], 0.7, lower[where], lw=0, **style)
        else:
            # Each point stands for the stretch half way to its neighbours, so that one alone shows.
            points, halves = np.arange(len(where)), np.arange(2 * len(where) - 1) / 2
            x, lower, upper, share = (
                np.interp(halves, points, values) for values in (self.grid, lower, upper, where)
            )
            ax.fill_between(x, lower, upper, where=(share > 0).tolist(), linewidth=0, **style)


@dataclass(eq=False, repr=False)
class VarianceDisplay(Display):
    """The fitted standard deviation of the noise along one predictor, over the residuals' sizes."""

    scale: Scale
    grid: Floats
    std: Floats
    x: Floats
    residuals: Floats
    target: str

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Table,
        y: ArrayLike,
        feature: Feature | None = None,
        *,
        ax: Axes | None = None,
    ) -> Self:
        """For a model with `predict_std`. Other predictors are held as in `BandDisplay`."""
        slices = Slices(estimator, X)
        (j,) = slices.choose(None if feature is None else [feature], 1)
        scale, x = Scale.of(slices.columns, j), slices.rows[:, j]
        grid = scale.grid(x, GRID_POINTS, 0)
        inner, rows = answering(
            estimator, slices.along({j: grid}), "predict_std", "Use ConditionalVarianceRegressor."
        )
        residuals = as_response(y, len(x)) - np.ravel(estimator.predict(X))
        return cls(scale, grid, inner.predict_std(rows), x, residuals, name_of(y)).plot(ax)

    def _draw(self, ax: Axes) -> None:
        ax.scatter(
            self.scale.spread(self.x), np.abs(self.residuals), label="size of residual", **TRAINING
        )
        label = "fitted standard deviation"
        ax.plot(self.grid, self.std, color=BLUE, label=label, **_line_style(self.scale))
        self.scale.label(ax.xaxis)
        ax.set_ylabel(f"noise in {plain(self.target)}")
        ax.set_ylim(bottom=0)
        ax.legend(**LEGEND)
