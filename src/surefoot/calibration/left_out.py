"""Rows that were left out, each as the fit without it saw it."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.calibration.cases import Cases, Describer
from surefoot.columns.training import TrainingTable
from surefoot.engine.threads import map_threads
from surefoot.folds.groups import weights_for_ranking
from surefoot.folds.plan import Plan
from surefoot.learners.learner import Learnt


@dataclass(frozen=True)
class LeftOut:
    """The held rows of some folds, end to end. `rows` are their places in the training table.

    `z` is the transformed target. `weights` sum to the effective number of rows. Whatever is learnt
    from these rows is judged on each of their `parts` by a fit to the others.
    """

    cases: Cases
    rows: Ints
    folds: Ints
    parts: Ints
    y: Floats
    z: Floats
    weights: Floats
    least: int = 1  # as in the table


@dataclass(frozen=True)
class Rehearsal:
    """A table, its folds, and the predictions without each. `rows` are all the user's, encoded."""

    table: TrainingTable
    rows: Floats
    plan: Plan
    learnt: Learnt
    describer: Describer
    n_jobs: int | None

    def _cases(self, number: int) -> Cases:
        _, train, held = self.plan.folds[number]
        positions = self.table.positions
        describer = self.describer.among(positions[train])
        return describer(self.rows[positions[held]], self.learnt.left_out[number])

    def left_out(self, *kinds: str) -> LeftOut | None:
        """None if the plan has no fold of these kinds."""
        if not (numbers := self.plan.numbers(*kinds)):
            return None
        table, rows = self.table, self.plan.held(numbers)
        cases = Cases.joined(map_threads(self._cases, numbers, self.n_jobs))
        z = self.learnt.predictor.transform.learnt(table.y[rows])
        # A row that several folds hold is one row still.
        once, first, places = np.unique(rows, return_index=True, return_inverse=True)
        errors = (z - cases.centres)[first]
        errors = np.clip(errors, *np.quantile(errors, [0.02, 0.98]))
        weights = weights_for_ranking(errors, table.groups[once], table.weights[once])
        return LeftOut(
            cases=cases,
            rows=rows,
            folds=np.repeat(numbers, [len(self.plan.folds[i].held) for i in numbers]),
            parts=self.plan.parts[rows] % 5,
            y=table.y[rows],
            z=z,
            weights=(weights / np.bincount(places))[places],
            least=table.least,
        )
