"""A column that orders the rows, when the new ones come later."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.bounds import Bounds
from surefoot.columns.encoding import Columns
from surefoot.columns.training import TrainingTable
from surefoot.folds.fold import Fold
from surefoot.folds.regions import later_periods
from surefoot.folds.ties import Tie
from surefoot.neighbours import distances_to
from surefoot.notes import REMARK, WARNING, Note
from surefoot.primitives.lookup import labels_of
from surefoot.roles.role import Role
from surefoot.series.closed import Closed
from surefoot.series.panel import OFTEN_ABSENT, Panel
from surefoot.terms import DIRECT, DRIFT, Term, Terms
from surefoot.wording import count

# Five drifts understate the next, which rules a total. By Student's t, it is this much wider.
FEW_PERIODS = 1.4
ONE_OFF = 4.0  # times the size that three errors in four stay within
FEWEST_PERIODS = 12  # of one series, for a 90% interval


@dataclass(frozen=True)
class Time(Role):
    column: int
    kind: str
    parts: list[int]
    panel: Panel | None

    @property
    def hidden(self) -> list[int]:
        return [self.column, *self.parts]

    def bounds(self, read: Bounds, table: TrainingTable, allow_negative: bool) -> Bounds:
        """Rows may lie on a limit only because a trend has lately come that far."""
        times = self.times(table.rows, table.y)
        early = table.y[times <= np.median(times)]
        is_near = np.abs([early.min() - read.low, early.max() - read.high]) <= np.ptp(table.y) / 20
        low, high = (is_near & read.firm).tolist()
        return replace(read, firm=(low, high))

    def folds(self, table: TrainingTable, rng: np.random.Generator) -> list[Fold]:
        return later_periods(table.rows[:, self.column], table.groups, rng)

    def terms(self, table: Floats, used: Ints) -> Callable[[Floats], Terms]:
        """As in a random walk, the variance rises in a line with the time to the nearest row."""
        times = np.unique(table[used, self.column])
        if not len(times := times[~np.isnan(times)]):
            return super().terms(table, used)
        closed = Closed.learn(times, self.kind)
        share = 0.15 if self.panel is None else 0.04  # Each series has a term of its own.
        return lambda rows: {
            "horizon": Term(distances_to(rows[:, self.column], times), share, DRIFT),
            "never open": Term(1.0 * closed(rows[:, self.column]), 1.5, DIRECT),
        }

    def one_offs(self, errors: Floats, rows: Floats, folds: Ints) -> Floats:
        """A launch, a closure or a spike in one series errs by hundreds of times its noise.

        If there are only a few such, they count as misses, but set neither the tails nor the means.
        """
        limit = ONE_OFF * np.quantile(np.abs(errors), 0.75)
        beyond = errors - np.clip(errors, -limit, limit)
        if self.panel is None:
            return 0 * beyond
        stretches = labels_of(rows, self.panel.keys) * (folds.max() + 1) + folds
        n_events = len(np.unique(stretches[beyond != 0]))
        return np.asarray(beyond * (n_events <= 3 + 0.02 * len(np.unique(stretches))))

    def shifts(self, errors: Floats, weights: Floats, folds: Ints) -> list[Floats]:
        """The way that a few past periods drifted says little of the next, so both ways count."""
        periods = np.unique(folds, return_inverse=True)[1]
        low, high = np.quantile(errors, [0.1, 0.9])
        errors = np.clip(errors, low - 2 * (high - low), high + 2 * (high - low))
        sizes = np.bincount(periods, weights)
        drifts = np.bincount(periods, weights * errors) / sizes
        by_chance = np.average((errors - drifts[periods]) ** 2, weights=weights) / sizes
        drifts *= np.sqrt(np.maximum(1 - by_chance / (drifts**2 + 1e-300), 0))
        return [(side - 1) * drifts[periods] for side in (1, -1)]

    def ties(self, rows: Floats, folds: Ints, series: tuple[int, ...]) -> list[Tie]:
        """All of a period; and in all series or in one, a stretch of it or a single time."""
        times = rows[:, self.column]
        length = np.nan_to_num(np.fmax.reduce(times) - np.fmin.reduce(times)) / len(set(folds))
        spans = [length / 3, length / 10, length / 30, 0] * bool(length)
        stretches = [Tie((*own, self.column), span) for own in {(), series} for span in spans]
        return [Tie(factor=FEW_PERIODS**2), *sorted(stretches)]

    def times(self, rows: Floats, so_far: Floats) -> Floats:
        """A missing time counts as the last."""
        times = rows[:, self.column]
        return np.nan_to_num(times, nan=np.fmax.reduce(times, initial=0))

    def notes(self, columns: Columns, table: TrainingTable, blocks: Ints | None) -> list[Note]:
        """An export often leaves out the periods in which nothing happened."""
        if self.panel is None or table.y.min() <= 0:
            return []
        if not (n_absent := self.panel.n_absent(table.rows)):
            return []
        text = (
            f"The series lack a row for {count(n_absent, self.panel.frequency.name)}, taken as "
            "unknown. If the target was zero then, add those rows, or the forecasts will "
            "be too high."
        )
        return [Note("absent", text, WARNING if n_absent >= OFTEN_ABSENT * len(table) else REMARK)]
