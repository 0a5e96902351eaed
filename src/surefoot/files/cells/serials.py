"""Whole numbers that number the rows, and measure nothing."""

import re

import numpy as np

from surefoot.arrays import Floats
from surefoot.columns.calendar import LAST_YEAR

FEWEST_ROWS, LEAST_TIES, WINDOW = 20, 7.0, 5
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")
_NUMBERING = {
    "#", "account", "barcode", "code", "invoice", "key", "no", "nr", "num", "number", "order",
    "parcel", "pid", "record", "ref", "reference", "serial", "sku", "sn", "ticket",
}  # fmt: skip
# These count too, but are what a trend is told by.
_CLOCKS = {
    "age", "cycle", "date", "day", "epoch", "hour", "minute", "month", "ms", "period", "quarter",
    "second", "step", "t", "time", "timestamp", "trend", "ts", "week", "x", "year",
}  # fmt: skip


def _expected_ties(ordered: Floats) -> float:
    """How many pairs would be equal, if these were measurements that lay as densely."""
    return float(np.sum(WINDOW / (ordered[WINDOW:] - ordered[:-WINDOW])) / 2)


def _follows(y: Floats) -> bool:
    """Whether each target is much like the one before it."""
    return bool(np.mean(np.diff(y) ** 2) < np.var(y) / 2)


def is_serial(title: str, values: Floats, y: Floats | None) -> bool:
    """Whether numbers are all distinct and whole, and have the name or the pattern of a serial."""
    ordered, words = np.sort(values), [word.lower() for word in _WORDS.findall(title)]
    steps = np.diff(ordered)
    if len(values) < FEWEST_ROWS or not (ordered[0] >= 0 and (steps > 0).all()):
        return False
    if (ordered % 1).any() or _CLOCKS & {*words, *(word.removesuffix("s") for word in words)}:
        return False
    if words and words[-1] in _NUMBERING:
        return True
    # A sweep, as of temperatures or years, is as dense as a counter. But it seldom starts where
    # one does, and the target follows it.
    starts_as_counter = ordered[0] <= max(1, np.ptp(ordered) / 20) or ordered[0] > LAST_YEAR
    is_counter = starts_as_counter and steps.min() == 1 and _expected_ties(ordered) >= LEAST_TIES
    if is_counter and not (y is not None and _follows(y[np.argsort(values)])):
        return True
    # Long numbers that are given out in blocks lie in tight clumps.
    is_long = ordered[0] >= 1e6 and ordered[-1] < 10 * ordered[0]
    clumped = (
        np.quantile(steps, 0.25) < np.ptp(np.quantile(ordered, [0.25, 0.75])) / len(steps) / 100
    )
    return bool(is_long and clumped)
