"""surefoot fit"""

from pathlib import Path
from typing import Annotated

import typer

from surefoot.cli import options


def fit(
    train: Annotated[
        Path, typer.Argument(metavar="TRAIN", help="The rows to learn from.", show_default=False)
    ],
    target: options.Targets,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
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
    without_rows: Annotated[
        bool,
        typer.Option("--without-rows", help="Keep no training row, so the file can be handed on."),
    ] = False,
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
    """Fit once, for predict --model and check --model.

    Unless --without-rows is given, the model file holds the training data. Share it only as you
    would share that data.

    \b
    Example:
      surefoot fit past.csv --target price -o price.surefoot
    """
    level, limits = options.parse_alpha(alpha), options.parse_bounds(bounds)
    options.check_model_output(output)

    from surefoot.cli.fitting import fit_model, notes_of
    from surefoot.cli.job import Paths, open_job
    from surefoot.cli.locking import alone_with
    from surefoot.cli.terminal import say
    from surefoot.files.training import Roles
    from surefoot.report.alarms import model_warnings
    from surefoot.saved.archive import check_model_destination, notice_for, write_model

    check_model_destination(output, [train])
    roles = Roles(
        target, group, time, weight, exposure, ignored=ignore, numbers=number, dates=date,
        categories=category, texts=text, event=event, location=location,
    )  # fmt: skip
    spelling = options.parse_spelling(decimal, date_order, encoding)
    with open_job(Paths(None, train, None, None, sheet), roles, spelling) as job:
        assert job.training is not None
        model = fit_model(
            job.training,
            method or "auto",
            level or 0.05,
            allow_negative,
            limits,
            holidays,
            not without_rows,
        )
        with alone_with(output):
            write_model(model, job.training.schema, output)
        job.summarise(notes_of(model), model_warnings(model, {}))
    say(f"Wrote {output}. {notice_for(model)}")
