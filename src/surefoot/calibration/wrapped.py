"""The user's own estimator, as a learner that is refitted for each fold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from surefoot.arrays import Bools, Floats, Ints, Table
from surefoot.calibration.folds import Fold
from surefoot.calibration.response import Transform, without_wild_values
from surefoot.columns.cells import as_frame_or_numbers
from surefoot.columns.space import Space
from surefoot.errors import InputError
from surefoot.estimator import TableEstimator


def _filled(X: Table, gaps: Bools, fills: Floats) -> Table:
    """`X` with `fills[j]` wherever `gaps[:, j]` is true."""
    table = as_frame_or_numbers(X)
    if not isinstance(table, pd.DataFrame):
        return np.where(gaps, fills, table)
    table = table.copy()
    for j in np.flatnonzero(gaps.any(axis=0)):
        table.isetitem(j, table.iloc[:, j].astype("Float64").fillna(fills[j]).to_numpy(np.float64))
    return table


@dataclass
class Wrapped:
    """A fitted estimator. With `space`, it could not read the table and is given numbers."""

    estimator: Any
    space: Space | None

    def predict(self, X: Table, rows: Floats) -> Floats:
        if not len(rows):
            return np.empty(0)
        given = X if self.space is None else self.space.points(rows)
        predictions = np.asarray(self.estimator.predict(given), np.float64).reshape(len(rows))
        if not np.isfinite(predictions).all():
            name = type(self.estimator).__name__
            raise InputError(f"{name} gave a prediction that is not a finite number.")
        return predictions

    def predict_new(self, X: Table, rows: Floats, new_gaps: Bools, fills: Floats) -> Floats:
        """An estimator that met no gap in a column may refuse one, and then gets `fills`."""
        try:
            return self.predict(X, rows)
        except (TypeError, ValueError):
            if not new_gaps.any():
                raise
            return self.predict(_filled(X, new_gaps, fills), rows)


class WrappedLearner:
    """The user's estimator is given the user's own table, so that a pipeline finds its columns."""

    def __init__(
        self, estimator: Any, X: Table, rows: Floats, n_categories: Ints, y: Floats, plain: bool
    ) -> None:
        self.estimator, self.X, self.rows, self.y = estimator, X, rows, y
        self.transform = Transform.identity(without_wild_values(y))
        self.z = self.transform.learnt(without_wild_values(y))
        self.weights: Floats | None = None
        self.threaded = isinstance(estimator, TableEstimator)  # others may not be safe on threads
        try:
            self.final = Wrapped(clone(estimator).fit(X, y), None)
        except (TypeError, ValueError):
            if plain or self.threaded or hasattr(estimator, "steps"):
                raise
            space = Space.learn(rows, n_categories, scale=False)
            self.final = Wrapped(clone(estimator).fit(space.points(rows), y), space)

    def left_out(self, fold: Fold, number: int, n_jobs: int | None = None) -> Floats:
        space, (_, train, held) = self.final.space, fold
        given = _safe_indexing(self.X, train) if space is None else space.points(self.rows[train])
        try:
            model = Wrapped(clone(self.estimator).fit(given, self.y[train]), space)
            predictions = model.predict(_safe_indexing(self.X, held), self.rows[held])
        except ValueError as error:
            raise InputError(
                f"To calibrate, {type(self.estimator).__name__} is fitted to {len(train):,} of the "
                f"{len(self.y):,} rows and predicts others. That failed: {error}"
            ) from error
        return self.transform(predictions)[:, None]

    def finish(self, n_jobs: int | None) -> Wrapped:
        return self.final

    def weigh(self, parts: Floats, held: Ints) -> Floats:
        return np.ones(1)

    def weigh_carry(self, weights: Floats, parts: Floats, held: Ints) -> Floats:
        return weights
