"""The output formats that hold one table. Each takes it in blocks."""

import gzip
import json
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from surefoot.columns.text import MIXED, as_text, matches
from surefoot.files.cells.durations import is_duration
from surefoot.files.cells.numerals import is_numeric
from surefoot.files.writers.rows import Rows, as_values


def write_delimited(path: Path, blocks: Iterable[Rows], separator: str = ",") -> None:
    with path.open("wb") as file:
        file.writelines(_lines(blocks, separator))


def write_gzipped(path: Path, blocks: Iterable[Rows]) -> None:
    # With no name or time inside, the same input gives the same bytes.
    with path.open("wb") as file, gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
        packed.writelines(_lines(blocks, ","))


def _lines(blocks: Iterable[Rows], separator: str) -> Iterator[bytes]:
    for number, rows in enumerate(blocks):
        # A CSV file's own cells are what they were: it has no text that is not also a formula.
        n_kept, columns = len(rows.own) * rows.from_csv, [*rows.own, *rows.results]
        if number == 0:
            names = pa.array(rows.header, pa.string())
            names = _quoted(pa.concat_arrays([names[:n_kept], _defused(names[n_kept:])]), separator)
            yield (separator.join(names.to_pylist()) + "\n").encode()
        texts = [*map(as_text, columns[:n_kept]), *map(_defused, columns[n_kept:])]
        cells = [_quoted(text, separator) for text in texts]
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


def _defused(cells: pa.Array) -> pa.Array:
    """As text, with an apostrophe before any that a spreadsheet would run as a formula."""
    text = as_text(cells)
    if is_numeric(cells.type) or pa.types.is_temporal(cells.type):
        return text
    harmless = r"^\s*(-+|[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?%?)\s*$"
    if (runs := matches(text, r"^\s*[-=+@]")).any():
        runs &= ~matches(text, harmless)
        text = pc.if_else(runs, pc.binary_join_element_wise("'", text, ""), text)
    return text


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
            table = _table(rows)
            names = table.column_names
            columns = [
                as_values(_for_json(own), name) for name, own in zip(names, table, strict=True)
            ]
            for values in zip(*columns, strict=True):
                record = dict(zip(names, values, strict=True))
                file.write(json.dumps(_finite(record), ensure_ascii=False, default=str) + "\n")


def _for_json(column: pa.ChunkedArray) -> pa.Array:
    cells = column.combine_chunks()
    return pc.if_else(cells.is_valid(), as_text(cells), None) if is_duration(cells.type) else cells


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {name: _finite(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_finite(inner) for inner in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


WRITERS: dict[str, Callable[[Path, Iterable[Rows]], None]] = {
    ".csv": write_delimited,
    ".tsv": partial(write_delimited, separator="\t"),
    ".csv.gz": write_gzipped,
    ".parquet": write_parquet,
    ".jsonl": write_json_lines,
}
