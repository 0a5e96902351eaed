"""The arguments and options that several subcommands share."""

import math
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from surefoot.cli.methods import METHODS, Method
from surefoot.errors import InputError

if TYPE_CHECKING:
    from surefoot.files.cells.values import Spelling
    from surefoot.files.schema import Schema


class Decimal(StrEnum):
    point = "point"
    comma = "comma"

    @property
    def mark(self) -> str:
        return "." if self is Decimal.point else ","


class DateOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"


def parse_share(text: str, option: str, example: int) -> float:
    """0.9, 90 and 90% are all 0.9. A bare 1 could be either 1% or all, so it is refused."""
    spelled = text.strip().replace(",", ".")
    try:
        number = float(spelled.removesuffix("%"))
    except ValueError:
        number = math.nan
    share = round(number / 100, 14) if spelled.endswith("%") or number > 1 else number
    if not 0 < share < 1:
        raise InputError(
            f"{option} must be above 0 and below 100%, written like {example / 100}, {example} or "
            f"{example}%. It was {text}."
        )
    return share


class Amount(NamedTuple):
    """A value of the target, as an option gave it."""

    value: float
    text: str
    option: str

    def check(self, schema: "Schema", names: list[str] | None = None) -> None:
        """A target in per cent is read as fractions, and a bare 50 would be 5,000%."""
        for target in () if self.text.endswith("%") else names or schema.targets:
            if schema.units[target] == "%" and abs(self.value) > max(1, schema.largest[target]):
                raise InputError(
                    f"{target!r} holds percentages, and 12% is read as 0.12. So give {self.option} "
                    f"{self.text}% or {self.value / 100:g}, and not {self.text}."
                )


