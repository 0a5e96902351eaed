"""The interface of every regressor."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from surefoot.arrays import Floats, Table
from surefoot.engine.threads import map_blocks
from surefoot.errors import InputError
from surefoot.estimator import TableEstimator
from surefoot.forecasts.distribution import Distribution
from surefoot.forecasts.forecast import Forecast, values_needed


def check_enough_rows(n_rows: int, coverage: float) -> None:
    if n_rows < values_needed(coverage):
        raise InputError(
            f"A coverage of {100 * coverage:g}% needs at least {values_needed(coverage):,} "
            f"training rows, and there are {n_rows:,}. Ask for less, or add rows."
        )


class IntervalRegressor(RegressorMixin, TableEstimator, ABC):
    """Every answer comes through `forecast`."""

    @abstractmethod
    def forecast(self, X: Table) -> Forecast:
        """Each row's whole distribution."""

    def predict(self, X: Table) -> Floats:
        """The predicted mean of each row, `(n,)`."""
        return self.forecast(X).mean()

    def predict_quantiles(self, X: Table, quantiles: ArrayLike) -> Floats:
        """Quantiles `(n, q)`, in the order asked. They never cross."""
        return self.forecast(X).quantiles(quantiles)

    def predict_interval(self, X: Table, coverage: float = 0.9) -> Floats:
        """The lower and upper ends `(n, 2)` of central intervals for a new response."""
        return self.forecast(X).interval(coverage)

    def predict_cdf(self, X: Table, values: ArrayLike) -> Floats:
        """The chance `(n, v)` that each row's response is at most each value."""
        return self.forecast(X).cdf(values)


class ClassicalRegressor(IntervalRegressor):
    """A subclass gives the distribution of one block of encoded rows; this class does the rest."""

    @abstractmethod
    def _distribution(self, rows: Floats) -> Distribution: ...

    def _check_coverage(self, coverage: float) -> None:
        """Refuse a coverage that the fit cannot support. By default it supports any."""

    def _block_rows(self) -> int:
        return 2048

    def _forecast(self, n_rows: int, distribution: Callable[[slice], Distribution]) -> Forecast:
        blocks = map_blocks(lambda at: (at, distribution(at)), n_rows, self._block_rows(), None)
        return Forecast(blocks, self._check_coverage, getattr(self, "n_jobs", None))

    def forecast(self, X: Table) -> Forecast:
        """Each row's whole distribution."""
        rows, frozen = self._encode(X), copy(self)
        return frozen._forecast(len(rows), lambda at: frozen._distribution(rows[at]))
