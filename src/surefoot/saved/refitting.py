"""A `SurefootRegressor` from a file of format 1 or 2, whose calibration is no longer used.

It is fitted again from its rows. A file that lacks its weights or its times keeps its predictor,
and is calibrated anew on the left-out predictions that it holds. Updates are then taken in again.
"""

import warnings
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from surefoot.arrays import Floats, Ints, Table
from surefoot.calibration.left_out import Rehearsal
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.encoding import UNSEEN, Columns
from surefoot.columns.responses import Labels, Responses, as_labels
from surefoot.columns.training import TrainingRows, TrainingTable
from surefoot.folds.fold import Fold
from surefoot.folds.plan import Plan
from surefoot.folds.regions import RANDOM
from surefoot.learners.learner import Learnt, Prediction, Predictor
from surefoot.model import SurefootRegressor
from surefoot.notes import Note
from surefoot.sparsity.reference import Reference
from surefoot.sparsity.support import Support
from surefoot.sparsity.times import Period
from surefoot.targets.fitting import Fitting, Prepared
from surefoot.targets.intake import Batch, extended
from surefoot.targets.new_rows import NewRows
from surefoot.targets.target import Target

REFITTED = (
    "This model was saved by an earlier Surefoot. It was fitted again from its rows as it was "
    "opened, so its answers differ from those it gave then. Save it again to skip that wait."
)
KEPT = (
    "This model was saved by an earlier Surefoot, whose file does not hold all that a new fit "
    "needs, such as weights or times. It keeps its fitted predictor, with intervals that were "
    "calibrated anew. Fit it again from its table for the best results."
)
MOST_REPLAYED = 30  # updates. Earlier ones are taken in as one


class OldTarget(NamedTuple):
    """The left-out `rows` had these `means`. Format 1 kept neither their `folds` nor `ranks`."""

    name: str
    y: Floats
    predictor: Predictor
    coordinates: Coordinates
    relevance: Floats
    rows: Ints
    folds: Ints | None
    means: Floats
    ranks: Floats | None


class OldModel(NamedTuple):
    """The fit had the rows before the first of `update_starts`.

    `counted` is None if that fit can be redone. Otherwise it has 1 for each of those rows that had
    any weight. `period` is that of the times.
    """

    settings: dict[str, Any]
    columns: Columns
    rows: Floats
    labels: Labels
    groups: Ints
    update_starts: list[int]
    targets: list[OldTarget]
    counted: Floats | None
    period: Period | None


def _weights_that_even(ranks: Floats) -> Floats:
    """The lost weights made these ranks even, so a row stands for the stretch of ranks round it."""
    edges = np.quantile(ranks, np.linspace(0, 1, int(np.sqrt(len(ranks))) + 2))
    edges[[0, -1]] = 0, 1
    bins = np.searchsorted(edges[1:-1], ranks)
    return np.asarray((np.diff(edges)[bins] + 1e-6) / np.bincount(bins)[bins])