def parse_amount(text: str, option: str) -> Amount:
    spelled = text.strip()
    try:
        value = float(spelled.removesuffix("%") + "e-2" * spelled.endswith("%"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{option} takes a number, written like 1250.5 or 40%. It was {text!r}.")
    return Amount(value, spelled, option)


def parse_bounds(text: str | None) -> tuple[Amount | None, Amount | None] | None:
    """A side that is left empty has no limit."""
    if text is None:
        return None
    sides = [side.strip() for side in text.split(",")]
    if len(sides) == 2:
        low, high = (
            None
            if side.lower().lstrip("+-") in ("", "inf", "none")
            else parse_amount(side, "--bounds")
            for side in sides
        )
        if low is None or high is None or low.value < high.value:
            return low, high
    raise InputError(
        "--bounds takes the lowest and the highest possible target, written like 0,100. Leave a "
        f"side empty for no limit, as in 0, or ,100. It was {text!r}."
    )


def parse_alpha(text: str | None) -> float | None:
    return None if text is None else parse_share(text, "--alpha", 5)


def parse_spelling(
    decimal: Decimal | None,
    date_order: DateOrder | None,
    encoding: str | None,
    train_encoding: str | None = None,
) -> "Spelling":
    from surefoot.files.cells.values import Spelling

    return Spelling(
        decimal and decimal.mark,
        date_order and date_order.value,
        encoding,
        train_encoding or encoding,
    )


def check_model_output(output: Path | None) -> None:
    if output == Path("-"):
        raise InputError("A model is written to a file. Give -o a name, such as price.surefoot.")


def refuse_with_model(**given: object) -> None:
    """These options shape a fit, so with a saved model they would be ignored."""
    for name, value in given.items():
        if value:
            option = "--" + name.replace("_", "-")
            raise InputError(f"{option} cannot go with --model, which is already fitted.")


def _columns(flag: str, purpose: str) -> Any:
    return typer.Option(flag, metavar="COLUMNS", help=purpose, show_default=False)


NewFile = Annotated[
    Path,
    typer.Argument(
        metavar="NEW",
        help="The new rows: CSV, TSV, gzipped CSV, Excel, ODS, Parquet or a folder of it, a "
        "GeoTIFF, or - for standard input.",
        show_default=False,
    ),
]
Target = Annotated[str, typer.Option(metavar="COLUMN", help="The number to predict.")]
Targets = Annotated[
    list[str] | None,
    typer.Option(
        "--target", metavar="COLUMN", help="The number to predict. Repeat it for several."
    ),
]
Outcomes = Annotated[
    list[str] | None,
    typer.Option(
        "--target", metavar="COLUMN", help="The column of outcomes, if it has another name here."
    ),
]
Coverage = Annotated[
    str,
    typer.Option(
        metavar="SHARE", help="How often an interval should hold the truth: 0.9, 90 or 90%."
    ),
]
OutcomesFile = Annotated[
    Path,
    typer.Argument(metavar="NEW", help="New rows with their outcomes.", show_default=False),
]
SavedModel = Annotated[
    Path, typer.Option("--model", metavar="MODEL", help="A file from surefoot fit.")
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write to a .csv, .tsv, .csv.gz, .parquet, .xlsx or .jsonl file, or for a raster "
        "a .tif. Without it, a terminal gets a table and a pipe gets CSV.",
    ),
]
Model = Annotated[
    Path | None,
    typer.Option("--model", metavar="MODEL", help="A file from surefoot fit, in place of --train."),
]
_METHODS = "; ".join(f"{name}: {purpose}" for name, (_, purpose) in METHODS.items())
OneMethod = Annotated[
    Method | None,
    typer.Option("--method", help=f"{_METHODS}. Every method is calibrated.  [default: auto]"),
]
Time = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN", help="The date or number that orders rows, if the new ones are later."
    ),
]
AllowNegative = Annotated[
    bool,
    typer.Option(
        "--allow-negative", help="Let intervals go below zero though no training target does."
    ),
]
Bounds = Annotated[
    str | None,
    typer.Option(
        metavar="LOW,HIGH",
        help="The limits of the target, such as 0,100. Leave a side empty for no limit. Without "
        "it, they are read from the training rows.",
    ),
]
Holidays = Annotated[
    str | None,
    typer.Option(metavar="COUNTRY", help="Learn the effect of its public holidays: DE, or DE-BY."),
]
Quantiles = Annotated[
    list[str] | None,
    typer.Option(metavar="SHARE", help="Also give this quantile, such as 0.95. May be repeated."),
]
Total = Annotated[
    bool, typer.Option("--total", help="Also give the sum of all new rows, with its interval.")
]
TotalBy = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN",
        help="Also give a total for each value of this column, or each combination of a,b.",
    ),
]
Weight = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="How much each training row counts.")
]
Event = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN",
        help="1 where the event happened, and 0 where the target is the time so far.",
    ),
]
Exposure = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN", help="The target grows in proportion to this, such as years at risk."
    ),
]
Location = Annotated[
    str | None,
    typer.Option(
        metavar="X,Y",
        help="The rows are places on a map, with these coordinates. Columns named like lon and lat "
        "are measured on the sphere.",
    ),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Do the work on this Dask cluster.")
]
Report = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.html",
        help="Also write a page with the answer in words and pictures. It works offline.",
    ),
]
Alpha = Annotated[
    str | None,
    typer.Option(
        metavar="SHARE",
        help="Flag a row whose p-value is below this. About this share of ordinary rows is "
        "flagged too.  [default: 0.05]",
    ),
]
Group = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN",
        help="Training rows with one value here belong together (a patient, a site), and the new "
        "rows come from new groups.",
    ),
]
Ignore = Annotated[
    list[str] | None,
    _columns("--ignore", "Do not use these columns. Repeat the option, or write a,b,c."),
]
Numbers = Annotated[list[str] | None, _columns("--number", "Use these columns as numbers.")]
Dates = Annotated[list[str] | None, _columns("--date", "Use these columns as dates.")]
Categories = Annotated[list[str] | None, _columns("--category", "Use these columns as categories.")]
Texts = Annotated[list[str] | None, _columns("--text", "Use the words of these columns.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The Excel sheet of NEW.")]
OnlySheet = Annotated[str | None, typer.Option(metavar="NAME", help="The Excel sheet.")]
TrainSheet = Annotated[str | None, typer.Option(metavar="NAME", help="The Excel sheet of TRAIN.")]
DecimalMark = Annotated[
    Decimal | None,
    typer.Option("--decimal", help="The decimal mark, where a file leaves 1.450 in doubt."),
]
Order = Annotated[
    DateOrder | None,
    typer.Option(help="Day or month first, where a file leaves 03/04/2021 in doubt."),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="That of the text files, such as windows-1251. Else it is guessed."
    ),
]
TrainEncoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="That of TRAIN, if it differs from --encoding.")
]
