"""surefoot check"""

from pathlib import Path
from typing import Annotated

import typer

from surefoot.cli import options
from surefoot.cli.methods import SETTINGS
from surefoot.errors import InputError


def check(
    new: Annotated[
        Path | None,
        typer.Argument(
            metavar="[NEW]",
            help="The new rows. Without them, the holes in the training rows are listed.",
            show_default=False,
        ),
    ] = None,
    train: Annotated[
        Path | None, typer.Option("--train", metavar="TRAIN", help="The rows to compare with.")
    ] = None,
    saved: options.Model = None,
    target: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="The number that will be predicted. It is not compared, and NEW need not have it.",
        ),
    ] = None,
    output: options.Output = None,
    report: options.Report = None,
    alpha: options.Alpha = None,
    correct: Annotated[
        bool,
        typer.Option(
            "--correct",
            help="Undo the shift of any column that looks shifted or rescaled as a whole, and "
            "then test the rows. Their own cells are written unchanged.",
        ),
    ] = False,
    group: options.Group = None,
    location: options.Location = None,
    ignore: options.Ignore = None,
    number: options.Numbers = None,
    date: options.Dates = None,
    category: options.Categories = None,
    text: options.Texts = None,
    sheet: options.Sheet = None,
    train_sheet: options.TrainSheet = None,
    decimal: options.DecimalMark = None,
    date_order: options.Order = None,
    encoding: options.Encoding = None,
    train_encoding: options.TrainEncoding = None,
) -> None:
    """Flag the rows that are unlike the training rows.

    Writes each new row unchanged, followed by p_value, adjusted_p_value, flagged and reason, and
    gives a verdict on the batch as a whole. Nothing is predicted.

    \b
    Examples:
      surefoot check new.csv --train past.csv --target price
      surefoot check --train past.csv --target price       where to collect data next
    """
    level = options.parse_alpha(alpha)
    if saved is not None:
        options.refuse_with_model(
            train=train, group=group, ignore=ignore, number=number, date=date, category=category,
            train_sheet=train_sheet, location=location,
            train_encoding=train_encoding,
        )  # fmt: skip
    elif train is None:
        raise InputError("Give --train, the rows to compare with, or else --model.")
    elif location is not None and target is None:
        raise InputError("With --location, give --target too, as a map is judged by its model.")

    from surefoot.cli.commands.check.work import check_rows, list_holes
    from surefoot.cli.fitting import fit_model, open_model
    from surefoot.cli.job import Paths, open_job
    from surefoot.cli.terminal import working
    from surefoot.files.training import Roles
    from surefoot.sparsity.estimator import SparsityTest

    paths = Paths(new, train, output, sheet, train_sheet, saved, report)
    roles = Roles(
        target,
        group,
        ignored=ignore,
        numbers=number,
        dates=date,
        categories=category,
        texts=text,
        location=location,
    )
    spelling = options.parse_spelling(decimal, date_order, encoding, train_encoding)
    named = [*filter(None, [target])]
    model, schema = open_model(saved, named, level, predicting=False) if saved else (None, None)
    with open_job(paths, roles, spelling, schema) as job:
        if (training := job.training) is not None and location is not None:
            model = fit_model(training, "auto", level or 0.05, False, None)
        elif training is not None:
            with working("Fitting"):
                model = SparsityTest(
                    alpha=level or 0.05,
                    text_columns=training.schema.texts,
                    n_jobs=SETTINGS["n_jobs"],
                )
                model.fit(training.predictors, training.y, groups=training.groups)
        assert model is not None
        if new is not None:
            check_rows(job, model, correct)
            return
        test = model if isinstance(model, SparsityTest) else model.sparsity_test_
        job.summarise([*test.notes_, list_holes(job, model)])
