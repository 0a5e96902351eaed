"""The user's own estimator, fitted."""

import inspect
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri
from sklearn.utils import _safe_indexing

from surefoot.arrays import Bools, Floats, Table
from surefoot.columns.cells import CATEGORY, NUMBER, as_frame_or_numbers
from surefoot.columns.encoding import Columns
from surefoot.columns.space import Space
from surefoot.columns.transform import Transform
from surefoot.errors import InputError
from surefoot.estimator import TableEstimator
from surefoot.foreign import innermost
from surefoot.learners.learner import Prediction
from surefoot.stored import stored

# How an estimator is handed the table: as it came; with text as categories and dates as days; or as
# the points of a space.
AS_GIVEN, TYPED = "as given", "typed"
Form = str | Space


def readable(X: Table, rows: Floats, columns: Columns, dropped: int | None, form: Form) -> Table:
    """`X` is the result of `own_table`, and `rows` are its rows encoded."""
    if isinstance(form, Space):
        return form.points(rows)
    if form == AS_GIVEN:
        return X
    kinds = [CATEGORY if kind == CATEGORY else NUMBER for kind in columns.kinds]
    table = replace(columns, kinds=kinds, spellings={}, zones={}).decode(rows)
    return table.iloc[:, np.arange(len(kinds)) != dropped]


def _filled(X: Table, missing: Bools, fills: Floats) -> Table:
    """`X` with `fills[j]` wherever `missing[:, j]` is true."""
    table = as_frame_or_numbers(X)
    if not isinstance(table, pd.DataFrame):
        return np.where(missing, fills, table)
    table = table.copy()
    for j in np.flatnonzero(missing.any(axis=0)):
        table.isetitem(j, table.iloc[:, j].astype("Float64").fillna(fills[j]).to_numpy(np.float64))
    return table


def own_table(columns: Columns, dropped: int | None, X: Table) -> Table:
    """The predictors in `X`, in its own kind of frame if it has no other columns."""
    if sparse.issparse(X) and dropped is None:
        return sparse.csr_matrix(X) if sparse.isspmatrix(X) else sparse.csr_array(X)
    if columns.folding is not None:
        return X
    table = columns.select(X)
    if dropped is not None:
        return _safe_indexing(table, np.delete(np.arange(table.shape[1]), dropped), axis=1)
    is_frame = hasattr(X, "shape") and hasattr(X, "columns")
    return X if is_frame and [*map(str, X.columns)] == columns.names else table


def own_quantiles(estimator: Any, X: Table, levels: Floats) -> Floats | None:
    """An estimator's quantiles, asked for as by Surefoot, quantile-forest or scikit-learn."""
    model, X = innermost(estimator, X)
    if hasattr(model, "predict_quantiles"):
        return np.asarray(model.predict_quantiles(X, levels), np.float64)
    takes = inspect.signature(model.predict).parameters
    if "quantiles" in takes:
        return np.asarray(model.predict(X, quantiles=levels.tolist()), np.float64)
    if "return_std" in takes:
        means, deviations = map(np.ravel, model.predict(X, return_std=True))
        return np.asarray(means[:, None] + np.outer(deviations, ndtri(levels)))
    return None


@stored("wrapped")
@dataclass
class Wrapped:
    """The estimator, and the `form` in which it can read a table.

    `dropped` is a column that it is not given. `fills` has the median of each number column that
    was never missing, and NaN for the others. `levels` are those at which it is asked for
    quantiles, and is empty if it has none.
    """

    estimator: Any
    columns: Columns
    dropped: int | None
    form: Form
    fills: Floats
    transform: Transform
    levels: Floats

    @property
    def thread_safe(self) -> bool:
        return isinstance(self.estimator, TableEstimator)

    def own_table(self, X: Table) -> Table:
        return own_table(self.columns, self.dropped, X)

    def _finite(self, results: Any, *shape: int) -> Floats:
        results = np.asarray(results, np.float64).reshape(shape)
        if not np.isfinite(results).all():
            name = type(self.estimator).__name__
            raise InputError(f"{name} gave a prediction that is not a finite number.")
        return np.asarray(results)

    def _quantiles(self, given: Table, n_rows: int) -> Floats:
        found = own_quantiles(self.estimator, given, self.levels)
        return np.sort(self.transform(self._finite(found, n_rows, len(self.levels))), axis=1)

    def predict(self, rows: Floats, table: Table | None) -> Prediction:
        """An estimator that never met a missing value may refuse one, and then gets `fills`."""
        if not len(rows):
            none = (lambda: np.empty((0, len(self.levels)))) if len(self.levels) else None
            return Prediction(np.empty(0), np.empty(0), none)
        given = readable(table, rows, self.columns, self.dropped, self.form)
        try:
            found = self.estimator.predict(given)
        except (TypeError, ValueError):
            kept = [j for j in range(rows.shape[1]) if j != self.dropped]
            missing = (np.isnan(rows) & ~np.isnan(self.fills))[:, kept]
            if not missing.any():
                raise
            found = self.estimator.predict(given := _filled(given, missing, self.fills[kept]))
        means = self._finite(found, len(rows))
        quantiles = partial(self._quantiles, given, len(rows)) if len(self.levels) else None
        return Prediction(self.transform(means), means, quantiles)
