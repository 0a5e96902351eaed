"""The sparsity test for a table that grows over time, where every new row is a later one."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from surefoot.arrays import Bools, Floats
from surefoot.columns.encoding import Columns
from surefoot.primitives.lookup import Lookup
from surefoot.roles.column_roles import ColumnRoles
from surefoot.series.closed import Closed
from surefoot.series.panel import Panel
from surefoot.sparsity.reasons import BEYOND, GAP, MISSING, NEWLY_MISSING, Finding
from surefoot.stored import stored
from surefoot.wording import count

FEWEST_ROWS = 3  # of a series


@stored("period")
@dataclass
class Period:
    """The training times. They play no other part in the test.

    In a `panel`, `series` gives each series' number of rows, and the count of its last period.
    """

    column: int
    first: float
    last: float
    had_missing: bool
    reach: float = 0.55  # of the period: a row farther from it than this is flagged
    closed: Closed = field(default_factory=lambda: Closed([], []))
    panel: Panel | None = None
    series: Lookup | None = None

    @classmethod
    def learn(cls, roles: ColumnRoles, rows: Floats) -> "Period":
        assert roles.time is not None
        had_missing = bool(np.isnan(rows[:, roles.time]).any())
        return cls(roles.time, np.nan, np.nan, had_missing).including(roles, rows, rows[:0])

    def including(self, roles: ColumnRoles, old: Floats, new: Floats) -> "Period":
        """`old` are the rows that it was learnt from."""
        rows, panel, series = np.vstack([old, new]), roles.panel, None
        times = rows[:, self.column]
        if panel is not None:
            spans = panel.spans(rows)
            values = np.vstack([spans[["size", "last"]], [np.inf, np.inf]])
            series = Lookup(panel.keys, spans.index.to_numpy(), values)
        return replace(
            self,
            first=float(np.fmin.reduce(times, initial=self.first)),
            last=float(np.fmax.reduce(times, initial=self.last)),
            had_missing=self.had_missing or bool(np.isnan(new[:, self.column]).any()),
            closed=Closed.learn(times, roles.time_kind),
            panel=panel,
            series=series,
        )

    def _is_far(self, times: Floats) -> Bools:
        margin = self.reach * (self.last - self.first)
        return np.asarray((times < self.first - margin) | (times > self.last + margin))

    def _sizes_if_short(self, rows: Floats) -> Floats:
        """The number of rows of each row's series, if that is too few for its horizon. Else 0."""
        if self.panel is None or self.series is None:
            return np.zeros(len(rows))
        sizes, ends = self.series(rows).T
        horizons = self.panel.counts(np.nan_to_num(rows, nan=self.last)) - ends
        return np.where((horizons > 0) & ((sizes < FEWEST_ROWS) | (horizons > 2 * sizes)), sizes, 0)

    def is_odd(self, rows: Floats) -> Bools:
        """Whether the training times say too little of each row's."""
        times = rows[:, self.column]
        found = self._is_far(times) | self.closed(times) | (self._sizes_if_short(rows) > 0)
        return np.asarray(found | (np.isnan(times) & (not self.had_missing)))

    def findings(self, columns: Columns, rows: Floats) -> Iterator[tuple[int, Finding]]:
        j, name = self.column, columns.names[self.column]
        span = f"({columns.spell(j, self.first)} to {columns.spell(j, self.last)})"
        times, sizes = rows[:, j], self._sizes_if_short(rows)
        is_far, is_closed = self._is_far(times), self.closed(times)
        for i in np.flatnonzero(self.is_odd(rows)).tolist():
            cell = f"{name} = {columns.spell(j, times[i])}"
            if np.isnan(times[i]):
                yield i, Finding(MISSING, [j], f"{name} {NEWLY_MISSING}")
            elif is_far[i]:
                side = "after" if times[i] > self.last else "before"
                yield i, Finding(BEYOND, [j], f"{cell} is long {side} the training period {span}")
            elif is_closed[i]:
                yield i, Finding(GAP, [j], f"{cell} {self.closed.reason(times[i])}")
            else:
                size = count(int(sizes[i]), "training row")
                yield i, Finding(BEYOND, [j], f"{cell} is too far ahead for a series of {size}")
