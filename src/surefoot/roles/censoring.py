"""Targets of which only a limit is known. Each is replaced by a draw from beyond its limit.

The steps that follow learn from the draws as from any targets, so the predictions, intervals,
chances and totals are all about the true value.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.bounds import Bounds
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.marks import AT_LEAST, AT_MOST, EXACT, even_shares
from surefoot.columns.response import refuse_rows
from surefoot.columns.training import TrainingTable
from surefoot.columns.transform import Transform
from surefoot.forecasts.grid import Grid
from surefoot.lazy import lazy
from surefoot.learners.censored_law import FAMILIES, CensoredLaw, Seen
from surefoot.learners.tobit import Fit, Form, forms, log_sizes, tobit

MOST_ROWS = 10_000
FARTHEST = 10  # times farther than usual that a logarithm is followed, as the data stops short
LUMP_SHARE = 0.05
SIZE_ROUNDS, CLEARLY = 4, 3.0  # in log likelihood
STOPPING = 0.25  # the chance that a trend stops at the edge, where all doubt is of that trend
# A centre beyond all the exact targets is wrong by about this share of the way, unless the errors
# are less than that share of the targets' spread. Both were tuned on tables drawn by lot.
DOUBT, NEARLY_EXACT = 0.4, 0.2


class _Trial(NamedTuple):
    likelihood: float
    transform: Transform
    form: Form
    fit: Fit
    seen: Seen
    law: CensoredLaw


@dataclass(frozen=True)
class Censoring:
    """`marks` tell which of the `table`'s targets are limits. `given` are the user's bounds."""

    table: TrainingTable
    marks: Ints
    given: Bounds | None
    allow_negative: bool

    @lazy
    def _some(self) -> Ints:
        """The rows that the fits learn from."""
        return np.sort(np.random.default_rng(0).permutation(len(self.table))[:MOST_ROWS])

    @lazy
    def _grid(self) -> Grid | None:
        return Grid.find(self.table.y[self.marks == EXACT])

    @lazy
    def _limits(self) -> Floats:
        """For a unit of exposure. On a grid, "at least 3" takes in all that rounds to 3.

        If 3 was also recorded as exact, the limit means "more than 3".
        """
        y, grid, marks = self.table.y, self._grid, self.marks
        if grid is not None:
            ends = np.where(marks == AT_LEAST, grid.at_least(y), grid.at_most(y))
            shifts = marks * np.where(np.isin(y, y[marks == EXACT]), 0.501, -0.499) * grid.spacing
            y = np.where(
                marks == EXACT, y, np.maximum(ends + shifts, 0 if y.min() >= 0 else -np.inf)
            )
        return y / self.table.exposures

    @lazy
    def _marks_for_fitting(self) -> Ints:
        """Many exact targets on one end, such as zeros, are fitted as limits too."""
        y, marks = self.table.y, self.marks.copy()
        for mark, end in ((AT_MOST, y.min()), (AT_LEAST, y.max())):
            on_it = (y == end) & (marks == EXACT)
            is_lump = LUMP_SHARE * len(y) <= on_it.sum() < 0.9 * np.sum(marks == EXACT)
            if is_lump and not (self.marks == mark).any():
                marks[on_it] = mark
        return marks

    def _trial(self, form: Form, transform: Transform, sizes: Floats | float = 1.0) -> _Trial:
        """With the likeliest family."""
        limits, marks = self._limits[self._some], self._marks_for_fitting[self._some]
        weights = (self.table.weights * self.table.exposures)[self._some]
        seen = Seen(transform.learnt(limits), marks, weights / weights.mean(), sizes)
        fit = tobit(form.design, seen)
        laws = (CensoredLaw.learn(family, fit.centres, seen) for family in FAMILIES)
        law = max(laws, key=lambda own: own.likelihood)
        slope = float(np.mean(seen.weights * transform.log_slope(limits) * (marks == EXACT)))
        return _Trial(round(law.likelihood + slope, 5), transform, form, fit, seen, law)

    def _for_all(self, form: Form, fit: Fit) -> Floats:
        found = form.for_all(fit.coefficients)
        found[self._some] = fit.centres
        return found

    def _with_sizes(self, best: _Trial, surface: Form) -> tuple[_Trial, Floats]:
        """With errors whose size follows the predictors, if that is clearly likelier."""
        trial, sizes, seen = best, np.ones(len(self.table)), best.seen
        low = np.where(seen.marks == AT_MOST, -np.inf, seen.z)
        high = np.where(seen.marks == AT_LEAST, np.inf, seen.z)
        for _ in range(SIZE_ROUNDS):
            middles, scales = trial.law.placed(trial.fit.centres, trial.seen.sizes)
            drawn = trial.law.between(middles, scales, low, high, even_shares(middles))
            found = np.exp(self._for_all(surface, log_sizes(surface.design, drawn - middles)))
            trial = self._trial(best.form, best.transform, found[self._some])
            if trial.likelihood < best.likelihood + CLEARLY / len(seen.z):
                break
            best, sizes = trial, found
        return best, sizes

    def _within(self, bounds: Bounds, best: _Trial, relative: Floats) -> Floats:
        """A draw for each row, between its limit and the `bounds`."""
        transform, exposures = best.transform, self.table.exposures
        law, centres = (
            best.law.with_masses(best.fit.centres, best.seen),
            self._for_all(best.form, best.fit),
        )
        middles, sizes = law.placed(centres, relative)
        exact = transform(self._limits[self.marks == EXACT])
        beyond = middles - np.clip(middles, exact.min(), exact.max())
        doubts = (
            DOUBT * min(law.usual_size / (NEARLY_EXACT * exact.std() + 1e-9), 1) * np.abs(beyond)
        )
        doubts[self._some] = np.maximum(
            doubts[self._some], best.fit.doubts * (beyond[self._some] != 0)
        )
        stops = STOPPING * (1 - exact.var() / (exact.var() + doubts**2 + 1e-300))
        middles -= beyond * (even_shares(np.arange(len(beyond)) + 0.0) < stops)
        doubts *= middles != np.clip(middles, exact.min(), exact.max())
        low = np.where(self.marks == AT_MOST, max(bounds.low, -1e150) / exposures, self._limits)
        high = np.where(self.marks == AT_LEAST, min(bounds.high, 1e150) / exposures, self._limits)
        shares = even_shares(np.where(self.marks == EXACT, np.inf, centres))
        drawn = law.between(
            middles, np.hypot(sizes, doubts), transform(low), transform(high), shares
        )
        values: Floats = transform.undo(drawn) * exposures
        values = values if self._grid is None else self._grid.nearest(values)
        return np.where(self.marks == EXACT, self.table.y, np.clip(values, bounds.low, bounds.high))

    def completed(self, coordinates: Coordinates, relevance: Floats) -> Floats:
        """The draws are about the fit, on the scale and by the law that make the data likeliest.

        A target that was never negative stays so, unless that fit says otherwise of most rows.
        """
        y, is_low, rates = self.table.y, self.marks == AT_MOST, self.table.per_exposure()
        if self.given is not None:
            ends = np.where(is_low, self.given.low, self.given.high)
            rule = "It is censored at one of the bounds, so no value is left for it."
            refuse_rows((self.marks != EXACT) & (y == ends), y, "The target", rule)
        each = [*forms(rates.rows, rates.weights, self._some, coordinates, relevance)]
        transforms = [own.stretched(FARTHEST) for own in Transform.candidates(self._limits)]
        trials = (self._trial(form, transform) for form in each for transform in transforms)
        best, sizes = self._with_sizes(max(trials, key=lambda own: own.likelihood), each[-1])
        drawn = self._within(self.given or Bounds(-np.inf, np.inf), best, sizes)
        if self.given or self.allow_negative or y.min() < 0 or (y[is_low] == 0).any():
            return drawn
        is_signed = best.transform.shape == "identity" and 2 * np.sum(drawn < 0) > is_low.sum()
        if is_signed and not (self._grid and self._grid.divisor == 1):
            return drawn
        return self._within(Bounds(0, np.inf), best, sizes)
