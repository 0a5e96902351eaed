"""Weighted least squares that leaves out collinear columns."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats
from surefoot.stored import stored

COLLINEAR = 1e-11  # the share of a column's sum of squares that earlier columns must leave over


def whitening(design: Floats) -> Floats:
    """`B`, `(m, rank)`, such that `design @ B` has orthonormal columns.

    As in R, a column that the earlier ones explain is left out: its row of `B` is zero.
    """
    gram = design.T @ design
    basis, rank = np.zeros((len(gram), min(design.shape)), order="F"), 0
    for j in range(len(gram)):
        along = gram[j] @ basis[:, :rank]
        direction = -basis[:, :rank] @ along
        direction[j] = 1
        left = gram[j, j] - along @ along
        if left < 1e-4 * gram[j, j]:  # the difference has lost digits, so ask the rows
            left = float(np.sum((design @ direction) ** 2))
        if left > COLLINEAR * gram[j, j] and rank < len(design):
            basis[:, rank] = direction / np.sqrt(left)
            rank += 1
    return basis[:, :rank]


@stored("least squares")
@dataclass
class LeastSquares:
    """`basis @ basis.T` is the inverse of `X'WX`."""

    coefficients: Floats
    basis: Floats
    residuals: Floats
    leverage: Floats
    degrees_of_freedom: int
    residual_sd: float

    @classmethod
    def fit(cls, design: Floats, y: Floats, weights: Floats) -> "LeastSquares":
        roots = np.sqrt(weights)
        scaled = design * roots[:, None]
        basis = whitening(scaled)
        # A second pass restores the digits that squaring the design lost (Cholesky QR twice).
        basis = basis @ whitening(scaled @ basis)
        axes = scaled @ basis
        coefficients, residuals = np.zeros(design.shape[1]), y
        for _ in range(2):
            coefficients = coefficients + basis @ ((residuals * roots) @ axes)
            residuals = y - design @ coefficients
        freedom = int(np.count_nonzero(weights)) - basis.shape[1]
        sd = float(np.sqrt(weights @ residuals**2 / freedom)) if freedom else np.nan
        return cls(coefficients, basis, residuals, np.sum(axes**2, axis=1), freedom, sd)

    def spread(self, design: Floats) -> Floats:
        """`x' (X'WX)^-1 x` of each row: the variance of its mean, over the residual variance."""
        return np.asarray(np.sum((design @ self.basis) ** 2, axis=1))
