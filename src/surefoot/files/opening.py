"""Open a file or standard input. The format is told by the content, since names can be wrong."""

import gzip
import shutil
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from surefoot.errors import InputError
from surefoot.files.formats import raster
from surefoot.files.formats.delimited import open_delimited
from surefoot.files.formats.excel import open_excel
from surefoot.files.formats.parquet import SIGNATURE, open_parquet
from surefoot.files.layout import only_data_rows
from surefoot.files.source import Source

STANDARD_INPUT = Path("-")

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@contextmanager
def open_table(
    path: Path,
    sheet: str | None = None,
    wanted: Sequence[str] = (),
    encoding: str | None = None,
    categories: dict[str, list[str]] | None = None,
) -> Iterator[Source]:
    """`wanted` are column names expected there. They help to find the sheet and the header.

    `categories` are those that training had, by column.
    """
    label = "standard input" if path == STANDARD_INPUT else str(path)
    with TemporaryDirectory(prefix="surefoot-") as folder:
        scratch = Path(folder)
        try:
            path = path if path.is_dir() else _plain_file(path, scratch)
            start = SIGNATURE if path.is_dir() else _first_bytes(path)
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot read {label}: {cause}.") from None
        if start in _WORKBOOK:
            source = only_data_rows(open_excel(path, label, wanted, sheet), categories or {})
        elif sheet is not None:
            raise InputError(f"{label} is not a workbook, so it has no sheet {sheet!r}.")
        elif start == SIGNATURE:
            source = open_parquet(path, label)
        elif start in raster.SIGNATURES:
            raise InputError(
                f"{label} is a raster. Name it as the new rows, with the samples as --train."
            )
        else:
            source = open_delimited(path, label, wanted, scratch, encoding)
            source = only_data_rows(source, categories or {})
        yield source


def _plain_file(path: Path, scratch: Path) -> Path:
    """An uncompressed file that can be read twice, which a pipe cannot."""
    if path == STANDARD_INPUT:
        path = _copy(sys.stdin.buffer, scratch / "piped")
    elif not path.is_file():
        with path.open("rb") as pipe:
            path = _copy(pipe, scratch / "piped")
    if _first_bytes(path).startswith(b"\x1f\x8b"):
        with gzip.open(path) as packed:
            path = _copy(packed, scratch / "unpacked")
    return path


def _copy(stream: IO[bytes] | gzip.GzipFile, path: Path) -> Path:
    with path.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return path


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)
