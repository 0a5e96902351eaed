"""CSV and its relatives, read in blocks with every cell kept as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from surefoot.columns.text import mask
from surefoot.errors import InputError
from surefoot.files.formats.encodings import as_utf8, not_all_text
from surefoot.files.layout import HEAD_ROWS, find_header
from surefoot.files.source import BLOCK_CELLS, Cells, Source, check_width
from surefoot.wording import count

# Commas come last: they are the likeliest to be inside cells, so they lose a tie.
_SEPARATORS = "\t;|,"
_NO_ROW = re.compile(r"[\s,;|\x1a]*|```\w*\s*")
MOST_CELL_CHARACTERS, MOST_ROW_BYTES = 500_000, 2**21
_TOO_LONG = (
    f"is too long, or has a quote that is never closed. The limit is {MOST_CELL_CHARACTERS:,} "
    "characters for a cell, and 2 MB for a row."
)


def _first_lines(path: Path, label: str) -> list[str]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        lines = io.StringIO(file.read(4 * MOST_ROW_BYTES), newline="").readlines()
        if len(lines) == 1 and file.read(1):
            check_width(1 + max(map(lines[0].count, _SEPARATORS)), label)
            raise InputError(f"{label}: the first row {_TOO_LONG}")
    return lines[: 5 * HEAD_ROWS]


def open_delimited(
    path: Path, label: str, wanted: Sequence[str], scratch: Path, encoding: str | None
) -> Source:
    path, encoding, how_read = as_utf8(path, label, scratch, encoding)
    notes = [how_read] if how_read else []
    lines = _first_lines(path, label)
    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines else None
    if declared:
        lines[0] = "\n"
    separator = declared[1] if declared else _separator(lines)
    head, line_ends = _split(lines, separator)
    check_width(max(map(len, head), default=0), label)
    top = find_header(head, wanted, label, notes)
    header = _fit_header(head[top], head[top + 1 :])

    def blocks() -> Iterator[Cells]:
        if len(lines) == line_ends[top]:
            return iter(())
        cells = _read(path, label, separator, len(header), line_ends[top], first_row=top + 2)
        return _with_closed_quotes(cells, path, label)

    return Source(label, header, blocks, separator=separator, encoding=encoding, notes=notes)


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    csv.field_size_limit(max(csv.field_size_limit(), 4 * MOST_ROW_BYTES))
    reader = csv.reader(io.StringIO("".join(lines), newline=""), delimiter=separator)
    rows, line_ends = [], []
    for row in islice(reader, HEAD_ROWS):
        rows.append(row)
        line_ends.append(reader.line_num)
    return rows, line_ends


def _separator(lines: list[str]) -> str:
    """The separator that gives the most rows one width."""

    def agreement(separator: str) -> float:
        rows = [row for row in _split(lines, separator)[0] if "".join(row).strip()]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return 0
        [(width, agreeing)] = widths.most_common(1)
        first = next(row for row in rows if len(row) == width)
        # One column of numbers such as 1,5 under its name is not two columns under a title.
        if len(rows[0]) == 1 and not any(letter.isalpha() for letter in "".join(first)):
            return 0
        return agreeing / len(rows)

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else "\t"


def _fit_header(header: list[str], body: list[list[str]]) -> list[str]:
    """Some programs end the header with a separator and the rows without, or the reverse."""
    widths = Counter(len(row) for row in body if row)
    width = widths.most_common(1)[0][0] if widths else len(header)
    shared = min(width, len(header))
    if any(cell.strip() for row in (header, *body) for cell in row[shared:]):
        return header
    return (header + [""] * width)[:width]


def _with_closed_quotes(blocks: Iterator[Cells], path: Path, label: str) -> Iterator[Cells]:
    """Arrow lets a quote that is never closed swallow the rest of the file as one last cell."""
    block = None
    for block in blocks:
        yield block
    if block and re.search(r"[\r\n].", block.columns[-1][-1].as_py().rstrip()):
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - 100))
            if not file.read().rstrip().endswith(b'"'):
                raise InputError(
                    f"{label}, row {block.rows[-1]} opens a quote and never closes it."
                )


def _read(
    path: Path, label: str, separator: str, width: int, skip_lines: int, first_row: int
) -> Iterator[Cells]:
    skipped: list[int] = []
    ragged: list[str] = []

    def on_odd_row(row: arrow_csv.InvalidRow) -> str:
        number = row.number - skip_lines - 1 + first_row
        if _NO_ROW.fullmatch(row.text):
            skipped.append(number)
            return "skip"
        ragged.append(
            f"{label}, row {number} has {count(row.actual_columns, 'cell')} where the header has "
            f"{width}: {row.text[:80]!r}. Mend or remove that row."
        )
        return "error"

    def numbered(batches: list[pa.RecordBatch], start: int) -> Cells:
        table = pa.Table.from_batches(batches)
        rows = np.arange(start, start + len(table) + len(skipped))
        columns = [column.combine_chunks() for column in table.columns]
        rows = rows[~np.isin(rows, skipped)][: len(table)]
        for column in (own for own in columns if own.nbytes > MOST_CELL_CHARACTERS):
            if (long := mask(pc.greater(pc.utf8_length(column), MOST_CELL_CHARACTERS))).any():
                raise InputError(f"{label}, row {rows[long.argmax()]} {_TOO_LONG}")
        return Cells(columns, rows)

    names = [str(place) for place in range(width)]
    try:
        with (
            pa.OSFile(str(path)) as file,
            arrow_csv.open_csv(
                file,
                # One thread is what makes Arrow number the odd rows. A row must fit in a block,
                # and it reads dozens of blocks ahead.
                arrow_csv.ReadOptions(
                    use_threads=False,
                    block_size=MOST_ROW_BYTES,
                    skip_rows=skip_lines,
                    column_names=names,
                ),
                arrow_csv.ParseOptions(
                    delimiter=separator,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=on_odd_row,
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            ) as reader,
        ):
            start, batches = first_row, []
            for batch in reader:
                batches.append(batch)
                if sum(map(len, batches)) * width >= BLOCK_CELLS:
                    block = numbered(batches, start)
                    start, batches = int(block.rows[-1]) + 1, []
                    yield block
            if batches:
                yield numbered(batches, start)
    except pa.ArrowInvalid as error:
        if "UTF8" in str(error):
            raise not_all_text(label, "UTF-8") from None
        if "straddl" in str(error) or "block size" in str(error):
            raise InputError(f"{label} has a row that {_TOO_LONG}") from None
        raise InputError(
            ragged[0] if ragged else f"{label} cannot be read as CSV: {error}"
        ) from None
