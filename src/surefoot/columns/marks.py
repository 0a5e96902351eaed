"""Numbers that are only limits, such as <20 and >26."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surefoot.arrays import Floats, Ints
from surefoot.columns.text import matches, missing_as_null
from surefoot.errors import InputError

MARKS = AT_MOST, EXACT, AT_LEAST = -1, 0, 1
UNKNOWN = 2
_BELOW, _ABOVE = r"^(<=?|≤) *", r"^(>=?|≥) *"
BEYOND = 0.01
HOW_READ = "a limit such as <20 is read as 1% beyond it, 19.8"


def split_marks(text: pa.Array) -> tuple[pa.Array, Ints]:
    """Tidy text without its marks, and each cell's mark."""
    marks = AT_LEAST * matches(text, _ABOVE) + AT_MOST * matches(text, _BELOW)
    if marks.any():
        text = pc.replace_substring_regex(text, f"{_BELOW}|{_ABOVE}", "")
    return text, marks


def limits_in(cells: pd.Series | np.ndarray) -> tuple[Floats, Ints] | None:
    """The numbers and the marks, if the cells are numbers, and some of them are marked."""
    if cells.dtype.kind in "fiubmM":
        return None
    codes, distinct = pd.factorize(pd.Series(cells, dtype=object))
    text = pa.array([str(cell) for cell in distinct], pa.string())
    text, marks = split_marks(missing_as_null(text))
    try:
        values = text.cast(pa.float64()).to_numpy(zero_copy_only=False) if marks.any() else None
    except pa.ArrowInvalid:
        return None
    return (
        None if values is None else (np.append(values, np.nan)[codes], np.append(marks, 0)[codes])
    )


def beyond_limits(values: Floats, marks: Ints) -> Floats:
    """For a predictor. This keeps the order, and lets a fit tell such rows from all others."""
    return np.asarray(values + BEYOND * marks * np.abs(values))


def spelt_limits(values: Floats, marks: Ints) -> np.ndarray:
    """Numbers, and text such as "<20" for the limits. `limits_in` reads them back."""
    cells = values.astype(object)
    for i in np.flatnonzero(marks):
        cells[i] = f"{'<' if marks[i] == AT_MOST else '>'}{cells[i]!r}"
    return cells


def as_marks(censored: Any, shape: tuple[int, int]) -> Ints:
    """One for each row and target. Anything but -1, 0, 1, true and false is `UNKNOWN`."""
    given = np.asarray(censored, object)
    given = given[:, None] if given.ndim == 1 else given
    if given.shape != shape:
        needed = shape if shape[1] > 1 else shape[:1]
        raise InputError(f"censored must have the shape of y, {needed}, not {np.shape(censored)}.")
    cells = pd.Series(given.ravel())
    return np.select([cells.isin([own]) for own in MARKS], MARKS, UNKNOWN).reshape(shape)


def even_shares(order: Floats) -> Floats:
    """Numbers from 0 to 1, which are evenly spread among any rows that are near in `order`."""
    places = np.argsort(np.argsort(order.round(6), kind="stable"))
    return np.asarray((0.5 + places * 0.6180339887498949) % 1)
