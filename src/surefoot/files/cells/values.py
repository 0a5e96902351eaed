"""Cells to numbers and dates, settling what 1.450 and 03/04/2021 mean in one file."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from surefoot.columns.dates import Dates
from surefoot.columns.location import DEGREES
from surefoot.columns.marks import AT_LEAST, HOW_READ, beyond_limits
from surefoot.columns.text import as_text, fold, matches, missing_as_null
from surefoot.files.cells import durations
from surefoot.files.cells.numerals import Numerals, is_numeric, is_word
from surefoot.files.schema import Schema
from surefoot.files.source import Cells, Source, note
from surefoot.lazy import lazy

_HAPPENED, _NOT_YET = ("1", "true", "t", "yes", "y"), ("0", "false", "f", "no", "n")
_ORDERS = {"dmy": "day first", "mdy": "month first"}
_WEST_OR_SOUTH = r"(?i)[\d°º] ?(w|s|west|south)\s*$"


@dataclass(frozen=True)
class Spelling:
    """What the user says of files that do not show their decimal mark, date order or encoding."""

    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    train_encoding: str | None = None


def _proven_mark(cells: pa.Array) -> str | None:
    numerals = Numerals.of(cells)
    is_numbers = numerals.readable().sum() >= 0.9 * numerals.filled.sum()
    return numerals.proven_mark() if is_numbers else None


def _proven_order(cells: pa.Array) -> str | None:
    return Dates.of(cells).proven_order()


class ValueReader:
    """Reads the columns of one source, each in one way from its first block to its last.

    The evidence, strongest first: the column's own cells, the user's word, the other columns,
    and a training file that was saved in the same way. With none, the cell is an error.
    """

    def __init__(self, source: Source, spelling: Spelling, training: Schema | None = None) -> None:
        self.source = source
        self.spelling = spelling
        alike = training is not None and training.separator == source.separator
        self.training = training if training is not None and alike else Schema()
        self.marks: dict[int, str] = {}
        self.orders: dict[int, str] = {}
        self.limited: set[int] = set()  # the columns that have had cells such as <20

    def numbers(self, cells: Cells, place: int, advice: str = "") -> tuple[np.ndarray, str]:
        """The values, with NaN for missing values, and their unit."""
        values, unit, marks = self.limits(cells, place, advice)
        if marks.any():
            self.limited.add(place)
            note(
                self.source.notes,
                f"{self.source.label}: in {self.source.names[place]!r}, {HOW_READ}.",
            )
        return beyond_limits(values, marks) if marks.any() else values, unit

    def limits(
        self, cells: Cells, place: int, advice: str = ""
    ) -> tuple[np.ndarray, str, np.ndarray]:
        """`numbers`, with a cell such as <20 as its limit; and each cell's mark."""
        numerals = Numerals.of(cells.columns[place])
        mark = self.marks.get(place) or self._settle_mark(numerals, cells, place)
        values = numerals.values(mark)
        wrong = numerals.filled & ~np.isfinite(values)
        if wrong.any():
            problem = f"is not a number. Mend it or leave it blank. {advice}".strip()
            if np.isinf(values[wrong.argmax()]):
                problem = "is not a finite number. Mend it or leave it blank."
            elif numerals.readable()[wrong.argmax()]:
                problem = f"does not fit the rest of its column, whose decimal mark is {mark!r}."
            raise self.source.fault(cells, place, wrong, problem)
        unit = numerals.commonest_unit()
        has_unit, bare = numerals.has_unit(unit), numerals.filled & numerals.has_unit("")
        wrong = numerals.filled & ~has_unit
        if unit == "%" or is_word(unit):
            # A bare 12 may be 12% or 1200%, and 12k is not 12. Zero is zero in any unit.
            bare &= values != 0
            if bare.sum() > has_unit.sum():
                wrong = has_unit
            else:
                wrong &= values != 0
        else:
            wrong &= ~bare
        if wrong.any():
            problem = f"does not have the same unit as the rest of its column. {advice}".strip()
            raise self.source.fault(cells, place, wrong, problem)
        if unit == durations.UNIT:
            wrong = durations.could_be_minutes(missing_as_null(cells.columns[place]), values)
            if wrong.any():
                problem = "could be hours or minutes. Write all times with hours, as in 0:59:30."
                raise self.source.fault(cells, place, wrong, problem)
        return values, unit, np.broadcast_to(numerals.marks, len(values))

    def events(self, cells: Cells, place: int, y: np.ndarray, marks: np.ndarray) -> np.ndarray:
        """The `marks` of the targets `y`, with "at least" where the event has not happened."""
        words = fold(as_text(cells.columns[place])).to_pandas()
        has_not = words.isin(_NOT_YET).to_numpy()
        if (wrong := ~(has_not | words.isin(_HAPPENED).to_numpy() | np.isnan(y).all(axis=1))).any():
            problem = (
                "must say whether the event happened: 1, true or yes if it did, and 0, false or "
                "no if the target is only the time so far."
            )
            raise self.source.fault(cells, place, wrong, problem)
        return np.where(has_not[:, None], AT_LEAST, marks)

    def dates(self, cells: Cells, place: int, advice: str = "", local: bool = False) -> np.ndarray:
        dates = Dates.of(cells.columns[place], local)
        order = self.orders.get(place) or self._settle_order(dates, cells, place)
        values = dates.values(order)
        wrong = dates.filled & np.isnat(values)
        if wrong.any():
            problem = f"is not a date. Write it like 2024-01-31, or leave it blank. {advice}"
            if dates.readable()[wrong.argmax()]:
                problem = f"does not fit the rest of its column, which is {_ORDERS[order]}."
            raise self.source.fault(cells, place, wrong, problem.strip())
        return values

    def _settle_mark(self, numerals: Numerals, cells: Cells, place: int) -> str:
        mark = numerals.proven_mark()
        if mark is None:
            ambiguous = numerals.marked() & numerals.readable()
            if not ambiguous.any():
                return "."
            mark = (
                self._file_marks.get(place)
                or self.spelling.decimal
                or unanimous(self._file_marks)
                or self.training.decimal
                or ("." if self.source.separator == "," else None)
            )
            if mark is None:
                problem = (
                    "could have a decimal mark or a thousands mark, and nothing in the file shows "
                    "which. Give --decimal point or --decimal comma."
                )
                raise self.source.fault(cells, place, ambiguous, problem)
        self.marks[place] = mark
        return mark

    def _settle_order(self, dates: Dates, cells: Cells, place: int) -> str:
        order = dates.proven_order()
        if order is None:
            if not dates.ambiguous().any():
                return "dmy"
            order = self._file_orders.get(place) or self.spelling.date_order
            if order is None:
                order = unanimous(self._file_orders) or self.training.date_order
                if order is None:
                    problem = (
                        "could be day first or month first, and nothing in the file shows which. "
                        "Give --date-order dmy or --date-order mdy."
                    )
                    raise self.source.fault(cells, place, dates.ambiguous(), problem)
                note(
                    self.source.notes,
                    f"{self.source.label}: read {self.source.names[place]!r} as {_ORDERS[order]}, "
                    "like the other dates. --date-order changes that.",
                )
        self.orders[place] = order
        return order

    @lazy
    def _file_marks(self) -> dict[int, str]:
        return self._survey(_proven_mark)

    @lazy
    def _file_orders(self) -> dict[int, str]:
        return self._survey(_proven_order)

    def _survey(self, proven: Callable[[pa.Array], str | None]) -> dict[int, str]:
        """What each column shows anywhere in the file, as the telling cell may be its last."""
        found: dict[int, str] = {}
        for block in self.source.blocks():
            for place, column in enumerate(block.columns):
                if place not in found and (answer := proven(column)):
                    found[place] = answer
        return found


