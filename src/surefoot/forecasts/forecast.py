"""The distributions of a table's rows, as the user meets them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from surefoot.arrays import Floats
from surefoot.engine.threads import map_threads, serial_blas
from surefoot.errors import InputError
from surefoot.estimator import seed_from, share, whole_number
from surefoot.forecasts.distribution import Distribution


def interval_levels(coverage: float) -> Floats:
    """The two quantile levels of a central interval."""
    coverage = share(coverage, "coverage")
    return np.round([(1 - coverage) / 2, (1 + coverage) / 2], 15)


def values_needed(coverage: float) -> int:
    """The fewest values that can support a coverage: `k` of them reach `(k - 1) / (k + 1)`."""
    return math.ceil((1 + coverage) / (1 - coverage) - 1e-9)


def _as_list_of_numbers(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.array(values, np.float64, ndmin=1)
    except (TypeError, ValueError):
        array = np.array([np.nan])
    if array.ndim != 1 or np.isnan(array).any():
        raise InputError(f"{name} must be a flat list of numbers, with none missing.")
    return array


def as_levels(quantiles: ArrayLike) -> Floats:
    levels = _as_list_of_numbers(quantiles, "quantiles")
    if np.any((levels < 0) | (levels > 1)):
        raise InputError(f"quantiles must be between 0 and 1, not {levels.tolist()}.")
    return levels


class Forecast:
    """The whole distribution of the target for each of `n` rows. A regressor's `forecast` makes it.

    A later refit of the regressor does not change it.

    >>> from surefoot import KNNRegressor
    >>> model = KNNRegressor(n_neighbors=4).fit([[0], [1], [2], [3]], [0, 0, 0, 8])
    >>> forecast = model.forecast([[1.5]])
    >>> forecast.mean(), forecast.chance_above(0), forecast.chance_below(0)
    (array([2.]), array([0.25]), array([0.]))
    """

    def __init__(
        self,
        blocks: list[tuple[slice, Distribution]],
        check_coverage: Callable[[float], None],
        n_jobs: int | None,
    ) -> None:
        self._blocks, self._check_coverage, self._n_jobs = blocks, check_coverage, n_jobs

    def __len__(self) -> int:
        return int(self._blocks[-1][0].stop)

    def __repr__(self) -> str:
        return f"<Forecast of {len(self):,} rows>"

    def _gather(self, answer: Callable[[slice, Distribution], Floats]) -> Floats:
        with serial_blas():
            found = map_threads(lambda pair: answer(*pair), self._blocks, self._n_jobs)
        return np.concatenate(found)

    def mean(self) -> Floats:
        """The mean of each row, `(n,)`."""
        return self._gather(lambda _, block: block.mean())

    def quantiles(self, levels: ArrayLike) -> Floats:
        """Quantiles `(n, q)`, in the order asked. They never cross."""
        asked = as_levels(levels)
        return self._gather(lambda _, block: block.quantiles(asked))

    def interval(self, coverage: float = 0.9, joint: bool = False) -> Floats:
        """The lower and upper ends `(n, 2)` of central intervals. Both ends belong to them.

        With several targets, `joint` makes a row's intervals hold all together that often.
        """
        levels = interval_levels(coverage)
        self._check_coverage(coverage)
        return self._between(levels)

    def _between(self, levels: Floats) -> Floats:
        return self._gather(lambda _, block: block.interval(levels))

    def _remarks(self, ends: Floats) -> dict[int, str]:
        """What there is to say of any rows, by their positions. `ends` is `(n, targets, 2)`."""
        return {}

    def _cdf(self, values: Floats) -> Floats:
        each = np.broadcast_to(values, (len(self), values.shape[-1]))
        return self._gather(lambda rows, block: block.cdf(each[rows]))

    def cdf(self, values: ArrayLike) -> Floats:
        """The chance `(n, v)` that each row's target is at most each value."""
        return self._cdf(_as_list_of_numbers(values, "values"))

    def _thresholds(self, v: ArrayLike) -> Floats:
        values = _as_list_of_numbers(v, "The thresholds")
        if np.ndim(v) and len(values) != len(self):
            raise InputError(
                f"Give one threshold, or one for each of the {len(self):,} rows. "
                f"There are {len(values):,}."
            )
        return values[:, None]

    def chance_above(self, v: ArrayLike) -> Floats:
        """The chance `(n,)` of more than `v`, which is one number or one for each row."""
        return 1 - self._cdf(self._thresholds(v))[:, 0]

    def chance_below(self, v: ArrayLike) -> Floats:
        """The chance `(n,)` of less than `v`. Exactly `v` is neither above nor below."""
        return self._cdf(np.nextafter(self._thresholds(v), -np.inf))[:, 0]

    def sample(self, n: int = 1, random_state: Any = None) -> Floats:
        """`n` draws for each row, `(rows, n)`. The rows are drawn independently."""
        n, seed = whole_number(n, "n"), seed_from(random_state)
        return self._gather(
            lambda rows, block: block.sample(n, np.random.default_rng([seed, rows.start]))
        )
