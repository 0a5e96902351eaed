"""The answers of `surefoot predict`, block by block."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from surefoot.answers.comparables import Comparables
from surefoot.answers.contributions import Contributions
from surefoot.answers.totals import Totals
from surefoot.arrays import Floats
from surefoot.cli.job import Job
from surefoot.cli.questions import Questions
from surefoot.errors import InputError
from surefoot.files.new_rows import Block, row_names
from surefoot.files.output import is_workbook
from surefoot.files.rows import Rows
from surefoot.files.workbook import EXCEL_ROWS
from surefoot.forecasts.forecast import Forecast
from surefoot.model import SurefootRegressor
from surefoot.report.review import Review
from surefoot.targets.new_rows import NewRows, prefixes
from surefoot.wording import label_text

Columns = Iterator[tuple[str, object]]


class Answering:
    """Call it with each block. Then `totals` and `sheets` are ready, and so is the `review`."""

    def __init__(self, job: Job, model: SurefootRegressor, questions: Questions) -> None:
        self.job, self.model, self.questions = job, model, questions
        targets, test = model.targets_, model.sparsity_test_
        self.review = Review(model, questions.coverage, questions.joint)
        self.prefixes = prefixes(model.target_names_)
        self.whys = [Contributions(t, test, model.n_jobs) for t in targets if questions.why]
        self.finder = Comparables(targets, test, model.labels_) if questions.n_comparables else None
        self.comparables: list[Rows] = []
        divisions = [None] * questions.total + [*filter(None, [questions.total_by])]
        self.sums = {by: [Totals(target, test) for target in targets] for by in divisions}

    def _asked(self, block: Block, forecast: Forecast) -> Iterator[tuple[str, Floats]]:
        """Each is `(n,)`, or `(n, targets)`. A row with a blank threshold gets a blank chance."""
        for level in self.questions.levels:
            yield f"quantile_{level:.12g}", forecast.quantiles(level)[..., 0]
        for side, threshold in self.questions.thresholds:
            chance = forecast.chance_above if side == "above" else forecast.chance_below
            if isinstance(threshold, str):
                values = block.others[threshold].to_numpy()
                found = chance(np.nan_to_num(values))
                found[np.isnan(values)] = np.nan
                yield f"chance_{side}_{threshold}", found
            else:
                yield f"chance_{side}_{threshold.value:.12g}", chance(threshold.value)

    def _why(self, new: NewRows) -> Columns:
        for prefix, why in zip(self.prefixes, self.whys, strict=False):
            baselines, found = why(new)
            yield f"{prefix}why", why.words(new, baselines, found)
            yield f"{prefix}baseline", baselines
            yield from zip(
                (f"{prefix}from_{name}" for name in why.columns.names), found.T, strict=True
            )

    def _compared(self, block: Block, finder: Comparables) -> Columns:
        """Their names and targets go beside the row. A workbook has a sheet with the rest."""
        table, job = finder.table(block.X, self.questions.n_comparables), self.job
        n, names = len(table) // len(block.X), self.model.target_names_
        for rank in range(n):
            yield f"comparable_{rank + 1}", table.iloc[rank::n, 1].to_numpy()
            for k, name in enumerate(names):
                yield f"comparable_{rank + 1}_{name}", table.iloc[rank::n, 3 + k].to_numpy()
        if is_workbook(job.output):
            own = row_names(job.sources[-1], job.schema, block.cells)
            label = "row" if own is None else job.schema.identifier
            heads = ["rank", f"comparable's {job.schema.identifier or 'row'}", "distance"]
            table = table.set_axis([*heads, *names, *self.model.columns_.names], axis=1)
            table.insert(
                0,
                f"for {label}",
                np.repeat(block.cells.rows if own is None else own.to_numpy(), n),
                True,
            )
            self.comparables.append(Rows.of(table))
            if sum(map(len, self.comparables)) >= EXCEL_ROWS:
                raise InputError(f"A sheet holds {EXCEL_ROWS:,} comparables. Write CSV or Parquet.")

    def __call__(self, block: Block) -> pd.DataFrame:
        model, questions = self.model, self.questions
        new = model.new_rows(block.X).tested_at_once(model.n_jobs)
        forecast, groups = model.forecast(new), self.job.groups_of(block)
        table = new.assessment(forecast, model.target_names_, questions.coverage, questions.joint)
        self.review.add(new.rows, table, block.y, groups)
        for by, each in self.sums.items():
            labels = pd.Series(["total"] * len(new)) if by is None else block.others[by]
            for totals in each:
                totals.add(new, labels, groups)
        asked, found = [*self._asked(block, forecast)], dict[str, object]()
        for k, prefix in enumerate(self.prefixes):
            found |= table.iloc[:, 3 * k : 3 * k + 3].items()
            found |= {prefix + name: own.reshape(len(new), -1)[:, k] for name, own in asked}
        found |= table.iloc[:, -3:].items()
        if self.finder is not None:
            found |= self._compared(block, self.finder)
        return pd.DataFrame(found | dict(self._why(new)))

    @cached_property
    def totals(self) -> pd.DataFrame | None:
        """The first column has the labels. Several targets stand side by side."""
        tables = []
        for each in reversed(self.sums.values()):
            found = [totals.table(self.questions.coverage) for totals in each]
            ends = [
                own.iloc[:, :3].add_prefix(p) for own, p in zip(found, self.prefixes, strict=True)
            ]
            table = pd.concat([*ends, found[0].iloc[:, 3:]], axis=1)
            if len(self.sums) > 1 or table.index.dtype.kind == "f":
                table.index = pd.Index([label_text(label) for label in table.index])
            tables.append(table)
        if not tables:
            return None
        return pd.concat(tables).reset_index(
            names=self.questions.total_by or "of", allow_duplicates=True
        )

    def sheets(self) -> dict[str, list[Rows]]:
        found = {
            "Totals": [] if self.totals is None else [Rows.of(self.totals)],
            "Comparables": self.comparables,
        }
        return {name: blocks for name, blocks in found.items() if blocks}
