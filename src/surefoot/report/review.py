"""The evidence on a batch as it streams past: its flags, and how any outcomes were covered."""

from typing import Any

import numpy as np
import pandas as pd

from surefoot.answers.audit import Audit, Audited, audit
from surefoot.answers.totals import numbered
from surefoot.arrays import Floats
from surefoot.calibration.joint import joint_coverage
from surefoot.files.new_rows import Block
from surefoot.lazy import lazy
from surefoot.model import SurefootRegressor
from surefoot.report import alarms
from surefoot.report.points import Point
from surefoot.sparsity.batch import BatchCounts
from surefoot.targets.new_rows import NewRows

MOST_CELLS = 2_000_000  # of the rows with outcomes; of more, a random sample is audited


class Review:
    """Give `add` each block, with the table from `assess`."""

    def __init__(self, model: SurefootRegressor, coverage: float, joint: bool = False) -> None:
        self.model, self.test = model, model.sparsity_test_
        records = [target.record for target in model.targets_]
        self.coverage = joint_coverage(records, coverage) if joint else coverage
        self.batch = BatchCounts(len(self.test.evidence_.left_out), len(model.columns_.names))
        self.kept, self.groups = list[Floats](), dict[Any, int]()
        self.rng, self.n_rows, self.share = np.random.default_rng(0), 0, 1.0

    def add(
        self, new: NewRows, results: pd.DataFrame, block: Block, groups: pd.Series | None
    ) -> Floats | None:
        """The result is any outcomes, with a draw in the place of each limit."""
        rows, y, marks = new.rows, block.y, block.marks
        self.batch.add(self.test.reference_.hide(rows), results["p_value"].to_numpy())
        codes, self.n_rows = -1 - self.n_rows - np.arange(len(rows)), self.n_rows + len(rows)
        if y is None or marks is None:
            return None
        if marks.any():
            each = zip(self.model.targets_, y.T, marks.T, strict=True)
            y = np.column_stack([t.forecast(new, None).completed(*own) for t, *own in each])
        if groups is not None:
            codes = np.where(groups.isna(), codes, numbered(groups, self.groups))
        found = [
            self.rng.random(len(rows)),
            codes,
            results["flagged"],
            y,
            marks,
            results.iloc[:, :-3],
            rows,
        ]
        self.kept.append(np.column_stack(found)[~np.isnan(y).all(axis=1) & (found[0] < self.share)])
        if sum(kept.size for kept in self.kept) > MOST_CELLS:
            kept = np.vstack(self.kept)
            self.share /= 2
            self.kept = [kept[kept[:, 0] < self.share]]
        return y

    @lazy
    def audits(self) -> list[Audit]:
        """Of each target that has any outcomes."""
        if not self.kept:
            return []
        n, kept = len(self.model.targets_), np.vstack(self.kept)
        firsts, y, marks, results, rows = np.split(kept, [3, 3 + n, 3 + 2 * n, 3 + 5 * n], axis=1)
        flagged, groups, found = firsts[:, 2] > 0, pd.factorize(firsts[:, 1])[0], []
        for k, target in enumerate(self.model.targets_):
            if not np.isnan(y[:, k]).all():
                means, lower, upper = results[:, 3 * k : 3 * k + 3].T
                seen = Audited(
                    rows, y[:, k], means, lower, upper, flagged, groups, marks[:, k] != 0
                )
                found.append(audit(target, self.test, seen, self.coverage, n))
        return found

    @property
    def failures(self) -> list[Point]:
        return [point for found in self.audits for point in alarms.failed_coverage(found)]

    @lazy
    def warnings(self) -> list[Point]:
        """The gravest first."""
        test, reference = self.test, self.test.reference_
        verdict = self.batch.verdict(test.columns_, reference, test.alpha)
        return [
            *self.failures,
            *alarms.shifted_batch(verdict, test),
            *alarms.model_warnings(self.model, {}),
        ]
