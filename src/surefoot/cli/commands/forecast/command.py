"""surefoot forecast"""

from contextlib import ExitStack
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from surefoot.cli import options
from surefoot.cli.questions import Questions
from surefoot.errors import InputError


class Absent(StrEnum):
    zero = "zero"
    unknown = "unknown"


def forecast(
    past: Annotated[
        Path,
        typer.Argument(
            metavar="PAST",
            help="A row for each period of each series, or a column for each period.",
            show_default=False,
        ),
    ],
    target: options.Targets,
    ahead: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="How many periods to forecast.")
    ] = None,
    future: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The coming rows with their predictors, such as prices, in place of --ahead.",
        ),
    ] = None,
    absent: Annotated[
        Absent | None, typer.Option(help="What the target was in a period that has no row.")
    ] = None,
    output: options.Output = None,
    report: options.Report = None,
    coverage: options.Coverage = "0.9",
    quantile: options.Quantiles = None,
    total: options.Total = False,
    total_by: options.TotalBy = None,
    time: options.Time = None,
    holidays: options.Holidays = None,
    bounds: options.Bounds = None,
    allow_negative: options.AllowNegative = False,
    ignore: options.Ignore = None,
    category: options.Categories = None,
    text: options.Texts = None,
    sheet: options.OnlySheet = None,
    decimal: options.DecimalMark = None,
    date_order: options.Order = None,
    encoding: options.Encoding = None,
) -> None:
    """Forecast the next periods of every series in a table.

    It finds the time, the period and the series, and tests itself on the last periods. For a table
    with a column for each period, --target is the name to give the values.

    \b
    Examples:
      surefoot forecast past.csv --target sales --ahead 12
      surefoot forecast past.csv --target sales --future planned_prices.csv -o plan.xlsx
    """
    if (ahead is None) == (future is None):
        raise InputError("Give either --ahead, the number of periods to forecast, or --future.")
    questions = Questions(
        coverage=options.parse_share(coverage, "--coverage", 90),
        joint=False,
        levels=[options.parse_share(text, "--quantile", 95) for text in quantile or ()],
        thresholds=[],
        why=False,
        n_comparables=0,
        total=total,
        total_by=total_by,
    )
    limits = options.parse_bounds(bounds)

    from surefoot.cli.commands.forecast.history import names_to_expect, read_history
    from surefoot.cli.commands.forecast.work import Coming, backtest_lines
    from surefoot.cli.commands.predict.work import totals_file, write_predictions
    from surefoot.cli.fitting import fit_model, notes_of
    from surefoot.cli.job import Job, Paths
    from surefoot.cli.terminal import compile_notice, working
    from surefoot.files.new_rows import Wanted, read_new
    from surefoot.files.opening import open_table
    from surefoot.files.training import Roles

    assert target is not None
    paths = Paths(future, past, output, None, sheet, None, report)
    output = paths.checked_output()
    roles = Roles(target, time=time, ignored=ignore, categories=category, texts=text)
    spelling = options.parse_spelling(decimal, date_order, encoding)
    with ExitStack() as stack:
        stack.enter_context(compile_notice())
        with working("Reading"):
            expected = names_to_expect(past, sheet, roles, encoding)
            source = stack.enter_context(open_table(past, sheet, expected, encoding))
            history = read_history(source, roles, spelling).settled(absent, roles, spelling)
        notes = [*history.findings()]
        if future is None and (names := history.unknown_ahead):
            history = history.without(names)
            notes.append(
                f"The forecast goes without {', '.join(names)}, whose coming values are not known. "
                "To use those, give the coming rows with --future FILE."
            )
        training, schema = history.training, history.training.schema
        job = Job(training, [history.source], lambda: iter(()), output, False, schema, report, None)
        beside = totals_file(job, questions, paths.inputs)
        if future is not None:
            new = open_table(future, None, schema.predictors, encoding, schema.categories)
            job.sources.append(history.alike(stack.enter_context(new)))
            wanted = Wanted(labels=[*filter(None, [total_by])])
            job.blocks = partial(read_new, job.sources[-1], schema, spelling, False, wanted)
            ahead = history.horizon_of(job.blocks())
        model = fit_model(training, "auto", 0.05, allow_negative, limits, holidays)
        model.noted_ = [note for note in model.noted_ if note.kind != "absent"]
        assert ahead is not None
        if future is None:
            coming = Coming(model.future(ahead), total_by)
            job.sources.append(coming.source)
            job.blocks = coming.blocks
        notes += [*notes_of(model), *backtest_lines(model, history, ahead, questions.coverage)]
        write_predictions(job, model, questions, notes, beside, None)
