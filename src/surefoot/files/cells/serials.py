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


def _could_be_serial(words: list[str], ordered: Floats) -> bool:
    """Whether numbers are all distinct and whole, and not named like a time."""
    if len(ordered) < FEWEST_ROWS or not (ordered[0] >= 0 and (np.diff(ordered) > 0).all()):
        return False
    singular = [word.removesuffix("s") for word in words]
    return not (ordered % 1).any() and _CLOCKS.isdisjoint([*words, *singular])


def _words(title: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(title)]


def counts_rows(values: Floats) -> bool:
    """Whether numbers lie as densely as a counter's, and none comes twice."""
    ordered = np.sort(values)
    if len(ordered) <= WINDOW or np.diff(ordered).min() != 1:
        return False
    return _expected_ties(ordered) >= min(LEAST_TIES, len(ordered) / 4)


def is_named_as_serial(title: str, values: Floats) -> bool:
    words = _words(title)
    return bool(words) and words[-1] in _NUMBERING and _could_be_serial(words, np.sort(values))


def runs_as_serial(title: str, values: Floats, y: Floats | None) -> bool:
    ordered = np.sort(values)
    if not _could_be_serial(_words(title), ordered):
        return False
    # A sweep, as of temperatures or years, is as dense as a counter. But it seldom starts where
    # one does, and the target follows it.
    starts_as_counter = ordered[0] <= max(1, np.ptp(ordered) / 20) or ordered[0] > LAST_YEAR
    is_followed = y is not None and _follows(y[np.argsort(values)])
    if starts_as_counter and counts_rows(values) and not is_followed:
        return True
    # Long numbers that are given out in blocks lie in tight clumps.
    steps = np.diff(ordered)
    is_long = ordered[0] >= 1e6 and ordered[-1] < 10 * ordered[0]
    clumped = (
        np.quantile(steps, 0.25) < np.ptp(np.quantile(ordered, [0.25, 0.75])) / len(steps) / 100
    )
    return bool(is_long and clumped)
