"""Results as an Excel workbook that can be read as it opens."""

import datetime
import io
import math
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from surefoot.columns.text import MIXED, as_text, matches
from surefoot.errors import InputError
from surefoot.files.writers.rows import Rows, as_values

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CELL_CHARACTERS = 1_048_576, 16_384, 32_767
RESULTS, SUMMARY = "Results", "Summary"
# With more own columns than this, the results come after the identifier and before the rest.
MOST_BEFORE_RESULTS = 9
WIDEST_COLUMN, WIDEST_SENTENCE, FITTED_ROWS = 24, 60, 200
HEADER, OURS, MARKED = "#EEF2F5", "#D6E6F2", "#FBE2CC"
DATE_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss"}
LAST_SECOND = datetime.datetime(9999, 12, 31, 23, 59, 59)  # Excel rounds a later one out of range
TIME_FORMATS = {datetime.time: "hh:mm:ss", datetime.timedelta: "[h]:mm:ss"}
# Called once the results have been written: the lines of the summary, and other sheets by name.
MoreSheets = Callable[[], tuple[list[str], dict[str, list[Rows]]]]


def _decimals(size: float, digits: int) -> int:
    return digits - 1 - math.floor(math.log10(size)) if 0 < size < math.inf else 0


def _number_formats(names: list[str], columns: list[pa.Array]) -> list[str]:
    """Three digits of a usual value, or two of an interval's width if that takes more."""
    values = {
        name: column.to_numpy(zero_copy_only=False)
        for name, column in zip(names, columns, strict=True)
        if pa.types.is_floating(column.type)
    }

    def usual(numbers: np.ndarray) -> float:
        sizes = np.abs(numbers[np.isfinite(numbers) & (numbers != 0)])
        return float(np.median(sizes)) if len(sizes) else 0.0

    def number_format(name: str) -> str:
        if "chance_" in name or name.startswith("coverage"):
            return "0.0%"
        if name.endswith("p_value"):
            return "0.000"
        # A target's results all take the digits of its interval.
        starts = [own.removesuffix("lower") for own in values if own.endswith("lower")]
        start = max((own for own in starts if name.startswith(own)), key=len, default=None)
        is_whole = not np.nan_to_num(values[name] % 1).any()
        decimals = 0 if is_whole else _decimals(usual(values[name]), 3)
        if start is not None and f"{start}upper" in values:
            lower, upper = values[f"{start}lower"], values[f"{start}upper"]
            size = usual(values.get(f"{start}prediction", upper))
            decimals = max(
                _decimals(size, 3), min(_decimals(usual(upper - lower), 2), _decimals(size, 6))
            )
        return "0.00E+00" if decimals > 8 else f"#,##0.{'0' * max(decimals, 0)}".rstrip(".")

    return [number_format(name) if name in values else "" for name in names]


def _width(name: str, column: pa.Array, number_format: str) -> float:
    """With room for the filter's button."""
    first = column[:FITTED_ROWS]
    if number_format:
        sizes = np.abs(np.nan_to_num(first.to_numpy(zero_copy_only=False))).max(initial=0)
        longest = len(f"-{min(sizes, 1e18):,.0f}.{number_format.partition('.')[2]}")
    else:
        longest = max(map(len, as_text(first).to_pylist()), default=0)
    if name.endswith(("reason", "why")):
        return WIDEST_SENTENCE
    return min(max(len(name) + 4, longest + 2), WIDEST_COLUMN)


def _values(column: pa.Array, name: str, numbers: np.ndarray | None) -> list[Any]:
    if column.type == MIXED:
        cells = column.to_pylist()
        return [cell["text"] if cell["number"] is None else cell["number"] for cell in cells]
    values = as_values(column, name)
    if numbers is not None and pa.types.is_string(column.type):
        # CSV has no types. Its plain numbers go in as numbers, so that they can be summed.
        for place in np.flatnonzero(matches(column, r"^ *-?[\d.,]*\d([eE][-+]?\d+)? *$")):
            values[place] = float(numbers[place])
    return values


