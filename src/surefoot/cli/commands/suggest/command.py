"""surefoot suggest"""

from pathlib import Path
from typing import Annotated

import typer

from surefoot.cli import options
from surefoot.errors import InputError


def suggest(
    candidates: Annotated[
        Path | None,
        typer.Argument(
            metavar="[CANDIDATES]",
            help="The rows to choose from. Without them, rows are proposed inside the range of "
            "the training rows.",
            show_default=False,
        ),
    ] = None,
    train: Annotated[
        Path | None,
        typer.Option(
            "--train",
            metavar="TRAIN",
            help="The rows measured so far. Without it, they are the rows of CANDIDATES that "
            "have a target.",
        ),
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The number that is measured.")
    ] = None,
    saved: options.Model = None,
    n: Annotated[int, typer.Option("-n", "--n", min=1, help="How many rows to suggest.")] = 5,
    output: options.Output = None,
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
    """Say where to measure next.

    Writes the rows that would shrink the uncertainty most, the best first, each followed by gain
    and reason.

    \b
    Examples:
      surefoot suggest --train runs.csv --target yield -n 8
      surefoot suggest sites.csv --train samples.csv --target zinc
    """
    if saved is not None:
        options.refuse_with_model(
            train=train, group=group, ignore=ignore, number=number, date=date, category=category,
            train_sheet=train_sheet, location=location,
            train_encoding=train_encoding,
        )  # fmt: skip
    elif target is None or (train is None and candidates is None):
        raise InputError("Give --train and --target, the rows measured so far, or else --model.")

    from surefoot.cli.commands.suggest.work import write_suggestions
    from surefoot.cli.fitting import fit_model, open_model
    from surefoot.cli.job import Paths, open_job
    from surefoot.files.training import Roles
    from surefoot.model import SurefootRegressor

    paths = Paths(candidates, train, output, sheet, train_sheet, saved)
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
    model, schema = (
        open_model(saved, [*filter(None, [target])], None, predicting=True)
        if saved
        else (None, None)
    )
    with open_job(paths, roles, spelling, schema) as job:
        if job.training is not None:
            model = fit_model(job.training, "auto", 0.05, False, None)
        assert isinstance(model, SurefootRegressor)
        if len(model.targets_) > 1:
            raise InputError(
                f"Choose one of the model's targets, as in --target {model.target_names_[0]!r}."
            )
        job.summarise([write_suggestions(job, model, candidates is not None, n)])
