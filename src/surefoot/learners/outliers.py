"""Targets that lie far from any fit, for no reason that the predictors give.

Squared error would bend the whole fit towards them, so the parts learn from a copy in which they
are drawn in. They may be real, so the calibration sees them as they are.
"""

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.coordinates import Coordinates, fences
from surefoot.columns.transform import Transform
from surefoot.engine.ensembles import Recipe, grow_ensemble
from surefoot.engine.ranks import rank_columns
from surefoot.learners.trend import Trend, TrendLearner
from surefoot.primitives.basis import CURVE, SURFACE

FAR = 4.0  # times the size that nine errors in ten stay within: 6.6 normal standard deviations


def _robust_trend(z: Floats, smooth: TrendLearner) -> tuple[Trend, float]:
    """Huber's estimate of the surface, and the size that nine errors in ten stay within.

    Rows on the commonest value do not count in that size, or every claim would be an outlier in a
    table that mostly has none.
    """
    values, counts = np.unique(z, return_counts=True)
    counted = z != values[counts.argmax()]
    drawn_in = np.clip(z, *fences(z, 1))
    size = np.inf
    for _ in range(8):
        ridge = smooth.ridge(drawn_in, SURFACE, smooth.ridge(drawn_in, CURVE))
        coefficients = smooth.solve([ridge] * 3, smooth.gram, np.arange(len(z)), drawn_in)
        fits = smooth.features @ coefficients[:, SURFACE]
        errors = z - fits
        before, size = size, float(np.quantile(np.abs(errors[counted]), 0.9)) + 1e-6
        if size > 0.8 * before or np.abs(errors).max() < FAR * size:
            break
        drawn_in = fits + np.clip(errors, -FAR / 2 * size, FAR / 2 * size)
    return smooth.trend(coefficients), size


def _sizes_nearby(rows: Floats, n_categories: Ints, sizes: Floats) -> Floats:
    """What trees that did not see a row expect of its size."""
    found = np.empty(len(rows))
    parts = np.random.default_rng(0).permutation(len(rows)) % 4
    recipe = Recipe(8, 0, len(rows), rows.shape[1], 2, 24, 64)
    for part in range(4):
        held = parts == part
        ranks = rank_columns(rows[~held], n_categories)
        weights = np.ones(np.count_nonzero(~held))
        trees = grow_ensemble(rows[~held], ranks, sizes[~held], weights, recipe, part)
        found[held] = trees.total(rows[held])
    return found


def without_outliers(
    y: Floats, rows: Floats, coordinates: Coordinates, sample: Ints, smooth: TrendLearner
) -> Floats:
    """`smooth` has the `sample` of the `rows`.

    An outlier is far from the fit on every scale of the target, so that a long tail stays. And the
    rows like it are not, so that a spike, a large customer or a recent jump stays too.
    """
    if len(sample) < 20 or not np.ptp(y[sample]):
        return y
    identity, *others = Transform.candidates(y)
    z = identity(y)
    trend, size = _robust_trend(z[sample], smooth)
    if np.abs(z[sample] - trend(rows[sample])[:, SURFACE]).max() < FAR * size:
        return y
    fits = trend(rows)[:, SURFACE]
    sizes = np.minimum(np.abs(z - fits) / (FAR * size), 1).round(6)
    far: Bools = sizes == 1
    for transform in others:
        if far.any():
            own, own_size = _robust_trend(transform(y[sample]), smooth)
            far[far] = np.abs(transform(y[far]) - own(rows[far])[:, SURFACE]) > FAR * own_size
    if not far.any():
        return y
    judged = np.union1d(sample, np.flatnonzero(far))
    far[judged] &= _sizes_nearby(rows[judged], coordinates.n_categories, sizes[judged]) < 0.5
    squares = (z - fits) ** 2
    if squares[far].sum() < 0.6 * squares.sum():
        return y
    drawn_in = identity.undo(fits + np.sign(z - fits) * size)
    return np.where(far, np.clip(drawn_in, y[~far].min(), y[~far].max()), y)
