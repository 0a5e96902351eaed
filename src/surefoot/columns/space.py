"""Encoded rows as points, between which Euclidean distance makes sense."""

from dataclasses import dataclass, replace

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.stored import stored

# Scaled coordinates are rounded to this step. Another unit then gives the very same points, and
# so the same choice among rows at equal distances.
STEP = 2.0**-30


def snap(points: Floats) -> Floats:
    """Round scaled coordinates, in place."""
    points /= STEP
    np.rint(points, out=points)
    points *= STEP
    return points


def centres_and_spreads(rows: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each column's known values; a constant has spread 0."""
    missing = np.isnan(rows)
    has_missing = missing.any()
    counts = np.maximum(len(rows) - missing.sum(axis=0), 1) if has_missing else len(rows)
    origin = np.nan_to_num(
        rows[missing.argmin(axis=0) if has_missing else 0, np.arange(rows.shape[1])]
    )
    offsets = rows - origin  # exactly zero in a constant column
    if has_missing:
        offsets[missing] = 0
    means = offsets.sum(axis=0) / counts
    offsets -= means
    if has_missing:
        offsets[missing] = 0
    return origin + means, np.sqrt(np.einsum("ij,ij->j", offsets, offsets) / counts)


def _corners(n_categories: int, most_axes: int) -> Floats:
    """Unit vectors for the categories, then the origin for missing values and unseen ones.

    They are orthogonal, or nearly so when there are more than `most_axes`.
    """
    if n_categories <= most_axes:
        return np.eye(n_categories + 1, n_categories)
    # The legacy generator's stream is frozen, so a saved model keeps its meaning.
    signs = np.random.RandomState(0).choice([-1.0, 1.0], (n_categories, most_axes))
    return np.vstack([signs / np.sqrt(most_axes), np.zeros(most_axes)])


@stored("space")
@dataclass
class Space:
    """A number becomes `(x - centre) * factor`, and a missing value sits at the column's mean.

    A column that had missing values in training gains an axis that is 1 for a missing value. Two
    categories are `sqrt(2)` apart, as two random rows are on a standardised number.
    """

    centres: Floats
    factors: Floats
    fills: Floats
    n_categories: Ints
    missing_columns: Ints
    scaled: bool
    most_axes: int = 32  # for one categorical column

    @classmethod
    def learn(cls, rows: Floats, n_categories: Ints, scale: bool, centre: bool = True) -> "Space":
        """With `scale`, each number is divided by its standard deviation; a constant drops out."""
        means, spreads = centres_and_spreads(rows)
        ones = np.ones(len(means))
        factors = np.divide(1, spreads, out=0 * ones, where=spreads > 0) if scale else ones
        centres = means if scale and centre else 0 * ones
        missing_columns = np.flatnonzero(np.isnan(rows).any(axis=0))
        return cls(centres, factors, means, n_categories, missing_columns, scale)

    def keeping(self, scaled: Bools) -> "Space":
        """With these columns left on the scale that they have."""
        return replace(self, factors=np.where(scaled, 1.0, self.factors))

    @property
    def sources(self) -> Ints:
        """The table's column behind each axis: numbers, then categories, then missing values."""
        widths = np.minimum(self.n_categories, self.most_axes)
        columns = np.arange(len(widths))
        return np.concatenate(
            [columns[widths == 0], np.repeat(columns, widths), self.missing_columns]
        )

    def points(self, rows: Floats) -> Floats:
        """The rows as points, `(n, len(sources))`."""
        missing = np.isnan(rows)
        numbers = (np.where(missing, self.fills, rows) if missing.any() else rows) - self.centres
        numbers *= self.factors
        if self.scaled:
            snap(numbers)
        if not self.n_categories.any() and not len(self.missing_columns):
            return numbers
        parts: list[Floats] = [numbers[:, self.n_categories == 0]]
        for j in np.flatnonzero(self.n_categories):
            codes = np.where(missing[:, j], -1, rows[:, j]).astype(np.int64)
            parts.append(_corners(self.n_categories[j], self.most_axes)[codes])
        return np.hstack([*parts, missing[:, self.missing_columns]])
