"""Categories, and missing cells, whose rows err more or less than others.

Trees stop short of a small segment's effect, since they must stop before they learn the noise. A
random effect for each category does not.
"""

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.primitives.lookup import Lookup, labels_of


def segment_keys(inputs: Floats, n_levels: Ints) -> Floats:
    """Of a number, only whether it is missing."""
    return np.where((n_levels > 0) | np.isnan(inputs), inputs, 0)


def _factors(labels: Ints, ratios: Floats, weights: Floats) -> Floats | None:
    """Each label's mean ratio over that of all, under a gamma prior whose spread they show.

    None unless they differ by three standard errors more than chance would have them.
    """
    ratios = ratios / np.average(ratios, weights=weights)
    counts = np.bincount(labels, weights)
    means = np.bincount(labels, weights * ratios) / counts
    # The squared coefficient of variation is 0.57 for the sizes of normal errors.
    precisions = counts / max(np.average((ratios / means[labels] - 1) ** 2, weights=weights), 0.57)
    degrees = len(counts) - 1
    chi_square = precisions @ (means - 1) ** 2
    if chi_square <= degrees + 3 * np.sqrt(2 * degrees) + 4:
        return None
    prior = (precisions.sum() - precisions @ precisions / precisions.sum()) / (chi_square - degrees)
    return np.asarray((prior + precisions * means) / (prior + precisions))


def segment_effects(keys: Floats, ratios: Floats, weights: Floats) -> list[Lookup]:
    """Tables of the logarithms of factors, each for the `ratios` that those before it left."""
    found = []
    for j in np.flatnonzero(np.ptp(np.nan_to_num(keys, nan=-2), axis=0)).tolist():
        names, labels = np.unique(labels_of(keys, [j]), return_inverse=True)
        if (factors := _factors(labels, ratios, weights)) is not None:
            found.append(Lookup([j], names, np.log(np.append(factors, 1))))
            ratios = ratios / factors[labels]
    return found
