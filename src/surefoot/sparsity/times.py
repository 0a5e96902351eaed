"""The sparsity test for a table that grows over time, where every new row is a later one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from surefoot.arrays import Bools, Floats
from surefoot.columns.encoding import Columns
from surefoot.sparsity.reasons import BEYOND, MISSING, NEWLY_MISSING, Finding
from surefoot.stored import stored


@stored("period")
@dataclass
class Period:
    """The training times. They play no other part in the test."""

    column: int
    first: float
    last: float
    had_missing: bool
    reach: float = 0.5  # of the period: a row farther from it than this is flagged

    @classmethod
    def learn(cls, column: int, rows: Floats) -> "Period":
        x = rows[:, column]
        return cls(
            column, float(np.fmin.reduce(x)), float(np.fmax.reduce(x)), bool(np.isnan(x).any())
        )

    def including(self, rows: Floats) -> "Period":
        x = np.append(rows[:, self.column], [self.first, self.last])
        had_missing = self.had_missing or bool(np.isnan(x).any())
        return replace(
            self, first=float(np.nanmin(x)), last=float(np.nanmax(x)), had_missing=had_missing
        )

    def is_odd(self, rows: Floats) -> Bools:
        """Whether each row's time is far outside the period, or newly missing."""
        x, margin = rows[:, self.column], self.reach * (self.last - self.first)
        far = (x < self.first - margin) | (x > self.last + margin)
        return np.asarray(far | (np.isnan(x) & (not self.had_missing)))

    def findings(self, columns: Columns, rows: Floats) -> Iterator[tuple[int, Finding]]:
        j, name = self.column, columns.names[self.column]
        span = f"({columns.spell(j, self.first)} to {columns.spell(j, self.last)})"
        for i in np.flatnonzero(self.is_odd(rows)).tolist():
            if np.isnan(time := rows[i, j]):
                yield i, Finding(MISSING, [j], f"{name} {NEWLY_MISSING}")
            else:
                side = "after" if time > self.last else "before"
                text = (
                    f"{name} = {columns.spell(j, time)} is long {side} the training period {span}"
                )
                yield i, Finding(BEYOND, [j], text)
