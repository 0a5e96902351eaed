"""A training table, encoded once, with all that comes with its rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.encoding import Columns
from surefoot.columns.responses import Labels, as_labels
from surefoot.stored import stored

ROW_NUMBERS = "row"  # an index of this name counts the rows of a file, and identifies none


def blanked(rows: Floats, columns: list[int | None]) -> Floats:
    """The rows with one value throughout these columns, which then tell no row from another."""
    if hidden := [j for j in columns if j is not None]:
        rows = rows.copy()
        rows[:, hidden] = 0
    return rows


def identifies(index: pd.Index) -> bool:
    """Whether labels name their rows in any file. Plain numbers may start afresh in each."""
    is_named = any(name is not None for name in index.names)
    return index.name != ROW_NUMBERS and (is_named or index.dtype.kind not in "iu")


@stored("training rows")
@dataclass(frozen=True)
class TrainingRows:
    """Every row that a model was given, encoded. Each target keeps its own values.

    `weights` and `groups` are None if none were given. The fit's rows are the first batch, and each
    update's are another. A batch begins at one of `starts`, and is `identified` by its labels or
    not.
    """

    rows: Floats
    weights: Floats | None
    groups: Ints | None
    labels: Labels
    starts: list[int]
    identified: list[bool]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def are_identified(self) -> Bools:
        return np.repeat(self.identified, np.diff([*self.starts, len(self)]))

    def with_batch(self, rows: Floats, groups: Ints, index: pd.Index) -> "TrainingRows":
        """Its rows have the mean weight, and its groups are new ones."""
        weights, all_groups = self.weights, self.groups
        if weights is not None:
            weights = np.append(weights, np.full(len(rows), weights[weights > 0].mean()))
        if all_groups is not None:
            all_groups = np.append(all_groups, all_groups.max() + 1 + groups)
        return TrainingRows(
            rows=np.vstack([self.rows, rows]),
            weights=weights,
            groups=all_groups,
            labels=as_labels(pd.Index([*self.labels, *index], tupleize_cols=False)),
            starts=[*self.starts, len(self)],
            identified=[*self.identified, identifies(index)],
        )


@dataclass(frozen=True)
class TrainingTable:
    """The rows that one target is learnt from. They are at `positions` among all.

    Without an exposure column, each row's exposure is 1. With one, it is blanked in `rows`.
    Each leaf, point or value that a fit keeps must rest on `least` rows.
    """

    columns: Columns
    positions: Ints
    rows: Floats
    y: Floats
    weights: Floats
    groups: Ints
    exposures: Floats
    least: int = 1

    @classmethod
    def of(
        cls,
        columns: Columns,
        rows: Floats,
        y: Floats,
        groups: Ints | None,
        weights: Floats | None = None,
    ) -> "TrainingTable":
        """All the rows. One without a target has weight 0."""
        every = np.arange(len(rows))
        weights = ~np.isnan(y) * (1.0 if weights is None else weights)
        groups = every if groups is None else groups
        return cls(columns, every, rows, np.nan_to_num(y), weights, groups, np.ones(len(rows)))

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def n_categories(self) -> Ints:
        return self.columns.n_categories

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
            exposures=self.exposures[places],
        )

    def per_exposure(self) -> "TrainingTable":
        """The table of rates. A row with more exposure tells more about its rate."""
        rates = np.divide(self.y, self.exposures, out=0 * self.y, where=self.exposures > 0)
        weights = self.weights * self.exposures
        return replace(self, y=rates, weights=weights, exposures=np.ones(len(self)))
