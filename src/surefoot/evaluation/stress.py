"""Carve regions out of a table, and see whether a model's intervals hold inside them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import _safe_indexing

from surefoot.arrays import Floats, Ints, Table
from surefoot.columns.calendar import Calendar
from surefoot.columns.cells import collected
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.encoding import Columns
from surefoot.columns.response import as_groups, as_response
from surefoot.columns.training import blanked
from surefoot.errors import InputError
from surefoot.estimator import seed_from, share, whole_number
from surefoot.evaluation.scorers import innermost_with
from surefoot.folds.copies import with_copies_joined
from surefoot.folds.fold import Fold
from surefoot.folds.regions import stress_holes
from surefoot.foreign import fitted_copy
from surefoot.model import SurefootRegressor
from surefoot.relevance import relevance
from surefoot.scores import covered, interval_scores
from surefoot.sparsity.estimator import SparsityTest
from surefoot.sparsity.reference import Reference
from surefoot.sparsity.single import leading_columns

FEWEST_ROWS = 50
P_VALUE_BANDS = {"below 0.01": 0.01, "0.01 to 0.05": 0.05, "0.05 to 0.2": 0.2, "0.2 or more": 2}


@dataclass
class StressTest:
    """`rows` has each removed row's position, kind of hole, p-value, flag and result."""

    coverage: float
    rows: pd.DataFrame

    def _summary(self, by: pd.Series) -> pd.DataFrame:
        return self.rows.groupby(by, observed=True).agg(
            rows=("covered", "size"),
            coverage=("covered", "mean"),
            width=("width", "mean"),
            interval_score=("interval_score", "mean"),
            flagged=("flagged", "mean"),
        )

    @property
    def by_kind(self) -> pd.DataFrame:
        return self._summary(self.rows["kind"])

    @property
    def by_p_value(self) -> pd.DataFrame:
        edges, names = [0, *P_VALUE_BANDS.values()], list(P_VALUE_BANDS)
        return self._summary(pd.cut(self.rows["p_value"], edges, right=False, labels=names))

    def __repr__(self) -> str:
        tables = (table.round(3).to_string() for table in (self.by_kind, self.by_p_value))
        return "\n\n".join([f"{100 * self.coverage:g}% intervals on removed rows", *tables])


def _try(
    model: Any, X: Table, y: Floats, groups: Ints | None, fold: Fold, coverage: float
) -> pd.DataFrame:
    kind, train, held = fold
    old, new = _safe_indexing(X, train), _safe_indexing(X, held)
    groups = None if groups is None else groups[train]
    fitted = fitted_copy(model, old, y[train], groups)
    inner, given = innermost_with("predict_interval", fitted, new)
    intervals = np.asarray(inner.predict_interval(given, coverage=coverage))
    own_test = isinstance(fitted, SurefootRegressor)
    flags = (fitted if own_test else SparsityTest().fit(old, y[train], groups)).explain(new)
    return flags[["p_value", "flagged"]].assign(
        row=held,
        covered=covered(y[held], intervals),
        width=intervals[:, 1] - intervals[:, 0],
        interval_score=interval_scores(y[held], intervals, coverage),
        kind=kind,
    )


def stress_test(
    model: Any,
    X: Table,
    y: ArrayLike,
    *,
    coverage: float = 0.9,
    groups: ArrayLike | None = None,
    n_repeats: int = 2,
    random_state: Any = 0,
) -> StressTest:
    """Remove regions of the table in turn, refit a copy of `model`, and predict what was removed.

    The regions lie in the three continuous predictors that matter most: a random tenth of the
    rows, the tenth nearest to a random row (a ball), a fifth from the middle of one predictor (a
    band), and the top or bottom tenth of one (a tail). Each is carved `n_repeats` times. No
    one of the `groups`, and no set of copies, has rows on both sides.

    >>> x = np.random.default_rng(0).uniform(size=(400, 1))
    >>> from surefoot import KNNRegressor
    >>> result = stress_test(KNNRegressor(), x, 10 * x[:, 0] + np.sin(999 * x[:, 0]) / 10)
    >>> bool(result.by_kind.loc["tail", "coverage"] < 0.3)
    True
    """
    coverage, (columns, rows) = share(coverage, "coverage"), Columns.learn(X := collected(X))
    n, n_categories = len(rows), columns.n_categories
    response = as_response(y, n)
    codes = with_copies_joined(rows, response, as_groups(groups, n))
    if n < FEWEST_ROWS:
        raise InputError(f"A stress test needs at least {FEWEST_ROWS} rows, and there are {n}.")
    rows = blanked(rows, [*columns.texts])
    reference = Reference(rows, n_categories, codes, np.arange(n), [], None, n)
    leading = leading_columns(reference, relevance(rows, n_categories, response, None))
    points = np.nan_to_num(
        Coordinates.learn(rows, n_categories, Calendar([], []))(rows)[:, leading]
    )
    rng = np.random.default_rng(seed_from(random_state))
    results = [
        _try(model, X, response, None if groups is None else codes, fold, coverage)
        for repeat in range(whole_number(n_repeats, "n_repeats"))
        for fold in stress_holes(points, codes, repeat, rng)
    ]
    table = pd.concat(results, ignore_index=True)
    table["kind"] = pd.Categorical(table["kind"], ["random", "ball", "band", "tail"])
    return StressTest(coverage, table)
