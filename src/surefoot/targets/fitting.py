"""The steps from a training table to a calibrated target."""

import numbers
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing

from surefoot.arrays import Floats, Ints, Table
from surefoot.calibration.calibrate import block_errors, calibrate
from surefoot.calibration.rehearsal import Rehearsal
from surefoot.columns.bounds import Bounds
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.training import TrainingTable
from surefoot.engine.threads import serial_blas
from surefoot.errors import InputError
from surefoot.estimator import TableEstimator, whole_number
from surefoot.folds.copies import Distinct
from surefoot.folds.fold import Fold
from surefoot.folds.places import place_blocks
from surefoot.folds.plan import Plan
from surefoot.folds.splitter import given_folds
from surefoot.forecasts.outcomes import Grid, Outcomes
from surefoot.importance import importances
from surefoot.learners.blending import BlendLearner
from surefoot.learners.exposure import Exposed
from surefoot.learners.groundwork import Groundwork
from surefoot.learners.part import Source
from surefoot.learners.wrapped import Wrapped
from surefoot.learners.wrapping import WrappedLearner
from surefoot.relevance import relevance
from surefoot.sparsity.reference import Reference
from surefoot.sparsity.single import leading_columns
from surefoot.sparsity.support import Support
from surefoot.targets.target import Target
from surefoot.wording import count

MOST_EXAMPLES, MOST_HOLED = 256, 4


