"""Looking over the targets before they are learnt from, and saying what was found."""

from typing import NamedTuple

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.bounds import Bounds
from surefoot.columns.slips import accounted_for, find_slips, find_suspects
from surefoot.columns.training import TrainingRows, blanked
from surefoot.notes import WARNING, Note
from surefoot.roles.column_roles import ColumnRoles
from surefoot.wording import clipped, count, label_text

MOST_NAMED = 10


class Screened(NamedTuple):
    """The positions of the targets to leave out, and of those that are only doubtful."""

    slips: Ints
    suspects: Ints


def screen(
    y: Floats, training: TrainingRows, roles: ColumnRoles, bounds: Bounds | None
) -> Screened:
    """A predictor that accounts for a slip leaves it only doubtful, and so do the user's `bounds`.

    A limit that the user set beyond a value ends all doubt of it.
    """
    exposures = roles.exposures(training.rows)
    counted = ~np.isnan(y) & (exposures > 0)
    if training.weights is not None:
        counted &= training.weights > 0
    at = np.flatnonzero(counted)
    y, exposures = y[at], exposures[at]
    is_slip = find_slips(y, exposures)
    is_suspect = is_slip.copy()
    is_suspect[~is_slip] = find_suspects(y[~is_slip], exposures[~is_slip])
    if not is_suspect.any():
        return Screened(at[:0], at[:0])
    rows = blanked(training.rows[at], roles.hidden)
    is_suspect &= ~accounted_for(is_suspect & ~is_slip, y, rows)
    is_slip &= ~accounted_for(is_slip, y, rows) & (bounds is None)
    if bounds is not None:
        is_suspect &= np.isinf(np.where(y > np.median(y), bounds.high, bounds.low))
    return Screened(at[is_slip], at[is_suspect & ~is_slip])


def _named(y: Floats, positions: Ints, training: TrainingRows) -> str:
    named = [
        f"{y[i]:.15g} in row {clipped(label_text(training.labels[i]))}"
        for i in positions[:MOST_NAMED]
    ]
    n_more = len(positions) - len(named)
    return ", ".join(named) + f", and {n_more:,} more" * (n_more > 0)


def slips_notes(y: Floats, slips: Ints, training: TrainingRows) -> list[Note]:
    text = (
        f"Left out {count(len(slips), 'target')} far beyond all the rest in training, as a typing "
        f"slip or a code for a missing value would be: {_named(y, slips, training)}. To keep such "
        "values, give bounds= limits that include them."
    )
    return [Note("slips", text, WARNING)] if len(slips) else []


def suspects_notes(y: Floats, suspects: Ints, training: TrainingRows) -> list[Note]:
    text = (
        f"Kept {count(len(suspects), 'target')} far from all the rest in training: "
        f"{_named(y, suspects, training)}. Such values pull predictions towards them. Correct "
        "them if they are slips or stand for a missing value. If they are real, give bounds= "
        "with a limit beyond them."
    )
    return [Note("suspects", text, WARNING)] if len(suspects) else []
