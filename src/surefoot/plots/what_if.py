"""What a row's answer would be if one of its columns were different."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes

from surefoot.answers.what_if import as_cells, as_table
from surefoot.arrays import Floats, Table
from surefoot.errors import InputError
from surefoot.model import SurefootRegressor
from surefoot.plots.band import BandDisplay
from surefoot.plots.scales import Feature, Scale
from surefoot.plots.style import GREY, LEGEND, plain

PAST: dict[str, Any] = {"color": GREY, "alpha": 0.15, "linewidth": 0}


@dataclass(eq=False, repr=False)
class WhatIfDisplay(BandDisplay):
    """`SurefootRegressor.what_if`. The band is hatched where the data does not support the row."""

    own: float
    seen: Floats

    @classmethod
    def from_row(
        cls,
        model: SurefootRegressor,
        row: Table,
        column: Feature,
        *,
        coverage: float = 0.9,
        ax: Axes | None = None,
    ) -> Self:
        if len(model.target_names_) > 1:
            raise InputError("A plot is for one target. Give it model.for_target(name).")
        columns, j = model.columns_, model.columns_.find(column)
        scale, values = Scale.of(columns, j), None
        if scale.levels:
            values = as_cells(columns, j, np.arange(len(scale.levels), dtype=np.float64))
        table = model.what_if(row, column, values, coverage)
        grid = columns.encode_column(j, table.iloc[:, 0])
        means, ends = table.iloc[:, 1].to_numpy(), table.iloc[:, 2:4].to_numpy()
        flagged, none = table.iloc[:, 5].to_numpy(), np.empty(0)
        name, own = model.target_names_[0], float(columns.encode(as_table(row))[0, j])
        seen = model.sparsity_test_.rows_[:, j]
        return cls(
            scale, grid, means, ends, flagged, none, none, coverage, name, False, own, seen
        ).plot(ax)

    def _draw(self, ax: Axes) -> None:
        super()._draw(ax)
        seen = self.seen[~np.isnan(self.seen)]
        if len(seen) and not self.scale.levels:
            label = "past the training range"
            ax.axvspan(min(self.grid[0], seen.min()), seen.min(), label=label, **PAST)
            ax.axvspan(seen.max(), max(self.grid[-1], seen.max()), **PAST)
        if self.own >= 0 or not self.scale.levels:
            ax.axvline(self.own, color=GREY, ls=":", label="this row")
        ax.set_ylabel(plain(self.target))
        ax.legend(**LEGEND)
