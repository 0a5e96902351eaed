"""Parquet, from one file or a folder of them, read in blocks with its own types."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from surefoot.errors import InputError
from surefoot.files.source import BLOCK_CELLS, Cells, Source, check_width, note

SIGNATURE, NO_VALUE = b"PAR1", "__HIVE_DEFAULT_PARTITION__"
# Once pandas has made one, Arrow reads a period as such, and not as a whole number.
PERIOD = type(pa.array(pd.PeriodIndex([], freq="D")).type)
_LOGS = ("_delta_log", ".hoodie")
_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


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
    if isinstance(kind, PERIOD):
        return pa.timestamp("us")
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

    if any((folder / name).exists() for name in _LOGS) or any(folder.glob("metadata/*.avro")):
        raise InputError(
            f"{folder} is a Delta, Hudi or Iceberg table, whose files include deleted rows. Export "
            "it as plain Parquet."
        )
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


def _fields(file: pq.ParquetFile, is_alone: bool) -> list[tuple[str, pa.DataType]]:
    """A column without a value has whatever type its writer guessed, so other files decide."""
    fields, about = [(f.name, _plain(f.type)) for f in file.schema_arrow], file.metadata
    if is_alone:
        return fields
    n_blank = Counter[str]()
    for group in map(about.row_group, range(about.num_row_groups)):
        for chunk in map(group.column, range(about.num_columns)):
            if chunk.is_stats_set:
                n_blank[chunk.path_in_schema] += chunk.statistics.null_count or 0
    return [(name, pa.null() if n_blank[name] == about.num_rows else kind) for name, kind in fields]


def _counted_index(file: pq.ParquetFile, notes: list[str]) -> dict[str, range]:
    """pandas stores an evenly spaced index of whole numbers as a range, and not as a column."""
    found = {}
    for index in (file.schema_arrow.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index.get("name") not in (None, *file.schema_arrow.names):
            values = range(index["start"], index["stop"], index["step"])
            # Another program may have left rows out, and copied the description as it was.
            if len(values) != file.metadata.num_rows:
                advice = "Call reset_index() before you write the table."
                note(notes, f"The index {index['name']!r} was not stored with its rows. {advice}")
            elif not _INDEX.fullmatch(str(index["name"])):
                found[str(index["name"])] = values
    return found


def _shared(layouts: list[pa.Schema], labels: list[str], label: str) -> pa.Schema:
    """Only some files may have an index, as pandas stores none that merely counts."""
    if len(layouts) == 1:
        return layouts[0]
    everywhere = set.intersection(*(set(own.names) for own in layouts))
    for own, name in zip(layouts, labels, strict=True):
        if odd := [n for n in set(layouts[0].names) ^ set(own.names) if not _INDEX.fullmatch(n)]:
            raise InputError(f"Only one of {labels[0]} and {name} has the column {min(odd)!r}.")
    kept = [pa.schema([field for field in own if field.name in everywhere]) for own in layouts]
    try:
        return pa.unify_schemas(kept, promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"The files in {label} hold a column in different ways: {error}") from None


def _cast(cells: pa.Array, field: pa.Field, label: str) -> pa.Array:
    if cells.null_count == len(cells):
        return pa.nulls(len(cells), field.type)
    if isinstance(cells.type, PERIOD):
        cells = pa.array(cells.to_pandas().dt.to_timestamp().dt.floor("us"))
    try:
        return cells.cast(field.type)
    except pa.ArrowInvalid:
        raise InputError(
            f"{label} holds {field.name!r} as {cells.type}, and its values do not fit "
            f"{field.type}, which other files need. Store the column alike in all."
        ) from None


def open_parquet(path: Path, label: str) -> Source:
    files, layouts, n_rows = _files(path) if path.is_dir() else [path], list[pa.Schema](), 0
    if not files:
        raise InputError(f"{label} is a folder with no Parquet file in it.")
    notes = list[str]()
    labels = [label if own == path else str(own) for own in files]
    for own, name in zip(files, labels, strict=True):
        with _opened(own, name) as file:
            check_width(len(file.schema_arrow), name)
            fields = _fields(file, len(files) == 1)
            fields += [(key, pa.int64()) for key in _counted_index(file, notes)]
            n_rows += file.metadata.num_rows
        more = [(key, pa.string()) for key in _partition(own, path) if key not in dict(fields)]
        layouts.append(pa.schema(fields + more))
    layout = _shared(layouts, labels, label)
    size = max(BLOCK_CELLS // max(len(layout), 1), 1)

    def batches() -> Iterator[list[pa.Array]]:
        for own, name, held in zip(files, labels, layouts, strict=True):
            places = [*map(held.get_field_index, layout.names)] if files[1:] else range(len(held))
            names, values = held.names, _partition(own, path)
            with _opened(own, name) as file:
                counted, start = _counted_index(file, notes).values(), 0
                for batch in file.iter_batches(size, use_threads=False):
                    rows = np.arange(start, start := start + len(batch))
                    columns = [
                        *batch.columns,
                        *(pa.array(at.start + at.step * rows) for at in counted),
                    ]
                    columns += [pa.repeat(values[key], len(batch)) for key in names[len(columns) :]]
                    yield [_cast(columns[j], f, name) for j, f in zip(places, layout, strict=True)]

    return Source(
        label, layout.names, lambda: _in_blocks(batches(), size), known_rows=n_rows, notes=notes
    )
