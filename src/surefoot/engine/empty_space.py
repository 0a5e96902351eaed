"""How much empty space lies round a row: along one column, and in several at once."""

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import compiled, vectorised


@compiled
def _walk(
    groups: Ints, run_ends: Ints, at: int, step: int, skip: int, most: int
) -> tuple[int, int, int]:
    """The first and last of up to `most` values that `skip` does not own, and their number."""
    first, last, count = -1, -1, 0
    while 0 <= at < len(groups) and count < most:
        if skip >= 0 and groups[at] == skip:
            at = run_ends[at, (step + 1) // 2] + step
            continue
        first, last, count, at = (at if count == 0 else first), at, count + 1, at + step
    return first, last, count


@compiled
def gaps_around(
    values: Floats,
    groups: Ints,
    run_ends: Ints,
    x: Floats,
    places: Ints,
    skip: Ints,
    window: int,
    out: Floats,
) -> None:
    """For each `x` among sorted distinct `values`, write four things to a row of `out`.

    They are the nearest value below and above (infinite if there is none, both `x` itself if it
    was seen), and the span and number of the steps between up to `window` more on each side.
    `run_ends` has the first and last place of each run of values with one group.
    """
    for i in range(len(x)):
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = -np.inf, np.inf, 0.0, 0.0
        for side in range(2):
            first, last, count = _walk(
                groups, run_ends, places[i] - 1 + side, 2 * side - 1, skip[i], window + 1
            )
            if count:
                out[i, side] = values[first]
                out[i, 2] += abs(values[last] - values[first])
                out[i, 3] += count - 1
        if out[i, 1] == x[i] or x[i] != x[i]:
            out[i, 0] = out[i, 1] = x[i]


@vectorised
def empty_balls(
    points: Floats,
    queries: Floats,
    distances: Floats,
    found: Ints,
    room: Floats,
    directions: Floats,
    n_rounds: int,
) -> Floats:
    """The radius of the largest ball through each query that holds none of its neighbours.

    With its centre in the direction `u`, one over the radius is the largest `u . 2v / |v|^2`
    over the offsets `v` to the neighbours. The search tries `directions`, `(d, m)`, and then the
    same pattern ever closer round the best. `room[i]` is the distance to the data's bounding box,
    below and above on each axis; the ball stays inside it. Radii are in units of
    the distance to the farthest neighbour.
    """
    d, m = directions.shape
    radii, best = np.zeros(len(queries)), np.empty(d, np.float32)
    tried, mirrored = np.empty((d, m), np.float32), np.empty((found.shape[1], d), np.float32)
    dots, tightest = np.empty(m, np.float32), np.empty(m, np.float32)
    one = np.float32(1)
    for i in range(len(queries)):
        k, inside = found.shape[1], True
        while k > 0 and distances[i, k - 1] == np.inf:
            k -= 1
        for c in range(d):
            inside &= room[i, 0, c] > 0 and room[i, 1, c] > 0
            best[c] = 0.0
        if k == 0 or distances[i, 0] == 0 or not inside:
            continue
        reach = distances[i, k - 1]
        for j in range(k):
            factor = 2 * reach / distances[i, j] ** 2
            for c in range(d):
                mirrored[j, c] = (points[found[i, j], c] - queries[i, c]) * factor
        least = np.float32(np.inf)
        for attempt in range(n_rounds):
            step = np.float32(0.7**attempt)
            for a in range(m):
                dots[a], tightest[a] = 1e-12, 0.0
            for c in range(d):
                for a in range(m):
                    tried[c, a] = best[c] + step * directions[c, a]
                    dots[a] += tried[c, a] * tried[c, a]
            for c in range(d):
                down, up = np.float32(reach / room[i, 0, c]), np.float32(reach / room[i, 1, c])
                for a in range(m):
                    u = tried[c, a] = tried[c, a] / np.sqrt(dots[a])
                    wall = max((one - u) * down, (one + u) * up)
                    tightest[a] = max(tightest[a], wall)
            for j in range(k):
                w = mirrored[j, 0]
                for a in range(m):
                    dots[a] = w * tried[0, a]
                for c in range(1, d - 1):
                    w = mirrored[j, c]
                    for a in range(m):
                        dots[a] += w * tried[c, a]
                w = mirrored[j, d - 1]
                for a in range(m):
                    dot = dots[a] + w * tried[d - 1, a]
                    tightest[a] = dot if dot > tightest[a] else tightest[a]
            for a in range(m):
                if tightest[a] < least:
                    least = tightest[a]
                    for c in range(d):
                        best[c] = tried[c, a]
        radii[i] = 1 / least
    return radii
