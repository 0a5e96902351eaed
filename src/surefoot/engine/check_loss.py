"""Linear quantile regression: the interior point method and preprocessing of Portnoy and
Koenker (1997), finished at a vertex. Designs are `(m, n)`: one row for each coefficient."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dgetrf, dgetrs

from surefoot.arrays import Floats, Ints

MOST_STEPS = 200
TO_BOUNDARY = 0.9995
EXACT, ROUGH = 1e-11, 1e-3  # duality gaps, as shares of the loss


def _solver(gram: Floats) -> Callable[[Floats], Floats]:
    """Solves with `gram`. An inverse would lose the last steps' digits, as weights pile up."""
    # LAPACK itself: on a small table SciPy's wrappers take longer than the arithmetic.
    factors, pivots, _ = dgetrf(gram + np.diag(1e-14 * gram.diagonal() + 1e-100))
    return lambda right: np.asarray(dgetrs(factors, pivots, right)[0])


def _length(*shrinking: Floats) -> float:
    """The longest step, up to 1, that keeps values positive, from their relative changes."""
    return TO_BOUNDARY / max(TO_BOUNDARY, *(-float(change.min()) for change in shrinking))


def interior_point(design: Floats, y: Floats, level: float, tolerance: float) -> Floats:
    """Mehrotra's steps on the dual: maximise `y'a` with `Xa = (1 - level) X1` and `0 <= a <= 1`.

    With `s = 1 - a` and residuals `over - under`, the optimum has `a under = s over = 0`.
    """
    n = len(y)
    a, s = np.full(n, 1 - level), np.full(n, level)
    target = design @ a
    # Rows that stand for many are scaled down, so that they do not decide the start.
    sizes = np.einsum("ij,ij->j", design, design)
    damped = design / (sizes + sizes.mean() / n + 1e-300)
    b = _solver(damped @ design.T)(damped @ y)
    residuals = y - b @ design
    margin = 0.3 * float(np.median(np.abs(residuals))) + 1e-6 * float(np.abs(residuals).mean())
    over, under = np.maximum(residuals, 0) + margin, np.maximum(-residuals, 0) + margin
    weighted = damped
    for _ in range(MOST_STEPS):
        gap = a @ under + s @ over
        if gap <= tolerance * (level * over.sum() + (1 - level) * under.sum()) + 1e-15 * n:
            break
        by_a, by_s = 1 / a, 1 / s
        q = 1 / (under * by_a + over * by_s)
        np.multiply(design, np.sqrt(q), out=weighted)  # a symmetric product takes half the work
        solve, drift = _solver(weighted @ weighted.T), design @ a - target
        residuals = over - under
        da = q * (residuals - solve(design @ (q * residuals) + drift) @ design)
        ra, rs = da * by_a, -da * by_s
        d_under, d_over = -under * (1 + ra), -over * (1 + rs)
        primal, dual = _length(ra, rs), _length(-1 - ra, -1 - rs)
        step = primal * da
        reached = (a + step) @ (under + dual * d_under) + (s - step) @ (over + dual * d_over)
        mu = (reached / gap) ** 3 * gap / (2 * n)
        push_under, push_over = (mu - da * d_under) * by_a, (mu + da * d_over) * by_s
        residuals += push_under - push_over
        db = solve(design @ (q * residuals) + drift)
        da = q * (residuals - db @ design)
        ra, rs = da * by_a, -da * by_s
        d_under, d_over = push_under - under * (1 + ra), push_over - over * (1 + rs)
        primal, dual = _length(ra, rs), _length(d_under / under, d_over / over)
        a += primal * da
        s -= primal * da
        under += dual * d_under
        over += dual * d_over
        b += dual * db
    return np.asarray(b)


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
