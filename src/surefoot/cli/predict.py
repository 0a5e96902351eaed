"""surefoot predict"""

from pathlib import Path
from typing import Annotated

import typer

from surefoot.cli import options
from surefoot.cli.methods import METHODS, SETTINGS, Method, make_estimator

_METHODS = "; ".join(f"{name}: {purpose}" for name, (_, purpose) in METHODS.items())


def predict(
    new: options.NewFile,
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The number to predict.")],
    train: Annotated[
        Path | None,
        typer.Option(
            "--train",
            metavar="TRAIN",
            help="The rows to learn from. Without it, the rows of NEW that have a target are "
            "learnt from, and those with a blank target are predicted.",
        ),
    ] = None,
    output: options.Output = None,
    coverage: Annotated[
        str,
        typer.Option(
            metavar="SHARE", help="How often an interval should hold the truth: 0.9, 90 or 90%."
        ),
    ] = "0.9",
    method: Annotated[
        Method, typer.Option(help=f"{_METHODS}. Every method is calibrated.")
    ] = Method["auto"],
    alpha: options.Alpha = "0.05",
    group: options.Group = None,
    time: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="The date or number that orders rows, if the new ones are later."
        ),
    ] = None,
    allow_negative: Annotated[
        bool,
        typer.Option(
            "--allow-negative", help="Let intervals go below zero though no training target does."
        ),
    ] = False,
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
    """
    share = options.parse_share(coverage, "--coverage", 90)
    level = options.parse_share(alpha, "--alpha", 5)

    from surefoot.cli.job import Paths, open_job
    from surefoot.cli.terminal import working
    from surefoot.files.training import Roles
    from surefoot.files.values import Spelling

    paths = Paths(new, train, output, sheet, train_sheet)
    roles = Roles(target, group, time, ignore or (), number or (), date or (), category or ())
    spelling = Spelling(decimal and decimal.mark, date_order and date_order.value)
    with open_job(paths, roles, spelling) as job:
        training = job.training
        assert training.y is not None
        with working("Fitting"):
            from surefoot import SparsityTest, SurefootRegressor

            model = SurefootRegressor(
                estimator=make_estimator(method),
                sparsity_test=SparsityTest(alpha=level, n_jobs=SETTINGS["n_jobs"]),
                time_column=training.time_column,
                allow_negative=allow_negative,
                **SETTINGS,
            ).fit(training.X, training.y, groups=training.groups)
        tally = job.answer(lambda X: model.assess(X, coverage=share))
        job.summarise(
            [
                *(note.replace("allow_negative=True", "--allow-negative") for note in model.notes_),
                tally.describe_flags(level),
                *tally.suggest_time(),
                *tally.describe_coverage(share),
            ]
        )
