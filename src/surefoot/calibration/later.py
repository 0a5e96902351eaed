"""The sparsity test for a table that grows over time, where every new row is a later one."""

import numpy as np
import pandas as pd

from surefoot.arrays import Floats, Table
from surefoot.columns.cells import DATE, NUMBER
from surefoot.columns.encoding import Columns
from surefoot.errors import InputError
from surefoot.sparsity.reasons import BEYOND, MISSING, NEWLY_MISSING

REACH = 0.5  # of the training period: a row farther from it than this is flagged


def find_time(columns: Columns, time_column: str | int) -> int:
    """The position of the time column, given by name or by position."""
    j = columns.find(time_column)
    if columns.kinds[j] not in (DATE, NUMBER):
        raise InputError(f"The time column {columns.names[j]!r} must hold dates or numbers.")
    return j


def without_time(columns: Columns, time: int, X: Table) -> pd.DataFrame:
    """The table with nothing in its time column, which then cannot set a row apart."""
    table = pd.DataFrame(columns.select(X)).set_axis(columns.names, axis=1)
    return table.assign(**{columns.names[time]: 0.0})


def flag_times(
    table: pd.DataFrame,
    columns: Columns,
    time: int,
    x: Floats,
    period: Floats,
    had_gaps: bool,
    least_p: float,
) -> pd.DataFrame:
    """Give the least p-value, and a reason, to a time far outside training or newly missing."""
    far = np.abs(x - period.mean()) > (0.5 + REACH) * np.ptp(period)
    odd, name = far | (np.isnan(x) & (not had_gaps)), columns.names[time]
    first, last = (columns.spell(time, end) for end in period)
    reasons, kinds, causes = (table[head].tolist() for head in ("reason", "kind", "columns"))
    for i in np.flatnonzero(odd):
        kinds[i], text = MISSING, f"{name} {NEWLY_MISSING}"
        if far[i]:
            side = "after" if x[i] > period[1] else "before"
            kinds[i] = BEYOND
            text = (
                f"{name} = {columns.spell(time, x[i])} is long {side} the training period "
                f"({first} to {last})"
            )
        reasons[i], causes[i] = "; ".join(filter(None, [text, reasons[i]])), [name, *causes[i]]
    return table.assign(
        p_value=np.where(odd, least_p, table["p_value"]),
        reason=pd.array(reasons, dtype=str),
        kind=pd.array(kinds, dtype=str),
        columns=causes,
    )
