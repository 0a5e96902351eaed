"""Parquet, read in blocks with its own types."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from surefoot.errors import InputError
from surefoot.files.source import BLOCK_CELLS, Cells, Source


def open_parquet(path: Path, label: str) -> Source:
    def unreadable(error: Exception) -> InputError:
        return InputError(f"{label} cannot be read as Parquet: {error}")

    try:
        with pq.ParquetFile(path) as file:
            header, rows = file.schema_arrow.names, file.metadata.num_rows
    except (pa.ArrowException, OSError) as error:
        raise unreadable(error) from None

    def blocks() -> Iterator[Cells]:
        start = 1
        try:
            # Without these two settings, memory grows with the size of the file's row groups.
            with pq.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file:
                for batch in file.iter_batches(BLOCK_CELLS // len(header), use_threads=False):
                    columns = [_plain(column) for column in batch.columns]
                    yield Cells(columns, np.arange(start, start + len(batch)))
                    start += len(batch)
        except (pa.ArrowException, OSError) as error:
            raise unreadable(error) from None

    return Source(label, header, blocks, known_rows=rows)


def _plain(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    return column.cast(pa.string()) if pa.types.is_string_view(column.type) else column
