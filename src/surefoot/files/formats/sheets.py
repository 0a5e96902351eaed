"""A sheet's cells, with what calamine does not tell of them, which is read from the sheet's XML.

It gives a formula that was never calculated as a blank. It also fills the whole rectangle round the
cells, so a workbook is handed to it without its empty rows and columns.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineWorkbook

from surefoot.arrays import Ints
from surefoot.errors import InputError

MOST_EMPTY_CELLS = 20_000_000  # in the rectangle round a sheet's cells
Place = tuple[int, int]  # a row and a column, from 0

_PLACE = re.compile(rb"""(<(?:\w+:)?c\s(?=[^>]*[^/]>)[^>]*?\br=["'])([A-Z]+)(\d+)""")
_FORMULA = re.compile(
    rb"""<(?:\w+:)?c\s([^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[\w:]+>)\s*"""
    rb"""(?:(<(?:\w+:)?v\b[^>]*>)([^<]*)|(<(?:\w+:)?is\b))?"""
)


@dataclass
class Sheet:
    """`cells[i][j]` lies in the row `rows[i]` and the column `columns[j]`."""

    cells: list[list[Any]]
    rows: Ints
    columns: Ints
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    uncalculated: list[Place] = field(default_factory=list)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**k for k, letter in enumerate(reversed(letters))) - 1


def column_letters(number: int) -> str:
    return (column_letters(number // 26 - 1) if number >= 26 else "") + chr(65 + number % 26)


def _check_scatter(n_cells: int, area: int, name: str) -> None:
    if area - n_cells > max(MOST_EMPTY_CELLS, 3 * n_cells):
        raise InputError(
            f"its sheet {name!r} has only {n_cells:,} cells in an area of {area:,}, and the limit "
            f"is {MOST_EMPTY_CELLS:,} empty ones. Delete the cells that lie outside the table."
        )


def _read(file: Any, name: str, n_rows: int | None, with_merged: bool = True) -> Sheet:
    with CalamineWorkbook.from_filelike(file) as book:
        sheet = book.get_sheet_by_name(name, load_merged_cells=with_merged)
        cells: Any = sheet.to_python(skip_empty_area=False, nrows=n_rows, preserve_errors=True)
        merged = sheet.merged_cell_ranges if with_merged else []
    return Sheet(
        cells, np.arange(len(cells)), np.arange(len(cells[0]) if cells else 0), merged or []
    )


def _part_of(archive: zipfile.ZipFile, name: str) -> str:
    sheets, links = (
        ElementTree.fromstring(archive.read(part)).findall(f".//{{*}}{tag}")
        for part, tag in (
            ("xl/workbook.xml", "sheet"),
            ("xl/_rels/workbook.xml.rels", "Relationship"),
        )
    )
    own = next(sheet for sheet in sheets if sheet.get("name") == name)
    link = next(value for key, value in own.items() if key.endswith("}id"))
    target = next(own.attrib["Target"] for own in links if own.get("Id") == link)
    return str(PurePosixPath("xl", target)).lstrip("/")


def _uncalculated(xml: bytes, is_stale: bool) -> list[Place]:
    """Some programs store no value. Others fill a column with 0, and ask for a calculation."""
    blank, zeros, calculated = list[Place](), list[Place](), set[int]()
    for own, has_value, value, text in _FORMULA.findall(xml):
        if (at := re.search(rb"""\br=.([A-Z]+)(\d+)""", own)) is None:
            continue
        place = int(at[2]) - 1, _column_number(at[1])
        # Only a formula that gives text can give an empty value.
        if not (value or text or (has_value and re.search(rb"t=.str", own))):
            blank.append(place)
        elif value == b"0" and is_stale:
            zeros.append(place)
        else:
            calculated.add(place[1])
    return blank + [place for place in zeros if place[1] not in calculated]


def _xlsx_sheet(path: Path, archive: zipfile.ZipFile, name: str, n_rows: int | None) -> Sheet:
    xml, rows, columns, n_cells = archive.read(part := _part_of(archive, name)), set(), set(), 0
    for cell in _PLACE.finditer(xml):
        columns.add(cell[2])
        rows.add(cell[3])
        n_cells += 1
    down, across = sorted(rows, key=int), sorted(columns, key=_column_number)
    _check_scatter(n_cells, len(down) * len(across), name)
    if n_cells and int(down[-1]) * (_column_number(across[-1]) + 1) > 2 * len(down) * len(across):
        numbers = {old: b"%d" % new for new, old in enumerate(down, 1)}
        letters = {old: column_letters(new).encode() for new, old in enumerate(across)}
        closed = _PLACE.sub(lambda cell: cell[1] + letters[cell[2]] + numbers[cell[3]], xml)
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as written:
            for other in archive.namelist():
                if not other.startswith("xl/worksheets/") and other != part:
                    written.writestr(other, archive.read(other))
            written.writestr(part, closed)
        copy.seek(0)
        sheet = _read(copy, name, n_rows)
        sheet.rows = np.array([*map(int, down)])[: len(sheet.rows)] - 1
        sheet.columns = np.array([*map(_column_number, across)])[: len(sheet.columns)]
    else:
        with path.open("rb") as file:
            sheet = _read(file, name, n_rows)
    is_stale = re.search(rb"fullCalcOnLoad=.(1|true)", archive.read("xl/workbook.xml"))
    sheet.uncalculated = _uncalculated(xml, bool(is_stale))
    return sheet


def _ods_cells(
    archive: zipfile.ZipFile, name: str
) -> Iterator[tuple[Place, Place, dict[str, str]]]:
    """The first and last place, and the attributes, of each run of cells that are not empty."""
    inside, row, column, n_rows = False, 0, 0, 1
    for event, node in ElementTree.iterparse(archive.open("content.xml"), ("start", "end")):
        tag = node.tag.rpartition("}")[2]
        if event == "end":
            row += n_rows * (inside and tag == "table-row")
            node.clear()
            continue
        own = {key.rpartition("}")[2]: value for key, value in node.items()}
        if tag == "table":
            inside = own.get("name") == name
        elif tag == "table-row":
            column, n_rows = 0, int(own.get("number-rows-repeated", 1))
        elif inside and tag.endswith("table-cell"):
            first, column = column, column + int(own.get("number-columns-repeated", 1))
            if "value-type" in own or "formula" in own:
                yield (row, first), (row + n_rows - 1, column - 1), own


def _ods_sheet(path: Path, archive: zipfile.ZipFile, name: str, n_rows: int | None) -> Sheet:
    merged, uncalculated = list[tuple[Place, Place]](), list[Place]()
    n_cells = height = width = 0
    for (top, left), (bottom, right), own in _ods_cells(archive, name):
        n_cells += (bottom + 1 - top) * (right + 1 - left)
        height, width = bottom + 1, max(width, right + 1)
        if (span := int(own.get("number-rows-spanned", 1))) > 1:
            merged.append(((top, left), (top + span - 1, right)))
        uncalculated += [(top, left)] * ("value-type" not in own)
    _check_scatter(n_cells, height * width, name)
    with path.open("rb") as file:
        sheet = _read(file, name, n_rows, with_merged=False)
    sheet.merged, sheet.uncalculated = merged, uncalculated
    return sheet


def read_sheet(path: Path, name: str, n_rows: int | None = None) -> Sheet:
    """All of it, or its first rows."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if "xl/workbook.xml" in archive.namelist():
                return _xlsx_sheet(path, archive, name, n_rows)
            if "content.xml" in archive.namelist():
                return _ods_sheet(path, archive, name, n_rows)
    with path.open("rb") as file:
        return _read(file, name, n_rows)
