"""Targets of which only a limit is known. Each is replaced by a draw from beyond its limit.

The steps that follow learn from the draws as from any targets, so the predictions, intervals,
chances and totals are all about the true value.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.bounds import Bounds
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.marks import AT_LEAST, AT_MOST, EXACT, even_shares
from surefoot.columns.training import TrainingTable
from surefoot.columns.transform import Transform
from surefoot.forecasts.grid import Grid
from surefoot.lazy import lazy
from surefoot.learners.censored_law import FAMILIES, CensoredLaw, Seen
from surefoot.learners.tobit import Form, forms, tobit

MOST_ROWS = 10_000
FARTHEST = 10  # times farther than usual that a logarithm is followed, as the data stops short
LUMP_SHARE = 0.05
# A centre beyond all the exact targets is wrong by about this share of the way, unless the errors
# are less than that share of the targets' spread. Both were tuned on tables drawn by lot.
DOUBT, NEARLY_EXACT = 0.4, 0.2


class _Trial(NamedTuple):
    """`centres` are those of the rows that were `seen`, each from a fit without it."""

    likelihood: float
    transform: Transform
    form: Form
    coefficients: Floats
    centres: Floats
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
    def _grid(self) -> Grid | None:
        return Grid.find(self.table.y[self.marks == EXACT])

    @lazy
    def _limits(self) -> Floats:
        """For a unit of exposure. On a grid, "at least 3" takes in all that rounds to 3."""
        y, grid = self.table.y, self._grid
        if grid is not None:
            ends = np.where(self.marks == AT_LEAST, grid.at_least(y), grid.at_most(y))
            y = np.clip(ends - self.marks * 0.499 * grid.spacing, y.min(), y.max())
        return y / self.table.exposures

    @lazy
    def _marks_for_fitting(self) -> Ints:
        """Many exact targets on one end, such as zeros, are fitted as limits too."""
        y, marks = self.table.y, self.marks.copy()
        for mark, end in ((AT_MOST, y.min()), (AT_LEAST, y.max())):
            on_it = (y == end) & (marks == EXACT)
            if LUMP_SHARE * len(y) <= on_it.sum() < 0.9 * np.sum(marks == EXACT):
                marks[on_it] = mark
        return marks

    def _trials(self, some: Ints, coordinates: Coordinates, relevance: Floats) -> Iterator[_Trial]:
        rates, marks = self.table.per_exposure(), self._marks_for_fitting[some]
        weights = rates.weights[some] / rates.weights[some].mean()
        for form in forms(rates.rows, rates.weights, some, coordinates, relevance):
            for usual in Transform.candidates(self._limits):
                transform = usual.stretched(FARTHEST)
                seen = Seen(transform.learnt(self._limits[some]), marks, weights)
                coefficients, centres = tobit(form.design, seen)
                slopes = transform.log_slope(self._limits[some]) * (marks == EXACT)
                for family in FAMILIES:
                    law = CensoredLaw.learn(family, centres, seen)
                    likelihood = round(law.likelihood + float(np.mean(weights * slopes)), 5)
                    yield _Trial(likelihood, transform, form, coefficients, centres, seen, law)

    def _within(self, bounds: Bounds, best: _Trial, centres: Floats) -> Floats:
        """A draw for each row, between its limit and the `bounds`."""
        transform, law, exposures = best.transform, best.law, self.table.exposures
        middles, sizes = law.placed(centres)
        exact = transform(self._limits[self.marks == EXACT])
        doubt = DOUBT * min(law.usual_size / (NEARLY_EXACT * exact.std() + 1e-9), 1)
        sizes = np.hypot(sizes, doubt * (middles - np.clip(middles, exact.min(), exact.max())))
        low = np.where(self.marks == AT_MOST, max(bounds.low, -1e150) / exposures, self._limits)
        high = np.where(self.marks == AT_LEAST, min(bounds.high, 1e150) / exposures, self._limits)
        shares = even_shares(np.where(self.marks == EXACT, np.inf, centres))
        drawn = law.between(middles, sizes, transform(low), transform(high), shares)
        values: Floats = transform.undo(drawn) * exposures
        values = values if self._grid is None else self._grid.nearest(values)
        return np.where(self.marks == EXACT, self.table.y, np.clip(values, bounds.low, bounds.high))

    def completed(self, coordinates: Coordinates, relevance: Floats) -> Floats:
        """The draws are about the fit, on the scale and by the law that make the data likeliest.

        A target that was never negative stays so, unless that fit says otherwise of most rows.
        """
        some = np.sort(np.random.default_rng(0).permutation(len(self.table))[:MOST_ROWS])
        best = max(self._trials(some, coordinates, relevance), key=lambda own: own.likelihood)
        best = best._replace(law=best.law.with_masses(best.centres, best.seen))
        centres = best.form.for_all(best.coefficients)
        centres[some] = best.centres
        drawn = self._within(self.given or Bounds(-np.inf, np.inf), best, centres)
        y, is_low = self.table.y, self.marks == AT_MOST
        if self.given or self.allow_negative or y.min() < 0 or (y[is_low] == 0).any():
            return drawn
        if best.transform.shape == "identity" and 2 * np.sum(drawn < 0) > is_low.sum():
            return drawn
        return self._within(Bounds(0, np.inf), best, centres)
