"""The output formats. Each takes blocks: a row's own cells, then our result columns."""

import datetime
import gzip
import json
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import xlsxwriter

from surefoot.errors import InputError
from surefoot.files.text import MIXED, as_text, matches

EXCEL_ROWS = 1_048_576
EXCEL_CELL_CHARACTERS = 32_767


@dataclass(frozen=True)
class Rows:
    """`numbers` holds, by position, the values of those own columns that were read as numbers."""

    header: list[str]
    own: list[pa.Array]
    results: list[pa.Array]
    numbers: dict[int, np.ndarray]


def write_delimited(path: Path, blocks: Iterable[Rows], separator: str = ",") -> None:
    with path.open("wb") as file:
        file.writelines(_lines(blocks, separator))


def write_gzipped(path: Path, blocks: Iterable[Rows]) -> None:
    # With no name or time inside, the same input gives the same bytes.
    with path.open("wb") as file, gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
        packed.writelines(_lines(blocks, ","))


def _lines(blocks: Iterable[Rows], separator: str) -> Iterator[bytes]:
    for number, rows in enumerate(blocks):
        if number == 0:
            names = _quoted(pa.array(rows.header, pa.string()), separator).to_pylist()
            yield (separator.join(names) + "\n").encode()
        columns = [*rows.own, *map(_defused, rows.results)]
        cells = [_quoted(as_text(column), separator) for column in columns]
        lines = pc.binary_join_element_wise(*cells, separator)
        whole = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
        yield whole[0].as_buffer().to_pybytes() + b"\n"


def _quoted(text: pa.Array, separator: str) -> pa.Array:
    """Arrow's own CSV writer would put quotes around every cell, numbers included."""
    needed = matches(text, f'["\r\n{separator}]')
    if not needed.any():
        return text
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(needed, quoted, text)


def _defused(result: pa.Array) -> pa.Array:
    """A reason starts with a column's name, and a spreadsheet would run one that starts with =."""
    if not pa.types.is_string(result.type):
        return result
    return pc.replace_substring_regex(result, r"^(\s*[-=+@])", r"'\1")


def write_parquet(path: Path, blocks: Iterable[Rows]) -> None:
    tables = map(_table, blocks)
    first = next(tables)
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _table(rows: Rows) -> pa.Table:
    """With the distinct names and one type per column that Parquet and JSON need."""
    names: dict[str, None] = {}
    for place, name in enumerate(rows.header, 1):
        name = name or f"column {place}"
        while name in names:
            name += f" ({place})"
        names[name] = None
    own = [column.field("text") if column.type == MIXED else column for column in rows.own]
    return pa.table([*own, *rows.results], names=list(names))


def write_json_lines(path: Path, blocks: Iterable[Rows]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for rows in blocks:
            for record in _table(rows).to_pylist():
                file.write(json.dumps(_finite(record), ensure_ascii=False, default=str) + "\n")


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {name: _finite(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_finite(inner) for inner in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_excel(path: Path, blocks: Iterable[Rows]) -> None:
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        # A fixed date, so that the same input gives the same bytes.
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        date_styles: dict[type, Any] = {
            datetime.date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        written = 1
        for rows in blocks:
            if written == 1:
                for place, name in enumerate(rows.header):
                    sheet.set_column(place, place, min(max(len(name) + 2, 12), 40))
                    sheet.write_string(0, place, name, bold)
            if written + len(rows.own[0]) > EXCEL_ROWS:
                raise InputError(f"A sheet holds {EXCEL_ROWS:,} rows. Write CSV or Parquet.")
            columns = [
                _excel_values(column, rows.numbers.get(place))
                for place, column in enumerate([*rows.own, *rows.results])
            ]
            for values in zip(*columns, strict=True):
                for place, value in enumerate(values):
                    _write_cell(sheet, written, place, value, date_styles)
                written += 1


def _excel_values(column: pa.Array, numbers: np.ndarray | None) -> list[Any]:
    if column.type == MIXED:
        cells = column.to_pylist()
        return [cell["text"] if cell["number"] is None else cell["number"] for cell in cells]
    values = column.to_pylist()
    if numbers is not None and pa.types.is_string(column.type):
        # CSV has no types. Its plain numbers go in as numbers, so that they can be summed.
        for place in np.flatnonzero(matches(column, r"^ *-?[\d.,]*\d([eE][-+]?\d+)? *$")):
            values[place] = float(numbers[place])
    return values


def _write_cell(sheet: Any, row: int, place: int, value: Any, date_styles: dict[type, Any]) -> None:
    if value is None or value == "" or value != value:
        return
    if isinstance(value, bool):
        sheet.write_boolean(row, place, value)
    # Excel keeps 15 digits, which would change a long identifier.
    elif isinstance(value, int | float) and abs(value) < (1e15 if type(value) is int else math.inf):
        sheet.write_number(row, place, value)
    elif isinstance(value, datetime.date) and value.year > 1900 and not getattr(value, "tzinfo", 0):
        kind = datetime.datetime if isinstance(value, datetime.datetime) else datetime.date
        sheet.write_datetime(row, place, value, date_styles[kind])
    elif len(text := str(value)) > EXCEL_CELL_CHARACTERS:
        raise InputError(f"Row {row + 1} has a text too long for Excel. Write CSV or Parquet.")
    else:
        sheet.write_string(row, place, text)


WRITERS: dict[str, Callable[[Path, Iterable[Rows]], None]] = {
    ".csv": write_delimited,
    ".tsv": partial(write_delimited, separator="\t"),
    ".csv.gz": write_gzipped,
    ".parquet": write_parquet,
    ".xlsx": write_excel,
    ".jsonl": write_json_lines,
}
