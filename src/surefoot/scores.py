"""How good intervals and quantiles are, on arrays."""

import numpy as np
from numpy.typing import ArrayLike

from surefoot.arrays import Floats
from surefoot.errors import InputError


def pinball_losses(y: Floats, quantiles: Floats, levels: ArrayLike) -> Floats:
    """The check loss `r (level - [r < 0])` of each row at each level, `(n, q)`."""
    errors = y[:, None] - quantiles
    return np.asarray(errors * (np.asarray(levels) - (errors < 0)))


def covered(y: Floats, intervals: Floats) -> Floats:
    """1 for each row whose response lies in its interval, ends included, and otherwise 0."""
    return ((intervals[:, 0] <= y) & (y <= intervals[:, 1])).astype(np.float64)


def interval_scores(y: Floats, intervals: Floats, coverage: float) -> Floats:
    """Each row's width, plus `2 / (1 - coverage)` times its miss (Gneiting & Raftery 2007)."""
    lower, upper = intervals.T
    miss = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    return np.asarray(upper - lower + 2 / (1 - coverage) * miss)


def _numbers(values: ArrayLike, name: str, shape: tuple[int, ...]) -> Floats:
    """An array of this shape, in which -1 stands for any length but 0."""
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from None
    if array.ndim == 2 and array.shape[1] == 1 and len(shape) == 1:
        array = array[:, 0]
    elif array.ndim == 1 and shape[1:] == (1,):
        array = array[:, None]
    if array.shape != tuple(len(np.atleast_1d(array)) if n < 0 else n for n in shape):
        raise InputError(f"{name} must have shape {shape}, not {array.shape}.".replace("-1", "n"))
    if not array.size or np.isnan(array).any():
        raise InputError(f"{name} is empty or has missing values (NaN).")
    return array


def _intervals(intervals: ArrayLike, n_rows: int) -> Floats:
    ends = _numbers(intervals, "intervals", (n_rows, 2))
    if np.any(ends[:, 0] > ends[:, 1]):
        raise InputError("An interval's lower end is above its upper end.")
    return ends


def interval_coverage(y: ArrayLike, intervals: ArrayLike) -> float:
    """The share of `y`, `(n,)`, that lies in `intervals`, `(n, 2)`, ends included.

    >>> interval_coverage([1, 5], [[0, 2], [0, 4]])
    0.5
    """
    truth = _numbers(y, "y", (-1,))
    return float(covered(truth, _intervals(intervals, len(truth))).mean())


def interval_width(intervals: ArrayLike) -> float:
    """The mean width of `intervals`, `(n, 2)`.

    >>> interval_width([[0, 2], [0, 4]])
    3.0
    """
    return float(np.diff(_intervals(intervals, -1)).mean())


def interval_score(y: ArrayLike, intervals: ArrayLike, coverage: float) -> float:
    """The mean width, plus `2 / (1 - coverage)` times the mean miss. Lower is better.

    >>> interval_score([1, 5], [[0, 2], [0, 4]], coverage=0.5)
    5.0
    """
    if not 0 < coverage < 1:
        raise InputError(f"coverage must be between 0 and 1, not {coverage!r}.")
    truth = _numbers(y, "y", (-1,))
    return float(interval_scores(truth, _intervals(intervals, len(truth)), coverage).mean())


def pinball_loss(y: ArrayLike, predicted: ArrayLike, quantiles: ArrayLike) -> float:
    """The mean check loss of `predicted`, `(n, q)`, at the levels `quantiles`. Lower is better.

    >>> pinball_loss([1, 5], [3, 3], 0.25)
    1.0
    """
    truth, levels = _numbers(y, "y", (-1,)), _numbers(np.ravel(quantiles), "quantiles", (-1,))
    if np.any((levels < 0) | (levels > 1)):
        raise InputError(f"quantiles must be between 0 and 1, not {levels.tolist()}.")
    values = _numbers(predicted, "predicted", (len(truth), len(levels)))
    return float(pinball_losses(truth, values, levels).mean())
