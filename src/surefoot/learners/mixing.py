"""Tables of the user's own kind, made of cells from several rows."""

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from surefoot.arrays import Ints, Table
from surefoot.columns.cells import as_frame_or_numbers


def mixed(table: Table, sources: Ints) -> Table:
    """Cell `(i, j)` of the result is that of column `j` in row `sources[i, j]`."""
    if sparse.issparse(table):
        return type(table)(table[sources, np.arange(sources.shape[1])])
    if isinstance(table, np.ndarray):
        return np.take_along_axis(table, sources, axis=0)
    if isinstance(table, pd.DataFrame):  # Its columns need not have names, as narwhals wants.
        cells = {j: table.iloc[own, j].reset_index(drop=True) for j, own in enumerate(sources.T)}
        return pd.DataFrame(cells).set_axis(table.columns, axis=1)
    frame = nw.from_native(table, eager_only=True)
    columns = (frame[:, j][own] for j, own in enumerate(np.ascontiguousarray(sources.T)))
    return frame[sources[:, 0].copy()].with_columns(columns).to_native()


def _below(old: pd.Series, new: pd.Series) -> pd.Series:
    both = pd.concat([old, new], ignore_index=True)
    if isinstance(old.dtype, pd.CategoricalDtype):
        more = new[~new.isin(old.cat.categories)].dropna().unique().tolist()
        return both.astype(old.cat.add_categories(more).dtype)
    return both


def stacked(old: Table, new: Table) -> Table:
    """The rows of `old` and then of `new`, in a table that a model of `old` can read."""
    if sparse.issparse(old):
        return type(old)(sparse.vstack([old, type(old)(new)]))
    old, new = (as_frame_or_numbers(t.toarray() if sparse.issparse(t) else t) for t in (old, new))
    if isinstance(old, np.ndarray):
        return np.vstack([old, new])
    pairs = zip(old.items(), pd.DataFrame(new).items(), strict=True)
    cells = {j: _below(above, below) for j, ((_, above), (_, below)) in enumerate(pairs)}
    return pd.DataFrame(cells).set_axis(old.columns, axis=1)
