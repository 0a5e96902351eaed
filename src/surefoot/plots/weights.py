"""Which training rows made one prediction."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy import sparse

from surefoot.arrays import Floats, Table
from surefoot.columns.response import as_response
from surefoot.errors import InputError
from surefoot.plots.band import answering
from surefoot.plots.scales import Feature, Scale
from surefoot.plots.slices import Slices
from surefoot.plots.style import BLUE, COLOURS, LEGEND, RED, TRAINING, Display, name_of, plain

LARGEST_AREA = 120


@dataclass(eq=False, repr=False)
class WeightsDisplay(Display):
    """The training rows along one predictor, each with an area in proportion to its weight."""

    scale: Scale
    x: Floats
    y: Floats
    weights: Floats
    new_x: float
    prediction: float
    target: str

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Table,
        y: ArrayLike,
        row: Table,
        feature: Feature | None = None,
        *,
        ax: Axes | None = None,
    ) -> Self:
        """`X` and `y` are what the model was fitted on, and `row` is a table of one new row."""
        slices = Slices(estimator, X)
        (j,) = slices.choose(None if feature is None else [feature], 1)
        if isinstance(row, pd.Series):
            row = row.to_frame().T.infer_objects()
        new = slices.columns.encode(row)
        if len(new) != 1:
            raise InputError(f"This plot explains one row, and was given {len(new):,}.")
        inner, given = answering(estimator, row, "weights", "Use a smoother, such as the forest.")
        weights = sparse.csr_matrix(inner.weights(given)).toarray()[0]
        if len(weights) != len(slices.rows):
            raise InputError(f"X must be the {len(weights):,} rows that the model was fitted on.")
        return cls(
            Scale.of(slices.columns, j), slices.rows[:, j], as_response(y, len(weights)), weights,
            new[0, j], float(estimator.predict(row)[0]), name_of(y),
        ).plot(ax)  # fmt: skip

    def _draw(self, ax: Axes) -> None:
        x, sizes = self.scale.spread(self.x), np.abs(self.weights)
        areas = LARGEST_AREA * sizes / sizes.max()
        ax.scatter(x, self.y, label="training rows", **{**TRAINING, "s": 4, "alpha": 0.35})
        for chosen, style in (
            (self.weights > 0, {"color": BLUE, "alpha": 0.55, "lw": 0, "label": "weight, by area"}),
            (self.weights < 0, {"color": RED, "fc": "none", "marker": "v", "label": "negative"}),
        ):
            if chosen.any():
                ax.scatter(x[chosen], self.y[chosen], areas[chosen], **dict[str, Any](style))
        if self.new_x >= 0 or (not self.scale.levels and self.new_x < 0):
            star: dict[str, Any] = {"marker": "*", "edgecolors": "black", "label": "prediction"}
            ax.scatter([self.new_x], [self.prediction], 200, COLOURS[1], **star)
        else:  # The row has a missing value or a new category here, and so no place on this axis.
            ax.axhline(self.prediction, color="black", linestyle="--", label="prediction")
        self.scale.label(ax.xaxis)
        ax.set_ylabel(plain(self.target))
        ax.legend(**LEGEND)
