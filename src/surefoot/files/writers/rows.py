"""A block of rows to write: their own cells, and then our results."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from surefoot.errors import InputError


def as_cells(column: pd.Series) -> pa.Array:
    """A column of ours. Whole days are dates, and anything but a number or a time is text."""
    if column.dtype.kind in "fiub":
        return pa.array(column.to_numpy(), from_pandas=True)
    if column.dtype.kind == "M":
        cells = pa.array(column, from_pandas=True)
        return cells.cast(pa.date32()) if column.dt.normalize().equals(column) else cells
    text = column.astype(object).map(str, na_action="ignore")
    return pa.array(text.to_numpy(object), pa.string(), from_pandas=True)


def as_values(column: pa.Array, name: str) -> list[Any]:
    """The cells as Python's own."""
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):
        raise InputError(
            f"Column {name!r} holds a date outside the years 1 to 9999, or too long a duration, "
            "for this format. Write CSV or Parquet."
        ) from None


@dataclass(frozen=True)
class Rows:
    """`numbers` holds, by position, the values of those own columns that were read as numbers.

    `identifier` is the position of the own column that names the rows, and `file_rows` are their
    numbers in the file that they came from.
    """

    header: list[str]
    own: list[pa.Array]
    results: list[pa.Array]
    numbers: dict[int, np.ndarray]
    identifier: int = 0
    file_rows: np.ndarray | None = None
    from_csv: bool = False

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Rows":
        """A table that is all ours."""
        return cls([*map(str, table.columns)], [], [as_cells(own) for _, own in table.items()], {})

    def __len__(self) -> int:
        return len([*self.own, *self.results][0])
