"""Numbers on a scale that suits a straight trend: standardised, and logged if skewed."""

from dataclasses import dataclass, replace

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.calendar import Calendar
from surefoot.columns.encoding import UNSEEN
from surefoot.columns.location import Location
from surefoot.columns.space import Space, centres_and_spreads, snap
from surefoot.engine.ranks import are_many
from surefoot.stored import stored

FEWEST_CHANNELS, SPECTRUM_ROWS = 17, 2000
CACHED_ROWS = 16_384
COMMON = 10  # rows of one category. Leaving a few out then changes little


def fences(values: Floats, reach: float) -> tuple[float, float]:
    """Limits that only a few wild values can lie beyond: `reach` ranges outside the rest."""
    ordered = np.sort(values)
    k = min(2 + len(values) // 1000, len(values) // 8)
    low, high = ordered[k], ordered[-1 - k]
    if low == high:
        low, high = ordered[0], ordered[-1]
    return float(low - reach * (high - low)), float(high + reach * (high - low))


def _skew(x: Floats) -> float:
    centred = x - x.mean()
    return float(abs(np.mean(centred * centred * centred)) / centred.std() ** 3)


def _is_spectrum(numbers: Floats) -> bool:
    """Whether most columns are nearly the next one. Logging some would bury their differences."""
    if numbers.shape[1] < FEWEST_CHANNELS:
        return False
    centres, spreads = centres_and_spreads(numbers)
    z = np.nan_to_num(numbers - centres) / np.where(spreads > 0, spreads, 1)
    return bool(np.median((z[:, 1:] * z[:, :-1]).mean(axis=0)) > 0.95)


@stored("axis")
@dataclass
class Axis:
    """One numeric column.

    Past fences far outside its bulk it grows only as a logarithm, which keeps a wild training
    value from deciding a slope and an absurd new one from overflowing. A column with a long right
    tail is logged, from an `origin` below its least value: zero would depend on the unit.
    """

    column: int
    median: float
    width: float
    low: float  # this and what follows are in widths from the median
    high: float
    origin: float | None = None
    least: float = 0.0
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def learn(cls, column: int, x: Floats, may_log: bool) -> "Axis":
        median, width = float(np.median(x)), float(np.ptp(fences(x, 0)) or abs(x[0]) or 1)
        low, high = snap((np.array(fences(x, 3)) - median) / width).tolist()
        axis = cls(column, median, width, low, high)
        z = axis(x)
        if may_log and z.min() < 0 and _skew(z) > 0.5 and len(np.unique(z)) > 2:
            origins = z.min() * np.array([1.25, 1.5, 2])
            skews = [_skew(np.log(z - origin)) for origin in origins]
            if min(skews) < _skew(z) - 0.5:
                axis.origin, axis.least = float(origins[np.argmin(skews)]), float(z.min())
                axis.high = 1e200 if z.max() <= high else high  # the logarithm is fence enough
                z = axis(x)
        axis.centre, axis.spread = float(z.mean()), float(z.std()) or 1.0
        return axis

    def __call__(self, x: Floats) -> Floats:
        with np.errstate(over="ignore"):
            z = snap(np.clip((x - self.median) / self.width, -1e200, 1e200))
        inside = np.clip(z, self.low, self.high)
        z = inside + np.arcsinh(z - inside)
        if self.origin is not None:
            inside = np.maximum(z, self.least)
            z = np.log(inside - self.origin) + (z - inside) / (self.least - self.origin)
        return np.asarray((z - self.centre) / self.spread)


@stored("coordinates")
@dataclass
class Coordinates:
    """The columns, then those of the `calendar`, and any third axis of the `location`.

    `n_categories` is for all of them. Categories and missing values stay as they are. A column that
    was empty is all NaN. Of the columns that have `many` categories, the first `n_common` codes are
    common ones.
    """

    calendar: Calendar
    location: Location | None
    n_categories: Ints
    axes: list[Axis]
    empty: Ints
    many: Ints
    n_common: Ints

    @classmethod
    def learn(
        cls, rows: Floats, n_categories: Ints, calendar: Calendar, location: Location | None = None
    ) -> "Coordinates":
        more = np.append(
            calendar.n_categories, np.zeros(1 if location and location.curved else 0, np.int64)
        )
        n_common = np.append(n_categories, more)
        many = np.flatnonzero(are_many(n_common, len(rows)))
        for j in many[many < len(n_categories)]:
            counts = np.bincount(rows[rows[:, j] >= 0, j].astype(np.int64))
            n_common[j] = np.count_nonzero(counts >= COMMON)
        none = np.empty(0, np.int64)
        found = cls(
            calendar, location, np.append(n_categories, more), [], none, many, n_common[many]
        )
        rows = found.derived(rows)
        known = ~np.isnan(rows)
        numeric = np.flatnonzero(
            (found.n_categories == 0) & known.any(axis=0) & ~found.located
        ).tolist()
        may_log = not _is_spectrum(rows[:SPECTRUM_ROWS, numeric])
        axes = [Axis.learn(j, rows[known[:, j], j], may_log) for j in numeric]
        return replace(found, axes=axes, empty=np.flatnonzero(~known.any(axis=0)))

    @property
    def located(self) -> Bools:
        """Which columns are axes of the location. They share one scale."""
        found = np.zeros(len(self.n_categories), np.bool_)
        if self.location is not None:
            found[self.location.columns + [-1] * self.location.curved] = True
        return found

    @property
    def n_levels(self) -> Ints:
        """The categories that trees divide freely. They take the codes of many as a number."""
        found = self.n_categories.copy()
        found[self.many] = 0
        return found

    def pooled(self, placed: Floats) -> Floats:
        """With rare categories as unseen ones. Their codes say how they are spelt, and no more."""
        if not len(self.many):
            return placed
        placed = placed.copy()
        codes = placed[:, self.many]
        placed[:, self.many] = np.where(codes >= self.n_common, UNSEEN, codes)
        return placed

    def space(self, placed: Floats, columns: Ints) -> Space:
        """Of some columns, each standardised on these rows unless it is an axis of the location."""
        space = Space.learn(placed[:, columns], self.n_categories[columns], scale=True)
        return space.keeping(self.located[columns])

    def derived(self, rows: Floats) -> Floats:
        """A copy of the rows with all the columns, and with only the location scaled."""
        found = self.calendar(rows)
        if self.location is None:
            return found
        points = self.location.points(rows)
        found[:, self.location.columns] = points[:, :2]
        return np.column_stack([found, points[:, 2]]) if self.location.curved else found

    def __call__(self, rows: Floats) -> Floats:
        placed = self.derived(rows)
        placed[:, self.empty] = np.nan
        for start in range(0, len(rows), CACHED_ROWS):
            block = placed[start : start + CACHED_ROWS]
            for axis in self.axes:
                block[:, axis.column] = axis(block[:, axis.column])
        return placed