class _Book:
    def __init__(self, book: Any) -> None:
        self.book, self.style = book, cache(lambda **looks: book.add_format(looks))

    def _cell(self, sheet: Any, row: int, place: int, value: Any, looks: dict[str, str]) -> None:
        style = self.style(**looks) if looks else None
        if value is None or value == "" or value != value:
            if "bg_color" in looks:
                sheet.write_blank(row, place, None, style)
        elif isinstance(value, bool):
            sheet.write_boolean(row, place, value, style)
        # Excel keeps 15 digits, which would change a long identifier.
        elif isinstance(value, int | float) and abs(value) < (
            1e15 if type(value) is int else math.inf
        ):
            sheet.write_number(row, place, value, style)
        elif isinstance(value, Decimal) and len(value.normalize().as_tuple().digits) <= 15:
            sheet.write_number(row, place, float(value), style)
        elif isinstance(value, datetime.time) or (
            isinstance(value, datetime.timedelta) and value.days >= 0
        ):
            shown = TIME_FORMATS[
                datetime.time if isinstance(value, datetime.time) else datetime.timedelta
            ]
            sheet.write_datetime(row, place, value, self.style(**looks | {"num_format": shown}))
        elif (
            isinstance(value, datetime.date)
            and value.year > 1900
            and not getattr(value, "tzinfo", 0)
        ):
            kind = datetime.datetime if isinstance(value, datetime.datetime) else datetime.date
            value = min(value, LAST_SECOND) if kind is datetime.datetime else value
            sheet.write_datetime(
                row, place, value, self.style(**looks | {"num_format": DATE_FORMATS[kind]})
            )
        elif len(text := str(value)) > EXCEL_CELL_CHARACTERS:
            raise InputError(f"Row {row + 1} has a text too long for Excel. Write CSV or Parquet.")
        else:
            sheet.write_string(row, place, text, style)

    def table(self, name: str, blocks: Iterable[Rows]) -> None:
        sheet, first, written = self.book.add_worksheet(name), next(blocks := iter(blocks)), 1
        n_own, order = len(first.own), [*range(len(first.header))]
        if len(order) > EXCEL_COLUMNS:
            raise InputError(f"A sheet holds {EXCEL_COLUMNS:,} columns. Write CSV or Parquet.")
        if n_own > MOST_BEFORE_RESULTS:
            order = [*dict.fromkeys([first.identifier, *order[n_own:], *order])]
        formats = [""] * n_own + _number_formats(first.header[n_own:], first.results)
        for place, j in enumerate(order):
            column = [*first.own, *first.results][j]
            sheet.set_column(place, place, _width(first.header[j], column, formats[j]))
            style = self.style(bold=True, bg_color=OURS if j >= n_own else HEADER)
            sheet.write_string(0, place, first.header[j], style)
        plain = [{"num_format": formats[j]} if formats[j] else {} for j in order]
        marked = [looks | {"bg_color": MARKED} for looks in plain]
        marks = [
            j for j, column in enumerate(first.results, n_own)
            if pa.types.is_boolean(column.type) and first.header[j].endswith(("flagged", "failed"))
        ]  # fmt: skip
        for rows in chain([first], blocks):
            if written + len(rows) > EXCEL_ROWS:
                raise InputError(f"A sheet holds {EXCEL_ROWS:,} rows. Write CSV or Parquet.")
            columns = [
                _values(own, rows.header[j], rows.numbers.get(j))
                for j, own in enumerate([*rows.own, *rows.results])
            ]
            for values in zip(*columns, strict=True):
                looks = marked if any(values[j] for j in marks) else plain
                for place, j in enumerate(order):
                    self._cell(sheet, written, place, values[j], looks[place])
                written += 1
        sheet.freeze_panes(1, int(n_own > MOST_BEFORE_RESULTS))
        sheet.autofilter(0, 0, written - 1, len(order) - 1)

    def summary(self, lines: list[str]) -> None:
        sheet, width = self.book.add_worksheet(SUMMARY), 2 * WIDEST_SENTENCE
        sheet.set_column(0, 0, width)
        for row, line in enumerate(lines):
            style = self.style(
                text_wrap=True, valign="top", bold=line.startswith("Warning") or not row
            )
            sheet.set_row(row, min(15 * (1 + len(line) // width) + 3, 400))
            sheet.write_string(row, 0, line[:EXCEL_CELL_CHARACTERS], style)


def write_workbook(path: Path, blocks: Iterable[Rows], more: MoreSheets | None) -> None:
    """XlsxWriter's own temporary files go beside `path`, which is a draft, and so leave with it."""
    # It is packed in memory, as a zip file on a full disk complains again when it is freed.
    settings = {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True}
    opened = xlsxwriter.Workbook(packed := io.BytesIO(), settings)
    # A fixed date, so that the same input gives the same bytes.
    opened.set_properties({"created": datetime.datetime(2000, 1, 1)})
    try:
        (book := _Book(opened)).table(RESULTS, blocks)
        if more is not None:
            lines, tables = more()
            book.summary(lines)
            for name, own in tables.items():
                book.table(name, own)
        opened.close()
    except FileCreateError as error:
        # That frees the unfinished zip file while it can still be closed without complaint.
        traceback.clear_frames(error.args[0].__traceback__)
        raise error.args[0] from None
    finally:
        for sheet in opened.worksheets():
            with suppress(OSError):
                sheet.row_data_fh.close()
    path.write_bytes(packed.getbuffer())
