"""Where to measure next: the rows that would remove the most variance, one after another.

A Gaussian process is fitted to the training rows, whatever model predicts. A row's gain is the fall
in its variance, summed over all the candidates (Cohn, Ghahramani & Jordan 1996). That needs no
target, so each choice is counted as measured before the next, which spreads a batch out.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from surefoot.answers.proposals import proposals
from surefoot.arrays import Floats, Ints, Table
from surefoot.columns.calendar import Calendar
from surefoot.columns.coordinates import Coordinates, fences
from surefoot.columns.encoding import Columns
from surefoot.columns.training import blanked
from surefoot.engine.threads import map_blocks, serial_blas
from surefoot.errors import InputError
from surefoot.estimator import row_labels
from surefoot.folds.copies import row_codes
from surefoot.learners.gaussian_process import MOST_ROWS, factor_levels, on_all_rows
from surefoot.learners.part import Task
from surefoot.primitives.expansion import KernelExpansion
from surefoot.sparsity.estimator import SparsityTest
from surefoot.targets.target import Target
from surefoot.wording import free_prefix

MOST_SUGGESTED, MOST_WEIGHED, FEWEST_ROWS = 500, 2000, 8
MOST_NAMED = 2


def _shortlist(variances: Callable[[Floats], Floats], placed: Floats) -> tuple[Ints, Floats]:
    """The least sure rows and a sample of the others, with how many rows each stands for."""
    if (n := len(placed)) <= MOST_WEIGHED:
        return np.arange(n), np.ones(n)
    doubts = np.concatenate(map_blocks(lambda at: variances(placed[at]), n, 1024, None))
    ranked, k = np.argsort(-doubts.round(9), kind="stable"), MOST_WEIGHED // 4
    others = np.random.default_rng(0).choice(ranked[k:], 3 * k, replace=False)
    return np.append(ranked[:k], others), np.repeat([1, (n - k) / (3 * k)], [k, 3 * k])


def covariance_of_means(process: KernelExpansion, bends: Floats, placed: Floats) -> Floats:
    """Of the true means at these rows, given the training rows."""
    points, covariance = process.view(placed), process.covariance
    explained = solve_triangular(process.factor, covariance(process.points, points), lower=True)
    return np.asarray(covariance(points, points) - explained.T @ explained + bends @ bends.T)


def choose(covariance: Floats, noise: float, weights: Floats, n: int) -> tuple[Ints, Floats]:
    """The places of `n` rows, and the share of the first weighted variance that each removes."""
    total, chosen, gains = weights @ np.diag(covariance), list[int](), list[float]()
    for _ in range(n):
        variances = np.maximum(np.diag(covariance), 0) + noise
        removed = np.einsum("i,ij,ij->j", weights, covariance, covariance) / variances
        removed = np.minimum(removed / max(total, 1e-300), 1).round(9)
        removed[chosen] = -1
        chosen.append(best := int(removed.argmax()))
        gains.append(removed[best])
        covariance = covariance - np.outer(covariance[best], covariance[best] / variances[best])
    return np.array(chosen), np.array(gains)


def _reason(
    columns: Columns,
    process: KernelExpansion,
    known: Floats,
    test: SparsityTest,
    row: Floats,
    placed: Floats,
) -> str:
    """How the row differs from the training row that the process learns most from about it.

    `known` has the encoded rows behind the process's points.
    """
    stretched = process.covariance.stretched
    squares = (stretched(process.points) - stretched(process.view(placed[None]))) ** 2
    nearest = known[squares.sum(axis=1).argmin()]
    seen, other = test.reference_.hide(np.array([row, nearest]))
    blame = test.evidence_.distance.by_column(seen, other)
    ranked = np.argsort(-blame, kind="stable")[:MOST_NAMED]
    parts = [
        f"{columns.names[j]} = {columns.spell(j, other[j])}"
        for j in ranked
        if blame[j] > 0.1 * blame.max()
    ]
    return (
        f"the nearest measured row has {' and '.join(parts)}"
        if parts
        else "it repeats a measured row"
    )


def task_of(target: Target, columns: Columns) -> Task:
    reference = target.support.reference
    rows = reference.table[reference.used]
    y = target.y[reference.used] / target.roles.exposures(rows)
    calendar = Calendar.learn(rows, columns.kinds)
    coordinates = Coordinates.learn(rows, columns.n_categories, calendar, reference.location)
    z = target.inner.transform.learnt(np.clip(y, *fences(y, 1)))
    placed = blanked(coordinates(rows), [target.roles.exposure, *columns.texts])
    return Task.plain(placed, z, reference.groups, coordinates)


def suggestions(
    test: SparsityTest, target: Target, candidates: Table | None, n: int
) -> pd.DataFrame:
    task = task_of(target, test.columns_)
    columns, coordinates = test.columns_, task.coordinates
    if n > MOST_SUGGESTED:
        raise InputError(f"At most {MOST_SUGGESTED} rows can be suggested at once, not {n:,}.")
    if len(task.rows) < FEWEST_ROWS:
        raise InputError(f"Suggestions need at least {FEWEST_ROWS} distinct training rows.")
    if candidates is None:
        rows = proposals(test.rows_[test.reference_.used], columns.kinds, test.reference_.location)
        if test.period_ is not None:  # The past cannot be measured again.
            rows[:, test.period_.column] = test.period_.last
    elif not len(rows := columns.encode(candidates)):
        raise InputError("There are no candidate rows to choose from.")
    _, firsts, counts = np.unique(row_codes(rows), return_index=True, return_counts=True)
    with serial_blas():
        process, placed = on_all_rows(task), np.clip(coordinates(rows[firsts]), -1e6, 1e6)
        levels = factor_levels(task)
        listed, weights = _shortlist(
            lambda own: process.variances(own) + levels.variances(own), placed
        )
        covariance = covariance_of_means(process, levels.deviations(placed[listed]), placed[listed])
        noise = process.covariance.noise
        chosen, gains = choose(covariance, noise, weights * counts[listed], min(n, len(listed)))
    places = firsts[listed[chosen]]
    if candidates is None:
        table = columns.decode(rows[places])
    else:
        table = (
            pd.DataFrame(columns.select(candidates)).iloc[places].set_axis(columns.names, axis=1)
        )
        table = table.set_axis(row_labels(candidates, len(rows))[places])
    found = test.explain_tested(table, rows[places], test.test_encoded(rows[places], None))
    flags = found["reason"].where(found["flagged"], "")
    known = test.rows_[target.support.reference.used[task.sample(MOST_ROWS).places]]
    causes = [
        flag or _reason(columns, process, known, test, rows[i], at)
        for flag, i, at in zip(flags, places, placed[listed[chosen]], strict=True)
    ]
    reasons = [
        f"Removes {100 * gain:.2g}% of the uncertainty: {cause}"
        for gain, cause in zip(gains, causes, strict=True)
    ]
    results = pd.DataFrame({"gain": gains, "reason": reasons}, table.index)
    results = results.add_prefix(free_prefix([*results], [*table]))
    return pd.concat([table, results], axis=1)
