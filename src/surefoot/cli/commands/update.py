"""surefoot update"""

from pathlib import Path
from typing import Annotated

import typer

from surefoot.cli import options


def update(
    new: options.OutcomesFile,
    saved: options.SavedModel,
    target: options.Outcomes = None,
    event: options.Event = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="MODEL", help="Write the model here, and keep the old file."
        ),
    ] = None,
    report: options.Report = None,
    coverage: options.Coverage = "0.9",
    sheet: options.OnlySheet = None,
    decimal: options.DecimalMark = None,
    date_order: options.Order = None,
    encoding: options.Encoding = None,
) -> None:
    """Take new outcomes into a model, without fitting it again.

    The level and the width of its intervals follow them, and their rows count as support. The model
    file is replaced only once the new one is whole. Two updates of one file take turns.

    \b
    Example:
      surefoot update last-week.csv --model sales.surefoot
    """
    share, spelling = (
        options.parse_share(coverage, "--coverage", 90),
        options.parse_spelling(decimal, date_order, encoding),
    )
    options.check_model_output(output)

    from copy import deepcopy

    from surefoot.cli.fitting import open_model
    from surefoot.cli.job import Paths, check_report, open_job
    from surefoot.cli.locking import alone_with
    from surefoot.cli.outcomes import write_update
    from surefoot.columns.text import fold_names
    from surefoot.files.new_rows import Wanted
    from surefoot.files.training import Roles
    from surefoot.files.writers.output import check_writable
    from surefoot.model import SurefootRegressor
    from surefoot.saved.archive import check_model_destination

    if output is None:
        check_writable(saved, [new])
    else:
        check_model_destination(output, [new])
    if report is not None:
        check_report(report, [new, saved], output)
    paths = Paths(new, None, None, sheet, None, saved, report)
    with alone_with(output or saved):
        model, schema = open_model(saved, None, None, predicting=True)
        assert isinstance(model, SurefootRegressor)
        reading = deepcopy(schema)
        if target and not set(fold_names(target)) <= set(fold_names(schema.targets)):
            reading.name_targets(target)
        reading.name_event(event)
        with open_job(paths, Roles(), spelling, reading, Wanted(outcomes=True)) as job:
            write_update(job, model, schema, output or saved, share)
