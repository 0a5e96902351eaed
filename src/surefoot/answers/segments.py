"""The segments and the periods that an audit divides rows into, with names that a reader knows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from surefoot.arrays import Floats, Ints
from surefoot.columns.calendar import is_years
from surefoot.columns.cells import DATE, as_dates
from surefoot.columns.encoding import Columns
from surefoot.wording import short

FEW_VALUES, MOST_PERIODS, FEWEST_IN_A_PERIOD = 12, 60, 10
# Each row's number, and the name of each number.
Division = tuple[Ints, list[str]]


def _fifths(x: Floats, spell: Callable[[float], str]) -> Division:
    known = x[~np.isnan(x)]
    edges = np.unique(np.quantile(known, [0.2, 0.4, 0.6, 0.8], method="lower"))
    numbers = np.where(np.isnan(x), len(edges) + 1, np.searchsorted(edges, x))
    ranges = pd.Series(x).groupby(numbers).agg(["min", "max"]).reindex(range(len(edges) + 1))
    names = [
        spell(low) if low == high else f"{spell(low)} to {spell(high)}"
        for low, high in ranges.to_numpy().tolist()
    ]
    return numbers, [*names, "missing"]


def by_column(columns: Columns, j: int, x: Floats) -> Division:
    """By value if there are few, and else by fifths."""
    values, numbers = np.unique(x, return_inverse=True)
    if columns.n_categories[j] or len(values) <= FEW_VALUES:
        known = columns.categories[j]
        return numbers, [
            known[int(value)] if known and value >= 0 else columns.spell(j, value)
            for value in values
        ]
    return _fifths(x, lambda value: columns.spell(j, value, 4))


def by_prediction(means: Floats) -> Division:
    return _fifths(means, short)


def moments(columns: Columns, j: int, x: Floats, known: Floats) -> pd.Series | None:
    """The times `x` as dates, if the `known` values of their column are dates or years."""
    if columns.kinds[j] == DATE:
        return pd.Series(as_dates(x))
    if is_years(known[~np.isnan(known)]):
        # Months are uneven, so a few days are added to put 2008.0833 in February.
        return pd.Series(as_dates(np.round((x - 1970) * 365.2425 + 3.5)))
    return None


def by_period(columns: Columns, j: int, x: Floats, known: Floats) -> Division:
    """The shortest periods that are not too many, and hold enough rows."""
    most = np.clip(len(x) // FEWEST_IN_A_PERIOD, 2, MOST_PERIODS)
    dates = moments(columns, j, x, known)
    if dates is None:
        values, numbers = np.unique(x, return_inverse=True)
        if len(values) <= most:
            return numbers, [columns.spell(j, value) for value in values]
        return _fifths(x, lambda value: columns.spell(j, value))
    is_daily = columns.kinds[j] == DATE and (np.diff(np.unique(np.append(x, known))) < 28).any()
    for unit in "DWMQY" if is_daily else "MQY":
        numbers, periods = pd.factorize(dates.dt.to_period(unit), True, False)
        if len(periods) <= most:
            break
    names = [
        "missing" if pd.isna(p) else f"week of {p.start_time:%Y-%m-%d}" if unit == "W" else str(p)
        for p in periods
    ]
    return numbers, names
