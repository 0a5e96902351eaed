"""Dates that come as text, and times that come as a code, such as 202053 for a year and a week."""

import numpy as np
import pandas as pd
import pyarrow as pa

from surefoot.arrays import Floats
from surefoot.columns.dates import Dates
from surefoot.errors import InputError

# Each code's divisor for the year, and how the year and the rest are spelt as a date.
CODES = {
    "year and quarter": (10, "{}-Q{}"),
    "year and month": (100, "{}-{:02}"),
    "year and week": (100, "{}-W{:02}"),
    "year, month and day": (10_000, "{0}-{2:02}-{3:02}"),
}
MOSTLY, FIRST_LOOK = 0.8, 200  # The odd cells of a column that is mostly dates are errors.


def _dates(cells: pd.Series, spelling: str) -> Dates:
    if spelling in CODES:
        divisor, pattern = CODES[spelling]

        def spelt(code: float) -> str:
            year, rest = divmod(int(code), divisor)
            return pattern.format(year, rest, *divmod(rest, 100)) if code % 1 == 0 else "?"

        codes = pd.to_numeric(cells, errors="coerce").where(lambda x: x.abs() < 1e9)
        known = {code: spelt(code) for code in codes.dropna().unique()}
        cells = codes.map(known).astype(object).where(codes.notna(), cells)
    return Dates.of(pa.array(cells.astype("string"), pa.string()), local=True)


def spelling_of(cells: pd.Series, name: str) -> str | None:
    """One of `CODES`, or the order of day and month in text. None if these are no such times.

    Quarters within one year could as well be a counter.
    """
    distinct = pd.Series(cells.dropna().unique())
    codes = pd.to_numeric(distinct, errors="coerce")
    if codes.notna().all():
        for spelling, (divisor, _) in CODES.items():
            years = codes // divisor
            is_plausible = years.nunique() > (divisor < 100) and years.between(1800, 2200).all()
            if is_plausible and _dates(distinct, spelling).readable().all():
                return spelling
        return None
    return order_of(cells, name, 0)


def order_of(cells: pd.Series, name: str, least: float = MOSTLY) -> str | None:
    """That of day and month, if more than the `least` share of the cells are dates."""
    for some in (cells.dropna().iloc[:: len(cells) // FIRST_LOOK + 1 if least else 1], cells):
        dates = _dates(some, "dmy")
        if dates.readable().sum() <= least * dates.filled.sum():
            return None
    if (order := dates.proven_order()) is None and dates.ambiguous().any():
        raise InputError(
            f"The dates of column {name!r} could have the day or the month first. Convert them "
            "with pandas.to_datetime."
        )
    return order or "dmy"


def packed_days(cells: pd.Series) -> str | None:
    """The spelling of text such as "20200203", if all the cells are such dates."""
    distinct, spelling = pd.Series(cells.dropna().unique()), "year, month and day"
    is_packed = distinct[:FIRST_LOOK].astype(str).str.fullmatch(r"(19|20)\d{6}").all()
    return spelling if is_packed and _dates(distinct, spelling).readable().all() else None


def as_moments(cells: pd.Series, spelling: str, name: str) -> pd.Series:
    dates = _dates(cells, spelling)
    moments = dates.values(spelling)
    if (wrong := dates.filled & np.isnat(moments)).any():
        what = f"a {spelling}" if spelling in CODES else "a date"
        cell = cells.tolist()[wrong.argmax()]
        raise InputError(f"Column {name!r} holds {cell!r}, which is not {what}.")
    return pd.Series(moments)


def as_codes(dates: pd.DatetimeIndex, spelling: str) -> Floats:
    weeks = dates.isocalendar()
    years = weeks["year"] if spelling == "year and week" else dates.year
    rests = [dates.quarter, dates.month, weeks["week"], 100 * dates.month + dates.day]
    rest = dict(zip(CODES, rests, strict=True))[spelling]
    return np.asarray(np.asarray(years, np.int64) * CODES[spelling][0] + np.asarray(rest, np.int64))
