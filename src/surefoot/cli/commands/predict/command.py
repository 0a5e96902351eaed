"""surefoot predict"""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from surefoot.cli import options
from surefoot.cli.questions import Questions, parse_thresholds
from surefoot.errors import InputError


def predict(
    new: options.NewFile,
    target: options.Targets = None,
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
    coverage: options.Coverage = "0.9",
    joint: Annotated[
        bool, typer.Option("--joint", help="Make the intervals of several targets hold together.")
    ] = False,
    quantile: options.Quantiles = None,
    above: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NUMBER|COLUMN",
            help="Also give the chance of more than this number, or than each row's own.",
        ),
    ] = None,
    below: Annotated[
        list[str] | None, typer.Option(metavar="NUMBER|COLUMN", help="The same for less.")
    ] = None,
    total: options.Total = False,
    total_by: options.TotalBy = None,
    why: Annotated[
        bool, typer.Option("--why", help="Also give what each column adds to the prediction.")
    ] = False,
    comparables: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=0,
            max=100,
            show_default=False,
            help="Also name the N most similar training rows, with their targets.",
        ),
    ] = 0,
    method: options.OneMethod = None,
    alpha: options.Alpha = None,
    group: options.Group = None,
    time: options.Time = None,
    holidays: options.Holidays = None,
    weight: options.Weight = None,
    exposure: options.Exposure = None,
    event: options.Event = None,
    location: options.Location = None,
    bounds: options.Bounds = None,
    allow_negative: options.AllowNegative = False,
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
    scheduler: options.Scheduler = None,
) -> None:
    """Predict rows with intervals, and flag the unusual ones.

    Writes each new row unchanged, followed by prediction, lower, upper, p_value, flagged and
    reason. A row is flagged if the training data has few rows like it. Columns are matched by name.

    \b
    Examples:
      surefoot predict new.csv --train past.csv --target price
      surefoot predict houses.xlsx --target price --coverage 80 -o answer.xlsx
      surefoot predict new.csv --model price.surefoot --above asking --why --total
      surefoot predict layers.tif --train samples.csv --target zinc --location x,y -o map.tif
    """
    questions = Questions(
        coverage=options.parse_share(coverage, "--coverage", 90),
        joint=joint,
        levels=[options.parse_share(own, "--quantile", 95) for own in quantile or ()],
        thresholds=parse_thresholds(above, below),
        why=why,
        n_comparables=comparables,
        total=total,
        total_by=total_by,
    )
    level, limits = options.parse_alpha(alpha), options.parse_bounds(bounds)
    if saved is not None:
        options.refuse_with_model(
            train=train, method=method, group=group, time=time, allow_negative=allow_negative,
            ignore=ignore, number=number, date=date, category=category, train_sheet=train_sheet,
            weight=weight, exposure=exposure, bounds=bounds, location=location,
            train_encoding=train_encoding, holidays=holidays, text=text, event=event,
        )  # fmt: skip
    elif not target:
        raise InputError("Give --target, the column to predict, or else --model.")

    from surefoot.cli.commands.predict.ordering import later_column
    from surefoot.cli.commands.predict.work import totals_file, write_predictions
    from surefoot.cli.fitting import fit_model, notes_of, open_model
    from surefoot.cli.job import Paths, open_job
    from surefoot.cluster import connected
    from surefoot.files.new_rows import Wanted
    from surefoot.files.training import Roles
    from surefoot.model import SurefootRegressor

    paths = Paths(new, train, output, sheet, train_sheet, saved, report)
    roles = Roles(
        target, group, time, weight, exposure, ignored=ignore, numbers=number, dates=date,
        categories=category, texts=text, event=event, location=location,
    )  # fmt: skip
    spelling = options.parse_spelling(decimal, date_order, encoding, train_encoding)
    model, schema = open_model(saved, target, level, predicting=True) if saved else (None, None)
    wanted = Wanted(questions.threshold_columns, [*filter(None, [total_by])])
    with (
        open_job(paths, roles, spelling, schema, wanted) as job,
        connected(scheduler) if scheduler else nullcontext() as cluster,
    ):
        beside = totals_file(job, questions, paths.inputs)
        questions.check(job.schema)
        found = list[str]()
        if job.training is not None:
            if time is None and (
                name := later_column(job.training, job.blocks(), questions.coverage)
            ):
                job.training = replace(job.training, time_column=name)
                found.append(
                    f"All new rows come after the training rows in {name}, so it is used as the "
                    f"time, as with --time {name!r}."
                )
            model = fit_model(
                job.training, method or "auto", level or 0.05, allow_negative, limits, holidays
            )
        assert isinstance(model, SurefootRegressor)
        write_predictions(job, model, questions, [*found, *notes_of(model)], beside, cluster)