def unanimous(answers: dict[int, str]) -> str | None:
    distinct = set(answers.values())
    return distinct.pop() if len(distinct) == 1 else None


def refuse_unless_amounts(
    source: Source, cells: Cells, place: int, values: np.ndarray, what: str
) -> None:
    """A weight or an exposure must be given in every row, and cannot be negative."""
    if (wrong := ~(values >= 0)).any():
        fault = "is missing" if np.isnan(values[wrong.argmax()]) else "is negative"
        raise source.fault(
            cells, place, wrong, f"{fault}, but every row needs {what} of 0 or more."
        )


def refuse_unless_places(
    source: Source, cells: Cells, places: list[int], schema: Schema, X: pd.DataFrame
) -> None:
    """Coordinates, at these `places` of the file, need their signs, and degrees must exist."""
    for name, place, (what, most) in zip(schema.location, places, DEGREES.items(), strict=True):
        own = cells.columns[place]
        if not is_numeric(own.type) and (wrong := matches(as_text(own), _WEST_OR_SOUTH)).any():
            problem = "has a letter for its sign. Write west and south as negative numbers."
            raise source.fault(cells, place, wrong, problem)
        if schema.lonlat and (wrong := np.abs(X[name].to_numpy()) > most).any():
            raise source.fault(
                cells, place, wrong, f"is no {what}, which lies from -{most} to {most}."
            )
