"""Finding the column that orders the rows, when the user names none."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from surefoot.columns.calendar import is_years
from surefoot.files.new_rows import Block
from surefoot.files.training import Training
from surefoot.forecasts.forecast import values_needed

FEWEST_TIMES = 4


def _is_clock(cells: pd.Series, needed: int) -> bool:
    """Whether these are dates, with enough of them in the later half to calibrate on."""
    known = cells.dropna()
    is_date = known.dtype.kind == "M" or (known.dtype.kind == "f" and is_years(np.asarray(known)))
    if not is_date or known.nunique() < FEWEST_TIMES:
        return False
    return bool((known > known.median()).sum() >= needed)


def later_column(training: Training, blocks: Iterable[Block], coverage: float) -> str | None:
    """The finest date column in which the new rows all come after the training rows."""
    # Groups that span the periods leave only a third of the later rows to calibrate on.
    X, needed = training.X, values_needed(coverage) * (1 if training.groups is None else 5)
    last = {name: cells.max() for name, cells in X.items() if _is_clock(cells, needed)}
    dated = set[str]()
    for block in blocks if last else ():
        last = {name: time for name, time in last.items() if not (block.X[name] <= time).any()}
        dated |= {name for name in last if block.X[name].notna().any()}
        if not last:
            break
    return max((name for name in last if name in dated), key=lambda n: X[n].nunique(), default=None)
