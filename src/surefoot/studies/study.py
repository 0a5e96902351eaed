"""A study, and the data of one replicate."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.errors import InputError
from surefoot.estimator import share, whole_number
from surefoot.studies.parts import Ball, Box, Function, Noise, Uniform, values_of

LEFT_OUT_ROWS = 200


class Sample(NamedTuple):
    """The rows of `X` are the training rows, then the left-out ones, then the test points."""

    X: Floats
    means: Floats
    y: Floats
    train: slice
    left_out: slice
    points: slice

    @property
    def judged(self) -> Ints:
        """The rows to predict: an even spread of the training rows, and all the others."""
        n = self.train.stop
        spread = np.linspace(0, n - 1, min(n, LEFT_OUT_ROWS)).astype(np.int64)
        return np.append(spread, np.arange(n, len(self.y)))


@dataclass
class Study:
    """Each replicate draws `n_rows` rows, strips those in a hole, and tries each method.

    Parameters
    ----------
    name : str
    response : number, text or callable
        The true mean: arithmetic such as "sin(10*x1) + x2^2", or a function of an `(n, d)` array.
    points : list of lists
        Where to test. Predictors that a point leaves out are drawn afresh in each replicate.
    methods : dict
        By name: regressors with `predict_interval`, and tests with `p_values`. Each is cloned.
    predictors : callable
        `Uniform`, `Normal`, `Beta`, `Clusters`, or any function of a generator and a count.
    noise : Noise
    holes : list of Ball or Box
    n_rows, coverage, alpha
    most_replicates : dict
        A cap on the replicates of slow methods, by name.
    """

    name: str
    response: Function
    points: Sequence[Sequence[float]]
    methods: Mapping[str, Any]
    predictors: Callable[[np.random.Generator, int], Floats] = field(default_factory=Uniform)
    noise: Noise = field(default_factory=Noise)
    holes: Sequence[Ball | Box] = ()
    n_rows: int = 1000
    coverage: float = 0.8
    alpha: float = 0.05
    most_replicates: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        share(self.coverage, "coverage")
        share(self.alpha, "alpha")
        whole_number(self.n_rows, "n_rows", least=2)
        if not self.methods:
            raise InputError(f"Study {self.name!r} has no methods.")
        for name, method in self.methods.items():
            if not hasattr(method, "predict_interval") and not hasattr(method, "p_values"):
                raise InputError(f"Method {name!r} has neither predict_interval nor p_values.")
            whole_number(self.most_replicates.get(name, 1), "most_replicates")
        d, widths = self.predictors(np.random.default_rng(0), 2).shape[1], {*map(len, self.points)}
        if len(widths) != 1 or not 0 < min(widths) <= d or not np.isfinite(self.points).all():
            raise InputError(f"points must be lists of the same length, each of 1 to {d} numbers.")
        if any(hole.dimensions > min(widths) for hole in self.holes):
            raise InputError("A hole has more dimensions than the test points.")
        self.draw(0, 0)  # any mistake in the parts shows now, and not in every replicate

    def depth(self, X: Floats) -> Floats:
        """How far inside a hole each row is: negative outside, and NaN if there is no hole."""
        depths = [hole.depth(X) for hole in self.holes]
        return np.max(depths, axis=0) if depths else np.full(len(X), np.nan)

    def draw(self, seed: int, replicate: int) -> Sample:
        """The same for every method, and independent of all other replicates and studies."""
        rng = np.random.default_rng([seed, replicate, *self.name.encode()])
        drawn = [self.predictors(rng, n) for n in (self.n_rows, LEFT_OUT_ROWS)]
        train, left_out = (X[~(self.depth(X) > 0)] for X in drawn)
        if len(train) == 0 or len(left_out) == 0:
            raise InputError(f"The holes of study {self.name!r} leave no rows.")
        points = np.array(self.predictors(rng, len(self.points)), np.float64)
        points[:, : len(self.points[0])] = self.points
        X, n, m = np.vstack([train, left_out, points]), len(train), len(train) + len(left_out)
        means = values_of(self.response, X)
        return Sample(
            X, means, means + self.noise.draw(rng, X), slice(n), slice(n, m), slice(m, None)
        )
