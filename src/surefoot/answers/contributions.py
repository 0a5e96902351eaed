"""How much of a prediction is due to each column.

A row's cells replace those of a typical row one at a time, in some order and then in the reverse,
and each column is credited with the mean change that it makes. That is its Shapley value wherever
columns act alone or in pairs. Each column's mean credit over training rows goes to the baseline.
"""

from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from surefoot.arrays import Floats, Ints, Table
from surefoot.columns.words import quoted
from surefoot.engine.threads import map_blocks, serial_blas
from surefoot.errors import InputError
from surefoot.estimator import row_labels
from surefoot.learners.mixing import mixed, stacked
from surefoot.learners.wrapped import AS_GIVEN, Wrapped
from surefoot.sparsity.estimator import SparsityTest
from surefoot.targets.new_rows import NewRows
from surefoot.targets.target import Target
from surefoot.wording import clipped, free_prefix, short

# Beyond so many columns, those that matter least take one step together.
MOST_STEPS = 64
# A narrow table can afford more typical rows.
STEPS_FOR_ALL, MOST_TYPICAL = 36, 12
BLOCK_CELLS = 400_000
MOST_WORDED, LEAST_WORDED = 3, 0.1


def _typical(
    examples: Floats, y: Floats, n_categories: Ints, n: int, rng: np.random.Generator
) -> Ints:
    """For `n` rows, the example to take each cell from. They are at evenly spaced quantiles.

    Categories are put in order of their mean target.
    """
    examples = examples.copy()
    for j in np.flatnonzero(n_categories):
        examples[:, j] = pd.Series(y).groupby(examples[:, j], dropna=False).transform("mean")
    order, n_known = np.argsort(examples, axis=0, kind="stable"), (~np.isnan(examples)).sum(axis=0)
    levels = rng.permuted(np.tile(np.arange(n) + 0.5, (examples.shape[1], 1)), axis=1).T / n
    return np.take_along_axis(order, (levels * n_known).astype(np.int64), axis=0)


