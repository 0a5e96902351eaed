"""A column that the target grows in proportion to."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from surefoot.arrays import Floats, Ints
from surefoot.columns.bounds import Bounds
from surefoot.columns.encoding import Columns
from surefoot.columns.response import refuse_rows
from surefoot.columns.training import TrainingTable, blanked
from surefoot.columns.transform import Transform
from surefoot.folds.plan import Plan
from surefoot.learners.exposure import Exposed
from surefoot.learners.learner import Learnt
from surefoot.roles.role import Role
from surefoot.terms import NOISE, Term, Terms


@dataclass(frozen=True)
class Exposure(Role):
    column: int

    @property
    def hidden(self) -> list[int]:
        return [self.column]

    def check(self, columns: Columns, rows: Floats) -> None:
        values = rows[:, self.column]
        what = f"The exposure {columns.names[self.column]!r}"
        refuse_rows(~(values >= 0), values, what, "Every row needs one that is not negative.")

    def exposures(self, rows: Floats) -> Floats:
        return rows[:, self.column]

    def table(self, table: TrainingTable) -> TrainingTable:
        """A row without exposure says nothing."""
        exposures = table.rows[:, self.column]
        wrong = (exposures == 0) & (table.y != 0) & (table.weights > 0)
        refuse_rows(wrong, table.y, "The target", "With an exposure of 0 it must be 0.")
        rows = blanked(table.rows, [self.column])
        return replace(
            table, rows=rows, exposures=exposures, weights=table.weights * (exposures > 0)
        )

    def bounds(self, read: Bounds, table: TrainingTable, allow_negative: bool) -> Bounds:
        """More exposure can pass any limit but zero."""
        return replace(Bounds.of_sign(table.y, allow_negative), firm=(True, True), certain=True)

    def transforms(self, candidates: list[Transform]) -> list[Transform]:
        """Only on their own scale are the rates' centres means, which an exposure can multiply."""
        return candidates[:1]

    def learnt(self, learnt: Learnt, table: TrainingTable, plan: Plan, bounds: Bounds) -> Learnt:
        return Exposed.learn(learnt, table, plan, self.column, bounds.low)

    def terms(self, table: Floats, used: Ints) -> Callable[[Floats], Terms]:
        """A count's variance grows with the exposure, and an uncertain rate's as its square."""
        return lambda rows: {
            "exposure": Term(rows[:, self.column], 0.95, NOISE),
            "exposure again": Term(rows[:, self.column], 0.2, NOISE),
        }
