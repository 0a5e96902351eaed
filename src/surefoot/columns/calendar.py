"""Columns that a date carries: its weekday, its place in the year and its hour."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.cells import DATE, NUMBER
from surefoot.stored import stored

FIRST_YEAR, LAST_YEAR = 1700, 2200  # a number column within these may be years with a fraction
LEAST_TURNS = 1.2  # with fewer, a cycle is only the date again


def _season(days: Floats) -> Floats:
    """A fixed holiday has the same value in a leap year."""
    dates = np.floor(np.clip(np.nan_to_num(days), -1e9, 1e9)).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    return np.asarray(
        months.astype(np.int64) % 12 * 31 + (dates - months).astype(np.int64) + 0 * days
    )


def _weekday(days: Floats) -> Floats:
    return (np.floor(days) + 3) % 7


def _floating_day(days: Floats) -> Floats:
    """The same value for each fourth Thursday of November, and so on."""
    month, day = np.divmod(_season(days), 31)
    return np.asarray((month * 5 + day // 7) * 7 + _weekday(days))


# Each cycle's function, its length in the column's unit, and its number of categories.
CYCLES: dict[str, tuple[Callable[[Floats], Floats], float, int]] = {
    "weekday": (_weekday, 7, 7),
    "fixed day": (_season, 2 * 365.25, 12 * 31),
    "floating day": (_floating_day, 2 * 365.25, 12 * 5 * 7),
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
        return ["weekday", "fixed day", "floating day"] * bool(is_daily) + ["season", "hour"]
    return ["fraction of a year"] * (kind == NUMBER and is_years(known))


@stored("calendar")
@dataclass(frozen=True)
class Calendar:
    """Derived column `i` is the cycle `cycles[i]` of the table's column `sources[i]`."""

    sources: list[int]
    cycles: list[str]

    @classmethod
    def learn(cls, rows: Floats, kinds: list[str]) -> "Calendar":
        calendar = cls([], [])
        for j, kind in enumerate(kinds):
            known = rows[~np.isnan(rows[:, j]), j]
            for name in _cycles_of(kind, known) if len(known) else ():
                function, length, _ = CYCLES[name]
                if np.ptp(known) > LEAST_TURNS * length and np.ptp(function(known)):
                    calendar.sources.append(j)
                    calendar.cycles.append(name)
        return calendar

    @property
    def n_categories(self) -> Ints:
        return np.array([CYCLES[name][2] for name in self.cycles], np.int64)

    def __call__(self, rows: Floats) -> Floats:
        """A copy of the rows, followed by the derived columns."""
        pairs = zip(self.sources, self.cycles, strict=True)
        return np.column_stack([rows, *(CYCLES[name][0](rows[:, j]) for j, name in pairs)])
