"""Several statistics joined into one score, and its p-value."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.engine.threads import map_blocks, serial_blas
from surefoot.folds.groups import NOBODY, group_sizes
from surefoot.sparsity.balls import Balls
from surefoot.sparsity.distance import Distance
from surefoot.sparsity.fingerprints import Fingerprints
from surefoot.sparsity.nearness import Nearness
from surefoot.sparsity.places import Places
from surefoot.sparsity.reference import Reference
from surefoot.sparsity.relations import Relations
from surefoot.sparsity.single import SingleColumns
from surefoot.sparsity.tails import Ranking, Tail
from surefoot.sparsity.unseen import Pairs, Unseen
from surefoot.sparsity.views import DISTANCE_SHARE, View, adaptive_views
from surefoot.sparsity.voids import Voids
from surefoot.stored import stored

MOST_LEFT_OUT, BLOCK_ROWS = 10_000, 1024


class Judged(NamedTuple):
    """The real training rows, encoded. New rows are ranked among them."""

    rows: Floats
    groups: Ints
    weights: Floats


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
    nearness: Nearness | None
    views: list[View]
    alarm_shares: Floats
    tails: list[Tail]
    left_out: Ranking
    beyond_doubt: float = 3.0  # a score this far above every left-out row's

    @classmethod
    def learn(
        cls,
        reference: Reference,
        judged: Judged,
        relevance: Floats | None,
        distance: Distance,
        scale: bool,
        n_jobs: int | None,
    ) -> "Evidence":
        rows, n_categories, groups = reference.rows, reference.n_categories, reference.groups
        counted = np.ones(rows.shape[1]) if relevance is None else relevance
        single = SingleColumns(reference, counted)
        adaptive = distance.stretch is not None
        views: list[tuple[View, float]] = [(distance, DISTANCE_SHARE)]
        if adaptive:
            with serial_blas():
                views += adaptive_views(single, relevance, scale, n_jobs)
        nearness = None
        if adaptive and reference.location is None:
            nearness = Nearness.learn(reference.sample, single.continuous()[:2], counted)
        shares = np.array([share for _, share in views])
        unseen, unranked = (
            Unseen.learn(rows, n_categories, groups),
            Ranking(np.empty(0), np.empty(0)),
        )
        evidence = cls(
            distance, single, unseen, nearness, [view for view, _ in views], shares / shares.sum(),
            [], unranked,
        )  # fmt: skip

        if reference.is_made_up:
            rows = single.rounded(reference.hide(judged.rows))
        groups, weights, n = judged.groups, judged.weights, len(rows)
        if adaptive and n > MOST_LEFT_OUT:
            # The rows of small groups count the most, and so are the likeliest to be taken.
            lots = np.random.default_rng(0).random(n) * group_sizes(groups)
            chosen = np.sort(np.argsort(lots)[:MOST_LEFT_OUT])
            rows, groups, weights = rows[chosen], groups[chosen], weights[chosen]
        skip = np.full(len(rows), NOBODY) if reference.is_made_up else groups
        statistics = evidence._statistics(rows, skip, n_jobs)
        applies = evidence._applies(rows)
        for view, column, own in zip(evidence.views, statistics.T, applies.T, strict=False):
            # A row at the edge of the data, or on another row, touches no ball at all.
            seen = column[column > 0 if isinstance(view, Balls) else own]
            evidence.tails.append(Tail.learn(seen if len(seen) else column))
        scores = evidence._on_one_scale(statistics, rows, skip).max(axis=1)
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

    def _applies(self, rows: Floats) -> Bools:
        """Whether each view can judge each row. Some need all of their columns."""
        applies = np.ones((len(rows), len(self.views)), np.bool_)
        for v, view in enumerate(self.views):
            if isinstance(view, Balls | Voids | Relations | Places):
                applies[:, v] = ~np.isnan(rows[:, view.columns]).any(axis=1)
        return applies

    def _on_one_scale(self, statistics: Floats, rows: Floats, skip: Ints) -> Floats:
        discounts = 0 if self.nearness is None else self.nearness.discounts(rows, skip)
        # A row's false alarms are divided among the views that can judge it.
        totals = self._applies(rows) @ self.alarm_shares
        for v, (view, tail) in enumerate(zip(self.views, self.tails, strict=True)):
            doubt: Floats | float = float(isinstance(view, Distance))
            if isinstance(view, SingleColumns | Balls | Voids):
                doubt = view.could_be_chance(statistics[:, v])
            statistics[:, v] = tail(statistics[:, v]) + np.log(
                self.alarm_shares[v] / totals.round(9)
            )
            statistics[:, v] -= doubt * discounts
        return statistics

    def by_view(self, rows: Floats, n_jobs: int | None) -> tuple[Floats, Floats]:
        """New rows' scores in each of `views` and for anything unseen; and their distances."""
        rows = self.single.rounded(rows) if len(self.views) > 1 else rows
        skip = np.full(len(rows), NOBODY)
        statistics = self._statistics(rows, skip, n_jobs)
        nearest = (
            statistics[:, 0].copy() if self.distance.stretch is None else np.exp(statistics[:, 0])
        )
        return self._on_one_scale(statistics, rows, skip), nearest

    @property
    def least_p_value(self) -> float:
        return 1 / (len(self.left_out) + 1)

    def p_values(self, scores: Floats) -> Floats:
        return self.left_out.p_values(scores)

    def unknown_relevance(self, rows: Floats, scores: Floats, relevance: Floats) -> Floats:
        """The relevance of cells that go together as no training row's did, given `by_view`."""
        found = np.zeros(len(rows))
        for view, own in zip(self.views, scores.T, strict=False):
            if isinstance(view, Pairs):
                found = np.maximum(found, view.unknown_relevance(rows, relevance))
            elif isinstance(view, Relations | Fingerprints):
                surely = np.clip((own - self.left_out.scores[-1]) / self.beyond_doubt, 0, 1)
                if isinstance(view, Relations):
                    surely *= view.is_known_at(rows)
                found = np.maximum(found, surely * view.relevance(relevance))
        return found
