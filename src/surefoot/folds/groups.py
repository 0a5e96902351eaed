"""Rows that belong together: what leaves with a group, and how much its rows count."""

import numpy as np

from surefoot.arrays import Floats, Ints

SHARED = -2  # stands for the group of a value that several have, which no one's absence removes
NOBODY = -1  # what a new row skips
LEAST_CORRELATION = 0.05  # one large group cannot show that groups are alike


def sole_groups(codes: Ints, groups: Ints, n_codes: int) -> Ints:
    """For each code the one group that has it, `SHARED` if several do, `NOBODY` if none."""
    sole = np.full(n_codes, NOBODY)
    sole[codes] = groups
    sole[codes[sole[codes] != groups]] = SHARED
    return sole


def group_sizes(groups: Ints) -> Ints:
    """The size of each row's group."""
    return np.bincount(groups)[groups]


def group_correlation(values: Floats, groups: Ints) -> float:
    """The share of the variance that lies between groups, when each group counts once."""
    sizes = group_sizes(groups)
    together = sizes > 1
    if not together.any():
        return 1.0
    offsets = values - np.bincount(groups, values)[groups] / sizes
    # Each group's variance counts by up to a few degrees of freedom, so that no one group rules.
    counts = np.minimum(sizes - 1, 10)[together] / sizes[together]
    within = np.average((offsets**2 * sizes)[together] / (sizes[together] - 1), weights=counts)
    total = np.average((values - np.average(values, weights=1 / sizes)) ** 2, weights=1 / sizes)
    correlation = 1 - within / total if total > 0 else 1.0
    return round(max(float(correlation), LEAST_CORRELATION), 6)


def weights_for_fitting(values: Floats, groups: Ints, weights: Floats) -> Floats:
    """The more alike a group's `values` are, the less each of its rows adds. They average 1."""
    weights = weights / (1 + (group_sizes(groups) - 1) * group_correlation(values, groups))
    return np.maximum((weights / weights.mean()).round(9), 1e-9)


def weights_for_ranking(values: Floats, groups: Ints, weights: Floats) -> Floats:
    """Weights under which a row of a new group ranks among `values`.

    Each group counts once, however many rows it has (Dunn, Wasserman & Ramdas 2023). The weights
    sum to the number of independent rows that would pin down a mean as well.
    """
    weights = weights / group_sizes(groups)
    weights = weights / weights.sum()
    alike = group_correlation(values, groups)
    variance = alike * np.sum(np.bincount(groups, weights) ** 2) + (1 - alike) * (weights @ weights)
    return np.maximum((weights / variance).round(9), 1e-9)
