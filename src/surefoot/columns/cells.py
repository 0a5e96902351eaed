"""What a column of a frame holds, and its cells as numbers or as text."""

import datetime
import decimal
import numbers
from collections.abc import Mapping
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_list_like
from scipy import sparse
from sklearn.utils import check_array

from surefoot.arrays import Floats, Table
from surefoot.columns.marks import beyond_limits, limits_in
from surefoot.errors import InputError

NUMBER, BOOLEAN, DATE, CATEGORY = "number", "boolean", "date", "category"
TEXT, ORDERED = "text", "ordered category"
_KINDS = {
    "boolean": BOOLEAN,
    **dict.fromkeys(["date", "datetime", "datetime64", "period"], DATE),
    **dict.fromkeys(
        ["integer", "floating", "mixed-integer-float", "decimal", "empty", "time", "integer-na"],
        NUMBER,
    ),
    **dict.fromkeys(["timedelta", "timedelta64"], NUMBER),
}
_TRUTHS = {"true": 1, "false": 0, "yes": 1, "no": 0}
_DAY = pd.Timedelta(days=1)


def _as_given(cells: list[Any]) -> Any:
    """A None would have pandas round long whole numbers to floats."""
    is_long = any(isinstance(cell, int) and abs(cell) > 2**53 for cell in cells)
    return pd.array(cells, object) if is_long else cells


def collected(X: Table) -> Table:
    """A lazy frame as an eager one of its own kind, so that its query runs only once.

    A dictionary is a row, and a list of them is a table. So is a dictionary of columns.
    """
    if isinstance(X, Mapping) and not sparse.issparse(X):
        are_columns = X and all(map(is_list_like, X.values()))
        X = pd.DataFrame(X) if are_columns else [X]
    if isinstance(X, list | tuple) and len(X) and all(isinstance(row, Mapping) for row in X):
        names = dict.fromkeys(name for row in X for name in row)
        cells = {name: [row.get(name) for row in X] for name in names}
        return pd.DataFrame({name: _as_given(own) for name, own in cells.items()}, range(len(X)))
    frame = X if isinstance(X, pd.DataFrame | np.ndarray) else nw.from_native(X, pass_through=True)
    return frame.collect().to_native() if isinstance(frame, nw.LazyFrame) else X


def as_frame_or_numbers(X: Table) -> pd.DataFrame | Floats:
    """Any table as a pandas frame, or as a float array if it is a plain array of numbers."""
    is_plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
    if is_plain or isinstance(X, pd.DataFrame):
        return X
    if isinstance(X := collected(X), pd.DataFrame):
        return X
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        return frame.to_pandas()
    if sparse.issparse(X):
        raise TypeError("Sparse data is not supported. Pass a dense array, as from X.toarray().")
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    array = np.asarray(X)
    if array.ndim != 2:
        given = f"a {array.ndim}-D array" if array.ndim else f"a {type(X).__name__}"
        raise InputError(
            f"X must be a table of rows and columns, not {given}. Reshape your data: one column "
            "is frame[['name']] or x[:, None], and one row is frame.iloc[[i]] or a dictionary."
        )
    if array.dtype.kind in "US" and not isinstance(X, np.ndarray):
        array = np.asarray(X, dtype=object)  # NumPy would turn a list's numbers into text
    if array.dtype.kind in "OUSMm":
        return pd.DataFrame(array)
    return np.asarray(
        check_array(array, dtype=np.float64, ensure_all_finite=False, ensure_min_samples=0)
    )


