"""All that a role can change. Each step is given what stands so far, and by default keeps it."""

from collections.abc import Callable

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.bounds import Bounds
from surefoot.columns.encoding import Columns
from surefoot.columns.training import TrainingTable
from surefoot.columns.transform import Transform
from surefoot.folds.fold import Fold
from surefoot.folds.plan import Plan
from surefoot.folds.ties import Tie
from surefoot.learners.learner import Learnt
from surefoot.notes import Note
from surefoot.terms import Terms


class Role:
    """Rows are encoded throughout."""

    @property
    def hidden(self) -> list[int]:
        """Columns that say nothing of how far a row is from the data."""
        return []

    def check(self, columns: Columns, rows: Floats) -> None:
        """Refuse cells that the role cannot have."""

    def exposures(self, rows: Floats) -> Floats:
        """What the target is in proportion to."""
        return np.ones(len(rows))

    def table(self, table: TrainingTable) -> TrainingTable:
        """The rows as they are learnt from."""
        return table

    def bounds(self, read: Bounds, table: TrainingTable, allow_negative: bool) -> Bounds:
        return read

    def transforms(self, candidates: list[Transform]) -> list[Transform]:
        """The scales on which the default model may be fitted."""
        return candidates

    def folds(self, table: TrainingTable, rng: np.random.Generator) -> list[Fold]:
        """Folds whose held rows stand for new ones, if random folds do not."""
        return []

    def blocks(self, table: TrainingTable) -> Ints | None:
        """A number for each row, if whole blocks of rows are to be left out as well."""
        return None

    def learnt(self, learnt: Learnt, table: TrainingTable, plan: Plan, bounds: Bounds) -> Learnt:
        """The predictor of the target, from that of what was learnt."""
        return learnt

    def terms(self, table: Floats, used: Ints) -> Callable[[Floats], Terms]:
        """What the scale sees of a row, for a model that learnt from the `used` rows."""
        return lambda rows: {}

    def one_offs(self, errors: Floats, rows: Floats, folds: Ints) -> Floats:
        """What of each left-out row's standardised error came from an event that will not recur."""
        return np.zeros(len(errors))

    def shifts(self, errors: Floats, weights: Floats, folds: Ints) -> list[Floats]:
        """Ways in which the left-out rows' standardised errors could as well have been moved."""
        return []

    def ties(self, rows: Floats, folds: Ints, series: tuple[int, ...]) -> list[Tie]:
        """Ways in which these left-out rows may share their errors."""
        return []

    def times(self, rows: Floats, so_far: Floats) -> Floats:
        """What puts rows that came by update in order."""
        return so_far

    def notes(self, columns: Columns, table: TrainingTable, blocks: Ints | None) -> list[Note]:
        return []
