"""How a model would have forecast the last periods, beside the seasonal naive forecast."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from surefoot.answers.future import panel_of
from surefoot.arrays import Table
from surefoot.columns.cells import collected
from surefoot.columns.encoding import Columns
from surefoot.columns.responses import Responses
from surefoot.errors import InputError
from surefoot.estimator import whole_number
from surefoot.model import SurefootRegressor
from surefoot.notes import NoteWarning
from surefoot.primitives.lookup import labels_of
from surefoot.roles.column_roles import ColumnRoles
from surefoot.roles.time import FEWEST_PERIODS
from surefoot.scores import covered
from surefoot.series.naive import seasonal_naive


def backtest(
    model: SurefootRegressor,
    X: Table,
    y: ArrayLike,
    ahead: int,
    n_origins: int = 3,
    coverage: float = 0.9,
) -> pd.DataFrame:
    """Fit a copy of the model up to each of some past origins, and forecast `ahead` periods.

    The last forecast ends where the series do. The origins lie `ahead` periods apart, or closer if
    the first would otherwise have under half of the history to learn from.

    Returns
    -------
    A table with a row for each `horizon`: the number of `rows`, the mean absolute `error`, the
    `naive_error` of repeating the last season, and the `coverage` of the intervals.
    """
    ahead, n_origins = whole_number(ahead, "ahead"), whole_number(n_origins, "n_origins")
    if not isinstance(model, SurefootRegressor):
        raise InputError("backtest needs a SurefootRegressor with a time_column.")
    columns, rows = Columns.learn(X := collected(X), model.time_column, model.text_columns)
    values = Responses.read(collected(y), len(rows), may_lack=True).values
    if values.shape[1] > 1:
        raise InputError("backtest takes one target at a time.")
    roles = ColumnRoles.find(columns, model.time_column, model.exposure_column, None)
    panel = panel_of(roles.with_series(columns, rows), columns)
    at = np.flatnonzero(~np.isnan(rows[:, panel.time] + values[:, 0]))
    rows, targets = rows[at], values[at, 0]
    ago = panel.ends(rows)["last"].loc[labels_of(rows, panel.keys)].to_numpy() - panel.counts(rows)
    length = int(ago.max()) + 1
    if length - ahead < FEWEST_PERIODS:
        raise InputError(
            f"A backtest {ahead:,} periods ahead needs {ahead + FEWEST_PERIODS:,} periods, and the "
            f"longest series has {length:,}."
        )
    farthest = max(min(ahead * n_origins, length - max(length // 2, FEWEST_PERIODS)), ahead)
    found = []
    for back in np.unique(np.linspace(ahead, farthest, n_origins).round()):
        past, new = ago >= back, (back - ahead <= ago) & (ago < back)
        with warnings.catch_warnings(action="ignore", category=NoteWarning):
            warnings.filterwarnings("ignore", "No row can be flagged")
            fitted = clone(model).fit(_safe_indexing(X, at[past]), targets[past])
        forecast = fitted.forecast(_safe_indexing(X, at[new]))
        naive = seasonal_naive(panel, rows[past], targets[past], rows[new])
        judged = {
            "horizon": (back - ago[new]).astype(np.int64),
            "error": np.abs(targets[new] - forecast.mean()),
            "naive_error": np.abs(targets[new] - naive),
            "coverage": covered(targets[new], forecast.interval(coverage)),
        }
        found.append(pd.DataFrame(judged).dropna())
    grouped = pd.concat(found).groupby("horizon")
    return pd.concat([grouped.size().rename("rows"), grouped.mean()], axis=1)
