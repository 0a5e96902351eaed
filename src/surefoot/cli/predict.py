"""surefoot predict"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from surefoot.cli import options
from surefoot.cli.questions import Questions
from surefoot.errors import InputError


def predict(
    new: options.NewFile,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The number to predict.")
    ] = None,
    train: Annotated[
        Path | None,
        typer.Option(
            "--train",
            metavar="TRAIN",
            help="The rows to learn from. Without it, the rows of NEW that have a target are "
            "learnt from, and those with a blank target are predicted.",
        ),
    ] = None,
    saved: options.Model = None,
    output: options.Output = None,
    report: options.Report = None,
    coverage: Annotated[
        str,
        typer.Option(
            metavar="SHARE", help="How often an interval should hold the truth: 0.9, 90 or 90%."
        ),
    ] = "0.9",
    quantile: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SHARE", help="Also give this quantile, such as 0.95. May be repeated."
        ),
    ] = None,
    above: Annotated[
        list[str] | None,
        typer.Option(metavar="NUMBER", help="Also give the chance of more than this."),
    ] = None,
    below: Annotated[
        list[str] | None,
        typer.Option(metavar="NUMBER", help="Also give the chance of less than this."),
    ] = None,
    method: options.OneMethod = None,
    alpha: options.Alpha = None,
    group: options.Group = None,
    time: options.Time = None,
    weight: options.Weight = None,
    exposure: options.Exposure = None,
    bounds: options.Bounds = None,
    allow_negative: options.AllowNegative = False,
    ignore: options.Ignore = None,
    number: options.Numbers = None,
    date: options.Dates = None,
    category: options.Categories = None,
    sheet: options.Sheet = None,
    train_sheet: options.TrainSheet = None,
    decimal: options.DecimalMark = None,
    date_order: options.Order = None,
) -> None:
    """Predict rows with intervals, and flag the unusual ones.

    Writes each new row unchanged, followed by prediction, lower, upper, p_value, flagged and
    reason. A row is flagged if the training data has few rows like it. Columns are matched by name.

    \b
    Examples:
      surefoot predict new.csv --train past.csv --target price
      surefoot predict houses.xlsx --target price --coverage 80 -o answer.xlsx
      surefoot predict new.csv --model price.surefoot
    """
    questions = Questions.parse(coverage, quantile, above, below)
    share = questions.coverage
    level, limits = options.parse_alpha(alpha), options.parse_bounds(bounds)
    if saved is not None:
        options.refuse_with_model(
            train=train, method=method, group=group, time=time, allow_negative=allow_negative,
            ignore=ignore, number=number, date=date, category=category, train_sheet=train_sheet,
            weight=weight, exposure=exposure, bounds=bounds,
        )  # fmt: skip
    elif target is None:
        raise InputError("Give --target, the column to predict, or else --model.")

    from surefoot.cli.fitting import fit_model, notes_of, open_model
    from surefoot.cli.job import Paths, open_job
    from surefoot.cli.ordering import later_column
    from surefoot.cli.reporting import start_report
    from surefoot.files.training import Roles
    from surefoot.model import SurefootRegressor

    paths = Paths(new, train, output, sheet, train_sheet, saved, report)
    roles = Roles(
        target=target,
        group=group,
        time=time,
        weight=weight,
        exposure=exposure,
        ignored=ignore or (),
        numbers=number or (),
        dates=date or (),
        categories=category or (),
    )
    spelling = options.parse_spelling(decimal, date_order)
    model, schema = open_model(saved, target, level, predicting=True) if saved else (None, None)
    with open_job(paths, roles, spelling, schema) as job:
        questions.check(job.schema)
        found = list[str]()
        if job.training is not None:
            if time is None and (name := later_column(job.training, job.blocks(), share)):
                job.training = replace(job.training, time_column=name)
                found.append(
                    f"All new rows come after the training rows in {name}, so it is used as the "
                    f"time, as with --time {name!r}."
                )
            model = fit_model(job.training, method or "auto", level or 0.05, allow_negative, limits)
        assert isinstance(model, SurefootRegressor)
        page = start_report(job, model)
        tally = job.answer(partial(questions.answer, model), page.digest.add if page else None)
        flags = tally.describe_flags(model.sparsity_test_)
        covered = list(tally.describe_coverage(share))
        if page:
            page.write_rows([*found, *notes_of(model), *covered], share, [*tally.suggest_time()])
        job.summarise([*found, *notes_of(model), flags, *tally.suggest_time(), *covered])
