"""Loops over a curve of quantiles for each row."""

import numpy as np

from surefoot.arrays import Floats
from surefoot.engine.compiler import compiled


@compiled
def interpolate(asked: Floats, knots: Floats, values: Floats, found: Floats) -> None:
    """Row by row, straight between rising `knots` and flat beyond. Of equal knots, the last."""
    last = knots.shape[1] - 1
    for i in range(len(knots)):
        for q in range(asked.shape[1]):
            x = asked[i, q]
            low, high = 0, last
            while high - low > 1:
                middle = (low + high) // 2
                if knots[i, middle] <= x:
                    low = middle
                else:
                    high = middle
            if x >= knots[i, last]:
                found[i, q] = values[i, last]
            elif x < knots[i, 0]:
                found[i, q] = values[i, 0]
            else:
                share = (x - knots[i, low]) / (knots[i, high] - knots[i, low])
                rise = share * (values[i, high] - values[i, low])
                found[i, q] = min(values[i, low] + rise, values[i, high])


@compiled
def tilt(offsets: Floats, masses: Floats) -> None:
    """Multiply each row's `masses` by `exp(t * offset)`, until the rising offsets average 0.

    Newton's method is applied to the logarithm of the pull upwards over the pull downwards, which
    is nearly straight in `t` even if one far offset rules. A row with offsets of one sign stays.
    """
    n_cells = offsets.shape[1]
    tilted = np.empty(n_cells)
    for i in range(len(offsets)):
        if not offsets[i, 0] < 0 < offsets[i, -1]:
            continue
        t, low, high = 0.0, -600 / -offsets[i, 0], 600 / offsets[i, -1]
        for _ in range(100):
            total = up = down = up_slope = down_slope = 0.0
            for k in range(n_cells):
                offset = offsets[i, k]
                tilted[k] = mass = masses[i, k] * np.exp(t * offset)
                total += mass
                up += mass * max(offset, 0.0)
                down -= mass * min(offset, 0.0)
                up_slope += mass * max(offset, 0.0) ** 2
                down_slope += mass * min(offset, 0.0) ** 2
            excess = np.log(up / down)
            if abs(excess) < 1e-9:
                break
            if excess > 0:
                high = t
            else:
                low = t
            t -= excess / (up_slope / up + down_slope / down)
            if not low < t < high:
                t = (low + high) / 2
        for k in range(n_cells):
            masses[i, k] = tilted[k] / total
