"""surefoot check"""

from pathlib import Path
from typing import Annotated

import typer

from surefoot.cli import options
from surefoot.cli.methods import SETTINGS


def check(
    train: Annotated[
        Path, typer.Option("--train", metavar="TRAIN", help="The rows to compare with.")
    ],
    new: Annotated[
        Path | None,
        typer.Argument(
            metavar="[NEW]",
            help="The new rows. Without them, the holes in the training rows are listed.",
            show_default=False,
        ),
    ] = None,
    target: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="The number that will be predicted. It is not compared, and NEW need not have it.",
        ),
    ] = None,
    output: options.Output = None,
    alpha: options.Alpha = "0.05",
    correct: Annotated[
        bool,
        typer.Option(
            "--correct",
            help="Undo the shift of any column that looks shifted or rescaled as a whole, and "
            "then test the rows. Their own cells are written unchanged.",
        ),
    ] = False,
    group: options.Group = None,
    ignore: options.Ignore = None,
    number: options.Numbers = None,
    date: options.Dates = None,
    category: options.Categories = None,
    sheet: options.Sheet = None,
    train_sheet: options.TrainSheet = None,
    decimal: options.DecimalMark = None,
    date_order: options.Order = None,
) -> None:
    """Flag the rows that are unlike the training rows.

    Writes each new row unchanged, followed by p_value, adjusted_p_value, flagged and reason, and
    gives a verdict on the batch as a whole. Nothing is predicted.

    \b
    Examples:
      surefoot check new.csv --train past.csv --target price
      surefoot check --train past.csv --target price       where to collect data next
    """
    level = options.parse_share(alpha, "--alpha", 5)

    from surefoot.cli.checking import check_rows, list_holes
    from surefoot.cli.job import Paths, open_job
    from surefoot.cli.terminal import working
    from surefoot.files.training import Roles
    from surefoot.files.values import Spelling

    paths = Paths(new, train, output, sheet, train_sheet)
    roles = Roles(target, group, None, ignore or (), number or (), date or (), category or ())
    spelling = Spelling(decimal and decimal.mark, date_order and date_order.value)
    with open_job(paths, roles, spelling) as job:
        training = job.training
        with working("Fitting"):
            from surefoot import SparsityTest

            test = SparsityTest(alpha=level, n_jobs=SETTINGS["n_jobs"])
            test.fit(training.X, training.y, groups=training.groups)
        if new is None:
            job.summarise([*test.notes_, list_holes(job, test)])
        else:
            job.summarise([*test.notes_, *check_rows(job, test, correct)])
