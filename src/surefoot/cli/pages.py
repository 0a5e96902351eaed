"""Gathering and writing the report of a command."""

from collections.abc import Sequence
from itertools import takewhile

import pandas as pd

from surefoot.cli.answering import Answering
from surefoot.cli.job import Job
from surefoot.cli.terminal import working
from surefoot.model import SurefootRegressor
from surefoot.report.audits import audit_page
from surefoot.report.digest import Digest
from surefoot.report.holes import holes_page
from surefoot.report.listings import new_rows
from surefoot.report.opened import Opening
from surefoot.report.page import Page, write_page
from surefoot.report.points import Point
from surefoot.report.review import Review
from surefoot.report.rows import check_page, predict_page
from surefoot.report.timeline import series_columns
from surefoot.report.trained import Trained
from surefoot.sparsity.estimator import SparsityTest
from surefoot.targets.new_rows import prefixes

USUAL_COMPARABLES, MOST_COMPARABLES = 3, 6


class Report:
    """Give `digest.add` each block of new rows, and then write."""

    def __init__(self, job: Job, model: SurefootRegressor | SparsityTest) -> None:
        self.job, name, series = job, job.schema.identifier, None
        y = job.targets
        if isinstance(model, SurefootRegressor):
            y, series = (
                {target.name: target.given for target in model.targets_},
                series_columns(model),
            )
        self.trained = Trained(model, y, name or "row")
        place = job.sources[-1].find(name) if name and job.sources else None
        identifier = None if name is None or place is None else (name, place)
        self.digest = Digest(self.trained.test, prefixes([*y]), identifier, series)

    def write_predictions(
        self, answering: Answering, first: Sequence[Point], notes: Sequence[str]
    ) -> None:
        subject = f"Predictions of {', '.join(self.trained.y)} for {self.job.sources[-1].label}"
        n = min(answering.questions.n_comparables or USUAL_COMPARABLES, MOST_COMPARABLES)
        with working("Drawing the report"):
            page = predict_page(
                self.trained, self.digest, subject, answering.review, answering.totals_by_one_label
            )
            n_warnings = len(answering.review.warnings)
            page.points[n_warnings:n_warnings] = first
            page.points += self.trained.points()
            page.listings += new_rows(self.digest, Opening(self.trained, n), predicted=True)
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
        with working("Drawing the report"):
            page = audit_page(
                review.audits, review.failures, f"{what} {self.job.sources[-1].label}"
            )
            page.points += more
            self._write(page, [])

    def write_holes(self, holes: pd.DataFrame) -> None:
        source = self.job.sources[0].label if self.job.sources else "a saved model"
        with working("Drawing the report"):
            self._write(holes_page(self.trained, holes, f"Holes in {source}"), [])

    def _write(self, page: Page, notes: Sequence[str]) -> None:
        assert self.job.report is not None
        test = self.trained.test
        # These say that flags are impossible or unreliable, so they come before any flag.
        at = sum(1 for _ in takewhile(lambda point: point.warning, page.points))
        page.points[at:at] = [Point("", note, warning=True) for note in test.notes_]
        if self.job.training is None:
            page.notes.append(f"A saved model, trained on {len(test.rows_):,} rows.")
        page.notes += [*self.job.account(), *(note for note in notes if note not in test.notes_)]
        write_page(self.job.report, page)
