"""The rows that a model is asked about, encoded and tested once for all its targets."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from surefoot.arrays import Floats, Ints, Table
from surefoot.columns.cells import NUMBER
from surefoot.columns.marks import limits_in
from surefoot.estimator import row_labels
from surefoot.forecasts.forecast import Forecast
from surefoot.lazy import lazy
from surefoot.roles.column_roles import ColumnRoles
from surefoot.sparsity.estimator import SparsityTest, Tested


def prefixes(names: list[str]) -> list[str]:
    """What starts the names of each target's result columns."""
    return [f"{name}_" for name in names] if len(names) > 1 else [""]


@dataclass(frozen=True)
class NewRows:
    """A table as it came, and encoded. `tested` gives the test of the rows from i up to j."""

    X: Table
    rows: Floats
    test: SparsityTest
    tested: Callable[[int, int], Tested]
    is_tested: bool = False

    @classmethod
    def of(cls, X: Table, test: SparsityTest, roles: ColumnRoles) -> "NewRows":
        rows = test.columns_.encode(X, "SurefootRegressor")
        roles.check(test.columns_, rows)
        return cls.encoded(X, test.in_one_precision(rows), test)

    @classmethod
    def encoded(cls, X: Table, rows: Floats, test: SparsityTest) -> "NewRows":
        """A block of rows is tested only when an answer needs it."""
        test = copy(test)
        tested = cache(lambda i, j: test.test_encoded(rows[i:j], None))
        return cls(X, rows, test, tested)

    def __len__(self) -> int:
        return len(self.rows)

    @lazy
    def table(self) -> pd.DataFrame:
        """The model's columns of `X`, in its order."""
        table = self.test.columns_.select(self.X)
        return table if isinstance(table, pd.DataFrame) else pd.DataFrame(table, copy=False)

    @lazy
    def limited(self) -> dict[int, Ints]:
        """The marks of each number column that has cells such as <20."""
        if isinstance(self.X, np.ndarray) or sparse.issparse(self.X):
            return {}
        kinds = zip(self.test.columns_.kinds, self.table.dtypes.tolist(), strict=True)
        spelt = [j for j, (kind, held) in enumerate(kinds) if kind == NUMBER and held.kind == "O"]
        return {j: found[1] for j in spelt if (found := limits_in(self.table.iloc[:, j]))}

    def tested_at_once(self, n_jobs: int | None) -> "NewRows":
        return self if self.is_tested else self.knowing(self.test.test_encoded(self.rows, n_jobs))

    def knowing(self, found: Tested) -> "NewRows":
        return replace(self, tested=lambda i, j: Tested(*(v[i:j] for v in found)), is_tested=True)

    def assessment(
        self,
        forecast: Forecast,
        names: list[str],
        coverage: float,
        joint: bool,
        worded: bool = True,
    ) -> pd.DataFrame:
        """The table of `SurefootRegressor.assess`. Unless `worded`, its reasons are empty."""
        shape, found = (len(self), len(names)), dict[str, Any]()
        ends, means = forecast.interval(coverage, joint).reshape(*shape, 2), forecast.mean()
        for k, prefix in enumerate(prefixes(names)):
            found[f"{prefix}prediction"] = np.reshape(means, shape)[:, k].copy()
            found[f"{prefix}lower"], found[f"{prefix}upper"] = ends[:, k].T
        tested = self.tested(0, len(self))
        found["p_value"], found["flagged"] = (
            tested.p_values.copy(),
            tested.p_values < self.test.alpha,
        )
        found["reason"] = ""
        if worded:
            found["reason"] = self.test.sentences(
                self.X, self.rows, tested, forecast._remarks(ends)
            )
        return pd.DataFrame(found, row_labels(self.X, len(self)), copy=False)
