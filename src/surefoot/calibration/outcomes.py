"""The values that a target can take: within limits, on a grid, and often on a few lumps."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from surefoot.arrays import Bools, Floats
from surefoot.columns.bounds import Bounds
from surefoot.forecasts.curves import LEVELS, MEDIAN, Curves
from surefoot.forecasts.grid import Grid
from surefoot.stored import stored

LUMP_SHARE = 0.02  # of the rows, which have one value exactly
# How much of a trend's way past a limit is taken back from the knots on the inner side.
_TAKEN_BACK = np.clip((0.35 - LEVELS) / 0.2, 0, 1)


class Draft(NamedTuple):
    """Curves in the target's units, which know nothing yet of the values that it can take.

    `ordinary` has them before they were widened for distance. `trends` is `(n, 3)`: each row's
    centre, between the ends that its noise alone would give. One of the transformed target comes
    to `units` of the target there. A row's mean is `offsets` of those above what its curve gives.
    """

    values: Floats
    ordinary: Floats
    trends: Floats
    units: Floats
    offsets: Floats

    def held_offsets(self, deviations: Floats) -> Floats:
        """In the target's units, and no larger than the curves' standard `deviations`."""
        return np.clip(self.offsets * self.units, -deviations, deviations)


@stored("outcomes")
@dataclass(frozen=True)
class Outcomes:
    """`limits`, `firm` and `reach` are pairs, for the low side and the high.

    The centres of ordinary rows stay within `reach`. Past that a row is on a trend, and a limit
    that is not `firm` gives way to it. Unless the limits are `certain`, its reason says so. A value
    within its radius of one of the `lumps` goes onto it. `step` is the least difference between two
    targets. A flagged row's interval has `least_width`, which is less only for an exact relation.
    """

    limits: Floats
    firm: Bools
    certain: bool
    reach: Floats
    grid: Grid | None
    step: float
    least_width: float
    lumps: Floats = field(default_factory=lambda: np.empty(0))
    radii: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of(cls, bounds: Bounds, y: Floats, centres: Floats, errors: Floats) -> "Outcomes":
        """Without lumps. `centres` and `errors` are those of the left-out rows."""
        grid, values = Grid.find(y), np.unique(y)
        step = grid.spacing if grid else np.diff(values).min(initial=abs(values[0]) or 1)
        reach = np.array([centres.min(), centres.max()])
        limits = np.array([bounds.low, bounds.high])
        is_exact = np.quantile(np.abs(errors), 0.99) < step / 2 and errors.std() < y.std() / 20
        least_width = min(step, 1e-3 * y.std()) if is_exact else step
        firm = np.array(bounds.firm)
        return cls(limits, firm, bounds.certain, reach, grid, float(step), float(least_width))

    def with_lumps(self, draft: Draft, y: Floats, weights: Floats) -> "Outcomes":
        """Each lump reaches far enough to get its share of these rows, up to a usual error."""
        values, codes = np.unique(y, return_inverse=True)
        shares = np.bincount(codes, weights) / weights.sum()
        is_lump = (shares >= LUMP_SHARE) & (np.bincount(codes) >= 3)
        if not is_lump.any():
            return self
        lumps = values[is_lump]
        some = slice(None, None, -(-len(y) // 2000))
        knots = self(Draft(*(own[some] for own in draft))).ravel()
        masses = np.outer(weights[some] / weights[some].sum(), np.gradient(LEVELS)).ravel()
        nearest = np.searchsorted((lumps[1:] + lumps[:-1]) / 2, knots)
        radii = np.zeros(len(lumps))
        for k, share in enumerate(shares[is_lump]):
            distances = np.abs(knots[nearest == k] - lumps[k])
            order = np.argsort(distances)
            if len(order):
                radii[k] = np.interp(
                    share, np.cumsum(masses[nearest == k][order]), distances[order]
                )
        usual = np.quantile(np.abs(y - draft.trends[:, 1]), 0.75) + 1e-4 * y.std()
        radii = np.minimum(radii, usual)
        kept = radii > (self.step / 2 if self.grid else 0)
        return replace(self, lumps=lumps[kept], radii=radii[kept])

    def admitting(self, y: Floats) -> "Outcomes":
        """Without any limit or grid that these targets, old and new, do not keep to."""
        low, high = self.limits
        if y.min() < low:
            low = 0.0 if y.min() >= 0 else -np.inf
        limits = np.array([low, high if y.max() <= high else np.inf])
        grid = self.grid
        if grid is not None and (grid.nearest(y) != y).any():
            grid = Grid.find(y)
        firm = self.firm & (limits == self.limits)
        step = grid.spacing if grid else self.step
        least_width = min(self.least_width, step)
        return replace(
            self, limits=limits, firm=firm, grid=grid, step=step, least_width=least_width
        )

    @property
    def _is_whole(self) -> bool:
        return self.grid is not None and self.grid.divisor == 1

    @property
    def is_count(self) -> bool:
        return self._is_whole and self.limits[0] == 0

    @property
    def _gives_way(self) -> Bools:
        """A count is never negative."""
        return np.asarray(~self.firm & [not self.is_count, True])

    def pressed(self, trends: Floats) -> Bools:
        """Whether each row's trend runs against the low and the high limit, if that is a guess."""
        low, centres, high = trends.T
        below = np.where(self.firm[0], high, low) < self.limits[0]
        above = np.where(self.firm[1], low, high) > self.limits[1]
        beyond = np.column_stack([centres < self.reach[0], centres > self.reach[1]])
        return np.asarray(np.column_stack([below, above]) & beyond & (not self.certain))

    def limits_for(self, trends: Floats) -> Floats:
        """Each row's own, `(n, 2)`."""
        lifted = [0 if self._is_whole and self.limits[0] >= 0 else -np.inf, np.inf]
        return np.where(self.pressed(trends) & self._gives_way, lifted, self.limits)

    def overshoots(self, trends: Floats) -> Floats:
        """How far each centre lies past both a limit and the ordinary rows."""
        low, high = min(self.limits[0], self.reach[0]), max(self.limits[1], self.reach[1])
        return np.asarray(trends[:, 1] - np.clip(trends[:, 1], low, high))

    def __call__(self, draft: Draft) -> Floats:
        """The curves' knots. Where a trend passes a limit, they cover its stopping there too."""
        values = draft.values
        if (overshoots := self.overshoots(draft.trends)).any():
            below, above = np.maximum(-overshoots, 0), np.maximum(overshoots, 0)
            values = values + np.outer(below, _TAKEN_BACK[::-1]) - np.outer(above, _TAKEN_BACK)
        low, high = self.limits_for(draft.trends).T[..., None]
        if self.grid is not None:
            # An exact relation can lead between two steps, which then share the chance.
            least, centres, most = draft.trends.T
            between = np.abs(centres - self.grid.nearest(centres)) > 0.02 * self.step
            between &= most - least < 0.002 * self.step
            values = values + np.outer(between, self.step * (LEVELS - 0.5))
            # All that rounds to a value within the limits may stay.
            low = self.grid.at_least(low) - 0.49 * self.step
            high = self.grid.at_most(high) + 0.49 * self.step
        values = np.clip(values, low, high)
        if len(self.lumps):
            nearest = np.searchsorted((self.lumps[1:] + self.lumps[:-1]) / 2, values)
            inside = np.abs(values - self.lumps[nearest]) <= self.radii[nearest]
            values = np.where(inside, self.lumps[nearest], values)
        return np.asarray(values + 0.0)

    def with_some_width(self, curves: Curves, ends: Floats, rows: Bools) -> Floats:
        """The intervals, of which those of `rows` reach from the median to the next value."""
        medians = curves.quantiles(LEVELS[[MEDIAN]])[:, 0]
        upward = (curves.mean() >= medians) | (medians <= self.limits[0])
        upward &= medians != self.limits[1]
        step = np.maximum(self.least_width, 1e-12 * np.abs(medians))
        following = medians + np.where(upward, step, -step)
        if self.grid is not None and self.least_width >= self.step:
            following = self.grid.nearest(following)
        low, high = np.minimum(self.limits[0], ends[:, 0]), np.maximum(self.limits[1], ends[:, 1])
        following = np.clip(following, low, high)
        wider = np.column_stack(
            [np.minimum(ends[:, 0], following), np.maximum(ends[:, 1], following)]
        )
        return np.where(rows[:, None], wider, ends)

    def reason(self, side: int) -> str:
        """For a row that is `pressed` on this side."""
        limit = f"{self.limits[side]:g}, a limit that was only guessed from the training values"
        result = "the interval covers both sides of it"
        if not self._gives_way[side]:
            result = "results stop there"
        return f"the trend runs against {limit}: {result} (give bounds to settle that)"
