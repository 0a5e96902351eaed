"""The roles of one model."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.cells import DATE, NUMBER
from surefoot.columns.encoding import Columns
from surefoot.columns.location import Location
from surefoot.columns.time_parts import time_parts
from surefoot.columns.training import TrainingTable
from surefoot.errors import InputError
from surefoot.roles.exposure import Exposure
from surefoot.roles.place import Place
from surefoot.roles.role import Role
from surefoot.roles.time import Time
from surefoot.series.panel import Panel
from surefoot.stored import stored


@stored("roles")
@dataclass(frozen=True)
class ColumnRoles:
    """The positions of the columns that have a role. Going through it gives the roles.

    The `time_parts` only repeat the time. If the rows are series in it, they make a `panel`.
    """

    time: int | None = None
    exposure: int | None = None
    location: Location | None = None
    time_kind: str = NUMBER
    time_parts: list[int] = field(default_factory=list)
    panel: Panel | None = None
    texts: list[int] = field(default_factory=list)

    @classmethod
    def find(
        cls,
        columns: Columns,
        time: str | int | None,
        exposure: str | int | None,
        location: Location | None,
    ) -> "ColumnRoles":
        places = [None if name is None else columns.find(name) for name in (time, exposure)]
        roles = cls(places[0], places[1], location, texts=columns.texts)
        if both := [k for k in (location.columns if location else ()) if k in places]:
            raise InputError(
                f"{columns.names[both[0]]!r} is a coordinate, and can have no other role."
            )
        if (j := roles.time) is not None and columns.kinds[j] not in (DATE, NUMBER):
            raise InputError(f"The time column {columns.names[j]!r} must hold dates or numbers.")
        if (j := roles.exposure) is not None and columns.kinds[j] != NUMBER:
            raise InputError(f"The exposure column {columns.names[j]!r} must hold numbers.")
        if j is not None and j == roles.time:
            raise InputError(f"{columns.names[j]!r} cannot be both the time and the exposure.")
        return roles

    def with_series(self, columns: Columns, rows: Floats) -> "ColumnRoles":
        """With what the training rows show of the time."""
        if self.time is None:
            return self
        kind, among = columns.kinds[self.time], np.argsort(columns.n_categories == 0, kind="stable")
        among = among[(among != self.time) & (among != self.exposure) & ~np.isin(among, self.texts)]
        parts = time_parts(rows, self.time, kind, among)
        panel = Panel.find(rows, self.time, kind, among[~np.isin(among, parts)])
        return replace(self, time_kind=kind, time_parts=parts, panel=panel)

    def __iter__(self) -> Iterator[Role]:
        if self.time is not None:
            yield Time(self.time, self.time_kind, self.time_parts, self.panel)
        if self.exposure is not None:
            yield Exposure(self.exposure)
        if self.location is not None:
            yield Place(self.location)

    @property
    def hidden(self) -> list[int | None]:
        """The code of a text measures nothing either."""
        return [*(j for role in self for j in role.hidden), *self.texts]

    def check(self, columns: Columns, rows: Floats) -> None:
        for role in self:
            role.check(columns, rows)

    def exposures(self, rows: Floats) -> Floats:
        return np.asarray(np.prod([role.exposures(rows) for role in (Role(), *self)], axis=0))

    def table(self, table: TrainingTable) -> TrainingTable:
        for role in self:
            table = role.table(table)
        return table

    def blocks(self, table: TrainingTable) -> Ints | None:
        found = (role.blocks(table) for role in self)
        return next((blocks for blocks in found if blocks is not None), None)
