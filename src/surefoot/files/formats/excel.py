"""One sheet of a workbook, with its numbers, dates and text kept apart."""

import datetime
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetMetadata,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from surefoot.columns.text import MIXED, fold_names
from surefoot.errors import InputError
from surefoot.files.formats.sheets import Sheet, column_letters, read_sheet
from surefoot.files.layout import HEAD_ROWS, find_header, named_columns
from surefoot.files.source import Cells, Source
from surefoot.files.writers.workbook import RESULTS, SUMMARY

MOST_HEADER_ROWS = 5
# A time of 24 hours or more is given as a date after this.
DAY_ZERO = datetime.datetime(1899, 12, 31)


@contextmanager
def _reading(label: str) -> Iterator[None]:
    try:
        yield
    except (CalamineError, InputError, BadZipFile, ParseError, LookupError, zlib.error) as error:
        raise InputError(f"{label} cannot be read as a workbook: {error}") from None


def open_excel(path: Path, label: str, wanted: Sequence[str], sheet: str | None) -> Source:
    with _reading(label), path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        sheets = book.sheets_metadata
    name = _named(sheets, sheet, label) if sheet else _only_table(path, sheets, wanted, label)
    with _reading(label):
        found = read_sheet(path, name)
    label += f" (sheet {name!r})" * (len(sheets) > 1)
    grid, notes = _unmerged(found), list[str]()
    top = find_header(_shown(grid[:HEAD_ROWS]), wanted, label, notes, found.rows)
    for row, column in (place for place in found.uncalculated if place[0] >= found.rows[top]):
        raise InputError(
            f"{label}: the formula in {column_letters(column)}{row + 1} has no stored value, as no "
            "spreadsheet has calculated it. Open the workbook in Excel or LibreOffice and save it."
        )
    body = _below_header(found, top)
    header, columns = [], []
    for place, titles in enumerate(zip(*_shown(grid[top:body]), strict=True)):
        # In a header of several rows, each column has its lowest name.
        title = next((own for own in reversed(titles) if own.strip()), "")
        own = [row[place] for row in grid[body:]]
        if title or any(_text(cell).strip() for cell in own):
            header.append(title)
            columns.append(_column(own))
    cells = Cells(columns, found.rows[body:] + 1)
    return Source(label, header, lambda: iter([cells]), notes=notes)


def _below_header(sheet: Sheet, top: int) -> int:
    """A name that is merged down takes all of its rows. A box beside the table has none below."""
    found = top + 1
    for (high, left), (low, _) in sheet.merged:
        if high <= sheet.rows[top] <= low < high + MOST_HEADER_ROWS and left in sheet.columns:
            below = int(np.searchsorted(sheet.rows, low, side="right"))
            j = np.searchsorted(sheet.columns, left)
            if any(_text(row[j]).strip() for row in sheet.cells[below:]):
                found = max(found, below)
    return found


def _unmerged(sheet: Sheet) -> list[list[Any]]:
    """A cell merged down several rows is stored in the first only, but is meant for them all."""
    for (top, left), (bottom, _) in sheet.merged:
        (first, stop), j = (
            np.searchsorted(sheet.rows, [top, bottom + 1]),
            np.searchsorted(sheet.columns, left),
        )
        if top in sheet.rows[first : first + 1] and left in sheet.columns[j : j + 1]:
            for row in sheet.cells[first + 1 : stop]:
                row[j] = sheet.cells[first][j]
    return sheet.cells


def _named(sheets: list[SheetMetadata], sheet: str, label: str) -> str:
    names = [own.name for own in sheets]
    for name, key in zip(names, fold_names(names), strict=True):
        if [key] == fold_names([sheet]):
            return name
    raise InputError(
        f"{label} has no sheet {sheet!r}. Its sheets are {', '.join(map(repr, names))}."
    )


def _only_table(path: Path, sheets: list[SheetMetadata], wanted: Sequence[str], label: str) -> str:
    """The one visible sheet that can be meant. Others may hold notes or look-up lists."""
    names = [
        sheet.name
        for sheet in sheets
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ] or [sheet.name for sheet in sheets]
    if len(names) == 1 or names[:2] == [RESULTS, SUMMARY]:
        return names[0]
    merits = {}
    for name in names:
        with _reading(label):
            head = _shown(_unmerged(read_sheet(path, name, n_rows=30)))
        named = max((named_columns(row, wanted) for row in head), default=0)
        is_table = sum(sum(map(bool, row)) > 1 for row in head) > 1
        merits[name] = (named, is_table, bool(head))
    best = [name for name in names if merits[name] == max(merits.values())]
    if len(best) > 1:
        raise InputError(
            f"{label} has several sheets that could be meant: {', '.join(map(repr, best))}. "
            "Name the sheet of new rows with --sheet, and that of training rows with --train-sheet."
        )
    return best[0]


def _shown(grid: list[list[Any]]) -> list[list[str]]:
    return [[_text(cell) for cell in row] for row in grid]


def _text(cell: Any) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, float) and _is_whole(cell):
        return str(int(cell))
    return str(cell)


def _is_whole(number: float) -> bool:
    return abs(number) < 2**63 and number == int(number)


def _elapsed(cell: datetime.time | datetime.date) -> datetime.timedelta:
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(DAY_ZERO, cell)
    return datetime.datetime.fromisoformat(cell.isoformat()) - DAY_ZERO


def _column(cells: list[Any]) -> pa.Array:
    values: list[Any] = [None if cell == "" else cell for cell in cells]
    types = set(map(type, values)) - {type(None)}
    if types and types <= {int, float}:
        if all(value is None or _is_whole(value) for value in values):
            return pa.array([None if value is None else int(value) for value in values])
        return pa.array(values, pa.float64())
    if types in ({bool}, {datetime.date}, {datetime.time}, {datetime.timedelta}):
        return pa.array(values)
    is_timed = datetime.time in types and types <= {datetime.time, datetime.date, datetime.datetime}
    if is_timed and all(getattr(value, "year", 1900) == 1900 for value in values):
        return pa.array([None if value is None else _elapsed(value) for value in values])
    text = pa.array([None if value is None else _text(value) for value in values], pa.string())
    if types and types <= {datetime.date, datetime.datetime}:
        return text.cast(pa.timestamp("us"))
    if not types & {int, float}:
        return text
    numbers = [float(value) if type(value) in (int, float) else None for value in values]
    return pa.StructArray.from_arrays([text, pa.array(numbers)], fields=list(MIXED))
