"""Days of the week and hours of the day at which a table never has a row."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.calendar import weekday
from surefoot.columns.cells import DATE
from surefoot.stored import stored

WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


def always_absent(phases: Ints, length: int) -> Bools:
    """The phases of a cycle that distinct times never fall on, unless that could be chance."""
    counts = np.bincount(phases, minlength=length)
    seen = counts[counts > 0]
    return np.asarray((counts == 0) & (len(seen) > 1 and (seen.min() >= 2 or seen.mean() >= 4)))


def _hours(days: Floats) -> Floats:
    return np.floor(days * 24 + 1e-6)


@stored("closed")
@dataclass(frozen=True)
class Closed:
    weekdays: list[int]
    hours: list[int]

    @classmethod
    def learn(cls, times: Floats, kind: str) -> "Closed":
        times = np.unique(times[~np.isnan(times)])
        if kind != DATE or len(times) < 2 or np.median(np.diff(times)) >= 7:
            return cls([], [])
        weekdays = always_absent(weekday(np.unique(np.floor(times))).astype(np.int64), 7)
        hours = always_absent((np.unique(_hours(times)) % 24).astype(np.int64), 24)
        return cls(np.flatnonzero(weekdays).tolist(), np.flatnonzero(hours).tolist())

    def __call__(self, times: Floats) -> Bools:
        return np.isin(weekday(times), self.weekdays) | np.isin(_hours(times) % 24, self.hours)

    def reason(self, time: float) -> str:
        if (day := int(weekday(np.array(time)))) in self.weekdays:
            return f"is a {WEEKDAYS[day]}, and training has no {WEEKDAYS[day]}"
        return (
            f"is in the hour from {_hours(np.array(time)) % 24:02.0f}:00, which training never has"
        )
