"""surefoot compare"""

from pathlib import Path
from typing import Annotated

import typer

from surefoot.cli import options
from surefoot.cli.methods import SETTINGS, Method
from surefoot.errors import InputError


def compare(
    train: Annotated[
        Path,
        typer.Argument(
            metavar="TRAIN", help="The rows to learn from and test on.", show_default=False
        ),
    ],
    target: options.Target,
    coverage: Annotated[
        str, typer.Option(metavar="SHARE", help="The intervals that are scored: 0.9, 90 or 90%.")
    ] = "0.9",
    method: Annotated[
        list[Method] | None,
        typer.Option(help="Try only this method. Repeat the option for more.", show_default=False),
    ] = None,
    report: options.Report = None,
    group: options.Group = None,
    ignore: options.Ignore = None,
    number: options.Numbers = None,
    date: options.Dates = None,
    category: options.Categories = None,
    text: options.Texts = None,
    sheet: options.OnlySheet = None,
    decimal: options.DecimalMark = None,
    date_order: options.Order = None,
    encoding: options.Encoding = None,
) -> None:
    """Find which method suits a table.

    Ranks the methods by 10-fold cross-validation on four fifths of the rows, and tests the best on
    the other fifth. Then removes regions of the table, to see whether its intervals hold there.

    \b
    Example:
      surefoot compare past.csv --target price
    """
    share = options.parse_share(coverage, "--coverage", 90)

    from surefoot.cli.commands.compare.stress import print_stress, stress_method
    from surefoot.cli.job import check_report
    from surefoot.cli.summary import describe_training
    from surefoot.cli.terminal import compile_notice, say, working
    from surefoot.evaluation import candidates, comparison
    from surefoot.files.opening import open_table
    from surefoot.files.training import Roles, read_training

    if report is not None:
        check_report(report, [train])
    roles = Roles(
        target, group, ignored=ignore, numbers=number, dates=date, categories=category, texts=text
    )
    spelling = options.parse_spelling(decimal, date_order, encoding)
    named = [name for name in (target, group) if name is not None]
    with working("Reading"), open_table(train, sheet, named, encoding) as source:
        training = read_training(source, roles, spelling)
    assert training.y is not None
    training.refuse_targets(
        training.marks != 0, "is only a limit, and methods are compared on exact targets."
    )
    notes = [*describe_training(training, one_sheet=False), *source.notes]
    if training.schema.texts:
        notes.append("In the ranking only auto uses the free text. With predict, all methods do.")
    for line in notes:
        say(line)
    models = candidates.our_methods(SETTINGS["n_jobs"])
    with (
        compile_notice(),
        working("Comparing") as progress,
    ):
        result = comparison.compare(
            training.predictors,
            training.y,
            {name: model for name, model in models.items() if not method or name in method},
            coverage=share,
            groups=training.groups,
            random_state=SETTINGS["random_state"],
            progress=lambda step: progress.update(progress.task_ids[0], description=step),
        )
    print(result, flush=True)
    try:
        with compile_notice(), working(f"Stress testing {result.winner}"):
            stress, tables = stress_method(result.winner, training, share)
    except InputError as error:
        stress, tables = None, {}
        notes.append(f"No stress test. {error}")
        say(notes[-1])
    else:
        print_stress(result.winner, share, tables)
    say(
        f"To use it, give predict --method {result.winner}. That calibrates the intervals, which "
        "in the ranking are each method's own."
    )
    if report is not None:
        from surefoot.report.comparison import comparison_page

        subject = f"Methods for predicting {training.schema.targets[0]} in {source.label}"
        page = comparison_page(result, stress, tables, training.X, training.y, subject)
        page.notes += notes
        page.save(report)
        say(f"Wrote {report}.")
