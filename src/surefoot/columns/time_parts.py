"""Columns that only repeat the time or a part of it, as `year` and `month` do beside a date."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from surefoot.arrays import Floats, Ints
from surefoot.columns.calendar import is_years
from surefoot.columns.cells import DATE, as_dates

MOST_JUDGED = 5000


def _parts(times: Floats, kind: str, in_years: bool) -> Iterator[tuple[bool, Floats]]:
    """Each part, after whether it comes round again."""
    yield False, times
    if kind == DATE:
        dates = as_dates(times)
        weeks = dates.isocalendar()
        for years in (dates.year, weeks["year"], dates.year + (dates.month - 1) / 12):
            yield False, np.asarray(years, np.float64)
        cycles = [dates.month, dates.quarter, dates.day_of_week, dates.hour, dates.day]
        for cycle in [*cycles, weeks["week"], dates.day_of_year]:
            yield True, np.asarray(cycle, np.float64)
    elif in_years:
        yield False, np.floor(times + 1e-3)
        yield True, np.round((times + 1e-3) % 1 * 365.25) // 3


def _repeats(part: Floats, is_cycle: bool, x: Floats, n_times: int) -> float:
    """How closely `x` follows the part, up to 1.

    A cycle may have names of its own, once it has come round often enough to show that.
    """
    n_values = len(np.unique(part))
    if np.array_equal(part, x):
        return float(n_values > 1 or part[0] > 1800)
    if n_values < 3 or not np.ptp(x):
        return 0.0
    if is_cycle:
        n_pairs = len(np.unique(np.column_stack([part, x]), axis=0))
        return float(n_pairs == n_values == len(np.unique(x)) <= n_times / 2)
    return float(n_times > 5 and np.corrcoef(part, x)[0, 1])


def _judged(rows: Floats, time: int) -> Floats:
    rows = rows[np.abs(rows[:, time]) < 1e15]
    return rows[np.random.default_rng(0).permutation(len(rows))[:MOST_JUDGED]]


def _which(known: Floats, time: int, kind: str, j: int) -> int | None:
    """The number of the part that column `j` repeats."""
    times, x = known[:, time], known[:, j]
    if len(known) < 3 or np.isnan(x).any() or (kind == DATE and np.abs(times).max() > 2e6):
        return None
    n_times = len(np.unique(times))
    if len(np.unique(known[:, [time, j]], axis=0)) > n_times:
        return None
    parts = _parts(times, kind, is_years(times))
    found = [_repeats(part, is_cycle, x, n_times) for is_cycle, part in parts]
    return int(np.argmax(found)) if max(found) > 0.99999 else None


def time_parts(rows: Floats, time: int, kind: str, among: Ints) -> list[int]:
    """Those of the columns `among` that repeat the column `time`, which is of this `kind`."""
    known = _judged(rows, time)
    return [j for j in among.tolist() if _which(known, time, kind, j) is not None]


def parts_at(rows: Floats, time: int, kind: str, j: int, times: Floats) -> Floats:
    """What such a column `j` of the training `rows` would hold at other `times`."""
    known = _judged(rows, time)
    if (k := _which(known, time, kind, j)) is None:
        return np.full(len(times), np.nan)
    in_years, x = is_years(known[:, time]), known[:, j]
    is_cycle, part = [*_parts(known[:, time], kind, in_years)][k]
    _, later = [*_parts(times, kind, in_years)][k]
    if np.array_equal(part, x):
        return later
    if is_cycle:
        return np.asarray(pd.Series(x).groupby(part).first().reindex(later))
    found = np.polyval(np.polyfit(part - part[0], x, 1), later - part[0])
    return np.asarray(found.round(0 if (x % 1 == 0).all() else 6))
