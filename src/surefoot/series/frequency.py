"""The even periods in which a time column moves: hours, days, weeks, months or plain steps."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.stats import mode

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.calendar import FIRST_YEAR, LAST_YEAR, is_years
from surefoot.columns.cells import DATE
from surefoot.series.closed import always_absent
from surefoot.stored import stored

DAYS, MONTHS, NUMBERS = "days", "months", "numbers"
LAST_DAY = 30.0  # of a month, counted from 0
LONGEST_SEASON = 700
_NAMES = {
    (MONTHS, 1): "month",
    (MONTHS, 3): "quarter",
    (MONTHS, 12): "year",
    (DAYS, 7): "week",
    (DAYS, 1): "day",
    (DAYS, 1 / 24): "hour",
}


def _months(days: Floats) -> Floats:
    dates = np.floor(np.clip(np.nan_to_num(days), -1e9, 1e9)).astype("datetime64[D]")
    return np.asarray(dates.astype("datetime64[M]").astype(np.float64) + 0 * days)


def _first_days(months: Floats) -> Floats:
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.float64)


def _usual_step(steps: Floats) -> float:
    """The least that is common. Longer ones pass over periods without a row."""
    shares = pd.Series(steps).value_counts(normalize=True)
    return float(shares.index[shares >= shares.max() / 3].min())


def _whole(value: float) -> int:
    """0 unless it is a whole number, or nearly."""
    return round(value) if abs(value - round(value)) < 0.02 and value <= LONGEST_SEASON else 0


@stored("frequency")
@dataclass(frozen=True)
class Frequency:
    """Period `k` lies at `origin + k * step` in the `unit`, and so on this `day` of a month.

    A `season` has so many periods. `is_open` repeats from period 0 on, and is false where the table
    never has a row, as at weekends or by night.
    """

    unit: str
    step: float
    origin: float
    day: float
    season: int
    is_open: Bools

    @classmethod
    def find(cls, times: Floats, kind: str) -> "Frequency | None":
        """None if the distinct, sorted `times` keep to no even steps."""
        if len(times) < 3:
            return None
        unit, day, places = DAYS if kind == DATE else NUMBERS, 0.0, times
        if kind == DATE and np.diff(times).min() >= 26:
            unit, places = MONTHS, _months(times)
            is_last = _months(times + 1) > places
            day = LAST_DAY if is_last.all() else float(mode(times - _first_days(places)).mode)
        steps = np.diff(places)
        if unit == DAYS:
            step = _usual_step(np.round(steps * 86400)) / 86400
        elif kind != DATE and is_years(times):
            step = 1 / max(round(1 / np.median(steps)), 1)
        else:
            step = _usual_step(np.array([float(f"{own:.6g}") for own in steps]))
        if step <= 0 or np.ptp(places) > 1e7 * step:
            return None
        offsets = (places - places[-1]) / step
        if np.mean(np.abs(offsets - np.rint(offsets)) < 0.1) < 0.98:
            return None
        found = cls(unit, step, float(places[-1]), day, 1, np.ones(1, np.bool_))
        return found._with_cycles(times)

    def _with_cycles(self, times: Floats) -> "Frequency":
        if self.unit != DAYS:
            year = 12 if self.unit == MONTHS else 1.0 * is_years(times)
            return replace(self, season=_whole(year / self.step) or 1)
        week, day = _whole(7 / self.step), _whole(1 / self.step)
        cycle = week if week and (np.ptp(times) >= 13 or not day) else day or 1
        periods = np.unique(self.periods(times)).astype(np.int64)
        is_open = ~always_absent(periods % cycle, cycle)
        season = round(365.25 / self.step) if self.step >= 7 else cycle
        return replace(self, season=max(season, 1), is_open=is_open)

    @property
    def name(self) -> str:
        if self.unit == NUMBERS and FIRST_YEAR <= self.origin <= LAST_YEAR:
            return _NAMES.get((MONTHS, round(12 * self.step, 2)), "period")
        return _NAMES.get((self.unit, self.step), "period")

    def periods(self, times: Floats) -> Floats:
        """The nearest period to each time, or the one that holds its month."""
        if self.unit == MONTHS:
            first = self.origin - self.origin % self.step
            return np.floor((_months(times) - first) / self.step)
        return np.rint(np.clip((times - self.origin) / self.step, -1e12, 1e12))

    def times(self, periods: Ints) -> Floats:
        places = self.origin + self.step * periods
        if self.unit != MONTHS:
            return np.asarray(places)
        return np.minimum(_first_days(places) + self.day, _first_days(places + 1) - 1)

    def open_up_to(self, periods: Ints) -> Ints:
        """How many open periods there are from period 0 up to each, with that one."""
        cycles, phases = np.divmod(periods, len(self.is_open))
        return np.asarray(cycles * self.is_open.sum() + np.cumsum(self.is_open)[phases])

    def nth_open(self, counts: Ints) -> Ints:
        """The inverse of `open_up_to`."""
        cycles, places = np.divmod(counts - 1, self.is_open.sum())
        return np.asarray(cycles * len(self.is_open) + np.flatnonzero(self.is_open)[places])
