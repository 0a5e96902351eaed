"""surefoot find-settings"""

from pathlib import Path
from typing import Annotated, Any

import typer

from surefoot.cli import options
from surefoot.errors import InputError


def _limit(side: str) -> Any:
    text = f"The target must be {side} this. For one of several, write it like yield=80."
    return typer.Option(metavar="VALUE", help=text, show_default=False)


def _goal(size: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f"The predictor or target to make {size}.")


def find_settings(
    candidates: Annotated[
        Path | None,
        typer.Argument(
            metavar="[CANDIDATES]",
            help="The settings to choose from. Without them, the range of the runs is searched.",
            show_default=False,
        ),
    ] = None,
    train: Annotated[
        Path | None, typer.Option("--train", metavar="TRAIN", help="The runs so far.")
    ] = None,
    target: options.Targets = None,
    saved: options.Model = None,
    at_least: Annotated[list[str] | None, _limit("at least")] = None,
    at_most: Annotated[list[str] | None, _limit("at most")] = None,
    chance: Annotated[
        str, typer.Option(metavar="SHARE", help="How sure it must be to meet those limits.")
    ] = "0.95",
    minimise: Annotated[str | None, _goal("small")] = None,
    maximise: Annotated[str | None, _goal("large")] = None,
    fixed: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="A column to hold.")
    ] = None,
    n: Annotated[int, typer.Option("-n", "--n", min=1, help="How many settings to give.")] = 5,
    output: options.Output = None,
    ignore: options.Ignore = None,
    number: options.Numbers = None,
    category: options.Categories = None,
    sheet: options.Sheet = None,
    train_sheet: options.TrainSheet = None,
    decimal: options.DecimalMark = None,
    date_order: options.Order = None,
    encoding: options.Encoding = None,
    train_encoding: options.TrainEncoding = None,
) -> None:
    """Find settings that meet a specification.

    Writes the best settings that the data supports, each followed by its prediction, its 90%
    interval and its chance. That chance allows for the search.

    \b
    Example:
      surefoot find-settings --train runs.csv --target yield --at-least 80 --minimise hours
    """
    if saved is not None:
        options.refuse_with_model(
            train=train,
            ignore=ignore,
            number=number,
            category=category,
            train_sheet=train_sheet,
            train_encoding=train_encoding,
        )
    elif not target or train is None:
        raise InputError("Give --train and --target, the runs so far, or else --model.")
    if not (at_least or at_most):
        raise InputError("Give a specification: --at-least, --at-most or both.")
    share = options.parse_share(chance, "--chance", 95)

    from surefoot.cli.commands.find_settings.work import Wish, write_settings
    from surefoot.cli.fitting import fit_model, open_model
    from surefoot.cli.job import Paths, open_job
    from surefoot.files.training import Roles
    from surefoot.model import SurefootRegressor
    from surefoot.report.alarms import model_warnings

    paths = Paths(candidates, train, output, sheet, train_sheet, saved)
    roles = Roles(target, ignored=ignore, numbers=number, categories=category)
    spelling = options.parse_spelling(decimal, date_order, encoding, train_encoding)
    model, schema = open_model(saved, target, None, predicting=True) if saved else (None, None)
    with open_job(paths, roles, spelling, schema) as job:
        wish = Wish.read(job.schema, at_least or [], at_most or [], minimise, maximise, fixed or [])
        if job.training is not None:
            model = fit_model(job.training, "auto", 0.05, False, None)
        assert isinstance(model, SurefootRegressor)
        line = write_settings(job, model, wish, candidates is not None, share, n)
        job.summarise([line], model_warnings(model, {}))
