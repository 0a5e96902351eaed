"""The sparsity test."""

import math
import warnings
from collections.abc import Iterable
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from surefoot.arrays import Floats, Ints, Table
from surefoot.columns.response import as_groups, as_response
from surefoot.engine.threads import map_blocks
from surefoot.errors import InputError
from surefoot.estimator import TableEstimator, is_auto, one_of, row_labels, share, whole_number
from surefoot.relevance import relevance
from surefoot.sparsity.batch import BatchVerdict, Tally
from surefoot.sparsity.evidence import BLOCK_ROWS, Evidence
from surefoot.sparsity.holes import find_holes, hole_table
from surefoot.sparsity.owners import join_copies
from surefoot.sparsity.reasons import Explainer, sentence

DEFAULT_NEIGHBOURS = {"adaptive": 3, "mean_distance": 30}
N_NEAREST = 3


class SparsityTest(TableEstimator):
    """A test of whether a new row lies where the training rows do.

    Rows drawn like the training rows get `p_value < alpha` about a share `alpha` of the time.

    Parameters
    ----------
    statistic : "adaptive" or "mean_distance"
        "adaptive" looks for empty space round the row in single columns, in the few that matter
        most and in all of them. "mean_distance" is the test of Faires (2021).
    n_neighbors : int or "auto"
        How many neighbours the mean distance is taken over. "auto" is 30 for "mean_distance", as
        in the thesis, and 3 for that part of "adaptive".
    alpha : float
        A row is flagged when its p-value is below this.
    scale : bool
        Whether columns are put on a common scale, so that their units change nothing.
    n_jobs : int or None

    Attributes
    ----------
    relevance_ : array `(p,)`
        How much each column counts. The shares are equal unless `y` was given.
    notes_ : list of str
        Anything about the training table that limits the test.

    Examples
    --------
    >>> train = pd.DataFrame({"age": np.linspace(1, 120, 200)})
    >>> SparsityTest().fit(train).explain(pd.DataFrame({"age": [28, 365]}))["reason"].tolist()
    ['', 'age = 365 is above the training range (1 to 120)']
    """

    def __init__(
        self,
        statistic: str = "adaptive",
        *,
        n_neighbors: int | str = "auto",
        alpha: float = 0.05,
        scale: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.statistic = statistic
        self.n_neighbors = n_neighbors
        self.alpha = alpha
        self.scale = scale
        self.n_jobs = n_jobs

    def fit(self, X: Table, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """Learn where the rows of `X`, `(n, p)`, lie.

        Given `y`, predictors count by how much they matter for it. Given `groups`, such as
        subjects or sites, a row is judged without its own group, as a row of a new group is.
        """
        one_of(self.statistic, "statistic", DEFAULT_NEIGHBOURS)
        share(self.alpha, "alpha")
        adaptive, rows = self.statistic == "adaptive", self._learn_columns(X)
        (n, p), n_categories = rows.shape, self.columns_.n_categories
        if n < 2:
            raise InputError("The sparsity test needs at least 2 training rows, and got 1 sample.")
        if is_auto(self.n_neighbors):
            k = min(DEFAULT_NEIGHBOURS[self.statistic], n - 1)
        elif (k := whole_number(self.n_neighbors, "n_neighbors")) >= n:
            raise InputError(f"n_neighbors={k} needs more than {k} training rows; there are {n}.")
        owners, shares = as_groups(groups, n), None
        if adaptive and y is not None:
            shares = relevance(rows, n_categories, as_response(y, n), self.n_jobs)
        self.rows_, self.groups_ = rows, join_copies(rows, owners) if adaptive else owners
        self.relevance_ = np.full(p, 1 / p) if shares is None else shares
        self.evidence_ = Evidence.learn(
            rows, n_categories, self.groups_, shares, adaptive=adaptive, k=k, scale=self.scale,
            n_jobs=self.n_jobs,
        )  # fmt: skip
        self.notes_ = self._notes(n_groups=int(owners.max()) + 1)
        if not self.can_flag:
            warnings.warn(self.notes_[0], UserWarning, stacklevel=2)
        return self

    @property
    def can_flag(self) -> bool:
        """Whether there are enough training rows for any p-value to be below `alpha`."""
        return self.evidence_.least_p_value < self.alpha

    def set_alpha(self, alpha: float) -> None:
        """Change the level of a fitted test, which needs no new fit."""
        self.alpha = share(alpha, "alpha")
        self.notes_ = self._notes(n_groups=len(np.unique(self.groups_)))

    def _notes(self, n_groups: int) -> list[str]:
        n, needed = len(self.evidence_.left_out), math.floor(1 / self.alpha + 1e-9)
        if not self.can_flag:
            return [
                f"No row can be flagged: too few training rows. With {n:,} the smallest p-value is "
                f"{1 / (n + 1):.3g}, and alpha = {self.alpha:g} needs at least {needed:,}."
            ]
        if n_groups < needed:
            return [
                f"There are only {n_groups} groups, so the share of a new group's rows that is "
                f"flagged can be far from alpha = {self.alpha:g}."
            ]
        return []

    def p_values(self, X: Table) -> Floats:
        """For each row, `(n,)`, the share of left-out training rows that are at least as lonely."""
        rows = self._encode(X)
        return self.evidence_.p_values(self.evidence_.by_view(rows, self.n_jobs).max(axis=1))

    def explain(self, X: Table) -> pd.DataFrame:
        """A table with the index of `X`, and these columns.

        p_value, flagged
            `flagged` is exactly `p_value < alpha`.
        reason
            Words for a flagged row, and for any with an unseen category or a new gap.
        kind
            "beyond range", "gap", "unseen category", "missing value" or empty.
        columns
            The names of the columns responsible.
        nearest_rows
            The positions in the training table of the three most similar rows.
        """
        rows, names = self._encode(X), self.columns_.names
        table, evidence = pd.DataFrame(self.columns_.select(X)), self.evidence_
        scores = evidence.by_view(rows, self.n_jobs)
        explainer = Explainer(self.columns_, evidence, self.rows_)

        def search(block: slice) -> Ints:
            return evidence.distance.nearest(rows[block], N_NEAREST)

        nearest = np.concatenate(map_blocks(search, len(rows), BLOCK_ROWS, self.n_jobs))
        blocks = map_blocks(
            lambda at: explainer.findings(
                rows[at], table.iloc[at], scores[at], self.alpha, nearest[at]
            ),
            len(rows),
            8 * BLOCK_ROWS,
            n_jobs=None,
        )
        findings = [found for block in blocks for found in block]
        p = evidence.p_values(scores.max(axis=1))
        reasons = [sentence(found) for found in findings]
        if not self.can_flag:
            reasons = [
                "; ".join(filter(None, [r, "too few training rows to test"])) for r in reasons
            ]
        result = {
            "p_value": p,
            "flagged": p < self.alpha,
            "reason": pd.array(reasons, dtype=str),
            "kind": pd.array([found[0].kind if found else "" for found in findings], dtype=str),
            "columns": [[names[j] for f in found for j in f.columns] for found in findings],
            "nearest_rows": nearest.tolist(),
        }
        return pd.DataFrame(result).set_axis(row_labels(X, len(rows)))

    def check_batch(self, X: Table) -> BatchVerdict:
        """Whether the rows of `X`, taken together, look like a sample of the training data."""
        return self.check_blocks([X])

    def check_blocks(self, blocks: Iterable[Table]) -> BatchVerdict:
        """`check_batch` for a batch that comes in pieces, in memory that does not grow with it."""
        return self.verdict((X, self.p_values(X)) for X in blocks)

    def verdict(self, tested: Iterable[tuple[Table, Floats]]) -> BatchVerdict:
        """`check_blocks` for pieces that come with their p-values."""
        check_is_fitted(self)
        tally = Tally(len(self.evidence_.left_out), self.n_features_in_)
        for X, p_values in tested:
            tally.add(self._encode(X), p_values)
        return tally.verdict(self.columns_, self.rows_, self.groups_, self.alpha)

    def find_holes(self, most: int = 5) -> pd.DataFrame:
        """The largest empty regions that the training data surrounds: where to collect more.

        There is one row for each hole that chance does not explain at the level `alpha`, so data
        without a hole gives an empty table.

        columns, centre, low, high
            The one to three columns, and in their own units the middle and the extent of the
            ellipse that is empty.
        missing_rows
            How many rows the hole would hold at the density round it.
        p_value, description
        """
        check_is_fitted(self)
        lines = self.evidence_.single
        holes = find_holes(self.rows_, lines, lines.continuous(self.relevance_), self.alpha)
        return hole_table(holes[: whole_number(most, "most")], self.columns_)
