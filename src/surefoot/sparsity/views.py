"""Which views of a table the adaptive test takes, and how its false alarms are divided."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.threads import map_threads
from surefoot.sparsity.balls import MOST_AXES, Balls
from surefoot.sparsity.distance import Distance
from surefoot.sparsity.fingerprints import Fingerprints
from surefoot.sparsity.places import Places
from surefoot.sparsity.relations import Relations
from surefoot.sparsity.single import SingleColumns
from surefoot.sparsity.unseen import Pairs
from surefoot.sparsity.voids import Voids

View = Distance | SingleColumns | Balls | Voids | Pairs | Relations | Fingerprints | Places
# Each kind's share, before they are scaled to sum to 1. They were tuned on the carved main and
# other tables of the benchmarks.
DISTANCE_SHARE, SINGLE_SHARE, BALLS_SHARE, VOIDS_SHARE = 0.1, 0.6, 0.15, 0.5
PAIRS_SHARE, RELATIONS_SHARE, FINGERPRINTS_SHARE = 0.1, 0.1, 1.5
PLACES_SHARE = 1.0  # where only the place matters
MOST_WHATEVER_THEY_MATTER, MOST_TRIPLED = 6, 4


def _ball_columns(ranked: Ints, relevance: Floats | None) -> list[Ints]:
    """The sets of columns in which to look for empty balls."""
    if len(ranked) < 2:
        return []
    if relevance is None:
        return [np.sort(ranked)]
    n_relevant = np.count_nonzero(relevance[ranked] > 0.3 * relevance[ranked[0]])
    sizes = {2, min(3, len(ranked)), min(max(n_relevant, 2), MOST_AXES)}
    if len(ranked) <= MOST_WHATEVER_THEY_MATTER:
        sizes.add(len(ranked))
    return [np.sort(ranked[:size]) for size in sorted(sizes)]


def _void_columns(ranked: Ints, relevance: Floats | None) -> list[tuple[Ints, float]]:
    """Triples of columns and their weights. In a plane, the balls that a row touches do better."""
    if relevance is None and len(ranked) > 3:
        return []
    triples = [np.sort(three) for three in combinations(ranked[:MOST_TRIPLED], 3)]
    return list(zip(triples, [2.0, *[0.5] * len(triples)], strict=False))


def adaptive_views(
    single: SingleColumns, relevance: Floats | None, scale: bool, n_jobs: int | None
) -> list[tuple[View, float]]:
    """All but the distance, with their shares. A kind that does not apply is left out."""
    reference, ranked = single.reference.sample, single.continuous()
    for_balls, for_voids = _ball_columns(ranked, relevance), _void_columns(ranked, relevance)
    sets = list({tuple(columns) for columns in for_balls + [columns for columns, _ in for_voids]})
    learnt = map_threads(lambda own: Balls.learn(reference, np.array(own), scale), sets, n_jobs)
    spaces = {own: view for own, view in zip(sets, learnt, strict=True) if view is not None}
    voids = [(Voids.learn(spaces[tuple(c)]), w) for c, w in for_voids if tuple(c) in spaces]
    pairs = Pairs.learn(single.reference, single.relevance)
    matters = single.relevance[reference.located].sum() / single.relevance.sum()
    kinds: list[tuple[float, Sequence[tuple[View, float]]]] = [
        (SINGLE_SHARE, [(single, 1)]),
        (PAIRS_SHARE, [(pairs, 1)]),
        (
            BALLS_SHARE + VOIDS_SHARE * (not voids),
            [(spaces[own], 1) for own in map(tuple, for_balls) if own in spaces],
        ),
        (VOIDS_SHARE, voids),
        (RELATIONS_SHARE, [(view, 1) for view in Relations.find(reference)]),
        (FINGERPRINTS_SHARE, [(view, 1) for view in Fingerprints.find(single.reference)]),
        (PLACES_SHARE * np.sqrt(matters), [(view, 1) for view in Places.find(reference)]),
    ]
    return [
        (view, share * weight / sum(weight for _, weight in views))
        for share, views in kinds
        for view, weight in views
    ]
