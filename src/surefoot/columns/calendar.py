"""Columns that a date carries: its weekday, its place in the month and the year, and its hour."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from surefoot.arrays import Floats, Ints
from surefoot.columns.cells import DATE, NUMBER
from surefoot.columns.public_holidays import Holidays
from surefoot.stored import stored

FIRST_YEAR, LAST_YEAR = 1700, 2200  # a number column within these may be years with a fraction
LEAST_TURNS = 1.2  # with fewer, a cycle is only the date again
# Days from Easter: Carnival, Ash Wednesday, Holy Week, Ascension, Whitsun and Corpus Christi.
FEASTS = [-48, -47, -46, -3, -2, -1, 0, 1, 39, 49, 50, 60]
HOLIDAY, NAMED_HOLIDAY = "holiday", "named holiday"


def _season(days: Floats) -> Floats:
    """A fixed holiday has the same value in a leap year."""
    dates = np.floor(np.clip(np.nan_to_num(days), -1e9, 1e9)).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    return np.asarray(
        months.astype(np.int64) % 12 * 31 + (dates - months).astype(np.int64) + 0 * days
    )


def weekday(days: Floats) -> Floats:
    return (np.floor(days) + 3) % 7


def _floating_day(days: Floats) -> Floats:
    """The same value for each fourth Thursday of November, and so on."""
    month, day = np.divmod(_season(days), 31)
    return np.asarray((month * 5 + day // 7) * 7 + weekday(days))


def _day_of_month(days: Floats) -> Floats:
    """The last day of each month has the same value."""
    return np.where(_season(days + 1) % 31 == 0, 30, _season(days) % 31)


def _feast(days: Floats) -> Floats:
    """1 and so on for the `FEASTS`, and 0 for any other day."""
    years, places = np.unique(np.nan_to_num(days // 365.2425).clip(-380, 2000), return_inverse=True)
    easters = [pd.Timestamp(1970 + int(year), 1, 1) + pd.offsets.Easter() for year in years]
    apart = np.floor(days) - np.array(easters, "datetime64[D]").astype(np.float64)[places]
    return np.asarray(pd.Index(FEASTS).get_indexer(pd.Index(apart)) + 1 + 0 * days)


# Each cycle's function, its length in the column's unit, and its number of categories.
CYCLES: dict[str, tuple[Callable[[Floats], Floats], float, int]] = {
    "weekday": (weekday, 7, 7),
    "fixed day": (_season, 2 * 365.25, 12 * 31),
    "floating day": (_floating_day, 2 * 365.25, 12 * 5 * 7),
    "day of the month": (_day_of_month, 75, 31),
    "feast": (_feast, 365.25, len(FEASTS) + 1),
    "season": (_season, 365.25, 0),
    "hour": (lambda days: np.round(days % 1 * 1440) / 60, 1, 0),
    "fraction of a year": (lambda years: np.round(years % 1, 3), 1, 0),
}


def is_years(known: Floats) -> bool:
    """Whether numbers are dates such as 2008.25: years, with the same few fractions in each."""
    if not len(known) or known.min() < FIRST_YEAR or known.max() > LAST_YEAR:
        return False
    distinct = np.unique(known)
    n_fractions, n_years = len(np.unique(np.round(distinct % 1, 3))), np.ptp(np.floor(distinct)) + 1
    return bool(n_fractions > 1 and n_years > 1 and len(distinct) > 0.5 * n_fractions * n_years + 1)


def _cycles_of(kind: str, known: Floats) -> list[str]:
    if kind == DATE:
        # The first of each month falls on some weekday too, but that says nothing of the month.
        is_daily = np.diff(np.unique(known)).min(initial=np.inf) < 7
        days = ["weekday", "fixed day", "floating day", "day of the month", "feast"]
        return days * bool(is_daily) + ["season", "hour"]
    return ["fraction of a year"] * (kind == NUMBER and is_years(known))


@stored("calendar")
@dataclass(frozen=True)
class Calendar:
    """Derived column `i` is the cycle `cycles[i]` of the table's column `sources[i]`.

    The table's own columns that only repeat a part of the time are `replaced` by these.
    """

    sources: list[int]
    cycles: list[str]
    holidays: Holidays | None = None
    replaced: list[int] = field(default_factory=list)

    @classmethod
    def learn(
        cls,
        rows: Floats,
        kinds: list[str],
        holidays: Holidays | None = None,
        replaced: list[int] | None = None,
    ) -> "Calendar":
        calendar = cls([], [], holidays, replaced or [])
        for j, kind in enumerate(kinds):
            known = rows[~np.isnan(rows[:, j]), j]
            if not len(known) or j in calendar.replaced:
                continue
            names = [
                name
                for name in _cycles_of(kind, known)
                if np.ptp(known) > LEAST_TURNS * CYCLES[name][1] and np.ptp(CYCLES[name][0](known))
            ]
            names += [HOLIDAY, NAMED_HOLIDAY] * (holidays is not None and "weekday" in names)
            calendar.sources.extend([j] * len(names))
            calendar.cycles.extend(names)
        return calendar

    @property
    def n_categories(self) -> Ints:
        n_names = 1 if self.holidays is None else int(self.holidays.names.max(initial=0)) + 1
        counts = {name: own[2] for name, own in CYCLES.items()}
        counts |= {HOLIDAY: 2, NAMED_HOLIDAY: n_names}
        return np.array([counts[name] for name in self.cycles], np.int64)

    def _cycle(self, name: str, times: Floats) -> Floats:
        if name in CYCLES:
            return CYCLES[name][0](times)
        assert self.holidays is not None
        return np.sign(self.holidays(times)) if name == HOLIDAY else self.holidays(times)

    def __call__(self, rows: Floats) -> Floats:
        """A copy of the rows, followed by the derived columns."""
        pairs = zip(self.sources, self.cycles, strict=True)
        found = np.column_stack([rows, *(self._cycle(name, rows[:, j]) for j, name in pairs)])
        found[:, self.replaced] = np.nan
        return found
