"""What a person sees: messages and progress on standard error, and a table of results."""

import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache

import pyarrow as pa
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.table import Table
from rich.text import Text

from surefoot.columns.text import as_text
from surefoot.files.writers.rows import Rows

SHOWN_ROWS = 200
_REASON_WIDTH = 36
_CELL_WIDTH = 24
# Set by a program whose output is for a person to read, even through a pipe.
always_readable = ContextVar("always_readable", default=False)


def printable(text: str) -> str:
    """A file's cells must not be able to move the cursor or recolour the screen."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


@cache
def _say_compiling() -> None:
    say("Compiling for this machine. Only the first run waits.")


def compile_notice() -> AbstractContextManager[None]:
    from surefoot.engine import on_first_compile  # an error message need not wait for numba

    return on_first_compile(_say_compiling)


@contextmanager
def working(what: str) -> Iterator[Progress]:
    """A spinner and a clock on a terminal. A log gets nothing but the summary."""
    with Progress(
        SpinnerColumn("line"),
        TextColumn("{task.description}", markup=False),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    ) as progress:
        progress.add_task(printable(what))
        yield progress


@contextmanager
def counting(what: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal; in a log, a line at the start and for each tenth of the work."""
    bar = [BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()]
    on_screen, tenths = sys.stderr.isatty(), set[int]()
    with Progress(what, *bar, console=Console(stderr=True), disable=not on_screen) as progress:
        task = progress.add_task(what, total=None)

        def report(done: int, total: int) -> None:
            if done and not tenths:
                say(f"Resuming: {done:,} of {total:,} were finished before.")
            progress.update(task, completed=done, total=total)
            if not on_screen and 10 * done // total not in tenths:
                say(f"{what}: {done:,} of {total:,}")
            tenths.add(10 * done // total)

        yield report


def first_rows(blocks: Iterable[Rows]) -> tuple[Rows, int]:
    """The rows that a screen shows, and the number of all. All are read, for the summary."""
    remaining = iter(blocks)
    first = next(remaining)
    return first, len(first) + sum(map(len, remaining))


def print_table(rows: Rows, total: int) -> None:
    """The results, and as many of the rows' own columns as fit beside them."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # The terminal may lack a cell's letters.
    console = Console(highlight=False)
    names = [printable(name) for name in rows.header]
    results = [
        (name, _result_cells(name, column[:SHOWN_ROWS]))
        for name, column in zip(names[len(rows.own) :], rows.results, strict=True)
    ]
    if any(name.endswith("why") for name, _ in results):  # The words stand for the numbers.
        results = [own for own in results if not re.search("(^|_)(from_|baseline$)", own[0])]
    room = console.width - sum(min(_width(*result), _REASON_WIDTH) + 2 for result in results)
    own: list[tuple[str, list[str]]] = []
    for name, column in zip(names, rows.own, strict=False):
        cells = [_clipped(cell) for cell in as_text(column[:SHOWN_ROWS]).to_pylist()]
        room -= _width(_clipped(name), cells) + 2
        if room < 0 and own:
            break
        own.append((_clipped(name), cells))

    table = Table(box=None, pad_edge=False)
    for name, cells in [*own, *results]:
        if name.endswith(("reason", "why", "description")) or _width("", cells) > _CELL_WIDTH:
            table.add_column(Text(name), overflow="fold")
        else:
            table.add_column(Text(name), justify="right", no_wrap=True)
    for line in zip(*(cells for _, cells in [*own, *results]), strict=True):
        table.add_row(*map(Text, line))
    console.print(table)
    if len(own) < len(rows.own) or table.row_count < total:
        say(
            f"Showing {table.row_count:,} of {total:,} rows and {len(own)} of their "
            f"{len(rows.own)} own columns. -o FILE writes them all."
        )


def _result_cells(name: str, column: pa.Array) -> list[str]:
    values = column.to_pylist()
    if pa.types.is_boolean(column.type):
        return ["yes" if value else "" for value in values]
    if not pa.types.is_floating(column.type):
        return [printable("" if value is None else str(value)) for value in values]
    if None in values:
        known = iter(_result_cells(name, column.drop_null()))
        return ["" if value is None else next(known) for value in values]
    if name.endswith("p_value"):
        return [f"{value:.3f}" if value >= 0.001 else "<0.001" for value in values]
    return [
        f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:#.4g}".rstrip(".")
        for value in values
    ]


def _clipped(cell: str) -> str:
    cell = printable(cell)
    return cell if cell_len(cell) <= _CELL_WIDTH else set_cell_size(cell, _CELL_WIDTH - 3) + "..."


def _width(name: str, cells: list[str]) -> int:
    return max(map(cell_len, [name, *cells]))
