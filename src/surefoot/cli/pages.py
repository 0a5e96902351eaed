"""Gathering and writing the report of a command."""

from collections.abc import Sequence

import pandas as pd

from surefoot.cli.answering import Answering
from surefoot.cli.job import Job
from surefoot.cli.terminal import working
from surefoot.columns.text import as_text
from surefoot.files.new_rows import Block
from surefoot.model import SurefootRegressor
from surefoot.report.audits import audit_page
from surefoot.report.digest import MOST_NAMES
from surefoot.report.holes import holes_page
from surefoot.report.listings import new_rows
from surefoot.report.opened import Opening
from surefoot.report.page import Page
from surefoot.report.points import Point
from surefoot.report.predictions import USUAL_COMPARABLES, predictions_page
from surefoot.report.review import Review
from surefoot.report.rows import check_page
from surefoot.report.trained import Trained
from surefoot.sparsity.estimator import SparsityTest

MOST_COMPARABLES = 6
UPDATED = (
    "That was before this update, which has taken these outcomes in. See whether they are measured "
    "as they were in training. If the next ones fail too, fit again on recent rows."
)


class Report:
    """Give `add` each block of new rows, and then write."""

    def __init__(self, job: Job, model: SurefootRegressor | SparsityTest) -> None:
        self.job = job
        self.trained = Trained.of(model, job.targets, job.schema.identifier or "row")
        self.digest = self.trained.digest()

    def add(self, block: Block, results: pd.DataFrame) -> None:
        source, names = self.job.sources[-1], dict[str, object]()
        for name in self.job.schema.identifiers:
            if (place := source.find(name)) is not None and len(names) < MOST_NAMES:
                names[name] = as_text(block.cells.columns[place]).to_numpy(False)
        self.digest.add(block, results, pd.DataFrame(names))

    def write_predictions(
        self, answering: Answering, first: Sequence[Point], notes: Sequence[str]
    ) -> None:
        subject = f"Predictions of {', '.join(self.trained.y)} for {self.job.sources[-1].label}"
        n = min(answering.questions.n_comparables or USUAL_COMPARABLES, MOST_COMPARABLES)
        with working("Drawing the report"):
            review, totals = answering.review, answering.totals_by_one_label
            page = predictions_page(self.trained, self.digest, review, subject, totals, first, n)
            self._write(page, notes)

    def write_check(self, warnings: list[Point], verdict: Sequence[str]) -> None:
        with working("Drawing the report"):
            page = check_page(
                self.trained, self.digest, f"Check of {self.job.sources[-1].label}", warnings
            )
            page.points += [
                Point("The batch as a whole:", "", tuple(verdict)),
                *self.trained.points(),
            ]
            page.listings += new_rows(
                self.digest, Opening(self.trained, USUAL_COMPARABLES), predicted=False
            )
            self._write(page, [])

    def write_audit(self, review: Review, what: str, more: Sequence[Point] = ()) -> None:
        """With `more` points, it is that of an update, which has been made by now."""
        failures = [own._replace(text=UPDATED) if more else own for own in review.failures]
        with working("Drawing the report"):
            page = audit_page(review.audits, failures, f"{what} {self.job.sources[-1].label}")
            page.points += more
            self._write(page, [])

    def write_holes(self, holes: pd.DataFrame) -> None:
        source = self.job.sources[0].label if self.job.sources else "a saved model"
        with working("Drawing the report"):
            self._write(holes_page(self.trained, holes, f"Holes in {source}"), [])

    def _write(self, page: Page, notes: Sequence[str]) -> None:
        assert self.job.report is not None
        saved = [f"A saved model, trained on {len(self.trained.test.rows_):,} rows."]
        notes = [*saved * (self.job.training is None), *self.job.account(), *notes]
        self.trained.noted(page, notes).save(self.job.report)
