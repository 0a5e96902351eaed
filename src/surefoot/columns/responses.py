"""One target or several, and the labels of the rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from surefoot.arrays import Floats, Ints
from surefoot.columns.cells import as_frame_or_numbers
from surefoot.columns.response import as_response
from surefoot.errors import InputError

MOST_TARGETS = 100
Labels = Ints | list[Any]


@dataclass(frozen=True)
class Responses:
    """`values` is `(n, k)`, with NaN where a row lacks a target."""

    names: list[str]
    values: Floats

    @classmethod
    def read(cls, y: Any, n_rows: int, may_lack: bool = False) -> "Responses":
        """Of several targets, a row may always lack some."""
        shape = y.shape if hasattr(y, "shape") else np.asarray(y).shape
        if len(shape) != 2:
            name = getattr(y, "name", None)
            name = name if isinstance(name, str) and name else "target"
            return cls([name], as_response(y, n_rows, may_lack)[:, None])
        if not 0 < shape[1] <= MOST_TARGETS:
            raise InputError(f"y has {shape[1]:,} columns. Give from 1 to {MOST_TARGETS} targets.")
        table = pd.DataFrame(y if type(y) is np.ndarray else as_frame_or_numbers(y))
        names = [name if isinstance(name, str) else f"y{k}" for k, name in enumerate(table)]
        if len(set(names)) < len(names):
            raise InputError(f"Each target needs a name of its own. They are {names}.")
        found = cls(names, np.empty((n_rows, len(names))))
        for k, (_, cells) in enumerate(table.items()):
            with found.naming(k):
                found.values[:, k] = as_response(cells, n_rows, may_lack or len(names) > 1)
        return found

    def pooled(self) -> Floats:
        """One number for each row, which is equal where all targets are, and NaN if it has none."""
        mixed = np.nan_to_num(self.values) @ np.sqrt(1 + np.arange(len(self.names)) * np.pi)
        return np.where(np.isnan(self.values).all(axis=1), np.nan, mixed)

    def matched(self, names: list[str]) -> "Responses":
        """In the order of a model's targets: by name, or by place if they have none."""
        if set(names) <= set(self.names):
            return Responses(names, self.values[:, [*map(self.names.index, names)]])
        unnamed = [f"y{k}" for k in range(len(names))]
        if len(names) == len(self.names) and (len(names) == 1 or unnamed in (names, self.names)):
            return Responses(names, self.values)
        raise InputError(f"The model's targets are {names}, and y has {self.names}.")

    @contextmanager
    def naming(self, k: int) -> Iterator[None]:
        """Among several targets, an error says which one it is about."""
        try:
            yield
        except InputError as error:
            if len(self.names) == 1:
                raise
            raise InputError(f"{self.names[k]}: {error}") from None


def as_labels(index: pd.Index) -> Labels:
    """Row labels as plain values. A date, or any other object, becomes its text."""

    def plain(label: Any) -> Any:
        if isinstance(label, tuple):
            return tuple(map(plain, label))
        return label if isinstance(label, int | float | str) else str(label)

    if isinstance(index.dtype, np.dtype) and index.dtype.kind == "i":
        return index.to_numpy(np.int64, copy=True)
    return [plain(label) for label in index.tolist()]
