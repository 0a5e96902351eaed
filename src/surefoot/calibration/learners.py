"""What is refitted for each fold: the default blend, or the user's own estimator.

A learner's `left_out` gives columns of predictions for a fold's held rows, on the scale of its
`transform`. Combined by `weights`, they give the centre of each row's interval.
"""

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.calibration.blend import Blend, part_weights, with_carry
from surefoot.calibration.folds import Fold
from surefoot.calibration.response import without_wild_values
from surefoot.calibration.trend import Design
from surefoot.calibration.wrapped import WrappedLearner
from surefoot.relevance import relevance

# With fewer rows than this, or than so many for each column, tuning on the held rows would flatter
# the errors, so each fold is tuned anew.
RETUNED_BELOW, ROWS_PER_COLUMN = 400, 10
MOST_TREND_ROWS = 20_000


class BlendLearner:
    """`rows` are in `Coordinates`. Tuning uses the rows in `studied`."""

    def __init__(
        self, rows: Floats, n_categories: Ints, shares: Floats, y: Floats, studied: Ints, seed: int
    ) -> None:
        self.rows, self.n_categories, self.shares, self.seed = rows, n_categories, shares, seed
        self.studied, self.design = studied, Design(rows[studied], n_categories, shares)
        y = without_wild_values(y)
        self.transform = self.design.best_transform(y[studied])
        self.z = self.transform.learnt(y)
        self.ridges = self.design.tune(self.z[studied])
        self.weights: Floats | None = None
        self.threaded = True

    def fit(
        self, train: Ints, number: int, final: bool = False, n_jobs: int | None = None
    ) -> Blend:
        rows, z = self.rows[train], self.z[train]
        small = len(self.rows) < max(RETUNED_BELOW, ROWS_PER_COLUMN * rows.shape[1])
        shares = relevance(rows, self.n_categories, z, None) if small else self.shares
        if not small and np.isin(train, self.studied).all():
            places = np.searchsorted(self.studied, train)
            trend = self.design.fit(self.ridges, self.z[self.studied], places)
            fitted = (self.design.features @ trend.coefficients)[places]
        else:
            some = np.sort(np.random.default_rng(0).permutation(len(train))[:MOST_TREND_ROWS])
            design = Design(rows[some], self.n_categories, shares)
            trend = design.fit(design.tune(z[some]), z[some], np.arange(len(some)))
            fitted = trend(rows)
        return Blend.grow(
            trend, fitted, rows, self.n_categories, shares, z, self.weights, final=final,
            seed=64 * self.seed + number, n_jobs=n_jobs,
        )  # fmt: skip

    def left_out(self, fold: Fold, number: int, n_jobs: int | None = None) -> Floats:
        return self.fit(fold.train, number, n_jobs=n_jobs).parts(self.rows[fold.held])

    def finish(self, n_jobs: int | None) -> Blend:
        return self.fit(np.arange(len(self.rows)), 63, final=True, n_jobs=n_jobs)

    def weigh(self, parts: Floats, held: Ints) -> Floats:
        return part_weights(parts, self.z[held], self.weights)

    def weigh_carry(self, weights: Floats, parts: Floats, held: Ints) -> Floats:
        return with_carry(weights, parts, self.z[held])


Learner = BlendLearner | WrappedLearner
