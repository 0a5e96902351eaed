"""Linear quantile regression: the interior point method and preprocessing of Portnoy and
Koenker (1997), finished at a vertex. Designs are `(m, n)`: one row for each coefficient."""

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.interior_point import interior_point

EXACT, ROUGH = 1e-11, 1e-3  # duality gaps, as shares of the loss


def _independent(design: Floats, candidates: Ints) -> list[int]:
    """The first of `candidates` whose points are linearly independent, by Gram-Schmidt."""
    axes = np.zeros((len(design), len(design)))
    chosen: list[int] = []
    for i in candidates.tolist():
        point = design[:, i].copy()
        rest = point - (axes @ point) @ axes
        if rest @ rest > 1e-11 * (point @ point):
            axes[len(chosen)] = rest / np.sqrt(rest @ rest)
            chosen.append(i)
            if len(chosen) == len(design):
                break
    return chosen


def _at_vertex(design: Floats, y: Floats, level: float) -> Floats:
    """The solution through `m` rows exactly, unless the interior one is better."""
    b = interior_point(design, y, level, EXACT)
    residuals = y - b @ design
    closest = np.argsort(np.abs(residuals))[: 20 * len(b)]
    rows = _independent(design, closest)
    change = np.linalg.lstsq(design[:, rows].T, residuals[rows])[0]
    moved = residuals - change @ design
    loss, new_loss = (r @ (level - (r < 0)) for r in (residuals, moved))
    return np.asarray(b + change) if new_loss <= loss * (1 + 1e-14) else b


def minimise_check_loss(design: Floats, y: Floats, level: float) -> Floats:
    """The exact coefficients `(m,)`, for a design with orthogonal rows and `y` of about unit size.

    In a large table, a fit to a sample says which rows are surely above or below the plane. Each
    of those two groups is summed into one row, and the guess is checked afterwards.
    """
    m, n = design.shape
    size = int((m * n) ** (2 / 3))
    rng = np.random.default_rng(0)
    while n > 3000 and 2 * size < n:
        drawn = np.zeros(n, np.bool_)
        drawn[rng.integers(n, size=size // 2)] = True
        sizes = np.sqrt(np.einsum("ij,ij->j", design, design)) + 1e-100
        drawn |= sizes > 5 * sizes.mean()  # such as the few rows of a rare category
        b = interior_point(design.compress(drawn, axis=1), y[drawn], level, ROUGH)
        scores = (y - b @ design) / sizes
        half = size * (0.15 + 0.9 * np.sqrt(level * (1 - level)))
        ends = np.clip([level * n - half, level * n + half], 0, n - 1).astype(np.int64)
        low, high = np.sort(scores)[ends]
        below, above = scores < low, scores > high
        for _ in range(4):
            kept = ~(below | above)
            sums = np.array([side for side in (below, above) if side.any()], float).reshape(-1, n)
            reduced = np.hstack([design.compress(kept, axis=1), design @ sums.T])
            b = _at_vertex(reduced, np.append(y[kept], sums @ y), level)
            residuals = y - b @ design
            wrong = (below & (residuals > 1e-12)) | (above & (residuals < -1e-12))
            if not wrong.any():
                return b
            if wrong.sum() > size / 2:
                break
            below &= ~wrong
            above &= ~wrong
        size *= 2
    return _at_vertex(design, y, level)
