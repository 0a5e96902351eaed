"""The work of `surefoot check`: a verdict on a batch, or the holes in the training rows."""

import sys
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from surefoot.cli.job import Job
from surefoot.cli.reporting import start_report
from surefoot.cli.summary import Tally
from surefoot.cli.terminal import printable, working
from surefoot.files.new_rows import Block
from surefoot.files.writers.rows import Rows
from surefoot.model import SurefootRegressor
from surefoot.report import alarms
from surefoot.sparsity.estimator import SparsityTest
from surefoot.wording import count

MOST_HOLES = 10


def check_rows(job: Job, model: SparsityTest | SurefootRegressor, correct: bool) -> None:
    """Write each row's result, and give the verdict."""
    test = model if isinstance(model, SparsityTest) else model.sparsity_test_
    with working("Judging the batch"):
        verdict = raw = model.check_blocks(block.X for block in job.blocks())
        corrected = correct and bool(raw.corrections)
        if corrected:
            verdict = model.check_blocks(raw.correct(block.X) for block in job.blocks())
    warnings = [
        *alarms.shifted_batch(verdict, test),
        *alarms.model_warnings(model, job.targets),
    ]
    undone = [f"Corrected before testing: {shift}." for shift in raw.corrections if corrected]
    lines, tally, report = str(verdict).splitlines(), Tally([]), start_report(job, model)
    if raw.corrections and not corrected:
        lines.append("If an instrument or a unit has changed, --correct undoes that for the test.")

    def results(block: Block) -> pd.DataFrame:
        block = replace(block, X=raw.correct(block.X)) if corrected else block
        table = test.reasons(block.X)
        table["adjusted_p_value"] = verdict.adjust(table["p_value"])
        tally.add(table := table[["p_value", "adjusted_p_value", "flagged", "reason"]], None, None)
        if report:
            report.add(block, table)
        return table

    def findings() -> list[str]:
        return [*test.notes_, *undone, tally.describe_flags(test), *lines]

    job.answer(
        ((block, results(block)) for block in job.blocks()),
        lambda: (job.summary(findings(), warnings), {}),
    )
    if report:
        report.write_check(warnings, [*undone, *lines])
    job.summarise(findings(), warnings)


def list_holes(job: Job, model: SparsityTest | SurefootRegressor) -> str:
    """Write the holes, and give a line about them."""
    test = model if isinstance(model, SparsityTest) else model.sparsity_test_
    with working("Looking for holes"):
        holes = test.find_holes(MOST_HOLES)
    if job.output is None and sys.stdout.isatty():
        for number, description in enumerate(holes["description"], 1):
            print(printable(f"{number}. {description}."))
    else:
        centres = [
            ", ".join(
                f"{k} = {v:.6g}" if isinstance(v, float) else f"{k} = {v}" for k, v in place.items()
            )
            for place in holes["centre"]
        ]
        results = [
            pa.array(centres, pa.string()),
            *(pa.array(holes[name], pa.float64()) for name in ("missing_rows", "p_value")),
            pa.array(list(holes["description"]), pa.string()),
        ]
        header = ["hole", "centre", "missing_rows", "p_value", "description"]
        job.write([Rows(header, [pa.array(range(1, len(holes) + 1), pa.int64())], results, {})])
    if report := start_report(job, model):
        report.write_holes(holes)
    if holes.empty:
        return "No holes: every empty region inside the data is as small as chance would leave."
    return f"Found {count(len(holes), 'hole')} inside the data. New rows there would help most."