def examples_of(positions: Ints, y: Floats) -> Ints:
    """Some of the rows at `positions`, evenly spread over their targets `y`."""
    n = min(len(y), MOST_EXAMPLES)
    return positions[np.argsort(y, kind="stable")[(2 * np.arange(n) + 1) * len(y) // (2 * n)]]


def reference_of(encoded: Floats, distinct: Distinct, blocks: Ints | None) -> Reference:
    """On a map, the groups of clustered samples are their `blocks`."""
    table, groups, roles = distinct.table, distinct.groups, distinct.table.roles
    if blocks is not None:
        groups = np.where(distinct.places >= 0, blocks[distinct.places], groups + len(encoded))
    return Reference(
        encoded, table.n_categories, groups, table.positions, [roles.exposure, roles.time],
        roles.location, len(encoded),
    )  # fmt: skip


def _map_note(table: TrainingTable, blocks: Ints | None) -> str:
    location = table.roles.location
    assert location is not None
    east, north = (table.columns.names[j] for j in location.columns)
    note = f"{east} and {north} are " + (
        "longitude and latitude, measured on the sphere."
        if location.on_sphere
        else "places on a flat map."
    )
    if blocks is None:
        return note
    return (
        f"{note} The samples are clustered, so they were also left out in {blocks.max() + 1:,} "
        "blocks, which lie about as far from the others as the rest of their area does."
    )


@dataclass(frozen=True)
class Fitting:
    """The user's table and groups, the table encoded, and the regressor's settings."""

    X: Table
    groups: ArrayLike | None
    encoded: Floats
    estimator: Any
    bounds: Any
    allow_negative: bool
    cv: Any
    seed: int
    n_jobs: int | None

    def target(
        self, name: str, y: Floats, given: TrainingTable, distinct: Distinct
    ) -> tuple[Target, list[str]]:
        """With its notes. Where `y` is missing, the row has no weight in `given`."""
        table, roles, encoded = distinct.table, given.roles, self.encoded
        if len(table) < 3:
            raise InputError(
                f"Calibration needs at least 3 training rows, and got {len(table)} sample(s)."
            )
        bounds = self._bounds(given, table)
        coordinates = Coordinates.learn(
            table.rows, table.n_categories, table.columns.kinds, roles.location
        )
        rates, located = table.per_exposure(), coordinates.located
        relevant = relevance(
            coordinates.derived(table.rows), coordinates.n_categories, rates.y, self.n_jobs, located
        )
        found = relevant[: encoded.shape[1]] / relevant[: encoded.shape[1]].sum()
        blocks = place_blocks(roles.location, table.rows, table.groups)
        reference = reference_of(encoded, distinct, blocks)
        support = Support.learn(reference, found, leading_columns(reference, found))
        holed = [*reference.located, *support.leading][:MOST_HOLED]
        times = None if roles.time is None else table.rows[:, roles.time]
        plan = Plan.draw(
            lambda rows: coordinates(table.rows[rows])[:, holed],
            table.groups,
            times,
            self._folds(given, distinct),
            self.seed,
            blocks,
        )

        if self.estimator is None:
            with serial_blas():
                source = Source(encoded, table.positions, coordinates)
                learnt = BlendLearner(
                    Groundwork(rates, source, relevant, plan), self.seed, self.n_jobs
                ).fit()
        else:
            learnt = WrappedLearner(
                self.estimator, self.X, given.per_exposure(), distinct, self.groups
            ).fit(plan, self.n_jobs)
        if table.exposures is not None:
            learnt = Exposed.learn(learnt, table, plan, bounds.low)

        predictor, own = learnt.predictor, learnt.predictor.own_table(self.X)
        with serial_blas():
            shares = importances(predictor, encoded, own, table.positions, found, roles.exposure)
            rehearsal = Rehearsal(table, plan, learnt, coordinates, support, self.seed, self.n_jobs)
            outcomes = Outcomes(bounds.low, bounds.high, Grid.find(table.y))
            calibration, record = calibrate(rehearsal, outcomes, self.estimator is not None)
            by_block = block_errors(rehearsal, calibration)
        examples = examples_of(table.positions, table.y)
        is_ours = isinstance(self.estimator, TableEstimator | None)
        target = Target(
            name=name, y=y, roles=roles, importances=shares, predictor=predictor,
            calibration=calibration, record=record, by_block=by_block, examples=examples,
            example_table=None if is_ours else _safe_indexing(own, examples),
        )  # fmt: skip
        notes = [*bounds.notes, *self._notes(target, given, table)]
        return target, notes + ([] if roles.location is None else [_map_note(table, blocks)])

    def _bounds(self, given: TrainingTable, table: TrainingTable) -> Bounds:
        if self.bounds is not None:
            return Bounds.given(self.bounds, given.y, given.weights > 0)
        if table.exposures is not None:  # More exposure can pass any limit but zero.
            return Bounds.of_sign(table.y, self.allow_negative)
        return Bounds.read(table.y, self.allow_negative)

    def _folds(self, given: TrainingTable, distinct: Distinct) -> list[Fold] | int | None:
        if self.cv is None:
            return None
        if isinstance(self.cv, numbers.Real):
            return whole_number(self.cv, "cv", least=2)
        return given_folds(self.cv, self.X, given.y, self.groups, distinct.leaders)

    def _notes(self, target: Target, given: TrainingTable, table: TrainingTable) -> Iterator[str]:
        if n_copies := int(np.count_nonzero(given.weights)) - len(table):
            yield (
                f"The table has {count(n_copies, 'repeat')} of other rows. A row and its repeats "
                "count as one row of greater weight."
            )
        if isinstance(self.estimator, FrozenEstimator):
            yield "A fitted model cannot rehearse holes, so it gets only the least widening."
        if isinstance(target.inner, Wrapped) and target.inner.space is not None:
            yield (
                f"{type(self.estimator).__name__} could not read the table, so it was given "
                "categories as indicator columns, dates as days, and the column's mean for a "
                "missing value."
            )


def merged_notes(notes: dict[str, list[str]]) -> list[str]:
    """Each target's notes. One that does not hold for them all starts with its target's name."""
    found = (
        note if all(note in others for others in notes.values()) else f"{name}: {note}"
        for name, own in notes.items()
        for note in own
    )
    return [*dict.fromkeys(found)]
