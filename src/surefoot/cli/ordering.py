"""Finding the column that orders the rows, when the user names none."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from surefoot.columns.calendar import is_years
from surefoot.files.new_rows import Block
from surefoot.forecasts.forecast import values_needed

FEWEST_TIMES = 4


def _is_clock(cells: pd.Series, coverage: float) -> bool:
    """Whether these are dates, with enough of them in the later half to calibrate on."""
    known = cells.dropna()
    is_date = known.dtype.kind == "M" or (known.dtype.kind == "f" and is_years(np.asarray(known)))
    if not is_date or known.nunique() < FEWEST_TIMES:
        return False
    return bool((known > known.median()).sum() >= values_needed(coverage))


def later_column(X: pd.DataFrame, blocks: Iterable[Block], coverage: float) -> str | None:
    """The finest date column in which the new rows all come after the training rows `X`."""
    last = {name: cells.max() for name, cells in X.items() if _is_clock(cells, coverage)}
    dated = set[str]()
    for block in blocks if last else ():
        last = {name: time for name, time in last.items() if not (block.X[name] <= time).any()}
        dated |= {name for name in last if block.X[name].notna().any()}
        if not last:
            break
    return max((name for name in last if name in dated), key=lambda n: X[n].nunique(), default=None)
