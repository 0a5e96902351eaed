"""Which training rows are left out together when one of them plays a new row."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from surefoot.arrays import Floats, Ints

SHARED = -2  # the owner of a value that several groups have, which no one's absence removes
NOBODY = -1  # what a new row skips


def value_codes(values: Floats | Ints) -> Ints:
    """A number for each distinct value, gaps included, in order of first appearance."""
    return np.asarray(pd.factorize(values, use_na_sentinel=False)[0])


def row_codes(rows: Floats) -> Ints:
    """A number for each distinct row, in order of first appearance."""
    codes: Ints = np.zeros(len(rows), np.int64)
    for column in rows.T:
        codes = value_codes(codes * len(rows) + value_codes(column))
        if codes.max(initial=0) == len(rows) - 1:
            break
    return codes


def sole_owners(codes: Ints, groups: Ints, n_codes: int) -> Ints:
    """For each code the one group that has it, `SHARED` if several do, `NOBODY` if none."""
    owners = np.full(n_codes, NOBODY)
    owners[codes] = groups
    owners[codes[owners[codes] != groups]] = SHARED
    return owners


def join_copies(rows: Floats, groups: Ints) -> Ints:
    """Groups in which rows that are copies of each other also go together.

    A row that was entered twice would otherwise vouch for itself, and every new row would look
    lonely. Rows that could agree by chance, as in a table of categories, stay apart.
    """
    n, codes = len(rows), row_codes(rows)
    if codes.max() == n - 1:
        return groups
    copies = np.bincount(codes)[codes]
    log_chance = np.zeros(n)
    for column in rows.T:
        values = value_codes(column)
        log_chance += np.log(np.bincount(values)[values] / n)
    copied = np.flatnonzero((copies > 1) & (np.log(n / copies) + log_chance < np.log(0.02)))
    # A few rows that each come very often are a design, and not a slip.
    if len(copied) == 0 or codes.max() < 50:
        return groups
    edges = (np.ones(len(copied)), (groups[copied], n + codes[copied]))
    joined = connected_components(sparse.coo_array(edges, (2 * n, 2 * n)), directed=False)[1][
        groups
    ]
    return np.asarray(joined, np.int64) if np.ptp(joined) > 0 else groups
