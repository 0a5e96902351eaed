"""Gathering and writing the report of `predict` or `check`."""

from collections.abc import Sequence

import pandas as pd

from surefoot.cli.job import Job
from surefoot.cli.terminal import working
from surefoot.model import SurefootRegressor
from surefoot.report.digest import Digest
from surefoot.report.holes import holes_page
from surefoot.report.page import Page, Point, write_page
from surefoot.report.rows import rows_page
from surefoot.report.trained import Trained
from surefoot.sparsity.estimator import SparsityTest


class Report:
    """Give `digest.add` each block of new rows, and then write."""

    def __init__(self, job: Job, model: SurefootRegressor | SparsityTest) -> None:
        y = getattr(model, "y_", None)
        if job.training is not None and job.training.y is not None:
            y = job.training.y.to_numpy()
        self.job, self.trained = job, Trained(model, job.schema.target or "the target", y)
        names = [name for name, kind in job.schema.kinds.items() if kind == "identifier"]
        places = [(name, source.find(name)) for source in job.sources[-1:] for name in names]
        found = [(name, j) for name, j in places if j is not None]
        self.digest = Digest(model, found[0] if found else None)

    def write_rows(
        self, notes: Sequence[str], coverage: float | None = None, verdict: Sequence[str] = ()
    ) -> None:
        what = "Check of" if coverage is None else f"Predictions of {self.trained.target} for"
        subject = f"{what} {self.job.sources[-1].label}"
        points = [Point("The batch as a whole:", "", tuple(verdict))] if verdict else []
        with working("Drawing the report"):
            self._write(rows_page(self.trained, self.digest, subject, coverage, points), notes)

    def write_holes(self, holes: pd.DataFrame, notes: Sequence[str]) -> None:
        source = self.job.sources[0].label if self.job.sources else "a saved model"
        with working("Drawing the report"):
            self._write(holes_page(self.trained, holes, f"Holes in {source}"), notes)

    def _write(self, page: Page, notes: Sequence[str]) -> None:
        assert self.job.report is not None
        test = self.trained.test
        # These say that flags are impossible or unreliable, so they come before the rest.
        page.points[:0] = [Point("", note, warning=True) for note in test.notes_]
        if self.job.training is None:
            page.notes.append(f"A saved model, trained on {len(test.rows_):,} rows.")
        page.notes += [*self.job.account(), *(note for note in notes if note not in test.notes_)]
        write_page(self.job.report, page)
