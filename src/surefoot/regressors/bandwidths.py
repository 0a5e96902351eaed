"""Choosing a width for each column by leave-one-out least squares.

A number's width is its bandwidth in standard deviations. A category's is one over its penalty:
a row of another category has its weight multiplied by `exp(-1 / width)`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from surefoot.arrays import Floats
from surefoot.columns.mixed import Mixed
from surefoot.columns.space import snap
from surefoot.engine.kernel_fits import Sites, Window
from surefoot.engine.local_polynomial import STEADY, count_terms
from surefoot.engine.threads import serial_blas
from surefoot.engine.windows import BOX, EPANECHNIKOV, GAUSSIAN, LAPLACE, TRICUBE

FEWEST_ROWS, MOST_ROWS = 700, 2000  # of the sample that is searched
WORK = 1.2e8  # multiplications in one pass over that sample
NARROWEST, WIDEST, STRICTEST = 1e-4, 1e4, 1 / 25
COMMON_WIDTHS = 3.0 ** np.arange(-4, 3)
RADII = {BOX: 1.73, EPANECHNIKOV: 2.24, TRICUBE: 2.63}  # in standard deviations
RESTART_ROWS = 400  # small tables have the most local minima, and restarts cost little there


class Choice(NamedTuple):
    widths: Floats
    error: float  # leave-one-out, on the sample, as a share of its variance
    n_rows: int


def sample_size(mixed: Mixed, degree: int) -> int:
    d = len(mixed.sources)
    cost = 12 + 3 * (d + len(mixed.categorical)) + count_terms(d, degree) ** 2 / 2
    return int(np.clip(np.sqrt(WORK / cost), FEWEST_ROWS, MOST_ROWS))


def _step_search(error: Callable[[Floats], float], at: Floats, rounds: int) -> None:
    """Move one width at a time. A compact kernel's error has corners, where slopes mislead."""
    least, step = error(at), 0.5
    for _ in range(rounds):
        before = least
        for move in [*np.eye(len(at)), *-np.eye(len(at))]:
            if (tried := error(at + step * move)) < least:
                least, at = tried, at + step * move
        step /= 1 if least < before else 2


def choose_widths(
    mixed: Mixed, rows: Floats, y: Floats, kind: int, degree: int, size: int, n_jobs: int | None
) -> Choice:
    """Search the first `size` of `rows`, which come in random order, and extend to all of them."""
    n, p = rows.shape
    rows, y = rows[:size], y[:size] - y[0]
    used = np.union1d(mixed.sources, mixed.categorical)
    if len(y) < 3 or y.std() == 0 or not len(used):
        return Choice(np.ones(p), 0.0, len(y))
    # Rounded, so that the search takes the very same path in any unit.
    numbers, codes = snap(mixed.numbers(rows, np.ones(p))), mixed.codes(rows)
    y, own = snap((y - y.mean()) / y.std()), np.arange(len(y))
    axes = np.searchsorted(used, mixed.sources if len(mixed.sources) else used[:1])
    groups = np.searchsorted(used, mixed.categorical)
    is_number = ~np.isin(used, mixed.categorical)
    lowest = np.log(np.where(is_number, NARROWEST, STRICTEST))
    best: tuple[float, Floats] = (np.inf, np.zeros(len(used)))

    def evaluate(logs: Floats, slopes: bool = True) -> tuple[float, Floats]:
        nonlocal best
        logs = np.clip(logs, lowest, np.log(WIDEST))
        order = np.argsort(logs[axes], kind="stable")  # the narrowest axis prunes the most
        scaled = (numbers / np.exp(logs[axes]))[:, order]
        window = Window(kind, degree, np.exp(-logs[groups]), STEADY)
        means, moves, _ = Sites.of(scaled, codes).fit(
            window, y, scaled, codes, own, slopes=slopes, n_jobs=n_jobs
        )
        error = float(np.mean((means - y) ** 2)) + 1e-20
        best = (error, logs) if error < best[0] else best
        if not slopes:
            return np.log(error), logs
        gradient = (means - y) @ moves * (2 / len(y) / error)
        by_column: Any = np.bincount(np.append(axes[order], groups), gradient, len(used))
        return np.log(error), by_column

    def value(logs: Floats) -> float:
        return evaluate(logs, False)[0]

    def descend(start: Floats) -> None:
        bounds = [(low, np.log(WIDEST)) for low in lowest]
        options = {"maxfun": 40 if len(used) < 8 else 25, "ftol": 1e-11, "gtol": 1e-7, "maxls": 8}
        minimize(evaluate, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)

    with serial_blas():
        scan = np.log(COMMON_WIDTHS * (2 if kind > LAPLACE else 1))
        starts: Floats = scan[:, None] * is_number
        starts = starts[np.argsort([value(start) for start in starts], kind="stable")]
        if kind > LAPLACE:  # the Gaussian's error is smooth, so it finds the right valley
            smooth = choose_widths(mixed, rows, y, GAUSSIAN, degree, size, n_jobs).widths[used]
            starts = np.vstack([np.log(smooth) + np.log(RADII[kind]) * is_number, starts])
        is_small, rng = len(y) <= RESTART_ROWS and len(used) < 8, np.random.default_rng(0)
        if kind == BOX:
            value(starts[0])
        else:
            for start in starts[: 4 if is_small else 2 if kind > LAPLACE else 1]:
                descend(start)
            for _ in range(is_small * (20 if kind > LAPLACE else 2)):
                descend(best[1] + rng.normal(0, rng.choice([0.1, 0.5]), len(used)))
        if kind == BOX or (kind > LAPLACE and is_small):
            rounds = 30 if is_small else max(3, 40 // len(used))
            _step_search(value, best[1], rounds)
        for _ in range(2 * (kind > BOX and is_small)):  # a simplex can follow a crease
            around = best[1] + 0.1 * np.eye(len(used) + 1, len(used), -1)
            options = {"initial_simplex": around, "maxfev": 200, "xatol": 1e-6, "fatol": 1e-10}
            minimize(value, best[1], method="Nelder-Mead", options=options)
    widths = np.ones(p)
    widths[used] = np.exp(best[1] + 1e-8)  # undoing the rounding must not empty a window
    # The best bandwidth falls as n^(-1 / (2 r + d)), for a bias of order r in d active columns.
    active = np.count_nonzero(widths[np.unique(mixed.sources)] < 3)
    widths *= (len(y) / n) ** (1 / ((8 if degree == 2 else 4) + active))
    return Choice(widths, best[0], len(y))
