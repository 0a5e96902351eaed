"""Left-out rows, with their errors and their distances from the rows that were trained on."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.calibration.growth import Hints, known_times
from surefoot.columns.training import TrainingTable
from surefoot.columns.transform import without_wild_values
from surefoot.engine.threads import map_threads
from surefoot.folds.groups import weights_for_ranking
from surefoot.folds.plan import Plan
from surefoot.learners.learner import Learnt
from surefoot.neighbours import distances_to
from surefoot.sparsity.support import Support


@dataclass(frozen=True)
class LeftOut:
    """The held rows of some folds, end to end. `rows` are their places in the training table.

    `z` is the transformed target. `errors` are from the target without its wild values, and are
    what the spread is learnt from. `weights` sum to the effective number of rows.
    """

    rows: Ints
    folds: Ints
    z: Floats
    errors: Floats
    weights: Floats
    measures: Floats
    centres: Floats
    means: Floats | None
    quantiles: Floats | None
    hints: Hints

    @classmethod
    def gather(
        cls,
        numbers: list[int],
        table: TrainingTable,
        plan: Plan,
        learnt: Learnt,
        support: Support,
        n_jobs: int | None,
    ) -> "LeftOut":
        def measure(i: int) -> Floats:
            _, train, held = plan.folds[i]
            return support.among(table.positions[train]).measure(table.rows[held])

        def horizons(i: int) -> Floats:
            (_, train, held), times = plan.folds[i], table.rows[:, table.roles.time]
            return distances_to(times[held], known_times(times[train]))

        rows, found = plan.held(numbers), [learnt.left_out[i] for i in numbers]
        transform, centres = learnt.predictor.transform, np.hstack([p.centres for p in found])
        errors = transform.learnt(without_wild_values(table.y))[rows] - centres
        # A row that several folds hold is one row still.
        once, first, places = np.unique(rows, return_index=True, return_inverse=True)
        weights = weights_for_ranking(errors[first], table.groups[once], table.weights[once])
        means = [p.means for p in found if p.means is not None]
        quantiles = [p.quantiles() for p in found if p.quantiles is not None]
        variances = [p.variances() for p in found if p.variances is not None]
        hints = Hints.of(
            len(rows),
            exposures=None if table.exposures is None else table.exposures[rows],
            quantiles=(own := np.vstack(quantiles) if quantiles else None),
            variances=np.hstack(variances) if variances else None,
            horizons=None if table.roles.time is None else np.hstack([*map(horizons, numbers)]),
        )
        return cls(
            rows=rows,
            folds=np.repeat(numbers, [len(p.centres) for p in found]),
            z=transform(table.y[rows]),
            errors=errors,
            weights=(weights / np.bincount(places))[places],
            measures=np.vstack(map_threads(measure, numbers, n_jobs)),
            centres=centres,
            means=np.hstack(means) if means else None,
            quantiles=own,
            hints=hints,
        )
