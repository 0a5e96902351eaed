"""A training table, encoded once, with all that comes with its rows."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from surefoot.arrays import Floats, Ints
from surefoot.columns.cells import DATE, NUMBER
from surefoot.columns.encoding import Columns
from surefoot.columns.location import Location
from surefoot.columns.response import as_groups, as_response, as_sample_weight, refuse_rows
from surefoot.errors import InputError
from surefoot.stored import stored


@stored("roles")
@dataclass(frozen=True)
class ColumnRoles:
    """The positions of the columns that are more than predictors."""

    time: int | None = None
    exposure: int | None = None
    location: Location | None = None

    @classmethod
    def find(
        cls,
        columns: Columns,
        time: str | int | None,
        exposure: str | int | None,
        location: Location | None,
    ) -> "ColumnRoles":
        places = [None if name is None else columns.find(name) for name in (time, exposure)]
        roles = cls(places[0], places[1], location)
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

    def exposures(self, columns: Columns, rows: Floats) -> Floats | None:
        """Each encoded row's exposure, checked."""
        if (j := self.exposure) is None:
            return None
        what, values = f"The exposure {columns.names[j]!r}", rows[:, j]
        refuse_rows(~(values >= 0), values, what, "Every row needs one that is not negative.")
        return values


def blanked(rows: Floats, columns: list[int | None]) -> Floats:
    """The rows with one value throughout these columns, which then tell no row from another."""
    if hidden := [j for j in columns if j is not None]:
        rows = rows.copy()
        rows[:, hidden] = 0
    return rows


@dataclass(frozen=True)
class TrainingTable:
    """Some rows of the user's table: those at `positions`. The exposure is blanked in `rows`."""

    columns: Columns
    roles: ColumnRoles
    positions: Ints
    rows: Floats
    y: Floats
    weights: Floats
    groups: Ints
    exposures: Floats | None

    @classmethod
    def read(
        cls,
        columns: Columns,
        roles: ColumnRoles,
        rows: Floats,
        y: ArrayLike,
        groups: ArrayLike | None,
        sample_weight: ArrayLike | None,
        may_lack: bool = False,
    ) -> "TrainingTable":
        """All the rows. One without a target, or without exposure, has weight 0."""
        n = len(rows)
        response, exposures = as_response(y, n, may_lack), roles.exposures(columns, rows)
        weights = as_sample_weight(1 if sample_weight is None else sample_weight, n)
        weights, response = weights * ~np.isnan(response), np.nan_to_num(response)
        if exposures is not None:
            wrong = (exposures == 0) & (response != 0) & (weights > 0)
            refuse_rows(wrong, response, "The target", "With an exposure of 0 it must be 0.")
            weights = weights * (exposures > 0)
        if not weights.any():
            raise InputError("No row has a target to learn from.")
        predictors, codes = blanked(rows, [roles.exposure]), as_groups(groups, n)
        return cls(columns, roles, np.arange(n), predictors, response, weights, codes, exposures)

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def n_categories(self) -> Ints:
        return self.columns.n_categories

    @property
    def weighted(self) -> bool:
        return bool(np.any(self.weights != 1))

    def take(self, places: Ints) -> "TrainingTable":
        """The rows at these ascending places."""
        if len(places) == len(self):
            return self
        return replace(
            self,
            positions=self.positions[places],
            rows=self.rows[places],
            y=self.y[places],
            weights=self.weights[places],
            groups=self.groups[places],
            exposures=None if self.exposures is None else self.exposures[places],
        )

    def per_exposure(self) -> "TrainingTable":
        """The table of rates. A row with more exposure tells more about its rate."""
        if self.exposures is None:
            return self
        rates = np.divide(self.y, self.exposures, out=0 * self.y, where=self.exposures > 0)
        return replace(self, y=rates, weights=self.weights * self.exposures, exposures=None)
