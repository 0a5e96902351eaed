"""Rows that may share their errors, and how much of them they do share."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from surefoot.arrays import Floats, Ints
from surefoot.folds.copies import row_codes
from surefoot.stored import stored


@stored("tie")
@dataclass(frozen=True, order=True)
class Tie:
    """Rows are tied if they agree in `columns`, and in the group if `grouped`.

    With a `span`, the last column is the time, and they need only lie in one stretch that long. New
    rows are taken to share `factor` times as much as left-out ones did.
    """

    columns: tuple[int, ...] = ()
    span: float = 0.0
    grouped: bool = False
    factor: float = 1.0

    def cells(self, rows: Floats, groups: Ints) -> Floats:
        cells = rows[:, self.columns]
        if self.span:
            cells[:, -1] //= self.span
        return np.column_stack([cells, groups]) if self.grouped else cells


def _pairs(codes: Ints, values: Floats) -> float:
    """The sum of the values' products over pairs of different rows with one code."""
    return float(np.sum(np.bincount(codes, values) ** 2) - values @ values)


def shared_covariances(values: Floats, codes: list[Ints]) -> Floats:
    """What each kind of tie adds to the product of two rows' values (Haseman & Elston 1972)."""
    ones = np.ones(len(values))
    gram = np.array(
        [[_pairs(row_codes(np.column_stack([a, b])), ones) for a in codes] for b in codes]
    ).reshape(len(codes), len(codes))
    if not gram.any():
        return np.zeros(len(codes))
    sizes = np.sqrt(np.diag(gram)) + 1
    root = np.linalg.cholesky(gram / np.outer(sizes, sizes) + 1e-9 * np.eye(len(codes)))
    products = np.array([_pairs(own, values) for own in codes]) / sizes
    return np.asarray(nnls(root.T, np.linalg.solve(root, products))[0] / sizes)
