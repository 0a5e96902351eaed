"""What a study is made of: predictor distributions, holes, noise and functions of a point."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import stats

from surefoot.arrays import Floats
from surefoot.columns.formula import Tree, evaluate, terms_of
from surefoot.errors import InputError
from surefoot.estimator import one_of, whole_number

Function = float | str | Callable[[Floats], Floats]


def predictor_names(dimensions: int) -> list[str]:
    return [f"x{j + 1}" for j in range(dimensions)]


@lru_cache(64)
def _parsed(text: str) -> Tree:
    terms = terms_of(f"I({text})", [])
    if len(terms) != 2 or len(terms[1]) != 1:
        raise InputError(f"The brackets of {text!r} do not match.")
    return terms[1][0]


def values_of(function: Function, X: Floats) -> Floats:
    """A number, arithmetic in `x1`, `x2`, ..., or a callable on `(n, d)`, at each row of `X`."""
    columns = dict(zip(predictor_names(X.shape[1]), X.T, strict=True))

    def column(name: str) -> Any:
        if name not in columns and name != "pi":
            raise InputError(
                f"{function!r} names {name!r}, but there is only x1 to x{len(columns)}."
            )
        return columns.get(name, np.pi)

    with np.errstate(all="ignore"):
        if isinstance(function, str):
            found = evaluate(_parsed(function), column)
        else:
            found = function(X) if callable(function) else function
    if np.shape(found) not in ((), (len(X),)) or not np.isfinite(found).all():
        raise InputError(f"{function!r} does not give one finite number for each row.")
    return np.zeros(len(X)) + np.asarray(found)


@dataclass(frozen=True)
class Uniform:
    """Independent predictors on (0, 1)."""

    dimensions: int = 2

    def __call__(self, rng: np.random.Generator, n: int) -> Floats:
        return rng.random((n, whole_number(self.dimensions, "dimensions")))


@dataclass(frozen=True)
class Normal:
    """Independent normal predictors."""

    dimensions: int = 2
    mean: float = 0.0
    sd: float = 1.0

    def __call__(self, rng: np.random.Generator, n: int) -> Floats:
        return rng.normal(self.mean, self.sd, (n, whole_number(self.dimensions, "dimensions")))


@dataclass(frozen=True)
class Beta:
    """Independent Beta(a, b) predictors."""

    a: float
    b: float
    dimensions: int = 2

    def __call__(self, rng: np.random.Generator, n: int) -> Floats:
        return rng.beta(self.a, self.b, (n, whole_number(self.dimensions, "dimensions")))


@dataclass(frozen=True)
class Clusters:
    """Equally many normal rows round each centre, redrawn when outside the unit cube."""

    centres: Sequence[Sequence[float]]
    sd: float

    def __call__(self, rng: np.random.Generator, n: int) -> Floats:
        centres = np.array(self.centres, np.float64, ndmin=2)
        if centres.min() < 0 or centres.max() > 1 or not 0 < self.sd <= 1:
            raise InputError(
                "Clusters need centres in the unit cube, and sd above 0 and at most 1."
            )
        X = np.full((n, centres.shape[1]), np.inf)
        means = centres[np.arange(n) % len(centres)]
        while (outside := (X < 0) | (X > 1)).any():
            X[outside] = rng.normal(means[outside], self.sd)
        return X


@dataclass(frozen=True)
class Ball:
    """A hole in the first `len(centre)` predictors."""

    centre: Sequence[float]
    radius: float

    def depth(self, X: Floats) -> Floats:
        """How far inside the rim each row is; negative outside."""
        offsets = X[:, : len(self.centre)] - np.asarray(self.centre)
        return np.asarray(self.radius - np.linalg.norm(offsets, axis=1))

    @property
    def dimensions(self) -> int:
        return len(self.centre)


@dataclass(frozen=True)
class Box:
    """A hole between two corners, in the first `len(low)` predictors."""

    low: Sequence[float]
    high: Sequence[float]

    def __post_init__(self) -> None:
        if len(self.low) != len(self.high) or np.any(np.less_equal(self.high, self.low)):
            raise InputError("A box needs a high corner above its low corner in every dimension.")

    def depth(self, X: Floats) -> Floats:
        """How far inside the nearest face each row is; negative outside."""
        cells = X[:, : len(self.low)]
        inside = np.minimum(cells - np.asarray(self.low), np.asarray(self.high) - cells)
        away = np.linalg.norm(np.minimum(inside, 0), axis=1)
        return np.where(away > 0, -away, inside.min(axis=1))

    @property
    def dimensions(self) -> int:
        return len(self.low)


_LAWS = {"normal": stats.norm, "t": stats.t, "laplace": stats.laplace, "exponential": stats.expon}


@dataclass(frozen=True)
class Noise:
    """`scale` times a standard variable with mean 0. The scale can vary with the predictors.

    `distribution` is "normal", "t" (with `df`), "laplace" or "exponential" (less its mean).
    """

    scale: Function = 1.0
    distribution: str = "normal"
    df: float = 3.0

    def __post_init__(self) -> None:
        one_of(self.distribution, "distribution", _LAWS)
        if not self.df > 0:
            raise InputError(f"df must be above 0, not {self.df!r}.")

    @property
    def _arguments(self) -> tuple[float, ...]:
        return {"t": (self.df,), "exponential": (-1.0,)}.get(self.distribution, ())

    def scales(self, X: Floats) -> Floats:
        scales = values_of(self.scale, X)
        if not np.all(scales > 0):
            raise InputError(f"The noise's scale, {self.scale!r}, must be above 0 everywhere.")
        return scales

    def draw(self, rng: np.random.Generator, X: Floats) -> Floats:
        standard = _LAWS[self.distribution].rvs(*self._arguments, size=len(X), random_state=rng)
        return np.asarray(self.scales(X) * standard)

    def chance_between(self, ends: Floats, X: Floats) -> Floats:
        """The exact chance that each row's noise lies between its two `ends`."""
        cdf = _LAWS[self.distribution].cdf(ends / self.scales(X)[:, None], *self._arguments)
        return np.asarray(np.maximum(cdf[:, 1] - cdf[:, 0], 0))
