"""One sheet of a workbook, with its numbers, dates and text kept apart."""

import datetime
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from surefoot.errors import InputError
from surefoot.files.layout import HEAD_ROWS, data_rows, find_header, named_columns
from surefoot.files.source import Cells, Source
from surefoot.files.text import MIXED, fold_names
from surefoot.files.workbook import RESULTS, SUMMARY


def open_excel(path: Path, label: str, wanted: Sequence[str], sheet: str | None) -> Source:
    notes: list[str] = []
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            name = _named(book, sheet, label) if sheet else _only_table(book, wanted, label)
            grid = _grid(book, name)
            if len(book.sheet_names) > 1:
                label = f"{label} (sheet {name!r})"
    except CalamineError as error:
        raise InputError(f"{label} cannot be read as a workbook: {error}") from None
    head = _shown(grid[:HEAD_ROWS])
    top = find_header(head, wanted, label, notes)
    header, columns = [], []
    for place, title in enumerate(head[top]):
        column = _column([row[place] for row in grid[top + 1 :]])
        if title.strip() or column.null_count < len(column):
            header.append(title)
            columns.append(column)
    cells = Cells(columns, np.arange(top + 2, len(grid) + 1))

    def blocks() -> Iterator[Cells]:
        return data_rows([cells], label, notes)

    return Source(label, header, blocks, notes=notes)


def _grid(book: CalamineWorkbook, name: str, rows: int | None = None) -> list[list[Any]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    grid: list[Any] = sheet.to_python(skip_empty_area=False, nrows=rows, preserve_errors=True)
    # A cell merged down several rows is stored in the first only, but is meant for them all.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    return grid


def _named(book: CalamineWorkbook, sheet: str, label: str) -> str:
    for name, key in zip(book.sheet_names, fold_names(book.sheet_names), strict=True):
        if [key] == fold_names([sheet]):
            return name
    sheets = ", ".join(map(repr, book.sheet_names))
    raise InputError(f"{label} has no sheet {sheet!r}. Its sheets are {sheets}.")


def _only_table(book: CalamineWorkbook, wanted: Sequence[str], label: str) -> str:
    """The one visible sheet that can be meant. Others may hold notes or look-up lists."""
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ] or book.sheet_names
    if len(names) == 1 or names[:2] == [RESULTS, SUMMARY]:
        return names[0]
    merits = {}
    for name in names:
        head = _shown(_grid(book, name, rows=30))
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


def _column(cells: list[Any]) -> pa.Array:
    values: list[Any] = [None if cell == "" else cell for cell in cells]
    types = set(map(type, values)) - {type(None)}
    if types and types <= {int, float}:
        if all(value is None or _is_whole(value) for value in values):
            return pa.array([None if value is None else int(value) for value in values])
        return pa.array(values, pa.float64())
    if types in ({bool}, {datetime.date}):
        return pa.array(values)
    text = pa.array([None if value is None else _text(value) for value in values], pa.string())
    if types and types <= {datetime.date, datetime.datetime}:
        return text.cast(pa.timestamp("us"))
    if not types & {int, float}:
        return text
    numbers = [float(value) if type(value) in (int, float) else None for value in values]
    return pa.StructArray.from_arrays([text, pa.array(numbers)], fields=list(MIXED))
