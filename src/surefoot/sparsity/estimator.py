"""The sparsity test."""

import math
import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.extensions import ExtensionArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from surefoot.arrays import Floats, Ints, Table
from surefoot.columns.encoding import Columns
from surefoot.columns.response import as_groups, as_response
from surefoot.columns.training import TrainingTable
from surefoot.engine.threads import serial_blas
from surefoot.errors import InputError
from surefoot.estimator import (
    TableEstimator,
    all_or_nothing,
    is_auto,
    one_of,
    row_labels,
    share,
    whole_number,
)
from surefoot.folds.copies import Distinct
from surefoot.folds.groups import NOBODY
from surefoot.learners.word_ridge import score_texts
from surefoot.relevance import relevance
from surefoot.sparsity.batch import BatchCounts, BatchVerdict
from surefoot.sparsity.distance import N_NEAREST, Distance
from surefoot.sparsity.evidence import BLOCK_ROWS, Evidence, Judged
from surefoot.sparsity.hole_table import hole_table
from surefoot.sparsity.holes import empty_interior, find_holes
from surefoot.sparsity.lookup import Lookup
from surefoot.sparsity.map_holes import map_holes
from surefoot.sparsity.reasons import REMARK, Explainer, Finding, sentence
from surefoot.sparsity.reference import Reference
from surefoot.sparsity.times import Period
from surefoot.sparsity.wording import Wording
from surefoot.stored import stored

DEFAULT_NEIGHBOURS = {"adaptive": N_NEAREST, "mean_distance": 30}


class Tested(NamedTuple):
    scores: Floats  # `Evidence.by_view`
    p_values: Floats
    nearest: Floats  # `Distance.mean_distances`


