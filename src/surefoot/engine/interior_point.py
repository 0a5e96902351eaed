"""The Frisch-Newton interior point method for the check loss. Designs are `(m, n)`."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dgetrf, dgetrs

from surefoot.arrays import Floats
from surefoot.engine.compiler import vectorised

MOST_STEPS = 200
TO_BOUNDARY = 0.9995


def _solver(gram: Floats) -> Callable[[Floats], Floats]:
    """Solves with `gram`. An inverse would lose the last steps' digits, as weights pile up."""
    # LAPACK itself: on a small table SciPy's wrappers take longer than the arithmetic.
    factors, pivots, _ = dgetrf(gram + np.diag(1e-14 * gram.diagonal() + 1e-100))
    return lambda right: np.asarray(dgetrs(factors, pivots, right)[0])


@vectorised
def _weigh(state: Floats, level: float, q: Floats, pulls: Floats) -> tuple[float, float]:
    """Fill the rows' weights, and their weighted residuals; give the duality gap and the loss."""
    gap = loss = 0.0
    for i in range(len(q)):
        a, s, under, over = state[0, i], state[1, i], state[2, i], state[3, i]
        gap += a * under + s * over
        loss += level * over + (1 - level) * under
        q[i] = 1 / (under / a + over / s)
        pulls[i] = q[i] * (over - under)
    return gap, loss


@vectorised
def _direction(
    state: Floats, q: Floats, pulls: Floats, fitted: Floats, pushes: Floats, moves: Floats
) -> tuple[float, float]:
    """Fill `moves` for `a`, `under` and `over`; give the step lengths that keep them positive."""
    primal = dual = TO_BOUNDARY
    for i in range(len(q)):
        a, s, under, over = state[0, i], state[1, i], state[2, i], state[3, i]
        da = pulls[i] - q[i] * fitted[i]
        ra, rs = da / a, -da / s
        d_under, d_over = pushes[0, i] - under * (1 + ra), pushes[1, i] - over * (1 + rs)
        moves[0, i], moves[1, i], moves[2, i] = da, d_under, d_over
        primal, dual = max(primal, max(-ra, -rs)), max(dual, max(-d_under / under, -d_over / over))
    return TO_BOUNDARY / primal, TO_BOUNDARY / dual


@vectorised
def _centre(
    state: Floats, moves: Floats, primal: float, dual: float, gap: float, q: Floats,
    pulls: Floats, pushes: Floats,
) -> None:  # fmt: skip
    """Mehrotra's correction: push towards the centre, the harder the less the step would gain."""
    reached = 0.0
    for i in range(len(q)):
        step = primal * moves[0, i]
        reached += (state[0, i] + step) * (state[2, i] + dual * moves[1, i])
        reached += (state[1, i] - step) * (state[3, i] + dual * moves[2, i])
    mu = (reached / gap) ** 3 * gap / (2 * len(q))
    for i in range(len(q)):
        pushes[0, i] = (mu - moves[0, i] * moves[1, i]) / state[0, i]
        pushes[1, i] = (mu + moves[0, i] * moves[2, i]) / state[1, i]
        pulls[i] += q[i] * (pushes[0, i] - pushes[1, i])


@vectorised
def _advance(state: Floats, moves: Floats, primal: float, dual: float) -> None:
    for i in range(state.shape[1]):
        state[0, i] += primal * moves[0, i]
        state[1, i] -= primal * moves[0, i]
        state[2, i] += dual * moves[1, i]
        state[3, i] += dual * moves[2, i]


def interior_point(design: Floats, y: Floats, level: float, tolerance: float) -> Floats:
    """Mehrotra's steps on the dual: maximise `y'a` with `Xa = (1 - level) X1` and `0 <= a <= 1`.

    With `s = 1 - a` and residuals `over - under`, the optimum has `a under = s over = 0`. The
    compiled steps hold `a`, `s`, `under` and `over` as the rows of `state`.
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
    state, weighted = np.array([a, s, under, over]), damped
    q, pulls, moves = np.empty(n), np.empty(n), np.empty((3, n))
    for _ in range(MOST_STEPS):
        gap, loss = _weigh(state, level, q, pulls)
        if gap <= tolerance * loss + 1e-15 * n:
            break
        np.multiply(design, np.sqrt(q), out=weighted)  # a symmetric product takes half the work
        solve, drift = _solver(weighted @ weighted.T), design @ state[0] - target
        pushes = np.zeros((2, n))
        lengths = _direction(state, q, pulls, solve(design @ pulls + drift) @ design, pushes, moves)
        _centre(state, moves, *lengths, gap, q, pulls, pushes)
        db = solve(design @ pulls + drift)
        primal, dual = _direction(state, q, pulls, db @ design, pushes, moves)
        _advance(state, moves, primal, dual)
        b += dual * db
    return np.asarray(b)
