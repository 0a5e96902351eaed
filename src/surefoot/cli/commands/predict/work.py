"""The work of `surefoot predict`: the rows, the totals, the report and the summary."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from surefoot.cli.answering import Answering
from surefoot.cli.job import Job
from surefoot.cli.questions import Questions
from surefoot.cli.reporting import start_report
from surefoot.cli.summary import Tally, describe_totals
from surefoot.cli.terminal import say
from surefoot.cluster import Cluster
from surefoot.files.new_rows import Block
from surefoot.files.writers.output import beside, check_destination, is_workbook, write_file
from surefoot.files.writers.rows import Rows
from surefoot.model import SurefootRegressor
from surefoot.report.points import Point

MOST_SAID = 12  # totals, if a file has them all


def totals_file(job: Job, questions: Questions, inputs: list[Path]) -> Path | None:
    """Where the totals go, if the output has no room for a second table."""
    if job.output is None or is_workbook(job.output) or not (questions.total or questions.total_by):
        return None
    check_destination(path := beside(job.output, "totals"), inputs)
    return path


def write_predictions(
    job: Job,
    model: SurefootRegressor,
    questions: Questions,
    notes: list[str],
    totals_path: Path | None,
    cluster: Cluster | None,
) -> None:
    answering, report = Answering(job, model, questions), start_report(job, model)
    tally, coverage = Tally(model.target_names_), questions.coverage
    if questions.joint and len(model.targets_) > 1:
        each = f"{answering.review.coverage:.1%}"
        notes = [*notes, f"For a row's intervals to hold together, each is at {each}."]

    def answered() -> Iterator[tuple[Block, pd.DataFrame]]:
        for block, table in answering(job.blocks(), cluster):
            tally.add(table, block.y, block.marks)
            if report:
                report.add(block, table)
            yield block, table

    def totals(most: int) -> list[str]:
        """Of too many, only any grand total, which is the last."""
        if (table := answering.totals_by_one_label) is None:
            return []
        shown = table if len(table) <= most else table[len(table) - questions.total :]
        return [*describe_totals(shown, model.target_names_, coverage)]

    def findings() -> list[str]:
        flags, most = tally.describe_flags(model.sparsity_test_), MOST_SAID if job.output else 10**9
        return [
            *notes,
            flags,
            *tally.suggest_time(),
            *tally.describe_coverage(answering.review.coverage),
            *totals(most),
        ]

    job.answer(
        answered(), lambda: (job.summary(findings(), answering.review.warnings), answering.sheets())
    )
    if totals_path is not None and answering.totals is not None:
        write_file(totals_path, [Rows.of(answering.totals)])
    if report:
        first = [Point(line, "") for line in totals(1)] + [
            Point("", line) for line in tally.suggest_time()
        ]
        report.write_predictions(
            answering, first, [*notes, *tally.describe_coverage(answering.review.coverage)]
        )
    job.summarise(findings(), answering.review.warnings)
    if totals_path is not None:
        say(f"Wrote {totals_path}.")
