"""The steps from a training table to a calibrated target."""

import numbers
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing

from surefoot.arrays import Floats, Ints, Table
from surefoot.calibration.calibrate import calibrate
from surefoot.calibration.cases import Describer
from surefoot.calibration.left_out import Rehearsal
from surefoot.columns.blurring import blurred
from surefoot.columns.bounds import Bounds
from surefoot.columns.calendar import Calendar
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.encoding import Columns
from surefoot.columns.marks import EXACT, HOW_READ
from surefoot.columns.public_holidays import Holidays
from surefoot.columns.responses import Responses
from surefoot.columns.training import TrainingRows, TrainingTable
from surefoot.columns.transform import Transform
from surefoot.engine.threads import serial_blas
from surefoot.errors import InputError
from surefoot.estimator import TableEstimator, whole_number
from surefoot.folds.copies import Distinct
from surefoot.folds.fold import Fold
from surefoot.folds.plan import Plan
from surefoot.folds.splitter import given_folds
from surefoot.importance import importances
from surefoot.learners.blending import BlendLearner
from surefoot.learners.learner import Learnt, Predictor
from surefoot.learners.smoothing import Smoothing
from surefoot.learners.word_ridge import score_texts
from surefoot.learners.wrapped import AS_GIVEN, TYPED, Wrapped
from surefoot.learners.wrapping import WrappedLearner
from surefoot.notes import Note, merged
from surefoot.relevance import relevance
from surefoot.roles.censoring import Censoring
from surefoot.roles.column_roles import ColumnRoles
from surefoot.sparsity.estimator import SparsityTest
from surefoot.sparsity.reference import Reference
from surefoot.sparsity.single import leading_columns
from surefoot.sparsity.support import Support
from surefoot.sparsity.times import Period
from surefoot.targets.censored import Censored, check_some_exact
from surefoot.targets.reading import Reader
from surefoot.targets.screening import screen, slips_notes, suspects_notes
from surefoot.targets.target import Fitted, Target
from surefoot.wording import count

MOST_EXAMPLES, MOST_HOLED = 256, 4


