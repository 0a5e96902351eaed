"""Several statistics joined into one score, and its p-value."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.threads import map_blocks, map_threads, serial_blas
from surefoot.folds.groups import NOBODY, group_sizes
from surefoot.sparsity.balls import MOST_AXES, Balls
from surefoot.sparsity.distance import Distance
from surefoot.sparsity.reference import Reference
from surefoot.sparsity.single import SingleColumns
from surefoot.sparsity.tails import Ranking, Tail
from surefoot.sparsity.unseen import Pairs, Unseen
from surefoot.stored import stored

View = Distance | SingleColumns | Balls | Pairs
MOST_LEFT_OUT, BLOCK_ROWS = 10_000, 1024
# How the false alarms are divided among the kinds of view.
DISTANCE_SHARE, SINGLE_SHARE, PAIRS_SHARE, BALLS_SHARE = 0.1, 0.4, 0.1, 0.4


def _ball_columns(single: SingleColumns, relevance: Floats | None) -> list[Ints]:
    """The sets of columns in which to look for empty balls."""
    ranked = single.continuous()
    if len(ranked) < 2:
        return []
    if relevance is None:
        return [np.sort(ranked)]
    n_relevant = np.count_nonzero(relevance[ranked] > 0.3 * relevance[ranked[0]])
    sizes = {2, min(3, len(ranked)), min(max(n_relevant, 2), MOST_AXES)}
    return [np.sort(ranked[:size]) for size in sorted(sizes)]


@stored("evidence")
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
    alarm_shares: Floats
    tails: list[Tail]
    left_out: Ranking

    @classmethod
    def learn(
        cls,
        reference: Reference,
        weights: Floats,
        relevance: Floats | None,
        *,
        adaptive: bool,
        k: int,
        scale: bool,
        n_jobs: int | None,
    ) -> "Evidence":
        rows, n_categories, groups = reference.rows, reference.n_categories, reference.groups
        n, p = rows.shape
        counted = np.ones(p) if relevance is None else relevance
        single = SingleColumns(reference, counted)
        distance = Distance.learn(reference, k, scale, counted if adaptive else None)
        views: list[tuple[View, float]] = [(distance, DISTANCE_SHARE)]
        if adaptive:
            found = map_threads(
                lambda columns: Balls.learn(reference, columns, scale),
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
        unseen, unranked = (
            Unseen.learn(rows, n_categories, groups),
            Ranking(np.empty(0), np.empty(0)),
        )
        evidence = cls(
            distance, single, unseen, [view for view, _ in views], shares / shares.sum(), [],
            unranked,
        )  # fmt: skip

        if adaptive and n > MOST_LEFT_OUT:
            # The rows of small groups count the most, and so are the likeliest to be taken.
            lots = np.random.default_rng(0).random(n) * group_sizes(groups)
            chosen = np.sort(np.argsort(lots)[:MOST_LEFT_OUT])
            rows, groups, weights = rows[chosen], groups[chosen], weights[chosen]
        statistics = evidence._statistics(rows, groups, n_jobs)
        for view, column in zip(evidence.views, statistics.T, strict=False):
            # Rows that lack a ball's columns must not hand their false alarms to the others.
            seen = column[column > 0] if isinstance(view, Balls) else column
            evidence.tails.append(Tail.learn(seen if len(seen) else column))
        scores = evidence._on_one_scale(statistics).max(axis=1)
        evidence.left_out = Ranking.learn(scores, groups, weights)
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
            statistics[:, v] = tail(statistics[:, v]) + np.log(self.alarm_shares[v])
        return statistics

    def by_view(self, rows: Floats, n_jobs: int | None) -> Floats:
        """New rows' scores in each of `views`, and last for anything unseen."""
        rows = self.single.rounded(rows) if len(self.views) > 1 else rows
        return self._on_one_scale(self._statistics(rows, np.full(len(rows), NOBODY), n_jobs))

    @property
    def least_p_value(self) -> float:
        return 1 / (len(self.left_out) + 1)

    def p_values(self, scores: Floats) -> Floats:
        return self.left_out.p_values(scores)

    def unknown_relevance(self, rows: Floats, relevance: Floats) -> Floats:
        """`Pairs.unknown_relevance`, or 0 if pairs are not looked at."""
        found = (v.unknown_relevance(rows, relevance) for v in self.views if isinstance(v, Pairs))
        return next(found, np.zeros(len(rows)))
