"""An update as a whole: which rows are new, the longer table, and its sparsity test."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from surefoot.arrays import Floats, Ints
from surefoot.columns import limits
from surefoot.columns.bounds import Bounds
from surefoot.columns.response import as_groups, refuse_rows
from surefoot.columns.responses import Responses
from surefoot.engine.threads import serial_blas
from surefoot.errors import InputError
from surefoot.folds.copies import first_copies, row_codes
from surefoot.sparsity.estimator import SparsityTest
from surefoot.sparsity.times import Period
from surefoot.targets.new_rows import NewRows
from surefoot.targets.target import Target
from surefoot.targets.updating import Update
from surefoot.wording import count, short


def _checked(new: NewRows, responses: Responses, bounds: Any) -> Floats:
    """The targets, with NaN where a row says nothing."""
    y = responses.values.copy()
    for k, own in enumerate(y.T):
        with responses.naming(k):
            if bounds is not None:
                Bounds.given(bounds, own, ~np.isnan(own))
            if new.exposures is not None:
                wrong = (new.exposures == 0) & (np.abs(own) > 0)
                refuse_rows(wrong, own, "The target", "With an exposure of 0 it must be 0.")
                own[new.exposures == 0] = np.nan
    if np.isnan(y).all():
        raise InputError("No row has a known target, so there is nothing to take in.")
    return y


def _news(table: Floats, y: Floats, n_old: int) -> Ints:
    """The places of the rows after `n_old` that have a target, and are no copies of earlier ones.

    Where rows can agree by chance, only a batch that repeats the last one in full is a copy.
    """
    known = n_old + np.flatnonzero(~np.isnan(y[n_old:]).all(axis=1))
    codes = row_codes(np.column_stack([table, y]))
    if len(known) > 2 and np.array_equal(codes[known], codes[max(n_old - len(known), 0) : n_old]):
        return known[:0]
    return known[first_copies(table, y)[known] == known]


def take_in(
    targets: list[Target],
    test: SparsityTest,
    new: NewRows,
    responses: Responses,
    groups: ArrayLike | None,
    bounds: Any,
) -> tuple[list[Target], SparsityTest, Ints]:
    """New targets and a new test, and the places of the rows that were taken in."""
    y, old = _checked(new, responses, bounds), test.reference_
    columns, n_old, codes = (
        test.columns_.including(new.X),
        len(old.table),
        as_groups(groups, len(y), 1),
    )
    table = np.vstack([old.table, columns.encode(new.X)])
    every = np.vstack([np.column_stack([target.y for target in targets]), y])
    taken = _news(table, every, n_old) - n_old
    if not len(taken):
        return targets, test, taken
    if n_old + len(taken) > limits.MAX_TRAINING_ROWS:
        raise InputError(f"A model holds at most {limits.MAX_TRAINING_ROWS:,} rows.")
    reference = replace(
        old,
        table=table[np.append(np.arange(n_old), n_old + taken)],
        n_categories=columns.n_categories,
        all_groups=np.append(old.all_groups, old.all_groups.max() + 1 + codes[taken]),
        used=np.append(old.used, n_old + np.arange(len(taken))),
    )
    period: Period | None = test.period_ and test.period_.including(reference.table[n_old:])
    with warnings.catch_warnings(action="ignore"):  # The fit has warned of too few rows.
        weights = np.ones(len(reference.used))
        later = clone(test).fit_encoded(columns, reference, weights, test.relevance_, period)
    with serial_blas():
        updates = [
            Update(t, new, own, taken, later.evidence_.distance)
            for t, own in zip(targets, y.T, strict=True)
        ]
        return [update.run() for update in updates], later, taken


def update_note(target: Target) -> str:
    """What the updates so far have changed."""
    if (drift := target.drift) is None:
        return ""
    last = drift.history.take(np.flatnonzero(drift.history.times == drift.history.times.max()))
    table = target.calibration.locator.support.reference.table
    change = float(np.mean(drift.levels(table[last.rows], last.means)))
    size = f"{abs(change):.1%}" if drift.levels.proportional else short(abs(change))
    return (
        f"{target.name}: {count(len(drift.history.rows), 'row')} came by update. Predictions are "
        f"now about {size} {'higher' if change >= 0 else 'lower'} than the fit gave, and intervals "
        f"{drift.width:.2f} times as wide for their level."
    )
