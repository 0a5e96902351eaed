"""The training rows that new ones are held against."""

from dataclasses import dataclass
from functools import cached_property

from surefoot.arrays import Floats, Ints
from surefoot.columns.training import blanked
from surefoot.stored import stored


@stored("reference")
@dataclass(frozen=True)
class Reference:
    """The `used` rows of the whole encoded `table`, without the `hidden` columns.

    Every index of the rows is built from one of these, so a model file holds the table once.
    """

    table: Floats
    n_categories: Ints
    all_groups: Ints
    used: Ints
    hidden: list[int | None]

    def hide(self, rows: Floats) -> Floats:
        return blanked(rows, self.hidden)

    @cached_property
    def rows(self) -> Floats:
        return self.hide(self.table if len(self.used) == len(self.table) else self.table[self.used])

    @cached_property
    def groups(self) -> Ints:
        return self.all_groups[self.used]
