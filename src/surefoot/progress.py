"""A line that shows what a long piece of work is doing, in a terminal or a notebook."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def shown_progress(what: str, is_shown: bool) -> Iterator[Callable[[str], None]]:
    """Call the result with each step. Where nothing can be redrawn, each gets a line of its own."""
    if not is_shown:
        yield lambda _: None
        return
    from rich.console import Console  # Only those who ask wait for it.
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda step: console.print(step, markup=False, highlight=False)
        return
    text = TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn("line"), text, TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(what)
        yield lambda step: progress.update(task, description=f"{what}: {step}")
