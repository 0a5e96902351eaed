"""An update as a whole: which rows are new, the longer table, and its sparsity test."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from surefoot.arrays import Floats, Ints
from surefoot.columns import limits
from surefoot.columns.bounds import Bounds
from surefoot.columns.encoding import Columns
from surefoot.columns.marks import EXACT
from surefoot.columns.responses import Responses
from surefoot.columns.training import TrainingTable
from surefoot.engine.threads import serial_blas
from surefoot.errors import InputError
from surefoot.estimator import row_labels
from surefoot.learners.blend import Blend
from surefoot.notes import Note, merged
from surefoot.sparsity.distance import Distance
from surefoot.targets.new_rows import NewRows
from surefoot.targets.repeats import held_already
from surefoot.targets.screening import screen, slips_notes
from surefoot.targets.target import Fitted, Target
from surefoot.targets.updating import Update
from surefoot.wording import count, short

CENSORED_ROUNDS = 4


class Batch(NamedTuple):
    """Rows to take in, encoded by `columns`, which has any categories that they bring."""

    columns: Columns
    rows: Floats
    y: Floats
    marks: Ints
    groups: Ints
    index: pd.Index


def _checked(new: NewRows, target: Target, responses: Responses, bounds: Bounds | None) -> Floats:
    """The targets, with NaN where a row says nothing."""
    y = responses.values.copy()
    for k, own in enumerate(y.T):
        with responses.naming(k):
            table = target.roles.table(TrainingTable.of(new.test.columns_, new.rows, own, None))
            own[table.weights == 0] = np.nan
            if bounds is not None:
                bounds.check(own, table.weights > 0)
    if np.isnan(y).all():
        raise InputError("No row has a known target, so there is nothing to take in.")
    return y


def _update_note(target: Target) -> list[Note]:
    """What the updates so far have changed."""
    if (drift := target.drift) is None:
        return []
    last = drift.history.take(np.flatnonzero(drift.history.times == drift.history.times.max()))
    change = float(np.mean(drift.changes(target.support.reference.table[last.rows], last.means)))
    size = f"{abs(change):.1%}" if drift.proportional else short(abs(change))
    side = "higher" if change >= 0 else "lower"
    moved = f"Predictions are now about {size} {side} than the fit gave"
    if target.roles.panel is not None and isinstance(target.inner, Blend):
        moved = "Each series now goes on from its latest value"
    text = (
        f"{count(len(drift.history.rows), 'row')} came by update. {moved}, and intervals are "
        f"{drift.width:.2f} times as wide for their level."
    )
    return [Note("update", text, target=target.name)]


def _updated(target: Target, new: NewRows, taken: Ints, marks: Ints, distance: Distance) -> Target:
    """Censored outcomes are drawn from the model as the update leaves it, which takes rounds."""
    if not marks.any():
        return Update(target, new, taken, distance).run()
    first, guess = len(target.given) - len(taken), target
    y, all_marks = np.full(len(new), np.nan), np.zeros(len(new), np.int64)
    y[taken], all_marks[taken] = target.given[first:], marks
    for _ in range(CENSORED_ROUNDS):
        drawn = guess.forecast(new, None).completed(y, all_marks)[taken]
        if grid := target.calibration.outcomes.grid:
            drawn = np.where(marks > 0, grid.at_least(drawn), grid.at_most(drawn))
        censored = target.censored.including(marks, drawn, first)
        found = Update(replace(target, censored=censored), new, taken, distance).run()
        if found.drift is not None:  # Wider draws would widen the next round's, without end.
            width = 1.0 if target.drift is None else target.drift.width
            guess = replace(found, drift=replace(found.drift, width=width, places=None))
    return found


def fresh_rows(old: Fitted, new: NewRows, y: Floats) -> tuple[Columns, Floats, Ints, list[Note]]:
    """The columns with any new categories, and `new` in their terms.

    Then the places of the rows with a target that are not held already, and what was assumed.
    """
    columns = old.test.columns_.including(new.X)
    rows = old.test.in_one_precision(columns.encode(new.X))
    index = row_labels(new.X, len(new))
    known = np.flatnonzero(~np.isnan(y).all(axis=1))
    before = np.column_stack([target.given for target in old.targets])
    held, assumed = held_already(old.training, before, rows[known], y[known], index[known])
    return columns, rows, known[~held], assumed


def take_in(
    old: Fitted, new: NewRows, responses: Responses, groups: Ints, bounds: Bounds | None
) -> Fitted:
    y, index = _checked(new, old.targets[0], responses, bounds), row_labels(new.X, len(new))
    columns, rows, taken, assumed = fresh_rows(old, new, y)
    notes = [note for note in old.notes if note.kind != "repeats"] + assumed
    if not len(taken):
        return old._replace(notes=notes)
    batch = Batch(
        columns, rows[taken], y[taken], responses.marks[taken], groups[taken], index[taken]
    )
    return extended(old._replace(notes=notes), new, taken, batch, bounds)


def extended(old: Fitted, new: NewRows, taken: Ints, batch: Batch, bounds: Bounds | None) -> Fitted:
    """With the `batch`, which is the rows of `new` that are `taken`."""
    columns, rows, y, marks, groups, index = batch
    n_old = len(old.training)
    if n_old + len(taken) > limits.MAX_TRAINING_ROWS:
        raise InputError(f"A model holds at most {limits.MAX_TRAINING_ROWS:,} rows.")
    training = old.training.with_batch(rows, groups, index)
    targets, slips = [], dict[str, list[Note]]()
    for target, own, limited in zip(old.targets, y.T, marks.T != EXACT, strict=True):
        found = screen(
            np.append(target.y, np.where(limited, np.nan, own)), training, target.roles, bounds
        ).slips
        given, found = np.append(target.given, own), np.append(target.slips, found[found >= n_old])
        targets.append(replace(target, given=given, slips=found))
        slips[target.name] = slips_notes(given, found, training)

    counts = ~np.isnan([target.y[n_old:] for target in targets]).all(axis=0)
    reference = old.test.reference_
    reference = replace(
        reference,
        table=training.rows,
        n_categories=columns.n_categories,
        all_groups=np.append(reference.all_groups, reference.all_groups.max() + 1 + groups),
        used=np.append(reference.used, n_old + np.flatnonzero(counts)),
    )
    before = training.rows[old.test.reference_.used]
    period = old.test.period_ and old.test.period_.including(targets[0].roles, before, rows[counts])
    weights = np.ones(len(training)) if training.weights is None else training.weights
    with warnings.catch_warnings(action="ignore"):  # The fit has warned of too few rows.
        test = clone(old.test).fit_encoded(
            columns, reference, weights[reference.used], old.test.relevance_, period
        )
    with serial_blas():
        targets = [
            _updated(target, new, taken, own, test.evidence_.distance)
            for target, own in zip(targets, marks.T, strict=True)
        ]
    notes = [note for note in old.notes if note.kind not in ("slips", "update", "censored")]
    notes += merged(
        {target.name: target.censored.notes(target.given, target.known_range) for target in targets}
    )
    notes += merged(slips) + [note for target in targets for note in _update_note(target)]
    return Fitted(training, targets, test, notes)
