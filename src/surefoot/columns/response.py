"""The response, sample weights and groups that come with a training table."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import column_or_1d

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.limits import LARGEST_NUMBER
from surefoot.errors import InputError


def _check_length(values: np.ndarray, n_rows: int, what: str) -> None:
    if values.shape != (n_rows,):
        raise InputError(
            f"Found inconsistent numbers of samples: the table has {n_rows:,} rows, "
            f"but {what} has shape {values.shape}."
        )


def as_written(values: Floats) -> Floats:
    """Numbers that were single-precision, as the decimals of up to seven digits that they hold.

    Otherwise a fee of 4.9 would be 4.900000095, and so above a limit of 4.9.
    """
    with np.errstate(all="ignore"):
        scales = 10 ** np.clip(6 - np.floor(np.log10(np.abs(values))), 0, 22)
        decimals = np.rint(values * scales) / scales
    return np.where(decimals.astype(np.float32) == values, decimals, values)


def as_response(y: ArrayLike | None, n_rows: int, may_lack: bool = False) -> Floats:
    """The response as a new array of finite floats, and with `may_lack` of NaN too."""
    if y is None:
        raise InputError("This model requires y to be passed, but the target y is None.")
    values = column_or_1d(np.asarray(y), warn=True)
    _check_length(values, n_rows, "y")
    if values.dtype.kind in "Mm":
        raise InputError("The target holds dates or durations. Turn it into numbers first.")
    missing = pd.isna(values)
    if missing.any() and not may_lack:
        raise InputError(
            f"The target is missing (NaN) in {missing.sum():,} of {n_rows:,} rows, first in row "
            f"{missing.argmax() + 1}. Leave those rows out."
        )
    try:
        response = np.array(
            np.where(missing, np.nan, values) if missing.any() else values, np.float64
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"The target must hold numbers: {error}.") from None
    if not np.all(np.abs(response[~missing]) <= LARGEST_NUMBER):
        raise InputError(f"The target holds NaN, infinity or a number beyond {LARGEST_NUMBER:g}.")
    return as_written(response) if values.dtype == np.float32 else response


def refuse_rows(wrong: Bools, values: Floats, what: str, rule: str) -> None:
    """An error that names the first wrong row, if there is one."""
    if wrong.any():
        i, n_more = int(wrong.argmax()), int(wrong.sum()) - 1
        value = "missing" if np.isnan(values[i]) else f"{values[i]:.15g}"
        more = f" (and is wrong in {n_more:,} more)" if n_more else ""
        raise InputError(f"{what} is {value} in row {i + 1}{more}. {rule}")


def as_sample_weight(sample_weight: ArrayLike, n_rows: int) -> Floats:
    """Sample weights as a new array: finite, not negative and not all zero."""
    given = np.asarray(sample_weight)
    try:
        weights = np.array(np.where(pd.isna(given), np.nan, given), np.float64)
    except (TypeError, ValueError):
        raise InputError("Sample weights must be numbers.") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    _check_length(weights, n_rows, "sample_weight")
    wrong = ~(np.isfinite(weights) & (weights >= 0))
    refuse_rows(wrong, weights, "The weight", "Sample weights must be finite and not negative.")
    if not weights.any():
        raise InputError("Sample weights must not all be zero.")
    return weights


def as_groups(groups: ArrayLike | None, n_rows: int, fewest: int = 2) -> Ints:
    """A number for each row's group. A row without a group is a group of its own."""
    if groups is None:
        return np.arange(n_rows)
    labels = column_or_1d(np.asarray(groups))
    _check_length(labels, n_rows, "groups")
    codes = pd.factorize(labels)[0].astype(np.int64)
    alone = codes < 0
    codes[alone] = codes.max(initial=-1) + 1 + np.arange(alone.sum())
    if codes.max(initial=-1) + 1 < min(fewest, n_rows):
        raise InputError("All rows are in one group, so no row can be judged by the others.")
    return codes
