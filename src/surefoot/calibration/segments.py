"""Categories, and missing cells, whose rows err more than others, or more on one side.

Trees stop short of a small segment's effect, since they must stop before they learn the noise. A
random effect for each category does not.
"""

from collections.abc import Callable, Iterator

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.primitives.lookup import Lookup, labels_of


def segment_keys(inputs: Floats, n_levels: Ints) -> Floats:
    """Of a number, only whether it is missing."""
    return np.where((n_levels > 0) | np.isnan(inputs), inputs, 0)


def _shrunk(
    labels: Ints, values: Floats, weights: Floats, variance: Callable[[Floats], float], margin: int
) -> Floats | None:
    """Each label's mean, under a prior round 0 whose spread they show.

    `variance` gives that of one value, from its label's mean. None unless the means differ by
    `margin` standard errors more than chance would have them.
    """
    counts = np.bincount(labels, weights)
    means = np.bincount(labels, weights * values) / counts
    precisions = counts / variance(means[labels])
    degrees = len(counts) - 1
    chi_square = precisions @ means**2
    if chi_square <= degrees + margin * (np.sqrt(2 * degrees) + 4 / 3):
        return None
    prior = (precisions.sum() - precisions @ precisions / precisions.sum()) / (chi_square - degrees)
    return np.asarray(precisions * means / (prior + precisions))


def _segmentations(keys: Floats) -> Iterator[tuple[int, Ints, Ints]]:
    """Each column that varies, the names of its labels, and each row's label."""
    for j in np.flatnonzero(np.ptp(np.nan_to_num(keys, nan=-2), axis=0)).tolist():
        yield j, *np.unique(labels_of(keys, [j]), return_inverse=True)


def segment_effects(keys: Floats, ratios: Floats, weights: Floats) -> list[Lookup]:
    """Tables of the logarithms of factors, each for the `ratios` that those before it left."""

    def variance(means: Floats) -> float:
        """The squared coefficient of variation is 0.57 for the sizes of normal errors."""
        return max(
            float(np.average((ratios / (1 + means + 1e-12) - 1) ** 2, weights=weights)), 0.57
        )

    found = []
    for j, names, labels in _segmentations(keys):
        ratios = ratios / np.average(ratios, weights=weights)
        if (shares := _shrunk(labels, ratios - 1, weights, variance, 3)) is not None:
            found.append(Lookup([j], names, np.log1p(np.append(shares, 0))))
            ratios = ratios / (1 + shares[labels])
    return found


def segment_means(keys: Floats, errors: Floats, weights: Floats) -> list[Lookup]:
    """Tables that add up, each for the `errors` that those before it left."""

    def variance(means: Floats) -> float:
        return float(np.average((errors - means) ** 2, weights=weights)) + 1e-12

    found = []
    for j, names, labels in _segmentations(keys):
        errors = errors - np.average(errors, weights=weights)
        if (means := _shrunk(labels, errors, weights, variance, 1)) is not None:
            found.append(Lookup([j], names, np.append(means, 0)))
            errors = errors - means[labels]
    return found
