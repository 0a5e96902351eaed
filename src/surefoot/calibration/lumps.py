"""Lumps of probability: values that many rows have exactly."""

from dataclasses import replace

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.forecasts.outcomes import Outcomes

FEWEST_ROWS, LEAST_SHARE = 3, 0.005
MOST_CURVES = 4000
ROUNDING = 1e-9  # of the range of the target


def _pooled_quantiles(curves: Floats, weights: Floats, levels: Floats, asked: Floats) -> Floats:
    """Quantiles of the rows' distributions taken together."""
    cells = np.diff(np.concatenate([[0], (levels[1:] + levels[:-1]) / 2, [1]]))
    order = np.argsort(curves, axis=None)
    masses = np.outer(weights, cells).ravel()[order]
    reached = (np.cumsum(masses) - masses / 2) / masses.sum()
    return np.asarray(np.interp(asked, reached, curves.ravel()[order]))


def _closing_up(edges: Floats, goals: Floats) -> tuple[Floats, Floats]:
    """Knots and shifts that take the stretches' `edges` to `goals`, and fade as far again."""
    shifts, outward = goals - edges, np.resize([-1, 1], len(edges))
    fading = edges + 2 * outward * np.abs(shifts)
    # Between two stretches the shift comes back to nothing only if there is room.
    room = np.concatenate([[True], np.repeat(fading[1:-1:2] < fading[2::2], 2), [True]])
    knots = np.append(edges, fading[room])
    order = np.argsort(knots, kind="stable")
    return knots[order], np.append(shifts, np.zeros(room.sum()))[order]


def _swallowed(places: Ints, values: Floats, counts: Ints, cuts: Floats) -> Bools:
    """Which lumps lie well inside a far larger one's stretch, as 0.1 mm of rain does in none."""
    middles = np.concatenate([values[:1], (values[1:] + values[:-1]) / 2, values[-1:]])
    inside = (cuts[places, None] < middles[places]) & (middles[places + 1] < cuts[places + 1, None])
    return np.asarray((inside & (counts[places, None] >= 3 * counts[places])).any(axis=0))


def with_lumps(
    outcomes: Outcomes, y: Floats, weights: Floats, curves: Floats, levels: Floats
) -> Outcomes:
    """Give each lump the stretch of latent values that holds its share of the left-out rows.

    `curves` are those rows' latent quantiles, in the target's units. A stretch always holds its
    own lump, so an interval that covered the lump still does.
    """
    values, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    places = np.flatnonzero(counts >= max(FEWEST_ROWS, LEAST_SHARE * len(y)))
    if not len(places):
        return outcomes
    some = slice(None, None, -(-len(y) // MOST_CURVES))
    masses = np.bincount(codes[some], weights[some], len(values))
    reached = np.append(0, np.cumsum(masses) / masses.sum())
    cuts = _pooled_quantiles(curves[some], weights[some], levels, reached)
    places = places[~_swallowed(places, values, counts, cuts)]
    lumps = values[places]
    slack = min(
        ROUNDING * (np.ptp(values) or abs(values[0]) or 1), np.diff(values).min(initial=1) / 4
    )
    half = slack if outcomes.grid is None else outcomes.grid.step / outcomes.grid.divisor / 2
    # No row has shown where the outermost values end, unless there is only one.
    if len(values) > 1:
        cuts[[0, -1]] = values[0] - half, values[-1] + half
    starts = np.clip(cuts[places], np.append(-np.inf, lumps[:-1] + slack), lumps - slack)
    ends = np.clip(cuts[places + 1], lumps + slack, np.append(lumps[1:] - slack, np.inf))
    # Two lumps with nothing seen between them share one cut, and so leave no room for anything.
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    edges, goals = np.column_stack([starts, ends]), np.column_stack([lumps - half, lumps + half])
    knots, shifts = _closing_up(edges.ravel(), goals.ravel())
    return replace(outcomes, lumps=lumps, starts=starts, ends=ends, knots=knots, shifts=shifts)