def examples_of(positions: Ints, y: Floats) -> Ints:
    """Some of the rows at `positions`, evenly spread over their targets `y`."""
    n = min(len(y), MOST_EXAMPLES)
    return positions[np.argsort(y, kind="stable")[(2 * np.arange(n) + 1) * len(y) // (2 * n)]]


class Prepared(NamedTuple):
    """One target's rows: all that were `given`, and those that count. `blocks` are on a map."""

    given: TrainingTable
    distinct: Distinct
    blocks: Ints | None
    reference: Reference

    def with_scores(self, read: Floats) -> "Prepared":
        """With the texts of all the rows as they are `read`, for the predictor to learn from."""
        if not (texts := self.given.columns.texts):
            return self
        table = self.distinct.table
        given, rows = self.given.rows.copy(), table.rows.copy()
        given[:, texts], rows[:, texts] = read[:, texts], read[table.positions][:, texts]
        distinct = self.distinct._replace(table=replace(table, rows=rows))
        return self._replace(given=replace(self.given, rows=given), distinct=distinct)

    def with_targets(self, y: Floats) -> "Prepared":
        """`y` has one for each distinct row."""
        places = self.distinct.places
        given = replace(self.given, y=np.where(places >= 0, y[places], self.given.y))
        distinct = self.distinct._replace(table=replace(self.distinct.table, y=y))
        return self._replace(given=given, distinct=distinct)


@dataclass(frozen=True)
class Fitting:
    """The user's table and groups as they came, the table encoded, and the regressor's settings."""

    X: Table
    groups: Any
    columns: Columns
    training: TrainingRows
    roles: ColumnRoles
    holidays: Holidays | None
    estimator: Any
    test: SparsityTest
    bounds: Bounds | None
    allow_negative: bool
    cv: Any
    seed: int
    n_jobs: int | None
    progress: Callable[[str], None]

    def fit(self, responses: Responses) -> Fitted:
        targets, notes = [], {}
        for k, name in enumerate(responses.names):
            with responses.naming(k):
                y, marks = responses.values[:, k].copy(), responses.marks[:, k]
                target, prepared, notes[name] = self.target(name, y, marks)
            targets.append(target)
        if len(targets) > 1:
            counted = Responses.exact(responses.names, np.column_stack([own.y for own in targets]))
            prepared = self.prepared(counted.pooled())
        return self._fitted(targets, prepared, merged(notes))

    def _fitted(self, targets: list[Target], prepared: Prepared, notes: list[Note]) -> Fitted:
        """A single target and the test share one distance."""
        table, time = prepared.distinct.table, self.roles.time
        self.progress("Learning where the data lies")
        test = self.test.fit_encoded(
            self.columns,
            prepared.reference,
            table.weights,
            np.mean([target.support.relevance for target in targets], axis=0),
            None if time is None else Period.learn(self.roles, table.rows),
            targets[0].support.distance if len(targets) == 1 else None,
        )
        return Fitted(self.training, targets, test, notes)

    def prepared(self, y: Floats) -> Prepared:
        """A row whose `y` is missing has no weight."""
        rows, roles = self.training.rows, self.roles
        given = roles.table(
            TrainingTable.of(self.columns, rows, y, self.training.groups, self.training.weights)
        )
        if not given.weights.any():
            raise InputError("No row has a target to learn from.")
        distinct = Distinct.of(given)
        table, groups = distinct.table, distinct.groups
        if (blocks := roles.blocks(table)) is not None:
            groups = np.where(distinct.places >= 0, blocks[distinct.places], groups + len(rows))
        reference = Reference(
            table=rows,
            n_categories=table.n_categories,
            all_groups=groups,
            used=table.positions,
            hidden=roles.hidden,
            location=roles.location,
            n_fitted=len(rows),
        )
        return Prepared(given, distinct, blocks, reference)

    def target(self, name: str, y: Floats, marks: Ints) -> tuple[Target, Prepared, list[Note]]:
        self.progress(f"Looking over {name}")
        exact = np.where(marks == EXACT, y, np.nan)
        slips, suspects = screen(exact, self.training, self.roles, self.bounds)
        counted = y.copy()
        counted[slips] = np.nan
        prepared = self.prepared(counted)
        table = prepared.distinct.table
        if len(table) < 3:
            raise InputError(
                f"Calibration needs at least 3 training rows, and got {len(table)} sample(s)."
            )
        check_some_exact(table.y, marks[table.positions])
        roles, places = self.roles, prepared.distinct.places
        if self.bounds is not None:
            self.bounds.check(prepared.given.y, prepared.given.weights > 0)
        with serial_blas():
            words, read = score_texts(table.per_exposure(), self.training.rows, places, roles.time)
        prepared = prepared.with_scores(read)
        coordinates = self._coordinates(prepared.distinct.table)
        prepared = self._completed(prepared, marks, coordinates)
        table, bounds = prepared.distinct.table, self.limits(prepared)
        relevant = self._relevance(table, coordinates)
        own = relevant[: len(self.columns.names)]
        support = Support.learn(prepared.reference, own / own.sum())
        plan = self._plan(prepared, coordinates, support)
        learnt = self._learnt(prepared, coordinates, relevant, plan)
        for role in self.roles:
            learnt = role.learnt(learnt, table, plan, bounds)
        self.progress(f"Calibrating {name}")
        describer = self.describer(coordinates, support, learnt.predictor, read)
        target = self.calibrated(
            name,
            y,
            Rehearsal(table, self.training.rows, plan, learnt, describer, self.n_jobs),
            bounds,
        )
        target = replace(
            target,
            slips=slips,
            n_effective=target.n_effective * float(np.mean(marks[table.positions] == EXACT)),
            reader=replace(target.reader, words=words),
            censored=Censored.none().including(marks, np.where(np.isnan(y), y, prepared.given.y)),
        )
        notes = [Note("limits", text) for text in bounds.notes]
        notes += slips_notes(y, slips, self.training) + suspects_notes(y, suspects, self.training)
        notes += [*target.censored.notes(y, target.known_range), *self._notes(target, prepared)]
        notes += [
            note for role in roles for note in role.notes(self.columns, table, prepared.blocks)
        ]
        return target, prepared, notes

    def _coordinates(self, table: TrainingTable) -> Coordinates:
        roles = self.roles
        calendar = Calendar.learn(table.rows, self.columns.kinds, self.holidays, roles.time_parts)
        return Coordinates.learn(table.rows, table.n_categories, calendar, roles.location)

    def _relevance(self, table: TrainingTable, coordinates: Coordinates) -> Floats:
        rows, rates = coordinates.derived(table.rows), table.per_exposure().y
        return relevance(rows, coordinates.n_categories, rates, self.n_jobs, coordinates.located)

    def _completed(self, prepared: Prepared, marks: Ints, coordinates: Coordinates) -> Prepared:
        table = prepared.distinct.table
        if not marks[table.positions].any():
            return prepared
        censoring = Censoring(table, marks[table.positions], self.bounds, self.allow_negative)
        relevant = self._relevance(table, coordinates)
        with serial_blas():
            return prepared.with_targets(censoring.completed(coordinates, relevant))

    def describer(
        self, coordinates: Coordinates, support: Support, predictor: Predictor, rows: Floats
    ) -> Describer:
        with serial_blas():
            shares = importances(
                predictor,
                rows,
                predictor.own_table(self.X),
                support.reference.used,
                support.relevance,
                self.roles.exposure,
            )
        return Describer(coordinates, self.roles, support, shares)

    def calibrated(self, name: str, y: Floats, rehearsal: Rehearsal, bounds: Bounds) -> Target:
        table, describer = rehearsal.table, rehearsal.describer
        predictor = rehearsal.learnt.predictor
        with serial_blas():
            is_foreign = self.estimator is not None
            calibration, record, by_block = calibrate(rehearsal, bounds, is_foreign, self.seed)
        examples = examples_of(table.positions, table.y)
        is_ours = isinstance(self.estimator, TableEstimator | None)
        return Target(
            name=name,
            given=y,
            slips=np.empty(0, np.int64),
            roles=self.roles,
            reader=Reader([], self.columns.n_categories, borrows=not is_foreign),
            coordinates=describer.coordinates,
            support=describer.support,
            importances=describer.importances,
            predictor=predictor,
            calibration=calibration,
            record=record,
            by_block=by_block,
            examples=examples,
            n_effective=float(table.weights.sum() ** 2 / np.sum(table.weights**2)),
            example_table=None
            if is_ours
            else _safe_indexing(predictor.own_table(self.X), examples),
        )

    def limits(self, prepared: Prepared) -> Bounds:
        if self.bounds is not None:
            return self.bounds
        table = prepared.distinct.table
        bounds = Bounds.read(table.y, self.allow_negative)
        for role in self.roles:
            bounds = role.bounds(bounds, table, self.allow_negative)
        return bounds

    def _folds(self, prepared: Prepared, rng: np.random.Generator) -> list[Fold] | int | None:
        """The user's splits come first, then a role's, and then a number of random ones."""
        if not isinstance(self.cv, numbers.Real | None):
            leaders = prepared.distinct.leaders
            return given_folds(self.cv, self.X, prepared.given.y, self.groups, leaders)
        n_folds = None if self.cv is None else whole_number(self.cv, "cv", least=2)
        table = prepared.distinct.table
        return [fold for role in self.roles for fold in role.folds(table, rng)] or n_folds

    def _plan(self, prepared: Prepared, coordinates: Coordinates, support: Support) -> Plan:
        table, reference = prepared.distinct.table, prepared.reference
        holed = [*reference.located, *leading_columns(reference, support.relevance)][:MOST_HOLED]
        rng = np.random.default_rng(self.seed)
        return Plan.draw(
            lambda places: coordinates(table.rows[places])[:, holed],
            table.groups,
            self._folds(prepared, rng),
            rng,
            prepared.blocks,
        )

    def _learnt(
        self, prepared: Prepared, coordinates: Coordinates, relevant: Floats, plan: Plan
    ) -> Learnt:
        if self.estimator is not None:
            learner = WrappedLearner(
                self.estimator,
                self.X,
                prepared.given.per_exposure(),
                prepared.distinct,
                self.training.groups is not None,
                self.roles.exposure,
            )
            return learner.fit(plan, self.n_jobs, self.progress)

        def transforms(y: Floats) -> list[Transform]:
            like = blurred(y, prepared.distinct.table.least)
            like = np.where(y == 0, 0, like) if y.min() == 0 else like
            return reduce(
                lambda own, role: role.transforms(own), self.roles, Transform.candidates(like)
            )

        with serial_blas():
            rates = prepared.distinct.table.per_exposure()
            smoothing = Smoothing(
                rates, coordinates, relevant, plan, self.roles.time, self.roles.panel, transforms
            )
            return BlendLearner(smoothing, self.seed, self.n_jobs, self.progress).fit()

    def _notes(self, target: Target, prepared: Prepared) -> Iterator[Note]:
        is_foreign = not isinstance(self.estimator, TableEstimator)
        if n_copies := int(np.count_nonzero(prepared.given.weights)) - len(prepared.distinct.table):
            yield Note(
                "copies",
                f"The table has {count(n_copies, 'repeat')} of other rows. A row and its repeats "
                "count as one row of greater weight.",
            )
        for j in self.columns.texts:
            yield Note("text", f"{self.columns.names[j]!r} is read as free text.")
        for j in self.columns.limited:
            yield Note("limits", f"In {self.columns.names[j]!r}, {HOW_READ}.")
        if isinstance(self.estimator, FrozenEstimator):
            text = "A fitted model cannot rehearse holes, so it gets only the least widening."
            yield Note("estimator", text)
        if isinstance(target.inner, Wrapped) and target.inner.form != AS_GIVEN and is_foreign:
            form = "categories as indicator columns, dates as days"
            form += ", and the column's mean for a missing value"
            if target.inner.form == TYPED:
                form = "text as pandas categories and dates as days"
            name = type(self.estimator).__name__
            yield Note("estimator", f"{name} could not read the table, so it was given {form}.")
