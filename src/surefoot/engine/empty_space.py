"""How much empty space lies round a row: along one column, and in several at once."""

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import borrowing, compiled, fused, vectorised

N_DIRECTIONS, MOST_AXES = 32, 8
TIGHTEST, U = MOST_AXES * N_DIRECTIONS, np.uint64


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
    """For each `x` among sorted distinct `values`, write six things to a column of `out`.

    They are the nearest value below and above (infinite if there is none, both `x` itself if it
    was seen), the span and number of the steps between up to `window` more on each side, and the
    places of the two nearest. Values that `skip` owns do not count. `run_ends` has the first and
    last place of each run of values with one group, or is empty if the runs are short.
    """
    n = len(values)
    for i in range(len(x)):
        out[0, i], out[1, i], out[2, i], out[3, i] = -np.inf, np.inf, 0.0, 0.0
        out[4, i] = out[5, i] = -1
        for side in range(2):
            at, step = places[i] - 1 + side, 2 * side - 1
            first, last, count = at, at, 0
            if skip[i] < 0:
                count = min(n - at if side else at + 1, window + 1)
                last = at + step * (count - 1)
            while skip[i] >= 0 and 0 <= at < n and count <= window:
                if groups[at] != skip[i]:
                    first, last, count = (first if count else at), at, count + 1
                elif len(run_ends):
                    at = run_ends[at, side]
                at += step
            if count:
                out[side, i], out[4 + side, i] = values[first], first
                out[2, i] += abs(values[last] - values[first])
                out[3, i] += count - 1
        if out[1, i] == x[i] or x[i] != x[i]:
            out[0, i] = out[1, i] = x[i]


@borrowing
@fused
def _tighten(tried: Floats, mirrored: Floats, j: int, d: int) -> None:
    """Raise each direction's tightest product to that with neighbour `j`."""
    t, m = tried, N_DIRECTIONS
    w0, w1, w2, w3 = mirrored[j, 0], mirrored[j, 1], mirrored[j, 2], mirrored[j, 3]
    if d <= 4:
        for a in range(m):
            dot = w0 * t[a] + w1 * t[m + a] + w2 * t[2 * m + a] + w3 * t[3 * m + a]
            t[TIGHTEST + a] = dot if dot > t[TIGHTEST + a] else t[TIGHTEST + a]
        return
    w4, w5, w6, w7 = mirrored[j, 4], mirrored[j, 5], mirrored[j, 6], mirrored[j, 7]
    for a in range(m):
        dot = w0 * t[a] + w1 * t[m + a] + w2 * t[2 * m + a] + w3 * t[3 * m + a]
        dot += w4 * t[4 * m + a] + w5 * t[5 * m + a] + w6 * t[6 * m + a] + w7 * t[7 * m + a]
        t[TIGHTEST + a] = dot if dot > t[TIGHTEST + a] else t[TIGHTEST + a]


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
    over the offsets `v` to the neighbours. The search tries `directions`, `(d, 32)`, and then the
    same pattern ever closer round the best. `room[i]` is the distance to the data's bounding box,
    below and above on each axis; the ball stays inside it. Radii are in units of
    the distance to the farthest neighbour.
    """
    d, m = len(directions), N_DIRECTIONS
    radii, best = np.zeros(len(queries)), np.empty(d, np.float32)
    # One array of fixed shape lets the compiler keep a neighbour's products in registers.
    tried = np.zeros((MOST_AXES + 1) * m, np.float32)
    mirrored, dots = np.zeros((found.shape[1], MOST_AXES), np.float32), np.empty(m, np.float32)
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
        n_mirrored = 0
        least = np.float32(np.inf)
        for attempt in range(n_rounds):
            step = np.float32(0.7**attempt)
            for a in range(m):
                dots[a], tried[TIGHTEST + a] = 1e-12, 0.0
            for c in range(d):
                for a in range(m):
                    tried[U(c * m + a)] = u = best[c] + step * directions[c, a]
                    dots[a] += u * u
            for a in range(m):
                dots[a] = one / np.sqrt(dots[a])
            for c in range(d):
                down, up = np.float32(reach / room[i, 0, c]), np.float32(reach / room[i, 1, c])
                for a in range(m):
                    tried[U(c * m + a)] = u = tried[U(c * m + a)] * dots[a]
                    tried[TIGHTEST + a] = max(tried[TIGHTEST + a], (one - u) * down, (one + u) * up)
            for j in range(k):
                if j == n_mirrored:
                    factor, n_mirrored = 2 * reach / distances[i, j] ** 2, j + 1
                    for c in range(d):
                        mirrored[j, c] = (points[found[i, j], c] - queries[i, c]) * factor
                _tighten(tried, mirrored, j, d)
                if j % 4 == 3:  # No farther neighbour has a larger product than this.
                    most, n_open = np.float32(2.0001 * reach / distances[i, j]), np.int32(0)
                    for a in range(m):
                        n_open = np.int32(n_open + np.int32(tried[TIGHTEST + a] < min(most, least)))
                    if n_open == 0:
                        break
            for a in range(m):
                if tried[TIGHTEST + a] < least:
                    least = tried[TIGHTEST + a]
                    for c in range(d):
                        best[c] = tried[U(c * m + a)]
        radii[i] = 1 / least
    return radii


@compiled
def deepest_voids(points: Floats, skip: Ints, balls: Floats, owners: Ints, least: float) -> Floats:
    """For each point, `least` or the most that a ball is worth there. At its rim that is 0.

    `points` is `(3, n)`. A row of `balls` is a centre, two of one over a radius, and two worths.
    The second of each holds if the ball's second owner is skipped. If its first is, none does.
    """
    found, one = np.full(len(skip), np.float32(least)), np.float32(1)
    bits = found.view(np.int32)
    for k in range(len(balls)):
        x, y, z, source, nearest = balls[k, 0], balls[k, 1], balls[k, 2], owners[k, 0], owners[k, 1]
        shrink, shrink_without, worth, worth_without = (
            balls[k, 3],
            balls[k, 4],
            balls[k, 5],
            balls[k, 6],
        )
        for i in range(len(found)):
            a, b, c = points[0, i] - x, points[1, i] - y, points[2, i] - z
            without = skip[i] == nearest
            depth = one - (shrink_without if without else shrink) * np.sqrt(a * a + b * b + c * c)
            own = (worth_without if without else worth) * depth
            # Positive floats have the order of their bits, and whole numbers compare quicker.
            bits[i] = max(bits[i], np.float32(own * np.float32(skip[i] != source)).view(np.int32))
    return found


@compiled
def places_in(values: Floats, x: Floats) -> Ints:
    """As `np.searchsorted`. The searches go in step, so that their waits for memory overlap."""
    places, size = np.zeros(len(x), np.uint64), len(values)
    while size > 1:
        half = U(size >> 1)
        for i in range(len(x)):
            places[i] += half * U(not values[places[i] + half - U(1)] >= x[i])
        size -= size >> 1
    found = np.empty(len(x), np.int64)
    for i in range(len(x)):
        found[i] = np.int64(places[i]) + (size > 0 and not values[places[i]] >= x[i])
    return found
