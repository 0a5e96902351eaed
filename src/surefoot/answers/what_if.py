"""One row, with one of its columns moved through the values that it could take."""

import numpy as np
import pandas as pd

from surefoot.answers.proposals import possible
from surefoot.arrays import Floats, Ints, Table
from surefoot.columns.cells import BOOLEAN, TEXT
from surefoot.columns.encoding import LISTED, Columns
from surefoot.errors import InputError

MOST_CATEGORIES = 50
MARGIN = 0.15  # of the range, past each end, to show where the support stops


def as_table(row: Table) -> Table:
    """Here a series is a row, as `frame.iloc[i]` gives it."""
    return row.to_dict() if isinstance(row, pd.Series) else row


def values_along(columns: Columns, j: int, known: Floats, n: int) -> Floats:
    """Up to `n` encoded values of a number, or the commonest categories."""
    name, kind, known = columns.names[j], columns.kinds[j], known[~np.isnan(known)]
    if kind == TEXT:
        raise InputError(f"{name!r} is free text. Give the texts to try as values.")
    if kind in LISTED:
        return np.arange(min(len(columns.categories[j]), MOST_CATEGORIES), dtype=np.float64)
    if not len(known):
        raise InputError(f"{name!r} had no values in training. Give some to try as values.")
    low, high = known.min(), known.max()
    if kind == BOOLEAN or np.isin(known, [0, 1]).all():
        return np.arange(2.0)
    margin = MARGIN * (high - low or abs(high))
    grid = np.linspace(max(low - margin, 0 if low >= 0 else -np.inf), high + margin, n)
    return np.unique(possible(grid, known, kind, inside=False))


def as_cells(columns: Columns, j: int, values: Floats) -> pd.Series:
    """Encoded values of one column, as its user would give them."""
    rows = np.full((len(values), len(columns.names)), np.nan)
    rows[:, j] = values
    return columns.decode(rows).iloc[:, j]


def varied(table: pd.DataFrame, places: Ints, j: int, cells: pd.Series) -> pd.DataFrame:
    """The rows at `places`, with these `cells` in column `j`."""
    found = table.iloc[places].reset_index(drop=True)
    if isinstance(cells.dtype, pd.CategoricalDtype) and found.dtypes.iloc[j] != "category":
        cells = cells.astype(str)
    found.isetitem(j, cells.array)
    return found
