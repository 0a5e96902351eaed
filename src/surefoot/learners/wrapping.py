"""Fitting the user's own estimator, to all the rows and without each fold."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from surefoot.arrays import Bools, Floats, Ints, Table
from surefoot.columns.asinh import quantiles_of_known
from surefoot.columns.cells import BOOLEAN, NUMBER
from surefoot.columns.space import Space
from surefoot.columns.training import TrainingTable
from surefoot.columns.transform import Transform
from surefoot.engine.threads import map_threads
from surefoot.errors import InputError
from surefoot.estimator import TableEstimator
from surefoot.folds.copies import Distinct
from surefoot.folds.fold import Fold
from surefoot.folds.plan import Plan
from surefoot.forecasts.curves import LEVELS
from surefoot.foreign import fitted_copy, takes_weights
from surefoot.learners.learner import Learnt, Prediction
from surefoot.learners.wrapped import (
    AS_GIVEN,
    TYPED,
    Form,
    Wrapped,
    own_quantiles,
    own_table,
    readable,
)

FARTHEST_LEVEL = 0.01  # few estimators know more of a tail, and some take long to look


class WrappedLearner:
    """The estimator gets the user's own rows, copies and all, so that a pipeline finds its columns.

    `given` is all of those rows, and `dropped` a column that the estimator is not given.
    """

    def __init__(
        self,
        estimator: Any,
        X: Table,
        given: TrainingTable,
        distinct: Distinct,
        has_groups: bool,
        dropped: int | None,
    ) -> None:
        self.estimator, self.given, self.distinct = estimator, given, distinct
        self.X = own_table(given.columns, dropped, X)
        self.dropped = dropped
        self.groups = given.groups if has_groups else None
        weighted = np.any(given.weights != 1) and takes_weights(estimator)
        self.weights = given.weights if weighted else None

    def _table(self, used: Ints, form: Form) -> Table:
        X = self.X if len(used) == len(self.given) else _safe_indexing(self.X, used)
        return readable(X, self.given.rows[used], self.given.columns, self.dropped, form)

    def _fitted(self, train: Ints, form: Form) -> Any:
        used = np.flatnonzero(np.isin(self.distinct.places, train))
        groups = None if self.groups is None else self.groups[used]
        weights = None if self.weights is None else self.weights[used]
        X, y = self._table(used, form), self.given.y[used]
        return fitted_copy(self.estimator, X, y, groups, weights)

    def _forms(self, complete: Bools) -> list[Form]:
        """The ways to hand over the table, in the order in which they are tried."""
        table = self.distinct.table
        reads_tables = isinstance(self.estimator, TableEstimator) or hasattr(
            self.estimator, "steps"
        )
        if isinstance(self.estimator, TableEstimator) and table.columns.texts:
            return [TYPED]  # It would take each text for a category, and can use its score.
        if (complete.all() or reads_tables) and not sparse.issparse(self.X):
            return [AS_GIVEN]
        typed: list[Form] = [TYPED] * bool(table.n_categories.any())
        return [AS_GIVEN, *typed, Space.learn(table.rows, table.n_categories, scale=False)]

    def _final(self) -> Wrapped:
        table = self.distinct.table
        numeric = np.isin(table.columns.kinds, [NUMBER, BOOLEAN])
        complete = numeric & ~np.isnan(table.rows).any(axis=0)
        for form in (forms := self._forms(complete)):
            try:
                fitted = self._fitted(np.arange(len(table)), form)
                break
            except (TypeError, ValueError):
                if form is forms[-1]:
                    raise
        levels: Floats = np.clip(LEVELS, FARTHEST_LEVEL, 1 - FARTHEST_LEVEL)
        try:
            found = own_quantiles(fitted, self._table(table.positions[:2], form), levels)
        except InputError:  # one of ours, which has too few rows or levels to answer
            found = None
        return Wrapped(
            estimator=fitted,
            columns=table.columns,
            dropped=self.dropped,
            form=form,
            fills=np.where(complete, quantiles_of_known(table.rows, [0.5])[0], np.nan),
            transform=Transform.identity(self.given.y[table.positions]),
            levels=levels[: 0 if found is None else None],
        )

    def _left_out(self, final: Wrapped, fold: Fold) -> Prediction:
        table = self.distinct.table
        try:
            model = replace(final, estimator=self._fitted(fold.train, final.form))
            held = _safe_indexing(self.X, table.positions[fold.held])
            found = model.predict(table.rows[fold.held], held)
        except ValueError as error:
            raise InputError(
                f"To calibrate, {type(self.estimator).__name__} is fitted to {len(fold.train):,} "
                f"of the {len(table):,} rows and predicts others. That failed: {error}"
            ) from error
        try:
            quantiles = None if found.quantiles is None else found.quantiles()
        except InputError:
            quantiles = None
        return found._replace(quantiles=None if quantiles is None else lambda: quantiles)

    def fit(self, plan: Plan, n_jobs: int | None, progress: Callable[[str], None]) -> Learnt:
        def without(number: int) -> Prediction:
            progress(f"Leaving out fold {number + 1} of {len(plan.folds)}")
            return self._left_out(final, plan.folds[number])

        progress("Fitting to all the rows")
        final = self._final()
        threads = n_jobs if final.thread_safe else None
        left_out = map_threads(without, range(len(plan.folds)), threads)
        if any(found.quantiles is None for found in left_out):
            final = replace(final, levels=np.empty(0))
            left_out = [found._replace(quantiles=None) for found in left_out]
        return Learnt(final, left_out)
