"""A straight line in the table's own columns, or in their logarithms.

Many tables hold a sum, a difference, a product or a logarithm of their other columns. The other
parts work on scales that bend such a relation, and stop at the edge of the data. This part finds it
exactly, and carries it on. On other tables it is a second opinion on where a trend leads.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.space import centres_and_spreads, snap
from surefoot.columns.transform import Transform
from surefoot.learners.ridge import Design, Ridge
from surefoot.learners.trend import basis_of
from surefoot.primitives.basis import LINE, LinearBasis
from surefoot.stored import stored

# A logarithm depends on where a column's zero lies, so it must win by this log evidence for each
# row. That is an error about a tenth smaller.
LOGARITHMS_GAIN = 0.1
# A copy of a column is exact on any scale. So of the lines whose errors are under this share of the
# usual target's distance from the median, the first is taken.
EXACT = 4e-5
MOST_TRUST = 1000.0


@stored("line axes")
@dataclass(frozen=True)
class LineAxes:
    """The numeric `columns`, standardised. Those with a floor above 0 are logged from there up.

    `low` and `high` are the ends of their ranges on that scale. From `fence` ranges beyond those, a
    value grows only as a logarithm, so that one wild cell cannot carry the line away.
    """

    columns: Ints
    floors: Floats
    centres: Floats
    spreads: Floats
    low: Floats
    high: Floats
    fence: float = 3.0

    @classmethod
    def learn(cls, rows: Floats, columns: Ints, logged: bool) -> "LineAxes":
        cells = rows[:, columns]
        least, most = np.fmin.reduce(cells), np.fmax.reduce(cells)
        has_three_values = ((least < cells) & (cells < most)).any(axis=0)
        floors = np.where(logged & (least > 0) & has_three_values, least, 0.0)
        values = cls._logged(cells, floors)
        centres, spreads = centres_and_spreads(values)
        spreads[spreads == 0] = 1
        scaled = (values - centres) / spreads
        return cls(columns, floors, centres, spreads, *_range_of(snap(scaled)))

    @staticmethod
    def _logged(cells: Floats, floors: Floats) -> Floats:
        return np.log(np.maximum(cells, floors), out=cells.copy(), where=floors > 0)

    def below_floors(self, rows: Floats) -> Bools:
        """Whether each row lies where a logarithm cannot follow."""
        logged = self.floors > 0
        return np.asarray((rows[:, self.columns[logged]] < self.floors[logged]).any(axis=1))

    def __call__(self, rows: Floats) -> Floats:
        values = self._logged(rows[:, self.columns], self.floors)
        with np.errstate(over="ignore"):
            scaled = snap(np.clip((values - self.centres) / self.spreads, -1e200, 1e200))
        room = self.fence * (self.high - self.low)
        inside = np.clip(scaled, self.low - room, self.high + room)
        placed = rows.copy()
        placed[:, self.columns] = inside + np.arcsinh(scaled - inside)
        return placed


def _range_of(cells: Floats) -> tuple[Floats, Floats]:
    return np.fmin.reduce(cells), np.fmax.reduce(cells)


@stored("plain line")
@dataclass(frozen=True)
class PlainLine:
    """`basis` gives the target on the scale of `transform`, from rows on the `axes`."""

    axes: LineAxes
    basis: LinearBasis
    transform: Transform

    def __call__(self, rows: Floats) -> Floats:
        """The target at the edge of the training range and at the row itself, `(n, 2)`.

        The rows are those of `Coordinates.derived`.
        """
        axes = self.axes
        placed = axes(rows)
        found = self.basis(placed).repeat(2, axis=1)
        cells = placed[:, axes.columns]
        if (beyond := ((cells < axes.low) | (cells > axes.high)).any(axis=1)).any():
            placed[:, axes.columns] = np.clip(cells, axes.low, axes.high)
            found[beyond, :1] = self.basis(placed[beyond])
        return self.transform.undo(found)


class _Trial(NamedTuple):
    evidence: float
    line: PlainLine
    design: Design
    ridge: Ridge


def _misfit(design: Design, ridge: Ridge, z: Floats) -> float:
    """The standard deviation of the errors, on the rows that were fitted."""
    coefficients = design.solve([ridge], design.gram, np.arange(len(z)), z)
    return float(np.std(z - design.features @ coefficients[:, 0]))


class LineLearner:
    """It chooses the scales once, by the evidence, and then fits any subset of the `rows`.

    `ranked` are the columns to use, the most relevant first. `evidence` is for each row.
    """

    def __init__(
        self,
        rows: Floats,
        y: Floats,
        weights: Floats,
        n_categories: Ints,
        ranked: Ints,
        transforms: list[Transform],
    ) -> None:
        self.rows = rows
        self.weights = weights
        is_number = (n_categories[ranked] == 0) & ~np.isnan(rows[:, ranked]).all(axis=0)
        trials: list[_Trial] = []
        for logged in (False, True):
            axes = LineAxes.learn(rows, np.sort(ranked[is_number]), logged)
            if logged and not axes.floors.any():
                continue
            placed = axes(rows)
            basis = basis_of(placed, n_categories, ranked, bends=False)
            design = Design(basis.blocks(placed), weights)
            for transform in transforms:
                z = transform.learnt(y)
                ridge = design.from_both_ends(z, LINE)
                evidence = design.evidence(ridge) - LOGARITHMS_GAIN * logged
                evidence += float(np.average(transform.log_slope(y), weights=weights))
                if _misfit(design, ridge, z) < EXACT * np.median(np.abs(z - np.median(z))):
                    evidence = 1000.0 - len(trials)
                line = PlainLine(axes, basis, transform)
                trials.append(_Trial(round(evidence, 6), line, design, ridge))
        self.evidence, line, self.design, self.ridge = max(trials, key=lambda own: own.evidence)
        self.z = line.transform.learnt(y)
        self.line = self._trusted(line)

    def _trusted(self, line: PlainLine) -> PlainLine:
        """The more exact the line is, the farther beyond the data it is followed."""
        misfit = _misfit(self.design, self.ridge, self.z)
        trust = float(np.clip(0.05 / (misfit + 1e-9), 1, MOST_TRUST).round(2))
        axes = replace(
            line.axes, floors=line.axes.floors / (2 * trust), fence=line.axes.fence * trust
        )
        return replace(line, axes=axes, transform=line.transform.stretched(trust))

    def _coefficients(self, ridge: Ridge, places: Ints) -> Floats:
        return self.design.solve([ridge], self.design.gram_of(places), places, self.z[places])

    def fit(self, places: Ints, retuned: bool) -> PlainLine:
        """If `retuned`, the penalties too are chosen on the rows at these places alone."""
        line, ridge = self.line, self.ridge
        placed = line.axes(self.rows[places])
        if retuned:
            own = Design(line.basis.blocks(placed), self.weights[places])
            ridge = own.from_both_ends(self.z[places], LINE)
        low, high = np.nan_to_num(_range_of(placed[:, line.axes.columns]))
        basis = replace(line.basis, coefficients=self._coefficients(ridge, places))
        return replace(line, axes=replace(line.axes, low=low, high=high), basis=basis)
