"""Learning the stages, one after another, from the left-out rows."""

from dataclasses import replace

import numpy as np

from surefoot.arrays import Floats
from surefoot.calibration.boosting import Boosted
from surefoot.calibration.calibration import Calibration, draft_of
from surefoot.calibration.cases import Cases
from surefoot.calibration.conformal import conformal_levels
from surefoot.calibration.left_out import LeftOut, Rehearsal
from surefoot.calibration.means import learn_mean
from surefoot.calibration.outcomes import Outcomes
from surefoot.calibration.record import Record
from surefoot.calibration.scale import LEAST_SIZE, Sizes, learn_scale
from surefoot.calibration.shape import learn_shape
from surefoot.columns.bounds import Bounds
from surefoot.folds.plan import BASELINE, PLACE
from surefoot.folds.regions import BALL, BAND, LATER, RANDOM, TAIL
from surefoot.forecasts.curves import LEVELS, Curves
from surefoot.roles.column_roles import ColumnRoles


def _with_centres(rows: LeftOut, centres: Floats) -> LeftOut:
    return replace(rows, cases=replace(rows.cases, centres=centres))


def _bias(known: LeftOut, nothing: Boosted, seed: int) -> Boosted:
    """A user's estimator may be wrong for a whole segment, or beyond what it can express."""
    errors = known.z - known.cases.centres
    errors = np.clip(errors, *np.quantile(errors, [0.01, 0.99]))
    variance = np.average(errors**2, weights=known.weights) + LEAST_SIZE**2

    def loss(sums: Floats) -> tuple[Floats, Floats]:
        return (errors - sums) ** 2 / (2 * variance), errors - sums

    return nothing.with_trees(known, loss, 5 + 0.02 * known.weights.sum(), seed)


def _as_they_could_have_been(
    known: LeftOut, sizes: Sizes, roles: ColumnRoles, rows: Floats
) -> tuple[LeftOut, Sizes]:
    """A copy of the rows for each way in which a role says that their errors could be shifted."""
    errors = (known.z - known.cases.centres) / sizes.whole
    one_offs = sum(role.one_offs(errors, rows, known.folds) for role in roles)
    shifts = [
        own - one_offs
        for role in roles
        for own in role.shifts(errors - one_offs, known.weights, known.folds)
    ]
    if not shifts:
        return known, sizes
    cases = [
        replace(known.cases, centres=known.cases.centres - own * sizes.whole) for own in shifts
    ]
    tiled = {name: np.tile(own, len(shifts)) for name, own in vars(known).items() if np.ndim(own)}
    tiled["weights"] /= len(shifts)
    return LeftOut(Cases.joined(cases), least=known.least, **tiled), Sizes(
        *np.tile(sizes, len(shifts))
    )


def calibrate(
    rehearsal: Rehearsal, bounds: Bounds, is_foreign: bool, seed: int
) -> tuple[Calibration, Record, Record | None]:
    """The stages, the ordinary left-out rows, and those of a map's blocks if there are any.

    `is_foreign` says whether the predictor is the user's own estimator.
    """
    table, describer = rehearsal.table, rehearsal.describer
    transform = rehearsal.learnt.predictor.transform
    known = rehearsal.left_out(RANDOM, LATER)
    assert known is not None
    bias = Boosted.of_tables(known, describer.n_levels, lambda _: [])
    if is_foreign:
        bias = _bias(known, bias, seed)

    def corrected(rows: LeftOut) -> LeftOut:
        return _with_centres(rows, rows.cases.centres + bias.for_left_out(rows))

    def left_out(*kinds: str) -> LeftOut | None:
        rows = rehearsal.left_out(*kinds)
        return rows and corrected(rows)

    known = corrected(known)
    holes = left_out(TAIL, BAND, BALL, PLACE)
    scale, noise = learn_scale(known, holes, left_out(BASELINE), describer.n_levels, seed + 1)

    sizes = scale(known.cases, noise.for_left_out(known))
    rows, sizes = _as_they_could_have_been(known, sizes, describer.roles, table.rows[known.rows])
    centres = transform.undo(known.cases.centres)
    outcomes = Outcomes.of(bounds, table.y, centres, known.y - centres)
    grid = outcomes.grid
    jitter = (rows.rows * 0.618034 % 1 - 0.5) * (grid.spacing if grid else 0)

    def undo(z: Floats) -> Floats:
        values = np.clip(transform.undo(z), *outcomes.limits)
        return grid.nearest(values) if grid else values

    shape, curves = learn_shape(rows, sizes, transform(rows.y + jitter), undo)
    draft = draft_of(rows.cases, sizes, curves, transform)
    outcomes = outcomes.with_lumps(draft, rows.y, rows.weights)
    mean, offsets = learn_mean(rows, draft, outcomes, describer.n_levels, seed + 2)
    draft = draft._replace(offsets=offsets.for_left_out(rows))
    calibration = Calibration(
        transform=transform,
        bias=bias.for_new_rows,
        noise=noise.for_new_rows,
        scale=scale,
        shape=shape,
        outcomes=outcomes,
        mean=mean,
        offsets=offsets.for_new_rows,
        levels=LEVELS,
        is_foreign=is_foreign,
    )

    def served(levels: Floats) -> Curves:
        return replace(calibration, levels=levels).finished(draft, sizes, rows.cases.means).curves

    # Errors below the least size would teach it to narrow every curve, also those of far rows.
    if np.median(sizes.whole) > 10 * LEAST_SIZE:
        calibration = replace(calibration, levels=conformal_levels(served, rows.y, rows.weights))

    def record(own: LeftOut) -> Record:
        sizes = scale(own.cases, noise.for_left_out(own))
        served = draft
        if own is not rows:
            served = draft_of(own.cases, sizes, shape(own.cases, sizes.noise), transform)
            served = served._replace(offsets=offsets.for_left_out(own))
        found = calibration.finished(served, sizes, own.cases.means)
        shares = np.random.default_rng(seed).random((len(own.y), 1))
        order = np.argsort(own.rows, kind="stable")
        return Record(
            rows=table.positions[own.rows[order]],
            folds=own.folds[order],
            groups=table.groups[own.rows[order]],
            y=own.y[order],
            means=found.means[order],
            ranks=found.curves.ranks(own.y, shares)[order, 0],
            remote_shares=((sizes.remote / sizes.whole) ** 2)[order],
        )

    blocks = left_out(PLACE)
    return calibration, record(known), None if blocks is None else record(blocks)
