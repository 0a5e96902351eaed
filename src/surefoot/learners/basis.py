"""Smooth functions of the predictors, in groups that are each shrunk by their own amount.

Rows arrive in `Coordinates` and within the training range. A missing value counts as the column's
mean.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.linalg import null_space

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.mixed import MISSING_CODE
from surefoot.columns.space import Space
from surefoot.engine.correlations import ROUGH, correlations, square_factors
from surefoot.stored import stored

LINE, CURVE, SURFACE = 0, 1, 2  # the tiers: each adds to those before it
MOST_LINEAR, MOST_SPLINES, MOST_IN_KERNEL = 300, 12, 24
N_KNOTS, CENTRES_PER_COLUMN, MOST_CENTRES = 12, 48, 256


def _whitening(penalty: Floats) -> Floats:
    """Columns `W` with `W' penalty W = I`, which turn a penalty into a plain ridge."""
    variances, axes = np.linalg.eigh(penalty)
    kept = variances > 1e-7 * variances.max()
    return np.asarray(axes[:, kept] / np.sqrt(variances[kept]))


@stored("spline")
@dataclass
class Spline:
    """The bends of a natural cubic spline, scaled so that a ridge penalises their curvature."""

    column: int
    knots: Floats
    mixing: Floats

    @classmethod
    def learn(cls, column: int, values: Floats, n_rows: int) -> "Spline":
        n_knots = min(N_KNOTS, len(values), max(n_rows // 10, 3))
        knots = np.quantile(values, np.linspace(0, 1, n_knots))
        natural = null_space(np.vstack([np.ones(n_knots), knots]))
        bending = natural.T @ np.abs(knots[:, None] - knots) ** 3 @ natural
        return cls(column, knots, natural @ _whitening(bending))

    def features(self, filled: Floats) -> Floats:
        offsets = np.abs(filled[:, self.column] - self.knots[:, None])
        return np.asarray(self.mixing.T @ (offsets * offsets * offsets)).T


@stored("kernel basis")
@dataclass
class Kernel:
    """A Matern 3/2 process, seen through some training rows (Williams & Seeger 2001).

    Its length scale along a column is one over the root of that column's relevance.
    """

    columns: Ints
    space: Space
    stretch: Floats
    centres: Floats
    whitening: Floats

    @classmethod
    def learn(
        cls, rows: Floats, n_categories: Ints, relevance: Floats, ranked: Ints, located: Bools
    ) -> "Kernel":
        columns = ranked[:MOST_IN_KERNEL]
        space = Space.learn(rows[:, columns], n_categories[columns], scale=True).keeping(
            located[columns]
        )
        stretch = np.sqrt(relevance[columns] / relevance[columns].sum())[space.sources]
        kernel = cls(columns, space, stretch, np.empty(0), np.empty(0))
        n_centres = min(CENTRES_PER_COLUMN * len(columns) or 1, MOST_CENTRES, len(rows) // 2 + 1)
        chosen = np.random.default_rng(0).permutation(len(rows))[:n_centres]
        kernel.centres = kernel._points(rows[chosen])
        kernel.whitening = _whitening(kernel._likeness(kernel.centres))
        return kernel

    def _points(self, rows: Floats) -> Floats:
        return self.space.points(rows[:, self.columns]) * self.stretch

    def _likeness(self, points: Floats) -> Floats:
        return correlations(ROUGH, np.matmul(*square_factors(points, self.centres)))

    def likeness(self, rows: Floats) -> Floats:
        """To each of the centres. Times `whitening`, these are the features."""
        return self._likeness(self._points(rows))


@stored("basis")
@dataclass
class Basis:
    numbers: list[int]  # the most relevant first
    indicators: Ints  # (column, code)
    splines: list[Spline]
    kernel: Kernel
    n_multiplied: int = 4  # the first numbers, whose products are features
    largest_factor: float = 4.0

    @classmethod
    def learn(
        cls, rows: Floats, n_categories: Ints, relevance: Floats, shown: Bools, located: Bools
    ) -> "Basis":
        """Of the columns that are `shown`. Those that are `located` share one scale."""
        numbers, indicators, splines = list[int](), list[tuple[int, int]](), list[Spline]()
        ranked = np.argsort(-relevance, kind="stable")
        for j in ranked[shown[ranked]].tolist():
            if len(numbers) + len(indicators) >= MOST_LINEAR:
                break
            missing = np.isnan(rows[:, j])
            values = np.unique(rows[~missing, j])
            if n_categories[j]:
                indicators += [(j, int(code)) for code in values]
            elif len(values) > 1:
                numbers.append(j)
                if len(values) > 2 and len(splines) < MOST_SPLINES:
                    splines.append(Spline.learn(j, values, len(rows)))
            if missing.any() and len(values):
                indicators.append((j, MISSING_CODE))
        kernel = Kernel.learn(rows, n_categories, relevance, ranked[shown[ranked]], located)
        return cls(numbers, np.array(indicators, np.int64).reshape(-1, 2), splines, kernel)

    def _before_kernel(self, rows: Floats) -> list[tuple[int, Floats]]:
        filled = np.where(np.isnan(rows), 0, rows)
        blocks = [(LINE, np.ones((len(rows), 1))), *((LINE, filled[:, [j]]) for j in self.numbers)]
        for j in np.unique(self.indicators[:, 0]):
            codes = self.indicators[self.indicators[:, 0] == j, 1]
            blocks.append(
                (LINE, np.where(np.isnan(rows[:, [j]]), MISSING_CODE, rows[:, [j]]) == codes)
            )
        blocks += [(CURVE, spline.features(filled)) for spline in self.splines]
        most = self.largest_factor
        bounded = [np.clip(filled[:, [j]], -most, most) for j in self.numbers[: self.n_multiplied]]
        blocks += [(SURFACE, a * b) for a, b in combinations(bounded, 2)]
        return blocks

    def blocks(self, rows: Floats) -> list[tuple[int, Floats]]:
        """Each group's tier and features, in order of tier. The first is the intercept."""
        kernel = self.kernel.likeness(rows) @ self.kernel.whitening
        return [*self._before_kernel(rows), (SURFACE, kernel)]

    def values(self, rows: Floats, coefficients: Floats) -> Floats:
        """The features times `coefficients`, without the cost of whitening each row."""
        plain = np.vstack([features.T for _, features in self._before_kernel(rows)])
        duals = self.kernel.whitening @ coefficients[len(plain) :]
        return np.asarray(plain.T @ coefficients[: len(plain)] + self.kernel.likeness(rows) @ duals)
