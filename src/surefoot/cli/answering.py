"""The answers of `surefoot predict`, block by block."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import starmap

import numpy as np
import pandas as pd

from surefoot.answers.comparables import Comparables
from surefoot.answers.totals import Totals
from surefoot.cli.job import Job
from surefoot.cli.questions import Questions
from surefoot.cli.scoring import Columns, Scored, Scorer
from surefoot.cluster import Cluster
from surefoot.errors import InputError
from surefoot.files.formats.raster import names_a_raster
from surefoot.files.new_rows import Block, row_names
from surefoot.files.writers.output import is_workbook
from surefoot.files.writers.rows import Rows
from surefoot.files.writers.workbook import EXCEL_ROWS
from surefoot.lazy import lazy
from surefoot.model import SurefootRegressor
from surefoot.report.review import Review
from surefoot.targets.new_rows import prefixes
from surefoot.wording import label_text


class Answering:
    """Call it with the blocks. Then `totals` and `sheets` are ready, and so is the `review`."""

    def __init__(self, job: Job, model: SurefootRegressor, questions: Questions) -> None:
        self.job, self.model, self.questions = job, model, questions
        targets, test = model.targets_, model.sparsity_test_
        self.review = Review(model, questions.coverage, questions.joint)
        self.prefixes = prefixes(model.target_names_)
        self.scorer = Scorer(model, questions, worded=not names_a_raster(job.output))
        self.finder = (
            Comparables(targets, test, model.training_.labels) if questions.n_comparables else None
        )
        self.comparables: list[Rows] = []
        divisions = [None] * questions.total + [*filter(None, [questions.total_by])]
        self.divided_by = job.sources[-1].each_named(questions.total_by or "of")
        self.sums = {by: [Totals(target, test) for target in targets] for by in divisions}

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

    def _gathered(self, block: Block, scored: Scored) -> tuple[Block, pd.DataFrame]:
        """The block, with its outcomes as they were judged, and its results."""
        new, groups = self.model.new_rows(block.X).knowing(scored.tested), self.job.groups_of(block)
        block = replace(block, y=self.review.add(new, scored.assessed, block, groups))
        for by, each in self.sums.items():
            labels = pd.DataFrame({"of": ["total"] * len(new)})
            if by is not None:
                labels = pd.DataFrame({name: block.others[name] for name in self.divided_by})
            for totals in each:
                totals.add(new, labels, groups)
        compared = {} if self.finder is None else dict(self._compared(block, self.finder))
        return block, pd.DataFrame(scored.columns | compared | scored.why)

    def __call__(
        self, blocks: Iterable[Block], cluster: Cluster | None
    ) -> Iterator[tuple[Block, pd.DataFrame]]:
        waiting = deque[Block]()

        def tasks() -> Iterator[tuple[pd.DataFrame, dict[str, pd.Series]]]:
            for block in blocks:
                waiting.append(block)
                yield block.X, block.others

        for scored in (
            cluster.map(self.scorer, tasks()) if cluster else starmap(self.scorer, tasks())
        ):
            yield self._gathered(waiting.popleft(), scored)

    @lazy
    def totals(self) -> pd.DataFrame | None:
        """The first columns have the labels. Several targets stand side by side."""
        tables = []
        for each in reversed(self.sums.values()):
            found = [totals.table(self.questions.coverage) for totals in each]
            ends = [
                own.iloc[:, :3].add_prefix(p) for own, p in zip(found, self.prefixes, strict=True)
            ]
            table = pd.concat([*ends, found[0].iloc[:, 3:]], axis=1)
            labels = table.index.to_frame(index=False).set_axis(range(table.index.nlevels), axis=1)
            for k, own in labels.items():
                if len(self.sums) > 1 or own.dtype.kind == "f":
                    labels[k] = [label_text(label) for label in own]
            labels = labels.reindex(columns=range(len(self.divided_by)), fill_value="total")
            labels.columns = self.divided_by
            tables.append(pd.concat([labels, table.reset_index(drop=True)], axis=1))
        return pd.concat(tables, ignore_index=True) if tables else None

    @property
    def totals_by_one_label(self) -> pd.DataFrame | None:
        """For sentences and pictures, which name a combination as "north, May"."""
        if (table := self.totals) is None or (n := len(self.divided_by)) == 1:
            return table
        rows = table.iloc[:, :n].itertuples(index=False)
        labels = [", ".join(map(label_text, own)) for own in rows]
        labels[len(labels) - self.questions.total :] = ["total"] * self.questions.total
        found = table.iloc[:, n:].copy()
        found.insert(0, " and ".join(self.divided_by), labels)
        return found

    def sheets(self) -> dict[str, list[Rows]]:
        found = {
            "Totals": [] if self.totals is None else [Rows.of(self.totals)],
            "Comparables": self.comparables,
        }
        return {name: blocks for name, blocks in found.items() if blocks}