@dataclass(frozen=True)
class _Keeping(Fitting):
    old: dict[str, OldTarget]
    period: Period | None

    def _dated(self, reference: Reference, left_out: Ints) -> Reference:
        """Lost times get stand-ins, for the horizon alone. Left-out rows had a usual horizon."""
        if (period := self.period) is None or not np.isnan(reference.table[:, period.column]).all():
            return reference
        table = reference.table.copy()
        table[:, period.column] = period.last - (period.last - period.first) / 20
        table[left_out, period.column] = period.last
        return replace(reference, table=table)

    def _folds_of(self, table: TrainingTable, held: list[Ints]) -> list[Fold]:
        """With a time column, a fold had learnt from the rows before it."""
        folds = []
        for own in held:
            train = np.setdiff1d(np.arange(len(table)), own)
            if (j := self.roles.time) is not None:
                earlier = train[table.rows[train, j] < table.rows[own, j].min()]
                train = earlier if len(earlier) else train
            folds.append(Fold(RANDOM, train, own))
        return folds

    def target(self, name: str, y: Floats, marks: Ints) -> tuple[Target, Prepared, list[Note]]:
        old, prepared = self.old[name], self.prepared(y)
        table, places = prepared.distinct.table, prepared.distinct.places[old.rows]
        if old.ranks is not None:
            weights = table.weights.copy()
            weights[places] = _weights_that_even(old.ranks) * len(places)
            table = replace(table, weights=weights)
        transform = old.predictor.transform
        centres = transform(old.means)
        if transform.shape != "identity":  # A mean lies above its centre.
            centres += np.average(transform(y[old.rows]) - centres, weights=table.weights[places])
        has_means = self.estimator is not None or self.roles.exposure is not None
        numbers = old.rows % (1 if self.period else 5) if old.folds is None else old.folds
        each = [numbers == fold for fold in np.unique(numbers)]
        left_out = [Prediction(centres[own], old.means[own] if has_means else None) for own in each]
        folds = self._folds_of(table, [places[own] for own in each])
        parts = np.zeros(len(table), np.int64)
        parts[places] = numbers
        plan = Plan(folds, parts, np.arange(len(table)))
        support = Support.learn(self._dated(prepared.reference, old.rows), old.relevance)
        describer = self.describer(old.coordinates, support, old.predictor, self.training.rows)
        learnt = Learnt(old.predictor, left_out)
        rehearsal = Rehearsal(table, support.reference.table, plan, learnt, describer, self.n_jobs)
        bounds = self.limits(prepared)
        notes = [Note("limits", text) for text in bounds.notes]
        return self.calibrated(name, y, rehearsal, bounds), prepared, notes


def _as_given(columns: Columns, rows: Floats) -> Table:
    """A table that a wrapped regressor takes for the one that it was given."""
    if columns.folding is not None:
        return sparse.csr_array(rows)
    table = columns.decode(rows)
    return table if columns.named else table.set_axis(range(table.shape[1]), axis=1)


def _known_by(columns: Columns, rows: Floats) -> Columns:
    """Without the categories that came after these rows."""
    counts = np.nan_to_num(np.fmax.reduce(rows), nan=-1) + 1
    pairs = zip(columns.categories, counts, strict=True)
    return replace(columns, categories=[own and own[: int(n)] for own, n in pairs])


def refitted(old: OldModel) -> SurefootRegressor:
    n = [*old.update_starts, len(old.rows)][0]
    rows, index = old.rows[:n], pd.Index(old.labels, tupleize_cols=False)
    y = np.column_stack([target.y for target in old.targets])
    marks = np.zeros(y.shape, np.int8)
    model = SurefootRegressor(**old.settings)
    model.columns_ = _known_by(old.columns, rows)
    model.n_features_in_ = old.columns.n_given
    groups = pd.factorize(old.groups[:n])[0]
    groups = None if groups.max() == n - 1 else groups
    training = TrainingRows(rows, old.counted, groups, as_labels(index[:n]), [0], [False])
    fitting = model._fitting(_as_given(model.columns_, rows), groups, training, lambda _: None)
    if old.counted is not None:
        by_name = {target.name: target for target in old.targets}
        fitting = _Keeping(**vars(fitting), old=by_name, period=old.period)
    with warnings.catch_warnings(action="ignore"):  # The notes have them.
        fitted = fitting.fit(Responses.exact([target.name for target in old.targets], y[:n]))
        fitted.test.period_ = old.period
        starts = old.update_starts[:1] + old.update_starts[1:][-MOST_REPLAYED:]
        for start, stop in pairwise([*starts, len(old.rows)]):
            own, known = old.rows[start:stop], fitted.test.columns_.n_categories
            seen = np.where((known > 0) & (own >= known), UNSEEN, own)
            new = NewRows.encoded(_as_given(old.columns, own), seen, fitted.test)
            codes = pd.factorize(old.groups[start:stop])[0]
            columns = _known_by(old.columns, old.rows[:stop])
            batch = Batch(columns, own, y[start:stop], marks[start:stop], codes, index[start:stop])
            fitted = extended(fitted, new, np.arange(len(own)), batch, fitting.bounds)
    note = Note("format", REFITTED if old.counted is None else KEPT)
    model._become(fitted._replace(notes=[*fitted.notes, note]), fitted.notes)
    return model
