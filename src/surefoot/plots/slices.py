"""Made-up rows that run along one or two predictors, with the others held at typical values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from surefoot.arrays import Floats, Table
from surefoot.columns.cells import BOOLEAN, CATEGORY, DATE, as_dates, as_frame_or_numbers
from surefoot.columns.encoding import Columns
from surefoot.plots.scales import Feature, choose_columns


class Slices:
    """Cells are copied from the user's table, so a pipeline sees the types it was fitted on."""

    def __init__(self, estimator: Any, X: Table) -> None:
        check_is_fitted(estimator)
        own = getattr(estimator, "columns_", None)
        self.table = own.select(X) if isinstance(own, Columns) else as_frame_or_numbers(X)
        self.columns, self.rows = Columns.learn(self.table, plain=True)
        self.relevance = getattr(estimator, "feature_importances_", None)

    def choose(self, features: Sequence[Feature] | None, n: int) -> list[int]:
        return choose_columns(self.columns, self.rows, self.relevance, features, n)

    def _typical_row(self, j: int) -> int:
        """A row with the column's median, or its commonest category."""
        x = self.rows[:, j]
        middle = 0 if self.columns.kinds[j] == CATEGORY else (np.count_nonzero(x == x) - 1) // 2
        return int(np.argsort(x, kind="stable")[max(middle, 0)])

    def _cells(self, j: int, own: pd.Series, values: Floats) -> Any:
        if self.columns.kinds[j] in (CATEGORY, BOOLEAN):
            levels, first = np.unique(self.rows[:, j], return_index=True)
            return own.array[first[np.searchsorted(levels, values)]]
        if self.columns.kinds[j] == DATE:
            zoned = isinstance(own.dtype, pd.DatetimeTZDtype)
            moments = as_dates(values)
            return moments.tz_localize("UTC").tz_convert(own.dtype.tz) if zoned else moments
        return values

    def along(self, varied: dict[int, Floats]) -> Table:
        """A table whose columns in `varied` take these encoded values."""
        frame, n = pd.DataFrame(self.table), len(next(iter(varied.values())))
        cells = {
            j: self._cells(j, own, varied[j])
            if j in varied
            else own.array[np.full(n, self._typical_row(j))]
            for j, (_, own) in enumerate(frame.items())
        }
        table = pd.DataFrame(cells).set_axis(frame.columns, axis=1)
        return table.to_numpy() if isinstance(self.table, np.ndarray) else table
