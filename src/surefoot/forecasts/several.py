"""The distributions of several targets for the same rows."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from surefoot.arrays import Floats
from surefoot.errors import InputError
from surefoot.estimator import seed_from
from surefoot.forecasts.forecast import Forecast, interval_levels


class Forecasts(Forecast):
    """Every result has a second axis, for the targets. `forecast[name]` is one target's own.

    `joint_coverage` gives the coverage that each needs for all to hold together.
    """

    def __init__(
        self, each: Mapping[str, Forecast], joint_coverage: Callable[[float], float]
    ) -> None:
        self._each, self._joint_coverage = each, joint_coverage

    def __len__(self) -> int:
        return len(next(iter(self._each.values())))

    def __getitem__(self, name: str) -> Forecast:
        if name not in self._each:
            raise InputError(f"{name!r} is not among the targets {[*self._each]}.")
        return self._each[name]

    def _stack(self, answer: Callable[[Forecast], Floats]) -> Floats:
        return np.stack([answer(forecast) for forecast in self._each.values()], axis=1)

    def mean(self) -> Floats:
        return self._stack(Forecast.mean)

    def quantiles(self, levels: ArrayLike) -> Floats:
        return self._stack(lambda forecast: forecast.quantiles(levels))

    def interval(self, coverage: float = 0.9, joint: bool = False) -> Floats:
        levels = interval_levels(coverage)
        for forecast in self._each.values():
            forecast._check_coverage(coverage)
        if joint:
            levels = interval_levels(self._joint_coverage(coverage))
        return self._stack(lambda forecast: forecast._between(levels))

    def _remarks(self, ends: Floats) -> dict[int, str]:
        found: dict[int, list[str]] = {}
        for k, (name, forecast) in enumerate(self._each.items()):
            for i, text in forecast._remarks(ends[:, [k]]).items():
                found.setdefault(i, []).append(f"{name}: {text}")
        return {i: "; ".join(texts) for i, texts in found.items()}

    def _cdf(self, values: Floats) -> Floats:
        return self._stack(lambda forecast: forecast._cdf(values))

    def _chances(self, chance: Callable[[Forecast, Any], Floats], v: Any) -> Floats:
        """A threshold is one number, one for each row, or a table with a column for each target."""
        if np.ndim(v) < 2:
            return self._stack(lambda forecast: chance(forecast, v))
        if np.shape(v)[1] != len(self._each):
            raise InputError(f"Give thresholds for {len(self._each)} targets, not {np.shape(v)}.")
        pairs = zip(self._each.values(), np.transpose(np.asarray(v)), strict=True)
        return np.column_stack([chance(f, own if len(own) > 1 else own[0]) for f, own in pairs])

    def chance_above(self, v: ArrayLike) -> Floats:
        return self._chances(Forecast.chance_above, v)

    def chance_below(self, v: ArrayLike) -> Floats:
        return self._chances(Forecast.chance_below, v)

    def sample(self, n: int = 1, random_state: Any = None) -> Floats:
        state = np.random.RandomState(seed_from(random_state))
        return self._stack(lambda forecast: forecast.sample(n, state))
