"""Several statistics joined into one score, and its p-value."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.axes import Tamer
from surefoot.engine.threads import map_blocks, map_threads, serial_blas
from surefoot.sparsity.balls import MOST_AXES, Balls
from surefoot.sparsity.distance import Distance
from surefoot.sparsity.owners import NOBODY
from surefoot.sparsity.single import SingleColumns
from surefoot.sparsity.tails import Tail, p_values
from surefoot.sparsity.unseen import Pairs, Unseen

View = Distance | SingleColumns | Balls | Pairs
MOST_LEFT_OUT, BLOCK_ROWS = 20_000, 1024
# How the false alarms are divided among the kinds of view.
DISTANCE_SHARE, SINGLE_SHARE, PAIRS_SHARE, BALLS_SHARE = 0.1, 0.4, 0.1, 0.4


def _ball_columns(single: SingleColumns, relevance: Floats | None) -> list[Ints]:
    """The sets of columns in which to look for empty balls."""
    ranked = single.continuous(relevance)
    if len(ranked) < 2:
        return []
    if relevance is None:
        return [np.sort(ranked)]
    n_relevant = np.count_nonzero(relevance[ranked] > 0.3 * relevance[ranked[0]])
    sizes = {2, min(3, len(ranked)), min(max(n_relevant, 2), MOST_AXES)}
    return [np.sort(ranked[:size]) for size in sorted(sizes)]


@dataclass
class Evidence:
    """A row's score is its strongest evidence in any view of the table.

    Each view's statistic is put on the scale of a log p-value, and credited with its share of the
    false alarms. The score is then ranked among those of left-out training rows, which makes the
    p-value valid however the views overlap.
    """

    distance: Distance
    single: SingleColumns
    unseen: Unseen
    views: list[View]
    shares: Floats
    tails: list[Tail]
    left_out: Floats  # sorted scores

    @classmethod
    def learn(
        cls,
        rows: Floats,
        n_categories: Ints,
        groups: Ints,
        relevance: Floats | None,
        *,
        adaptive: bool,
        k: int,
        scale: bool,
        n_jobs: int | None,
    ) -> "Evidence":
        n, p = rows.shape
        counted = np.ones(p) if relevance is None else relevance
        single = SingleColumns.learn(rows, n_categories, counted, groups)
        tamer = Tamer.learn(rows, n_categories) if adaptive and scale else None
        distance = Distance.learn(
            rows, n_categories, groups, k, scale, tamer, counted if adaptive else None
        )
        views: list[tuple[View, float]] = [(distance, DISTANCE_SHARE)]
        if adaptive:
            found = map_threads(
                lambda columns: Balls.learn(rows, columns, groups, scale),
                _ball_columns(single, relevance),
                n_jobs,
            )
            balls = [view for view in found if view is not None]
            views += [
                (single, SINGLE_SHARE),
                (Pairs.learn(rows, n_categories, counted, groups), PAIRS_SHARE),
            ]
            views += [(view, BALLS_SHARE / len(balls)) for view in balls]
        shares = np.array([share for _, share in views])
        unseen = Unseen.learn(rows, n_categories, groups)
        evidence = cls(
            distance, single, unseen, [view for view, _ in views], shares / shares.sum(), [],
            np.empty(0),
        )  # fmt: skip

        if adaptive and n > MOST_LEFT_OUT:
            chosen = np.sort(np.random.default_rng(0).choice(n, MOST_LEFT_OUT, replace=False))
            rows, groups = rows[chosen], groups[chosen]
        statistics = evidence._statistics(rows, groups, n_jobs)
        evidence.tails = [Tail.learn(column) for column in statistics.T[:-1]]
        evidence.left_out = np.sort(evidence._on_one_scale(statistics).max(axis=1))
        return evidence

    def _statistics(self, rows: Floats, skip: Ints, n_jobs: int | None) -> Floats:
        def work(block: slice) -> Floats:
            found = np.array([view.statistic(rows[block], skip[block]) for view in self.views])
            # Rounding keeps ties tied in every unit. The thesis's distance may have any scale.
            found = np.round(found, 7) if len(self.views) > 1 else found
            return np.vstack([found, self.unseen.evidence(rows[block], skip[block])]).T

        with serial_blas():
            return np.concatenate(map_blocks(work, len(rows), BLOCK_ROWS, n_jobs))

    def _on_one_scale(self, statistics: Floats) -> Floats:
        for v, tail in enumerate(self.tails):
            statistics[:, v] = tail(statistics[:, v]) + np.log(self.shares[v])
        return statistics

    def by_view(self, rows: Floats, n_jobs: int | None) -> Floats:
        """New rows' scores in each of `views`, and last for anything unseen."""
        rows = self.single.rounded(rows) if len(self.views) > 1 else rows
        return self._on_one_scale(self._statistics(rows, np.full(len(rows), NOBODY), n_jobs))

    @property
    def least_p_value(self) -> float:
        return 1 / (len(self.left_out) + 1)

    def p_values(self, scores: Floats) -> Floats:
        return p_values(self.left_out, scores)