class Contributions:
    @classmethod
    def of(cls, target: Target, test: SparsityTest, n_jobs: int | None) -> "Contributions":
        """The baseline takes longer than a row does, so it is kept with the target."""
        found = vars(target).get("_contributions")
        if found is None or found.test is not test:
            found = vars(target)["_contributions"] = cls(target, test, n_jobs)
        found.n_jobs = n_jobs if target.predictor.thread_safe else None
        return cast(Contributions, found)

    def __init__(self, target: Target, test: SparsityTest, n_jobs: int | None) -> None:
        self.target, self.test, self.columns = target, test, test.columns_
        self.n_jobs = n_jobs if target.predictor.thread_safe else None
        if isinstance(target.inner, Wrapped) and self.columns.folding is not None:
            raise InputError(
                "With so wide a sparse table, only the default model has contributions."
            )
        table, rng = target.support.reference.table, np.random.default_rng(0)
        examples = NewRows.encoded(
            self.columns.decode(table[target.examples]), table[target.examples], test
        )
        self.examples, p = target.reader(examples).rows, table.shape[1]
        self.steps = np.minimum(
            np.argsort(np.argsort(-target.importances, kind="stable")), MOST_STEPS
        )
        n_steps = int(self.steps.max()) + 1
        n_typical = int(np.clip(STEPS_FOR_ALL // p, 1, MOST_TYPICAL))
        self.typical = _typical(
            self.examples, target.y[target.examples], self.columns.n_categories, n_typical, rng
        )
        orders = [rng.permutation(n_steps) for _ in range(n_typical)]
        # For each path: the turn of each step, and which cells each turn has replaced.
        self.turns = np.array([turns for own in orders for turns in (own, n_steps - 1 - own)])
        self.replaced = self.turns[:, None, self.steps] < np.arange(1, n_steps)[:, None]

        credits, values = self._credits(self.examples, target.example_table)
        self.usual, self.scale, self.baseline = credits.mean(axis=0), 1.0, float(values.mean())
        if not target.calibration.is_foreign:  # The predictor's values are not yet means.
            means = replace(target, drift=None).forecast(examples, n_jobs).mean()
            self.baseline, offsets = float(means.mean()), values - values.mean()
            self.scale = max(float(offsets @ means / (offsets @ offsets + 1e-300)), 0.0)

    def _values(self, rows: Floats, table: Table | None, sources: Ints) -> Floats:
        """The predictor's value for rows whose cells come from `sources`."""
        predictor, cells = self.target.predictor, np.take_along_axis(rows, sources, axis=0)
        if table is not None:
            kept = np.arange(rows.shape[1]) != self.target.roles.exposure
            table = mixed(table, sources[:, kept])
        elif isinstance(inner := self.target.inner, Wrapped) and inner.form == AS_GIVEN:
            table = predictor.own_table(self.columns.decode(cells))
        found = predictor.predict(cells, table)
        return predictor.transform.undo(found.centres) if found.means is None else found.means

    def _credits(self, rows: Floats, table: Table | None) -> tuple[Floats, Floats]:
        """Each column's credit `(n, p)`, and the predictor's values."""
        (n_paths, n_inner, p), n_examples = self.replaced.shape, len(self.examples)
        pool, starts = np.vstack([self.examples, rows]), self.typical.repeat(2, axis=0)
        if self.target.example_table is not None:
            table = stacked(self.target.example_table, table)
        first = self._values(pool, table, starts)

        def block(at: slice) -> Floats:
            own = n_examples + np.arange(at.start, at.stop)
            inner = np.where(self.replaced, own[:, None, None, None], starts[:, None])
            sources = np.vstack([np.tile(own[:, None], p), inner.reshape(-1, p)])
            last, inner = np.split(self._values(pool, table, sources), [len(own)])
            paths = np.empty((len(own), n_paths, n_inner + 2))
            paths[..., 0], paths[..., -1] = first, last[:, None]
            paths[..., 1:-1] = inner.reshape(len(own), n_paths, n_inner)
            changes = np.take_along_axis(np.diff(paths), self.turns[None], axis=2)
            return np.column_stack([changes.mean(axis=1), last])

        with serial_blas():
            n_rows = max(BLOCK_CELLS // (n_paths * (n_inner + 1) * p), 1)
            found = np.vstack(map_blocks(block, len(rows), n_rows, self.n_jobs))
        credits, together = found[:, self.steps], self.steps == MOST_STEPS
        if together.any():
            offsets = np.abs(rows - np.take_along_axis(self.examples, self.typical[:1], axis=0))
            spreads = np.nan_to_num(self.examples).std(axis=0) + 1e-9
            shares = (np.nan_to_num(offsets / spreads) * (self.target.importances + 1e-9))[
                :, together
            ]
            credits[:, together] *= (shares + 1e-30) / (shares + 1e-30).sum(axis=1, keepdims=True)
        return credits, found[:, -1]

    def __call__(self, new: NewRows) -> tuple[Floats, Floats]:
        """Each row's baseline, which updates move, and its contributions `(n, p)`."""
        target = self.target
        if not len(new):
            return np.empty(0), new.rows
        table = None if target.example_table is None else target.predictor.own_table(new.X)
        found = self.scale * (self._credits(target.reader(new).rows, table)[0] - self.usual)
        fitted = means = target.forecast(new, self.n_jobs).mean()
        if target.drift is not None:
            fitted = replace(target, drift=None).forecast(new, self.n_jobs).mean()
        # What calibration and the limits changed is shared out by the size of each contribution.
        sizes, rest = np.abs(found), fitted - self.baseline - found.sum(axis=1)
        found += rest[:, None] * sizes / (sizes.sum(axis=1, keepdims=True) + 1e-300)
        return means - found.sum(axis=1), found

    def table(self, new: NewRows) -> pd.DataFrame:
        baselines, found = self(new)
        first = free_prefix(["baseline"], self.columns.names) + "baseline"
        index, names = row_labels(new.X, len(new)), [first, *self.columns.names]
        return pd.DataFrame(np.column_stack([baselines, found]), index, names)

    def cell(self, new: NewRows, i: int, j: int) -> str:
        """A row's cell, as in `area = 120`. Of a text, the words that counted."""
        name, value = clipped(self.columns.names[j]), new.rows[i, j]
        for weights in self.target.reader.words:
            if weights.column == j and not np.isnan(value):
                words = quoted(weights.words_that_count(str(new.table.iat[i, j])))
                return f"{name} with {words}" if words else name
        return f"{name} = {clipped(self.columns.spell(j, value))}"

    def words(self, new: NewRows, baselines: Floats, found: Floats) -> list[str]:
        """A sentence for each row, on its largest contributions."""
        sentences = []
        for i, own in enumerate(found):
            sizes = np.abs(own)
            parts = [
                f"{self.cell(new, i, j)} {'adds' if own[j] > 0 else 'takes off'} {short(sizes[j])}"
                for j in np.argsort(-sizes, kind="stable")[:MOST_WORDED].tolist()
                if sizes[j] > max(LEAST_WORDED * sizes.max(), 1e-6 * abs(baselines[i]))
            ]
            moves = "; ".join(parts) or "no column moves it"
            sentences.append(f"From a baseline of {short(baselines[i])}: {moves}")
        return sentences
