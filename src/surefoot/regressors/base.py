"""The interface of every regressor."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from surefoot.arrays import Floats, Table
from surefoot.engine.threads import map_blocks
from surefoot.errors import InputError
from surefoot.estimator import TableEstimator, share


def interval_levels(coverage: float) -> Floats:
    """The two quantile levels of a central interval."""
    coverage = share(coverage, "coverage")
    return np.round([(1 - coverage) / 2, (1 + coverage) / 2], 15)


def values_needed(coverage: float) -> int:
    """The fewest values that can support a coverage: `k` of them reach `(k - 1) / (k + 1)`."""
    return math.ceil((1 + coverage) / (1 - coverage) - 1e-9)


def check_enough_rows(n_rows: int, coverage: float) -> None:
    if n_rows < values_needed(coverage):
        raise InputError(
            f"A coverage of {100 * coverage:g}% needs at least {values_needed(coverage):,} "
            f"training rows, and there are {n_rows:,}. Ask for less, or add rows."
        )


def as_list_of_numbers(values: ArrayLike, name: str) -> Floats:
    array = np.array(values, np.float64, ndmin=1)
    if array.ndim != 1 or np.isnan(array).any():
        raise InputError(f"{name} must be a flat list of numbers.")
    return array


def as_levels(quantiles: ArrayLike) -> Floats:
    levels = as_list_of_numbers(quantiles, "quantiles")
    if np.any((levels < 0) | (levels > 1)):
        raise InputError(f"quantiles must be between 0 and 1, not {levels.tolist()}.")
    return levels


class IntervalRegressor(RegressorMixin, TableEstimator, ABC):
    """A subclass answers for one block of encoded rows; this class does the rest."""

    @abstractmethod
    def _means(self, rows: Floats) -> Floats: ...

    @abstractmethod
    def _quantiles(self, rows: Floats, levels: Floats) -> Floats: ...

    @abstractmethod
    def _cdf(self, rows: Floats, values: Floats) -> Floats: ...

    def _check_coverage(self, coverage: float) -> None:
        """Refuse a coverage that the fit cannot support. By default it supports any."""

    def _block_rows(self) -> int:
        return 2048

    def _in_blocks(self, answer: Callable[[Floats], Floats], rows: Floats) -> Floats:
        n_jobs = getattr(self, "n_jobs", None)
        return np.concatenate(
            map_blocks(lambda block: answer(rows[block]), len(rows), self._block_rows(), n_jobs)
        )

    def predict(self, X: Table) -> Floats:
        """The predicted mean of each row, `(n,)`."""
        return self._in_blocks(self._means, self._encode(X))

    def predict_quantiles(self, X: Table, quantiles: ArrayLike) -> Floats:
        """Quantiles `(n, q)`, in the order asked. They never cross."""
        rows, levels = self._encode(X), as_levels(quantiles)
        return self._in_blocks(lambda block: self._quantiles(block, levels), rows)

    def predict_interval(self, X: Table, coverage: float = 0.9) -> Floats:
        """The lower and upper ends `(n, 2)` of central intervals for a new response."""
        rows, levels = self._encode(X), interval_levels(coverage)
        self._check_coverage(coverage)
        return self._in_blocks(lambda block: self._quantiles(block, levels), rows)

    def predict_cdf(self, X: Table, values: ArrayLike) -> Floats:
        """The chance `(n, v)` that each row's response is at most each value."""
        rows, at = self._encode(X), as_list_of_numbers(values, "values")
        return self._in_blocks(lambda block: self._cdf(block, at), rows)
