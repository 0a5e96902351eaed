"""One target or several, and the labels of the rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from surefoot.arrays import Floats, Ints
from surefoot.columns.cells import as_frame_or_numbers
from surefoot.columns.marks import EXACT, UNKNOWN, as_marks, limits_in
from surefoot.columns.response import as_response
from surefoot.errors import InputError

MOST_TARGETS = 100
Labels = Ints | list[Any]


@dataclass(frozen=True)
class Responses:
    """`values` is `(n, k)`, with NaN where a row lacks a target. `marks` tell which are limits."""

    names: list[str]
    values: Floats
    marks: Ints

    @classmethod
    def exact(cls, names: list[str], values: Floats) -> "Responses":
        return cls(names, values, np.zeros(values.shape, np.int8))

    @classmethod
    def read(cls, y: Any, n_rows: int, may_lack: bool = False, censored: Any = None) -> "Responses":
        """Of several targets, a row may always lack some. Cells such as "<20" are censored too."""
        names, each = cls._columns([y] if np.isscalar(y) else y)
        found = cls.exact(names, np.empty((n_rows, len(names))))
        for k, cells in enumerate(each):
            values, marks = limits_in(np.asarray(cells).ravel()) or (cells, EXACT)
            with found.naming(k):
                found.values[:, k] = as_response(values, n_rows, may_lack or len(names) > 1)
            found.marks[:, k] = marks
        if censored is not None:
            found._mark(censored)
        return found

    def _mark(self, censored: Any) -> None:
        if len(self.names) > 1 and {*self.names} == {*getattr(censored, "columns", ())}:
            censored = censored[self.names]
        marks = as_marks(censored, self.values.shape) * ~np.isnan(self.values)
        for i, k in np.argwhere(marks == UNKNOWN)[:1]:
            cell = np.asarray(censored, object).reshape(marks.shape)[i, k]
            raise InputError(
                f"censored is {cell!r} in row {i + 1}. It must be 0 for an exact target, 1 or true "
                'for "at least y", or -1 for "at most y".'
            )
        for i, _ in np.argwhere(marks * self.marks < 0)[:1]:
            raise InputError(f"In row {i + 1}, censored says the opposite of the target's cell.")
        self.marks[marks != EXACT] = marks[marks != EXACT]

    @staticmethod
    def _columns(y: Any) -> tuple[list[str], list[Any]]:
        shape = y.shape if hasattr(y, "shape") else np.asarray(y).shape
        if len(shape) != 2:
            name = getattr(y, "name", None)
            return [name if isinstance(name, str) and name else "target"], [y]
        if not 0 < shape[1] <= MOST_TARGETS:
            raise InputError(f"y has {shape[1]:,} columns. Give from 1 to {MOST_TARGETS} targets.")
        table = pd.DataFrame(y if type(y) is np.ndarray else as_frame_or_numbers(y))
        names = [name if isinstance(name, str) else f"y{k}" for k, name in enumerate(table)]
        if len(set(names)) < len(names):
            raise InputError(f"Each target needs a name of its own. They are {names}.")
        return names, [cells for _, cells in table.items()]

    def pooled(self) -> Floats:
        """One number for each row, which is equal where all targets are, and NaN if it has none."""
        mixed = np.nan_to_num(self.values) @ np.sqrt(1 + np.arange(len(self.names)) * np.pi)
        return np.where(np.isnan(self.values).all(axis=1), np.nan, mixed)

    def matched(self, names: list[str]) -> "Responses":
        """In the order of a model's targets: by name, or by place if they have none."""
        if set(names) <= set(self.names):
            order = [*map(self.names.index, names)]
            return Responses(names, self.values[:, order], self.marks[:, order])
        unnamed = [f"y{k}" for k in range(len(names))]
        if len(names) == len(self.names) and (len(names) == 1 or unnamed in (names, self.names)):
            return Responses(names, self.values, self.marks)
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
