"""Parquet, from one file or a folder of them, read in blocks with its own types."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from surefoot.errors import InputError
from surefoot.files.source import BLOCK_CELLS, Cells, Source, check_width

SIGNATURE, NO_VALUE = b"PAR1", "__HIVE_DEFAULT_PARTITION__"


@contextmanager
def _opened(path: Path, label: str) -> Iterator[pq.ParquetFile]:
    try:
        # Without the first two settings, memory grows with the size of the file's row groups.
        # Spark's timestamps would be read as nanoseconds, which end in the year 2262.
        with pq.ParquetFile(
            path, buffer_size=1 << 16, pre_buffer=False, coerce_int96_timestamp_unit="us"
        ) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{label} cannot be read as Parquet: {error}") from None


def _plain(kind: pa.DataType) -> pa.DataType:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    is_text = pa.types.is_string_view(kind) or pa.types.is_large_string(kind)
    return pa.string() if is_text else kind


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() == ".parquet" or file.read(4) == SIGNATURE


def _files(folder: Path) -> list[Path]:
    """Part 2 comes before part 10. Names that start with a point or a line are bookkeeping."""

    def order(path: Path) -> list[str]:
        return [re.sub(r"\d+", lambda digits: digits[0].zfill(24), part) for part in path.parts]

    found = []
    for path in sorted(folder.iterdir(), key=order):
        if path.name[0] not in "._" or "=" in path.name:
            found += (
                _files(path) if path.is_dir() else [path] * (path.is_file() and _is_parquet(path))
            )
    return found


def _partition(path: Path, folder: Path) -> dict[str, str | None]:
    """The columns that folders such as year=2024 stand for."""
    pairs = (part.split("=", 1) for part in path.relative_to(folder).parts[:-1] if "=" in part)
    return {unquote(name): None if value == NO_VALUE else unquote(value) for name, value in pairs}


def _in_blocks(batches: Iterable[list[pa.Array]], size: int) -> Iterator[Cells]:
    """However the rows were divided among files, they are divided alike here."""
    held, start = list[Cells](), 1
    for columns in batches:
        held.append(Cells(columns, np.arange(start, start := start + len(columns[0]))))
        if sum(map(len, held)) >= size:
            whole = Cells.join(held)
            held = [whole.slice(size, len(whole))]
            yield whole.slice(0, size)
    if any(held):
        yield Cells.join(held)


def open_parquet(path: Path, label: str) -> Source:
    files, layouts, n_rows = _files(path) if path.is_dir() else [path], list[pa.Schema](), 0
    if not files:
        raise InputError(f"{label} is a folder with no Parquet file in it.")
    labels = [label if own == path else str(own) for own in files]
    for own, name in zip(files, labels, strict=True):
        with _opened(own, name) as file:
            fields, n_rows = (
                [(f.name, _plain(f.type)) for f in file.schema_arrow],
                n_rows + file.metadata.num_rows,
            )
        check_width(len(fields), name)
        more = [(key, pa.string()) for key in _partition(own, path) if key not in dict(fields)]
        layouts.append(pa.schema(fields + more))
        if odd := set(layouts[0].names) ^ set(layouts[-1].names):
            raise InputError(f"Only one of {labels[0]} and {name} has the column {min(odd)!r}.")
    try:
        layout = (
            pa.unify_schemas(layouts, promote_options="permissive") if files[1:] else layouts[0]
        )
    except pa.ArrowException as error:
        raise InputError(f"The files in {label} hold a column in different ways: {error}") from None
    size = max(BLOCK_CELLS // max(len(layout), 1), 1)

    def batches() -> Iterator[list[pa.Array]]:
        for own, name, names in zip(files, labels, (own.names for own in layouts), strict=True):
            places = [*map(names.index, layout.names)] if files[1:] else range(len(names))
            values = _partition(own, path)
            with _opened(own, name) as file:
                for batch in file.iter_batches(size, use_threads=False):
                    more = (
                        pa.repeat(values[key], len(batch)) for key in names[batch.num_columns :]
                    )
                    columns = [*batch.columns, *more]
                    yield [
                        columns[j].cast(field.type) for j, field in zip(places, layout, strict=True)
                    ]

    return Source(label, layout.names, lambda: _in_blocks(batches(), size), known_rows=n_rows)