def kind_of(cells: pd.Series, name: str) -> str:
    """Whether a training column holds numbers, booleans, dates or categories."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return CATEGORY if cells.notna().any() else NUMBER
    if cells.dtype.kind in "fiu" or not cells.notna().any():
        return NUMBER
    held = pd.api.types.infer_dtype(cells.dropna())
    if held == "complex":
        raise InputError(f"Complex data not supported, as in column {name!r}.")
    if not held.startswith("mixed") or held in _KINDS:
        return _KINDS.get(held, CATEGORY)
    values = cells.dropna().tolist()
    is_number = [isinstance(v, numbers.Real | decimal.Decimal | np.bool_) for v in values]
    if all(is_number):
        return NUMBER
    if all(isinstance(v, datetime.date) for v in values):
        return DATE
    for value in values:
        if isinstance(value, dict | list | set | np.ndarray):
            raise TypeError(
                f"Column {name!r} holds a {type(value).__name__}, but each argument must be a "
                "string, a number, a boolean or a date."
            )
    if sum(is_number) > len(values) / 2 and limits_in(cells) is None:
        raise InputError(
            f"Column {name!r} holds numbers, and also {values[is_number.index(False)]!r}. "
            "Replace that with a number or a missing value, or make the whole column categorical."
        )
    return CATEGORY


def zone_of(cells: pd.Series) -> str | None:
    """The name of a column's time zone, if it has one that can be found again by name."""
    if not isinstance(cells.dtype, pd.DatetimeTZDtype):
        return None
    try:
        return pa.timestamp("s", cells.dt.tz).tz
    except (pa.ArrowException, TypeError):
        return None


def holds_durations(cells: pd.Series) -> bool:
    """Or times of day, which are durations since midnight."""
    if cells.dtype.kind in "fiub":
        return False
    return bool(pd.api.types.infer_dtype(cells.dropna()).startswith("time"))


def _days(cells: pd.Series, zone: str | None) -> pd.Series:
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if cells.dtype.kind in "fiub":
        raise ValueError("it holds numbers")
    if zone is not None and isinstance(cells.dtype, pd.DatetimeTZDtype):
        cells = cells.dt.tz_convert(zone).dt.tz_localize(None)
    elif zone is not None and cells.dtype.kind != "M":
        codes, distinct = pd.factorize(cells)
        stamps = [pd.to_datetime(own, format="ISO8601") for own in distinct]
        clocks = [own.tz_convert(zone).tz_localize(None) if own.tz else own for own in stamps]
        cells = pd.Series(pd.DatetimeIndex([*clocks, pd.NaT])[codes])
    moments = pd.to_datetime(cells, utc=True, format="ISO8601").dt.tz_localize(None).to_numpy()
    return pd.Series((moments - np.datetime64(0, "s")) / np.timedelta64(1, "D"))


def _amounts(cells: pd.Series) -> pd.Series:
    held = "floating" if cells.dtype.kind in "fiub" else pd.api.types.infer_dtype(cells.dropna())
    if _KINDS.get(held) == DATE:
        raise ValueError("it holds dates")
    if held == "time":
        cells = cells.map(datetime.time.isoformat, na_action="ignore")
    if held.startswith("time"):
        return pd.to_timedelta(cells) / _DAY
    if (limits := limits_in(cells)) is not None:
        return pd.Series(beyond_limits(*limits))
    return cells.where(cells.notna(), np.nan) if cells.dtype == object else cells


def as_numbers(cells: pd.Series, kind: str, name: str, zone: str | None = None) -> Floats:
    """A column as floats with NaN where missing. Dates are days since 1970; durations are days.

    Times are those on the clocks of the `zone`, or of UTC.
    """
    if kind != DATE and isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "fiub":
        return np.asarray(cells.array, np.float64)
    if not cells.notna().any():
        return np.full(len(cells), np.nan)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object)
    if kind == BOOLEAN and cells.dtype.kind not in "fiub":
        cells = cells.map(lambda cell: _TRUTHS.get(str(cell).lower(), cell), na_action="ignore")
    try:
        converted = _days(cells, zone) if kind == DATE else _amounts(cells)
        return converted.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        cause = str(error).splitlines()[0].split(". You might")[0]
        raise InputError(f"Column {name!r} must hold {kind}s, as in training: {cause}.") from None


def as_dates(days: Floats) -> pd.DatetimeIndex:
    """The inverse of `as_numbers` for dates, to the second."""
    return pd.to_datetime(np.round(days * 86400), unit="s")


def label(value: Any) -> str:
    """A category as text. 3 and 3.0 are the same, as one NaN turns whole numbers into floats."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)