@stored("SparsityTest")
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
    text_columns : list or None
        The columns of free text. By default they are found.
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

    reference_: Reference
    relevance_: Floats
    evidence_: Evidence
    period_: Period | None
    wordings_: list[Wording]
    notes_: list[str]

    def __init__(
        self,
        statistic: str = "adaptive",
        *,
        n_neighbors: int | str = "auto",
        alpha: float = 0.05,
        scale: bool = True,
        text_columns: Sequence[str | int] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.statistic = statistic
        self.n_neighbors = n_neighbors
        self.alpha = alpha
        self.scale = scale
        self.text_columns = text_columns
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """Learn where the rows of `X`, `(n, p)`, lie.

        Given `y`, predictors count by how much they matter for it. Given `groups`, such as
        subjects or sites, a row is judged without its own group, as a row of a new group is.
        """
        adaptive, found = self.statistic == "adaptive", None
        rows = self._learn_columns(X, not adaptive, texts=self.text_columns)
        n_categories, texts = self.columns_.n_categories, self.columns_.texts
        response = as_response(y, len(rows)) if adaptive and y is not None else np.zeros(len(rows))
        table = TrainingTable.of(self.columns_, rows, response, as_groups(groups, len(rows)))
        codes = table.groups
        if adaptive:
            table, _, codes, _ = Distinct.of(table)
        if adaptive and y is not None:
            with serial_blas():
                read = score_texts(table, table.rows, np.arange(len(table)))[1]
            found = relevance(read, n_categories, table.y, self.n_jobs)
        reference = Reference(rows, n_categories, codes, table.positions, [*texts], None, len(rows))
        return self.fit_encoded(self.columns_, reference, table.weights, found, None)

    def fit_encoded(
        self,
        columns: Columns,
        reference: Reference,
        weights: Floats,
        relevance: Floats | None,
        period: Period | None,
        distance: Distance | None = None,
        judged: Judged | None = None,
    ) -> Self:
        """`fit` for a table that is already encoded and grouped, as in `SurefootRegressor`.

        Its `distance` is used if that is the one which the settings ask for. If its rows are
        made up, the real ones are `judged`.
        """
        one_of(self.statistic, "statistic", DEFAULT_NEIGHBOURS)
        share(self.alpha, "alpha")
        adaptive, (n, p) = self.statistic == "adaptive", reference.rows.shape
        if n < 2:
            raise InputError("The sparsity test needs at least 2 training rows, and got 1 sample.")
        if is_auto(self.n_neighbors):
            k = min(DEFAULT_NEIGHBOURS[self.statistic], n - 1)
        elif (k := whole_number(self.n_neighbors, "n_neighbors")) >= n:
            raise InputError(f"n_neighbors={k} needs more than {k} training rows; there are {n}.")
        relevance = relevance if adaptive else None
        self.columns_, self.n_features_in_ = columns, columns.n_given
        self.reference_, self.period_ = reference, period
        self.relevance_ = np.full(p, 1 / p) if relevance is None else relevance
        if distance is None or not (adaptive and self.scale and distance.k == k):
            counted = np.ones(p) if adaptive and relevance is None else relevance
            distance = Distance.learn(reference, k, self.scale, counted)
        if judged is None:
            rows = reference.table[reference.used] if columns.texts else reference.rows
            judged = Judged(rows, reference.groups, weights)
        self.evidence_ = Evidence.learn(
            reference, judged, relevance, distance, self.scale, self.n_jobs
        )
        self.wordings_ = Wording.for_each(columns, judged, self.relevance_)
        self.notes_ = self._notes()
        if not self.can_flag:
            warnings.warn(self.notes_[0], UserWarning, stacklevel=4)
        return self

    @property
    def rows_(self) -> Floats:
        """The training table, encoded. It is made up if the model keeps no rows."""
        return self.reference_.table

    @property
    def groups_(self) -> Ints:
        """A number for each training row's group, with copies joined."""
        return self.reference_.all_groups

    @property
    def can_flag(self) -> bool:
        """Whether there are enough training rows for any p-value to be below `alpha`."""
        return self.evidence_.least_p_value < self.alpha

    @property
    def _share_of_views(self) -> float:
        """Of the false alarms. Free text has the rest."""
        return 1 - sum(own.share for own in self.wordings_)

    def check_has_rows(self, what: str, error: type[Exception] = InputError) -> None:
        check_is_fitted(self)
        if self.reference_.is_made_up:
            raise error(
                f"This model was fitted without its rows, and cannot give {what}. Fit it again "
                "without keep_rows=False or --without-rows."
            )

    def set_alpha(self, alpha: float) -> None:
        """Change the level of a fitted test, which needs no new fit."""
        self.alpha = share(alpha, "alpha")
        self.notes_ = self._notes()

    def _notes(self) -> list[str]:
        n, needed = len(self.evidence_.left_out), math.floor(1 / self.alpha + 1e-9)
        if not self.can_flag:
            return [
                f"No row can be flagged: too few training rows. With {n:,} the smallest p-value is "
                f"{1 / (n + 1):.3g}, and alpha = {self.alpha:g} needs at least {needed:,}."
            ]
        n_groups = np.count_nonzero(np.bincount(self.reference_.groups))
        if n_groups < needed and self.reference_.location is None:
            return [
                f"There are only {n_groups} groups, so the share of a new group's rows that is "
                f"flagged can be far from alpha = {self.alpha:g}."
            ]
        return []

    def in_one_precision(self, rows: Floats) -> Floats:
        """Encoded rows, with any training value that came in another precision put as it was."""
        return self.evidence_.single.in_one_precision(rows)

    def _encode(self, X: Table) -> Floats:
        rows = super()._encode(X)
        return self.in_one_precision(rows)

    def p_values(self, X: Table) -> Floats:
        """For each row, `(n,)`, the share of left-out training rows that are at least as lonely."""
        return self.test_encoded(self._encode(X), self.n_jobs).p_values

    def test_encoded(self, rows: Floats, n_jobs: int | None) -> Tested:
        """All that the test finds of encoded rows, short of the words."""
        evidence, seen = self.evidence_, self.reference_.hide(rows)
        scores, nearest = evidence.by_view(seen, n_jobs)
        p_values = np.minimum(evidence.p_values(scores.max(axis=1)) / self._share_of_views, 1)
        for wording in self.wordings_:
            p_values = np.minimum(p_values, wording.p_values(rows))
        if self.period_ is not None:
            p_values[self.period_.is_odd(rows)] = evidence.least_p_value
        return Tested(scores, p_values, nearest)

    def explain(self, X: Table) -> pd.DataFrame:
        """A table with the index of `X`, and these columns.

        p_value, flagged
            `flagged` is exactly `p_value < alpha`.
        reason
            Words for a flagged row. Any other has none, unless it has an unseen category or a newly
            missing value: then they start with "remark, not flagged:".
        kind
            "beyond range", "gap", "unseen category", "missing value", "unfamiliar text" or empty.
        columns
            The names of the columns responsible.
        nearest_rows
            The positions in the training table of the three most similar rows, if it was kept.
        """
        rows = self._encode(X)
        nearest = Lookup(self.evidence_.distance, self.reference_)(rows, N_NEAREST, self.n_jobs)[1]
        found = self.explain_tested(X, rows, self.test_encoded(rows, self.n_jobs))
        return found.assign(
            nearest_rows=nearest[:, : 0 if self.reference_.is_made_up else None].tolist()
        )

    def reasons(self, X: Table) -> pd.DataFrame:
        """`explain` without `nearest_rows`, which take a search of all the training rows."""
        rows = self._encode(X)
        return self.explain_tested(X, rows, self.test_encoded(rows, self.n_jobs))

    def _findings(self, X: Table, encoded: Floats, scores: Floats) -> dict[int, list[Finding]]:
        """Of those rows that have any, by their position."""
        rows, evidence = self.reference_.hide(encoded), self.evidence_
        has_labels, explainer = any(self.columns_.categories), Explainer(self.columns_, evidence)
        alpha = self.alpha * self._share_of_views
        is_new = evidence.unseen.by_column(rows, np.full(len(rows), NOBODY)).any(axis=1)
        noted = np.flatnonzero(is_new | (evidence.p_values(scores.max(axis=1)) < alpha))
        if not (len(noted) or self.period_ or self.wordings_):
            return {}
        table = pd.DataFrame(self.columns_.select(X) if has_labels else encoded, copy=False)
        found = dict[int, list[Finding]]()
        for at in (noted[k : k + 8 * BLOCK_ROWS] for k in range(0, len(noted), 8 * BLOCK_ROWS)):
            own = explainer.findings(rows[at], table.iloc[at], scores[at], alpha)
            found.update(zip(at.tolist(), own, strict=True))
        for i, finding in self.period_.findings(self.columns_, encoded) if self.period_ else ():
            found.setdefault(i, []).insert(0, finding)
        for wording in self.wordings_:
            for i, finding in wording.findings(self.columns_, encoded, table, self.alpha):
                found.setdefault(i, []).insert(0, finding)
        return found

    def _sentences(
        self, findings: dict[int, list[Finding]], tested: Tested, remarks: dict[int, str]
    ) -> ExtensionArray:
        texts = [""] * len(tested.p_values)
        for i, found in findings.items():
            texts[i] = sentence(found)
        for i, remark in remarks.items():
            texts[i] = "; ".join(filter(None, [texts[i], remark]))
        if not self.can_flag:
            texts = ["; ".join(filter(None, [t, "too few training rows to test"])) for t in texts]
        pairs = zip(texts, (tested.p_values >= self.alpha).tolist(), strict=True)
        return pd.array([REMARK * (passed and bool(t)) + t for t, passed in pairs], dtype=str)

    def sentences(
        self, X: Table, encoded: Floats, tested: Tested, remarks: dict[int, str]
    ) -> ExtensionArray:
        """Only the `reason` column of `explain_tested`, which ends with any `remarks` on a row."""
        return self._sentences(self._findings(X, encoded, tested.scores), tested, remarks)

    def explain_tested(self, X: Table, encoded: Floats, tested: Tested) -> pd.DataFrame:
        """`reasons` for rows that have been through `test_encoded`."""
        findings, names = self._findings(X, encoded, tested.scores), self.columns_.names
        each = [findings.get(i, ()) for i in range(len(encoded))]
        result = {
            "p_value": tested.p_values,
            "flagged": tested.p_values < self.alpha,
            "reason": self._sentences(findings, tested, {}),
            "kind": pd.array([own[0].kind if own else "" for own in each], dtype=str),
            "columns": [[names[j] for finding in own for j in finding.columns] for own in each],
        }
        return pd.DataFrame(result).set_axis(row_labels(X, len(each)))

    def check_batch(self, X: Table) -> BatchVerdict:
        """Whether the rows of `X`, taken together, look like a sample of the training data."""
        return self.check_blocks([X])

    def check_blocks(self, blocks: Iterable[Table]) -> BatchVerdict:
        """`check_batch` for a batch that comes in pieces, in memory that does not grow with it."""
        check_is_fitted(self)
        reference = self.reference_
        counts = BatchCounts(len(self.evidence_.left_out), len(self.columns_.names))
        for rows in map(self._encode, blocks):
            counts.add(reference.hide(rows), self.test_encoded(rows, self.n_jobs).p_values)
        return counts.verdict(self.columns_, reference, self.alpha)

    def find_holes(self, most: int = 5, among: Sequence[str | int] | None = None) -> pd.DataFrame:
        """The largest empty regions that the training data surrounds: where to collect more.

        There is one row for each hole that chance does not explain at the level `alpha`, so data
        without a hole gives an empty table. `among` names the only columns to look in.

        columns, centre, low, high
            The one to three columns, and in their own units the middle and the extent of the
            ellipse that is empty. For the inside of a two-level design they are its factors.
            A location's holes are circles on the map, and come first.
        missing_rows
            How many rows the hole would hold at the density round it.
        p_value, description
        """
        self.check_has_rows("the holes among them")
        lines = self.evidence_.single
        places = set(
            range(len(self.columns_.names)) if among is None else map(self.columns_.find, among)
        )
        holes = [
            hole for hole in empty_interior(lines, self.columns_) if places.issuperset(hole.columns)
        ]
        if self.reference_.located and places.issuperset(self.reference_.located):
            holes += map_holes(self.reference_, self.alpha)
        holes += find_holes(lines, lines.continuous(), self.alpha, places)
        return hole_table(holes[: whole_number(most, "most")], self.columns_)
