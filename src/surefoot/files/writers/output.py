"""Results reach their destination whole or not at all, and never replace an input."""

import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import pandas as pd

from surefoot.columns.text import fold_names
from surefoot.errors import InputError
from surefoot.files.formats.raster import names_a_raster
from surefoot.files.new_rows import Block
from surefoot.files.writers.rows import Rows
from surefoot.files.writers.tables import WRITERS
from surefoot.files.writers.workbook import MoreSheets, write_workbook

WORKBOOK = ".xlsx"


def with_results(
    header: list[str],
    block: Block,
    results: pd.DataFrame,
    identifier: int = 0,
    from_csv: bool = False,
) -> Rows:
    """A block's own cells followed by the results, all renamed if one of their names is taken."""
    taken = set(fold_names(header))
    names = list(results.columns)
    while taken.intersection(fold_names(names)):
        names = [f"surefoot_{name}" for name in names]
    columns = Rows.of(results).results
    return Rows(
        [*header, *names],
        block.cells.columns,
        columns,
        block.numbers,
        identifier,
        block.cells.rows,
        from_csv,
    )


def names_a_table(path: Path) -> bool:
    return path.name.lower().endswith((*WRITERS, WORKBOOK)) or names_a_raster(path)


def is_workbook(path: Path | None) -> bool:
    return path is not None and path.name.lower().endswith(WORKBOOK)


def beside(path: Path, word: str) -> Path:
    """The name for a second table: answer.csv gives answer-totals.csv."""
    if names_a_raster(path):
        path = path.with_suffix(".csv")
    n = len(_format(path))
    return path.with_name(f"{path.name[:-n]}-{word}{path.name[-n:]}")


def check_destination(path: Path, inputs: Sequence[Path], has_grid: bool = False) -> None:
    """Refuse a bad destination before the long work."""
    check_writable(path, inputs)
    if not names_a_raster(path):
        _format(path)
    elif not has_grid:
        raise InputError(f"{path} would be a raster, which needs the new rows to be one too.")


def check_writable(path: Path, inputs: Sequence[Path]) -> None:
    """The same, for a file that is not a table."""
    with suppress(FileNotFoundError):
        if stat.S_ISDIR(path.stat().st_mode):
            raise InputError(f"Cannot write {path}: it is a folder.")
    if path.exists() and any(_same_file(path, other) for other in inputs):
        raise InputError(f"{path} is also an input. Choose another name for the output.")
    folder = path.resolve().parent
    if path.suffix.lower() == ".parquet" and any(
        own.is_dir() and folder.is_relative_to(own.resolve()) for own in inputs
    ):
        raise InputError(f"{path} would become part of an input. Write it to another folder.")
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"Cannot write {path}: permission denied.")
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file.")


def write_file(path: Path, blocks: Iterable[Rows], more: MoreSheets | None = None) -> None:
    """Only a workbook has room for `more`."""
    if is_workbook(path):
        write_whole(path, lambda draft: write_workbook(draft, blocks, more))
    else:
        write_whole(path, lambda draft: WRITERS[_format(path)](draft, blocks))


def write_whole(path: Path, write: Callable[[Path], object], sidecars: Sequence[str] = ()) -> None:
    """Let `write` make a draft, which then takes the place of `path` in one step.

    Files whose names add one of the `sidecars` to it go with it: new for old, or none for old.
    """
    final = path.resolve()
    # Beside the destination, since a rename is atomic only within one file system.
    folder = final.with_name(f".surefoot-{uuid4().hex}")
    try:
        # On Windows, a file keeps the access list of a private folder after it is moved out.
        folder.mkdir(0o777 if os.name == "nt" else 0o700)
        write(draft := folder / "draft")
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)
        for ending in sidecars:
            if os.path.isfile(f"{draft}{ending}"):
                shutil.move(f"{draft}{ending}", f"{path}{ending}")
            elif os.path.isfile(f"{path}{ending}"):
                os.remove(f"{path}{ending}")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def write_standard_output(blocks: Iterable[Rows]) -> None:
    """CSV, held back until the last row is read: half a table in a pipe looks like a whole one."""
    with TemporaryDirectory(prefix="surefoot-") as folder:
        draft = Path(folder, "draft")
        WRITERS[".csv"](draft, blocks)
        with draft.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _format(path: Path) -> str:
    for ending in (endings := [*WRITERS, WORKBOOK]):
        if path.name.lower().endswith(ending):
            return ending
    raise InputError(f"Cannot tell the format of {path}. End its name in {', '.join(endings)}.")


def _same_file(path: Path, other: Path) -> bool:
    if other != Path("-"):
        return other.exists() and path.samefile(other)
    try:
        return os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
    except OSError:
        return False
