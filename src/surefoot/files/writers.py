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

from surefoot.files.rows import Rows
from surefoot.files.text import MIXED, as_text, matches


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
            own, ours = (
                pa.array(part, pa.string())
                for part in (rows.header[: len(rows.own)], rows.header[len(rows.own) :])
            )
            names = _quoted(pa.concat_arrays([own, _defused(ours)]), separator).to_pylist()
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


WRITERS: dict[str, Callable[[Path, Iterable[Rows]], None]] = {
    ".csv": write_delimited,
    ".tsv": partial(write_delimited, separator="\t"),
    ".csv.gz": write_gzipped,
    ".parquet": write_parquet,
    ".jsonl": write_json_lines,
}
