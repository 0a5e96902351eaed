"""Learning a calibration from the left-out rows."""

from dataclasses import replace

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.calibration.calibration import Calibration
from surefoot.calibration.left_out import LeftOut
from surefoot.calibration.lumps import with_lumps
from surefoot.calibration.means import MeanCorrection
from surefoot.calibration.quantiles import Opinion, QuantileCorrection
from surefoot.calibration.record import BlockErrors, Record
from surefoot.calibration.rehearsal import Rehearsal
from surefoot.calibration.segments import Segments, find_splits
from surefoot.calibration.similar import SimilarRows, Trust
from surefoot.columns.transform import without_absurd_values
from surefoot.engine.threads import map_threads
from surefoot.folds.plan import PLACE
from surefoot.folds.regions import LATER
from surefoot.forecasts.curves import LEVELS, Curves
from surefoot.forecasts.outcomes import Outcomes


class _Similarity:
    """One sense in which rows are similar, and its opinions of the ordinary left-out rows."""

    def __init__(
        self, rehearsal: Rehearsal, inputs: Floats, columns: Ints, n_trees: int, min_leaf: int
    ) -> None:
        self.rehearsal, self.inputs, self.columns = rehearsal, inputs, columns
        self.n_trees, self.min_leaf, known = n_trees, min_leaf, rehearsal.ordinary
        self.y = without_absurd_values(rehearsal.table.y)[known.rows]
        self.means: Floats = np.empty(len(inputs))
        self.quantiles: Floats = np.empty((len(inputs), len(LEVELS)))
        pieces = rehearsal.pieces(known, known)

        def judge(i: int) -> None:
            own, rest = pieces[i]
            found = self._fit(rest, self.n_trees, i)(inputs[own])
            self.means[own], self.quantiles[own] = found.mean(), found.quantiles(LEVELS)

        map_threads(judge, range(len(pieces)), rehearsal.n_jobs)

    def _fit(self, kept: Bools, n_trees: int, number: int) -> SimilarRows:
        rehearsal, known = self.rehearsal, self.rehearsal.ordinary
        z = (known.centres + known.errors).round(9)
        return SimilarRows.learn(
            self.inputs[kept], rehearsal.n_categories, self.columns, (z[kept], self.y[kept]),
            known.weights[kept], n_trees=n_trees, min_leaf=self.min_leaf,
            seed=64 * rehearsal.seed + number,
        )  # fmt: skip

    def final(self) -> SimilarRows:
        return self._fit(np.ones(len(self.inputs), np.bool_), 2 * self.n_trees, 63)


def _similarities(rehearsal: Rehearsal, inputs: Floats, wrapped: bool) -> list[_Similarity]:
    """By the prediction alone, and by a forest that sees the predictors too.

    The interval of the user's own estimator follows that estimator, and so does without the forest.
    """
    n, centre = len(inputs), np.array([len(rehearsal.table.n_categories)])
    found = [_Similarity(rehearsal, inputs, centre, 8, max(10, int(n ** (2 / 3) / 2)))]
    if not wrapped:
        found.append(
            _Similarity(
                rehearsal,
                inputs,
                rehearsal.columns,
                24,
                max(5, int(n**0.5 / 4)),
            )
        )
    return found


def _record(rehearsal: Rehearsal, known: LeftOut, found: Curves) -> Record:
    table, order = rehearsal.table, np.argsort(known.rows, kind="stable")
    rows, rng = known.rows[order], np.random.default_rng(rehearsal.seed)
    return Record(
        rows=table.positions[rows],
        folds=known.folds[order],
        groups=table.groups[rows],
        y=table.y[rows],
        means=found.mean()[order],
        ranks=found.ranks(table.y[known.rows], rng)[0][order],
        remote_shares=found.remote_shares()[order],
    )


def calibrate(
    rehearsal: Rehearsal, outcomes: Outcomes, wrapped: bool
) -> tuple[Calibration, Record]:
    """The corrections, and the rows that they rest on: with a time column, the later ones."""
    locator, found = rehearsal.run(outcomes)
    known, transform = rehearsal.ordinary, rehearsal.learnt.predictor.transform
    y, weights = rehearsal.table.y[known.rows], known.weights
    senses = _similarities(rehearsal, found.inputs, wrapped)
    trust = Trust.learn(found)
    trusted = trust(found)

    opinions: list[Opinion] = [(sense.quantiles, trusted) for sense in senses]
    opinions += [] if known.quantiles is None else [(known.quantiles, np.ones(len(y)))]
    splits = find_splits(found.inputs, rehearsal.n_categories, rehearsal.columns, fifths=True)
    quantiles = QuantileCorrection.learn(
        found, opinions, Segments(splits, found.inputs), y=y, z=known.z, weights=weights,
        undo=lambda z: outcomes(transform.undo(z)),
    )  # fmt: skip
    outcomes = with_lumps(outcomes, y, weights, transform.undo(quantiles(found, opinions)), LEVELS)

    mean, means, used = None, known.means, quantiles.weights[: len(senses)] > 0
    if means is None:
        others = [sense.means for sense in senses]
        mean = MeanCorrection.learn(
            found, others, trust, y=senses[0].y, errors=known.errors, weights=weights,
            transform=transform, outcomes=outcomes,
        )  # fmt: skip
        means, used = mean(found, others, trust, transform), used | (mean.weights > 0)
        mean = replace(mean, weights=mean.weights[used])
    if rehearsal.plan.numbers(LATER):
        errors = (known.z - found.centres) / found.spreads
        quantiles = quantiles.for_later_rows(errors, known.weights, known.folds)
    curves = quantiles(found, opinions).copy
    seen = Curves(
        outcomes.clip(means).copy, curves, found.remote_shares, LEVELS, transform, outcomes
    )
    quantiles = replace(quantiles, weights=np.delete(quantiles.weights, np.flatnonzero(~used)))
    similar = [sense.final() for sense, is_used in zip(senses, used, strict=True) if is_used]
    calibration = Calibration(transform, locator, similar, trust, mean, quantiles, outcomes)
    return calibration, _record(rehearsal, known, seen)


def block_errors(rehearsal: Rehearsal, calibration: Calibration) -> BlockErrors | None:
    """Similar rows have no say in these means, as they include the block's own."""
    if not rehearsal.plan.numbers(PLACE):
        return None
    held, locator, table = rehearsal.gather(PLACE), calibration.locator, rehearsal.table
    if (means := held.means) is None:
        assert calibration.mean is not None
        noise = locator.noise(inputs := rehearsal.inputs(held))
        found = locator.located(inputs, held.centres, None, noise, held.measures, held.hints)
        alone = replace(calibration.mean, weights=np.empty(0))
        means = alone(found, [], calibration.trust, calibration.transform)
    rows = held.rows[order := np.argsort(held.rows)]
    return BlockErrors(
        table.positions[rows], table.y[rows], calibration.outcomes.clip(means)[order]
    )
