"""Which sites a kernel's window holds, and their weights. Numbers are in units of bandwidth.

A site is a training row, or a cell of them. `numbers` is `(d, N)`, in ascending order of its
first row, and `codes` is `(c, N)`. A weight is `exp(-energy)`, times the shape of a compact kernel.
"""

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import vectorised

WINDOWS = ("gaussian", "laplace", "box", "epanechnikov", "tricube")
GAUSSIAN, LAPLACE, BOX, EPANECHNIKOV, TRICUBE = range(5)
NEGLIGIBLE = 30.0  # a weight below exp(-30) of the largest is left out
NEAR = 6.0  # the energy within which the nearest site is first sought
OUTSIDE = 1e300


@vectorised
def _first_from(values: Floats, bound: float) -> int:
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] < bound else (low, middle)
    return low


@vectorised
def select(
    kind: int, sharpness: float, numbers: Floats, codes: Floats, penalties: Floats,
    point: Floats, code: Floats, skip: int, energy: Floats, found: Ints,
) -> int:  # fmt: skip
    """Fill `found` with the sites that count, and `energy` with theirs above the least.

    Returns how many there are. `sharpness` multiplies every energy.
    """
    edge = 1 + 1e-9 if kind == BOX else 1 - 1e-12
    reach = (NEGLIGIBLE + NEAR) / sharpness
    reach = np.sqrt(2 * reach) if kind == GAUSSIAN else reach if kind == LAPLACE else 1.001
    first = _first_from(numbers[0], point[0] - reach)
    size = _first_from(numbers[0], point[0] + reach) - first
    while True:
        for i in range(size):
            energy[i] = 0.0
        for j in range(len(numbers)):
            column, at = numbers[j, first : first + size], point[j]
            if kind <= LAPLACE:
                for i in range(size):
                    energy[i] += 0.5 * (column[i] - at) ** 2
            else:
                for i in range(size):
                    energy[i] += OUTSIDE if abs(column[i] - at) > edge else 0.0
        for i in range(size if kind == LAPLACE else 0):
            energy[i] = np.sqrt(2 * energy[i])
        for j in range(len(codes)):
            column, at, penalty = codes[j, first : first + size], code[j], penalties[j]
            for i in range(size):
                energy[i] += penalty if column[i] != at else 0.0
        if first <= skip < first + size:
            energy[skip - first] = np.inf
        # Positive floats are ordered as their bits are, and a minimum of integers vectorises.
        bits, lowest = energy.view(np.int64), 0x7FF0000000000000
        for i in range(size):
            lowest = min(lowest, bits[i])
        least = np.int64(lowest).view(np.float64)
        if kind > LAPLACE or least * sharpness <= NEAR or size == len(found):
            break
        first, size = 0, len(found)
    if least >= OUTSIDE:
        return 0
    k, most = np.uint64(0), NEGLIGIBLE / sharpness
    for i in range(size):
        above = energy[i] - least  # the shift keeps a far row's weights from underflowing
        energy[k], found[k] = above, first + i
        k += np.uint64(above <= most)
    return np.int64(k)  # type: ignore[return-value]


@vectorised
def weigh(kind: int, sharpness: float, terms: Floats, d: int, w: Floats, k: int) -> None:
    """Turn the energies in `w` into weights. Offsets are in rows 1 to `d` of `terms`."""
    for i in range(k):
        # exp(x) = exp(x / 64)^64 by Taylor's series, to 1e-13: unlike libm's, this vectorises.
        x = w[i] * (-sharpness / 64)
        x2 = x * x
        x4 = x2 * x2
        low = 1 + x + x2 * (1 / 2 + x * (1 / 6))
        middle = 1 / 24 + x * (1 / 120) + x2 * (1 / 720 + x * (1 / 5040))
        high = 1 / 40320 + x * (1 / 362880) + x2 * (1 / 3628800 + x * (1 / 39916800))
        value = low + x4 * (middle + x4 * (high + x4 * (1 / 479001600)))
        for _ in range(6):
            value *= value
        w[i] = value
    for j in range(d if kind > BOX else 0):
        u = terms[1 + j]
        for i in range(k):
            cubed = 1 - abs(u[i]) * u[i] * u[i]
            w[i] *= max(1 - u[i] * u[i] if kind == EPANECHNIKOV else cubed**3, 1e-30)


@vectorised
def bandwidth_slopes(kind: int, terms: Floats, d: int, pull: Floats, k: int, out: Floats) -> None:
    """`out[j] = sum pull_i d log(w_i) / d log(h_j)` for each number. It overwrites `pull`."""
    for i in range(k if kind == LAPLACE else 0):
        squares = 1e-200
        for j in range(d):
            squares += terms[1 + j, i] ** 2
        pull[i] /= np.sqrt(squares)
    for j in range(d):
        u, total = terms[1 + j], 0.0
        if kind <= LAPLACE:
            for i in range(k):
                total += pull[i] * u[i] * u[i]
        elif kind > BOX:
            for i in range(k):
                power = u[i] * u[i] * (1.0 if kind == EPANECHNIKOV else abs(u[i]))
                total += pull[i] * power / max(1 - power, 1e-12)
            total *= 2 if kind == EPANECHNIKOV else 9
        out[j] = total
