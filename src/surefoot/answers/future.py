"""The coming periods of every series, as new rows."""

import numpy as np
import pandas as pd

from surefoot.arrays import Floats
from surefoot.columns import limits
from surefoot.columns.cells import DATE
from surefoot.columns.dates import LAST_DAY
from surefoot.columns.encoding import Columns
from surefoot.columns.time_parts import parts_at
from surefoot.errors import InputError
from surefoot.primitives.lookup import labels_of
from surefoot.roles.column_roles import ColumnRoles
from surefoot.series.panel import Panel


def panel_of(roles: ColumnRoles, columns: Columns) -> Panel:
    if roles.time is None:
        raise InputError("The model has no time_column, so it knows no coming periods.")
    if roles.panel is None:
        raise InputError(
            f"The rows are not series: {columns.names[roles.time]!r} must move in even periods, "
            "with at most one row in a period for each item, shop or other series. Add up the rows "
            "of each period first."
        )
    return roles.panel


def unknown_ahead(rows: Floats, roles: ColumnRoles, panel: Panel) -> list[int]:
    """The columns that change within a series, and that the time does not give."""
    grouped = pd.DataFrame(rows).groupby(labels_of(rows, panel.keys))
    changing = np.flatnonzero(grouped.nunique().max() > 1).tolist()
    return [j for j in changing if j != panel.time and j not in roles.time_parts]


def rows_at(
    rows: Floats, roles: ColumnRoles, columns: Columns, like: np.ndarray, counts: np.ndarray
) -> Floats:
    """For the series of the rows at the positions `like`, rows in the periods of these `counts`."""
    panel = panel_of(roles, columns)
    found = pd.DataFrame(rows).groupby(labels_of(rows, panel.keys)).transform("first").to_numpy()
    found, times = found[like], panel.times(counts)
    found[:, unknown_ahead(rows, roles, panel)] = np.nan
    found[:, panel.time] = times
    for j in roles.time_parts:
        found[:, j] = parts_at(rows, panel.time, columns.kinds[panel.time], j, times)
    return np.asarray(found)


def future_rows(rows: Floats, roles: ColumnRoles, columns: Columns, n: int) -> Floats:
    """After the training `rows`, series by series in the order of their last rows."""
    ends = panel_of(roles, columns).ends(rows).sort_values("row")
    if n * len(ends) > limits.MAX_TRAINING_ROWS:
        raise InputError(
            f"{n:,} periods of {len(ends):,} series are more than the limit of "
            f"{limits.MAX_TRAINING_ROWS:,} rows."
        )
    last = panel_of(roles, columns).times(np.array([ends["last"].max() + n]))[0]
    if roles.time_kind == DATE and last > LAST_DAY.astype(np.int64):
        raise InputError(f"{n:,} periods ahead is after the year 9999. Ask for fewer.")
    counts = (ends["last"].to_numpy()[:, None] + np.arange(1, n + 1)).ravel()
    return rows_at(rows, roles, columns, ends["row"].to_numpy().repeat(n), counts)


def absent_rows(rows: Floats, roles: ColumnRoles, columns: Columns) -> Floats:
    """The periods that have no row, from each series' first to its end."""
    panel = panel_of(roles, columns)
    ends, dated = panel.ends(rows), rows[~np.isnan(rows[:, panel.time])]
    series = np.repeat(range(len(ends)), ends["last"] - ends["first"] + 1)
    counts = ends["first"].to_numpy()[series] + pd.Series(series).groupby(series).cumcount()
    present = pd.MultiIndex.from_arrays([labels_of(dated, panel.keys), panel.counts(dated)])
    absent = ~pd.MultiIndex.from_arrays([ends.index[series], counts]).isin(present)
    like = ends["row"].to_numpy()[series[absent]]
    return rows_at(rows, roles, columns, like, counts.to_numpy()[absent])
