"""The sparsity test for a table that grows over time, where every new row is a later one."""

import numpy as np
import pandas as pd

from surefoot.arrays import Floats, Table
from surefoot.columns.cells import DATE, NUMBER
from surefoot.columns.encoding import Columns
from surefoot.errors import InputError

REACH = 0.5  # of the training period: a row farther from it than this is flagged


def find_time(columns: Columns, time_column: str | int) -> int:
    """The position of the time column, given by name or by position."""
    names = columns.names
    by_place = isinstance(time_column, int | np.integer) and 0 <= time_column < len(names)
    if not by_place and time_column not in names:
        raise InputError(f"time_column={time_column!r} is not among the columns {names[:20]}.")
    j = int(time_column) if by_place else names.index(str(time_column))
    if columns.kinds[j] not in (DATE, NUMBER):
        raise InputError(f"The time column {names[j]!r} must hold dates or numbers.")
    return j


def without_time(columns: Columns, time: int, X: Table) -> pd.DataFrame:
    """The table with nothing in its time column, which then cannot set a row apart."""
    table = pd.DataFrame(columns.select(X)).set_axis(columns.names, axis=1)
    return table.assign(**{columns.names[time]: 0.0})


def flag_far_times(
    table: pd.DataFrame, columns: Columns, time: int, x: Floats, period: Floats, least_p: float
) -> pd.DataFrame:
    """Give the least p-value, and a reason, to rows long before or after the training period."""
    far = np.abs(x - period.mean()) > (0.5 + REACH) * np.ptp(period)
    first, last = (columns.spell(time, end) for end in period)
    reasons = table["reason"].tolist()
    for i in np.flatnonzero(far):
        text = (
            f"{columns.names[time]} = {columns.spell(time, x[i])} is long "
            f"{'after' if x[i] > period[1] else 'before'} the training period ({first} to {last})"
        )
        reasons[i] = "; ".join(filter(None, [text, reasons[i]]))
    p_values = np.where(far, least_p, table["p_value"])
    return table.assign(p_value=p_values, reason=pd.array(reasons, dtype=str))
