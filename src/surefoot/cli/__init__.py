"""The `surefoot` command.

Its modules import pandas, scikit-learn and numba inside functions, so that --help is instant.
"""

import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from surefoot import __version__
from surefoot.cli.commands.audit import audit
from surefoot.cli.commands.check.command import check
from surefoot.cli.commands.compare.command import compare
from surefoot.cli.commands.find_settings.command import find_settings
from surefoot.cli.commands.fit import fit
from surefoot.cli.commands.forecast.command import forecast
from surefoot.cli.commands.predict.command import predict
from surefoot.cli.commands.simulate.command import simulate
from surefoot.cli.commands.suggest.command import suggest
from surefoot.cli.commands.update import update
from surefoot.cli.failures import failing_plainly
from surefoot.notes import NoteWarning

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command(no_args_is_help=True)(predict)
app.command(no_args_is_help=True)(forecast)
app.command(no_args_is_help=True)(fit)
app.command(no_args_is_help=True)(check)
app.command(no_args_is_help=True)(audit)
app.command(no_args_is_help=True)(update)
app.command(no_args_is_help=True)(suggest)
app.command(no_args_is_help=True)(find_settings)
app.command(no_args_is_help=True)(compare)
app.command(no_args_is_help=True)(simulate)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"surefoot {__version__}")
        raise typer.Exit


@app.callback()
def _surefoot(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Prediction intervals that know where the data ends.

    \b
    Example:
      surefoot predict new.csv --train past.csv --target price -o answer.xlsx
    """


def main(arguments: Sequence[str] | None = None) -> None:
    with failing_plainly(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No row can be flagged")  # the summary says so
        warnings.filterwarnings("ignore", category=NoteWarning)
        app(arguments, prog_name="surefoot")
